//! Running a fit with a progress bar, until it ends or Ctrl-C is pressed.

use std::ops::ControlFlow;
use std::sync::atomic::{AtomicBool, Ordering};

use indicatif::{ProgressBar, ProgressStyle};
use stickbreak::{Checkpointing, Control, Data, Fit, Progress, Result, Settings, World};

use crate::terminal::INTERRUPTED;

static STOP: AtomicBool = AtomicBool::new(false);

pub fn fit(
    data: &Data,
    settings: &Settings,
    checkpoint: Option<Checkpointing>,
    world: &World,
) -> Result<Fit> {
    let stop = || {
        if STOP.swap(true, Ordering::Relaxed) {
            std::process::exit(INTERRUPTED.into());
        }
    };
    // Without the handler Ctrl-C still stops the fit, only less gently.
    ctrlc::set_handler(stop).ok();

    // The bar hides itself unless standard error is a terminal.
    let bar = if world.is_first() { ProgressBar::new(1) } else { ProgressBar::hidden() };
    let style = ProgressStyle::with_template("{msg:12} {bar:40} {pos}/{len} {elapsed}");
    bar.set_style(style.expect("a valid template"));
    let shown = !bar.is_hidden();
    let report = |Progress { stage, done, total }| {
        if shown {
            bar.update(|state| {
                state.set_len(total as u64);
                state.set_pos(done as u64);
            });
            bar.set_message(stage);
        }
        if STOP.load(Ordering::Relaxed) {
            ControlFlow::Break(())
        } else {
            ControlFlow::Continue(())
        }
    };
    let control = Control { progress: Some(&report), checkpoint, world: world.clone() };
    let fit = stickbreak::fit_with(data, settings, &control);
    bar.finish_and_clear();
    fit
}
