//! `stickbreak demo`.

use std::collections::BTreeMap;
use std::time::Instant;

use clap::Args;
use stickbreak::{Data, Result, Settings, Simulation, World, adjusted_rand};

use crate::progress;
use crate::terminal::print;

/// Simulate a million points, fit them, and show the result beside the truth
#[derive(Args)]
pub struct Arguments {
    /// Points to simulate
    #[arg(short = 'n', long, value_name = "N", default_value_t = 1_000_000)]
    #[arg(value_parser = clap::value_parser!(u32).range(100..))]
    rows: u32,
    /// Another seed gives another mixture
    #[arg(long, value_name = "S", default_value_t = 0)]
    seed: u64,
}

pub fn run(&Arguments { rows, seed }: &Arguments) -> Result<()> {
    let truth = Simulation::default().model(seed)?;
    let (points, origins) = truth.sample::<f32>(rows as usize, seed)?;
    let (data, columns, clusters) = (Data::from(points), truth.columns.len(), truth.clusters);
    print(|out| {
        writeln!(out, "Simulated {rows} points in {columns} columns from {clusters} clusters.")?;
        writeln!(out, "Fitting them, without telling the sampler how many there are.\n")
    })?;

    let started = Instant::now();
    let fit =
        progress::fit(&data, &Settings { seed, ..Settings::default() }, None, &World::default())?;
    let seconds = started.elapsed().as_secs_f64();
    let agreement = adjusted_rand(&origins, &fit.labels.cluster)?;
    let ceiling = adjusted_rand(&origins, &truth.predict(&data)?.cluster)?;

    let mut overlaps = vec![BTreeMap::<usize, usize>::new(); fit.summary.clusters];
    for (&cluster, &origin) in fit.labels.cluster.iter().zip(&origins) {
        *overlaps[cluster as usize].entry(origin).or_default() += 1;
    }
    print(|out| {
        writeln!(out, "cluster     rows   weight   90% interval   true weight   rows in common")?;
        for (cluster, (detail, overlap)) in
            fit.summary.cluster_details.iter().zip(&overlaps).enumerate()
        {
            let Some((&origin, &common)) = overlap.iter().max_by_key(|&(_, rows)| rows) else {
                continue;
            };
            let (size, weight) = (detail.size, detail.weight);
            let [value, low, high, true_weight, common] = [
                weight.value,
                weight.low,
                weight.high,
                truth.components[origin].weight,
                common as f64 / size as f64,
            ]
            .map(|share| 100.0 * share);
            let interval = format!("{low:.2}-{high:.2}%");
            writeln!(
                out,
                "{cluster:7} {size:8} {value:7.2}% {interval:>14} {true_weight:12.2}% {common:15.1}%"
            )?;
        }
        writeln!(
            out,
            "\nFound {} clusters of {clusters} in {seconds:.2} s.",
            fit.summary.clusters
        )?;
        writeln!(
            out,
            "Adjusted Rand index: {agreement:.4}. The true mixture scores {ceiling:.4}."
        )?;
        writeln!(out, "{}", fit.summary.verdict)
    })
}
