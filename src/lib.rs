//! Exact, fast Dirichlet-process mixture clustering.
//!
//! Wrap an array in [`Data`] and call [`fit`]. The [`Fit`] has each row's [`Labels`], a [`Summary`] of
//! the posterior, and a [`Model`] for new rows.
//!
//! ```
//! use stickbreak::{Data, Settings, fit};
//!
//! let points = ndarray::Array2::from_shape_fn((200, 1), |(row, _)| {
//!     (row % 2 * 100) as f64 + (row as f64).sin() + (row as f64 * 0.37).cos()
//! });
//! let fit = fit(&Data::from(points.view()), &Settings::default())?;
//! assert_eq!(fit.summary.clusters, 2);
//! let new = fit.model.predict(&Data::from(ndarray::array![[99.0]]))?;
//! assert_eq!(new.cluster[0], fit.labels.cluster[1]);
//! # Ok::<(), stickbreak::Error>(())
//! ```
//!
//! [`fit_with`] adds progress, checkpoints and MPI. [`io`] reads and writes the command line's
//! files, and [`process`] draws from the Dirichlet process itself.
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

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;

/// Property tests that try the same cases on every run.
#[cfg(test)]
fn seeded(cases: u32) -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config { cases, rng_seed: RngSeed::Fixed(0), failure_persistence: None, ..Config::default() }
}
