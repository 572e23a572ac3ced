"""Names for the arrays and lists that pass between the layers."""

import math
from collections.abc import Iterable
from functools import lru_cache
from itertools import filterfalse
from typing import Any, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Singles: TypeAlias = NDArray[np.float32]
Ints: TypeAlias = NDArray[np.intc]
Longs: TypeAlias = NDArray[np.int64]
Indices: TypeAlias = NDArray[np.intp]
Bytes: TypeAlias = NDArray[np.uint8]
Bools: TypeAlias = NDArray[np.bool_]
Labels: TypeAlias = NDArray[Any]
TableLike: TypeAlias = Any  # an array, nested list, DataFrame, SciPy sparse matrix or AnnData
LabelsLike: TypeAlias = Any  # an array, list or Series
NumbersLike: TypeAlias = Any  # an array, list, Series or DataFrame
ColumnKey: TypeAlias = int | str
ColumnList: TypeAlias = Iterable[ColumnKey] | Iterable[bool]
Subset: TypeAlias = tuple[int, ...]

Number = TypeVar("Number", bound=np.generic)
CACHE_LINE = 64


def without(subset: Iterable[int], columns: Iterable[int]) -> Subset:
    return tuple(filterfalse(set(columns).__contains__, subset))


@lru_cache(4)
def scattered_rows(n_rows: int, count: int) -> Indices:
    """Up to so many, like a random draw, whose import alone would take longer than a short table's search."""
    if count >= n_rows:
        return np.argsort(np.arange(n_rows) ** 2 * math.sqrt(2) % 1)
    drawn = np.arange(count) ** 2 * math.sqrt(2) % 1 * n_rows
    return np.array(list(dict.fromkeys(drawn.astype(np.intp).tolist())))


def aligned_empty(shape: tuple[int, ...], dtype: type[Number]) -> NDArray[Number]:
    """An array that starts on a cache line, so that no vector load straddles two."""
    n_bytes = math.prod(shape) * np.dtype(dtype).itemsize
    buffer = np.empty(n_bytes + CACHE_LINE, np.uint8)
    start = -buffer.__array_interface__["data"][0] % CACHE_LINE
    return buffer[start : start + n_bytes].view(dtype).reshape(shape)


def gather(values: Floats, columns: Indices, rows: Indices) -> Floats:
    """A new float64 array of these cells of values[column][row], read in the order of memory."""
    if not isinstance(values, np.ndarray):  # `SparseValues`, which stand in for such an array
        return np.asarray(values.pick(columns, rows), np.float64)
    if values.flags.c_contiguous:
        return np.asarray(values.take(columns[:, None] * values.shape[1] + rows), np.float64)
    if values.flags.f_contiguous:
        return np.ascontiguousarray(gather(values.T, rows, columns).T)
    return np.asarray(values[columns[:, None], rows], np.float64)


def evenly_spaced(n_rows: int, count: int) -> Indices:
    """From the first row to the last."""
    return np.linspace(0, n_rows - 1, count).round().astype(np.intp)


def doubled_ranks(ordered: Floats, values: Floats) -> Floats:
    """Of the values among the ordered ones. Ties share the middle of their places."""
    return (ordered.searchsorted(values) + ordered.searchsorted(values, "right")).astype(np.float64)


def cells_of(*columns: NDArray[Any]) -> Indices:
    """A code for each mix of their values that occurs."""
    cells: Indices = np.zeros(len(columns[0]), np.intp)
    for column in columns:
        levels, codes = np.unique(column, return_inverse=True)
        cells = np.unique(cells * len(levels) + codes, return_inverse=True)[1] if cells.any() else codes
    return cells


def hash_factors(count: int) -> Longs:
    """With whole numbers, their products add up to a hash."""
    return np.cumprod(np.full(count, 0x9E3779B97F4A7C15, np.uint64)).view(np.int64)
