"""A sample of a table's rows, standardised, as the kernels' blocks."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from nbfast._base.arrays import Bools, Floats, Indices, Ints, Singles, gather
from nbfast._base.limits import require_memory
from nbfast._base.workers import Workers
from nbfast._kernels import dispatch
from nbfast._kernels.soft.block import PANEL_ROWS, Block, count_panels, make_panels, pad
from nbfast._kernels.soft.sparse import MOST_DENSE, SparseBlock
from nbfast._kernels.sparse.values import SparseValues, at_hand
from nbfast._methods.soft.gaps import find_fills
from nbfast._methods.soft.sampling import Sample
from nbfast._tables.table import Table

FULLEST = 0.2  # the share of filled cells from which the dense kernels are quicker
MOST_FILLED = 2**22  # cells at once, of the columns with gaps
UNUSED = 0, 0, 0, 0, 1  # the scale of a column that is not usable, which a borrowed table has as it was


def make_blocks(
    table: Table, subset: Sequence[int], sample: Sample, workers: Workers, for_new_rows: bool = False
) -> tuple[list[Block], Floats]:
    """Dense blocks, and the scales of their columns. New rows may have gaps in any column."""
    columns = np.array(subset, np.intp)
    values, places, rows = at_hand(table.points.columns, columns, sample.rows.ravel())
    scales, filled = np.zeros((len(columns), 5)), for_new_rows | _have_gaps(table)[columns]
    _find_fills(
        scales, np.flatnonzero(filled), values, places, rows, table.target.strata[sample.rows.ravel()]
    )
    categorical = table.encoding.categorical[columns].view(np.uint8)
    fit = partial(dispatch.soft.fit_scales, values, places, rows, categorical, scales)
    workers.run(fit, len(columns), 4 * len(rows))
    scales[~table.encoding.usable[columns]] = UNUSED
    padded = pad(rows.reshape(sample.rows.shape).T).T.ravel()
    return _as_blocks(table, columns, sample, make_panels(values, places, padded, scales, workers)), scales


def stays_sparse(table: Table) -> bool:
    """Whether its blocks on all columns do."""
    values = table.points.columns
    if not isinstance(values, SparseValues):
        return False
    return len(values) > MOST_DENSE and values.matrix.nnz < FULLEST * len(values) * table.n_rows


def make_whole_blocks(table: Table, sample: Sample, workers: Workers) -> tuple[list[Block], Floats]:
    """On all columns, sparse where that pays."""
    every, values = np.arange(len(table.names)), table.points.columns
    if not (isinstance(values, SparseValues) and stays_sparse(table)):
        return make_blocks(table, range(len(every)), sample, workers)
    n_filled = int(np.diff(values.matrix.indptr)[sample.rows].sum())
    require_memory(24 * n_filled, f"a copy of {n_filled:,} filled cells to search", "use fewer rows")
    scales = _find_sparse_scales(table, values, sample.rows.ravel(), workers)
    no_panels = np.empty((len(sample.rows) * count_panels(sample.rows.shape[1]), 0, PANEL_ROWS), np.float32)
    by_block = zip(_as_blocks(table, every, sample, no_panels), sample.rows, strict=True)
    return [SparseBlock.around(block, values.matrix[pad(rows)], scales) for block, rows in by_block], scales


def _find_sparse_scales(table: Table, values: SparseValues, rows: Indices, workers: Workers) -> Floats:
    scales, every = np.zeros((len(values), 5)), np.arange(len(values))
    _find_fills(scales, np.flatnonzero(_have_gaps(table)), values, every, rows, table.target.strata[rows])
    cells, categorical = values.matrix[rows].tocsc(), table.encoding.categorical.view(np.uint8)
    given = cells.indptr.astype(np.intp), cells.data, len(rows), categorical
    workers.run(
        partial(dispatch.soft.fit_sparse_scales, *given, scales), len(scales), 4 * cells.nnz / len(scales)
    )
    scales[~table.encoding.usable] = UNUSED
    return scales


def _have_gaps(table: Table) -> Bools:
    return np.asarray(table.points.caps == np.inf)


def _find_fills(
    scales: Floats, wanted: Indices, values: Any, columns: Indices, rows: Indices, strata: Ints
) -> None:
    """Put the value for a missing one into the wanted scales. `columns` has the column of each scale."""
    for start in range(0, len(wanted), step := max(1, MOST_FILLED // len(rows))):
        some = wanted[start : start + step]
        scales[some, 0] = find_fills(gather(values, columns[some], rows), strata)


def _as_blocks(table: Table, columns: Indices, sample: Sample, panels: Singles) -> list[Block]:
    target, categorical = table.target, table.encoding.categorical[columns]
    labels, numbers = target.strata[sample.rows[0]], map(target.voted_numbers, sample.rows)
    by_block = zip(np.split(panels, len(sample.rows)), sample.weights, sample.groups, numbers, strict=True)
    return [
        Block.of(values, categorical, labels, target.n_strata, weights, groups, numbers)
        for values, weights, groups, numbers in by_block
    ]
