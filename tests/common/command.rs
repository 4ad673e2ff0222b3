//! Running the binary as a user would.

use std::process::{Command, Output};

use super::{Scratch, blobs, lines};

/// Enough sweeps for clear-cut clusters.
pub const QUICK: &str = "--chains 2 --burn-in 5 --sweeps 10";
/// The files that every fit writes.
pub const RESULTS: [&str; 5] =
    ["labels.csv", "model.json", "report.html", "summary.json", "trace.csv"];
pub const BINARY: &str = env!("CARGO_BIN_EXE_stickbreak");

impl Scratch {
    /// Holds `t.csv`: 300 rows of the columns `a`, `b` and `c`.
    pub fn with_table() -> Self {
        let scratch = Self::new();
        scratch.file("t.csv", format!("a,b,c\n{}", lines(&blobs(300))));
        scratch
    }

    /// The binary, to be run in this directory with the words of `arguments`.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(BINARY);
        command.current_dir(self.path("")).args(arguments.split_whitespace());
        command
    }

    /// Standard output of a command that must succeed.
    #[track_caller]
    pub fn run(&self, arguments: &str) -> String {
        succeeded(self.command(arguments).output().unwrap())
    }

    /// Checks that a command exits with `code` and says `words`.
    #[track_caller]
    pub fn refuses(&self, arguments: &str, code: i32, words: &str) {
        let output = self.command(arguments).output().unwrap();
        let message = String::from_utf8_lossy(&output.stderr);
        assert_eq!(output.status.code(), Some(code), "{arguments}: {message}");
        assert!(message.contains(words) && !message.contains("panicked"), "{arguments}: {message}");
    }

    /// Checks that two finished fits have the same labels and model, byte for byte.
    #[track_caller]
    pub fn assert_same_fit(&self, first: &str, second: &str) {
        for name in ["labels.csv", "model.json"] {
            let text = |folder| self.text(&format!("{folder}/{name}"));
            assert!(text(first) == text(second), "{first} and {second} differ in {name}");
        }
    }

    pub fn text(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }
}

#[track_caller]
pub fn succeeded(output: Output) -> String {
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// One column of CSV that has no quotes, without its header.
pub fn column(csv: &str, place: usize) -> Vec<&str> {
    csv.lines().skip(1).map(|line| line.split(',').nth(place).unwrap()).collect()
}
