//! What a sample says of one column: its centre, its scale and its ties.

use serde::{Deserialize, Serialize};

/// How one column maps to the sampler's units.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Column {
    /// Its place in the data.
    pub index: usize,
    pub centre: f64,
    pub scale: f64,
    /// The spacing of its values, where they tie; otherwise 0.
    step: f64,
    /// Values that many rows share in an otherwise fine column, such as a sensor's limit, each with
    /// the width that it is spread over.
    spikes: Vec<(f64, f64)>,
}

impl Column {
    pub fn plain(index: usize, centre: f64, scale: f64) -> Self {
        Self { index, centre, scale, step: 0.0, spikes: Vec::new() }
    }

    /// Measures a column from some of its values, sorted.
    pub fn measure(index: usize, sorted: &[f64]) -> Self {
        let last = sorted.len() - 1;
        let tail = last.div_ceil(20).min(last / 2);
        // The middle 90% of a Gaussian spans 3.3 standard deviations.
        let spreads = [(sorted[last - tail] - sorted[tail]) / 3.3, sorted[last] - sorted[0]];
        let scale = spreads.into_iter().find(|&spread| spread > 0.0).unwrap_or(1.0);

        let runs: Vec<&[f64]> = sorted.chunk_by(|a, b| a == b).collect();
        let mut gaps: Vec<f64> = runs.windows(2).map(|pair| pair[1][0] - pair[0][0]).collect();
        // A few chance ties in a fine column do no harm.
        let step = if gaps.is_empty() || runs.len() as f64 > 0.9 * sorted.len() as f64 {
            0.0
        } else {
            let quartile = gaps.len() / 4;
            *gaps.select_nth_unstable_by(quartile, f64::total_cmp).1
        };
        let spikes = spikes(sorted, &runs).filter(|&(_, width)| width > step).collect();
        Self { index, centre: sorted[last / 2], scale: scale.max(step), step, spikes }
    }

    pub fn has_ties(&self) -> bool {
        self.step > 0.0 || !self.spikes.is_empty()
    }

    /// The width to spread `value` over, so that no Gaussian can collapse onto its ties.
    #[inline]
    pub fn spread(&self, value: f64) -> f64 {
        self.spikes.iter().find(|spike| spike.0 == value).map_or(self.step, |spike| spike.1)
    }
}

/// Each run that is far longer than its neighbours, with three times the width that as many of the
/// values beside it take up. Any narrower, and a clipped tail would make a bump of its own.
fn spikes(sorted: &[f64], runs: &[&[f64]]) -> impl Iterator<Item = (f64, f64)> {
    let mut end = 0;
    runs.iter().enumerate().filter_map(move |(index, run)| {
        let start = end;
        end += run.len();
        let beside =
            [index.wrapping_sub(1), index + 1].map(|i| runs.get(i).map_or(0, |run| run.len()));
        let stands_out = beside.iter().all(|&len| len <= 2 || len * 100 <= run.len());
        if !stands_out || run.len() < 10.max(sorted.len() / 400) {
            return None;
        }
        let reach = run.len().min(sorted.len() / 10);
        let sides = [
            &sorted[start.saturating_sub(reach)..start],
            &sorted[end..sorted.len().min(end + reach)],
        ];
        // From the span of the middle half, which one wild value cannot stretch.
        let width = |side: &[f64]| {
            let quarter = side.len() / 4;
            (side.len() >= 4).then(|| 6.0 * (side[side.len() - 1 - quarter] - side[quarter]))
        };
        Some((run[0], sides.into_iter().filter_map(width).reduce(f64::min)?))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn measure(values: impl Iterator<Item = f64>) -> Column {
        let mut sorted: Vec<f64> = values.collect();
        sorted.sort_by(f64::total_cmp);
        Column::measure(0, &sorted)
    }

    #[test]
    fn finds_the_step_of_a_lattice() {
        assert_eq!(measure((0..500).map(|i| f64::from(i % 40) * 0.25)).spread(1.0), 0.25);
        assert!(!measure((0..500).map(|i| f64::from(i).sqrt())).has_ties());
    }

    #[test]
    fn spreads_a_clipped_value_like_its_neighbours() {
        let column = measure((0..1000).map(|i| f64::from(i.min(950))));
        assert_eq!(column.spread(3.0), 0.0);
        assert!((135.0..165.0).contains(&column.spread(950.0)));
    }

    #[test]
    fn an_outlier_moves_neither_centre_nor_scale() {
        let column = measure((0..20).map(f64::from).chain([1e9]));
        assert!(column.centre == 10.0 && column.scale < 10.0);
    }
}
