"""Votes on new rows, by their neighbors among the training rows."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from nbfast._base.arrays import Floats, Indices, Ints
from nbfast._base.threads import Workers
from nbfast._data.columns import Columns
from nbfast._data.encoding import Encoding, Matcher, as_points, match_exactly
from nbfast._data.table import Table
from nbfast._kernels.pairs.index import Index
from nbfast._kernels.tree.build import arrange_queries, build_tree, order_rows
from nbfast._radius.counting import count_in_index
from nbfast._radius.neighborhood import Neighborhood


def class_shares(counts: Ints, class_sizes: Indices, neighborhood: Neighborhood) -> Floats:
    """Each class's share of a row's votes, or of all training rows where it has none."""
    totals = counts.sum(axis=1, keepdims=True)
    empty = totals[:, 0] == 0
    neighborhood.check_empty(int(empty.sum()), len(counts))
    proba = counts / np.maximum(totals, 1)
    proba[empty] = class_sizes / class_sizes.sum()
    return np.asarray(proba)


@dataclass(frozen=True)
class TrainingRows:
    encoding: Encoding
    values: Floats  # encoded, [column][row]
    labels: Ints

    @classmethod
    def of(cls, table: Table, workers: Workers) -> "TrainingRows":
        """With the rows in tree order on all columns, which saves each vote on all of them the sorting.

        Any other order gives the same votes, so a stored one stays valid whatever the kernels become.
        """
        order = order_rows(table.points, table.usable or (0,), workers)
        return cls(table.encoding, table.points.columns.take(order, axis=1), table.labels[order])


class NewRows:
    """Encoded once, to be voted on with any subset of the columns and any radius."""

    def __init__(
        self, training: TrainingRows, columns: Columns, metric: str, match: Matcher = match_exactly
    ) -> None:
        self.labels, self.usable = training.labels, training.encoding.usable
        tables = [training.values, training.encoding.apply(columns, match)]
        self.points, self.queries = as_points(tables, training.encoding.categorical, metric, columns)

    def proba(self, neighborhood: Neighborhood, subset: Sequence[int] | None = None) -> Floats:
        return class_shares(self.counts(neighborhood, subset), np.bincount(self.labels), neighborhood)

    def counts(self, neighborhood: Neighborhood, subset: Sequence[int] | None = None) -> Ints:
        workers, n_classes = neighborhood.workers(), int(self.labels.max()) + 1
        order = np.arange(self.points.n_rows, dtype=np.intc) if subset is None else None
        subset = range(len(self.usable)) if subset is None else subset
        # Constant columns are encoded as zeros, so one of them can stand for an empty subset.
        subset = [j for j in subset if self.usable[j]] or subset[:1]
        tree = build_tree(self.points, subset, workers, order=order)
        index = Index(tree, self.labels, n_classes, neighborhood.rule, workers)
        return count_in_index(index, arrange_queries(self.queries, subset, workers)).in_row_order()
