//! Markov chains over partitions. Every step here leaves the posterior exactly invariant.

mod concentration;
pub mod crp;
mod incomplete;
mod measure;
mod proposal;
mod relabel;
mod skip;
mod split_merge;
mod state;
#[cfg(test)]
mod tests;

pub use concentration::Concentration;
pub use incomplete::impute_all;
use measure::Measure;
use relabel::draw_atoms;
pub use skip::{Plan, Visits};
pub use split_merge::Splitter;
pub use state::{Chunk, State};

use crate::family::{Family, Mixture};
use crate::random::{Key, Stream};

/// The truncated stick-breaking blocked Gibbs sampler.
pub struct Blocked<F: Family> {
    /// The most atoms that may be active.
    pub truncation: Option<usize>,
    pub splitter: Option<Splitter<F>>,
}

/// What a sweep leaves besides the state.
pub struct Sweep<F: Family> {
    /// The active atoms of the random measure that it drew.
    pub mixture: Mixture<F>,
    /// The points that it scored.
    pub visited: usize,
}

impl<F: Family> Blocked<F> {
    /// Takes the `index`th sweep of a chain.
    ///
    /// The order matters: splits and merges integrate the atoms out, and the step for α integrates
    /// the weights out, so each is drawn afresh before anything conditions on it.
    pub fn sweep(&self, state: &mut State<F>, index: usize, rng: &mut Stream) -> Sweep<F> {
        if let Some(splitter) = &self.splitter {
            for _ in 0..splitter.proposals(state, index) {
                splitter.propose(state, rng);
            }
        }
        let atoms = state.resample_atoms(rng);
        state.alpha.resample(atoms.len(), state.rows, rng);
        let measure = Measure::draw(state, atoms, self.truncation, rng);
        let key = Key::draw(rng);
        let visited = skip::relabel(state, &measure, key)
            .unwrap_or_else(|| relabel::all(state, &measure, key));
        incomplete::redraw(state, &measure, index, Key::draw(rng));
        Sweep { mixture: measure.mixture, visited }
    }
}
