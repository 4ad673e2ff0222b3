//! Evidence that every step is exact.

mod births;
mod enumeration;
mod geweke;

use std::sync::Arc;

use super::crp::{self, Collapsed};
use super::skip::REGULAR;
use super::{Blocked, Concentration, Plan, Splitter, State, Visits};
use crate::data::{Dense, Points, Units};
use crate::family::{Family, Gaussian, Stats};
use crate::parallel::Chunks;
use crate::random::{Key, Stream};
use crate::settings::Likelihood;

/// The most standard errors that any of a test's estimates may be off by.
const MOST_Z: f64 = 4.5;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Move {
    Sweep,
    Truncated,
    SplitMerge,
    /// Proposals fitted to a part of the union, as they are on large data.
    SampledSplitMerge,
    Skipping,
    /// Splits, merges, and sweeps that skip for some measures and not for others.
    Together,
    Restaurant,
}

fn gaussian(likelihood: Likelihood, columns: usize) -> Gaussian {
    Gaussian::new(likelihood, Units::plain((0..columns).map(|index| (index, 0.0, 1.0))))
}

fn dense(rows: &[[f64; 2]]) -> Dense {
    let mut points = Dense::zeros(rows.len(), 2);
    for (row, cells) in rows.iter().enumerate() {
        (0..2).for_each(|column| points.set(row, column, cells[column]));
    }
    points
}

/// Runs `test` where passes over chunks start without waking another thread.
fn on_one_thread(test: impl FnOnce() + Send) {
    rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap().install(test);
}

/// A chain of one kind of move on a few points, in chunks of three.
struct Trial<F: Family> {
    kind: Move,
    state: State<F>,
    sampler: Blocked<F>,
}

impl<F: Collapsed> Trial<F> {
    fn new(
        kind: Move,
        family: F,
        alpha: Concentration,
        points: &F::Points,
        labels: &[u32],
    ) -> Self {
        let rows: Vec<u32> = (0..points.len() as u32).collect();
        let chunks = Chunks::alone(rows.chunks(3).map(|r| Arc::new(points.select(r))).collect());
        let mut splitter = Splitter::new(&family, &chunks, rows.len(), Key::new(0));
        if kind == Move::SampledSplitMerge {
            splitter.sample_rows = 1.5;
        }
        let splits = matches!(kind, Move::SplitMerge | Move::SampledSplitMerge | Move::Together);
        let sampler = Blocked {
            truncation: (kind == Move::Truncated).then_some(2),
            splitter: splits.then_some(splitter),
        };
        let mut state = State::new(family, alpha, &chunks);
        state.label(rows.len(), |index, chunk| {
            chunk.labels = labels[3 * index..][..chunk.points.len()].into();
        });
        if matches!(kind, Move::Skipping | Move::Together) {
            let tolerance = if kind == Move::Skipping { f64::INFINITY } else { 0.7 };
            force_skipping(&mut state, tolerance);
        }
        Self { kind, state, sampler }
    }

    fn step(&mut self, index: usize, rng: &mut Stream) {
        match self.kind {
            Move::Restaurant => crp::sweep(&mut self.state, rng),
            Move::SplitMerge | Move::SampledSplitMerge => {
                self.sampler.splitter.as_ref().unwrap().propose(&mut self.state, rng);
            }
            _ => drop(self.sampler.sweep(&mut self.state, index, rng)),
        }
        let Some(Plan { listed_for: Some(slots), .. }) = &self.state.plan else { return };
        for chunk in &self.state.chunks.local {
            let kept = chunk.visits.as_ref().unwrap();
            let mut fresh = kept.clone();
            fresh.list_away(&chunk.labels, slots);
            assert!(
                fresh.away.iter().all(|row| kept.away.contains(row)),
                "a point away is unlisted"
            );
        }
    }

    /// The labels, numbered in order of first appearance.
    fn partition(&self) -> Vec<u32> {
        let labels = self.state.chunks.local.iter().flat_map(|chunk| &chunk.labels);
        let mut seen = Vec::new();
        let place = |label| {
            seen.extend((!seen.contains(&label)).then_some(label));
            seen.iter().position(|&other| other == label).unwrap() as u32
        };
        labels.map(place).collect()
    }
}

/// A plan whose rates are often far too low, which must slow the chain and nothing else.
fn force_skipping<F: Family>(state: &mut State<F>, tolerance: f64) {
    let complete = state.incomplete == 0;
    // A row with no missing cell, since a plan may not depend on what the chain redraws.
    let home = |chunk: &super::Chunk<F::Points>| Stats::of(&state.family, &chunk.points, [0]);
    let reference = state.chunks.local.iter().map(home).collect();
    state.chunks.update(|index, chunk| {
        let len = chunk.points.len();
        let levels = [[1, 2, 0], [2, if complete { REGULAR } else { 1 }, 1]][index];
        chunk.visits =
            Some(Visits::new(&*chunk.points, vec![index as u16; len], levels[..len].into(), 2));
    });
    state.plan = Some(Plan { reference, tolerance, listed_for: None });
}

/// The mean of independent `values`, and its standard error.
fn mean_and_error(values: impl Iterator<Item = f64> + Clone) -> (f64, f64) {
    use statrs::statistics::Statistics;
    let count = values.clone().count() as f64;
    (values.clone().mean(), values.std_dev() / count.sqrt())
}
