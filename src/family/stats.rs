//! Sufficient statistics, and their accumulation over a pass.

use std::ops::{Deref, DerefMut};

use serde::{Deserialize, Serialize};

use super::Family;
use crate::data::Points;
use crate::linalg::add_scaled;

/// Sums over some points, laid out as their family likes; the first is the number of points.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Stats(pub Vec<f64>);

impl Stats {
    pub fn count(&self) -> f64 {
        self[0]
    }

    pub fn add(&mut self, factor: f64, other: &Self) {
        add_scaled(self, factor, other);
    }

    pub fn plus(&self, factor: f64, other: &Self) -> Self {
        let mut sum = self.clone();
        sum.add(factor, other);
        sum
    }

    pub fn scaled(&self, factor: f64) -> Self {
        Self(self.iter().map(|sum| sum * factor).collect())
    }

    /// The statistics of some rows.
    pub fn of<F: Family>(
        family: &F,
        points: &F::Points,
        rows: impl IntoIterator<Item = u32>,
    ) -> Self {
        let mut stats = family.empty();
        let rows: Vec<_> = rows.into_iter().map(|row| (row, 1.0)).collect();
        family.observe(points, &rows, &mut stats);
        stats
    }
}

impl Deref for Stats {
    type Target = [f64];

    fn deref(&self) -> &[f64] {
        &self.0
    }
}

impl DerefMut for Stats {
    fn deref_mut(&mut self) -> &mut [f64] {
        &mut self.0
    }
}

/// What a pass added to each atom, if anything.
#[derive(Default, Serialize, Deserialize)]
pub struct Totals(pub Vec<Option<Stats>>);

impl Totals {
    pub fn merge(mut self, other: Self) -> Self {
        self.0.resize(self.0.len().max(other.0.len()), None);
        for (mine, theirs) in self.0.iter_mut().zip(other.0) {
            match (mine.as_mut(), theirs) {
                (Some(mine), Some(theirs)) => mine.add(1.0, &theirs),
                (None, theirs) => *mine = theirs,
                (Some(_), None) => {}
            }
        }
        self
    }

    pub fn into_stats(mut self, family: &impl Family, atoms: usize) -> Vec<Stats> {
        self.0.resize(atoms, None);
        self.0.into_iter().map(|stats| stats.unwrap_or_else(|| family.empty())).collect()
    }
}

/// Collects rows by atom, and adds them up in batches while they are still in the cache.
pub struct Tally<'a, F: Family> {
    family: &'a F,
    points: &'a F::Points,
    /// (atom, row, weight), in the order given.
    pending: Vec<(u32, u32, f32)>,
    batch: usize,
    totals: Totals,
}

impl<'a, F: Family> Tally<'a, F> {
    pub fn new(family: &'a F, points: &'a F::Points, atoms: usize) -> Self {
        // The larger an atom's sums, the more rows it takes to pay for fetching them.
        let per_atom = (family.score_cost() / points.width()).clamp(16, 128);
        let batch = ((1 << 16) / points.width()).min(2048).max(per_atom * atoms);
        Self {
            family,
            points,
            batch,
            pending: Vec::with_capacity(256),
            totals: Totals(vec![None; atoms]),
        }
    }

    #[inline]
    pub fn add(&mut self, atom: usize, row: usize, weight: f32) {
        self.pending.push((atom as u32, row as u32, weight));
        if self.pending.len() >= self.batch {
            self.flush();
        }
    }

    /// Gives `row` a new label, and records the move if it is one.
    #[inline]
    pub fn relabel(&mut self, label: &mut u32, new: u32, row: usize) {
        if *label != new {
            self.add(*label as usize, row, -1.0);
            self.add(new as usize, row, 1.0);
            *label = new;
        }
    }

    pub fn finish(mut self) -> Totals {
        self.flush();
        self.totals
    }

    fn flush(&mut self) {
        // A counting sort by atom, after which `ends[atom]` is where its rows end.
        let mut ends = vec![0; self.totals.0.len() + 1];
        self.pending.iter().for_each(|&(atom, ..)| ends[atom as usize + 1] += 1);
        (1..ends.len()).for_each(|atom| ends[atom] += ends[atom - 1]);
        let mut rows = vec![(0, 0.0); self.pending.len()];
        for (atom, row, weight) in self.pending.drain(..) {
            rows[ends[atom as usize]] = (row, weight);
            ends[atom as usize] += 1;
        }
        let mut start = 0;
        for (total, end) in self.totals.0.iter_mut().zip(ends) {
            if end > start {
                let total = total.get_or_insert_with(|| self.family.empty());
                self.family.observe(self.points, &rows[start..end], total);
            }
            start = end;
        }
    }
}
