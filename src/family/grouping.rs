//! How the atoms of a mixture make up clusters.

/// A group of atoms with less than this share of a typical cluster's points may be too small to be one.
pub const SLIGHT: f64 = 0.02;

pub struct Grouping {
    pub clusters: usize,
    /// Each atom's cluster; `None` for a background, whose points go to the nearest cluster.
    pub cluster: Vec<Option<usize>>,
}

impl Grouping {
    /// Each atom in the cluster of its leader, another atom, or in the background if it has none.
    pub fn under(leaders: &[Option<usize>]) -> Self {
        let mut distinct: Vec<usize> = leaders.iter().flatten().copied().collect();
        distinct.sort_unstable();
        distinct.dedup();
        let cluster = leaders.iter().map(|&leader| distinct.binary_search(&leader?).ok());
        Self { clusters: distinct.len(), cluster: cluster.collect() }
    }

    /// Each cluster's total of an amount given per atom.
    pub fn totals(&self, amounts: &[f64]) -> Vec<f64> {
        let mut totals = vec![0.0; self.clusters];
        for (cluster, amount) in self.cluster.iter().zip(amounts) {
            cluster.iter().for_each(|&cluster| totals[cluster] += amount);
        }
        totals
    }
}

/// Atoms joined into groups, each known by one of its atoms.
pub struct Groups {
    pub leaders: Vec<usize>,
    /// The points in the group that each atom leads; 0 if it leads none.
    pub sizes: Vec<f64>,
}

impl Groups {
    pub fn apart(sizes: Vec<f64>) -> Self {
        Self { leaders: (0..sizes.len()).collect(), sizes }
    }

    pub fn join(&mut self, leader: usize, into: usize) {
        self.leaders.iter_mut().filter(|old| **old == leader).for_each(|old| *old = into);
        let size = std::mem::take(&mut self.sizes[leader]);
        self.sizes[into] += size;
    }

    /// The leaders of all groups but the strays: outliers, too few to have a shape, beside
    /// clusters that are far larger.
    pub fn substantial(&self, enough: impl Fn(usize) -> f64) -> Vec<usize> {
        let squares: f64 = self.sizes.iter().map(|size| size * size).sum();
        let slight = SLIGHT * squares / self.sizes.iter().sum::<f64>();
        let leaders = (0..self.sizes.len()).filter(|&leader| self.sizes[leader] > 0.0);
        leaders.filter(|&leader| self.sizes[leader] >= slight.min(enough(leader))).collect()
    }
}
