"""A dense sweep of embeddings, against an iteration of scikit-learn's variational mixture."""

import pandas as pd
from matplotlib.figure import Figure

from ..lab import Lab
from ..plots import bar_panels
from ..tools import DENSE_SAMPLER, VARIATIONAL
from ..workloads import Workload

EMBEDDINGS = Workload(100_000, 384, 20, separation=12, family="diag")


def measure(lab: Lab) -> pd.DataFrame:
    data, tools = lab.simulate(EMBEDDINGS), (DENSE_SAMPLER, VARIATIONAL)
    seconds = pd.Series([tool.step_seconds(lab, data) for tool in tools])
    return pd.DataFrame(
        {
            "tool": [tool.name for tool in tools],
            "rows": data.workload.rows,
            "columns": data.workload.columns,
            "seconds": seconds,
            "data_gigabytes_per_second": data.path.stat().st_size / 1e9 / seconds,
            "speedup": seconds.iloc[-1] / seconds,
        }
    )


def plot(table: pd.DataFrame) -> Figure:
    shown = table.assign(shape=f"{table['rows'].max():,} × {EMBEDDINGS.columns}")
    return bar_panels(
        "One diagonal sweep or iteration", shown, "shape", "seconds", "{seconds:.3g} s"
    )
