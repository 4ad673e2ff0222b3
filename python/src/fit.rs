//! A fit that shows its progress and answers Ctrl-C.

use std::collections::BTreeMap;
use std::ops::ControlFlow;
use std::sync::{Mutex, OnceLock};

use ndarray::Array2;
use numpy::{IntoPyArray, PyArray1, PyArray2};
use pyo3::prelude::*;
use stickbreak::{Control, Data, Fit, Progress, Settings, TraceRow};

use crate::model::Model;
use crate::table::Table;
use crate::{threads, value_error};

/// Becomes a dictionary.
#[derive(IntoPyObject)]
pub struct Fitted<'py> {
    model: Model,
    labels: Bound<'py, PyArray1<i32>>,
    probabilities: Bound<'py, PyArray1<f32>>,
    summary: String,
    trace: BTreeMap<&'static str, Bound<'py, PyArray2<f64>>>,
    draws: Option<Bound<'py, PyArray2<i32>>>,
    report: String,
}

/// Clusters `table`. `settings` is JSON; `progress` is called with a stage, steps done and planned.
#[pyfunction]
pub fn fit<'py>(
    py: Python<'py>,
    table: Table<'py>,
    names: Option<Vec<String>>,
    settings: &str,
    threads: usize,
    progress: Option<Py<PyAny>>,
) -> PyResult<Fitted<'py>> {
    let settings: serde_json::Value = serde_json::from_str(settings).map_err(value_error)?;
    let settings = serde_path_to_error::deserialize(settings).map_err(value_error)?;
    let data = match names {
        Some(names) => table.data()?.with_names(names),
        None => table.data()?,
    };
    let (fit, report) = py.detach(|| {
        let fit = interruptible_fit(&data, &settings, threads, progress.as_ref())?;
        let report = stickbreak::report(&fit, &data);
        PyResult::Ok((fit, report))
    })?;
    Ok(Fitted {
        summary: serde_json::to_string(&fit.summary).map_err(value_error)?,
        trace: trace(py, &fit),
        model: Model(fit.model),
        labels: fit.labels.cluster.into_pyarray(py),
        probabilities: fit.labels.probability.into_pyarray(py),
        draws: fit.draws.map(|draws| draws.into_pyarray(py)),
        report,
    })
}

fn interruptible_fit(
    data: &Data,
    settings: &Settings,
    threads: usize,
    progress: Option<&Py<PyAny>>,
) -> PyResult<Fit> {
    let (latest, raised) = (Mutex::new(None), OnceLock::new());
    let listen = |now: Progress| {
        *latest.lock().expect("no panic") = Some((now.stage, now.done, now.total));
        raised.get().map_or(ControlFlow::Continue(()), |_| ControlFlow::Break(()))
    };
    let attend = |py: Python| {
        py.check_signals()?;
        let now = *latest.lock().expect("no panic");
        progress.zip(now).map_or(Ok(()), |(show, now)| show.call1(py, now).map(drop))
    };
    let control = Control { progress: Some(&listen), ..Control::default() };
    let fit = threads::watch(
        &threads::pool(threads)?,
        || stickbreak::fit_with(data, settings, &control),
        || {
            if let Err(exception) = Python::attach(attend) {
                raised.get_or_init(|| exception);
            }
        },
    );
    raised.into_inner().map_or(fit.map_err(value_error), Err)
}

/// Each traced quantity, as chains × draws.
fn trace<'py>(py: Python<'py>, fit: &Fit) -> BTreeMap<&'static str, Bound<'py, PyArray2<f64>>> {
    let draws = fit.summary.sweeps;
    let table = |value: fn(&TraceRow) -> f64| {
        let cell = |(chain, draw)| value(&fit.trace[chain * draws + draw]);
        Array2::from_shape_fn((fit.trace.len() / draws, draws), cell).into_pyarray(py)
    };
    BTreeMap::from([
        ("alpha", table(|row| row.alpha)),
        ("largest_share", table(|row| row.largest_share)),
        ("log_joint", table(|row| row.log_joint)),
        ("occupied", table(|row| row.occupied as f64)),
    ])
}
