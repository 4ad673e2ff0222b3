//! `stickbreak draw`.

use clap::{Args, Subcommand};
use rand::SeedableRng;
use rand_xoshiro::Xoshiro256PlusPlus;
use stickbreak::Result;
use stickbreak::process::{Restaurant, Sticks};

use crate::terminal::print;

#[derive(Subcommand)]
pub enum Command {
    /// Break a stick: each piece's weight, and the length left, as CSV
    #[command(after_help = "Example:\n  stickbreak draw sticks --alpha 5 -n 30")]
    Sticks(Arguments),
    /// Seat customers in a Chinese restaurant: each one's table, as CSV
    #[command(after_help = "Example:\n  stickbreak draw crp --alpha 2 -n 100 --draws 3")]
    Crp(Arguments),
}

#[derive(Args)]
#[command(allow_negative_numbers = true)]
pub struct Arguments {
    /// The concentration α: the larger, the more clusters
    #[arg(long, value_name = "A", default_value_t = 1.0)]
    alpha: f64,
    /// Pieces or customers in each draw
    #[arg(short = 'n', long, value_name = "N", default_value_t = 20)]
    #[arg(value_parser = clap::value_parser!(u32).range(1..=100_000_000))]
    count: u32,
    /// Independent draws
    #[arg(long, value_name = "D", default_value_t = 1)]
    draws: u64,
    /// The same seed gives the same draws
    #[arg(long, value_name = "S", default_value_t = 0)]
    seed: u64,
}

pub fn run(command: &Command) -> Result<()> {
    match command {
        Command::Sticks(arguments) => {
            arguments.print("piece,weight,rest", Sticks::new(arguments.alpha)?, |stick, rng| {
                let weight = stick.break_off(rng).exp();
                format!("{weight:?},{:?}", stick.log_rest().exp())
            })
        }
        Command::Crp(arguments) => {
            let restaurant = Restaurant::new(arguments.alpha)?;
            arguments.print("customer,table", restaurant, |restaurant, rng| {
                restaurant.seat(rng).to_string()
            })
        }
    }
}

impl Arguments {
    /// Prints a line for each `step` of each draw from a fresh process.
    fn print<P: Clone>(
        &self,
        header: &str,
        fresh: P,
        step: impl Fn(&mut P, &mut Xoshiro256PlusPlus) -> String,
    ) -> Result<()> {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(self.seed);
        print(|out| {
            writeln!(out, "draw,{header}")?;
            for draw in 0..self.draws {
                let mut process = fresh.clone();
                for index in 0..self.count {
                    writeln!(out, "{draw},{index},{}", step(&mut process, &mut rng))?;
                }
            }
            Ok(())
        })
    }
}
