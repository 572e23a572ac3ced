"""Encoded columns as the kernels take them."""

import math
from typing import NamedTuple

import numpy as np

from nbfast._base.arrays import Bools, Floats, gather
from nbfast._base.messages import Message
from nbfast._data.columns import Columns
from nbfast._kernels.sparse.values import SparseValues
from nbfast._kernels.tree._bounds import find_bounds
from nbfast._kernels.tree.build import Points

MOST_BITS = 400  # in the unit of a float32 copy, so that its square is a float64


class Bounds(NamedTuple):
    """Of each column of a table."""

    low: Floats
    high: Floats
    has_missing: Bools

    @classmethod
    def of(cls, values: Floats) -> "Bounds":
        """A column with no value has NaN for both."""
        if isinstance(values, SparseValues):
            bounds = values.summary.bounds
        else:
            bounds = np.array([[np.inf], [-np.inf], [0]]).repeat(len(values), axis=1)
            find_bounds(values, bounds)
        low, high = np.where(bounds[0] > bounds[1], np.nan, bounds[:2])
        return cls(low, high, np.isnan(bounds[2]))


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
    n_columns, n_rows = tables[0].shape
    origins = np.sort(gather(tables[0], np.arange(n_columns), np.array([0, n_rows // 2, n_rows - 1])))[:, 1]
    origins = np.where(categorical, 0, np.where(np.isnan(origins), first.low, origins))
    # A cap is in the table's own unit. Where new rows may bring one, the table lies in [0, 1].
    exponent = 0 if categorical.any() else math.frexp((first.high - first.low).max())[1]
    unit = 1.0 if abs(exponent) < 10 else 2.0 ** -min(max(exponent, -MOST_BITS), MOST_BITS)
    return [Points(values, caps, origins, high - low, unit) for values in tables]
