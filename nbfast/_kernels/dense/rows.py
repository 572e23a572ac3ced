"""A table as the dense kernels read it: sorted by class, with a float32 copy."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from nbfast._base.arrays import Indices, Ints, aligned_empty
from nbfast._base.workers import Workers
from nbfast._kernels import dispatch
from nbfast._kernels.pairs.index import Rule, own_time
from nbfast._kernels.tree._tree import BLOCK_ROWS, ROUGH_RANGE
from nbfast._kernels.tree.build import Points, count_blocks


class DenseRows:
    def __init__(self, points: Points, labels: Ints, workers: Workers) -> None:
        self.points, self.workers, self.n_blocks = points, workers, count_blocks(points.n_rows)
        self.order = np.argsort(labels, kind="stable").astype(np.intc)
        self.class_ends = np.bincount(labels).cumsum(dtype=np.intc)
        # Codes are exact in float32, and a wider column has been clipped.
        self.spans = np.where(points.caps == 1, 0, np.minimum(points.spans * points.unit, ROUGH_RANGE))
        self.greatest_span = self.spans.max()
        self.rough = aligned_empty((len(points.columns), self.n_blocks * BLOCK_ROWS), np.float32)
        fill = partial(dispatch.dense.fill_rough, points, self.order, self.rough)
        workers.run(fill, len(self.rough), 2 * points.n_rows)

    def count(
        self, rule: Rule, shared: Sequence[int], candidates: Indices, removes: bool, counts: Ints
    ) -> None:
        """Fill counts[candidate][class][place], with each candidate added to the shared ones, or removed."""
        count = partial(
            dispatch.dense.count_changes, self, rule, np.array(shared, np.intp), candidates, removes, counts
        )
        n_runs = -(-len(candidates) // dispatch.dense.RUN)
        run_work = (self.points.n_rows + 20) * (4 + len(shared) / n_runs / 2)
        self.workers.run(count, self.n_blocks * n_runs, run_work, progress=len(candidates))

    def estimate_removal_seconds(
        self, rule: Rule, shared: Sequence[int], candidates: Indices, counts: Ints
    ) -> float:
        """What `count` would take on one thread to remove each candidate, from one block."""
        n_runs, start = -(-len(candidates) // dispatch.dense.RUN), own_time()
        dispatch.dense.count_changes(
            self, rule, np.array(shared, np.intp), candidates, True, counts, 0, n_runs
        )
        return (own_time() - start) * self.n_blocks / len(candidates)
