//! Soft assignment, and the search for a mixture: the heuristics behind the warm-up, the split
//! proposals and the choice of components to report. No Markov chain relies on them to be exact.

mod bisect;
mod shrink;
mod soft;

pub use bisect::{Halves, k_means};
use serde::{Deserialize, Serialize};
pub use shrink::Cut;
use soft::Soft;

use crate::family::{Family, HEAVY_STATS, Mixture, Shared, Stats, evidence};
use crate::parallel;

/// A mixture under search: the statistics of points shared out among its atoms.
#[derive(Clone, Serialize, Deserialize)]
#[serde(bound = "")]
pub struct Candidate<F: Family> {
    pub family: F,
    pub alpha: f64,
    pub stats: Vec<Stats>,
    /// The entropy of the sharing out.
    entropy: f64,
}

impl<F: Family> Candidate<F> {
    pub fn new(family: F, alpha: f64, stats: Vec<Stats>) -> Self {
        let mut candidate = Self { family, alpha, stats, entropy: 0.0 };
        candidate.drop_starved();
        candidate
    }

    pub fn mixture(&self) -> Mixture<F> {
        Mixture::estimate(&self.family, &self.stats)
    }

    /// A lower bound on the log posterior of the partitions near this one. It holds after a step.
    pub fn score(&self) -> f64 {
        self.evidences().iter().sum::<f64>() + self.entropy + self.family.log_hyperprior()
    }

    /// Takes EM steps.
    pub fn step(&mut self, points: &Shared<F>, steps: usize) {
        for _ in 0..steps {
            let soft = Soft::of_all(&self.mixture(), points, false);
            self.stats = soft.totals.into_stats(&self.family, self.stats.len());
            self.entropy = soft.entropy;
            self.drop_starved();
        }
    }

    pub fn tune(&mut self) {
        self.family.tune(&self.stats);
    }

    fn evidences(&self) -> Vec<f64> {
        parallel::map(self.stats.len(), self.is_heavy(), |k| {
            evidence(&self.family, self.alpha, &self.stats[k])
        })
    }

    fn is_heavy(&self) -> bool {
        self.stats.iter().map(|stats| stats.len()).sum::<usize>() > 8 * HEAVY_STATS
    }

    fn drop_starved(&mut self) {
        let most = self.stats.iter().map(Stats::count).fold(0.0, f64::max);
        self.stats.retain(|stats| stats.count() >= most.min(STARVED));
    }
}

/// An atom with fewer points than this is dropped.
const STARVED: f64 = 0.5;
