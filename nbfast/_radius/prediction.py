"""Votes on new rows, by their neighbors among the training rows."""

from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from nbfast._base.arrays import Floats, Indices, Ints
from nbfast._base.threads import Workers
from nbfast._data.columns import Columns
from nbfast._data.encoding import Encoding
from nbfast._data.points import Bounds, as_points
from nbfast._data.table import Table
from nbfast._kernels.pairs.index import Index, Rule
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
    """What it works out for one prediction, it keeps for the next. Threads may race to, and get the same."""

    encoding: Encoding
    values: Floats  # encoded, [column][row]
    labels: Ints
    indexes: dict[tuple[bool, int], Index] = field(default_factory=dict)  # on all columns

    @classmethod
    def of(cls, table: Table, workers: Workers) -> "TrainingRows":
        """With the rows in tree order on all columns, which saves each vote on all of them the sorting.

        Any other order gives the same votes, so a stored one stays valid whatever the kernels become.
        """
        order = order_rows(table.points, table.usable or (0,), workers)
        return cls(table.encoding, table.points.columns.take(order, axis=1), table.labels[order])

    @cached_property
    def bounds(self) -> Bounds:
        return Bounds.of(self.values)

    @cached_property
    def class_sizes(self) -> Indices:
        return np.bincount(self.labels)


class NewRows:
    """Encoded once, to be voted on with any subset of the columns and any radius."""

    def __init__(
        self, training: TrainingRows, columns: Columns, metric: str, values: Floats | None = None
    ) -> None:
        """`values` are the columns' encoded ones, if those are at hand."""
        self.training, encoding = training, training.encoding
        tables = [training.values, encoding.apply(columns) if values is None else values]
        self.points, self.queries = as_points(tables, encoding.categorical, metric, columns, training.bounds)

    def proba(self, neighborhood: Neighborhood, subset: Sequence[int] | None = None) -> Floats:
        return class_shares(self.counts(neighborhood, subset), self.training.class_sizes, neighborhood)

    def counts(self, neighborhood: Neighborhood, subset: Sequence[int] | None = None) -> Ints:
        rule, workers, usable = neighborhood.rule, neighborhood.workers(), self.training.encoding.usable
        given = range(len(usable)) if subset is None else subset
        # Constant columns are encoded as zeros, so one of them can stand for an empty subset.
        columns = [j for j in given if usable[j]] or [given[0]]
        if subset is not None:
            index = self._build_index(columns, rule, workers, None)
        else:
            kept, key = self.training.indexes, (rule.relative, rule.metric)
            if key not in kept:
                kept[key] = self._build_index(
                    columns, rule, workers, np.arange(self.points.n_rows, dtype=np.intc)
                )
            index = copy(kept[key])
            # These new rows may have gaps, or wild values, where the first had none.
            index.tree = replace(index.tree, points=self.points)
            index.rule, index.workers = rule, workers
        return count_in_index(index, arrange_queries(self.queries, columns, workers)).in_row_order()

    def _build_index(self, columns: list[int], rule: Rule, workers: Workers, order: Ints | None) -> Index:
        tree = build_tree(self.points, columns, workers, order=order)
        return Index(tree, self.training.labels, len(self.training.class_sizes), rule, workers)
