"""The frames of pandas, Polars and Arrow, which narwhals reads alike. None is imported for an array."""

import sys
from collections.abc import Hashable
from contextlib import suppress
from typing import Any

import numpy as np

from nbfast._base.arrays import Floats, Labels
from nbfast._base.lazy import lazy
from nbfast._base.messages import Column
from nbfast._data.annotated import is_anndata
from nbfast._data.cells import NUMERIC_KINDS, Cell, Factor, as_builtin, factorize
from nbfast._data.times import DATES, DURATIONS, ZONED_DATES, kind_of_time, seconds_of, to_seconds

CATEGORY = "C"  # beside NumPy's letters for the kinds of types


def _is_from(library: str, X: object, *names: str) -> bool:
    module = sys.modules.get(library)
    return module is not None and isinstance(X, tuple(getattr(module, name) for name in names))


def is_pandas(X: object) -> bool:
    return _is_from("pandas", X, "DataFrame")


def is_arrow(X: object) -> bool:
    return _is_from("pyarrow", X, "Table", "RecordBatch")


def is_frame(X: object) -> bool:
    return is_pandas(X) or is_arrow(X) or _is_from("polars", X, "DataFrame")


def is_categorical(column: Any) -> bool:
    """Whether a series is of a categorical type."""
    kind = str(getattr(column, "dtype", getattr(column, "type", "")))
    return kind.lower().startswith(("categor", "enum", "dictionary"))


def labels_of(X: Any) -> tuple[Hashable, ...] | None:
    """Of its columns. Arrow's `columns` are the data."""
    labels = X.column_names if is_arrow(X) else getattr(X, "var_names" if is_anndata(X) else "columns", None)
    return None if labels is None else tuple(labels)


def index_of(given: Any) -> Any:
    """The labels of its rows; None unless it is pandas' or an AnnData."""
    if is_anndata(given):
        return given.obs_names
    return given.index if _is_from("pandas", given, "DataFrame", "Series") else None


def _narwhals() -> Any:
    import narwhals.stable.v2

    return narwhals.stable.v2


def _plain_table(X: Any) -> Any:
    """narwhals takes no RecordBatch, and Arrow cannot pick rows from the views that Polars hands it."""
    pa = sys.modules["pyarrow"]
    table, plain = pa.table(X), {"string_view": pa.large_string(), "binary_view": pa.large_binary()}
    for j, kind in enumerate(map(str, table.schema.types)):
        if kind in plain:
            table = table.set_column(j, table.field(j).name, table.column(j).cast(plain[kind]))
    return table


