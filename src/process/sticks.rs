//! The weights of a Dirichlet process, by stick-breaking.

use std::f64::consts::LN_2;

use rand::Rng;

use super::positive;
use crate::error::Result;
use crate::random::log_uniform;

/// A stick of length 1, from which each break takes a Beta(1, α) share of what is left.
///
/// ```
/// use rand::SeedableRng;
/// use stickbreak::process::Sticks;
///
/// let mut rng = rand_xoshiro::Xoshiro256PlusPlus::seed_from_u64(0);
/// let mut sticks = Sticks::new(2.0)?;
/// let taken: f64 = (0..10).map(|_| sticks.break_off(&mut rng).exp()).sum();
/// assert!((taken + sticks.log_rest().exp() - 1.0).abs() < 1e-12);
/// # Ok::<(), stickbreak::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Sticks {
    alpha: f64,
    log_rest: f64,
}

impl Sticks {
    /// A whole stick. Refuses an `alpha` that is not finite and positive.
    pub fn new(alpha: f64) -> Result<Self> {
        Ok(Self { alpha: positive("alpha", alpha)?, log_rest: 0.0 })
    }

    /// Breaks off the next piece, and returns the logarithm of its length.
    pub fn break_off(&mut self, rng: &mut impl Rng) -> f64 {
        // The share that stays is Beta(α, 1): a uniform draw to the power 1/α.
        let log_kept = log_uniform(rng) / self.alpha;
        let log_weight = self.log_rest + log_complement(log_kept);
        self.log_rest += log_kept;
        log_weight
    }

    /// The logarithm of the length that is left.
    pub fn log_rest(&self) -> f64 {
        self.log_rest
    }
}

/// ln (1 − p) from ln p, accurate at both ends.
fn log_complement(log_p: f64) -> f64 {
    if log_p > -LN_2 { (-log_p.exp_m1()).ln() } else { (-log_p.exp()).ln_1p() }
}
