"""Turns leave-one-out counts into a score. Higher is better, and no score depends on the rows' order."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from numbers import Real
from typing import Any, TypeAlias

import numpy as np

from nbfast._arrays import Floats, Indices, Ints, Longs
from nbfast._kernels._ranking import count_wins
from nbfast._kernels._votes import elect, own_votes
from nbfast._options import as_float, check_choice

Criterion: TypeAlias = str | Callable[[Any, Any], float]
VOTE_BASED = ("auc", "pooled_auc", "accuracy")


@dataclass(frozen=True)
class Tallies:
    """Some candidates' counts, with the rows in any order."""

    counts: Ints  # [candidate][class][place]
    totals: Ints  # [candidate][place]
    labels: Ints  # [candidate, or one for all][place]
    class_sizes: Indices
    twin_pairs: Longs | int  # [candidate][class]; 0 where the criterion has no rule for twins

    @property
    def n_rows(self) -> int:
        return int(self.totals.shape[1])

    def with_self(self) -> tuple[Longs, Longs]:
        """The own-class count and the total, both including the row itself."""
        own = own_votes(self.counts, self.labels)
        return np.add(own, 1, dtype=np.int64), np.add(self.totals, 1, dtype=np.int64)


def _auc(tallies: Tallies) -> Floats:
    n_rows = tallies.n_rows
    wins = count_wins(tallies.counts, tallies.totals, tallies.labels) + tallies.twin_pairs
    return np.asarray((wins / (2 * (n_rows - tallies.class_sizes))).sum(axis=1) / n_rows)


def _accuracy(tallies: Tallies) -> Floats:
    winners = elect(tallies.counts, tallies.n_rows, int(tallies.class_sizes.argmax()))
    return np.asarray((winners == tallies.labels).mean(axis=1))


def _dependency(tallies: Tallies) -> Floats:
    own, total = tallies.with_self()
    return np.asarray((own == total).mean(axis=1))


def _mutual_information(tallies: Tallies) -> Floats:
    own, total = tallies.with_self()
    ratios = tallies.n_rows * own / (total * tallies.class_sizes[tallies.labels])
    ratios.sort(axis=1)  # so that the sum rounds the same way for any order of the rows
    return np.asarray(np.log2(ratios).mean(axis=1))


def _discrimination(tallies: Tallies) -> Floats:
    own, total = tallies.with_self()
    return np.asarray(np.log2(own.sum(axis=1) / total.sum(axis=1)))


CRITERIA: dict[str, Callable[[Tallies], Floats]] = {
    "auc": _auc,
    "pooled_auc": _auc,
    "accuracy": _accuracy,
    "dependency": _dependency,
    "mutual_information": _mutual_information,
    "discrimination": _discrimination,
}


def check_criterion(criterion: Criterion) -> None:
    if not callable(criterion):
        check_choice("criterion", criterion, CRITERIA)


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
