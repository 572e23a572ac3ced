"""Neighbor counts by class. Memory follows rows x (columns + classes), never the pairs."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from nbfast._arrays import Floats, Ints, aligned_empty
from nbfast._kernels import dispatch
from nbfast._kernels._tree import BLOCK_ROWS
from nbfast._kernels._window import count_windows
from nbfast._kernels.threads import Workers
from nbfast._kernels.tree import Blocks, Points, Tree, arrange_queries, build_tree, count_blocks, order_rows
from nbfast._limits import require_memory
from nbfast._options import Rule
from nbfast._table import Table

BATCH_BYTES = 128 * 2**20
MAX_BATCH = 128  # candidates; the state of more would leave the first cache level
WHOLE = (0, 1)


@dataclass(frozen=True)
class Counts:
    """Counts in the order that a kernel made them."""

    by_class: Ints  # [candidate][class][place]; padding may follow the last row
    rows: Ints  # the row at each place

    def in_row_order(self, candidate: int = 0) -> Ints:
        """[row][class]"""
        counts = np.empty((len(self.rows), self.by_class.shape[1]), np.intc)
        counts[self.rows] = self.by_class[candidate, :, : len(self.rows)].T
        return counts


def batch_size(table: Table) -> int:
    """How many candidates to count at once."""
    bytes_each = table.n_rows * (4 * table.n_classes + 16)
    return max(1, min(MAX_BATCH, BATCH_BYTES // bytes_each))


def pair_work(tree: Tree) -> float:
    """The work of one block of queries if nothing is pruned."""
    return 1000 + len(tree.order) * (len(tree.caps) + 4) / 2


def _new_counts(n_candidates: int, n_classes: int, n_places: int) -> Ints:
    require_memory(
        4 * n_classes * n_places * (n_candidates + 8),  # with room for the shares made from them
        f"the counts of {n_places:,} rows in {n_classes:,} classes",
        "use fewer rows or classes",
    )
    return aligned_empty((n_candidates, n_classes, n_places), np.intc)


def count_in_tree(
    tree: Tree,
    queries: Blocks | None,
    labels: Ints,
    n_classes: int,
    rule: Rule,
    workers: Workers,
    part: tuple[int, int] = WHOLE,
    limits: Floats | None = None,
) -> Counts:
    """Count for part (i, of so many) of the queries; None stands for the tree's rows, each left out."""
    order = (queries or tree).order
    index, n_parts = part
    first, end = (count_blocks(len(order)) * i // n_parts for i in (index, index + 1))
    n_candidates = len(tree.caps) - tree.n_shared
    counts = _new_counts(n_candidates, n_classes, (end - first) * BLOCK_ROWS)
    task = partial(dispatch.pairs.count_neighbors, tree, queries, labels[tree.order], rule, counts, limits, first)
    workers.run(task, end - first, pair_work(tree), progress=n_candidates)
    return Counts(counts, order[first * BLOCK_ROWS : end * BLOCK_ROWS])


def count_columns(table: Table, rule: Rule, columns: Sequence[int], workers: Workers) -> Counts:
    """Leave-one-out counts on each of these columns alone."""
    counts = _new_counts(len(columns), table.n_classes, table.n_rows)

    def count(start: int, stop: int) -> None:
        picked = list(columns[start:stop])
        values = table.points.columns[picked]
        caps = table.points.caps[picked]
        count_windows(values, values.argsort(axis=1), caps, table.labels, rule, counts[start:stop])

    workers.run(count, len(columns), table.n_rows * (30 + table.n_classes), progress=len(columns))
    return Counts(counts, np.arange(table.n_rows, dtype=np.intc))


def count_additions(
    table: Table,
    rule: Rule,
    selected: Sequence[int],
    candidates: Sequence[int],
    workers: Workers,
    part: tuple[int, int] = WHOLE,
) -> Iterator[Counts]:
    """Leave-one-out counts on the selected columns and each candidate, a batch of candidates at a time."""
    order = order_rows(table.points, selected, workers) if selected else None
    n_batches = -(-len(candidates) // batch_size(table))
    for i in range(n_batches):
        batch = candidates[len(candidates) * i // n_batches : len(candidates) * (i + 1) // n_batches]
        if order is None:
            yield count_columns(table, rule, batch, workers)
        else:
            tree = build_tree(table.points, order, selected, batch, workers)
            yield count_in_tree(tree, None, table.labels, table.n_classes, rule, workers, part)


def subset_tree(points: Points, subset: Sequence[int], workers: Workers) -> Tree:
    return build_tree(points, order_rows(points, subset, workers), subset, (), workers)


def count_subset(
    table: Table, rule: Rule, subset: Sequence[int], workers: Workers, part: tuple[int, int] = WHOLE
) -> Counts:
    """Leave-one-out counts on one subset. Fewer than two columns are quick, and always counted whole."""
    if len(subset) > 1:
        tree = subset_tree(table.points, subset, workers)
        return count_in_tree(tree, None, table.labels, table.n_classes, rule, workers, part)
    if subset:
        return count_columns(table, rule, subset, workers)
    rows = np.arange(table.n_rows, dtype=np.intc)
    counts = _new_counts(1, table.n_classes, table.n_rows)
    counts[0] = table.class_sizes[:, None]
    counts[0, table.labels, rows] -= 1
    return Counts(counts, rows)


def count_new_rows(
    points: Points,
    queries: Points,
    subset: Sequence[int],
    labels: Ints,
    n_classes: int,
    rule: Rule,
    workers: Workers,
) -> Counts:
    subset = subset or [0]  # all columns are constant, and encoded as zeros
    tree = subset_tree(points, subset, workers)
    return count_in_tree(tree, arrange_queries(queries, subset, workers), labels, n_classes, rule, workers)


def nearest_distances(table: Table, metric: int, subset: Sequence[int], workers: Workers) -> Floats:
    """From each row to its nearest other row, in no order, and a hair over."""
    tree = subset_tree(table.points, subset, workers)
    limits = np.empty((1, len(tree.rough)))
    to_nearest = Rule(0.0, False, metric, reach_nearest=True)
    count_in_tree(tree, None, table.labels, table.n_classes, to_nearest, workers, limits=limits)
    return limits[0, : table.n_rows]
