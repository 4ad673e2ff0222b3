"""Reading a CSV file, against pandas."""

import pandas as pd
from matplotlib.figure import Figure

from ..fits import fit
from ..lab import Lab
from ..plots import bar_panels
from ..timing import seconds_of
from ..workloads import MAIN

SHORTEST_FIT = ("--init", "one", "--chains", 1, "--burn-in", 0, "--sweeps", 1)


def measure(lab: Lab) -> pd.DataFrame:
    data = lab.simulate(MAIN, ".csv")

    def read(*options: object) -> float:
        return float(fit(lab.binary, data, *SHORTEST_FIT, *options).summary["seconds"]["read"])

    seconds = {
        "Stickbreak": lab.median(read),
        "Stickbreak, one thread": lab.median(read, "--threads", 1),
        "pandas.read_csv": lab.median(seconds_of, pd.read_csv, data.path),
    }
    table = pd.DataFrame(seconds.items(), columns=["tool", "seconds"])
    return table.assign(
        rows=data.workload.rows,
        megabytes=data.path.stat().st_size / 1e6,
        speedup=seconds["pandas.read_csv"] / table["seconds"],
    )


def plot(table: pd.DataFrame) -> Figure:
    shown = table.assign(size=table["megabytes"].map("{:.0f} MB".format))
    return bar_panels("Reading a CSV file", shown, "size", "seconds", "{seconds:.3g} s")
