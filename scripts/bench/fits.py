"""Timed runs of `stickbreak fit`."""

import json
import sys
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd
from numpy.typing import NDArray

from .binary import Binary
from .timing import timed
from .workloads import Dataset

# Plain blocked Gibbs: every sweep scores every point, and does nothing else.
DENSE = ("--dense", "--no-split-merge")
# A small process starts the fit, since a child of this one would inherit its peak.
PRINT_PEAK = """
import resource, subprocess, sys
status = subprocess.call(sys.argv[1:], stdout=subprocess.DEVNULL)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
sys.exit(status)"""


@dataclass(frozen=True)
class Fit:
    seconds: float
    """From starting the process to its end, with the results on disk."""
    printed: str
    summary: dict[str, Any]
    trace: pd.DataFrame
    labels: NDArray[Any]


def fit(binary: Binary, data: Dataset, *options: object) -> Fit:
    with TemporaryDirectory(dir=data.path.parent) as out:
        command = ("fit", data.path, "-o", out, "--family", data.workload.family, *options)
        seconds, printed = timed(lambda: binary.run(*command))
        summary = json.loads(Path(out, "summary.json").read_bytes())
        labels = pd.read_csv(f"{out}/labels.csv", usecols=["cluster"])["cluster"].to_numpy()
        return Fit(seconds, printed, summary, pd.read_csv(f"{out}/trace.csv"), labels)


def one_chain(sweeps: int, burn_in: int = 5) -> tuple[object, ...]:
    """Options for a chain that starts at the right clusters, whichever the sampler."""
    return ("--chains", 1, "--init", "warm", "--burn-in", burn_in, "--sweeps", sweeps)


def sweep_seconds(binary: Binary, data: Dataset, *options: object, sweeps: int = 30) -> float:
    """The mean, since the default sampler spends more on some sweeps than on others."""
    return float(fit(binary, data, *one_chain(sweeps), *options).trace["seconds"].diff().mean())


def fit_with_peak(binary: Binary, data: Dataset, *options: object) -> tuple[Fit, float]:
    """A fit, and the most megabytes that any one of its processes held."""
    result = fit(binary.under(sys.executable, "-S", "-c", PRINT_PEAK), data, *options)
    return result, int(result.printed) * (1 if sys.platform == "darwin" else 1024) / 1e6
