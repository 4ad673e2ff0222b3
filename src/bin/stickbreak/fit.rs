//! `stickbreak fit`.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use clap::Args;
use stickbreak::io::{Columns, Directory, Extras, Source};
use stickbreak::{Checkpointing, Error, Result, Traffic, World};

use crate::reading::{Reading, tell_notes};
use crate::terminal::{blame, print, tell};
use crate::{clusters, progress, settings};

const EXAMPLES: &str = "\
Examples:
  stickbreak fit birds.csv                      results go to birds-clusters/
  stickbreak fit birds.csv --exclude age --table
  stickbreak fit embeddings.npy --family diag -o out
  stickbreak fit news.mtx.gz --vocabulary words.txt
  cut -d, -f2-5 birds.csv | stickbreak fit - -o out";

/// Cluster the rows of a file
#[derive(Args)]
#[command(after_help = EXAMPLES, allow_negative_numbers = true)]
pub struct Arguments {
    /// A text table, Parquet, .npy or Matrix Market, gzipped or not; - is standard input
    data: PathBuf,
    /// Where the results go [default: DATA's name and "-clusters", in the current directory]
    #[arg(short, long, value_name = "DIR")]
    output: Option<PathBuf>,
    /// Use just these columns [default: every measurement]
    #[arg(long, value_name = "A,B", value_delimiter = ',', conflicts_with = "exclude")]
    columns: Vec<String>,
    /// Leave these columns out
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    exclude: Vec<String>,
    /// Also write table.csv: the input with the cluster beside each row
    #[arg(long)]
    table: bool,
    /// Go on from the checkpoint in DIR, if there is one
    #[arg(long)]
    resume: bool,
    /// The time between checkpoints
    #[arg(long, value_name = "SECONDS", default_value = "60", value_parser = seconds)]
    checkpoint_every: Duration,
    #[command(flatten)]
    options: settings::Options,
    #[command(flatten)]
    reading: Reading,
}

pub fn run(arguments: &Arguments, world: &World) -> Result<()> {
    let started = Instant::now();
    if !cfg!(feature = "mpi") && World::is_launched() {
        tell("note: each process fits all the rows; to share them, build with --features mpi");
    }
    let settings = world.agree(arguments.options.settings())?;
    let words = world.agree(arguments.reading.words())?;
    let options = arguments.reading.options(arguments.columns(), words.as_deref());
    let mut source = Source::new(&arguments.data);
    if arguments.table {
        world.on_first(|| source.keep_table())?;
    }

    let output = arguments.output.clone().unwrap_or_else(|| default_output(&arguments.data));
    let extras = Extras {
        draws: settings.save_draws,
        table: arguments.table.then_some((&source, &options)),
    };
    let directory = Directory::prepare(&output, &arguments.inputs(), extras, world)?;
    let checkpoint = world.agree(arguments.checkpointing(directory.checkpoint()))?;

    let input = source.read_shared(&options, world)?;
    let read_seconds = started.elapsed().as_secs_f64();
    if world.is_first() {
        tell_notes(&source, &input);
    }
    let mut fit =
        progress::fit(&input.data, &settings, Some(checkpoint), world).map_err(|error| {
            if matches!(error, Error::Interrupted)
                && world.is_first()
                && directory.checkpoint().exists()
            {
                tell("note: the same command with --resume goes on from the checkpoint");
            }
            arguments.blame(error, &source)
        })?;
    fit.summary.seconds.insert("read".into(), read_seconds);
    directory.write(&mut fit, |fit| stickbreak::report(fit, &input.data), started)?;
    if !world.is_first() {
        return Ok(());
    }
    print(|out| {
        clusters::describe(&fit, out)?;
        if world.ranks() > 1 {
            let (ranks, Traffic { exchanges, bytes }) = (world.ranks(), world.traffic());
            writeln!(out, "The {ranks} ranks sent {bytes} bytes in {exchanges} exchanges.")?;
        }
        writeln!(out, "The results are in {}; start with report.html.", output.display())
    })
}

impl Arguments {
    fn columns(&self) -> Columns<'_> {
        if self.columns.is_empty() {
            Columns::Except(&self.exclude)
        } else {
            Columns::Only(&self.columns)
        }
    }

    fn inputs(&self) -> Vec<&Path> {
        let others = self.options.prior.iter().chain(&self.reading.vocabulary);
        others.chain([&self.data]).map(PathBuf::as_path).collect()
    }

    fn checkpointing(&self, path: PathBuf) -> Result<Checkpointing> {
        let exists = path.exists();
        if exists && !self.resume {
            let problem =
                "is an unfinished fit; pass --resume to go on, or delete it to start anew";
            return Err(Error::File { path, problem: problem.into() });
        }
        Ok(Checkpointing { path, every: self.checkpoint_every, resume: self.resume })
    }

    /// Names the file that the library's complaint is about.
    fn blame(&self, error: Error, source: &Source) -> Error {
        match (error, &self.options.prior) {
            (error @ Error::Prior(_), Some(path)) => {
                Error::File { path: path.clone(), problem: error.to_string() }
            }
            (error, _) => blame(source.name())(error),
        }
    }
}

fn default_output(data: &Path) -> PathBuf {
    let gzipped = data.extension().is_some_and(|end| end.eq_ignore_ascii_case("gz"));
    let plain = if gzipped { data.with_extension("") } else { data.into() };
    let mut name =
        plain.file_stem().filter(|&stem| stem != "-").unwrap_or("stdin".as_ref()).to_owned();
    name.push("-clusters");
    name.into()
}

fn seconds(text: &str) -> std::result::Result<Duration, &'static str> {
    let seconds = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    seconds.ok_or("must be a number of seconds, 0 or more")
}
