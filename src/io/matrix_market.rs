//! Matrix Market files of counts, a document to a row.

use rayon::prelude::*;

use super::columns::Chosen;
use super::limits::{MOST_EMPTY_DOCUMENTS, MOST_WORDS, at_most, check_shape};
use super::pieces::{Piece, Pieces, parse_in_order};
use super::source::Stream;
use super::{Input, Outcome, ReadOptions, Share, quoted, refuse};
use crate::data::CountMatrix;

struct Header {
    rows: usize,
    columns: usize,
    entries: usize,
    /// Entries have no value: each counts once.
    pattern: bool,
}

#[derive(Clone, Copy)]
struct Entry {
    row: u32,
    word: u32,
    count: f32,
}

pub fn read(stream: Stream, options: &ReadOptions, share: Share) -> Outcome<Input> {
    let mut pieces = Pieces::lines(stream);
    let (header, first) = Header::read(&mut pieces)?;
    let chosen = Chosen::new(options, header.columns, None, |_| None)?;
    let mut words = vec![None; header.columns];
    chosen.places.iter().zip(0u32..).for_each(|(&place, word)| words[place] = Some(word));
    let held = share(header.rows, chosen.places.len());

    let parse = |piece: &Piece| {
        let (mut entries, mut seen) = (Vec::with_capacity(piece.bytes.len() / 8), 0);
        for (offset, line) in lines(&piece.bytes) {
            let (row, column, count) = header
                .entry(line)
                .map_err(|problem| format!("line {}: {problem}", piece.line_at(offset)))?;
            seen += 1;
            if let Some(word) = words[column].filter(|_| held.contains(&row) && count > 0.0) {
                entries.push(Entry { row: (row - held.start) as u32, word, count });
            }
        }
        Ok((entries, seen))
    };
    let (mut entries, mut seen) = (Vec::new(), 0);
    parse_in_order([Ok(first)].into_iter().chain(pieces), parse, |(more, more_seen)| {
        entries.extend(more);
        seen += more_seen;
        if seen > header.entries {
            refuse!("holds more entries than the {} that its header promises", header.entries);
        }
        Ok(())
    })?;
    if seen < header.entries {
        refuse!("is cut short: its header promises {} entries, and {seen} follow", header.entries);
    }
    let counts = compress(entries, held.len(), chosen.places.len());
    Ok(chosen.input((counts.into(), 0), held, header.rows))
}

/// The lines that are neither blank nor comments, with their offsets.
fn lines(bytes: &[u8]) -> impl Iterator<Item = (usize, &[u8])> {
    let mut start = 0;
    let ends = memchr::memchr2_iter(b'\n', b'\r', bytes).chain([bytes.len()]);
    ends.filter_map(move |end| {
        let offset = std::mem::replace(&mut start, end + 1);
        let line = bytes[offset..end].trim_ascii_start();
        line.first().is_some_and(|&first| first != b'%').then_some((offset, line))
    })
}

/// Takes a whole number, and the blanks after it, off the front of `text`.
fn take_whole(text: &mut &[u8]) -> Option<usize> {
    let (mut value, mut digits) = (0usize, 0);
    while let Some(digit @ b'0'..=b'9') = text.get(digits) {
        value = value.wrapping_mul(10).wrapping_add(usize::from(digit - b'0'));
        digits += 1;
    }
    let fits = (1..=usize::MAX.ilog10() as usize).contains(&digits);
    (fits && text.get(digits).is_none_or(u8::is_ascii_whitespace)).then(|| {
        *text = text[digits..].trim_ascii_start();
        value
    })
}

impl Header {
    /// The header, and the rest of the piece that it ends in.
    fn read(pieces: &mut Pieces) -> Outcome<(Self, Piece)> {
        let mut next = || pieces.next().unwrap_or_else(|| refuse!("ends before its line of sizes"));
        let mut piece = next()?;
        let banner = piece.bytes.split(|byte| b"\r\n".contains(byte)).next().unwrap_or_default();
        let banner = String::from_utf8_lossy(banner).to_lowercase();
        let pattern = match banner.split_whitespace().skip(1).collect::<Vec<_>>()[..] {
            ["matrix", "coordinate", "pattern", "general"] => true,
            ["matrix", "coordinate", "integer" | "unsigned-integer" | "real", "general"] => false,
            ref other => refuse!(
                "line 1: counts must be a general coordinate matrix (sparse; integer, real or \
                 pattern), not {}",
                quoted(other.join(" "))
            ),
        };
        while lines(&piece.bytes).next().is_none() {
            piece = next()?;
        }
        let (offset, line) = lines(&piece.bytes).next().expect("the loop found one");
        let (first_line, mut rest) = (piece.line_at(offset), line);
        let sizes = [(); 3].map(|()| take_whole(&mut rest));
        let ([Some(rows), Some(columns), Some(entries)], []) = (sizes, rest) else {
            refuse!("line {first_line}: {} is not rows, columns and entries", quoted(line));
        };
        check_shape(rows, columns, MOST_WORDS)?;
        at_most(MOST_EMPTY_DOCUMENTS, rows.saturating_sub(entries), "empty rows or more")?;
        let after = piece.bytes[offset..].iter().skip_while(|byte| !b"\r\n".contains(byte));
        let rest = Piece { bytes: after.copied().collect(), first_line };
        Ok((Self { rows, columns, entries, pattern }, rest))
    }

