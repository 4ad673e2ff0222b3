//! The concentration α, fixed or learned.

use rand::RngExt;
use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::prior::FixedPrior;
use crate::random::{Stream, log_beta, log_gamma};
use crate::settings::ALPHA_RANGE;

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Concentration {
    pub value: f64,
    /// Its prior, if it is learned.
    pub prior: Option<GammaPrior>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct GammaPrior {
    pub shape: f64,
    pub rate: f64,
}

#[derive(Serialize, Deserialize)]
#[serde(untagged)]
enum Stated {
    Fixed(f64),
    Learned(GammaPrior),
}

impl Concentration {
    /// A fixed `alpha` overrules the prior's; with neither, α is Gamma(1, 1).
    pub fn new(alpha: Option<f64>, prior: Option<&FixedPrior>) -> Result<Self> {
        let wanted = r#"a number above 0 and at most 1000, or {"shape": a, "rate": b} with a / b in that range, a ≥ 0.001 and b ≥ 0.001"#;
        let valid = |stated: &Stated| match *stated {
            Stated::Fixed(alpha) => ALPHA_RANGE.contains(&alpha),
            Stated::Learned(GammaPrior { shape, rate }) => {
                shape.min(rate) >= 1e-3 && ALPHA_RANGE.contains(&(shape / rate))
            }
        };
        let stated =
            prior.filter(|prior| prior.has("alpha")).map(|prior| prior.get("alpha", wanted, valid));
        let default = Stated::Learned(GammaPrior { shape: 1.0, rate: 1.0 });
        Ok(match alpha.map(Stated::Fixed).or(stated.transpose()?).unwrap_or(default) {
            Stated::Fixed(value) => Self { value, prior: None },
            Stated::Learned(prior) => Self { value: prior.shape / prior.rate, prior: Some(prior) },
        })
    }

    /// Escobar and West's Gibbs step, given the number of occupied atoms.
    pub fn resample(&mut self, occupied: usize, rows: usize, rng: &mut Stream) {
        let Some(prior) = self.prior else { return };
        let rate = prior.rate - log_beta(self.value + 1.0, rows as f64, rng)[0];
        let shape = prior.shape + (occupied - 1) as f64;
        let larger = rng.random::<f64>() * (shape + rows as f64 * rate) < shape;
        // Any α below the range gives the same draws: no atom is ever born.
        self.value =
            (log_gamma(shape + f64::from(larger), rng).exp() / rate).max(*ALPHA_RANGE.start());
    }
}
