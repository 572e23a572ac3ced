"""Counts the neighbors of many related subsets, each time in the quickest way. All give the same counts."""

import math
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from nbfast._base.arrays import Bools, Indices, Ints, Subset
from nbfast._base.workers import Workers
from nbfast._data.table import Table
from nbfast._kernels.dense.rows import DenseRows
from nbfast._kernels.pairs.index import METRICS, Index, Rule
from nbfast._kernels.tree.build import build_tree, order_rows
from nbfast._methods.radius.counting import (
    Counts,
    count_apart,
    count_columns,
    count_in_index,
    count_subset,
    merged_index,
    new_counts,
    share,
)

BATCH_BYTES = 128 * 2**20
MAX_BATCH = 128  # candidates; in a tree, the state of more would leave the first cache level
CACHED_BYTES = 2**20  # of a dense batch, which may be larger while it stays in the second
MOST_DENSE_ROWS = 600  # with more, a tree prunes enough to pay
DENSE_ROWS_FOR_EACH = 30  # further candidate
MOST_ROWS_UNSORTED = 300  # with more, one column is quicker sorted
FEWEST_ROWS_APART = 3000  # with fewer, a tree for each candidate never pays
CALL_SECONDS, MERGE_SECONDS, TREE_SECONDS = 100e-6, 15e-9, 60e-9  # for a tree: once, a row, a distinct row


class Batch(NamedTuple):
    candidates: Indices
    counts: Counts


