"""Cross-validation: scaling and selection see only a fold's training rows."""

import math
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.model_selection import KFold, StratifiedGroupKFold, StratifiedKFold, check_cv
from sklearn.utils import _safe_indexing as take_rows  # documented, despite its name
from sklearn.utils.parallel import Parallel, delayed

from nbfast._arrays import Floats, Indices, Ints, LabelsLike, TableLike
from nbfast._columns import Columns, is_sparse
from nbfast._diagnosis import silenced
from nbfast._kernels._ranking import sorted_auc
from nbfast._options import check_count, make_rule, make_workers
from nbfast._prediction import Ballot, Electorate
from nbfast._selection.result import Selection
from nbfast._selection.select import select_features
from nbfast._table import Table, read_table

Options = dict[str, Any]


@dataclass(frozen=True)
class HeldOut:
    mean: float  # over the folds, or of their pooled rows if some fold holds one class
    by_fold: tuple[float, ...]  # NaN for such a fold


def weighted_auc(labels: Ints, proba: Floats) -> float:
    present = np.unique(labels)
    if len(present) < 2:
        return math.nan
    total = 0.0
    for label in present:
        positive, scores = labels == label, proba[:, label]
        total += positive.sum() * sorted_auc(np.sort(scores[positive]), np.sort(scores[~positive]))
    return float(total / len(labels))


@dataclass(frozen=True)
class Outcome:
    """How one subset did on one fold."""

    auc: float
    votes: Floats | None  # only if the folds are pooled: a path's votes can outweigh the table


@dataclass(frozen=True)
class Fold:
    X: TableLike
    labels: Ints
    categorical: list[int]  # as found on all rows, so that every fold reads a column the same way
    train: Indices
    test: Indices
    pooled: bool

    def select(self, options: Options) -> tuple[Selection, Outcome, Outcome]:
        """The selection, its outcome, and that of all attributes."""
        trial = _Trial(self, options)
        selection = trial.select()
        return selection, trial.outcome(selection.features), trial.outcome(None)

    def walk(self, options: Options, longest: int) -> list[Outcome]:
        """The outcome of each prefix of a forward search, which may run out of columns early."""
        trial = _Trial(self, options)
        path = trial.select(n_features_to_select=max(1, min(longest, trial.n_usable))).features
        return [trial.outcome(path[:size]) for size in range(1, longest + 1)]


class _Trial:
    """A fold under one set of options, with its rows encoded for voting."""

    def __init__(self, fold: Fold, options: Options) -> None:
        self.fold, self.options = fold, {**options, "categorical_features": fold.categorical}
        self.X, self.y = take_rows(fold.X, fold.train), fold.labels[fold.train]
        metric, on_empty = options.get("metric", "euclidean"), options.get("on_empty", "prior")
        rule = make_rule(options.get("radius"), options.get("relative_radius"), metric, on_empty)
        table = read_table(self.X, self.y, rule.metric, options.get("scale", "minmax"), fold.categorical)
        self.classes, self.n_usable = table.classes, len(table.usable)
        workers = make_workers(options.get("n_jobs", -1))
        held_out = Columns(take_rows(fold.X, fold.test))
        self.ballot = Ballot(Electorate.of(table, workers), held_out, rule, on_empty, workers)

    def select(self, **more: Any) -> Selection:
        with silenced():
            return select_features(self.X, self.y, **self.options, **more)

    def outcome(self, subset: Sequence[int] | None) -> Outcome:
        fold = self.fold
        votes = np.zeros((len(fold.test), fold.labels.max() + 1))  # a class may have no training row
        votes[:, self.classes] = self.ballot.proba(subset)
        return Outcome(weighted_auc(fold.labels[fold.test], votes), votes if fold.pooled else None)


class Folds:
    def __init__(
        self, X: TableLike, table: Table, cv: Any, groups: LabelsLike | None, random_state: Any
    ) -> None:
        if not table.usable:
            raise ValueError("no column is usable: every column of X is constant, so there is none to select")
        X = _with_row_access(X)
        splits = _split(X, table, cv, groups, random_state)
        truths = [table.labels[test] for _, test in splits]
        self.truth = np.concatenate(truths)
        if len(np.unique(self.truth)) < 2:
            raise ValueError("cv holds out rows of only one class, which have no AUC")
        self.pooled = any(len(np.unique(truth)) < 2 for truth in truths)
        categorical = list(table.encoding.categories)
        self.folds = [Fold(X, table.labels, categorical, train, test, self.pooled) for train, test in splits]

    def select(self, options: Options) -> tuple[list[Selection], HeldOut, HeldOut]:
        """Each fold's selection, their score, and the score of all attributes."""
        results = Parallel()(delayed(fold.select)(options) for fold in self.folds)
        selections, selected, everything = zip(*results, strict=True)
        return list(selections), self._combine(selected), self._combine(everything)

    def score_paths(self, settings: Sequence[Options], longest: int) -> list[HeldOut]:
        """For each of the settings in turn, the score of each size from 1 to `longest`."""
        if self.pooled and len(settings) > 1:  # so as to hold the votes of only one at a time
            return [score for options in settings for score in self.score_paths([options], longest)]
        tasks = (delayed(fold.walk)(options, longest) for options in settings for fold in self.folds)
        walks = iter(Parallel()(tasks))
        return [
            self._combine(outcomes)
            for _ in settings
            for outcomes in zip(*[next(walks) for _ in self.folds], strict=True)
        ]

    def _combine(self, outcomes: Sequence[Outcome]) -> HeldOut:
        by_fold = tuple(outcome.auc for outcome in outcomes)
        votes = [outcome.votes for outcome in outcomes if outcome.votes is not None]
        mean = weighted_auc(self.truth, np.concatenate(votes)) if votes else float(np.mean(by_fold))
        return HeldOut(mean, by_fold)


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
        if n_folds > table.n_rows:
            raise ValueError(f"cv={n_folds} needs as many rows, but there are {table.n_rows}")
        if groups is not None:
            if n_folds > (n_groups := len(np.unique(np.asarray(groups)))):
                raise ValueError(f"cv={n_folds} needs as many groups, but there are {n_groups}")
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
            raise ValueError(f"the training rows of fold {number} hold only one class; use other folds (cv)")
    return splits
