//! From draws to clusters and diagnostics.

mod types;

pub use types::{ClusterDetail, Diagnostic, Estimate, Summary, TraceRow};