class Frame:
    """Columns go one by one, since narwhals refuses a frame that has a name twice.

    pandas' numbers go past it, as one block: it would take longer over a wide table than the search does.
    """

    def __init__(self, X: Any) -> None:
        self.native = _plain_table(X) if is_arrow(X) else X
        self.is_pandas = is_pandas(X)

    @lazy
    def _all_series(self) -> list[Any]:
        natives = self.native.columns if is_arrow(self.native) else self.native.get_columns()
        return [_narwhals().from_native(native, series_only=True) for native in natives]

    def series(self, j: int) -> Any:
        if self.is_pandas:
            return _narwhals().from_native(self.native.iloc[:, j], series_only=True)
        return self._all_series[j]

    @lazy
    def kinds(self) -> list[str]:
        if not self.is_pandas:
            return [_kind_of(series.dtype) for series in self._all_series]
        dtypes = self.native.dtypes.tolist()
        others = {j: str(dtype) for j, dtype in enumerate(dtypes) if dtype.kind not in NUMERIC_KINDS + "c"}
        examples = {name: j for j, name in others.items()}
        kinds = {name: _kind_of(self.series(j).dtype) for name, j in examples.items()}
        return [kinds[others[j]] if j in others else dtype.kind for j, dtype in enumerate(dtypes)]

    def fill(self, numbers: Floats) -> None:
        """Its numbers and times, [column][row]."""
        numeric = [j for j, kind in enumerate(self.kinds) if kind in NUMERIC_KINDS]
        if self.is_pandas and len(numeric) == len(numbers):
            numbers[:] = self.native.to_numpy(np.float64, na_value=np.nan).T
            return
        if self.is_pandas:
            numbers[numeric] = self.native.iloc[:, numeric].to_numpy(np.float64, na_value=np.nan).T
        for j, kind in enumerate(self.kinds):
            if kind == "M":
                numbers[j] = _seconds(self.series(j))
            elif kind in NUMERIC_KINDS and not self.is_pandas:
                numbers[j] = _cells(self.series(j))

    def factor(self, j: int, where: Column) -> Factor:
        if self.is_pandas and (native := self.native.iloc[:, j]).dtype == object:
            return factorize(native.to_numpy(), where)
        if self.is_pandas:  # ten times as quick as any way through narwhals
            codes, distinct = native.factorize()
            factor = Factor(distinct.tolist(), codes)
        elif not (series := self.series(j)).null_count():
            factor = factorize(_cells(series), where)
        else:  # NumPy would get an Arrow dictionary's gaps filled with some value, and integers rounded
            known, codes = factorize(_cells(series.drop_nulls()), where), np.full(len(series), -1)
            codes[~series.is_null().to_numpy()] = known.codes
            factor = Factor(known.values, codes)
        if factor.values and kind_of_time(factor.values[0]) and self.kinds[j] != CATEGORY:
            return factor
        return Factor(as_plain(factor.values), factor.codes)

    def axis(self, j: int) -> str:
        """Of a column whose type is one of times."""
        dtype = self.series(j).dtype
        return DURATIONS if dtype == _narwhals().Duration else ZONED_DATES if dtype.time_zone else DATES

    def to_array(self) -> Labels:
        """A new one: of numbers if every column is, and else of objects."""
        if self.is_pandas:
            return np.asarray(self.native.to_numpy(copy=True))
        columns = [
            _cells(series) if kind in NUMERIC_KINDS + "b" else np.fromiter(series.to_list(), object)
            for series, kind in zip(self._all_series, self.kinds, strict=True)
        ]
        return np.column_stack(columns)

    def to_pandas(self) -> Any:
        """Left as it is where Polars lacks pyarrow for that."""
        with suppress(ImportError):
            return self.native if self.is_pandas else self.native.to_pandas()
        return self.native


def levels_of(column: Any) -> list[Cell] | None:
    """The categories of a column that gives them an order, from the lowest."""
    dtype = getattr(column, "dtype", None)
    if getattr(dtype, "ordered", None) is True or _is_from("polars", dtype, "Enum"):
        return as_plain(list(column.dtype.categories))
    if getattr(kind := getattr(column, "type", getattr(dtype, "pyarrow_dtype", None)), "ordered", False):
        whole = sys.modules["pyarrow"].chunked_array(getattr(column, "chunks", [column]), kind)
        return as_plain(whole.combine_chunks().dictionary.to_pylist())
    return None


def as_plain(categories: list[Any]) -> list[Cell]:
    """A category may be an interval or a date; its text keeps a fitted estimator plain data."""
    return [str(cell) if (builtin := as_builtin(cell)) is None else builtin for cell in categories]


def _kind_of(dtype: Any) -> str:
    nw = _narwhals()
    if dtype in (nw.Categorical, nw.Enum):
        return CATEGORY
    if dtype.is_integer() or dtype.is_float():
        return "f"
    if dtype in (nw.Datetime, nw.Duration):
        return "M"
    return "V" if dtype.is_nested() else "b" if dtype == nw.Boolean else "O"


def _cells(series: Any) -> Labels:
    is_too_wide = "128" in type(series.dtype).__name__  # NumPy has no such integers
    return np.array(series.to_list(), object) if is_too_wide else np.asarray(series.to_numpy())


def _seconds(series: Any) -> Floats:
    if (cells := series.to_numpy()).dtype != object:
        return to_seconds(cells)
    factor = factorize(cells, "X")
    return factor.lookup(map(seconds_of, factor.values))
