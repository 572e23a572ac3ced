"""Picks rows and columns of X, and keeps its kind of container."""

from typing import Any

import numpy as np

from nbfast._base.limits import require_memory
from nbfast._data.annotated import as_table
from nbfast._data.columns import Columns
from nbfast._data.frames import is_arrow, is_pandas, labels_of
from nbfast._data.sparse import NamedSparse, is_sparse

SCRAMBLED_ROWS = 512
SHORT = 3000  # rows; of fewer, a block of a pandas frame costs more to pick from than its cells do


def with_row_access(X: Any) -> Any:
    if isinstance(X := as_table(X), NamedSparse):
        return NamedSparse(X.matrix.tocsr(), X.columns)
    if is_sparse(X):
        return X.tocsr()
    return Columns(X).source if labels_of(X) is None or is_arrow(X) else X


def for_many_takes(X: Any) -> Any:
    """pandas may hold each column as a block of its own, and a copy joins them."""
    return X.copy() if is_pandas(X) and len(X) < SHORT else with_row_access(X)


def take(X: Any, indices: Any, axis: int = 0) -> Any:
    from sklearn.utils import _safe_indexing  # documented, despite its name; and slow to import

    if isinstance(X, NamedSparse):
        names = tuple(X.columns[j] for j in indices) if axis else X.columns
        return NamedSparse(_safe_indexing(X.matrix, indices, axis=axis), names)
    if isinstance(X, np.ndarray) or is_pandas(X):  # which a search may have used without a copy
        n_bytes = getattr(X, "itemsize", 4) * len(indices) * X.size // max(X.shape[axis], 1)
        require_memory(n_bytes, "a copy of a part of X", "use fewer rows or columns")
    return _safe_indexing(X, indices, axis=axis)


def scramble(X: Any) -> Any:
    """Rows whose cells come each from another row of X, so that none is a row that a model was fitted on."""
    if isinstance(X, NamedSparse):
        return NamedSparse(scramble(X.matrix), X.columns)
    every = range(X.shape[1])
    rows = np.random.default_rng(0).integers(X.shape[0], size=(len(every), SCRAMBLED_ROWS))
    if is_pandas(X):
        return type(X)({j: X.iloc[rows[j], j].array for j in every}).set_axis(X.columns, axis=1)
    if is_arrow(X):
        return type(X).from_arrays([X.column(j).take(rows[j]) for j in every], schema=X.schema)
    if labels_of(X) is not None:
        return type(X)([X.to_series(j).gather(rows[j]) for j in every])
    cells = X[rows.T, np.tile(every, (SCRAMBLED_ROWS, 1))]
    return cells.tocsr() if is_sparse(cells) else cells
