//! Rows drawn from a model.

use ndarray::Array2;
use num_traits::{AsPrimitive, Float};
use rand::RngExt;
use rand_distr::weighted::WeightedAliasIndex;

use crate::data::CountMatrix;
use crate::error::{Error, Result};
use crate::linalg::{add_scaled, cholesky};
use crate::model::{Component, Model};
use crate::parallel;
use crate::random::{Key, normal};
use crate::settings::Likelihood;

/// Rows per random stream.
const CHUNK: usize = 4096;
/// The largest count that a [`CountMatrix`] holds exactly.
const MOST_TOKENS: usize = 1 << f32::MANTISSA_DIGITS;

impl Model {
    /// Draws `rows` points from a Gaussian model, as `f32` or `f64`, and gives each one's
    /// component. The result depends on `seed`, and not on the number of threads.
    pub fn sample<T>(&self, rows: usize, seed: u64) -> Result<(Array2<T>, Vec<usize>)>
    where
        T: Float + Send + 'static,
        f64: AsPrimitive<T>,
    {
        if self.family == Likelihood::Multinomial {
            return Err(Error::Invalid("a model of counts gives documents, not points".into()));
        }
        let d = self.columns.len();
        let components = self.draw_components(rows, d * size_of::<T>(), seed)?;
        let roots = self.prepare(|part| covariance_root(part, self.family));
        let roots = roots.ok_or_else(|| malformed("covariances"))?;

        let key = Key::new(seed).named("points");
        let mut cells = vec![T::zero(); rows * d];
        let chunks = cells.chunks_mut(CHUNK * d).zip(components.chunks(CHUNK));
        parallel::each(chunks.enumerate().collect(), |(chunk, (cells, components))| {
            let (mut rng, mut point) = (key.with(chunk).stream(), vec![0.0; d]);
            for (row, &k) in cells.chunks_mut(d).zip(components) {
                point.copy_from_slice(&self.components[k].mean);
                for (j, column) in roots[k].iter().enumerate() {
                    add_scaled(&mut point[j..], normal(&mut rng), column);
                    row[j] = point[j].as_();
                }
            }
        });
        Ok((Array2::from_shape_vec((rows, d), cells).expect("rows × d cells"), components))
    }

    /// Draws `rows` documents of `length` tokens from a multinomial model, and gives each one's
    /// component. The result depends on `seed`, and not on the number of threads.
    pub fn sample_documents(
        &self,
        rows: usize,
        length: usize,
        seed: u64,
    ) -> Result<(CountMatrix, Vec<usize>)> {
        if self.family != Likelihood::Multinomial {
            return Err(Error::Invalid("a Gaussian model gives points, not documents".into()));
        }
        if length > MOST_TOKENS {
            let problem = format!("must be at most {MOST_TOKENS}, not {length}");
            return Err(Error::Setting { name: "length", problem });
        }
        let vocabulary = self.columns.len();
        let components = self.draw_components(rows, 16 * length.min(vocabulary), seed)?;
        let topics = self.prepare(|part| WeightedAliasIndex::new(part.mean.clone()).ok());
        let topics = topics.ok_or_else(|| malformed("means"))?;

        let key = Key::new(seed).named("documents");
        let draw_chunk = |(chunk, components): (usize, &[usize])| {
            let (mut rng, mut tokens) = (key.with(chunk).stream(), vec![0; length]);
            let (mut ends, mut entries) = (Vec::new(), Vec::new());
            for &k in components {
                tokens.fill_with(|| rng.sample(&topics[k]) as u32);
                tokens.sort_unstable();
                entries.extend(tokens.chunk_by(u32::eq).map(|run| (run[0], run.len() as f32)));
                ends.push(entries.len());
            }
            (ends, entries)
        };
        let chunks = parallel::each(components.chunks(CHUNK).enumerate().collect(), draw_chunk);
        let (mut starts, mut words, mut counts) = (vec![0], Vec::new(), Vec::new());
        for (ends, entries) in chunks {
            starts.extend(ends.iter().map(|end| words.len() + end));
            words.extend(entries.iter().map(|entry| entry.0));
            counts.extend(entries.iter().map(|entry| entry.1));
        }
        Ok((CountMatrix::new((rows, vocabulary), starts, words, counts), components))
    }

    fn prepare<T: Send>(
        &self,
        job: impl Fn(&Component) -> Option<T> + Send + Sync,
    ) -> Option<Vec<T>> {
        parallel::each(self.components.iter().collect(), job).into_iter().collect()
    }

    /// Each row's component, once it is clear that rows of `row_bytes` can be drawn and held.
    fn draw_components(&self, rows: usize, row_bytes: usize, seed: u64) -> Result<Vec<usize>> {
        let d = self.columns.len();
        if d == 0 || self.components.iter().any(|component| component.mean.len() != d) {
            return Err(malformed("means"));
        }
        // A failed allocation would abort, so ask first.
        let bytes = rows.saturating_mul(row_bytes + size_of::<usize>());
        if std::hint::black_box(Vec::<u8>::new()).try_reserve_exact(bytes).is_err() {
            let problem = format!("{rows} would not fit in memory");
            return Err(Error::Setting { name: "rows", problem });
        }
        let weights = self.components.iter().map(|component| component.weight).collect();
        let weights = WeightedAliasIndex::new(weights).map_err(|_| malformed("weights"))?;
        let key = Key::new(seed).named("components");
        let mut components = vec![0; rows];
        parallel::each(
            components.chunks_mut(CHUNK).enumerate().collect(),
            |(chunk, components)| {
                let mut rng = key.with(chunk).stream();
                components.fill_with(|| rng.sample(&weights));
            },
        );
        Ok(components)
    }
}

fn malformed(part: &str) -> Error {
    Error::Invalid(format!("the model's {part} are of the wrong size or have impossible values"))
}

/// The columns of a lower-triangular root of the covariance, each from the diagonal down as far as
/// it can differ from 0.
fn covariance_root(component: &Component, family: Likelihood) -> Option<Vec<Vec<f64>>> {
    let (covariance, d) = (&component.covariance, component.mean.len());
    let full = family == Likelihood::Full;
    if covariance.len() != if full { d } else { 1 } || covariance.iter().any(|row| row.len() != d) {
        return None;
    }
    let spread: Vec<f64> = (0..d).map(|j| covariance[if full { j } else { 0 }][j].sqrt()).collect();
    if !spread.iter().all(|spread| spread.is_finite()) {
        return None;
    }
    if !full {
        return Some(spread.into_iter().map(|spread| vec![spread]).collect());
    }
    // Redundant columns make the matrix singular. A ridge on the correlations, no larger than
    // rounding calls for, cures that in any units and leaves a constant column constant.
    [1e-14, 1e-11, 1e-8].into_iter().find_map(|ridge| {
        let correlation = |(i, j): (usize, usize)| match spread[i] * spread[j] {
            _ if i == j => 1.0 + ridge,
            0.0 => 0.0,
            scale => covariance[i][j] / scale,
        };
        let mut root = Array2::from_shape_fn((d, d), correlation);
        cholesky(root.as_slice_mut()?, d)
            .then(|| (0..d).map(|j| (j..d).map(|i| spread[i] * root[[i, j]]).collect()).collect())
    })
}
