//! One pass that shares each point out among the atoms.

use serde::{Deserialize, Serialize};

use crate::family::{Family, Mixture, Shared, Tally, Totals};
use crate::linalg::add_scaled;
use crate::simd::{LANES, lanes_in};

/// A weight below this, relative to the point's best, is dropped. Any sharing gives a valid bound.
const NEGLIGIBLE: f32 = 2e-3;
/// Other atoms' weights this small have underflowed: nothing else can explain the point.
const UNEXPLAINED: f32 = 1e-30;

#[derive(Serialize, Deserialize)]
pub struct Soft {
    pub totals: Totals,
    pub entropy: f64,
    /// For each pair a > b, at a (a − 1) / 2 + b: the entropy that merging them would lose.
    pub mixing: Vec<f64>,
    /// For each atom: the log likelihood that removing it would lose.
    pub reliance: Vec<f64>,
}

impl Soft {
    /// `mixing` and `reliance` are left empty unless `detailed`.
    pub fn of<F: Family>(mixture: &Mixture<F>, points: &F::Points, detailed: bool) -> Self {
        let atoms = if detailed { mixture.len() } else { 0 };
        let (mut mixing, mut reliance) =
            (vec![0.0; atoms * atoms.saturating_sub(1) / 2], vec![0.0; atoms]);
        let (mut tally, mut entropy) = (Tally::new(&mixture.family, points, mixture.len()), 0.0);
        let information = |share: f32| f64::from(-share * share.ln());
        let (mut masks, mut rivals) = (Vec::new(), vec![Vec::new(); LANES]);
        mixture.scan(points, |block, scores| {
            scores.above(NEGLIGIBLE, &mut masks);
            let (mut seen, mut contested) = (0, 0);
            masks
                .iter()
                .for_each(|mask| (contested, seen) = (contested | seen & mask, seen | mask));
            for (atom, mask) in masks.iter().enumerate() {
                for lane in lanes_in(mask & contested) {
                    rivals[lane].push((atom, scores.atoms[atom][lane]));
                }
            }
            for (lane, row) in block.enumerate() {
                let (best, rest, rivals) =
                    (scores.best(lane), scores.rest[lane], &mut rivals[lane]);
                if detailed {
                    reliance[best] +=
                        if rest > UNEXPLAINED { f64::from((1.0 + rest.recip()).ln()) } else { 1e9 };
                }
                if rivals.is_empty() {
                    tally.add(best, row, 1.0);
                    continue;
                }
                let total: f32 = rivals.iter().map(|&(_, weight)| weight).sum();
                for (place, &(a, weight)) in rivals.iter().enumerate() {
                    let share = weight / total;
                    tally.add(a, row, share);
                    let own = information(share);
                    entropy += own;
                    if detailed {
                        reliance[a] -= if a == best { 0.0 } else { f64::from((1.0 - share).ln()) };
                        for &(b, other) in &rivals[..place] {
                            let other = other / total;
                            mixing[a * (a - 1) / 2 + b] +=
                                own + information(other) - information(share + other);
                        }
                    }
                }
            }
            rivals.iter_mut().for_each(Vec::clear);
        });
        Self { totals: tally.finish(), entropy, mixing, reliance }
    }

    pub fn of_all<F: Family>(mixture: &Mixture<F>, points: &Shared<F>, detailed: bool) -> Self {
        points.reduce(
            |_, points| Self::of(mixture, points, detailed),
            |mut left, right| {
                add_scaled(&mut left.mixing, 1.0, &right.mixing);
                add_scaled(&mut left.reliance, 1.0, &right.reliance);
                Self {
                    totals: left.totals.merge(right.totals),
                    entropy: left.entropy + right.entropy,
                    ..left
                }
            },
        )
    }
}
