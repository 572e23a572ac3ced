"""Neighbor counts, leave-one-out votes, their score and their rough sets, on all columns of a table."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Unpack

import numpy as np

from nbfast._base.arrays import Bools, Floats, Ints, Labels, LabelsLike, Longs, TableLike
from nbfast._base.checks import check_flag
from nbfast._base.keywords import NeighborhoodKeywords, RadiusKeywords, ScoringKeywords
from nbfast._base.options import public, takes
from nbfast._base.workers import Threads
from nbfast._methods.radius.counting import count_subset
from nbfast._methods.radius.diagnosis import diagnose_totals, warn
from nbfast._methods.radius.engine import Engine
from nbfast._methods.radius.neighborhood import Neighborhood
from nbfast._methods.radius.scoring import Scoring, check_beta
from nbfast._tables.table import Input
from nbfast._targets.classes.target import Classes


@public()
@dataclass(frozen=True, eq=False)
class Votes:
    """The vote on each row by its neighbors, the row itself left out.

    Attributes
    ----------
    classes
        Sorted; the columns of `counts` and `proba`.
    counts, proba
        Each row's neighbors in each class, and their shares.
    labels
        The predicted label of each row.
    empty
        True for a row with no neighbor within the radius, whatever `on_empty` did about it.
    """

    classes: Labels
    counts: Longs
    proba: Floats
    labels: Labels
    empty: Bools


@public()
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


@takes(Neighborhood, Input, Threads)
def neighbor_counts(
    X: TableLike, y: LabelsLike, *, include_self: bool = False, **options: Unpack[RadiusKeywords]
) -> Longs:
    """How many neighbors each row has in each class, with the classes in sorted order.

    Parameters
    ----------
    include_self
        Whether a row counts as its own neighbor.
    """
    return _count(X, y, check_flag("include_self", include_self), options)[1].astype(np.int64)


def _count(
    X: TableLike, y: LabelsLike, include_self: bool, options: Mapping[str, Any]
) -> tuple[Classes, Ints]:
    neighborhood = Neighborhood.of(options)
    table, workers = neighborhood.read(X, y, options)
    counts = count_subset(table, neighborhood.rule, table.usable, workers).in_row_order()
    counts[np.arange(table.n_rows), table.classes.labels] += include_self
    return table.classes, counts


@takes(Neighborhood, Input, Threads)
def leave_one_out(X: TableLike, y: LabelsLike, **options: Unpack[NeighborhoodKeywords]) -> Votes:
    """Classify each row by the votes of its neighbors among the other rows."""
    neighborhood = Neighborhood.of(options)
    (table, workers), rule = neighborhood.read(X, y, options), neighborhood.rule
    counts = count_subset(table, replace(rule, reach_nearest=False), table.usable, workers).in_row_order()
    totals = counts.sum(axis=1)
    if rule.reach_nearest and not totals.all():
        counts = count_subset(table, rule, table.usable, workers).in_row_order()
    classes, proba = table.classes.names, neighborhood.class_shares(counts, table.target.shares(None))
    warn(diagnose_totals(table, rule, totals, workers))
    return Votes(classes, counts.astype(np.int64), proba, classes[proba.argmax(axis=1)], totals == 0)


@takes(Scoring, Input, Threads)
def neighborhood_score(X: TableLike, y: LabelsLike, **options: Unpack[ScoringKeywords]) -> float:
    """The criterion's value on all columns of X."""
    scoring = Scoring.of(options)
    table, workers = scoring.read(X, y, options)
    engine = Engine(table, scoring, workers)
    warn(engine.diagnose(table.usable))
    return engine.score(table.usable)


@takes(Neighborhood, Input, Threads)
def approximations(
    X: TableLike, y: LabelsLike, *, beta: float = 1.0, **options: Unpack[RadiusKeywords]
) -> Approximations:
    """The lower and upper approximation of each class, with variable precision `beta`.

    Parameters
    ----------
    beta
        Above 0.5 and at most 1. A row is in a class's lower approximation when the class holds at least
        `beta` of its neighborhood, the row included, and in the upper one when it holds over 1 - `beta`.
    """
    beta = check_beta("beta", beta)
    target, counts = _count(X, y, True, options)
    totals = counts.sum(axis=1, keepdims=True)
    lower = counts / totals >= beta
    # Through the other classes' share: 1 - 0.9 rounds to less than 0.1, while 9 / 10 is exactly 0.9.
    upper = (totals - counts) / totals < beta
    positive = lower.any(axis=1)
    return Approximations(target.names, lower, upper, upper & ~lower, positive, float(positive.mean()))
