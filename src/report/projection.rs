//! A plane on which the components stand apart, found from the model alone.

use ndarray::{Array1, Array2, ArrayView1, Axis, s};

use super::chart::Point;
use crate::linalg::{cholesky, solve_lower, solve_transposed};
use crate::model::{Component, Model};

/// The heaviest components decide the view.
const MOST_COMPONENTS: usize = 32;
/// With more columns, allowing for their correlations would cost more than the rest of the page.
const MOST_CORRELATED: usize = 64;
const STEPS: i32 = 60;

/// A linear map from a row to the page.
pub struct Plane {
    /// The columns that vary of their own accord. Up to two are shown as they are.
    pub columns: Vec<usize>,
    /// Two rows, with a coefficient for each of those columns.
    axes: Array2<f64>,
    origin: Array1<f64>,
}

impl Plane {
    /// `None` if no column varies.
    pub fn new(model: &Model) -> Option<Self> {
        let mut varies = vec![true; model.columns.len()];
        model.redundant.iter().for_each(|&column| varies[column] = false);
        let columns: Vec<usize> = (0..varies.len()).filter(|&column| varies[column]).collect();
        let clustered = model.components.iter().filter(|part| part.cluster.is_some());
        let parts: Vec<_> = clustered.take(MOST_COMPONENTS).collect();
        let d = columns.len();
        if d == 0 || parts.is_empty() {
            return None;
        }
        if d <= 2 {
            return Some(Self { columns, axes: first_axes(d), origin: Array1::zeros(d) });
        }

        let weights: Array1<f64> = parts.iter().map(|part| part.weight).collect();
        let weights = &weights / weights.sum();
        let table = |cell: fn(&Component, usize) -> f64| {
            Array2::from_shape_fn((parts.len(), d), |(k, j)| cell(parts[k], columns[j]))
        };
        // A geometric mean, so that one very wide component does not set the scale.
        let scale = weights.dot(&table(|part, j| covariance(part, j, j).ln() / 2.0)).exp();
        let means = table(|part, j| part.mean[j]);
        let origin = means.row(0).to_owned();
        let root = correlation_root(&parts, &weights, &columns);
        let solve = |solver: fn(&[f64], &mut [f64]), mut rows: Array2<f64>| {
            if let Some(root) = &root {
                let cells = rows.as_slice_mut().expect("rows in order");
                cells.chunks_mut(d).for_each(|row| solver(root, row));
            }
            rows
        };
        let whitened = solve(solve_lower, (means - &origin) / &scale);
        let axes = solve(solve_transposed, spread_out(&whitened, &weights));
        Some(Self { columns, axes: axes / scale, origin })
    }

    /// Where the row with these cells falls.
    pub fn place(&self, cell: impl Fn(usize) -> f64) -> Point {
        let row: Array1<f64> =
            self.columns.iter().zip(&self.origin).map(|(&j, o)| cell(j) - o).collect();
        [0, 1].map(|axis| self.axes.row(axis).dot(&row))
    }

    /// A component's variance along each axis, and its covariance between them.
    pub fn spread(&self, part: &Component) -> [f64; 3] {
        let mut sums = [0.0; 3];
        let [x, y] = [0, 1].map(|axis| self.axes.row(axis));
        for (i, &column) in self.columns.iter().enumerate() {
            let partners =
                if part.covariance.len() == 1 { i..i + 1 } else { 0..self.columns.len() };
            let cells: Array1<f64> = self.columns[partners.clone()]
                .iter()
                .map(|&j| covariance(part, column, j))
                .collect();
            let [u, v] = [x, y].map(|axis| axis.slice(s![partners.clone()]).dot(&cells));
            sums = [sums[0] + x[i] * u, sums[1] + y[i] * v, sums[2] + x[i] * v];
        }
        sums
    }
}

fn covariance(part: &Component, i: usize, j: usize) -> f64 {
    match &part.covariance[..] {
        [variances] if i == j => variances[j],
        [_] => 0.0,
        rows => rows[i][j],
    }
}

fn first_axes(d: usize) -> Array2<f64> {
    Array2::from_shape_fn((2, d), |(axis, column)| f64::from(axis == column))
}

/// The Cholesky factor of the components' average correlation matrix.
fn correlation_root(
    parts: &[&Component],
    weights: &Array1<f64>,
    columns: &[usize],
) -> Option<Vec<f64>> {
    let d = Some(columns.len()).filter(|&d| d <= MOST_CORRELATED)?;
    // The ridge keeps a direction with next to no variance from filling the page.
    let mut average = Array2::<f64>::eye(d) * 0.01;
    for (part, weight) in parts.iter().zip(weights) {
        let cells =
            Array2::from_shape_fn((d, d), |(i, j)| covariance(part, columns[i], columns[j]));
        let spread = cells.diag().sqrt();
        average.scaled_add(*weight, &(cells / &spread / spread.insert_axis(Axis(1))));
    }
    let mut root: Vec<f64> = average.into_iter().collect();
    cholesky(&mut root, d).then_some(root)
}

/// Two orthonormal axes, turned as if the means repelled each other on the page. Principal axes
/// would serve the far pairs, which need no help, and pile up the near ones.
fn spread_out(means: &Array2<f64>, weights: &Array1<f64>) -> Array2<f64> {
    let charges = weights.sqrt();
    // A start that is square to no column, since a pair that coincides feels no force.
    let start = |(axis, j): (usize, usize)| (((axis + 1) * (j + 1)) as f64).sin();
    let mut axes = orthonormal(Array2::from_shape_fn((2, means.ncols()), start));
    for step in 0..STEPS {
        let places = axes.dot(&means.t());
        let mut forces = Array2::<f64>::zeros(places.dim());
        for (a, b) in ndarray::indices((means.nrows(), means.nrows())) {
            let [x, y] = [0, 1].map(|axis| places[[axis, a]] - places[[axis, b]]);
            let strength = charges[a] * charges[b] / (4.0 + x * x + y * y).powi(2);
            forces[[0, a]] += strength * x;
            forces[[1, a]] += strength * y;
        }
        let pull = forces.dot(means);
        let turn = &pull - pull.dot(&axes.t()).dot(&axes);
        let size = turn.pow2().sum().sqrt();
        if !size.is_normal() {
            break;
        }
        axes = orthonormal(axes + turn * (0.94_f64.powi(step) / size));
    }
    axes
}

fn orthonormal(mut axes: Array2<f64>) -> Array2<f64> {
    let unit = |axis: ArrayView1<f64>| &axis / axis.dot(&axis).sqrt();
    let first = unit(axes.row(0));
    let second = unit((&axes.row(1) - &first * first.dot(&axes.row(1))).view());
    axes.row_mut(0).assign(&first);
    axes.row_mut(1).assign(&second);
    axes
}
