//! Logarithms and log gammas with no branch or call, so that loops over them become vector code.

use std::array::from_fn;
use std::f64::consts::{FRAC_1_SQRT_2, LN_2};

use super::vectorised;

/// ln x for a positive, normal x, to within about 1e-15.
#[inline(always)]
pub fn ln(x: f64) -> f64 {
    // x = 2ᵉ m with m within √2 of 1, and ln m = 2 artanh s.
    let exponent = x.to_bits().wrapping_sub(FRAC_1_SQRT_2.to_bits()) & (0xfff << 52);
    let m = f64::from_bits(x.to_bits().wrapping_sub(exponent));
    let s = (m - 1.0) / (m + 1.0);
    let mut series = 0.0;
    for odd in [17.0, 15.0, 13.0, 11.0, 9.0, 7.0, 5.0, 3.0, 1.0] {
        series = series * (s * s) + 2.0 / odd;
    }
    f64::from((exponent >> 32) as i32 >> 20) * LN_2 + s * series
}

/// ln Γ(from + count) − ln Γ(from), for a positive `from`.
#[inline(always)]
pub fn log_rising(from: f64, count: f64) -> f64 {
    // Stirling's series is good to 1e-11 six steps up, and Γ(x + 6) / Γ(x) is a product.
    let ((low, low_steps), (high, high_steps)) = (six_up(from), six_up(from + count));
    high - low - ln(high_steps / low_steps)
}

/// ln Γ(x + 6) less a constant, and Γ(x + 6) / Γ(x).
#[inline(always)]
fn six_up(x: f64) -> (f64, f64) {
    let (y, ends) = (x + 6.0, x * (x + 5.0));
    let (inverse, mut series) = (y.recip(), 0.0);
    for divisor in [1188.0, -1680.0, 1260.0, -360.0, 12.0] {
        series = series * (inverse * inverse) + 1.0 / divisor;
    }
    ((y - 0.5) * ln(y) - y + series * inverse, ends * (ends + 4.0) * (ends + 6.0))
}

/// The sum of [`log_rising`] from `scale` times each of `bases`. A negative count is taken as 0.
pub fn sum_log_rising(scale: f64, bases: &[f64], counts: &[f64]) -> f64 {
    const RUN: usize = 256;
    let (mut used_bases, mut used_counts, mut total) = ([0.0; RUN], [0.0; RUN], [0.0; 8]);
    vectorised!(for (bases, counts) in bases.chunks(RUN).zip(counts.chunks(RUN)) {
        // Most counts are 0, in no order that a branch could learn.
        let mut used = 0;
        for (&base, &count) in bases.iter().zip(counts) {
            (used_bases[used % RUN], used_counts[used % RUN]) = (base, count);
            used += usize::from(count > 0.0);
        }
        let padded = used.next_multiple_of(8);
        used_bases[used..padded].fill(1.0);
        used_counts[used..padded].fill(0.0);
        for (term, &base) in used_counts[..padded].iter_mut().zip(&used_bases) {
            *term = log_rising(scale * base, *term);
        }
        for terms in used_counts[..padded].as_chunks::<8>().0 {
            total = from_fn(|i| total[i] + terms[i]);
        }
    });
    total.iter().sum()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use statrs::function::gamma::ln_gamma;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded(2000))]

        #[test]
        fn ln_matches_the_standard_one(x in (-700.0..700.0f64).prop_map(f64::exp)) {
            prop_assert!((ln(x) - x.ln()).abs() < 1e-15 * (1.0 + x.ln().abs()));
        }

        #[test]
        fn rising_sums_match_log_gamma(
            words in prop::collection::vec((-25.0..8.0f64, -30.0..12.0f64), 0..600),
        ) {
            let count = |log: f64| if log < -9.0 { 0.0 } else { log.exp() };
            let (bases, counts): (Vec<f64>, Vec<f64>) =
                words.into_iter().map(|(base, log)| (base.exp(), count(log))).unzip();
            let term = |(base, count): (&f64, &f64)| ln_gamma(2.0 * base + count) - ln_gamma(2.0 * base);
            let exact: f64 = bases.iter().zip(&counts).map(term).sum();
            prop_assert!((sum_log_rising(2.0, &bases, &counts) - exact).abs() < 1e-9 + 1e-12 * exact.abs());
        }
    }
}
