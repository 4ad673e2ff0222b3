//! A model's weights, means and covariances, in the shapes that scikit-learn gives them.

use ndarray::{Array1, Array2, Array3, ArrayD};
use numpy::{IntoPyArray, PyArray1, PyArray2, PyArrayDyn};
use pyo3::prelude::*;
use stickbreak::{Component, Likelihood, Model};

/// A row for each component or cluster.
#[derive(IntoPyObject)]
pub struct Moments<'py>(
    Bound<'py, PyArray1<f64>>,
    Bound<'py, PyArray2<f64>>,
    Option<Bound<'py, PyArrayDyn<f64>>>,
);

pub fn moments<'py>(py: Python<'py>, model: &Model, parts: &[Component]) -> Moments<'py> {
    let weights: Array1<f64> = parts.iter().map(|part| part.weight).collect();
    let means =
        Array2::from_shape_fn((parts.len(), model.columns.len()), |(k, j)| parts[k].mean[j]);
    let covariances = covariances(model, parts).map(|all| all.into_pyarray(py));
    Moments((&weights / weights.sum()).into_pyarray(py), means.into_pyarray(py), covariances)
}

fn covariances(model: &Model, parts: &[Component]) -> Option<ArrayD<f64>> {
    let (len, d) = (parts.len(), model.columns.len());
    let cell = |k: usize, i: usize, j: usize| parts[k].covariance[i][j];
    let used = || (0..d).filter(|j| !model.redundant.contains(j));
    let variance = |k| used().map(|j| cell(k, 0, j)).sum::<f64>() / used().count() as f64;
    Some(match model.family {
        Likelihood::Full => {
            Array3::from_shape_fn((len, d, d), |(k, i, j)| cell(k, i, j)).into_dyn()
        }
        Likelihood::Diag => Array2::from_shape_fn((len, d), |(k, j)| cell(k, 0, j)).into_dyn(),
        Likelihood::Spherical => Array1::from_shape_fn(len, variance).into_dyn(),
        Likelihood::Multinomial => return None,
    })
}
