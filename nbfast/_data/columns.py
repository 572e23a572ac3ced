"""Reads the containers that X comes in, column by column."""

import sys
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from nbfast._base.arrays import Floats, Labels, TableLike
from nbfast._base.lazy import lazy
from nbfast._base.limits import check_shape, require_memory
from nbfast._base.messages import Column, Message, TableName
from nbfast._data.annotated import as_table
from nbfast._data.cells import NUMERIC_KINDS, TIME_KINDS, Cell, Factor, factorize
from nbfast._data.frames import CATEGORY, Frame, is_frame, is_pandas, labels_of, levels_of
from nbfast._data.sparse import as_values, is_sparse, unnamed
from nbfast._data.times import DATES, DURATIONS, kind_of_time, seconds_of, to_seconds
from nbfast._kernels.sparse.values import SparseValues


def _is_masked_type(kind: type) -> bool:
    masked = sys.modules.get("numpy.ma")
    return masked is not None and issubclass(kind, masked.MaskedArray)


def _unknown(data: object, name: str) -> Exception:
    kinds = "an array, a list, or a frame or series in memory"
    if name == "X":
        return TypeError(f"X must be {kinds}, a SciPy sparse matrix or an AnnData, not {type(data).__name__}")
    return ValueError(f"{name} must be {kinds}, not {type(data).__name__}")


def as_array(data: Any, name: str) -> Labels:
    """Like np.asarray, but numbers beside text stay numbers, and a masked cell is missing."""
    if not isinstance(data, np.ndarray):
        if is_frame(data) and not is_pandas(data) and all(data.shape):
            return Frame(data).to_array()
        if hasattr(data, "to_pylist") and getattr(data, "null_count", None):
            data = data.to_pylist()  # NumPy would get an Arrow dictionary's gaps filled with some value
        # NumPy would ask anything else for its items one by one, which may never end.
        if isinstance(data, str | bytes) or not (isinstance(data, Sequence) or hasattr(data, "__array__")):
            raise _unknown(data, name)
    is_list = isinstance(data, list | tuple)
    if is_list and any(map(_is_masked_type, set(map(type, data)))):
        data = [np.ma.asarray(row, object).tolist() if _is_masked_type(type(row)) else row for row in data]
    elif _is_masked_type(type(data)) and data.dtype.kind != "V" and data.mask.any():
        if data.dtype.kind == "f":
            return np.asarray(data.filled(np.nan))
        return np.where(data.mask, np.array(None), data.data.astype(object))
    try:
        array = np.asarray(data)
    except ValueError as error:
        raise ValueError(f"the rows of {name} differ in length") from error
    if array.ndim == 0 and data is not array:
        raise _unknown(data, name)
    if hasattr(array.dtype, "na_object"):  # NumPy's variable-width text, whose missing values compare oddly
        return array.astype(object)
    if array.dtype.kind in "US" and is_list:
        cells, text = np.array(data, dtype=object), str if array.dtype.kind == "U" else bytes
        if not all(isinstance(cell, text) for cell in cells.flat):
            return cells
    return array


def in_seconds(factor: Factor, where: Column) -> Factor:
    if factor.values and kind_of_time(factor.values[0]):
        return factorize(factor.lookup(map(seconds_of, factor.values)), where)
    return factor


@lru_cache(1)
def _numbered(n_columns: int) -> tuple[str, ...]:
    return tuple([f"x{j}" for j in range(n_columns)])


