//! A random mixture, to stand as the truth behind simulated data.

use ndarray::Array2;
use rand::RngExt;

use crate::error::{Error, Result};
use crate::model::{Component, Model};
use crate::process::Sticks;
use crate::random::{Key, Stream, log_sum_exp, normal};
use crate::settings::Likelihood;

const MOST_CLUSTERS: usize = 10_000;
const MOST_PARAMETERS: usize = 200_000_000;
/// Stick-breaking stops when less than this is left.
const NEGLIGIBLE_WEIGHT: f64 = 1e-6;
/// Places tried for each mean.
const CANDIDATES: usize = 8;

/// The recipe for a random mixture with one component per cluster.
///
/// ```
/// use stickbreak::{Simulation, Weights};
///
/// let weights = Weights::Fixed { clusters: 5, skew: 2.0 };
/// let truth = Simulation { columns: 3, weights, ..Simulation::default() }.model(0)?;
/// let (points, labels) = truth.sample::<f32>(1000, 0)?;
/// assert_eq!((points.dim(), labels.len()), ((1000, 3), 1000));
/// # Ok::<(), stickbreak::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Simulation {
    /// The distribution within a cluster.
    pub family: Likelihood,
    /// The number of columns; for counts, of words.
    pub columns: usize,
    /// How many clusters there are, and how large.
    pub weights: Weights,
    /// The distance between the two closest means. Standard deviations are around 1, so 3 overlaps
    /// and 8 is clear-cut. For counts, a word's log probability varies between clusters with a
    /// standard deviation of a quarter of this.
    pub separation: f64,
}

/// The clusters' weights in a [`Simulation`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Weights {
    /// Those of a Dirichlet process, down to the last millionth: about 14 α + 1 clusters.
    Process {
        /// The concentration.
        alpha: f64,
    },
    /// A geometric progression.
    Fixed {
        /// The number of clusters.
        clusters: usize,
        /// The largest weight over the smallest.
        skew: f64,
    },
}

impl Default for Simulation {
    /// Twenty full Gaussians in ten columns, with a skew of 4 and a separation of 6.
    fn default() -> Self {
        let weights = Weights::Fixed { clusters: 20, skew: 4.0 };
        Self { family: Likelihood::Full, columns: 10, weights, separation: 6.0 }
    }
}

impl Simulation {
    /// Draws the mixture. Refuses impossible or unreasonably large settings.
    pub fn model(&self, seed: u64) -> Result<Model> {
        let rng = &mut Key::new(seed).named("truth").stream();
        let weights = self.weights.draw(rng)?;
        let clusters = weights.len();
        let room = MOST_PARAMETERS / clusters;
        let most_columns = if self.family == Likelihood::Full { room.isqrt() } else { room };
        within("columns", self.columns, 1, most_columns.min(10_000_000))?;
        within("separation", self.separation, 0.0, 1e6)?;

        let means = match self.family {
            Likelihood::Multinomial => (0..clusters).map(|_| self.topic(rng)).collect(),
            _ => self.means(clusters, rng),
        };
        let component = |(k, (weight, mean))| Component {
            weight,
            cluster: Some(k),
            mean,
            covariance: self.covariance(rng),
        };
        Ok(Model {
            format: 1,
            family: self.family,
            columns: (1..=self.columns).map(|column| format!("x{column}")).collect(),
            named: false,
            redundant: Vec::new(),
            clusters,
            components: weights.into_iter().zip(means).enumerate().map(component).collect(),
        })
    }

    /// Each mean takes the roomiest of a few random places in a cube, which spaces them evenly
    /// enough that most have a neighbour nearly as close as the closest pair.
    fn means(&self, clusters: usize, rng: &mut Stream) -> Vec<Vec<f64>> {
        let (mut means, mut closest) = (Vec::<Vec<f64>>::new(), f64::INFINITY);
        for _ in 0..clusters {
            let candidates = (0..CANDIDATES).map(|_| {
                let place: Vec<f64> =
                    (0..self.columns).map(|_| rng.random_range(-1.0..1.0)).collect();
                let distances = means.iter().map(|mean| squared_distance(mean, &place));
                (distances.fold(f64::INFINITY, f64::min), place)
            });
            let (room, place) = candidates.max_by(|a, b| a.0.total_cmp(&b.0)).expect("candidates");
            closest = closest.min(room);
            means.push(place);
        }
        means.iter_mut().flatten().for_each(|x| *x *= self.separation / closest.sqrt());
        means
    }

    /// Zipf's law, so that all clusters share their common words, with a random tilt.
    fn topic(&self, rng: &mut Stream) -> Vec<f64> {
        let log_weight = |rank| self.separation / 4.0 * normal(rng) - (rank as f64).ln();
        normalised((1..=self.columns).map(log_weight).collect())
    }

    fn covariance(&self, rng: &mut Stream) -> Vec<Vec<f64>> {
        let d = self.columns;
        let mut variance = || rng.random_range(0.5..1.5_f64).powi(2);
        match self.family {
            Likelihood::Multinomial => Vec::new(),
            Likelihood::Spherical => vec![vec![variance(); d]],
            Likelihood::Diag => vec![(0..d).map(|_| variance()).collect()],
            Likelihood::Full => {
                // The scatter of this many draws has axes from about 0.3 to 1.7, whatever d is.
                let draws = Array2::from_shape_simple_fn((d, 2 * d + 4), || normal(rng));
                let scatter = draws.dot(&draws.t()) / draws.ncols() as f64;
                scatter.outer_iter().map(|row| row.to_vec()).collect()
            }
        }
    }
}

impl Weights {
    /// The weights, falling.
    fn draw(self, rng: &mut Stream) -> Result<Vec<f64>> {
        let mut log_weights = Vec::new();
        match self {
            Self::Process { alpha } => {
                let mut sticks = Sticks::new(alpha)?;
                within("alpha", alpha, 0.0, MOST_CLUSTERS as f64 / 20.0)?;
                while sticks.log_rest() > NEGLIGIBLE_WEIGHT.ln() {
                    log_weights.push(sticks.break_off(rng));
                }
                log_weights.sort_by(|a, b| b.total_cmp(a));
            }
            Self::Fixed { clusters, skew } => {
                within("clusters", clusters, 1, MOST_CLUSTERS)?;
                within("skew", skew, 1.0, 1e12)?;
                let step = skew.ln() / (clusters - 1).max(1) as f64;
                log_weights.extend((0..clusters).map(|k| -step * k as f64));
            }
        }
        Ok(normalised(log_weights))
    }
}

fn within<T: PartialOrd + std::fmt::Display>(
    name: &'static str,
    value: T,
    least: T,
    most: T,
) -> Result<()> {
    if least <= value && value <= most {
        Ok(())
    } else {
        Err(Error::Setting {
            name,
            problem: format!("must be from {least} to {most}, not {value}"),
        })
    }
}

fn normalised(log_weights: Vec<f64>) -> Vec<f64> {
    let total = log_sum_exp(&log_weights);
    log_weights.into_iter().map(|log_weight| (log_weight - total).exp()).collect()
}

fn squared_distance(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| (a - b).powi(2)).sum()
}
