//! The Pólya urn of a table of documents.

use statrs::function::gamma::ln_gamma;

use super::Collapsed;
use crate::data::Sparse;
use crate::family::{Family, Multinomial};

#[derive(Clone)]
pub struct Urn {
    balls: Vec<f64>,
    total: f64,
}

impl Collapsed for Multinomial {
    type Table = Urn;
    type Customer = Vec<(usize, f64)>;

    fn customer(points: &Sparse, row: usize) -> Self::Customer {
        points.row(row).iter().map(|&(word, count)| (word as usize, count.into())).collect()
    }

    fn empty_table(&self) -> Urn {
        let balls: Vec<f64> = self.posterior(&self.empty()).collect();
        Urn { total: balls.iter().sum(), balls }
    }

    fn seat(urn: &mut Urn, customer: &Self::Customer, sign: f64) {
        for &(word, count) in customer {
            urn.balls[word] += sign * count;
            urn.total += sign * count;
        }
    }

    fn log_predictive(urn: &mut Urn, customer: &Self::Customer) -> f64 {
        let draws = |balls: f64, count: f64| {
            if count == 1.0 { balls.ln() } else { ln_gamma(balls + count) - ln_gamma(balls) }
        };
        let words: f64 = customer.iter().map(|&(word, count)| draws(urn.balls[word], count)).sum();
        words - draws(urn.total, customer.iter().map(|&(_, count)| count).sum())
    }

    fn learned_parameters(&self) -> usize {
        self.learned.into()
    }

    fn nudged(&self, _: usize, step: f64) -> Option<Self> {
        let mut other = self.clone();
        other.strength *= step.exp();
        Some(other)
    }
}
