//! The `stickbreak` command: arguments and printing.

mod clusters;
mod demo;
mod draw;
mod fit;
mod predict;
mod progress;
mod reading;
mod settings;
mod simulate;
mod terminal;

use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};
use stickbreak::{Error, Result, World};

const EXAMPLES: &str = "\
Examples:
  stickbreak demo
  stickbreak fit birds.csv -o birds
  stickbreak predict birds/model.json more-birds.csv > labels.csv";

/// Finds the clusters in a table, and how many there are, with a Dirichlet-process mixture
#[derive(Parser)]
#[command(name = "stickbreak", version, after_help = EXAMPLES)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
    /// Threads to use [default: all cores, shared among MPI ranks]
    #[arg(long, global = true, value_name = "T", value_parser = clap::value_parser!(u16).range(1..=4096))]
    threads: Option<u16>,
}

#[derive(Subcommand)]
enum Command {
    Fit(Box<fit::Arguments>),
    Predict(predict::Arguments),
    Simulate(simulate::Arguments),
    Demo(demo::Arguments),
    /// Draw from the Dirichlet process itself
    #[command(subcommand)]
    Draw(draw::Command),
    /// Print a script that completes commands in your shell
    #[command(after_help = "Example:\n  source <(stickbreak completions bash)")]
    Completions {
        shell: clap_complete::Shell,
    },
}

fn main() -> ExitCode {
    terminal::silence_caught_panics();
    let world = World::join();
    let arguments = match Arguments::try_parse() {
        Ok(arguments) => arguments,
        Err(usage) => {
            if world.is_first() {
                usage.print().ok();
            }
            return ExitCode::from(usage.exit_code() as u8);
        }
    };
    match run(arguments, &world) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => terminal::fail(&error, world.is_first()),
    }
}

fn run(Arguments { command, threads }: Arguments, world: &World) -> Result<()> {
    let threads = threads.map(usize::from).or(world.threads());
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads.unwrap_or(0));
    let refused = |error| Error::Setting { name: "threads", problem: format!("{error}") };
    world.agree(pool.build_global().map_err(refused))?;
    match command {
        Command::Fit(arguments) => fit::run(&arguments, world),
        // Only a fit is shared among ranks.
        _ if !world.is_first() => Ok(()),
        Command::Predict(arguments) => predict::run(&arguments),
        Command::Simulate(arguments) => simulate::run(&arguments),
        Command::Demo(arguments) => demo::run(&arguments),
        Command::Draw(command) => draw::run(&command),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), "stickbreak", &mut script);
            terminal::print(|out| out.write_all(&script))
        }
    }
}
