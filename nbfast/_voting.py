"""Neighbor counts, leave-one-out votes and their score, on all attributes of a labelled table."""

from dataclasses import dataclass, replace

import numpy as np

from nbfast._base.arrays import Bools, Floats, Labels, LabelsLike, Longs, TableLike
from nbfast._base.checks import ColumnList, check_flag
from nbfast._base.docstrings import with_options_of
from nbfast._radius.counting import count_subset
from nbfast._radius.criteria import Criterion
from nbfast._radius.diagnosis import diagnose_totals, warn
from nbfast._radius.neighborhood import Neighborhood
from nbfast._radius.prediction import class_shares
from nbfast._selection.options import Options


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


@with_options_of(Neighborhood)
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
    """How many neighbors each row has in each class, with the classes in sorted order.

    Parameters
    ----------
    include_self
        Whether a row counts as its own neighbor.
    """
    neighborhood = Neighborhood.of(locals())
    include_self = check_flag("include_self", include_self)
    table = neighborhood.read(X, y)
    counts = count_subset(table, neighborhood.rule, table.usable, neighborhood.workers()).in_row_order()
    counts[np.arange(table.n_rows), table.labels] += include_self
    return counts.astype(np.int64)


@with_options_of(Neighborhood)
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
    neighborhood = Neighborhood.of(locals())
    table, rule, workers = neighborhood.read(X, y), neighborhood.rule, neighborhood.workers()
    counts = count_subset(table, replace(rule, reach_nearest=False), table.usable, workers).in_row_order()
    totals = counts.sum(axis=1)
    if rule.reach_nearest and not totals.all():
        counts = count_subset(table, rule, table.usable, workers).in_row_order()
    proba = class_shares(counts, table.class_sizes, neighborhood)
    warn(diagnose_totals(table, rule, totals, workers))
    labels = table.classes[proba.argmax(axis=1)]
    return Votes(table.classes, counts.astype(np.int64), proba, labels, totals == 0)


@with_options_of(Options)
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
    options = Options.of(locals())
    engine = options.engine(options.read(X, y))
    warn(engine.diagnose(engine.table.usable))
    return engine.score(engine.table.usable)
