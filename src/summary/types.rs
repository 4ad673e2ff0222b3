//! What a fit reports: the content of `summary.json`.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::settings::Settings;

/// The posterior in brief, and how far to trust it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Summary {
    /// Rows in the data.
    pub points: usize,
    /// Rows with no usable value, which have cluster −1.
    pub unlabelled: usize,
    /// The names of the columns used.
    pub columns: Vec<String>,
    /// The number of clusters reported.
    pub clusters: usize,
    /// The number of components reported.
    pub components: usize,
    /// Whether the chains agree and the clusters are well estimated.
    pub converged: bool,
    /// The same in plain words, with what the chains disagree on.
    pub verdict: String,
    /// Each cluster, in order.
    pub cluster_details: Vec<ClusterDetail>,
    /// The posterior probability of each number of clusters.
    pub clusters_posterior: BTreeMap<usize, f64>,
    /// R-hat and effective sample sizes.
    pub diagnostics: Vec<Diagnostic>,
    /// The chains whose draws make up the result, from 0.
    pub chains_used: Vec<usize>,
    /// Sweeps discarded per chain.
    pub burn_in: usize,
    /// Draws kept per chain.
    pub sweeps: usize,
    /// The share of the points that a kept sweep scored, on average.
    pub visited_share: f64,
    /// The prior that was learned, in the form of [`Settings::prior`].
    pub prior: serde_json::Value,
    /// The settings of the fit.
    pub settings: Settings,
    /// Wall time of each stage, and `total`.
    pub seconds: BTreeMap<String, f64>,
}

/// One cluster, in the data's own units.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ClusterDetail {
    /// Rows labelled with it.
    pub size: usize,
    /// Its share of the population.
    pub weight: Estimate,
    /// Its mean in each column. Empty for counts: the model has the words' probabilities.
    pub mean: Vec<Estimate>,
    /// Its standard deviation in each column. Empty for counts.
    pub spread: Vec<f64>,
}

/// A posterior mean with its central 90% interval.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Estimate {
    /// The posterior mean.
    pub value: f64,
    /// The 5% quantile.
    pub low: f64,
    /// The 95% quantile.
    pub high: f64,
}

/// How well the chains mix on one quantity that does not depend on labels.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Diagnostic {
    /// The quantity.
    pub name: String,
    /// Rank-normalised split R-hat; `None` if the quantity is constant or the draws too few.
    pub r_hat: Option<f64>,
    /// Bulk effective sample size; `None` likewise.
    pub effective_samples: Option<f64>,
    /// Whether [`Summary::converged`] depends on it.
    pub decisive: bool,
}
