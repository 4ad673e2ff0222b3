//! From draws to clusters and diagnostics.

mod consensus;
mod convergence;
mod diagnostics;
mod estimates;
mod types;

pub(crate) use consensus::Consensus;
pub(crate) use convergence::Convergence;
pub(crate) use estimates::{cluster_details, clusters_posterior};
pub use types::{ClusterDetail, Diagnostic, Estimate, Summary};
