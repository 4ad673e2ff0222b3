//! The options that become a fit's [`Settings`].

use std::path::PathBuf;

use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use serde::de::{DeserializeOwned, IntoDeserializer, value};
use stickbreak::io::Source;
use stickbreak::{Init, Likelihood, Result, Sampler, Settings};

pub const FAMILIES: [&str; 4] = ["full", "diag", "spherical", "multinomial"];

#[derive(Args)]
pub struct Options {
    /// The shape of a component [default: full; multinomial for Matrix Market]
    #[arg(long, help_heading = "Model", value_parser = one_of::<Likelihood>(&FAMILIES))]
    family: Option<Likelihood>,
    /// Fix the concentration α [default: learned]
    #[arg(long, help_heading = "Model", value_name = "A")]
    alpha: Option<f64>,
    /// Fix the whole prior, as JSON in the data's own units [default: learned]
    #[arg(long, help_heading = "Model", value_name = "FILE")]
    pub prior: Option<PathBuf>,

    /// The same seed gives the same result, on any number of threads
    #[arg(long, help_heading = "Sampling", value_name = "S", default_value_t = Settings::default().seed)]
    seed: u64,
    /// Chains, each from a start of its own
    #[arg(long, help_heading = "Sampling", value_name = "C", default_value_t = Settings::default().chains)]
    chains: usize,
    /// Draws kept per chain [default: until the chains converge, up to a cap]
    #[arg(long, help_heading = "Sampling", value_name = "N")]
    sweeps: Option<usize>,
    /// Sweeps discarded after the warm-up [default: automatic]
    #[arg(long, help_heading = "Sampling", value_name = "B")]
    burn_in: Option<usize>,
    /// The parallel sampler, or the serial reference
    #[arg(long, help_heading = "Sampling", default_value = "blocked")]
    #[arg(value_parser = one_of::<Sampler>(&["blocked", "crp"]))]
    sampler: Sampler,
    /// Where chains start [default: warm; random for crp]
    #[arg(long, help_heading = "Sampling", value_parser = one_of::<Init>(&["warm", "one", "random"]))]
    init: Option<Init>,
    /// Score every point against every active atom in every sweep
    #[arg(long, help_heading = "Sampling")]
    dense: bool,
    /// Propose no splits or merges
    #[arg(long, help_heading = "Sampling")]
    no_split_merge: bool,
    /// The most atoms that are active in a sweep [default: adaptive]
    #[arg(long, help_heading = "Sampling", value_name = "T")]
    truncation: Option<usize>,
    /// Also write draws.npy: every kept draw's labels
    #[arg(long, help_heading = "Sampling")]
    save_draws: bool,
}

impl Options {
    pub fn settings(&self) -> Result<Settings> {
        let settings = Settings {
            seed: self.seed,
            chains: self.chains,
            sweeps: self.sweeps,
            burn_in: self.burn_in,
            sampler: self.sampler,
            init: self.init,
            dense: self.dense,
            split_merge: !self.no_split_merge,
            truncation: self.truncation,
            family: self.family,
            alpha: self.alpha,
            prior: self.prior.as_ref().map(|path| Source::new(path).read_json()).transpose()?,
            save_draws: self.save_draws,
        };
        settings.check().map(|()| settings)
    }
}

/// Parses one of the library's enums by the names that it has in JSON.
pub fn one_of<T>(names: &[&'static str]) -> impl TypedValueParser<Value = T>
where
    T: DeserializeOwned + Clone + Send + Sync + 'static,
{
    PossibleValuesParser::new(names.to_vec()).try_map(
        |name| -> std::result::Result<T, value::Error> { T::deserialize(name.into_deserializer()) },
    )
}
