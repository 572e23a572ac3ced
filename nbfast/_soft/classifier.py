"""Soft votes on rows that are not among the voters."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from nbfast._base.arrays import Bools, Floats, Indices, Singles
from nbfast._base.threads import Workers
from nbfast._data.table import Table
from nbfast._kernels.soft.block import NO_GROUP, PANEL_ROWS, Block, from_panels, make_panels
from nbfast._soft.blocks import make_blocks
from nbfast._soft.sampling import Population, Sample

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
class SoftClassifier:
    scales: Floats
    voters: Block

    @classmethod
    def fit(cls, table: Table, subset: Sequence[int], sample: Sample, workers: Workers) -> Self:
        (voters,), scales = make_blocks(table, subset, sample, workers, for_new_rows=True)
        return cls(scales, voters)

    def to_arrays(self) -> dict[str, Any]:
        """A form that does not depend on how the kernels lay their rows out."""
        n_rows = self.voters.n_rows
        return {
            "values": from_panels(self.voters.values, n_rows).copy(),
            "labels": self.voters.labels[:n_rows].astype(np.intc),
            "weights": self.voters.weights[:n_rows].astype(np.float64),
            "scales": self.scales,
        }

    @classmethod
    def from_arrays(cls, arrays: dict[str, Any], categorical: Bools, n_classes: int) -> Self:
        values, (n_columns, n_rows) = arrays["values"].astype(np.float64), arrays["values"].shape
        as_they_are = np.tile([0, -np.inf, np.inf, 0, 1], (n_columns, 1))
        panels = make_panels(values, np.arange(n_columns), np.arange(n_rows), as_they_are, Workers(1))
        voters = Block.of(
            panels, categorical, arrays["labels"], n_classes, arrays["weights"], np.arange(n_rows)
        )
        return cls(np.array(arrays["scales"], order="C"), voters)

    def queries(self, values: Floats, columns: Sequence[int], rows: Indices, workers: Workers) -> Singles:
        """These of values[column][row], standardised as the voters are."""
        return make_panels(values, np.array(columns, np.intp), rows, self.scales, workers)

    def votes(self, queries: Singles, places: Sequence[int], widths: Floats, workers: Workers) -> Singles:
        """[width][class][query], on the columns at these places. The last queries are padding."""
        groups = np.full(len(queries) * PANEL_ROWS, NO_GROUP, np.float32)
        return self.voters.class_votes(queries, groups, places, widths, workers)
