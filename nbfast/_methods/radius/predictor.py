"""Votes on new rows, by their neighbors among the training rows."""

from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from nbfast._base.arrays import Floats, Ints, TableLike
from nbfast._base.lazy import lazy
from nbfast._base.workers import Workers
from nbfast._data.columns import Columns
from nbfast._data.containers import take
from nbfast._data.encoding import SCALES
from nbfast._data.points import Bounds, as_points
from nbfast._kernels.pairs.index import Index
from nbfast._kernels.tree.build import arrange_queries, build_tree, order_rows
from nbfast._methods.predictor import Predictor
from nbfast._methods.radius.counting import count_in_index
from nbfast._methods.radius.neighborhood import Neighborhood
from nbfast._methods.training_rows import TrainingRows
from nbfast._tables.table import Table
from nbfast._targets.answers import Coverage, Layout, Probabilities

PRIOR = 1.0  # one more vote, split as the classes are


@dataclass
class RadiusPredictor(Predictor):
    """What it works out for one prediction, it keeps for the next. Threads may race to, and get the same."""

    neighborhood: Neighborhood = field(default_factory=Neighborhood)
    indexes: dict[tuple[bool, int], Index] = field(default_factory=dict, init=False)  # on all columns

    @classmethod
    def fit(
        cls,
        table: Table,
        subset: Sequence[int],
        neighborhood: Neighborhood,
        workers: Workers,
        power: float = 1,
    ) -> Self:
        """With the rows in tree order, which saves each vote the sorting.

        Any other order gives the same votes, so a stored one stays valid whatever the kernels become.
        """
        encoding, columns = table.encoding.take(subset), np.array(subset, np.intp)
        order = order_rows(table.points, columns[encoding.usable].tolist() or [0], workers)
        values = table.points.columns[columns[:, None], order]
        arrays = {"values": values, "labels": table.classes.labels[order]}
        arrays |= {"rows": order.astype(np.intc)} if cls.is_calibrated else {}  # only a model explains itself
        return cls(encoding, arrays, table.classes.count, power, neighborhood)

    @lazy
    def shares(self) -> Floats:
        return np.bincount(self.arrays["labels"]) / len(self.arrays["labels"])

    @lazy
    def bounds(self) -> Bounds:
        return Bounds.of(self.arrays["values"])

    def _layout(self) -> Layout:
        n_rows = len(self.arrays["labels"])
        return {"values": ((self.n_columns, n_rows), "f8"), "labels": ((n_rows,), "i4")}

    def _is_sound(self) -> bool:
        labels = self.arrays["labels"]
        return self.encoding.scale in SCALES and bool(0 <= labels.min() <= labels.max() == self.n_outputs - 1)

    @lazy
    def _rows(self) -> TrainingRows:
        middles = np.nan_to_num(self.bounds.low / 2 + self.bounds.high / 2)
        return TrainingRows(self.arrays["values"], self.encoding.categorical, middles)

    def votes_on(self, columns: Columns, values: Floats, workers: Workers) -> tuple[Floats, Floats]:
        metric, differences = self.neighborhood.metric, abs(self.arrays["values"] - values[:, None])
        differences[self.encoding.categorical] = differences[self.encoding.categorical] != 0
        norm = {"euclidean": 2, "manhattan": 1, "chebyshev": np.inf}[metric]
        distances = np.linalg.norm(np.nan_to_num(differences[self.encoding.usable], nan=1), norm, axis=0)
        n_votes = (
            NewRows(self, columns, metric, workers, values[:, None].copy()).counts(self.neighborhood).sum()
        )
        return distances, 1.0 * (distances.argsort(kind="stable").argsort() < n_votes)

    def _lift(self, columns: Columns, values: Floats, workers: Workers) -> Floats:
        new = NewRows(self, columns, self.neighborhood.metric, workers, values)
        return self.power * Probabilities.lifts(new.counts(self.neighborhood).T, self.shares[:, None], PRIOR)


class PlainPredictor(RadiusPredictor):
    """The paper's classifier: each class's share of the votes, with no calibration and no guard."""

    is_calibrated = False

    def predict(
        self,
        X: TableLike,
        places: Sequence[int],
        workers: Workers,
        coverage: Coverage = 0,
        is_wary: bool = False,
    ) -> Floats:
        columns = Columns(take(X, list(places), axis=1))
        return NewRows(self, columns, self.neighborhood.metric, workers).proba(self.neighborhood)


class NewRows:
    """Encoded once, to be voted on with any subset of the columns and any radius."""

    def __init__(
        self, training: RadiusPredictor, columns: Columns, metric: str, workers: Workers, values: Any = None
    ) -> None:
        """`values` are the columns' encoded ones, if those are at hand."""
        self.training, self.workers, encoding = training, workers, training.encoding
        tables = [training.arrays["values"], encoding.apply(columns) if values is None else values]
        self.points, self.queries = as_points(tables, encoding.categorical, metric, columns, training.bounds)

    def proba(self, neighborhood: Neighborhood, subset: Sequence[int] | None = None) -> Floats:
        return neighborhood.class_shares(self.counts(neighborhood, subset), self.training.shares)

    def counts(self, neighborhood: Neighborhood, subset: Sequence[int] | None = None) -> Ints:
        rule, workers, usable = neighborhood.rule, self.workers, self.training.encoding.usable
        given = range(len(usable)) if subset is None else subset
        # Constant columns are encoded as zeros, so one of them can stand for an empty subset.
        columns = [j for j in given if usable[j]] or [given[0]]
        kept, key = self.training.indexes if subset is None else {}, (rule.relative, rule.metric)
        if key not in kept:
            order = np.arange(self.points.n_rows, dtype=np.intc) if subset is None else None
            tree = build_tree(self.points, columns, workers, order=order)
            kept[key] = Index(tree, self.training.arrays["labels"], self.training.n_outputs, rule, workers)
        index = copy(kept[key])
        # These new rows may have gaps, or wild values, where the first had none.
        index.tree, index.rule, index.workers = replace(index.tree, points=self.points), rule, workers
        return count_in_index(index, arrange_queries(self.queries, columns, workers)).in_row_order()
