//! The report stays small and well formed at every extreme.

use ndarray::Array2;
use rand::{RngExt, SeedableRng};
use stickbreak::Likelihood::{Diag, Full, Multinomial, Spherical};
use stickbreak::{
    ClusterDetail, Data, Diagnostic, Estimate, Fit, Labels, Likelihood, Model, Settings,
    Simulation, Summary, TraceRow, Weights, report,
};

const HOSTILE_NAME: &str = "</svg><script>alert(\"&\")</script>";

fn truth(family: Likelihood, columns: usize, clusters: usize) -> Model {
    let weights = Weights::Fixed { clusters, skew: 4.0 };
    Simulation { family, columns, weights, separation: 6.0 }.model(0).unwrap()
}

/// A fit that found exactly the truth: real ones would take too long at these sizes.
fn perfect_fit(model: Model, labels: &[usize], sweeps: usize) -> Fit {
    let about = |value: f64| Estimate { value, low: value - 1e-4, high: value + 1e-4 };
    let mut sizes = vec![0; model.clusters];
    labels.iter().for_each(|&label| sizes[label] += 1);
    let details = model.components.iter().zip(sizes).map(|(part, size)| {
        let columns = 0..part.covariance.first().map_or(0, Vec::len);
        let mean = columns.clone().map(|j| about(part.mean[j])).collect();
        let spread =
            columns.map(|j| part.covariance[j % part.covariance.len()][j].sqrt()).collect();
        ClusterDetail { size, weight: about(part.weight), mean, spread }
    });
    let summary = Summary {
        points: labels.len(),
        unlabelled: 0,
        columns: model.columns.clone(),
        clusters: model.clusters,
        components: model.clusters,
        converged: true,
        verdict: "Converged.".into(),
        cluster_details: details.collect(),
        clusters_posterior: [(model.clusters, 0.9), (model.clusters + 1, 0.1)].into(),
        diagnostics: vec![Diagnostic {
            name: "alpha".into(),
            r_hat: Some(1.0),
            effective_samples: None,
            decisive: true,
        }],
        chains_used: vec![0, 1, 2, 3],
        burn_in: 0,
        sweeps,
        visited_share: 1.0,
        prior: serde_json::Value::Null,
        settings: Settings::default(),
        seconds: Default::default(),
    };
    let mut rng = rand_xoshiro::Xoshiro256PlusPlus::seed_from_u64(0);
    let trace = ndarray::indices((4, sweeps)).into_iter().map(|(chain, sweep)| TraceRow {
        chain,
        sweep,
        seconds: 0.0,
        occupied: model.clusters + rng.random_range(0..2),
        alpha: 1.0,
        largest_share: rng.random(),
        log_joint: rng.random::<f64>() - 2e7,
    });
    let cluster: Vec<i32> = labels.iter().map(|&label| label as i32).collect();
    let labels = Labels { component: cluster.clone(), cluster, ..Labels::default() };
    Fit { trace: trace.collect(), model, labels, summary, draws: None }
}

/// The page for rows drawn from `model` and then changed by `spoil`.
fn page(model: Model, rows: usize, sweeps: usize, spoil: fn(&mut Array2<f64>)) -> String {
    let (data, labels) = if model.family == Multinomial {
        let (counts, labels) = model.sample_documents(rows, 20, 0).unwrap();
        (Data::from(counts), labels)
    } else {
        let (mut points, labels) = model.sample(rows, 0).unwrap();
        spoil(&mut points);
        (Data::from(points), labels)
    };
    let page = report(&perfect_fit(model, &labels, sweeps), &data);
    assert!(page.len() < 500_000, "{} bytes", page.len());
    for flaw in ["NaN", "inf", "<script", "href=", "src=", "url("] {
        assert!(!page.contains(flaw), "the page contains {flaw}");
    }
    page
}

fn plain_page(model: Model, rows: usize) -> String {
    page(model, rows, 50, |_| ())
}

/// The pixels of each cluster's dots.
fn dots(page: &str) -> Vec<Vec<[f64; 2]>> {
    let pixel = |dot: &str| {
        let (x, y) = dot[1..].split_once(',').unwrap();
        [x, y].map(|number| number.parse().unwrap())
    };
    let paths = page.lines().filter(|line| line.contains("Dots\" color"));
    paths
        .map(|line| line.split('"').nth(5).unwrap().split_terminator("h0").map(pixel).collect())
        .collect()
}

