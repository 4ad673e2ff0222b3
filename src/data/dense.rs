//! Real-valued points, as blocks of columns.

use serde::{Deserialize, Serialize};

use super::Points;
use crate::simd::{LANES, Lanes};

/// Points in blocks of [`LANES`], column after column within a block.
///
/// A missing cell holds a stand-in, which the samplers redraw.
#[derive(Clone, Serialize, Deserialize)]
pub struct Dense {
    columns: usize,
    len: usize,
    lanes: Vec<Lanes>,
    incomplete: Vec<u32>,
    /// The missing columns of each incomplete row in turn, and where each row's list ends.
    missing: Vec<u32>,
    missing_ends: Vec<u32>,
}

impl Dense {
    pub fn zeros(len: usize, columns: usize) -> Self {
        let lanes = vec![Lanes::ZERO; len.div_ceil(LANES) * columns];
        Self { columns, len, lanes, incomplete: vec![], missing: vec![], missing_ends: vec![] }
    }

    pub fn lanes(&self) -> &[Lanes] {
        &self.lanes
    }

    /// The columns of the block that holds `row`.
    #[inline]
    pub fn block(&self, row: usize) -> &[Lanes] {
        &self.lanes[row / LANES * self.columns..][..self.columns]
    }

    #[inline]
    pub fn block_mut(&mut self, row: usize) -> &mut [Lanes] {
        &mut self.lanes[row / LANES * self.columns..][..self.columns]
    }

    #[inline]
    pub fn row(&self, row: usize) -> impl ExactSizeIterator<Item = f64> {
        self.block(row).iter().map(move |column| f64::from(column[row % LANES]))
    }

    pub fn set(&mut self, row: usize, column: usize, value: f64) {
        self.block_mut(row)[column][row % LANES] = value as f32;
    }

    /// The missing columns of the `index`th incomplete row.
    #[inline]
    pub fn missing(&self, index: usize) -> &[u32] {
        let start = index.checked_sub(1).map_or(0, |before| self.missing_ends[before]);
        &self.missing[start as usize..self.missing_ends[index] as usize]
    }

    /// Records the missing columns of `row`, which must follow all rows recorded so far.
    pub fn mark_missing(&mut self, row: usize, columns: &[u32]) {
        self.incomplete.push(row as u32);
        self.missing.extend(columns);
        self.missing_ends.push(self.missing.len() as u32);
    }
}

impl Points for Dense {
    fn len(&self) -> usize {
        self.len
    }

    fn width(&self) -> usize {
        self.columns
    }

    fn emptied(&self) -> Self {
        Self::zeros(0, self.columns)
    }

    fn append(&mut self, from: &Self, rows: &[u32]) {
        let start = self.len;
        self.len += rows.len();
        self.lanes.resize(self.len.div_ceil(LANES) * self.columns, Lanes::ZERO);
        let (head, tail) = rows.split_at(rows.len().min(start.next_multiple_of(LANES) - start));
        let mut to = start;
        for rows in [head].into_iter().chain(tail.chunks(LANES)).filter(|rows| !rows.is_empty()) {
            // Column by column, since neighbouring rows share their cache lines.
            let first = |row: u32| row as usize / LANES * from.columns;
            for (column, target) in self.block_mut(to).iter_mut().enumerate() {
                for (cell, &row) in target[to % LANES..].iter_mut().zip(rows) {
                    *cell = from.lanes[first(row) + column][row as usize % LANES];
                }
            }
            to += rows.len();
        }
        let mut index = 0;
        for (to, &row) in (start..).zip(rows).take_while(|_| !from.incomplete.is_empty()) {
            // Rows mostly come in order, which saves the search.
            let is_next = from.incomplete.get(index).is_some_and(|&next| next >= row)
                && (index == 0 || from.incomplete[index - 1] < row);
            if !is_next {
                index = from.incomplete.partition_point(|&other| other < row);
            }
            if from.incomplete.get(index) == Some(&row) {
                self.mark_missing(to, from.missing(index));
                index += 1;
            }
        }
    }

    fn truncate(&mut self, len: usize) {
        self.len = len;
        self.lanes.truncate(len.div_ceil(LANES) * self.columns);
        self.incomplete.retain(|&row| (row as usize) < len);
        self.missing_ends.truncate(self.incomplete.len());
        self.missing.truncate(self.missing_ends.last().map_or(0, |&end| end as usize));
    }

    fn incomplete(&self) -> &[u32] {
        &self.incomplete
    }

    #[inline]
    fn is_blank(&self, row: usize) -> bool {
        self.incomplete
            .binary_search(&(row as u32))
            .is_ok_and(|index| self.missing(index).len() == self.columns)
    }
}
