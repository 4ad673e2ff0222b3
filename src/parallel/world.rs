//! The processes that share one fit.

use std::ops::Range;

use rayon::prelude::*;

use super::{Message, chunk_rows};
use crate::error::{Error, Result};

/// The processes that share one fit: this one alone by default, or MPI's ranks.
///
/// All ranks must make the same calls, in the same order.
#[derive(Clone, Default)]
pub struct World {
    link: Option<std::sync::Arc<dyn Link>>,
}

/// How ranks reach each other.
pub(super) trait Link: Send + Sync {
    fn rank(&self) -> usize;
    fn ranks(&self) -> usize;
    /// Every rank's bytes, in rank order.
    fn all_gather(&self, bytes: &[u8]) -> Vec<Vec<u8>>;
    fn send_to_first(&self, bytes: &[u8]);
    fn receive(&self, rank: usize) -> Vec<u8>;
}

impl World {
    /// Joins the other ranks that `mpirun` started, if the `mpi` feature is on. Call it once.
    pub fn join() -> Self {
        Self::default()
    }

    /// Whether this is the rank that prints and writes files.
    pub fn is_first(&self) -> bool {
        self.rank() == 0
    }

    /// The rows of a table that this rank is to hold.
    pub fn share(&self, total_rows: usize, columns: usize) -> Range<usize> {
        let step = chunk_rows(columns);
        let edge = |rank| first_chunk(rank, self.ranks(), total_rows.div_ceil(step)) * step;
        edge(self.rank()).min(total_rows)..edge(self.rank() + 1).min(total_rows)
    }

    /// Fails on every rank if it failed on any.
    pub fn agree<T>(&self, result: Result<T>) -> Result<T> {
        let failure = result.as_ref().err();
        let mine = failure.map(|error| (matches!(error, Error::Interrupted), error.to_string()));
        match (self.exchange(mine).into_iter().flatten().next(), result) {
            (Some((true, _)), Ok(_)) => Err(Error::Interrupted),
            (Some((false, message)), Ok(_)) => Err(Error::Invalid(message)),
            (_, result) => result,
        }
    }

    /// Feeds every rank's `pieces`, in rank order and one at a time, to the first rank's `sink`.
    pub fn in_order(
        &self,
        pieces: impl Iterator<Item = Vec<u8>>,
        mut sink: impl FnMut(&[u8]) -> std::io::Result<()>,
    ) -> std::io::Result<()> {
        // An empty message ends a rank's turn.
        let mut pieces = pieces.filter(|piece| !piece.is_empty());
        let Some(link) = &self.link else { return pieces.try_for_each(|piece| sink(&piece)) };
        if !self.is_first() {
            pieces.chain([Vec::new()]).for_each(|piece| link.send_to_first(&piece));
            return Ok(());
        }
        let others = (1..link.ranks()).flat_map(|rank| {
            std::iter::repeat_with(move || link.receive(rank)).take_while(|piece| !piece.is_empty())
        });
        // The others' pieces are drained even after a failure, or they would wait for ever.
        let mut outcome = Ok(());
        for piece in pieces.chain(others) {
            outcome = outcome.and_then(|()| sink(&piece));
        }
        outcome
    }

    /// Every rank's value, in rank order.
    pub(crate) fn exchange<T: Message>(&self, value: T) -> Vec<T> {
        let Some(link) = &self.link else { return vec![value] };
        let bytes = postcard::to_stdvec(&value).expect("a message that serialises");
        let decode = |bytes: Vec<u8>| postcard::from_bytes(&bytes).expect("ranks of one build");
        link.all_gather(&bytes).into_iter().map(decode).collect()
    }

    /// Shares out jobs that make no pass over the chunks, and gives every rank all the results.
    pub(crate) fn share_out<T: Message>(
        &self,
        count: usize,
        job: impl Fn(usize) -> T + Send + Sync,
    ) -> Vec<T> {
        let edge = |rank| count * rank / self.ranks();
        let mine: Vec<T> =
            (edge(self.rank())..edge(self.rank() + 1)).into_par_iter().map(job).collect();
        self.exchange(mine).into_iter().flatten().collect()
    }

    /// Runs jobs that make passes over the chunks: side by side in one process, and in turn across
    /// ranks, whose passes must line up.
    pub(crate) fn each<I: Send, T: Send>(
        &self,
        items: Vec<I>,
        job: impl Fn(I) -> T + Send + Sync,
    ) -> Vec<T> {
        if self.is_alone() { super::each(items, job) } else { items.into_iter().map(job).collect() }
    }

    pub(crate) fn is_alone(&self) -> bool {
        self.link.is_none()
    }

    fn rank(&self) -> usize {
        self.link.as_ref().map_or(0, |link| link.rank())
    }

    fn ranks(&self) -> usize {
        self.link.as_ref().map_or(1, |link| link.ranks())
    }
}

/// Where a rank's chunks start. Shares are cut between high branches of the reduction tree, so that
/// a rank sends the same few subtrees however many chunks there are.
pub(super) fn first_chunk(rank: usize, ranks: usize, total: usize) -> usize {
    let depth = ranks.next_power_of_two().ilog2() + 4;
    let branch = (rank << depth) / ranks;
    let mut tree = 0..total;
    for bit in (0..depth).rev() {
        let middle = tree.start + tree.len() / 2;
        tree = if branch >> bit & 1 == 0 { tree.start..middle } else { middle..tree.end };
    }
    if rank == ranks { total } else { tree.start }
}
