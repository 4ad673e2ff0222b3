//! A whole fit: points, warm-up, chains, summary.

mod result;

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;
use std::time::Instant;

pub use result::Fit;

use crate::chain::{Checkpointing, Runner, Store};
use crate::data::{Data, Points, Values};
use crate::error::{Error, Result};
use crate::family::{Gaussian, Multinomial, Shared, Units};
use crate::parallel::{self, Chunks, World};
use crate::prior::FixedPrior;
use crate::progress::{Monitor, ProgressCallback};
use crate::random::Key;
use crate::sampler::crp::Collapsed;
use crate::sampler::{Blocked, Concentration, Splitter};
use crate::settings::{Likelihood, Sampler, Settings};
use crate::summary::{Consensus, Convergence};
use crate::warm_up;

/// The points whose likelihood is traced, to judge convergence.
const PROBE_ROWS: f64 = 512.0;

/// How a fit deals with the world outside it. None of this changes its result.
#[derive(Clone, Default)]
pub struct Control<'a> {
    /// Hears of progress, and may stop the fit.
    pub progress: Option<ProgressCallback<'a>>,
    /// Saves the chains now and then, or resumes them.
    pub checkpoint: Option<Checkpointing>,
    /// The ranks that share the rows.
    pub world: World,
}

/// Clusters `data`, on the current rayon thread pool.
pub fn fit(data: &Data, settings: &Settings) -> Result<Fit> {
    fit_with(data, settings, &Control::default())
}

/// As [`fit`], with progress reports, checkpoints or several ranks.
pub fn fit_with(data: &Data, settings: &Settings, control: &Control) -> Result<Fit> {
    control.world.check_alike("release", crate::simd::arithmetic())?;
    control.world.check_alike("the settings", format!("{settings:?}"))?;
    settings.check()?;
    data.check()?;
    if settings.sampler == Sampler::Crp && !control.world.is_alone() {
        return Err(Error::Setting {
            name: "sampler",
            problem: "crp is serial: run it on one rank".into(),
        });
    }
    let is_sparse = matches!(data.values, Values::Sparse(_));
    let likelihood = settings.family.unwrap_or(if is_sparse {
        Likelihood::Multinomial
    } else {
        Likelihood::Full
    });
    let rows = Chunks::of_rows(&control.world, data.total_rows, data.columns());
    let job = Job { data, settings, control, likelihood, rows, key: Key::new(settings.seed) };
    parallel::on_worker(|| match likelihood {
        Likelihood::Multinomial => job.run::<Multinomial>(),
        _ => job.run::<Gaussian>(),
    })
}

struct Job<'a> {
    data: &'a Data<'a>,
    settings: &'a Settings,
    control: &'a Control<'a>,
    likelihood: Likelihood,
    rows: Chunks<Range<usize>>,
    key: Key,
}

impl Job<'_> {
    fn run<F: Units + Collapsed>(&self) -> Result<Fit> {
        let (settings, key, total_rows) = (self.settings, self.key, self.data.total_rows);
        let mut clock = Stopwatch::new();
        let monitor = &Monitor::new(self.control.progress, &self.control.world);

        let prior = settings.prior.as_ref().map(FixedPrior::new).transpose()?;
        let alpha = Concentration::new(settings.alpha, prior.as_ref())?;
        let family = F::for_data(
            self.likelihood,
            self.data,
            &self.rows,
            prior.as_ref(),
            key.named("units"),
        )?;
        let points = self.points(&family)?;
        let runner = Runner {
            settings,
            blocked: Blocked {
                truncation: settings.truncation,
                splitter: settings
                    .split_merge
                    .then(|| Splitter::new(&family, &points, total_rows, key.named("anchors"))),
            },
            probe: warm_up::sample::<F>(
                &points,
                PROBE_ROWS / total_rows as f64,
                key.named("probe"),
            ),
            log_jacobian: points
                .reduce(|_, points| family.log_jacobians(points).iter().sum::<f64>(), |a, b| a + b),
            key: key.named("sweeps"),
            began: clock.began,
            monitor,
        };
        clock.lap("prepare");

        let options = self.control.checkpoint.as_ref();
        let mut store = options.map(|options| Store::new(options, settings, self.data, &self.rows));
        let mut run = match store.as_ref().map(|store| store.load(&points)).transpose()?.flatten() {
            Some(run) => run,
            None => {
                let keys: Vec<Key> =
                    (0..settings.chains).map(|chain| key.named("start").with(chain)).collect();
                runner.begin(warm_up::start(
                    settings.start(),
                    &family,
                    alpha,
                    &points,
                    &keys,
                    monitor,
                )?)
            }
        };
        drop(points);
        clock.lap("warm_up");

        let mut fit = loop {
            runner.complete(&mut run, &mut store)?;
            clock.lap("sample");
            let mut convergence = Convergence::of_fit(&run.chains);
            let is_last = |convergence: &Convergence| {
                convergence.holds()
                    || !run.schedule.can_double(convergence.shortage(settings.chains))
            };
            if is_last(&convergence) {
                monitor.report("summarising", 0, 1);
                let pooled = convergence.agree;
                let mut consensus = Consensus::of(&run.chains, pooled, monitor);
                monitor.check(&self.control.world)?;
                convergence.add_clusters(&run.chains, &consensus);
                if is_last(&convergence) {
                    if pooled && !convergence.agree {
                        consensus = Consensus::of(&run.chains, false, monitor);
                        monitor.check(&self.control.world)?;
                    }
                    break self.unlabelled_fit(&run, &consensus, convergence);
                }
            }
            runner.extend(&mut run);
            clock.lap("summarise");
        };
        fit.take_draws(run);
        clock.lap("summarise");

        fit.label(self.data, &self.control.world)?;
        clock.lap("label");
        fit.summary.seconds = clock.finish();
        Ok(fit)
    }

    fn points<F: Units>(&self, family: &F) -> Result<Shared<F>> {
        let spreads_ties = self.settings.prior.is_none();
        let converted = self.rows.map(|index, rows| {
            let mut rng = self.key.named("ties").with(index).stream();
            family.convert(self.data, rows.clone(), spreads_ties.then_some(&mut rng)).map(Arc::new)
        });
        let points =
            self.rows.with(self.control.world.agree(converted.local.into_iter().collect())?);
        let all_blank =
            |_, points: &Arc<F::Points>| (0..points.len()).all(|row| points.is_blank(row));
        if points.reduce(all_blank, |a, b| a && b) {
            return Err(Error::Invalid("no row has a usable value".into()));
        }
        Ok(points)
    }
}

/// Wall time by stage.
struct Stopwatch {
    began: Instant,
    lapped: Instant,
    seconds: BTreeMap<String, f64>,
}

impl Stopwatch {
    fn new() -> Self {
        Self { began: Instant::now(), lapped: Instant::now(), seconds: BTreeMap::new() }
    }

    fn lap(&mut self, stage: &str) {
        let start = std::mem::replace(&mut self.lapped, Instant::now());
        *self.seconds.entry(stage.into()).or_default() += (self.lapped - start).as_secs_f64();
    }

    fn finish(mut self) -> BTreeMap<String, f64> {
        self.seconds.insert("total".into(), self.began.elapsed().as_secs_f64());
        self.seconds
    }
}
