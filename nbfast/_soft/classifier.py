"""Soft votes on new rows, with the width and the prior that score best on the training rows."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from nbfast._base.arrays import Bools, Floats
from nbfast._base.threads import Workers
from nbfast._data.table import Table
from nbfast._kernels.soft.block import NO_GROUP, PANEL_ROWS, Block, from_panels, make_panels, pad
from nbfast._soft.blocks import make_blocks
from nbfast._soft.sampling import Sampling

ZOOMS = 2.0 ** np.arange(-6, 4)
PRIORS = (0.1, 1.0, 10.0)  # in votes
# More columns need more rows to fill them, and a tree would be no quicker among those.
VOTERS_A_COLUMN, MOST_COLUMNS = 8192, 16
MOST_TRIED = 2048  # rows, whose leave-one-out votes choose among those


@dataclass(frozen=True)
class SoftClassifier:
    scales: Floats
    voters: Block
    width: float
    prior: float

    @classmethod
    def fit(cls, table: Table, subset: Sequence[int], sampling: Sampling, workers: Workers) -> Self:
        sample = sampling.draw(table, None, VOTERS_A_COLUMN * min(len(subset), MOST_COLUMNS))
        (voters,), scales = make_blocks(table, subset, sample, workers, for_new_rows=True)
        tried = np.arange(0, voters.n_rows, -(-voters.n_rows // MOST_TRIED))  # they are sorted by class
        queries = make_panels(table.points.columns, np.array(subset), sample.rows[0, tried], scales, workers)
        labels, scores = voters.labels[tried].astype(np.intp), {}
        widths = 2 * math.sqrt(len(subset)) * ZOOMS
        votes = voters.class_votes(queries, pad(voters.groups[tried]), range(len(subset)), widths, workers)
        own, total = votes[:, labels, np.arange(len(tried))], votes.sum(axis=1)[:, : len(tried)]
        for prior in PRIORS:
            logs = np.log((own + prior * voters.class_shares[labels]) / (total + prior))
            for width, score in zip(widths.tolist(), (logs * voters.weights[tried]).sum(axis=1), strict=True):
                scores[width, prior] = score
        return cls(scales, voters, *max(scores, key=scores.__getitem__))

    def to_arrays(self) -> dict[str, Any]:
        """A form that does not depend on how the kernels lay their rows out."""
        n_rows = self.voters.n_rows
        return {
            "values": from_panels(self.voters.values, n_rows).copy(),
            "labels": self.voters.labels[:n_rows].astype(np.intc),
            "weights": self.voters.weights[:n_rows].astype(np.float64),
            "scales": self.scales,
            "smoothing": np.array([self.width, self.prior]),
        }

    @classmethod
    def from_arrays(cls, arrays: dict[str, Any], categorical: Bools, n_classes: int) -> Self:
        values, (n_columns, n_rows) = arrays["values"].astype(np.float64), arrays["values"].shape
        as_they_are = np.tile([0, -np.inf, np.inf, 0, 1], (n_columns, 1))
        panels = make_panels(values, np.arange(n_columns), np.arange(n_rows), as_they_are, Workers(1))
        voters = Block.of(
            panels, categorical, arrays["labels"], n_classes, arrays["weights"], np.arange(n_rows)
        )
        return cls(np.array(arrays["scales"], order="C"), voters, *arrays["smoothing"].tolist())

    def proba(self, values: Floats, workers: Workers) -> Floats:
        """From the subset's encoded values, [column][row]."""
        n_rows = values.shape[1]
        queries = make_panels(values, np.arange(len(values)), np.arange(n_rows), self.scales, workers)
        groups, widths = np.full(len(queries) * PANEL_ROWS, NO_GROUP, np.float32), np.array([self.width])
        votes = self.voters.class_votes(queries, groups, range(len(values)), widths, workers)[0, :, :n_rows]
        shares = votes.T + self.prior * self.voters.class_shares
        return np.asarray(shares / shares.sum(axis=1, keepdims=True), order="C")
