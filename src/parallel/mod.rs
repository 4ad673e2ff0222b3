//! Mapping over chunks of points and reducing in a fixed order: the only place where the samplers
//! meet threads or ranks.
//!
//! Every rank runs the same program on the same small state. Only passes over the points are
//! shared out, and each reduces along one binary tree over the chunks, so that no result depends
//! on the number of threads or ranks.

#[cfg(feature = "mpi")]
mod mpi;
mod world;

use std::ops::Range;

use rayon::prelude::*;
use serde::Serialize;
use serde::de::DeserializeOwned;
pub use world::{Traffic, World};

/// What a pass may return: it can cross to another thread or rank.
pub trait Message: Send + Serialize + DeserializeOwned {}
impl<T: Send + Serialize + DeserializeOwned> Message for T {}

/// Rows in a chunk. Each chunk's reply has a cost, so very wide data gets longer chunks, as does
/// data that has plenty of them.
fn chunk_rows(rows: usize, columns: usize) -> usize {
    const LEAST: usize = 16_384;
    LEAST * columns.div_ceil(LEAST).max((rows / LEAST / 128).clamp(1, 4))
}

/// One value per chunk of the rows; this rank holds a contiguous run of them.
pub struct Chunks<C> {
    world: World,
    total: usize,
    first: usize,
    pub local: Vec<C>,
}

impl Chunks<Range<usize>> {
    /// Each chunk's rows, counted from the start of this rank's share.
    pub fn of_rows(world: &World, total_rows: usize, columns: usize) -> Self {
        let (share, step) = (world.share(total_rows, columns), chunk_rows(total_rows, columns));
        let local =
            (0..share.len()).step_by(step).map(|start| start..share.len().min(start + step));
        let (total, first) = (total_rows.div_ceil(step), share.start.div_ceil(step));
        Self { world: world.clone(), total, first, local: local.collect() }
    }
}

impl<C: Send + Sync> Chunks<C> {
    /// Chunks that this rank works on by itself.
    pub fn alone(local: Vec<C>) -> Self {
        Self { world: World::default(), total: local.len(), first: 0, local }
    }

    pub fn world(&self) -> &World {
        &self.world
    }

    /// The indices of this rank's chunks.
    pub fn held(&self) -> Range<usize> {
        self.first..self.first + self.local.len()
    }

    /// The same chunks, holding other values.
    pub fn with<D>(&self, local: Vec<D>) -> Chunks<D> {
        Chunks { world: self.world.clone(), total: self.total, first: self.first, local }
    }

    pub fn map<D: Send>(&self, map: impl Fn(usize, &C) -> D + Sync) -> Chunks<D> {
        self.with(self.held().into_par_iter().zip(&self.local).map(|(i, c)| map(i, c)).collect())
    }

    pub fn update(&mut self, update: impl Fn(usize, &mut C) + Sync) {
        self.held().into_par_iter().zip(&mut self.local).for_each(|(i, chunk)| update(i, chunk));
    }

    /// Maps every chunk, given its index, and merges the results from left to right.
    pub fn reduce<T: Message>(
        &self,
        map: impl Fn(usize, &C) -> T + Sync,
        merge: impl Fn(T, T) -> T + Sync,
    ) -> T {
        self.with(self.local.iter().collect()).reduce_mut(|i, chunk| map(i, chunk), merge)
    }

    pub fn reduce_mut<T: Message>(
        &mut self,
        map: impl Fn(usize, &mut C) -> T + Sync,
        merge: impl Fn(T, T) -> T + Sync,
    ) -> T {
        let mut subtrees = Vec::new();
        cover(0..self.total, &self.held(), &mut subtrees);
        let reduced: Vec<(usize, T)> = subtrees
            .into_iter()
            .map(|tree| {
                let chunks = &mut self.local[tree.start - self.first..tree.end - self.first];
                (tree.len(), reduce_tree(tree.start, chunks, &map, &merge))
            })
            .collect();
        let mut all = self.world.exchange(reduced).into_iter().flatten().peekable();
        assemble(self.total, &mut all, &merge)
    }
}

fn reduce_tree<C: Send, T: Send>(
    first: usize,
    chunks: &mut [C],
    map: &(impl Fn(usize, &mut C) -> T + Sync),
    merge: &(impl Fn(T, T) -> T + Sync),
) -> T {
    if let [chunk] = chunks {
        return map(first, chunk);
    }
    let half = chunks.len() / 2;
    let (left, right) = chunks.split_at_mut(half);
    let (left, right) = rayon::join(
        || reduce_tree(first, left, map, merge),
        || reduce_tree(first + half, right, map, merge),
    );
    merge(left, right)
}

/// The largest subtrees of `tree` that lie within `held`, in order.
fn cover(tree: Range<usize>, held: &Range<usize>, found: &mut Vec<Range<usize>>) {
    if held.start <= tree.start && tree.end <= held.end {
        found.push(tree);
    } else if tree.start.max(held.start) < tree.end.min(held.end) {
        let middle = tree.start + tree.len() / 2;
        cover(tree.start..middle, held, found);
        cover(middle..tree.end, held, found);
    }
}

/// Merges the next subtrees, each given with its number of chunks, into a tree of `len` chunks.
fn assemble<T>(
    len: usize,
    subtrees: &mut std::iter::Peekable<impl Iterator<Item = (usize, T)>>,
    merge: &impl Fn(T, T) -> T,
) -> T {
    match subtrees.next_if(|(chunks, _)| *chunks == len) {
        Some((_, value)) => value,
        None => merge(assemble(len / 2, subtrees, merge), assemble(len - len / 2, subtrees, merge)),
    }
}

/// Maps `0..count` in order, on all of this rank's threads if the jobs are `heavy` enough to pay.
pub fn map<T: Send>(count: usize, heavy: bool, job: impl Fn(usize) -> T + Send + Sync) -> Vec<T> {
    if heavy {
        (0..count).into_par_iter().map(job).collect()
    } else {
        (0..count).map(job).collect()
    }
}

/// Runs a job for each item, on all of this rank's threads.
pub fn each<I: Send, T: Send>(items: Vec<I>, job: impl Fn(I) -> T + Send + Sync) -> Vec<T> {
    items.into_par_iter().map(job).collect()
}

/// Runs `job` on a worker thread, from which a parallel pass starts without waking anyone.
pub fn on_worker<T: Send>(job: impl FnOnce() -> T + Send) -> T {
    rayon::scope(|_| job())
}

pub fn concatenate<T>(mut left: Vec<T>, right: Vec<T>) -> Vec<T> {
    left.extend(right);
    left
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded(256))]

        #[test]
        fn any_number_of_ranks_merges_along_the_same_tree(total in 1..300usize, ranks in 1..12usize) {
            let merge = |left, right| format!("({left} {right})");
            let whole = |tree: Range<usize>| {
                reduce_tree(tree.start, &mut vec![(); tree.len()], &|i, _| i.to_string(), &merge)
            };
            let mut subtrees = Vec::new();
            for rank in 0..ranks {
                let edge = |rank| world::first_chunk(rank, ranks, total);
                cover(0..total, &(edge(rank)..edge(rank + 1)), &mut subtrees);
            }
            let mut parts = subtrees.into_iter().map(|tree| (tree.len(), whole(tree))).peekable();
            prop_assert_eq!(assemble(total, &mut parts, &merge), whole(0..total));
        }
    }
}
