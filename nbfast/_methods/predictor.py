"""What turns new rows into probabilities: in a fold, in an estimator, and from a saved model alike."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, TypeAlias

import numpy as np

from nbfast._base.arrays import Bools, Floats, TableLike
from nbfast._base.workers import Workers
from nbfast._data.columns import Columns
from nbfast._data.containers import take
from nbfast._data.encoding import Encoding
from nbfast._data.new_rows import encode_new_rows
from nbfast._held_out.calibration import TINY_SHARE, lifts, probabilities

Layout: TypeAlias = dict[str, tuple[tuple[int, ...], str]]  # each array's shape and type


@dataclass
class Predictor:
    """This one has no column, and gives the class shares. Each method's own adds training rows that vote."""

    is_calibrated: ClassVar[bool] = True

    encoding: Encoding  # of its own columns
    arrays: dict[str, Any]
    n_classes: int
    power: float = 1.0  # of the calibration

    def __post_init__(self) -> None:
        """The kernels check nothing, and the fields may come from a file."""
        encoding, found = self.encoding, {name: (a.shape, a.dtype.str[1:]) for name, a in self.arrays.items()}
        by_column = encoding.low, encoding.high, encoding.low if encoding.gaps is None else encoding.gaps
        coded = *encoding.categories, *encoding.ranks, *encoding.levels
        if not (
            found == self._layout()
            and {array.shape for array in by_column} == {(self.n_columns,)}
            and all(0 <= j < self.n_columns for j in coded)
            and 0 < self.power < np.inf
            and self._is_sound()
        ):
            raise ValueError("its training rows do not fit together")

    @property
    def n_columns(self) -> int:
        return len(self.encoding.low)

    @property
    def shares(self) -> Floats:
        """Of the classes."""
        return np.asarray(self.arrays["shares"])

    def stored(self) -> dict[str, Any]:
        """As arrays and builtins."""
        encoding = vars(self.encoding)
        return {"encoding": encoding, "arrays": self.arrays, "n_classes": self.n_classes, "power": self.power}

    def proba(self, X: TableLike, places: Sequence[int], workers: Workers, in_fold: bool = False) -> Floats:
        """X has its columns at these places. In a fold, none is refused for being unlike that of `fit`."""
        if not places:
            return _short_of_certainty(np.tile(self.shares, (X.shape[0], 1)))
        columns = Columns(take(X, list(places), axis=1), taken=places)
        values, unknown = encode_new_rows(self.encoding, columns, refuse=not in_fold)
        votes, prior = self._vote(columns, values, unknown, workers)
        powers = self.power * np.sqrt(1 - unknown.mean(axis=0))  # the calibration is for rows with all values
        lift = lifts(votes, self.shares[:, None], prior)
        return _short_of_certainty(probabilities(lift, self.shares, powers).T)

    def _layout(self) -> Layout:
        return {"shares": ((self.n_classes,), "f8")}

    def _is_sound(self) -> bool:
        return True

    def _vote(self, columns: Columns, values: Floats, unknown: Bools, workers: Workers) -> tuple[Any, float]:
        """The votes, [class][row], and the number of further ones that are split as the classes are."""
        raise NotImplementedError


def _short_of_certainty(proba: Floats) -> Floats:
    return np.asarray((proba + TINY_SHARE) / (1 + TINY_SHARE * proba.shape[1]), order="C")
