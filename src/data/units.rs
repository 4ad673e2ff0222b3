//! The map between the data's own units and the sampler's, which have none.

use std::ops::Range;

use rand::RngExt;
use serde::{Deserialize, Serialize};

use super::column::Column;
use super::{Data, Dense, Points, thin};
use crate::error::{Error, Result};
use crate::linalg::{add_scaled, dot};
use crate::parallel::{self, Chunks, concatenate};
use crate::random::{Key, Stream};
use crate::simd::vectorised;

const SAMPLE_ROWS: f64 = 4096.0;
/// Beyond this many scales from the centre, f32 no longer resolves a cluster. Values out there, such
/// as 999999 for "unknown", are drawn in on a log scale, and spread by `FAR_SPREAD` of themselves.
const REACH: f64 = 1e5;
const FAR_SPREAD: f64 = 0.01;
/// The reach when values are to be taken as given: where their squares still fit in f32.
const FULL_REACH: f64 = 1e14;
/// A column that the others predict to within this share of its scale is redundant.
const EXACT: f64 = 3e-5;

/// What may be done to the columns besides centring and scaling them.
#[derive(Clone, Copy)]
pub struct Treatment {
    /// Keep every column and value as it is.
    pub as_given: bool,
    /// Leave out columns that are linear in the others, as well as constant ones.
    pub drop_dependent: bool,
    /// Give all columns one scale.
    pub common_scale: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Units {
    /// The columns that the sampler sees.
    pub used: Vec<Column>,
    pub redundant: Vec<Redundant>,
    reach: f64,
}

/// A column left out: `offset + slopes · z`, with z in the sampler's units.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Redundant {
    pub index: usize,
    offset: f64,
    slopes: Vec<f64>,
}

impl Units {
    /// Units with the given (index, centre, scale) of each column used.
    pub fn plain(columns: impl Iterator<Item = (usize, f64, f64)>) -> Self {
        let used = columns.map(|(index, centre, scale)| Column::plain(index, centre, scale));
        Self { used: used.collect(), redundant: Vec::new(), reach: FULL_REACH }
    }

    pub fn learn(
        data: &Data,
        rows: &Chunks<Range<usize>>,
        treatment: Treatment,
        key: Key,
    ) -> Result<Self> {
        let sample = sample(data, rows, key);
        let sorted = sorted_columns(data, rows, &sample)?;
        let columns =
            parallel::map(sorted.len(), true, |index| Column::measure(index, &sorted[index]));
        if let Some(column) = columns.iter().find(|c| !(1e-140..1e140).contains(&c.scale)) {
            let name = data.name(column.index);
            return Err(Error::Invalid(format!(
                "column {name}: its spread is outside 1e-140 to 1e140"
            )));
        }
        if treatment.as_given {
            let plain = Self::plain(columns.iter().map(|c| (c.index, c.centre, c.scale)));
            return Ok(plain.rescaled(treatment));
        }
        let varies = |column: &Column| sorted[column.index].first() != sorted[column.index].last();
        let (mut used, mut constant): (Vec<_>, Vec<_>) = columns.into_iter().partition(varies);
        if used.is_empty() {
            used.push(constant.remove(0));
        }
        let fixed = |c: Column| Redundant { index: c.index, offset: c.centre, slopes: Vec::new() };
        let mut units =
            Self { used, redundant: constant.into_iter().map(fixed).collect(), reach: REACH };
        if treatment.drop_dependent {
            units.drop_dependent(data, rows, &sample);
        }
        Ok(units.rescaled(treatment))
    }

    fn rescaled(mut self, treatment: Treatment) -> Self {
        if treatment.common_scale {
            let mean = self.used.iter().map(|c| c.scale).sum::<f64>() / self.used.len() as f64;
            self.used.iter_mut().for_each(|column| column.scale = mean);
        }
        self
    }

