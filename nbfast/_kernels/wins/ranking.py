"""Counts the wins by sorting."""

import numpy as np

from nbfast._base.arrays import Indices, Ints, Longs
from nbfast._kernels import dispatch

MOST_VOTES_IN_32_BITS = 46_000  # under the root of 2**31
CACHED_KEYS = 2**16


def count_wins(counts: Ints, totals: Ints, labels: Ints, sizes: Indices) -> Longs:
    """Each class's wins over the others, by candidate. `labels` has a row for all candidates, or for each."""
    n_rows = totals.shape[1]
    n_ranked = 1 if len(sizes) == 2 else len(sizes)  # two classes have the same pairs
    wins = np.empty((len(counts), n_ranked), np.longlong)
    most_votes = max(totals.max(), n_rows if totals.min() == 0 else 0)  # all rows vote where none is near
    shape = min(wins.size, max(1, CACHED_KEYS // n_rows)), n_rows
    keys = np.empty(shape, np.uintc if most_votes <= MOST_VOTES_IN_32_BITS else np.ulonglong)
    for first in range(0, wins.size, len(keys)):
        part = keys[: wins.size - first]
        dispatch.wins.fill_keys(counts, totals, labels, sizes, n_ranked, first, part)
        part.sort()
        dispatch.wins.read_wins(part, wins.ravel()[first:])
    return wins
