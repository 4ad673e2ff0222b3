"""Cost against the number of rows, columns and clusters, one at a time."""

from dataclasses import replace

import pandas as pd
from matplotlib.figure import Figure

from ..lab import Lab
from ..plots import lines, logarithmic, panels
from ..tools import DEFAULT, TOOLS
from ..workloads import MAIN

SERIES = {
    "rows": [replace(MAIN, rows=rows) for rows in (10**4, 10**5, 10**6, 10**7)],
    "columns": [replace(MAIN, columns=columns) for columns in (2, 10, 32)],
    "clusters": [replace(MAIN, clusters=clusters) for clusters in (5, 20, 80)],
}


def measure(lab: Lab) -> pd.DataFrame:
    # `MAIN` is in every series, and a capped tool gets the same data for several workloads.
    steps, rows = {}, []
    for varied, workloads in SERIES.items():
        for workload in workloads:
            for tool in TOOLS:
                data = lab.simulate(workload.at_most(tool.most_step_rows))
                if (tool.name, data) not in steps:
                    steps[tool.name, data] = tool.step_seconds(lab, data)
                step, shape = steps[tool.name, data], data.workload
                rows.append(
                    {
                        "varied": varied,
                        "tool": tool.name,
                        "rows": shape.rows,
                        "columns": shape.columns,
                        "clusters": shape.clusters,
                        "step_seconds": step,
                        "nanoseconds_per_row": 1e9 * step / shape.rows,
                        "fit_seconds": tool.cluster(lab, data)[0] if tool is DEFAULT else None,
                    }
                )
    return pd.DataFrame(rows).drop_duplicates(["varied", "tool", *SERIES])


def plot(table: pd.DataFrame) -> Figure:
    title = "Cost of a sweep or iteration (above; slow tools on fewer rows), and of a whole fit"
    figure, grid = panels(title, 2, 3, (4.2, 3.3))
    for step, whole, varied in zip(grid[:3], grid[3:], SERIES, strict=True):
        series = table[table["varied"] == varied]
        ours = series[series["tool"] == DEFAULT.name]
        lines(step, series, varied, "nanoseconds_per_row", "tool")
        lines(whole, ours, varied, "fit_seconds", "tool")
        for axes in (step, whole):
            logarithmic(axes, ours[varied])
    figure.legend(*grid[0].get_legend_handles_labels(), loc="outside lower center", ncols=6)
    return figure
