//! What the readers' tests share.

use std::io::Write;

use proptest::prelude::*;

use super::{Input, ReadOptions, Share, Source};

/// What was read, in a form that can be compared.
#[derive(Debug, PartialEq)]
pub struct Seen {
    /// Row after row; `None` is a missing cell.
    pub cells: Vec<Option<f64>>,
    pub names: String,
    pub notes: String,
}

pub fn read_share(bytes: &[u8], options: &ReadOptions, share: Share) -> Result<Seen, String> {
    let mut file = tempfile::NamedTempFile::new().unwrap();
    file.write_all(bytes).unwrap();
    let input = Source::new(file.path()).read_share(options, share);
    let Input { data, mut notes, missing } = input.map_err(|error| error.to_string())?;
    notes.extend(super::missing_note(missing));
    let mut cells = Vec::new();
    data.read(0..data.rows().min(1_000_000 / data.columns()), &mut cells);
    let cells = cells.into_iter().map(|cell| (!cell.is_nan()).then_some(cell)).collect();
    Ok(Seen { cells, names: data.names().unwrap_or_default().join(","), notes: notes.join("\n") })
}

pub fn read(bytes: impl AsRef<[u8]>) -> Result<Seen, String> {
    read_share(bytes.as_ref(), &ReadOptions::default(), &|rows, _| 0..rows)
}

pub fn present(cells: impl IntoIterator<Item = impl Into<f64>>) -> Vec<Option<f64>> {
    cells.into_iter().map(|cell| Some(cell.into())).collect()
}

#[track_caller]
pub fn assert_refused(bytes: impl AsRef<[u8]>, words: &str) {
    let message = read(bytes).unwrap_err();
    assert!(message.contains(words), "{message}");
}

/// A good file with a few bytes changed, and perhaps cut short.
pub fn damaged(good: Vec<u8>) -> impl Strategy<Value = Vec<u8>> {
    let byte = prop_oneof![any::<u8>(), prop::sample::select(&b"0123456789 -,.()'\n"[..])];
    let changes = prop::collection::vec((0..good.len(), byte), 1..4);
    (changes, 0..8 * good.len()).prop_map(move |(changes, length)| {
        let mut bytes = good.clone();
        changes.into_iter().for_each(|(at, byte)| bytes[at] = byte);
        bytes.truncate(length);
        bytes
    })
}

/// Any bytes give some rows or a message of one line, and never a panic.
pub fn assert_survives(bytes: &[u8]) {
    match read(bytes) {
        Ok(seen) => assert!(!seen.cells.is_empty() || bytes.starts_with(b"%%")),
        Err(message) => assert_eq!(message.lines().count(), 1, "{message}"),
    }
}
