//! The user's rows, in the user's own number type and units.

use std::ops::{Deref, Range};

use ndarray::{ArrayBase, Ix2};
use num_traits::AsPrimitive;
use sprs::{CsMatBase, SpIndex};

use super::values::{Matrix, Values};
use crate::error::{Error, Result};

/// Word counts: one row per document, in compressed sparse row form.
pub type CountMatrix = sprs::CsMatI<f32, u32, usize>;

/// Rows to cluster or to label. NaN marks a missing cell.
///
/// Make one with `Data::from`, out of a two-dimensional array or view of any numeric type and
/// order, or out of a `sprs` matrix or view such as a [`CountMatrix`]. Neither is copied, unless
/// the sparse matrix is stored by columns.
pub struct Data<'a> {
    pub(crate) values: Values<'a>,
    names: Option<Vec<String>>,
    /// Where these rows start in the whole table, and its length: other ranks hold the rest.
    pub(crate) first_row: usize,
    pub(crate) total_rows: usize,
}

impl<'a, S> From<ArrayBase<S, Ix2>> for Data<'a>
where
    S: ndarray::Data<Elem: AsPrimitive<f64>> + 'a,
    ArrayBase<S, Ix2>: Send + Sync,
{
    fn from(array: ArrayBase<S, Ix2>) -> Self {
        let total_rows = array.nrows();
        Self { values: Values::Dense(Box::new(array)), names: None, first_row: 0, total_rows }
    }
}

impl<'a, N, I, P, Ps, Is, Ns> From<CsMatBase<N, I, Ps, Is, Ns, P>> for Data<'a>
where
    N: AsPrimitive<f64> + Default + Send + Sync,
    I: SpIndex + 'a,
    P: SpIndex + 'a,
    Ps: Deref<Target = [P]> + Send + Sync + 'a,
    Is: Deref<Target = [I]> + Send + Sync + 'a,
    Ns: Deref<Target = [N]> + Send + Sync + 'a,
{
    fn from(matrix: CsMatBase<N, I, Ps, Is, Ns, P>) -> Self {
        let total_rows = matrix.rows();
        let values = Values::Sparse(if matrix.is_csr() {
            Box::new(matrix)
        } else {
            Box::new(matrix.to_csr())
        });
        Self { values, names: None, first_row: 0, total_rows }
    }
}

impl Data<'_> {
    /// Puts one-column tables side by side without copying them, as a data frame holds its own.
    pub fn from_columns(columns: Vec<Self>) -> Result<Self> {
        let total_rows = columns.shape().0;
        if columns.iter().any(|column| column.shape() != (total_rows, 1)) {
            return Err(Error::Invalid(format!("each column must have {total_rows} cells")));
        }
        Ok(Self { values: Values::Dense(Box::new(columns)), names: None, first_row: 0, total_rows })
    }

    /// Names the columns (for counts, the words).
    #[must_use]
    pub fn with_names(mut self, names: Vec<String>) -> Self {
        self.names = Some(names);
        self
    }

    /// Marks these rows as the share of a longer table that starts at `first_row`.
    pub(crate) fn into_share(self, first_row: usize, total_rows: usize) -> Self {
        Self { first_row, total_rows, ..self }
    }

    /// The number of rows held.
    pub fn rows(&self) -> usize {
        self.shape().0
    }

    /// The number of columns.
    pub fn columns(&self) -> usize {
        self.shape().1
    }

    /// The columns' names, if they have any.
    pub fn names(&self) -> Option<&[String]> {
        self.names.as_deref()
    }

    /// Refuses what no fit could use.
    pub(crate) fn check(&self) -> Result<()> {
        let (rows, columns) = (self.total_rows, self.columns());
        match self.names().map(<[String]>::len) {
            _ if rows == 0 || columns == 0 => {
                Err(Error::Invalid(format!("no data: {rows} rows of {columns} columns")))
            }
            Some(names) if names != columns => {
                Err(Error::Invalid(format!("{names} names for {columns} columns")))
            }
            _ => Ok(()),
        }
    }

    /// A checksum of the values in `rows`.
    pub(crate) fn checksum(&self, rows: Range<usize>) -> u32 {
        let (mut hasher, mut bytes, mut stored) =
            (crc32fast::Hasher::new(), Vec::new(), Vec::new());
        let mut add = |values: &mut dyn Iterator<Item = f64>| {
            bytes.clear();
            values.for_each(|value| {
                bytes.extend(if value.is_nan() { [0xff; 8] } else { value.to_le_bytes() })
            });
            bytes.push(b'\n');
            hasher.update(&bytes);
            true
        };
        match &self.values {
            Values::Dense(_) => self.all_rows(rows, |row| add(&mut row.iter().copied())),
            Values::Sparse(matrix) => rows.into_iter().all(|row| {
                matrix.read(row, &mut stored);
                add(&mut stored.iter().flat_map(|&(column, value)| [column as f64, value]))
            }),
        };
        hasher.finalize()
    }

    pub(crate) fn name(&self, column: usize) -> String {
        self.names().map_or_else(|| format!("x{}", column + 1), |names| names[column].clone())
    }

    pub(crate) fn bad_cell(&self, row: usize, column: usize, problem: &str) -> Error {
        let (row, name) = (self.first_row + row + 1, self.name(column));
        Error::Invalid(format!("row {row}, column {name}: {problem}"))
    }

    /// Whether `test` holds for the cells of each of `rows`.
    pub(crate) fn all_rows(
        &self,
        rows: Range<usize>,
        mut test: impl FnMut(&[f64]) -> bool,
    ) -> bool {
        const STEP: usize = 64;
        let mut cells = Vec::new();
        rows.clone().step_by(STEP).all(|start| {
            self.read(start..rows.end.min(start + STEP), &mut cells);
            cells.chunks_exact(self.columns()).all(&mut test)
        })
    }

    fn shape(&self) -> (usize, usize) {
        match &self.values {
            Values::Dense(matrix) => matrix.shape(),
            Values::Sparse(matrix) => matrix.shape(),
        }
    }

    /// Replaces `out` with these rows' cells, row after row.
    pub(crate) fn read(&self, rows: Range<usize>, out: &mut Vec<f64>) {
        out.clear();
        match &self.values {
            Values::Dense(matrix) => matrix.read(rows, out),
            Values::Sparse(matrix) => {
                let (width, mut stored) = (self.columns(), Vec::new());
                out.resize(rows.len() * width, 0.0);
                for (cells, row) in out.chunks_mut(width).zip(rows) {
                    matrix.read(row, &mut stored);
                    stored.iter().for_each(|&(column, value)| cells[column] = value);
                }
            }
        }
    }
}
