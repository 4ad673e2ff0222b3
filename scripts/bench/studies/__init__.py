"""One study a file. Each measures a table, and plots it."""

from typing import Protocol

import pandas as pd
from matplotlib.figure import Figure

from ..lab import Lab
from . import (
    bindings,
    cost,
    diagonal,
    documents,
    mixing,
    peak,
    ranks,
    reading,
    recovery,
    scaling,
    serial,
)


class Study(Protocol):
    def measure(self, lab: Lab) -> pd.DataFrame: ...
    def plot(self, table: pd.DataFrame) -> Figure: ...


STUDIES: dict[str, Study] = {
    "recovery": recovery,
    "mixing": mixing,
    "scaling": scaling,
    "serial": serial,
    "ranks": ranks,
    "cost": cost,
    "diagonal": diagonal,
    "documents": documents,
    "reading": reading,
    "bindings": bindings,
    "peak": peak,
}
