//! Greedy splits and merges on a sample, judged by the evidence.

use rand::RngExt;

use super::in_chunks;
use crate::data::Points;
use crate::em::{Candidate, Halves, k_means};
use crate::family::{Family, Mixture, Shared, Stats};
use crate::parallel;
use crate::progress::Monitor;
use crate::random::{Key, Stream, categorical};
use crate::sampler::impute_all;

const MOST_ROUNDS: usize = 12;
/// Past this many atoms, and this many numbers in their statistics, a round of splits must improve
/// the score by `LEAST_GAIN` of itself for another to follow.
const COSTLY: (usize, usize) = (32, 1 << 18);
const LEAST_GAIN: f64 = 0.01;
/// The search from above starts with this many atoms per thousand points, roughly...
const SEEDS_PER_THOUSAND: usize = 12;
/// ...unless a pass would then take more multiply-adds than this.
const MOST_SEEDED_WORK: usize = 1 << 29;

/// Improves `found` on a new sample, from both ends: splitting alone stalls where no single split
/// pays, and merging alone where there are too few atoms.
pub fn improve<F: Family>(
    found: Candidate<F>,
    sample: &F::Points,
    rng: &mut Stream,
    monitor: &Monitor,
) -> Candidate<F> {
    let (points, before) = (in_chunks(&found.family, sample), found.stats.len());
    let search = |found, rng: &mut Stream| {
        let mut search = Search { found, points: points.map(|_, points| points.clone()), monitor };
        search.run(rng);
        search.found
    };
    let seeded = |seeds: usize, rng: &mut Stream| {
        let (family, alpha) = (&found.family, found.alpha);
        let stats = k_means(family, sample, &spread_seeds(family, sample, seeds, rng), 4);
        Candidate::new(family.clone(), alpha, stats)
    };
    let below = search(if before == 0 { seeded(1, rng) } else { found.clone() }, rng);

    let rows = sample.len();
    let work = rows * (found.family.score_cost() + 30) + 500 * below.stats[0].len();
    let wanted = (rows * SEEDS_PER_THOUSAND / 1000).max(48);
    let seeds = wanted
        .min((MOST_SEEDED_WORK / work).max(12 + below.stats.len().min(36)))
        .min((rows / 10).max(4));
    // A larger sample that shows no more atoms has shown them all.
    if !has_grown(before, below.stats.len()) || (before > 0 && seeds < 2 * below.stats.len()) {
        return below;
    }
    let above = search(seeded(seeds.min(rows), rng), rng);
    if above.score() > below.score() { above } else { below }
}

pub fn has_grown(before: usize, after: usize) -> bool {
    10 * after > 11 * before
}

/// Single points, each picked in proportion to its distance from those before it.
fn spread_seeds<F: Family>(
    family: &F,
    points: &F::Points,
    count: usize,
    rng: &mut Stream,
) -> F::Points {
    let (family, mut seeds) = (&family.rough(), vec![rng.random_range(0..points.len()) as u32]);
    let mut nearness = vec![f64::MIN; points.len()];
    while seeds.len() < count {
        let last = Stats::of(family, points, seeds.last().copied());
        Mixture::outline(family, &[last]).scan(points, |block, scores| {
            for (lane, near) in nearness[block].iter_mut().enumerate() {
                *near = near.max(scores.base[lane] + f64::from(scores.top[lane]));
            }
        });
        let nearest = nearness.iter().copied().fold(f64::MIN, f64::max);
        seeds.push(categorical(nearness.iter().map(|near| nearest - near), rng) as u32);
    }
    points.select(&seeds)
}

/// The best of a few tries at splitting `points`, if the evidence is for it.
pub fn split<F: Family>(
    family: &F,
    alpha: f64,
    points: &F::Points,
    rng: &mut Stream,
) -> Option<Vec<Stats>> {
    if points.len() < 2 {
        return None;
    }
    let fit = |start, steps| Halves::fit(family, alpha, points, start, steps);
    let tries =
        (0..2).map(|_| fit(k_means(family, points, &spread_seeds(family, points, 2, rng), 3), 2));
    let mut best = tries.max_by(|a, b| a.gain.total_cmp(&b.gain))?;
    // Go on for as long as, at the present rate, the split could soon pay.
    for _ in 0..4 {
        if best.gain > 0.0 {
            break;
        }
        let before = best.gain;
        best = fit(best.stats, 3);
        let hopeful = best.gain + 2.0 * (best.gain - before) > 0.0;
        if !hopeful {
            break;
        }
    }
    (best.gain > 0.0).then_some(best.stats)
}

