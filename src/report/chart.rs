//! An SVG chart: two axes, and paths in the data's units.

use askama::Template;

use super::text::rounded;

pub type Point = [f64; 2];

#[derive(Template)]
#[template(path = "chart.html")]
pub struct Chart {
    x: Axis,
    y: Axis,
    marks: Vec<Mark>,
    labels: Vec<(Point, usize)>,
}

pub struct Axis {
    title: String,
    low: f64,
    high: f64,
    pixels: f64,
    /// Each one's distance from the low end, and its label.
    ticks: Vec<(f64, String)>,
}

/// How points are drawn. The stylesheet has a class of each name.
#[derive(Clone, Copy, Debug)]
pub enum Style {
    Dots,
    LargeDots,
    Outline,
    Trace,
    Bar,
}

struct Mark {
    style: Style,
    colour: String,
    path: String,
}

impl Axis {
    /// An axis with no ticks yet, which spans the finite `values` with a margin.
    pub fn new(title: &str, values: impl IntoIterator<Item = f64>, pixels: f64) -> Self {
        let [low, high] = extent(values).unwrap_or([0.0; 2]);
        let margin = if high > low { 0.04 * (high - low) } else { (1e-6 * low.abs()).max(1.0) };
        Self { title: title.into(), low: low - margin, high: high + margin, pixels, ticks: vec![] }
    }

    /// Adds ticks at round numbers, at least `least_step` apart.
    pub fn with_ticks(mut self, least_step: f64) -> Self {
        let rough = ((self.high - self.low) / (3.0 + self.pixels / 80.0)).max(least_step);
        let power = 10_f64.powf(rough.log10().floor());
        let step = power * [1.0, 2.0, 5.0].into_iter().find(|s| s * power >= rough).unwrap_or(10.0);
        let first = (self.low / step).ceil();
        let values = (0..20).map(|i| (first + f64::from(i)) * step).filter(|&v| v <= self.high);
        self.ticks = values.map(|value| (self.place(value), rounded(value, step))).collect();
        self
    }

    pub fn contains(&self, value: f64) -> bool {
        (self.low..=self.high).contains(&value)
    }

    /// To a tenth of a pixel, and never far outside the chart, to keep the page small.
    fn place(&self, value: f64) -> f64 {
        let share = ((value - self.low) / (self.high - self.low)).clamp(-99.0, 99.0);
        (10.0 * share * self.pixels).round() / 10.0
    }
}

/// The least and greatest of the finite `values`.
pub fn extent(values: impl IntoIterator<Item = f64>) -> Option<[f64; 2]> {
    let finite = values.into_iter().filter(|value| value.is_finite());
    finite.map(|value| [value; 2]).reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])])
}

impl Chart {
    pub fn new(x: Axis, y: Axis) -> Self {
        Self { x, y, marks: Vec::new(), labels: Vec::new() }
    }

    pub fn contains(&self, [x, y]: Point) -> bool {
        self.x.contains(x) && self.y.contains(y)
    }

    pub fn draw(&mut self, style: Style, colour: String, points: impl IntoIterator<Item = Point>) {
        // A line of no length with round ends is a dot, in a fraction of a circle's bytes.
        let separator = if matches!(style, Style::Dots | Style::LargeDots) { "h0M" } else { " " };
        let places = points.into_iter().map(|point| self.place(point));
        let finite = places.filter(|[x, y]| x.is_finite() && y.is_finite());
        let steps: Vec<String> = finite.map(|[x, y]| format!("{x},{y}")).collect();
        if !steps.is_empty() {
            self.marks.push(Mark { style, colour, path: format!("M{}h0", steps.join(separator)) });
        }
    }

    /// Writes a number on the chart, unless it would cover an earlier one.
    pub fn label(&mut self, point: Point, number: usize) {
        let [x, y] = self.place(point);
        let clear = self.labels.iter().all(|([u, v], _)| (x - u).hypot(y - v) > 16.0);
        if clear && self.contains(point) {
            self.labels.push(([x, y], number));
        }
    }

    fn place(&self, [x, y]: Point) -> Point {
        [self.x.place(x), -self.y.place(y)]
    }

    /// The room that the vertical axis's labels need.
    fn left_margin(&self) -> f64 {
        let longest = self.y.ticks.iter().map(|tick| tick.1.chars().count()).max();
        let title = if self.y.title.is_empty() { 0.0 } else { 22.0 };
        title + 10.0 + 7.8 * longest.unwrap_or(0).max(5) as f64
    }
}
