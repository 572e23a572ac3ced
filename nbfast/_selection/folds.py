"""Cross-validation: scaling and selection see only a fold's training rows."""

import math
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
from sklearn.model_selection import KFold, StratifiedGroupKFold, StratifiedKFold, check_cv
from sklearn.utils import _safe_indexing as take_rows  # documented, despite its name
from sklearn.utils.parallel import Parallel, delayed

from nbfast._base.arrays import Floats, Indices, Ints, Labels, LabelsLike, TableLike
from nbfast._base.checks import Subset, check_count
from nbfast._base.messages import Message, Option
from nbfast._data.columns import Columns, is_sparse
from nbfast._data.table import Table
from nbfast._radius.diagnosis import silenced
from nbfast._radius.prediction import NewRows, TrainingRows
from nbfast._selection.options import Options
from nbfast._selection.result import Selection
from nbfast._selection.select import select_in
from nbfast._soft.classifier import SoftClassifier
from nbfast.metrics import roc_auc
from nbfast.metrics._numbers import NumbersLike, read_weights

MOST_POOLED_VOTES = 2**22  # with more, the radii take turns, though each then encodes the folds anew


class HeldOutScore(NamedTuple):
    mean: float  # over the folds, or of their pooled rows if some fold holds one class
    by_fold: tuple[float, ...]  # NaN for such a fold


class FoldScore(NamedTuple):
    auc: float
    proba: Floats | None  # only if the folds are pooled: a path's votes can outweigh the table


@dataclass(frozen=True)
class Fold:
    X: TableLike
    classes: Labels
    labels: Ints
    weights: Floats | None
    categorical: list[int]  # as found on all rows, so that every fold reads a column the same way
    train: Indices
    test: Indices
    pooled: bool

    def select(self, options: Options) -> tuple[Selection, FoldScore, FoldScore]:
        """The selection, its score, and that of all attributes."""
        options = self._adapt(options)
        table, vote = self._encode(options)
        with silenced():
            selection = select_in(table, options)
        return selection, self._score(vote(options, selection.features)), self._score(vote(options, None))

    def score_paths(self, grid: Sequence[Options], longest: int) -> list[FoldScore]:
        """At each radius, the score of each prefix of a forward search, which may run out of columns."""
        table, vote = self._encode(self._adapt(grid[0]))
        size, scores = max(1, min(longest, len(table.usable))), []
        for options in grid:
            with silenced():
                path = select_in(table, replace(self._adapt(options), n_features_to_select=size)).features
            scores += [self._score(vote(options, path[: k + 1])) for k in range(longest)]
        return scores

    def _adapt(self, options: Options) -> Options:
        """For the training rows."""
        class_weight = options.class_weight
        if isinstance(class_weight, list):
            present = self.classes[np.unique(self.labels[self.train])].tolist()
            class_weight = [pair for pair in class_weight if pair[0] in present]
        return replace(
            options,
            categorical_features=self.categorical,
            class_weight=class_weight,
            sample_weight=None if self.weights is None else self.weights[self.train],
            groups=None if options.groups is None else options.groups[self.train],
        )

    def _encode(self, options: Options) -> tuple[Table, Callable[[Options, Subset | None], Floats]]:
        """The training rows, and their vote on the held-out ones with a subset, or with all attributes."""
        table = options.read(take_rows(self.X, self.train), self.classes[self.labels[self.train]])
        held_out, workers = Columns(take_rows(self.X, self.test)), options.workers()
        if not options.is_soft:
            return table, NewRows(TrainingRows.of(table, workers), held_out, options.metric).proba
        values = table.encoding.apply(held_out)

        def vote(options: Options, subset: Subset | None) -> Floats:
            columns = list(subset or table.usable)
            return SoftClassifier.fit(table, columns, options, workers).proba(values[columns], workers)

        return table, vote

    def _score(self, trained_proba: Floats) -> FoldScore:
        proba = np.zeros((len(self.test), len(self.classes)))  # a class may have no training row
        proba[:, np.unique(self.labels[self.train])] = trained_proba
        return FoldScore(self.auc(self.test, proba), proba if self.pooled else None)

    def auc(self, rows: Indices, proba: Floats) -> float:
        labels, weights = self.labels[rows], None if self.weights is None else self.weights[rows]
        if np.count_nonzero(np.bincount(labels, weights)) < 2:
            return math.nan
        return float(roc_auc(labels, proba, labels=range(proba.shape[1]), sample_weight=weights))


