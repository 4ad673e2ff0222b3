//! Running the library on threads of its own, while Python's go on.

use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;

use pyo3::exceptions::PyOSError;
use pyo3::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

const TICK: Duration = Duration::from_millis(50);
/// Fewer cells are done sooner than threads are started.
const LEAST_SHARED_CELLS: usize = 1 << 14;

/// A pool for one call: a global one would hang in a forked child. 0 threads means every core.
pub fn pool(threads: usize) -> PyResult<ThreadPool> {
    let pool = ThreadPoolBuilder::new().num_threads(threads).build();
    pool.map_err(|error| PyOSError::new_err(error.to_string()))
}

/// Runs one short pass over `cells` cells.
pub fn pass<T: Send>(
    py: Python,
    threads: usize,
    cells: usize,
    job: impl FnOnce() -> stickbreak::Result<T> + Send,
) -> PyResult<T> {
    let pool = pool(if cells < LEAST_SHARED_CELLS { 1 } else { threads })?;
    py.detach(|| pool.install(job)).map_err(crate::value_error)
}

/// Runs a long job, and meanwhile calls `tick` on this thread, the only one that hears signals.
pub fn watch<T: Send>(
    pool: &ThreadPool,
    job: impl FnOnce() -> T + Send,
    mut tick: impl FnMut(),
) -> T {
    let (sender, receiver) = channel();
    let result = pool.in_place_scope(|scope| {
        scope.spawn(move |_| drop(sender.send(job())));
        loop {
            match receiver.recv_timeout(TICK) {
                Err(RecvTimeoutError::Timeout) => tick(),
                result => break result,
            }
        }
    });
    result.expect("the scope passes on the job's panic")
}
