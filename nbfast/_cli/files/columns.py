"""Cells to numeric or categorical columns."""

import re
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from nbfast._data.cells import Cell
from nbfast._data.matching import fold
from nbfast._data.numerals import format_number, infer_decimal, is_code, is_number, parse_number

from .raw_table import SHEET_ERRORS, USUALLY_MISSING, RawTable
from .times import parse_times, spelled_as_times

Column = NDArray[Any] | pd.Categorical  # An array holds float64, datetime64 or timedelta64.
MISSING_CATEGORY = "(missing)"

_NUMBER_WITH_UNIT = re.compile(r"([^\w#]{0,3})\d[\d.,' ]*((?![-_]\w)\D{0,6})")
_PADDED, _PADDED_OR_LONG = re.compile(r"\n0\d+\n"), re.compile(r"\n(?:0\d|\d{16})")
_FRACTION = re.compile(r"\d[.,]\d")
MOST_CODES, _MOST_UNITS = 10, 4
_RARE = 0.05  # Of the cells: so few numbers among many texts are codes that happen to have no letter.


class TextAmongNumbers(ValueError):
    """It may be a marker of missing values, and the file may have more."""


def convert(
    table: RawTable, index: int, categorical: bool, type_is_settled: bool = False, known: Iterable[Cell] = ()
) -> Column:
    """Type one column. One that mixes numbers and text is refused unless it is said to be categorical.

    A model's `known` categories are values, even NA.
    """
    cells = table.cells(index)
    retype, drop = ([], []) if type_is_settled else ([f"--categorical {index + 1}"], [f"--drop {index + 1}"])
    spared = set(USUALLY_MISSING).intersection(known)
    markers = table.always_missing.union(table.missing) - spared
    if cells.dtype == object:
        cells = np.where(pd.Series(cells, dtype=object).isin(markers), None, cells)  # type: ignore[call-overload]
        categorical = categorical or (not type_is_settled and _are_codes(cells))
        numbers = None if categorical else _parse(table, index, cells, retype + drop, type_is_settled)
        if numbers is None:
            return pd.Categorical(cells)
        if numbers.dtype.kind != "f":
            return numbers
    else:
        numbers = cells
    numbers = without_marked(numbers, markers, table.decimal_of(index))
    if categorical:
        return pd.Categorical([None if np.isnan(value) else format_number(value) for value in numbers])
    if np.isinf(numbers).any():
        row = int(np.isinf(numbers).argmax())
        flags = drop + [f"--missing={cells[row]}"] * (cells.dtype == object)
        raise ValueError(f"{table.place(row, index)} is infinite; mend it{_give(flags)}")
    return numbers


def without_marked(numbers: NDArray[Any], markers: Iterable[str], decimal: str | None) -> NDArray[Any]:
    """As float64, with NaN for a marker's value: -99.9 also covers -99.90, -99,9, and the nearest float32."""
    values = [parse_number(marker, infer_decimal([marker]) or decimal) for marker in markers]
    with np.errstate(over="ignore", invalid="ignore"):  # Widening a signaling NaN raises the flag.
        marked = np.array([value for value in values if value is not None], numbers.dtype)
        return np.where(np.isin(numbers, marked), np.nan, numbers.astype(np.float64))


def is_padded(cells: NDArray[Any]) -> bool:
    """Whether it is text with a whole number such as 007, which a number would not give back."""
    return cells.dtype == object and bool(_PADDED.search(_as_lines(cells)))


def _are_codes(cells: NDArray[Any]) -> bool:
    """Whole numbers that would merge, as 007 and 7 do, or lose digits."""
    if not _PADDED_OR_LONG.search(_as_lines(cells)):
        return False
    distinct = set(filter(None, cells))
    would_merge = len({cell.lstrip("0") for cell in distinct}) < len(distinct)
    return all(map(str.isdecimal, distinct)) and (would_merge or any(map(is_code, distinct)))


def _as_lines(cells: NDArray[Any]) -> str:
    return "\n" + "\n".join(filter(None, cells)) + "\n"


def is_time(column: Column) -> bool:
    return isinstance(column, np.ndarray) and column.dtype.kind in "mM"


def is_numeric(column: Column) -> bool:
    return isinstance(column, np.ndarray) and not is_time(column)


def with_missing_as_category(column: Column) -> pd.Categorical:
    cells: Any = np.where(pd.isna(column), MISSING_CATEGORY, np.asarray(column, object))
    return pd.Categorical(cells)


