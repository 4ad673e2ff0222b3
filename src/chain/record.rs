//! What is kept of a chain's draws.

use serde::{Deserialize, Serialize};

use crate::family::Stats;

/// Only `draws` grows with the points.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Record {
    /// Sweeps taken, burn-in included.
    pub sweeps: usize,
    pub trace: Vec<TraceRow>,
    /// For each kept draw of the mixture, the log likelihood of a fixed sample of the points.
    pub log_likelihood: Vec<f64>,
    /// The occupied atoms' statistics, at evenly spaced kept draws.
    pub snapshots: Vec<Vec<Stats>>,
    pub draws: Vec<i32>,
    /// Points scored in the kept sweeps.
    pub visited: usize,
}

/// One kept draw.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct TraceRow {
    /// The chain, from 0.
    pub chain: usize,
    /// The kept draw, from 0.
    pub sweep: usize,
    /// Seconds since the fit began.
    pub seconds: f64,
    /// Atoms that hold a point.
    pub occupied: usize,
    /// The concentration α.
    pub alpha: f64,
    /// The share of the points in the largest atom.
    pub largest_share: f64,
    /// The log density of the data and the partition, the atoms' parameters integrated out.
    pub log_joint: f64,
}
