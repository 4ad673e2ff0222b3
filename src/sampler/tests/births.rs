//! A birth on large data has a chance that f32 cannot add to 1, and that no simulation could count.

use std::convert::Infallible;

use super::*;
use crate::family::Mixture;
use crate::sampler::draw_atoms;

/// A stream of given numbers.
struct Script(std::array::IntoIter<u64, 2>);

impl rand::TryRng for Script {
    type Error = Infallible;

    fn try_next_u64(&mut self) -> Result<u64, Infallible> {
        Ok(self.0.next().expect("at most two draws"))
    }

    fn try_next_u32(&mut self) -> Result<u32, Infallible> {
        self.try_next_u64().map(|bits| (bits >> 32) as u32)
    }

    fn try_fill_bytes(&mut self, _: &mut [u8]) -> Result<(), Infallible> {
        unreachable!("labels are drawn from whole numbers")
    }
}

/// The share of all 64-bit numbers that pass `test`, which must pass the low ones only.
fn share_passing(test: impl Fn(u64) -> bool) -> f64 {
    let keep = |below: u64, bit: u64| if test(below | bit) { below | bit } else { below };
    (0..64).rev().map(|place| 1 << place).fold(0, keep) as f64 / 2f64.powi(64)
}

#[test]
fn a_birth_of_one_in_a_billion_happens_at_that_rate() {
    let (family, points) = (gaussian(Likelihood::Full, 2), dense(&[[0.7, -1.1]]));
    let atom = family.estimate(&family.empty());
    for weights in [vec![1.0 - 1e-9, 1e-9], vec![0.999, 0.001 - 1e-9, 1e-9]] {
        let (birth, logarithms) = (weights.len() - 1, weights.iter().map(|w: &f64| w.ln()));
        let mixture = Mixture::new(&family, vec![atom.clone(); birth + 1], logarithms.collect());
        let mut rate = 0.0;
        mixture.scan(&points, |_, scores| {
            let label = |numbers: [u64; 2]| {
                draw_atoms(scores, 1, &mut Script(numbers.into_iter()))[0] as usize
            };
            let leaves = share_passing(|first| label([first, 0]) != 0);
            rate = leaves * share_passing(|second| label([0, !second]) == birth);
        });
        assert!((rate / 1e-9 - 1.0).abs() < 1e-5, "{rate}");
    }
}
