//! Multinomials and the user's counts: the prior coming in, and components going out.

use std::ops::Range;
use std::sync::Arc;

use serde_json::{Value, json};

use super::{Multinomial, topics};
use crate::data::{Data, Points, Sparse};
use crate::error::{Error, Result};
use crate::family::{Described, Family, Stats, Units};
use crate::parallel::Chunks;
use crate::prior::FixedPrior;
use crate::random::{Key, Stream};
use crate::settings::Likelihood;

impl Units for Multinomial {
    fn for_data(
        _: Likelihood,
        data: &Data,
        rows: &Chunks<Range<usize>>,
        prior: Option<&FixedPrior>,
        _: Key,
    ) -> Result<Self> {
        let words = data.columns();
        let mut family = Self::new(vec![1.0; words], prior.is_none());
        if let Some(prior) = prior {
            prior.allow_only(&["pseudo_counts"])?;
            let wanted = format!("a list of {words} numbers from 1e-12 to 1e12");
            let valid = |counts: &Vec<f64>| {
                counts.len() == words && counts.iter().all(|c| (1e-12..=1e12).contains(c))
            };
            family.base = Arc::new(prior.get("pseudo_counts", &wanted, valid)?);
            return Ok(family);
        }
        // Bad counts are refused when the rows are converted for good.
        let sum = |of: &(dyn Fn(&Sparse) -> Stats + Sync)| {
            let of_chunk =
                |_, rows: &Range<usize>| Sparse::of(data, rows.clone()).ok().map(|p| of(&p));
            rows.reduce(of_chunk, |a, b| Some(a?.plus(1.0, &b?)))
        };
        let Some(corpus) = sum(&|points| Stats::of(&family, points, 0..points.len() as u32)) else {
            return Ok(family);
        };
        let tokens: f64 = corpus[1..].iter().sum();
        let scale = words as f64 / (tokens + words as f64);
        family.base = Arc::new(corpus[1..].iter().map(|count| (count + 1.0) * scale).collect());
        let repeats = sum(&|points| Stats(vec![topics::repeats(&family, points)]));
        family.repeats = repeats.map_or(0.0, |repeats| repeats[0] / tokens.max(1.0));
        Ok(family)
    }

    fn restore(_: Likelihood, _: &[usize], atoms: &[Described]) -> Result<(Self, Vec<Vec<f64>>)> {
        if let Some(k) = atoms.iter().position(|atom| atom.0.iter().any(|&p| p < 0.0)) {
            return Err(Error::Invalid(format!("component {k}: a word's probability is negative")));
        }
        let logarithms = atoms.iter().map(|atom| atom.0.iter().map(|p| p.ln()).collect()).collect();
        Ok((Self::new(vec![1.0; atoms[0].0.len()], false), logarithms))
    }

    fn convert(&self, data: &Data, rows: Range<usize>, _: Option<&mut Stream>) -> Result<Sparse> {
        Sparse::of(data, rows)
    }

    fn log_jacobians(&self, points: &Sparse) -> Vec<f64> {
        vec![0.0; points.len()]
    }

    fn redundant(&self) -> Vec<usize> {
        Vec::new()
    }

    fn describe(&self, stats: &Stats) -> (Vec<f64>, Vec<Vec<f64>>) {
        (self.estimate(stats).iter().map(|log_p| log_p.exp()).collect(), Vec::new())
    }

    fn centre(&self, _: &Stats) -> Vec<f64> {
        Vec::new()
    }

    fn prior(&self, _: Likelihood) -> Value {
        json!({"pseudo_counts": self.posterior(&self.empty()).collect::<Vec<_>>()})
    }
}
