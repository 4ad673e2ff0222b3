//! Metropolis–Hastings moves that split one atom or merge two.
//!
//! A split draws two weighted atoms from a [`Proposal`], and then each point's side from its
//! responsibilities under them. Sides drawn that way cancel from the ratio, leaving the mixture's
//! likelihood, so a move is as easy at a million points as at ten.

use rand::RngExt;

use super::proposal::Proposal;
use super::{Chunk, State, draw_atoms};
use crate::data::{Points, thin};
use crate::em::{Halves, k_means};
use crate::family::{Family, Matcher, Mixture, Shared, Stats, Totals};
use crate::parallel::concatenate;
use crate::random::{Key, Stream, log_beta, log_uniform};

const POOL_ROWS: f64 = 2048.0;

/// A point's chunk, and its row there.
type Place = (usize, u32);

pub struct Splitter<F: Family> {
    /// The fixed points among which anchors are picked.
    pool: F::Points,
    places: Vec<Place>,
    /// About how many points a proposal is fitted to.
    pub sample_rows: f64,
}

/// The two anchors, and the slots of their sides: the same for both anchors before a split.
#[derive(Clone, Copy)]
struct Anchors {
    places: [Place; 2],
    slots: [u32; 2],
}

impl<F: Family> Splitter<F> {
    pub fn new(family: &F, points: &Shared<F>, rows: usize, key: Key) -> Self {
        let of_chunk = |index, points: &std::sync::Arc<F::Points>| {
            let rows: Vec<u32> =
                thin(points.len(), POOL_ROWS / rows as f64, &mut key.with(index).stream())
                    .collect();
            (points.select(&rows), rows.iter().map(|&row| (index, row)).collect())
        };
        let (pool, places) =
            points.reduce(of_chunk, |a, b| (a.0.joined(b.0), concatenate(a.1, b.1)));
        // A full covariance takes more points to fit, the more columns it has.
        let sample_rows = (256 + 64 * family.score_cost() / pool.width()).min(4096) as f64;
        Self { pool, places, sample_rows }
    }

    /// How many moves to propose before a sweep. On large data they take a third of its time.
    pub fn proposals(&self, state: &State<F>, sweep: usize) -> usize {
        match state.plan {
            _ if self.places.len() < 2 => 0,
            Some(_) => usize::from(sweep.is_multiple_of(8)),
            None => (state.rows / 100_000).clamp(1, 4),
        }
    }

    pub fn propose(&self, state: &mut State<F>, rng: &mut Stream) {
        let picks = self.pick(&state.family.rough(), rng);
        let places = picks.map(|pick| self.places[pick]);
        let label = |index, chunk: &Chunk<F::Points>| {
            places.map(|(at, row)| if at == index { chunk.labels[row as usize] } else { 0 })
        };
        let slots = state.chunks.reduce(label, |a, b| [a[0] + b[0], a[1] + b[1]]);
        let (family, alpha) = (&state.family.clone(), state.alpha.value);
        let (anchors, [a, b]) = (Anchors { places, slots }, slots.map(|slot| slot as usize));
        let union = state.stats[a].plus(f64::from(a != b), &state.stats[b]);

        let sample = state.sample(
            self.sample_rows / union.count(),
            |label| slots.contains(&label),
            Key::draw(rng),
        );
        let seeds = self.pool.select(&picks.map(|pick| pick as u32));
        let halves = Halves::fit(family, alpha, &sample, k_means(family, &sample, &seeds, 3), 3);
        let proposal = Proposal { family, union: &union, fitted: &halves.stats };
        // A large split that the sample does not favour is seldom worth its pass over the points.
        let log_tried = if halves.gain > 0.0 {
            0.0
        } else {
            (2.0 * self.sample_rows / union.count()).ln().min(0.0)
        };

        // The log odds of the split state to the merged one, but for the chance of drawing its sides.
        let log_odds = |pair: &Mixture<F>, sides: [&Stats; 2]| {
            let matcher = Matcher::new(pair);
            let side = |k: usize| {
                (sides[k].count() - 1.0) * pair.log_weights[k] + matcher.log_likelihood(k, sides[k])
            };
            alpha.ln() + side(0) + side(1)
                - family.log_marginal(&union)
                - proposal.log_density(pair, &matcher)
                - log_tried
        };
        let (log_u, key) = (log_uniform(rng), Key::draw(rng));
        if a == b {
            if log_uniform(rng) >= log_tried {
                return;
            }
            let pair = proposal.draw(rng);
            let (log_sides, second) = anchors.divide(state, &pair, key, None);
            let first = union.plus(-1.0, &second);
            if log_u < log_odds(&pair, [&first, &second]) - log_sides {
                let slot = state.free_slots().next().expect("endless slots");
                anchors.divide(state, &pair, key, Some(slot as u32));
                (*state.slot(a), *state.slot(slot)) = (first, second);
                state.labels_changed();
            }
        } else {
            let sides = [&state.stats[a], &state.stats[b]];
            let log_weights = log_beta(sides[0].count(), sides[1].count(), rng);
            let pair = Mixture::new(family, family.draw_each(&sides, rng), log_weights.into());
            let log_odds = log_odds(&pair, sides);
            // The sides' chance is at most 1, so most merges fail before any pass over the points.
            if log_u < -log_odds && log_u < anchors.divide(state, &pair, key, None).0 - log_odds {
                state.chunks.update(|_, chunk| {
                    chunk.labels.iter_mut().for_each(|label| {
                        *label = if *label == slots[1] { slots[0] } else { *label }
                    });
                });
                (*state.slot(a), *state.slot(b)) = (union.clone(), family.empty());
                state.labels_changed();
            }
        }
    }

