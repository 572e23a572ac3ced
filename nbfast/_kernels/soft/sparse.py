"""A block that keeps only its filled cells. It gives the results of its dense twin, but for rounding."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import partial
from typing import Any, NamedTuple, Self

import numpy as np

from nbfast._base.arrays import Floats, Indices, Ints, Singles, aligned_empty
from nbfast._base.workers import Workers
from nbfast._kernels import dispatch
from nbfast._kernels.soft.block import PANEL_ROWS, Block

MOST_DENSE = 256  # columns; votes on more are taken from the filled cells


class Entries(NamedTuple):
    """The filled cells of standardised rows, row by row or column by column."""

    starts: Indices  # of each line's cells, and their end
    across: Ints  # the column of each cell of a row, or the row of each cell of a column
    values: Singles

    @classmethod
    def of_rows(cls, matrix: Any, scales: Floats) -> Self:
        """From compressed rows."""
        columns, placed = matrix.indices.astype(np.intc, copy=False), np.empty(matrix.nnz, np.float32)
        dispatch.soft.standardise(columns, matrix.data, scales, placed)
        return cls(matrix.indptr.astype(np.intp), columns, placed)

    def turned(self, n_columns: int) -> Self:
        from scipy.sparse import csr_array

        starts = self.starts.astype(np.intc) if self.starts[-1] < 2**31 else self.starts  # or it widens all
        turned = csr_array((self.values, self.across, starts), (self.n_lines, n_columns)).tocsc()
        return type(self)(
            turned.indptr.astype(np.intp), turned.indices.astype(np.intc, copy=False), turned.data
        )

    @property
    def n_lines(self) -> int:
        return len(self.starts) - 1

    @property
    def longest(self) -> int:
        return int(np.diff(self.starts).max())


@dataclass(frozen=True)
class SparseBlock(Block):
    """Its `values` have no columns."""

    by_row: Entries
    by_column: Entries
    zeros: Singles  # [column]: where a cell that is not filled lies

    @classmethod
    def around(cls, empty: Block, matrix: Any, scales: Floats) -> Self:
        """`matrix` has the block's rows, and their padding."""
        by_row, zeros = Entries.of_rows(matrix, scales), np.empty(len(scales), np.float32)
        dispatch.soft.standardise(np.arange(len(scales), dtype=np.intc), np.zeros(len(scales)), scales, zeros)
        own = (getattr(empty, field.name) for field in fields(Block))
        return cls(*own, by_row, by_row.turned(len(scales)), zeros)  # type: ignore[call-arg]

    def part(self, columns: Sequence[int] | Indices) -> tuple[Block, Indices]:
        columns = np.asarray(columns, np.intp)
        panels = aligned_empty((len(self.values), len(columns), PANEL_ROWS), np.float32)
        dispatch.soft.fill_sparse_panels(self, columns, panels)
        dense = object.__new__(Block)  # so that it shares what has been worked out already
        vars(dense).update(vars(self), values=panels, caps=self.caps[columns], priors=self.priors)
        return dense, np.arange(len(columns))

    def products(self, by_place: Singles, columns: Indices, power: int = 1) -> Singles:
        from scipy.sparse import csr_array

        starts, places, values = self.by_column
        zeros = self.zeros**power
        shifted = values**power - zeros.repeat(np.diff(starts))
        matrix = csr_array((shifted, places, starts.astype(np.intc)), (len(self.zeros), len(by_place)))
        return np.asarray(matrix @ by_place + np.outer(zeros, by_place.sum(axis=0)))[columns]

    def class_votes(
        self, queries: Any, columns: Sequence[int] | Indices, widths: Floats, workers: Workers
    ) -> Singles:
        """The queries are `Entries` of rows."""
        return self._votes(queries, np.arange(queries.n_lines, dtype=np.intc), columns, widths, workers)

    def _shares(
        self, places: Ints, columns: Indices, n_shared: int, widths: Singles, prior: float, workers: Workers
    ) -> Singles:
        if n_shared < len(columns) or n_shared <= MOST_DENSE:
            dense, columns = self.part(columns)
            return dense._shares(places, columns, n_shared, widths, prior, workers)
        votes = self._votes(self.by_row, places, columns, widths, workers)
        if self.has_numbers:
            total, own = votes.swapaxes(0, 1)
        else:
            total, own = votes.sum(axis=1), votes[:, self.labels[places].astype(np.intp), range(len(places))]
        return np.asarray((own + prior * self.priors[places]) / (total + prior))

    def _votes(
        self, rows: Entries, picked: Ints, columns: Sequence[int] | Indices, widths: Any, workers: Workers
    ) -> Singles:
        votes = self._empty_votes(len(widths), len(picked))
        given = picked, rows is self.by_row, *self._metric(columns, 1), widths.astype(np.float32)
        task = partial(dispatch.soft.sparse_votes, self, rows, *given, votes)
        workers.run(
            task, len(picked) // PANEL_ROWS, len(self.by_row.values) + self.n_rows * (2 + len(widths))
        )
        return votes

    def weight_slopes(
        self,
        span: slice,
        columns: Indices,
        weights: Singles,
        width_share: float,
        floor: float,
        workers: Workers,
    ) -> Floats:
        places = self.order[span]
        slopes = np.zeros((len(places) // PANEL_ROWS, len(self.zeros)), np.float32)
        by_voter = np.zeros((len(slopes), len(self.weights)), np.float32)
        given = places, *self._metric(columns, weights), width_share, floor
        task = partial(dispatch.soft.sparse_slopes, self, *given, slopes, by_voter)
        workers.run(
            task, len(slopes), 40 * self.n_rows + len(self.by_row.values) * len(columns) / len(self.zeros)
        )
        found = np.add.reduce(slopes.take(columns, axis=1), 0, np.float64)
        dispatch.soft.add_length_slopes(self, columns, np.add.reduce(by_voter, 0, np.float64), found)
        return np.asarray(found)

    def _metric(self, columns: Sequence[int] | Indices, weights: Any) -> tuple[Singles, Singles]:
        """A weight for every column, and the rows' lengths under those."""
        every, lengths = np.zeros(len(self.zeros), np.float32), np.empty(len(self.weights), np.float32)
        every[np.asarray(columns)] = weights
        dispatch.soft.fill_sparse_lengths(self, every, lengths)
        return every, lengths
