"""Soft votes on new rows, with the width and the prior that score best on the training rows."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from nbfast._base.arrays import Floats
from nbfast._base.threads import Workers
from nbfast._data.table import Table
from nbfast._kernels.soft.block import NO_GROUP, PANEL_ROWS, Block, make_panels, pad
from nbfast._soft.blocks import make_blocks
from nbfast._soft.sampling import Sampling

ZOOMS = 2.0 ** np.arange(-6, 4)
PRIORS = (0.1, 1.0, 10.0)  # in votes
MOST_TRIED = 2048  # rows, whose leave-one-out votes choose among those


@dataclass(frozen=True)
class SoftClassifier:
    scales: Floats
    voters: Block
    width: float
    prior: float

    @classmethod
    def fit(cls, table: Table, subset: Sequence[int], sampling: Sampling, workers: Workers) -> Self:
        sample = sampling.draw(table, None)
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

    def proba(self, values: Floats, workers: Workers) -> Floats:
        """From the subset's encoded values, [column][row]."""
        n_rows = values.shape[1]
        queries = make_panels(values, np.arange(len(values)), np.arange(n_rows), self.scales, workers)
        groups, widths = np.full(len(queries) * PANEL_ROWS, NO_GROUP, np.float32), np.array([self.width])
        votes = self.voters.class_votes(queries, groups, range(len(values)), widths, workers)[0, :, :n_rows]
        shares = votes.T + self.prior * self.voters.class_shares
        return np.asarray(shares / shares.sum(axis=1, keepdims=True), order="C")