def _give(flags: list[str], lead: str = ", or ") -> str:
    listed = " or ".join(filter(None, [", ".join(flags[:-1]), *flags[-1:]]))
    return listed and f"{lead}give {listed}"


def _parse(
    table: RawTable, index: int, cells: NDArray[Any], otherwise: list[str], is_no_category: bool
) -> NDArray[Any] | None:
    """Return the numbers or times in cells that are None where missing, or None for a column of text."""
    # Python's float is exact and fast, but would also take the code 1_2 for 12.
    joined, decimal = "".join(filter(None, cells)), table.decimal_of(index)
    with suppress(ValueError):
        if "_" not in joined and decimal != ",":
            return cells.astype(np.float64)
        if "_" not in joined and "." not in joined:
            return np.array([cell and cell.replace(",", ".") for cell in cells.tolist()], dtype=np.float64)
    values = {cell: parse_number(cell, decimal) for cell in dict.fromkeys(cells) if cell is not None}
    texts = [cell for cell, value in values.items() if value is None]
    if not texts:
        return np.array([values.get(cell) for cell in cells], dtype=np.float64)

    row = cells.tolist().index(texts[0])
    found = f"{table.place(row, index)}: {texts[0][:40]!r}"
    if is_number(texts[0]):
        unclear = "could have a decimal comma or a thousands separator"
        doubt = f"does not fit the decimal mark {decimal!r}" if decimal else unclear
        raise ValueError(f"{found} {doubt}{_give(['--decimal', *otherwise], '; ')}")
    if found_times := spelled_as_times(list(values), is_no_category):
        return _as_times(table, index, cells, *found_times, otherwise)
    if len(texts) < len(values):
        if len(texts) <= MOST_CODES:
            raise _stray_text(table, row, texts[0], found, otherwise)
        if sum(values.get(cell) is not None for cell in cells) > _RARE * len(cells):
            raise TextAmongNumbers(
                f"{found} is one of {len(texts):,} texts in a column with numbers, as in a column of codes; "
                f"mend them{_give(otherwise)}"
            )
    with_units = [match for match in map(_NUMBER_WITH_UNIT.fullmatch, texts) if match and any(match.groups())]
    has_few_units = len({match.groups() for match in with_units}) <= _MOST_UNITS
    if len(with_units) > len(texts) / 2 and (
        (len(with_units) > MOST_CODES and has_few_units) or any(_FRACTION.search(m[0]) for m in with_units)
    ):
        remedy = f"remove them{_give(otherwise)}"
        raise TextAmongNumbers(f"{found} opens a column of numbers with units or signs; {remedy}")
    return None


def _stray_text(table: RawTable, row: int, text: str, found: str, otherwise: list[str]) -> ValueError:
    flags = ["--skip-footer"] * (row == len(table.row_numbers) - 1) + ["--missing", *otherwise]
    if text in SHEET_ERRORS:
        return TextAmongNumbers(f"{found} is a spreadsheet's error value; mend its formula{_give(flags)}")
    refusal = f"{found} is text in a column with numbers; mend it{_give(flags)}"
    cells = [] if table.sheet or table.n_sparse else [column[row] for column in table.columns]
    if len(cells) > 3 and all(isinstance(cell, str) and not is_number(cell) for cell in cells):
        return ValueError(f"{refusal}; if that row holds the labels, give --transpose")
    return TextAmongNumbers(refusal)


def _as_times(
    table: RawTable, index: int, cells: NDArray[Any], kind: str, fitting: list[str], otherwise: list[str]
) -> NDArray[Any]:
    times = parse_times(kind, [*fitting, "NaT"])[pd.Index(fitting).get_indexer(pd.Index(cells))]
    if (bad := np.isnat(times) & pd.notna(cells)).any():
        row = int(bad.argmax())
        raise ValueError(
            f"{table.place(row, index)}: {cells[row][:40]!r} is no {kind}, in a column of {kind}s; "
            f"mend it{_give(['--missing', *otherwise])}"
        )
    return times


def find_lookalikes(values: Iterable[str]) -> tuple[str, str] | None:
    """Two values that differ only in case, spacing, Unicode form or a final period."""
    seen: dict[str, str] = {}
    for value in values:
        plain = fold(value).replace(" ", "").removesuffix(".")
        if seen.setdefault(plain, value) != value:
            return seen[plain], value
    return None
