//! Gaussians in the data's own units: the fixed prior coming in, and components going out.

use std::ops::Range;
use std::sync::Arc;

use serde_json::{Value, json};

use super::{Atom, Gaussian, Shape, learn};
use crate::data::{self, Data, Dense, Points, Treatment};
use crate::error::{Error, Result};
use crate::family::{Described, Family, Stats, Units};
use crate::parallel::Chunks;
use crate::prior::FixedPrior;
use crate::random::{Key, Stream};
use crate::settings::Likelihood;

/// A full covariance takes memory quadratic in the columns, and time cubic.
const MOST_FULL_COLUMNS: usize = 2048;

impl Gaussian {
    /// The learned prior, where it starts.
    pub fn new(likelihood: Likelihood, units: data::Units) -> Self {
        let d = units.used.len();
        let tied = if likelihood == Likelihood::Spherical { d } else { 1 };
        let shape = Shape { d, full: likelihood == Likelihood::Full, tied };
        let (mean, units) = (vec![0.0; d], Arc::new(units));
        let mut prior = Self {
            shape,
            mean,
            kappa: 1.0,
            dof: 0.0,
            scale: vec![],
            log_normaliser: 0.0,
            learned: true,
            units,
        };
        let dof = learn::dof_at(shape, 4);
        prior.set_scale(dof, shape.diagonal(std::iter::repeat_n(dof, d)));
        prior
    }

    fn fixed(mut self, likelihood: Likelihood, prior: &FixedPrior) -> Result<Self> {
        prior.allow_only(&["mean", "kappa", "dof", "scale"])?;
        let (d, least) = (self.shape.d, self.shape.block() as f64 - 1.0);
        let mean: Vec<f64> =
            prior.get("mean", &format!("a list of {d} numbers"), |mean: &Vec<f64>| {
                mean.len() == d
            })?;
        self.kappa = prior
            .get("kappa", "a number from 1e-12 to 1e12", |kappa| (1e-12..=1e12).contains(kappa))?;
        let wanted = format!("a number above {least} and at most 1e12");
        let dof = prior.get("dof", &wanted, |&dof: &f64| dof > least && dof <= 1e12)?;
        let rows = match likelihood {
            Likelihood::Full => prior.get(
                "scale",
                &format!("a symmetric {d} × {d} matrix"),
                |rows: &Vec<Vec<f64>>| {
                    let mirrored = |i: usize, j: usize| {
                        (rows[i][j] - rows[j][i]).abs() <= 1e-9 * rows[i][j].abs()
                    };
                    let square = rows.len() == d && rows.iter().all(|row| row.len() == d);
                    square && (0..d).all(|i| (0..i).all(|j| mirrored(i, j)))
                },
            )?,
            Likelihood::Diag => {
                vec![prior.get("scale", &format!("a list of {d} numbers"), |row: &Vec<f64>| {
                    row.len() == d
                })?]
            }
            _ => vec![vec![prior.get("scale", "a number", |_| true)?; d]],
        };
        let scale;
        (self.mean, scale) = self.standardise((&mean, &rows));
        if !self.mean.iter().all(|mean| mean.abs() < 1e12) {
            return Err(FixedPrior::refuse(
                "mean",
                "is more than 1e12 times the data's spread away from the data",
            ));
        }
        if !self.set_scale(dof, scale) {
            return Err(FixedPrior::refuse("scale", "must be positive definite"));
        }
        if !(0..d).all(|i| (1e-20..1e20).contains(&(self.scale[self.shape.on_diagonal(i)] / dof))) {
            return Err(FixedPrior::refuse(
                "scale",
                "must be within 1e20 of `dof` times the data's variance",
            ));
        }
        Ok(Self { learned: false, ..self })
    }

    /// A mean and the lower half of a covariance, in the sampler's units.
    fn standardise(&self, (mean, covariance): Described) -> (Vec<f64>, Vec<f64>) {
        let (shape, used) = (self.shape, &self.units.used);
        let mut matrix = vec![0.0; shape.d * shape.block()];
        shape.entries(|i, j, at, _| {
            let row = &covariance[if shape.full { used[i].index } else { 0 }];
            matrix[at] = row[used[j].index] / used[i].scale / used[j].scale;
        });
        (
            used.iter().map(|column| (mean[column.index] - column.centre) / column.scale).collect(),
            matrix,
        )
    }

