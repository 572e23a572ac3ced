"""Ranks the columns by dropping, round after round, those that a learnt distance weighs least.

All columns start together, so those that matter only together show.
"""

import math

import numpy as np

from nbfast._base.arrays import Subset, without
from nbfast._kernels.soft._ascent import ascend
from nbfast._kernels.soft.block import FEWEST_MIXED, PANEL_ROWS
from nbfast._methods.soft.engine import SoftEngine

STEP_SIZE = 0.5  # the root mean square change of the log weights
FULL_STEP_FROM = 30  # columns; with fewer, each step is smaller
WIDE, NARROW = 1000, 20  # columns: a round drops half of more, a third in between, and a fifth of fewer
SHARE_FLOOR = 0.2


def rank_columns(engine: SoftEngine, columns: Subset, fixed: Subset, coarseness: float) -> list[int]:
    """These columns, the best first. The fixed ones are in every distance, and not in the result."""
    block, left = engine.blocks[0], np.sort(np.array(columns + fixed, np.intp))
    left = left[np.argsort(np.isfinite(block.caps[left]), kind="stable")]  # the numeric ones first
    handicaps = np.zeros(len(block.caps))  # they break ties, as a stable sort is far slower
    handicaps[left], handicaps[list(fixed)] = 1e-13 * np.arange(len(left)), -np.inf
    log_weights, weights, dropped = np.zeros(len(left)), np.ones(len(left), np.float32), list[int]()
    width_share = coarseness * engine.smoothing
    turn, n_queries = 0, engine.n_places
    if not (is_short := block.n_rows < FEWEST_MIXED):  # the rounds take turns with the rows
        n_queries = engine.n_places // (2 * math.isqrt(len(engine.blocks)) * PANEL_ROWS) * PANEL_ROWS
    engine.workers.begin(f"ranking {len(columns)} columns", len(columns))
    while (n_free := len(left) - len(fixed)) > 1:
        size = STEP_SIZE * min(1, math.sqrt(len(left) / FULL_STEP_FROM))
        for _ in range(1 if is_short or n_free > WIDE else 2):
            spans = engine.spans(turn, turn := turn + n_queries)
            first, *more = engine.map(
                type(block).weight_slopes, spans, left, weights, width_share, SHARE_FLOOR
            )
            ascend(sum(more, first), size, log_weights, weights)
        part = 2 if n_free > WIDE else 3 if n_free > NARROW else NARROW if is_short else 5
        n_out = max(1, n_free // part)  # on a short block, rounds cost little, and the last go one by one
        best_first = (handicaps[left] - log_weights).argsort()
        dropped[:0] = left[best_first[-n_out:]].tolist()
        (kept := best_first[:-n_out]).sort()
        left, log_weights, weights = left[kept], log_weights[kept], weights[kept]
        engine.workers.advance(n_out)
    return [*without(left.tolist(), fixed), *dropped]
