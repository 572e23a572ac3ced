"""Turns leave-one-out counts into a score. Higher is better, and no score depends on the rows' order.

A new criterion is a function of `CandidateCounts` and an entry in `CRITERIA`; and one in `VOTE_BASED`, if
`on_empty` applies to it.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from numbers import Real
from typing import Any, TypeAlias

import numpy as np

from nbfast._base.arrays import Floats, Indices, Ints, Longs
from nbfast._base.checks import as_float
from nbfast._kernels.scores._votes import own_votes, top_class
from nbfast._kernels.wins.ranking import count_wins

Criterion: TypeAlias = str | Callable[[Any, Any], float]
VOTE_BASED = ("auc", "pooled_auc", "accuracy")


@dataclass(frozen=True)
class CandidateCounts:
    """Some candidates' counts, with the rows in any order."""

    by_class: Ints  # [candidate][class][place]
    totals: Ints  # [candidate][place]
    labels: Ints  # [candidate, or one for all][place]
    class_sizes: Indices
    twin_pairs: Longs | int  # [candidate][class]; 0 where the criterion has no rule for twins
    in_class_order: bool

    @property
    def n_rows(self) -> int:
        return int(self.totals.shape[1])

    def with_self(self) -> tuple[Longs, Longs]:
        """The own-class count and the total, both including the row itself."""
        own = own_votes(self.by_class, self.labels)
        return np.add(own, 1, dtype=np.int64), np.add(self.totals, 1, dtype=np.int64)


def _auc(counted: CandidateCounts) -> Floats:
    sizes, n_rows = counted.class_sizes, counted.n_rows
    wins = count_wins(counted.by_class, counted.totals, counted.labels, sizes, counted.in_class_order)
    # NumPy is slow on many short rows. With under eight classes, it adds in the same order either way.
    wins = np.add(wins, counted.twin_pairs, order="F" if len(sizes) < 8 else "C")
    return np.asarray((wins / (2 * (n_rows - sizes))).sum(axis=1) / n_rows)


def _accuracy(counted: CandidateCounts) -> Floats:
    winners = top_class(counted.by_class, counted.n_rows, int(counted.class_sizes.argmax()))
    return np.asarray((winners == counted.labels).mean(axis=1))


def _dependency(counted: CandidateCounts) -> Floats:
    own, total = counted.with_self()
    return np.asarray((own == total).mean(axis=1))


def _mutual_information(counted: CandidateCounts) -> Floats:
    own, total = counted.with_self()
    ratios = counted.n_rows * own / (total * counted.class_sizes[counted.labels])
    ratios.sort(axis=1)  # so that the sum rounds the same way for any order of the rows
    return np.asarray(np.log2(ratios).mean(axis=1))


def _discrimination(counted: CandidateCounts) -> Floats:
    own, total = counted.with_self()
    return np.asarray(np.log2(own.sum(axis=1) / total.sum(axis=1)))


CRITERIA: dict[str, Callable[[CandidateCounts], Floats]] = {
    "auc": _auc,
    "pooled_auc": _auc,
    "accuracy": _accuracy,
    "dependency": _dependency,
    "mutual_information": _mutual_information,
    "discrimination": _discrimination,
}


def heeds_on_empty(criterion: Criterion) -> bool:
    return callable(criterion) or criterion in VOTE_BASED


def name_of(criterion: Criterion) -> str:
    if isinstance(criterion, str):
        return criterion
    function = getattr(criterion, "func", criterion)  # a functools.partial has no name of its own
    return str(getattr(function, "__name__", type(function).__name__))


def call_criterion(criterion: Callable[[Any, Any], Any], counts: Ints, labels: Ints) -> float:
    # Copies, and wide ones: the function may change them, or multiply counts together.
    score = criterion(counts.astype(np.int64), labels.astype(np.int64))
    if isinstance(score, np.ndarray | np.generic) and score.ndim == 0:
        score = score.item()
    if not isinstance(score, Real):
        raise TypeError(f"criterion {name_of(criterion)} must return one number, not {type(score).__name__}")
    number = as_float(score)
    if not math.isfinite(number):
        value = "NaN" if math.isnan(number) else number
        raise ValueError(f"criterion {name_of(criterion)} returned {value}; a score must be finite")
    return number
