//! The dense pass: every point draws a new label among the active atoms.

use std::ops::Range;

use rand::RngExt;

use super::{Chunk, Measure, State};
use crate::family::{Family, Tally, Totals};
use crate::random::{Key, Stream, categorical};
use crate::simd::{LANES, Scores, lanes_in};

/// Returns the number of points scored.
pub fn all<F: Family>(state: &mut State<F>, measure: &Measure<F>, key: Key) -> usize {
    let relabel = |index, chunk: &mut Chunk<F::Points>| {
        let rng = &mut key.with(index).stream();
        let mut tally = Tally::new(&measure.mixture.family, &chunk.points, measure.active.len());
        measure.mixture.scan(&chunk.points, |block, scores| {
            relabel_block(&mut chunk.labels, block, scores, measure, &mut tally, rng);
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

/// The Gibbs step for the points of `block`. One whose own atom is not active keeps its label.
#[inline]
pub fn relabel_block<F: Family>(
    labels: &mut [u32],
    block: Range<usize>,
    scores: &Scores,
    measure: &Measure<F>,
    tally: &mut Tally<F>,
    rng: &mut Stream,
) {
    let (atoms, mut movers) = (draw_atoms(scores, block.len(), rng), 0);
    let labels = &mut labels[block.clone()];
    for (lane, (&label, atom)) in labels.iter().zip(atoms).enumerate() {
        movers |= u64::from(measure.slots[atom as usize] != label) << lane;
    }
    for lane in lanes_in(movers) {
        if measure.active[labels[lane] as usize] {
            tally.relabel(
                &mut labels[lane],
                measure.slots[atoms[lane] as usize],
                block.start + lane,
            );
        }
    }
}

/// For each of a block's first `points`, an atom drawn in proportion to its weight.
///
/// Whether to leave the best atom is settled first, so that however unlikely the others are, the
/// choice among them has a whole uniform to itself.
#[inline]
pub fn draw_atoms(scores: &Scores, points: usize, rng: &mut impl RngExt) -> [u32; LANES] {
    let (mut atoms, mut leavers) = (std::array::from_fn(|lane| scores.best(lane) as u32), 0);
    for (lane, &rest) in scores.rest[..points].iter().enumerate() {
        let rest = f64::from(rest);
        leavers |= u64::from(rng.random::<f64>() * (1.0 + rest) < rest) << lane;
    }
    for lane in lanes_in(leavers) {
        atoms[lane] = draw_other(scores, lane, scores.best(lane), rng) as u32;
    }
    atoms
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

#[inline]
pub fn draw_other(scores: &Scores, lane: usize, except: usize, rng: &mut impl RngExt) -> usize {
    categorical(other_weights(scores, lane, except), rng)
}
