"""Neighbor counts, leave-one-out votes and their score, on all attributes of a labelled table."""

from dataclasses import dataclass, replace

import numpy as np

from nbfast._arrays import Bools, Floats, Indices, Ints, Labels, LabelsLike, Longs, TableLike
from nbfast._counting import Counts, count_subset
from nbfast._criteria import Criterion
from nbfast._diagnosis import diagnose, warn
from nbfast._judge import occupancy, refuse_empty
from nbfast._kernels._votes import elect
from nbfast._options import ColumnList, check_flag, make_rule, make_workers
from nbfast._scorer import SubsetScorer
from nbfast._table import read_table


@dataclass(frozen=True, eq=False)
class Votes:
    """The vote on each row by its neighbors, the row itself left out."""

    classes: Labels  # sorted; the columns of `counts` and `proba`
    counts: Longs
    proba: Floats
    labels: Labels  # the predicted ones
    empty: Bools  # no neighbor within the radius, whatever `on_empty` did about it


def shares(counts: Ints, class_sizes: Indices) -> Floats:
    """Each class's share of a row's votes, or of all training rows where it has none."""
    totals = counts.sum(axis=1, keepdims=True)
    proba = counts / np.maximum(totals, 1)
    proba[totals[:, 0] == 0] = class_sizes / class_sizes.sum()
    return np.asarray(proba)


def winners(counts: Counts, class_sizes: Indices) -> Ints:
    """The predicted class indices, in row order."""
    rows = counts.rows[0]
    elected: Ints = np.empty_like(rows)
    elected[rows] = elect(counts.by_class, len(rows), int(class_sizes.argmax()))[0]
    return elected


def neighbor_counts(
    X: TableLike,
    y: LabelsLike,
    *,
    include_self: bool = False,
    radius: float | None = None,
    relative_radius: float | None = None,
    metric: str = "euclidean",
    scale: str | None = "minmax",
    categorical_features: ColumnList | None = None,
    n_jobs: int | None = -1,
) -> Longs:
    """How many neighbors each row has in each class, with the classes in sorted order."""
    include_self = check_flag("include_self", include_self)
    rule, workers = make_rule(radius, relative_radius, metric), make_workers(n_jobs)
    table = read_table(X, y, rule.metric, scale, categorical_features)
    counts = count_subset(table, rule, table.usable, workers).in_row_order().astype(np.int64)
    counts[np.arange(table.n_rows), table.labels] += include_self
    return counts


def leave_one_out(
    X: TableLike,
    y: LabelsLike,
    *,
    on_empty: str = "prior",
    radius: float | None = None,
    relative_radius: float | None = None,
    metric: str = "euclidean",
    scale: str | None = "minmax",
    categorical_features: ColumnList | None = None,
    n_jobs: int | None = -1,
) -> Votes:
    """Classify each row by the votes of its neighbors among the other rows."""
    rule, workers = make_rule(radius, relative_radius, metric, on_empty), make_workers(n_jobs)
    table = read_table(X, y, rule.metric, scale, categorical_features)
    counted = count_subset(table, replace(rule, reach_nearest=False), table.usable, workers)
    totals = counted.in_row_order().sum(axis=1)
    empty = totals == 0
    if on_empty == "error":
        refuse_empty(int(empty.sum()), table.n_rows)
    empty_share, crowded_share = map(float, occupancy(totals, table.n_rows))
    warn(diagnose(table, rule, table.usable, empty_share, crowded_share, workers))
    if rule.reach_nearest and empty.any():
        counted = count_subset(table, rule, table.usable, workers)
    counts = counted.in_row_order()
    labels = table.classes[winners(counted, table.class_sizes)]
    return Votes(table.classes, counts.astype(np.int64), shares(counts, table.class_sizes), labels, empty)


def neighborhood_score(
    X: TableLike,
    y: LabelsLike,
    *,
    criterion: Criterion = "auc",
    on_empty: str = "prior",
    radius: float | None = None,
    relative_radius: float | None = None,
    metric: str = "euclidean",
    scale: str | None = "minmax",
    categorical_features: ColumnList | None = None,
    n_jobs: int | None = -1,
) -> float:
    """The criterion's value on all attributes of X."""
    scorer = SubsetScorer(
        X,
        y,
        criterion=criterion,
        on_empty=on_empty,
        radius=radius,
        relative_radius=relative_radius,
        metric=metric,
        scale=scale,
        categorical_features=categorical_features,
        n_jobs=n_jobs,
    )
    everything = scorer._judge.table.usable
    warn(scorer._diagnose(everything))
    return scorer.score(everything)
