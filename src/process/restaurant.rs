//! The partitions of a Dirichlet process: the Chinese restaurant.

use rand::{Rng, RngExt};
use statrs::function::gamma::ln_gamma;

use super::positive;
use crate::error::Result;

/// Customers who each join a table in proportion to its size, or open one in proportion to α.
#[derive(Clone, Debug)]
pub struct Restaurant {
    alpha: f64,
    seating: Vec<usize>,
    sizes: Vec<usize>,
}

impl Restaurant {
    /// An empty restaurant. Refuses an `alpha` that is not finite and positive.
    pub fn new(alpha: f64) -> Result<Self> {
        Ok(Self { alpha: positive("alpha", alpha)?, seating: Vec::new(), sizes: Vec::new() })
    }

    /// Seats one more customer, and returns the table. Tables count from 0 as they open.
    pub fn seat(&mut self, rng: &mut impl Rng) -> usize {
        let seated = self.seating.len();
        let table = if rng.random_bool(self.alpha / (self.alpha + seated as f64)) {
            self.sizes.push(0);
            self.sizes.len() - 1
        } else {
            // Joining a random customer picks a table by its size, in constant time.
            self.seating[rng.random_range(0..seated)]
        };
        self.sizes[table] += 1;
        self.seating.push(table);
        table
    }

    /// Each customer's table, in order of arrival.
    pub fn seating(&self) -> &[usize] {
        &self.seating
    }

    /// The number of customers at each table.
    pub fn sizes(&self) -> &[usize] {
        &self.sizes
    }

    /// The log probability of the seating so far, by Ewens's formula.
    pub fn log_probability(&self) -> f64 {
        log_partition_probability(self.sizes.iter().map(|&size| size as f64), self.alpha)
    }
}

/// Ewens's formula for one partition with these block sizes: ln [αᴷ Γ(α) / Γ(α + N) · Π Γ(nₖ)].
/// Empty blocks are ignored.
pub(crate) fn log_partition_probability(sizes: impl IntoIterator<Item = f64>, alpha: f64) -> f64 {
    let (mut total, mut blocks) = (0.0, 0.0);
    for size in sizes.into_iter().filter(|&size| size > 0.0) {
        total += size;
        blocks += alpha.ln() + ln_gamma(size);
    }
    blocks - log_rising_factorial(alpha, total)
}

/// ln [Γ(x + n) / Γ(x)].
fn log_rising_factorial(x: f64, n: f64) -> f64 {
    if x < 1e6 {
        ln_gamma(x + n) - ln_gamma(x)
    } else {
        // The two terms above would cancel, so subtract their Stirling series instead.
        n * (x.ln() - 1.0) + (x + n - 0.5) * (n / x).ln_1p() - n / (12.0 * x * (x + n))
    }
}
