//! `stickbreak._native`: the library's calls, on NumPy arrays and without the GIL.

mod fit;
mod model;
mod moments;
mod table;
mod threads;

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

#[pymodule]
mod _native {
    #[pymodule_export]
    use super::{fit::fit, model::Model};
}

fn value_error(error: impl ToString) -> PyErr {
    PyValueError::new_err(error.to_string())
}
