//! What one cell of a text table holds.

/// Compared without regard to case. `#N/A` is a spreadsheet's deliberate blank; its other errors
/// are not.
const MISSING: [&str; 11] = ["", "na", "n/a", "#n/a", "<na>", "nan", "null", "none", "?", "-", "."];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Cell {
    Number(f64),
    Missing,
    Infinite,
    /// A quantity, but not written as a plain number: `1,234.5`, `(3.5)`, `$12`.
    Formatted,
    Text,
}

impl Cell {
    #[inline]
    pub fn parse(text: &[u8], decimal_comma: bool) -> Self {
        match number(text, decimal_comma) {
            Some(value) if value.is_finite() => Self::Number(value),
            _ => Self::parse_unusual(text, decimal_comma),
        }
    }

    #[cold]
    fn parse_unusual(text: &[u8], decimal_comma: bool) -> Self {
        let text = String::from_utf8_lossy(text);
        let text = text.trim();
        if MISSING.iter().any(|mark| mark.eq_ignore_ascii_case(text)) {
            return Self::Missing;
        }
        match number(text.replace('−', "-").as_bytes(), decimal_comma) {
            Some(value) if value.is_nan() => Self::Missing,
            Some(value) if value.is_infinite() => Self::Infinite,
            Some(value) => Self::Number(value),
            None if is_formatted(text) => Self::Formatted,
            None => Self::Text,
        }
    }

    /// Whether it was meant as a number.
    pub fn is_quantity(self) -> bool {
        !matches!(self, Self::Missing | Self::Text)
    }

    pub fn value(self) -> f64 {
        if let Self::Number(value) = self { value } else { f64::NAN }
    }
}

#[inline]
fn number(text: &[u8], decimal_comma: bool) -> Option<f64> {
    if !decimal_comma {
        return fast_float2::parse(text).ok();
    }
    let mut buffer = [0; 64];
    let swapped = buffer.get_mut(..text.len())?;
    for (to, &from) in swapped.iter_mut().zip(text) {
        *to = match from {
            b',' => b'.',
            b'.' => b',',
            other => other,
        };
    }
    fast_float2::parse(swapped).ok()
}

/// Digits in groups of three, with signs, brackets or a currency around them. A date's groups
/// are shorter.
fn is_formatted(text: &str) -> bool {
    let digits =
        text.trim_matches(|sign: char| "+-−()%$€£¥".contains(sign) || sign.is_whitespace());
    let groups: Vec<&str> = digits.split(['.', ',', '\'', ' ', '\u{a0}', '\u{202f}']).collect();
    groups.iter().all(|group| !group.is_empty() && group.chars().all(char::is_numeric))
        && groups[..groups.len() - 1].iter().skip(1).all(|group| group.len() == 3)
}

/// Whether the cells write one and a half as `1,5`. In `1,234` the comma could as well mark
/// thousands, so such cells count only between semicolons, which go with decimal commas.
pub fn use_decimal_commas<'a>(cells: impl Iterator<Item = &'a [u8]>, delimiter: u8) -> bool {
    let (mut commas, mut points) = (0, 0);
    for cell in cells {
        let reads = |comma| matches!(Cell::parse(cell, comma), Cell::Number(_));
        match (reads(true), reads(false)) {
            (true, false) if delimiter == b';' || !could_be_thousands(cell) => commas += 1,
            (false, true) => points += 1,
            _ => {}
        }
    }
    commas > points
}

fn could_be_thousands(cell: &[u8]) -> bool {
    let digits = cell.strip_prefix(b"-").unwrap_or(cell);
    matches!(digits, [b'1'..=b'9', between @ .., b',', _, _, _] if between.len() <= 2)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn quantities_are_told_from_text() {
        let parse = |text: &str| Cell::parse(text.as_bytes(), false);
        assert_eq!(parse("\u{a0}−1.5e2"), Cell::Number(-150.0));
        assert_eq!(parse("1e999"), Cell::Infinite);
        assert_eq!(parse("N/A"), Cell::Missing);
        for text in ["1,234.5", "(3.5)", "3.5-", "$12", "40 %", "1 234,5", "１２"] {
            assert_eq!(parse(text), Cell::Formatted, "{text}");
        }
        for text in ["31.01.2024", "2024-01-31", "12:30", "2.o5", "#DIV/0!"] {
            assert_eq!(parse(text), Cell::Text, "{text}");
        }
    }

    proptest! {
        #![proptest_config(crate::seeded(2000))]

        #[test]
        fn every_number_reads_back_exactly(value in proptest::num::f64::NORMAL) {
            let text = format!("{value:?}");
            prop_assert_eq!(Cell::parse(text.as_bytes(), false), Cell::Number(value));
            prop_assert_eq!(Cell::parse(text.replace('.', ",").as_bytes(), true), Cell::Number(value));
        }
    }
}
