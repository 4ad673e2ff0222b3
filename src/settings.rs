//! What the user may choose about a fit.

use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};

/// The settings of a fit. The defaults need no tuning.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Settings {
    /// The same seed, build and CPU type give the same result on any number of threads.
    pub seed: u64,
    /// Chains, each from a warm-up of its own.
    pub chains: usize,
    /// Draws kept per chain. `None` runs until the chains converge, up to a cap.
    pub sweeps: Option<usize>,
    /// Sweeps discarded after the warm-up. `None` chooses for you.
    pub burn_in: Option<usize>,
    /// The Markov chain to run.
    pub sampler: Sampler,
    /// Where chains start. `None` is a warm-up, or random labels for [`Sampler::Crp`].
    pub init: Option<Init>,
    /// Score every point against every active atom in every sweep.
    pub dense: bool,
    /// Propose splits and merges between sweeps.
    pub split_merge: bool,
    /// The most atoms that are active in a sweep. The posterior is the same for any value.
    pub truncation: Option<usize>,
    /// The likelihood. `None` is full Gaussians, or multinomials for sparse counts.
    pub family: Option<Likelihood>,
    /// Fixes the concentration α instead of learning it.
    pub alpha: Option<f64>,
    /// Fixes the whole prior, in the data's own units, as `docs/model.md` describes.
    pub prior: Option<serde_json::Value>,
    /// Keep every kept draw's raw labels.
    pub save_draws: bool,
}

/// A Markov chain over partitions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Sampler {
    /// The parallel stick-breaking blocked Gibbs sampler.
    Blocked,
    /// The serial Chinese-restaurant reference.
    Crp,
}

/// A chain's starting point.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Init {
    /// A search for the best mixture.
    Warm,
    /// All points together.
    One,
    /// Random labels.
    Random,
}

/// The distribution of the points in one component.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Likelihood {
    /// Gaussian, with any covariance.
    Full,
    /// Gaussian, with a variance per column.
    Diag,
    /// Gaussian, with one variance.
    Spherical,
    /// Multinomial, for counts.
    Multinomial,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            seed: 0,
            chains: 4,
            sweeps: None,
            burn_in: None,
            sampler: Sampler::Blocked,
            init: None,
            dense: false,
            split_merge: true,
            truncation: None,
            family: None,
            alpha: None,
            prior: None,
            save_draws: false,
        }
    }
}

/// The range of a fixed α. A sweep holds about 2α empty atoms.
pub(crate) const ALPHA_RANGE: std::ops::RangeInclusive<f64> = 1e-100..=1e3;
const MOST_CHAINS: usize = 256;
const MOST_SWEEPS: usize = 100_000_000;

impl Settings {
    pub(crate) fn start(&self) -> Init {
        self.init.unwrap_or(if self.sampler == Sampler::Crp { Init::Random } else { Init::Warm })
    }

    /// Refuses impossible values. [`fit`](crate::fit) does this too; call it to fail before
    /// reading a large file.
    pub fn check(&self) -> Result<()> {
        let within = |name, value: Option<usize>, least, most| match value {
            Some(value) if value < least || value > most => Err(Error::Setting {
                name,
                problem: format!("must be from {least} to {most}, not {value}"),
            }),
            _ => Ok(()),
        };
        within("chains", Some(self.chains), 1, MOST_CHAINS)?;
        within("sweeps", self.sweeps, 1, MOST_SWEEPS)?;
        within("burn_in", self.burn_in, 0, MOST_SWEEPS)?;
        within("truncation", self.truncation, 2, u32::MAX as usize)?;
        match self.alpha {
            Some(alpha) if !ALPHA_RANGE.contains(&alpha) => Err(Error::Setting {
                name: "alpha",
                problem: format!("must be above 0 and at most {}, not {alpha}", ALPHA_RANGE.end()),
            }),
            _ => Ok(()),
        }
    }
}
