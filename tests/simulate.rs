//! Simulated data follows the model that it is drawn from.

mod monte_carlo;

use monte_carlo::{assert_mean, seeded};
use proptest::prelude::*;
use stickbreak::Likelihood::{Diag, Full, Multinomial, Spherical};
use stickbreak::{Error, Likelihood, Model, Simulation, Weights, adjusted_rand};

fn truth(family: Likelihood, columns: usize, clusters: usize) -> Model {
    let weights = Weights::Fixed { clusters, skew: 3.0 };
    Simulation { family, columns, weights, separation: 6.0 }.model(0).unwrap()
}

fn rows_of(component: usize, labels: &[usize]) -> impl Iterator<Item = usize> {
    (0..labels.len()).filter(move |&row| labels[row] == component)
}

#[test]
fn points_have_the_weights_means_and_covariances_of_the_model() {
    for family in [Full, Diag, Spherical] {
        let model = truth(family, 3, 2);
        let (points, labels) = model.sample::<f64>(50_000, 1).unwrap();
        for (k, component) in model.components.iter().enumerate() {
            assert_mean(labels.iter().map(|&label| f64::from(label == k)), component.weight);
            let offset = |row, j: usize| points[[row, j]] - component.mean[j];
            for (i, j) in ndarray::indices((3, 3)) {
                let expected = match family {
                    Full => component.covariance[i][j],
                    _ => f64::from(i == j) * component.covariance[0][j],
                };
                assert_mean(rows_of(k, &labels).map(|row| offset(row, j)), 0.0);
                assert_mean(
                    rows_of(k, &labels).map(|row| offset(row, i) * offset(row, j)),
                    expected,
                );
            }
        }
    }
}

#[test]
fn constant_and_dependent_columns_stay_so() {
    let mut model = truth(Full, 4, 1);
    let loadings = [1e-6, 0.0, 3e9, 0.0];
    model.components[0].mean = vec![0.0, 7.0, 0.0, 0.0];
    model.components[0].covariance = loadings.map(|a| loadings.map(|b| a * b).to_vec()).to_vec();
    model.components[0].covariance[3][3] = 4.0;
    let (points, _) = model.sample::<f64>(10_000, 0).unwrap();
    assert!(points.outer_iter().all(|x| x[1] == 7.0 && (x[0] / 1e-6 - x[2] / 3e9).abs() < 1e-5));
    assert_mean(points.column(2).iter().map(|x| x * x), 9e18);
    assert_mean(points.column(3).iter().map(|x| x * x), 4.0);
}

#[test]
fn documents_have_the_length_asked_for_and_the_words_of_their_component() {
    let model = truth(Multinomial, 6, 2);
    let (counts, labels) = model.sample_documents(10_000, 25, 0).unwrap();
    assert!(counts.outer_iterator().all(|words| words.data().iter().sum::<f32>() == 25.0));
    let counts = counts.to_dense();
    for (k, word) in ndarray::indices((2, 6)) {
        let seen = rows_of(k, &labels).map(|row| counts[[row, word]].into());
        assert_mean(seen, 25.0 * model.components[k].mean[word]);
    }
    assert_eq!(model.sample_documents(3, 0, 0).unwrap().0.nnz(), 0);
}

#[test]
fn the_seed_decides_the_rows_and_the_threads_do_not() {
    let draw = |threads, seed| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| {
            let documents = truth(Multinomial, 50, 3).sample_documents(20_000, 5, seed).unwrap();
            (truth(Full, 2, 3).sample::<f32>(20_000, seed).unwrap(), documents)
        })
    };
    let (one, other) = (draw(1, 0), draw(1, 1));
    assert!(one == draw(3, 0));
    assert!(one.0 != other.0 && one.1 != other.1);
}

#[test]
fn process_weights_tie_two_points_as_often_as_the_restaurant() {
    let weights = Weights::Process { alpha: 2.0 };
    let simulation = Simulation { family: Spherical, columns: 1, weights, separation: 1.0 };
    let tie =
        |seed| simulation.model(seed).unwrap().components.iter().map(|c| c.weight.powi(2)).sum();
    assert_mean((0..2000).map(tie), 1.0 / 3.0);
}

