//! Text tables, as people and programs save them.

mod body;
mod cell;
mod decimal;
mod dialect;
mod layout;
mod plain;
#[cfg(test)]
mod tests;

use std::io::Read;

pub use cell::Cell;
pub use dialect::Dialect;
use ndarray::{Array2, Axis, s};

use self::body::{Block, Parser};
use self::layout::Layout;
use super::columns::Chosen;
use super::limits::{LONGEST_LINE, MOST_COLUMNS, at_most};
use super::measurement::{SAMPLE_ROWS, TEXT};
use super::pieces::{Piece, Pieces, parse_in_order};
use super::source::Stream;
use super::{Input, Outcome, ReadOptions, Share, counted, refuse};

const SNIFFED_BYTES: u64 = 1 << 18;

/// A table whose top has been read.
pub struct Table {
    pub dialect: Dialect,
    pub layout: Layout,
    notes: Vec<String>,
    /// From the first row of data on.
    pub pieces: Box<dyn Iterator<Item = Outcome<Piece>> + Send>,
}

impl Table {
    pub fn open(mut stream: Stream, options: &ReadOptions) -> Outcome<Self> {
        let mut start = Vec::new();
        while (&mut stream).take(SNIFFED_BYTES).read_to_end(&mut start)? as u64 == SNIFFED_BYTES
            && memchr::memchr2_iter(b'\n', b'\r', &start).nth(16).is_none()
            && start.len() < LONGEST_LINE / 4
        {}
        if start.iter().take(64).filter(|&&byte| byte == 0).count() > start.len().min(64) / 4 {
            refuse!("is not text (or is UTF-16 with no byte-order mark), Parquet or .npy");
        }
        let dialect = Dialect::of(&start, options);
        let mut pieces = Pieces::records(start, stream, dialect.delimiter);
        let mut top = pieces.next().unwrap_or_else(|| refuse!("is empty"))?;
        // Wide rows are few to a piece.
        while [(SAMPLE_ROWS, 1 << 20), (32, LONGEST_LINE)]
            .iter()
            .any(|&(lines, bytes)| top.bytes.len() < bytes && top.line_at(top.bytes.len()) < lines)
            && let Some(more) = pieces.next()
        {
            top.bytes.extend(more?.bytes);
        }
        let rows = dialect.first_rows(&top.bytes, SAMPLE_ROWS);
        at_most(MOST_COLUMNS, dialect.usual_width(&rows), "columns")?;
        let layout = Layout::of(rows, dialect, options.header);
        let Some(first) = layout.sample.first().filter(|_| layout.width > 0) else {
            refuse!("has no rows of numbers");
        };

        let mut notes = Vec::new();
        if let Some(row) = layout.skipped.first() {
            let (lines, line) = (counted(layout.skipped.len(), "line"), top.line_at(row.offset));
            notes.push(format!("skipped {lines} above the data, from line {line}"));
        }
        if layout.numbered_header {
            notes.push("took the first row, which counts up, for the columns' names".into());
        }
        match &layout.header {
            None => notes.push(format!(
                "found no header, so line {} is data; --header overrules this",
                top.line_at(first.offset)
            )),
            Some(names) if names.iter().any(|name| name.contains(char::REPLACEMENT_CHARACTER)) => {
                notes.push("some names lost letters that are not UTF-8; save it as UTF-8".into());
            }
            Some(_) => {}
        }
        top.first_line = top.line_at(first.offset);
        let data = top.bytes[first.offset..].iter().skip_while(|byte| b"\r\n".contains(byte));
        top.bytes = data.copied().collect();
        Ok(Self { dialect, layout, notes, pieces: Box::new([Ok(top)].into_iter().chain(pieces)) })
    }
}

pub fn read(stream: Stream, options: &ReadOptions, share: Share) -> Outcome<Input> {
    let Table { dialect, layout, mut notes, pieces } = Table::open(stream, options)?;
    let objection = |place| layout.objection(place, dialect);
    let mut chosen = Chosen::new(options, layout.width, layout.header.clone(), objection)?;
    let parser = Parser::new(dialect, &layout, &chosen);
    let mut all = Block::new(chosen.places.len());
    parse_in_order(pieces, |piece| parser.parse(piece), |block| all.append(block))?;

    let shape = (all.rows, chosen.places.len());
    let mut rows = all.rows - all.empty_at_end;
    let mut cells = Array2::from_shape_vec(shape, all.cells)?;
    if rows == 0 {
        refuse!("has no rows of numbers");
    }
    let mut objections = vec![None; layout.width];
    let (mut kept, mut missing) = (Vec::new(), 0);
    for (slot, (column, &place)) in all.columns.into_iter().zip(&chosen.places).enumerate() {
        let gaps = column.missing - all.empty_at_end;
        match column.first_fault {
            Some(fault) if rows - gaps >= 2 * column.faults => return Err(fault),
            Some(_) => objections[place] = Some(TEXT),
            None if gaps == rows && !chosen.demanded => objections[place] = Some("empty"),
            None => {
                kept.push(slot);
                missing += gaps;
            }
        }
    }
    chosen.leave_out(|place| objections[place])?;
    if kept.len() < cells.ncols() {
        cells = cells.select(Axis(1), &kept);
    }
    if ends_in_totals(&cells, rows) {
        rows -= 1;
        notes.push("skipped the last row, which is the total of the others".into());
    }

    let held = share(rows, kept.len());
    let cells = if held.len() == rows {
        cells.slice_move(s![..rows, ..])
    } else {
        let cells = cells.slice(s![held.clone(), ..]).to_owned();
        missing = cells.iter().filter(|cell| cell.is_nan()).count();
        cells
    };
    let mut input = chosen.input((cells.into(), missing), held, rows);
    input.notes.splice(..0, notes);
    Ok(input)
}

/// Whether the last of `rows` is, to rounding, the sum of the others in every cell that it has.
fn ends_in_totals(cells: &Array2<f64>, rows: usize) -> bool {
    let totals = cells.columns().into_iter().filter(|column| !column[rows - 1].is_nan());
    let mut stands_out = false;
    let all_sums = totals.into_iter().all(|column| {
        let (total, others) = (column[rows - 1], column.slice_move(s![..rows - 1]));
        let (sum, largest) = (others.iter().filter(|cell| !cell.is_nan()))
            .fold((0.0, 0.0f64), |(sum, largest), cell| (sum + cell, largest.max(cell.abs())));
        stands_out |= total.abs() > 3.0 * largest;
        (total - sum).abs() <= 1e-3 * total.abs().max(largest)
    });
    all_sums && stands_out
}
