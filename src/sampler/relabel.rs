//! The dense pass: every point draws a new label among the active atoms.

use rand::RngExt;

use super::{Chunk, Measure, State};
use crate::family::{Family, Tally, Totals};
use crate::random::{Key, categorical};
use crate::simd::Scores;

/// Returns the number of points scored.
pub fn all<F: Family>(state: &mut State<F>, measure: &Measure<F>, key: Key) -> usize {
    let relabel = |index, chunk: &mut Chunk<F::Points>| {
        let rng = &mut key.with(index).stream();
        let mut tally = Tally::new(&measure.mixture.family, &chunk.points, measure.active.len());
        measure.mixture.scan(&chunk.points, |block, scores| {
            for (lane, label) in chunk.labels[block.clone()].iter_mut().enumerate() {
                let new = measure.slots[draw_label(scores, lane, rng)];
                if new != *label && measure.active[*label as usize] {
                    tally.relabel(label, new, block.start + lane);
                }
            }
        });
        tally.finish()
    };
    if !measure.slots.is_empty() {
        let moved = state.chunks.reduce_mut(relabel, Totals::merge);
        state.apply(moved);
        state.labels_changed();
    }
    state.rows
}

/// An atom drawn in proportion to its weight for the point in `lane`.
///
/// Whether to leave the best atom is settled first, so that however unlikely the others are, the
/// choice among them has a whole uniform to itself.
#[inline]
pub fn draw_label(scores: &Scores, lane: usize, rng: &mut impl RngExt) -> usize {
    let (best, rest) = (scores.best(lane), f64::from(scores.rest[lane]));
    if rng.random::<f64>() * (1.0 + rest) < rest {
        draw_other(scores, lane, best, rng)
    } else {
        best
    }
}

/// The weights of the point in `lane`, but with none for the atom `except`.
#[inline]
pub fn other_weights(
    scores: &Scores,
    lane: usize,
    except: usize,
) -> impl Iterator<Item = f64> + Clone {
    scores
        .weights(lane)
        .enumerate()
        .map(move |(atom, weight)| if atom == except { 0.0 } else { weight })
}

#[cold]
pub fn draw_other(scores: &Scores, lane: usize, except: usize, rng: &mut impl RngExt) -> usize {
    categorical(other_weights(scores, lane, except), rng)
}
