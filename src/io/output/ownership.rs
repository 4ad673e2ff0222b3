//! The files that a fit writes, and how to know one from a stranger of the same name.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use memchr::memmem;

use super::labels::LABELS_HEADER;
use crate::io::measurement::ADDED_COLUMNS;

pub const SUMMARY: &str = "summary.json";
pub const LABELS: &str = "labels.csv";
pub const MODEL: &str = "model.json";
pub const TRACE: &str = "trace.csv";
pub const REPORT: &str = "report.html";
pub const DRAWS: &str = "draws.npy";
pub const TABLE: &str = "table.csv";
pub const CHECKPOINT: &str = "checkpoint.bin";

/// Whether the file `name` in `folder` is as a fit writes it.
pub fn is_own(folder: &Path, name: &str) -> bool {
    let start = |bytes: u64| {
        let (path, mut start) = (folder.join(name), Vec::new());
        let file = path.is_file().then(|| File::open(path).ok()).flatten();
        file.and_then(|file| file.take(bytes).read_to_end(&mut start).ok());
        start
    };
    let holds = |marks: &[&str]| {
        let start = start(4096).to_ascii_lowercase();
        marks.iter().all(|mark| memmem::find(&start, mark.as_bytes()).is_some())
    };
    match name {
        LABELS => start(64).starts_with(format!("{LABELS_HEADER}\n").as_bytes()),
        TRACE => holds(&["chain,sweep,seconds,occupied,"]),
        MODEL => holds(&["\"format\"", "\"family\"", "\"columns\""]),
        SUMMARY => holds(&["\"points\"", "\"unlabelled\"", "\"columns\""]),
        REPORT => holds(&[r#"<meta name="generator" content="stickbreak"#]),
        TABLE => {
            memmem::find(&start(1 << 22), format!("{}\n", ADDED_COLUMNS[1]).as_bytes()).is_some()
        }
        // An array bears no mark, so the summary beside it vouches for it.
        DRAWS => is_own(folder, SUMMARY) && saved_draws(folder).unwrap_or(false),
        _ => false,
    }
}

fn saved_draws(folder: &Path) -> Option<bool> {
    let summary = std::fs::read(folder.join(SUMMARY)).ok()?;
    serde_json::from_slice::<serde_json::Value>(&summary).ok()?["settings"]["save_draws"].as_bool()
}
