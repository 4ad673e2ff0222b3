//! Exact, fast Dirichlet-process mixture clustering.
#![warn(missing_docs)]

mod atomic;
#[doc(hidden)]
pub mod bench;
mod chain;
mod data;
mod em;
mod error;
mod family;
mod fit;
pub mod io;
mod linalg;
mod model;
mod parallel;
mod prior;
pub mod process;
mod progress;
mod random;
mod report;
mod sampler;
mod settings;
mod simd;
mod simulate;
mod summary;
mod warm_up;

pub use chain::{Checkpointing, TraceRow};
pub use data::{CountMatrix, Data};
pub use error::{Error, Result};
pub use fit::{Control, Fit, fit, fit_with};
pub use model::{Component, Labels, Model};
pub use parallel::{Traffic, World};
pub use progress::{Progress, ProgressCallback};
pub use report::report;
pub use settings::{Init, Likelihood, Sampler, Settings};
pub use simulate::{Simulation, Weights, adjusted_rand};
pub use summary::{ClusterDetail, Diagnostic, Estimate, Summary};

/// Property tests that try the same cases on every run.
#[cfg(test)]
fn seeded(cases: u32) -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config { cases, rng_seed: RngSeed::Fixed(0), failure_persistence: None, ..Config::default() }
}
