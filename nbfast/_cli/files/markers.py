"""Markers of missing values that nobody has named: text among numbers, and numbers such as -999."""

import shlex
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nbfast._base.messages import each_of
from nbfast._data.numerals import format_number, is_number

from .columns import MOST_CODES, TextAmongNumbers, without_marked
from .options import ReadOptions
from .raw_table import RawTable

_MOST_LISTED = 200
# Any other positive number may be a ceiling, and a small negative one the logarithm of a floor.
_NINES = [float("9" * length + end) for length in range(1, 9) for end in ("7", "8", "9", "9.9", "9.99")]
_REPEATS = [float(digit * length) for digit in "78" for length in range(2, 7)]
_SIGNED = [-9.0, *(sign * code for code in _NINES + _REPEATS for sign in (1, -1))]
_CODES = frozenset([*_SIGNED, *np.array(_SIGNED, np.float32).tolist()])
_LOW, _HIGH = -99, 1e20  # Whatever lies beyond may be a code.
_FEWEST_COLUMNS = 2  # unless one is the target
_SPIKE = 5  # A code is so many times as frequent as any value within a tenth of it.


@contextmanager
def listing_markers(table: RawTable, indices: Iterable[int]) -> Iterator[None]:
    """To a refusal of one text among numbers, add all those in these columns."""
    try:
        yield
    except TextAmongNumbers as error:
        found, known = dict[str, None](), table.always_missing.union(table.missing)
        for cells in (table.columns[index] for index in indices if table.columns[index].dtype == object):
            distinct = [cell for cell in dict.fromkeys(cells) if cell not in known]
            texts = [cell for cell in distinct if not is_number(cell)]
            are_strays = len(texts) < len(distinct) and len(texts) <= MOST_CODES
            found |= dict.fromkeys(text for text in texts if are_strays or _is_bound(text))
        flags = " ".join(f"--missing={shlex.quote(text)}" for text in list(found)[:_MOST_LISTED])
        more = f" and {len(found) - _MOST_LISTED:,} more" * (len(found) > _MOST_LISTED)
        listed = f". If all such texts in the file are missing values, give {flags}{more}"
        raise ValueError(f"{error}{listed * bool(found)}") from error


def _is_bound(text: str) -> bool:
    return text[0] in "<>≤≥" and is_number(text.lstrip("<>≤≥= "))


def refuse_far_off(
    table: RawTable, numbers: Mapping[int, NDArray[Any]], target: int, options: ReadOptions
) -> None:
    """A value such as -999 may mark a gap or be a measurement, and only the user knows which."""
    apart = dict[float, list[int]]()
    for index, column in numbers.items():
        for value in _far_off(column):
            apart.setdefault(value, []).append(index)
    suspects = np.array(
        [value for value, indices in apart.items() if len(indices) >= _FEWEST_COLUMNS or target in indices]
    )
    for stored in np.float64, np.float32:  # as --missing finds a value
        with np.errstate(over="ignore"):
            suspects = suspects[~np.isnan(without_marked(suspects.astype(stored), options.not_missing, "."))]
    if not suspects.size:
        return
    values, counts = np.unique(np.concatenate(list(numbers.values())), return_counts=True)
    spikes, are_plain = Counter[float](), ~np.isin(values, [*_CODES, *suspects])
    for value in suspects.tolist():
        are_near = are_plain & (value - abs(value) / 10 <= values) & (values <= value + abs(value) / 10)
        if (count := counts[values == value][0]) >= _SPIKE * counts[are_near].max(initial=1):
            spikes[value] = count
    if spikes:
        (first, count), texts = spikes.most_common()[0], list(map(format_number, spikes))
        raise ValueError(
            f"{format_number(first)} fills {count:,} cells, and lies far from the other values in "
            f"{each_of(list(map(table.title, apart[first])))}; if it is a missing value, give "
            f"{' '.join(f'--missing={text}' for text in texts)}, and if it is a measurement, give "
            f"{' '.join(f'--not-missing={text}' for text in texts)}"
        )


def _far_off(column: NDArray[Any]) -> list[float]:
    """Codes that lie farther from the other values than those spread, or are negative where none else is."""
    ends = np.fmin.reduce(column, initial=0), np.fmax.reduce(column, initial=0)
    if not (suspects := [end for end in ends if end <= _LOW or end >= _HIGH or end in _CODES]):
        return []
    distinct = np.unique(column[column == column])
    are_codes = np.isin(distinct, [*_CODES, *suspects])
    if len(others := distinct[~are_codes].tolist()) < 2:
        return []
    low, high, codes = others[0], others[-1], distinct[are_codes].tolist()
    return [code for code in codes if code < 0 <= low or max(low - code, code - high) > high - low]
