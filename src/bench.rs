//! The inner steps, for `benches/` to time. Not part of the API.

use std::hint::black_box;
use std::sync::Arc;

use crate::data::{Data, Dense, Points};
use crate::family::{Family, Gaussian, Mixture, Units};
use crate::parallel::{Chunks, World, on_worker};
use crate::random::{Key, Stream};
use crate::sampler::{Blocked, Concentration, Plan, Splitter, State};
use crate::simd::Scores;
pub use crate::simd::multiply_adds;
use crate::simulate::Simulation;

/// A chain on simulated points, started from their true labels.
pub struct Settled {
    state: State<Gaussian>,
    splitter: Splitter<Gaussian>,
    rng: Stream,
}

impl Settled {
    pub fn new(simulation: Simulation, rows: usize) -> crate::Result<Self> {
        let (truth, key) = (simulation.model(0)?, Key::new(0));
        let (cells, labels) = truth.sample::<f32>(rows, 0)?;
        let (data, rows) =
            (Data::from(cells), Chunks::of_rows(&World::default(), rows, simulation.columns));
        let family = Gaussian::for_data(simulation.family, &data, &rows, None, key)?;
        let convert = |rows| family.convert(&data, rows, None).map(Arc::new);
        let points =
            rows.local.iter().cloned().map(convert).collect::<Result<Vec<Arc<Dense>>, _>>();
        let points = rows.with(points?);
        let splitter = Splitter::new(&family, &points, data.rows(), key);
        let mut state = State::new(family, Concentration::new(None, None)?, &points);
        state.label(truth.clusters, |index, chunk| {
            chunk.labels = rows.local[index].clone().map(|row| labels[row] as u32).collect();
        });
        let mut settled = Self { state, splitter, rng: key.stream() };
        (0..10).for_each(|_| settled.sweep());
        Ok(settled)
    }

    /// Scoring the first chunk on one thread, and the floating-point operations that this takes.
    pub fn kernel(&self) -> (impl FnMut(), u64) {
        let (family, points) = (&self.state.family, &self.state.chunks.local[0].points);
        let mixture = Mixture::estimate(family, &self.state.occupied_stats());
        let (packed, mut scores) =
            (family.pack(&mixture.atoms, &mixture.log_weights), Scores::new(mixture.len()));
        let score = move || {
            for block in points.blocks() {
                family.score(&packed, points, block, black_box(&mut scores));
            }
        };
        (score, (2 * points.len() * mixture.len() * family.score_cost()) as u64)
    }

    /// Makes the sweeps that follow skip points.
    pub fn plan(&mut self) {
        Plan::make(&mut self.state);
    }

    pub fn sweep(&mut self) {
        let sampler = Blocked { truncation: None, splitter: None };
        on_worker(|| drop(sampler.sweep(&mut self.state, 0, &mut self.rng)));
    }

    pub fn split_or_merge(&mut self) {
        on_worker(|| self.splitter.propose(&mut self.state, &mut self.rng));
    }
}
