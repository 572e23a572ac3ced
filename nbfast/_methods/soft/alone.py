"""Tests each column for a link with the classes on its own, by a chi-square."""

import math
from collections.abc import Sequence

import numpy as np

from nbfast._base.arrays import Floats
from nbfast._kernels.soft.block import Block


def p_values_alone(blocks: Sequence[Block], columns: Sequence[int]) -> list[float]:
    """Of a number, that its mean differs between the classes. Of a category, that its frequencies do."""
    labels = np.tile(blocks[0].class_ends.searchsorted(np.arange(blocks[0].n_rows), "right"), len(blocks))
    sizes, labels = np.unique(labels, return_inverse=True, return_counts=True)[:0:-1]
    found = []
    for j in columns:
        parts = [block.values[:, j].ravel()[: block.n_rows] for block in blocks]
        column = np.concatenate(parts, dtype=np.float64)
        if blocks[0].caps[j] == np.inf:
            sums = np.bincount(labels, column - column.mean())
            found.append(chi_square_tail((sums**2 / sizes).sum() / (column.var() + 1e-12), len(sizes) - 1))
        else:
            _, codes, times = np.unique(column, return_inverse=True, return_counts=True)
            cells, counts = np.unique(codes * len(sizes) + labels, return_counts=True)
            expected: Floats = times[cells // len(sizes)] * sizes[cells % len(sizes)] / len(labels)
            statistic = (counts**2 / expected).sum() - len(labels)
            found.append(chi_square_tail(statistic, (len(times) - 1) * (len(sizes) - 1)))
    return found


def chi_square_tail(statistic: float, freedom: int) -> float:
    """After Wilson and Hilferty, since SciPy takes longer to import than a short search takes."""
    if freedom <= 1:
        return math.erfc(math.sqrt(max(statistic, 0) / 2)) if freedom else 1.0
    variance = 2 / (9 * freedom)
    return math.erfc(((max(statistic, 0) / freedom) ** (1 / 3) - 1 + variance) / math.sqrt(2 * variance)) / 2
