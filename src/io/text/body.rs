//! Parsing the rows of a text table into numbers.

use csv::ByteRecord;

use super::cell::Cell;
use super::dialect::Dialect;
use super::layout::Layout;
use super::plain::PlainRows;
use crate::io::columns::Chosen;
use crate::io::limits::{MOST_ROWS, at_most};
use crate::io::pieces::Piece;
use crate::io::{Outcome, Problem, counted, memory, quoted};

/// Consecutive rows of the chosen columns.
pub struct Block {
    pub cells: Vec<f64>,
    pub rows: usize,
    /// Its last rows that hold nothing at all. At the end of the file they are not data.
    pub empty_at_end: usize,
    pub columns: Vec<Tally>,
}

/// The cells of a column that are not numbers.
#[derive(Default)]
pub struct Tally {
    pub missing: usize,
    pub faults: usize,
    pub first_fault: Option<Problem>,
}

impl Block {
    pub fn new(columns: usize) -> Self {
        let columns = (0..columns).map(|_| Tally::default()).collect();
        Self { cells: Vec::new(), rows: 0, empty_at_end: 0, columns }
    }

    pub fn append(&mut self, next: Self) -> Outcome<()> {
        memory::reserve(&mut self.cells, next.cells.len())?;
        self.cells.extend(next.cells);
        self.rows += next.rows;
        if next.empty_at_end < next.rows {
            self.empty_at_end = 0;
        }
        self.empty_at_end += next.empty_at_end;
        for (tally, more) in self.columns.iter_mut().zip(next.columns) {
            tally.missing += more.missing;
            tally.faults += more.faults;
            tally.first_fault = tally.first_fault.take().or(more.first_fault);
        }
        at_most(MOST_ROWS, self.rows, "rows or more")
    }
}

pub struct Parser<'a> {
    dialect: Dialect,
    width: usize,
    chosen: &'a Chosen,
    plain: PlainRows,
    /// Chosen columns that were blank in the first rows, and may yet turn out to be text.
    undecided: Vec<bool>,
}

impl<'a> Parser<'a> {
    pub fn new(dialect: Dialect, layout: &Layout, chosen: &'a Chosen) -> Self {
        let blank = |place| layout.column(place, dialect).iter().all(|&cell| cell == Cell::Missing);
        let undecided = chosen.places.iter().map(|&at| !chosen.demanded && blank(at)).collect();
        let plain = PlainRows::new(dialect, layout.width, &chosen.places);
        Self { dialect, width: layout.width, chosen, plain, undecided }
    }

    pub fn parse(&self, piece: &Piece) -> Outcome<Block> {
        let mut block = Block::new(self.chosen.places.len());
        block.cells.reserve(piece.bytes.len() / 8);
        let rest = self.take_plain(&piece.bytes, &mut block);
        if rest.is_empty() {
            return Ok(block);
        }
        let mut records = self.dialect.records(rest);
        while let Some((offset, record)) = records.next() {
            let offset = piece.bytes.len() - rest.len() + offset;
            let empty = record.as_slice().trim_ascii_start().is_empty();
            if !empty && !self.fits(record) {
                return Err(self.misfit(piece.line_at(offset), record.len()));
            }
            for (slot, &place) in self.chosen.places.iter().enumerate() {
                let text = record.get(place).unwrap_or_default().trim_ascii();
                let cell = self.dialect.cell(text);
                block.cells.push(cell.value());
                let fault = || self.fault(piece.line_at(offset), place, text);
                match cell {
                    Cell::Number(_) => {}
                    Cell::Missing => block.columns[slot].missing += 1,
                    _ if self.undecided[slot] => {
                        block.columns[slot].faults += 1;
                        block.columns[slot].first_fault.get_or_insert_with(fault);
                    }
                    _ => return Err(fault()),
                }
            }
            block.rows += 1;
            block.empty_at_end = if empty { block.empty_at_end + 1 } else { 0 };
        }
        Ok(block)
    }

    /// Adds rows to `block` up to the first that is not plain, and gives the text from there on.
    fn take_plain<'t>(&self, mut text: &'t [u8], block: &mut Block) -> &'t [u8] {
        let mut row = vec![0.0; block.columns.len()];
        while let Some((rest, missing)) = self.plain.read(text, &mut row) {
            if missing > 0 {
                let cells = block.columns.iter_mut().zip(&row);
                cells.for_each(|(tally, cell)| tally.missing += usize::from(cell.is_nan()));
            }
            block.cells.extend_from_slice(&row);
            (text, block.rows) = (rest, block.rows + 1);
        }
        text
    }

    fn fits(&self, record: &ByteRecord) -> bool {
        record.len() >= self.width
            && (self.width..record.len()).all(|extra| record[extra].trim_ascii().is_empty())
    }

    fn misfit(&self, line: usize, cells: usize) -> Problem {
        let advice = match (self.width, cells, self.dialect.delimiter) {
            (1, 2, b',') => "; if these are decimal commas, pass --delimiter ';'",
            _ => "",
        };
        let (cells, columns) = (counted(cells, "cell"), counted(self.width, "column"));
        format!("line {line} has {cells}, but the table has {columns}{advice}").into()
    }

    #[cold]
    fn fault(&self, line: usize, place: usize, text: &[u8]) -> Problem {
        let other_mark = Cell::parse(text, !self.dialect.decimal_comma);
        let cause = match (self.dialect.cell(text), other_mark) {
            (Cell::Infinite, _) => "is infinite; leave the cell empty if the value is unknown",
            (_, Cell::Number(_)) if self.dialect.decimal_comma => {
                "has a point, but the table's numbers have decimal commas"
            }
            (_, Cell::Number(_)) => {
                "has a comma; pass --decimal-comma, or save it without thousands separators"
            }
            (Cell::Formatted, _) => {
                "is not a plain number; save it without thousands separators, brackets or signs \
                 such as $ and %, and with any minus in front"
            }
            _ if self.chosen.demanded => "is not a number",
            _ => "is not a number; correct it, or leave the column out with --exclude",
        };
        let column = quoted(&self.chosen.names[place]);
        format!("line {line}, column {column}: {} {cause}", quoted(text)).into()
    }
}
