//! The Dirichlet process itself, in its three usual guises.
//!
//! [`Sticks`] gives its weights, [`Restaurant`] the partition that it induces, and
//! [`RandomMeasure`] a whole draw G ~ DP(α, G₀). [`Dirichlet`] is its law on finitely many sets.
//! Weights come as logarithms, because a small α makes most of them underflow.

mod dirichlet;
mod measure;
mod restaurant;
mod sticks;

pub use dirichlet::Dirichlet;
pub(crate) use dirichlet::log_dirichlet;
pub use measure::RandomMeasure;
pub use restaurant::Restaurant;
pub(crate) use restaurant::log_partition_probability;
pub use sticks::Sticks;

use crate::error::{Error, Result};

fn positive(name: &'static str, value: f64) -> Result<f64> {
    if value > 0.0 && value.is_finite() {
        Ok(value)
    } else {
        Err(Error::Setting { name, problem: format!("must be finite and above 0, not {value}") })
    }
}
