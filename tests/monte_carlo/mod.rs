//! What the tests of random draws share.

use proptest::test_runner::{Config, RngSeed};
use statrs::statistics::Statistics;

/// Asserts that independent draws average to `expected`, within 4.5 standard errors.
#[track_caller]
pub fn assert_mean(draws: impl Iterator<Item = f64>, expected: f64) {
    let draws: Vec<f64> = draws.collect();
    let (mean, error) = (draws.iter().mean(), draws.iter().std_dev() / (draws.len() as f64).sqrt());
    assert!((mean - expected).abs() <= 4.5 * error, "{mean} ± {error}, expected {expected}");
}

/// Property tests that try the same cases on every run.
pub fn seeded() -> Config {
    Config { rng_seed: RngSeed::Fixed(0), failure_persistence: None, ..Config::default() }
}