    /// The inverse of [`standardise`](Self::standardise), for a covariance.
    fn restore_covariance(&self, matrix: &[f64]) -> Vec<Vec<f64>> {
        let (shape, units) = (self.shape, &self.units);
        if !shape.full {
            let spreads: Vec<f64> = matrix.iter().map(|variance| variance.sqrt()).collect();
            return vec![
                units.restore_difference(&spreads).iter().map(|spread| spread * spread).collect(),
            ];
        }
        let row = |i: usize| {
            (0..shape.d).map(|j| matrix[i.max(j) * shape.d + i.min(j)]).collect::<Vec<_>>()
        };
        let half: Vec<_> = (0..shape.d).map(|i| units.restore_difference(&row(i))).collect();
        let column = |j| half.iter().map(|row| row[j]).collect::<Vec<f64>>();
        let whole: Vec<_> =
            (0..half[0].len()).map(|j| units.restore_difference(&column(j))).collect();
        (0..whole.len())
            .map(|i| (0..whole.len()).map(|j| whole[i.max(j)][i.min(j)]).collect())
            .collect()
    }
}

impl Units for Gaussian {
    fn for_data(
        likelihood: Likelihood,
        data: &Data,
        rows: &Chunks<Range<usize>>,
        prior: Option<&FixedPrior>,
        key: Key,
    ) -> Result<Self> {
        if likelihood == Likelihood::Full && data.columns() > MOST_FULL_COLUMNS {
            return Err(Error::Invalid(format!(
                "{} columns are more than the {MOST_FULL_COLUMNS} that full covariances allow: \
                 choose the family diag or spherical, or multinomial for counts",
                data.columns()
            )));
        }
        let treatment = Treatment {
            as_given: prior.is_some(),
            drop_dependent: likelihood == Likelihood::Full,
            common_scale: likelihood == Likelihood::Spherical,
        };
        let family = Self::new(likelihood, data::Units::learn(data, rows, treatment, key)?);
        match prior {
            Some(prior) => family.fixed(likelihood, prior),
            None => Ok(family),
        }
    }

    fn restore(
        likelihood: Likelihood,
        redundant: &[usize],
        atoms: &[Described],
    ) -> Result<(Self, Vec<Atom>)> {
        let (mean, covariance) = atoms[0];
        let full = likelihood == Likelihood::Full;
        let used = (0..mean.len()).filter(|index| !redundant.contains(index));
        let column = |index: usize| {
            (index, mean[index], covariance[if full { index } else { 0 }][index].sqrt())
        };
        let family = Self::new(likelihood, data::Units::plain(used.map(column)));
        let atom = |(k, &described): (usize, &Described)| {
            let (mean, covariance) = family.standardise(described);
            let indefinite = || {
                Error::Invalid(format!("component {k}: its covariance is not positive definite"))
            };
            let root = family.shape.root(covariance).ok_or_else(indefinite)?;
            Ok(Atom::new(family.shape, mean, family.shape.inverse(1.0, &root)))
        };
        let atoms = atoms.iter().enumerate().map(atom).collect::<Result<_>>()?;
        Ok((family, atoms))
    }

    fn convert(&self, data: &Data, rows: Range<usize>, rng: Option<&mut Stream>) -> Result<Dense> {
        self.units.convert(data, rows, rng)
    }

    fn log_jacobians(&self, points: &Dense) -> Vec<f64> {
        let log_scales: Vec<f64> = self.units.used.iter().map(|column| column.scale.ln()).collect();
        let mut jacobians = vec![-log_scales.iter().sum::<f64>(); points.len()];
        for (index, &row) in points.incomplete().iter().enumerate() {
            jacobians[row as usize] +=
                points.missing(index).iter().map(|&j| log_scales[j as usize]).sum::<f64>();
        }
        jacobians
    }

    fn redundant(&self) -> Vec<usize> {
        let mut columns: Vec<usize> =
            self.units.redundant.iter().map(|column| column.index).collect();
        columns.sort_unstable();
        columns
    }

    fn describe(&self, stats: &Stats) -> (Vec<f64>, Vec<Vec<f64>>) {
        let atom = learn::narrowed(self, stats).as_ref().unwrap_or(self).estimate(stats);
        let mut covariance = self.shape.inverse_gram(&atom.whitening);
        let stretches: Vec<f64> = atom.mean.iter().map(|&z| self.units.stretch(z)).collect();
        self.shape.entries(|i, j, at, _| covariance[at] *= stretches[i] * stretches[j]);
        (self.units.restore(&atom.mean), self.restore_covariance(&covariance))
    }

    fn centre(&self, stats: &Stats) -> Vec<f64> {
        self.units.restore(&self.posterior_mean(stats))
    }

    fn prior(&self, likelihood: Likelihood) -> Value {
        let scale = self.restore_covariance(&self.scale);
        let scale = match likelihood {
            Likelihood::Full => json!(scale),
            Likelihood::Diag => json!(scale[0]),
            _ => json!(scale[0][self.units.used[0].index]),
        };
        json!({"mean": self.units.restore(&self.mean), "kappa": self.kappa, "dof": self.dof, "scale": scale})
    }
}
