"""Tests a column for a link with the strata on its own, by a chi-square."""

import math

import numpy as np

from nbfast._kernels.soft.block import Block


def p_value_alone(block: Block, j: int) -> float:
    """Of a number, that its mean differs between the strata. Of a category, that its frequencies do."""
    strata = block.class_ends.searchsorted(np.arange(block.n_rows), "right")
    _, strata, sizes = np.unique(strata, return_inverse=True, return_counts=True)
    column = block.cells([j])[0].astype(np.float64)
    if block.caps[j] == np.inf:
        sums = np.bincount(strata, column - column.mean())
        return chi_square_tail((sums**2 / sizes).sum() / (column.var() + 1e-12), len(sizes) - 1)
    _, codes, times = np.unique(column, return_inverse=True, return_counts=True)
    cells, counts = np.unique(codes * len(sizes) + strata, return_counts=True)
    expected = times[cells // len(sizes)] * sizes[cells % len(sizes)] / len(strata)
    return chi_square_tail((counts**2 / expected).sum() - len(strata), (len(times) - 1) * (len(sizes) - 1))


def chi_square_tail(statistic: float, freedom: int) -> float:
    """After Wilson and Hilferty, since SciPy takes longer to import than a short search takes."""
    if freedom <= 1:
        return math.erfc(math.sqrt(max(statistic, 0) / 2)) if freedom else 1.0
    variance = 2 / (9 * freedom)
    return math.erfc(((max(statistic, 0) / freedom) ** (1 / 3) - 1 + variance) / math.sqrt(2 * variance)) / 2
