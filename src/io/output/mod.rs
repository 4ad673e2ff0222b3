//! Writing results.

mod directory;
mod labels;
mod ownership;
mod points;
mod table;

pub use directory::{Directory, Extras};
pub use labels::write_predictions;
pub use points::{Rows, write_rows};
pub use table::write_table;
