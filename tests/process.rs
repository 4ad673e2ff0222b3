//! The laws of the Dirichlet process, checked on its public constructions.

mod monte_carlo;

use std::collections::BTreeMap;

use monte_carlo::{assert_mean, seeded};
use proptest::prelude::*;
use rand::distr::StandardUniform;
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use stickbreak::process::{Dirichlet, RandomMeasure, Restaurant, Sticks};

const TRIALS: usize = 40_000;

fn stream(seed: u64) -> Xoshiro256PlusPlus {
    Xoshiro256PlusPlus::seed_from_u64(seed)
}

/// Renames the labels in order of first appearance.
fn partition<T: PartialEq + Copy>(labels: &[T]) -> Vec<usize> {
    let mut seen = Vec::new();
    let rename = |label: &T| {
        seen.iter().position(|other| other == label).unwrap_or_else(|| {
            seen.push(*label);
            seen.len() - 1
        })
    };
    labels.iter().map(rename).collect()
}

/// G([0, 0.3)) for one G ~ DP(α, uniform), with the mass not yet met at its expectation.
fn mass_below(alpha: f64, samples: usize, rng: &mut Xoshiro256PlusPlus) -> f64 {
    let measure = RandomMeasure::<f64, _>::new(alpha, StandardUniform).unwrap();
    for _ in 0..samples {
        rng.sample(&measure);
    }
    let met: f64 =
        measure.atoms().iter().filter(|atom| atom.0 < 0.3).map(|atom| atom.1.exp()).sum();
    met + 0.3 * measure.log_rest().exp()
}

#[test]
fn dirichlet_moments_hold_even_for_tiny_shapes() {
    let rng = &mut stream(0);
    for shapes in [vec![2.0, 0.5, 7.0], vec![1e-4, 3e-4]] {
        let (a, total) = (shapes[0], shapes.iter().sum::<f64>());
        let dirichlet = Dirichlet::new(shapes).unwrap();
        let first: Vec<f64> = (0..TRIALS).map(|_| dirichlet.log_weights(rng)[0]).collect();
        assert!(first.iter().all(|log_weight| log_weight.is_finite()));
        assert_mean(first.iter().map(|w| w.exp()), a / total);
        assert_mean(first.iter().map(|w| (2.0 * w).exp()), a * (a + 1.0) / (total * (total + 1.0)));
    }
}

#[test]
fn sticks_shrink_geometrically_on_average() {
    let rng = &mut stream(1);
    for (alpha, earlier) in [(0.5, 0), (0.5, 2), (10.0, 5), (1e20, 1)] {
        let weight = |_| {
            let mut sticks = Sticks::new(alpha).unwrap();
            (0..=earlier).fold(0.0, |_, _| sticks.break_off(rng).exp())
        };
        assert_mean((0..TRIALS).map(weight), (alpha / (1.0 + alpha)).powi(earlier) / (1.0 + alpha));
    }
}

#[test]
fn a_measure_has_the_base_as_its_mean_and_a_beta_variance() {
    let rng = &mut stream(2);
    for alpha in [0.3, 3.0] {
        let masses: Vec<f64> = (0..TRIALS).map(|_| mass_below(alpha, 200, rng)).collect();
        assert_mean(masses.iter().copied(), 0.3);
        assert_mean(masses.iter().map(|mass| (mass - 0.3).powi(2)), 0.3 * 0.7 / (1.0 + alpha));
    }
}

#[test]
fn a_measure_tends_to_one_atom_as_alpha_vanishes() {
    let rng = &mut stream(3);
    let measure = RandomMeasure::<f64, _>::new(1e-9, StandardUniform).unwrap();
    let first = rng.sample(&measure);
    assert!((0..TRIALS).all(|_| rng.sample(&measure) == first));
    assert_eq!(measure.atoms(), [(first, 0.0)]);
}

#[test]
fn a_measure_tends_to_its_base_as_alpha_grows() {
    let rng = &mut stream(4);
    let measure = RandomMeasure::<f64, _>::new(1e15, StandardUniform).unwrap();
    let values: Vec<f64> = (0..TRIALS).map(|_| rng.sample(&measure)).collect();
    assert_eq!(measure.atoms().len(), TRIALS);
    for cut in [0.1, 0.5, 0.8] {
        assert_mean(values.iter().map(|&value| f64::from(value < cut)), cut);
    }
}

