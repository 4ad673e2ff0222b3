//! Files that a release wrote open in every later one. Never replace a sample: add another.

use std::path::{Path, PathBuf};
use std::time::Duration;

use ndarray::{Array2, array};
use stickbreak::{Checkpointing, Control, Data, Likelihood, Model, Settings, fit_with};

fn sample(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/stored").join(name)
}

#[test]
fn a_model_of_format_1_gives_its_densities() {
    let model = Model::load(&sample("model-1.json")).unwrap();
    assert_eq!(Model::from_json(&model.to_json()).unwrap(), model);
    let rows = array![[1.0, 2.0, 7.0], [30.0, f64::NAN, 7.0], [500.0, 0.0, 7.0]];
    let labels = model.predict(&rows.into()).unwrap();
    assert_eq!((labels.cluster, labels.component), (vec![0, 1, 1], vec![0, 1, 2]));
    // At the first mean: its weight over 2π √|Σ|, and the background's share.
    let density = (0.6 / 3f64.sqrt() + 0.01 / 1e6) / std::f64::consts::TAU;
    assert!((labels.log_density[0] - density.ln()).abs() < 1e-5);
}

/// Whole numbers, the same on every machine. Row `i` is in cluster `i % 2`.
fn cells(rows: usize) -> Array2<f64> {
    let mut state = 1u64;
    let mut die = || {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (state >> 61) as f64
    };
    Array2::from_shape_fn((rows, 2), |(i, j)| {
        (0..8).map(|_| die()).sum::<f64>() + if i % 2 == j { 200.0 } else { 0.0 }
    })
}

#[test]
fn a_checkpoint_of_format_1_resumes_with_its_draws() {
    // Enough rows for a plan of visits, and a missing cell.
    let mut points = cells(16_400);
    points[[16_399, 0]] = f64::NAN;
    for (name, data, family, first_seconds) in [
        ("checkpoint-1-full.bin", Data::from(points), Likelihood::Full, 0.016290029),
        (
            "checkpoint-1-multinomial.bin",
            Data::from(cells(40)),
            Likelihood::Multinomial,
            0.000330393,
        ),
    ] {
        let settings = Settings {
            family: Some(family),
            chains: 1,
            burn_in: Some(4),
            sweeps: Some(40),
            ..Settings::default()
        };
        let checkpoint = Checkpointing { path: sample(name), every: Duration::MAX, resume: true };
        let control = Control { checkpoint: Some(checkpoint), ..Control::default() };
        let fit = fit_with(&data, &settings, &control).unwrap();
        assert_eq!(
            (fit.summary.clusters, fit.trace.len(), fit.trace[0].seconds),
            (2, 40, first_seconds)
        );
    }
}
