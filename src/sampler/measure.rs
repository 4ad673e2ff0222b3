//! The random measure G given the labels, as far as a sweep needs it.

use super::State;
use crate::family::{Family, Mixture};
use crate::process::{Sticks, log_dirichlet};
use crate::random::Stream;

/// The active atoms of G. Which they are depends on G's weights alone, never on the labels; and
/// points in the other atoms keep their labels. So the truncation costs no accuracy.
pub struct Measure<F: Family> {
    pub mixture: Mixture<F>,
    /// Each active atom's slot.
    pub slots: Vec<u32>,
    /// Whether each slot's atom is active.
    pub active: Vec<bool>,
}

impl<F: Family> Measure<F> {
    /// Draws the weights of the occupied `atoms`, and breaks what is left into empty atoms.
    pub fn draw(
        state: &State<F>,
        atoms: Vec<F::Atom>,
        truncation: Option<usize>,
        rng: &mut Stream,
    ) -> Self {
        let log_least = (0.1 / state.rows as f64).ln();
        let counts = state.occupied().map(|(_, stats)| stats.count());
        let mut log_weights = log_dirichlet(counts.chain([state.alpha.value]), rng);
        let log_rest = log_weights.pop().expect("the weight of all the empty atoms");
        let mut sticks = Sticks::new(state.alpha.value).expect("a positive α");
        while log_rest + sticks.log_rest() >= log_least {
            log_weights.push(log_rest + sticks.break_off(rng));
        }

        let mut chosen: Vec<usize> =
            (0..log_weights.len()).filter(|&k| log_weights[k] >= log_least).collect();
        if let Some(most) = truncation {
            chosen.sort_by(|&a, &b| log_weights[b].total_cmp(&log_weights[a]));
            chosen.truncate(most);
        }

        let mut occupied: Vec<_> =
            state.occupied().map(|(slot, _)| slot).zip(atoms).map(Some).collect();
        let (mut free, empty) = (state.free_slots(), state.family.empty());
        let mut slot_and_atom = |k: usize| match occupied.get_mut(k).and_then(Option::take) {
            Some(found) => found,
            None => (free.next().expect("endless slots"), state.family.draw(&empty, rng)),
        };
        let (slots, atoms): (Vec<usize>, _) = chosen.iter().map(|&k| slot_and_atom(k)).unzip();
        let mut active =
            vec![false; slots.iter().map(|slot| slot + 1).fold(state.stats.len(), usize::max)];
        slots.iter().for_each(|&slot| active[slot] = true);
        let mixture =
            Mixture::new(&state.family, atoms, chosen.iter().map(|&k| log_weights[k]).collect());
        Self { mixture, slots: slots.iter().map(|&slot| slot as u32).collect(), active }
    }
}
