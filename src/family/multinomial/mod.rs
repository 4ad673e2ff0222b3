//! Word counts: multinomials under a Dirichlet prior.

mod topics;
mod units;

use std::ops::Range;
use std::sync::Arc;

use rand::RngExt;
use serde::{Deserialize, Serialize};

use super::{Family, Grouping, Mixture, Stats};
use crate::data::Sparse;
use crate::linalg::sum;
use crate::process::log_dirichlet;
use crate::random::{Stream, log_uniform, normal};
use crate::simd::{Scores, ln, log_rising, sum_log_rising, vectorised};

/// Word probabilities ~ Dirichlet(strength × base). An atom is their logarithms, and statistics are
/// the number of documents followed by each word's count.
#[derive(Clone, Serialize, Deserialize)]
pub struct Multinomial {
    base: Arc<Vec<f64>>,
    /// If learned, it is Gamma(½, ½), and `base` follows the corpus's frequencies and averages 1.
    pub strength: f64,
    pub learned: bool,
    /// How often the documents repeat words, as [`topics::repeats`] measures it, per token.
    repeats: f64,
}

/// Atoms are scored this many at a time.
const GROUP: usize = 16;

impl Multinomial {
    pub fn new(base: Vec<f64>, learned: bool) -> Self {
        Self { base: Arc::new(base), strength: 1.0, learned, repeats: 0.0 }
    }

    /// The pseudo-counts after the words of `stats`.
    pub fn posterior<'a>(&'a self, stats: &'a Stats) -> impl Iterator<Item = f64> + Clone + 'a {
        self.base.iter().zip(&stats[1..]).map(|(base, count)| self.strength * base + count.max(0.0))
    }

    /// The prior with its strength times `e^change`, and the log posterior of that strength.
    fn shifted(&self, change: f64, occupied: &[&Stats]) -> (f64, Self) {
        let other = Self { strength: self.strength * change.exp(), ..self.clone() };
        (other.log_posterior(occupied), other)
    }
}

/// The logarithm of each word's share, with `strength` times its base added to its count.
fn log_shares(strength: f64, base: &[f64], stats: &Stats) -> Vec<f64> {
    let (mut shares, scale) =
        (stats[1..].to_vec(), (strength * sum(base) + sum(&stats[1..])).recip());
    vectorised!(for (share, base) in shares.iter_mut().zip(base) {
        *share = ln((strength * base + share.max(0.0)) * scale);
    });
    shares
}

impl Family for Multinomial {
    type Points = Sparse;
    type Atom = Vec<f64>;

    fn empty(&self) -> Stats {
        Stats(vec![0.0; 1 + self.base.len()])
    }

    fn observe(&self, points: &Sparse, rows: &[(u32, f32)], stats: &mut Stats) {
        for &(row, weight) in rows {
            stats[0] += f64::from(weight);
            for &(word, count) in points.row(row as usize) {
                stats[1 + word as usize] += f64::from(weight) * f64::from(count);
            }
        }
    }

    fn log_marginal(&self, stats: &Stats) -> f64 {
        sum_log_rising(self.strength, &self.base, &stats[1..])
            - log_rising(self.strength * sum(&self.base), sum(&stats[1..]).max(0.0))
    }

    fn draw(&self, stats: &Stats, rng: &mut Stream) -> Vec<f64> {
        log_dirichlet(self.posterior(stats), rng)
    }

    fn estimate(&self, stats: &Stats) -> Vec<f64> {
        log_shares(self.strength, &self.base, stats)
    }

    fn outline(&self, stats: &Stats) -> Vec<f64> {
        // Half the words' own frequencies and half the prior's, however few the words.
        log_shares((1.0 + sum(&stats[1..])) / sum(&self.base), &self.base, stats)
    }

    fn natural(&self, atom: &Vec<f64>) -> Vec<f64> {
        [&[0.0], &atom[..]].concat()
    }

