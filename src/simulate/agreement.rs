//! How far two labellings agree.

use std::collections::HashMap;
use std::hash::Hash;

use crate::error::{Error, Result};

/// The adjusted Rand index of two labellings of the same rows: 1 if they group the rows alike,
/// whatever the labels are called, and about 0 if they agree by chance alone.
///
/// Fails if their lengths differ.
pub fn adjusted_rand<A: Hash + Eq, B: Hash + Eq>(first: &[A], second: &[B]) -> Result<f64> {
    if first.len() != second.len() {
        let (first, second) = (first.len(), second.len());
        return Err(Error::Invalid(format!("cannot compare {first} labels with {second}")));
    }
    let cells = tally(first.iter().zip(second).map(|labels| (labels, 1)));
    let in_first = pairs(tally(cells.iter().map(|(labels, &rows)| (labels.0, rows))).into_values());
    let in_second =
        pairs(tally(cells.iter().map(|(labels, &rows)| (labels.1, rows))).into_values());
    let in_both = pairs(cells.into_values());
    if in_both == in_first && in_both == in_second {
        return Ok(1.0);
    }
    let by_chance = in_first * in_second / pairs([first.len()]);
    Ok((in_both - by_chance) / ((in_first + in_second) / 2.0 - by_chance))
}

fn tally<K: Hash + Eq>(counts: impl Iterator<Item = (K, usize)>) -> HashMap<K, usize> {
    let mut totals = HashMap::new();
    counts.for_each(|(key, count)| *totals.entry(key).or_default() += count);
    totals
}

/// Ordered pairs within groups. Summed as integers, so the order of a hash map cannot matter.
fn pairs(sizes: impl IntoIterator<Item = usize>) -> f64 {
    sizes.into_iter().map(|size| size as u128 * (size as u128 - 1)).sum::<u128>() as f64
}
