//! Standard output, standard error and exit codes.

use std::fmt::Display;
use std::io::{self, BufWriter, Write};
use std::path::Path;
use std::process::ExitCode;

use stickbreak::{Error, Result};

pub const STDOUT: &str = "standard output";
/// As a shell reports a command ended by Ctrl-C.
pub const INTERRUPTED: u8 = 130;

/// Writes to standard output. Unlike `println!`, it does not panic if that is full or closed.
pub fn print(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    let mut out = BufWriter::new(io::stdout().lock());
    let written = write(&mut out).and_then(|()| out.flush());
    written.map_err(|source| Error::Io { path: STDOUT.into(), source })
}

/// Writes a line to standard error, if anyone is listening.
pub fn tell(message: impl Display) {
    writeln!(io::stderr(), "{message}").ok();
}

/// Puts a file's name in front of a complaint about its content.
pub fn blame(path: &Path) -> impl Fn(Error) -> Error {
    move |error| match error {
        Error::Invalid(problem) => Error::File { path: path.into(), problem },
        other => other,
    }
}

pub fn fail(error: &Error, aloud: bool) -> ExitCode {
    let (code, message) = match error {
        // The reader, such as `head`, has all that it wants.
        Error::Io { source, .. } if source.kind() == io::ErrorKind::BrokenPipe => {
            return ExitCode::SUCCESS;
        }
        Error::Setting { name, problem } => (2, format!("--{}: {problem}", name.replace('_', "-"))),
        Error::Interrupted => (INTERRUPTED, error.to_string()),
        _ => (1, error.to_string()),
    };
    if aloud {
        tell(format_args!("error: {message}"));
    }
    ExitCode::from(code)
}

/// The Parquet library panics on some damaged files, which the reader reports as an error.
pub fn silence_caught_panics() {
    let usual = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        if !stickbreak::io::is_decoding_parquet() {
            usual(panic);
        }
    }));
}
