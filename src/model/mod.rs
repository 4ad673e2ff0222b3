//! A fitted mixture in the data's own units: what `model.json` holds.

mod predict;
mod stored;

use serde::{Deserialize, Serialize};
pub(crate) use stored::FORMAT;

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

impl Model {
    /// For counts, the `count` words that most set each cluster apart from the whole corpus.
    /// Empty for the other families.
    pub fn telling_words(&self, count: usize) -> Vec<Vec<&str>> {
        if self.family != Likelihood::Multinomial {
            return Vec::new();
        }
        let frequencies = |wanted: &dyn Fn(&Component) -> bool| {
            let (mut sums, mut weight) = (vec![0.0; self.columns.len()], 0.0);
            for component in self.components.iter().filter(|component| wanted(component)) {
                crate::linalg::add_scaled(&mut sums, component.weight, &component.mean);
                weight += component.weight;
            }
            sums.into_iter().map(move |sum| sum / weight)
        };
        // Each word's term of the Kullback–Leibler divergence; with one cluster, its frequency.
        let tells =
            |(own, all): (f64, &f64)| if self.clusters > 1 { own * (own / all).ln() } else { own };
        let corpus: Vec<f64> = frequencies(&|_| true).collect();
        let best = |cluster| {
            let scores = frequencies(&|c| c.cluster == Some(cluster)).zip(&corpus).map(tells);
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
