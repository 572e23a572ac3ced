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
from nbfast._kernels.soft.sparse import SparseBlock
from nbfast._methods.soft.terms import BlockTerms

MOST_TERMS = 256  # of the regression. Of more, it takes those that go best with the target on their own.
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

    def onto_rows(self, changes: Singles) -> Singles:
        """Their products with a series are those of these with its changes, scaled as for white noise."""
        vectors = np.zeros((len(changes), len(self.rows)), np.float32)
        vectors[:, self.rows[1:]] = changes
        vectors[:, self.rows[:-1]] -= np.float32(self.lag_one) * changes
        return vectors / np.float32(math.hypot(1, self.lag_one))


def rank_by_slopes(
    blocks: Sequence[Block], columns: Subset, fixed: Subset, changes: Sequence[Changes | None]
) -> list[int]:
    """These columns, the best first. The fixed ones are in every regression, and not in the result."""
    terms = BlockTerms.of(blocks[0], fixed + columns)
    owners = terms.owners

    def terms_of(block: Block, places: Indices, changes: Changes | None) -> Singles:
        return _as_fitted(block, terms.values(block, places), changes)

    def moments_of(block: Block, changes: Changes | None) -> Singles:
        """[term][output]"""
        outputs, roots = _as_fitted(block, block.outputs, changes), np.sqrt(_shares(block))
        if changes and not isinstance(block, SparseBlock):
            parts = np.array_split(np.arange(len(owners)), 1 + len(owners) // 4096)
            return np.vstack([terms_of(block, part, changes) @ outputs.T for part in parts])
        if changes:  # columns that are mostly zeros cannot wander, so their changes need no rescaling
            outputs = changes.onto_rows(outputs)
            outputs -= (outputs @ roots)[:, None] * roots
        return terms.products(block, outputs * roots)

    moments = np.mean(list(map(moments_of, blocks, changes)), axis=0)
    favor = np.where(np.isin(owners, fixed), np.inf, 0)
    alone = np.argsort(-np.square(moments).sum(axis=1) - favor, kind="stable")
    best, others = np.split(alone, [MOST_TERMS])
    gram = np.mean([own @ own.T for own in map(terms_of, blocks, repeat(best), changes)], axis=0)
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


def _as_fitted(block: Block, series: Singles, changes: Changes | None) -> Singles:
    """Centered, and times the root of each row's share of the weight."""
    shares = _shares(block)
    series = (series - (series @ shares)[:, None]) * np.sqrt(shares)
    return changes.of(series) if changes else series


def _shares(block: Block) -> Singles:
    return np.asarray(block.weights[: block.n_rows] / block.weights.sum())
