"""Ranks the columns by dropping, round after round, those that a learnt distance weighs least.

All columns start together, so those that matter only together show.
"""

import math

import numpy as np

from nbfast._base.arrays import Floats, Indices, Singles, Subset
from nbfast._base.workers import Workers
from nbfast._kernels.soft.block import Block
from nbfast._methods.soft.engine import SoftEngine

STEPS_A_ROUND = 2
STEP_SIZE = 0.5  # the root mean square change of the log weights
FULL_STEP_FROM = 30  # columns; with fewer, each step is smaller
ONE_AT_A_TIME = 20  # columns
DROP = 3  # with more, a round drops one in so many
LIGHTEST = -4.0  # a log weight, against the heaviest: a column that falls behind can still come back
WIDTH_SHARE, WIDTH_SHARE_OF_NUMBERS = 0.3, 0.1  # a number shows finer differences than a class does
SHARE_FLOOR = 0.2


def rank_columns(engine: SoftEngine, columns: Subset, fixed: Subset) -> list[int]:
    """These columns, the best first. The fixed ones are in every distance, and not in the result."""
    left = np.array(sorted({*columns, *fixed}), np.intp)
    left = left[np.argsort(np.isfinite(engine.blocks[0].caps[left]), kind="stable")]  # the numeric ones first
    is_fixed, log_weights, dropped = np.isin(left, fixed), np.zeros(len(left)), list[int]()
    n_blocks, turn = len(engine.blocks), 0
    engine.workers.begin(f"ranking {len(columns)} attributes", len(columns))
    while (n_free := len(left) - len(fixed)) > 1:
        for _ in range(STEPS_A_ROUND):
            # The steps take turns with the blocks, so that a round costs far less than all of them.
            blocks = [(turn + i) % n_blocks for i in range(math.isqrt(n_blocks))]
            turn += len(blocks)
            log_weights += _step(engine, blocks, left, log_weights)
        n_out = n_free // DROP if n_free > ONE_AT_A_TIME else 1
        best_first = np.argsort(np.where(is_fixed, -np.inf, -log_weights), kind="stable")
        dropped[:0] = left[best_first[-n_out:]].tolist()
        kept = np.sort(best_first[:-n_out])
        left, is_fixed, log_weights = left[kept], is_fixed[kept], log_weights[kept]
        engine.workers.advance(n_out)
    return [*left[~is_fixed].tolist(), *dropped]


def _step(engine: SoftEngine, blocks: list[int], columns: Indices, log_weights: Floats) -> Floats:
    weights = np.exp(np.maximum(log_weights - log_weights.max(), LIGHTEST))
    width_share = (WIDTH_SHARE_OF_NUMBERS if engine.blocks[0].has_numbers else WIDTH_SHARE) * engine.smoothing
    by_block = engine.map(_slopes, blocks, columns, weights.astype(np.float32), width_share)
    slopes: Floats = sum(by_block[1:], by_block[0])
    slopes -= (slopes * weights).sum() / weights.sum()  # making all columns heavier changes nothing
    size = STEP_SIZE * min(1, math.sqrt(len(columns) / FULL_STEP_FROM))
    return slopes * (size / (math.sqrt(np.square(slopes).sum() / len(slopes)) + 1e-12))


def _slopes(block: Block, workers: Workers, columns: Indices, weights: Singles, width_share: float) -> Floats:
    return block.weight_slopes(columns, weights, width_share, SHARE_FLOOR, workers)
