"""Neighbor counts by class. Memory follows rows x (columns + classes), never the pairs."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from nbfast._base.arrays import Floats, Ints, aligned_empty
from nbfast._base.limits import require_memory
from nbfast._base.threads import LONGEST_CHUNK, Workers
from nbfast._data.table import Table
from nbfast._kernels.pairs._window import count_windows
from nbfast._kernels.pairs.index import Index, Rule
from nbfast._kernels.tree._tree import BLOCK_ROWS
from nbfast._kernels.tree.build import Blocks, build_tree, count_blocks, order_rows

BATCH_BYTES = 128 * 2**20
MAX_BATCH = 128  # candidates; the state of more would leave the first cache level
FEWEST_ROWS_APART = 3000  # with fewer, a tree for each candidate never pays
TREE_SECONDS = 80e-9  # to build one, for each row
WHOLE = (0, 1)


@dataclass(frozen=True)
class Counts:
    """Counts in the order that a kernel made them."""

    by_class: Ints  # [candidate][class][place]; padding may follow the last row
    rows: Ints  # [candidate, or one for all][place]

    def in_row_order(self, candidate: int = 0) -> Ints:
        """[row][class]"""
        rows = self.rows[min(candidate, len(self.rows) - 1)]
        counts = np.empty((len(rows), self.by_class.shape[1]), np.intc)
        counts[rows] = self.by_class[candidate, :, : len(rows)].T
        return counts


def batches(table: Table, candidates: Sequence[int]) -> list[Sequence[int]]:
    """Equal runs of candidates, each small enough to count at once."""
    bytes_each = table.n_rows * (4 * table.n_classes + 24)
    n_batches = -(-len(candidates) // max(1, min(MAX_BATCH, BATCH_BYTES // bytes_each)))
    return [candidates[share(len(candidates), (i, n_batches))] for i in range(n_batches)]


def share(n_items: int, part: tuple[int, int]) -> slice:
    """Part (i, of so many) of the items."""
    index, n_parts = part
    return slice(n_items * index // n_parts, n_items * (index + 1) // n_parts)


def new_counts(n_candidates: int, n_classes: int, n_places: int) -> Ints:
    require_memory(
        4 * n_classes * n_places * (n_candidates + 8),  # with room for the shares made from them
        f"the counts of {n_places:,} rows in {n_classes:,} classes",
        "use fewer rows or classes",
    )
    return aligned_empty((n_candidates, n_classes, n_places), np.intc)


def subset_index(table: Table, rule: Rule, subset: Sequence[int], workers: Workers) -> Index:
    return Index(build_tree(table.points, subset, workers), table.labels, table.n_classes, rule, workers)


def count_in_index(index: Index, queries: Blocks | None = None, part: tuple[int, int] = WHOLE) -> Counts:
    order = (queries or index.tree).order
    n_blocks = count_blocks(len(order))
    blocks = range(n_blocks)[share(n_blocks, part)]
    counts = new_counts(index.n_candidates, index.n_classes, len(blocks) * BLOCK_ROWS)
    index.count(queries, blocks, counts)
    return Counts(counts, order[None, blocks.start * BLOCK_ROWS : blocks.stop * BLOCK_ROWS])


def count_columns(table: Table, rule: Rule, columns: Sequence[int], workers: Workers) -> Counts:
    """Leave-one-out counts on each of these columns alone."""
    counts = new_counts(len(columns), table.n_classes, table.n_rows)
    rows = np.empty((len(columns), table.n_rows), np.intc)

    def count(start: int, stop: int) -> None:
        picked = list(columns[start:stop])
        values = table.points.columns[picked]
        rows[start:stop] = orders = values.argsort(axis=1)
        count_windows(values, orders, table.points.caps[picked], table.labels, rule, counts[start:stop])

    workers.run(count, len(columns), table.n_rows * (30 + table.n_classes), progress=len(columns))
    return Counts(counts, rows)


def count_subset(table: Table, rule: Rule, subset: Sequence[int], workers: Workers) -> Counts:
    """Leave-one-out counts on one subset."""
    if len(subset) > 1:
        return count_in_index(subset_index(table, rule, subset, workers))
    if subset:
        return count_columns(table, rule, subset, workers)
    rows = np.arange(table.n_rows, dtype=np.intc)
    counts = new_counts(1, table.n_classes, table.n_rows)
    counts[0] = table.class_sizes[:, None]
    counts[0, table.labels, rows] -= 1
    return Counts(counts, rows[None])


class AdditionCounter:
    """Counts on the selected columns plus each candidate.

    The candidates share one tree and its sums, or each gets a tree of its own, in which whole boxes fall
    inside the radius. Which is quicker depends on the data, so both are timed on a few rows. The counts
    are the same either way.
    """

    def __init__(self, table: Table, rule: Rule, workers: Workers) -> None:
        self.table, self.rule, self.workers = table, rule, workers
        # Every further column favors sharing, so from this size of subset on nothing need be timed.
        self.shares_from = math.inf if table.n_rows >= FEWEST_ROWS_APART else 0
        self._kept: tuple[object, Index] | None = None

    def count(self, selected: Sequence[int], candidates: Sequence[int]) -> Iterator[Counts]:
        """Leave-one-out counts, a batch of candidates at a time."""
        table, rule, workers = self.table, self.rule, self.workers
        order = order_rows(table.points, selected, workers) if selected else None
        for batch in batches(table, candidates):
            if order is None:
                yield count_columns(table, rule, batch, workers)
                continue
            together = self._shared_index(selected, batch, order)
            subsets = [(*selected, j) for j in batch]
            if seconds := self._seconds_apart(together, subsets[0]):
                yield count_apart(table, rule, subsets, seconds, workers)
            else:
                yield count_in_index(together)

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

    def _shared_index(
        self, selected: Sequence[int], batch: Sequence[int], order: Ints | None = None
    ) -> Index:
        tree = build_tree(self.table.points, selected, self.workers, batch, order)
        return Index(tree, self.table.labels, self.table.n_classes, self.rule, self.workers)

    def _seconds_apart(self, together: Index, subset: Sequence[int]) -> float | None:
        """What a candidate takes in a tree of its own, or None if sharing is quicker."""
        if len(subset) >= self.shares_from:
            return None
        building = self.table.n_rows * TREE_SECONDS
        shared = together.estimate_seconds()
        if shared > 3 * building:
            apart = building + subset_index(self.table, self.rule, subset, self.workers).estimate_seconds()
            if apart < shared:
                return apart
            if apart < 1.5 * shared:
                return None
        self.shares_from = len(subset)
        return None


def count_apart(
    table: Table, rule: Rule, subsets: Sequence[Sequence[int]], seconds_each: float, workers: Workers
) -> Counts:
    counts = new_counts(len(subsets), table.n_classes, count_blocks(table.n_rows) * BLOCK_ROWS)
    rows = np.empty((len(subsets), table.n_rows), np.intc)
    # Threads take a candidate each, unless one is long enough to keep Ctrl-C waiting.
    work = seconds_each * 1e9
    across, within = (workers, Workers(1)) if work < LONGEST_CHUNK else (Workers(1), workers)

    def count(start: int, stop: int) -> None:
        for i in range(start, stop):
            index = subset_index(table, rule, subsets[i], within)
            index.count(None, range(len(index.tree.exact)), counts[i : i + 1])
            rows[i] = index.tree.order

    across.run(count, len(subsets), work, progress=len(subsets))
    return Counts(counts, rows)


def occupancy(totals: Ints, n_rows: int) -> tuple[Floats, Floats]:
    """The share of rows with no neighbor, and of those with over half of all rows, along the last axis."""
    return (totals == 0).mean(axis=-1), (totals > n_rows // 2).mean(axis=-1)


def sample_neighborhoods(
    table: Table, rule: Rule, subset: Sequence[int], n_blocks: int, workers: Workers
) -> tuple[Ints, Floats]:
    """The number of neighbors and the radius of all rows, or of a sample of about so many blocks."""
    index = subset_index(table, rule, subset, workers)
    blocks = range(len(index.tree.exact))[:: max(1, len(index.tree.exact) // n_blocks)]
    limits = np.empty((1, len(blocks) * BLOCK_ROWS))
    counts = new_counts(1, table.n_classes, limits.size)
    index.count(None, blocks, counts, limits)
    padding = max(0, (blocks[-1] + 1) * BLOCK_ROWS - table.n_rows)
    return counts[0, :, : limits.size - padding].sum(axis=0), limits[0, : limits.size - padding]
