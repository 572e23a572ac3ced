"""Predictions on held-out rows, and what they are scored against."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from nbfast._base.arrays import Floats, Indices, Ints, Labels, TableLike
from nbfast._base.messages import Message, Option
from nbfast._data.containers import take
from nbfast._targets.shown import Shown

ROUNDING = 1e-12


class Predictions(NamedTuple):
    rows: Indices
    scores: Floats  # [row][class], or one predicted number a row
    winners: Indices
    are_proba: bool  # or else an estimator's decision function
    # Like the scores, but on one scale for all folds. Each model has its own, which pooling would mix up.
    ranks: Floats | None = None
    ends: Floats | None = None  # of a number: [row][checked coverage][low or high]; NaN where there is none

    @classmethod
    def of_votes(cls, rows: Indices, proba: Floats) -> Self:
        return cls(rows, proba, proba.argmax(axis=1), True)

    @classmethod
    def of_estimator(cls, rows: Indices, fitted: Any, X: TableLike) -> Self:
        if not hasattr(fitted, "classes_"):
            return cls.of_votes(rows, np.reshape(fitted.predict(X), (len(rows), 1)).astype(np.float64))
        are_proba = hasattr(fitted, "predict_proba")
        scores = np.asarray(fitted.predict_proba(X) if are_proba else fitted.decision_function(X), np.float64)
        scores = np.column_stack([-scores, scores]) if scores.ndim == 1 else scores
        winners = np.searchsorted(fitted.classes_, fitted.predict(X))
        by_pairs = scores.shape[1] > 2 and not are_proba and np.mean(scores.argmax(axis=1) != winners) > 0.3
        if by_pairs or scores.shape[1] != len(fitted.classes_):
            found = "'s decision_function gives no score for each class, highest for the one that it predicts"
            raise ValueError(Message(Option("estimator"), found, '; use decision_function_shape="ovr"'))
        return cls(rows, scores, winners, are_proba)

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        rows, scores, winners = (np.concatenate(arrays) for arrays in list(zip(*parts, strict=True))[:3])
        ranks, ends = (
            [one for one in arrays if one is not None] for arrays in list(zip(*parts, strict=True))[4:]
        )
        return cls(
            rows,
            scores,
            winners,
            parts[0].are_proba,
            *(np.concatenate(one) if one else None for one in (ranks, ends)),
        )

    def ranked_among(self, reference: "Predictions") -> "Predictions":
        """With each score's mid-rank among those that the same model gives the reference rows."""
        ranks = np.empty_like(self.scores)
        for k, known in enumerate(np.sort(reference.scores, axis=0).T):
            places = (np.searchsorted(known, self.scores[:, k] + margin) for margin in (-ROUNDING, ROUNDING))
            ranks[:, k] = (sum(places) + 1) / (2 * len(known) + 2)
        return self._replace(ranks=ranks)

    def mean_by_row(self, n_rows: int) -> Floats:
        """The scores, for every row of the table; NaN for one that was never held out."""
        sums, times = np.zeros((n_rows, self.scores.shape[1])), np.bincount(self.rows, minlength=n_rows)
        np.add.at(sums, self.rows, self.scores)
        return np.asarray(sums / np.where(times, times, np.nan)[:, None])

    def take(self, chosen: Any) -> "Predictions":
        parts: list[Any] = [part[chosen] if isinstance(part, np.ndarray) else part for part in self]
        return Predictions(*parts)


class Measure(NamedTuple):
    """Which score is taken. With no scorer, it is the target's own."""

    name: str = ""
    weights: Floats | None = None  # for every row of the table
    scorer: Callable[..., float] | None = None
    given: Any = None  # as the caller did: a name, or a scorer
    all_rows: Shown | None = None  # for a scorer that may read them

    @property
    def is_named(self) -> bool:
        return isinstance(self.given, str)


@dataclass(frozen=True)
class Truth(ABC):
    """A whole table's target, as predictions are scored against it."""

    is_always_pooled: ClassVar[bool] = False
    further_scores: ClassVar[Mapping[str, str]] = {}  # fields of an `Evaluation`, and their scorers' names

    measure: Measure
    strata: Ints

    @property
    def n_outputs(self) -> int:
        return 1

    @property
    def needs_every_class(self) -> bool:
        return False

    def weights_of(self, rows: Any) -> Floats | None:
        return None if self.measure.weights is None else self.measure.weights[rows]

    def score(self, made: Predictions) -> float:
        """NaN for rows that are too much alike to have one."""
        return self._score(made) if self.can_score(made.rows) else math.nan

    def errors(self, made: Predictions) -> Floats:
        """Their sizes, if they have any."""
        return np.empty(0)

    def of_whole_table(self, made: Predictions, trained: Indices) -> Predictions:
        """With all outputs, from a model that was trained on these strata."""
        return made

    @abstractmethod
    def check(self, estimator: Any) -> None:
        """Refuse an estimator, or a measure, that is for another kind of target."""

    @abstractmethod
    def can_score(self, rows: Indices) -> bool: ...

    @abstractmethod
    def baseline(self, train: Indices, weights: Floats | None, shares: Floats) -> Floats:
        """What is predicted with no column, by training rows with these weights and shares of the strata."""

    @abstractmethod
    def describe(self, made: Predictions) -> dict[str, Any]:
        """The fields of an `Evaluation` that this kind of target fills."""

    @abstractmethod
    def _score(self, made: Predictions) -> float: ...

    def _show(self, rows: Indices) -> Shown:
        whole = self.measure.all_rows
        return replace(whole, X=take(whole.X, rows)) if whole else Shown(rows[:, None])

    def _call_scorer(self, replay: Any, rows: Indices, y: Labels) -> float:
        assert self.measure.scorer is not None
        weighted = {} if self.measure.weights is None else {"sample_weight": self.weights_of(rows)}
        return float(self.measure.scorer(replay, replay.shown.X, y, **weighted))


def gives(estimator: Any, method: str) -> bool:
    """Whether it will have this method once it is fitted. A stack gets its final estimator only then."""
    last = estimator[-1] if hasattr(estimator, "steps") else estimator
    return hasattr(estimator, method) or getattr(last, "final_estimator", False) is None
