"""Rows arranged for the pair kernels: in k-d tree order, in blocks, with a box around every node."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise

import numpy as np

from nbfast._base.arrays import Floats, Ints, Singles, aligned_empty
from nbfast._base.threads import LONGEST_CHUNK, WORTH_A_THREAD, Workers
from nbfast._kernels.tree import _tree
from nbfast._kernels.tree._tree import BLOCK_ROWS

SPLIT_WORK = 8  # a row and level
COPY_WORK = 3  # a cell
OUTER_SHARE = 16  # one row in so many is an outer row


@dataclass(frozen=True)
class Points:
    """A table as the kernels see it. `caps` is explained in metric.pxi."""

    columns: Floats  # [column][row]
    caps: Floats
    magnitude: float  # of the largest value that it will be compared with

    @property
    def n_rows(self) -> int:
        return int(self.columns.shape[1])


@dataclass(frozen=True)
class Blocks:
    order: Ints  # the row at each place
    exact: Floats  # [block][column][lane]


@dataclass(frozen=True)
class Tree(Blocks):
    rough: Singles  # [place][column]
    boxes: Floats  # [node][column][field]
    caps: Floats
    n_shared: int
    alone: bool  # there are no real candidates
    fits_float32: bool


@dataclass(frozen=True)
class OuterRows:
    """For each candidate, the rows farthest from the center, in blocks from the outside in."""

    center: Floats  # [column]
    exact: Floats  # [candidate][block][the shared columns, then the candidate][lane]
    sums: Floats  # [candidate][block, and one more]: no row from here on is farther out


def count_blocks(n_rows: int) -> int:
    return -(-n_rows // BLOCK_ROWS)


def order_rows(points: Points, shared: Sequence[int], workers: Workers) -> Ints:
    """An order in which the rows of each block, and of each node, are close on the shared columns."""
    split = partial(_tree.split_rows, points.columns, np.array(shared, np.intp), points.caps)
    keyed = np.empty((points.n_rows, 2), np.intc)
    keyed[:, 1] = np.arange(points.n_rows)
    nodes = [keyed]

    def split_nodes(depth: int, start: int, stop: int) -> None:
        for node in nodes[start:stop]:
            split(node, depth)

    while True:
        level_work = len(nodes[0]) * (SPLIT_WORK + len(shared) / 4)
        work = level_work * count_blocks(len(nodes[0])).bit_length()
        # Nodes are halved a level at a time until each thread has one, and none keeps Ctrl-C waiting.
        limit = WORTH_A_THREAD if len(nodes) < workers.n_threads else LONGEST_CHUNK
        if work < limit or len(nodes[0]) < 4 * BLOCK_ROWS:
            workers.run(partial(split_nodes, -1), len(nodes), work)
            return keyed[:, 1].copy()
        workers.run(partial(split_nodes, 1), len(nodes), level_work)
        nodes = [
            node[start:stop]
            for node in nodes
            for start, stop in pairwise((0, count_blocks(len(node)) // 2 * BLOCK_ROWS, len(node)))
        ]


def copy_blocks(
    columns: Floats,
    picked: Sequence[int],
    width: int,
    order: Ints,
    workers: Workers,
    rough: Singles | None = None,
    boxes: Floats | None = None,
) -> Blocks:
    exact = aligned_empty((count_blocks(len(order)), width, BLOCK_ROWS), np.float64)
    copy = partial(_tree.copy_blocks, columns, np.array(picked, np.intp), order, exact, rough, boxes)
    workers.run(copy, len(exact), width * BLOCK_ROWS * COPY_WORK)
    return Blocks(order, exact)


def build_tree(
    points: Points,
    shared: Sequence[int],
    workers: Workers,
    added: Sequence[int] = (),
    order: Ints | None = None,
) -> Tree:
    """With no candidates `added`, a column of zeros stands in, so that the shared columns count alone."""
    order = order_rows(points, shared, workers) if order is None else order
    picked = [*shared, *added]
    caps = np.zeros(len(shared) + max(1, len(added)))
    caps[: len(picked)] = points.caps[picked]
    n_blocks = count_blocks(len(order))
    rough = np.empty((n_blocks * BLOCK_ROWS, len(caps)), np.float32)
    boxes = np.empty((2 * n_blocks - 1, len(caps), 3))
    exact = copy_blocks(points.columns, picked, len(caps), order, workers, rough, boxes).exact
    _tree.bound_nodes(boxes)
    fits_float32 = points.magnitude <= _tree.ROUGH_RANGE
    return Tree(order, exact, rough, boxes, caps, len(shared), not added, fits_float32)


def arrange_queries(queries: Points, shared: Sequence[int], workers: Workers) -> Blocks:
    """New rows, to search for in a tree that has these shared columns and no candidates."""
    return copy_blocks(
        queries.columns, shared, len(shared) + 1, order_rows(queries, shared, workers), workers
    )


def find_outer_rows(tree: Tree, metric: int, workers: Workers) -> OuterRows:
    n_candidates = len(tree.caps) - tree.n_shared
    n_blocks = max(1, len(tree.exact) // OUTER_SHARE)
    sample = np.sort(tree.exact[:: 1 + len(tree.exact) // 100, :, 0], axis=0)
    outer = OuterRows(
        center=sample[len(sample) // 2],
        exact=aligned_empty((n_candidates, n_blocks, tree.n_shared + 1, BLOCK_ROWS), np.float64),
        sums=np.empty((n_candidates, n_blocks + 1)),
    )
    copy = partial(_tree.copy_outer_rows, tree, metric, outer.center, outer.exact, outer.sums)
    workers.run(copy, n_candidates, len(tree.order) * SPLIT_WORK)
    return outer
