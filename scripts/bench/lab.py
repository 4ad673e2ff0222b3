"""What every study works with."""

from collections.abc import Callable
from dataclasses import asdict, astuple, dataclass
from pathlib import Path
from statistics import median
from typing import ParamSpec

from joblib import cpu_count

from .binary import Binary
from .workloads import Dataset, Workload

P = ParamSpec("P")
QUICK_SHRINK = 100
LEAST_ROWS = 1000


@dataclass(frozen=True)
class Lab:
    binary: Binary
    scratch: Path
    quick: bool = False
    mpi_binary: Binary | None = None
    ranks: list[int] | None = None

    def simulate(self, workload: Workload, suffix: str = ".npy") -> Dataset:
        """Writes the workload, unless that is done. A quick run has a hundredth of the rows."""
        if self.quick:
            workload = workload.at_most(max(workload.rows // QUICK_SHRINK, LEAST_ROWS))
        name = "-".join(map(str, astuple(workload)))
        data = Dataset(workload, self.scratch / (name + suffix), self.scratch / f"{name}-truth.npy")
        if not data.path.exists():
            options = [f"--{option}={value}" for option, value in asdict(workload).items()]
            self.binary.run("simulate", "-o", data.path, "--labels", data.truth_path, *options)
        return data

    def median(self, measure: Callable[P, float], *args: P.args, **kwargs: P.kwargs) -> float:
        return median(measure(*args, **kwargs) for _ in range(1 if self.quick else 3))


def core_counts() -> list[int]:
    """1, 2, 4 and so on, and then all the cores that this process may use."""
    cores: int = cpu_count()
    return sorted({2**power for power in range(cores.bit_length())} | {cores})
