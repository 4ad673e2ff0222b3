//! The table of clusters: their sizes, and what sets each apart.

use super::text::{percent, rounded, shortened};
use crate::fit::Fit;
use crate::settings::Likelihood;
use crate::summary::ClusterDetail;

const MOST_ROWS: usize = 100;
const MOST_TRAITS: usize = 3;
const MOST_WORDS: usize = 10;
/// A smaller difference, in standard deviations, is not worth naming.
const LEAST_EFFECT: f64 = 0.5;

pub struct Row {
    pub size: usize,
    pub share: String,
    pub interval: String,
    /// The share, as a percentage of the largest.
    pub bar: f64,
    pub traits: Vec<Trait>,
    pub words: Vec<String>,
}

/// A column in which a cluster differs from the others.
pub struct Trait {
    pub column: String,
    pub higher: bool,
    pub mean: String,
    pub interval: String,
    pub elsewhere: String,
}

pub fn rows(fit: &Fit) -> Vec<Row> {
    let details = &fit.summary.cluster_details;
    let shown = &details[..details.len().min(MOST_ROWS)];
    let largest = shown.iter().map(|detail| detail.weight.value).fold(f64::MIN_POSITIVE, f64::max);
    let counts = fit.model.family == Likelihood::Multinomial;
    let columns = if counts { 0 } else { fit.model.columns.len() };
    let rankings: Vec<_> = (0..columns).map(|column| ranking(shown, column)).collect();
    let words = fit.model.telling_words(MOST_WORDS);
    let row = |(cluster, detail): (usize, &ClusterDetail)| Row {
        size: detail.size,
        share: percent(detail.weight.value),
        interval: format!("{} – {}", percent(detail.weight.low), percent(detail.weight.high)),
        bar: 100.0 * detail.weight.value / largest,
        traits: traits(shown, cluster, &rankings, &fit.model.columns),
        words: words.get(cluster).into_iter().flatten().copied().map(shortened).collect(),
    };
    shown.iter().enumerate().map(row).collect()
}

/// The clusters by rising mean in `column`.
fn ranking(details: &[ClusterDetail], column: usize) -> Vec<usize> {
    let mut order: Vec<usize> = (0..details.len()).collect();
    order.sort_by(|&a, &b| details[a].mean[column].value.total_cmp(&details[b].mean[column].value));
    order
}

/// Compares `cluster` in each column with the median of the others, which one far cluster cannot
/// drag along as it would their mean.
fn traits(
    details: &[ClusterDetail],
    cluster: usize,
    rankings: &[Vec<usize>],
    names: &[String],
) -> Vec<Trait> {
    let own = &details[cluster];
    let other_rows = details.iter().map(|detail| detail.size).sum::<usize>() - own.size;
    let compare = |(column, ranking): (usize, &Vec<usize>)| {
        let mut below = 0;
        let median =
            ranking.iter().filter(|&&k| k != cluster).map(|&k| &details[k]).find(|other| {
                below += other.size;
                2 * below >= other_rows
            })?;
        let spread = own.spread[column].hypot(median.spread[column]) / 2_f64.sqrt();
        let effect = (own.mean[column].value - median.mean[column].value).abs() / spread;
        (effect >= LEAST_EFFECT && effect.is_finite()).then_some((effect, column, median))
    };
    let mut differences: Vec<_> = rankings.iter().enumerate().filter_map(compare).collect();
    differences.sort_by(|a, b| b.0.total_cmp(&a.0));
    let describe = |(_, column, median): (f64, usize, &ClusterDetail)| {
        let (mean, elsewhere) = (own.mean[column], median.mean[column].value);
        let step = (mean.value - elsewhere).abs() / 20.0;
        let bound = |value| rounded(value, step.min((mean.high - mean.low) / 5.0));
        Trait {
            column: shortened(&names[column]),
            higher: mean.value > elsewhere,
            mean: rounded(mean.value, step.min(own.spread[column])),
            interval: format!("{} to {}", bound(mean.low), bound(mean.high)),
            elsewhere: rounded(elsewhere, step.min(median.spread[column])),
        }
    };
    differences.into_iter().take(MOST_TRAITS).map(describe).collect()
}
