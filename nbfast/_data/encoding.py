"""Turns columns into the numbers that distances are taken on: scaled values and category codes."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from nbfast._base.alerts import each_of, some_of, warn_of_data
from nbfast._base.arrays import Bools, Floats, Indices
from nbfast._base.messages import Column, Message, Option, Row
from nbfast._data.cells import Cell, Factor
from nbfast._data.columns import Columns
from nbfast._kernels.tree.build import Points

SCALES = ("minmax", "rank", None)
RAW = "raw"  # a private scale, for the soft method: numbers stay as they are, and missing is a category
MOST_BITS = 400  # in the unit of a float32 copy, so that its square is a float64
ROUNDING_ULPS = 16  # a range of no more is what arithmetic leaves of a constant, as in 0.1 + 0.2 beside 0.3
UNSEEN, MISSING = -1.0, -2.0  # category codes
LIST_IT = Message("Write missing values as NaN, or list the column in ", Option("categorical_features"))
SCALE_IT = Message("it has no distance without scaling; use ", Option("scale", "minmax"))


Matcher = Callable[[Sequence[Cell], Sequence[Cell]], list[float]]  # known, given -> the given's codes


def match_exactly(known: Sequence[Cell], given: Sequence[Cell]) -> list[float]:
    codes = {category: code for code, category in enumerate(known)}
    return [codes.get(value, UNSEEN) for value in given]


@dataclass(frozen=True)
class Encoding:
    """What the training rows fix for all later rows. Its fields are pickled with the classifier."""

    scale: str | None
    categories: dict[int, list[Cell]]
    low: Floats  # of each column's known values; NaN where there are none
    high: Floats
    ranks: dict[int, Floats] = field(default_factory=dict)  # each distinct value, and its scaled rank

    @property
    def usable(self) -> Bools:
        """False for the constant columns."""
        return self.low < self.high

    @property
    def categorical(self) -> Bools:
        mask = np.zeros(len(self.low), bool)
        mask[list(self.categories)] = True
        return mask

    def take(self, subset: Sequence[int]) -> "Encoding":
        """Of these columns alone."""
        categories = {i: self.categories[j] for i, j in enumerate(subset) if j in self.categories}
        ranks = {i: self.ranks[j] for i, j in enumerate(subset) if j in self.ranks}
        return Encoding(self.scale, categories, self.low[list(subset)], self.high[list(subset)], ranks)

    def apply(self, columns: Columns, match: Matcher = match_exactly) -> Floats:
        values, unseen = columns.numbers(), {}
        for j in sorted({*columns.non_numeric, *self.categories}):
            factor = columns.factor(j)
            if j in self.categories:
                _refuse_infinite_category(factor, columns.describe(j))
                codes = match(self.categories[j], factor.values)
                if UNSEEN in codes and self.low[j] < self.high[j]:
                    unseen[j] = (
                        [v for v, code in zip(factor.values, codes, strict=True) if code == UNSEEN],
                        len(codes),
                    )
                values[j] = factor.lookup(codes, MISSING if self.scale == RAW else np.nan)
            else:
                values[j] = _as_numbers(factor, columns.describe(j))
        self.rescale(values, columns)
        if unseen:
            self._warn_of_unseen(columns, unseen)
        return values

    def _warn_of_unseen(self, columns: Columns, unseen: dict[int, tuple[list[Cell], int]]) -> None:
        """Given each column's new values, and its number of values. The worst column is the example."""
        order = sorted(unseen, key=lambda j: -len(unseen[j][0]) / unseen[j][1])
        (new, n_values), named = unseen[order[0]], list(map(columns.describe, order))
        known = some_of(list(map(repr, self.categories[order[0]])))
        warn_of_data(
            each_of(named),
            " has values that fit never saw, which equal no category",
            "; in the first" * (len(named) > 1),
            f": {some_of(list(map(repr, new)))}",
            f". None of its values was seen: fit had {known}" * (len(new) == n_values),
            ". Check their spelling and type, or fit on rows that have them",
        )

    def rescale(self, values: Floats, columns: Columns) -> None:
        numeric = ~self.categorical
        _refuse_non_finite(values, numeric, columns, SCALE_IT if self.scale is None else None)
        if self.scale == "rank":
            for j, (known, ranks) in self.ranks.items():
                values[j] = np.interp(values[j], known, ranks)
        elif self.scale == "minmax":
            scaled = numeric & self.usable
            with np.errstate(over="ignore"):  # `as_points` reports it
                values -= np.where(scaled, self.low, 0)[:, None]
                values /= np.where(scaled, self.high - self.low, 1)[:, None]
        values[~self.usable] = 0


def fit_encoding(columns: Columns, scale: str | None, categorical: Sequence[int]) -> tuple[Encoding, Floats]:
    """The encoding, and the rows as it encodes them, [column][row]."""
    listed = columns.declared_categorical.union(categorical)
    values = columns.numbers()
    categories = {}
    for j in sorted(listed.union(columns.non_numeric)):
        factor = columns.factor(j)
        if j in listed or _is_categorical(factor, columns.describe(j)):
            _refuse_infinite_category(factor, columns.describe(j))
            categories[j] = factor.values
            values[j] = factor.lookup(range(len(factor.values)), MISSING if scale == RAW else np.nan)
        else:
            values[j] = _as_numbers(factor, columns.describe(j))

    encoding = Encoding(scale, categories, np.fmin.reduce(values, axis=1), np.fmax.reduce(values, axis=1))
    with np.errstate(over="ignore", invalid="ignore"):
        ranges = encoding.high - encoding.low
        ulps = abs(encoding.high) * 2.0**-52
        is_rounding = (ranges <= ROUNDING_ULPS * ulps) & ((ranges < 1) | (ulps > 2))  # integers are exact
    if (too_wide := np.isinf(ranges)).any():
        _refuse_non_finite(values, too_wide, columns, None)
        column = columns.describe(int(too_wide.argmax()))
        raise ValueError(Message("the range of ", column, " would overflow float64"))
    np.copyto(encoding.high, encoding.low, where=is_rounding)
    if scale == "rank":
        for j in np.flatnonzero(encoding.usable & ~encoding.categorical).tolist():
            encoding.ranks[j] = _scaled_ranks(values[j])
    encoding.rescale(values, columns)
    return encoding, values


