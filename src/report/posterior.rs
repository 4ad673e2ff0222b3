//! Charts of the chains' draws.

use super::chart::{Axis, Chart, Style, extent};
use super::text::colour;
use crate::chain::TraceRow;
use crate::summary::Summary;

/// Draws shown in a trace, over all chains.
const MOST_DRAWS: usize = 1200;
const WIDTH: f64 = 390.0;

pub fn number_of_clusters(summary: &Summary) -> Chart {
    let posterior = &summary.clusters_posterior;
    let numbers = posterior.keys().map(|&number| number as f64);
    let [least, most] = extent(numbers).unwrap_or([1.0; 2]);
    let x = Axis::new("clusters", [(least - 2.5).max(0.5), most + 2.5], WIDTH);
    let y = Axis::new("", posterior.values().copied().chain([0.0]), 170.0);
    let mut chart = Chart::new(x.with_ticks(1.0), y.with_ticks(0.0));
    for (&number, &probability) in posterior {
        let fill = if number == summary.clusters { colour(&0) } else { "#9aa5b1".into() };
        let (left, right) = (number as f64 - 0.4, number as f64 + 0.4);
        chart.draw(
            Style::Bar,
            fill,
            [[left, 0.0], [left, probability], [right, probability], [right, 0.0]],
        );
    }
    chart
}

/// A titled chart for each quantity in the trace.
pub fn traces(chains: &[&[TraceRow]]) -> Vec<(&'static str, Chart)> {
    let stride = chains.iter().map(|draws| draws.len()).sum::<usize>().div_ceil(MOST_DRAWS).max(1);
    let shown = || chains.iter().flat_map(|draws| draws.iter().step_by(stride));
    let trace = |value: fn(&TraceRow) -> f64, least_step| {
        let x = Axis::new("sweep", shown().map(|draw| draw.sweep as f64), WIDTH);
        let y = Axis::new("", shown().map(value), 120.0);
        let mut chart = Chart::new(x.with_ticks(1.0), y.with_ticks(least_step));
        for draws in chains {
            let points = draws.iter().step_by(stride).map(|draw| [draw.sweep as f64, value(draw)]);
            chart.draw(Style::Trace, colour(&draws[0].chain), points);
        }
        chart
    };
    vec![
        ("Log joint density", trace(|draw| draw.log_joint, 0.0)),
        ("Occupied atoms", trace(|draw| draw.occupied as f64, 1.0)),
        ("Share of the largest atom", trace(|draw| draw.largest_share, 0.0)),
        ("Concentration α", trace(|draw| draw.alpha, 0.0)),
    ]
}
