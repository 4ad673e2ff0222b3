//! Vector kernels, each written once and dispatched to the CPU's best instruction set at run time.
//!
//! They work on blocks of [`LANES`] points, one [`Lanes`] per column.

mod gaussian;
mod logarithms;
mod moments;
mod peak;
mod softmax;
#[cfg(test)]
mod tests;

use std::ops::{Deref, DerefMut};

use fearless_simd::prelude::*;
pub use gaussian::{score_diagonal, score_full};
pub use logarithms::{ln, log_rising, sum_log_rising};
pub use moments::{add_products, add_squares};
pub use peak::multiply_adds;
use serde::{Deserialize, Serialize};
pub use softmax::Scores;

/// Points in a block: four AVX-512 vectors.
pub const LANES: usize = 64;
/// Vectors that a kernel keeps in flight per value, to hide the latency of a multiply-add.
const TILE: usize = 4;
type Tile<S> = [<S as Simd>::f32s; TILE];

/// What decides how the kernels round: the release, and this CPU's instruction set.
pub fn arithmetic() -> String {
    let level: String = format!("{:?}", level()).chars().take_while(|&c| c != '(').collect();
    format!("{} with {level}", env!("CARGO_PKG_VERSION"))
}

/// One value for each point of a block.
#[derive(Clone, Copy, Serialize, Deserialize)]
#[repr(align(64))]
pub struct Lanes([[f32; LANES / 2]; 2]); // in halves, since serde stops at arrays of 32

impl Lanes {
    pub const ZERO: Self = Self([[0.0; LANES / 2]; 2]);

    /// The [`TILE`] vectors that start at lane `start`.
    #[inline(always)]
    fn load<S: Simd>(&self, simd: S, start: usize) -> Tile<S> {
        let width = S::f32s::LEN;
        let mut tile = [S::f32s::splat(simd, 0.0); TILE];
        for (vector, lanes) in tile.iter_mut().zip(self[start..][..TILE * width].chunks(width)) {
            *vector = S::f32s::from_slice(simd, lanes);
        }
        tile
    }

    #[inline(always)]
    fn store<S: Simd>(&mut self, start: usize, tile: Tile<S>) {
        let width = S::f32s::LEN;
        for (vector, lanes) in tile.iter().zip(self[start..][..TILE * width].chunks_mut(width)) {
            vector.store_slice(lanes);
        }
    }
}

impl Deref for Lanes {
    type Target = [f32];

    #[inline(always)]
    fn deref(&self) -> &[f32] {
        self.0.as_flattened()
    }
}

impl DerefMut for Lanes {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [f32] {
        self.0.as_flattened_mut()
    }
}

/// The lanes whose bits are set in `mask`.
#[inline]
pub fn lanes_in(mut mask: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (mask != 0).then(|| mask.trailing_zeros() as usize)?;
        mask &= mask - 1;
        Some(lane)
    })
}

/// The first lane of each tile of a block.
#[inline(always)]
fn tiles<S: Simd>() -> impl Iterator<Item = usize> {
    (0..LANES / (TILE * S::f32s::LEN)).map(|tile| tile * TILE * S::f32s::LEN)
}

#[inline]
pub fn level() -> fearless_simd::Level {
    #[cfg(test)]
    if let Some(level) = tests::FORCED_LEVEL.get() {
        return level;
    }
    fearless_simd::Level::new()
}

/// Compiles an expression for each instruction set, and runs the best.
macro_rules! vectorised {
    ($simd:ident => $body:expr) => {
        fearless_simd::dispatch!($crate::simd::level(), $simd => $body)
    };
    ($body:expr) => {
        $crate::simd::vectorised!(_simd => $body)
    };
}
pub(crate) use vectorised;
