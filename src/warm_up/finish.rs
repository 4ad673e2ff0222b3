//! The last of the warm-up, on all the points: clusters too rare for a sample to show.

use std::sync::Mutex;

use super::{rows_per_atom, search};
use crate::data::Points;
use crate::em::Candidate;
use crate::family::{Family, Mixture, Stats, evidence};
use crate::parallel::{self, concatenate};
use crate::progress::Monitor;
use crate::random::Key;
use crate::sampler::{Chunk, State, impute_all};

const MOST_PASSES: usize = 6;
/// The points that fit worst, among which new atoms are sought.
const WORST_ROWS: usize = 1024;
/// The evidence that a new atom needs to be worth another pass. The chain finds weaker ones.
const DECISIVE: f64 = 10.0;

/// Labels all of `state`'s points from `found`, adding the atoms that it lacks.
pub fn on_all_points<F: Family>(
    state: &mut State<F>,
    found: Candidate<F>,
    key: Key,
    monitor: &Monitor,
) {
    state.family = found.family.clone();
    let (family, alpha, rows) = (&found.family, found.alpha, state.rows as f64);
    let mut mixture = found.mixture();
    // The number of points that each atom has been tried for a split on.
    let mut tried: Vec<f64> = found.stats.iter().map(Stats::count).collect();
    for pass in 0..MOST_PASSES {
        let key = key.with(pass);
        let worst = label(state, &mixture, key.named("labels"));
        let mut new = births(&mixture, alpha, rows, &worst);
        let wanted = |atom: usize| state.stats[atom].count().min(rows_per_atom(family));
        let is_due = |atom: usize| 4.0 * tried[atom] < wanted(atom);
        let share =
            |atom| if is_due(atom) { wanted(atom) / state.stats[atom].count() } else { 0.0 };
        let members = state
            .sample_each(&(0..tried.len()).map(share).collect::<Vec<_>>(), key.named("members"));
        let splits = parallel::map(members.len(), true, |atom| {
            search::split(family, alpha, &members[atom], &mut key.with(atom).stream())
        });
        let mut kept = Vec::new();
        for (atom, _) in state.occupied() {
            match &splits[atom] {
                Some(halves) => {
                    new.extend(halves.iter().map(|half| (half.count() / share(atom), half.clone())))
                }
                None => kept.push((atom, if is_due(atom) { wanted(atom) } else { tried[atom] })),
            }
        }
        if new.is_empty() || monitor.is_stopped() {
            break;
        }
        // The old atoms stay as they were: their new statistics hold the points just given away.
        let old =
            kept.iter().map(|&(atom, _)| (mixture.atoms[atom].clone(), mixture.log_weights[atom]));
        let (atoms, log_weights) = old
            .chain(new.iter().map(|(size, stats)| (family.estimate(stats), (size / rows).ln())))
            .unzip();
        mixture = Mixture::new(family, atoms, log_weights);
        tried = concatenate(kept.iter().map(|&(_, tried)| tried).collect(), vec![0.0; new.len()]);
    }
    state.family.tune(&state.occupied_stats());
}

/// Draws every label, and returns the points that fit worst.
fn label<F: Family>(state: &mut State<F>, mixture: &Mixture<F>, key: Key) -> F::Points {
    let lowest = |mut fits: Vec<(f32, usize, u32)>| {
        if fits.len() > WORST_ROWS {
            fits.select_nth_unstable_by(WORST_ROWS, |a, b| a.0.total_cmp(&b.0));
        }
        fits[..fits.len().min(WORST_ROWS)].to_vec()
    };
    let first = state.chunks.held().start;
    let candidates = state.chunks.map(|_, _| Mutex::new(Vec::new()));
    state.label(mixture.len(), |index, chunk| {
        let fits;
        (chunk.labels, fits) =
            impute_all(mixture, &mut chunk.points, &mut key.with(index).stream());
        let fits = lowest((0..).zip(fits).map(|(row, fit)| (fit, index, row)).collect());
        *candidates.local[index - first].lock().expect("no panic") = fits;
    });
    let worst = candidates
        .reduce(|_, fits| fits.lock().expect("no panic").clone(), |a, b| lowest(concatenate(a, b)));
    let of_chunk = |index, chunk: &Chunk<F::Points>| {
        chunk
            .points
            .select(&worst.iter().filter(|fit| fit.1 == index).map(|fit| fit.2).collect::<Vec<_>>())
    };
    state.chunks.reduce(of_chunk, Points::joined)
}

/// Grows atoms from the points that fit worst, against the rest of the mixture held still.
/// Each comes with its number of points.
fn births<F: Family>(
    mixture: &Mixture<F>,
    alpha: f64,
    rows: f64,
    worst: &F::Points,
) -> Vec<(f64, Stats)> {
    const MOST_BIRTHS: usize = 32;
    const PATIENCE: usize = 3;
    let family = &mixture.family;
    let mut background: Vec<f64> =
        mixture.log_densities(worst).iter().map(|density| density + rows.ln()).collect();
    let (mut born, mut failures, mut seeded) = (Vec::new(), 0, vec![false; worst.len()]);
    while failures < PATIENCE && born.len() < MOST_BIRTHS {
        let unseeded = (0..worst.len()).filter(|&row| !seeded[row]);
        let Some(seed) = unseeded.min_by(|&a, &b| background[a].total_cmp(&background[b])) else {
            break;
        };
        let mut stats = Stats::of(family, worst, [seed as u32]);
        let (mut scores, mut shares) = (Vec::new(), Vec::new());
        for step in 0..5 {
            let atom = if step == 0 { family.outline(&stats) } else { family.estimate(&stats) };
            scores = Mixture::new(family, vec![atom], vec![stats.count().max(1.0).ln()])
                .log_densities(worst);
            let odds =
                (0..).zip(scores.iter().zip(&background)).map(|(row, (new, old))| (row, new - old));
            shares = odds
                .filter(|&(_, odds)| odds > -6.0)
                .map(|(row, odds)| (row, (1.0 + (-odds as f32).exp()).recip()))
                .collect();
            stats = family.empty();
            family.observe(worst, &shares, &mut stats);
        }
        let given_up = |&(row, share): &(u32, f32)| {
            let entropy = [share, 1.0 - share].map(|p| if p > 0.0 { -p * p.ln() } else { 0.0 });
            f64::from(share) * background[row as usize] - f64::from(entropy[0] + entropy[1])
        };
        let lost: f64 = shares.iter().map(given_up).sum();
        seeded[seed] = true;
        shares.iter().for_each(|&(row, share)| seeded[row as usize] |= share > 0.5);
        if stats.count() > 0.5 && evidence(family, alpha, &stats) - lost > DECISIVE {
            background.iter_mut().zip(scores).for_each(|(old, new)| *old = old.max(new));
            born.push((stats.count(), stats));
        } else {
            failures += 1;
        }
    }
    born
}
