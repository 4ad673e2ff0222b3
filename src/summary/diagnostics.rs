//! Rank-normalised split R-hat and bulk effective sample size, as ArviZ computes them.

use rustfft::FftPlanner;
use rustfft::num_complex::Complex;
use statrs::distribution::{ContinuousCDF, Normal};
use statrs::statistics::{Data, Median, Statistics};

/// Shorter chains have no pair of lags from which to judge their autocorrelation.
const LEAST_DRAWS: usize = 10;
/// Stands for the infinite R-hat of chains stuck at different values, which JSON cannot hold.
const MOST_R_HAT: f64 = 1e3;

/// The larger of the R-hats of the draws and of their distances from the median.
/// `None` if the draws are constant, too few or not finite.
pub fn r_hat(chains: &[Vec<f64>]) -> Option<f64> {
    let halves = Halves::new(chains)?;
    let [bulk, folded] = [halves.ranked(), halves.folded().ranked()].map(|scores| {
        let (within, total) = scores.variances();
        (total / within).sqrt()
    });
    // Draws of two values can fold into one; `max` passes over the NaN that results.
    Some(bulk.max(folded).min(MOST_R_HAT))
}

/// How many independent draws would locate the bulk of the distribution equally well.
/// `None` if the draws are constant, too few or not finite.
pub fn effective_samples(chains: &[Vec<f64>]) -> Option<f64> {
    let scores = Halves::new(chains)?.ranked();
    let (within, total) = scores.variances();
    let mut correlation = scores.autocovariance();
    correlation.iter_mut().for_each(|value| *value = 1.0 - (within - *value) / total);
    correlation[0] = 1.0;
    let draws = scores.values.len() as f64;
    Some(draws / autocorrelation_time(&correlation).max(1.0 / draws.log10()))
}

/// Geyer's estimate: sums of adjacent lags are positive and falling, so the rest is noise.
fn autocorrelation_time(correlation: &[f64]) -> f64 {
    let (mut time, mut least, mut lag) = (-1.0, f64::INFINITY, 0);
    loop {
        let (even, pair) = (correlation[lag], correlation[lag] + correlation[lag + 1]);
        if pair <= 0.0 || lag + 4 >= correlation.len() {
            return time + if pair < 0.0 { even.max(0.0) } else { even };
        }
        least = least.min(pair);
        time += 2.0 * least;
        lag += 2;
    }
}

/// The first and last half of every chain, end to end: a drift then shows as a disagreement.
struct Halves {
    values: Vec<f64>,
    length: usize,
}

impl Halves {
    fn new(chains: &[Vec<f64>]) -> Option<Self> {
        let length = chains.iter().map(Vec::len).min().filter(|&n| n >= LEAST_DRAWS)? / 2;
        let halves = chains.iter().flat_map(|c| [&c[..length], &c[c.len() - length..]]);
        let values: Vec<f64> = halves.flatten().copied().collect();
        let varies = values.iter().any(|&value| value != values[0]);
        (varies && values.iter().all(|value| value.is_finite())).then_some(Self { values, length })
    }

    fn each(&self) -> impl ExactSizeIterator<Item = &[f64]> {
        self.values.chunks(self.length)
    }

    fn folded(&self) -> Self {
        let median = Data::new(self.values.clone()).median();
        Self { values: self.values.iter().map(|value| (value - median).abs()).collect(), ..*self }
    }

    /// Replaces each value by the normal quantile of its rank. Ties share their average rank.
    fn ranked(&self) -> Self {
        let mut order: Vec<(f64, usize)> = self.values.iter().copied().zip(0..).collect();
        order.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        let mut values = vec![0.0; order.len()];
        let mut below = 0.0;
        for ties in order.chunk_by(|a, b| a.0 == b.0) {
            let rank = below + (ties.len() as f64 + 1.0) / 2.0;
            let score =
                Normal::standard().inverse_cdf((rank - 0.375) / (order.len() as f64 + 0.25));
            ties.iter().for_each(|&(_, index)| values[index] = score);
            below += ties.len() as f64;
        }
        Self { values, ..*self }
    }

    /// The variance within a half, and the estimate of the whole variance that allows for
    /// differences between halves.
    fn variances(&self) -> (f64, f64) {
        let within = self.each().map(|half| half.variance()).mean();
        let between = self.each().map(|half| half.mean()).variance();
        (within, within * (1.0 - 1.0 / self.length as f64) + between)
    }

