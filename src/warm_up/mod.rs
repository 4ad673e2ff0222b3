//! Where chains start. Nothing here need be exact: it only has to reach the right mode.

mod finish;
mod search;

use std::sync::Arc;

use rand::RngExt;

use crate::data::{Points, thin};
use crate::em::Candidate;
use crate::error::Result;
use crate::family::{Family, Shared};
use crate::parallel::Chunks;
use crate::progress::Monitor;
use crate::random::Key;
use crate::sampler::{Concentration, State};
use crate::settings::Init;

/// Each sample is this many times the last, from the first size to at most the second.
const GROWTH: f64 = 4.0;
const FIRST_SAMPLE: f64 = 4096.0;
const MOST_SAMPLE: f64 = 262_144.0;
/// A third or later sample is taken only if a pass over it needs fewer multiply-adds than this.
/// Data that is lumpy at every scale would otherwise go on yielding atoms.
const MOST_WORK: f64 = 1e8;
/// The number of labels that a random start draws from.
const RANDOM_LABELS: u32 = 32;

/// One starting state for each of `keys`.
pub fn start<F: Family>(
    init: Init,
    family: &F,
    alpha: Concentration,
    points: &Shared<F>,
    keys: &[Key],
    monitor: &Monitor,
) -> Result<Vec<State<F>>> {
    let mut states: Vec<_> =
        keys.iter().map(|_| State::new(family.clone(), alpha, points)).collect();
    if init != Init::Warm {
        let labels = if init == Init::One { 1 } else { RANDOM_LABELS };
        for (state, key) in states.iter_mut().zip(keys) {
            state.label(labels as usize, |index, chunk| {
                let rng = &mut key.with(index).stream();
                chunk.labels =
                    (0..chunk.points.len()).map(|_| rng.random_range(0..labels)).collect();
            });
        }
        return Ok(states);
    }

    let (world, rows) = (points.world(), states[0].rows as f64);
    // The search weighs the evidence at an α no larger than 1, which favours no spare atoms.
    let first = Candidate::new(family.clone(), alpha.value.min(1.0), Vec::new());
    let (mut found, mut size) = (vec![first; keys.len()], FIRST_SAMPLE);
    for stage in 0.. {
        // A sample of most of the rows may as well be all of them.
        let share = if 2.0 * size > rows { 1.0 } else { size / rows };
        let samples: Vec<_> = keys
            .iter()
            .map(|key| sample::<F>(points, share, key.named("sample").with(stage)))
            .collect();
        let before = most_atoms(&found);
        found = world.share_out(keys.len(), |chain| {
            let rng = &mut keys[chain].named("search").with(stage).stream();
            search::improve(found[chain].clone(), &samples[chain], rng, monitor)
        });
        monitor.report("warming up", stage + 1, stage + 2);
        monitor.check(world)?;
        let atoms = most_atoms(&found);
        let is_enough =
            !search::has_grown(before, atoms) && size >= atoms as f64 * rows_per_atom(family);
        let next_work = GROWTH * size * atoms as f64 * family.score_cost() as f64;
        if share == 1.0 || is_enough || size >= MOST_SAMPLE || (stage > 0 && next_work > MOST_WORK)
        {
            break;
        }
        size *= GROWTH;
    }
    let jobs = states.iter_mut().zip(found).zip(keys).collect();
    world.each(jobs, |((state, found), key)| {
        finish::on_all_points(state, found, key.named("finish"), monitor)
    });
    monitor.check(world)?;
    Ok(states)
}

fn most_atoms<F: Family>(found: &[Candidate<F>]) -> usize {
    found.iter().map(|found| found.stats.len()).max().unwrap_or(0)
}

/// Enough points to tell whether an atom should be two.
fn rows_per_atom(family: &impl Family) -> f64 {
    (200 + family.empty().len().min(5000)) as f64
}

/// A random `share` of all the points, on every rank.
pub fn sample<F: Family>(points: &Shared<F>, share: f64, key: Key) -> F::Points {
    let of_chunk = |index, points: &Arc<F::Points>| {
        points.select(&thin(points.len(), share, &mut key.with(index).stream()).collect::<Vec<_>>())
    };
    points.reduce(of_chunk, Points::joined)
}

/// Points cut into chunks for this rank's threads.
fn in_chunks<F: Family>(family: &F, points: &F::Points) -> Shared<F> {
    let rows: Vec<u32> = (0..points.len() as u32).collect();
    let chunks = rows.chunks(4096.max(family.empty().len() / 2));
    Chunks::alone(chunks.map(|rows| Arc::new(points.select(rows))).collect())
}
