//! Finding the header and the first row of data among a text table's first rows.

use std::collections::HashSet;

use super::cell::Cell;
use super::dialect::{Dialect, Row};
use crate::io::measurement::{TEXT, objection};

/// Where a table lies in its file.
pub struct Layout {
    pub width: usize,
    pub header: Option<Vec<String>>,
    /// The first rows of data.
    pub sample: Vec<Row>,
    /// Rows above the data that hold something and are not the header: a title, or units.
    pub skipped: Vec<Row>,
    /// Whether the header could have been a row of data.
    pub numbered_header: bool,
}

/// A table's first rows, and the columns in which they mostly hold numbers.
struct Start<'a> {
    rows: &'a [Row],
    dialect: Dialect,
    width: usize,
    numeric: Vec<usize>,
}

impl Layout {
    pub fn of(mut rows: Vec<Row>, dialect: Dialect, header_is_first: bool) -> Self {
        let start = Start::new(&rows, dialect);
        let first_numbers = rows.iter().position(|row| start.is_numbers(row));
        let named = start.header(first_numbers);
        let numbered = first_numbers.filter(|&at| named.is_none() && start.is_numbering(at));
        let header_at = match header_is_first {
            true => rows.iter().position(|row| filled(row) > 0),
            false => named.or(numbered),
        };
        let first = start.first_data(header_at);
        let header = header_at.map(|at| start.names(at, &rows[first..]));
        let width = header.as_ref().map_or(start.width, Vec::len);

        let sample = rows.split_off(first);
        header_at.map(|at| rows.remove(at));
        rows.retain(|row| filled(row) > 0);
        let numbered_header = numbered.is_some() && !header_is_first;
        Self { width, header, sample, skipped: rows, numbered_header }
    }

    /// The sampled cells of one column.
    pub fn column(&self, place: usize, dialect: Dialect) -> Vec<Cell> {
        column(self.sample.iter(), place, dialect)
    }

    /// Why a column is no measurement.
    pub fn objection(&self, place: usize, dialect: Dialect) -> Option<&'static str> {
        let cells = self.column(place, dialect);
        if cells.iter().all(|&cell| cell == Cell::Missing) {
            return None; // The rest of the file decides.
        }
        let name = self.header.as_ref().map_or("x", |names| &names[place]);
        let values: Vec<f64> = cells.iter().map(|cell| cell.value()).collect();
        if mostly_numbers(&cells) { objection(name, &values) } else { Some(TEXT) }
    }
}

fn column<'a>(rows: impl Iterator<Item = &'a Row>, place: usize, dialect: Dialect) -> Vec<Cell> {
    rows.filter_map(|row| row.cells.get(place)).map(|text| dialect.cell(text)).collect()
}

/// The numbers in a column, and the cells of text.
fn tally(cells: impl Iterator<Item = Cell>) -> (usize, usize) {
    cells.fold((0, 0), |(numbers, text), cell| {
        (numbers + usize::from(cell.is_quantity()), text + usize::from(cell == Cell::Text))
    })
}

fn mostly_numbers(cells: &[Cell]) -> bool {
    let (numbers, text) = tally(cells.iter().copied());
    numbers > 0 && numbers >= text
}

/// A row's length without the empty cells at its end.
fn filled(row: &Row) -> usize {
    row.cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1)
}

impl<'a> Start<'a> {
    fn new(rows: &'a [Row], dialect: Dialect) -> Self {
        let usual = dialect.usual_width(rows);
        let regular = || rows.iter().filter(|row| row.cells.len() == usual);
        let width = regular().map(filled).max().unwrap_or(0);
        let numeric = (0..width).filter(|&at| mostly_numbers(&column(regular(), at, dialect)));
        Self { rows, dialect, width, numeric: numeric.collect() }
    }

    /// The numbers and the text that a row has in the numeric columns.
    fn tally(&self, row: &Row) -> (usize, usize) {
        let cells = self.numeric.iter().map_while(|&place| row.cells.get(place));
        tally(cells.map(|text| self.dialect.cell(text)))
    }

    fn is_numbers(&self, row: &Row) -> bool {
        let (numbers, text) = self.tally(row);
        numbers > text && 2 * numbers >= self.numeric.len() && row.cells.len() >= self.width
    }

