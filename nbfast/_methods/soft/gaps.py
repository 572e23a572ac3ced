"""Where a missing number lies: amid its column, or apart from it if being missing tells of the class."""

import numpy as np

from nbfast._base.arrays import Floats, Ints
from nbfast._methods.soft.alone import chi_square_tail

LEVEL = 0.001  # of the test whether a column's gaps depend on the class
TIMES = 3  # the chi-square of the column's values


def find_fills(values: Floats, labels: Ints) -> Floats:
    """A value for the gaps of each column of values[column][row]."""
    ordered = np.sort(values, axis=1)
    n_known = (ordered == ordered).sum(axis=1)

    def quantile(share: float) -> Floats:
        places = np.minimum(share * n_known, n_known - 1).astype(np.intp)
        return np.asarray(np.nan_to_num(ordered[np.arange(len(ordered)), places]))

    medians = quantile(0.5)
    if n_known.min() == len(labels):
        return medians
    order, sizes = np.argsort(labels, kind="stable"), np.bincount(labels)
    sizes, values = sizes[sizes > 0], values[:, order]

    def by_class(cells: Floats) -> Floats:
        return np.asarray(np.add.reduceat(cells, sizes.cumsum() - sizes, axis=1, dtype=np.float64))

    rates, n_gaps = 1 - n_known[:, None] / len(labels), by_class(values != values)
    excess, whole_range = n_gaps / sizes - rates, quantile(1) - quantile(0)
    chi_squares = (excess**2 / np.maximum(rates * (1 - rates), 1e-12)) @ sizes
    p_values = np.array([chi_square_tail(statistic, len(sizes) - 1) for statistic in chi_squares.tolist()])
    # A place apart squeezes the values together, so the gaps must tell far more than a median test of those.
    sides = by_class(np.nan_to_num(np.sign(values - medians[:, None])))
    of_values = (sides**2 / np.maximum(sizes - n_gaps, 1)).sum(axis=1)
    of_values -= sides.sum(axis=1) ** 2 / np.maximum(n_known, 1)
    tells = ((p_values < LEVEL) & (chi_squares > TIMES * of_values)) | (whole_range == 0)

    # On the side of the classes that have the most gaps, and as far out as the column is wide.
    bulk = quantile(0.9) - quantile(0.1)
    width = np.where(bulk > 0, bulk, np.where(whole_range > 0, whole_range, np.maximum(abs(medians), 1)))
    with np.errstate(over="ignore"):
        lie_above = (sides * excess).sum(axis=1) >= -1e-9
        apart = np.where(lie_above, quantile(0.99) + width, quantile(0.01) - width)
        return np.where(tells & (n_known < len(labels)) & np.isfinite(4 * apart), apart, medians)
