"""Time from a file to the right clusters."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from sklearn.discriminant_analysis import QuadraticDiscriminantAnalysis
from sklearn.metrics import adjusted_rand_score

from ..lab import Lab
from ..plots import bar_panels
from ..tools import TOOLS
from ..workloads import WORKLOADS, Dataset

NAMES = ("plane", "main", "wide", "rare")
TOLERANCE = 0.005


def measure(lab: Lab) -> pd.DataFrame:
    rows = []
    for name in ("main",) if lab.quick else NAMES:
        ceiling = best_ari(lab.simulate(WORKLOADS[name]))
        for tool in TOOLS:
            data = lab.simulate(WORKLOADS[name].at_most(tool.most_rows))
            seconds, labels = tool.cluster(lab, data)
            ari, clusters = adjusted_rand_score(data.truth(), labels), len(np.unique(labels))
            rows.append(
                {
                    "workload": name,
                    "tool": tool.name,
                    "rows": data.workload.rows,
                    "seconds": seconds,
                    "clusters": clusters,
                    "ari": ari,
                    "best_ari": ceiling,
                    "right": clusters == data.workload.clusters and ari >= ceiling - TOLERANCE,
                }
            )
    return pd.DataFrame(rows)


def best_ari(data: Dataset) -> float:
    """That of Gaussians fitted to the true labels: clusters overlap, so it is below 1."""
    points, truth = data.points(), data.truth()
    classifier = QuadraticDiscriminantAnalysis().fit(points, truth)
    scored = slice(200_000)
    return float(adjusted_rand_score(truth[scored], classifier.predict(points[scored])))


def plot(table: pd.DataFrame) -> Figure:
    def heading(row: pd.Series) -> str:
        shape = WORKLOADS[row["workload"]]
        return (
            f"{row['workload']}: {table['rows'].max():,} × {shape.columns}, "
            f"{shape.clusters} clusters, best ARI {row['best_ari']:.3f}"
        )

    shown = table.assign(
        heading=table.apply(heading, axis=1), tick=table["right"].map({True: "✓", False: "✗"})
    )
    title = "From file to labels (✓: the right clusters)\nscikit-learn is told how many there are"
    return bar_panels(title, shown, "heading", "seconds", "{seconds:.3g} s, ARI {ari:.3f} {tick}")
