"""A tree with all else that the pair kernels need to find neighbors under one rule."""

import time
from dataclasses import dataclass
from functools import partial

import numpy as np

from nbfast._arrays import Floats, Ints, Longs, aligned_empty
from nbfast._kernels import dispatch
from nbfast._kernels._tree import BLOCK_ROWS, class_totals
from nbfast._kernels.threads import Workers
from nbfast._kernels.tree import Blocks, OuterRows, Tree, find_outer_rows

WIDEST_WHOLE_BOX = 16  # columns; with more, hardly a box lies wholly inside a radius


@dataclass(frozen=True)
class Rule:
    """Which rows are neighbors."""

    radius: float
    relative: bool
    metric: int
    reach_nearest: bool = False  # an empty neighborhood grows to the nearest row


class Index:
    def __init__(self, tree: Tree, labels: Ints, n_classes: int, rule: Rule, workers: Workers) -> None:
        self.tree, self.n_classes, self.rule, self.workers = tree, n_classes, rule, workers
        self.labels = labels.take(tree.order)
        self.outer: OuterRows | None = find_outer_rows(tree, rule.metric, workers) if rule.relative else None
        counts_boxes = tree.alone and tree.n_shared <= WIDEST_WHOLE_BOX
        self.class_totals = class_totals(self.labels, n_classes) if counts_boxes else None
        self.n_candidates = len(tree.caps) - tree.n_shared
        self.block_work = 1000 + len(tree.order) * (len(tree.caps) + 4) / 2  # if nothing is pruned

    def count(self, queries: Blocks | None, blocks: range, counts: Ints, limits: Floats | None = None) -> None:
        """Fill counts[candidate][class][place]. None stands for the tree's own rows, each left out."""
        task = partial(dispatch.pairs.count_neighbors, self, queries, blocks, counts, limits)
        self.workers.run(task, len(blocks), self.block_work, progress=self.n_candidates)

    def spread_blocks(self, n_blocks: int) -> range:
        """About so many of the tree's blocks, or all, evenly spread."""
        step = max(1, len(self.tree.exact) // n_blocks)
        return range(step // 2, len(self.tree.exact), step)

    def estimate_seconds(self) -> float:
        """What counting would take on one thread, for each candidate."""
        blocks = self.spread_blocks(6)
        counts = aligned_empty((self.n_candidates, self.n_classes, len(blocks) * BLOCK_ROWS), np.intc)
        start = time.perf_counter()
        dispatch.pairs.count_neighbors(self, None, blocks, counts, None, 0, len(blocks))
        return (time.perf_counter() - start) * len(self.tree.exact) / len(blocks) / self.n_candidates

    def list_neighbors(self, queries: Blocks, offsets: Longs, neighbors: Ints) -> None:
        task = partial(dispatch.pairs.list_neighbors, self, queries, offsets, neighbors)
        self.workers.run(task, len(queries.exact), self.block_work + 2 * len(neighbors) / len(queries.exact))
