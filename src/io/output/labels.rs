//! Labels as CSV, formatted on all threads.

use std::io::{self, Write};
use std::ops::Range;

use rayon::prelude::*;

use crate::model::Labels;

pub const LABELS_HEADER: &str = "cluster,probability,component";

/// Writes the columns of `labels.csv`, and `log_density`.
pub fn write_predictions(labels: &Labels, out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "{LABELS_HEADER},log_density")?;
    let mut pieces = formatted(labels.cluster.len(), 1 << 14, |row, text| {
        push_label(labels, row, b',', text);
        writeln!(text, "{:?}", labels.log_density[row]).expect("writing to memory");
    });
    pieces.try_for_each(|piece| out.write_all(&piece))
}

/// The rows of `labels.csv`.
pub fn label_lines(labels: &Labels) -> impl Iterator<Item = Vec<u8>> {
    formatted(labels.cluster.len(), 1 << 14, |row, text| push_label(labels, row, b'\n', text))
}

/// The text of each row, in pieces, of which only a few exist at a time.
pub fn formatted(
    rows: usize,
    piece_rows: usize,
    push_row: impl Fn(usize, &mut Vec<u8>) + Sync,
) -> impl Iterator<Item = Vec<u8>> {
    let window_rows = piece_rows * (4 * rayon::current_num_threads()).min(64);
    let piece = move |rows: Range<usize>| {
        let mut text = Vec::with_capacity(16 * rows.len());
        rows.for_each(|row| push_row(row, &mut text));
        text
    };
    (0..rows).step_by(window_rows).flat_map(move |start| {
        let starts = (start..rows.min(start + window_rows)).into_par_iter().step_by(piece_rows);
        starts.map(|from| piece(from..rows.min(from + piece_rows))).collect::<Vec<_>>()
    })
}

/// Puts a row together in one register, with no branch on the length of a label.
#[inline(always)]
fn push_label(labels: &Labels, row: usize, end: u8, text: &mut Vec<u8>) {
    let (cluster, component) = (labels.cluster[row], labels.component[row]);
    let probability = four_decimals(labels.probability[row]);
    let (0..1000, Some([a, b, c, d, e, f]), 0..1000) = (cluster, probability, component) else {
        let probability = probability.as_ref().map_or(&[][..], |digits| digits);
        let cells =
            [cluster.to_string().into(), probability.to_vec(), component.to_string().into()];
        text.extend(cells.join(&b',').into_iter().chain([end]));
        return;
    };
    let ((first, before), (last, after)) = (small_whole(cluster), small_whole(component));
    let middle = u64::from_le_bytes([b',', a, b, c, d, e, f, b',']);
    let rest = u128::from(last | u32::from(end) << (8 * after)) << 64 | u128::from(middle);
    let length = text.len() + before + 8 + after + 1;
    text.extend_from_slice(&(rest << (8 * before) | u128::from(first)).to_le_bytes());
    text.truncate(length);
}

/// The digits of a number below 1000, first in the lowest byte, and how many there are.
#[inline(always)]
fn small_whole(value: i32) -> (u32, usize) {
    let digits = 1 + usize::from(value >= 10) + usize::from(value >= 100);
    (u32::from_le_bytes(FOUR_DIGITS[value as usize]) >> (8 * (4 - digits)), digits)
}

/// A probability, unless it is NaN.
#[inline(always)]
pub fn four_decimals(probability: f32) -> Option<[u8; 6]> {
    let scaled = (f64::from(probability) * 1e4 + 0.5) as u16;
    let [a, b, c, d] = FOUR_DIGITS[usize::from(scaled % 10_000)];
    (!probability.is_nan()).then_some([b'0' + u8::from(scaled >= 10_000), b'.', a, b, c, d])
}

static FOUR_DIGITS: [[u8; 4]; 10_000] = {
    let (mut table, mut n) = ([[0; 4]; 10_000], 0);
    while n < table.len() {
        let digits = (n / 1000) | (n / 100 % 10) << 8 | (n / 10 % 10) << 16 | (n % 10) << 24;
        table[n] = (0x3030_3030 | digits as u32).to_le_bytes();
        n += 1;
    }
    table
};

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_match_plain_formatting_across_windows() {
        let rows = 300_001;
        let cluster: Vec<i32> = (0..rows).map(|row| row % 1200 - 1).collect();
        let probability: Vec<f32> = (0..rows).map(|row| (row % 10_001) as f32 / 1e4).collect();
        let mut labels =
            Labels { component: cluster.clone(), cluster, probability, ..<_>::default() };
        labels.probability[0] = f32::NAN;
        let lines = labels.cluster.iter().zip(&labels.probability);
        let plain: String = lines.map(|(k, chance)| format!("{k},{chance:.4},{k}\n")).collect();
        assert!(label_lines(&labels).flatten().eq(plain.replace("NaN", "").bytes()));
    }
}
