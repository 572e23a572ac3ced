"""Ranks the columns by dropping, round after round, those with the least weight in a ridge regression.

It sees faint slopes, which votes need many more rows for.
"""

import math
from collections.abc import Sequence
from itertools import repeat
from typing import NamedTuple

import numpy as np

from nbfast._base.arrays import Floats, Indices, Singles, Subset, without
from nbfast._kernels.soft.block import Block

MOST_TERMS = 256  # of the regression. Of more, it takes those that go best with the target on their own.
MOST_LEVELS = 32  # of one column
KEPT = 0.8  # of the terms, in each round


class Changes(NamedTuple):
    """Takes out of each row what the one before it foretells. Series that only wander then have no link."""

    rows: Indices  # of a block, in their order
    lag_one: float

    def of(self, series: Singles) -> Singles:
        """With the spread that it had."""
        ordered = series[:, self.rows]
        changes = ordered[:, 1:] - np.float32(self.lag_one) * ordered[:, :-1]
        factors = np.linalg.norm(series, axis=1) / np.maximum(np.linalg.norm(changes, axis=1), 1e-9)
        return np.asarray(changes * factors[:, None])


def rank_by_slopes(
    blocks: Sequence[Block], columns: Subset, fixed: Subset, changes: Sequence[Changes | None]
) -> list[int]:
    """These columns, the best first. The fixed ones are in every regression, and not in the result."""
    every = np.array(fixed + columns)
    is_categorical = np.isfinite(blocks[0].caps[every])
    numeric = every[~is_categorical]
    levels = np.array(
        [(j, code) for j in every[is_categorical] for code in _commonest(blocks[0], j)]
    ).reshape(-1, 2)
    owners = np.r_[numeric, levels[:, 0].astype(np.intp)]

    codes = np.r_[np.full(len(numeric), np.nan), levels[:, 1]]

    def as_fitted(block: Block, series: Singles, changes: Changes | None) -> Singles:
        """Centered, and times the root of each row's share of the weight."""
        shares = _shares(block)
        series = (series - (series @ shares)[:, None]) * np.sqrt(shares)
        return changes.of(series) if changes else series

    def terms_of(block: Block, places: Indices, changes: Changes | None) -> Singles:
        terms = block.cells(owners[places])
        are_levels = places >= len(numeric)
        terms[are_levels] = math.sqrt(2) * (terms[are_levels] == codes[places[are_levels], None])
        return as_fitted(block, terms, changes)

    def moments_of(block: Block, changes: Changes | None) -> Singles:
        """[term][output]. The numbers of a wide table are read where they lie."""
        if changes:
            outputs, parts = as_fitted(block, block.outputs, changes), 1 + len(owners) // 4096
            return np.vstack(
                [
                    terms_of(block, part, changes) @ outputs.T
                    for part in np.array_split(np.arange(len(owners)), parts)
                ]
            )
        shares, outputs = _shares(block), block.outputs
        weighted = np.zeros((len(block.weights), len(outputs)), np.float32)
        weighted[: block.n_rows] = ((outputs - (outputs @ shares)[:, None]) * shares).T
        of_numbers = block.products(weighted)[numeric]
        of_levels = (
            terms_of(block, np.arange(len(numeric), len(owners)), None) @ (outputs * np.sqrt(shares)).T
        )
        return np.vstack([of_numbers, of_levels])

    moments = np.mean(list(map(moments_of, blocks, changes)), axis=0)
    favor = np.where(np.isin(owners, fixed), np.inf, 0)
    alone = np.argsort(-np.square(moments).sum(axis=1) - favor, kind="stable")
    best, others = np.split(alone, [MOST_TERMS])
    gram = np.mean([terms @ terms.T for terms in map(terms_of, blocks, repeat(best), changes)], axis=0)
    # The more terms there are for each row, the more of their correlations is chance.
    penalty = math.sqrt(len(owners) / (len(blocks) * blocks[0].n_rows))
    ranked = best[_eliminate(gram + penalty * np.eye(len(best)), moments[best], favor[best])]
    return list(without(dict.fromkeys(owners[np.r_[ranked, others]].tolist()), fixed))


def _eliminate(gram: Floats, moments: Floats, favor: Floats) -> list[int]:
    """The places of the terms, the best first."""
    left, dropped = np.arange(len(gram)), list[int]()
    while len(left) > 1:
        slopes = np.linalg.solve(gram[np.ix_(left, left)], moments[left])
        best_first = left[np.argsort(-np.square(slopes).sum(axis=1) - favor[left], kind="stable")]
        left, out = np.split(best_first, [max(1, int(KEPT * len(left)))])
        dropped[:0] = out.tolist()
    return [*left.tolist(), *dropped]


def _commonest(block: Block, column: int) -> Singles:
    codes, counts = np.unique(block.cells([column]), return_counts=True)
    return codes[np.argsort(-counts, kind="stable")[:MOST_LEVELS]]


def _shares(block: Block) -> Singles:
    return np.asarray(block.weights[: block.n_rows] / block.weights.sum())