    fn remainder(&self, whole: &Stats, atom: &Vec<f64>, share: f64) -> Stats {
        let tokens = share * sum(&whole[1..]);
        let words = whole[1..]
            .iter()
            .zip(atom)
            .map(|(count, log_p)| (count - tokens * log_p.exp()).max(0.0));
        Stats([(1.0 - share) * whole.count()].into_iter().chain(words).collect())
    }

    /// A row of the atoms' log weights, then one per word, each padded to whole groups.
    fn pack(&self, atoms: &[Vec<f64>], log_weights: &[f64]) -> Vec<f32> {
        let width = atoms.len().max(1).next_multiple_of(GROUP);
        let mut packed = vec![0.0; (1 + self.base.len()) * width];
        let (first, words) = packed.split_at_mut(width);
        first.iter_mut().zip(log_weights).for_each(|(entry, &weight)| *entry = weight as f32);
        // A band of words stays in the cache while each atom fills in its column.
        for (start, band) in (0..).step_by(64).zip(words.chunks_mut(64 * width)) {
            for (k, atom) in atoms.iter().enumerate() {
                for (entries, log_p) in band.chunks_exact_mut(width).zip(&atom[start..]) {
                    entries[k] = log_p.max(-1e25) as f32;
                }
            }
        }
        packed
    }

    fn score(&self, packed: &[f32], points: &Sparse, block: Range<usize>, scores: &mut Scores) {
        let (groups, packed) = (scores.atoms.len().div_ceil(GROUP), packed.as_chunks::<GROUP>().0);
        // In f64, since a long document's scores are large and only their differences matter.
        let mut sums = vec![[0.0; GROUP]; groups];
        vectorised!(for (lane, row) in block.enumerate() {
            for (group, sums) in sums.iter_mut().enumerate() {
                let mut sum = packed[group].map(f64::from);
                for &(word, count) in points.row(row) {
                    let entries = &packed[(1 + word as usize) * groups + group];
                    (0..GROUP).for_each(|k| sum[k] += f64::from(count) * f64::from(entries[k]));
                }
                *sums = sum;
            }
            let sums = &sums.as_flattened()[..scores.atoms.len()];
            let top = sums.iter().fold(f64::MIN, |top, &sum| if sum > top { sum } else { top });
            scores
                .atoms
                .iter_mut()
                .zip(sums)
                .for_each(|(score, sum)| score[lane] = (sum - top) as f32);
            scores.base[lane] = top;
        })
    }

    fn score_cost(&self) -> usize {
        self.base.len().min(300)
    }

    fn resample(&mut self, occupied: &[&Stats], rng: &mut Stream) -> Vec<Vec<f64>> {
        if self.learned {
            // With the atoms integrated out, which pin the strength down far more than the data do.
            let step = normal(rng) * rng.random_range(-6.0..0.5f64).exp();
            let (proposed, other) = self.shifted(step, occupied);
            if log_uniform(rng) < proposed - self.shifted(0.0, occupied).0 {
                *self = other;
            }
        }
        self.draw_each(occupied, rng)
    }

    fn tune(&mut self, occupied: &[Stats]) {
        const STEP: f64 = 0.3;
        if self.learned {
            let occupied: Vec<&Stats> = occupied.iter().collect();
            let [less, same, more] =
                [-STEP, 0.0, STEP].map(|change| self.shifted(change, &occupied).0);
            let newton = STEP / 2.0 * (more - less) / (2.0 * same - less - more).max(1e-9);
            self.strength *= newton.clamp(-1.5, 1.5).exp();
        }
    }

    fn log_hyperprior(&self) -> f64 {
        if self.learned { (self.strength.ln() - self.strength) / 2.0 } else { 0.0 }
    }

    fn group(&self, mixture: &Mixture<Self>, stats: &[Stats]) -> Grouping {
        topics::group(mixture, stats)
    }
}
