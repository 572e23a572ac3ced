"""The codes of a sparse table's filled cells, in the place of the array codes[column][row]."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, Self

import numpy as np

from nbfast._base.arrays import Bools, Bytes, Floats, Indices, Ints
from nbfast._base.limits import require_memory
from nbfast._base.workers import Workers
from nbfast._kernels.relevance._coding import fill_sparse_ranges


@dataclass(frozen=True)
class SparseCodes:
    starts: Indices  # of each column's cells, and their end
    rows: Ints  # [cell]
    filled: Bytes  # [cell]
    zeros: Bytes  # [column]: the code of the other cells
    n_rows: int

    @classmethod
    def of(
        cls, matrix: Any, categorical: Bools, code_categories: Callable[[Floats], Bytes], workers: Workers
    ) -> Self:
        """From matrix[row][column]."""
        require_memory(14 * matrix.nnz, f"a copy of {matrix.nnz:,} filled cells", "use fewer rows or columns")
        cells, (n_rows, n_columns) = matrix.tocsc(), matrix.shape
        starts, rows = cells.indptr.astype(np.intp), cells.indices.astype(np.intc, copy=False)
        codes = cls(starts, rows, np.empty(cells.nnz, np.uint8), np.zeros(n_columns, np.uint8), n_rows)
        task = partial(fill_sparse_ranges, starts, cells.data, n_rows, codes.filled, codes.zeros)
        workers.run(task, n_columns, 200 + 20 * cells.nnz / n_columns, progress=1)
        for j in np.flatnonzero(categorical):
            own, column = slice(*starts[j : j + 2]), np.zeros(n_rows)
            column[: own.stop - own.start] = cells.data[own]
            found = code_categories(column)
            codes.filled[own], codes.zeros[j] = found[: own.stop - own.start], found[-1]
        return codes

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.zeros), self.n_rows

    @property
    def size(self) -> int:
        return len(self.filled)

    def __len__(self) -> int:
        return len(self.zeros)

    def __getitem__(self, j: int) -> Bytes:
        codes, own = np.full(self.n_rows, self.zeros[j]), slice(*self.starts[j : j + 2])
        codes[self.rows[own]] = self.filled[own]
        return codes

    def followed_by(self, dense: Bytes) -> Self:
        n_more = len(dense)
        return type(self)(
            np.r_[self.starts, self.starts[-1] + self.n_rows * np.arange(1, n_more + 1)],
            np.r_[self.rows, np.tile(np.arange(self.n_rows, dtype=np.intc), n_more)],
            np.r_[self.filled, dense.ravel()],
            np.r_[self.zeros, dense[:, 0]],
            self.n_rows,
        )
