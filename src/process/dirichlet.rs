//! Random weights on finitely many parts.

use rand::Rng;

use crate::error::{Error, Result};
use crate::random::{log_gamma, log_sum_exp};

/// Below this, even the logarithm of a Gamma draw can overflow.
const LEAST_SHAPE: f64 = 1e-300;

/// A Dirichlet distribution whose draws stay accurate at shapes far below 1.
#[derive(Clone, Debug)]
pub struct Dirichlet {
    shapes: Vec<f64>,
}

impl Dirichlet {
    /// Takes one shape per part. Refuses an empty list, and shapes that are not finite or are
    /// below 1e-300.
    pub fn new(shapes: Vec<f64>) -> Result<Self> {
        let problem = match shapes.iter().find(|shape| !(LEAST_SHAPE..=f64::MAX).contains(shape)) {
            Some(shape) => format!("must be finite and at least {LEAST_SHAPE:e}, not {shape}"),
            None if shapes.is_empty() => "must not be empty".into(),
            None => return Ok(Self { shapes }),
        };
        Err(Error::Setting { name: "shapes", problem })
    }

    /// Draws the logarithm of each part's weight.
    pub fn log_weights(&self, rng: &mut impl Rng) -> Vec<f64> {
        log_dirichlet(self.shapes.iter().copied(), rng)
    }
}

/// The logarithms of a Dirichlet draw. The shapes must be positive.
pub(crate) fn log_dirichlet(shapes: impl IntoIterator<Item = f64>, rng: &mut impl Rng) -> Vec<f64> {
    let mut parts: Vec<f64> = shapes.into_iter().map(|shape| log_gamma(shape, rng)).collect();
    let total = log_sum_exp(&parts);
    parts.iter_mut().for_each(|part| *part -= total);
    parts
}
