//! Whether the chains agree and have run long enough, and if not, why not.

use super::consensus::presence;
use super::diagnostics::{effective_samples, r_hat};
use super::{Consensus, Diagnostic};
use crate::chain::{Chain, Record, TraceRow};
use crate::family::{Family, Stats};
use crate::linalg::add_scaled;

const MOST_R_HAT: f64 = 1.05;
const LEAST_SAMPLES: f64 = 100.0;
/// Above this R-hat, chains are taken to sit in different modes.
const APART_R_HAT: f64 = 1.2;
/// Chains whose clusters differ in size by less than this share of the rows agree on them.
const DISPLACED: f64 = 0.01;
/// With fewer snapshots per chain than this, their R-hat is noisy, and may be as high as this.
const FEW_SNAPSHOTS: (usize, f64) = (32, 1.5);

#[derive(Default)]
pub struct Convergence {
    pub diagnostics: Vec<Diagnostic>,
    /// What falls short, in words.
    shortfalls: Vec<String>,
    /// Whether the chains are in one mode, so that their draws may be pooled.
    pub agree: bool,
    /// Whether nothing falls short about the clusters themselves.
    same_clusters: bool,
}

impl Convergence {
    /// Judges how well the chains' mixtures fit, which needs no matching of atoms.
    pub fn of_fit<F: Family>(chains: &[Chain<F>]) -> Self {
        let mut convergence = Self { agree: true, ..Self::default() };
        let series: Vec<_> =
            chains.iter().map(|chain| chain.record.log_likelihood.clone()).collect();
        convergence.judge("log_likelihood", "how well the mixture fits", &series, Some(MOST_R_HAT));
        match convergence.diagnostics[0].effective_samples {
            Some(samples) if samples >= LEAST_SAMPLES => {}
            samples => convergence.shortfalls.push(format!(
                "the draws are worth {:.0} independent ones, of {LEAST_SAMPLES} needed",
                samples.unwrap_or(0.0)
            )),
        }
        convergence
    }

    /// Also judges the reported clusters.
    pub fn add_clusters<F: Family>(&mut self, chains: &[Chain<F>], consensus: &Consensus<F>) {
        let earlier = self.shortfalls.len();
        let (grouping, len) = (&consensus.grouping, consensus.components.len());
        let sizes =
            grouping.totals(&consensus.components.iter().map(Stats::count).collect::<Vec<_>>());
        let sizes_in = |chain: usize| {
            consensus
                .draws
                .iter()
                .filter(move |draw| draw.chain == chain)
                .map(|draw| grouping.totals(&draw.counts(len)))
        };
        // Rounded, so that sums taken in another order still tie.
        let entropy = |sizes: Vec<f64>| {
            (1e6 * sizes.iter().map(|size| -size * size.max(1.0).ln()).sum::<f64>()).round()
        };
        let series: Vec<Vec<f64>> =
            (0..chains.len()).map(|chain| sizes_in(chain).map(entropy).collect()).collect();
        let displaced = |chain: usize| {
            let mut gaps = sizes.clone();
            sizes_in(chain)
                .for_each(|own| add_scaled(&mut gaps, -1.0 / series[0].len() as f64, &own));
            gaps.iter().map(|gap| gap.abs()).sum::<f64>() / 2.0 / chains[0].state.rows as f64
        };
        let matters = (0..chains.len()).any(|chain| displaced(chain) > DISPLACED);
        let most = if series[0].len() < FEW_SNAPSHOTS.0 { FEW_SNAPSHOTS.1 } else { MOST_R_HAT };
        self.judge("cluster_sizes", "the clusters' sizes", &series, matters.then_some(most));

        for chain in 0..chains.len() {
            let lacking = presence(&sizes, sizes_in(chain))
                .into_iter()
                .zip(&sizes)
                .filter(|&(share, _)| share < 0.5);
            let lacking: Vec<f64> = lacking.map(|(_, &size)| size).collect();
            if !lacking.is_empty() {
                let (count, rows) = (lacking.len(), lacking.iter().sum::<f64>());
                self.shortfalls
                    .push(format!("chain {chain} lacks {count} of the clusters ({rows:.0} rows)"));
                self.agree = false;
            }
        }
        self.same_clusters = self.shortfalls.len() == earlier && !matters && chains.len() > 1;
    }

    /// Adds the traced quantities. Spare atoms dominate them, so they decide nothing.
    pub fn add_trace<F: Family>(&mut self, chains: &[Chain<F>]) {
        let mut add = |name, quantity: fn(&TraceRow) -> f64| {
            let of = |record: &Record| record.trace.iter().map(quantity).collect();
            self.judge(
                name,
                name,
                &chains.iter().map(|chain| of(&chain.record)).collect::<Vec<_>>(),
                None,
            );
        };
        add("log_joint", |row| row.log_joint);
        add("largest_share", |row| row.largest_share);
        add("occupied", |row| row.occupied as f64);
        add("alpha", |row| row.alpha);
    }

    /// A quantity with no `most` R-hat is only reported.
    fn judge(&mut self, name: &str, in_words: &str, series: &[Vec<f64>], most: Option<f64>) {
        let r_hat = r_hat(series);
        if let Some(r_hat) = r_hat.filter(|&r_hat| most.is_some_and(|most| r_hat > most)) {
            let who = if series.len() > 1 { "the chains" } else { "the chain's two halves" };
            self.shortfalls
                .push(format!("{who} disagree on {in_words} (R-hat {:.2})", r_hat.min(99.0)));
            self.agree &= r_hat <= APART_R_HAT;
        }
        let r_hat = r_hat.map(|r_hat| r_hat.min(f64::MAX));
        self.diagnostics.push(Diagnostic {
            name: name.into(),
            r_hat,
            effective_samples: effective_samples(series),
            decisive: most.is_some(),
        });
    }

    /// How many times as many draws seem to be needed. Chains that do not mix at all are worth a
    /// draw or two each however long they run, so those draws do not count.
    pub fn shortage(&self, chains: usize) -> f64 {
        let decisive = self.diagnostics.iter().filter(|diagnostic| diagnostic.decisive);
        let least = decisive.filter_map(|d| d.effective_samples).fold(LEAST_SAMPLES, f64::min);
        LEAST_SAMPLES / (least - 2.0 * chains as f64).max(0.0)
    }

    pub fn holds(&self) -> bool {
        self.shortfalls.is_empty()
    }

    pub fn verdict(&self, chains: usize, chains_used: &[usize]) -> String {
        let next = match (self.holds(), chains_used) {
            (true, _) if chains == 1 => return "Converged, as far as one chain can show.".into(),
            (true, _) => {
                return format!(
                    "Converged: all {chains} chains agree, and the clusters are well estimated."
                );
            }
            (false, [best]) if chains > 1 => {
                format!("The result is that of the best chain, {best}, alone.")
            }
            (false, _) => "More sweeps may settle it.".into(),
        };
        let though = if self.same_clusters {
            " Every chain has these clusters, at these sizes."
        } else {
            ""
        };
        format!("Not converged: {}.{though} {next}", self.shortfalls.join("; "))
    }
}
