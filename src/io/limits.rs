//! The largest input that is read. `docs/files.md` states these.

use super::{Outcome, refuse};

pub const MOST_ROWS: usize = u32::MAX as usize;
pub const MOST_COLUMNS: usize = 100_000;
pub const MOST_WORDS: usize = 5_000_000;
/// An empty document takes memory but no room in its file, so a header alone could ask for any.
pub const MOST_EMPTY_DOCUMENTS: usize = 10_000_000;
pub const LONGEST_LINE: usize = 16 << 20;

pub fn at_most(limit: usize, count: usize, things: &str) -> Outcome<()> {
    if count > limit {
        refuse!("has {count} {things}; the limit is {limit}");
    }
    Ok(())
}

pub fn check_shape(rows: usize, columns: usize, most_columns: usize) -> Outcome<()> {
    if rows == 0 || columns == 0 {
        refuse!("holds no data: it has {rows} rows and {columns} columns");
    }
    at_most(MOST_ROWS, rows, "rows")?;
    at_most(most_columns, columns, "columns")
}
