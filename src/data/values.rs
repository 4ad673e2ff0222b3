//! Matrices of any number type and layout, read as f64.

use std::ops::{Deref, Range};

use ndarray::{ArrayBase, Ix2, s};
use num_traits::AsPrimitive;
use sprs::{CsMatBase, SpIndex};

use super::Data;

pub(crate) enum Values<'a> {
    Dense(Box<dyn Matrix + 'a>),
    Sparse(Box<dyn SparseMatrix + 'a>),
}

/// A dense matrix with its number type erased.
pub(crate) trait Matrix: Send + Sync {
    fn shape(&self) -> (usize, usize);
    fn read(&self, rows: Range<usize>, out: &mut Vec<f64>);
}

impl<S> Matrix for ArrayBase<S, Ix2>
where
    S: ndarray::Data<Elem: AsPrimitive<f64>>,
    Self: Send + Sync,
{
    fn shape(&self) -> (usize, usize) {
        self.dim()
    }

    fn read(&self, rows: Range<usize>, out: &mut Vec<f64>) {
        let part = self.slice(s![rows, ..]);
        match part.as_slice() {
            Some(cells) => out.extend(cells.iter().map(|cell| cell.as_())),
            None => part.iter().for_each(|cell| out.push(cell.as_())),
        }
    }
}

/// Tables of one length and one column each, side by side.
impl Matrix for Vec<Data<'_>> {
    fn shape(&self) -> (usize, usize) {
        (self.first().map_or(0, Data::rows), self.len())
    }

    fn read(&self, rows: Range<usize>, out: &mut Vec<f64>) {
        let (start, mut cells) = (out.len(), Vec::new());
        out.resize(start + rows.len() * self.len(), 0.0);
        for (index, column) in self.iter().enumerate() {
            column.read(rows.clone(), &mut cells);
            let targets = out[start..].chunks_exact_mut(self.len());
            targets.zip(&cells).for_each(|(row, &cell)| row[index] = cell);
        }
    }
}

/// A matrix of compressed rows with its number types erased.
pub(crate) trait SparseMatrix: Send + Sync {
    fn shape(&self) -> (usize, usize);
    /// Replaces `out` with the (column, value) of each cell that `row` stores.
    fn read(&self, row: usize, out: &mut Vec<(usize, f64)>);
}

impl<N, I, P, Ps, Is, Ns> SparseMatrix for CsMatBase<N, I, Ps, Is, Ns, P>
where
    N: AsPrimitive<f64>,
    I: SpIndex,
    P: SpIndex,
    Ps: Deref<Target = [P]>,
    Is: Deref<Target = [I]>,
    Ns: Deref<Target = [N]>,
    Self: Send + Sync,
{
    fn shape(&self) -> (usize, usize) {
        self.shape()
    }

    fn read(&self, row: usize, out: &mut Vec<(usize, f64)>) {
        let cells = self.outer_view(row).expect("a row in range");
        out.clear();
        out.extend(cells.iter().map(|(column, value)| (column, value.as_())));
    }
}
