"""MPI ranks of one thread each, against one process with as many threads."""

from dataclasses import replace

import pandas as pd
from matplotlib.figure import Figure

from ..fits import DENSE, fit_with_peak, sweep_seconds
from ..lab import Lab, core_counts
from ..plots import lines, panels
from ..workloads import MAIN


def measure(lab: Lab) -> pd.DataFrame:
    assert lab.mpi_binary is not None
    data, rows = lab.simulate(replace(MAIN, rows=10_000_000)), []
    for cores in lab.ranks or core_counts():
        spread = lab.mpi_binary.under("mpirun", "-n", cores)
        for layout, binary, threads in (("threads", lab.binary, cores), ("ranks", spread, 1)):
            result, megabytes = fit_with_peak(binary, data, "--threads", threads)
            sweep = sweep_seconds(binary, data, *DENSE, "--threads", threads, sweeps=8)
            rows.append(
                {
                    "layout": layout,
                    "cores": cores,
                    "rows": data.workload.rows,
                    "fit_seconds": result.seconds,
                    "dense_sweep_seconds": sweep,
                    "megabytes_per_process": megabytes,
                }
            )
    return pd.DataFrame(rows)


def plot(table: pd.DataFrame) -> Figure:
    figure, grid = panels(f"Ranks against threads: {table['rows'].max():,} rows", 1, 3, (4, 3.4))
    for axes, value in zip(grid, table.columns[-3:], strict=True):
        lines(axes, table, "cores", value, "layout")
        axes.set(xticks=table["cores"].unique(), ylim=(0, 1.1 * table[value].max()))
    grid[0].legend()
    return figure
