//! Which Gaussians of a mixture form one bump of its density, and so one cluster.

use super::{Atom, Gaussian, Shape};
use crate::data::{Dense, Points};
use crate::family::grouping::{Groups, SLIGHT};
use crate::family::{Grouping, Mixture};
use crate::linalg::{add_scaled, dot};
use crate::random::{Key, normal};

/// Points drawn from each atom, to see which atoms share points.
const PROBES: usize = 128;
/// What two atoms need to join. Each may be a cluster in its own right, so the terms are strict...
const WHOLES: Terms = Terms { sharing: 0.1, saddle: 0.85 };
/// ...unless both are tiles of a shape that is not Gaussian. Tiles ripple where the data is flat,
/// and each has many neighbours to share its points among.
const TILES: Terms = Terms { sharing: 0.02, saddle: 0.5 };
/// A tile keeps less than this share of its own points.
const KEPT: f64 = 0.75;
/// Atoms need share no points if the broader has the other's mean within this many deviations.
const CONCENTRIC: f64 = 1.0;
/// A saddle may be lower by this many standard errors of the smaller bump's height.
const NOISE: f64 = 2.0;
/// An atom covers the denser peaks that lie within this many of its standard deviations.
const COVER: f64 = 2.5;
/// A bump with less than this share of the points of the one that it covers is that one's tail.
const TAIL: f64 = 0.1;

struct Terms {
    /// The least share of either one's points that the other claims.
    sharing: f64,
    /// The least density between them, as a share of the lower bump's peak.
    saddle: f64,
}

pub fn group(mixture: &Mixture<Gaussian>, sizes: Vec<f64>) -> Grouping {
    let atoms = 0..mixture.len();
    let groups = bumps(mixture, Groups::apart(sizes.clone()));
    let core = |leader: usize| {
        let members = atoms.clone().filter(|&atom| groups.leaders[atom] == leader);
        members.max_by(|&a, &b| peak(mixture, a).total_cmp(&peak(mixture, b))).unwrap_or(leader)
    };
    // The sizes of the other bumps, among those with these `cores`, whose peaks `atom` covers.
    let covered = |atom: usize, cores: &[usize]| -> Vec<f64> {
        let others = cores.iter().filter(|&&core| groups.leaders[core] != groups.leaders[atom]);
        others
            .filter(|&&core| is_within(mixture, atom, core, COVER))
            .map(|&core| groups.sizes[groups.leaders[core]])
            .filter(|&size| size >= SLIGHT * sizes[atom])
            .collect()
    };

    // The more diffuse a few far points are, the more it takes to make them a cluster.
    let (d, peaks) = (mixture.family.shape.d as f64, mixture.atoms.iter().map(|atom| atom.peak));
    let typical: f64 =
        peaks.zip(&mixture.log_weights).map(|(peak, weight)| peak * weight.exp()).sum();
    let variance = |atom: usize| (2.0 * (typical - mixture.atoms[atom].peak) / d).exp();
    let enough = |leader| (2.0 * d).max(5.0) * variance(core(leader)).clamp(1.0, 16.0);
    let cores: Vec<usize> = groups.substantial(enough).into_iter().map(core).collect();
    let stands_alone = |&core: &usize| match covered(core, &cores)[..] {
        [] => true,
        [size] => groups.sizes[groups.leaders[core]] >= TAIL * size,
        _ => false,
    };
    let cores: Vec<usize> = cores.iter().copied().filter(stands_alone).collect();
    let leader = |atom: usize| {
        let core = *cores.iter().find(|&&core| groups.leaders[core] == groups.leaders[atom])?;
        (atom == core || covered(atom, &cores).is_empty()).then_some(core)
    };
    Grouping::under(&atoms.clone().map(leader).collect::<Vec<_>>())
}

/// The log of an atom's weighted density at its mean.
fn peak(mixture: &Mixture<Gaussian>, atom: usize) -> f64 {
    mixture.log_weights[atom] + mixture.atoms[atom].peak
}

/// Whether `other` is the denser, and its mean within `reach` standard deviations of `atom`'s.
fn is_within(mixture: &Mixture<Gaussian>, atom: usize, other: usize, reach: f64) -> bool {
    peak(mixture, other) > peak(mixture, atom) && {
        let (atom, mut offset) = (&mixture.atoms[atom], mixture.atoms[other].mean.clone());
        add_scaled(&mut offset, -1.0, &atom.mean);
        let white = mixture.family.shape.times(&atom.whitening, &offset);
        dot(&white, &white) < reach * reach
    }
}

