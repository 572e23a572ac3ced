"""Neighborhood rough sets: which rows certainly, and which possibly, belong to each class."""

from dataclasses import dataclass
from numbers import Real

import numpy as np

from nbfast._base.arrays import Bools, Labels, LabelsLike, TableLike
from nbfast._base.checks import ColumnList, check_number
from nbfast._base.docstrings import with_options_of
from nbfast._radius.counting import count_subset
from nbfast._radius.neighborhood import Neighborhood


@dataclass(frozen=True, eq=False)
class Approximations:
    """Which rows certainly, and which possibly, belong to each class.

    Attributes
    ----------
    classes
        Sorted.
    lower, upper, boundary
        A row for each row of X, and a column for each class. The boundary is the upper without the lower.
    positive_region, dependency
        The rows in some class's lower approximation, and their share.
    """

    classes: Labels
    lower: Bools
    upper: Bools
    boundary: Bools
    positive_region: Bools
    dependency: float


@with_options_of(Neighborhood)
def approximations(
    X: TableLike,
    y: LabelsLike,
    *,
    beta: float = 1.0,
    radius: float | None = None,
    relative_radius: float | None = None,
    metric: str = "euclidean",
    scale: str | None = "minmax",
    categorical_features: ColumnList | None = None,
    n_jobs: int | None = -1,
) -> Approximations:
    """The lower and upper approximation of each class, with variable precision `beta`.

    Parameters
    ----------
    beta
        Above 0.5 and at most 1. A row is in a class's lower approximation when the class holds at least
        `beta` of its neighborhood, the row included, and in the upper one when it holds over 1 - `beta`.
    """
    neighborhood = Neighborhood.of(locals())
    if isinstance(beta, Real) and not 0.5 < beta <= 1:
        raise ValueError(f"beta must be above 0.5 and at most 1, not {beta}")
    beta, table = check_number("beta", beta), neighborhood.read(X, y)
    counts = count_subset(table, neighborhood.rule, table.usable, neighborhood.workers()).in_row_order()
    counts[np.arange(table.n_rows), table.labels] += 1
    totals = counts.sum(axis=1, keepdims=True)
    lower = counts / totals >= beta
    # Through the other classes' share: 1 - 0.9 rounds to less than 0.1, while 9 / 10 is exactly 0.9.
    upper = (totals - counts) / totals < beta
    positive = lower.any(axis=1)
    return Approximations(table.classes, lower, upper, upper & ~lower, positive, float(positive.mean()))
