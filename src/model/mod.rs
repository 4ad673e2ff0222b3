//! A fitted mixture in the data's own units: what `model.json` holds.

mod predict;
mod stored;

use serde::{Deserialize, Serialize};
pub(crate) use stored::FORMAT;

use crate::linalg::add_scaled;
use crate::settings::Likelihood;

/// A fitted mixture: all that is needed to label, score and simulate rows.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Model {
    /// The version of this layout.
    pub format: u32,
    /// The likelihood of each component.
    pub family: Likelihood,
    /// The columns' names (for counts, the words). Unnamed columns are `x1`, `x2` and so on.
    pub columns: Vec<String>,
    /// Whether the names came from the data, and so identify the columns of new rows.
    pub named: bool,
    /// Columns, from 0, that are constant or follow from the others. They enter no density.
    pub redundant: Vec<usize>,
    /// The number of clusters.
    pub clusters: usize,
    /// The components, by falling weight.
    pub components: Vec<Component>,
}

/// One component of a [`Model`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Component {
    /// Its share of the points.
    pub weight: f64,
    /// Its cluster. `None` marks background: outliers, or a haze over several clusters. Its
    /// points go to the nearest cluster.
    pub cluster: Option<usize>,
    /// The mean of each column; for counts, the probability of each word.
    pub mean: Vec<f64>,
    /// Full: a row per column. Diagonal and spherical: one row, of variances. Counts: empty.
    pub covariance: Vec<Vec<f64>>,
}

/// What a [`Model`] says of each row.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Labels {
    /// The most probable cluster, from 0; −1 for a row with no usable value.
    pub cluster: Vec<i32>,
    /// The probability of that cluster; NaN for a row with no usable value.
    pub probability: Vec<f32>,
    /// The most probable component; −1 for a row with no usable value.
    pub component: Vec<i32>,
    /// The log density of the cells that the row has; 0 if it has none.
    pub log_density: Vec<f64>,
}

impl Component {
    /// One component with the weight, mean and covariance of all `parts` together.
    fn pooled<'a>(parts: impl Iterator<Item = &'a Self> + Clone) -> Self {
        let mut pooled = parts.clone().next().expect("a component").clone();
        pooled.weight = parts.clone().map(|part| part.weight).sum();
        pooled.covariance.iter_mut().chain([&mut pooled.mean]).for_each(|row| row.fill(0.0));
        let shares = parts.map(|part| (part.weight / pooled.weight, part));
        shares.clone().for_each(|(share, part)| add_scaled(&mut pooled.mean, share, &part.mean));
        let is_full = pooled.covariance.len() > 1;
        for (share, part) in shares {
            let offset = |j: usize| part.mean[j] - pooled.mean[j];
            for (i, (sums, own)) in pooled.covariance.iter_mut().zip(&part.covariance).enumerate() {
                for (j, (sum, own)) in sums.iter_mut().zip(own).enumerate() {
                    *sum += share * (own + offset(if is_full { i } else { j }) * offset(j));
                }
            }
        }
        pooled
    }
}

impl Model {
    /// The weight, mean and covariance of a cluster's components together.
    ///
    /// # Panics
    /// If `cluster` is not below [`clusters`](Self::clusters).
    pub fn cluster(&self, cluster: usize) -> Component {
        Component::pooled(self.components.iter().filter(|part| part.cluster == Some(cluster)))
    }

    /// For counts, the `count` words that most set each cluster apart from the whole corpus.
    /// Empty for the other families.
    pub fn telling_words(&self, count: usize) -> Vec<Vec<&str>> {
        if self.family != Likelihood::Multinomial {
            return Vec::new();
        }
        // Each word's term of the Kullback–Leibler divergence; with one cluster, its frequency.
        let tells =
            |(own, all): (f64, &f64)| if self.clusters > 1 { own * (own / all).ln() } else { own };
        let corpus = Component::pooled(self.components.iter()).mean;
        let best = |cluster| {
            let scores = self.cluster(cluster).mean.into_iter().zip(&corpus).map(tells);
            let mut words: Vec<_> =
                scores.zip(&self.columns).filter(|(score, _)| *score > 0.0).collect();
            if count < words.len() {
                words.select_nth_unstable_by(count, |a, b| b.0.total_cmp(&a.0));
                words.truncate(count);
            }
            words.sort_by(|a, b| b.0.total_cmp(&a.0));
            words.into_iter().map(|(_, word)| word.as_str()).collect()
        };
        (0..self.clusters).map(best).collect()
    }
}
