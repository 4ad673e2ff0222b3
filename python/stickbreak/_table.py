"""Arrays, frames and sparse matrices, in the forms that the Rust side reads in place."""

from typing import Any, TypeAlias

import narwhals as nw
import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, issparse
from sklearn.utils import check_array

Table: TypeAlias = NDArray[Any] | list[NDArray[Any]] | csr_array

# Any other type is converted to the first.
NUMBER_TYPES = [
    np.dtype(code) for code in ("f8", "f4", "f2", "i8", "i4", "i2", "i1", "u8", "u4", "u2", "u1")
]


def as_table(X: Any) -> Table:
    if issparse(X):
        return _sparse(X)
    frame = nw.from_native(X, eager_only=True, pass_through=True)
    if isinstance(frame, nw.DataFrame) and frame.columns:
        return [_column(column) for column in frame.iter_columns()]
    return _array(X)


def _array(X: Any) -> NDArray[Any]:
    if isinstance(X, np.ma.MaskedArray):
        X = np.where(X.mask, np.nan, X.data)
    elif isinstance(X, np.ndarray) and X.dtype == bool:
        X = X.view(np.uint8)
    array: NDArray[Any] = check_array(
        X, dtype=NUMBER_TYPES, ensure_all_finite=False, input_name="X"
    )
    return array if array.flags.aligned else array.copy()


def _column(column: nw.Series[Any]) -> NDArray[Any]:
    if not (column.dtype.is_numeric() or column.dtype in (nw.Boolean, nw.Object)):
        raise ValueError(f"column {column.name} holds {column.dtype}, not numbers: leave it out")
    if column.dtype == nw.Boolean:
        column = column.cast(nw.Float32)
    return _array(column.to_numpy()[:, np.newaxis])


def _sparse(X: Any) -> csr_array:
    types = [np.float32, np.float64, np.int32, np.int64]
    rows = csr_array(check_array(X, accept_sparse="csr", dtype=types, ensure_all_finite=False))
    if not rows.has_canonical_format:
        rows = rows.copy()
        rows.sum_duplicates()
    return rows
