from collections.abc import Callable
from typing import TypeAlias, TypedDict

import numpy as np
from numpy.typing import NDArray

from ._table import Table

_Floats: TypeAlias = NDArray[np.float64]
_Labels: TypeAlias = NDArray[np.int32]
_Moments: TypeAlias = tuple[_Floats, _Floats, _Floats | None]
_Csr: TypeAlias = tuple[NDArray[np.float32], NDArray[np.uint32], NDArray[np.uintp]]

class Model:
    def __new__(cls, json: str) -> Model: ...
    def to_json(self) -> str: ...
    @property
    def family(self) -> str: ...
    @property
    def names(self) -> list[str] | None: ...
    def clusters(self) -> _Moments: ...
    def components(self) -> tuple[_Labels, _Moments]: ...
    def telling_words(self, count: int) -> list[list[str]]: ...
    def predict(self, table: Table, threads: int) -> tuple[_Labels, _Floats]: ...
    def probabilities(self, table: Table, threads: int) -> _Floats: ...
    def sample_points(self, rows: int, seed: int, threads: int) -> tuple[_Floats, _Labels]: ...
    def sample_documents(
        self, rows: int, length: int, seed: int, threads: int
    ) -> tuple[_Csr, _Labels]: ...

class _Fitted(TypedDict):
    model: Model
    labels: _Labels
    probabilities: NDArray[np.float32]
    summary: str
    trace: dict[str, _Floats]
    draws: _Labels | None
    report: str

def fit(
    table: Table,
    names: list[str] | None,
    settings: str,
    threads: int,
    progress: Callable[[str, int, int], None] | None,
) -> _Fitted: ...