def plain_numbers(columns: Columns) -> Floats:
    """The values exactly as given, [column][row], where all must be finite numbers."""
    values = columns.numbers()
    for j in columns.non_numeric:
        values[j] = _as_numbers(columns.factor(j), columns.describe(j))
    _refuse_non_finite(values, np.ones(len(values), bool), columns, "distances need every value")
    return values


class Bounds(NamedTuple):
    """Of each column of a table."""

    low: Floats
    high: Floats
    has_missing: Bools

    @classmethod
    def of(cls, values: Floats) -> "Bounds":
        low, high = values.min(axis=1), values.max(axis=1)
        gaps = np.isnan(low)
        low[gaps], high[gaps] = np.fmin.reduce(values[gaps], axis=1), np.fmax.reduce(values[gaps], axis=1)
        return cls(low, high, gaps)


def as_points(
    tables: list[Floats], categorical: Bools, metric: str, columns: Columns, first: Bounds | None = None
) -> list[Points]:
    """Tables whose rows will be compared with each other, once it is clear that no distance overflows.

    The first one's bounds may be known. It alone settles the origins and the unit.
    """
    first = first or Bounds.of(tables[0])
    lows, highs, gaps = zip(first, *map(Bounds.of, tables[1:]), strict=True)
    low, high = np.fmin.reduce(lows), np.fmax.reduce(highs)
    with np.errstate(over="ignore", invalid="ignore"):
        terms = (high - low) ** (2 if metric == "euclidean" else 1)
        longest = terms.max() if metric == "chebyshev" else terms.sum()
    if not math.isfinite(longest):
        cause = Message("the values of ", columns.describe(int(terms.argmax())), " lie too far apart")
        raise ValueError(Message("distances would overflow float64: ", cause))
    caps = np.where(categorical, 1.0, np.where(np.any(gaps, axis=0), np.inf, 0.0))
    # The middle of three values, which one outlier cannot carry off.
    origins = np.sort(tables[0][:, [0, tables[0].shape[1] // 2, -1]], axis=1)[:, 1]
    origins = np.where(categorical, 0, np.where(np.isnan(origins), first.low, origins))
    # A cap is in the table's own unit. Where new rows may bring one, the table lies in [0, 1].
    exponent = 0 if categorical.any() else math.frexp((first.high - first.low).max())[1]
    unit = 1.0 if abs(exponent) < 10 else 2.0 ** -min(max(exponent, -MOST_BITS), MOST_BITS)
    return [Points(values, caps, origins, high - low, unit) for values in tables]


def _scaled_ranks(column: Floats) -> Floats:
    known, repeats = np.unique(column[~np.isnan(column)], return_counts=True)
    mid_ranks = np.cumsum(repeats) - (repeats - 1) / 2
    return np.array([known, (mid_ranks - mid_ranks[0]) / (mid_ranks[-1] - mid_ranks[0])])


def _reads_as_number(cell: Cell) -> bool:
    try:
        return math.isfinite(float(cell))
    except ValueError:
        return False


def _is_categorical(factor: Factor, where: Column) -> bool:
    is_text = [isinstance(value, str | bytes) for value in factor.values]
    if not any(is_text):
        return bool(factor.values) and all(isinstance(value, bool) for value in factor.values)
    if all(is_text):
        # One "?" makes a file reader keep a whole column of numbers as text.
        is_text = [not _reads_as_number(value) for value in factor.values]
        words_are_few = np.nanmean(factor.lookup(is_text)) < 0.5 or 2 * sum(is_text) < len(is_text)
        if not (any(is_text) and words_are_few):
            return True
    word = factor.values[is_text.index(True)]
    row = factor.first_row(word)
    raise ValueError(Message(where, f" mixes numbers and text: {word!r} in ", row, ". ", LIST_IT))


def _refuse_infinite_category(factor: Factor, where: Column) -> None:
    for infinity in (math.inf, -math.inf):
        if infinity in factor.values:
            raise ValueError(Message(where, " holds infinity in ", factor.first_row(infinity)))


def _as_numbers(factor: Factor, where: Column) -> Floats:
    text = [value for value in factor.values if isinstance(value, str | bytes)]
    if text:
        word = next((value for value in text if not _reads_as_number(value)), text[0])
        raise ValueError(Message(where, f" must be numeric, but holds {word!r} in ", factor.first_row(word)))
    try:
        return factor.lookup(factor.values)
    except OverflowError as error:
        raise ValueError(Message(where, " holds an integer that would overflow float64")) from error


def _refuse_non_finite(values: Floats, checked: Bools, columns: Columns, why_not_missing: str | None) -> None:
    suspects: Indices = np.flatnonzero(checked & ~np.isfinite(values).all(axis=1))
    for j in suspects.tolist():
        if (bad := np.isinf(values[j])).any():
            raise ValueError(Message(columns.describe(j), " holds infinity in ", Row(bad.argmax())))
        if why_not_missing:
            column, row = columns.describe(j), Row(np.isnan(values[j]).argmax())
            raise ValueError(Message(column, " has a missing value (NaN) in ", row, ": ", why_not_missing))
