//! The learned prior: κ and each typical variance ψ / ν are Gamma(½, ½), and ν is uniform on a grid.

use std::f64::consts::LN_2;

use rand::RngExt;
use statrs::function::gamma::ln_gamma;

use super::{Atom, Gaussian, Shape, log_multigamma};
use crate::family::{Family, Stats};
use crate::linalg::{add_scaled, dot};
use crate::random::{Stream, gamma, log_categorical, log_uniform, normal};

/// The typical variances' prior is cut off below this, which keeps degenerate clusters finite.
const LEAST_VARIANCE: f64 = 1e-10;
pub const DOF_STEPS: usize = 23;

/// The `step`th value of ν: from the least that gives a covariance a mean, up by factors of √2.
pub fn dof_at(shape: Shape, step: usize) -> f64 {
    (shape.block() + 1) as f64 + (step as f64 / 2.0).exp2()
}

pub fn dof_step(prior: &Gaussian) -> usize {
    (2.0 * (prior.dof - (prior.shape.block() + 1) as f64).log2()).round() as usize
}

/// κ, then each typical variance.
pub fn hyperparameters(prior: &Gaussian) -> Vec<f64> {
    let variance = |i| prior.scale[prior.shape.on_diagonal(i)] / prior.dof;
    [prior.kappa].into_iter().chain((0..prior.shape.variances()).map(variance)).collect()
}

/// `prior` with other hyperparameters, if they are within their prior's support.
pub fn with_hyperparameters(prior: &Gaussian, step: usize, values: &[f64]) -> Option<Gaussian> {
    let (shape, variances) = (prior.shape, &values[1..]);
    if step >= DOF_STEPS || variances.iter().any(|&variance| variance < LEAST_VARIANCE) {
        return None;
    }
    let (dof, mut other) = (dof_at(shape, step), Gaussian { kappa: values[0], ..prior.clone() });
    let scale = shape.diagonal((0..shape.d).map(|i| dof * variances[i / shape.tied]));
    other.set_scale(dof, scale).then_some(other)
}

pub fn log_prior(prior: &Gaussian) -> f64 {
    hyperparameters(prior).iter().map(|value| (value.ln() - value) / 2.0).sum()
}

/// The diagonal of an atom's precision, and its mean's squared distance from the origin.
fn precision_and_distance(shape: Shape, whitening: &[f64], mean: &[f64]) -> (Vec<f64>, f64) {
    let mut diagonal = vec![0.0; shape.d];
    shape.entries(|_, j, at, _| diagonal[j] += whitening[at] * whitening[at]);
    diagonal.truncate(shape.variances());
    let white = shape.times(whitening, mean);
    (diagonal, dot(&white, &white))
}

/// Draws the hyperparameters given the occupied atoms.
///
/// Each draw ignores the floor on the variances, and is kept only if it is above it: a
/// Metropolis–Hastings step whose acceptance ratio is 1 or 0.
pub fn draw(prior: &mut Gaussian, atoms: &[Atom], rng: &mut Stream) {
    let (shape, k) = (prior.shape, atoms.len() as f64);
    let (mut precisions, mut distance, mut log_det) = (vec![0.0; shape.variances()], 0.0, 0.0);
    for atom in atoms {
        let (diagonal, far) = precision_and_distance(shape, &atom.whitening, &atom.mean);
        add_scaled(&mut precisions, 1.0, &diagonal);
        distance += far;
        log_det += 2.0 * shape.log_det(&atom.whitening) / shape.tied as f64;
    }
    // Given ν, each ψ is Gamma with this shape and rate; ν is drawn with the ψ integrated out.
    let form = |dof: f64| (1.0 + k * dof) / 2.0;
    let rate = |dof: f64, precision: f64| (dof.recip() + precision) / 2.0;
    let log_posterior = |step| {
        let dof = dof_at(shape, step);
        let each = ln_gamma(form(dof)) - dof.ln() / 2.0 - k * dof / 2.0 * LN_2;
        let log_rates: f64 = precisions.iter().map(|&precision| rate(dof, precision).ln()).sum();
        precisions.len() as f64 * each - form(dof) * log_rates - k * log_multigamma(shape, dof)
            + dof / 2.0 * log_det
    };
    let variances = |step, rng: &mut Stream| -> Vec<f64> {
        let dof = dof_at(shape, step);
        precisions
            .iter()
            .map(|&precision| gamma(form(dof), rng) / rate(dof, precision) / dof)
            .collect()
    };

    let mut values = hyperparameters(prior);
    values[0] = gamma((1.0 + k * shape.d as f64) / 2.0, rng) / ((1.0 + distance) / 2.0);
    let mut step = log_categorical(&(0..DOF_STEPS).map(log_posterior).collect::<Vec<_>>(), rng);
    let proposed = variances(step, rng);
    if proposed.iter().all(|&variance| variance >= LEAST_VARIANCE) {
        values[1..].copy_from_slice(&proposed);
    } else {
        step = dof_step(prior);
    }
    // One at a time too, so that a column at the floor does not hold the others still.
    for (value, proposed) in values[1..].iter_mut().zip(variances(step, rng)) {
        *value = if proposed >= LEAST_VARIANCE { proposed } else { value.max(LEAST_VARIANCE) };
    }
    if let Some(drawn) = with_hyperparameters(prior, step, &values) {
        *prior = drawn;
    }
}

