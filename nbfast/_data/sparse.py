"""Sparse matrices as X, bare or with names for their columns."""

import sys
from dataclasses import dataclass
from typing import Any

import numpy as np

from nbfast._kernels.sparse.values import SparseValues


@dataclass(frozen=True, eq=False)
class NamedSparse:
    """It serves wherever a frame does."""

    matrix: Any  # SciPy's, [row][column]
    columns: tuple[Any, ...]

    @property
    def shape(self) -> tuple[int, int]:
        return int(self.matrix.shape[0]), int(self.matrix.shape[1])

    def __len__(self) -> int:
        return self.shape[0]


def is_sparse(X: object) -> bool:
    sparse = sys.modules.get("scipy.sparse")
    return sparse is not None and bool(sparse.issparse(X))


def unnamed(X: Any) -> Any:
    """As scikit-learn takes it."""
    return X.matrix if isinstance(X, NamedSparse) else X


def as_values(matrix: Any, name: str) -> SparseValues:
    """It copies only the parts that are not as the kernels take them."""
    from scipy.sparse import csr_array

    if matrix.format in ("csr", "csc"):
        matrix = _checked(matrix, name)
    own = csr_array(matrix)  # a new object, so that the caller's keeps its arrays
    if not own.has_canonical_format:
        own = own.copy()
        own.sum_duplicates()
    own.data = np.ascontiguousarray(own.data, np.float32 if np.can_cast(own.dtype, "f4") else np.float64)
    own.indices, own.indptr = np.ascontiguousarray(own.indices), np.ascontiguousarray(own.indptr)
    return SparseValues(own)


def _checked(matrix: Any, name: str) -> Any:
    """SciPy makes a matrix of any indices, and a wrong one would be read out of bounds."""
    from scipy.sparse import csc_array, csr_array

    try:
        own = (csr_array if matrix.format == "csr" else csc_array)(matrix)
        own.check_format()
    except ValueError as error:
        raise ValueError(f"{name} is a damaged sparse matrix: {error}") from None
    return own
