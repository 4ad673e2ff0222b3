//! Rows as the user gives them, and points as the samplers hold them.

mod input;

pub use input::{CountMatrix, Data};
