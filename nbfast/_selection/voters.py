"""The training rows that a model keeps, on its selected columns, and their votes by either method."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from nbfast._base.arrays import Bools, Floats
from nbfast._base.checks import Subset
from nbfast._base.threads import Workers
from nbfast._data.columns import Columns
from nbfast._data.encoding import RAW, SCALES, Encoding
from nbfast._data.new_rows import encode_new_rows
from nbfast._data.table import Table
from nbfast._kernels.tree.build import order_rows
from nbfast._radius.neighborhood import Neighborhood
from nbfast._radius.prediction import NewRows, TrainingRows
from nbfast._selection.calibration import TINY_SHARE, Calibration, lifts, probabilities
from nbfast._selection.options import Options
from nbfast._soft.classifier import ZOOMS, SoftClassifier, most_voters, usual_width

RADIUS_PRIOR = 1.0  # one more vote, split as the classes are


@dataclass
class Voters:
    """It is stored as its fields, which are arrays and builtins."""

    encoding: dict[str, Any]  # the fields of an `Encoding`
    arrays: dict[str, Any]  # with no column, only the class shares
    n_classes: int
    power: float = 1.0  # of the calibration

    @classmethod
    def fit(cls, table: Table, subset: Subset, options: Options, calibration: Calibration | None) -> Self:
        arrays: dict[str, Any]
        if not subset:
            arrays = {"shares": options.population(table).shares}
        elif options.is_soft:
            everyone = options.population(table)
            sample = everyone.draw(None, most_voters(everyone, len(subset)))
            arrays = SoftClassifier.fit(table, subset, sample, options.workers()).to_arrays()
            zoom, prior = (ZOOMS[calibration.width], calibration.prior) if calibration else (1, 1)
            arrays["smoothing"] = np.array([zoom * usual_width(len(subset)), prior])
        else:
            order = order_rows(table.points, subset, options.workers())
            arrays = {
                "values": table.points.columns[list(subset)].take(order, axis=1),
                "labels": table.labels[order],
            }
        power = calibration.power if calibration else 1.0
        return cls(vars(table.encoding.take(subset)), arrays, table.n_classes, power)

    def __post_init__(self) -> None:
        self._encoding, self._soft = Encoding(**self.encoding), None
        self.n_columns = len(self._encoding.low)
        self._check()
        if not self.n_columns:
            self.shares = self.arrays["shares"]
        elif self._encoding.scale == RAW:
            self._soft = SoftClassifier.from_arrays(self.arrays, self._encoding.categorical, self.n_classes)
            self.shares = self._soft.voters.class_shares
        else:
            self.training = TrainingRows(self._encoding, self.arrays["values"], self.arrays["labels"])
            self.shares = self.training.class_sizes / len(self.training.labels)

    def _check(self) -> None:
        """The kernels check nothing, and these arrays may come from a file."""
        encoding, arrays, n_columns = self._encoding, self.arrays, self.n_columns
        is_soft, labels = encoding.scale == RAW, arrays["labels"] if n_columns else np.zeros(1)
        expected = {
            "values": ((n_columns, len(labels)), "f4" if is_soft else "f8"),
            "labels": (labels.shape, "i4"),
        }
        if not n_columns:
            expected = {"shares": ((self.n_classes,), "f8")}
        elif is_soft:
            expected |= {
                "weights": ((len(labels),), "f8"),
                "scales": ((n_columns, 5), "f8"),
                "smoothing": ((2,), "f8"),
            }
        by_column = encoding.low, encoding.high, encoding.low if encoding.gaps is None else encoding.gaps
        if not (
            {name: (array.shape, array.dtype.str[1:]) for name, array in arrays.items()} == expected
            and (is_soft or encoding.scale in SCALES)
            and {array.shape for array in by_column} == {(n_columns,)}
            and all(0 <= j < n_columns for j in (*encoding.categories, *encoding.ranks, *encoding.levels))
            and labels.ndim == 1
            and 0 <= labels.min() <= labels.max() < self.n_classes
            and (is_soft or labels.max() + 1 == self.n_classes)
            and (not is_soft or (np.diff(labels) >= 0).all())
            and all((arrays[name] > 0).all() for name in {"weights", "smoothing"} & arrays.keys())
            and 0 < self.power < np.inf
        ):
            raise ValueError("its training rows do not fit together")

    def stored(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.__dataclass_fields__}

    def without_votes(self, n_rows: int) -> Floats:
        return _short_of_certainty(np.tile(self.shares, (n_rows, 1)))

    def proba(
        self, columns: Columns, settings: dict[str, Any], n_threads: int, in_fold: bool = False
    ) -> Floats:
        """On the selected columns, under the settings of their selection."""
        values, unknown = encode_new_rows(self._encoding, columns, refuse=not in_fold)
        votes: NDArray[Any]
        if self._soft:
            votes, prior = (
                self._soft_votes(self._soft, values, unknown, n_threads),
                self.arrays["smoothing"][1],
            )
        else:
            neighborhood, prior = Neighborhood.of({**settings, "n_jobs": n_threads}), RADIUS_PRIOR
            votes = NewRows(self.training, columns, neighborhood.metric, values).counts(neighborhood).T
        # The calibration is for rows with all their values.
        powers = self.power * np.sqrt(1 - unknown.mean(axis=0))
        return _short_of_certainty(
            probabilities(lifts(votes, self.shares[:, None], prior), self.shares, powers).T
        )

    def _soft_votes(self, soft: SoftClassifier, values: Floats, unknown: Bools, n_threads: int) -> Floats:
        """[class][row]. A row goes by the columns in which it has a value."""
        votes, every = np.zeros((self.n_classes, values.shape[1])), range(self.n_columns)
        order = np.lexsort(np.packbits(unknown, axis=0)) if unknown.any() else np.arange(values.shape[1])
        for rows in np.split(order, np.flatnonzero(np.diff(unknown[:, order]).any(axis=0)) + 1):
            if known := np.flatnonzero(~unknown[:, rows[0]]).tolist():
                queries, width = (
                    soft.queries(values, every, rows, Workers(n_threads)),
                    self.arrays["smoothing"][:1],
                )
                votes[:, rows] = soft.votes(queries, known, width, Workers(n_threads))[0, :, : len(rows)]
        return votes


def _short_of_certainty(proba: Floats) -> Floats:
    return np.asarray((proba + TINY_SHARE) / (1 + TINY_SHARE * proba.shape[1]), order="C")