/// Joins neighbours, from the highest saddle down.
fn bumps(mixture: &Mixture<Gaussian>, mut groups: Groups) -> Groups {
    let sharing = sharing(mixture);
    let is_tile = |a: usize| sharing[a][a] < KEPT;
    let terms = |a: usize, b: usize| if is_tile(a) && is_tile(b) { TILES } else { WHOLES };
    let is_near = |a: usize, b: usize| {
        sharing[a][b] >= terms(a, b).sharing || is_within(mixture, a, b, CONCENTRIC)
    };
    let (mut heights, mut saddles) = (vec![f64::NEG_INFINITY; mixture.len()], Vec::new());
    for a in 0..mixture.len() {
        for b in (0..a).filter(|&b| is_near(a, b) || is_near(b, a)) {
            let ridge = ridgeline(mixture.family.shape, &mixture.atoms[a], &mixture.atoms[b]);
            let ridge = mixture.log_densities(&ridge);
            heights[a] = heights[a].max(ridge[0]);
            heights[b] = heights[b].max(ridge[ridge.len() - 1]);
            saddles.push((ridge.into_iter().fold(f64::INFINITY, f64::min), a, b));
        }
    }
    saddles.sort_by(|x, y| y.0.total_cmp(&x.0));
    for (saddle, a, b) in saddles {
        let (least, a, b) = (terms(a, b).saddle, groups.leaders[a], groups.leaders[b]);
        let (low, high) = if heights[a] < heights[b] { (a, b) } else { (b, a) };
        let error = groups.sizes[a].min(groups.sizes[b]).sqrt().recip();
        if saddle >= heights[low] + least.ln() - NOISE * error {
            groups.join(low, high);
        }
    }
    groups
}

/// For each atom, the share of its points that each atom would claim.
fn sharing(mixture: &Mixture<Gaussian>) -> Vec<Vec<f64>> {
    let mut sharing = vec![vec![0.0; mixture.len()]; mixture.len()];
    mixture.scan(&probes(mixture), |block, scores| {
        for (share, weights) in sharing[block.start / PROBES].iter_mut().zip(&scores.atoms) {
            let claims = weights.iter().zip(&*scores.rest).map(|(own, rest)| own / (1.0 + rest));
            *share += f64::from(claims.sum::<f32>()) / PROBES as f64;
        }
    });
    sharing
}

/// The same standard normal points, carried to each atom in turn.
fn probes(mixture: &Mixture<Gaussian>) -> Dense {
    let (shape, rng) = (mixture.family.shape, &mut Key::new(0).stream());
    let noise: Vec<f64> = (0..PROBES * shape.d).map(|_| normal(rng)).collect();
    let mut points = Dense::zeros(mixture.len() * PROBES, shape.d);
    for (k, atom) in mixture.atoms.iter().enumerate() {
        for (row, point) in (k * PROBES..).zip(noise.clone().chunks_mut(shape.d)) {
            shape.solve(&atom.whitening, point);
            (0..shape.d).for_each(|j| points.set(row, j, atom.mean[j] + point[j]));
        }
    }
    points
}

/// Points from `a`'s mean to `b`'s, along the curve that holds the pair's modes and saddle.
fn ridgeline(shape: Shape, a: &Atom, b: &Atom) -> Dense {
    const STEPS: usize = 25;
    let pulls = [a, b].map(|atom| shape.times(atom.precision(shape), &atom.mean));
    let mut points = Dense::zeros(STEPS, shape.d);
    for step in 0..points.len() {
        let odds = ((step as f64 - (STEPS / 2) as f64) / 2.0).exp();
        let (mut precision, mut point) = (a.precision(shape).to_vec(), pulls[0].clone());
        add_scaled(&mut precision, odds, b.precision(shape));
        add_scaled(&mut point, odds, &pulls[1]);
        if let Some(root) = shape.root(precision) {
            shape.solve(&root, &mut point);
            shape.solve_transposed(&root, &mut point);
        }
        (0..shape.d).for_each(|j| points.set(step, j, point[j]));
    }
    points
}
