//! All that differs between full, diagonal and spherical covariances.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::data::Dense;
use crate::linalg::{self, dot};
use crate::random::{Stream, gamma, normal};
use crate::simd::{self, Scores};

/// The form of a covariance in `d` columns. Its matrices are stored as `d × d` entries if it is
/// full, and otherwise as their `d` diagonal entries, all equal if it is spherical.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Shape {
    pub d: usize,
    pub full: bool,
    /// How many columns share each variance: 1, or `d` if spherical.
    pub tied: usize,
}

impl Shape {
    /// The size of each independent Wishart matrix.
    pub fn block(self) -> usize {
        if self.full { self.d } else { 1 }
    }

    /// The number of distinct diagonal entries.
    pub fn variances(self) -> usize {
        self.d / self.tied
    }

    /// The number of second moments in the statistics.
    pub fn moments(self) -> usize {
        self.d * (self.block() + 1) / 2
    }

    /// Visits (row, column, place in a matrix, place among the second moments) of the lower half.
    #[inline]
    pub fn entries(self, mut visit: impl FnMut(usize, usize, usize, usize)) {
        for i in 0..self.d {
            if self.full {
                (0..=i).for_each(|j| visit(i, j, i * self.d + j, i * (i + 1) / 2 + j));
            } else {
                visit(i, i, i, i);
            }
        }
    }

    /// The place of the `i`th diagonal entry.
    #[inline]
    pub fn on_diagonal(self, i: usize) -> usize {
        if self.full { i * (self.d + 1) } else { i }
    }

    pub fn diagonal(self, entries: impl ExactSizeIterator<Item = f64>) -> Vec<f64> {
        if self.full { linalg::diagonal(entries) } else { entries.collect() }
    }

    /// The log determinant of a triangular matrix.
    pub fn log_det(self, lower: &[f64]) -> f64 {
        let product = |from: usize| {
            (from..self.d.min(from + 4)).map(|i| lower[self.on_diagonal(i)]).product::<f64>()
        };
        (0..self.d).step_by(4).map(|from| product(from).ln()).sum()
    }

    /// The Cholesky factor, if the matrix is positive definite.
    pub fn root(self, mut matrix: Vec<f64>) -> Option<Vec<f64>> {
        if self.full {
            return linalg::cholesky(&mut matrix, self.d).then_some(matrix);
        }
        matrix.iter_mut().for_each(|entry| *entry = entry.sqrt());
        matrix.iter().all(|&entry| entry > 0.0 && entry.is_finite()).then_some(matrix)
    }

    /// `left · root⁻¹`.
    pub fn divide(self, mut left: Vec<f64>, root: &[f64]) -> Vec<f64> {
        if self.full {
            linalg::divide_lower(&mut left, root, self.d);
        } else {
            left.iter_mut().zip(root).for_each(|(left, root)| *left /= root);
        }
        left
    }

    /// `factor · root⁻¹`.
    pub fn inverse(self, factor: f64, root: &[f64]) -> Vec<f64> {
        self.divide(self.diagonal(std::iter::repeat_n(factor, self.d)), root)
    }

    /// A lower triangular B with BᵀB ~ Wishart(dof, I): Bartlett's construction, in reverse order.
    pub fn bartlett(self, dof: f64, rng: &mut Stream) -> Vec<f64> {
        // The floor keeps a draw with almost no degrees of freedom invertible.
        let chi = |dof: f64, rng: &mut Stream| (2.0 * gamma(dof / 2.0, rng)).sqrt().max(1e-30);
        if self.tied > 1 {
            return vec![chi(dof, rng); self.d];
        }
        let mut matrix = vec![0.0; self.d * self.block()];
        self.entries(|i, j, at, _| {
            let below = if self.full { self.d - 1 - i } else { 0 };
            matrix[at] = if i == j { chi(dof - below as f64, rng) } else { normal(rng) };
        });
        matrix
    }

    /// `vector ← lower⁻¹ vector`.
    pub fn solve(self, lower: &[f64], vector: &mut [f64]) {
        if self.full {
            linalg::solve_lower(lower, vector);
        } else {
            vector.iter_mut().zip(lower).for_each(|(entry, lower)| *entry /= lower);
        }
    }

    /// `vector ← root⁻ᵀ vector`.
    pub fn solve_transposed(self, root: &[f64], vector: &mut [f64]) {
        if self.full { linalg::solve_transposed(root, vector) } else { self.solve(root, vector) }
    }

    /// The `i`th entry of `matrix · vector`.
    #[inline]
    pub fn row_times(self, matrix: &[f64], i: usize, vector: &[f64]) -> f64 {
        if self.full { dot(&matrix[i * self.d..], vector) } else { matrix[i] * vector[i] }
    }

    pub fn times(self, matrix: &[f64], vector: &[f64]) -> Vec<f64> {
        (0..self.d).map(|i| self.row_times(matrix, i, vector)).collect()
    }

    /// `lowerᵀ · lower`.
    pub fn gram(self, lower: &[f64]) -> Vec<f64> {
        if self.full { linalg::gram(lower, self.d) } else { lower.iter().map(|w| w * w).collect() }
    }

    /// `(lowerᵀ · lower)⁻¹`.
    pub fn inverse_gram(self, lower: &[f64]) -> Vec<f64> {
        let inverse = self.inverse(1.0, lower);
        if !self.full {
            return self.gram(&inverse);
        }
        inverse.chunks(self.d).flat_map(|row| self.times(&inverse, row)).collect()
    }

    pub fn observe(self, points: &Dense, rows: &[(u32, f32)], stats: &mut [f64]) {
        let add = if self.full { simd::add_products } else { simd::add_squares };
        add(points.lanes(), self.d, rows, stats);
    }

    /// Appends `peak − ½ |whitening (x − mean)|²` in the layout of the kernels.
    pub fn pack(self, peak: f64, mean: &[f64], whitening: &[f64], packed: &mut Vec<f32>) {
        let round = |entry: f64| (entry * std::f64::consts::FRAC_1_SQRT_2) as f32;
        // Row i of `[shift W]`. The shift is of the rounded entries, so the peak stays at the mean.
        let row = |i: usize| {
            let (entries, mean) = match self.full {
                true => (&whitening[i * self.d..][..=i], mean),
                false => (&whitening[i..=i], &mean[i..]),
            };
            let entries = entries.iter().map(move |&entry| round(entry));
            let shift: f64 = entries.clone().zip(mean).map(|(w, mean)| -f64::from(w) * mean).sum();
            std::iter::once(shift as f32).chain(entries)
        };
        packed.push(peak as f32);
        let single = if self.full { self.d % 2 } else { self.d };
        (0..single).for_each(|i| packed.extend(row(i)));
        for i in (single..self.d).step_by(2) {
            let mut lower = row(i + 1);
            row(i).zip(&mut lower).for_each(|(upper, lower)| packed.extend([upper, lower]));
            packed.extend(lower);
        }
    }

    #[inline]
    pub fn score(self, packed: &[f32], points: &Dense, block: Range<usize>, scores: &mut Scores) {
        let score = if self.full { simd::score_full } else { simd::score_diagonal };
        score(packed, points.block(block.start), &mut scores.atoms);
    }
}
