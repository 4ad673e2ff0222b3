//! Gaussian log densities of a block of points.

use fearless_simd::prelude::*;

use super::{Lanes, TILE, Tile, tiles, vectorised};

/// Writes `peak − |W x + shift|²` for each atom, W being lower triangular.
///
/// An atom is packed as its peak; then, if the columns are odd in number, the first row of
/// `[shift W]`; then the other rows in pairs, interleaved, the second one's last entry alone.
pub fn score_full(packed: &[f32], block: &[Lanes], scores: &mut [Lanes]) {
    vectorised!(simd => full(simd, packed, block, scores))
}

/// Writes `peak − Σ (w x + shift)²` for each atom, packed as its peak and then `[shift w]` by column.
pub fn score_diagonal(packed: &[f32], block: &[Lanes], scores: &mut [Lanes]) {
    vectorised!(simd => diagonal(simd, packed, block, scores))
}

#[inline(always)]
fn full<S: Simd>(simd: S, packed: &[f32], block: &[Lanes], scores: &mut [Lanes]) {
    let d = block.len();
    for (atom, score) in packed.chunks_exact(1 + d * (d + 3) / 2).zip(scores) {
        for start in tiles::<S>() {
            let mut sum = splat(simd, atom[0]);
            let mut rest = &atom[1..];
            if d % 2 == 1 {
                let first =
                    multiply_add(simd, block[0].load(simd, start), rest[1], splat(simd, rest[0]));
                subtract_squares::<S>(&mut sum, first);
                rest = &rest[2..];
            }
            // Two rows at a time share each load of the points.
            let mut row = d % 2 + 1;
            while row < d {
                let pair;
                (pair, rest) = rest.split_at(2 * row + 3);
                let (mut upper, mut lower) = (splat(simd, pair[0]), splat(simd, pair[1]));
                for (column, entries) in block[..row].iter().zip(pair[2..].as_chunks::<2>().0) {
                    let x = column.load(simd, start);
                    upper = multiply_add(simd, x, entries[0], upper);
                    lower = multiply_add(simd, x, entries[1], lower);
                }
                lower = multiply_add(simd, block[row].load(simd, start), pair[2 * row + 2], lower);
                subtract_squares::<S>(&mut sum, upper);
                subtract_squares::<S>(&mut sum, lower);
                row += 2;
            }
            score.store::<S>(start, sum);
        }
    }
}

#[inline(always)]
fn diagonal<S: Simd>(simd: S, packed: &[f32], block: &[Lanes], scores: &mut [Lanes]) {
    // A band of columns stays in the first-level cache while every atom reads it.
    const BAND: usize = 64;
    for (index, band) in block.chunks(BAND).enumerate() {
        for (atom, score) in packed.chunks_exact(1 + 2 * block.len()).zip(&mut *scores) {
            let entries = atom[1 + 2 * BAND * index..].as_chunks::<2>().0;
            for start in tiles::<S>() {
                let mut sum =
                    if index == 0 { splat(simd, atom[0]) } else { score.load(simd, start) };
                for (column, &[shift, w]) in band.iter().zip(entries) {
                    let white = multiply_add(simd, column.load(simd, start), w, splat(simd, shift));
                    subtract_squares::<S>(&mut sum, white);
                }
                score.store::<S>(start, sum);
            }
        }
    }
}

#[inline(always)]
fn splat<S: Simd>(simd: S, value: f32) -> Tile<S> {
    [S::f32s::splat(simd, value); TILE]
}

#[inline(always)]
fn multiply_add<S: Simd>(simd: S, x: Tile<S>, factor: f32, mut sum: Tile<S>) -> Tile<S> {
    let factor = S::f32s::splat(simd, factor);
    for i in 0..TILE {
        sum[i] = x[i].mul_add(factor, sum[i]);
    }
    sum
}

#[inline(always)]
fn subtract_squares<S: Simd>(sum: &mut Tile<S>, x: Tile<S>) {
    for i in 0..TILE {
        sum[i] = (-x[i]).mul_add(x[i], sum[i]);
    }
}
