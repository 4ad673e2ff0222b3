//! Ranks that reach each other through MPI.

use std::sync::Mutex;

use mpi::datatype::PartitionMut;
use mpi::environment::Universe;
use mpi::request::{LocalScope, Request, scope};
use mpi::topology::SimpleCommunicator;
use mpi::traits::*;
use mpi::{Count, Rank, Threading};

use super::world::Link;

pub struct Mpi {
    /// Any thread may call MPI, but only one at a time. Dropping this ends MPI.
    universe: Mutex<Universe>,
    rank: usize,
    ranks: usize,
}

impl Mpi {
    pub fn start() -> Self {
        let (universe, threading) =
            mpi::initialize_with_threading(Threading::Serialized).expect("one start of MPI");
        assert!(threading >= Threading::Serialized, "this MPI library does not support threads");
        let (rank, ranks) = (universe.world().rank() as usize, universe.world().size() as usize);
        Self { universe: Mutex::new(universe), rank, ranks }
    }

    fn call<T>(&self, call: impl FnOnce(&SimpleCommunicator) -> T) -> T {
        let universe = self.universe.lock().expect("no panic");
        call(&universe.world())
    }
}

impl Link for Mpi {
    fn rank(&self) -> usize {
        self.rank
    }

    fn ranks(&self) -> usize {
        self.ranks
    }

    fn all_gather(&self, bytes: &[u8]) -> Vec<Vec<u8>> {
        let count = |bytes| Count::try_from(bytes).expect("messages of under 2 GiB in all");
        self.call(|world| {
            let (length, mut lengths) = (bytes.len(), vec![0usize; self.ranks]);
            scope(|scope| wait(world.immediate_all_gather_into(scope, &length, &mut lengths[..])));

            let mut all = vec![0u8; lengths.iter().sum()];
            let counts: Vec<Count> = lengths.iter().copied().map(count).collect();
            let starts =
                lengths.iter().scan(0, |end, length| Some(std::mem::replace(end, *end + length)));
            let starts: Vec<Count> = starts.map(count).collect();
            let mut parts = PartitionMut::new(&mut all[..], counts, starts);
            scope(|scope| wait(world.immediate_all_gather_varcount_into(scope, bytes, &mut parts)));

            let mut rest = &all[..];
            let next = |&length| rest.split_off(..length).expect("as long as promised").to_vec();
            lengths.iter().map(next).collect()
        })
    }

    fn send_to_first(&self, bytes: &[u8]) {
        // A synchronous send keeps pieces from piling up in the first rank's memory.
        self.call(|world| {
            scope(|scope| wait(world.process_at_rank(0).immediate_synchronous_send(scope, bytes)));
        });
    }

    fn receive(&self, rank: usize) -> Vec<u8> {
        self.call(|world| {
            loop {
                match world.process_at_rank(rank as Rank).immediate_matched_probe() {
                    Some(message) => return message.matched_receive_vec().0,
                    None => std::thread::yield_now(),
                }
            }
        })
    }
}

impl Drop for Mpi {
    /// Ending MPI waits for the other ranks, which after a panic would wait for this one.
    fn drop(&mut self) {
        if std::thread::panicking() {
            SimpleCommunicator::world().abort(101);
        }
    }
}

/// MPI's own wait spins, which starves the awaited rank if the two share a core.
fn wait<'a, D: ?Sized>(mut request: Request<'a, D, &LocalScope<'a>>) {
    while let Err(pending) = request.test() {
        request = pending;
        std::thread::yield_now();
    }
}
