//! A sample of the rows, with the components' outlines.

use std::f64::consts::TAU;

use rand::RngExt;

use super::chart::{Axis, Chart, Point, Style, extent};
use super::projection::Plane;
use super::text::{colour, shortened};
use crate::data::Data;
use crate::fit::Fit;
use crate::model::Component;
use crate::random::Key;
use crate::settings::Likelihood;

/// Dots shared among the clusters by size. Small clusters can add as many again.
const DOTS: usize = 5000;
const LEAST_DOTS: usize = 25;
pub const MOST_OUTLINES: usize = 100;
const MOST_LABELS: usize = 50;
/// The Mahalanobis radius that holds 90% of a Gaussian in the plane.
const RADIUS: f64 = 2.146;

pub struct Scatter {
    pub chart: Chart,
    /// How many columns went into it.
    pub dimensions: usize,
    pub shown: usize,
    /// Sampled rows that lie beyond the axes.
    pub outside: usize,
    /// Whether a shown row had a missing cell.
    pub filled: bool,
    /// Whether other ranks hold rows too.
    pub partial: bool,
}

/// `None` where there is nothing to draw, as for counts.
pub fn scatter(fit: &Fit, data: &Data) -> Option<Scatter> {
    let model = &fit.model;
    let matches = data.columns() == model.columns.len() && data.rows() == fit.labels.cluster.len();
    if model.family == Likelihood::Multinomial || !matches {
        return None;
    }
    let plane = Plane::new(model)?;
    let dimensions = plane.columns.len();
    let (dots, filled) = dots(fit, data, &plane);
    let clustered = model.components.iter().filter_map(|part| Some((part.cluster?, part)));
    let outlines: Vec<_> =
        clustered.take(MOST_OUTLINES).map(|(k, part)| (k, outline(part, &plane))).collect();

    let axis = |axis: usize, pixels| {
        let fence = fence(dots.iter().flatten().map(|dot| dot[axis]).collect());
        let edges = outlines.iter().flat_map(|(_, outline)| &outline.path);
        let values = dots.iter().flatten().chain(edges).map(|point| point[axis]);
        let near = values.filter(|value| (fence[0]..=fence[1]).contains(value));
        match plane.columns.get(axis) {
            _ if dimensions > 2 => Axis::new("", near, pixels),
            Some(&j) => Axis::new(&shortened(&model.columns[j]), near, pixels).with_ticks(0.0),
            None => Axis::new("density", near.chain([0.0]), pixels / 2.0),
        }
    };
    let mut chart = Chart::new(axis(0, 880.0), axis(1, 520.0));
    let sampled = dots.iter().map(Vec::len).sum::<usize>();
    let shown = dots.iter().flatten().filter(|&&dot| chart.contains(dot)).count();
    let style = if shown < 1000 { Style::LargeDots } else { Style::Dots };
    for (cluster, dots) in dots.into_iter().enumerate() {
        chart.draw(style, colour(&cluster), dots);
    }
    let mut labelled = [false; MOST_LABELS];
    for (cluster, Outline { centre, path }) in outlines {
        chart.draw(Style::Outline, colour(&cluster), path);
        if labelled.get_mut(cluster).is_some_and(|done| !std::mem::replace(done, true)) {
            chart.label(centre, cluster);
        }
    }
    let (outside, partial) = (sampled - shown, data.rows() < fit.summary.points);
    (shown > 0).then_some(Scatter { chart, dimensions, shown, outside, filled, partial })
}

/// Evenly spaced rows of each cluster, with enough of a small one to see it.
fn sample_rows(fit: &Fit) -> impl Iterator<Item = (usize, usize)> {
    let (details, labels) = (&fit.summary.cluster_details, &fit.labels.cluster);
    let least = (DOTS / details.len().max(1)).clamp(1, LEAST_DOTS);
    // Across machines the labels are only a share of the rows that the sizes count.
    let held = labels.len() as f64 / fit.summary.points as f64;
    let stride =
        |size| ((size as f64 * held) as usize / least).clamp(1, labels.len().div_ceil(DOTS).max(1));
    let strides: Vec<usize> = details.iter().map(|detail| stride(detail.size)).collect();
    let mut waits = vec![1; details.len()];
    labels.iter().enumerate().filter_map(move |(row, &label)| {
        let cluster = usize::try_from(label).ok()?;
        waits[cluster] -= 1;
        (waits[cluster] == 0).then(|| {
            waits[cluster] = strides[cluster];
            (row, cluster)
        })
    })
}

/// Each cluster's dots, and whether any needed a missing cell filled in.
fn dots(fit: &Fit, data: &Data, plane: &Plane) -> (Vec<Vec<Point>>, bool) {
    let (mut dots, mut filled) = (vec![Vec::new(); fit.model.clusters], false);
    let (mut cells, mut rng) = (Vec::new(), Key::new(0).stream());
    for (row, cluster) in sample_rows(fit) {
        data.read(row..row + 1, &mut cells);
        let missing = plane.columns.iter().filter(|&&j| cells[j].is_nan()).count();
        // Filled in, such a row would show more of the model than of the data.
        if 2 * missing >= plane.columns.len() {
            continue;
        }
        filled |= missing > 0;
        let part = &fit.model.components[fit.labels.component[row] as usize];
        let [x, mut y] = plane.place(|j| if cells[j].is_nan() { part.mean[j] } else { cells[j] });
        if plane.columns.len() == 1 {
            y = rng.random::<f64>() * density(part, plane, x);
        }
        dots[cluster].push([x, y]);
    }
    (dots, filled)
}

struct Outline {
    centre: Point,
    path: Vec<Point>,
}

/// A component's ellipse or, with one column, its density curve.
fn outline(part: &Component, plane: &Plane) -> Outline {
    let [x, y] = plane.place(|j| part.mean[j]);
    let [across, up, between] = plane.spread(part);
    let width = across.sqrt();
    let steps = (0..=48).map(|step| f64::from(step) / 48.0);
    if plane.columns.len() == 1 {
        let places = steps.map(|step| x + (7.0 * step - 3.5) * width);
        let path = places.map(|x| [x, density(part, plane, x)]).collect();
        return Outline { centre: [x, density(part, plane, x) / 2.0], path };
    }
    let lean = between / width;
    let height = (up - lean * lean).max(0.0).sqrt();
    let point = |(sin, cos): (f64, f64)| {
        [x + RADIUS * width * cos, y + RADIUS * (lean * cos + height * sin)]
    };
    Outline { centre: [x, y], path: steps.map(|step| point((TAU * step).sin_cos())).collect() }
}

/// A component's weighted density along the first axis.
fn density(part: &Component, plane: &Plane, x: f64) -> f64 {
    let (offset, variance) = (x - plane.place(|j| part.mean[j])[0], plane.spread(part)[0]);
    part.weight * (-0.5 * offset * offset / variance).exp() / (TAU * variance).sqrt()
}

/// Bounds beyond which a value would squeeze most of the others into a corner.
fn fence(mut values: Vec<f64>) -> [f64; 2] {
    values.sort_unstable_by(f64::total_cmp);
    let tail = values.len().div_ceil(20).min(values.len() / 4);
    match extent(values[tail..values.len() - tail].iter().copied()) {
        Some([low, high]) if high > low => [low - 3.0 * (high - low), high + 3.0 * (high - low)],
        _ => [f64::MIN, f64::MAX],
    }
}
