//! Fitting two atoms to the points of one.

use super::{STARVED, Soft};
use crate::family::{Family, Mixture, Stats, Tally, evidence};

/// Moves each of `centres` to the points nearest to it, `steps` times. Some may end up empty.
pub fn k_means<F: Family>(
    family: &F,
    points: &F::Points,
    mut centres: Vec<Stats>,
    steps: usize,
) -> Vec<Stats> {
    for _ in 0..steps {
        let mut tally = Tally::new(family, points, centres.len());
        Mixture::outline(family, &centres).scan(points, |block, scores| {
            block.enumerate().for_each(|(lane, row)| tally.add(scores.best(lane), row, 1.0));
        });
        centres = tally.finish().into_stats(family, centres.len());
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
