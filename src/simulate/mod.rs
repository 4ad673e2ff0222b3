//! Data whose truth is known: a random mixture, rows drawn from a mixture, and a score for labels.

mod agreement;
mod sample;
mod truth;

pub use agreement::adjusted_rand;
pub use truth::{Simulation, Weights};
