//! Reading 200,000 rows of ten columns from each kind of file.

use std::fmt::Write;

use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use stickbreak::Simulation;
use stickbreak::io::{ReadOptions, Source};

fn readers(criterion: &mut Criterion) {
    let points = Simulation::default().model(0).unwrap().sample::<f32>(200_000, 0).unwrap().0;
    let (mut csv, mut mtx) = (String::new(), String::new());
    writeln!(mtx, "%%MatrixMarket matrix coordinate integer general").unwrap();
    writeln!(mtx, "{} {} {}", points.nrows(), points.ncols(), points.len()).unwrap();
    for ((row, column), cell) in points.indexed_iter() {
        write!(csv, "{cell}{}", if column + 1 < points.ncols() { ',' } else { '\n' }).unwrap();
        writeln!(mtx, "{} {} {}", row + 1, column + 1, cell.abs().ceil()).unwrap();
    }
    let folder = tempfile::tempdir().unwrap();
    let path = |kind| folder.path().join("points").with_extension(kind);
    std::fs::write(path("csv"), csv).unwrap();
    std::fs::write(path("mtx"), mtx).unwrap();
    ndarray_npy::write_npy(path("npy"), &points).unwrap();

    let mut group = criterion.benchmark_group("read");
    for kind in ["csv", "mtx", "npy"] {
        let read = || Source::new(path(kind)).read(&ReadOptions::default()).unwrap();
        group.throughput(Throughput::Bytes(path(kind).metadata().unwrap().len()));
        group.bench_function(kind, |bencher| bencher.iter(read));
    }
}

criterion_group!(benches, readers);
criterion_main!(benches);
