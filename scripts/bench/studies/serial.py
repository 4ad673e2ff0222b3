"""The share of a dense sweep that more threads cannot speed up, found in two ways."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from ..fits import DENSE, sweep_seconds
from ..lab import Lab, core_counts
from ..plots import logarithmic, panels
from ..workloads import MAIN, Workload

# Enough rows to find every cluster, and too few to cost much.
FEW_ROWS = 4000
PROJECTED_THREADS = 2 ** np.arange(7)


def measure(lab: Lab) -> pd.DataFrame:
    def sweep(workload: Workload, threads: int) -> float:
        data = lab.simulate(workload)
        # The best run: a busy neighbour on one core would pass for a serial share.
        runs = range(1 if lab.quick else 9)
        return min(sweep_seconds(lab.binary, data, *DENSE, "--threads", threads) for _ in runs)

    whole, cores = sweep(MAIN, 1), core_counts()[-1]
    # Whatever a sweep of a few rows costs is counted as serial.
    few = sweep(MAIN.at_most(FEW_ROWS), 1)
    rows = [("fixed cost", whole, few, few / whole)]
    if cores > 1:
        # The Karp–Flatt metric, which also counts waiting and contention.
        shared = sweep(MAIN, cores)
        rows.append((f"{cores} threads", whole, shared, (cores * shared / whole - 1) / (cores - 1)))
    return pd.DataFrame(rows, columns=["method", "one_thread_seconds", "seconds", "serial_share"])


def plot(table: pd.DataFrame) -> Figure:
    figure, (axes,) = panels("A projection by Amdahl's law, not a measurement", 1, 1, (6.5, 4))
    for method, share in zip(table["method"], table["serial_share"].clip(0, 1), strict=True):
        speedup = 1 / (share + (1 - share) / PROJECTED_THREADS)
        axes.plot(PROJECTED_THREADS, speedup, "--", label=f"serial share {share:.1%} ({method})")
    axes.plot(PROJECTED_THREADS, PROJECTED_THREADS, ":", color="grey", label="ideal")
    axes.set(xlabel="threads", ylabel="projected speedup of a dense sweep")
    logarithmic(axes, PROJECTED_THREADS)
    axes.legend()
    return figure
