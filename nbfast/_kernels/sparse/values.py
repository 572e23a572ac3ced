"""A sparse matrix in the place of the array values[column][row]."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from nbfast._base.arrays import Floats, Indices
from nbfast._base.lazy import lazy
from nbfast._base.limits import require_memory
from nbfast._kernels.sparse._cells import pick_cells, widen_bounds


class Summary(NamedTuple):
    bounds: Floats  # [low, high or check][column]; a check is NaN where there is a gap
    n_stored: Indices  # [column]


@dataclass(frozen=True, eq=False)
class SparseValues:
    """It may share its memory with the caller's matrix, so nothing changes it."""

    matrix: Any  # [row][column]: a csr_array of float32 or float64, whose rows are sorted and have no repeats

    @property
    def shape(self) -> tuple[int, int]:
        return int(self.matrix.shape[1]), int(self.matrix.shape[0])

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, columns: Any) -> Floats:
        """One column, or a list or a slice of them, dense."""
        places = np.arange(len(self))[columns]
        cells = self.pick(np.atleast_1d(places), np.arange(self.shape[1])).astype(np.float64, copy=False)
        return cells if places.ndim else cells[0]

    @lazy
    def summary(self) -> Summary:
        bounds, n_stored = np.tile([np.inf, -np.inf, 0], (len(self), 1)), np.zeros(len(self), np.intp)
        widen_bounds(self.matrix.indices, self.matrix.data, bounds, n_stored)
        has_zeros = n_stored < self.shape[1]
        bounds[has_zeros, :2] = np.clip(bounds[has_zeros, :2], [-np.inf, 0], [0, np.inf])
        return Summary(bounds.T.copy(), n_stored)

    def pick(self, columns: Indices, rows: Indices) -> Floats:
        """A new dense array of these cells, [column][row], in the matrix's own type."""
        matrix, what = self.matrix, f"a dense copy of {len(rows):,} rows and {len(columns):,} columns"
        require_memory(12 * len(rows) * len(columns), what, "use fewer rows or columns")
        places, picked = np.full(len(self), -1, np.intc), np.zeros((len(columns), len(rows)), matrix.dtype)
        places[columns] = every = np.arange(len(columns))
        rows = np.ascontiguousarray(rows, np.intp)
        pick_cells(matrix.indptr, matrix.indices, matrix.data, rows, places, picked)
        return picked if (places[columns] == every).all() else picked[places[columns]]  # some come twice

    def rewritten(self, columns: Mapping[int, Any]) -> Self:
        """With these sparse columns in the place of its own, or after them."""
        from scipy.sparse import hstack

        if not columns:
            return self
        sources = np.arange(max(len(self), max(columns) + 1))
        sources[list(columns)] = len(self) + np.arange(len(columns))
        matrix = hstack([self.matrix, hstack(list(columns.values())).tocsr()], "csr")[:, sources]
        matrix.sort_indices()
        return type(self)(matrix)


def as_sparse_column(column: Floats) -> Any:
    from scipy.sparse import csc_array

    return csc_array(column[:, None])


def of_rows(values: Floats, rows: Indices) -> Any:
    return SparseValues(values.matrix[rows]) if isinstance(values, SparseValues) else values[:, rows]


def at_hand(values: Floats, columns: Indices, rows: Indices) -> tuple[Floats, Indices, Indices]:
    """A dense array that has these cells, and their columns and rows in it."""
    if isinstance(values, SparseValues):
        return values.pick(columns, rows), np.arange(len(columns)), np.arange(len(rows))
    return values, columns, rows
