//! A fit in a few lines.

use std::io::{self, Write};

use stickbreak::{ClusterDetail, Fit, Likelihood};

const MOST_CLUSTERS: usize = 30;
const MOST_COLUMNS: usize = 5;
const WORDS: usize = 8;
const NAME_WIDTH: usize = 20;

pub fn describe(fit: &Fit, out: &mut dyn Write) -> io::Result<()> {
    let summary = &fit.summary;
    let plural = |count: usize| if count == 1 { "" } else { "s" };
    let (clusters, rows) = (summary.clusters, summary.points);
    let seconds = summary.seconds.get("total").copied().unwrap_or_default();
    writeln!(
        out,
        "{clusters} cluster{} in {rows} row{} ({seconds:.2} s)\n",
        plural(clusters),
        plural(rows)
    )?;

    let counts = fit.model.family == Likelihood::Multinomial;
    let words = fit.model.telling_words(WORDS);
    let shown = &summary.columns[..summary.columns.len().min(MOST_COLUMNS)];
    let names: Vec<String> = shown.iter().map(|name| printable(name)).collect();
    let aligned = |cells: Vec<String>| -> String {
        let widths = names.iter().map(|name| name.chars().count().max(9));
        cells.iter().zip(widths).map(|(cell, width)| format!("  {cell:>width$}")).collect()
    };
    let heading = if counts { "  telling words".into() } else { aligned(names.clone()) };
    writeln!(out, "cluster       rows   share{heading}")?;
    for (cluster, detail) in summary.cluster_details.iter().enumerate().take(MOST_CLUSTERS) {
        let character = if counts {
            format!(
                "  {}",
                words[cluster].iter().copied().map(printable).collect::<Vec<_>>().join(" ")
            )
        } else {
            aligned(means(detail))
        };
        let (size, share) = (detail.size, 100.0 * detail.weight.value);
        writeln!(out, "{cluster:7} {size:10} {share:6.1}%{character}")?;
    }
    if clusters > MOST_CLUSTERS {
        writeln!(out, "    and {} smaller", clusters - MOST_CLUSTERS)?;
    }
    if !counts && summary.columns.len() > shown.len() {
        writeln!(
            out,
            "(the means of the first {} of {} columns)",
            shown.len(),
            summary.columns.len()
        )?;
    }
    if summary.unlabelled > 0 {
        let rows = summary.unlabelled;
        writeln!(out, "Cluster -1 marks {rows} row{} with no usable value.", plural(rows))?;
    }
    writeln!(out, "\n{}", summary.verdict)
}

/// Each mean, to a tenth or so of the cluster's spread.
fn means(detail: &ClusterDetail) -> Vec<String> {
    let columns = detail.mean.iter().zip(&detail.spread).take(MOST_COLUMNS);
    let rounded = |mean: f64, spread: f64| {
        let scale = if spread > 0.0 { spread } else { mean.abs().max(1.0) / 100.0 };
        match (1.5 - scale.log10()).floor().max(0.0) as usize {
            decimals if decimals <= 6 && mean.abs() < 1e12 => format!("{mean:.decimals$}"),
            _ => format!("{mean:.2e}"),
        }
    };
    columns.map(|(mean, &spread)| rounded(mean.value, spread)).collect()
}

/// A name from a file, without the characters that a terminal would obey.
fn printable(name: &str) -> String {
    name.chars().filter(|letter| !letter.is_control()).take(NAME_WIDTH).collect()
}
