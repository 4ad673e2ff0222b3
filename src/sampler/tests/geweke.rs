//! Geweke's test: if steps keep the posterior, then steps and fresh data in turn keep the prior.
//!
//! Each replicate starts from an exact draw of the prior, so replicates are independent and every
//! statistic's change from start to end has mean 0. The draws here use none of the samplers' code.

use rand::RngExt;
use rand_distr::{ChiSquared, Exp1};

use super::*;
use crate::data::{Data, Sparse};
use crate::family::Multinomial;
use crate::family::gaussian::{DOF_STEPS, dof_step, hyperparameters, with_hyperparameters};
use crate::process::Restaurant;
use crate::random::{categorical, normal};

const ROWS: usize = 6;
const REPLICATES: usize = 6000;
const ROUNDS: usize = 6;

/// The generative side of a family with a learned prior.
trait Generative: Collapsed {
    fn draw_prior(&self, rng: &mut Stream) -> Self;
    fn draw_points(&self, labels: &[u32], missing: bool, rng: &mut Stream) -> Self::Points;
    /// Bounded functions of the learned parameters, and of the first chunk.
    fn statistics(&self, points: &Self::Points) -> Vec<f64>;
}

fn chi_squared(dof: f64, rng: &mut Stream) -> f64 {
    rng.sample(ChiSquared::new(dof).unwrap())
}

fn squash(value: f64) -> f64 {
    value / (1.0 + value.abs())
}

impl Generative for Gaussian {
    fn draw_prior(&self, rng: &mut Stream) -> Self {
        // Gamma(½, ½) is χ² with one degree of freedom.
        let values: Vec<f64> =
            (0..=self.shape.variances()).map(|_| chi_squared(1.0, rng)).collect();
        with_hyperparameters(self, rng.random_range(0..DOF_STEPS), &values)
            .unwrap_or_else(|| self.draw_prior(rng))
    }

    fn draw_points(&self, labels: &[u32], missing: bool, rng: &mut Stream) -> Dense {
        let spread = [0, 1].map(|i| self.scale()[self.shape.on_diagonal(i)].sqrt());
        let mut rows = vec![[0.0; 2]; labels.len()];
        for atom in 0..=*labels.iter().max().unwrap() {
            // The precision, in units of `spread`, is A Aᵀ with A = [[a, 0], [b, c]].
            let a = chi_squared(self.dof, rng).sqrt();
            let (b, c) = match (self.shape.full, self.shape.tied) {
                (true, _) => (normal(rng), chi_squared(self.dof - 1.0, rng).sqrt()),
                (_, 1) => (0.0, chi_squared(self.dof, rng).sqrt()),
                _ => (0.0, a),
            };
            let mut noise = || {
                let second = normal(rng) / c;
                [spread[0] * (normal(rng) - b * second) / a, spread[1] * second]
            };
            let mean = noise().map(|offset| offset / self.kappa.sqrt());
            for (row, _) in rows.iter_mut().zip(labels).filter(|&(_, &label)| label == atom) {
                let offset = noise();
                *row = [mean[0] + offset[0], mean[1] + offset[1]];
            }
        }
        let mut points = dense(&rows);
        let gaps = [(1, &[0][..]), (2, &[0, 1]), (5, &[1])];
        gaps.iter().filter(|_| missing).for_each(|(row, gap)| points.mark_missing(*row, gap));
        points
    }

    fn statistics(&self, points: &Dense) -> Vec<f64> {
        let mut values = hyperparameters(self);
        let rows = [0, 1, 2].map(|row| points.row(row).collect::<Vec<_>>());
        let apart = |row: usize, j: usize| {
            (rows[row][j] - rows[0][j]) / values[1 + j / self.shape.tied].sqrt()
        };
        let cells = [apart(1, 0).abs(), apart(2, 1).abs(), (apart(1, 0) * apart(1, 1)).abs()];
        values.extend(cells.into_iter().chain([dof_step(self) as f64 / 5.0]));
        values.into_iter().map(squash).collect()
    }
}

