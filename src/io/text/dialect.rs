//! How a text table separates its cells and writes its numbers.

use std::collections::BTreeMap;

use csv::ByteRecord;

use super::cell::{Cell, use_decimal_commas};
use crate::io::ReadOptions;
use crate::io::measurement::SAMPLE_ROWS;
use crate::io::pieces::line_ends;

/// The likelier to stand within a cell, the later.
const DELIMITERS: [u8; 5] = *b"\t;|, ";
const ROWS_PER_TRIAL: usize = 100;

#[derive(Clone, Copy)]
pub struct Dialect {
    /// A space stands for any run of spaces.
    pub delimiter: u8,
    pub decimal_comma: bool,
}

/// One of a table's first rows, trimmed.
pub struct Row {
    pub offset: usize,
    pub follows_blank_line: bool,
    pub cells: Vec<Vec<u8>>,
}

impl Dialect {
    /// The dialect in which the start of a file looks most like a table of numbers.
    pub fn of(start: &[u8], options: &ReadOptions) -> Self {
        let delimiter = options.delimiter.unwrap_or_else(|| {
            let best = DELIMITERS.into_iter().rev().max_by_key(|&each| merit(start, each));
            best.expect("there are delimiters")
        });
        let rows = Self { delimiter, decimal_comma: false }.first_rows(start, SAMPLE_ROWS);
        let cells = rows.iter().flat_map(|row| &row.cells).map(Vec::as_slice);
        Self {
            delimiter,
            decimal_comma: options.decimal_comma || use_decimal_commas(cells, delimiter),
        }
    }

    pub fn records(self, bytes: &[u8]) -> Records<'_> {
        let mut builder = csv::ReaderBuilder::new();
        builder.has_headers(false).flexible(true).delimiter(self.delimiter);
        Records { reader: builder.from_reader(bytes), record: ByteRecord::new(), dialect: self }
    }

    pub fn first_rows(self, bytes: &[u8], count: usize) -> Vec<Row> {
        let (mut records, mut rows) = (self.records(bytes), Vec::new());
        while rows.len() < count
            && let Some((offset, record)) = records.next()
        {
            let cells = record.iter().map(|cell| cell.trim_ascii().to_vec()).collect();
            let gap = &bytes[offset.saturating_sub(1)..];
            let gap = &gap[..gap.len() - gap.trim_ascii_start().len()];
            rows.push(Row { offset, follows_blank_line: line_ends(gap) > 1, cells });
        }
        rows
    }

    pub fn cell(self, text: &[u8]) -> Cell {
        Cell::parse(text, self.decimal_comma)
    }

    /// The commonest number of cells among the rows that hold a number, or else among all.
    pub fn usual_width(self, rows: &[Row]) -> usize {
        let mut tally = BTreeMap::<usize, (usize, usize)>::new();
        for row in rows {
            let (numeric, all) = tally.entry(row.cells.len()).or_default();
            *numeric += usize::from(row.cells.iter().any(|text| self.cell(text).is_quantity()));
            *all += 1;
        }
        tally.into_iter().max_by_key(|&(_, counts)| counts).map_or(0, |(width, _)| width)
    }
}

/// Whether most rows split into several cells: all of them numbers, or some, or even none.
/// Failing that the table has one column, or so many faults that any number speaks for a delimiter.
fn merit(start: &[u8], delimiter: u8) -> (bool, bool, bool, bool) {
    let dialect = Dialect { delimiter, decimal_comma: false };
    let rows = dialect.first_rows(start, ROWS_PER_TRIAL);
    let width = dialect.usual_width(&rows);
    let (mut all, mut some, mut split) = (0, 0, 0);
    for row in rows.iter().filter(|row| width > 1 && row.cells.len() == width) {
        let numeric = row.cells.iter().any(|text| dialect.cell(text).is_quantity());
        let plain = |comma| {
            let mut cells = row.cells.iter().map(|text| Cell::parse(text, comma));
            cells.all(|cell| matches!(cell, Cell::Number(_) | Cell::Missing))
        };
        all += usize::from(numeric && (plain(false) || plain(true)));
        some += usize::from(numeric);
        split += 1;
    }
    let most = |count: usize| count > 0 && 2 * count >= rows.len();
    (most(all), most(some), some > 0 && delimiter != b' ', most(split) && delimiter != b' ')
}

/// The records of a piece of text, without its blank lines.
pub struct Records<'a> {
    reader: csv::Reader<&'a [u8]>,
    record: ByteRecord,
    dialect: Dialect,
}

impl Records<'_> {
    /// The next record, and the offset that it follows.
    pub fn next(&mut self) -> Option<(usize, &ByteRecord)> {
        loop {
            let offset = self.reader.position().byte() as usize;
            // A flexible reader of bytes in memory has no way to fail.
            self.reader.read_byte_record(&mut self.record).ok().filter(|&more| more)?;
            if self.dialect.delimiter == b' ' && self.record.iter().any(<[u8]>::is_empty) {
                let mut cells =
                    ByteRecord::with_capacity(self.record.as_slice().len(), self.record.len());
                cells.extend(self.record.iter().filter(|cell| !cell.is_empty()));
                self.record = cells;
            }
            // A lone empty cell was written `""`, and is a row.
            let blank = match self.record.len() {
                1 => !self.record[0].is_empty() && self.record[0].trim_ascii().is_empty(),
                cells => cells == 0,
            };
            if !blank {
                return Some((offset, &self.record));
            }
        }
    }
}