    /// A point of the pool, and a neighbour of log-uniform rank. Labels play no part.
    fn pick(&self, family: &F, rng: &mut Stream) -> [usize; 2] {
        let first = rng.random_range(0..self.places.len());
        let around = Mixture::outline(family, &[Stats::of(family, &self.pool, [first as u32])]);
        let mut others = Vec::with_capacity(self.places.len());
        around.scan(&self.pool, |block, scores| {
            others.extend(
                block
                    .enumerate()
                    .map(|(lane, row)| (-scores.top[lane] - scores.base[lane] as f32, row as u32)),
            );
        });
        others.swap_remove(first);
        let rank = (((others.len() + 1) as f64).powf(rng.random()) as usize).min(others.len()) - 1;
        [first, others.select_nth_unstable_by(rank, |a, b| a.0.total_cmp(&b.0)).1.1 as usize]
    }
}

impl Anchors {
    /// The log chance that `pair` puts the union's other points on their sides. Before a split,
    /// the sides are drawn, and the second one's statistics returned or its points moved to `slot`.
    fn divide<F: Family>(
        self,
        state: &mut State<F>,
        pair: &Mixture<F>,
        key: Key,
        slot: Option<u32>,
    ) -> (f64, Stats) {
        let splitting = self.slots[0] == self.slots[1];
        let divide = |index, chunk: &mut Chunk<F::Points>| {
            let rng = &mut key.with(index).stream();
            let rows: Vec<u32> = (0..)
                .zip(&chunk.labels)
                .filter(|(_, label)| self.slots.contains(label))
                .map(|(row, _)| row)
                .collect();
            let members = chunk.points.select(&rows);
            let (mut log_chance, mut second) = (0.0, Vec::new());
            pair.scan(&members, |block, scores| {
                let drawn = splitting.then(|| draw_atoms(scores, block.len(), rng));
                for (lane, member) in block.enumerate() {
                    let row = rows[member];
                    let anchor = self.places.iter().position(|&place| place == (index, row));
                    let now = usize::from(chunk.labels[row as usize] == self.slots[1]);
                    let side = anchor.unwrap_or(drawn.as_ref().map_or(now, |s| s[lane] as usize));
                    if anchor.is_none() {
                        let rest = f64::from(scores.rest[lane]);
                        let weight = if side == scores.best(lane) { 1.0 } else { rest };
                        log_chance += (weight / (1.0 + rest)).ln();
                    }
                    second.extend((splitting && side == 1).then_some(member as u32));
                }
            });
            if let Some(slot) = slot {
                second
                    .drain(..)
                    .for_each(|member| chunk.labels[rows[member as usize] as usize] = slot);
            }
            (
                log_chance,
                Totals(vec![
                    (!second.is_empty()).then(|| Stats::of(&pair.family, &members, second)),
                ]),
            )
        };
        let (log_chance, second) =
            state.chunks.reduce_mut(divide, |a, b| (a.0 + b.0, a.1.merge(b.1)));
        (log_chance, second.into_stats(&pair.family, 1).remove(0))
    }
}
