"""What turns new rows into probabilities or numbers: in a fold, in an estimator and in a saved model."""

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
from nbfast._held_out.calibration import TINY_SHARE, probabilities
from nbfast._held_out.regression import N_QUANTILES

Layout: TypeAlias = dict[str, tuple[tuple[int, ...], str]]  # each array's shape and type


@dataclass
class Predictor:
    """This one has no column, and gives the class shares or the mean. Those of the methods add rows."""

    is_calibrated: ClassVar[bool] = True

    encoding: Encoding  # of its own columns
    arrays: dict[str, Any]
    n_classes: int  # 1 for a number
    power: float = 1.0  # of the calibration

    def __post_init__(self) -> None:
        """The kernels check nothing, and the fields may come from a file."""
        encoding, found = self.encoding, {name: (a.shape, a.dtype.str[1:]) for name, a in self.arrays.items()}
        by_column = encoding.low, encoding.high, encoding.low if encoding.gaps is None else encoding.gaps
        coded = *encoding.categories, *encoding.ranks, *encoding.levels
        if not (
            found == self._layout() | self._layout_of_numbers()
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
        """Of the classes; or the mean of a number."""
        return np.asarray(self.arrays["shares"])

    def stored(self) -> dict[str, Any]:
        """As arrays and builtins."""
        encoding = vars(self.encoding)
        return {"encoding": encoding, "arrays": self.arrays, "n_classes": self.n_classes, "power": self.power}

    def predict(
        self,
        X: TableLike,
        places: Sequence[int],
        workers: Workers,
        in_fold: bool = False,
        coverage: float = 0,
    ) -> Floats:
        """[row][class]; or [row][the number, and given a coverage, the two ends of its interval].

        X has its columns at these places. In a fold, no column is refused for being unlike that of `fit`.
        """
        lift, unknown = np.zeros((self.n_classes, X.shape[0])), np.zeros((1, X.shape[0]), bool)
        if places:
            columns = Columns(take(X, list(places), axis=1), taken=places)
            values, unknown = encode_new_rows(self.encoding, columns, refuse=not in_fold)
            # The calibration is for rows with all their values.
            lift = self._lift(columns, values, unknown, workers) * np.sqrt(1 - unknown.mean(axis=0))
        if self.n_classes == 1:
            predicted = (self.shares + lift.T).clip(*self.arrays["bounds"])
            offsets = self._offsets(predicted, unknown, coverage) if coverage else 0
            return np.asarray((predicted + offsets).clip(*self.arrays["bounds"]))
        proba = probabilities(lift, self.shares, 1).T
        return np.asarray((proba + TINY_SHARE) / (1 + TINY_SHARE * self.n_classes), order="C")

    def _offsets(self, predicted: Floats, unknown: Bools, coverage: float) -> Floats:
        """[row][0, low or high]. No held-out row lacked a value, so one that does gets the mean's errors."""
        ends = np.quantile(self.arrays["errors"], [(1 - coverage) / 2, (1 + coverage) / 2], axis=1).T
        usual, of_mean = np.column_stack([np.zeros(2), ends.clip([-np.inf, 0], [0, np.inf])])
        spread = np.interp(predicted, *self.arrays["spread"])
        return np.asarray(np.where(np.any(unknown, axis=0).reshape(-1, 1), of_mean, usual * spread))

    def _layout_of_numbers(self) -> Layout:
        if self.n_classes > 1:
            return {}
        shapes = (1,), (2,), (2, self.arrays["spread"].shape[-1]), (2, N_QUANTILES)
        names = "shares", "bounds", "spread", "errors"
        return {name: (shape, "f8") for name, shape in zip(names, shapes, strict=True)}

    def _layout(self) -> Layout:
        return {"shares": ((self.n_classes,), "f8")}

    def _is_sound(self) -> bool:
        return True

    def _lift(self, columns: Columns, values: Floats, unknown: Bools, workers: Workers) -> Floats:
        """[class][row]: what is added to the log of the class shares, or to the mean."""
        raise NotImplementedError
