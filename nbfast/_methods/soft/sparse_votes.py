"""Votes on all columns of a sparse table, which `evaluate` sets beside those of the subset."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from nbfast._base.arrays import Floats, Indices, Subset, TableLike
from nbfast._base.workers import Workers
from nbfast._data.columns import Columns
from nbfast._data.containers import take
from nbfast._kernels.soft.block import pad
from nbfast._kernels.soft.sparse import Entries
from nbfast._kernels.sparse.values import SparseValues, as_sparse_column
from nbfast._methods.predictor import Predictor
from nbfast._methods.soft.blocks import make_whole_blocks
from nbfast._methods.soft.model import Setting
from nbfast._methods.soft.predictor import ZOOMS, usual_width
from nbfast._methods.soft.sampling import Population
from nbfast._tables.table import Table
from nbfast._targets.answers import Coverage
from nbfast._targets.loss import Votes

MOST_VOTERS = 32_768  # fewer lower the score; with more, its time would grow with the square of the rows


@dataclass(frozen=True)
class SparseVoters:
    block: Any  # a `SparseBlock`
    scales: Floats
    usable: Subset

    @classmethod
    def fit(cls, table: Table, rows: Population, workers: Workers) -> Self:
        (block,), scales = make_whole_blocks(table, rows.draw(None, rows.limit(MOST_VOTERS)), workers)
        return cls(block, scales, table.usable)

    def votes(self, values: Any, rows: Indices, workers: Workers, zooms: Any = ZOOMS) -> Votes:
        queries, widths = (
            Entries.of_rows(values.matrix[pad(rows)], self.scales),
            usual_width(len(self.usable)),
        )
        counted = self.block.class_votes(queries, self.usable, widths * zooms, workers)
        return Votes(counted[..., : len(rows)], self.block.class_shares[:, None].repeat(len(rows), 1))


class SparsePredictor(Predictor):
    """It is never stored, and takes every row to be like those of `fit`."""

    def __init__(
        self, table: Table, everyone: Population, settings: Sequence[Setting], workers: Workers
    ) -> None:
        self._setting, finish = Setting.best_of(settings)
        self._voters = SparseVoters.fit(table, everyone, workers)
        arrays = {"shares": self._voters.block.class_shares} | finish.arrays
        power = float(finish.factor * self._setting.blend.weights[0])
        super().__init__(table.encoding, arrays, self._setting.loss.n_outputs, power)

    def predict(
        self,
        X: TableLike,
        places: Sequence[int],
        workers: Workers,
        coverage: Coverage = 0,
        is_wary: bool = True,
    ) -> Floats:
        """X has all columns."""
        rows, setting = np.arange(X.shape[0]), self._setting
        counted, shares = self._voters.votes(self._encode(X), rows, workers, np.array([setting.zoom]))
        lifts = self.power * self.answers.lifts(counted[0], shares, setting.prior)
        return self._answer(lifts[None], np.zeros(len(rows)), coverage)

    def _encode(self, X: TableLike) -> SparseValues:
        coded = dict[int, Any]()
        for j in self.encoding.categories:
            (codes,), _ = self.encoding.take([j]).read(Columns(take(X, [j], axis=1)))
            coded[j] = as_sparse_column(codes)
        return Columns(X).sparse().rewritten(coded)
