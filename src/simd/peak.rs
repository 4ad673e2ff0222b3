//! The most arithmetic that a core can do, against which the kernels are measured.

use std::hint::black_box;

use fearless_simd::prelude::*;

use super::vectorised;

/// Runs independent multiply-adds that touch no memory, and counts their floating-point operations.
pub fn multiply_adds() -> u64 {
    vectorised!(simd => run(simd))
}

#[inline(always)]
fn run<S: Simd>(simd: S) -> u64 {
    const IN_FLIGHT: usize = 12;
    const ROUNDS: usize = 100_000;
    let half = S::f32s::splat(simd, black_box(0.5));
    let mut sums = black_box([half; IN_FLIGHT]);
    for _ in 0..ROUNDS {
        sums.iter_mut().for_each(|sum| *sum = sum.mul_add(half, half));
    }
    black_box(sums);
    (2 * ROUNDS * IN_FLIGHT * S::f32s::LEN) as u64
}
