"""Strong scaling (the same rows on more threads) and weak scaling (the same rows per thread)."""

from dataclasses import replace

import pandas as pd
from matplotlib.figure import Figure

from ..fits import DENSE, fit, sweep_seconds
from ..lab import Lab, core_counts
from ..plots import lines, panels
from ..workloads import MAIN, Dataset


def measure(lab: Lab) -> pd.DataFrame:
    rows = []
    for kind in ("strong", "weak"):
        for threads in core_counts():
            data = lab.simulate(replace(MAIN, rows=MAIN.rows * (threads if kind == "weak" else 1)))
            row = {"scaling": kind, "threads": threads, "rows": data.workload.rows}
            rows += [
                row | {"job": job, "seconds": s} for job, s in jobs(lab, data, threads).items()
            ]
    table = pd.DataFrame(rows)
    speed = table["rows"] / table["seconds"]
    table["speedup"] = speed / speed.groupby([table["scaling"], table["job"]]).transform("first")
    return table.assign(efficiency=table["speedup"] / table["threads"])


def jobs(lab: Lab, data: Dataset, threads: int) -> dict[str, float]:
    option = ("--threads", threads)
    return {
        "dense sweep": lab.median(sweep_seconds, lab.binary, data, *DENSE, *option),
        "default sweep": lab.median(sweep_seconds, lab.binary, data, *option, sweeps=200),
        "whole fit": lab.median(lambda: fit(lab.binary, data, *option).seconds),
    }


def plot(table: pd.DataFrame) -> Figure:
    figure, (strong, weak) = panels("Scaling over threads", 1, 2, (5, 3.6))
    threads = table["threads"].unique()
    lines(strong, table[table["scaling"] == "strong"], "threads", "speedup", "job")
    strong.plot(threads, threads, ":", color="grey", label="ideal")
    strong.set(title=f"strong: {table['rows'].min():,} rows", xticks=threads)
    strong.legend()
    lines(weak, table[table["scaling"] == "weak"], "threads", "efficiency", "job")
    weak.axhline(1, linestyle=":", color="grey")
    weak.set(title=f"weak: {table['rows'].min():,} rows per thread", xticks=threads, ylim=(0, None))
    return figure
