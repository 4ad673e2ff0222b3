//! Every instruction set that this CPU has, against plain f64.

use std::cell::Cell;

use fearless_simd::Level;
use rand::RngExt;

use super::{LANES, Scores};
use crate::data::{Dense, Points};
use crate::family::gaussian::Shape;
use crate::random::{Key, Stream, normal};

thread_local! {
    pub static FORCED_LEVEL: Cell<Option<Level>> = const { Cell::new(None) };
}

fn levels() -> Vec<Level> {
    let best = Level::new();
    let mut levels = vec![Level::fallback(), best];
    #[cfg(target_arch = "x86_64")]
    levels.extend(
        [best.as_sse2().map(Level::Sse2), best.as_sse4_2().map(Level::Sse4_2)]
            .into_iter()
            .chain([best.as_avx2().map(Level::Avx2)])
            .flatten(),
    );
    levels
}

/// Runs `test` at each level, on shapes and lengths on both sides of every vector's width.
fn everywhere(test: impl Fn(Shape, &Dense, &mut Stream)) {
    for level in levels() {
        FORCED_LEVEL.set(Some(level));
        let rng = &mut Key::new(3).stream();
        for (d, len) in [(1, 1), (2, 63), (3, 64), (7, 65), (8, 17), (9, 130), (32, 200), (67, 70)]
        {
            let mut points = Dense::zeros(len, d);
            (0..len * d).for_each(|cell| points.set(cell / d, cell % d, normal(rng)));
            [true, false]
                .into_iter()
                .for_each(|full| test(Shape { d, full, tied: 1 }, &points, rng));
        }
    }
}

#[test]
fn scores_and_weights_match_f64() {
    everywhere(|shape, points, rng| {
        let (mut packed, mut exact) = (Vec::new(), Vec::new());
        for _ in 0..5 {
            let (peak, mean) = (normal(rng), (0..shape.d).map(|_| normal(rng)).collect::<Vec<_>>());
            let mut whitening = vec![0.0; shape.d * shape.block()];
            shape
                .entries(|_, _, at, _| whitening[at] = normal(rng) / (shape.block() as f64).sqrt());
            shape.pack(peak, &mean, &whitening, &mut packed);
            let score = |row| {
                let (x, mut white) = (points.row(row).collect::<Vec<_>>(), vec![0.0; shape.d]);
                shape.entries(|i, j, at, _| white[i] += whitening[at] * (x[j] - mean[j]));
                peak - white.iter().map(|w| w * w).sum::<f64>() / 2.0
            };
            exact.push((0..points.len()).map(score).collect::<Vec<_>>());
        }
        let mut scores = Scores::new(exact.len());
        for block in points.blocks() {
            shape.score(&packed, points, block.clone(), &mut scores);
            let raw = scores.atoms.clone();
            scores.normalise();
            for (lane, row) in block.enumerate() {
                let top = raw.iter().map(|atom| atom[lane]).fold(f32::MIN, f32::max);
                assert_eq!((raw[scores.best(lane)][lane], scores.top[lane]), (top, top));
                let mut rest = 0.0;
                for (k, weight) in scores.weights(lane).enumerate() {
                    let error = f64::from(raw[k][lane]) - exact[k][row];
                    assert!(error.abs() < 2e-6 * (2.0 + exact[k][row].abs()), "{shape:?}: {error}");
                    let expected = f64::from((raw[k][lane] - top).max(-80.0)).exp();
                    let allowed = 5e-7 - 1e-7 * expected.ln();
                    assert!((weight / expected - 1.0).abs() < allowed, "{weight}, not {expected}");
                    rest += if k == scores.best(lane) { 0.0 } else { expected };
                }
                assert!((f64::from(scores.rest[lane]) / rest - 1.0).abs() < 1e-5);
            }
        }
    });
}

#[test]
fn moments_match_f64() {
    everywhere(|shape, points, rng| {
        let pick = |_| (rng.random_range(0..points.len() as u32), rng.random_range(-1.0..1.0));
        let rows: Vec<(u32, f32)> = (0..points.len() + LANES / 2).map(pick).collect();
        let mut sums = vec![1.0; 1 + shape.d + shape.moments()];
        shape.observe(points, &rows, &mut sums);
        for &(row, weight) in &rows {
            let (x, weight) = (points.row(row as usize).collect::<Vec<_>>(), f64::from(weight));
            sums[0] -= weight;
            (0..shape.d).for_each(|j| sums[1 + j] -= weight * x[j]);
            shape.entries(|i, j, _, at| sums[1 + shape.d + at] -= weight * x[i] * x[j]);
        }
        assert!(sums.iter().all(|sum| (sum - 1.0).abs() < 1e-11), "{shape:?}");
    });
}
