//! Each point's home and rate of visits.

use serde::{Deserialize, Serialize};

use crate::data::Points;
use crate::family::{Family, Matcher, Mixture, Stats};
use crate::random::{Stream, log_uniform};
use crate::sampler::{Chunk, State};

/// A point's rate is at least this many times its chance of leaving under the planned mixture.
const MARGIN: f32 = 1.5;
/// Rates are 2^−level. A point with a level below this is a regular: it is visited in every sweep,
/// which costs less than fetching it now and then.
const REGULAR_BELOW: u8 = 4;
/// The lowest rate, and the fewest visits per sweep that it may come to.
const LAST_LEVEL: u8 = 10;
const FEWEST_VISITS: usize = 512;
/// The share of the points, those that fit worst, that are regulars because new atoms start at them.
const WORST_SHARE: usize = 512;
/// Skipping does not pay if more of the points than this are regulars: it saves little time, and
/// every chain holds a copy of them.
const MOST_REGULARS: f64 = 0.125;

/// The atoms that a chain had settled on when it planned its visits.
#[derive(Clone, Serialize, Deserialize)]
pub struct Plan {
    pub reference: Vec<Stats>,
    /// How far, in total weight, a measure may stray from the reference before sweeps turn dense.
    pub tolerance: f64,
    /// The home slots for which the chunks' lists of points away are true.
    pub listed_for: Option<Vec<u32>>,
}

/// One chunk's part of a [`Plan`].
#[derive(Clone, Serialize, Deserialize)]
pub struct Visits<P> {
    homes: Vec<u16>,
    /// Each row's level, or [`REGULAR`].
    levels: Vec<u8>,
    /// The rows of each level but the last, which has too many to list.
    listed: Vec<Vec<u32>>,
    /// The rows to visit, and a copy of their points: the `regulars`, then this sweep's others.
    pub rows: Vec<u32>,
    pub batch: P,
    pub regulars: usize,
    /// The other rows that may be away from home. Any step that moves a row adds it, or calls
    /// [`Plan::forget_labels`].
    pub away: Vec<u32>,
}

pub const REGULAR: u8 = u8::MAX;

impl Plan {
    /// Plans visits around the present atoms, or drops the plan if skipping would not pay.
    pub fn make<F: Family>(state: &mut State<F>) {
        let reference = lasting(state);
        let last_level = ((state.rows / FEWEST_VISITS).max(1).ilog2() as u8).min(LAST_LEVEL);
        state.plan = None;
        if last_level > REGULAR_BELOW && (1..=usize::from(u16::MAX)).contains(&reference.len()) {
            let mixture = Mixture::estimate(&state.family, &reference);
            let plan = |_, chunk: &mut Chunk<F::Points>| {
                let (homes, levels) = homes_and_levels(&mixture, &chunk.points, last_level);
                let busy = levels
                    .iter()
                    .filter(|&&level| level < REGULAR_BELOW || level == REGULAR)
                    .count();
                chunk.visits = Some(Visits::new(&*chunk.points, homes, levels, last_level));
                busy
            };
            if state.chunks.reduce_mut(plan, |a, b| a + b) as f64
                <= MOST_REGULARS * state.rows as f64
            {
                let tolerance = 0.05 + 2.0 * (reference.len() as f64 / state.rows as f64).sqrt();
                state.plan = Some(Self { reference, tolerance, listed_for: None });
                return;
            }
        }
        state.chunks.update(|_, chunk| chunk.visits = None);
    }

    /// Plans for several chains. One that has the same atoms as an earlier one copies its plan.
    pub fn make_each<F: Family>(states: &mut [State<F>]) {
        for index in 0..states.len() {
            let (earlier, state) = states[..=index].split_at_mut(index);
            let (own, state) = (lasting(&state[0]), &mut state[0]);
            let suits = |plan: &Self| {
                plan.reference.len() == own.len()
                    && plan.homes(&Mixture::estimate(&state.family, &own)).is_some()
            };
            match earlier.iter().find(|other| other.plan.as_ref().is_some_and(suits)) {
                Some(other) => {
                    let (first, theirs) = (state.chunks.held().start, &other.chunks.local);
                    state
                        .chunks
                        .update(|i, chunk| chunk.visits.clone_from(&theirs[i - first].visits));
                    state.plan.clone_from(&other.plan);
                }
                None => Self::make(state),
            }
        }
    }

    pub fn forget_labels(&mut self) {
        self.listed_for = None;
    }

    /// The atom of `mixture` that stands for each reference atom, unless the two mixtures differ
    /// too much. This looks at the measure alone, never at labels or slots.
    pub fn homes<F: Family>(&self, mixture: &Mixture<F>) -> Option<Vec<usize>> {
        let total: f64 = self.reference.iter().map(Stats::count).sum();
        let (matcher, mut unmatched) = (Matcher::new(mixture), mixture.log_weights.clone());
        unmatched.iter_mut().for_each(|weight| *weight = weight.exp());
        let home = |stats: &Stats| {
            let least = (stats.count() / total / 3.0).ln();
            let heavy = matcher.best(stats, |atom| mixture.log_weights[atom] > least);
            let atom = heavy.or_else(|| matcher.best(stats, |_| true))?;
            unmatched[atom] -= stats.count() / total;
            Some(atom)
        };
        let homes = self.reference.iter().map(home).collect::<Option<_>>()?;
        (unmatched.iter().map(|weight| weight.abs()).sum::<f64>() <= self.tolerance)
            .then_some(homes)
    }
}

