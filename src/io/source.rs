//! Opening a file or a pipe, and telling its format from its first bytes.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Cursor, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::read::MultiGzDecoder;

use super::limits::MOST_WORDS;
use super::pieces::Pieces;
use super::{Input, Outcome, Problem, ReadOptions, Share, missing_note, refuse};
use super::{matrix_market, npy, parquet, text};
use crate::error::{Error, Result};
use crate::parallel::World;

/// A file to read, in any supported format, gzipped or not. The path `-` is standard input.
pub struct Source {
    path: PathBuf,
    /// A copy of a pipe's content, which could otherwise be read only once.
    kept: Option<Arc<File>>,
}

pub(super) type Stream = Box<dyn Read + Send>;

pub(super) enum Content {
    Npy(FileCursor),
    Parquet(FileCursor),
    MatrixMarket(Stream),
    Text(Stream),
}

impl Source {
    /// Names the file. Nothing is opened yet.
    pub fn new(path: impl Into<PathBuf>) -> Self {
        Self { path: path.into(), kept: None }
    }

    /// What messages call this file.
    pub fn name(&self) -> &Path {
        if self.is_stdin() { Path::new("standard input") } else { &self.path }
    }

    /// Reads all the rows.
    pub fn read(&self, options: &ReadOptions) -> Result<Input> {
        self.read_shared(options, &World::default())
    }

    /// Reads this rank's share of the rows. It fails on every rank if it fails on any.
    pub fn read_shared(&self, options: &ReadOptions, world: &World) -> Result<Input> {
        if self.is_stdin() && !world.is_alone() {
            return Err(Error::file(self.name(), "reaches only one rank; name a file instead"));
        }
        let share = |rows, columns| world.share(rows, columns);
        let mut input = world.agree(self.read_share(options, &share))?;
        let shape = format!("{} × {}", input.data.total_rows, input.data.columns());
        world.check_alike("a table of", shape).map_err(|error| Error::file(self.name(), error))?;
        input.notes.extend(missing_note(world.exchange(input.missing).into_iter().sum()));
        Ok(input)
    }

    /// Reads the rows that `share` asks for. The columns chosen do not depend on it.
    pub(super) fn read_share(&self, options: &ReadOptions, share: Share) -> Result<Input> {
        self.with_content(|content| match content {
            Content::Npy(file) => npy::read(file, options, share),
            Content::Parquet(file) => parquet::read(file, options, share),
            Content::MatrixMarket(stream) => matrix_market::read(stream, options, share),
            Content::Text(stream) => text::read(stream, options, share),
        })
    }

    /// Reads a vocabulary: a word on each line.
    pub fn read_words(&self) -> Result<Vec<String>> {
        self.with_content(|content| match content {
            Content::Text(stream) => words(stream),
            _ => refuse!("is not a vocabulary, which has a word on each line"),
        })
    }

    /// Reads a JSON file, such as a prior.
    pub fn read_json(&self) -> Result<serde_json::Value> {
        self.with_content(|content| match content {
            Content::Text(stream) => serde_json::from_reader(BufReader::new(stream))
                .map_err(|error| format!("is not valid JSON: {error}").into()),
            _ => refuse!("is not a JSON file"),
        })
    }

    /// Checks that this is a table that [`write_table`](super::write_table) can copy, and keeps
    /// a pipe's content in a temporary file so that it can be read twice.
    pub fn keep_table(&mut self) -> Result<()> {
        if let (mut stream, None) = self.open()? {
            self.kept = Some(spool(&mut stream).map_err(Error::io(self.name()))?);
        }
        self.with_content(|content| match content {
            Content::Text(stream) => check_encoding(stream),
            Content::Parquet(_) => Ok(()),
            _ => refuse!("is a bare matrix; --table needs a text or Parquet table"),
        })
    }

    /// The file itself, whatever links lead to it.
    pub(super) fn real_path(&self) -> Option<PathBuf> {
        if self.is_stdin() { Path::new("/dev/stdin") } else { &self.path }.canonicalize().ok()
    }

    pub(super) fn with_content<T>(&self, read: impl FnOnce(Content) -> Outcome<T>) -> Result<T> {
        let (stream, file) = self.open()?;
        content(stream, file).and_then(read).map_err(|problem: Problem| match problem.downcast() {
            Ok(source) => Error::io(self.name())(*source),
            Err(problem) => Error::file(self.name(), problem),
        })
    }

    fn is_stdin(&self) -> bool {
        self.path == Path::new("-")
    }