#[test]
fn impossible_settings_are_named() {
    let usual = Simulation::default();
    let fixed = |clusters, skew| Simulation { weights: Weights::Fixed { clusters, skew }, ..usual };
    let process = |alpha| Simulation { weights: Weights::Process { alpha }, ..usual };
    for (field, simulation) in [
        ("columns", Simulation { columns: 0, ..usual }),
        ("columns", Simulation { columns: usize::MAX, ..usual }),
        ("separation", Simulation { separation: f64::NAN, ..usual }),
        ("clusters", fixed(0, 1.0)),
        ("clusters", fixed(usize::MAX, 1.0)),
        ("skew", fixed(2, 0.5)),
        ("alpha", process(0.0)),
        ("alpha", process(1e9)),
    ] {
        assert!(matches!(simulation.model(0), Err(Error::Setting { name, .. }) if name == field));
    }
    let too_many = truth(Full, 2, 2).sample::<f32>(usize::MAX, 0);
    assert!(matches!(too_many, Err(Error::Setting { name: "rows", .. })));
}

#[test]
fn unusable_models_are_refused() {
    let flaws: [fn(&mut Model); 6] = [
        |model| model.components.clear(),
        |model| model.components[0].weight = -1.0,
        |model| model.components[0].mean.clear(),
        |model| model.components[0].covariance[1].clear(),
        |model| model.components[0].covariance = vec![vec![1.0, 2.0], vec![2.0, 1.0]],
        |model| model.family = Multinomial,
    ];
    for flaw in flaws {
        let mut model = truth(Full, 2, 2);
        flaw(&mut model);
        assert!(matches!(model.sample::<f64>(5, 0), Err(Error::Invalid(_))));
    }
    assert!(truth(Diag, 2, 2).sample_documents(5, 5, 0).is_err());
}

#[test]
fn adjusted_rand_has_its_known_values() {
    assert!(
        (adjusted_rand(&[0, 0, 1, 2], &["a", "a", "b", "b"]).unwrap() - 4.0 / 7.0).abs() < 1e-12
    );
    assert!((adjusted_rand(&[0, 0, 1, 1], &[0, 1, 0, 1]).unwrap() + 0.5).abs() < 1e-12);
    assert_eq!(adjusted_rand(&[0, 0, 0], &[0, 1, 2]).unwrap(), 0.0);
    assert!(adjusted_rand(&[0, 0], &[0]).is_err());
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn adjusted_rand_ignores_names_and_order(rows in prop::collection::vec((0..4, 0..4), 0..30)) {
        let (a, b): (Vec<i32>, Vec<i32>) = rows.into_iter().unzip();
        let renamed: Vec<i32> = a.iter().map(|label| 9 - label).collect();
        prop_assert_eq!(adjusted_rand(&a, &renamed)?, 1.0);
        prop_assert_eq!(adjusted_rand(&a, &b)?, adjusted_rand(&b, &renamed)?);
        prop_assert!((-0.51..=1.0).contains(&adjusted_rand(&a, &b)?));
    }

    #[test]
    fn a_truth_has_the_skew_and_separation_asked_for(
        columns in 1..6_usize, clusters in 2..12_usize, skew in 1.0..1e4, separation in 0.0..20.0, seed: u64,
    ) {
        let weights = Weights::Fixed { clusters, skew };
        let parts = Simulation { family: Full, columns, weights, separation }.model(seed)?.components;
        prop_assert!((parts.iter().map(|part| part.weight).sum::<f64>() - 1.0).abs() < 1e-12);
        prop_assert!((parts[0].weight / parts[clusters - 1].weight / skew - 1.0).abs() < 1e-12);
        let distances = (0..clusters).flat_map(|a| (0..a).map(move |b| (a, b))).map(|(a, b)| {
            parts[a].mean.iter().zip(&parts[b].mean).map(|(x, y)| (x - y).powi(2)).sum::<f64>().sqrt()
        });
        prop_assert!((distances.fold(f64::MAX, f64::min) - separation).abs() < 1e-9);
    }
}
