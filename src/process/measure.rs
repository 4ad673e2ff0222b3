//! A draw from a Dirichlet process, made only as far as it is looked at.

use std::cell::RefCell;

use rand::Rng;
use rand_distr::Distribution;

use super::Sticks;
use crate::error::Result;
use crate::random::log_uniform;

/// A random distribution G ~ DP(α, G₀) over values of type `T`, with base distribution `B`.
///
/// G has infinitely many atoms, and each is made when a sample first lands on it. A measure is a
/// [`Distribution`], and so is a reference to one, so processes nest and can share a parent:
///
/// ```
/// use rand::{RngExt, SeedableRng};
/// use stickbreak::process::RandomMeasure;
///
/// let mut rng = rand_xoshiro::Xoshiro256PlusPlus::seed_from_u64(0);
/// let corpus = RandomMeasure::new(5.0, rand_distr::StandardNormal)?;
/// let document = RandomMeasure::new(1.0, &corpus)?;
/// let topic: f64 = rng.sample(&document);
/// assert_eq!(corpus.atoms()[0].0, topic);
/// # Ok::<(), stickbreak::Error>(())
/// ```
#[derive(Debug)]
pub struct RandomMeasure<T, B> {
    base: B,
    sticks: RefCell<Sticks>,
    atoms: RefCell<Vec<Atom<T>>>,
}

#[derive(Debug)]
struct Atom<T> {
    value: T,
    log_weight: f64,
    /// The mass of all later atoms.
    log_rest: f64,
}

impl<T: Clone, B: Distribution<T>> RandomMeasure<T, B> {
    /// A measure of which nothing is known yet. Refuses an `alpha` that is not finite and positive.
    pub fn new(alpha: f64, base: B) -> Result<Self> {
        Ok(Self { base, sticks: Sticks::new(alpha)?.into(), atoms: RefCell::default() })
    }

    /// The atoms met so far, in that order: each one's value and the logarithm of its weight.
    /// A discrete base can give several atoms the same value.
    pub fn atoms(&self) -> Vec<(T, f64)> {
        self.atoms.borrow().iter().map(|atom| (atom.value.clone(), atom.log_weight)).collect()
    }

    /// The logarithm of the mass of the atoms not yet met.
    pub fn log_rest(&self) -> f64 {
        self.sticks.borrow().log_rest()
    }
}

impl<T: Clone, B: Distribution<T>> Distribution<T> for RandomMeasure<T, B> {
    fn sample<R: Rng + ?Sized>(&self, mut rng: &mut R) -> T {
        let (mut sticks, mut atoms) = (self.sticks.borrow_mut(), self.atoms.borrow_mut());
        let place = log_uniform(&mut rng);
        let index = atoms.partition_point(|atom| atom.log_rest >= place);
        if index == atoms.len() {
            // An atom picked from the rest by its weight has the law of the next stick, so one
            // break is enough however large α is.
            let log_weight = sticks.break_off(&mut rng);
            let value = self.base.sample(rng);
            atoms.push(Atom { value, log_weight, log_rest: sticks.log_rest() });
        }
        atoms[index].value.clone()
    }
}
