//! Scratch files and a sample table.
#![allow(dead_code, reason = "each test program uses a part")]

pub mod command;
pub mod long_fit;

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

    /// The names in a folder, sorted.
    pub fn listing(&self, folder: &str) -> Vec<String> {
        let entries = std::fs::read_dir(self.path(folder)).unwrap();
        let mut names: Vec<_> =
            entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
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
