//! From draws to clusters and diagnostics.

pub mod diagnostics;
mod types;

pub use types::{ClusterDetail, Diagnostic, Estimate, Summary, TraceRow};
