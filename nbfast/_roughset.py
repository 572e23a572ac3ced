"""Neighborhood rough sets: which rows certainly, and which possibly, belong to each class."""

from dataclasses import dataclass
from numbers import Real

import numpy as np

from nbfast._arrays import Bools, Labels, LabelsLike, TableLike
from nbfast._counting import count_subset
from nbfast._options import ColumnList, check_number, make_rule, make_workers
from nbfast._table import read_table


@dataclass(frozen=True, eq=False)
class Approximations:
    """`lower`, `upper` and `boundary` have one row for each row of X, and one column for each class."""

    classes: Labels
    lower: Bools
    upper: Bools
    boundary: Bools
    positive_region: Bools  # the rows in some class's lower approximation
    dependency: float  # their share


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

    A row is in a class's lower approximation when the class holds at least `beta` of its neighborhood,
    the row included, and in the upper one when the class holds more than 1 - `beta`.
    """
    if isinstance(beta, Real) and not 0.5 < beta <= 1:
        raise ValueError(f"beta must be above 0.5 and at most 1, not {beta}")
    beta = check_number("beta", beta)
    rule, workers = make_rule(radius, relative_radius, metric), make_workers(n_jobs)
    table = read_table(X, y, rule.metric, scale, categorical_features)
    counts = count_subset(table, rule, table.usable, workers).in_row_order()
    counts[np.arange(table.n_rows), table.labels] += 1
    totals = counts.sum(axis=1, keepdims=True)
    lower = counts / totals >= beta
    # Through the other classes' share: 1 - 0.9 rounds to less than 0.1, while 9 / 10 is exactly 0.9.
    upper = (totals - counts) / totals < beta
    positive = lower.any(axis=1)
    return Approximations(table.classes, lower, upper, upper & ~lower, positive, float(positive.mean()))