struct Search<'a, F: Family> {
    found: Candidate<F>,
    points: Shared<F>,
    monitor: &'a Monitor<'a>,
}

impl<F: Family> Search<'_, F> {
    fn run(&mut self, rng: &mut Stream) {
        self.found.tune();
        self.settle(rng);
        self.shrink();
        for _ in 0..MOST_ROUNDS {
            let (atoms, score) = (self.found.stats.len(), self.found.score());
            if self.monitor.is_stopped() || !self.grow(rng) {
                break;
            }
            self.settle(rng);
            self.shrink();
            let is_costly =
                self.found.stats.len() > COSTLY.0.max(COSTLY.1 / self.found.stats[0].len());
            let is_slight = self.found.score() - score < LEAST_GAIN * score.abs();
            if self.found.stats.len() <= atoms || (is_costly && is_slight) {
                break;
            }
        }
    }

    /// Brings the missing cells, the atoms and the prior into line with each other.
    fn settle(&mut self, rng: &mut Stream) {
        let incomplete = self.points.local.iter().any(|points| !points.incomplete().is_empty());
        for _ in 0..if incomplete { 4 } else { 1 } {
            if incomplete {
                self.draw_labels(rng);
            }
            self.found.step(&self.points, 1);
            self.found.tune();
        }
    }

    fn draw_labels(&mut self, rng: &mut Stream) -> Vec<Vec<u32>> {
        let (mixture, key) = (self.found.mixture(), Key::draw(rng));
        let draw = |index, points: &mut _| {
            vec![impute_all(&mixture, points, &mut key.with(index).stream()).0]
        };
        self.points.reduce_mut(draw, parallel::concatenate)
    }

    /// Splits each atom whose points the evidence would rather see in two.
    fn grow(&mut self, rng: &mut Stream) -> bool {
        let labels = self.draw_labels(rng);
        let Candidate { family, alpha, stats, .. } = &self.found;
        let mut members = vec![self.points.local[0].emptied(); stats.len()];
        for (points, labels) in self.points.local.iter().zip(labels) {
            let mut rows = vec![Vec::new(); stats.len()];
            (0..).zip(labels).for_each(|(row, atom)| rows[atom as usize].push(row));
            members.iter_mut().zip(rows).for_each(|(members, rows)| members.append(points, &rows));
        }
        let key = Key::draw(rng);
        let halves = parallel::map(stats.len(), true, |k| {
            split(family, *alpha, &members[k], &mut key.with(k).stream())
        });
        let grown = halves.iter().any(Option::is_some);
        self.found.stats = halves
            .into_iter()
            .zip(stats)
            .flat_map(|(halves, whole)| halves.unwrap_or_else(|| vec![whole.clone()]))
            .collect();
        grown
    }

    /// Makes every cut that pays at once, and then those that pay after a few EM steps.
    fn shrink(&mut self) {
        while !self.monitor.is_stopped() {
            let mut cuts = self.found.cuts(&self.points);
            let sure = cuts.partition_point(|cut| cut.gain > 0.0);
            if sure > 0 {
                self.found.cut(&cuts[..sure]);
                self.found.tune();
                continue;
            }
            cuts.retain(|cut| cut.gain > -0.15 * cut.size - 3.0);
            if !self.try_cuts(cuts) {
                break;
            }
        }
    }

    fn try_cuts(&mut self, mut cuts: Vec<crate::em::Cut>) -> bool {
        const STEPS: usize = 4;
        if cuts.is_empty() {
            return false;
        }
        let before = self.found.clone();
        self.found.step(&self.points, STEPS);
        let to_beat = self.found.score();
        while !cuts.is_empty() {
            let mut trial = before.clone();
            trial.cut(&cuts);
            trial.step(&self.points, STEPS);
            if trial.score() > to_beat {
                self.found = trial;
                return true;
            }
            cuts.truncate(if cuts.len() > 1 { cuts.len().div_ceil(3) } else { 0 });
        }
        false
    }
}
