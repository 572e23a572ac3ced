"""Cross-validation: scaling and selection see only a fold's training rows."""

import math
import warnings
from collections.abc import Callable, Sequence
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
class Fold:
    X: TableLike
    labels: Ints
    categorical: list[int]  # as found on all rows, so that every fold reads a column the same way
    train: Indices
    test: Indices

    def select(self, options: Options) -> tuple[Selection, list[Floats]]:
        """The selection, and the held-out votes on it and on all attributes."""
        selection = self._select(options)
        vote = self._voter(options)
        return selection, [vote(selection.features), vote(None)]

    def walk(self, options: Options, longest: int) -> list[Floats]:
        """The held-out votes on each prefix of a forward search, which may run out of columns early."""
        size = max(1, min(longest, len(self._table(options).usable)))
        path = self._select({**options, "n_features_to_select": size}).features
        vote = self._voter(options)
        return [vote(path[:size]) for size in range(1, longest + 1)]

    def _select(self, options: Options) -> Selection:
        options = {**options, "categorical_features": self.categorical}
        with silenced():
            return select_features(take_rows(self.X, self.train), self.labels[self.train], **options)

    def _table(self, options: Options) -> Table:
        metric = make_rule(None, None, options.get("metric", "euclidean")).metric
        X, y = take_rows(self.X, self.train), self.labels[self.train]
        return read_table(X, y, metric, options.get("scale", "minmax"), self.categorical)

    def _voter(self, options: Options) -> Callable[[Sequence[int] | None], Floats]:
        table, on_empty = self._table(options), options.get("on_empty", "prior")
        rule = make_rule(
            options.get("radius"),
            options.get("relative_radius"),
            options.get("metric", "euclidean"),
            on_empty,
        )
        electorate = Electorate(table.encoding, table.points.columns, table.labels)
        held_out = Columns(take_rows(self.X, self.test))
        ballot = Ballot(electorate, held_out, rule, on_empty, make_workers(options.get("n_jobs", -1)))

        def vote(subset: Sequence[int] | None) -> Floats:
            proba = np.zeros((len(self.test), self.labels.max() + 1))  # a class may have no training row
            proba[:, table.classes] = ballot.proba(subset)
            return proba

        return vote


class Folds:
    def __init__(
        self, X: TableLike, table: Table, cv: Any, groups: LabelsLike | None, random_state: Any
    ) -> None:
        if not table.usable:
            raise ValueError("no column is usable: every column of X is constant, so there is none to select")
        X = X.tocsr() if is_sparse(X) else X if hasattr(X, "columns") else Columns(X).source
        categorical = list(table.encoding.categories)
        self.folds = [
            Fold(X, table.labels, categorical, train, test)
            for train, test in _split(X, table, cv, groups, random_state)
        ]
        self.truths = [table.labels[fold.test] for fold in self.folds]
        if len(np.unique(np.concatenate(self.truths))) < 2:
            raise ValueError("cv holds out rows of only one class, which have no AUC")

    def select(self, options: Options) -> tuple[list[Selection], HeldOut, HeldOut]:
        """Each fold's selection, their score, and the score of all attributes."""
        selections, votes = zip(
            *Parallel()(delayed(fold.select)(options) for fold in self.folds), strict=True
        )
        selected, everything = map(self._score, zip(*votes, strict=True))
        return list(selections), selected, everything

    def score_paths(self, settings: Sequence[Options], longest: int) -> list[HeldOut]:
        """For each of the settings in turn, the score of each size from 1 to `longest`."""
        tasks = (delayed(fold.walk)(options, longest) for options in settings for fold in self.folds)
        walks = iter(Parallel()(tasks))
        return [
            self._score(votes)
            for _ in settings
            for votes in zip(*[next(walks) for _ in self.folds], strict=True)
        ]

    def _score(self, votes: Sequence[Floats]) -> HeldOut:
        by_fold = tuple(map(weighted_auc, self.truths, votes))
        mean = float(np.mean(by_fold))
        if math.isnan(mean):
            mean = weighted_auc(np.concatenate(self.truths), np.concatenate(votes))
        return HeldOut(mean, by_fold)


def _split(
    X: TableLike, table: Table, cv: Any, groups: LabelsLike | None, random_state: Any
) -> list[tuple[Indices, Indices]]:
    if groups is not None and len(groups) != table.n_rows:
        raise ValueError(f"X has {table.n_rows} rows, but groups has {len(groups)} labels")
    if cv is None or isinstance(cv, Integral):
        n_folds = check_count("cv", 5 if cv is None else cv, 2)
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
