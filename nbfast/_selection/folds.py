"""Cross-validation: scaling and selection see only a fold's training rows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from sklearn import clone, get_config
from sklearn.pipeline import Pipeline
from sklearn.utils import _safe_indexing  # documented, despite its name
from sklearn.utils.parallel import Parallel, delayed
from sklearn.utils.validation import has_fit_parameter

from nbfast._base.alerts import silenced
from nbfast._base.arrays import Floats, Indices, Labels, LabelsLike, TableLike
from nbfast._base.checks import Subset
from nbfast._base.messages import Message, Option
from nbfast._data.columns import Columns, is_sparse
from nbfast._data.frames import is_arrow, labels_of
from nbfast._data.labels import as_list, for_sklearn
from nbfast._data.table import Table
from nbfast._radius.prediction import NewRows, TrainingRows
from nbfast._selection.held_out import Predictions, Truth
from nbfast._selection.options import Options
from nbfast._selection.result import Selection
from nbfast._selection.select import select_in
from nbfast._selection.splits import split_rows
from nbfast._soft.classifier import SoftClassifier

MOST_POOLED_VOTES = 2**22  # with more, the radii take turns, though each then encodes the folds anew
Tuner = Callable[[TableLike, Table, Options, Any], Options]  # of a fold's training rows and their groups


class HeldOutScore(NamedTuple):
    mean: float  # over the folds, or of their pooled rows if some fold lacks classes
    by_fold: tuple[float, ...]  # NaN for such a fold


class FoldScore(NamedTuple):
    score: float
    made: Predictions | None  # only where needed: a path's votes can outweigh the table


class Trial(NamedTuple):
    """What each fold does."""

    options: Options
    estimator: Any = None  # that judges a subset, in place of the method's own votes
    tune: Tuner | None = None
    with_all_attributes: bool = True


@dataclass(frozen=True)
class Fold:
    X: TableLike
    truth: Truth
    groups: Labels | None
    categorical: list[int]  # as found on all rows, so that every fold reads a column the same way
    train: Indices
    test: Indices

    def run(self, trial: Trial) -> tuple[Selection, Predictions, Predictions | None]:
        """The selection, its predictions, and those of all attributes."""
        X, options = take(self.X, self.train), self._adapt(trial.options)
        table = self._read(X, options)
        if options.is_soft:
            try:
                options.draw(table, None)
            except ValueError as error:  # all rows together have passed
                raise ValueError(Message("in one fold's training rows, ", *error.args)) from None
        with silenced():
            if trial.tune:
                options = trial.tune(
                    X, table, options, None if self.groups is None else self.groups[self.train]
                )
            selection = select_in(table, options)
        predict = (
            self._voter(table, options) if trial.estimator is None else self._judge(table, trial.estimator)
        )
        everything = predict(options, None) if trial.with_all_attributes else None
        return selection, predict(options, selection.features), everything

    def score_paths(self, grid: Sequence[Options], longest: int, pooled: bool) -> list[FoldScore]:
        """At each radius, the score of each prefix of a forward search, which may run out of columns."""
        table = self._read(take(self.X, self.train), self._adapt(grid[0]))
        predict, size, scores = self._voter(table, grid[0]), max(1, min(longest, len(table.usable))), []
        for options in grid:
            with silenced():
                path = select_in(table, replace(self._adapt(options), n_features_to_select=size)).features
            made = (predict(options, path[: k + 1]) for k in range(longest))
            scores += [FoldScore(self.truth.score(one), one if pooled else None) for one in made]
        return scores

    @property
    def _trained(self) -> Indices:
        return np.unique(self.truth.labels[self.train]).astype(np.intp)

    @silenced()
    def _read(self, X: TableLike, options: Options) -> Table:
        return options.read(X, self.truth.classes[self.truth.labels[self.train]])

    def _adapt(self, options: Options) -> Options:
        """For the training rows."""
        class_weight, weights = options.class_weight, self.truth.weights
        if isinstance(class_weight, list):
            present = as_list(self.truth.classes[self._trained])
            class_weight = [pair for pair in class_weight if pair[0] in present]
        return replace(
            options,
            categorical_features=self.categorical,
            class_weight=class_weight,
            sample_weight=None if weights is None else weights[self.train],
            groups=None if options.groups is None else options.groups[self.train],
        )

    @silenced()  # a fold may lack a rare category
    def _voter(self, table: Table, options: Options) -> Callable[[Options, Subset | None], Predictions]:
        """The training rows' vote on the held-out ones, with a subset or with all attributes."""
        held_out, workers, trained = Columns(take(self.X, self.test)), options.workers(), self._trained
        vote: Callable[[Options, Subset | None], Floats]
        if options.is_soft:
            values = table.encoding.apply(held_out)

            def vote(options: Options, subset: Subset | None) -> Floats:
                columns = list(subset or table.usable)
                return SoftClassifier.fit(table, columns, options, workers).proba(values[columns], workers)
        else:
            vote = NewRows(TrainingRows.of(table, workers), held_out, options.metric).proba
        return lambda *what: Predictions.of_votes(self.test, vote(*what)).among(
            len(self.truth.classes), trained
        )

    def _judge(self, table: Table, estimator: Any) -> Callable[[Options, Subset | None], Predictions]:
        """The estimator gets the columns as they are in X, as it would after a selector in a pipeline."""

        def predict(options: Options, subset: Subset | None) -> Predictions:
            X = self.X if subset is None else take(self.X, sorted(subset), axis=1)
            y, given = for_sklearn(self.truth.classes)[self.truth.labels[self.train]], {}
            if options.is_weighted and (keyword := weight_keyword(estimator)):
                given[keyword] = options.weigh_rows(table)
            fitted = clone(estimator).fit(take(X, self.train), y, **given)
            made = Predictions.of_estimator(self.test, fitted, take(X, self.test))
            return made.among(len(self.truth.classes), self._trained)

        return predict


