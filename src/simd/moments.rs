//! Weighted sums of chosen points and of their products, in f64.
//!
//! Both kernels add to `[count, Σ x, second moments]`.

use fearless_simd::prelude::*;

use super::{LANES, Lanes, TILE, vectorised};

/// Adds the lower triangle of Σ x xᵀ, row after row.
pub fn add_products(blocks: &[Lanes], d: usize, rows: &[(u32, f32)], sums: &mut [f64]) {
    vectorised!(simd => products(simd, blocks, d, rows, sums))
}

/// Adds each column's Σ x².
pub fn add_squares(blocks: &[Lanes], d: usize, rows: &[(u32, f32)], sums: &mut [f64]) {
    let (count, sums) = sums.split_first_mut().expect("a count");
    let (first, second) = sums.split_at_mut(d);
    let mut point = vec![0.0; d];
    vectorised!(for &(row, weight) in rows {
        // Gathered first, so that the sums are whole vectors.
        point.iter_mut().zip(cells(blocks, d, row)).for_each(|(cell, x)| *cell = x);
        *count += f64::from(weight);
        for ((&x, first), second) in point.iter().zip(&mut *first).zip(&mut *second) {
            *first += f64::from(weight) * f64::from(x);
            *second += f64::from(weight) * f64::from(x) * f64::from(x);
        }
    })
}

#[inline(always)]
fn cells(blocks: &[Lanes], d: usize, row: u32) -> impl Iterator<Item = f32> {
    let (block, lane) = (row as usize / LANES, row as usize % LANES);
    blocks[block * d..][..d].iter().map(move |column| column[lane])
}

#[inline(always)]
fn products<S: Simd>(simd: S, blocks: &[Lanes], d: usize, rows: &[(u32, f32)], sums: &mut [f64]) {
    const BATCH: usize = 64;
    let width = S::f64s::LEN;
    // Each point is laid out as (x, 1), so that the last row of products holds the plain sums.
    let stride = (d + 1).next_multiple_of(width.max(TILE));
    let mut points = vec![0.0; rows.len().min(BATCH) * stride];
    for batch in rows.chunks(BATCH) {
        for (point, &(row, _)) in points.chunks_exact_mut(stride).zip(batch) {
            point.iter_mut().zip(cells(blocks, d, row)).for_each(|(cell, x)| *cell = x.into());
            point[d] = 1.0;
        }
        for top in (0..=d).step_by(TILE) {
            for left in (0..(top + TILE).min(d + 1)).step_by(width) {
                let mut tile = [S::f64s::splat(simd, 0.0); TILE];
                for (point, &(_, weight)) in points.chunks_exact(stride).zip(batch) {
                    let across =
                        S::f64s::from_slice(simd, &point[left..][..width]) * f64::from(weight);
                    for (sum, &down) in tile.iter_mut().zip(&point[top..][..TILE]) {
                        *sum = across.mul_add(down, *sum);
                    }
                }
                for (i, sum) in (top..=d).zip(tile).filter(|&(i, _)| i >= left) {
                    let (start, len) =
                        if i < d { (1 + d + i * (i + 1) / 2, i + 1) } else { (1, d) };
                    let targets = &mut sums[start + left..start + len];
                    targets.iter_mut().zip(sum.as_slice()).for_each(|(target, sum)| *target += sum);
                }
            }
        }
    }
    sums[0] += rows.iter().map(|&(_, weight)| f64::from(weight)).sum::<f64>();
}