    /// Of the rows above the numbers, the first with the most different names. Among equals, one
    /// that no gap parts from the numbers is preferred.
    fn header(&self, first_numbers: Option<usize>) -> Option<usize> {
        let names = |row: &Row| {
            let (numbers, text) = self.tally(row);
            let names: HashSet<_> = row.cells.iter().filter(|cell| !cell.is_empty()).collect();
            // One name short of the width, it may lack only that of the rows' own names.
            let is_text = text > numbers
                || numbers == 0 && (self.numeric.is_empty() || row.cells.len() + 1 == self.width);
            let is_wide = 2 * filled(row) >= self.width && row.cells.len() + 1 >= self.width;
            (is_text && is_wide && !names.is_empty())
                .then_some((row.cells.len() >= self.width, names.len().min(self.width)))
        };
        let above = self.rows[..first_numbers.unwrap_or(self.rows.len())].iter().enumerate();
        let last_gap = self.rows[..first_numbers.map_or(0, |at| at + 1)]
            .iter()
            .rposition(|row| row.follows_blank_line || filled(row) == 0);
        let best =
            above.rev().filter_map(|(at, row)| Some((at, (names(row)?, Some(at) >= last_gap))));
        best.max_by_key(|&(_, names)| names).map(|(at, _)| at)
    }

    /// Whether a row of numbers names the columns: `0,1,2`, or years, or wavelengths.
    fn is_numbering(&self, at: usize) -> bool {
        let values = |row: &Row| -> Vec<f64> {
            let cells = self.numeric.iter().map_while(|&place| row.cells.get(place));
            let cells = cells.map(|text| self.dialect.cell(text));
            cells.skip_while(|cell| !cell.is_quantity()).map(Cell::value).collect()
        };
        let rises = |values: &[f64]| values.len() > 1 && values.is_sorted_by(|a, b| a < b);
        let is_even = |values: &[f64]| {
            let step = |two: &[f64]| (two[1] - two[0]) / (values[1] - values[0]);
            rises(values) && values.windows(2).all(|two| (step(two) - 1.0).abs() < 1e-6)
        };
        let (names, below) = (values(&self.rows[at]), &self.rows[at + 1..]);
        let is_year = |value: &f64| value.fract() == 0.0 && (1800.0..=2100.0).contains(value);
        let is_unlike = |like: &dyn Fn(&[f64]) -> bool| !below.iter().any(|row| like(&values(row)));
        let are_years = names.iter().all(is_year) && is_unlike(&|row| row.iter().any(is_year));
        let counts = names.starts_with(&[0.0, 1.0]) && names.iter().all(|name| name.fract() == 0.0);
        match below.first() {
            Some(next) if rises(&names) && !is_even(&values(next)) => {
                are_years
                    || names.len() >= 5 && is_even(&names)
                    || names.len() >= 12 && is_unlike(&rises)
                    || counts && self.has_fractions()
            }
            _ => false,
        }
    }

    fn has_fractions(&self) -> bool {
        let mut cells = self.rows.iter().flat_map(|row| &row.cells);
        cells.any(|text| self.dialect.cell(text).value().fract().abs() > 0.0)
    }

    /// Passes over a row of units below a header, or a title above a table that has none.
    fn first_data(&self, header: Option<usize>) -> usize {
        let is_data = |row: &Row| match (header, self.tally(row)) {
            (Some(_), (numbers, text)) => numbers > 0 || text < 2,
            (None, (0, text)) => text == 0 && filled(row) >= self.width,
            (None, (_, text)) => text == 0 || filled(row) >= self.width,
        };
        let from = header.map_or(0, |at| at + 1);
        let most = if header.is_some() { 1 } else { usize::MAX };
        from + self.rows[from..].iter().take(most).take_while(|row| !is_data(row)).count()
    }

    fn names(&self, at: usize, data: &[Row]) -> Vec<String> {
        let row = &self.rows[at];
        let cells = row.cells.iter().take(filled(row).max(self.width));
        let mut names: Vec<String> =
            cells.map(|cell| String::from_utf8_lossy(cell).trim().into()).collect();
        // NumPy writes its header as a comment.
        if names[0] == "#" && names.len() > self.width {
            names.remove(0);
        } else if let Some(name) = names[0].strip_prefix("# ") {
            names[0] = name.into();
        }
        // R writes no name above the rows' own names.
        let row_names: HashSet<_> = data.iter().map(|row| &row.cells[0]).collect();
        let split_decimals = names.len() == 1 && self.dialect.delimiter == b',';
        if names.len() + 1 == self.width && row_names.len() == data.len() && !split_decimals {
            names.insert(0, String::new());
        }
        names
    }
}
