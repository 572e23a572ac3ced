"""The training rows that a model keeps, on its selected columns, and their votes by either method."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from nbfast._base.arrays import Floats
from nbfast._base.checks import Subset
from nbfast._base.threads import Workers
from nbfast._data.columns import Columns
from nbfast._data.encoding import RAW, SCALES, Encoding
from nbfast._data.table import Table
from nbfast._estimators.spelling import match_loosely
from nbfast._kernels.tree.build import order_rows
from nbfast._radius.neighborhood import Neighborhood
from nbfast._radius.prediction import NewRows, TrainingRows
from nbfast._selection.options import Options
from nbfast._soft.classifier import SoftClassifier

LEAST_PROBABILITY = 1e-12  # for a class that weighs nothing


@dataclass
class Voters:
    """It is stored as its fields, which are arrays and builtins."""

    encoding: dict[str, Any]  # the fields of an `Encoding`
    arrays: dict[str, Any]
    n_classes: int

    @classmethod
    def fit(cls, table: Table, subset: Subset, options: Options) -> Self:
        if options.is_soft:
            arrays = SoftClassifier.fit(table, subset, options, options.workers()).to_arrays()
        else:
            order = order_rows(table.points, subset, options.workers())
            arrays = {
                "values": table.points.columns[list(subset)].take(order, axis=1),
                "labels": table.labels[order],
            }
        return cls(vars(table.encoding.take(subset)), arrays, table.n_classes)

    def __post_init__(self) -> None:
        self._encoding, self._soft = Encoding(**self.encoding), None
        self._check()
        if self._encoding.scale == RAW:
            self._soft = SoftClassifier.from_arrays(self.arrays, self._encoding.categorical, self.n_classes)
        else:
            self.training = TrainingRows(self._encoding, self.arrays["values"], self.arrays["labels"])

    def _check(self) -> None:
        """The kernels check nothing, and these arrays may come from a file."""
        encoding, arrays, labels = self._encoding, self.arrays, self.arrays["labels"]
        is_soft, n_columns, n_rows = encoding.scale == RAW, len(encoding.low), len(labels)
        expected = {"values": ((n_columns, n_rows), "f4" if is_soft else "f8"), "labels": ((n_rows,), "i4")}
        if is_soft:
            expected |= {
                "weights": ((n_rows,), "f8"),
                "scales": ((n_columns, 5), "f8"),
                "smoothing": ((2,), "f8"),
            }
        if not (
            {name: (array.shape, array.dtype.str[1:]) for name, array in arrays.items()} == expected
            and (is_soft or encoding.scale in SCALES)
            and encoding.low.shape == encoding.high.shape == (n_columns,)
            and all(0 <= j < n_columns for j in (*encoding.categories, *encoding.ranks))
            and 0 <= labels.min() <= labels.max() < self.n_classes
            and (is_soft or labels.max() + 1 == self.n_classes)
            and (not is_soft or (np.diff(labels) >= 0).all())
            and all((arrays[name] > 0).all() for name in {"weights", "smoothing"} & arrays.keys())
        ):
            raise ValueError("its training rows do not fit together")

    def stored(self) -> dict[str, Any]:
        return {"encoding": self.encoding, "arrays": self.arrays, "n_classes": self.n_classes}

    def proba(self, columns: Columns, settings: dict[str, Any], n_threads: int) -> Floats:
        """On the selected columns, under the settings of their selection."""
        if self._soft:
            proba = self._soft.proba(self._encoding.apply(columns, match_loosely), Workers(n_threads))
        else:
            neighborhood, training = Neighborhood.of({**settings, "n_jobs": n_threads}), self.training
            # One more vote, split as the classes are, can only break a tie.
            counts = NewRows(training, columns, neighborhood.metric, match_loosely).counts(neighborhood)
            proba = counts + training.class_sizes / len(training.labels)
        proba = proba + LEAST_PROBABILITY * proba.sum(axis=1, keepdims=True)
        return np.asarray(proba / proba.sum(axis=1, keepdims=True))
