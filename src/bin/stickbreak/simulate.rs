//! `stickbreak simulate`.

use std::path::PathBuf;

use clap::Args;
use stickbreak::io::{Rows, write_rows};
use stickbreak::{Error, Likelihood, Model, Result, Simulation, Weights};

use crate::predict::load;
use crate::settings::{FAMILIES, one_of};

const EXAMPLES: &str = "\
Examples:
  stickbreak simulate -o points.csv --alpha 2
  stickbreak simulate -o points.npy --rows 1000000 --columns 10 --clusters 20 --labels truth.npy
  stickbreak simulate -o news.mtx --family multinomial --columns 5000 --clusters 8
  stickbreak simulate -o lookalike.csv --model out/model.json";

/// Write rows drawn from a random mixture, or from a fitted model
#[derive(Args)]
#[command(after_help = EXAMPLES, allow_negative_numbers = true)]
pub struct Arguments {
    /// The file to write: .npy or .csv; for counts, .mtx
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// Also write each row's true cluster: .npy or .csv
    #[arg(long, value_name = "FILE")]
    labels: Option<PathBuf>,
    /// Rows to draw
    #[arg(short = 'n', long, value_name = "N", default_value_t = 10_000)]
    #[arg(value_parser = clap::value_parser!(u32).range(1..))]
    rows: u32,
    /// Tokens in each document, for counts
    #[arg(long, value_name = "L", default_value_t = 100)]
    length: usize,
    /// The same seed gives the same file
    #[arg(long, value_name = "S", default_value_t = 0)]
    seed: u64,
    /// Draw from this model.json
    #[arg(long, value_name = "FILE", conflicts_with = "Mixture")]
    model: Option<PathBuf>,
    #[command(flatten)]
    mixture: Mixture,
}

#[derive(Args)]
#[command(next_help_heading = "Random mixture")]
struct Mixture {
    /// Columns; for counts, words
    #[arg(short = 'd', long, value_name = "D", default_value_t = 2)]
    columns: usize,
    /// Take the weights from a Dirichlet process of this concentration
    #[arg(long, value_name = "A", default_value_t = 1.0, conflicts_with = "clusters")]
    alpha: f64,
    /// Make exactly this many clusters instead
    #[arg(short = 'k', long, value_name = "K")]
    clusters: Option<usize>,
    /// With --clusters: the largest weight over the smallest
    #[arg(long, value_name = "R", default_value_t = 4.0, requires = "clusters")]
    skew: f64,
    /// Standard deviations between the two closest means: 3 overlaps, 8 is clear-cut
    #[arg(long, value_name = "GAP", default_value_t = Simulation::default().separation)]
    separation: f64,
    /// The shape of a cluster
    #[arg(long, default_value = "full", value_parser = one_of::<Likelihood>(&FAMILIES))]
    family: Likelihood,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let Arguments { rows, length, seed, .. } = *arguments;
    if arguments.labels.as_ref() == Some(&arguments.output) {
        return Err(Error::Setting { name: "labels", problem: "must differ from --output".into() });
    }
    let model = match &arguments.model {
        Some(path) => load(path)?,
        None => arguments.mixture.model(seed)?,
    };
    let rows = rows as usize;
    let (rows, components) = if model.family == Likelihood::Multinomial {
        model.sample_documents(rows, length, seed).map(|(rows, of)| (Rows::Counts(rows), of))?
    } else if arguments.model.is_some() {
        // Real units, such as timestamps, can need every digit.
        model.sample(rows, seed).map(|(rows, of)| (Rows::Double(rows), of))?
    } else {
        model.sample(rows, seed).map(|(rows, of)| (Rows::Single(rows), of))?
    };
    write_rows(&arguments.output, &rows, &model.columns)?;
    let Some(path) = &arguments.labels else { return Ok(()) };
    let cluster = |&k: &usize| model.components[k].cluster.map_or(-1, |cluster| cluster as i32);
    write_rows(path, &Rows::Labels(components.iter().map(cluster).collect()), &["cluster".into()])
}

impl Mixture {
    fn model(&self, seed: u64) -> Result<Model> {
        let Self { columns, alpha, clusters, skew, separation, family } = *self;
        let weights = clusters
            .map_or(Weights::Process { alpha }, |clusters| Weights::Fixed { clusters, skew });
        Simulation { family, columns, weights, separation }.model(seed)
    }
}