    /// Gram–Schmidt on the sample finds candidates; every row then has to bear them out.
    fn drop_dependent(&mut self, data: &Data, rows: &Chunks<Range<usize>>, sample: &[f64]) {
        let standard = |c: &Column, row: &[f64]| (row[c.index] - c.centre) / c.scale;
        let ordinary = |row: &&[f64]| self.used.iter().all(|c| standard(c, row).abs() < 100.0);
        let d = self.used.len();
        let sample: Vec<&[f64]> = sample.chunks(data.columns()).filter(ordinary).collect();
        let sample: Vec<&[f64]> =
            sample.iter().step_by(1 + sample.len() / (4 * d + 400)).copied().collect();
        let n = sample.len();
        if n < 2 * d + 4 {
            return;
        }
        // Each vector carries, after its n values, its recipe in terms of (1, z).
        let vector = |values: Vec<f64>, place: usize| {
            concatenate(values, (0..=d).map(|i| f64::from(i == place)).collect())
        };
        let mut basis = vec![(vector(vec![1.0; n], 0), n as f64)];
        let mut kept = Vec::new();
        for (place, column) in std::mem::take(&mut self.used).into_iter().enumerate() {
            let mut rest =
                vector(sample.iter().map(|row| standard(&column, row)).collect(), place + 1);
            vectorised!(for (direction, norm) in &basis {
                let along = dot(&rest[..n], direction) / norm;
                add_scaled(&mut rest, -along, direction);
            });
            let norm = dot(&rest[..n], &rest[..n]);
            if norm >= EXACT * EXACT * n as f64 {
                basis.push((rest, norm));
            } else if !kept.is_empty() {
                let slopes = kept.iter().map(|&place: &usize| -rest[n + 1 + place] * column.scale);
                let offset = column.centre - rest[n] * column.scale;
                let rule = Redundant { index: column.index, offset, slopes: slopes.collect() };
                let holds = |row: &[f64]| {
                    let z = self.used.iter().map(|c| standard(c, row));
                    let guess =
                        rule.offset + z.zip(&rule.slopes).map(|(z, slope)| z * slope).sum::<f64>();
                    let allowed = 20.0 * EXACT * column.scale.max((guess - column.centre).abs());
                    let error = (guess - row[column.index]).abs();
                    error <= allowed || error.is_nan()
                };
                if rows.reduce(|_, rows| data.all_rows(rows.clone(), holds), |a, b| a && b) {
                    self.redundant.push(rule);
                    continue;
                }
            }
            kept.push(place);
            self.used.push(column);
        }
    }

    /// Converts `rows` of `data`. Given a stream, it spreads tied values.
    pub fn convert(
        &self,
        data: &Data,
        rows: Range<usize>,
        mut rng: Option<&mut Stream>,
    ) -> Result<Dense> {
        let mut points = Dense::zeros(rows.len(), self.used.len());
        let (width, mut cells) = (data.columns(), Vec::new());
        for block in points.blocks() {
            let first = rows.start + block.start;
            data.read(first..first + block.len(), &mut cells);
            if !cells.iter().fold(true, |finite, cell| finite & cell.is_finite()) {
                if let Some(at) = cells.iter().position(|cell| cell.is_infinite()) {
                    return Err(data.bad_cell(
                        first + at / width,
                        at % width,
                        "the value is infinite",
                    ));
                }
                self.fill_missing(&mut cells, width, block.start, &mut points);
            }
            for (column, lanes) in self.used.iter().zip(points.block_mut(block.start)) {
                if let Some(rng) = rng.as_mut().filter(|_| column.has_ties()) {
                    for cell in cells[column.index..].iter_mut().step_by(width) {
                        *cell += column.spread(*cell) * (rng.random::<f64>() - 0.5);
                    }
                }
                let inverse = column.scale.recip();
                let standard = |row: &[f64]| (row[column.index] - column.centre) * inverse;
                for (lane, row) in lanes.iter_mut().zip(cells.chunks_exact(width)) {
                    *lane = standard(row) as f32;
                }
                if lanes.iter().fold(false, |far, lane| far | (lane.abs() > self.reach as f32)) {
                    for (lane, row) in lanes.iter_mut().zip(cells.chunks_exact(width)) {
                        *lane = self.drawn_in(standard(row), rng.as_deref_mut()) as f32;
                    }
                }
            }
        }
        Ok(points)
    }

    fn drawn_in(&self, z: f64, rng: Option<&mut Stream>) -> f64 {
        if z.abs() <= self.reach {
            return z;
        }
        let spread = rng.map_or(0.0, |rng| FAR_SPREAD * (rng.random::<f64>() - 0.5));
        (self.reach * (1.0 + (z.abs() / self.reach).min(1e100).ln() + spread)).copysign(z)
    }

