//! How long chains run. It follows from the size of the job, never from the clock.

use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};
use crate::family::Family;
use crate::sampler::State;
use crate::settings::{Init, Sampler, Settings};

/// The draws kept at first: as many as `FIRST_WORK` buys, within these limits.
const FIRST_KEPT: (usize, usize) = (64, 512);
const MOST_KEPT: usize = 32_768;
/// Work per chain, in nominal nanoseconds of one core.
const FIRST_WORK: f64 = 4e7;
const MOST_WORK: f64 = 2e9;
/// Chains with no prospect of converging stop at this share of the cap.
const PATIENCE: usize = 4;
/// Snapshots per chain: as many as fit in `SNAPSHOT_NUMBERS`, within these limits.
const SNAPSHOTS: (usize, usize) = (4, 64);
const SNAPSHOT_NUMBERS: usize = 1 << 21;
/// The most labels that saved draws may hold.
const MOST_SAVED: f64 = 2e9;

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Schedule {
    pub burn_in: usize,
    pub kept: usize,
    /// Kept draws per snapshot.
    pub thinning: usize,
    /// The most draws that a longer schedule may keep.
    most_kept: usize,
}

impl Schedule {
    pub fn first<F: Family>(settings: &Settings, states: &[State<F>]) -> Self {
        let work = states.iter().map(|state| sweep_work(settings, state)).fold(0.0, f64::max);
        let kept = settings
            .sweeps
            .unwrap_or(((FIRST_WORK / work) as usize).clamp(FIRST_KEPT.0, FIRST_KEPT.1));
        let burn_in = if settings.start() == Init::Warm { (kept / 6).clamp(10, 128) } else { 256 };
        let most_kept =
            settings.sweeps.unwrap_or(((MOST_WORK / work) as usize).min(MOST_KEPT).max(2 * kept));
        Self { burn_in: settings.burn_in.unwrap_or(burn_in), kept, thinning: 1, most_kept }
            .thinned(&states[0])
    }

    pub fn end(&self) -> usize {
        self.burn_in + self.kept
    }

    /// Whether to go on, if the chains seem to need `factor` times as many draws.
    pub fn can_double(&self, factor: f64) -> bool {
        let has_prospects = factor * self.kept as f64 <= self.most_kept as f64;
        2 * self.kept <= self.most_kept / if has_prospects { 1 } else { PATIENCE }
    }

    pub fn doubled<F: Family>(self, state: &State<F>) -> Self {
        Self { burn_in: self.end(), kept: 2 * self.kept, ..self }.thinned(state)
    }

    fn thinned<F: Family>(self, state: &State<F>) -> Self {
        let numbers: usize = state.occupied().map(|(_, stats)| stats.len()).sum();
        Self {
            thinning: self
                .kept
                .div_ceil((SNAPSHOT_NUMBERS / numbers).clamp(SNAPSHOTS.0, SNAPSHOTS.1)),
            ..self
        }
    }

    pub fn check_draws(&self, settings: &Settings, rows: usize) -> Result<()> {
        let labels = settings.chains as f64 * self.most_kept as f64 * rows as f64;
        if settings.save_draws && labels > MOST_SAVED {
            let problem = format!(
                "up to {labels:.1e} labels would pass the limit of {MOST_SAVED:e}: keep fewer sweeps"
            );
            return Err(Error::Setting { name: "save_draws", problem });
        }
        Ok(())
    }
}

/// A rough cost of one sweep, in nominal nanoseconds of one core.
fn sweep_work<F: Family>(settings: &Settings, state: &State<F>) -> f64 {
    let (atoms, cost) = (state.occupied().count() as f64 + 2.0, state.family.score_cost() as f64);
    let per_point = match (settings.sampler, &state.plan) {
        (Sampler::Crp, _) => atoms * (cost + 30.0),
        (_, Some(_)) => atoms * (cost + 30.0) / 900.0,
        (_, None) => atoms * (cost + 30.0) / 90.0 + 10.0,
    };
    state.rows as f64 * per_point + atoms * (40.0 * state.stats[0].len() as f64 + 2000.0) + 1e5
}
