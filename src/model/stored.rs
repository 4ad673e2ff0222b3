//! `model.json`: writing it, and checking what is read.

use std::path::Path;

use super::Model;
use crate::error::{Error, Result};
use crate::family::{Gaussian, Multinomial};
use crate::settings::Likelihood;

pub const FORMAT: u32 = 1;

impl Model {
    /// Reads a `model.json`.
    pub fn load(path: &Path) -> Result<Self> {
        let json = std::fs::read(path).map_err(Error::io(path))?;
        Self::from_json(&String::from_utf8_lossy(&json)).map_err(|error| Error::file(path, error))
    }

    /// Parses the content of a `model.json`.
    pub fn from_json(json: &str) -> Result<Self> {
        #[derive(serde::Deserialize)]
        struct Version {
            format: u32,
        }
        let invalid = |error| Error::Invalid(format!("not a Stickbreak model: {error}"));
        let Version { format } = serde_json::from_str(json).map_err(invalid)?;
        if format != FORMAT {
            return Err(Error::Invalid(format!(
                "the model has format {format}, and this release reads {FORMAT}"
            )));
        }
        let model: Self = serde_json::from_str(json).map_err(invalid)?;
        match model.family {
            Likelihood::Multinomial => model.mixtures::<Multinomial>().map(drop),
            _ => model.mixtures::<Gaussian>().map(drop),
        }?;
        Ok(model)
    }

    /// The content of a `model.json`.
    pub fn to_json(&self) -> String {
        serde_json::to_string(self).expect("a model that serialises") + "\n"
    }

    /// Refuses a model whose parts do not fit together.
    pub(crate) fn check(&self) -> Result<()> {
        let d = self.columns.len();
        let refuse = |problem: &str| Err(Error::Invalid(format!("the model {problem}")));
        if (0..d).all(|column| self.redundant.contains(&column)) {
            return refuse("uses no column");
        }
        let mut clusters: Vec<usize> = self.components.iter().filter_map(|c| c.cluster).collect();
        clusters.sort_unstable();
        clusters.dedup();
        if clusters.is_empty() || !clusters.into_iter().eq(0..self.clusters) {
            return refuse("must have a component in each of its `clusters`, and in no other");
        }
        let rows = match self.family {
            Likelihood::Full => d,
            Likelihood::Diag | Likelihood::Spherical => 1,
            Likelihood::Multinomial => 0,
        };
        let fits = |row: &Vec<f64>| row.len() == d && row.iter().all(|value| value.is_finite());
        for (k, component) in self.components.iter().enumerate() {
            if !(component.weight > 0.0 && component.weight <= 1.0) {
                return refuse(&format!("has a weight that is not a share, in component {k}"));
            }
            if !fits(&component.mean)
                || component.covariance.len() != rows
                || !component.covariance.iter().all(fits)
            {
                return refuse(&format!(
                    "has a mean or covariance that does not fit its {d} columns, in component {k}"
                ));
            }
        }
        Ok(())
    }
}