/// A Metropolis step for ν and the variances with the atoms integrated out. Where ν outweighs an
/// atom's points, the atoms and the prior hold each other too tightly for [`draw`] to move far.
pub fn jump(prior: &mut Gaussian, occupied: &[&Stats], rng: &mut Stream) {
    let points: f64 = occupied.iter().map(|stats| stats.count()).sum();
    // With more points, it is only needed where a variance at its floor holds ν still.
    if points > occupied.len() as f64 * dof_at(prior.shape, DOF_STEPS) && rng.random_ratio(15, 16) {
        return;
    }
    let (mut values, mut step) = (hyperparameters(prior), dof_step(prior));
    if rng.random() {
        step = step.wrapping_add_signed((3.0 * normal(rng)).round() as isize);
        let common = (0.3 * rng.random::<f64>() * normal(rng)).exp();
        values[1..].iter_mut().for_each(|value| *value *= common);
    } else {
        let size = 2.4 * (2.0 / points / prior.shape.variances() as f64).sqrt();
        values[1..].iter_mut().for_each(|value| *value *= (size * normal(rng)).exp());
    }
    if let Some(other) = with_hyperparameters(prior, step, &values)
        && log_uniform(rng) < other.log_posterior(occupied) - prior.log_posterior(occupied)
    {
        *prior = other;
    }
}

/// A fixed-point step for κ and the variances, then a climb along the grid of ν.
pub fn tune(prior: &mut Gaussian, occupied: &[Stats]) {
    let (shape, old) = (prior.shape, hyperparameters(prior));
    // Each value is at its mode where what pulls it up equals what pulls it down.
    let (mut up, mut down) = (vec![1.0; old.len()], old.clone());
    for stats in occupied {
        let after = prior.posterior(stats);
        let (diagonal, far) =
            precision_and_distance(shape, &shape.inverse(1.0, &after.root), &after.mean);
        up[0] += shape.d as f64 * (1.0 - prior.kappa / after.kappa);
        down[0] += prior.kappa * after.dof * far;
        for (i, precision) in (1..).zip(diagonal) {
            let from_prior = (old[i] * prior.dof * precision).min(1.0);
            up[i] += prior.dof * (1.0 - from_prior);
            down[i] += (after.dof - prior.dof) * from_prior;
        }
    }
    let moved = |i: usize| old[i] * (up[i] / down[i]).clamp(1e-3, 1e3);
    let values: Vec<f64> = (0..old.len()).map(|i| moved(i).max(2.0 * LEAST_VARIANCE)).collect();

    let occupied: Vec<&Stats> = occupied.iter().collect();
    let at = |step| {
        let prior = with_hyperparameters(prior, step, &values)?;
        Some((prior.log_posterior(&occupied), prior))
    };
    let Some(mut best) = at(dof_step(prior)) else { return };
    for direction in [2, -2] {
        let start = best.0;
        while let Some(next) =
            at(dof_step(&best.1).wrapping_add_signed(direction)).filter(|n| n.0 > best.0)
        {
            best = next;
        }
        if best.0 > start {
            break;
        }
    }
    *prior = best.1;
}

/// The prior with its variances scaled down, if the points of `stats` are clearly far tighter than
/// the typical cluster. A small one would otherwise be reported several times too wide.
pub fn narrowed(prior: &Gaussian, stats: &Stats) -> Option<Gaussian> {
    /// Nats of evidence: odds of 150 to 1.
    const CLEAR: f64 = 5.0;
    if !prior.learned {
        return None;
    }
    let halved = |prior: &Gaussian| {
        // κ too, so that the prior on the mean stays as wide.
        let values: Vec<f64> = hyperparameters(prior).iter().map(|value| value / 2.0).collect();
        let prior = with_hyperparameters(prior, dof_step(prior), &values)?;
        Some((prior.log_marginal(stats), prior))
    };
    let mut best = halved(prior)?;
    while let Some(next) = halved(&best.1).filter(|next| next.0 > best.0) {
        best = next;
    }
    (best.0 > prior.log_marginal(stats) + CLEAR).then_some(best.1)
}
