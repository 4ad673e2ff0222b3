//! A whole fit: points, warm-up, chains, summary.

use ndarray::Array2;

use crate::model::{Labels, Model};
use crate::summary::{Summary, TraceRow};

/// The result of a fit.
#[derive(Clone, Debug)]
pub struct Fit {
    /// The mixture, averaged over the draws.
    pub model: Model,
    /// What the model says of the fitted rows.
    pub labels: Labels,
    /// The posterior in brief, and how far to trust it.
    pub summary: Summary,
    /// The kept draws, chain after chain.
    pub trace: Vec<TraceRow>,
    /// With [`save_draws`](crate::Settings::save_draws): raw labels, kept draws × rows.
    pub draws: Option<Array2<i32>>,
}
