//! The label step that visits only the points that might move.
//!
//! Before any draw is kept, a [`Plan`] gives each point a home atom and a rate q, meant to bound its
//! chance p of being elsewhere. A point at home is visited with probability q; one that is away,
//! always. Wherever q ≥ p this is the Gibbs step itself. Wherever it is not, the moves out and back
//! are slowed alike, so the posterior is exact whatever the plan holds.

mod plan;

#[cfg(test)]
pub use plan::REGULAR;
pub use plan::{Plan, Visits};
use rand::RngExt;

use super::relabel::{draw_other, other_weights, relabel_block};
use super::{Chunk, Measure, State};
use crate::data::Points;
use crate::family::{Family, Tally, Totals};
use crate::random::{Key, Stream};

/// Returns the number of points scored, or `None` if there is no plan that suits `measure`.
pub fn relabel<F: Family>(state: &mut State<F>, measure: &Measure<F>, key: Key) -> Option<usize> {
    let plan = state.plan.as_mut()?;
    let homes = plan.homes(&measure.mixture)?;
    let slots: Vec<u32> = homes.iter().map(|&atom| measure.slots[atom]).collect();
    let stale = plan.listed_for.replace(slots.clone()).as_ref() != Some(&slots);
    let visit = |index, chunk: &mut Chunk<F::Points>| {
        let visits = chunk.visits.as_mut().expect("visits for each chunk of a plan");
        if stale {
            visits.list_away(&chunk.labels, &slots);
        }
        let rng = &mut key.with(index).stream();
        visits.choose(&chunk.points, |row, home| chunk.labels[row] == slots[home], rng);
        (visit(visits, &mut chunk.labels, measure, &homes, rng), visits.batch.len())
    };
    let (moved, visited) = state.chunks.reduce_mut(visit, |a, b| (a.0.merge(b.0), a.1 + b.1));
    state.apply(moved);
    Some(visited)
}

fn visit<F: Family>(
    visits: &mut Visits<F::Points>,
    labels: &mut [u32],
    measure: &Measure<F>,
    homes: &[usize],
    rng: &mut Stream,
) -> Totals {
    let mut tally = Tally::new(&measure.mixture.family, &visits.batch, measure.active.len());
    let mut away = Vec::with_capacity(16);
    // Fetched in one go, these scattered labels wait for memory side by side.
    let mut batch_labels: Vec<u32> = visits.rows.iter().map(|&row| labels[row as usize]).collect();
    measure.mixture.scan(&visits.batch, |block, scores| {
        let regulars = visits.regulars.saturating_sub(block.start).min(block.len());
        relabel_block(
            &mut batch_labels,
            block.start..block.start + regulars,
            scores,
            measure,
            &mut tally,
            rng,
        );
        for (lane, place) in block.enumerate().skip(regulars) {
            let (row, label) = (visits.rows[place] as usize, &mut batch_labels[place]);
            let home = homes[visits.home(row)];
            if measure.active[*label as usize] {
                let elsewhere = match home == scores.best(lane) {
                    true => f64::from(scores.rest[lane]),
                    false => other_weights(scores, lane, home).sum(),
                };
                let p = elsewhere / (elsewhere + f64::from(scores.atoms[home][lane]));
                let leaves = rng.random::<f64>()
                    < chance_of_being_away(*label == measure.slots[home], p, visits.rate(row));
                let new = if leaves { draw_other(scores, lane, home, rng) } else { home };
                tally.relabel(label, measure.slots[new], place);
            }
            away.extend((*label != measure.slots[home]).then_some(row as u32));
        }
    });
    for (&row, &label) in visits.rows.iter().zip(&batch_labels) {
        labels[row as usize] = label;
    }
    let moved = tally.finish();
    visits.away = away;
    moved
}

/// The chance that a visited point ends away from home, if a Gibbs step's is `p` and it is visited
/// at rate `q` when at home.
fn chance_of_being_away(at_home: bool, p: f64, q: f64) -> f64 {
    match (at_home, p <= q) {
        (true, true) => p / q,
        (true, false) => 1.0,
        (false, true) => p,
        (false, false) => 1.0 - (1.0 - p) * q / p,
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::chance_of_being_away;

    proptest! {
        #![proptest_config(crate::seeded(10_000))]

        #[test]
        fn the_rate_bounds_the_chance_of_leaving_and_flows_balance(log_p in -25.0..0.0f64, level in 0..12) {
            let (p, q) = (log_p.exp(), 0.5f64.powi(level));
            let (out, stays) = (chance_of_being_away(true, p, q), chance_of_being_away(false, p, q));
            prop_assert!((0.0..=1.0).contains(&out) && (0.0..=1.0).contains(&stays));
            prop_assert!(((1.0 - p) * q * out / (p * (1.0 - stays)) - 1.0).abs() < 1e-6);
            if p <= q {
                prop_assert!(q * out == p && stays == p, "a valid bound gives the Gibbs step");
            }
        }
    }
}
