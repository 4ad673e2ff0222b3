//! A fitted mixture.

use numpy::{IntoPyArray, PyArray1, PyArray2};
use pyo3::prelude::*;
use stickbreak::{Data, Likelihood};

use crate::moments::{Moments, moments};
use crate::table::Table;
use crate::{threads, value_error};

type Vector<'py, T> = Bound<'py, PyArray1<T>>;
type Matrix<'py> = Bound<'py, PyArray2<f64>>;
/// The values, columns and row starts of a CSR matrix.
type Csr<'py> = (Vector<'py, f32>, Vector<'py, u32>, Vector<'py, usize>);

/// What `model.json` holds.
#[pyclass(frozen, module = "stickbreak._native")]
pub struct Model(pub stickbreak::Model);

#[pymethods]
impl Model {
    #[new]
    fn new(json: &str) -> PyResult<Self> {
        stickbreak::Model::from_json(json).map(Self).map_err(value_error)
    }

    fn __getnewargs__(&self) -> (String,) {
        (self.to_json(),)
    }

    fn to_json(&self) -> String {
        self.0.to_json()
    }

    #[getter]
    fn family(&self) -> String {
        format!("{:?}", self.0.family).to_lowercase()
    }

    /// The columns' names, if they identify the columns of a frame.
    #[getter]
    fn names(&self) -> Option<&[String]> {
        (self.0.named && self.0.family != Likelihood::Multinomial).then_some(&self.0.columns)
    }

    fn clusters<'py>(&self, py: Python<'py>) -> Moments<'py> {
        let clusters: Vec<_> = (0..self.0.clusters).map(|k| self.0.cluster(k)).collect();
        moments(py, &self.0, &clusters)
    }

    fn components<'py>(&self, py: Python<'py>) -> (Vector<'py, i32>, Moments<'py>) {
        let all = &self.0.components;
        (self.clusters_of(py, 0..all.len()), moments(py, &self.0, all))
    }

    fn telling_words(&self, count: usize) -> Vec<Vec<&str>> {
        self.0.telling_words(count)
    }

    /// Each row's cluster and log density.
    fn predict<'py>(
        &self,
        py: Python<'py>,
        table: Table<'py>,
        threads: usize,
    ) -> PyResult<(Vector<'py, i32>, Vector<'py, f64>)> {
        let data = table.data()?;
        let labels = threads::pass(py, threads, cells(&data), || self.0.predict(&data))?;
        Ok((labels.cluster.into_pyarray(py), labels.log_density.into_pyarray(py)))
    }

    fn probabilities<'py>(
        &self,
        py: Python<'py>,
        table: Table<'py>,
        threads: usize,
    ) -> PyResult<Matrix<'py>> {
        let data = table.data()?;
        let rows = threads::pass(py, threads, cells(&data), || self.0.probabilities(&data))?;
        Ok(rows.into_pyarray(py))
    }

    fn sample_points<'py>(
        &self,
        py: Python<'py>,
        rows: usize,
        seed: u64,
        threads: usize,
    ) -> PyResult<(Matrix<'py>, Vector<'py, i32>)> {
        let (points, parts) = threads::pass(py, threads, rows, || self.0.sample(rows, seed))?;
        Ok((points.into_pyarray(py), self.clusters_of(py, parts)))
    }

    fn sample_documents<'py>(
        &self,
        py: Python<'py>,
        rows: usize,
        length: usize,
        seed: u64,
        threads: usize,
    ) -> PyResult<(Csr<'py>, Vector<'py, i32>)> {
        let draw = || self.0.sample_documents(rows, length, seed);
        let (counts, parts) = threads::pass(py, threads, rows, draw)?;
        let (starts, words, counts) = counts.into_raw_storage();
        let csr = (counts.into_pyarray(py), words.into_pyarray(py), starts.into_pyarray(py));
        Ok((csr, self.clusters_of(py, parts)))
    }
}

impl Model {
    /// The cluster of each of these components; −1 for a background.
    fn clusters_of<'py>(
        &self,
        py: Python<'py>,
        components: impl IntoIterator<Item = usize>,
    ) -> Vector<'py, i32> {
        let cluster = |k: usize| self.0.components[k].cluster.map_or(-1, |cluster| cluster as i32);
        PyArray1::from_iter(py, components.into_iter().map(cluster))
    }
}

fn cells(data: &Data) -> usize {
    data.rows().saturating_mul(data.columns())
}
