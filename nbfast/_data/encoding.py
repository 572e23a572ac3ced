"""Turns columns into the numbers that distances are taken on: scaled values and category codes."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from nbfast._base.arrays import Bools, Floats, Indices
from nbfast._base.messages import Column, Message, Option, Row, each_of, some_of, warn_of_data
from nbfast._data.cells import Cell, Factor
from nbfast._data.columns import Columns, in_seconds
from nbfast._data.matching import UNSEEN, Matcher, match_exactly
from nbfast._data.points import Bounds
from nbfast._data.spelling import find_spelling, read_text
from nbfast._data.times import DATES, NUMBERS, ZONED_DATES, axis_of, seconds_of
from nbfast._kernels.sparse.values import SparseValues, as_sparse_column

SCALES = ("minmax", "rank", None)
RAW = "raw"  # a private scale, for the soft method: numbers stay as they are, and missing is a category
ROUNDING_ULPS = 16  # a range of no more is what arithmetic leaves of a constant, as in 0.1 + 0.2 beside 0.3
MISSING = -2  # a category code
LIST_IT = Message("Write missing values as NaN, or list the column in ", Option("categorical_features"))
SCALE_IT = Message("it has no distance without scaling; use ", Option("scale", "minmax"))


@dataclass(frozen=True)
class Encoding:
    """What the training rows fix for all later rows. Its fields are stored with an estimator."""

    scale: str | None
    categories: dict[int, list[Cell]]
    low: Floats  # of each column's known values; NaN where there are none
    high: Floats
    ranks: dict[int, Floats] = field(default_factory=dict)  # each distinct value, and its scaled rank
    levels: dict[int, list[Cell]] = field(default_factory=dict)  # ordered categories, read as places
    spellings: dict[int, str] = field(default_factory=dict)  # of the numbers and dates that came as text
    # The next two are None in an estimator that was stored without them.
    times: dict[int, str] | None = None  # the axis of each column of times
    gaps: Bools | None = None  # whether a column had missing values

    @property
    def usable(self) -> Bools:
        """False for the constant columns."""
        return self.low < self.high

    @property
    def categorical(self) -> Bools:
        mask = np.zeros(len(self.low), bool)
        mask[list(self.categories)] = True
        return mask

    def scaled_bounds(self) -> Bounds:
        """Of the rows that it was made of, without reading them again."""
        usable = self.usable
        scaled = ~self.categorical & (self.scale in ("minmax", "rank"))
        low, high = np.where(usable & ~scaled, self.low, 0), np.where(usable & ~scaled, self.high, usable)
        return Bounds(low, high, np.asarray(self.gaps) & usable)

    def take(self, subset: Sequence[int]) -> "Encoding":
        """Of these columns alone."""
        places = {j: place for place, j in enumerate(subset)}

        def part(whole: Any) -> Any:
            if isinstance(whole, dict):
                return {places[j]: value for j, value in whole.items() if j in places}
            return whole[list(subset)] if isinstance(whole, np.ndarray) else whole

        return Encoding(**{name: part(whole) for name, whole in vars(self).items()})

    def read(self, columns: Columns, match: Matcher = match_exactly) -> tuple[Floats, dict[int, Bools]]:
        """New rows before their scaling, [column][row]; and by column, the rows with an unseen category."""
        values, axes, coded = columns.numbers(), dict(columns.times), self.categories | self.levels
        unseen = dict[int, Bools]()
        for j in sorted({*columns.non_numeric, *coded}):
            factor, where = columns.factor_as_given(j), columns.describe(j)
            if j not in coded:
                has_dates = (self.times or {}).get(j) in (DATES, ZONED_DATES)
                spelling = self.spellings.get(j, "" if has_dates else ".")
                values[j], axes[j] = _as_numbers(read_text(factor, spelling, where), where)
                continue
            factor = _as_categories(factor, where)
            gap = MISSING if self.scale == RAW and j in self.categories else np.nan
            codes = match(coded[j], factor.values)
            values[j] = factor.lookup(codes, gap)
            if UNSEEN in codes and self.low[j] < self.high[j]:
                unseen[j] = values[j] == UNSEEN
                if j in self.levels:
                    values[j, unseen[j]] = np.nan
        self._check_axes(columns, values, {j: axis for j, axis in axes.items() if j not in coded})
        return values, unseen

    def apply(self, columns: Columns) -> Floats:
        values, unseen = self.read(columns)
        if finding := self.describe_unseen(columns, unseen):
            warn_of_data(finding)
        self.rescale(values, columns)
        return values

    def _check_axes(self, columns: Columns, values: Floats, axes: dict[int, str]) -> None:
        if self.times is None:
            return
        for j in sorted({*axes, *self.times}):
            found, wanted = axes.get(j, NUMBERS), self.times.get(j, NUMBERS)
            if found != wanted and self.low[j] < self.high[j] and not np.isnan(values[j]).all():
                cause = f" holds {found}, but fit had {wanted} there; give it as fit had it"
                raise ValueError(Message(columns.describe(j), cause))

    def describe_unseen(self, columns: Columns, unseen: dict[int, Bools]) -> Message | None:
        """The column with the most such rows is the example."""
        if not unseen:
            return None
        order = sorted(unseen, key=lambda j: -unseen[j].sum())
        factor, named = columns.factor(order[0]), list(map(columns.describe, order))
        new = [factor.values[code] for code in np.unique(factor.codes[unseen[order[0]]])]
        known = some_of(list(map(repr, (self.categories | self.levels)[order[0]])))
        return Message(
            each_of(named),
            " has values that fit never saw, which equal no category",
            "; in the first" * (len(named) > 1),
            f": {some_of(list(map(repr, new)))}",
            f". None of its values was seen: fit had {known}" * (len(new) == len(factor.values)),
            ". Check their spelling and type, or fit on rows that have them",
        )

    def rescale(self, values: Floats, columns: Columns) -> None:
        numeric = ~self.categorical
        if not is_borrowed(values):  # `fit_encoding` has seen to those that it borrowed
            suspects = np.flatnonzero(numeric & ~np.isfinite(values).all(axis=1))
            _refuse_non_finite(values, suspects, columns, SCALE_IT if self.scale is None else None)
        if self.scale == "rank":
            for j, (known, ranks) in self.ranks.items():
                values[j] = np.interp(values[j], known, ranks)
        elif self.scale == "minmax":
            scaled = numeric & self.usable
            with np.errstate(over="ignore"):  # `as_points` reports it
                values -= np.where(scaled, self.low, 0)[:, None]
                values /= np.where(scaled, self.high - self.low, 1)[:, None]
        if not is_borrowed(values):
            values[~self.usable] = 0

    def unscaled(self, values: Floats) -> Floats:
        """Undoes `rescale` for the numbers, in place."""
        for j, (known, ranks) in self.ranks.items():
            values[j] = np.interp(values[j], ranks, known)
        return (
            self.low[:, None] + values * (self.high - self.low)[:, None] if self.scale == "minmax" else values
        )


def is_borrowed(values: Floats) -> bool:
    return isinstance(values, SparseValues) or not values.flags.writeable


def fit_encoding(
    columns: Columns, scale: str | None, listed: Collection[int], like: Encoding | None = None
) -> tuple[Encoding, Floats]:
    """The encoding, and the rows before their scaling, [column][row].

    A sparse table that is not scaled gives `SparseValues`.
    Rows from a larger table take their columns' types from that one's encoding, `like`.
    """
    # Numbers that stay as they are need no copy, which on a large table takes longer than the search.
    values: Any = columns.borrowed() if scale == RAW and not listed else None
    if values is None:
        values = (
            columns.sparse()
            if columns.has_sparse_cells and scale == RAW
            else columns.numbers(1 + (scale != RAW))
        )
    is_sparse, rewritten = isinstance(values, SparseValues), dict[int, Any]()
    times = dict(columns.times)
    categories, levels, spellings = dict[int, list[Cell]](), dict[int, list[Cell]](), dict[int, str]()
    for j in sorted({*listed, *columns.non_numeric}):
        factor, where = columns.factor_as_given(j), columns.describe(j)
        is_declared = j in columns.declared_categorical
        order = spelling = None
        if like:
            order, spelling, is_nominal = like.levels.get(j), like.spellings.get(j), j in like.categories
        elif not (is_nominal := j in listed) and not (order := columns.levels(j)):
            spelling = find_spelling(factor, where, is_declared)
            is_nominal = spelling is None and (is_declared or _is_categorical(factor, where))
        if order:
            levels[j], column = order, factor.lookup(match_exactly(order, factor.values))
        elif is_nominal:
            factor = _as_categories(factor, where)
            categories[j] = factor.values
            column = factor.lookup(range(len(factor.values)), MISSING if scale == RAW else np.nan)
        else:
            if spelling is not None:
                factor, spellings[j] = read_text(factor, spelling, where), spelling
            column, times[j] = _as_numbers(factor, where)
        if is_sparse:
            rewritten[j] = as_sparse_column(column)
        else:
            values[j] = column
    values = values.rewritten(rewritten) if is_sparse else values

    low, high, gaps = Bounds.of(values)
    with np.errstate(over="ignore", invalid="ignore"):
        ranges, ulps = high - low, abs(high) * 2.0**-52
        is_rounding = (ranges <= ROUNDING_ULPS * ulps) & ((ranges < 1) | (ulps > 2))  # integers are exact
    if (too_wide := np.isinf(ranges) | np.isinf(low)).any():
        _refuse_non_finite(values, np.flatnonzero(too_wide), columns, None)
        where = columns.describe(int(too_wide.argmax()))
        raise ValueError(Message("the range of ", where, " would overflow float64"))
    np.copyto(high, low, where=is_rounding)
    times = {j: axis for j, axis in times.items() if axis != NUMBERS and j not in categories}
    encoding = Encoding(scale, categories, low, high, {}, levels, spellings, times, gaps)
    if scale == RAW:  # a gap is information, so a column of one value and gaps is not constant
        marks = gaps & is_rounding
        low[marks], high[marks] = np.minimum(low[marks], 0), np.maximum(high[marks], 1)
        gaps |= encoding.categorical & (low == MISSING)
    return encoding, values


def fit_scaling(encoding: Encoding, values: Floats, columns: Columns) -> None:
    """Completes the encoding, and scales the rows that it was made of."""
    if encoding.scale == "rank":
        for j in np.flatnonzero(encoding.usable & ~encoding.categorical).tolist():
            encoding.ranks[j] = _scaled_ranks(values[j])
    encoding.rescale(values, columns)


def plain_numbers(columns: Columns) -> Floats:
    """The values exactly as given, [column][row], where all must be finite numbers."""
    values = columns.numbers()
    for j in columns.non_numeric:
        values[j], _ = _as_numbers(columns.factor_as_given(j), columns.describe(j))
    suspects = np.flatnonzero(~np.isfinite(values).all(axis=1))
    _refuse_non_finite(values, suspects, columns, "distances need every value")
    return values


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


def _as_categories(factor: Factor, where: Column) -> Factor:
    factor = in_seconds(factor, where)
    for infinity in (math.inf, -math.inf):
        if infinity in factor.values:
            raise ValueError(Message(where, " holds infinity in ", factor.first_row(infinity)))
    return factor


def _as_numbers(factor: Factor, where: Column) -> tuple[Floats, str]:
    """Each row's value, and their axis."""
    text = [value for value in factor.values if isinstance(value, str | bytes)]
    if text:
        word = next((value for value in text if not _reads_as_number(value)), text[0])
        raise ValueError(Message(where, f" must be numeric, but holds {word!r} in ", factor.first_row(word)))
    axis = axis_of(next((value for value in factor.values if value is not None), None))
    numbers = (value if value is None or axis == NUMBERS else seconds_of(value) for value in factor.values)
    try:
        return factor.lookup(numbers), axis
    except OverflowError as error:
        raise ValueError(Message(where, " holds an integer that would overflow float64")) from error


def _refuse_non_finite(
    values: Floats, suspects: Indices, columns: Columns, why_not_missing: str | None
) -> None:
    for j in suspects.tolist():
        if (bad := np.isinf(values[j])).any():
            raise ValueError(Message(columns.describe(j), " holds infinity in ", Row(bad.argmax())))
        if why_not_missing:
            column, row = columns.describe(j), Row(np.isnan(values[j]).argmax())
            raise ValueError(Message(column, " has a missing value (NaN) in ", row, ": ", why_not_missing))
