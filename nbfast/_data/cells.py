"""Single values of any type, and a column of them as its distinct values."""

import sys
from collections.abc import Iterable
from dataclasses import dataclass
from decimal import Decimal
from numbers import Integral, Real
from typing import Any

import numpy as np

from nbfast._base.arrays import Floats, Indices, Labels
from nbfast._base.messages import Column, Message, Row
from nbfast._data.times import kind_of_time

Cell = str | bytes | bool | int | float
NUMERIC_KINDS, TIME_KINDS = "iuf", "mM"


@dataclass(frozen=True)
class Factor:
    """A column as its distinct values, and each row's index among them (-1 where it is missing)."""

    values: list[Any]
    codes: Indices

    def first_row(self, value: object) -> Row:
        return Row(np.argmax(self.codes == self.values.index(value)))

    def lookup(self, numbers: Iterable[Any], missing: float = np.nan) -> Floats:
        """Each row's number, given one for each distinct value."""
        return np.array([*numbers, missing], np.float64)[self.codes]


def is_missing(cell: Any) -> bool:
    pandas = sys.modules.get("pandas")
    if cell is None or (pandas is not None and (cell is pandas.NA or cell is pandas.NaT)):
        return True
    can_be_nan = float | np.floating | Decimal | np.datetime64 | np.timedelta64
    return isinstance(cell, can_be_nan) and bool(cell != cell)


def as_builtin(cell: Any) -> Cell | None:
    """None where it is neither text nor a number."""
    if isinstance(cell, str | bytes):
        return str(cell) if isinstance(cell, str) else bytes(cell)
    if isinstance(cell, bool | np.bool_):
        return bool(cell)
    if isinstance(cell, Integral):
        return None if isinstance(cell, np.timedelta64) else int(cell)
    return float(cell) if isinstance(cell, Real | Decimal) else None


def factorize(cells: Labels, where: Column | str) -> Factor:
    """Its values are builtin text and numbers, or else all times of one kind, as they are."""
    if cells.dtype.kind in NUMERIC_KINDS + TIME_KINDS + "b":
        is_known = cells == cells
        distinct = np.unique(cells[is_known])
        listed = list(distinct) if cells.dtype.kind in TIME_KINDS else distinct.tolist()
        return Factor(listed, np.where(is_known, np.searchsorted(distinct, cells), -1))
    items = cells.tolist()
    seen: dict[Any, int] = {}
    codes = np.array([seen.setdefault(item, len(seen)) if item.__hash__ else -1 for item in items], np.intp)
    known = [item for item in seen if not is_missing(item)]
    if known and (kind := kind_of_time(known[0])):
        values = [item if kind_of_time(item) == kind else None for item in known]
    else:
        values = list(map(as_builtin, known))
    strays = [seen[item] for item, value in zip(known, values, strict=True) if value is None]
    if (odd := codes == strays[0] if strays else codes < 0).any():
        row = Row(odd.argmax())
        rule = "; each cell of the argument must be a string, a number or missing, or all times of one kind"
        raise TypeError(Message(where, f" holds a value of type {type(items[row]).__name__} in ", row, rule))
    renumbered = np.full(len(seen), -1, np.intp)
    renumbered[[seen[item] for item in known]] = np.arange(len(known))
    return Factor(values, renumbered[codes])
