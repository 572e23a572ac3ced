"""A table as the dense kernels read it: sorted by class, with a float32 copy."""

import math
from collections.abc import Iterator, Sequence, Sized
from contextlib import ExitStack, contextmanager
from copy import copy
from functools import partial
from threading import get_ident
from typing import Any, NamedTuple, Self

import numpy as np

from nbfast._base.arrays import Floats, Indices, Ints, Longs, Singles, aligned_empty
from nbfast._base.workers import Workers
from nbfast._kernels import dispatch
from nbfast._kernels.pairs.index import N_TIMED, Rule, own_time, timed_blocks
from nbfast._kernels.tree._tree import BLOCK_ROWS
from nbfast._kernels.tree.build import Points, copy_blocks, copy_rough, count_blocks

PANEL, MOST_ROWS_RANKED = dispatch.dense.PANEL, dispatch.dense.MOST_ROWS_RANKED
MOST_PANELS = 8  # that share one list of live rows
MOST_BYTES = 2**23  # of those panels, on a short table with many classes
ONE_THREAD = Workers(1)
COUNT_SECONDS = 1.5e-9  # to clear a count, and to take it out of its panel


class Changes(NamedTuple):
    """Each candidate is added to the shared columns, or removed from them."""

    shared: Sequence[int]
    candidates: Indices
    removes: bool = False


def count_panels(candidates: Sized) -> int:
    return -(-len(candidates) // PANEL)


class DenseRows:
    def __init__(self, points: Points, labels: Ints, rule: Rule, workers: Workers, patience: float) -> None:
        """With more float64 terms for each pair and panel than the `patience`, a kernel gives up."""
        self.points, self.rule, self.workers, self.patience = points, rule, workers, patience
        self.order = np.argsort(labels, kind="stable").astype(np.intc)
        self.labels, self.class_ends = labels[self.order], np.bincount(labels).cumsum(dtype=np.intc)
        n_columns, rows = len(points.caps), np.arange(points.n_rows, dtype=np.intc)
        self.rough = np.empty((count_blocks(len(rows)) * BLOCK_ROWS, n_columns), np.float32)
        by_block = self.rough.reshape(-1, BLOCK_ROWS, n_columns).swapaxes(1, 2)
        copy_rough(points, np.arange(n_columns), rows, by_block, workers)
        self._labels_by_row, self._spare = labels, list[Ints]()

    def arranged(self, order: Ints) -> Self:
        """With each class's rows in this order. Where it keeps close rows together, more stay cached."""
        rows = copy(self)
        rows.order = order[np.argsort(self._labels_by_row[order], kind="stable")]
        return rows

    def count(self, changes: Changes, counts: Ints) -> None:
        """Fill counts[candidate][class][place]. Each thread counts apart, as a pair counts for both rows."""
        n_panels, shared = count_panels(changes.candidates), self._copy_shared(changes, self.workers)
        counters: dict[int, Any] = {}

        def count(start: int, stop: int) -> None:
            if get_ident() not in counters:
                counters[get_ident()] = stack.enter_context(self._counter(shared, changes.removes, n_panels))
                counters[get_ident()].start(changes.candidates)
            counters[get_ident()].count(start, stop)

        with ExitStack() as stack:
            work = 8 * self.points.n_rows * (n_panels + len(changes.shared) / 16)
            self.workers.run(count, count_blocks(self.points.n_rows), work, progress=len(counts))
            add_up = partial(dispatch.dense.add_up_panels, list(counters.values()), counts)
            self.workers.run(add_up, n_panels, counts[:PANEL].size)

    def score(self, changes: Changes) -> tuple[Longs, Floats]:
        """Of a short table, on this thread: what `count_wins` and `occupancy` would make of the counts."""
        n_panels, n_classes = count_panels(changes.candidates), len(self.class_ends)
        wins = np.empty((n_panels * PANEL, 1 if n_classes == 2 else n_classes), np.longlong)
        occupancy, shared = np.empty((len(wins), 2)), self._copy_shared(changes, ONE_THREAD)
        fitting = min(MOST_PANELS, MOST_BYTES // (4 * PANEL * self.points.n_rows * (n_classes + 1)))
        at_once = max(fitting, 1 + len(changes.shared) // PANEL // n_classes)  # to pay for the shared sums
        with self._counter(shared, changes.removes, min(at_once, n_panels)) as counter:
            counter.score(changes.candidates, wins, occupancy)
        return wins[: len(changes.candidates)], occupancy[: len(changes.candidates)].T

    def estimate_seconds(self, changes: Changes) -> float:
        """What `count` would take on one thread, for each candidate, from a few blocks."""
        n_blocks, n_counts = count_blocks(self.points.n_rows), self.points.n_rows * len(self.class_ends)
        shared = self._copy_shared(changes, self.workers)
        with self._counter(shared, changes.removes, count_panels(changes.candidates)) as counter:
            counter.start(changes.candidates)
            start = own_time()
            try:
                for block in timed_blocks(n_blocks):
                    counter.count(block, block + 1)
            except dispatch.dense.DoubtsError:
                return math.inf
            seconds = (own_time() - start) * n_blocks / N_TIMED
        return seconds / len(changes.candidates) + n_counts * COUNT_SECONDS

    def _copy_shared(self, changes: Changes, workers: Workers) -> tuple[Indices, Singles]:
        columns = np.array(changes.shared, np.intp)
        return columns, copy_blocks(self.points, columns, self.order, workers)

    @contextmanager
    def _counter(self, shared: tuple[Indices, Singles], removes: bool, n_panels: int) -> Iterator[Any]:
        """Its counts' memory is used again, since new pages cost a short step more than its counting."""
        size = n_panels * len(self.class_ends) * self.points.n_rows * PANEL
        try:
            counts = self._spare.pop()
        except IndexError:
            counts = np.empty(0, np.intc)
        if counts.size < size:
            counts = aligned_empty((size,), np.intc)
        yield dispatch.dense.Counter(self, *shared, removes, counts, n_panels)
        self._spare.append(counts)
