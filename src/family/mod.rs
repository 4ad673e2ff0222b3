//! Likelihoods with their conjugate priors, behind one interface that every sampler, move and
//! summary uses.

pub mod gaussian;
mod grouping;
mod mixture;
pub mod multinomial;
mod stats;

use std::ops::Range;
use std::sync::Arc;

pub use gaussian::Gaussian;
pub use grouping::{Grouping, SLIGHT};
pub use mixture::{Matcher, Mixture};
pub use multinomial::Multinomial;
use statrs::function::gamma::ln_gamma;
pub use stats::{Stats, Tally, Totals};

use crate::data::{Data, Points};
use crate::error::Result;
use crate::parallel::{Chunks, Message};
use crate::prior::FixedPrior;
use crate::random::{Key, Stream};
use crate::settings::Likelihood;
use crate::simd::Scores;

/// An exponential family of distributions, its atoms, together with a conjugate prior on them.
pub trait Family: Clone + Sync + Message {
    type Points: Points;
    type Atom: Clone + Send + Sync;

    /// The statistics of no points.
    fn empty(&self) -> Stats;

    /// Adds each (row, weight) to `stats`.
    fn observe(&self, points: &Self::Points, rows: &[(u32, f32)], stats: &mut Stats);

    /// The log density of the points behind `stats`, their atom integrated out.
    fn log_marginal(&self, stats: &Stats) -> f64;

    /// A draw from the posterior.
    fn draw(&self, stats: &Stats, rng: &mut Stream) -> Self::Atom;

    /// The atom that best predicts a further point.
    fn estimate(&self, stats: &Stats) -> Self::Atom;

    /// An atom in the place of `stats` but of a typical shape, even for one point: k-means with
    /// these atoms starts every search.
    fn outline(&self, stats: &Stats) -> Self::Atom;

    /// A family that is good for outlines alone, which are the same as this one's but cheaper.
    fn rough(&self) -> Self {
        self.clone()
    }

    /// The vector whose dot product with any statistics is their log likelihood under `atom`.
    fn natural(&self, atom: &Self::Atom) -> Vec<f64>;

    /// What would be left of `whole` without the `share` of its points that `atom` explains.
    fn remainder(&self, whole: &Stats, atom: &Self::Atom, share: f64) -> Stats;

    /// Lays out weighted atoms for [`score`](Self::score).
    fn pack(&self, atoms: &[Self::Atom], log_weights: &[f64]) -> Vec<f32>;

    /// Writes each atom's log weight plus its log density at each point of a block.
    fn score(
        &self,
        packed: &[f32],
        points: &Self::Points,
        block: Range<usize>,
        scores: &mut Scores,
    );

    /// Roughly the multiply-adds that scoring one point with one atom takes.
    fn score_cost(&self) -> usize;

    /// Draws the occupied atoms and the learned part of the prior, leaving their joint posterior
    /// invariant.
    fn resample(&mut self, occupied: &[&Stats], rng: &mut Stream) -> Vec<Self::Atom>;

    /// Moves the learned part of the prior toward its mode, for the warm-up.
    fn tune(&mut self, occupied: &[Stats]);

    /// The log prior density of the logarithms of the learned part of the prior.
    fn log_hyperprior(&self) -> f64;

    /// Corrects the scores of a block's incomplete rows, given by their places among all the
    /// incomplete rows, to those of the cells that they have.
    fn score_incomplete(_: &Mixture<Self>, _: &Self::Points, _: Range<usize>, _: &mut Scores) {}

    /// Redraws the missing cells of the `index`th incomplete row.
    fn impute(&self, _: &Self::Atom, _: &mut Self::Points, _index: usize, _: &mut Stream) {}

    /// Which atoms form one cluster, in the `mixture` that was estimated from `stats`.
    fn group(&self, mixture: &Mixture<Self>, stats: &[Stats]) -> Grouping;

    /// The log posterior of the learned part of the prior, the atoms integrated out.
    fn log_posterior(&self, occupied: &[&Stats]) -> f64 {
        let heavy = occupied.iter().map(|stats| stats.len()).sum::<usize>() > 8 * HEAVY_STATS;
        let marginals =
            crate::parallel::map(occupied.len(), heavy, |k| self.log_marginal(occupied[k]));
        marginals.iter().sum::<f64>() + self.log_hyperprior()
    }

    /// Draws each of `stats`' atoms from a stream of its own.
    fn draw_each(&self, stats: &[&Stats], rng: &mut Stream) -> Vec<Self::Atom> {
        let key = Key::draw(rng);
        let heavy = stats.iter().map(|stats| stats.len()).sum::<usize>() > HEAVY_STATS;
        crate::parallel::map(stats.len(), heavy, |k| self.draw(stats[k], &mut key.with(k).stream()))
    }
}

/// Chunks of points, which several chains may share.
pub type Shared<F> = Chunks<Arc<<F as Family>::Points>>;

/// One atom's part of the log joint density of the data and a partition.
pub fn evidence(family: &impl Family, alpha: f64, stats: &Stats) -> f64 {
    alpha.ln() + ln_gamma(stats.count()) + family.log_marginal(stats)
}

/// The total size of the atoms' statistics above which work on them is worth sharing out.
pub const HEAVY_STATS: usize = 1000;

/// A family's dealings with the user's data, in the data's own units.
pub trait Units: Family {
    /// The family for a fit of `data`, whose chunks are `rows`.
    fn for_data(
        likelihood: Likelihood,
        data: &Data,
        rows: &Chunks<Range<usize>>,
        prior: Option<&FixedPrior>,
        key: Key,
    ) -> Result<Self>;

    /// The family and atoms that `describe` turned into these descriptions, heaviest first.
    fn restore(
        likelihood: Likelihood,
        redundant: &[usize],
        atoms: &[Described],
    ) -> Result<(Self, Vec<Self::Atom>)>;

    /// Converts rows to points. A fit passes a stream, with which ties are spread.
    fn convert(
        &self,
        data: &Data,
        rows: Range<usize>,
        rng: Option<&mut Stream>,
    ) -> Result<Self::Points>;

    /// What turns the log density of each point into the data's units.
    fn log_jacobians(&self, points: &Self::Points) -> Vec<f64>;

    /// The columns that enter no density.
    fn redundant(&self) -> Vec<usize>;

    /// The mean and covariance to report for the points of `stats`, as a model stores them.
    fn describe(&self, stats: &Stats) -> (Vec<f64>, Vec<Vec<f64>>);

    /// The posterior mean of each column, where the summary gives intervals for it.
    fn centre(&self, stats: &Stats) -> Vec<f64>;

    /// The prior, in the form that fixes it.
    fn prior(&self, likelihood: Likelihood) -> serde_json::Value;
}

/// An atom's mean and covariance, as a model stores them.
pub type Described<'a> = (&'a [f64], &'a [Vec<f64>]);
