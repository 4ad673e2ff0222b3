//! Missing cells: their Gaussian conditional on the cells that a row has.

use std::f64::consts::PI;

use super::{Atom, Gaussian, Shape};
use crate::data::{Dense, Points};
use crate::family::Mixture;
use crate::linalg::dot;
use crate::random::{Stream, normal};
use crate::simd::{LANES, Scores};

/// One row's missing cells under one atom.
struct Conditional<'a> {
    shape: Shape,
    missing: &'a [u32],
    /// The shape of the missing cells alone.
    part: Shape,
    /// The row less the atom's mean.
    offset: Vec<f64>,
    /// The Cholesky factor of the missing cells' precision.
    root: Vec<f64>,
    /// How far their stand-ins are from their conditional mean, whitened.
    white: Vec<f64>,
}

impl<'a> Conditional<'a> {
    fn new(shape: Shape, missing: &'a [u32]) -> Self {
        let part = Shape { d: missing.len(), full: shape.full && missing.len() > 1, tied: 1 };
        Self {
            shape,
            missing,
            part,
            offset: vec![0.0; shape.d],
            root: vec![],
            white: vec![0.0; part.d],
        }
    }

    /// False if the atom is too degenerate to condition on.
    fn set(&mut self, atom: &Atom, row: &[f64]) -> bool {
        let (shape, missing, precision) = (self.shape, self.missing, atom.precision(self.shape));
        self.offset
            .iter_mut()
            .zip(row.iter().zip(&atom.mean))
            .for_each(|(offset, (x, mean))| *offset = x - mean);
        let mut block = std::mem::take(&mut self.root);
        block.resize(self.part.d * self.part.block(), 0.0);
        self.part.entries(|i, j, at, _| {
            let (i, j) = (missing[i] as usize, missing[j] as usize);
            block[at] = precision[shape.on_diagonal(i) + j - i];
        });
        let Some(root) = self.part.root(block) else { return false };
        for (white, &column) in self.white.iter_mut().zip(missing) {
            *white = shape.row_times(precision, column as usize, &self.offset);
        }
        self.part.solve(&root, &mut self.white);
        self.root = root;
        true
    }

    fn log_density(&self) -> f64 {
        let d = self.part.d as f64;
        self.part.log_det(&self.root) - (d * (2.0 * PI).ln() + dot(&self.white, &self.white)) / 2.0
    }
}

/// The density of the cells that a row has is that of the whole row over that of its stand-ins.
pub fn score(mixture: &Mixture<Gaussian>, points: &Dense, index: usize, scores: &mut Scores) {
    // Past this, the f32 score of the whole row has too few digits left for the difference.
    const FAR: f64 = -300.0;
    let (shape, row) = (mixture.family.shape, points.incomplete()[index] as usize);
    let cells: Vec<f64> = points.row(row).collect();
    let mut conditional = Conditional::new(shape, points.missing(index));
    for ((atom, log_weight), score) in
        mixture.atoms.iter().zip(&mixture.log_weights).zip(&mut scores.atoms)
    {
        if !conditional.set(atom, &cells) {
            continue;
        }
        let (stand_ins, mut whole) = (conditional.log_density(), f64::from(score[row % LANES]));
        if stand_ins < FAR {
            let white = shape.times(&atom.whitening, &conditional.offset);
            whole = log_weight + atom.peak - dot(&white, &white) / 2.0;
        }
        score[row % LANES] = (whole - stand_ins) as f32;
    }
}

pub fn impute(shape: Shape, atom: &Atom, points: &mut Dense, index: usize, rng: &mut Stream) {
    let (row, missing) = (points.incomplete()[index] as usize, points.missing(index).to_vec());
    let cells: Vec<f64> = points.row(row).collect();
    let mut conditional = Conditional::new(shape, &missing);
    if conditional.set(atom, &cells) {
        let mut change: Vec<f64> =
            conditional.white.iter().map(|white| normal(rng) - white).collect();
        conditional.part.solve_transposed(&conditional.root, &mut change);
        for (&column, change) in missing.iter().zip(change) {
            points.set(row, column as usize, (cells[column as usize] + change).clamp(-1e14, 1e14));
        }
    }
}