class Folds:
    def __init__(
        self,
        X: TableLike,
        table: Table,
        cv: Any,
        groups: LabelsLike | None,
        random_state: Any,
        sample_weight: NumbersLike | None = None,
    ) -> None:
        table.require_usable()
        X, weights = _with_row_access(X), read_weights(sample_weight, table.n_rows, "X")
        splits = _split(X, table, cv, groups, random_state)
        self.held_out = np.concatenate([test for _, test in splits])
        if np.ptp(table.labels[self.held_out]) == 0:
            raise ValueError(Message(Option("cv"), " holds out rows of only one class, which have no AUC"))
        counted = np.ones(table.n_rows) if weights is None else weights
        pooled = any(
            np.count_nonzero(np.bincount(table.labels[test], counted[test])) < 2 for _, test in splits
        )
        self.pooled_votes = pooled * len(self.held_out) * table.n_classes  # that are held for one subset
        shared = X, table.classes, table.labels, weights, list(table.encoding.categories)
        self.folds = [Fold(*shared, train, test, pooled) for train, test in splits]

    def select(self, options: Options) -> tuple[list[Selection], HeldOutScore, HeldOutScore]:
        """Each fold's selection, their score, and the score of all attributes."""
        results = Parallel()(delayed(fold.select)(options) for fold in self.folds)
        selections, selected, everything = zip(*results, strict=True)
        return list(selections), self._combine(selected), self._combine(everything)

    def score_paths(self, grid: Sequence[Options], longest: int) -> list[HeldOutScore]:
        """For each radius in turn, the score of each size from 1 to `longest`."""
        if len(grid) > 1 and len(grid) * longest * self.pooled_votes > MOST_POOLED_VOTES:
            return [score for options in grid for score in self.score_paths([options], longest)]
        by_fold = Parallel()(delayed(fold.score_paths)(grid, longest) for fold in self.folds)
        return [self._combine(scores) for scores in zip(*by_fold, strict=True)]

    def _combine(self, scores: Sequence[FoldScore]) -> HeldOutScore:
        by_fold = tuple(score.auc for score in scores)
        pooled = [score.proba for score in scores if score.proba is not None]
        mean = self.folds[0].auc(self.held_out, np.concatenate(pooled)) if pooled else float(np.mean(by_fold))
        return HeldOutScore(mean, by_fold)


def _with_row_access(X: Any) -> Any:
    if is_sparse(X):
        return X.tocsr()
    return X if hasattr(X, "columns") else Columns(X).source


def _split(
    X: TableLike, table: Table, cv: Any, groups: LabelsLike | None, random_state: Any
) -> list[tuple[Indices, Indices]]:
    if groups is not None and len(groups) != table.n_rows:
        raise ValueError(f"X has {table.n_rows} rows, but groups has {len(groups)} labels")
    if cv is None or isinstance(cv, Integral):
        n_folds = check_count("cv", 5 if cv is None else cv, 2)
        asked = Option("cv", n_folds)
        if n_folds > table.n_rows:
            raise ValueError(Message(asked, f" needs as many rows, but there are {table.n_rows}"))
        if groups is not None:
            if n_folds > (n_groups := len(np.unique(np.asarray(groups)))):
                raise ValueError(Message(asked, f" needs as many groups, but there are {n_groups}"))
            splitter = StratifiedGroupKFold
        else:
            splitter = StratifiedKFold if n_folds <= table.class_sizes.max() else KFold
        cv = splitter(n_folds, shuffle=True, random_state=random_state)
    with warnings.catch_warnings():
        # A class that is absent from some folds is allowed for.
        warnings.filterwarnings("ignore", "The least populated class|The number of unique classes")
        splits = list(check_cv(cv).split(X, table.classes[table.labels], groups))
    rows = np.arange(table.n_rows)
    splits = [(rows[train], rows[test]) for train, test in splits if len(test)]
    if not splits:
        raise ValueError("cv gives no fold with held-out rows")
    for number, (train, _) in enumerate(splits, 1):
        if len(np.unique(table.labels[train])) < 2:
            found = f"the training rows of fold {number} hold only one class"
            raise ValueError(Message(found, "; use other folds (", Option("cv"), ")"))
    return splits
