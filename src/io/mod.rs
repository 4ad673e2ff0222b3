//! Files in and out: text tables, Parquet, `.npy` and Matrix Market; and a fit's directory.
//!
//! ```no_run
//! use stickbreak::io::{ReadOptions, Source};
//!
//! let input = Source::new("birds.csv").read(&ReadOptions::default())?;
//! println!("{} rows; {}", input.data.rows(), input.notes.join("; "));
//! # Ok::<(), stickbreak::Error>(())
//! ```

mod columns;
mod limits;
mod matrix_market;
mod measurement;
mod memory;
mod npy;
mod output;
mod parquet;
mod pieces;
mod source;
#[cfg(test)]
mod tests;
mod text;

use std::ops::Range;

#[doc(hidden)]
pub use self::parquet::is_decoding_parquet;
pub use columns::Columns;
pub use output::{Directory, Extras, Rows, write_predictions, write_rows, write_table};
pub use source::Source;

use crate::data::Data;

/// How to read a file. The default needs no help with an ordinary one.
#[derive(Clone, Copy, Default)]
pub struct ReadOptions<'a> {
    /// The columns to read.
    pub columns: Columns<'a>,
    /// Names for all of the file's columns, in place of its own: for counts, the words.
    pub vocabulary: Option<&'a [String]>,
    /// What separates a text table's cells. `None` looks at the table.
    pub delimiter: Option<u8>,
    /// A text table writes one and a half as `1,5`, even if it could be read another way.
    pub decimal_comma: bool,
    /// A text table's first row holds names, even if they are numbers.
    pub header: bool,
}

/// The rows of a file, and what the user should know of how they were read.
pub struct Input {
    /// The chosen columns, with NaN in missing cells.
    pub data: Data<'static>,
    /// Plain sentences: the lines and columns left out, and the number of missing cells.
    pub notes: Vec<String>,
    /// Missing cells in the rows held.
    missing: usize,
}

/// Given a table's rows and chosen columns, the rows that this process is to hold.
type Share<'a> = &'a dyn Fn(usize, usize) -> Range<usize>;

/// Why a file cannot be read. [`Source`] puts the file's name in front.
type Problem = Box<dyn std::error::Error + Send + Sync>;
type Outcome<T> = Result<T, Problem>;

/// Returns from a reader with a formatted [`Problem`].
macro_rules! refuse {
    ($($words:tt)*) => { return Err(format!($($words)*).into()) };
}
use refuse;

/// "1 row", "2 rows".
fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// A piece of a file, made short and safe to print.
fn quoted(text: impl AsRef<[u8]>) -> String {
    let text = String::from_utf8_lossy(text.as_ref());
    let start: String = text.chars().take(60).collect();
    format!("{:?}", if start.len() < text.len() { start + "…" } else { start })
}

fn missing_note(missing: usize) -> Option<String> {
    let cells = counted(missing, "missing cell");
    (missing > 0).then(|| format!("{cells}: each row is judged by the cells that it has"))
}
