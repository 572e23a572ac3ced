"""One method on one fold: it selects on the training rows, and each judge is scored on the others."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pickle import PicklingError
from typing import Any

import joblib
import numpy as np
from sklearn import clone
from sklearn.dummy import DummyClassifier
from sklearn.metrics import get_scorer

from nbfast._base.arrays import Floats, Indices, TableLike
from nbfast._base.checks import ColumnFinder
from nbfast._base.messages import silenced
from nbfast._data.columns import Columns
from nbfast._data.containers import take
from nbfast._data.table import Geometry
from nbfast._estimators.base import Estimator
from nbfast._held_out.folds import Fold, Folds
from nbfast._held_out.predictions import Predictions
from nbfast._held_out.splits import deal_rows
from nbfast._methods.interface import Plan
from nbfast._version import __version__

INNER_FOLDS = 3
Record = dict[str, Any]


class Sides:
    """A fold's rows as estimators take them: as they are in X for nbfast's own, and else as numbers."""

    def __init__(self, fold: Fold) -> None:
        self.table, labels = fold.read(Geometry("euclidean", "minmax")), fold.whole.target.for_sklearn()
        self.raw = [take(fold.X, rows) for rows in (fold.train, fold.test)]
        self.y, encoding = (labels[fold.train], labels[fold.test]), self.table.encoding
        self.values = self.table.points.columns, encoding.apply(Columns(self.raw[1]))

    def fit(self, estimator: Any, subset: Sequence[int]) -> tuple[Any, TableLike, Indices]:
        """Also the held-out rows, and the attribute behind each column that it sees."""
        owners, categories = np.array(sorted(subset), np.intp), self.table.encoding.categories
        fitted, is_category = clone(estimator), self.table.encoding.categorical[owners]
        if isinstance(estimator, Estimator):
            fitted.set_params(n_jobs=1, categorical_features=np.flatnonzero(is_category).tolist())
            seen, unseen = (take(rows, owners.tolist(), axis=1) for rows in self.raw)
            return fitted.fit(seen, self.y[0]), unseen, owners
        numeric, coded = owners[~is_category], owners[is_category]
        medians = np.nanmedian(self.values[0][numeric], axis=1, keepdims=True) if numeric.size else 0

        def encode(values: Floats) -> Floats:  # two categories are 1 apart, as the ends of a number are
            indicators = [(values[j] == np.arange(len(categories[j]))[:, None]) * 0.5**0.5 for j in coded]
            return np.vstack([np.where(np.isnan(values[numeric]), medians, values[numeric]), *indicators]).T

        owners = np.r_[numeric, coded.repeat([len(categories[j]) for j in coded])]
        return fitted.fit(encode(self.values[0]), self.y[0]), encode(self.values[1]), owners


@dataclass(frozen=True)
class Cell:
    fold: Fold
    variants: Mapping[Any, Any]
    judges: Mapping[str, Any]
    scoring: Any

    def key(self, by_table: dict[int, str]) -> str:
        """Of all that its records depend on. The cells of one table share its hash, in `by_table`."""
        fold, whole = self.fold, self.fold.whole
        try:
            if id(whole) not in by_table:
                table = fold.X, whole.target.for_sklearn(), whole.groups, whole.listed
                by_table[id(whole)] = joblib.hash(table)
            data = by_table[id(whole)], fold.train, fold.test
            return str(joblib.hash([__version__, data, self.variants, self.judges, self.scoring]))
        except PicklingError:
            raise TypeError("with cache, define each function at the top of a module, as no lambda") from None

    @silenced()
    def attempt(self, number: int) -> tuple[int, list[Record]]:
        """A record for each radius and judge; or the error, since anyone's selector may raise anything."""
        try:
            records = self._judge(sides := Sides(self.fold))
            best = self._choose(sides) if len(self.variants) > 1 else [0] * len(self.judges)
        except Exception as error:
            return number, [{"error": f"{type(error).__name__}: {error}"}]
        marked = [one | {"chosen": i // len(best) == best[i % len(best)]} for i, one in enumerate(records)]
        return number, marked

    def _choose(self, sides: Sides) -> Any:
        """Each judge's radius, by folds within the training rows."""
        if not (splits := deal_rows(sides.table, INNER_FOLDS, 0)):
            raise ValueError("the training rows of a class, or their groups, are too few to choose a radius")
        cells = (replace(self, fold=fold) for fold in Folds(sides.raw[0], sides.table, splits).folds)
        scores = np.mean([[one["score"] for one in cell._judge(Sides(cell.fold))] for cell in cells], axis=0)
        return scores.round(12).reshape(len(self.variants), -1).argmax(axis=0).tolist()

    def _judge(self, sides: Sides) -> list[Record]:
        records = []
        for radius, selector in self.variants.items():
            start, subset = time.perf_counter(), self._select(selector, sides)
            found = {"seconds": time.perf_counter() - start, "radius": radius}
            for name, judge in self.judges.items():
                fitted, unseen, owners = sides.fit(*(judge, subset) if subset else (DummyClassifier(), [0]))
                kept = owners[list(fitted.selection_.features)] if hasattr(fitted, "selection_") else subset
                about = {"size": len(kept), "features": [sides.table.names[j] for j in kept], **found}
                records.append({"judge": name, "score": self._score(fitted, unseen, sides.y[1]), **about})
        return records

    def _score(self, fitted: Any, unseen: TableLike, y: Any) -> float:
        if self.scoring == "roc_auc":  # scikit-learn's needs probabilities, and every class in every fold
            made = Predictions.of_estimator(self.fold.test, fitted, unseen)
            score = self.fold.truth.score(made.among(self.fold.whole.target.n_classes, self.fold.trained))
        else:
            score = float(get_scorer(self.scoring)(fitted, unseen, y))
        if not np.isfinite(score):
            raise ValueError("a fold has no score; if it lacks a class, use fewer folds or another scoring")
        return score

    def _select(self, selector: Any, sides: Sides) -> Sequence[int]:
        if selector is None:
            return sides.table.usable
        if isinstance(selector, Plan):
            plan = replace(selector, sizes=selector.sizes.with_positions(sides.table.names))
            plan.method.check(plan.sizes)
            return plan.select(self.fold.read(plan.method.geometry)).features
        if not hasattr(selector, "fit"):
            return ColumnFinder(sides.table.names).find("its result", selector(sides.raw[0], sides.y[0]))
        fitted, _, owners = sides.fit(selector, sides.table.usable)
        if hasattr(fitted, "get_support"):
            return list(dict.fromkeys(owners[fitted.get_support()].tolist()))
        return list(dict.fromkeys(int(owners[int(name[1:])]) for name in fitted.get_feature_names_out()))
