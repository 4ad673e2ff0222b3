//! Rows with missing cells, which every other step treats as complete.

use std::sync::Arc;

use super::{Chunk, Measure, State, draw_atoms};
use crate::data::Points;
use crate::family::{Family, Mixture, Tally, Totals};
use crate::random::{Key, Stream};

/// Large data has its incomplete rows redrawn in up to this many turns, a sweep each.
const MOST_TURNS: usize = 16;
const ROWS_PER_TURN: usize = 2048;

/// For the rows whose turn it is, draws the label from the cells that the row has, and then the
/// missing cells given the label.
pub fn redraw<F: Family>(state: &mut State<F>, measure: &Measure<F>, sweep: usize, key: Key) {
    if state.incomplete == 0 || measure.slots.is_empty() {
        return;
    }
    let (family, turns) =
        (&measure.mixture.family, state.incomplete.div_ceil(ROWS_PER_TURN).min(MOST_TURNS));
    let are_listed = state.plan.as_ref().is_some_and(|plan| plan.listed_for.is_some());
    let redraw = |index, chunk: &mut Chunk<F::Points>| {
        let rng = &mut key.with(index).stream();
        let row_of = |place: usize| chunk.points.incomplete()[place];
        let edge = |turn: usize| chunk.points.incomplete().len() * turn / turns;
        let places: Vec<usize> = (edge(sweep % turns)..edge(sweep % turns + 1))
            .filter(|&place| measure.active[chunk.labels[row_of(place) as usize] as usize])
            .collect();
        if places.is_empty() {
            return Totals::default();
        }
        let rows: Vec<u32> = places.iter().map(|&place| row_of(place)).collect();
        let before = chunk.points.select(&rows);
        let atoms = draw_labels(&measure.mixture, &before, rng).0;
        let points = Arc::make_mut(&mut chunk.points);
        places.iter().zip(&atoms).for_each(|(&place, &k)| {
            family.impute(&measure.mixture.atoms[k as usize], points, place, rng)
        });

        let slots = measure.active.len();
        let (mut out, mut into) =
            (Tally::new(family, &before, slots), Tally::new(family, points, slots));
        for (place, (row, atom)) in rows.into_iter().zip(atoms).enumerate() {
            let label = &mut chunk.labels[row as usize];
            out.add(*label as usize, place, -1.0);
            if std::mem::replace(label, measure.slots[atom as usize]) != *label && are_listed {
                chunk.visits.iter_mut().for_each(|visits| visits.away.push(row));
            }
            into.add(*label as usize, row as usize, 1.0);
        }
        out.finish().merge(into.finish())
    };
    let moved = state.chunks.reduce_mut(redraw, Totals::merge);
    state.apply(moved);
}

/// Draws an atom for each point from the cells that it has. Also gives its best atom's log score.
fn draw_labels<F: Family>(
    mixture: &Mixture<F>,
    points: &F::Points,
    rng: &mut Stream,
) -> (Vec<u32>, Vec<f32>) {
    let (mut atoms, mut tops) =
        (Vec::with_capacity(points.len()), Vec::with_capacity(points.len()));
    mixture.scan_observed(points, |block, scores| {
        atoms.extend(&draw_atoms(scores, block.len(), rng)[..block.len()]);
        tops.extend((0..block.len()).map(|lane| scores.base[lane] as f32 + scores.top[lane]));
    });
    (atoms, tops)
}

/// As [`draw_labels`], and draws all the missing cells too.
pub fn impute_all<F: Family>(
    mixture: &Mixture<F>,
    points: &mut Arc<F::Points>,
    rng: &mut Stream,
) -> (Vec<u32>, Vec<f32>) {
    let (atoms, tops) = draw_labels(mixture, points, rng);
    for place in 0..points.incomplete().len() {
        let atom = &mixture.atoms[atoms[points.incomplete()[place] as usize] as usize];
        mixture.family.impute(atom, Arc::make_mut(points), place, rng);
    }
    (atoms, tops)
}
