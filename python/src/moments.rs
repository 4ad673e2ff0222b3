//! A model's weights, means and covariances, in the shapes that scikit-learn gives them.

use ndarray::{Array1, Array2, ArrayD, Axis, aview1, stack};
use numpy::{IntoPyArray, PyArray1, PyArray2, PyArrayDyn};
use pyo3::prelude::*;
use stickbreak::{Component, Likelihood, Model};

/// A row for each group of components.
#[derive(IntoPyObject)]
pub struct Moments<'py>(
    Bound<'py, PyArray1<f64>>,
    Bound<'py, PyArray2<f64>>,
    Option<Bound<'py, PyArrayDyn<f64>>>,
);

pub fn moments<'py>(py: Python<'py>, model: &Model, groups: &[Vec<&Component>]) -> Moments<'py> {
    let weights: Array1<f64> = groups.iter().map(|group| weight(group)).collect();
    let mut means = Array2::zeros((groups.len(), model.columns.len()));
    for (mut mean, group) in means.outer_iter_mut().zip(groups) {
        shares(group).for_each(|(share, part)| mean.scaled_add(share, &aview1(&part.mean)));
    }
    let covariances = (model.family != Likelihood::Multinomial).then(|| {
        let each = groups.iter().zip(means.outer_iter());
        let each: Vec<_> =
            each.map(|(group, mean)| covariance(model, group, &mean.to_vec())).collect();
        let views: Vec<_> = each.iter().map(|covariance| covariance.view()).collect();
        stack(Axis(0), &views).expect("one shape").into_pyarray(py)
    });
    Moments((&weights / weights.sum()).into_pyarray(py), means.into_pyarray(py), covariances)
}

fn weight(group: &[&Component]) -> f64 {
    group.iter().map(|part| part.weight).sum()
}

fn shares<'a>(group: &[&'a Component]) -> impl Iterator<Item = (f64, &'a Component)> {
    let total = weight(group);
    group.iter().map(move |&part| (part.weight / total, part))
}

/// Within the components, plus between them.
fn covariance(model: &Model, group: &[&Component], mean: &[f64]) -> ArrayD<f64> {
    let cell = |row: usize, i: usize, j: usize| {
        let term = |(share, part): (f64, &Component)| {
            share * (part.covariance[row][j] + (part.mean[i] - mean[i]) * (part.mean[j] - mean[j]))
        };
        shares(group).map(term).sum::<f64>()
    };
    let d = mean.len();
    match model.family {
        Likelihood::Full => Array2::from_shape_fn((d, d), |(i, j)| cell(i, i, j)).into_dyn(),
        Likelihood::Diag => Array1::from_shape_fn(d, |j| cell(0, j, j)).into_dyn(),
        _ => {
            let used = (0..d).filter(|j| !model.redundant.contains(j));
            let variances: Array1<f64> = used.map(|j| cell(0, j, j)).collect();
            variances.mean_axis(Axis(0)).expect("a column in use").into_dyn()
        }
    }
}
