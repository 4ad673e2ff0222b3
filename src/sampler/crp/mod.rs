//! The serial reference: collapsed Gibbs sampling on the Chinese restaurant process.
//!
//! It is plain, scalar and f64, and shares no sampling code with the blocked sampler that it checks.

mod gaussian;
mod multinomial;

use std::sync::Arc;

use rand::RngExt;
use rand_distr::StandardNormal;

use super::State;
use crate::data::Points;
use crate::family::{Family, Stats};
use crate::process::log_partition_probability;
use crate::random::Stream;

/// A family's posterior predictive, updated one customer at a time.
pub trait Collapsed: Family {
    type Table: Clone;
    type Customer;

    fn customer(points: &Self::Points, row: usize) -> Self::Customer;

    fn empty_table(&self) -> Self::Table;

    /// Seats a customer (`sign` 1) or takes one out (−1).
    fn seat(table: &mut Self::Table, customer: &Self::Customer, sign: f64);

    fn log_predictive(table: &mut Self::Table, customer: &Self::Customer) -> f64;

    /// How many parameters of the prior are learned.
    fn learned_parameters(&self) -> usize;

    /// The prior with one learned parameter moved by `step`, on the scale of its hyperprior's density.
    fn nudged(&self, parameter: usize, step: f64) -> Option<Self>;

    /// Updates the missing cells of the `index`th incomplete row, which is about to sit at `table`.
    fn refill(_: &mut Self::Table, _: &mut Self::Points, _index: usize, _: &mut Stream) {}
}

/// Reseats every customer in turn, then updates the prior and α. All chunks must be on this rank.
pub fn sweep<F: Collapsed>(state: &mut State<F>, rng: &mut Stream) {
    let mut empty = state.family.empty_table();
    // The tables are laid afresh, since the prior has changed and rounding builds up.
    let mut tables = vec![(0.0, empty.clone()); state.stats.len()];
    for chunk in &state.chunks.local {
        for (row, &label) in chunk.labels.iter().enumerate() {
            tables[label as usize].0 += 1.0;
            F::seat(&mut tables[label as usize].1, &F::customer(&chunk.points, row), 1.0);
        }
    }

    let mut weights = Vec::new();
    for chunk in &mut state.chunks.local {
        for (row, label) in chunk.labels.iter_mut().enumerate() {
            let mut customer = F::customer(&chunk.points, row);
            let (size, table) = &mut tables[*label as usize];
            *size -= 1.0;
            if *size > 0.0 {
                F::seat(table, &customer, -1.0)
            } else {
                table.clone_from(&empty)
            }

            weights.clear();
            for (size, table) in &mut tables {
                weights.push((
                    *size,
                    if *size > 0.0 { F::log_predictive(table, &customer) } else { f64::MIN },
                ));
            }
            weights.push((state.alpha.value, F::log_predictive(&mut empty, &customer)));
            let mut chosen = choose(&mut weights, rng);
            if chosen == tables.len() {
                chosen = tables.iter().position(|(size, _)| *size == 0.0).unwrap_or(chosen);
                tables.resize_with(tables.len().max(chosen + 1), || (0.0, empty.clone()));
            }

            let (size, table) = &mut tables[chosen];
            if let Ok(index) = chunk.points.incomplete().binary_search(&(row as u32)) {
                F::refill(table, Arc::make_mut(&mut chunk.points), index, rng);
                customer = F::customer(&chunk.points, row);
            }
            *size += 1.0;
            F::seat(table, &customer, 1.0);
            *label = chosen as u32;
        }
    }
    state.label(tables.len(), |_, _| {});
    update_prior(state, rng);
    update_alpha(state, rng);
}

/// An index drawn in proportion to each (factor, logarithm) pair's product.
fn choose(weights: &mut [(f64, f64)], rng: &mut Stream) -> usize {
    let top = weights.iter().map(|weight| weight.1).fold(f64::MIN, f64::max);
    let mut total = 0.0;
    for (weight, logarithm) in weights.iter_mut() {
        total += *weight * (*logarithm - top).exp();
        *weight = total;
    }
    let point = rng.random::<f64>() * total;
    weights.iter().position(|weight| point < weight.0).unwrap_or(weights.len() - 1)
}

/// A symmetric step whose size is spread over two powers of ten, so that it needs no tuning.
fn random_step(rng: &mut Stream) -> f64 {
    rng.sample::<f64, _>(StandardNormal) * 2.0 * 0.01f64.powf(rng.random::<f64>().powi(2))
}

fn accepts(log_ratio: f64, rng: &mut Stream) -> bool {
    rng.random::<f64>().ln() < log_ratio
}

fn update_prior<F: Collapsed>(state: &mut State<F>, rng: &mut Stream) {
    let occupied: Vec<Stats> = state.occupied_stats();
    let log_posterior = |prior: &F| {
        prior.log_hyperprior() + occupied.iter().map(|stats| prior.log_marginal(stats)).sum::<f64>()
    };
    let mut present = log_posterior(&state.family);
    for parameter in 0..state.family.learned_parameters() {
        let Some(other) = state.family.nudged(parameter, random_step(rng)) else { continue };
        let proposed = log_posterior(&other);
        if accepts(proposed - present, rng) {
            (state.family, present) = (other, proposed);
        }
    }
}

fn update_alpha<F: Collapsed>(state: &mut State<F>, rng: &mut Stream) {
    let Some(prior) = state.alpha.prior else { return };
    let sizes: Vec<f64> = state.occupied().map(|(_, stats)| stats.count()).collect();
    let log_posterior = |alpha: f64| {
        prior.shape * alpha.ln() - prior.rate * alpha
            + log_partition_probability(sizes.iter().copied(), alpha)
    };
    for _ in 0..3 {
        let other = state.alpha.value * random_step(rng).exp();
        if accepts(log_posterior(other) - log_posterior(state.alpha.value), rng) {
            state.alpha.value = other;
        }
    }
}
