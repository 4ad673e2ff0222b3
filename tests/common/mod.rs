//! Scratch files and a sample table.

pub mod command;

use std::path::{Path, PathBuf};

use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

/// A directory that lasts as long as a test.
pub struct Scratch(tempfile::TempDir);

impl Scratch {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn file(&self, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
        std::fs::write(self.path(name), content).unwrap();
        self.path(name)
    }
}

/// Rows of three numbers with two decimals. Row `i` is in clear-cut cluster `i % 3`.
pub fn blobs(rows: usize) -> Vec<[f64; 3]> {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(0);
    let mut cell = |far: bool| {
        let noise: f64 = rng.sample(rand_distr::StandardNormal);
        ((noise + if far { 20.0 } else { 0.0 }) * 100.0).round() / 100.0
    };
    (0..rows).map(|row| [0, 1, 2].map(|column| cell(row % 3 == column))).collect()
}

/// The rows as lines of CSV.
pub fn lines(rows: &[[f64; 3]]) -> String {
    rows.iter().map(|[a, b, c]| format!("{a},{b},{c}\n")).collect()
}
