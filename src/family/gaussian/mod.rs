//! Gaussians, full, diagonal or spherical, under a normal-inverse-Wishart prior.

mod bumps;
mod learn;
mod missing;
mod shape;
mod units;

use std::f64::consts::PI;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use serde::{Deserialize, Serialize};
pub use shape::Shape;
use statrs::function::gamma::ln_gamma;

use super::{Family, Grouping, Mixture, Stats};
use crate::data::{Dense, Units};
use crate::linalg::{add_scaled, dot};
use crate::random::{Stream, normal};
use crate::simd::Scores;

/// Σ ~ InverseWishart(dof, scale) and μ ~ Normal(mean, Σ / kappa), in the sampler's units.
#[derive(Clone, Serialize, Deserialize)]
pub struct Gaussian {
    pub shape: Shape,
    pub mean: Vec<f64>,
    pub kappa: f64,
    pub dof: f64,
    scale: Vec<f64>,
    /// The terms of the log marginal that depend on `dof` and `scale` alone.
    log_normaliser: f64,
    /// Whether `kappa`, `dof` and a diagonal `scale` are learned.
    pub learned: bool,
    units: Arc<Units>,
}

#[derive(Clone)]
pub struct Atom {
    mean: Vec<f64>,
    /// The lower triangular W whose WᵀW is the precision.
    whitening: Vec<f64>,
    /// The log density at the mean.
    peak: f64,
    precision: OnceLock<Vec<f64>>,
}

/// The prior's parameters after some points, with the Cholesky factor of the scale.
struct Posterior {
    mean: Vec<f64>,
    kappa: f64,
    dof: f64,
    root: Vec<f64>,
}

impl Atom {
    fn new(shape: Shape, mean: Vec<f64>, whitening: Vec<f64>) -> Self {
        let peak = shape.log_det(&whitening) - shape.d as f64 / 2.0 * (2.0 * PI).ln();
        Self { mean, whitening, peak, precision: OnceLock::new() }
    }

    fn precision(&self, shape: Shape) -> &[f64] {
        self.precision.get_or_init(|| shape.gram(&self.whitening))
    }
}

impl Gaussian {
    pub fn scale(&self) -> &[f64] {
        &self.scale
    }

    /// False, and nothing changes, if `scale` is not positive definite.
    pub fn set_scale(&mut self, dof: f64, scale: Vec<f64>) -> bool {
        let Some(root) = self.shape.root(scale.clone()) else { return false };
        (self.log_normaliser, self.dof, self.scale) = (self.log_wishart(dof, &root), dof, scale);
        true
    }

    /// The log of the integral of an inverse-Wishart kernel, less terms that cancel in a marginal.
    fn log_wishart(&self, dof: f64, root: &[f64]) -> f64 {
        log_multigamma(self.shape, dof) - dof * self.shape.log_det(root) / self.shape.tied as f64
    }

    fn posterior_mean(&self, stats: &Stats) -> Vec<f64> {
        let kappa = self.kappa + stats.count();
        self.mean
            .iter()
            .zip(&stats[1..])
            .map(|(mean, sum)| (self.kappa * mean + sum) / kappa)
            .collect()
    }

    /// `None` if, with the diagonal raised by `slack` of its terms, no points could give `stats`.
    fn try_posterior(&self, stats: &Stats, slack: f64) -> Option<Posterior> {
        let (shape, mean) = (self.shape, self.posterior_mean(stats));
        let (kappa, moments) = (self.kappa + stats.count(), &stats[1 + shape.d..]);
        let mut added = vec![0.0; self.scale.len()];
        shape.entries(|i, j, at, moment| {
            let raw = moments[moment] + self.kappa * self.mean[i] * self.mean[j];
            let raised = if i == j { slack * (raw.abs() + self.scale[at]) } else { 0.0 };
            added[at] = raw - kappa * mean[i] * mean[j] + raised;
        });
        if shape.tied > 1 {
            let pooled = added.iter().sum();
            added.fill(pooled);
        }
        add_scaled(&mut added, 1.0, &self.scale);
        let dof = self.dof + stats.count() * shape.tied as f64;
        Some(Posterior { root: shape.root(added)?, mean, kappa, dof })
    }

    fn posterior(&self, stats: &Stats) -> Posterior {
        // Slack is only ever taken where rounding has left the scale just short of definite.
        let mut slacks = [0.0].into_iter().chain((-14..30).map(|power| 10f64.powi(power)));
        slacks.find_map(|slack| self.try_posterior(stats, slack)).expect("finite statistics")
    }
}

/// ln Γₚ(dof / 2) summed over the shape's blocks, without its constant.
fn log_multigamma(shape: Shape, dof: f64) -> f64 {
    let p = shape.block();
    // Γ(x) Γ(x − ½) = 2^(2 − 2x) √π Γ(2x − 1) takes two terms at a time.
    let pair = |i: usize| {
        let twice = dof - (2 * i) as f64;
        ln_gamma(twice - 1.0) - twice * std::f64::consts::LN_2
    };
    let odd = if p % 2 == 1 { ln_gamma((dof - (p - 1) as f64) / 2.0) } else { 0.0 };
    (shape.variances() / p) as f64 * ((0..p / 2).map(pair).sum::<f64>() + odd)
}

impl Family for Gaussian {
    type Points = Dense;
    type Atom = Atom;

