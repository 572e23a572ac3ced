"""Distances and neighbors among plain numeric rows, exactly as given."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from nbfast._base.arrays import Bools, Floats, TableLike
from nbfast._base.checks import check_number, refuse_reordered
from nbfast._base.limits import require_memory
from nbfast._base.options import public
from nbfast._base.workers import Jobs, Threads, Workers
from nbfast._data.columns import Columns
from nbfast._data.encoding import plain_numbers
from nbfast._data.points import as_points
from nbfast._kernels import dispatch
from nbfast._kernels.pairs.index import Index, Rule
from nbfast._kernels.tree._tree import BLOCK_ROWS
from nbfast._kernels.tree.build import Points, arrange_queries, build_tree
from nbfast._methods.radius.neighborhood import Neighborhood

if TYPE_CHECKING:
    from scipy.sparse import csr_array


@public(Neighborhood, Threads)
def pairwise_distances(
    X: TableLike, Y: TableLike | None = None, *, metric: str = "euclidean", n_jobs: Jobs = -1
) -> Floats:
    """The distance from each row of X to each row of Y, or of X itself, as a float64 array.

    Parameters
    ----------
    X
        Finite numbers, which are not scaled: an array, a nested list, a DataFrame or a sparse matrix.
    Y
        Rows with the same columns. None compares X with itself, the diagonal included.
    """
    return _all_pairs(X, Y, 0.0, metric, n_jobs, np.float64)


@public(pairwise_distances)
def radius_mask(
    X: TableLike, Y: TableLike | None = None, *, radius: float, metric: str = "euclidean", n_jobs: Jobs = -1
) -> Bools:
    """Whether each row of Y, or of X itself, lies within `radius` of each row of X.

    Parameters
    ----------
    radius
        A row at exactly this distance is inside.
    """
    return _all_pairs(X, Y, radius, metric, n_jobs, np.uint8).view(np.bool_)


@public(radius_mask)
def radius_graph(
    X: TableLike, Y: TableLike | None = None, *, radius: float, metric: str = "euclidean", n_jobs: Jobs = -1
) -> csr_array:
    """`radius_mask` as a sparse array, in memory that follows the number of edges."""
    from scipy.sparse import csr_array

    rule, workers = _fixed(radius, metric, n_jobs)
    rows, others = _as_points(*_read_both(X, Y), metric)
    columns = range(len(rows.caps))
    tree = build_tree(others, columns, workers)
    queries = tree if rows is others else arrange_queries(rows, columns, workers)
    index = Index(tree, np.zeros(others.n_rows, np.intc), 1, rule, workers)
    offsets, neighbors = index.list_neighbors(queries, _check_graph_size)
    edges = np.ones(len(neighbors), bool), neighbors, offsets.astype(_index_type(len(neighbors)))
    return csr_array(edges, shape=(rows.n_rows, others.n_rows))


def _index_type(n_edges: int) -> type[np.integer[Any]]:
    return np.int32 if n_edges <= np.iinfo(np.int32).max else np.int64


def _check_graph_size(n_edges: int) -> None:
    bytes_each = 5 if _index_type(n_edges) is np.int32 else 13  # SciPy then widens a copy of the indices
    require_memory(bytes_each * n_edges, f"a graph of {n_edges:,} edges or more", "use a smaller radius")


def _fixed(radius: float, metric: str, n_jobs: Jobs) -> tuple[Rule, Workers]:
    neighborhood = Neighborhood(radius=check_number("radius", radius), metric=metric)
    return neighborhood.rule, Threads(n_jobs=n_jobs).workers()


def _read_both(X: TableLike, Y: TableLike | None) -> tuple[Columns, Columns]:
    rows = Columns(X)
    others = rows if Y is None else Columns(Y, "Y")
    if rows.n_columns != others.n_columns:
        raise ValueError(f"X has {rows.n_columns} columns, but Y has {others.n_columns}")
    if rows.labels is not None and others.labels is not None:
        refuse_reordered(others.names, rows.names, "Y")
    return rows, others


def _as_points(rows: Columns, others: Columns, metric: str) -> tuple[Points, Points]:
    tables = [plain_numbers(side) for side in ([others] if rows is others else [others, rows])]
    points = as_points(tables, np.zeros(rows.n_columns, bool), metric, rows)
    return points[-1], points[0]


def _all_pairs(
    X: TableLike, Y: TableLike | None, radius: float, metric: str, n_jobs: Jobs, dtype: type[np.generic]
) -> NDArray[Any]:
    rule, workers = _fixed(radius, metric, n_jobs)
    rows, others = _read_both(X, Y)
    n_bytes = rows.n_rows * others.n_rows * np.dtype(dtype).itemsize
    remedy = "radius_graph keeps only the pairs within a radius"
    require_memory(n_bytes, f"a {rows.n_rows:,} x {others.n_rows:,} array", remedy)
    blocks, other_blocks = map(_in_blocks, _as_points(rows, others, metric))
    cells = np.empty((rows.n_rows, others.n_rows), dtype)
    task = partial(dispatch.pairs.fill_pairs, blocks, other_blocks, rule.metric, rule.radius, cells)
    workers.run(task, len(blocks), others.n_rows * (rows.n_columns + 20))
    return cells


def _in_blocks(points: Points) -> Floats:
    """[block][column][lane]"""
    padded = np.pad(points.columns, [(0, 0), (0, -points.n_rows % BLOCK_ROWS)], "edge")
    return padded.reshape(len(padded), -1, BLOCK_ROWS).transpose(1, 0, 2).copy()