/// The share of the dots whose nearest neighbour is of their own cluster.
fn purity(page: &str) -> f64 {
    let dots = dots(page).into_iter().enumerate();
    let dots: Vec<_> =
        dots.flat_map(|(k, dots)| dots.into_iter().map(move |dot| (k, dot))).collect();
    let pure = dots.iter().filter(|&&(k, [x, y])| {
        let others = dots.iter().filter(|other| other.1 != [x, y]);
        let nearest = others.min_by_key(|(_, [u, v])| (100.0 * (x - u).hypot(y - v)) as u64);
        nearest.unwrap().0 == k
    });
    pure.count() as f64 / dots.len() as f64
}

#[test]
fn the_page_is_small_at_every_extreme() {
    for (model, rows, sweeps) in [
        (truth(Full, 10, 20), 1_000_000, 50_000),
        (truth(Full, 3, 1000), 100_000, 50),
        (truth(Diag, 1000, 5), 2000, 50),
        (truth(Spherical, 1, 3), 500, 50),
        (truth(Full, 2, 1), 1, 1),
        (truth(Diag, 5, 1), 1, 1),
    ] {
        let clusters = model.clusters;
        assert_eq!(dots(&page(model, rows, sweeps, |_| ())).len(), clusters);
    }
}

#[test]
fn the_projection_separates_clusters_in_any_units() {
    for (family, columns) in [(Full, 8), (Diag, 200)] {
        let mut model = truth(family, columns, 3);
        let unit = |j: usize| 1e4_f64.powi(j as i32 % 5 - 2);
        for part in &mut model.components {
            part.mean.iter_mut().enumerate().for_each(|(j, mean)| *mean *= unit(j));
            for (i, j) in ndarray::indices((part.covariance.len(), columns)) {
                part.covariance[i][j] *= unit(if family == Full { i } else { j }) * unit(j);
            }
        }
        let purity = purity(&plain_page(model, 600));
        assert!(purity > 0.97, "{purity}");
    }
}

#[test]
fn a_rare_cluster_gets_enough_dots_to_be_seen() {
    let mut model = truth(Full, 2, 2);
    model.components[1].weight = 2e-4;
    assert!(dots(&plain_page(model, 500_000))[1].len() >= 25);
}

#[test]
fn a_far_outlier_is_counted_and_does_not_squeeze_the_rest() {
    let page = page(truth(Full, 2, 3), 60, 50, |points| points[[0, 0]] = 1e200);
    assert!(page.contains("Too far out to show: 1 row."));
    assert!(purity(&page) > 0.9);
}

#[test]
fn rows_with_a_missing_cell_are_drawn() {
    let page = page(truth(Full, 5, 3), 300, 50, |points| points.column_mut(1).fill(f64::NAN));
    assert_eq!(dots(&page).concat().len(), 300);
    assert!(page.contains("A missing cell"));
}

#[test]
fn redundant_columns_are_left_out_of_the_scatter() {
    let mut model = truth(Diag, 3, 2);
    model.redundant = vec![0];
    model.components.iter_mut().for_each(|part| part.covariance[0][0] = 0.0);
    let page = plain_page(model.clone(), 50);
    assert!(page.contains(">x2</text>") && page.contains(">x3</text>"));
    model.redundant = vec![0, 1, 2];
    assert!(!plain_page(model, 50).contains("<figure>"));
}

#[test]
fn the_column_that_differs_is_named() {
    let mut model = truth(Diag, 3, 2);
    model.components[0].mean = vec![1.0, 250.0, 3.0];
    model.components[1].mean = vec![1.0, 200.0, 3.0];
    let page = plain_page(model, 50);
    assert!(page.contains("<b>x2</b>\n↑ 250") && page.contains("<b>x2</b>\n↓ 200"));
    assert!(!page.contains("<b>x1</b>"));
}

#[test]
fn counts_show_their_telling_words() {
    let model = truth(Multinomial, 100_000, 3);
    let words = model.telling_words(3)[1].join(", ");
    assert!(plain_page(model, 100).contains(&words));
}

#[test]
fn one_ranks_share_is_drawn_and_said_to_be_one() {
    let model = truth(Full, 2, 3);
    let (points, labels) = model.sample::<f64>(300, 0).unwrap();
    let mut fit = perfect_fit(model, &labels, 50);
    fit.labels.cluster.truncate(100);
    fit.labels.component.truncate(100);
    let page = report(&fit, &Data::from(points.slice(ndarray::s![..100, ..])));
    assert_eq!(dots(&page).concat().len(), 100);
    assert!(page.contains("3 clusters in 300 rows") && page.contains("the first MPI rank"));
}

#[test]
fn names_are_escaped() {
    for family in [Full, Multinomial] {
        let mut model = truth(family, 2, 2);
        model.columns.fill(HOSTILE_NAME.into());
        assert!(plain_page(model, 50).contains("&#60;script&#62;"));
    }
}
