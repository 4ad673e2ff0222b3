//! Telling the caller how far a fit has come, and letting the caller stop it.

use std::ops::ControlFlow;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::error::{Error, Result};
use crate::parallel::World;

/// How far a fit has come.
#[derive(Clone, Copy, Debug)]
pub struct Progress {
    /// What it is doing, in a word or two.
    pub stage: &'static str,
    /// Steps of that stage taken.
    pub done: usize,
    /// Steps planned. This grows if the chains need longer.
    pub total: usize,
}

/// Called often, from any thread. `Break` ends the fit with [`Error::Interrupted`].
pub type ProgressCallback<'a> = &'a (dyn Fn(Progress) -> ControlFlow<()> + Sync);

pub(crate) struct Monitor<'a> {
    callback: Option<ProgressCallback<'a>>,
    latest: Mutex<Progress>,
    stopped: AtomicBool,
    /// Ranks may only stop together, at a [`check`](Self::check).
    alone: bool,
}

impl<'a> Monitor<'a> {
    pub fn new(callback: Option<ProgressCallback<'a>>, world: &World) -> Self {
        let latest = Mutex::new(Progress { stage: "warming up", done: 0, total: 1 });
        Self { callback, latest, stopped: AtomicBool::new(false), alone: world.is_alone() }
    }

    pub fn report(&self, stage: &'static str, done: usize, total: usize) {
        *self.latest.lock().expect("no panic") = Progress { stage, done, total };
        self.poll();
    }

    /// Whether to cut work short. A [`check`](Self::check) must follow before any of it is used.
    pub fn is_stopped(&self) -> bool {
        self.poll() && self.alone
    }

    pub fn check(&self, world: &World) -> Result<()> {
        world.agree(if self.poll() { Err(Error::Interrupted) } else { Ok(()) })
    }

    fn poll(&self) -> bool {
        let latest = *self.latest.lock().expect("no panic");
        if self.callback.is_some_and(|callback| callback(latest).is_break()) {
            self.stopped.store(true, Ordering::Relaxed);
        }
        self.stopped.load(Ordering::Relaxed)
    }
}