def batches(table: Table, candidates: Indices, least_bytes: int = 0) -> list[Indices]:
    """Equal runs of candidates, each small enough to count at once."""
    bytes_each = table.n_rows * (4 * table.target.n_classes + 24)
    most = max(
        1,
        min(MAX_BATCH, BATCH_BYTES // bytes_each),
        least_bytes // (table.n_rows * 4 * (table.target.n_classes + 1)),
    )
    n_batches = -(-len(candidates) // most)
    return [candidates[share(len(candidates), (i, n_batches))] for i in range(n_batches)]


class NeighborCounter:
    """Leave-one-out counts. On a short table every pair is tested.

    On a long one, added candidates share one tree and its sums, or each gets a tree of its own, in which
    equal rows merge and whole boxes fall inside the radius. Which is quicker depends on the data, so both are
    timed on a few rows.
    """

    def __init__(self, table: Table, rule: Rule, workers: Workers) -> None:
        self.table, self.rule, self.workers = table, rule, workers
        # Every further column favors sharing, so from this size of subset on nothing need be timed.
        self.shares_from = math.inf if table.n_rows >= FEWEST_ROWS_APART else 0
        self._kept: tuple[object, Index] | None = None

    def subset(self, subset: Subset) -> Counts:
        if subset and self.tests_every_pair(subset[:-1], 1):
            return self._count_densely(subset[:-1], np.array(subset[-1:]), removes=False)
        return count_subset(self.table, self.rule, subset, self.workers)

    def kinds(self, selected: Subset, candidates: Indices) -> list[Bools | slice]:
        """Which to count together. A category can put every row in reach, and numbers need not pay."""
        if selected and self.rule.needs_near and not self.tests_every_pair(selected, len(candidates)):
            categorical = self.table.points.caps[candidates] == 1
            return [kind for kind in (categorical, ~categorical) if kind.any()]
        return [slice(None)]

    def additions(self, selected: Subset, candidates: Indices) -> Iterator[Batch]:
        table, rule, workers = self.table, self.rule, self.workers
        if self.tests_every_pair(selected, len(candidates)):
            for batch in batches(table, candidates, CACHED_BYTES):
                yield Batch(batch, self._count_densely(selected, batch, removes=False))
            return
        order = order_rows(table.points, selected, workers) if selected else None
        for batch in batches(table, candidates):
            if order is None:
                yield Batch(batch, count_columns(table, rule, batch, workers))
                continue
            together = self._shared_index(selected, batch.tolist(), order)
            subsets = [(*selected, j) for j in batch.tolist()]
            if seconds := self._seconds_apart(together, subsets[0]):
                yield Batch(batch, count_apart(table, rule, subsets, seconds, workers))
            else:
                yield Batch(batch, count_in_index(together))

    def removals(self, selected: Subset, candidates: Indices) -> Iterator[Batch]:
        """Only where it `subtracts`."""
        for batch in batches(self.table, candidates, CACHED_BYTES * len(selected) // MAX_BATCH):
            yield Batch(batch, self._count_densely(selected, batch, removes=True))

    def tests_every_pair(self, shared: Subset, n_candidates: int) -> bool:
        """Without a timing. A tree needs long columns to pay, the more so the more candidates there are."""
        if not shared:
            most_rows = MOST_ROWS_UNSORTED
        elif self.rule.needs_near and len(shared) == 1:
            most_rows = MOST_DENSE_ROWS
        else:
            most_rows = MOST_DENSE_ROWS + DENSE_ROWS_FOR_EACH * n_candidates
        return self.table.n_rows <= min(most_rows, FEWEST_ROWS_APART) and not self.rule.needs_tree

    def subtracts(self, selected: Subset, candidates: Indices) -> bool:
        """Whether taking each candidate out of the shared sums beats counting each subset anew."""
        if METRICS[self.rule.metric] == "chebyshev" or self.rule.needs_tree:
            return False
        if self.tests_every_pair(selected[2:], len(candidates)):
            return True
        if len(selected) <= 2:
            return False
        batch = batches(self.table, candidates)[0]
        together = self.dense.estimate_seconds(self.rule, selected, batch, removes=True)
        return together < self._seconds_alone(selected[1:])

    def kept_index(self, selected: Sequence[int], batch: Sequence[int]) -> Index:
        """The shared index, or that of `selected` alone; kept, for a worker that counts it part by part."""
        key, kept = (tuple(selected), tuple(batch)), self._kept
        if kept is None or kept[0] != key:
            kept = self._kept = key, self._shared_index(selected, batch)
        return kept[1]

    def prefers_apart(self, selected: Sequence[int], batch: Sequence[int]) -> bool:
        if len(selected) + 1 >= self.shares_from:
            return False
        return self._seconds_apart(self.kept_index(selected, batch), (*selected, batch[0])) is not None

    @cached_property
    def dense(self) -> DenseRows:
        return DenseRows(self.table.points, self.table.target.labels, self.workers)

    def _count_densely(self, shared: Subset, batch: Indices, removes: bool) -> Counts:
        counts = new_counts(len(batch), self.table.target.n_classes, self.table.n_rows)
        self.dense.count(self.rule, shared, batch, removes, counts)
        return Counts(counts, self.dense.order[None])

    def _shared_index(
        self, selected: Sequence[int], batch: Sequence[int], order: Ints | None = None
    ) -> Index:
        tree = build_tree(self.table.points, selected, self.workers, batch, order)
        return Index(tree, self.table.target.labels, self.table.target.n_classes, self.rule, self.workers)

    def _seconds_alone(self, subset: Sequence[int]) -> float:
        index = merged_index(self.table, self.rule, subset, self.workers)[0]
        building = self.table.n_rows * MERGE_SECONDS + len(index.tree.order) * TREE_SECONDS
        return CALL_SECONDS + building + index.estimate_seconds()

    def _seconds_apart(self, together: Index, subset: Sequence[int]) -> float | None:
        """What a candidate takes in a tree of its own, or None if sharing is quicker."""
        if len(subset) >= self.shares_from:
            return None
        shared = together.estimate_seconds()
        if shared > 2 * (CALL_SECONDS + self.table.n_rows * MERGE_SECONDS):
            apart = self._seconds_alone(subset)
            if apart < shared:
                return apart
            if apart < 1.5 * shared:
                return None
        self.shares_from = len(subset)
        return None
