"""Reads the containers that X comes in, column by column, without importing pandas."""

import sys
from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from numbers import Integral, Real
from typing import Any

import numpy as np

from nbfast._base.arrays import Floats, Indices, Labels, TableLike
from nbfast._base.limits import check_shape, require_memory
from nbfast._base.messages import Column, Message, Row, TableName

Cell = str | bytes | bool | int | float
NUMERIC_KINDS = "iuf"


@dataclass(frozen=True)
class Factor:
    """A column as its distinct values, and each row's index among them (-1 where it is missing)."""

    values: list[Cell]
    codes: Indices

    def first_row(self, value: Cell) -> Row:
        return Row(np.argmax(self.codes == self.values.index(value)))

    def lookup(self, numbers: Iterable[Any], missing: float = np.nan) -> Floats:
        """Each row's number, given one for each distinct value."""
        return np.array([*numbers, missing], np.float64)[self.codes]


def is_missing(cell: Any) -> bool:
    pandas = sys.modules.get("pandas")
    if cell is None or (pandas is not None and (cell is pandas.NA or cell is pandas.NaT)):
        return True
    return isinstance(cell, float | np.floating | Decimal) and bool(cell != cell)


def is_frame(X: object) -> bool:
    pandas = sys.modules.get("pandas")
    return pandas is not None and isinstance(X, pandas.DataFrame)


def is_sparse(X: object) -> bool:
    sparse = sys.modules.get("scipy.sparse")
    return sparse is not None and bool(sparse.issparse(X))


def _is_masked_type(kind: type) -> bool:
    masked = sys.modules.get("numpy.ma")
    return masked is not None and issubclass(kind, masked.MaskedArray)


def as_array(data: Any, name: str) -> Labels:
    """Like np.asarray, but numbers beside text stay numbers, and a masked cell is missing."""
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
        raise ValueError(f"{name} must be an array, a list or a pandas object, not {type(data).__name__}")
    if hasattr(array.dtype, "na_object"):  # NumPy's variable-width text, whose missing values compare oddly
        return array.astype(object)
    if array.dtype.kind in "US" and is_list:
        cells, text = np.array(data, dtype=object), str if array.dtype.kind == "U" else bytes
        if not all(isinstance(cell, text) for cell in cells.flat):
            return cells
    return array


def _plain(cell: Any) -> Cell | None:
    """The builtin that stands for a cell, or None where it is neither text nor a number."""
    if isinstance(cell, str | bytes):
        return str(cell) if isinstance(cell, str) else bytes(cell)
    if isinstance(cell, bool | np.bool_):
        return bool(cell)
    if isinstance(cell, Integral):
        return None if isinstance(cell, np.timedelta64) else int(cell)
    return float(cell) if isinstance(cell, Real | Decimal) else None


def factorize(cells: Labels, where: Column | str) -> Factor:
    items = cells.tolist()
    seen: dict[Any, int] = {}
    codes = np.array([seen.setdefault(item, len(seen)) if item.__hash__ else -1 for item in items], np.intp)
    known = [item for item in seen if not is_missing(item)]
    values = list(map(_plain, known))
    odd = codes == seen[known[values.index(None)]] if None in values else codes < 0
    if odd.any():
        row = Row(odd.argmax())
        rule = "; each cell of the argument must be a string, a number or missing"
        raise TypeError(Message(where, f" holds a value of type {type(items[row]).__name__} in ", row, rule))
    renumbered = np.full(len(seen), -1, np.intp)
    renumbered[[seen[item] for item in known]] = np.arange(len(known))
    return Factor([value for value in values if value is not None], renumbered[codes])


