//! What a fit says of its own uncertainty.

#[allow(dead_code, reason = "each test program uses a part")]
mod monte_carlo;

use monte_carlo::assert_mean;
use ndarray::{Array2, array};
use rayon::prelude::*;
use stickbreak::{Data, Error, Fit, Init, Likelihood, Model, Settings, Simulation, Weights, fit};

fn mixture(clusters: usize, separation: f64, seed: u64) -> Model {
    let weights = Weights::Fixed { clusters, skew: 2.0 };
    Simulation { columns: 2, weights, separation, ..Simulation::default() }.model(seed).unwrap()
}

/// A fit to overlapping clusters, beside the truth.
struct Trial {
    fit: Fit,
    truth: Model,
    labels: Vec<usize>,
    /// The true component nearest to each cluster found.
    matches: Vec<usize>,
}

impl Trial {
    fn new(seed: u64) -> Self {
        let truth = mixture(3, 4.5, seed);
        let (points, labels) = truth.sample::<f64>(4000, seed).unwrap();
        let settings = Settings { seed, chains: 2, sweeps: Some(256), ..Settings::default() };
        let fit = fit(&points.into(), &settings).unwrap();
        let means =
            Array2::from_shape_fn((fit.model.clusters, 2), |(k, j)| fit.model.cluster(k).mean[j]);
        let nearest = truth.predict(&means.into()).unwrap().component;
        Self { fit, truth, labels, matches: nearest.into_iter().map(|k| k as usize).collect() }
    }

    /// Over the rows given a probability in `band`, how many more are right than was promised.
    fn surplus(&self, band: std::ops::Range<f32>) -> f64 {
        let found = self.fit.labels.cluster.iter().zip(&self.fit.labels.probability);
        let rows = found.zip(&self.labels).filter(|((_, p), _)| band.contains(p));
        rows.map(|((&k, &p), &truth)| f64::from(self.matches[k as usize] == truth) - f64::from(p))
            .sum()
    }

    /// The shares of the intervals for weights, and for means, that hold the truth.
    fn coverage(&self) -> [f64; 2] {
        let mut covered = [0.0; 2];
        for (found, &k) in self.fit.summary.cluster_details.iter().zip(&self.matches) {
            let truth = &self.truth.components[k];
            covered[0] += f64::from((found.weight.low..found.weight.high).contains(&truth.weight));
            for (found, truth) in found.mean.iter().zip(&truth.mean) {
                covered[1] += f64::from((found.low..found.high).contains(truth)) / 2.0;
            }
        }
        covered.map(|count| count / self.matches.len() as f64)
    }
}

#[test]
fn probabilities_and_intervals_are_calibrated() {
    let trials: Vec<Trial> = (0..150).into_par_iter().map(Trial::new).collect();
    for band in [0.0..0.65, 0.65..0.8, 0.8..0.95, 0.95..1.1] {
        assert_mean(trials.iter().map(|trial| trial.surplus(band.clone())), 0.0);
    }
    for kind in 0..2 {
        assert_mean(trials.iter().map(|trial| trial.coverage()[kind]), 0.9);
    }
}

#[test]
fn chains_in_different_modes_are_not_called_converged_or_pooled() {
    let data = Data::from(mixture(12, 10.0, 0).sample::<f32>(20_000, 0).unwrap().0);
    let agreed = fit(&data, &Settings::default()).unwrap().summary;
    assert!(agreed.converged && agreed.clusters == 12 && agreed.chains_used.len() == 4);
    assert!(agreed.clusters_posterior[&12] > 0.9);

    // Without a warm-up, splits or merges, each chain keeps whichever clusters it stumbles on.
    let stuck = Settings {
        init: Some(Init::One),
        split_merge: false,
        sweeps: Some(100),
        ..Settings::default()
    };
    let stuck = fit(&data, &stuck).unwrap().summary;
    assert!(!stuck.converged && stuck.chains_used.len() == 1, "{}", stuck.verdict);
    assert!(stuck.verdict.contains("the chains disagree") && stuck.verdict.contains("best chain"));
}

#[test]
fn splits_and_merges_find_the_clusters_from_a_cold_start() {
    let data = Data::from(mixture(6, 8.0, 1).sample::<f32>(30_000, 0).unwrap().0);
    for init in [Init::One, Init::Random] {
        let settings =
            Settings { init: Some(init), chains: 1, sweeps: Some(20), ..Settings::default() };
        assert_eq!(fit(&data, &settings).unwrap().summary.clusters, 6, "{init:?}");
    }
}

#[test]
fn extreme_settings_keep_every_draw_asked_for() {
    let data = Data::from(array![[4, 1, 0], [0, 2, 5]]);
    for family in [Likelihood::Full, Likelihood::Multinomial] {
        // With the larger α, most sweeps have no atom heavy enough to be active.
        for (sweeps, alpha) in [(40_000, 1.0), (20, 1000.0)] {
            let (family, alpha) = (Some(family), Some(alpha));
            let settings =
                Settings { family, alpha, chains: 1, sweeps: Some(sweeps), ..Settings::default() };
            assert_eq!(fit(&data, &settings).unwrap().trace.len(), sweeps);
        }
    }
}

#[test]
fn the_learned_prior_can_be_fixed_and_a_bad_field_is_named() {
    use serde_json::json;
    let data = Data::from(mixture(3, 8.0, 0).sample::<f64>(300, 0).unwrap().0);
    let with = |prior| fit(&data, &Settings { prior, sweeps: Some(20), ..Settings::default() });
    let example = include_str!("../docs/model.md").lines().find(|line| line.starts_with('{'));
    assert!(with(Some(serde_json::from_str(example.unwrap()).unwrap())).is_ok());
    let learned = with(None).unwrap().summary.prior;
    assert_eq!(with(Some(learned.clone())).unwrap().summary.clusters, 3);
    for (field, value) in [
        ("mean", json!([0.0])),
        ("kappa", json!("large")),
        ("kappa", json!(-1.0)),
        ("dof", json!(0.5)),
        ("scale", json!([[1.0, 0.0]])),
        ("scale", json!([[1.0, 2.0], [2.0, 1.0]])),
        ("alpha", json!({"shape": 1.0})),
        ("sclae", json!(1.0)),
    ] {
        let mut prior = learned.clone();
        prior[field] = value;
        let error = with(Some(prior)).unwrap_err();
        assert!(matches!(error, Error::Prior(_)) && error.to_string().contains(field), "{error}");
    }
}
