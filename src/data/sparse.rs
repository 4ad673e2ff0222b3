//! Documents, as lists of the words that they use.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::{Data, Points, Values};
use crate::error::Result;

/// The largest count that f32 holds exactly.
const MOST_COUNT: f64 = 16_777_216.0;

/// Each document's (word, count) pairs.
#[derive(Clone, Serialize, Deserialize)]
pub struct Sparse {
    starts: Vec<usize>,
    words: Vec<(u32, f32)>,
}

impl Sparse {
    /// Copies `rows` of `data`, which must hold counts.
    pub fn of(data: &Data, rows: Range<usize>) -> Result<Self> {
        let mut documents = Self { starts: vec![0], words: Vec::new() };
        let (mut cells, mut stored) = (Vec::new(), Vec::new());
        for row in rows {
            let mut push = |word: usize, count: f64| {
                if !(0.0..=MOST_COUNT).contains(&count) || f64::from(count as u32) != count {
                    let cell =
                        if count.is_nan() { "a missing cell".into() } else { count.to_string() };
                    let problem = format!("{cell} is not a whole count from 0 to {MOST_COUNT}");
                    return Err(data.bad_cell(row, word, &problem));
                }
                documents.words.extend((count > 0.0).then_some((word as u32, count as f32)));
                Ok(())
            };
            if let Values::Sparse(matrix) = &data.values {
                matrix.read(row, &mut stored);
                stored.iter().try_for_each(|&(word, count)| push(word, count))?;
            } else {
                data.read(row..row + 1, &mut cells);
                cells.iter().enumerate().try_for_each(|(word, &count)| push(word, count))?;
            }
            documents.starts.push(documents.words.len());
        }
        documents.words.shrink_to_fit();
        Ok(documents)
    }

    #[inline]
    pub fn row(&self, row: usize) -> &[(u32, f32)] {
        &self.words[self.starts[row]..self.starts[row + 1]]
    }
}

impl Points for Sparse {
    fn len(&self) -> usize {
        self.starts.len() - 1
    }

    fn width(&self) -> usize {
        1 + self.words.len() / self.starts.len()
    }

    fn emptied(&self) -> Self {
        Self { starts: vec![0], words: Vec::new() }
    }

    fn append(&mut self, from: &Self, rows: &[u32]) {
        for &row in rows {
            self.words.extend(from.row(row as usize));
            self.starts.push(self.words.len());
        }
    }

    fn truncate(&mut self, len: usize) {
        self.starts.truncate(len + 1);
        self.words.truncate(self.starts[len]);
    }

    fn incomplete(&self) -> &[u32] {
        &[]
    }

    fn is_blank(&self, row: usize) -> bool {
        self.row(row).is_empty()
    }
}
