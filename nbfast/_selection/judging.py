"""What one fold of `evaluate` does: it fits on the training rows, and predicts the held-out ones."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from sklearn import clone, get_config
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter

from nbfast._base.arrays import Floats, Indices, TableLike
from nbfast._base.checks import Subset
from nbfast._base.threads import count_threads
from nbfast._data.columns import Columns
from nbfast._data.labels import for_sklearn
from nbfast._data.table import Table
from nbfast._radius.prediction import TrainingRows
from nbfast._selection.containers import take
from nbfast._selection.decision import decide
from nbfast._selection.folds import Fold
from nbfast._selection.held_out import Predictions
from nbfast._selection.options import Options
from nbfast._selection.recipe import Fitted, Recipe, vote_with_all
from nbfast._selection.result import Selection
from nbfast._selection.select import select_in
from nbfast._selection.voters import Voters

Predictor = Callable[[TableLike, Indices], Predictions]  # of some rows, and their numbers


class FoldResult(NamedTuple):
    selection: Selection
    made: Predictions
    with_all: Predictions | None


@dataclass(frozen=True)
class Judging:
    recipe: Recipe
    is_model: bool  # or else the bare search is judged: by the estimator, or by its plain shares of votes
    estimator: Any = None
    with_all_attributes: bool = True

    @property
    def name(self) -> str:
        if self.estimator is None:
            return f"{self.recipe.options.method} votes"
        return type(self.estimator[-1] if isinstance(self.estimator, Pipeline) else self.estimator).__name__

    def select(self, X: TableLike, table: Table) -> Selection:
        return (
            self.recipe.fit(X, table).selection
            if self.is_model
            else select_in(table, self.recipe.options).selection
        )

    def __call__(self, fold: Fold, options: Options) -> FoldResult:
        table, options = fold.read(options)
        if self.is_model:
            fitted = replace(self.recipe, options=options).fit(take(fold.X, fold.train), table)
            selection = fitted.selection
        else:
            selection = select_in(table, options).selection

        training = cache(lambda: TrainingRows.of(table, options.workers()))  # only plain votes need them

        def predict(subset: Subset | None) -> Predictions:
            if self.estimator is not None:
                predictor = _fit_estimator(self.estimator, fold, table, options, subset)
            elif self.is_model:
                predictor = self._model(fold, fitted, subset)
            else:
                predictor = _plain_votes(fold, training(), options, subset)
            return hold_out(fold, predictor)

        return FoldResult(
            selection, predict(selection.features), predict(None) if self.with_all_attributes else None
        )

    def _model(self, fold: Fold, fitted: Fitted, subset: Subset | None) -> Predictor:
        voters: Voters = vote_with_all(fitted) if subset is None else fitted.voters
        columns, n_threads = (
            list(fitted.table.usable if subset is None else subset),
            count_threads(fitted.options.n_jobs),
        )
        shift = _shift_of_shares(fold, fitted.options)

        def predict(X: TableLike, rows: Indices) -> Predictions:
            if columns:
                proba = voters.proba(
                    Columns(take(X, columns, axis=1)), fitted.selection.settings, n_threads, in_fold=True
                )
            else:
                proba = voters.without_votes(len(rows))
            winners = decide(proba, fitted.threshold, self.recipe.positive)
            if fold.reference is not None:
                proba = proba * shift / (proba @ shift)[:, None]
                winners = proba.round(9).argmax(axis=1) if fitted.threshold is None else winners
            return Predictions(rows, proba, winners, True)

        return predict


def hold_out(fold: Fold, predict: Predictor) -> Predictions:
    made = predict(take(fold.X, fold.test), fold.test)
    if fold.reference is not None:
        made = made.ranked_among(predict(fold.reference, np.arange(fold.reference.shape[0])))
    return made.among(fold.n_classes, fold.trained)


def _shift_of_shares(fold: Fold, options: Options) -> Floats:
    """A fold that holds out one class has too little of it, and a model would always bet against it."""
    labels, weights = fold.truth.labels, fold.truth.weights
    whole, own = (
        np.bincount(labels[rows], None if weights is None else weights[rows]) for rows in (..., fold.train)
    )
    is_balanced = isinstance(options.class_weight, str)
    return np.where((own == 0) | is_balanced, 1, whole[: len(own)] / np.where(own, own, 1))[fold.trained]


def _plain_votes(fold: Fold, training: TrainingRows, options: Options, subset: Subset | None) -> Predictor:
    return lambda X, rows: Predictions.of_votes(
        rows, fold.new_rows(training, options, X).proba(options, subset)
    )


def _fit_estimator(
    estimator: Any, fold: Fold, table: Table, options: Options, subset: Subset | None
) -> Predictor:
    """It gets the columns as they are in X, as it would after a selector in a pipeline."""
    if subset is None:
        subset = tuple(j for j in range(len(table.names)) if j not in table.precautions.left_out)
    if not subset:
        shares, are_proba = options.population(table).shares, hasattr(estimator, "predict_proba")
        shares *= _shift_of_shares(fold, options) if fold.reference is not None else 1
        scores, winner = shares / shares.sum() * are_proba, shares.round(9).argmax()
        return lambda _, rows: Predictions(
            rows, np.tile(scores, (len(rows), 1)), np.full(len(rows), winner), are_proba
        )

    def narrow(X: TableLike) -> TableLike:
        return X if len(subset) == len(table.names) else take(X, sorted(subset), axis=1)

    y, given = for_sklearn(fold.truth.classes)[fold.truth.labels[fold.train]], {}
    if options.is_weighted and (keyword := weight_keyword(estimator)):
        given[keyword] = options.weigh_rows(table)
    # A score for each pair of classes would pass for one for each of three.
    by_class = {name: "ovr" for name in estimator.get_params() if name.endswith("decision_function_shape")}
    fitted = clone(estimator).set_params(**by_class).fit(narrow(take(fold.X, fold.train)), y, **given)
    return lambda X, rows: Predictions.of_estimator(rows, fitted, narrow(X))


def weight_keyword(estimator: Any) -> str | None:
    """Under which its `fit` takes weights; a pipeline's last step gets them."""
    if not isinstance(estimator, Pipeline):
        return "sample_weight" if has_fit_parameter(estimator, "sample_weight") else None
    name, last = estimator.steps[-1]
    keyword = weight_keyword(last)
    return keyword if get_config()["enable_metadata_routing"] else keyword and f"{name}__{keyword}"
