//! One step of each kind, on a million points in ten columns and twenty clusters.

use criterion::{Criterion, criterion_group, criterion_main};
use stickbreak::Simulation;
use stickbreak::bench::Settled;

fn steps(criterion: &mut Criterion) {
    let mut settled = Settled::new(Simulation::default(), 1_000_000).unwrap();
    criterion.bench_function("sweep/dense", |bencher| bencher.iter(|| settled.sweep()));
    settled.plan();
    criterion.bench_function("sweep/skipping", |bencher| bencher.iter(|| settled.sweep()));
    criterion.bench_function("split_merge", |bencher| bencher.iter(|| settled.split_or_merge()));
}

criterion_group!(benches, steps);
criterion_main!(benches);
