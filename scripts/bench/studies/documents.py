"""Time and memory for short documents, against their non-zero counts."""

import pandas as pd
from matplotlib.figure import Figure
from scipy.io import mminfo
from sklearn.metrics import adjusted_rand_score

from ..fits import fit_with_peak
from ..lab import Lab
from ..plots import lines, panels
from ..workloads import Workload

CORPUS = Workload(1_000_000, 10_000, 20, family="multinomial", length=20)


def measure(lab: Lab) -> pd.DataFrame:
    rows = []
    for documents in (CORPUS.rows // 4, CORPUS.rows):
        data = lab.simulate(CORPUS.at_most(documents), ".mtx")
        result, megabytes = fit_with_peak(lab.binary, data)
        non_zeros = mminfo(data.path)[2]
        rows.append(
            {
                "documents": data.workload.rows,
                "non_zeros": non_zeros,
                "seconds": result.seconds,
                "peak_megabytes": megabytes,
                "bytes_per_non_zero": 1e6 * megabytes / non_zeros,
                "clusters": result.summary["clusters"],
                "ari": adjusted_rand_score(data.truth(), result.labels),
            }
        )
    return pd.DataFrame(rows)


def plot(table: pd.DataFrame) -> Figure:
    title = f"Up to {table['documents'].max():,} documents of {CORPUS.length} words"
    figure, grid = panels(title, 1, 2, (4.5, 3.4))
    shown = table.assign(tool="Stickbreak", million_non_zeros=table["non_zeros"] / 1e6)
    for axes, value in zip(grid, ("seconds", "peak_megabytes"), strict=True):
        lines(axes, shown, "million_non_zeros", value, "tool")
        axes.set(xlim=(0, None), ylim=(0, 1.1 * table[value].max()))
    return figure
