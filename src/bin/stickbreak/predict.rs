//! `stickbreak predict`.

use std::path::{Path, PathBuf};

use clap::Args;
use stickbreak::io::{Columns, Source, write_predictions, write_table};
use stickbreak::{Model, Result};

use crate::reading::{Reading, tell_notes};
use crate::terminal::{STDOUT, blame, print};

const EXAMPLES: &str = "\
Examples:
  stickbreak predict out/model.json new.csv > labels.csv
  stickbreak predict out new.csv --table > labelled.csv";

/// Label new rows with a fitted model, as CSV on standard output
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// A fit's model.json, or the directory that holds it
    model: PathBuf,
    /// A file in any format that `fit` reads. Columns are found by name
    data: PathBuf,
    /// Write the input with the cluster beside each row
    #[arg(long)]
    table: bool,
    #[command(flatten)]
    reading: Reading,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let model = load(&arguments.model)?;
    let words = arguments.reading.words()?;
    let options = arguments.reading.options(Columns::Of(&model), words.as_deref());
    let mut source = Source::new(&arguments.data);
    if arguments.table {
        source.keep_table()?;
    }
    let input = source.read(&options)?;
    tell_notes(&source, &input);
    let labels = model.predict(&input.data).map_err(blame(source.name()))?;
    if arguments.table {
        write_table(&source, &options, &labels, (Path::new(STDOUT), &mut std::io::stdout().lock()))
    } else {
        print(|out| write_predictions(&labels, out))
    }
}

pub fn load(path: &Path) -> Result<Model> {
    let path = if path.is_dir() { &path.join("model.json") } else { path };
    Model::load(path).map_err(blame(path))
}
