//! Each move's long-run frequencies against the posterior over all 52 partitions of five points.

use super::*;
use crate::data::{Data, Sparse};
use crate::family::Multinomial;

const ROWS: [[f64; 2]; 5] = [[-1.2, 0.3], [-0.8, -0.4], [0.2, 0.1], [1.1, 1.4], [1.9, 0.8]];
const ALPHA: f64 = 0.8;
const BATCHES: usize = 100;
const BATCH: usize = 800;

fn partitions(len: usize) -> Vec<Vec<u32>> {
    let grow = |start: &Vec<u32>| {
        let new = start.iter().max().unwrap() + 1;
        (0..=new).map(|label| [&start[..], &[label]].concat()).collect::<Vec<_>>()
    };
    (1..len).fold(vec![vec![0]], |shorter, _| shorter.iter().flat_map(grow).collect())
}

/// By the chain rule, customer after customer: none of the blocked sampler's formulas.
fn joint<F: Collapsed>(family: &F, points: &F::Points, partition: &[u32]) -> f64 {
    let mut tables = vec![(0.0, family.empty_table()); partition.len()];
    let seat = |(row, &label): (usize, &u32)| {
        let (customer, (size, table)) = (F::customer(points, row), &mut tables[label as usize]);
        let weight = if *size > 0.0 { *size } else { ALPHA };
        let chance = weight * F::log_predictive(table, &customer).exp();
        F::seat(table, &customer, 1.0);
        *size += 1.0;
        chance
    };
    partition.iter().enumerate().map(seat).product()
}

/// A partition's number of blocks, one-hot, and whether each pair is together.
fn features(partition: &[u32]) -> Vec<f64> {
    let (len, last) = (partition.len(), *partition.iter().max().unwrap() as usize);
    let pairs = (0..len).flat_map(|i| (0..i).map(move |j| partition[i] == partition[j]));
    (0..len).map(|count| count == last).chain(pairs).map(f64::from).collect()
}

fn check<F: Collapsed>(kind: Move, family: F, points: &F::Points) {
    let all = partitions(points.len());
    let joints: Vec<f64> = all.iter().map(|partition| joint(&family, points, partition)).collect();
    let mut exact = vec![0.0; features(&all[0]).len()];
    for (partition, joint) in all.iter().zip(&joints) {
        let chance = joint / joints.iter().sum::<f64>();
        crate::linalg::add_scaled(&mut exact, chance, &features(partition));
    }

    let alpha = Concentration::new(Some(ALPHA), None).unwrap();
    let mut trial = Trial::new(kind, family, alpha, points, &all[0]);
    let (rng, mut batches) = (&mut Key::new(1).stream(), vec![vec![0.0; exact.len()]; BATCHES]);
    on_one_thread(|| {
        (0..BATCH).for_each(|index| trial.step(index, rng));
        for index in 0..BATCHES * BATCH {
            trial.step(index, rng);
            let seen = features(&trial.partition());
            crate::linalg::add_scaled(&mut batches[index / BATCH], 1.0 / BATCH as f64, &seen);
        }
    });
    for (feature, exact) in exact.into_iter().enumerate() {
        let (mean, error) = mean_and_error(batches.iter().map(|batch| batch[feature]));
        assert!(error < 0.012, "{kind:?} mixes too slowly to judge: ± {error}");
        assert!((mean - exact).abs() < MOST_Z * error, "{kind:?}: {mean} ± {error}, not {exact}");
    }
}

fn check_gaussian(kind: Move, likelihood: Likelihood) {
    let mut family = gaussian(likelihood, 2);
    let scale = match likelihood {
        Likelihood::Full => vec![1.5, 0.0, 0.4, 1.0],
        Likelihood::Diag => vec![1.5, 1.0],
        _ => vec![1.5; 2],
    };
    assert!(family.set_scale(3.5, scale));
    (family.mean, family.kappa, family.learned) = (vec![0.3, -0.2], 0.4, false);
    check(kind, family, &dense(&ROWS));
}

fn check_multinomial(kind: Move) {
    let counts = ndarray::array![[4, 1, 0], [3, 0, 1], [0, 0, 0], [0, 3, 2], [1, 1, 4]];
    let points = Sparse::of(&Data::from(counts), 0..5).unwrap();
    check(kind, Multinomial::new(vec![0.4, 1.0, 0.7], false), &points);
}

macro_rules! each_family {
    ($($name:ident: $kind:ident),*) => {$(
        mod $name {
            use super::*;

            #[test]
            fn full() {
                check_gaussian(Move::$kind, Likelihood::Full);
            }

            #[test]
            fn diag() {
                check_gaussian(Move::$kind, Likelihood::Diag);
            }

            #[test]
            fn spherical() {
                check_gaussian(Move::$kind, Likelihood::Spherical);
            }

            #[test]
            fn multinomial() {
                check_multinomial(Move::$kind);
            }
        }
    )*};
}

each_family!(
    sweep: Sweep,
    split_merge: SplitMerge,
    skipping: Skipping,
    together: Together,
    restaurant: Restaurant
);

#[test]
fn truncated() {
    check_gaussian(Move::Truncated, Likelihood::Full);
}

#[test]
fn sampled_split_merge() {
    check_gaussian(Move::SampledSplitMerge, Likelihood::Full);
}