impl Generative for Multinomial {
    fn draw_prior(&self, rng: &mut Stream) -> Self {
        let mut prior = self.clone();
        prior.strength = chi_squared(1.0, rng);
        prior
    }

    fn draw_points(&self, labels: &[u32], _: bool, rng: &mut Stream) -> Sparse {
        let mut urns = vec![self.posterior(&self.empty()).collect::<Vec<f64>>(); labels.len()];
        let mut counts = ndarray::Array2::<f64>::zeros((labels.len(), urns[0].len()));
        for (row, &label) in labels.iter().enumerate() {
            for _ in 0..4 {
                let word = categorical(urns[label as usize].iter().copied(), rng);
                urns[label as usize][word] += 1.0;
                counts[[row, word]] += 1.0;
            }
        }
        Sparse::of(&Data::from(counts), 0..labels.len()).unwrap()
    }

    fn statistics(&self, _: &Sparse) -> Vec<f64> {
        vec![squash(self.strength)]
    }
}

fn statistics<F: Generative>(trial: &Trial<F>) -> Vec<f64> {
    let (state, labels) = (&trial.state, trial.partition());
    let (atoms, alpha) = (state.occupied().count() as f64, squash(state.alpha.value));
    let together = f64::from(labels[0] == labels[1]);
    let mut values = state.family.statistics(&state.chunks.local[0].points);
    values.extend([alpha, atoms, together]);
    // Products with the partition show a wrong dependence whose margins are right.
    let products: Vec<f64> = values.iter().flat_map(|v| [v * v, v * atoms, v * together]).collect();
    [values, products].concat()
}

fn check<F: Generative>(kind: Move, template: F, missing: bool) {
    let replicate = |rng: &mut Stream| {
        let (mut family, mut alpha) =
            (template.draw_prior(rng), Concentration::new(None, None).unwrap());
        alpha.value = rng.sample(Exp1);
        let mut restaurant = Restaurant::new(alpha.value).unwrap();
        let mut labels: Vec<u32> = (0..ROWS).map(|_| restaurant.seat(rng) as u32).collect();
        let mut change = Vec::new();
        for round in 0..ROUNDS {
            let points = family.draw_points(&labels, missing, rng);
            let mut trial = Trial::new(kind, family, alpha, &points, &labels);
            if round == 0 {
                change = statistics(&trial).iter().map(|start| -start).collect();
            }
            (0..2).for_each(|index| trial.step(index, rng));
            if round == ROUNDS - 1 {
                crate::linalg::add_scaled(&mut change, 1.0, &statistics(&trial));
            }
            (labels, family, alpha) = (trial.partition(), trial.state.family, trial.state.alpha);
        }
        change
    };
    on_one_thread(|| {
        let rng = &mut Key::new(2).stream();
        let changes: Vec<Vec<f64>> = (0..REPLICATES).map(|_| replicate(rng)).collect();
        for statistic in 0..changes[0].len() {
            let (mean, error) = mean_and_error(changes.iter().map(|change| change[statistic]));
            assert!(mean.abs() < MOST_Z * error, "statistic {statistic} moved by {mean} ± {error}");
        }
    });
}

macro_rules! each_sampler {
    ($($name:ident: $family:expr, $missing:expr;)*) => {$(
        mod $name {
            use super::*;

            #[test]
            fn blocked() {
                check(Move::Together, $family, $missing);
            }

            #[test]
            fn restaurant() {
                check(Move::Restaurant, $family, $missing);
            }
        }
    )*};
}

each_sampler! {
    full: gaussian(Likelihood::Full, 2), false;
    full_with_missing_cells: gaussian(Likelihood::Full, 2), true;
    diag_with_missing_cells: gaussian(Likelihood::Diag, 2), true;
    spherical_with_missing_cells: gaussian(Likelihood::Spherical, 2), true;
    multinomial: Multinomial::new(vec![0.5, 1.0, 1.5], true), false;
}
