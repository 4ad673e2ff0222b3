//! Which Gaussians of a mixture form one bump of its density, and so one cluster.

use super::{Atom, Gaussian, Shape};
use crate::data::{Dense, Points};
use crate::family::{Grouping, Mixture};
use crate::linalg::add_scaled;
use crate::random::{Key, normal};

/// Points drawn from each atom, to see which atoms share points.
const PROBES: usize = 128;
/// Two atoms can join only if they share this much of the smaller one's points...
const SHARING: f64 = 0.1;
/// ...and the density between them stays above this much of the lower bump's peak.
const SADDLE: f64 = 0.85;

pub fn group(mixture: &Mixture<Gaussian>) -> Grouping {
    let k = mixture.len();
    let probes = probes(mixture);
    let mut sharing = vec![vec![0.0; k]; k];
    mixture.scan(&probes, |block, scores| {
        for lane in 0..block.len() {
            let scale = 1.0 / (PROBES as f64 * f64::from(1.0 + scores.rest[lane]));
            let shares = sharing[block.start / PROBES].iter_mut();
            shares.zip(scores.weights(lane)).for_each(|(share, weight)| *share += scale * weight);
        }
    });
    let mut peaks = vec![f64::NEG_INFINITY; k];
    let mut saddles = Vec::new();
    for a in 0..k {
        for b in (0..a).filter(|&b| sharing[a][b].max(sharing[b][a]) >= SHARING) {
            let heights = mixture.log_densities(&ridgeline(
                mixture.family.shape,
                &mixture.atoms[a],
                &mixture.atoms[b],
            ));
            let saddle = heights.iter().copied().fold(f64::INFINITY, f64::min);
            peaks[a] = peaks[a].max(heights[0]);
            peaks[b] = peaks[b].max(heights[heights.len() - 1]);
            saddles.push((saddle, a, b));
        }
    }
    saddles.sort_by(|x, y| y.0.total_cmp(&x.0));
    let mut top: Vec<usize> = (0..k).collect();
    for (saddle, a, b) in saddles {
        let (low, high) =
            if peaks[top[a]] < peaks[top[b]] { (top[a], top[b]) } else { (top[b], top[a]) };
        if saddle >= peaks[low] + SADDLE.ln() {
            top.iter_mut().filter(|top| **top == low).for_each(|top| *top = high);
        }
    }
    let tops: Vec<usize> = (0..k).filter(|&atom| top[atom] == atom).collect();
    let cluster = top.iter().map(|top| tops.binary_search(top).ok()).collect();
    Grouping { clusters: tops.len(), cluster, backgrounds: Vec::new() }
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
