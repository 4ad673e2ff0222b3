//! Missing cells: their Gaussian conditional on the cells that a row has.
//!
//! That conditional's precision is the missing cells' block of the atom's precision, so the work
//! follows the cells that are missing, not those that are there.

use std::array::from_fn;
use std::f64::consts::TAU;
use std::ops::Range;

use super::{Atom, Gaussian, Shape};
use crate::data::{Dense, Points};
use crate::family::Mixture;
use crate::linalg::{add_scaled, dot};
use crate::random::{Stream, normal};
use crate::simd::{LANES, Scores, ln, vectorised};

/// Rows differ in their gaps, so vectors run across this many atoms instead.
const GROUP: usize = 8;
type Wide = [f64; GROUP];

/// The density of the cells that a row has is that of the whole row over that of its stand-ins.
pub fn score(
    mixture: &Mixture<Gaussian>,
    points: &Dense,
    which: Range<usize>,
    scores: &mut Scores,
) {
    // Past this, the f32 score of the whole row has too few digits left for the difference.
    const FAR: f64 = -300.0;
    let shape = mixture.family.shape;
    let groups = mixture.for_incomplete.get_or_init(|| across_atoms(mixture)).as_chunks().0;
    let mut scratch = Vec::new();
    vectorised!(for index in which {
        let row = points.incomplete()[index] as usize;
        for (first, group) in (0..).step_by(GROUP).zip(groups.chunks(shape.d * (1 + shape.block())))
        {
            let stand_ins = log_conditional(shape, group, points, index, &mut scratch);
            for (k, stand_ins) in (first..mixture.len()).zip(stand_ins) {
                let mut whole = f64::from(scores.atoms[k][row % LANES]);
                if stand_ins < FAR {
                    let atom = &mixture.atoms[k];
                    let white = shape.times(&atom.whitening, &offset(atom, points, row));
                    whole = mixture.log_weights[k] + atom.peak - dot(&white, &white) / 2.0;
                }
                scores.atoms[k][row % LANES] = (whole - stand_ins) as f32;
            }
        }
    })
}

/// For each group of atoms, their means and then their precisions, entry by entry.
fn across_atoms(mixture: &Mixture<Gaussian>) -> Vec<f64> {
    let (shape, mut entries) = (mixture.family.shape, Vec::new());
    for group in mixture.atoms.chunks(GROUP) {
        let atoms: [&Atom; GROUP] = from_fn(|k| &group[k % group.len()]);
        entries.extend((0..shape.d).flat_map(|j| atoms.map(|atom| atom.mean[j])));
        let precisions = atoms.map(|atom| atom.precision(shape));
        entries.extend((0..precisions[0].len()).flat_map(|at| precisions.map(|matrix| matrix[at])));
    }
    entries
}

/// The log density of a row's stand-ins given its other cells, under each atom of a group.
#[inline(always)]
fn log_conditional(
    shape: Shape,
    group: &[Wide],
    points: &Dense,
    index: usize,
    scratch: &mut Vec<Wide>,
) -> Wide {
    let (row, missing) = (points.incomplete()[index] as usize, points.missing(index));
    let ((means, precision), cells) = (group.split_at(shape.d), points.block(row));
    // For each missing cell: its row of the block, and then the pull of the offset on it.
    let width = if shape.full { missing.len() + 1 } else { 2 };
    scratch.clear();
    for i in missing.iter().map(|&i| i as usize) {
        let (entries, mut pull) = (&precision[i * shape.block()..][..shape.block()], [0.0; GROUP]);
        for (j, entry) in (if shape.full { 0 } else { i }..).zip(entries) {
            let cell = f64::from(cells[j][row % LANES]);
            pull = from_fn(|k| pull[k] + entry[k] * (cell - means[j][k]));
        }
        match shape.full {
            true => scratch.extend(missing.iter().map(|&j| entries[j as usize])),
            false => scratch.push(entries[0]),
        }
        scratch.push(pull);
    }

    // Elimination: the pivots multiply to the block's determinant.
    let (mut twice, mut product) = ([-TAU.ln() * missing.len() as f64; GROUP], [1.0; GROUP]);
    for i in 0..missing.len() {
        let (own, later) = scratch[i * width..].split_at_mut(width);
        let at = if shape.full { i } else { 0 };
        let (pivot, pull) = (own[at].map(|pivot| pivot.max(1e-60)), own[width - 1]);
        twice = from_fn(|k| twice[k] - pull[k] * pull[k] / pivot[k]);
        product = from_fn(|k| product[k] * pivot[k]);
        if i % 4 == 3 || i + 1 == missing.len() {
            for k in 0..GROUP {
                (twice[k], product[k]) = (twice[k] + ln(product[k]), 1.0);
            }
        }
        for other in later.chunks_exact_mut(width).take(shape.block() - 1) {
            let factor: Wide = from_fn(|k| other[at][k] / pivot[k]);
            for (entry, own) in other.iter_mut().zip(&*own).skip(at + 1) {
                *entry = from_fn(|k| entry[k] - factor[k] * own[k]);
            }
        }
    }
    twice.map(|twice| twice / 2.0)
}

/// A row less an atom's mean.
fn offset(atom: &Atom, points: &Dense, row: usize) -> Vec<f64> {
    let mut offset: Vec<f64> = points.row(row).collect();
    add_scaled(&mut offset, -1.0, &atom.mean);
    offset
}

pub fn impute(shape: Shape, atom: &Atom, points: &mut Dense, index: usize, rng: &mut Stream) {
    let (row, missing) = (points.incomplete()[index] as usize, points.missing(index));
    let (offset, precision) = (offset(atom, points, row), atom.precision(shape));
    let part = Shape { d: missing.len(), full: shape.full && missing.len() > 1, tied: 1 };
    let mut block = vec![0.0; part.d * part.block()];
    part.entries(|i, j, at, _| {
        let (i, j) = (missing[i] as usize, missing[j] as usize);
        block[at] = precision[shape.on_diagonal(i) + j - i];
    });
    // An atom too degenerate to condition on leaves the stand-ins as they are.
    let Some(root) = part.root(block) else { return };
    let pull = |&column: &u32| shape.row_times(precision, column as usize, &offset);
    let mut change: Vec<f64> = missing.iter().map(pull).collect();
    part.solve(&root, &mut change);
    change.iter_mut().for_each(|white| *white = normal(rng) - *white);
    part.solve_transposed(&root, &mut change);
    for (place, change) in change.into_iter().enumerate() {
        let j = points.missing(index)[place] as usize;
        points.set(row, j, (atom.mean[j] + offset[j] + change).clamp(-1e14, 1e14));
    }
}
