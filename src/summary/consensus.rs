//! One mixture out of many draws: which components last, and their average.

use std::cell::LazyCell;

use crate::chain::Chain;
use crate::em::{Candidate, Cut};
use crate::family::{Family, Grouping, Matcher, Mixture, SLIGHT, Stats};
use crate::parallel;
use crate::progress::Monitor;

/// A component is reported if the evidence for it is at least this many nats, odds of 150 to 1...
const EVIDENCE: f64 = 5.0;
/// ...or if there is any, it is no slight share of the points, and this share of every chain's
/// draws have it.
const STEADY: f64 = 0.8;
const MOST_ROUNDS: usize = 30;

pub struct Consensus<'a, F: Family> {
    /// The reported components, heaviest first: their statistics averaged over the draws.
    pub components: Vec<Stats>,
    pub mixture: Mixture<F>,
    pub grouping: Grouping,
    /// Every chain's draws, whether or not they are in the average.
    pub draws: Vec<Draw<'a>>,
    /// The chains that are.
    pub chains_used: Vec<usize>,
}

/// One snapshot of a chain, with the component that each of its atoms is matched to.
pub struct Draw<'a> {
    pub chain: usize,
    pub atoms: &'a [Stats],
    pub components: Vec<usize>,
}

impl Draw<'_> {
    /// The points in each of `len` components.
    pub fn counts(&self, len: usize) -> Vec<f64> {
        let mut counts = vec![0.0; len];
        self.components.iter().zip(self.atoms).for_each(|(&k, atom)| counts[k] += atom.count());
        counts
    }
}

impl<'a, F: Family> Consensus<'a, F> {
    /// Averages all the chains if they `agree`, and otherwise only the best, so that modes are not
    /// blurred together.
    pub fn of(chains: &'a [Chain<F>], agree: bool, monitor: &Monitor) -> Self {
        let mean_log_joint =
            |chain: usize| chains[chain].record.trace.iter().map(|row| row.log_joint).sum::<f64>();
        let mut contenders: Vec<usize> = (0..chains.len()).collect();
        contenders.sort_by(|&a, &b| mean_log_joint(b).total_cmp(&mean_log_joint(a)));
        contenders.truncate(if agree { 1 } else { chains.len() });
        let world = chains[0].state.chunks.world();
        let pruned = world.each(contenders, |chain| (chain, pruned(chains, chain, monitor)));
        let (best, Candidate { mut family, stats: mut components, .. }) =
            pruned.into_iter().max_by(|a, b| a.1.score().total_cmp(&b.1.score())).expect("a chain");
        let chains_used = if agree { (0..chains.len()).collect() } else { vec![best] };

        let mut draws = matched(chains, &Mixture::estimate(&family, &components));
        let lasting =
            lasting(&components, draws.iter().filter(|draw| chains_used.contains(&draw.chain)));
        if lasting.len() < components.len() {
            components = lasting;
            draws = matched(chains, &Mixture::estimate(&family, &components));
        }

        let used: Vec<&Draw> =
            draws.iter().filter(|draw| chains_used.contains(&draw.chain)).collect();
        let mut averages = vec![family.empty(); components.len()];
        for (&k, atom) in used.iter().flat_map(|draw| draw.components.iter().zip(draw.atoms)) {
            averages[k].add(1.0 / used.len() as f64, atom);
        }
        let mut order: Vec<usize> = (0..averages.len()).collect();
        order.sort_by(|&a, &b| averages[b].count().total_cmp(&averages[a].count()));
        let mut places = vec![0; order.len()];
        order.iter().enumerate().for_each(|(place, &k)| places[k] = place);
        draws.iter_mut().flat_map(|draw| &mut draw.components).for_each(|k| *k = places[*k]);
        let components: Vec<Stats> = order.iter().map(|&k| averages[k].clone()).collect();

        (0..3).for_each(|_| family.tune(&components));
        let mixture = Mixture::estimate(&family, &components);
        Self {
            grouping: family.group(&mixture, &components),
            components,
            mixture,
            draws,
            chains_used,
        }
    }

