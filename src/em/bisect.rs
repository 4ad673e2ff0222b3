//! Fitting two atoms to the points of one.

use super::{STARVED, Soft};
use crate::data::Points;
use crate::family::{Family, Mixture, Stats, Tally, evidence};

/// Moves each of `seeds` to the points nearest to it, `steps` times. Some may end up with none.
pub fn k_means<F: Family>(
    family: &F,
    points: &F::Points,
    seeds: &F::Points,
    steps: usize,
) -> Vec<Stats> {
    let rough = family.rough();
    let mut centres: Vec<_> =
        (0..seeds.len() as u32).map(|row| Stats::of(&rough, seeds, [row])).collect();
    for left in (0..steps).rev() {
        let counter = if left == 0 { family } else { &rough };
        let mut tally = Tally::new(counter, points, centres.len());
        Mixture::outline(&rough, &centres).scan(points, |block, scores| {
            block.enumerate().for_each(|(lane, row)| tally.add(scores.best(lane), row, 1.0));
        });
        centres = tally.finish().into_stats(counter, centres.len());
    }
    centres
}

pub struct Halves {
    pub stats: Vec<Stats>,
    /// The evidence for the two over their union.
    pub gain: f64,
}

impl Halves {
    /// Takes up to `steps` EM steps from two starting atoms.
    pub fn fit<F: Family>(
        family: &F,
        alpha: f64,
        points: &F::Points,
        mut stats: Vec<Stats>,
        steps: usize,
    ) -> Self {
        let starved = |stats: &[Stats]| stats.iter().any(|half| half.count() < STARVED);
        let mut entropy = 0.0;
        for _ in 0..steps {
            if starved(&stats) {
                break;
            }
            let soft = Soft::of(&Mixture::estimate(family, &stats), points, false);
            (stats, entropy) = (soft.totals.into_stats(family, 2), soft.entropy);
        }
        if starved(&stats) {
            return Self { stats, gain: f64::NEG_INFINITY };
        }
        let evidence = |stats: &Stats| evidence(family, alpha, stats);
        let gain = evidence(&stats[0]) + evidence(&stats[1]) + entropy
            - evidence(&stats[0].plus(1.0, &stats[1]));
        Self { stats, gain }
    }
}