    fn empty(&self) -> Stats {
        Stats(vec![0.0; 1 + self.shape.d + self.shape.moments()])
    }

    fn observe(&self, points: &Dense, rows: &[(u32, f32)], stats: &mut Stats) {
        self.shape.observe(points, rows, stats);
    }

    fn log_marginal(&self, stats: &Stats) -> f64 {
        let after = self.posterior(stats);
        let per_column = (self.kappa / after.kappa).ln() - stats.count() * PI.ln();
        self.shape.d as f64 / 2.0 * per_column + self.log_wishart(after.dof, &after.root)
            - self.log_normaliser
    }

    fn draw(&self, stats: &Stats, rng: &mut Stream) -> Atom {
        let (shape, mut after) = (self.shape, self.posterior(stats));
        let whitening = shape.divide(shape.bartlett(after.dof, rng), &after.root);
        let mut noise: Vec<f64> = (0..shape.d).map(|_| normal(rng)).collect();
        shape.solve(&whitening, &mut noise);
        add_scaled(&mut after.mean, after.kappa.sqrt().recip(), &noise);
        Atom::new(shape, after.mean, whitening)
    }

    fn estimate(&self, stats: &Stats) -> Atom {
        // The Gaussian with the location and scale of the predictive t.
        let (shape, after) = (self.shape, self.posterior(stats));
        let factor = (after.dof - shape.block() as f64 + 1.0) * after.kappa / (after.kappa + 1.0);
        Atom::new(shape, after.mean, shape.inverse(factor.sqrt(), &after.root))
    }

    fn outline(&self, stats: &Stats) -> Atom {
        let shape = self.shape;
        let mean = stats[1..=shape.d].iter().map(|sum| sum / stats.count().max(1e-9)).collect();
        let whitening = (0..shape.d).map(|i| (self.dof / self.scale[shape.on_diagonal(i)]).sqrt());
        Atom::new(shape, mean, shape.diagonal(whitening))
    }

    fn rough(&self) -> Self {
        Self {
            shape: Shape { full: false, ..self.shape },
            scale: (0..self.shape.d).map(|i| self.scale[self.shape.on_diagonal(i)]).collect(),
            mean: self.mean.clone(),
            units: self.units.clone(),
            ..*self
        }
    }

    fn natural(&self, atom: &Atom) -> Vec<f64> {
        let (shape, precision) = (self.shape, atom.precision(self.shape));
        let pull = shape.times(precision, &atom.mean);
        let mut natural = Vec::with_capacity(1 + shape.d + shape.moments());
        natural.push(atom.peak - dot(&pull, &atom.mean) / 2.0);
        natural.extend(pull);
        shape.entries(|i, j, at, _| natural.push(precision[at] * if i == j { -0.5 } else { -1.0 }));
        natural
    }

    fn remainder(&self, whole: &Stats, atom: &Atom, share: f64) -> Stats {
        let (mean, covariance) = (&atom.mean, self.shape.inverse_gram(&atom.whitening));
        let mut one = [&[1.0], &mean[..]].concat();
        self.shape.entries(|i, j, at, _| one.push(covariance[at] + mean[i] * mean[j]));
        let rest = whole.plus(-share * whole.count(), &Stats(one));
        if self.try_posterior(&rest, 0.0).is_some() { rest } else { self.empty() }
    }

    fn pack(&self, atoms: &[Atom], log_weights: &[f64]) -> Vec<f32> {
        let mut packed =
            Vec::with_capacity(atoms.len() * (1 + self.shape.d + self.shape.moments()));
        for (atom, log_weight) in atoms.iter().zip(log_weights) {
            self.shape.pack(log_weight + atom.peak, &atom.mean, &atom.whitening, &mut packed);
        }
        packed
    }

    #[inline]
    fn score(&self, packed: &[f32], points: &Dense, block: Range<usize>, scores: &mut Scores) {
        self.shape.score(packed, points, block, scores);
    }

    fn score_cost(&self) -> usize {
        self.shape.d + self.shape.moments()
    }

    fn resample(&mut self, occupied: &[&Stats], rng: &mut Stream) -> Vec<Atom> {
        if self.learned {
            learn::jump(self, occupied, rng);
        }
        let atoms = self.draw_each(occupied, rng);
        if self.learned {
            learn::draw(self, &atoms, rng);
        }
        atoms
    }

    fn tune(&mut self, occupied: &[Stats]) {
        if self.learned {
            learn::tune(self, occupied);
        }
    }

    fn log_hyperprior(&self) -> f64 {
        if self.learned { learn::log_prior(self) } else { 0.0 }
    }

    fn score_incomplete(
        mixture: &Mixture<Self>,
        points: &Dense,
        which: Range<usize>,
        scores: &mut Scores,
    ) {
        missing::score(mixture, points, which, scores);
    }

    fn impute(&self, atom: &Atom, points: &mut Dense, index: usize, rng: &mut Stream) {
        missing::impute(self.shape, atom, points, index, rng);
    }

    fn group(&self, mixture: &Mixture<Self>, stats: &[Stats]) -> Grouping {
        bumps::group(mixture, stats.iter().map(Stats::count).collect())
    }
}

#[cfg(test)]
pub use learn::DOF_STEPS;
pub use learn::{dof_step, hyperparameters, with_hyperparameters};
