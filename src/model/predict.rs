//! Labelling and scoring rows with a model.

use std::ops::Range;

use super::{Component, Labels, Model};
use crate::data::{Data, Points};
use crate::error::{Error, Result};
use crate::family::{Described, Gaussian, Mixture, Multinomial, Units};
use crate::parallel;
use crate::settings::Likelihood;
use crate::simd::Scores;

/// Cells converted at a time, which then stay in the cache while they are scored.
const BATCH_CELLS: usize = 1 << 15;

impl Model {
    /// Labels and scores each row, from the cells that it has.
    pub fn predict(&self, data: &Data) -> Result<Labels> {
        let rows = data.rows();
        let mut labels = Labels {
            cluster: vec![0; rows],
            probability: vec![0.0; rows],
            component: vec![0; rows],
            log_density: vec![0.0; rows],
        };
        let step = batch_rows(data);
        let first = labels.cluster.chunks_mut(step).zip(labels.probability.chunks_mut(step));
        let parts =
            first.zip(labels.component.chunks_mut(step).zip(labels.log_density.chunks_mut(step)));
        self.score(data, parts, |((cluster, probability), (component, log_density)), block| {
            let (best, share) = block.clusters.best_and_share();
            for (lane, row) in block.rows.clone().enumerate() {
                (cluster[row], probability[row], component[row], log_density[row]) = match block
                    .is_blank(row)
                {
                    true => (-1, f32::NAN, -1, 0.0),
                    false => {
                        let density = block.components.log_total(lane) + block.log_jacobians[row];
                        (
                            best[lane] as i32,
                            share[lane],
                            block.components.best(lane) as i32,
                            density,
                        )
                    }
                };
            }
        })?;
        Ok(labels)
    }

    /// Each row's probability of each cluster. A row with no usable value gets the clusters' weights.
    pub fn probabilities(&self, data: &Data) -> Result<ndarray::Array2<f64>> {
        let mut probabilities = vec![0.0; data.rows() * self.clusters];
        self.score(
            data,
            probabilities.chunks_mut(batch_rows(data) * self.clusters.max(1)),
            |part, block| {
                for (lane, row) in block.rows.clone().enumerate() {
                    let scale = block.clusters.weights(lane).sum::<f64>().recip();
                    let targets = part[row * self.clusters..].iter_mut();
                    targets
                        .zip(block.clusters.weights(lane))
                        .for_each(|(target, weight)| *target = weight * scale);
                }
            },
        )?;
        Ok(ndarray::Array2::from_shape_vec((data.rows(), self.clusters), probabilities)
            .expect("a full table"))
    }

    /// Visits each block of each batch of rows, with that batch's part of the output.
    fn score<P: Send>(
        &self,
        data: &Data,
        parts: impl Iterator<Item = P>,
        visit: impl Fn(&mut P, &Block) + Sync,
    ) -> Result<()> {
        self.check_columns(data)?;
        match self.family {
            Likelihood::Multinomial => self.score_with::<Multinomial, P>(data, parts, visit),
            _ => self.score_with::<Gaussian, P>(data, parts, visit),
        }
    }

    fn score_with<F: Units, P: Send>(
        &self,
        data: &Data,
        parts: impl Iterator<Item = P>,
        visit: impl Fn(&mut P, &Block) + Sync,
    ) -> Result<()> {
        let (mixture, territories) = self.mixtures::<F>()?;
        let (step, cluster_of): (_, Vec<_>) =
            (batch_rows(data), self.components.iter().map(|c| c.cluster).collect());
        let batch = |(index, mut part): (usize, P)| {
            let points = mixture.family.convert(
                data,
                index * step..data.rows().min((index + 1) * step),
                None,
            )?;
            let (log_jacobians, mut clusters) =
                (mixture.family.log_jacobians(&points), Scores::new(self.clusters));
            let blank: Vec<usize> = (0..points.len()).filter(|&row| points.is_blank(row)).collect();
            mixture.scan_observed(&points, |rows, components| {
                if let Some(territories) = &territories {
                    territories.score_observed(&points, rows.clone(), &mut clusters);
                }
                clusters.pool(components, &cluster_of);
                visit(
                    &mut part,
                    &Block {
                        rows,
                        components,
                        clusters: &clusters,
                        log_jacobians: &log_jacobians,
                        blank: &blank,
                    },
                );
            });
            Ok(())
        };
        parallel::each(parts.enumerate().collect(), batch).into_iter().collect()
    }

    /// The components; and if some are background, the clusters' territories.
    pub(super) fn mixtures<F: Units>(&self) -> Result<(Mixture<F>, Option<Mixture<F>>)> {
        self.check()?;
        let territories = self.territories();
        let all = self.components.iter().chain(&territories);
        let described: Vec<Described> = all.map(|c| (&c.mean[..], &c.covariance[..])).collect();
        let (family, mut atoms) = F::restore(self.family, &self.redundant, &described)?;
        let mixture = |atoms, components: &[Component]| {
            Mixture::new(&family, atoms, components.iter().map(|c| c.weight.ln()).collect())
        };
        let territories = (!territories.is_empty())
            .then(|| mixture(atoms.split_off(self.components.len()), &territories));
        Ok((mixture(atoms, &self.components), territories))
    }

    /// What shares out the background's points, if there is one: a component at each cluster's
    /// mean, all of one weight and of the average covariance, so that the nearest wins.
    fn territories(&self) -> Vec<Component> {
        if self.components.iter().all(|component| component.cluster.is_some()) {
            return Vec::new();
        }
        let centred =
            |part: &Component| Component { mean: vec![0.0; part.mean.len()], ..part.clone() };
        let inside = self.components.iter().filter(|part| part.cluster.is_some());
        let covariance =
            Component::pooled(inside.map(centred).collect::<Vec<_>>().iter()).covariance;
        let territory = |cluster| Component {
            weight: 1.0,
            covariance: covariance.clone(),
            ..self.cluster(cluster)
        };
        (0..self.clusters).map(territory).collect()
    }

    fn check_columns(&self, data: &Data) -> Result<()> {
        let (ours, theirs) = (self.columns.len(), data.columns());
        if ours != theirs {
            return Err(Error::Invalid(format!(
                "the model has {ours} columns, but the data has {theirs}"
            )));
        }
        let names = data.names().filter(|_| self.named).unwrap_or_default();
        match names.iter().zip(&self.columns).find(|(theirs, ours)| theirs != ours) {
            Some((theirs, ours)) => Err(Error::Invalid(format!(
                "the data has column {theirs} where the model has {ours}"
            ))),
            None => Ok(()),
        }
    }
}

fn batch_rows(data: &Data) -> usize {
    (BATCH_CELLS / data.columns().max(1)).next_power_of_two().clamp(256, 8192)
}

/// One block's scores, and what is known of its batch.
struct Block<'a> {
    /// Its rows within the batch.
    rows: Range<usize>,
    components: &'a Scores,
    clusters: &'a Scores,
    log_jacobians: &'a [f64],
    blank: &'a [usize],
}

impl Block<'_> {
    #[inline]
    fn is_blank(&self, row: usize) -> bool {
        !self.blank.is_empty() && self.blank.binary_search(&row).is_ok()
    }
}
