"""Soft votes on rows that are not among the voters, and the predictor that adds a fitted part to them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from nbfast._base.arrays import Floats, Indices, Singles
from nbfast._base.lazy import lazy
from nbfast._base.workers import Workers
from nbfast._data.columns import Columns
from nbfast._data.encoding import RAW
from nbfast._kernels.soft.block import Block, from_panels, make_panels
from nbfast._methods.predictor import Predictor
from nbfast._methods.soft.blocks import make_blocks
from nbfast._methods.soft.landmarks import N_KNOTS, Basis, bend
from nbfast._methods.soft.ridge import Terms
from nbfast._methods.soft.sampling import Population, Sample
from nbfast._methods.training_rows import TrainingRows
from nbfast._tables.table import Table
from nbfast._targets.answers import Layout

# Held-out rows choose among these.
ZOOMS = 2.0 ** np.arange(-6, 4)  # of the usual width
PRIORS = (0.1, 1.0, 10.0)  # in votes
# More columns need more rows to fill them, and a tree would be no quicker among those.
VOTERS_A_COLUMN, MOST_COLUMNS = 8192, 16


def usual_width(n_columns: int) -> float:
    return 2 * math.sqrt(n_columns)


def most_voters(population: Population, n_columns: int) -> int:
    return population.limit(VOTERS_A_COLUMN * min(n_columns, MOST_COLUMNS))


@dataclass(frozen=True)
class Voters:
    scales: Floats
    block: Block

    @classmethod
    def fit(cls, table: Table, subset: Sequence[int], sample: Sample, workers: Workers) -> Self:
        (voters,), scales = make_blocks(table, subset, sample, workers, for_new_rows=True)
        return cls(scales, voters)

    def to_arrays(self) -> dict[str, Any]:
        """A form that does not depend on how the kernels lay their rows out."""
        n_rows, labels = self.block.n_rows, self.block.labels[: self.block.n_rows]
        return {
            "values": from_panels(self.block.values, n_rows).copy(),
            "labels": labels.copy() if self.block.has_numbers else labels.astype(np.intc),
            "weights": self.block.weights[:n_rows].astype(np.float64),
            "scales": self.scales,
        }

    def queries(
        self,
        values: Floats,
        columns: Sequence[int] | Indices,
        rows: Indices,
        workers: Workers,
        bounds: Floats | None = None,
    ) -> Singles:
        """These of values[column][row], standardised and clipped as the voters are, or at `bounds`."""
        scales = (
            self.scales if bounds is None else np.hstack([self.scales[:, :1], bounds, self.scales[:, 3:]])
        )
        return make_panels(values, np.array(columns, np.intp), rows, scales, workers)

    def votes(self, queries: Singles, places: Indices, widths: Floats, workers: Workers) -> Singles:
        """[width][class][query], on the columns at these places. The last queries are padding."""
        return self.block.class_votes(queries, places, widths, workers)


class SoftPredictor(Predictor):
    def __post_init__(self) -> None:
        super().__post_init__()
        arrays, columns, rows = self.arrays, np.arange(self.n_columns), np.arange(len(self.arrays["labels"]))
        as_they_are = np.tile([0, -np.inf, np.inf, 0, 1], (self.n_columns, 1))
        panels = make_panels(arrays["values"].astype(np.float64), columns, rows, as_they_are, Workers(1))
        numbers = arrays["labels"] if self._votes_on_numbers else None
        labels = arrays["labels"] if numbers is None else np.zeros(len(rows), np.intc)
        categorical = self.encoding.categorical
        block = Block.of(panels, categorical, labels, self.n_outputs, arrays["weights"], rows, numbers)
        self._voters = Voters(np.array(arrays["scales"], order="C"), block)

    @property
    def shares(self) -> Floats:
        return np.asarray(self.arrays.get("shares", self._voters.block.class_shares))

    @property
    def _votes_on_numbers(self) -> bool:
        return bool(self.arrays["labels"].dtype.kind == "f")

    @property
    def _levels(self) -> Singles:
        return np.asarray(self.arrays.get("levels", np.empty((0, 2), np.float32)))

    def _layout(self) -> Layout:
        n_rows, n_columns = len(self.arrays["labels"]), self.n_columns
        layout: Layout = {
            "values": ((n_columns, n_rows), "f4"),
            "labels": ((n_rows,), self.answers.label_type),
            "weights": ((n_rows,), "f8"),
            "scales": ((n_columns, 5), "f8"),
            "smoothing": ((2,), "f8"),  # the width and the prior
        }
        if "slopes" in self.arrays:
            layout["slopes"] = (self.n_outputs, n_columns + len(self._levels) + 1), "f8"
        if "levels" in self.arrays:
            layout["levels"] = (len(self._levels), 2), "f4"
        if "slope_bounds" in self.arrays:
            layout["slope_bounds"] = (n_columns, 2), "f8"
        if n_landmarks := len(self.arrays.get("landmarks", ())):
            layout |= {
                "curves": ((n_columns, 2, N_KNOTS), "f4"),
                "landmarks": ((n_landmarks, n_columns), "f4"),
                "reaches": ((2,), "f8"),
                "coefficients": ((self.n_outputs, n_landmarks), "f4"),
                "factor": ((1,), "f8"),
            }
        return layout

    def _is_sound(self) -> bool:
        steps = np.diff(self.arrays["labels"], prepend=0, append=self.n_outputs - 1)
        are_positive = self.arrays["weights"].min() > 0 and self.arrays["smoothing"].min() > 0
        are_sorted = self._votes_on_numbers or steps.min() >= 0
        has_levels_columns = np.isin(self._levels[:, 0], range(self.n_columns)).all()
        return self.encoding.scale == RAW and bool(are_positive and are_sorted and has_levels_columns)

    @lazy
    def _rows(self) -> TrainingRows:
        fills, _, _, centers, spreads = self.arrays["scales"].T
        values = self.arrays["values"] * spreads[:, None] + centers[:, None]
        return TrainingRows(values, self.encoding.categorical, fills)

    def votes_on(self, columns: Columns, values: Floats, workers: Workers) -> tuple[Floats, Floats]:
        every, first = np.arange(self.n_columns), np.zeros(1, np.intp)
        own = self._voters.queries(values[:, None], every, first, workers)[0, :, :1]
        squares = np.minimum(np.square(self.arrays["values"] - own), self._voters.block.caps[:, None])
        distances = squares.sum(axis=0, dtype=np.float64)
        closeness = np.maximum(1 - (distances - distances.min()) / self.arrays["smoothing"][0], 0)
        return distances, self.voter_weights * closeness**2

    def _lift(self, columns: Columns, values: Floats, workers: Workers) -> Floats:
        arrays, voters, every = self.arrays, self._voters, np.arange(self.n_columns)
        categorical = self.encoding.categorical
        queries = voters.queries(values, every, rows := np.arange(values.shape[1]), workers)
        votes = voters.votes(queries, every, arrays["smoothing"][:1], workers)[0]
        found = self.power * self.answers.lifts(
            votes, voters.block.class_shares[:, None], arrays["smoothing"][1]
        )
        if "slopes" in arrays:
            linear = voters.queries(values, every, rows, workers, arrays.get("slope_bounds"))
            found += Terms.of(every, categorical, self._levels).along(arrays["slopes"], linear)
        if "landmarks" in arrays:
            basis = Basis.of(arrays["landmarks"], categorical, arrays["reaches"])
            bent = bend(queries, arrays["curves"], categorical, workers)
            found += arrays["factor"] * basis.add_up(bent, arrays["coefficients"], workers)
        return found[:, : len(rows)]