    pub fn used(&self) -> impl Iterator<Item = &Draw<'a>> {
        self.draws.iter().filter(|draw| self.chains_used.contains(&draw.chain))
    }
}

/// A chain's last draw, without the spare atoms that every draw holds. Size cannot tell those from
/// a rare cluster, but the evidence of all the points can.
fn pruned<F: Family>(chains: &[Chain<F>], chain: usize, monitor: &Monitor) -> Candidate<F> {
    let (state, points) = (&chains[chain].state, chains[chain].state.points());
    let mut candidate =
        Candidate::new(state.family.clone(), state.alpha.value.min(1.0), state.occupied_stats());
    for _ in 0..MOST_ROUNDS {
        let mut cuts = candidate.cuts(&points);
        cuts.retain(|cut| cut.gain > -EVIDENCE);
        // The weakest go first: without them, the evidence for their neighbours grows.
        let sure = cuts.partition_point(|cut| cut.gain > 0.0);
        if sure > 0 {
            cuts.truncate(sure);
        } else {
            let steady = LazyCell::new(|| steady(chains, &candidate));
            let is_slight = |cut: &Cut| cut.size < SLIGHT * state.rows as f64;
            cuts.retain(|cut| is_slight(cut) || !(steady[cut.atom] && steady[cut.heir]));
        }
        if cuts.is_empty() || monitor.is_stopped() {
            break;
        }
        candidate.cut(&cuts);
    }
    candidate
}

/// Whether each of `candidate`'s atoms is in nearly all the draws of every chain.
fn steady<F: Family>(chains: &[Chain<F>], candidate: &Candidate<F>) -> Vec<bool> {
    let sizes: Vec<f64> = candidate.stats.iter().map(Stats::count).collect();
    let mut steady = vec![true; sizes.len()];
    for draws in matched(chains, &candidate.mixture()).chunk_by(|a, b| a.chain == b.chain) {
        let shares = presence(&sizes, draws.iter().map(|draw| draw.counts(sizes.len())));
        steady.iter_mut().zip(shares).for_each(|(steady, share)| *steady &= share >= STEADY);
    }
    steady
}

fn matched<'a, F: Family>(chains: &'a [Chain<F>], mixture: &Mixture<F>) -> Vec<Draw<'a>> {
    let matcher = Matcher::new(mixture);
    let snapshots = chains
        .iter()
        .enumerate()
        .flat_map(|(index, chain)| chain.record.snapshots.iter().map(move |atoms| (index, atoms)));
    parallel::each(snapshots.collect(), |(chain, atoms): (usize, &'a Vec<Stats>)| {
        let components =
            atoms.iter().map(|atom| matcher.best(atom, |_| true).unwrap_or(0)).collect();
        Draw { chain, atoms, components }
    })
}

/// In how many of `draws`, as a share, each of some `sizes` is present.
pub fn presence(sizes: &[f64], draws: impl Iterator<Item = Vec<f64>>) -> Vec<f64> {
    let (mut present, mut total) = (vec![0.0; sizes.len()], 0.0);
    for counts in draws {
        total += 1.0;
        (0..sizes.len()).for_each(|k| present[k] += f64::from(counts[k] >= sizes[k] / 5.0));
    }
    present.iter().map(|present| present / total).collect()
}

/// The components that most of the draws have.
fn lasting<'a>(components: &[Stats], draws: impl Iterator<Item = &'a Draw<'a>>) -> Vec<Stats> {
    let sizes: Vec<f64> = components.iter().map(Stats::count).collect();
    let presence = presence(&sizes, draws.map(|draw| draw.counts(sizes.len())));
    let needed = presence.iter().copied().fold(0.0, f64::max).min(0.5);
    components
        .iter()
        .zip(presence)
        .filter(|&(_, share)| share >= needed)
        .map(|(stats, _)| stats.clone())
        .collect()
}
