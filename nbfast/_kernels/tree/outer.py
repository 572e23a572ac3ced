"""The rows that can be another's farthest, in the order in which to try them."""

from dataclasses import dataclass

import numpy as np

from nbfast._base.arrays import Indices, Ints, Singles
from nbfast._base.workers import Workers
from nbfast._kernels.tree._tree import BLOCK_ROWS, distances_from
from nbfast._kernels.tree.build import Tree, copy_blocks, count_blocks

OUTER_SHARE = 8  # one row in so many is an outer row
SAMPLE_ROWS = 1024
TAIL_SHARE = 256  # about one row in so many lies in each tail of a candidate


@dataclass(frozen=True)
class OuterRows:
    """The outer rows, from the outside in; then each candidate's *tails*, its lowest and highest values."""

    center: Singles  # [shared column]
    reaches: Singles  # [block, and one more]: no row from here on is farther from the center
    places: Ints  # of the rows in the tree
    blocks: Singles  # [block][shared column][lane]
    tail_ends: Ints  # [1 + candidate]: in blocks
    inner_ends: Singles  # [candidate][low or high]: of the values outside its tails; NaN with a cap


def find_outer_rows(tree: Tree, metric: int, workers: Workers) -> OuterRows:
    sample = np.sort(tree.blocks[:: 1 + len(tree.blocks) // 100, :, 0], axis=0)
    center = sample[(sample == sample).sum(axis=0) // 2, np.arange(sample.shape[1])]  # of the known values
    center[center != center] = 0
    distances = distances_from(center, tree.blocks, tree.caps, metric)
    n_outer = max(1, len(tree.blocks) // OUTER_SHARE) * BLOCK_ROWS
    inwards = np.argsort(-distances)
    reaches = np.append(distances[inwards[: n_outer + 1 : BLOCK_ROWS]], np.float32(0))
    inwards = inwards[:n_outer]

    inner_ends, tails = np.zeros((1, 2), np.float32), [inwards[:0]]
    if not tree.alone:
        sample = np.sort(tree.added[:: 1 + len(tree.added) // SAMPLE_ROWS].T)
        inner_ends = sample[:, [sample.shape[1] // TAIL_SHARE, -1 - sample.shape[1] // TAIL_SHARE]].copy("C")
        inner_ends[tree.caps[len(tree.shared) :] != 0] = np.nan
        in_tails = ((tree.added < inner_ends[:, 0]) | (tree.added > inner_ends[:, 1])).T.copy()
        tails = [_fill_blocks(np.flatnonzero(row)) for row in in_tails]
    places = np.concatenate([inwards, *tails]).astype(np.intc)
    blocks = copy_blocks(tree.points, tree.shared, tree.order.take(places, mode="clip"), workers)
    tail_ends = np.cumsum([len(part) // BLOCK_ROWS for part in (inwards, *tails)], dtype=np.intc)
    return OuterRows(center, reaches, places, blocks, tail_ends, inner_ends)


def _fill_blocks(places: Indices) -> Indices:
    return places.take(np.arange(count_blocks(len(places)) * BLOCK_ROWS), mode="clip")