    /// The bytes from the start, and the file too if it can be read at any offset.
    fn open(&self) -> Result<(Stream, Option<Arc<File>>)> {
        let file = match &self.kept {
            Some(file) => Arc::clone(file),
            None if self.is_stdin() => return Ok((Box::new(io::stdin()), None)),
            None => Arc::new(File::open(&self.path).map_err(Error::io(&self.path))?),
        };
        if file.metadata().map_err(Error::io(self.name()))?.is_file() {
            Ok((Box::new(FileCursor::new(Arc::clone(&file))), Some(file)))
        } else {
            Ok((Box::new(file), None))
        }
    }
}

fn content(mut stream: Stream, mut file: Option<Arc<File>>) -> Outcome<Content> {
    let mut start = peek(&mut stream)?;
    if start.starts_with(b"\x1f\x8b") {
        (stream, file) = (Box::new(MultiGzDecoder::new(stream)), None);
        start = peek(&mut stream)?;
    }
    let mut whole = || file.take().map_or_else(|| spool(&mut stream), Ok).map(FileCursor::new);
    match start[..] {
        [] => refuse!("is empty"),
        [0x93, b'N', b'U', b'M', b'P', b'Y', ..] => return Ok(Content::Npy(whole()?)),
        // The fifth byte keeps a text table whose first name is PAR1 out of this arm.
        [b'P', b'A', b'R', b'1', 0..9 | 0x15 | 0x19 | 0x26, ..] => {
            return Ok(Content::Parquet(whole()?));
        }
        [b'P', b'K', 3, 4, ..] | [0xd0, 0xcf, 0x11, 0xe0, ..] => {
            refuse!("is a workbook or an archive; save the table in it as CSV, Parquet or .npy")
        }
        _ => {}
    }
    let mut decoder = DecodeReaderBytesBuilder::new();
    stream = Box::new(decoder.utf8_passthru(true).strip_bom(true).build(stream));
    if peek(&mut stream)?.eq_ignore_ascii_case(BANNER) {
        Ok(Content::MatrixMarket(stream))
    } else {
        Ok(Content::Text(stream))
    }
}

const BANNER: &[u8] = b"%%MatrixMarket";

/// The stream's first bytes, which it will give again.
fn peek(stream: &mut Stream) -> io::Result<Vec<u8>> {
    let mut start = Vec::new();
    stream.take(BANNER.len() as u64).read_to_end(&mut start)?;
    let rest = std::mem::replace(stream, Box::new(io::empty()));
    *stream = Box::new(Cursor::new(start.clone()).chain(rest));
    Ok(start)
}

fn spool(stream: &mut Stream) -> io::Result<Arc<File>> {
    let mut file = tempfile::tempfile()?;
    io::copy(stream, &mut file)?;
    Ok(Arc::new(file))
}

/// A copy is marked as UTF-8, which would garble any other letters.
fn check_encoding(stream: Stream) -> Outcome<()> {
    for piece in Pieces::lines(stream) {
        let piece = piece?;
        if let Err(error) = str::from_utf8(&piece.bytes) {
            let line = piece.line_at(error.valid_up_to());
            refuse!("line {line} is not UTF-8, which --table needs; save it as \"CSV UTF-8\"");
        }
    }
    Ok(())
}

fn words(stream: Stream) -> Outcome<Vec<String>> {
    let mut words = Vec::new();
    for piece in Pieces::lines(stream) {
        for line in BufRead::split(&piece?.bytes[..], b'\n') {
            words.push(String::from_utf8_lossy(line?.trim_ascii()).into_owned());
        }
        super::limits::at_most(MOST_WORDS, words.len(), "lines or more")?;
    }
    while words.pop_if(|word| word.is_empty()).is_some() {}
    Ok(words)
}

/// A place in a file. Threads may each read from their own.
#[derive(Clone)]
pub(super) struct FileCursor {
    file: Arc<File>,
    pub offset: u64,
}

impl FileCursor {
    fn new(file: Arc<File>) -> Self {
        Self { file, offset: 0 }
    }

    pub fn at(&self, offset: u64) -> Self {
        Self { offset, ..self.clone() }
    }

    pub fn file_length(&self) -> io::Result<u64> {
        Ok(self.file.metadata()?.len())
    }
}

impl Read for FileCursor {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        #[cfg(unix)]
        let count = std::os::unix::fs::FileExt::read_at(&*self.file, buffer, self.offset)?;
        #[cfg(windows)]
        let count = std::os::windows::fs::FileExt::seek_read(&*self.file, buffer, self.offset)?;
        self.offset += count as u64;
        Ok(count)
    }
}