class Folds:
    def __init__(
        self,
        X: TableLike,
        table: Table,
        cv: Any,
        groups: LabelsLike | None,
        random_state: Any,
        truth: Truth | None = None,
    ) -> None:
        table.require_usable()
        X, self.truth = with_row_access(X), truth or Truth(table.classes, table.labels)
        splits = self.splits = split_rows(X, table, cv, groups, random_state)
        held_out = np.concatenate([test for _, test in splits])
        if not self.truth.can_score(held_out):
            every = Message("no row of some class, which ", Option("scoring"), " needs")
            lack = every if self.truth.needs_every_class else "rows of only one class, which have no AUC"
            raise ValueError(Message(Option("cv"), " holds out ", lack))
        self.pooled = not all(self.truth.can_score(test) for _, test in splits)
        self.pooled_votes = self.pooled * len(held_out) * table.n_classes  # that are held for one subset
        shared = (
            X,
            self.truth,
            None if groups is None else np.asarray(groups),
            list(table.encoding.categories),
        )
        self.folds = [Fold(*shared, train, test) for train, test in splits]

    def run(self, trial: Trial) -> tuple[tuple[Selection, ...], tuple[Predictions, ...], tuple[Any, ...]]:
        """By fold: the selection, its predictions, and those of all attributes."""
        # A fold that waits for the cluster must not take up one of its workers.
        parallel = Parallel(require=None if trial.options.client is None else "sharedmem")
        selections, selected, everything = zip(
            *parallel(delayed(f.run)(trial) for f in self.folds), strict=True
        )
        return selections, selected, everything

    def score(self, made: Sequence[Predictions]) -> HeldOutScore:
        return self._combine([FoldScore(self.truth.score(one), one) for one in made])

    def score_paths(self, grid: Sequence[Options], longest: int) -> list[HeldOutScore]:
        """For each radius in turn, the score of each size from 1 to `longest`."""
        if len(grid) > 1 and len(grid) * longest * self.pooled_votes > MOST_POOLED_VOTES:
            return [score for options in grid for score in self.score_paths([options], longest)]
        by_fold = Parallel()(delayed(fold.score_paths)(grid, longest, self.pooled) for fold in self.folds)
        return [self._combine(scores) for scores in zip(*by_fold, strict=True)]

    def _combine(self, scores: Sequence[FoldScore]) -> HeldOutScore:
        by_fold = tuple(fold.score for fold in scores)
        if not self.pooled:
            return HeldOutScore(float(np.mean(by_fold)), by_fold)
        return HeldOutScore(self.truth.score(Predictions.join([f.made for f in scores if f.made])), by_fold)


def weight_keyword(estimator: Any) -> str | None:
    """Under which its `fit` takes weights; a pipeline's last step gets them."""
    if not isinstance(estimator, Pipeline):
        return "sample_weight" if has_fit_parameter(estimator, "sample_weight") else None
    name, last = estimator.steps[-1]
    keyword = weight_keyword(last)
    return keyword if get_config()["enable_metadata_routing"] else keyword and f"{name}__{keyword}"


def with_row_access(X: Any) -> Any:
    if is_sparse(X):
        return X.tocsr()
    return Columns(X).source if labels_of(X) is None or is_arrow(X) else X


def take(X: Any, indices: Any, axis: int = 0) -> Any:
    if is_arrow(X):  # which scikit-learn takes only from 1.7 on
        return X.select(indices) if axis else X.take(indices)
    return _safe_indexing(X, indices, axis=axis)