class Columns:
    """X, checked for its shape and its types, and not yet copied."""

    def __init__(self, X: TableLike, name: str = "X", taken: Sequence[int] | None = None) -> None:
        """`taken` says where the columns stood, if they are part of an array that messages speak of."""
        self.name, self.taken, X = name, taken, as_table(X)
        self.labels, X = labels_of(X), unnamed(X)
        self.frame = Frame(X) if is_frame(X) else None
        self.source: Any = self.frame.native if self.frame else X if is_sparse(X) else as_array(X, name)
        shape = self.source.shape
        if len(shape) == 1 and self.source.dtype.names:
            raise TypeError(f"{name} is a structured array; pass pandas.DataFrame({name}) instead")
        if shape == (0,):
            shape = (0, 0)
        if len(shape) != 2:
            raise ValueError(
                f"{name} must be a table of rows and columns (2-D), not of shape {shape}. "
                "Reshape your data with reshape(-1, 1) for one column, or reshape(1, -1) for one row"
            )
        self.n_rows, self.n_columns = map(int, shape)
        for count, what, unit in ((self.n_rows, "rows", "sample"), (self.n_columns, "columns", "feature")):
            if count == 0:
                found = f"0 {unit}(s) (shape={shape})"
                raise ValueError(f"{name} has no {what}: {found} while a minimum of 1 is required.")
        check_shape(self.n_rows, self.n_columns, name)
        self.names = tuple(map(str, self.labels)) if self.labels else _numbered(self.n_columns)

        kinds = self.frame.kinds if self.frame else [self.source.dtype.kind]
        self.is_sparse = is_sparse(self.source)
        self.is_plain = set(kinds).issubset(NUMERIC_KINDS + "b" * self.is_sparse)
        self.non_numeric, self.declared_categorical = list[int](), set[int]()
        self.times = dict[int, str]()  # the axis of each column whose type is one of times
        if self.is_plain:
            return
        for j, kind in enumerate(kinds if self.frame else kinds * self.n_columns):
            if kind == "c":
                raise ValueError(Message("Complex data not supported, as in ", self.describe(j)))
            if kind == "V":
                dtype = self.frame.series(j).dtype if self.frame else self.source.dtype
                remedy = "convert it to numbers or text"
                raise TypeError(Message(self.describe(j), f" is of type {dtype}; {remedy}"))
            if kind in TIME_KINDS:
                self.times[j] = self.frame.axis(j) if self.frame else DATES if kind == "M" else DURATIONS
            elif kind not in NUMERIC_KINDS:
                self.non_numeric.append(j)
            if kind == CATEGORY:
                self.declared_categorical.add(j)

    def describe(self, j: int) -> Column:
        if self.labels is None:
            return Column(j, f"column {self.taken[j] if self.taken else j} of {self.name}")
        if self.names[j] == str(j):
            return Column(j, f"column {self.labels[j]!r} of {self.name}")
        label = self.labels[j]
        is_plain = isinstance(label, str) and self._name_counts[self.names[j]] == 1
        return Column(j, f"column {label!r}{'' if is_plain else f' (position {j})'} of {self.name}")

    @lazy
    def _name_counts(self) -> Counter[str]:
        return Counter(self.names)

    def borrowed(self) -> Floats | None:
        """A view, [column][row], of a table that is all float32 or all float64. Nothing may change it."""
        if not self.is_plain or self.is_sparse or (self.frame and not self.frame.is_pandas):
            return None
        dtypes = set(self.source.dtypes) if self.frame else {self.source.dtype}
        if dtypes not in ({np.dtype("f4")}, {np.dtype("f8")}):
            return None
        view = np.asarray(self.source).T
        view.flags.writeable = False
        return view if view.flags.aligned else None

    def sparse(self) -> SparseValues:
        """Of a sparse matrix, or of a frame that `has_sparse_cells`."""
        return as_values(self.source if self.is_sparse else self.source.sparse.to_coo(), self.name)

    @property
    def has_sparse_cells(self) -> bool:
        """A pandas frame has, if each column holds sparse numbers and leaves out the zeros."""
        if not (self.is_plain and self.frame and self.frame.is_pandas):
            return self.is_sparse
        return all(getattr(dtype, "fill_value", None) == 0 for dtype in set(self.source.dtypes))

    def numbers(self, n_copies: int = 2) -> Floats:
        """A new [column][row] array, filled but for the columns in `non_numeric`.

        There must be room for so many of them. The radius kernels make one of their own.
        """
        require_memory(
            8 * n_copies * self.n_rows * self.n_columns,
            Message(TableName(self.name), f", as {self.n_rows:,} x {self.n_columns:,} dense numbers,"),
            "use fewer rows or columns",
        )
        if self.is_sparse:
            return self.sparse()[:]
        numbers = np.empty((self.n_columns, self.n_rows))
        if self.frame:
            self.frame.fill(numbers)
        elif self.is_plain:
            step = max(64, 2**15 // self.n_columns)  # rows that stay in the cache as they are turned
            for start in range(0, self.n_rows, step):
                numbers[:, start : start + step] = self.source[start : start + step].T
        elif not self.non_numeric:
            numbers[:] = to_seconds(self.source).T
        return numbers

    def levels(self, j: int) -> list[Cell] | None:
        """Of an ordered categorical column. Two need no order."""
        is_category = j in self.declared_categorical
        levels = levels_of(self.frame.series(j).to_native()) if self.frame and is_category else None
        return levels if levels and len(levels) > 2 else None

    def factor(self, j: int) -> Factor:
        """With times as seconds."""
        return in_seconds(self.factor_as_given(j), self.describe(j))

    def factor_as_given(self, j: int) -> Factor:
        if self.frame:
            return self.frame.factor(j, self.describe(j))
        if self.is_sparse:
            self.source = self.source.tocsc()
            return factorize(self.source[:, [j]].toarray()[:, 0], self.describe(j))
        return factorize(self.source[:, j], self.describe(j))