/// The atoms that are large enough to outlast many sweeps.
fn lasting<F: Family>(state: &State<F>) -> Vec<Stats> {
    state.occupied_stats().into_iter().filter(|stats| stats.count() >= 8.0).collect()
}

fn homes_and_levels<F: Family>(
    mixture: &Mixture<F>,
    points: &F::Points,
    last_level: u8,
) -> (Vec<u16>, Vec<u8>) {
    let len = points.len();
    let (mut homes, mut levels, mut fits) =
        (Vec::with_capacity(len), Vec::with_capacity(len), Vec::with_capacity(len));
    mixture.scan(points, |block, scores| {
        let lanes = 0..block.len();
        homes.extend(lanes.clone().map(|lane| scores.best(lane) as u16));
        fits.extend(lanes.map(|lane| scores.base[lane] as f32 + scores.top[lane]));
        let level =
            |&rest: &f32| (((1.0 + rest) / (MARGIN * rest)).min(1e6) as u32 | 1).ilog2() as u8;
        levels.extend(scores.rest[..block.len()].iter().map(level));
    });
    // A new atom's pull on a point grows as the point's present density falls.
    let poor = *fits.clone().select_nth_unstable_by(len / WORST_SHARE, f32::total_cmp).1;
    // A regular's copy would go stale as its missing cells are redrawn.
    let complete = points.incomplete().is_empty();
    for (level, fit) in levels.iter_mut().zip(fits) {
        let for_births =
            (f32::from(REGULAR_BELOW) + (fit - poor) * std::f32::consts::LOG2_E - 1e-3) as u8;
        *level = for_births.min(*level).min(last_level);
        *level = if complete && *level < REGULAR_BELOW { REGULAR } else { *level };
    }
    (homes, levels)
}

impl<P: Points> Visits<P> {
    pub fn new(points: &P, homes: Vec<u16>, levels: Vec<u8>, last_level: u8) -> Self {
        let (mut listed, mut rows) = (vec![Vec::new(); last_level.into()], Vec::new());
        for (row, &level) in (0..).zip(&levels).filter(|&(_, &level)| level != last_level) {
            listed.get_mut(usize::from(level)).unwrap_or(&mut rows).push(row);
        }
        listed.iter_mut().for_each(Vec::shrink_to_fit);
        Self {
            homes,
            levels,
            listed,
            batch: points.select(&rows),
            regulars: rows.len(),
            rows,
            away: Vec::new(),
        }
    }

    #[inline]
    pub fn home(&self, row: usize) -> usize {
        self.homes[row].into()
    }

    #[inline]
    pub fn rate(&self, row: usize) -> f64 {
        1.0 / f64::from(1u32 << self.levels[row])
    }

    pub fn list_away(&mut self, labels: &[u32], home_slots: &[u32]) {
        let is_away =
            |&row: &usize| labels[row] != home_slots[self.home(row)] && self.levels[row] != REGULAR;
        self.away = (0..labels.len()).filter(is_away).map(|row| row as u32).collect();
    }

    /// Fills the batch for one sweep. Each point at home is chosen independently, at its own rate.
    pub fn choose(&mut self, points: &P, is_at: impl Fn(usize, usize) -> bool, rng: &mut Stream) {
        self.rows.truncate(self.regulars);
        self.batch.truncate(self.regulars);
        let mut rows = std::mem::take(&mut self.rows);
        for (level, listed) in
            self.listed.iter().enumerate().filter(|(_, listed)| !listed.is_empty())
        {
            rows.extend(jumps(listed.len(), level, rng).map(|place| listed[place]));
        }
        let last = self.listed.len();
        let unlisted = jumps(self.levels.len(), last, rng)
            .filter(|&row| usize::from(self.levels[row]) == last);
        rows.extend(unlisted.map(|row| row as u32));
        let mut chosen = rows.split_off(self.regulars);
        chosen.retain(|&row| is_at(row as usize, self.home(row as usize)));
        self.away.sort_unstable();
        self.away.dedup();
        chosen
            .extend(self.away.iter().filter(|&&row| !is_at(row as usize, self.home(row as usize))));
        self.batch.append(points, &chosen);
        rows.extend(chosen);
        self.rows = rows;
    }
}

/// Each of `0..len` with probability 2^−level, found by geometric jumps.
fn jumps(len: usize, level: usize, rng: &mut Stream) -> impl Iterator<Item = usize> {
    let per_log = (-1.0 / f64::from(1u32 << level)).ln_1p().recip();
    let mut next = 0;
    std::iter::from_fn(move || {
        next += (log_uniform(rng) * per_log) as usize + 1;
        (next <= len).then(|| next - 1)
    })
}
