//! The proposal of two weighted atoms to stand in for one.
//!
//! It is built from the union of their points alone, never from how the union is now divided, so a
//! split and the merge that undoes it see the same one.

use rand::RngExt;
use statrs::function::beta::ln_beta;

use crate::family::{Family, Matcher, Mixture, Stats};
use crate::random::{Stream, log_beta, log_sum_exp};

/// An even mixture of two parts. One centres on a two-atom fit, and finds true splits. The other
/// draws one atom loosely and the second to make up the union's moments, and so covers the many
/// ways in which two atoms can be copies of one cluster.
pub struct Proposal<'a, F: Family> {
    pub family: &'a F,
    pub union: &'a Stats,
    pub fitted: &'a [Stats],
}

impl<F: Family> Proposal<'_, F> {
    pub fn draw(&self, rng: &mut Stream) -> Mixture<F> {
        let (family, [a, b]) = (self.family, [&self.fitted[0], &self.fitted[1]]);
        if rng.random() {
            let log_weights = log_beta(a.count() + 1.0, b.count() + 1.0, rng);
            return Mixture::new(
                family,
                vec![family.draw(a, rng), family.draw(b, rng)],
                log_weights.into(),
            );
        }
        let mut log_weights = log_beta(1.0, 1.0, rng);
        let looseness = self.loosenesses();
        let first =
            family.draw(&self.union.scaled(looseness[rng.random_range(0..looseness.len())]), rng);
        let second = family.draw(&self.remainder(&first, log_weights[0]), rng);
        let mut atoms = vec![first, second];
        if rng.random() {
            atoms.reverse();
            log_weights.reverse();
        }
        Mixture::new(family, atoms, log_weights.into())
    }

    /// The log density of `pair`, less the log prior density of its atoms, which cancels.
    pub fn log_density(&self, pair: &Mixture<F>, matcher: &Matcher) -> f64 {
        let posterior = |atom, stats: &Stats| {
            matcher.log_likelihood(atom, stats) - self.family.log_marginal(stats)
        };
        let (a, b) = (self.fitted[0].count(), self.fitted[1].count());
        let weights = a * pair.log_weights[0] + b * pair.log_weights[1] - ln_beta(a + 1.0, b + 1.0);
        let fitted = weights + posterior(0, &self.fitted[0]) + posterior(1, &self.fitted[1]);

        let scale =
            |looseness: f64| (looseness, self.family.log_marginal(&self.union.scaled(looseness)));
        let scales: Vec<(f64, f64)> = self.loosenesses().into_iter().map(scale).collect();
        let mut parts = vec![fitted];
        for first in 0..2 {
            let second =
                posterior(1 - first, &self.remainder(&pair.atoms[first], pair.log_weights[first]));
            let (whole, choice) =
                (matcher.log_likelihood(first, self.union), (2.0 * scales.len() as f64).ln());
            parts.extend(
                scales
                    .iter()
                    .map(|(looseness, marginal)| looseness * whole - marginal + second - choice),
            );
        }
        log_sum_exp(&parts) - std::f64::consts::LN_2
    }

    /// Shares of the union's statistics: all of them, a quarter, and so on down to one point's worth.
    fn loosenesses(&self) -> Vec<f64> {
        let least = self.union.count().recip();
        std::iter::successors(Some(1.0), |&share| (share > least).then(|| least.max(share / 4.0)))
            .collect()
    }

    fn remainder(&self, first: &F::Atom, log_weight: f64) -> Stats {
        self.family.remainder(self.union, first, log_weight.exp()).scaled(-log_weight.exp_m1())
    }
}
