//! From a block's log scores to weights relative to each point's best atom.

use fearless_simd::prelude::*;

use super::{LANES, Lanes, TILE, Tile, tiles, vectorised};

/// How each atom scores each point of a block.
///
/// The best atom's weight, 1, is never added to the others, so that a weight of 1e-30 beside it
/// keeps its full relative precision.
pub struct Scores {
    /// Per atom: log scores, less `base`; after [`normalise`](Self::normalise), weights.
    pub atoms: Vec<Lanes>,
    /// What a family took out of all of a point's scores to keep them small.
    pub base: [f64; LANES],
    /// The best log score, less `base`.
    pub top: Lanes,
    /// The sum of the weights of all atoms but the best.
    pub rest: Lanes,
    best: Lanes,
}

impl Scores {
    pub fn new(atoms: usize) -> Self {
        let zero = Lanes::ZERO;
        Self { atoms: vec![zero; atoms], base: [0.0; LANES], top: zero, rest: zero, best: zero }
    }

    pub fn normalise(&mut self) {
        vectorised!(simd => normalise(simd, self))
    }

    #[inline]
    pub fn best(&self, lane: usize) -> usize {
        // A whole number below 2²³ is the low bits of this sum; a cast would not vectorise.
        ((self.best[lane] + 8_388_608.0).to_bits() & 0x7f_ffff) as usize
    }

    /// The log of the sum of the scores.
    #[inline]
    pub fn log_total(&self, lane: usize) -> f64 {
        self.base[lane] + f64::from(self.top[lane]) + f64::from((1.0 + self.rest[lane]).ln())
    }

    /// A point's weights, atom by atom.
    #[inline]
    pub fn weights(&self, lane: usize) -> impl Iterator<Item = f64> + Clone {
        self.atoms.iter().map(move |atom| f64::from(atom[lane]))
    }

    /// Adds to each of these atoms' weights those of the normalised `parts` that belong to it.
    /// The weights held so far, normalised too, say how to share out the parts that belong to none.
    pub fn pool(&mut self, parts: &Self, belongs_to: &[Option<usize>]) {
        let add = |sums: &mut Lanes, part: &Lanes| (0..LANES).for_each(|i| sums[i] += part[i]);
        let (parts, mut spare) = (parts.atoms.iter().zip(belongs_to), Lanes::ZERO);
        vectorised!({
            parts.clone().filter(|part| part.1.is_none()).for_each(|part| add(&mut spare, part.0));
            (0..LANES).for_each(|lane| spare[lane] /= 1.0 + self.rest[lane]);
            for atom in &mut self.atoms {
                (0..LANES).for_each(|lane| atom[lane] *= spare[lane]);
            }
            for (part, atom) in parts {
                atom.iter().for_each(|&atom| add(&mut self.atoms[atom], part));
            }
        })
    }

    /// For each point, the atom with the most weight, and its share of all the weight.
    pub fn best_and_share(&self) -> (Lanes, Lanes) {
        vectorised!(simd => best_and_share(simd, &self.atoms))
    }

    /// For each atom, a bit per point whose weight is above `least`.
    pub fn above(&self, least: f32, masks: &mut Vec<u64>) {
        masks.resize(self.atoms.len(), 0);
        vectorised!(simd => above(simd, &self.atoms, least, masks))
    }
}

/// The largest value in each lane of a tile, and the atom that has it.
#[inline(always)]
fn top_and_best<S: Simd>(simd: S, atoms: &[Lanes], start: usize) -> (Tile<S>, Tile<S>) {
    let mut index = S::f32s::splat(simd, 0.0);
    let (mut top, mut best) = ([S::f32s::splat(simd, f32::MIN); TILE], [index; TILE]);
    for atom in atoms {
        let score = atom.load(simd, start);
        for i in 0..TILE {
            best[i] = score[i].simd_gt(top[i]).select(index, best[i]);
            top[i] = score[i].max(top[i]);
        }
        index += 1.0;
    }
    (top, best)
}

#[inline(always)]
fn best_and_share<S: Simd>(simd: S, atoms: &[Lanes]) -> (Lanes, Lanes) {
    let (mut bests, mut shares) = (Lanes::ZERO, Lanes::ZERO);
    for start in tiles::<S>() {
        let (mut top, best) = top_and_best(simd, atoms, start);
        let mut total = [S::f32s::splat(simd, 0.0); TILE];
        for atom in atoms {
            let weight = atom.load(simd, start);
            for i in 0..TILE {
                total[i] += weight[i];
            }
        }
        for i in 0..TILE {
            top[i] /= total[i];
        }
        bests.store::<S>(start, best);
        shares.store::<S>(start, top);
    }
    (bests, shares)
}

#[inline(always)]
fn normalise<S: Simd>(simd: S, scores: &mut Scores) {
    let zero = S::f32s::splat(simd, 0.0);
    for start in tiles::<S>() {
        let (top, best) = top_and_best(simd, &scores.atoms, start);
        let (mut rest, mut index) = ([zero; TILE], zero);
        for atom in &mut scores.atoms {
            let mut weight = atom.load(simd, start);
            for i in 0..TILE {
                weight[i] = exp(simd, weight[i] - top[i]);
                rest[i] = best[i].simd_eq(index).select(rest[i], rest[i] + weight[i]);
            }
            atom.store::<S>(start, weight);
            index += 1.0;
        }
        scores.top.store::<S>(start, top);
        scores.best.store::<S>(start, best);
        scores.rest.store::<S>(start, rest);
    }
}

/// eˣ for x ≤ 0, to a few units in the last place. It stops at e⁻⁸⁰, short of slow subnormals and
/// far below what a 53-bit uniform resolves.
#[inline(always)]
fn exp<S: Simd>(simd: S, x: S::f32s) -> S::f32s {
    // Adding this rounds to a whole number, and leaves its biased exponent in the low bits.
    const ROUNDER: f32 = 12_582_912.0 + 127.0;
    // Minimax for the relative error of 2ᶠ on [−½, ½]; the constant term is exactly 1.
    #[expect(clippy::approx_constant, reason = "fitted, and only close to ln 2")]
    const COEFFICIENTS: [f32; 5] =
        [1.3264742e-03, 9.671518e-03, 5.5507336e-02, 2.4022242e-01, 6.93147e-01];
    let x = x.max(S::f32s::splat(simd, -80.0));
    let shifted = x.mul_add(std::f32::consts::LOG2_E, ROUNDER);
    let fraction = x.mul_sub(std::f32::consts::LOG2_E, shifted - ROUNDER);
    let mut power = S::f32s::splat(simd, COEFFICIENTS[0]);
    for coefficient in &COEFFICIENTS[1..] {
        power = power.mul_add(fraction, *coefficient);
    }
    power.mul_add(fraction, 1.0) * S::f32s::from_bits(shifted.to_bits() << 23)
}

#[inline(always)]
fn above<S: Simd>(simd: S, atoms: &[Lanes], least: f32, masks: &mut [u64]) {
    let width = S::f32s::LEN;
    for (atom, mask) in atoms.iter().zip(masks) {
        *mask = 0;
        for (index, lanes) in atom.chunks_exact(width).enumerate() {
            *mask |=
                S::f32s::from_slice(simd, lanes).simd_gt(least).to_bitmask() << (index * width);
        }
    }
}
