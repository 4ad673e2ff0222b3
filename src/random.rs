//! Keyed random streams, and draws that stay accurate in logarithms.

use std::f64::consts::E;

use rand::{RngExt, SeedableRng};
use rand_distr::{Distribution, Exp1, Gamma, StandardNormal};
use rand_xoshiro::Xoshiro256PlusPlus;
use serde::{Deserialize, Serialize};

pub type Stream = Xoshiro256PlusPlus;

/// Names a random stream by its place in the run, so that no draw depends on which thread makes it.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Key(u64);

impl Key {
    pub fn new(seed: u64) -> Self {
        Self(0).with(seed as usize)
    }

    /// The key of this one's `index`th part.
    pub fn with(self, index: usize) -> Self {
        // The SplitMix64 finaliser: a bijection, so siblings never collide.
        let mut z =
            self.0.wrapping_add((index as u64 ^ 1 << 63).wrapping_mul(0x9e37_79b9_7f4a_7c15));
        z = (z ^ (z >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        z = (z ^ (z >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        Self(z ^ (z >> 31))
    }

    /// The key of the part called `name`.
    pub fn named(self, name: &str) -> Self {
        name.bytes().fold(self, |key, byte| key.with(byte.into()))
    }

    /// A fresh key, for a pass whose tasks each need a stream of their own.
    pub fn draw(rng: &mut Stream) -> Self {
        Self(rng.random())
    }

    pub fn stream(self) -> Stream {
        Stream::seed_from_u64(self.0)
    }
}

pub fn normal(rng: &mut impl RngExt) -> f64 {
    StandardNormal.sample(rng)
}

/// The logarithm of a uniform draw.
pub fn log_uniform(rng: &mut impl RngExt) -> f64 {
    -rng.sample::<f64, _>(Exp1)
}

/// A Gamma(shape, 1) draw. Use [`log_gamma`] where the shape can be far below 1.
pub fn gamma(shape: f64, rng: &mut impl RngExt) -> f64 {
    Gamma::new(shape, 1.0).expect("a positive shape").sample(rng)
}

/// The logarithm of a Gamma(shape, 1) draw, finite even where the draw would underflow.
pub fn log_gamma(shape: f64, rng: &mut impl RngExt) -> f64 {
    if shape >= 1.0 {
        return gamma(shape, rng).ln();
    }
    // Ahrens and Dieter's rejection from x^(shape − 1) below 1 and e^−x above, in logarithms.
    loop {
        let (draw, allowance): (f64, f64) = (rng.sample(Exp1), rng.sample(Exp1));
        if rng.random::<f64>() * (E + shape) < E {
            let log_x = -draw / shape;
            // The first test is a cheap bound for the second.
            if allowance * (1.0 - log_x) > 1.0 || allowance > log_x.exp() {
                return log_x;
            }
        } else if allowance > (1.0 - shape) * draw.ln_1p() {
            return draw.ln_1p();
        }
    }
}

/// ln w and ln (1 − w), for w ~ Beta(a, b).
pub fn log_beta(a: f64, b: f64, rng: &mut impl RngExt) -> [f64; 2] {
    let parts = [log_gamma(a, rng), log_gamma(b, rng)];
    let total = log_sum_exp(&parts);
    parts.map(|part| part - total)
}

/// An index drawn in proportion to `weights`, with 53 bits of resolution.
pub fn categorical(weights: impl Iterator<Item = f64> + Clone, rng: &mut impl RngExt) -> usize {
    let target = rng.random::<f64>() * weights.clone().sum::<f64>();
    // The same sum again, counting the partial sums at or below the target without a branch.
    let (mut below, mut len, mut total) = (0, 0usize, 0.0);
    for weight in weights {
        total += weight;
        (below, len) = (below + usize::from(total <= target), len + 1);
    }
    below.min(len - 1)
}

/// An index drawn in proportion to the exponentials of `log_weights`.
pub fn log_categorical(log_weights: &[f64], rng: &mut impl RngExt) -> usize {
    let top = log_weights.iter().copied().fold(f64::MIN, f64::max);
    categorical(log_weights.iter().map(|weight| (weight - top).exp()), rng)
}

pub fn log_sum_exp(terms: &[f64]) -> f64 {
    let top = terms.iter().copied().fold(f64::MIN, f64::max);
    // Smaller terms would round away.
    top + terms
        .iter()
        .filter(|&&term| term > top - 50.0)
        .map(|term| (term - top).exp())
        .sum::<f64>()
        .ln()
}
