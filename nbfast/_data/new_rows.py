"""Rows for a fitted model: which of their values tell it nothing, and which columns cannot be meant."""

import numpy as np

from nbfast._base.arrays import Bools, Floats
from nbfast._base.messages import Message
from nbfast._data.columns import Columns
from nbfast._data.encoding import MISSING, Encoding
from nbfast._data.matching import match_loosely

FEWEST_ROWS = 20  # with fewer, a column may be all strange by chance
# A column is in another unit if so large a share of its values lie so many old ranges outside the old one,
# and all together span so many.
FAR_SHARE, FAR, WIDER = 0.25, 2, 10
NARROWER = 30  # or if many values all lie outside it, in so small a part of its width


def encode_new_rows(encoding: Encoding, columns: Columns, refuse: bool) -> tuple[Floats, Bools]:
    """The encoded values, and where they are of a kind that `fit` never met. Both are [column][row]."""
    values, unseen = encoding.read(columns, match_loosely)
    missing = np.isnan(values) | (encoding.categorical[:, None] & (values == MISSING))
    unknown = np.zeros(values.shape, bool)
    for j, rows in unseen.items():
        missing[j, rows], unknown[j, rows] = False, True
    if refuse and columns.n_rows >= FEWEST_ROWS:
        for j in np.flatnonzero(encoding.usable).tolist():
            if fault := _find_fault(encoding, j, values[j], missing[j], unknown[j]):
                raise ValueError(Message(columns.describe(j), fault))
    encoding.warn_of_unseen(columns, unseen)
    encoding.rescale(values, columns)
    if encoding.gaps is None:  # an earlier release fitted it, and gave such values no special treatment
        return values, np.zeros(values.shape, bool)
    return values, (unknown | (missing & ~encoding.gaps[:, None])) & encoding.usable[:, None]


def _find_fault(encoding: Encoding, j: int, values: Floats, missing: Bools, unseen: Bools) -> str | None:
    every_row = f"in all {len(values):,} rows"
    if missing.all() and encoding.gaps is not None and not encoding.gaps[j]:
        return f" is missing {every_row}, but had no gap in fit; supply it, or fit a model without it"
    if unseen.sum() >= FEWEST_ROWS and (missing | unseen).all():
        known = ", ".join(map(repr, (encoding.categories | encoding.levels)[j][:5]))
        return f" has only values that fit never saw; spell them as fit had them, such as {known}"
    low, high, numbers = encoding.low[j], encoding.high[j], values[np.isfinite(values)]
    if j in encoding.categories or j in (encoding.times or ()) or len(numbers) < FEWEST_ROWS:
        return None
    lowest, highest = numbers.min(), numbers.max()
    with np.errstate(over="ignore"):
        is_wider = max(highest, high) - min(lowest, low) >= WIDER * (high - low)
        reach = FAR * (high - low)
        is_wider &= np.mean((numbers < low - reach) | (numbers > high + reach)) >= FAR_SHARE
        is_narrower = (highest < low or high < lowest) and NARROWER * (highest - lowest) <= high - low
        if is_wider or (is_narrower and len(np.unique(numbers)) >= FEWEST_ROWS / 2):
            ranges = f"from {lowest:g} to {highest:g}, but in fit from {low:g} to {high:g}"
            return f" runs {ranges}; convert it to the unit of fit, or fit on rows like these"
    return None
