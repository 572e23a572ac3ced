"""Soft votes on rows that are not among the voters, and the predictor that adds a fitted part to them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from nbfast._base.arrays import Bools, Floats, Indices, Singles
from nbfast._base.workers import Workers
from nbfast._data.columns import Columns
from nbfast._data.encoding import RAW
from nbfast._data.table import Table
from nbfast._held_out.calibration import lifts
from nbfast._held_out.regression import mean_lifts
from nbfast._kernels.soft.block import Block, from_panels, make_panels
from nbfast._methods.predictor import Layout, Predictor
from nbfast._methods.soft.blocks import make_blocks
from nbfast._methods.soft.ridge import N_KNOTS, Basis, along_slopes
from nbfast._methods.soft.sampling import Population, Sample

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

    def queries(self, values: Floats, columns: Sequence[int], rows: Indices, workers: Workers) -> Singles:
        """These of values[column][row], standardised as the voters are."""
        return make_panels(values, np.array(columns, np.intp), rows, self.scales, workers)

    def votes(self, queries: Singles, places: Sequence[int], widths: Floats, workers: Workers) -> Singles:
        """[width][class][query], on the columns at these places. The last queries are padding."""
        return self.block.class_votes(queries, places, widths, workers)


class SoftPredictor(Predictor):
    def __post_init__(self) -> None:
        super().__post_init__()
        arrays, columns, rows = self.arrays, np.arange(self.n_columns), np.arange(len(self.arrays["labels"]))
        as_they_are = np.tile([0, -np.inf, np.inf, 0, 1], (self.n_columns, 1))
        panels = make_panels(arrays["values"].astype(np.float64), columns, rows, as_they_are, Workers(1))
        numbers = arrays["labels"] if self.n_classes == 1 else None
        labels = arrays["labels"] if numbers is None else np.zeros(len(rows), np.intc)
        categorical = self.encoding.categorical
        block = Block.of(panels, categorical, labels, self.n_classes, arrays["weights"], rows, numbers)
        self._voters = Voters(np.array(arrays["scales"], order="C"), block)

    @property
    def shares(self) -> Floats:
        return np.asarray(self.arrays.get("shares", self._voters.block.class_shares))

    def _layout(self) -> Layout:
        n_rows, n_columns = len(self.arrays["labels"]), self.n_columns
        layout: Layout = {
            "values": ((n_columns, n_rows), "f4"),
            "labels": ((n_rows,), "f4" if self.n_classes == 1 else "i4"),
            "weights": ((n_rows,), "f8"),
            "scales": ((n_columns, 5), "f8"),
            "smoothing": ((2,), "f8"),  # the width and the prior
        }
        if "slopes" in self.arrays:
            layout["slopes"] = (self.n_classes, n_columns + 1), "f8"
            layout["power_alone"] = (1,), "f8"
        if n_landmarks := len(self.arrays.get("landmarks", ())):
            layout |= {
                "curves": ((n_columns, 2, N_KNOTS), "f4"),
                "landmarks": ((n_landmarks, n_columns), "f4"),
                "reaches": ((2,), "f8"),
                "coefficients": ((self.n_classes, n_landmarks), "f4"),
                "factor": ((1,), "f8"),
            }
        return layout

    def _is_sound(self) -> bool:
        steps = np.diff(self.arrays["labels"], prepend=0, append=self.n_classes - 1)
        are_positive = self.arrays["weights"].min() > 0 and self.arrays["smoothing"].min() > 0
        return self.encoding.scale == RAW and bool(are_positive and (self.n_classes == 1 or steps.min() >= 0))

    def _lift(self, columns: Columns, values: Floats, unknown: Bools, workers: Workers) -> Floats:
        """A row's votes go by the columns in which it has a value. The regressions need them all."""
        arrays, voters, lift = self.arrays, self._voters, np.zeros((self.n_classes, values.shape[1]))
        of_votes, shares = mean_lifts if self.n_classes == 1 else lifts, voters.block.class_shares[:, None]
        order = np.lexsort(np.packbits(unknown, axis=0)) if unknown.any() else np.arange(values.shape[1])
        for rows in np.split(order, np.flatnonzero(np.diff(unknown[:, order]).any(axis=0)) + 1):
            if not (known := np.flatnonzero(~unknown[:, rows[0]]).tolist()):
                continue
            queries = voters.queries(values, range(self.n_columns), rows, workers)
            votes = voters.votes(queries, known, arrays["smoothing"][:1], workers)[0]
            found = of_votes(votes, shares, arrays["smoothing"][1])
            if len(known) == self.n_columns:
                found = self.power * found + self._fitted_part(queries, workers)
            else:
                found *= arrays.get("power_alone", self.power)
            lift[:, rows] = found[:, : len(rows)]
        return lift

    def _fitted_part(self, queries: Singles, workers: Workers) -> Floats | float:
        arrays, categorical = self.arrays, self.encoding.categorical
        found = along_slopes(arrays["slopes"], queries) if "slopes" in arrays else 0.0
        if "landmarks" in arrays:
            basis = Basis(*(arrays[name] for name in Basis._fields))
            curved = basis.similarities(queries, categorical, workers, arrays["coefficients"])
            found += arrays["factor"] * curved
        return found
