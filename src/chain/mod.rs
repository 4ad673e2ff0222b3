//! Running chains, and keeping what the summary needs of their draws.

mod checkpoint;
mod record;
mod schedule;

use std::time::Instant;

pub use checkpoint::Checkpointing;
pub(crate) use checkpoint::Store;
pub use record::{Record, TraceRow};
use schedule::Schedule;

use crate::error::Result;
use crate::family::{Family, Mixture, Stats};
use crate::parallel::concatenate;
use crate::progress::Monitor;
use crate::random::{Key, Stream};
use crate::sampler::crp::{self, Collapsed};
use crate::sampler::{Blocked, Plan, State, Sweep};
use crate::settings::{Init, Sampler, Settings};

/// Chains meet after this many sweeps, to report progress and to write a checkpoint if one is due.
const SEGMENT: usize = 16;

pub struct Chain<F: Family> {
    pub state: State<F>,
    pub record: Record,
}

/// All the chains of a fit.
pub struct Run<F: Family> {
    pub chains: Vec<Chain<F>>,
    pub schedule: Schedule,
}

/// What stays fixed while the chains run.
pub struct Runner<'a, F: Family> {
    pub settings: &'a Settings,
    pub blocked: Blocked<F>,
    /// The sample behind [`Record::log_likelihood`].
    pub probe: F::Points,
    /// What turns the log density of all the points into the data's units.
    pub log_jacobian: f64,
    pub key: Key,
    pub began: Instant,
    pub monitor: &'a Monitor<'a>,
}

impl<F: Collapsed> Runner<'_, F> {
    pub fn begin(&self, mut states: Vec<State<F>>) -> Run<F> {
        if self.settings.start() == Init::Warm && self.skips() {
            Plan::make_each(&mut states);
        }
        let schedule = Schedule::first(self.settings, &states);
        let chains = states.into_iter().map(|state| Chain { state, record: Record::default() });
        Run { chains: chains.collect(), schedule }
    }

    /// Runs every chain to the end of the schedule.
    pub fn complete(&self, run: &mut Run<F>, store: &mut Option<Store>) -> Result<()> {
        let (world, schedule) = (run.chains[0].state.chunks.world().clone(), run.schedule);
        schedule.check_draws(self.settings, run.chains[0].state.rows)?;
        loop {
            let done = run.chains.iter().map(|chain| chain.record.sweeps).min().unwrap_or(0);
            self.monitor.report("sampling", done, schedule.end());
            let outcome = self.monitor.check(&world);
            if let Some(store) = store {
                store.save_if(outcome.is_err(), run)?;
            }
            if outcome.is_err() || done == schedule.end() {
                return outcome;
            }
            world.each(run.chains.iter_mut().enumerate().collect(), |(index, chain)| {
                while chain.record.sweeps < schedule.end().min(done + SEGMENT)
                    && !self.monitor.is_stopped()
                {
                    self.advance(index, chain, &schedule);
                }
            });
        }
    }

    /// Counts all sweeps so far as burn-in and schedules twice as many, unless that passes the cap.
    pub fn extend(&self, run: &mut Run<F>) {
        run.schedule = run.schedule.doubled(&run.chains[0].state);
        for chain in &mut run.chains {
            chain.record = Record { sweeps: chain.record.sweeps, ..Record::default() };
        }
    }

    fn skips(&self) -> bool {
        self.settings.sampler == Sampler::Blocked && !self.settings.dense
    }

    fn advance(&self, index: usize, chain: &mut Chain<F>, schedule: &Schedule) {
        let Chain { state, record } = chain;
        let rng = &mut self.key.with(index).with(record.sweeps).stream();
        // Tuning ends here. After a short burn-in, the plan made at the start is as good.
        if record.sweeps == schedule.burn_in && schedule.burn_in >= 64 && self.skips() {
            Plan::make(state);
        }
        // A cold start leaves in each atom's sums the rounding of far points that have left it.
        if record.sweeps == schedule.burn_in && self.settings.start() != Init::Warm {
            state.label(state.stats.len(), |_, _| {});
        }
        let sweep = match self.settings.sampler {
            Sampler::Blocked => self.blocked.sweep(state, record.sweeps, rng),
            Sampler::Crp => {
                crp::sweep(state, rng);
                Sweep { mixture: drawn_mixture(state, rng), visited: state.rows }
            }
        };
        record.sweeps += 1;
        let Some(kept) = record.sweeps.checked_sub(schedule.burn_in + 1) else { return };

        let counts = state.occupied().map(|(_, stats)| stats.count());
        record.log_likelihood.push(sweep.mixture.log_densities(&self.probe).iter().sum());
        record.visited += sweep.visited;
        if (schedule.kept - 1 - kept).is_multiple_of(schedule.thinning) {
            record.snapshots.push(state.occupied_stats());
        }
        if self.settings.save_draws {
            let labels = state.chunks.reduce(|_, chunk| chunk.labels.clone(), concatenate);
            record.draws.extend(labels.into_iter().map(u32::cast_signed));
        }
        record.trace.push(TraceRow {
            chain: index,
            sweep: kept,
            occupied: counts.clone().count(),
            alpha: state.alpha.value,
            largest_share: counts.fold(0.0, f64::max) / state.rows as f64,
            log_joint: state.log_joint() + self.log_jacobian,
            seconds: self.began.elapsed().as_secs_f64(),
        });
    }
}

/// A mixture for the record of a sampler that draws none. Nothing feeds back into the chain.
fn drawn_mixture<F: Family>(state: &State<F>, rng: &mut Stream) -> Mixture<F> {
    let occupied: Vec<&Stats> = state.occupied().map(|(_, stats)| stats).collect();
    let log_weights =
        crate::process::log_dirichlet(occupied.iter().map(|stats| stats.count()), rng);
    Mixture::new(&state.family, state.family.draw_each(&occupied, rng), log_weights)
}
