//! Uncertainty about the clusters, in the data's own units.

use std::collections::BTreeMap;

use statrs::distribution::{ContinuousCDF, StudentsT};

use super::consensus::Draw;
use super::{ClusterDetail, Consensus, Estimate};
use crate::family::{Family, Mixture, Stats, Units};
use crate::parallel;
use crate::process::log_dirichlet;
use crate::random::Key;

/// The least number of draws of the weights that their intervals come from.
const WEIGHT_DRAWS: usize = 512;
/// Clusters are counted in as many draws as this many nominal multiply-adds buy, within limits.
const COUNTING_WORK: usize = 200_000_000;
const COUNTED_DRAWS: (usize, usize) = (8, 256);

/// Each cluster's weight, mean and spread; its size is left at 0.
pub fn cluster_details<F: Units>(consensus: &Consensus<F>, key: Key) -> Vec<ClusterDetail> {
    let (family, grouping) = (&consensus.mixture.family, &consensus.grouping);
    let draws: Vec<&Draw> = consensus.used().collect();
    let weights = parallel::map(WEIGHT_DRAWS.next_multiple_of(draws.len()), true, |index| {
        let counts = draws[index % draws.len()].counts(consensus.components.len());
        let log_weights = log_dirichlet(
            counts.iter().map(|count| count.max(1e-3)),
            &mut key.with(index).stream(),
        );
        grouping.totals(&log_weights.iter().map(|weight| weight.exp()).collect::<Vec<_>>())
    });
    let mean_weights = grouping.totals(
        &consensus.mixture.log_weights.iter().map(|weight| weight.exp()).collect::<Vec<_>>(),
    );

    parallel::map(grouping.clusters, true, |cluster| {
        let pooled = |atoms: &mut dyn Iterator<Item = (usize, &Stats)>| {
            let mut sum = family.empty();
            atoms
                .filter(|&(k, _)| grouping.cluster[k] == Some(cluster))
                .for_each(|(_, atom)| sum.add(1.0, atom));
            sum
        };
        let average = pooled(&mut consensus.components.iter().enumerate());
        let (centre, covariance) = (family.centre(&average), family.describe(&average).1);
        let variance = |j: usize| covariance[j.min(covariance.len() - 1)][j];

        // The mean's variance: within a draw, and between the draws that have the cluster.
        let (mut between, mut points) = (vec![0.0; centre.len()], 0.0);
        for draw in draws.iter().filter(|_| !centre.is_empty()) {
            let stats = pooled(&mut draw.components.iter().copied().zip(draw.atoms));
            points += stats.count();
            for (j, mean) in family.centre(&stats).into_iter().enumerate() {
                between[j] += stats.count() * (mean - centre[j]).powi(2);
            }
        }
        let student = StudentsT::new(0.0, 1.0, (average.count() + 2.0).min(1000.0))
            .expect("positive freedom");
        let quantile = student.inverse_cdf(0.95);
        let mean = |(j, &value): (usize, &f64)| {
            let reach = quantile
                * (variance(j) / (average.count() + 1.0) + between[j] / points.max(1.0)).sqrt();
            Estimate { value, low: value - reach, high: value + reach }
        };

        let mut weights: Vec<f64> = weights.iter().map(|weights| weights[cluster]).collect();
        weights.sort_unstable_by(f64::total_cmp);
        let tail = weights.len() / 20;
        ClusterDetail {
            size: 0,
            weight: Estimate {
                value: mean_weights[cluster],
                low: weights[tail],
                high: weights[weights.len() - 1 - tail],
            },
            mean: centre.iter().enumerate().map(mean).collect(),
            spread: (0..centre.len()).map(|j| variance(j).sqrt()).collect(),
        }
    })
}

/// The share of the draws with each number of clusters, not counting any below `least_size` points.
pub fn clusters_posterior<F: Family>(
    consensus: &Consensus<F>,
    least_size: f64,
) -> BTreeMap<usize, f64> {
    let (family, atoms) = (&consensus.mixture.family, consensus.components.len());
    let work = atoms * (atoms + 40) * (family.score_cost() + 30) * 128;
    let draws: Vec<&Draw> = consensus.used().collect();
    let step = draws.len().div_ceil((COUNTING_WORK / work).clamp(COUNTED_DRAWS.0, COUNTED_DRAWS.1));
    let counts = parallel::each(draws.into_iter().step_by(step).collect(), |draw| {
        let sizes: Vec<f64> = draw.atoms.iter().map(Stats::count).collect();
        let clusters =
            family.group(&Mixture::estimate(family, draw.atoms), draw.atoms).totals(&sizes);
        clusters.into_iter().filter(|&size| size >= least_size).count().max(1)
    });
    let mut posterior = BTreeMap::new();
    counts.iter().for_each(|&count| *posterior.entry(count).or_default() += 1.0);
    posterior.values_mut().for_each(|share| *share /= counts.len() as f64);
    posterior
}
