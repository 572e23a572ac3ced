"""What turns new rows into probabilities or numbers: in a fold, in an estimator and in a saved model."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, ClassVar, Self

import numpy as np

from nbfast._base.arrays import Bools, Floats, Indices, TableLike, gather, scattered_rows
from nbfast._base.lazy import lazy
from nbfast._base.workers import Workers, one_blas_thread
from nbfast._data.columns import Columns
from nbfast._data.containers import take
from nbfast._data.encoding import Encoding
from nbfast._data.new_rows import NewValues, encode_new_rows, find_usual_ranges
from nbfast._methods.training_rows import N_SAMPLED, TrainingRows
from nbfast._tables.table import Table
from nbfast._targets.answers import Coverage, Estimates, Layout, Probabilities, answers_for

# A model of an earlier release lacks these and a few more. It may hold the last, which nothing reads.
OPTIONAL: Layout = {
    "usual_distance": ((1,), "f8"),
    "n_errors": ((1,), "f8"),
    "is_log": ((1,), "b1"),
    "ceiling": ((1,), "f8"),
    "power_alone": ((1,), "f8"),
}
BY_VOTER = {"values", "labels", "weights", "rows", "groups", "numbers"}  # on their last axis
NO_CELLS = np.empty((3, 0))  # [column, voter or value][cell]
SPREADS_A_RANGE = 4
FARTHEST = 1e6  # ranges, so that no square overflows
MOST_RANGED = 16_384  # rows
MOST_COMPLETED = 2048  # rows at once


@dataclass
class Predictor:
    """This one has no column, and gives the class shares or the mean. Those of the methods add rows."""

    is_calibrated: ClassVar[bool] = True

    encoding: Encoding  # of its own columns
    arrays: dict[str, Any]
    n_outputs: int  # the classes, or 1
    power: float = 1.0  # of the calibration
    importances: Floats | None = field(default=None, init=False)  # once asked for; they are not stored

    def __post_init__(self) -> None:
        """The kernels check nothing, and the fields may come from a file."""
        encoding, found = self.encoding, {name: (a.shape, a.dtype.str[1:]) for name, a in self.arrays.items()}
        n_voters, clipped = len(self.arrays.get("labels", ())), self.arrays.get("clipped", NO_CELLS)
        allowed = OPTIONAL | {
            "usual_ranges": ((self.n_columns, 2), "f8"),
            "rows": ((n_voters,), "i4"),
            "groups": ((n_voters,), "i4"),
            "numbers": ((n_voters,), "f8"),
            "clipped": ((3, clipped.size // 3), "f8"),
        }
        optional = {name: allowed[name] for name in allowed.keys() & found.keys()}
        by_column = encoding.low, encoding.high, encoding.low if encoding.gaps is None else encoding.gaps
        coded = *encoding.categories, *encoding.ranks, *encoding.levels
        if not (
            found == self._layout() | self.answers.layout(self.arrays) | optional
            and {array.shape for array in by_column} == {(self.n_columns,)}
            and all(0 <= j < self.n_columns for j in coded)
            and np.all((clipped[:2] >= 0) & (clipped[:2] < np.array([[self.n_columns], [n_voters]])))
            and 0 < self.power < np.inf
            and self._is_sound()
        ):
            raise ValueError("its training rows do not fit together")

    @property
    def n_columns(self) -> int:
        return len(self.encoding.low)

    @property
    def answers(self) -> type[Probabilities] | type[Estimates]:
        return answers_for(self.n_outputs)

    @property
    def shares(self) -> Floats:
        """Of the classes; or the mean of a number."""
        return np.asarray(self.arrays["shares"])

    @property
    def _usual_ranges(self) -> Floats:
        whole = np.column_stack([self.encoding.low, self.encoding.high])
        return np.asarray(self.arrays.get("usual_ranges", whole))

    @lazy
    def training_values(self) -> Floats:
        """The voters' encoded ones, [column][voter], with any that the votes clip as they were."""
        values = self._rows.values.copy()
        columns, voters, unclipped = self.arrays.get("clipped", NO_CELLS)
        values[columns.astype(np.intp), voters.astype(np.intp)] = unclipped
        return values

    @property
    def training_points(self) -> Floats:
        """The same, standardised."""
        return self._rows.points

    @property
    def voter_weights(self) -> Floats:
        return np.asarray(self.arrays.get("weights", np.ones(len(self.arrays["labels"]))))

    @property
    def work_a_row(self) -> int:
        """Of an answer, roughly, in voters times columns."""
        return (len(self.arrays["labels"]) + 2 * len(self.arrays.get("landmarks", ()))) * (self.n_columns + 8)

    def without(self, voter: int) -> Self:
        """And without the voter's group, as far as that leaves a voter of each class."""
        labels, every = self.arrays["labels"], np.arange(len(self.arrays["labels"]))
        for groups in self.arrays.get("groups", every), every:
            kept = groups != groups[voter]
            if kept.any() and (self.n_outputs == 1 or np.isin(labels, labels[kept]).all()):
                fewer = {name: self.arrays[name].compress(kept, -1) for name in BY_VOTER & self.arrays.keys()}
                return replace(self, arrays=self.arrays | fewer | {"clipped": NO_CELLS})  # it only answers
        return self

    def votes_on(self, columns: Columns, values: Floats, workers: Workers) -> tuple[Floats, Floats]:
        """Each voter's distance from the row with these encoded values, and its vote."""
        raise NotImplementedError

    def stored(self) -> dict[str, Any]:
        """As arrays and builtins."""
        encoding = vars(self.encoding)
        return {"encoding": encoding, "arrays": self.arrays, "n_classes": self.n_outputs, "power": self.power}

    def learn_usual_rows(self, table: Table, subset: Sequence[int]) -> None:
        """Their ranges, distances and groups, from the table of its fit, where it has these columns."""
        if not subset:
            return
        counted = np.arange(table.n_rows) if table.weights is None else np.flatnonzero(table.weights)
        many, few = (counted[scattered_rows(len(counted), most)] for most in (MOST_RANGED, N_SAMPLED))
        take_rows = partial(gather, table.points.columns, np.array(subset))
        self.arrays["usual_distance"] = np.array(
            [self._rows.usual_distance(take_rows(few), table.circles[few])]
        )
        if (groups := table.kinship.groups) is not None:
            self.arrays["groups"] = groups[self.arrays["rows"]].astype(np.intc)
        self.arrays["usual_ranges"] = find_usual_ranges(self.encoding.unscaled(take_rows(many)))

    def predict(
        self,
        X: TableLike,
        places: Sequence[int],
        workers: Workers,
        coverage: Coverage = 0,
        is_wary: bool = True,
    ) -> Floats:
        """[row][class]; or [row][the number, and the two ends of its interval at each coverage].

        X has its columns at these places. Unless it `is_wary`, every row is taken to be like those of `fit`.
        """
        no_lift = np.zeros((1, self.n_outputs, 1))
        if not places:
            return self._answer(no_lift, np.zeros(1), coverage).repeat(X.shape[0], axis=0)
        answers = self._answer(no_lift, None, coverage).repeat(X.shape[0], axis=0)
        columns, (values, unknown, overshoots) = self.read(X, places)
        if not is_wary:
            return self.answer_encoded(columns, values, np.zeros(len(answers)), workers, coverage)
        with one_blas_thread():
            for rows, versions in self.versions(values, unknown):
                lifts = self._lift(columns, versions.reshape(self.n_columns, -1), workers)
                by_version = lifts.reshape(self.n_outputs, len(rows), -1).transpose(2, 0, 1)
                outside = self.distances_outside(overshoots[:, rows])
                remoteness = np.hypot(outside, self.distances_apart(versions[:, :, 0]))
                answers[rows] = self._answer(by_version, remoteness, coverage)
        return answers

    def read(self, X: TableLike, places: Sequence[int]) -> tuple[Columns, NewValues]:
        columns = Columns(take(X, list(places), axis=1), taken=places)
        return columns, encode_new_rows(self.encoding, columns, self._usual_ranges)

    def answer_encoded(
        self, columns: Columns, values: Floats, remoteness: Floats, workers: Workers, coverage: Coverage = 0
    ) -> Floats:
        """As `predict`, for values[column][row] of which none is unknown."""
        return self._answer(self._lift(columns, values, workers)[None], remoteness, coverage)

    def versions(self, values: Floats, unknown: Bools) -> Iterator[tuple[Indices, Floats]]:
        """Some rows, and their values[column][row][version]. None lacks all its values."""
        n_unknown = unknown.sum(axis=0)
        if (whole := np.flatnonzero(n_unknown == 0)).size:
            yield whole, values.take(whole, axis=1)[:, :, None]
        partial = np.flatnonzero((n_unknown > 0) & (n_unknown < self.n_columns))
        for start in range(0, len(partial), MOST_COMPLETED):
            rows = partial[start : start + MOST_COMPLETED]
            yield rows, self._rows.complete(values[:, rows], unknown[:, rows])

    def distances_outside(self, overshoots: Floats) -> Floats:
        """One part of a row's remoteness: by how many standard deviations it lies outside the ranges."""
        # A model that was stored without that keeps its answers, unless a value is a whole range out.
        leeway = "usual_distance" not in self.arrays
        return np.asarray(SPREADS_A_RANGE * np.linalg.norm((overshoots - leeway).clip(0, FARTHEST), axis=0))

    def distances_apart(self, values: Floats) -> Floats:
        """The other part: how far each row lies apart from the training rows, amid their ranges."""
        usual = self.arrays.get("usual_distance")
        return np.zeros(values.shape[1]) if usual is None else self._rows.distances_beyond(usual[0], values)

    def _answer(self, lifts: Floats, remoteness: Floats | None, coverage: Coverage) -> Floats:
        """From lifts[version][class][row]. A row of which nothing is known has no remoteness."""
        arrays = self.arrays | {"shares": self.shares}
        return self.answers.answer(arrays, lifts, remoteness, self.n_columns, coverage)

    def _layout(self) -> Layout:
        return {"shares": ((self.n_outputs,), "f8")}

    def _is_sound(self) -> bool:
        return True

    @lazy
    def _rows(self) -> TrainingRows:
        raise NotImplementedError

    def _lift(self, columns: Columns, values: Floats, workers: Workers) -> Floats:
        """[class][row]: what is added to the log of the class shares, or to the mean."""
        raise NotImplementedError
