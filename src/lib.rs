//! Exact, fast Dirichlet-process mixture clustering.
#![warn(missing_docs)]

mod data;
mod error;
mod family;
mod fit;
pub mod io;
mod linalg;
mod model;
mod parallel;
mod prior;
pub mod process;
mod random;
mod settings;
mod simulate;
mod simd;
mod summary;

pub use data::{CountMatrix, Data};
pub use error::{Error, Result};
pub use fit::Fit;
pub use model::{Component, Labels, Model};
pub use parallel::World;
pub use settings::{Init, Likelihood, Sampler, Settings};
pub use simulate::{Simulation, Weights, adjusted_rand};
pub use summary::{ClusterDetail, Diagnostic, Estimate, Summary, TraceRow};
