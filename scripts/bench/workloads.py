"""Simulated data, whose true clusters are known."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Workload:
    """Each field is the option of `stickbreak simulate` with that name."""

    rows: int
    columns: int
    clusters: int
    separation: float = 6
    skew: float = 4
    family: str = "full"
    length: int = 20

    def at_most(self, rows: int | None) -> "Workload":
        return replace(self, rows=min(self.rows, rows or self.rows))


MAIN = Workload(1_000_000, 10, 20)
WORKLOADS = {
    "small": Workload(10_000, 4, 6),
    "plane": Workload(1_000_000, 2, 10),
    "main": MAIN,
    "wide": Workload(1_000_000, 32, 20),
    "rare": Workload(1_000_000, 10, 12, separation=8, skew=3000),
    "overlap": Workload(1_000_000, 4, 8, separation=3),
}


@dataclass(frozen=True)
class Dataset:
    """A workload on disk."""

    workload: Workload
    path: Path
    truth_path: Path

    def points(self) -> NDArray[Any]:
        return np.asarray(np.load(self.path))

    def truth(self) -> NDArray[Any]:
        return np.asarray(np.load(self.truth_path)).ravel()
