//! A fit that lasts long enough to be stopped halfway.

use std::process::{Child, Command, Stdio};
use std::time::Duration;

use super::Scratch;
use super::command::{RESULTS, succeeded};

pub const LONG_FIT: &str = "fit long.npy --chains 2 --burn-in 70 --sweeps 1500";
/// Goes on in `out`, and writes a checkpoint every few sweeps.
pub const SAVING: &str = "-o out --resume --checkpoint-every 0";

impl Scratch {
    /// Holds `long.npy`, whose three chunks of rows have overlapping clusters.
    pub fn with_long_table() -> Self {
        let scratch = Self::with_table();
        scratch.run("simulate -o long.npy --rows 36000 --clusters 4 --separation 5");
        scratch
    }

    /// Starts a fit into `out`, and returns once it has replaced its checkpoint this many times.
    pub fn run_until(&self, mut fit: Command, checkpoints: usize) -> Child {
        let checkpoint = || std::fs::read(self.path("out/checkpoint.bin")).ok();
        let mut last = checkpoint();
        let mut child = fit.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        for _ in 0..checkpoints {
            while checkpoint() == last {
                assert!(child.try_wait().unwrap().is_none(), "{:?}", child.wait_with_output());
                std::thread::sleep(Duration::from_micros(500));
            }
            last = checkpoint();
        }
        child
    }

    /// Checks that `out` holds the result in `unbroken`, and nothing left over.
    #[track_caller]
    pub fn assert_resumed(&self) {
        assert_eq!(self.listing("out"), RESULTS);
        self.assert_same_fit("out", "unbroken");
        let draws = |folder: &str| -> Vec<String> {
            let trace = self.text(&format!("{folder}/trace.csv"));
            // The third column is the clock.
            trace.lines().map(|line| line.splitn(4, ',').last().unwrap().into()).collect()
        };
        assert!(draws("out") == draws("unbroken"), "the traces differ");
    }
}

pub fn signal(name: &str, process: impl std::fmt::Display) {
    let kill = format!("kill -{name} {process}");
    succeeded(Command::new("sh").args(["-c", &kill]).output().unwrap());
}