#[test]
fn nested_measures_share_the_atoms_of_their_parent() {
    let (rng, top, below) = (&mut stream(5), 2.0, 3.0);
    let trial = |_| {
        let parent = RandomMeasure::<u64, _>::new(top, StandardUniform).unwrap();
        let [left, right] = [(); 2].map(|()| RandomMeasure::new(below, &parent).unwrap());
        let value = rng.sample(&left);
        (rng.sample(&left) == value, rng.sample(&right) == value)
    };
    let ties: Vec<(bool, bool)> = (0..TRIALS).map(trial).collect();
    let in_parent = 1.0 / (1.0 + top);
    assert_mean(ties.iter().map(|tie| tie.0.into()), (1.0 + below * in_parent) / (1.0 + below));
    assert_mean(ties.iter().map(|tie| tie.1.into()), in_parent);
}

#[test]
fn sticks_restaurant_and_measure_give_one_law_of_partitions() {
    let (rng, alpha) = (&mut stream(6), 1.7);
    let mut law = BTreeMap::new();
    let mut draws = [(); 3].map(|()| Vec::new());
    for _ in 0..TRIALS {
        let mut restaurant = Restaurant::new(alpha).unwrap();
        draws[0].push([(); 4].map(|()| restaurant.seat(rng)).to_vec());
        law.insert(restaurant.seating().to_vec(), restaurant.log_probability().exp());

        let mut sticks = Sticks::new(alpha).unwrap();
        let mut end = 0.0;
        let ends = [(); 80].map(|()| {
            end += sticks.break_off(rng).exp();
            end
        });
        let places = rng.random::<[f64; 4]>();
        draws[1].push(partition(&places.map(|place| ends.partition_point(|&end| end < place))));

        let measure = RandomMeasure::<u64, _>::new(alpha, StandardUniform).unwrap();
        draws[2].push(partition(&[(); 4].map(|()| rng.sample(&measure))));
    }
    assert_eq!(law.len(), 15, "four customers have fifteen partitions");
    assert!((law.values().sum::<f64>() - 1.0).abs() < 1e-12);
    for (seating, &probability) in &law {
        for draws in &draws {
            assert_mean(draws.iter().map(|draw| f64::from(draw == seating)), probability);
        }
    }
}

#[test]
fn impossible_parameters_are_refused() {
    for bad in [0.0, -1.0, f64::NAN, f64::INFINITY] {
        assert!(Sticks::new(bad).unwrap_err().to_string().starts_with("alpha: "));
        assert!(Restaurant::new(bad).is_err());
        assert!(RandomMeasure::<f64, _>::new(bad, StandardUniform).is_err());
        assert!(Dirichlet::new(vec![1.0, bad]).is_err());
    }
    assert!(Dirichlet::new(Vec::new()).is_err());
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn the_pieces_and_the_rest_make_a_whole(power in -300.0..300.0_f64, seed: u64) {
        let (mut sticks, rng) = (Sticks::new(10_f64.powf(power))?, &mut stream(seed));
        let pieces = [(); 30].map(|()| sticks.break_off(rng));
        prop_assert!(pieces.iter().all(|piece| piece.is_finite()));
        let whole = pieces.map(f64::exp).iter().sum::<f64>() + sticks.log_rest().exp();
        prop_assert!((whole - 1.0).abs() < 1e-12);
    }

    #[test]
    fn ewens_formula_is_the_product_of_the_choices(power in -20.0..20.0_f64, seed: u64) {
        let alpha = 10_f64.powf(power);
        let (mut restaurant, rng, mut expected) = (Restaurant::new(alpha)?, &mut stream(seed), 0.0);
        for seated in 0..50 {
            let table = restaurant.seat(rng);
            let company = restaurant.sizes()[table] - 1;
            let weight = if company == 0 { alpha } else { company as f64 };
            expected += (weight / (alpha + f64::from(seated))).ln();
        }
        prop_assert!((restaurant.log_probability() - expected).abs() < 1e-7);
    }
}
