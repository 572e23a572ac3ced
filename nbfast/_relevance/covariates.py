"""Reads the covariates."""

from collections.abc import Mapping, Sized
from typing import Any, NamedTuple, Self

import numpy as np

from nbfast._base.arrays import Bools, Floats, Subset, TableLike
from nbfast._base.checks import ColumnFinder
from nbfast._base.messages import Message, Option
from nbfast._data.columns import Columns, as_array
from nbfast._data.encoding import RAW, Encoding, fit_encoding
from nbfast._data.frames import is_frame
from nbfast._tables.table import Table
from nbfast._tables.traps import ID_NAME, SUBJECT_NAME

COVARIATES = Option("covariates")


class Covariates(NamedTuple):
    values: Floats  # [column][row]
    categorical: Bools
    names: tuple[str, ...]
    known: Bools  # the rows that have them all

    @classmethod
    def inside(cls, table: Table, positions: Subset) -> Self:
        names = tuple(table.names[j] for j in positions)
        values = table.points.columns[list(positions)].astype(np.float64)
        return cls._of(values, table.encoding.take(positions), names)

    @classmethod
    def outside(cls, columns: Columns) -> Self:
        encoding, values = fit_encoding(columns, RAW, ())
        encoding.rescale(values := values[:], columns)  # which makes a sparse table dense
        return cls._of(values, encoding, columns.names)

    @classmethod
    def _of(cls, values: Floats, encoding: Encoding, names: tuple[str, ...]) -> Self:
        gaps = np.where(encoding.categorical[:, None], values < 0, np.isnan(values))
        for j in np.flatnonzero(np.asarray(encoding.gaps) & ~encoding.usable):
            raise ValueError(Message(COVARIATES, f": {names[j]!r} has no values"))
        are_codes = np.array([_is_named_code(*pair) for pair in zip(names, values, strict=True)], bool)
        return cls(values, encoding.categorical | are_codes, names, np.asarray(~gaps.any(axis=0)))


def _is_named_code(name: str, values: Floats) -> bool:
    """An id that no two rows share can only be meant as their order."""
    is_named = ID_NAME.search(name) or SUBJECT_NAME.search(name)
    return bool(is_named and (np.diff(np.sort(values)) == 0).any())


def locate(X: TableLike, given: Any) -> tuple[Subset, Columns | None]:
    """Their positions in X; or else a table of their own."""
    if given is None:
        return (), None
    columns, is_listed = Columns(X), isinstance(given, Sized) and not isinstance(given, str)
    is_table = is_frame(given) or getattr(given, "ndim", 1) == 2
    if not is_table and not (is_listed and len(given) == columns.n_rows):
        if isinstance(given, Mapping) or (is_listed and any(np.ndim(item) for item in given)):
            remedy = "make a DataFrame of them"
            raise TypeError(f"covariates must be columns of X, or one table or series; {remedy}")
        if is_listed and len(given) > columns.n_columns:
            raise ValueError(f"X has {columns.n_rows} rows, but covariates has {len(given)}")
        return ColumnFinder(columns.names).find("covariates", given), None
    if not is_table:
        cells = as_array(given, "covariates")
        if cells.dtype == bool and cells.shape == (columns.n_columns,):
            raise ValueError("covariates may be a mask or values, as X is square; give positions or a table")
        given = given.to_frame() if hasattr(given, "to_frame") else cells.reshape(len(cells), -1)
    if (own := Columns(given, "covariates")).n_rows != columns.n_rows:
        raise ValueError(f"X has {columns.n_rows} rows, but covariates has {own.n_rows}")
    return (), own
