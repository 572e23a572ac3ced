"""Votes on new rows, by their neighbors among the training rows."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from nbfast._arrays import Floats, Indices, Ints
from nbfast._columns import Columns
from nbfast._counting import Counts, count_in_index
from nbfast._encoding import Encoding, as_points
from nbfast._judge import refuse_empty
from nbfast._kernels.index import Index, Rule
from nbfast._kernels.threads import Workers
from nbfast._kernels.tree import arrange_queries, build_tree, order_rows
from nbfast._table import Table
from nbfast._voting import shares, winners


@dataclass(frozen=True)
class Electorate:
    """The training rows."""

    encoding: Encoding
    values: Floats  # encoded, [column][row]
    labels: Ints

    @classmethod
    def of(cls, table: Table, workers: Workers) -> "Electorate":
        """With the rows in tree order on all columns, which saves each vote on all of them the sorting.

        Any other order gives the same votes, so a stored one stays valid whatever the kernels become.
        """
        order = order_rows(table.points, table.usable or (0,), workers)
        return cls(table.encoding, table.points.columns.take(order, axis=1), table.labels[order])


class Ballot:
    """New rows, encoded once, to be voted on with any subset of the columns."""

    def __init__(
        self, electorate: Electorate, columns: Columns, rule: Rule, on_empty: str, workers: Workers
    ) -> None:
        self.labels, self.rule, self.on_empty, self.workers = electorate.labels, rule, on_empty, workers
        self.class_sizes: Indices = np.bincount(electorate.labels)
        encoding = electorate.encoding
        self.usable = encoding.usable
        tables = [electorate.values, encoding.apply(columns)]
        self.points, self.queries = as_points(tables, encoding.categorical, rule.metric, columns)

    def proba(self, subset: Sequence[int] | None = None) -> Floats:
        return shares(self._count(subset).in_row_order(), self.class_sizes)

    def winners(self) -> Ints:
        return winners(self._count(None), self.class_sizes)

    def _count(self, subset: Sequence[int] | None) -> Counts:
        in_order = subset is None
        subset = range(len(self.usable)) if subset is None else subset
        # Constant columns are encoded as zeros, so one of them can stand for an empty subset.
        subset = [j for j in subset if self.usable[j]] or subset[:1]
        with self.workers as workers:
            rows = np.arange(self.points.n_rows, dtype=np.intc)
            order = rows if in_order else order_rows(self.points, subset, workers)
            tree = build_tree(self.points, order, subset, (), workers)
            index = Index(tree, self.labels, len(self.class_sizes), self.rule, workers)
            counts = count_in_index(index, arrange_queries(self.queries, subset, workers))
        if self.on_empty == "error":
            refuse_empty(int((~counts.in_row_order().any(axis=1)).sum()), self.queries.n_rows)
        return counts
