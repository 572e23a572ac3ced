"""Folds the many columns of a table that is mostly zeros into a few, which show its copies and its lines.

Any few of its own columns would be 0 in nearly every row. Sums of them keep equal rows equal, and keep rows
that lie on a line on one.
"""

import numpy as np

from nbfast._base.arrays import Floats, Indices, evenly_spaced, gather, scattered_rows
from nbfast._data.encoding import Encoding
from nbfast._kernels.sparse._cells import fold_cells
from nbfast._kernels.sparse.values import SparseValues
from nbfast._kinship.copies import MOST_HASHED

FULLEST = 0.2  # the share of the cells that are not 0
SEEN_COLUMNS, SEEN_ROWS = 256, 32


def fold(values: Floats, encoding: Encoding, usable: Indices) -> Floats | None:
    """[sum][row], of these columns. None for a table that needs no folding."""
    n_columns, n_rows = values.shape
    if len(usable) <= MOST_HASHED:
        return None
    seen = usable[evenly_spaced(len(usable), min(len(usable), SEEN_COLUMNS))]
    if np.mean(gather(values, seen, scattered_rows(n_rows, SEEN_ROWS)) != 0) > FULLEST:
        return None
    places, factors, fills = np.zeros(n_columns, np.intc), np.zeros(n_columns), np.zeros(n_columns)
    places[usable], low, high = (
        np.arange(len(usable)) % MOST_HASHED,
        encoding.low[usable],
        encoding.high[usable],
    )
    sizes = np.maximum(abs(low), abs(high))
    factors[usable] = (1 + np.arange(len(usable)) * np.sqrt(2) % 1) / np.maximum(sizes, 1e-300)
    fills[usable] = -sizes
    sums = np.zeros((n_rows, MOST_HASHED))
    if isinstance(values, SparseValues):
        fold_cells(
            values.matrix.indptr, values.matrix.indices, values.matrix.data, places, factors, fills, sums
        )
        return sums.T
    for place in range(MOST_HASHED):
        cells = values[own := usable[place::MOST_HASHED]]
        sums[:, place] = factors[own] @ np.where(np.isnan(cells), fills[own, None], cells)
    return sums.T
