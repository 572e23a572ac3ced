"""Rows for a fitted model: which of their values tell it nothing, and which lie beyond those of `fit`."""

from typing import NamedTuple

import numpy as np

from nbfast._base.arrays import Bools, Floats
from nbfast._base.messages import Message, each_of, warn_of_data
from nbfast._data.columns import Columns
from nbfast._data.encoding import MISSING, Encoding
from nbfast._data.matching import match_loosely

N_IN_TAIL = 9
# These two only settle what the warning names. An ordinary row may lie a little outside a column's range.
FAR = 0.5  # of that range
FEWEST_OUTSIDE = 3  # rows, if they are not far


class NewValues(NamedTuple):
    encoded: Floats  # [column][row]
    unknown: Bools  # likewise: a category that `fit` never saw, or a gap in a column that had none
    overshoots: Floats  # likewise: how far a value lies outside its column's usual range, in such ranges


def encode_new_rows(encoding: Encoding, columns: Columns, usual_ranges: Floats) -> NewValues:
    """Each row on its own. One warning names the columns that are unlike those of `fit`."""
    values, unseen = encoding.read(columns, match_loosely)
    unknown = np.isnan(values) | (encoding.categorical[:, None] & (values == MISSING))
    # The first release kept no record of gaps.
    unknown &= False if encoding.gaps is None else (encoding.usable & ~encoding.gaps)[:, None]
    overshoots = _find_overshoots(encoding, values, usual_ranges)
    findings = [
        encoding.describe_unseen(columns, unseen),
        _describe_gaps(columns, unknown, unseen),
        _describe_overshoots(encoding, columns, values, overshoots, usual_ranges),
    ]
    encoding.rescale(values, columns)
    if parts := [part for finding in findings if finding for part in (finding, ". ")]:
        warn_of_data(*parts, "Such rows get less certain answers")
    for j, rows in unseen.items():
        unknown[j, rows] = encoding.gaps is not None
    return NewValues(values, unknown, overshoots)


def find_usual_ranges(values: Floats) -> Floats:
    """[column][low or high], of values[column][row]: where an ordinary new value may lie.

    The most extreme value may be an error, so the next one is the end. A long tail reaches on past that, by
    as much as its last few values lie farther apart than evenly spread ones might.
    """
    ordered, last = np.sort(values, axis=1), np.maximum((values == values).sum(axis=1, keepdims=True) - 1, 0)
    places = np.minimum([0, 1, N_IN_TAIL], last // 2)
    lows, highs = (np.take_along_axis(ordered, at, axis=1).T for at in (places, last - places))
    with np.errstate(over="ignore", invalid="ignore"):
        if_even = (highs[1] - lows[1]) * (2 * N_IN_TAIL / (last[:, 0] + 1))
        below, above = np.maximum([lows[2] - lows[1] - if_even, highs[1] - highs[2] - if_even], 0)
        ranges = np.column_stack([lows[1] - below, highs[1] + above])
    is_sound = (lows[1] < highs[1]) & np.isfinite(ranges).all(axis=1)
    return np.where(is_sound[:, None], ranges, np.column_stack([lows[0], highs[0]]))


def _find_overshoots(encoding: Encoding, values: Floats, usual_ranges: Floats) -> Floats:
    low, high = usual_ranges.T[:, :, None]
    with np.errstate(over="ignore", invalid="ignore"):
        ranges = np.where((low < high) & ~encoding.categorical[:, None], high - low, np.nan)
        return np.asarray(np.fmax(np.maximum(low - values, values - high) / ranges, 0))


def _describe_gaps(columns: Columns, unknown: Bools, unseen: dict[int, Bools]) -> Message | None:
    mostly_missing = np.flatnonzero(unknown.mean(axis=1) > 0.5).tolist()
    if named := [columns.describe(j) for j in mostly_missing if j not in unseen]:
        return Message(each_of(named), " is missing in most rows, but was never missing in fit")
    return None


def _describe_overshoots(
    encoding: Encoding, columns: Columns, values: Floats, overshoots: Floats, usual_ranges: Floats
) -> Message | None:
    n_outside, farthest = np.count_nonzero(overshoots, axis=1), overshoots.max(axis=1)
    is_named = (farthest > FAR) | (n_outside >= max(FEWEST_OUTSIDE, columns.n_rows / 2))
    if not (named := [j for j in np.argsort(-farthest, kind="stable").tolist() if is_named[j]]):
        return None
    found = Message(each_of(list(map(columns.describe, named))), " has values outside its range in fit")
    if (j := named[0]) in (encoding.times or ()):
        return found
    value, which = values[j, overshoots[j].argmax()], "; in the first" * (len(named) > 1)
    low, high = usual_ranges[j].clip(encoding.low[j], encoding.high[j])
    return Message(found, f"{which}: {value:g}, where fit had about {low:g} to {high:g}")
