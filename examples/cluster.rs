//! Clusters simulated points, and labels a new one.

use stickbreak::{Data, Settings, Simulation, Weights, fit};

fn main() -> stickbreak::Result<()> {
    let weights = Weights::Fixed { clusters: 4, skew: 3.0 };
    let truth = Simulation { columns: 2, weights, ..Simulation::default() }.model(0)?;
    let (points, _) = truth.sample::<f64>(100_000, 0)?;

    let fit = fit(&Data::from(points.view()), &Settings::default())?;
    println!("{}", fit.summary.verdict);
    for (index, cluster) in fit.summary.cluster_details.iter().enumerate() {
        let (low, high) = (cluster.weight.low, cluster.weight.high);
        println!("cluster {index}: {} rows, weight {low:.3} to {high:.3}", cluster.size);
    }

    let new = fit.model.predict(&Data::from(ndarray::array![[0.5, -1.0]]))?;
    println!("(0.5, -1) is in cluster {}, with chance {:.2}", new.cluster[0], new.probability[0]);
    Ok(())
}
