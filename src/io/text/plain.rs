//! The quick way through ordinary rows, straight from their bytes.

use super::cell::Cell;
use super::decimal::short_decimal;
use super::dialect::Dialect;

/// Reads rows that have all their cells, at least one number, and nothing to complain of.
pub struct PlainRows {
    dialect: Dialect,
    /// For each of the file's columns, where in a row it goes.
    slots: Vec<Option<usize>>,
    /// Whether a number, read as far as it goes, ends where its cell does.
    numbers_end_cells: bool,
}

impl PlainRows {
    pub fn new(dialect: Dialect, width: usize, places: &[usize]) -> Self {
        let mut slots = vec![None; width];
        places.iter().enumerate().for_each(|(slot, &place)| slots[place] = Some(slot));
        let numbers_end_cells = b";|\t ".contains(&dialect.delimiter)
            || dialect.delimiter == b',' && !dialect.decimal_comma;
        Self { dialect, slots, numbers_end_cells }
    }

    /// Fills `row` from the first line of `text`, if that is plain. Gives the text after it, and
    /// the number of missing cells.
    #[inline]
    pub fn read<'t>(&self, mut text: &'t [u8], row: &mut [f64]) -> Option<(&'t [u8], usize)> {
        let (delimiter, mut missing) = (self.dialect.delimiter, 0);
        for (place, &slot) in self.slots.iter().enumerate() {
            if place > 0 {
                text = text.strip_prefix(&[delimiter])?;
            }
            if let Some(slot) = slot
                && self.numbers_end_cells
                && let Some((value, length)) = self.leading_number(text)
            {
                (row[slot], text) = (value, &text[length..]);
                continue;
            }
            let cell = self.take_cell(&mut text)?;
            let Some(slot) = slot else { continue };
            match self.dialect.cell(cell.trim_ascii()) {
                Cell::Number(value) => row[slot] = value,
                Cell::Missing => (row[slot], missing) = (f64::NAN, missing + 1),
                _ => return None,
            }
        }
        let line_end = text.iter().take_while(|byte| b"\r\n".contains(byte)).count();
        (line_end > 0 && missing < row.len()).then(|| (&text[line_end..], missing))
    }

    #[inline(always)]
    fn leading_number(&self, text: &[u8]) -> Option<(f64, usize)> {
        let comma = self.dialect.decimal_comma;
        let long = || fast_float2::parse_partial::<f64, _>(text).ok().filter(|_| !comma);
        short_decimal(text, if comma { b',' } else { b'.' })
            .or_else(|| long().filter(|(value, _)| value.is_finite()))
    }

    fn take_cell<'t>(&self, text: &mut &'t [u8]) -> Option<&'t [u8]> {
        let delimiter = self.dialect.delimiter;
        while delimiter == b' ' && text.first() == Some(&b' ') {
            *text = &text[1..];
        }
        let (cell, rest) = match text {
            [b'"', quoted @ ..] => {
                let end = memchr::memchr(b'"', quoted)?;
                (&quoted[..end], &quoted[end + 1..])
            }
            _ => text.split_at(memchr::memchr3(delimiter, b'\n', b'\r', text)?),
        };
        *text = rest;
        // Between spaces, an empty cell is none.
        (delimiter != b' ' || !cell.is_empty()).then_some(cell)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded(5000))]

        #[test]
        fn a_plain_row_is_what_the_csv_reader_finds(
            cells in prop::collection::vec("-?[0-9]{1,3}([.,][0-9]{1,2})?(e1)?|\"[0-9,; \n]{0,2}\"|[0-9.e \"x]{0,3}|nan|inf", 3..5),
            delimiter in prop::sample::select(&[",", ";", " ", "e"][..]),
            decimal_comma in any::<bool>(),
        ) {
            let text = cells.join(delimiter) + "\r\n7777777777777777";
            let (dialect, mut row) = (Dialect { delimiter: delimiter.as_bytes()[0], decimal_comma }, [0.0; 2]);
            if let Some((rest, missing)) = PlainRows::new(dialect, 3, &[2, 0]).read(text.as_bytes(), &mut row) {
                let rows = dialect.first_rows(text.as_bytes(), 2);
                prop_assert_eq!(rows[0].cells.len(), 3);
                let cells = [2, 0].map(|place| dialect.cell(&rows[0].cells[place]));
                prop_assert_eq!(cells, row.map(|value| if value.is_nan() { Cell::Missing } else { Cell::Number(value) }));
                prop_assert_eq!(missing, row.iter().filter(|value| value.is_nan()).count());
                prop_assert_eq!(dialect.first_rows(rest, 1).remove(0).cells, rows[1].cells.clone());
            }
        }
    }
}
