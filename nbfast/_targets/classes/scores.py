"""The scores of predicted classes."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from nbfast._base.arrays import Floats, Indices, Labels
from nbfast._base.messages import Message, Option
from nbfast._data.labels import as_list, for_sklearn
from nbfast._targets.classes.calibration import brier_score, calibration_slope
from nbfast._targets.classes.rates import find_rates
from nbfast._targets.scores import Predictions, Truth, gives
from nbfast.metrics import roc_auc


@dataclass(frozen=True)
class ClassTruth(Truth):
    """Its own score is the weighted AUC. The strata are the labels."""

    names: Labels
    positive: int | None  # of two classes

    @property
    def n_outputs(self) -> int:
        return len(self.names)

    @property
    def needs_every_class(self) -> bool:
        has_scorer = self.measure.scorer is not None
        return has_scorer and len(self.names) > 2 and not self.measure.name.startswith("accuracy")

    def check(self, estimator: Any) -> None:
        if not (
            estimator is None or gives(estimator, "predict_proba") or gives(estimator, "decision_function")
        ):
            raise TypeError(f"estimator needs predict_proba or decision_function; {estimator!r} lacks both")

    def can_score(self, rows: Indices) -> bool:
        return self._count_classes(rows) >= (self._count_classes(...) if self.needs_every_class else 2)

    def _count_classes(self, rows: Any) -> int:
        return int(np.count_nonzero(np.bincount(self.strata[rows], self.weights_of(rows))))

    def _score(self, made: Predictions) -> float:
        measure, labels = self.measure, self.strata[made.rows]
        goes_by_order = measure.scorer is None or measure.name.startswith(("roc_auc", "average_precision"))
        if goes_by_order and made.ranks is not None:
            totals = made.ranks.sum(axis=1, keepdims=True) if measure.scorer and self.n_outputs > 2 else 1
            made = made._replace(scores=made.ranks / totals)
        if measure.scorer is None:
            every, weights = range(self.n_outputs), self.weights_of(made.rows)
            return float(roc_auc(labels, made.scores, labels=every, sample_weight=weights))
        from nbfast._targets.replay import Replay  # it needs scikit-learn

        # A named score takes 1 as the positive class, and any other scorer says itself which is.
        positive = self.positive if measure.is_named else None
        names = for_sklearn(self.names) if positive is None else np.arange(2)
        if positive == 0:
            labels, made = 1 - labels, made._replace(scores=made.scores[:, ::-1], winners=1 - made.winners)
        try:
            return self._call_scorer(Replay(self._show(made.rows), names, made), made.rows, names[labels])
        except AttributeError as error:
            if made.are_proba or "predict_proba" not in str(error):
                raise
            needs = Option("scoring"), " needs probabilities, which this ", Option("estimator")
            raise ValueError(Message(*needs, " does not give")) from error

    def of_whole_table(self, made: Predictions, trained: Indices) -> Predictions:
        scores = np.full((len(made.rows), self.n_outputs), 0.0 if made.are_proba else made.scores.min() - 1)
        scores[:, trained] = made.scores
        ranks = None
        if made.ranks is not None:
            ranks = np.full(scores.shape, 0.5)
            ranks[:, trained] = made.ranks
        return Predictions(made.rows, scores, trained[made.winners], made.are_proba, ranks)

    def baseline(self, train: Indices, weights: Floats | None, shares: Floats) -> Floats:
        return np.asarray(shares / shares.sum())

    def _calibration(self, made: Predictions) -> dict[str, float]:
        given = self.strata[made.rows], made.scores, self.weights_of(made.rows)
        return {"brier_score": brier_score(*given), "calibration_slope": calibration_slope(*given)}

    def describe(self, made: Predictions) -> dict[str, Any]:
        proba = made.scores if made.are_proba else None
        rates = find_rates(
            self.strata[made.rows], made.winners, proba, self.weights_of(made.rows), self.positive
        )
        wins = np.zeros((len(self.strata), self.n_outputs))
        np.add.at(wins, (made.rows, made.winners), 1)
        predicted = self.names[wins.argmax(axis=1)]
        if not (was_held_out := wins.any(axis=1)).all():
            predicted = np.where(was_held_out, np.array(as_list(predicted), object), np.array(None))
        return {
            "classes": self.names,
            "labels": self.names[self.strata],
            "pos_label": None if self.positive is None else as_list(self.names)[self.positive],
            **rates._asdict(),
            **({} if proba is None else self._calibration(made)),
            "held_out_proba" if made.are_proba else "held_out_decision": made.mean_by_row(len(self.strata)),
            "held_out_labels": predicted,
        }
