//! Merging and removing the atoms that the evidence does not need.

use super::{Candidate, STARVED, Soft};
use crate::family::{Family, Matcher, Shared, evidence};
use crate::parallel;

/// A way to do with one atom fewer.
#[derive(Clone, Copy)]
pub struct Cut {
    pub atom: usize,
    /// The atom that takes most of its points: all of them, if this is a `merge`.
    pub heir: usize,
    merge: bool,
    /// What the score gains before any EM step.
    pub gain: f64,
    /// The points in the smaller of the two.
    pub size: f64,
}

impl<F: Family> Candidate<F> {
    /// Takes an EM step, and lists the best cuts that share no atom, best first.
    pub fn cuts(&mut self, points: &Shared<F>) -> Vec<Cut> {
        let mixture = self.mixture();
        let soft = Soft::of_all(&mixture, points, true);
        let total: f64 = self.stats.iter().map(|stats| stats.count()).sum();
        self.stats = soft.totals.into_stats(&self.family, mixture.len());
        self.entropy = soft.entropy;
        if self.stats.len() > 1 && self.stats.iter().any(|stats| stats.count() < STARVED) {
            self.drop_starved();
            return self.cuts(points);
        }
        let (evidences, matcher) = (self.evidences(), Matcher::new(&mixture));
        let mixing = |a: usize, b: usize| soft.mixing[a.max(b) * (a.max(b) - 1) / 2 + a.min(b)];

        let cuts_of = |atom: usize| {
            let stats = &self.stats[atom];
            let Some(nearest) = matcher.best(stats, |other| other != atom) else {
                return Vec::new();
            };
            let mut heirs: Vec<usize> =
                (0..mixture.len()).filter(|&b| b != atom && mixing(atom, b) > 0.0).collect();
            heirs.sort_by(|&a, &b| mixing(atom, b).total_cmp(&mixing(atom, a)));
            heirs.truncate(2);
            heirs.extend((!heirs.contains(&nearest)).then_some(nearest));
            let cut = |heir: usize, merge, gain| Cut {
                atom,
                heir,
                merge,
                gain,
                size: stats.count().min(self.stats[heir].count()),
            };

            // Removal gives up the atom's fit to its points, and saves what the evidence charges for that fit.
            let fit = matcher.log_likelihood(atom, stats)
                + stats.count() * (mixture.log_weights[atom] + total.ln());
            let removal = cut(heirs[0], false, fit - evidences[atom] - soft.reliance[atom]);
            let merge = |&heir: &usize| {
                let union = evidence(&self.family, self.alpha, &stats.plus(1.0, &self.stats[heir]));
                cut(heir, true, union - evidences[atom] - evidences[heir] - mixing(atom, heir))
            };
            heirs.iter().map(merge).chain([removal]).collect()
        };
        let mut cuts = parallel::map(mixture.len(), self.is_heavy(), cuts_of).concat();
        cuts.sort_by(|a, b| b.gain.total_cmp(&a.gain));
        let mut taken = vec![false; mixture.len()];
        cuts.retain(|cut| {
            // A large atom can take in many small ones at once.
            let minor = self.stats[cut.atom].count() < 0.01 * self.stats[cut.heir].count();
            let free = !taken[cut.atom] && !taken[cut.heir];
            taken[cut.atom] |= free;
            taken[cut.heir] |= free && !minor;
            free
        });
        cuts
    }

    pub fn cut(&mut self, cuts: &[Cut]) {
        for cut in cuts {
            let stats = std::mem::replace(&mut self.stats[cut.atom], self.family.empty());
            if cut.merge {
                self.stats[cut.heir].add(1.0, &stats);
            }
        }
        self.drop_starved();
    }
}
