//! What a chain holds between sweeps.

use std::sync::Arc;

use rand::RngExt;
use statrs::function::gamma::ln_gamma;

use super::Concentration;
use super::skip::{Plan, Visits};
use crate::data::{Points, thin};
use crate::family::{Family, HEAVY_STATS, Shared, Stats, Tally, Totals, evidence};
use crate::parallel::{self, Chunks};
use crate::random::{Key, Stream};

/// A partition of the points, with the prior's learned parameters.
///
/// A label is a slot in `stats`. A slot with no points is free, and slots carry no meaning: no
/// step's probabilities depend on which atom has which.
pub struct State<F: Family> {
    pub family: F,
    pub alpha: Concentration,
    pub stats: Vec<Stats>,
    /// The number of points, and how many of them have missing cells.
    pub rows: usize,
    pub incomplete: usize,
    pub chunks: Chunks<Chunk<F::Points>>,
    pub plan: Option<Plan>,
}

pub struct Chunk<P> {
    /// Shared among the chains, unless there are missing cells for each to fill in its own way.
    pub points: Arc<P>,
    pub labels: Vec<u32>,
    pub visits: Option<Visits<P>>,
}

impl<F: Family> State<F> {
    /// A state with no labels yet: call [`label`](Self::label) before anything else.
    pub fn new(family: F, alpha: Concentration, points: &Shared<F>) -> Self {
        let sizes = |_, points: &Arc<F::Points>| (points.len(), points.incomplete().len());
        let (rows, incomplete) = points.reduce(sizes, |a, b| (a.0 + b.0, a.1 + b.1));
        let chunks = points.map(|_, points| Chunk {
            points: points.clone(),
            labels: Vec::new(),
            visits: None,
        });
        Self { family, alpha, stats: Vec::new(), rows, incomplete, chunks, plan: None }
    }

    /// Lets `label` set each chunk's labels, below `slots`, and counts the statistics afresh.
    pub fn label(&mut self, slots: usize, label: impl Fn(usize, &mut Chunk<F::Points>) + Sync) {
        let family = &self.family;
        let count = |index, chunk: &mut Chunk<F::Points>| {
            label(index, chunk);
            let mut tally = Tally::new(family, &chunk.points, slots);
            chunk
                .labels
                .iter()
                .enumerate()
                .for_each(|(row, &slot)| tally.add(slot as usize, row, 1.0));
            tally.finish()
        };
        self.stats = self.chunks.reduce_mut(count, Totals::merge).into_stats(family, slots);
        self.labels_changed();
    }

    /// Adds what a pass moved.
    pub fn apply(&mut self, moved: Totals) {
        for (slot, change) in moved.0.iter().enumerate() {
            let Some(change) = change else { continue };
            let stats = self.slot(slot);
            stats.add(1.0, change);
            if stats.count() == 0.0 {
                stats.fill(0.0);
            }
        }
        while self.stats.last().is_some_and(|stats| stats.count() == 0.0) {
            self.stats.pop();
        }
    }

    pub fn slot(&mut self, slot: usize) -> &mut Stats {
        if slot >= self.stats.len() {
            self.stats.resize(slot + 1, self.family.empty());
        }
        &mut self.stats[slot]
    }

    /// For a step that changes labels without keeping the lists of points away from home.
    pub fn labels_changed(&mut self) {
        self.plan.iter_mut().for_each(Plan::forget_labels);
    }

    pub fn occupied(&self) -> impl Iterator<Item = (usize, &Stats)> + Clone {
        self.stats.iter().enumerate().filter(|(_, stats)| stats.count() > 0.0)
    }

    pub fn occupied_stats(&self) -> Vec<Stats> {
        self.occupied().map(|(_, stats)| stats.clone()).collect()
    }

    pub fn free_slots(&self) -> impl Iterator<Item = usize> {
        (0..).filter(|&slot| self.stats.get(slot).is_none_or(|stats| stats.count() == 0.0))
    }

    /// Draws each occupied atom, in order, and the learned part of their prior.
    pub fn resample_atoms(&mut self, rng: &mut Stream) -> Vec<F::Atom> {
        let occupied: Vec<&Stats> = self.stats.iter().filter(|stats| stats.count() > 0.0).collect();
        self.family.resample(&occupied, rng)
    }

    /// The log density of the points and their partition.
    pub fn log_joint(&self) -> f64 {
        let (alpha, occupied) = (self.alpha.value, self.occupied().collect::<Vec<_>>());
        let heavy = occupied.len() * occupied[0].1.len() > 2 * HEAVY_STATS;
        let atoms =
            parallel::map(occupied.len(), heavy, |k| evidence(&self.family, alpha, occupied[k].1));
        atoms.iter().sum::<f64>() + ln_gamma(alpha) - ln_gamma(alpha + self.rows as f64)
    }

    /// The points, with this chain's stand-ins for missing cells.
    pub fn points(&self) -> Shared<F> {
        self.chunks.with(self.chunks.local.iter().map(|chunk| chunk.points.clone()).collect())
    }

    /// For each slot, a random share of its points.
    pub fn sample_each(&self, shares: &[f64], key: Key) -> Vec<F::Points> {
        let most = shares.iter().copied().fold(0.0, f64::max);
        let of_chunk = |index, chunk: &Chunk<F::Points>| {
            let (rng, mut rows) = (&mut key.with(index).stream(), vec![Vec::new(); shares.len()]);
            for (row, &slot) in (0..).zip(&chunk.labels).take_while(|_| most > 0.0) {
                if rng.random::<f64>() < shares[slot as usize] {
                    rows[slot as usize].push(row);
                }
            }
            rows.iter().map(|rows| chunk.points.select(rows)).collect()
        };
        let join = |a: Vec<F::Points>, b| a.into_iter().zip(b).map(|(a, b)| a.joined(b)).collect();
        self.chunks.reduce(of_chunk, join)
    }

    /// A random `share` of the points whose label is `wanted`.
    pub fn sample(&self, share: f64, wanted: impl Fn(u32) -> bool + Sync, key: Key) -> F::Points {
        let of_chunk = |index, chunk: &Chunk<F::Points>| {
            let rng = &mut key.with(index).stream();
            let rows = thin(chunk.labels.len(), share, rng)
                .filter(|&row| wanted(chunk.labels[row as usize]));
            chunk.points.select(&rows.collect::<Vec<_>>())
        };
        self.chunks.reduce(of_chunk, Points::joined)
    }
}
