//! The likelihood kernels beside the core's peak. An element is one floating-point operation.

use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use stickbreak::bench::{Settled, multiply_adds};
use stickbreak::{Likelihood, Simulation};

fn kernels(criterion: &mut Criterion) {
    criterion
        .benchmark_group("peak")
        .throughput(Throughput::Elements(multiply_adds()))
        .bench_function("fma", |bencher| bencher.iter(multiply_adds));

    let mut group = criterion.benchmark_group("kernel");
    for (name, family, columns) in [
        ("main", Likelihood::Full, 10),
        ("wide", Likelihood::Full, 32),
        ("diag", Likelihood::Diag, 384),
    ] {
        let simulation = Simulation { family, columns, ..Simulation::default() };
        let settled = Settled::new(simulation, 16_384).unwrap();
        let (mut score, operations) = settled.kernel();
        group.throughput(Throughput::Elements(operations));
        group.bench_function(name, |bencher| bencher.iter(&mut score));
    }
}

criterion_group!(benches, kernels);
criterion_main!(benches);