    /// How many times longer a short distance at `z` was before it was drawn in.
    pub fn stretch(&self, z: f64) -> f64 {
        (z.abs() / self.reach - 1.0).max(0.0).exp()
    }

    fn fill_missing(&self, cells: &mut [f64], width: usize, first: usize, points: &mut Dense) {
        let mut missing = Vec::new();
        for (row, cells) in (first..).zip(cells.chunks_exact_mut(width)) {
            missing.clear();
            for (place, column) in self.used.iter().enumerate() {
                if cells[column.index].is_nan() {
                    cells[column.index] = column.centre;
                    missing.push(place as u32);
                }
            }
            if !missing.is_empty() {
                points.mark_missing(row, &missing);
            }
        }
    }

    /// A difference between two points, in the data's units and over all its columns.
    pub fn restore_difference(&self, z: &[f64]) -> Vec<f64> {
        let mut x = vec![0.0; self.used.len() + self.redundant.len()];
        self.used.iter().zip(z).for_each(|(column, z)| x[column.index] = z * column.scale);
        self.redundant.iter().for_each(|column| x[column.index] = dot(&column.slopes, z));
        x
    }

    /// A point, in the data's units and over all its columns.
    pub fn restore(&self, z: &[f64]) -> Vec<f64> {
        let let_out = |&z: &f64| z.clamp(-self.reach, self.reach) * self.stretch(z);
        let mut x = self.restore_difference(&z.iter().map(let_out).collect::<Vec<_>>());
        self.used.iter().for_each(|column| x[column.index] += column.centre);
        self.redundant.iter().for_each(|column| x[column.index] += column.offset);
        x
    }
}

/// The cells of a few thousand rows, row after row.
fn sample(data: &Data, rows: &Chunks<Range<usize>>, key: Key) -> Vec<f64> {
    let of_chunk = |chunk, rows: &Range<usize>| {
        let (mut sample, mut cells) = (Vec::new(), Vec::new());
        let rng = &mut key.with(chunk).stream();
        for row in thin(rows.len(), SAMPLE_ROWS / data.total_rows as f64, rng) {
            let row = rows.start + row as usize;
            data.read(row..row + 1, &mut cells);
            sample.extend(&cells);
        }
        sample
    };
    rows.reduce(of_chunk, concatenate)
}

/// Each column's finite values in the sample. Those that look constant there are searched whole.
fn sorted_columns(
    data: &Data,
    rows: &Chunks<Range<usize>>,
    sample: &[f64],
) -> Result<Vec<Vec<f64>>> {
    const MOST_RARE_VALUES: usize = 64;
    let width = data.columns();
    let mut columns = parallel::map(width, true, |index| {
        let cells = sample.iter().skip(index).step_by(width);
        let mut values: Vec<f64> = cells.copied().filter(|value| value.is_finite()).collect();
        values.sort_unstable_by(f64::total_cmp);
        values
    });
    let flat: Vec<usize> =
        (0..width).filter(|&i| columns[i].first() == columns[i].last()).collect();
    if flat.is_empty() {
        return Ok(columns);
    }
    let rare_values = |_, rows: &Range<usize>| {
        let mut found = vec![Vec::new(); flat.len()];
        data.all_rows(rows.clone(), |row| {
            for (&index, found) in flat.iter().zip(&mut found) {
                let is_new = row[index].is_finite() && columns[index].first() != Some(&row[index]);
                found.extend((is_new && found.len() < MOST_RARE_VALUES).then_some(row[index]));
            }
            true
        });
        found
    };
    let merge = |a: Vec<Vec<f64>>, b: Vec<Vec<f64>>| {
        let join = |(a, b): (Vec<f64>, _)| a.into_iter().chain(b).take(MOST_RARE_VALUES).collect();
        a.into_iter().zip(b).map(join).collect()
    };
    for (&index, found) in flat.iter().zip(rows.reduce(rare_values, merge)) {
        columns[index].extend(found);
        columns[index].sort_unstable_by(f64::total_cmp);
        if columns[index].is_empty() {
            return Err(Error::Invalid(format!("column {} has no finite value", data.name(index))));
        }
    }
    Ok(columns)
}
