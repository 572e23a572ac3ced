"""A table as the dense kernels read it: sorted by class."""

from collections.abc import Sequence, Sized
from copy import copy
from functools import partial
from threading import get_ident
from typing import Any, Self

import numpy as np

from nbfast._base.arrays import Floats, Indices, Ints, Longs, aligned_empty
from nbfast._base.workers import Workers
from nbfast._kernels import dispatch
from nbfast._kernels.pairs.index import Rule, own_time
from nbfast._kernels.tree.build import Points

PANEL, BLOCK, MOST_ROWS_RANKED = dispatch.dense.PANEL, dispatch.dense.BLOCK, dispatch.dense.MOST_ROWS_RANKED
MOST_PANELS = 8  # that share one list of live rows
CACHED_BYTES = 2**19


def count_panels(candidates: Sized) -> int:
    return -(-len(candidates) // PANEL)


class DenseRows:
    def __init__(self, points: Points, labels: Ints, workers: Workers) -> None:
        self.points, self.workers, self.n_blocks = points, workers, -(-points.n_rows // BLOCK)
        self.order = np.argsort(labels, kind="stable").astype(np.intc)
        self.labels, self.class_ends = labels[self.order], np.bincount(labels).cumsum(dtype=np.intc)
        self.rough = np.empty(points.columns.shape[::-1], np.float32)
        fill = partial(dispatch.dense.fill_rough, points, self.rough)
        workers.run(fill, count_panels(points.caps), PANEL * points.n_rows)

    def arranged(self, order: Ints) -> Self:
        """With each class's rows in this order. Where it keeps close rows together, more stay in the cache."""
        labels, rows = np.empty_like(self.labels), copy(self)
        labels[self.order] = self.labels
        rows.order = order[np.argsort(labels[order], kind="stable")]
        return rows

    def count(
        self, rule: Rule, shared: Sequence[int], candidates: Indices, removes: bool, counts: Ints
    ) -> None:
        """Fill counts[candidate][class][place], with each candidate added to the shared ones, or removed."""
        n_panels, by_thread = count_panels(candidates), {}

        def count(start: int, stop: int) -> None:
            if get_ident() not in by_thread:
                by_thread[get_ident()] = self._counter(rule, shared, removes, n_panels)
                by_thread[get_ident()][0].start(candidates)
            by_thread[get_ident()][0].count(start, stop)

        work = BLOCK * self._row_work(shared, n_panels)
        self.workers.run(count, self.n_blocks, work, progress=len(candidates))
        total, *others = (part for _, part in by_thread.values())
        for part in others:
            total += part
        for i, panel in enumerate(total):
            counts[i * PANEL : (i + 1) * PANEL] = panel.transpose(2, 0, 1)[: len(counts) - i * PANEL]

    def score(
        self, rule: Rule, shared: Sequence[int], candidates: Indices, removes: bool
    ) -> tuple[Longs, Floats]:
        """Of a short table, on this thread: what `count_wins` and `occupancy` would make of the counts."""
        n_panels, n_classes = count_panels(candidates), len(self.class_ends)
        wins = np.empty((n_panels * PANEL, 1 if n_classes == 2 else n_classes), np.longlong)
        occupancy, at_once = np.empty((len(wins), 2)), self.panels_at_once(shared)
        self._counter(rule, shared, removes, min(at_once, n_panels))[0].score(candidates, wins, occupancy)
        return wins[: len(candidates)], occupancy[: len(candidates)].T

    def panels_at_once(self, shared: Sized) -> int:
        """Enough to pay for the shared sums, and else no more than the second cache level holds."""
        n_bytes = 4 * PANEL * self.points.n_rows * (len(self.class_ends) + 1)
        return max(1 + len(shared) // PANEL, min(MOST_PANELS, CACHED_BYTES // n_bytes))

    def estimate_seconds(self, rule: Rule, shared: Sequence[int], candidates: Indices, removes: bool) -> float:
        """What `count` would take on one thread for each candidate, from the middle block."""
        counter = self._counter(rule, shared, removes, count_panels(candidates))[0]
        counter.start(candidates)
        start = own_time()
        counter.count(self.n_blocks // 2, self.n_blocks // 2 + 1)
        return (own_time() - start) * self.n_blocks / len(candidates)

    def _counter(self, rule: Rule, shared: Sequence[int], removes: bool, n_panels: int) -> tuple[Any, Ints]:
        counts = aligned_empty((n_panels, len(self.class_ends), self.points.n_rows, PANEL), np.intc)
        return dispatch.dense.Counter(self, rule, np.array(shared, np.intp), removes, counts), counts

    def _row_work(self, shared: Sequence[int], n_panels: int) -> float:
        return (self.points.n_rows + 20) * (n_panels + len(shared) / 32) / 2
