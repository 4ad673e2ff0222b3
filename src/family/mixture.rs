//! Weighted atoms, ready to score points.

use std::ops::Range;
use std::sync::OnceLock;

use super::{Family, HEAVY_STATS, Stats};
use crate::data::Points;
use crate::linalg::dot;
use crate::parallel;
use crate::simd::{Scores, vectorised};

pub struct Mixture<F: Family> {
    pub family: F,
    pub atoms: Vec<F::Atom>,
    pub log_weights: Vec<f64>,
    packed: Vec<f32>,
    /// The family's layout of the atoms for incomplete rows, once one has been scored.
    pub for_incomplete: OnceLock<Vec<f64>>,
}

impl<F: Family> Mixture<F> {
    pub fn new(family: &F, atoms: Vec<F::Atom>, log_weights: Vec<f64>) -> Self {
        Self {
            packed: family.pack(&atoms, &log_weights),
            for_incomplete: OnceLock::new(),
            family: family.clone(),
            atoms,
            log_weights,
        }
    }

    /// The mixture that best predicts further points.
    pub fn estimate(family: &F, stats: &[Stats]) -> Self {
        let total: f64 = stats.iter().map(Stats::count).sum();
        let heavy = stats.iter().map(|stats| stats.len()).sum::<usize>() > 8 * HEAVY_STATS;
        let atoms = parallel::map(stats.len(), heavy, |k| family.estimate(&stats[k]));
        Self::new(family, atoms, stats.iter().map(|stats| (stats.count() / total).ln()).collect())
    }

    /// Equal weights on atoms of one shape: a point's best atom is its nearest.
    pub fn outline(family: &F, stats: &[Stats]) -> Self {
        let atoms = stats.iter().map(|stats| family.outline(stats)).collect();
        Self::new(family, atoms, vec![0.0; stats.len()])
    }

    pub fn len(&self) -> usize {
        self.atoms.len()
    }

    /// Visits each block of `points` with its normalised scores. Missing cells count at their
    /// present stand-ins.
    #[inline]
    pub fn scan(&self, points: &F::Points, mut visit: impl FnMut(Range<usize>, &Scores)) {
        let mut scores = Scores::new(self.len());
        for block in points.blocks() {
            self.family.score(&self.packed, points, block.clone(), &mut scores);
            scores.normalise();
            visit(block, &scores);
        }
    }

    /// As [`scan`](Self::scan), with missing cells integrated out.
    #[inline]
    pub fn scan_observed(&self, points: &F::Points, mut visit: impl FnMut(Range<usize>, &Scores)) {
        let mut scores = Scores::new(self.len());
        for block in points.blocks() {
            self.score_observed(points, block.clone(), &mut scores);
            visit(block, &scores);
        }
    }

    /// One block of [`scan_observed`](Self::scan_observed).
    #[inline]
    pub fn score_observed(&self, points: &F::Points, block: Range<usize>, scores: &mut Scores) {
        let before = |end: usize| points.incomplete().partition_point(|&row| (row as usize) < end);
        self.family.score(&self.packed, points, block.clone(), scores);
        let incomplete = before(block.start)..before(block.end);
        if !incomplete.is_empty() {
            F::score_incomplete(self, points, incomplete, scores);
        }
        scores.normalise();
    }

    /// Each point's log density.
    pub fn log_densities(&self, points: &F::Points) -> Vec<f64> {
        let mut densities = Vec::with_capacity(points.len());
        self.scan_observed(points, |block, scores| {
            densities.extend((0..block.len()).map(|lane| scores.log_total(lane)));
        });
        densities
    }
}

/// Finds the atom that best explains a set of points, from their statistics alone.
pub struct Matcher(Vec<Vec<f64>>);

impl Matcher {
    pub fn new<F: Family>(mixture: &Mixture<F>) -> Self {
        Self(mixture.atoms.iter().map(|atom| mixture.family.natural(atom)).collect())
    }

    pub fn log_likelihood(&self, atom: usize, stats: &Stats) -> f64 {
        dot(&self.0[atom], stats)
    }

    /// The best of the atoms that are `allowed`.
    pub fn best(&self, stats: &Stats, allowed: impl Fn(usize) -> bool) -> Option<usize> {
        let mut best = (f64::NEG_INFINITY, None);
        vectorised!(for (atom, natural) in self.0.iter().enumerate() {
            let fit = if allowed(atom) { dot(natural, stats) } else { f64::NEG_INFINITY };
            if fit > best.0 {
                best = (fit, Some(atom));
            }
        });
        best.1
    }
}
