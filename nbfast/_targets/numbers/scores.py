"""The scores of predicted numbers."""

import math
import re
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from nbfast._base.arrays import Floats, Indices
from nbfast._base.messages import Message, Option, TableName
from nbfast._targets.numbers.intervals import CHECKED
from nbfast._targets.scores import Predictions, Truth


def explained(values: Floats, predicted: Floats, weights: Floats | None) -> float:
    """R². NaN where the values are all alike."""
    errors, spread = values - predicted, values - np.average(values, weights=weights)
    if not (unit := abs(spread).max()) or not (total := np.average((spread / unit) ** 2, weights=weights)):
        return math.nan
    return float(1 - np.average((errors / unit) ** 2, weights=weights) / total)


@dataclass(frozen=True)
class NumberTruth(Truth):
    """Its own score is R². That of one small fold is mostly noise, and too low, so the folds are pooled."""

    is_always_pooled = True
    further_scores: ClassVar = {
        "r2": "r2",
        "rmse": "neg_root_mean_squared_error",
        "mae": "neg_mean_absolute_error",
    }

    values: Floats

    def check(self, estimator: Any) -> None:
        from sklearn.base import is_classifier

        if estimator is not None and is_classifier(estimator):
            found = " is a classifier, but ", TableName("y"), " is a quantity; give a regressor"
            raise ValueError(Message(Option("estimator"), *found))
        if self.measure.is_named and not re.search("error|deviance|variance|r2", self.measure.name):
            found = " needs classes, but ", TableName("y"), " is a quantity"
            raise ValueError(Message(Option("scoring", self.measure.given), *found))

    def can_score(self, rows: Indices) -> bool:
        weights = self.weights_of(rows)
        return len(np.unique(self.values[rows if weights is None else rows[weights > 0]])) > 1

    def _score(self, made: Predictions) -> float:
        values, predicted = self.values[made.rows], made.scores[:, 0]
        if self.measure.scorer is None:
            return self.own_score(values, predicted, self.weights_of(made.rows))
        from nbfast._targets.replay import NumberReplay  # it needs scikit-learn

        return self._call_scorer(NumberReplay(self._show(made.rows), predicted), made.rows, values)

    def own_score(self, values: Floats, predicted: Floats, weights: Floats | None) -> float:
        return explained(values, predicted, weights)

    def errors(self, made: Predictions) -> Floats:
        errors, weights = abs(self.values[made.rows] - made.scores[:, 0]), self.weights_of(made.rows)
        return np.asarray(errors if weights is None else errors * np.sqrt(weights))

    def baseline(self, train: Indices, weights: Floats | None, shares: Floats) -> Floats:
        return np.array([np.average(self.values[train], weights=weights)])

    def describe(self, made: Predictions) -> dict[str, Any]:
        predicted = made.mean_by_row(len(self.values))[:, 0]
        return {"labels": self.values, "held_out_labels": predicted, "coverage": self._coverage(made)}

    def _coverage(self, made: Predictions) -> tuple[tuple[float, float], ...]:
        """At the coverages that every fold's model has."""
        if made.ends is None:
            return ()
        values, (low, high) = self.values[made.rows], made.ends.T
        held = np.average((low <= values) & (values <= high), axis=1, weights=self.weights_of(made.rows))
        return tuple((CHECKED[i], float(held[i])) for i in np.flatnonzero(~np.isnan(low).any(axis=1)))
