//! Rows as the user gives them, and points as the samplers hold them.

mod column;
mod dense;
mod input;
mod sparse;
mod units;
mod values;

use std::ops::Range;

pub use dense::Dense;
pub use input::{CountMatrix, Data};
use rand::RngExt;
pub use sparse::Sparse;
pub use units::{Treatment, Units};
pub(crate) use values::Values;

use crate::parallel::Message;
use crate::random::Stream;
use crate::simd::LANES;

/// A run of points, in the layout that a family's kernels read.
pub trait Points: Clone + Sync + Message {
    fn len(&self) -> usize;

    /// The numbers held for a typical point.
    fn width(&self) -> usize;

    /// No points, of the same width.
    fn emptied(&self) -> Self;

    fn append(&mut self, from: &Self, rows: &[u32]);

    fn truncate(&mut self, len: usize);

    /// The rows that have missing cells, in order.
    fn incomplete(&self) -> &[u32];

    /// Whether a row holds no value at all.
    fn is_blank(&self, row: usize) -> bool;

    fn select(&self, rows: &[u32]) -> Self {
        let mut selected = self.emptied();
        selected.append(self, rows);
        selected
    }

    fn joined(mut self, other: Self) -> Self {
        self.append(&other, &(0..other.len() as u32).collect::<Vec<_>>());
        self
    }

    /// The rows of each block.
    fn blocks(&self) -> impl Iterator<Item = Range<usize>> + use<Self> {
        let len = self.len();
        (0..len).step_by(LANES).map(move |start| start..len.min(start + LANES))
    }
}

/// A random `share` of `0..len`, in order: one row from each of a run of equal cells, which is
/// fair to sorted and to periodic data alike.
pub fn thin(len: usize, share: f64, rng: &mut Stream) -> impl Iterator<Item = u32> {
    let width = share.recip().max(1.0);
    let edge = move |cell: usize| (cell as f64 * width) as usize;
    (0..)
        .take_while(move |&cell| edge(cell) < len)
        .map(move |cell| match edge(cell + 1) - edge(cell) {
            1 => edge(cell),
            rows => edge(cell) + rng.random_range(0..rows),
        })
        .filter(move |&row| row < len)
        .map(|row| row as u32)
}
