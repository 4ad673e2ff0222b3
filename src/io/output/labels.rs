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
        push_label(labels, row, text);
        writeln!(text, ",{:?}", labels.log_density[row]).expect("writing to memory");
    });
    pieces.try_for_each(|piece| out.write_all(&piece))
}

/// The rows of `labels.csv`.
pub fn label_lines(labels: &Labels) -> impl Iterator<Item = Vec<u8>> {
    formatted(labels.cluster.len(), 1 << 14, |row, text| {
        push_label(labels, row, text);
        text.push(b'\n');
    })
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

#[inline]
fn push_label(labels: &Labels, row: usize, text: &mut Vec<u8>) {
    push_whole(labels.cluster[row], text);
    text.push(b',');
    if let Some(digits) = four_decimals(labels.probability[row]) {
        text.extend_from_slice(&digits);
    }
    text.push(b',');
    push_whole(labels.component[row], text);
}

#[inline]
fn push_whole(value: i32, text: &mut Vec<u8>) {
    match value {
        0..10 => text.push(b'0' + value as u8),
        10..100 => text.extend_from_slice(&[b'0' + value as u8 / 10, b'0' + value as u8 % 10]),
        _ => text.extend_from_slice(itoa::Buffer::new().format(value).as_bytes()),
    }
}

/// A probability, unless it is NaN.
#[inline]
pub fn four_decimals(probability: f32) -> Option<[u8; 6]> {
    let scaled = (f64::from(probability) * 1e4 + 0.5) as u32;
    let digit = |unit: u32| b'0' + (scaled / unit % 10) as u8;
    (!probability.is_nan())
        .then(|| [digit(10_000), b'.', digit(1000), digit(100), digit(10), digit(1)])
}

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
