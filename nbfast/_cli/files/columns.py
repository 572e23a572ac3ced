"""Cells to numeric or categorical columns."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .numerals import format_number, is_number, parse_number
from .raw_table import ALWAYS_MISSING, RawTable

Column = NDArray[np.float64] | pd.Categorical

_NUMBER_WITH_UNIT = re.compile(r"\W{0,3}\d[\d.,' ]*\D{0,6}")
_FRACTION = re.compile(r"\d[.,]\d")
_MOST_CODES = 10


def convert(
    table: RawTable, index: int, categorical: bool, missing: Sequence[str], type_is_settled: bool = False
) -> Column:
    """Type one column. One that mixes numbers and text is refused unless it is said to be categorical."""
    cells = table.columns[index]
    retype, drop = ([], []) if type_is_settled else ([f"--categorical {index + 1}"], [f"--drop {index + 1}"])
    markers = ALWAYS_MISSING.union(missing or table.missing)
    if cells.dtype == object:
        cells = np.where(pd.Series(cells, dtype=object).isin(markers), None, cells)  # type: ignore[call-overload]
        numbers = None if categorical else _parse(table, index, cells, retype + drop)
        if numbers is None:
            return pd.Categorical(cells)
    else:
        numbers = cells.copy()
    # -999 as a marker also covers -999.0.
    numbers[np.isin(numbers, [n for m in markers if (n := parse_number(m, table.decimal)) is not None])] = (
        np.nan
    )
    if categorical:
        return pd.Categorical([None if np.isnan(value) else format_number(value) for value in numbers])
    if np.isinf(numbers).any():
        row = int(np.isinf(numbers).argmax())
        flags = drop + [f"--missing={cells[row]}"] * (cells.dtype == object)
        raise ValueError(f"{table.place(row, index)} is infinite; mend it{_give(flags, ', or ')}")
    return numbers


def _give(flags: list[str], lead: str) -> str:
    listed = " or ".join(filter(None, [", ".join(flags[:-1]), *flags[-1:]]))
    return listed and f"{lead}give {listed}"


def _parse(
    table: RawTable, index: int, cells: NDArray[Any], otherwise: list[str]
) -> NDArray[np.float64] | None:
    """Return the numbers in cells that are None where missing, or None for a column of text."""
    # Python's float is exact and fast, but would also take the code 1_2 for 12.
    joined = "".join(filter(None, cells))
    with suppress(ValueError):
        if "_" not in joined and table.decimal != ",":
            return cells.astype(np.float64)
        if "_" not in joined and "." not in joined:
            return np.array([cell and cell.replace(",", ".") for cell in cells.tolist()], dtype=np.float64)
    values = {cell: parse_number(cell, table.decimal) for cell in dict.fromkeys(cells) if cell is not None}
    texts = [cell for cell, value in values.items() if value is None]
    if not texts:
        return np.array([values.get(cell) for cell in cells], dtype=np.float64)

    row = cells.tolist().index(texts[0])
    found = f"{table.place(row, index)}: {texts[0][:40]!r}"
    if is_number(texts[0]):
        doubt = (
            f"does not fit the decimal mark {table.decimal!r}"
            if table.decimal
            else "could have a decimal comma or a thousands separator"
        )
        raise ValueError(f"{found} {doubt}{_give(['--decimal', *otherwise], '; ')}")
    if len(texts) < len(values):
        flags = ["--skip-footer"] * (row == len(cells) - 1) + ["--missing", *otherwise]
        raise ValueError(f"{found} is text in a column with numbers; mend it{_give(flags, ', or ')}")
    with_units = [text for text in texts if _NUMBER_WITH_UNIT.fullmatch(text)]
    if len(with_units) > len(texts) / 2 and (
        len(with_units) > _MOST_CODES or any(map(_FRACTION.search, with_units))
    ):
        raise ValueError(
            f"{found} opens a column of numbers with units or signs; remove them{_give(otherwise, ', or ')}"
        )
    return None


def find_lookalikes(values: Iterable[str]) -> tuple[str, str] | None:
    """Two values that differ only in case, spacing, Unicode form or a final period."""
    seen: dict[str, str] = {}
    for value in values:
        plain = "".join(unicodedata.normalize("NFKC", value).casefold().split()).removesuffix(".")
        if seen.setdefault(plain, value) != value:
            return seen[plain], value
    return None
