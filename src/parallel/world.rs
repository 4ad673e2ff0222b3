//! The processes that share one fit.

use std::io::Write;
use std::ops::Range;
use std::sync::{Arc, Mutex};

use rayon::prelude::*;

use super::{Message, chunk_rows};
use crate::error::{Error, Result};

/// The processes that share one fit: this one alone by default, or MPI's ranks.
///
/// All ranks must make the same calls, in the same order.
#[derive(Clone, Default)]
pub struct World {
    link: Option<Arc<dyn Link>>,
    traffic: Arc<Mutex<Traffic>>,
}

/// What the ranks have told each other, apart from the content of files.
#[derive(Clone, Copy, Debug, Default)]
pub struct Traffic {
    /// Times that every rank waited for a message from every other.
    pub exchanges: u64,
    /// The length of all the ranks' messages together.
    pub bytes: u64,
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
        #[cfg(feature = "mpi")]
        if Self::is_launched() {
            return Self { link: Some(Arc::new(super::mpi::Mpi::start())), ..Self::default() };
        }
        Self::default()
    }

    /// Whether an MPI launcher started this process. Each leaves such variables.
    pub fn is_launched() -> bool {
        let marks = ["PMI_", "PMIX_RANK", "OMPI_COMM_WORLD_"].map(str::as_bytes);
        std::env::vars_os()
            .any(|(name, _)| marks.iter().any(|mark| name.as_encoded_bytes().starts_with(mark)))
    }

    /// The number of ranks.
    pub fn ranks(&self) -> usize {
        self.link.as_ref().map_or(1, |link| link.ranks())
    }

    /// The threads that this rank should run: its cores, divided among the ranks that share them.
    /// `None` if it is alone.
    pub fn threads(&self) -> Option<usize> {
        self.link.as_ref()?;
        let read = |path| std::fs::read_to_string(path).unwrap_or_default();
        let (host, status) = (read("/proc/sys/kernel/random/boot_id"), read("/proc/self/status"));
        let cores = status.lines().find(|line| line.starts_with("Cpus_allowed:"));
        let place = (host, cores.map(String::from));
        let sharers = self.exchange(place.clone()).iter().filter(|&other| *other == place).count();
        Some((std::thread::available_parallelism().map_or(1, usize::from) / sharers).max(1))
    }

    /// What has been exchanged so far.
    pub fn traffic(&self) -> Traffic {
        *self.traffic.lock().expect("no panic")
    }

    /// Whether this is the rank that prints and writes files.
    pub fn is_first(&self) -> bool {
        self.rank() == 0
    }

    /// The rows of a table that this rank is to hold.
    pub fn share(&self, total_rows: usize, columns: usize) -> Range<usize> {
        let step = chunk_rows(total_rows, columns);
        let edge = |rank| first_chunk(rank, self.ranks(), total_rows.div_ceil(step)) * step;
        edge(self.rank()).min(total_rows)..edge(self.rank() + 1).min(total_rows)
    }

    /// Fails on every rank if it failed on any.
    pub fn agree<T>(&self, result: Result<T>) -> Result<T> {
        let failure = result.as_ref().err();
        let mine = failure.map(|error| (matches!(error, Error::Interrupted), error.to_string()));
        let mut failures = self.exchange(mine).into_iter().enumerate();
        match (failures.find_map(|(rank, failure)| Some((rank, failure?))), result) {
            (Some((_, (true, _))), Ok(_)) => Err(Error::Interrupted),
            (Some((rank, (false, message))), Ok(_)) => {
                Err(Error::Invalid(format!("{message} (on rank {rank})")))
            }
            (_, result) => result,
        }
    }

    /// Runs `job` on the first rank alone, and fails on all if it fails.
    pub fn on_first(&self, job: impl FnOnce() -> Result<()>) -> Result<()> {
        self.agree(if self.is_first() { job() } else { Ok(()) })
    }

    /// Every rank's values, end to end, on the first.
    pub(crate) fn gather<T: bytemuck::Pod>(&self, own: &[T]) -> Vec<T> {
        let pieces = own.chunks(1 << 18).map(|part| bytemuck::cast_slice(part).to_vec());
        let mut bytes = Vec::new();
        self.in_order(pieces, |piece| bytes.write_all(piece)).expect("a vector that grows");
        bytemuck::pod_collect_to_vec(&bytes)
    }

    /// Fails unless every rank has the first one's `value`. Ranks that differ would fall out of step.
    pub(crate) fn check_alike(&self, what: &str, value: String) -> Result<()> {
        let values = self.exchange(value);
        let Some(rank) = values.iter().position(|value| *value != values[0]) else { return Ok(()) };
        let (first, other) = (&values[0], &values[rank]);
        Err(Error::Invalid(format!("rank 0 has {what} {first}, but rank {rank} has {other}")))
    }

    /// Feeds every rank's `pieces`, in rank order and one at a time, to the first rank's `sink`.
    pub(crate) fn in_order(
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
        let Some(link) = self.link.as_ref().filter(|_| !self.is_alone()) else {
            return vec![value];
        };
        let bytes = postcard::to_stdvec(&value).expect("a message that serialises");
        let decode = |bytes: Vec<u8>| postcard::from_bytes(&bytes).expect("ranks of one build");
        let all = link.all_gather(&bytes);
        let mut traffic = self.traffic.lock().expect("no panic");
        traffic.exchanges += 1;
        traffic.bytes += all.iter().map(|bytes| bytes.len() as u64).sum::<u64>();
        all.into_iter().map(decode).collect()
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
        self.ranks() == 1
    }

    fn rank(&self) -> usize {
        self.link.as_ref().map_or(0, |link| link.rank())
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
