"""Cross-validation: scaling and selection see only a fold's training rows."""

import math
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
from sklearn.model_selection import KFold, StratifiedGroupKFold, StratifiedKFold, check_cv
from sklearn.utils import _safe_indexing as take_rows  # documented, despite its name
from sklearn.utils.parallel import Parallel, delayed

from nbfast._base.arrays import Floats, Indices, Ints, LabelsLike, TableLike
from nbfast._base.checks import check_count
from nbfast._base.messages import Message, Option
from nbfast._data.columns import Columns, is_sparse
from nbfast._data.table import Table
from nbfast._radius.diagnosis import silenced
from nbfast._radius.prediction import NewRows, TrainingRows
from nbfast._selection.options import Options
from nbfast._selection.result import Selection
from nbfast._selection.select import select_in
from nbfast.metrics import roc_auc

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
    labels: Ints
    categorical: list[int]  # as found on all rows, so that every fold reads a column the same way
    train: Indices
    test: Indices
    pooled: bool

    def select(self, options: Options) -> tuple[Selection, FoldScore, FoldScore]:
        """The selection, its score, and that of all attributes."""
        table, held_out = self._encode(options)
        selection = self._search(table, options)
        selected, everything = (held_out.proba(options, subset) for subset in (selection.features, None))
        return selection, self._score(table, selected), self._score(table, everything)

    def score_paths(self, grid: Sequence[Options], longest: int) -> list[FoldScore]:
        """At each radius, the score of each prefix of a forward search, which may run out of columns."""
        table, held_out = self._encode(grid[0])
        scores = []
        for options in grid:
            size = max(1, min(longest, len(table.usable)))
            path = self._search(table, replace(options, n_features_to_select=size)).features
            scores += [self._score(table, held_out.proba(options, path[: k + 1])) for k in range(longest)]
        return scores

    def _encode(self, options: Options) -> tuple[Table, NewRows]:
        options = replace(options, categorical_features=self.categorical)
        table = options.read(take_rows(self.X, self.train), self.labels[self.train])
        held_out = Columns(take_rows(self.X, self.test))
        return table, NewRows(TrainingRows.of(table, options.workers()), held_out, options.metric)

    def _search(self, table: Table, options: Options) -> Selection:
        with silenced():
            return select_in(table, replace(options, categorical_features=self.categorical))

    def _score(self, table: Table, trained_proba: Floats) -> FoldScore:
        proba = np.zeros((len(self.test), self.labels.max() + 1))  # a class may have no training row
        proba[:, table.classes] = trained_proba
        return FoldScore(_auc(self.labels[self.test], proba), proba if self.pooled else None)


def _auc(labels: Ints, proba: Floats) -> float:
    return float(roc_auc(labels, proba, labels=range(proba.shape[1]))) if np.ptp(labels) else math.nan


class Folds:
    def __init__(
        self, X: TableLike, table: Table, cv: Any, groups: LabelsLike | None, random_state: Any
    ) -> None:
        table.require_usable()
        X = _with_row_access(X)
        splits = _split(X, table, cv, groups, random_state)
        truths = [table.labels[test] for _, test in splits]
        self.truth = np.concatenate(truths)
        if len(np.unique(self.truth)) < 2:
            raise ValueError(Message(Option("cv"), " holds out rows of only one class, which have no AUC"))
        pooled = any(len(np.unique(truth)) < 2 for truth in truths)
        self.pooled_votes = pooled * len(self.truth) * table.n_classes  # that are held for one subset
        categorical = list(table.encoding.categories)
        self.folds = [Fold(X, table.labels, categorical, train, test, pooled) for train, test in splits]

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
        mean = _auc(self.truth, np.concatenate(pooled)) if pooled else float(np.mean(by_fold))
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