    /// A line's row and column, from 0, and its count.
    fn entry(&self, line: &[u8]) -> Outcome<(usize, usize, f32)> {
        let mut rest = line;
        let (row, column) = (take_whole(&mut rest), take_whole(&mut rest));
        let count = match take_whole(&mut rest) {
            None if self.pattern => rest.is_empty().then_some(1.0),
            None => fast_float2::parse::<f64, _>(rest.trim_ascii_end()).ok(),
            Some(count) => (rest.is_empty() && !self.pattern).then_some(count as f64),
        };
        let (Some(row), Some(column), Some(count)) = (row, column, count) else {
            let parts =
                if self.pattern { "a row and a column" } else { "a row, a column and a count" };
            refuse!("{} is not {parts}", quoted(line));
        };
        if !(1..=self.rows).contains(&row) || !(1..=self.columns).contains(&column) {
            let Self { rows, columns, .. } = self;
            refuse!(
                "row {row}, column {column} is outside rows 1 to {rows}, columns 1 to {columns}"
            );
        }
        if f64::from(count as u32) != count {
            let rule = format!("a whole number from 0 to {}", u32::MAX);
            refuse!("row {row}, column {column}: a count must be {rule}, not {count:?}");
        }
        Ok((row - 1, column - 1, count as f32))
    }
}

/// Sorts the entries into rows, adding up those in the same place.
fn compress(mut entries: Vec<Entry>, rows: usize, words: usize) -> CountMatrix {
    let place = |entry: &Entry| u64::from(entry.row) << 32 | u64::from(entry.word);
    entries.par_sort_unstable_by_key(place);
    entries.dedup_by(|repeat, first| {
        let same = place(repeat) == place(first);
        first.count += if same { repeat.count } else { 0.0 };
        same
    });
    let mut starts = vec![0; rows + 1];
    entries.iter().for_each(|entry| starts[entry.row as usize + 1] += 1);
    (0..rows).for_each(|row| starts[row + 1] += starts[row]);
    let counts = entries.par_iter().map(|entry| entry.count).collect();
    // This collects into the entries' own memory, and then gives two thirds of it back.
    let mut indices: Vec<u32> = entries.into_iter().map(|entry| entry.word).collect();
    indices.shrink_to_fit();
    CountMatrix::new((rows, words), starts, indices, counts)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use crate::io::tests::*;
    use crate::io::{Columns, ReadOptions};

    fn file(field: &str, rest: &str) -> String {
        format!("%%MatrixMarket matrix coordinate {field} general\n% a comment\n{rest}")
    }

    #[test]
    fn words_can_be_named_and_left_out() {
        let words = ["the", "cat", "sat"].map(String::from);
        let options = ReadOptions {
            columns: Columns::Except(&words[..1]),
            vocabulary: Some(&words),
            ..<_>::default()
        };
        let file = file("pattern", "2 3 3\r\n2 3\r\n2 1\r\n1 2\r\n");
        let seen = read_share(file.as_bytes(), &options, &|rows, _| 1..rows).unwrap();
        assert_eq!((seen.cells, seen.names.as_str()), (present([0, 1]), "cat,sat"));
        let options = ReadOptions { vocabulary: Some(&words[1..]), ..<_>::default() };
        let message = read_share(file.as_bytes(), &options, &|rows, _| 0..rows).unwrap_err();
        assert!(message.contains("3 columns, but the vocabulary has 2 words"), "{message}");
    }

    #[test]
    fn faults_are_named_with_their_line() {
        for (rest, words) in [
            ("2 2 2\n1 1 1\n2 1 -1\n", "line 5: row 2, column 1: a count must be"),
            ("2 2 1\n\n1 1 0.5\n", "line 5: row 1, column 1: a count must be"),
            ("2 2 1\n1 1 nan\n", "not NaN"),
            ("2 2 1\n0 1 1\n", "line 4: row 0, column 1 is outside"),
            ("2 2 1\n1 1\n", "line 4: \"1 1\" is not"),
            ("2 2\n", "line 3:"),
            ("2 2 900000000000\n1 1 1\n", "cut short"),
            ("2 2 1\n1 1 1\n2 2 1\n", "more entries"),
            ("4000000000 2 1\n1 1 1\n", "the limit"),
            ("2 4000000000 1\n1 1 1\n", "the limit"),
        ] {
            assert_refused(file("real", rest), words);
        }
        assert_refused(file("complex", "1 1 0\n"), "line 1:");
    }

    proptest! {
        #![proptest_config(crate::seeded(1000))]

        #[test]
        fn entries_add_up_in_any_order(
            entries in prop::collection::vec((0..4usize, 0..3usize, 0..500u32), 0..20),
            real in any::<bool>(),
        ) {
            let (mut text, mut dense) = (format!("4 3 {}\n", entries.len()), [0; 12]);
            for (row, word, count) in entries {
                dense[3 * row + word] += count;
                let count = if real { format!("{:e}", f64::from(count)) } else { count.to_string() };
                text += &format!("{} {}\t{count}\n", row + 1, word + 1);
            }
            let field = if real { "real" } else { "integer" };
            prop_assert_eq!(read(file(field, &text)).unwrap().cells, present(dense));
        }

        #[test]
        fn no_damage_panics(bytes in damaged(file("real", "30 20 4\n1 1 2\n30 2 1e1\n7 20 3\n1 1 4\n").into())) {
            assert_survives(&bytes);
        }
    }
}
