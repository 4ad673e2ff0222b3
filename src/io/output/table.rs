//! The input table again, with each row's cluster beside it.

use std::borrow::Cow;
use std::io::{self, Write};
use std::path::Path;

use super::labels::four_decimals;
use crate::error::{Error, Result};
use crate::io::measurement::ADDED_COLUMNS;
use crate::io::source::Content;
use crate::io::text::{Cell, Dialect, Table};
use crate::io::{Outcome, ReadOptions, Source, parquet, refuse};
use crate::model::Labels;

/// Copies the table in `source` to `out`, which messages call `name`, as CSV with the columns
/// `cluster` and `cluster_probability` added. Text that a spreadsheet would run as a formula gets
/// an apostrophe in front.
///
/// Call [`Source::keep_table`] before first reading `source`, which may be a pipe.
pub fn write_table(
    source: &Source,
    options: &ReadOptions,
    labels: &Labels,
    (name, out): (&Path, &mut dyn Write),
) -> Result<()> {
    let mut failure = None;
    let copied = source.with_content(|content| {
        let plain = Dialect { delimiter: b',', decimal_comma: false };
        let copier = match content {
            Content::Text(stream) => {
                let table = Table::open(stream, options)?;
                let mut copier = Copier::new(out, table.dialect, labels, &mut failure);
                copier.text(table)?;
                copier
            }
            Content::Parquet(file) => {
                let mut copier = Copier::new(out, plain, labels, &mut failure);
                parquet::for_each_row(file, |cells| {
                    copier.line(cells.iter().map(String::as_bytes))
                })?;
                copier
            }
            _ => refuse!("is not a table"),
        };
        copier.finish()
    });
    failure.map_or(copied, |failure| Err(Error::io(name)(failure)))
}

struct Copier<'a> {
    out: csv::Writer<&'a mut dyn Write>,
    dialect: Dialect,
    labels: &'a Labels,
    /// Written so far, the header included.
    lines: usize,
    /// A failure to write, which is not the input's fault.
    failure: &'a mut Option<io::Error>,
}

impl<'a> Copier<'a> {
    fn new(
        out: &'a mut dyn Write,
        dialect: Dialect,
        labels: &'a Labels,
        failure: &'a mut Option<io::Error>,
    ) -> Self {
        let delimiter = if dialect.delimiter == b' ' { b',' } else { dialect.delimiter };
        let out = csv::WriterBuilder::new().delimiter(delimiter).from_writer(out);
        Self { out, dialect, labels, lines: 0, failure }
    }

    fn text(&mut self, table: Table) -> Outcome<()> {
        let width = table.layout.width;
        let unnamed = || (1..=width).map(|place| format!("x{place}")).collect();
        self.line(table.layout.header.unwrap_or_else(unnamed).iter().map(String::as_bytes))?;
        for piece in table.pieces {
            let piece = piece?;
            let mut records = table.dialect.records(&piece.bytes);
            while let Some((_, record)) = records.next() {
                let labelled = self.lines <= self.labels.cluster.len();
                if labelled || !record.as_slice().trim_ascii().is_empty() {
                    self.line((0..width).map(|place| record.get(place).unwrap_or_default()))?;
                }
            }
        }
        Ok(())
    }

    fn line<'c>(&mut self, cells: impl Iterator<Item = &'c [u8]>) -> Outcome<()> {
        let dialect = self.dialect;
        let cells = cells.map(|cell| inert(cell, dialect));
        let added = self.added().map(Cow::Owned);
        self.lines += 1;
        let written = self.out.write_record(cells.chain(added));
        self.check(written.map_err(|error| match error.into_kind() {
            csv::ErrorKind::Io(error) => error,
            _ => io::Error::other("rows differ in length"),
        }))
    }

    /// The two cells to add to the next line. A row of totals has no label.
    fn added(&self) -> [Vec<u8>; 2] {
        let Some(row) = self.lines.checked_sub(1) else { return ADDED_COLUMNS.map(Vec::from) };
        let Some(cluster) = self.labels.cluster.get(row) else { return Default::default() };
        let mut probability = four_decimals(self.labels.probability[row]).map_or(vec![], Vec::from);
        if let Some(mark) = probability.get_mut(1).filter(|_| self.dialect.decimal_comma) {
            *mark = b',';
        }
        [cluster.to_string().into(), probability]
    }

    fn finish(mut self) -> Outcome<()> {
        if !(1..=2).contains(&self.lines.saturating_sub(self.labels.cluster.len())) {
            refuse!("has changed since it was read");
        }
        let flushed = self.out.flush();
        self.check(flushed)
    }

    fn check(&mut self, written: io::Result<()>) -> Outcome<()> {
        *self.failure = written.err();
        if self.failure.is_some() { refuse!("cannot be copied") } else { Ok(()) }
    }
}

fn inert(cell: &[u8], dialect: Dialect) -> Cow<'_, [u8]> {
    let formula = cell.trim_ascii_start().first().is_some_and(|first| b"=+-@".contains(first));
    if formula && dialect.cell(cell) == Cell::Text {
        [b"'", cell].concat().into()
    } else {
        cell.into()
    }
}
