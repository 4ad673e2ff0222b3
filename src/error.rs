//! The library's one error type.

use std::path::{Path, PathBuf};

/// The result of anything that can fail here.
pub type Result<T> = std::result::Result<T, Error>;

/// What went wrong, worded for the person who supplied the input.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A setting has an impossible value.
    #[error("{name}: {problem}")]
    Setting {
        /// The field of [`Settings`](crate::Settings) at fault.
        name: &'static str,
        /// What is wrong with it.
        problem: String,
    },
    /// The fixed prior cannot be used.
    #[error("the prior: {0}")]
    Prior(String),
    /// The data or model cannot be used.
    #[error("{0}")]
    Invalid(String),
    /// A file's content cannot be used.
    #[error("{}: {problem}", path.display())]
    File {
        /// The file.
        path: PathBuf,
        /// The cause, after its line and column where there is one.
        problem: String,
    },
    /// A file could not be read or written.
    #[error("{}: {source}", path.display())]
    Io {
        /// The file.
        path: PathBuf,
        /// The system's reason.
        source: std::io::Error,
    },
    /// The progress callback asked the fit to stop.
    #[error("interrupted")]
    Interrupted,
}

impl Error {
    pub(crate) fn file(path: &Path, problem: impl ToString) -> Self {
        Self::File { path: path.into(), problem: problem.to_string() }
    }

    pub(crate) fn io(path: &Path) -> impl Fn(std::io::Error) -> Self + '_ {
        move |source| Self::Io { path: path.into(), source }
    }
}
