"""The scoring kernel's share of one core's peak in fused multiply-adds, from the Rust benches."""

import json
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from ..binary import ROOT, output_of
from ..lab import Lab
from ..plots import panels

PEAK = "peak/fma"
BENCHES = (PEAK, "kernel/main", "kernel/wide")


def measure(lab: Lab) -> pd.DataFrame:
    home, seconds = lab.scratch / "criterion", 0.2 if lab.quick else 2
    cargo = ("cargo", "bench", "--manifest-path", ROOT / "Cargo.toml", "--bench", "kernels")
    lengths = ("--warm-up-time", seconds / 2, "--measurement-time", seconds)
    output_of("env", f"CRITERION_HOME={home}", *cargo, "--", f"^({'|'.join(BENCHES)})$", *lengths)
    speeds = dict(map(gigaflops, home.glob("**/new")))
    rows = [(bench, speeds[bench], speeds[bench] / speeds[PEAK]) for bench in BENCHES]
    return pd.DataFrame(rows, columns=["bench", "gigaflops", "share_of_peak"])


def gigaflops(folder: Path) -> tuple[str, float]:
    """A bench's name and best speed. It counts its floating-point operations as elements."""
    bench = json.loads((folder / "benchmark.json").read_bytes())
    sample = json.loads((folder / "sample.json").read_bytes())
    nanoseconds = min(t / n for t, n in zip(sample["times"], sample["iters"], strict=True))
    return bench["full_id"], bench["throughput"]["Elements"] / nanoseconds


def plot(table: pd.DataFrame) -> Figure:
    figure, (axes,) = panels("The scoring kernel against one core's peak", 1, 1, (7, 1.8))
    drawn = axes.barh(table["bench"], table["gigaflops"], color=["C7", "C0", "C0"])
    axes.bar_label(drawn, table["share_of_peak"].map("{:.0%}".format), padding=4)
    axes.set(xlabel="GFLOP/s")
    axes.margins(x=0.1)
    axes.invert_yaxis()
    return figure
