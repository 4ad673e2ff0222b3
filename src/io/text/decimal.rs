//! Short decimals, read sixteen bytes at a time.
//!
//! A general parser guesses wrongly at each number's sign and length; this one has no such branch.

const EACH_BYTE: u64 = u64::MAX / 0xff;
/// What fifteen digits are divided by, for each number of them that stands before the mark.
const UNITS: [f64; 8] = [1e15, 1e14, 1e13, 1e12, 1e11, 1e10, 1e9, 1e8];

/// The number that `text` starts with, and its length, if it has no exponent and under sixteen
/// bytes, of which under eight are before the `mark`. Its digits and their power of ten are both
/// exact in an `f64`, so their quotient is rounded rightly.
#[inline(always)]
pub fn short_decimal(text: &[u8], mark: u8) -> Option<(f64, usize)> {
    let text = text.first_chunk::<16>()?;
    let negative = text[0] == b'-';
    let (front, back) = (word(&text[..8]), word(&text[8..]));
    // A minus becomes a leading zero.
    let front = front ^ (u64::from(negative) * u64::from(b'-' ^ b'0'));
    let whole = non_digits(front).trailing_zeros() as usize / 8;
    let unit = UNITS.get(whole)?;
    let mut ends = u128::from(non_digits(back)) << 64 | u128::from(non_digits(front));
    if text[whole] == mark {
        ends &= ends - 1;
    }
    let length = ends.trailing_zeros() as usize / 8;
    if whole == usize::from(negative) || text.get(length)? | 0x20 == b'e' {
        return None;
    }
    let within = (!ends & (ends - 1)) >> 7;
    let (front, back) = (front & within as u64, back & (within >> 64) as u64);
    let before = (1 << (8 * whole)) - 1;
    let front = (front & before) << 8 | front & !before << 8;
    let size = (eight_digits(front) * 100_000_000 + eight_digits(back)) as f64 / unit;
    Some((f64::from_bits(size.to_bits() | u64::from(negative) << 63), length))
}

/// Eight bytes, with each digit turned into its value.
#[inline(always)]
fn word(bytes: &[u8]) -> u64 {
    u64::from_le_bytes(bytes.try_into().expect("eight bytes")) ^ (EACH_BYTE * 0x30)
}

/// The top bit of each byte of a [`word`] that is above nine.
#[inline(always)]
fn non_digits(word: u64) -> u64 {
    (word.wrapping_add(EACH_BYTE * 0x76) | word) & (EACH_BYTE * 0x80)
}

/// Joins neighbouring digits into pairs, fours and then all eight.
#[inline(always)]
fn eight_digits(digits: u64) -> i64 {
    let pairs = (digits.wrapping_mul(10 << 8 | 1) >> 8) & 0x00ff_00ff_00ff_00ff;
    let fours = (pairs.wrapping_mul(100 << 16 | 1) >> 16) & 0x0000_ffff_0000_ffff;
    (fours.wrapping_mul(10_000 << 32 | 1) >> 32) as i64
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded(20_000))]

        #[test]
        fn it_gives_the_bits_that_the_standard_library_does(
            number in r"-?[0-9]{1,9}|-?[0-9]{1,8}\.[0-9]{0,14}",
            after in "[,\n;é/:-][0-9.,e-]{16}",
        ) {
            let read = short_decimal(format!("{number}{after}").as_bytes(), b'.');
            let short = number.len() < 16 && number.split('.').next().unwrap().len() < 8;
            let exact = (number.parse::<f64>().unwrap().to_bits(), number.len());
            prop_assert_eq!(read.map(|(value, length)| (value.to_bits(), length)), short.then_some(exact));
        }

        #[test]
        fn it_takes_nothing_else_for_a_number(text in "[0-9.eE+,é-]{16}") {
            if let Some((value, length)) = short_decimal(text.as_bytes(), b'.') {
                prop_assert_eq!(fast_float2::parse_partial(&text), Ok((value, length)));
            }
        }
    }
}
