//! Weighted sums of chosen points and of their products, in f64.
//!
//! Both kernels add to `[count, Σ x, second moments]`.

use fearless_simd::prelude::*;

use super::{LANES, Lanes, TILE, vectorised};

/// The f64 values in the widest vector.
const MOST_WIDTH: usize = 8;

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
        let batch = points.chunks_exact(stride).zip(batch.iter().map(|row| f64::from(row.1)));
        for left in (0..d).step_by(2 * width) {
            for top in (left..=d).step_by(TILE) {
                if (top + TILE).min(d) > left + width {
                    add_tile::<S, 2>(simd, batch.clone(), (top, left, d), sums);
                } else {
                    add_tile::<S, 1>(simd, batch.clone(), (top, left, d), sums);
                }
            }
        }
    }
    sums[0] += rows.iter().map(|&(_, weight)| f64::from(weight)).sum::<f64>();
}

/// Adds the products of [`TILE`] columns from `top` with `VECTORS` vectors of columns from `left`.
#[inline(always)]
fn add_tile<'a, S: Simd, const VECTORS: usize>(
    simd: S,
    batch: impl Iterator<Item = (&'a [f64], f64)>,
    (top, left, d): (usize, usize, usize),
    sums: &mut [f64],
) {
    let width = S::f64s::LEN;
    let mut tile = [[S::f64s::splat(simd, 0.0); VECTORS]; TILE];
    for (point, weight) in batch {
        let (across, down) = (&point[left..][..VECTORS * width], &point[top..][..TILE]);
        for (vector, across) in across.chunks_exact(width).enumerate() {
            let across = S::f64s::from_slice(simd, across) * weight;
            for (sum, &down) in tile.iter_mut().zip(down) {
                sum[vector] = across.mul_add(down, sum[vector]);
            }
        }
    }
    let mut products = [[0.0; 2 * MOST_WIDTH]; TILE];
    for (products, sums) in products.iter_mut().zip(tile) {
        for (products, sum) in products.chunks_exact_mut(width).zip(sums) {
            sum.store_slice(products);
        }
    }
    for (i, products) in (top..=d).zip(&products) {
        let (start, len) = if i < d { (1 + d + i * (i + 1) / 2, i + 1) } else { (1, d) };
        let targets = sums[start + left..start + len].iter_mut();
        targets.zip(&products[..VECTORS * width]).for_each(|(target, product)| *target += product);
    }
}
