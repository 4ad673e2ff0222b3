//! The clusters that a fit with no options reports on awkward data.

use ndarray::{Array2, Axis, concatenate, s};
use rand::{RngExt, SeedableRng};
use rand_distr::{Exp1, StandardNormal, StudentT};
use rand_xoshiro::Xoshiro256PlusPlus;
use stickbreak::io::{ReadOptions, Source};
use stickbreak::{Fit, Likelihood, Settings, adjusted_rand, fit};

fn stream() -> Xoshiro256PlusPlus {
    Xoshiro256PlusPlus::seed_from_u64(0)
}

/// Row `i` is in cluster `i % 3`, which lies 20 out along a column of its own.
fn blobs(rows: usize, mut noise: impl FnMut(usize) -> f64) -> Array2<f64> {
    Array2::from_shape_fn((rows, 3), |(i, j)| noise(i % 3) + if i % 3 == j { 20.0 } else { 0.0 })
}

fn gaussians(rows: usize) -> Array2<f64> {
    let mut rng = stream();
    blobs(rows, |_| rng.sample(StandardNormal))
}

/// Fits `points`, and checks that its first `rows` are in the three clusters.
#[track_caller]
fn assert_found(points: &Array2<f64>, rows: usize, settings: &Settings) -> Fit {
    let fit = fit(&points.view().into(), settings).unwrap();
    let truth: Vec<_> = (0..rows).map(|row| row % 3).collect();
    let score = adjusted_rand(&fit.labels.cluster[..rows], &truth).unwrap();
    assert!(score > 0.99, "{score} with {} clusters", fit.summary.clusters);
    fit
}

#[track_caller]
fn assert_three(points: &Array2<f64>) -> Fit {
    let fit = assert_found(points, points.nrows(), &Settings::default());
    assert_eq!(fit.summary.clusters, 3);
    fit
}

#[test]
fn units_change_nothing_but_the_numbers() {
    let (points, factors) = (gaussians(900), ndarray::array![1e-9, 1.0, 1e12]);
    let (plain, scaled) = (assert_three(&points), assert_three(&((&points + 1e7) * &factors)));
    assert_eq!(adjusted_rand(&plain.labels.cluster, &scaled.labels.cluster).unwrap(), 1.0);
    let spreads = &scaled.summary.cluster_details[0].spread;
    assert!(spreads.iter().zip(factors).all(|(spread, unit)| (spread / unit - 1.0).abs() < 0.2));
}

#[test]
fn ties_and_redundant_columns_do_no_harm() {
    let points = gaussians(3000);
    let highest = assert_three(&points.round()).labels.log_density.into_iter().fold(-9.0, f64::max);
    assert!(highest < 0.0, "a whole number has no density above 1");
    assert_three(&points.clamp(-1.0, 21.0));
    let (sum, constant) = (points.sum_axis(Axis(1)).insert_axis(Axis(1)), Array2::ones((3000, 1)));
    let wider = concatenate![Axis(1), points, sum, constant];
    assert_eq!(assert_three(&wider).model.redundant, [3, 4]);
}

#[test]
fn shapes_that_are_not_gaussian_take_many_components_but_no_more_clusters() {
    let (mut rng, tails) = (stream(), StudentT::new(4.0).unwrap());
    let heavy = blobs(30_000, |_| rng.sample(tails));
    let flat = blobs(30_000, |_| rng.random_range(-3.0..3.0));
    let skewed = blobs(30_000, |_| rng.sample(Exp1));
    for points in [heavy, flat, skewed] {
        let settings = Settings { sweeps: Some(64), ..Settings::default() };
        let summary = assert_found(&points, 30_000, &settings).summary;
        assert!(summary.clusters == 3 && summary.components > 9, "{}", summary.clusters);
    }
}

#[test]
fn a_far_code_for_unknown_is_a_cluster_at_its_own_value() {
    for code in [-999_999.0, 1e20] {
        let mut points = gaussians(3000);
        points.slice_mut(s![2940.., 0]).fill(code);
        let fit = assert_found(&points, 2940, &Settings::default());
        let far = &fit.summary.cluster_details[fit.labels.cluster[2999] as usize];
        assert!(far.size <= 60 && (far.mean[0].value / code - 1.0).abs() < 0.01, "{far:?}");
    }
}

#[test]
fn a_small_tight_cluster_is_reported_at_its_own_spread() {
    let mut rng = stream();
    let points =
        blobs(60, |k| rng.sample::<f64, _>(StandardNormal) * if k == 0 { 0.02 } else { 1.0 });
    let fit = assert_three(&points);
    let spreads = &fit.summary.cluster_details[fit.labels.cluster[0] as usize].spread;
    assert!(spreads.iter().all(|spread| (0.01..0.04).contains(spread)), "{spreads:?}");
}

#[test]
fn a_haze_over_the_clusters_is_background() {
    let mut rng = stream();
    let haze = Array2::from_shape_simple_fn((150, 3), || rng.random_range(-20.0..40.0));
    let fit =
        assert_found(&concatenate![Axis(0), gaussians(3000), haze], 3000, &Settings::default());
    assert!(fit.summary.clusters == 3 && fit.model.components.iter().any(|c| c.cluster.is_none()));
    let weights = fit.summary.cluster_details.iter().map(|cluster| cluster.weight.value);
    assert!((weights.sum::<f64>() - 1.0).abs() < 1e-9);
}

#[test]
fn incomplete_rows_are_fitted_and_scored_in_every_gaussian_family() {
    let mut points = gaussians(21_000);
    (0..21_000).for_each(|row| points[[row, row / 3 % 3]] = f64::NAN);
    for family in [Likelihood::Full, Likelihood::Diag, Likelihood::Spherical] {
        let settings = Settings { family: Some(family), sweeps: Some(32), ..Settings::default() };
        let densities = assert_found(&points, 21_000, &settings).labels.log_density;
        // Two unit Gaussian cells and a choice of three; a row's log density has a variance of 1.
        let expected = -std::f64::consts::TAU.ln() - 1.0 - 3f64.ln();
        assert!(
            (densities.iter().sum::<f64>() / 21_000.0 - expected).abs() < 4.5 / 21_000f64.sqrt()
        );
    }
}

#[test]
fn bursty_documents_are_joined_into_their_topics() {
    // Each topic has 40 words, and each document dwells on five of them.
    let (mut rng, mut counts) = (stream(), Array2::zeros((900, 120)));
    for (row, mut counts) in counts.outer_iter_mut().enumerate() {
        let favourites: [usize; 5] = std::array::from_fn(|_| rng.random_range(0..40));
        for token in 0..60 {
            let word = if token < 30 { favourites[token % 5] } else { rng.random_range(0..40) };
            counts[row % 3 * 40 + word] += 1.0;
        }
    }
    let family = Some(Likelihood::Multinomial);
    let fit =
        assert_found(&counts, 900, &Settings { family, sweeps: Some(32), ..Settings::default() });
    assert!(fit.summary.clusters == 3 && fit.summary.components > 6);
}

#[test]
fn a_cluster_with_slight_evidence_is_kept_if_every_chain_has_it() {
    let iris = Source::new(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/data/iris.csv"));
    let data = iris.read(&ReadOptions::default()).unwrap().data;
    let species: Vec<_> = (0..150).map(|row| row / 50).collect();
    for seed in 0..6 {
        let fit =
            fit(&data, &Settings { seed, sweeps: Some(1000), ..Settings::default() }).unwrap();
        assert!(adjusted_rand(&fit.labels.cluster, &species).unwrap() > 0.85, "seed {seed}");
    }
}
