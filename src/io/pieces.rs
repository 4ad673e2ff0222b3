//! Cutting text into pieces of whole records, and parsing them in parallel in bounded memory.

use std::io::Read;

use memchr::{memchr_iter, memrchr2};
use rayon::prelude::*;

use super::limits::LONGEST_LINE;
use super::source::Stream;
use super::{Outcome, refuse};

const PIECE_BYTES: usize = 1 << 18;

/// Whole records.
pub struct Piece {
    pub bytes: Vec<u8>,
    /// The line that it starts on; a file's first is 1.
    pub first_line: usize,
}

impl Piece {
    /// The line of the first record at or after `offset`.
    pub fn line_at(&self, offset: usize) -> usize {
        let blank = self.bytes[offset..].iter().take_while(|byte| b"\r\n".contains(byte)).count();
        self.first_line + line_ends(&self.bytes[..offset + blank])
    }
}

pub fn line_ends(bytes: &[u8]) -> usize {
    let lone_returns = memchr_iter(b'\r', bytes).filter(|at| bytes.get(at + 1) != Some(&b'\n'));
    memchr_iter(b'\n', bytes).count() + lone_returns.count()
}

/// The pieces of a stream, in order.
pub struct Pieces {
    stream: Stream,
    /// A quote after this byte opens a cell, which may hold line ends. `None`: quotes are text.
    delimiter: Option<u8>,
    pending: Vec<u8>,
    line: usize,
    piece_bytes: usize,
}

impl Pieces {
    pub fn lines(stream: Stream) -> Self {
        Self { stream, delimiter: None, pending: Vec::new(), line: 1, piece_bytes: PIECE_BYTES }
    }

    /// Records of delimited cells; `start` was read from the stream already.
    pub fn records(start: Vec<u8>, stream: Stream, delimiter: u8) -> Self {
        let stream = Box::new(std::io::Cursor::new(start).chain(stream));
        Self { delimiter: Some(delimiter), ..Self::lines(stream) }
    }

    fn next_piece(&mut self) -> Outcome<Option<Piece>> {
        let mut bytes = std::mem::take(&mut self.pending);
        let end = loop {
            bytes.reserve(self.piece_bytes);
            let ended = (&mut self.stream).take(self.piece_bytes as u64).read_to_end(&mut bytes)?
                < self.piece_bytes;
            let (end, open_quote) = last_record_end(&bytes, self.delimiter);
            let too_long = end == 0 && bytes.len() > LONGEST_LINE;
            match open_quote {
                Some(quote) if ended || too_long => {
                    let line = self.line + line_ends(&bytes[..quote]);
                    refuse!("line {line}: a quote opens here and is not closed");
                }
                _ if too_long => {
                    let (line, limit) = (self.line, LONGEST_LINE >> 20);
                    refuse!("line {line} is longer than the limit of {limit} MiB");
                }
                _ if ended => break bytes.len(),
                _ if end > 0 => break end,
                _ => {}
            }
        };
        self.pending = bytes.split_off(end);
        let first_line = self.line;
        self.line += line_ends(&bytes);
        Ok((end > 0).then_some(Piece { bytes, first_line }))
    }
}

impl Iterator for Pieces {
    type Item = Outcome<Piece>;

    fn next(&mut self) -> Option<Self::Item> {
        self.next_piece().transpose()
    }
}

/// Where the last whole record ends (0 if none does), and any quote that is still open.
/// Quotes count as they do to the `csv` crate: only at the start of a cell.
fn last_record_end(bytes: &[u8], delimiter: Option<u8>) -> (usize, Option<usize>) {
    let end_within = |from: usize, to: usize| {
        memrchr2(b'\n', b'\r', &bytes[from..to.max(from)]).map(|at| from + at + 1)
    };
    let (mut end, mut plain_from, mut open) = (0, 0, None);
    for at in delimiter.iter().flat_map(|_| memchr_iter(b'"', bytes)) {
        let starts_cell = || b"\r\n".contains(&bytes[at - 1]) || Some(bytes[at - 1]) == delimiter;
        if open.take().is_some() {
            plain_from = at + 1;
        } else if at == plain_from || starts_cell() {
            // Straight after a closing quote, this is a doubled one, and the cell goes on.
            end = end_within(plain_from, at).unwrap_or(end);
            open = Some(at);
        }
    }
    if open.is_none() {
        // A final return may be half of a Windows line end.
        let whole = bytes.strip_suffix(b"\r").unwrap_or(bytes);
        end = end_within(plain_from, whole.len()).unwrap_or(end);
    }
    (end, open)
}

/// Parses pieces on all threads and hands the results to `take` in order. The first problem in
/// the file is the one returned.
pub fn parse_in_order<T: Send>(
    mut pieces: impl Iterator<Item = Outcome<Piece>> + Send,
    parse: impl Fn(&Piece) -> Outcome<T> + Sync,
    mut take: impl FnMut(T) -> Outcome<()> + Send,
) -> Outcome<()> {
    let window_pieces = (4 * rayon::current_num_threads()).min(64);
    let (mut window, mut parsed) = (Vec::<Outcome<Piece>>::new(), Vec::<Outcome<T>>::new());
    loop {
        // One thread takes the last window's results and reads the next, while the rest parse.
        let serial = || -> Outcome<_> {
            parsed.into_iter().try_for_each(|result| take(result?))?;
            let mut next = Vec::new();
            while next.len() < window_pieces && next.last().is_none_or(Result::is_ok) {
                let Some(piece) = pieces.next() else { break };
                next.push(piece);
            }
            Ok(next)
        };
        let parallel = || window.into_par_iter().with_max_len(1).map(|piece| parse(&piece?));
        let (next, results) = rayon::join(serial, || parallel().collect());
        (window, parsed) = (next?, results);
        if window.is_empty() && parsed.is_empty() {
            return Ok(());
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn records(bytes: &[u8]) -> Vec<csv::ByteRecord> {
        let reader = csv::ReaderBuilder::new().has_headers(false).flexible(true).from_reader(bytes);
        reader.into_byte_records().map(Result::unwrap).collect()
    }

    proptest! {
        #![proptest_config(crate::seeded(2000))]

        #[test]
        fn cutting_changes_neither_records_nor_lines(text in "[a,\"\r\n]{0,40}", size in 1..9usize) {
            let stream = Box::new(std::io::Cursor::new(text.clone()));
            let pieces = Pieces { piece_bytes: size, ..Pieces::records(Vec::new(), stream, b',') };
            match pieces.collect::<Outcome<Vec<_>>>() {
                Ok(pieces) => {
                    let cut: Vec<_> = pieces.iter().flat_map(|piece| records(&piece.bytes)).collect();
                    prop_assert_eq!(cut, records(text.as_bytes()));
                    let mut offset = 0;
                    for piece in pieces {
                        let above = text[..offset].replace("\r\n", "\n");
                        prop_assert_eq!(piece.first_line, 1 + above.matches(['\r', '\n']).count());
                        prop_assert!(!(text[..offset].ends_with('\r') && piece.bytes[0] == b'\n'));
                        offset += piece.bytes.len();
                    }
                }
                // Only an open quote swallows a further line.
                Err(_) => prop_assert_eq!(
                    records(format!("{text}\nmore").as_bytes()).len(),
                    records(text.as_bytes()).len()
                ),
            }
        }
    }
}