    /// The halves' mean autocovariance at each lag. A slow chain needs them all, hence the FFT.
    fn autocovariance(&self) -> Vec<f64> {
        let size = (2 * self.length).next_power_of_two();
        let fft = FftPlanner::new().plan_fft_forward(size);
        let mut power = vec![Complex::ZERO; size];
        for half in self.each() {
            let mean = half.mean();
            let mut wave: Vec<Complex<f64>> = half.iter().map(|x| (x - mean).into()).collect();
            wave.resize(size, Complex::ZERO);
            fft.process(&mut wave);
            power.iter_mut().zip(wave).for_each(|(sum, term)| sum.re += term.norm_sqr());
        }
        // The power is real and symmetric, so the forward transform is also the inverse.
        fft.process(&mut power);
        let scale = size as f64 * self.values.len() as f64;
        power[..self.length].iter().map(|sum| sum.re / scale).collect()
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    /// Autoregressive chains on Lehmer's generator, which is easy to repeat in Python.
    fn series(chains: u32, draws: usize, memory: f64, map: fn(f64, f64) -> f64) -> Vec<Vec<f64>> {
        let mut state = 1_u64;
        let chain = |chain: u32| {
            let mut x = 0.0;
            let draw = |_| {
                state = state * 48_271 % 2_147_483_647;
                x = memory * x + (state as f64 / 2_147_483_647.0 - 0.5);
                map(chain.into(), x)
            };
            (0..draws).map(draw).collect()
        };
        (0..chains).map(chain).collect()
    }

    /// From ArviZ 0.23.4. Its `rhat` refuses one chain, so there its steps were called directly.
    #[test]
    fn both_agree_with_arviz() {
        for (chains, arviz_r_hat, arviz_samples) in [
            (series(4, 64, 0.0, |_, x| x), 1.006517101, 267.1589921),
            (series(4, 501, 0.9, |_, x| x), 1.030434428, 116.5068943),
            (series(2, 200, -0.8, |_, x| x), 1.014700708, 1040.8239965),
            (series(3, 11, 0.5, |_, x| x), 1.170719667, 16.5938462),
            (series(4, 100, 0.5, |chain, x| x + chain), 2.730268769, 5.0663827),
            (series(4, 100, 0.0, |chain, x| x * (1.0 + chain)), 1.222938012, 408.9299146),
            (series(4, 300, 0.8, |_, x| x.floor()), 1.029010770, 144.6211932),
            (series(1, 200_000, 0.9999, |_, x| x), 1.215614479, 3.8206350),
        ] {
            let (r_hat, samples) = (r_hat(&chains).unwrap(), effective_samples(&chains).unwrap());
            assert!((r_hat / arviz_r_hat - 1.0).abs() < 1e-7, "{r_hat} for {arviz_r_hat}");
            assert!((samples / arviz_samples - 1.0).abs() < 1e-7, "{samples} for {arviz_samples}");
        }
    }

    #[test]
    fn draws_that_say_nothing_give_none() {
        let (short, broken) = (series(4, 9, 0.0, |_, x| x), series(2, 50, 0.0, |_, x| x.ln()));
        for chains in [vec![], vec![vec![]], vec![vec![3.0; 50]; 2], short, broken] {
            assert_eq!((r_hat(&chains), effective_samples(&chains)), (None, None));
        }
    }

    #[test]
    fn chains_stuck_at_different_values_disagree() {
        let chains = [vec![3.0; 50], vec![4.0; 50]];
        assert_eq!(r_hat(&chains), Some(MOST_R_HAT));
        assert!(effective_samples(&chains).unwrap() < 4.0);
    }

    proptest! {
        #![proptest_config(crate::seeded(256))]

        #[test]
        fn only_ranks_matter(draws in prop::collection::vec(prop::collection::vec(0..5_i32, 10..40), 1..5)) {
            let map = |f: fn(f64) -> f64| -> Vec<Vec<f64>> {
                draws.iter().map(|chain| chain.iter().map(|&x| f(x.into())).collect()).collect()
            };
            let samples = effective_samples(&map(|x| x));
            prop_assert_eq!(samples, effective_samples(&map(f64::exp)));
            prop_assert!(samples.is_none_or(|n| n > 0.0 && n.is_finite()));
            prop_assert_eq!(r_hat(&map(|x| x)), r_hat(&map(|x| 8.0 * x - 3.0)));
        }
    }
}
