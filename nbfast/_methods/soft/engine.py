"""Scores subsets by the log score or the R² of their soft votes, over blocks here or on a cluster."""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from nbfast._base.arrays import Floats, Indices, Subset
from nbfast._base.workers import Workers
from nbfast._kernels.soft.block import Block, from_panels
from nbfast.metrics import roc_auc

BLOCK_ROWS = 1024  # the least, where there are several blocks
USUAL_ROWS = 250  # a block with fewer gets wider votes and a heavier prior, and one with more the opposite
ZOOMS = np.array([0.25, 0.5, 1, 2])  # the multiples of the usual width, of which a subset takes the best
FIRST_SHARE, LEADERS = 0.25, 8  # of the blocks, which all candidates see; and the candidates that go on
Task = Callable[..., Any]


class SubsetScore(NamedTuple):
    score: float
    zoom: float


class SoftEngine:
    def __init__(self, blocks: list[Block], workers: Workers) -> None:
        self.blocks, self.workers, self._host = blocks, workers, workers.host((blocks, workers))
        self.n_rows = sum(block.n_rows for block in self.blocks)
        self.prior = USUAL_ROWS / self.blocks[0].n_rows  # in votes
        self.smoothing = math.sqrt(self.prior)
        self._all = range(len(self.blocks))
        self._scores: dict[frozenset[int], SubsetScore] = {}

    def map(self, task: Task, indices: Sequence[int], *arguments: Any) -> list[Any]:
        """task(block, workers, *arguments) for each of these blocks."""
        return self._host.collect([self._host.submit(0, _on_block, task, i, *arguments) for i in indices])

    def score(self, subset: Subset) -> SubsetScore:
        if (key := frozenset(subset)) not in self._scores:
            *shared, last = sorted(subset)  # so that their order cannot change the rounding
            scores = self._scores_of([*shared, *[last] * len(ZOOMS)], self._width(len(subset)) * ZOOMS)
            self._scores[key] = SubsetScore(float(scores.max()), float(ZOOMS[scores.argmax()]))
        return self._scores[key]

    def score_additions(self, selected: Subset, units: Sequence[Subset]) -> Floats:
        """All at the zoom that suits the selected columns."""
        zoom, scores = self.score(selected).zoom if selected else 1.0, np.empty(len(units))
        if singles := [i for i, unit in enumerate(units) if len(unit) == 1]:
            candidates = np.array([units[i][0] for i in singles])
            scores[singles] = self._race(selected, candidates, zoom * self._width(len(selected) + 1))
        for i, unit in enumerate(units):
            if len(unit) > 1:
                width = zoom * self._width(len(selected) + len(unit))
                (scores[i],) = self._scores_of(selected + unit, np.array([width]))
        return scores

    def auc(self, subset: Subset) -> float:
        """The weighted leave-one-out AUC of the votes behind `score`."""
        width = self.score(subset).zoom * self._width(len(subset))
        return float(np.mean(self.map(_auc, self._all, subset, width, self.prior)))

    def _width(self, size: int) -> float:
        return 2 * math.sqrt(size) * self.smoothing

    def _race(self, selected: Subset, candidates: Indices, width: float) -> Floats:
        """Only the leaders on the first blocks see the others. The rest keep their distance behind."""
        n_first = math.ceil(len(self._all) * FIRST_SHARE)
        first, rest = self._all[:n_first], self._all[n_first:]
        widths = np.full(len(candidates), width)
        scores = self._scores_of([*selected, *candidates], widths, first)
        if rest:
            leaders = np.argsort(-scores, kind="stable")[:LEADERS]
            later = self._scores_of([*selected, *candidates[leaders]], widths[:LEADERS], rest)
            change = (later - scores[leaders]) * len(rest) / len(self._all)
            ends = scores[leaders] + change
            scores += change.min()
            scores[leaders] = ends
        return scores

    def _scores_of(self, columns: Sequence[int], widths: Floats, blocks: range | None = None) -> Floats:
        first, *others = self.map(_scores_of, blocks or self._all, columns, widths, self.prior)
        return np.asarray(sum(others, first) / (1 + len(others)))


def _on_block(held: tuple[list[Block], Workers], task: Task, index: int, *arguments: Any) -> Any:
    blocks, workers = held
    return task(blocks[index], workers, *arguments)


def _scores_of(
    block: Block, workers: Workers, columns: Sequence[int], widths: Floats, prior: float
) -> Floats:
    """0 where the votes are no better than the class shares or the mean, and 1 where they are perfect."""
    return 1 - block.losses(block.own_shares(columns, widths, prior, workers)) / block.prior_loss


def _auc(block: Block, workers: Workers, subset: Subset, width: float, prior: float) -> float:
    n = block.n_rows
    votes = block.class_votes(block.values, block.groups, subset, np.array([width]), workers)[0, :, :n].T
    votes = votes.astype(np.float64)  # a very light class has shares that float32 rounds to ties
    shares = (votes + prior * block.class_shares) / (votes.sum(axis=1, keepdims=True) + prior)

    def auc(scores: Floats) -> float:
        classes, labels = range(len(block.class_ends)), block.labels[:n].astype(np.intp)
        return float(roc_auc(labels, scores, labels=classes, sample_weight=block.weights[:n]))

    rows = np.ascontiguousarray(from_panels(block.values[:, subset], n).T)
    distinct, kinds = np.unique(rows.view(f"V{rows[0].nbytes}").ravel(), return_inverse=True)
    if len(distinct) == n:
        return auc(shares)
    # Leaving a row out puts it just under its twins of other classes, though no classifier can tell them
    # apart. The last two terms differ only in the pairs of twins, and so make those ties.
    by_kind = kinds[:, None] + 0 * shares
    return auc(shares) + auc(by_kind) - auc(by_kind + shares / 2)
