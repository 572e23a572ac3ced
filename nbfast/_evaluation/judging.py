"""What one fold of `evaluate` does: it fits on the training rows, and predicts the held-out ones."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from sklearn import clone, get_config
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter

from nbfast._base.arrays import Floats, Indices, Subset, TableLike, without
from nbfast._base.messages import Message
from nbfast._data.containers import take
from nbfast._data.sparse import unnamed
from nbfast._evaluation.decision import Decision, decide
from nbfast._held_out.folds import Fold
from nbfast._held_out.splitter import Splitter
from nbfast._methods.choice import Plan
from nbfast._methods.interface import Fit
from nbfast._search.selection import Selection
from nbfast._tables.table import Table
from nbfast._targets.numbers.intervals import CHECKED, checked_coverages
from nbfast._targets.scores import Predictions, gives

Predict = Callable[[TableLike, Indices], Predictions]  # of some rows, and their numbers


@dataclass(frozen=True)
class Judging:
    plan: Plan
    decision: Decision
    positive: int | None
    estimator: Any  # which judges the bare search, in place of the method's own predictor
    with_all_columns: bool = True

    @property
    def name(self) -> str:
        if self.estimator is None:
            return f"{self.plan.method.name} votes"
        return type(self.estimator[-1] if isinstance(self.estimator, Pipeline) else self.estimator).__name__

    def select(self, table: Table, splitter: Splitter) -> Selection:
        if self.estimator is None:
            return self.plan.fit(table, splitter.inside()).selection
        return self.plan.select(table, splitter.inside())

    def __call__(self, fold: Fold, splitter: Splitter) -> tuple[Selection, Predictions, Predictions | None]:
        """The fold's selection, its predictions, and those of all columns."""
        table = fold.read(self.plan.method.geometry)
        try:
            weights = self.plan.method.weigh(table)
        except ValueError as error:  # all rows together have passed
            raise ValueError(Message("in one fold's training rows, ", *error.args)) from None
        inner = splitter.inside(fold.train, table)
        shares = own = table.target.shares(weights)
        if fold.reference is not None:
            # A fold that holds out one class has too little of it, and a model would always bet against it.
            shares = fold.whole.target.shares(self.plan.method.weigh(fold.whole))[fold.trained] * (own > 0)
        if self.estimator is None:
            fit = self.plan.fit(table, inner)
            shift = None if fold.reference is None else shares / np.where(own, own, 1)
            selection, judge = fit.selection, partial(self._by_votes, fit, shift)
            everything = table.usable
        else:
            selection, judge = (
                self.plan.select(table, inner),
                partial(self._by_estimator, fold, weights, shares),
            )
            everything = without(range(len(table.names)), table.precautions.left_out)
        rows = take(fold.X, fold.test), fold.reference
        made = fold.predict(judge(selection.features), *rows)
        with_all = fold.predict(judge(everything, True), *rows) if self.with_all_columns else None
        return selection, made, with_all

    def _by_votes(self, fit: Fit, shift: Floats | None, subset: Subset, is_all: bool = False) -> Predict:
        predictor, workers = fit.with_all() if is_all else fit.predictor, self.plan.running.workers()
        threshold = self.decision.settle(fit, self.positive)
        coverages = () if is_all else checked_coverages(predictor.arrays)

        def predict(X: TableLike, rows: Indices) -> Predictions:
            # Among all the columns of a wide table, every row is remote in some.
            answers = predictor.predict(X, subset, workers, coverages, is_wary=not is_all)
            proba, ends = answers[:, : predictor.n_outputs], np.full((len(rows), len(CHECKED), 2), np.nan)
            ends[:, : len(coverages)] = answers[:, predictor.n_outputs :].reshape(
                len(rows), len(coverages), 2
            )
            winners = decide(proba, threshold, self.positive)
            if shift is not None and predictor.is_calibrated:
                proba = proba * shift / (proba @ shift)[:, None]
                winners = proba.round(9).argmax(axis=1) if threshold is None else winners
            return Predictions(rows, proba, winners, True, ends=ends if predictor.n_outputs == 1 else None)

        return predict

    def _by_estimator(
        self, fold: Fold, weights: Floats | None, shares: Floats, subset: Subset, is_all: bool = False
    ) -> Predict:
        """It gets the columns as they are in X, as it would after a selector in a pipeline."""
        estimator, target = self.estimator, fold.whole.target
        if not subset:
            baseline = fold.truth.baseline(fold.train, weights, shares)
            is_decision = len(baseline) > 1 and not gives(estimator, "predict_proba")
            scores, winner = baseline * (not is_decision), baseline.round(9).argmax()
            return lambda _, rows: Predictions(
                rows, np.tile(scores, (len(rows), 1)), np.full(len(rows), winner), not is_decision
            )

        def narrow(X: TableLike) -> TableLike:
            return unnamed(X if len(subset) == X.shape[1] else take(X, sorted(subset), axis=1))

        y, keyword = target.for_sklearn()[fold.train], weight_keyword(estimator)
        given = {keyword: weights} if keyword and weights is not None else {}
        # A score for each pair of classes would pass for one for each of three.
        shapes = [name for name in estimator.get_params() if name.endswith("decision_function_shape")]
        by_class = dict.fromkeys(shapes, "ovr")
        fitted = clone(estimator).set_params(**by_class).fit(narrow(take(fold.X, fold.train)), y, **given)
        return lambda X, rows: Predictions.of_estimator(rows, fitted, narrow(X))


def weight_keyword(estimator: Any) -> str | None:
    """Under which its `fit` takes weights; a pipeline's last step gets them."""
    if not isinstance(estimator, Pipeline):
        return "sample_weight" if has_fit_parameter(estimator, "sample_weight") else None
    name, last = estimator.steps[-1]
    keyword = weight_keyword(last)
    return keyword if get_config()["enable_metadata_routing"] else keyword and f"{name}__{keyword}"