class Columns:
    """X, checked for its shape and its types, and not yet copied."""

    def __init__(self, X: TableLike, name: str = "X", taken: Sequence[int] | None = None) -> None:
        """`taken` says where the columns stood, if they are part of an array that messages speak of."""
        self.name, self.taken = name, taken
        self.source: Any = X if is_frame(X) or is_sparse(X) else as_array(X, name)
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
                raise ValueError(
                    f"{name} has no {what}: 0 {unit}(s) (shape={shape}) while a minimum of 1 is required."
                )
        check_shape(self.n_rows, self.n_columns, name)
        require_memory(
            16 * self.n_rows * self.n_columns,  # the dense table, and the kernels' copy of it
            Message(TableName(name), f", as {self.n_rows:,} x {self.n_columns:,} dense numbers,"),
            "use fewer rows or columns",
        )
        labels = getattr(X, "columns", None)
        self.labels: tuple[Hashable, ...] | None = None if labels is None else tuple(labels)
        self.names = tuple(map(str, self.labels) if self.labels else [f"x{j}" for j in range(self.n_columns)])

        dtypes = list(X.dtypes) if is_frame(X) else [self.source.dtype]
        for j, dtype in enumerate(dtypes):
            if dtype.kind == "c":
                raise ValueError(Message("Complex data not supported, as in ", self.describe(j)))
            if dtype.kind in "mMV" or type(dtype).__name__ == "PeriodDtype":
                raise TypeError(
                    Message(self.describe(j), f" is of type {dtype}; convert it to numbers or text")
                )
        if not is_frame(X) and dtypes[0].kind not in NUMERIC_KINDS:
            dtypes *= self.n_columns
        self.non_numeric = [j for j, dtype in enumerate(dtypes) if dtype.kind not in NUMERIC_KINDS]
        self.declared_categorical = {j for j in self.non_numeric if dtypes[j].name == "category"}

    def describe(self, j: int) -> Column:
        if self.labels is None:
            return Column(j, f"column {self.taken[j] if self.taken else j} of {self.name}")
        if self.names[j] == str(j):
            return Column(j, f"column {self.labels[j]!r} of {self.name}")
        label = self.labels[j]
        is_plain = isinstance(label, str) and self._name_counts[self.names[j]] == 1
        return Column(j, f"column {label!r}{'' if is_plain else f' (position {j})'} of {self.name}")

    @cached_property
    def _name_counts(self) -> Counter[str]:
        return Counter(self.names)

    def numbers(self) -> Floats:
        """A new [column][row] array, filled where the column's type is numeric."""
        if is_sparse(self.source):
            # Dense first: in some versions of SciPy, `astype` sorts the caller's entries in place.
            return np.asarray(self.source.T.toarray(order="C"), np.float64)
        numbers = np.empty((self.n_columns, self.n_rows))
        if not is_frame(self.source):
            if not self.non_numeric:
                step = max(64, 2**15 // self.n_columns)  # rows that stay in the cache as they are turned
                for start in range(0, self.n_rows, step):
                    numbers[:, start : start + step] = self.source[start : start + step].T
        elif not self.non_numeric:
            numbers[:] = self.source.to_numpy(np.float64, na_value=np.nan).T
        else:
            numeric = np.setdiff1d(np.arange(self.n_columns), self.non_numeric)
            numbers[numeric] = self.source.iloc[:, numeric].to_numpy(np.float64, na_value=np.nan).T
        return numbers

    def factor(self, j: int) -> Factor:
        if is_sparse(self.source):
            self.source = self.source.tocsc()
            cells = self.source[:, [j]].toarray()[:, 0]
        elif not is_frame(self.source):
            cells = self.source[:, j]
        elif (series := self.source.iloc[:, j]).dtype == object:
            cells = series.to_numpy()
        else:
            codes, distinct = series.factorize()
            # A category may be an interval or a date; its text keeps a fitted estimator plain data.
            return Factor(
                [str(cell) if (plain := _plain(cell)) is None else plain for cell in distinct], codes
            )
        if cells.dtype.kind not in NUMERIC_KINDS + "b":
            return factorize(cells, self.describe(j))
        known = cells == cells
        distinct = np.unique(cells[known])
        return Factor(distinct.tolist(), np.where(known, np.searchsorted(distinct, cells), -1))
