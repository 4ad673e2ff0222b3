//! Putting a fit's result together.

use std::collections::BTreeMap;

use ndarray::Array2;

use super::Job;
use crate::chain::{Run, TraceRow};
use crate::data::Data;
use crate::error::Result;
use crate::family::{Family, Units};
use crate::model::{Component, FORMAT, Labels, Model};
use crate::parallel::World;
use crate::summary::{
    ClusterDetail, Consensus, Convergence, Summary, cluster_details, clusters_posterior,
};

/// The result of a fit.
#[derive(Clone, Debug)]
pub struct Fit {
    /// The mixture, averaged over the draws.
    pub model: Model,
    /// What the model says of the fitted rows.
    pub labels: Labels,
    /// The posterior in brief, and how far to trust it.
    pub summary: Summary,
    /// The kept draws, chain after chain.
    pub trace: Vec<TraceRow>,
    /// With [`save_draws`](crate::Settings::save_draws): raw labels, kept draws × rows.
    pub draws: Option<Array2<i32>>,
}

impl Job<'_> {
    /// A fit with no trace, labels or sizes yet, and its clusters in no order.
    pub(super) fn unlabelled_fit<F: Units>(
        &self,
        run: &Run<F>,
        consensus: &Consensus<F>,
        mut convergence: Convergence,
    ) -> Fit {
        let (mixture, grouping, points) =
            (&consensus.mixture, &consensus.grouping, self.data.total_rows);
        let components = crate::parallel::map(mixture.len(), true, |k| {
            let (mean, covariance) = mixture.family.describe(&consensus.components[k]);
            Component {
                weight: mixture.log_weights[k].exp(),
                cluster: grouping.cluster[k],
                mean,
                covariance,
            }
        });
        let model = Model {
            format: FORMAT,
            family: self.likelihood,
            columns: (0..self.data.columns()).map(|column| self.data.name(column)).collect(),
            named: self.data.names().is_some(),
            redundant: mixture.family.redundant(),
            clusters: grouping.clusters,
            components,
        };

        let cluster_details = cluster_details(consensus, self.key.named("intervals"));
        let lightest =
            cluster_details.iter().map(|cluster| cluster.weight.value).fold(0.02, f64::min);
        let mut prior = mixture.family.prior(self.likelihood);
        let alphas = consensus
            .chains_used
            .iter()
            .flat_map(|&chain| &run.chains[chain].record.trace)
            .map(|row| row.alpha);
        prior["alpha"] = (alphas.clone().sum::<f64>() / alphas.count() as f64).into();
        let visited: usize = run.chains.iter().map(|chain| chain.record.visited).sum();
        convergence.add_trace(&run.chains);
        let summary = Summary {
            points,
            unlabelled: 0,
            columns: model.columns.clone(),
            clusters: model.clusters,
            components: model.components.len(),
            converged: convergence.holds(),
            verdict: convergence.verdict(run.chains.len(), &consensus.chains_used),
            cluster_details,
            clusters_posterior: clusters_posterior(consensus, lightest * points as f64 / 2.0),
            diagnostics: convergence.diagnostics,
            chains_used: consensus.chains_used.clone(),
            burn_in: run.schedule.burn_in,
            sweeps: run.schedule.kept,
            visited_share: visited as f64
                / (run.chains.len() * run.schedule.kept) as f64
                / points as f64,
            prior,
            settings: self.settings.clone(),
            seconds: BTreeMap::new(),
        };
        Fit { model, labels: Labels::default(), summary, trace: Vec::new(), draws: None }
    }
}

impl Fit {
    /// Takes the trace and draws, and lets the rest of the chains go before the labels are made.
    pub(super) fn take_draws<F: Family>(&mut self, run: Run<F>) {
        let mut draws = Vec::new();
        for chain in run.chains {
            self.trace.extend(chain.record.trace);
            draws = if draws.is_empty() {
                chain.record.draws
            } else {
                crate::parallel::concatenate(draws, chain.record.draws)
            };
        }
        let shape = (self.trace.len(), self.summary.points);
        self.draws = self
            .summary
            .settings
            .save_draws
            .then(|| Array2::from_shape_vec(shape, draws).expect("whole draws"));
    }

    /// Labels the rows, and numbers the clusters by falling size. One that wins no row is dropped.
    pub(super) fn label(&mut self, data: &Data, world: &World) -> Result<()> {
        self.labels = world.agree(self.model.predict(data))?;
        let mut sizes = vec![0; self.model.clusters + 1];
        self.labels.cluster.iter().for_each(|&cluster| sizes[(cluster + 1) as usize] += 1);
        let by_rank = world.exchange(sizes);
        let size = |place: usize| by_rank.iter().map(|sizes| sizes[place]).sum::<usize>();

        let mut order: Vec<usize> =
            (0..self.model.clusters).filter(|&old| size(old + 1) > 0).collect();
        order.sort_by_key(|&old| std::cmp::Reverse(size(old + 1)));
        let mut new = vec![None; self.model.clusters];
        order.iter().enumerate().for_each(|(place, &old)| new[old] = Some(place));
        self.model
            .components
            .iter_mut()
            .for_each(|component| component.cluster = component.cluster.and_then(|old| new[old]));
        let detail = |&old: &usize| ClusterDetail {
            size: size(old + 1),
            ..self.summary.cluster_details[old].clone()
        };
        self.summary.cluster_details = order.iter().map(detail).collect();
        (self.model.clusters, self.summary.clusters, self.summary.unlabelled) =
            (order.len(), order.len(), size(0));
        if order.len() < new.len() {
            return self.label(data, world);
        }
        self.share_out_background();
        let renumbered: Vec<i32> =
            [-1].into_iter().chain(new.into_iter().flatten().map(|place| place as i32)).collect();
        self.labels
            .cluster
            .iter_mut()
            .for_each(|cluster| *cluster = renumbered[(*cluster + 1) as usize]);
        Ok(())
    }

    /// Adds the background's weight to the clusters that its rows went to.
    fn share_out_background(&mut self) {
        let (details, points) = (&mut self.summary.cluster_details, self.summary.points as f64);
        let background = self.model.components.iter().filter(|c| c.cluster.is_none());
        let background: f64 = background.map(|component| component.weight).sum();
        let gain = |cluster: &ClusterDetail| {
            (cluster.size as f64 / points - cluster.weight.value).max(1e-300)
        };
        let scale = background / details.iter().map(gain).sum::<f64>();
        for cluster in details {
            let (extra, weight) = (scale * gain(cluster), &mut cluster.weight);
            for bound in [&mut weight.value, &mut weight.low, &mut weight.high] {
                *bound = (*bound + extra).min(1.0);
            }
        }
    }
}
