//! Which multinomials of a mixture form one topic, and so one cluster.
//!
//! Real text is bursty: a word used once tends to be used again. The posterior explains that with
//! many narrow components, and those that favour the same words are joined.

use super::Multinomial;
use crate::data::{Points, Sparse};
use crate::family::grouping::Groups;
use crate::family::{Grouping, Mixture, Stats};
use crate::linalg::{add_scaled, dot};
use crate::parallel;
use crate::simd::vectorised;

/// Documents are bursty if they repeat words this many times as often as their components would.
const BURSTY: f64 = 1.5;
/// Fewer documents than this may be outliers.
const ENOUGH: f64 = 5.0;

/// Over all tokens, the chance that another token of the same document is the same word. Common
/// words count for less, since they repeat anyway.
pub fn repeats(prior: &Multinomial, points: &Sparse) -> f64 {
    let of_row = |row: usize| {
        let words = points.row(row).iter().map(|&(word, count)| (word as usize, f64::from(count)));
        let length: f64 = words.clone().map(|(_, count)| count).sum();
        let pairs = words.map(|(word, count)| count * (count - 1.0) / (1.0 + prior.base[word]));
        pairs.sum::<f64>() / (length - 1.0).max(1.0)
    };
    (0..points.len()).map(of_row).sum()
}

pub fn group(mixture: &Mixture<Multinomial>, stats: &[Stats]) -> Grouping {
    let prior = &mixture.family;
    let chances: Vec<Vec<f64>> =
        mixture.atoms.iter().map(|atom| atom.iter().map(|log_p| log_p.exp()).collect()).collect();
    let (mut expected, mut tokens) = (0.0, 0.0);
    for (chances, stats) in chances.iter().zip(stats) {
        let own: f64 = stats[1..].iter().sum();
        let pairs = chances.iter().zip(&*prior.base).map(|(p, base)| p * p / (1.0 + base));
        (expected, tokens) = (expected + own * pairs.sum::<f64>(), tokens + own);
    }
    let mut groups = Groups::apart(stats.iter().map(Stats::count).collect());
    if prior.repeats * tokens > BURSTY * expected {
        join_correlated(&mut groups, correlations(chances));
    }
    let kept = groups.substantial(|_| ENOUGH);
    let leaders = groups.leaders.iter().map(|leader| kept.contains(leader).then_some(*leader));
    Grouping::under(&leaders.collect::<Vec<_>>())
}

/// The cosines between the atoms' departures from their average, in the χ² metric.
fn correlations(mut chances: Vec<Vec<f64>>) -> Vec<Vec<f64>> {
    let mut average = vec![0.0; chances[0].len()];
    chances.iter().for_each(|atom| add_scaled(&mut average, 1.0 / chances.len() as f64, atom));
    for atom in &mut chances {
        atom.iter_mut().zip(&average).for_each(|(p, average)| *p = (*p - average) / average.sqrt());
        let length = dot(atom, atom).sqrt().max(f64::MIN_POSITIVE);
        atom.iter_mut().for_each(|entry| *entry /= length);
    }
    let row = |a: usize| chances.iter().map(|b| vectorised!(dot(&chances[a], b))).collect();
    parallel::map(chances.len(), true, row)
}

/// Joins the most alike groups for as long as their documents' mean correlation is positive.
fn join_correlated(groups: &mut Groups, mut correlations: Vec<Vec<f64>>) {
    loop {
        let leaders = (0..groups.sizes.len()).filter(|&atom| groups.sizes[atom] > 0.0);
        let pairs = leaders
            .clone()
            .flat_map(|a| leaders.clone().filter(move |&b| b > a).map(move |b| (a, b)));
        let best = pairs.max_by(|x, y| correlations[x.0][x.1].total_cmp(&correlations[y.0][y.1]));
        let Some((a, b)) = best.filter(|&(a, b)| correlations[a][b] > 0.0) else { return };
        let share = groups.sizes[b] / (groups.sizes[a] + groups.sizes[b]);
        for other in leaders {
            let mean = (1.0 - share) * correlations[a][other] + share * correlations[b][other];
            (correlations[a][other], correlations[other][a]) = (mean, mean);
        }
        groups.join(b, a);
    }
}
