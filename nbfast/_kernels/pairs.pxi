# The kernels over pairs of rows. Each `_pairs_*.pyx` compiles them for one instruction set.
# They take trees from `tree.py` and a range of query blocks, and write only those queries' results.

cimport cython
from libc.float cimport FLT_MAX
from libc.math cimport INFINITY
from libc.string cimport memcpy, memset

from nbfast._kernels.layout cimport (
    BOX_FIELDS, EUCLIDEAN, HAS_MISSING, HIGH, LOW, MANHATTAN, Node, left_child, relative_reach, right_child,
    to_rough, with_margin,
)

include "lanes.pxi"
include "metric.pxi"
include "scan.pxi"
include "extremes.pxi"
include "neighbors.pxi"
include "distances.pxi"

cdef enum:
    MAX_DEPTH = 32  # of a tree over as many rows as an int can number

cdef struct Radius:
    double value
    bint relative
    bint reach_nearest  # an empty neighborhood grows to the nearest row
    double* near  # [candidate][lane]
    double* far  # [candidate][lane]
    int* stack


cdef void set_limits(Metric* metric, const Scan* scan, const Radius* radius, double* limits) noexcept nogil:
    cdef Py_ssize_t i
    cdef double fixed = with_margin(radius.value)
    if radius.relative or radius.reach_nearest:
        find_extremes(metric, <Nearest*>NULL, scan, radius.near, radius.stack)
    if radius.relative:
        find_extremes(metric, <Farthest*>NULL, scan, radius.far, radius.stack)
    for i in range(scan.n_candidates * LANES):
        if radius.relative:
            limits[i] = with_margin(relative_reach(radius.near[i], radius.far[i], radius.value))
        elif radius.reach_nearest and radius.near[i] > fixed:
            limits[i] = with_margin(radius.near[i])
        else:
            limits[i] = fixed


cdef void search(
    Metric* metric, Scan* scan, const Radius* radius, Neighbors* hood, const double* queries,
    Py_ssize_t own_block,
) noexcept nogil:
    aim(metric, scan, queries, own_block)
    set_limits(metric, scan, radius, hood.limits)
    find_neighbors(metric, scan, hood)
    if own_block >= 0:
        drop_self(metric, scan, hood)


cdef void search_by(
    int metric, Scan* scan, const Radius* radius, Neighbors* hood, const double* queries,
    Py_ssize_t own_block,
) noexcept nogil:
    if metric == EUCLIDEAN:
        search(<Euclidean*>NULL, scan, radius, hood, queries, own_block)
    elif metric == MANHATTAN:
        search(<Manhattan*>NULL, scan, radius, hood, queries, own_block)
    else:
        search(<Chebyshev*>NULL, scan, radius, hood, queries, own_block)


def count_neighbors(
    tree, queries, const int[::1] labels, rule, int[:, :, ::1] counts, double[:, ::1] limits,
    Py_ssize_t first_block, Py_ssize_t start, Py_ssize_t stop,
):
    """Fill counts[candidate][class][query], and limits[candidate][query] unless it is None.

    Both start at `first_block`, and `start` and `stop` count from there. With `queries=None` the tree's
    own rows are the queries, each left out of its own count.
    """
    cdef Scratch scratch = Scratch()
    cdef Scan scan = start_scan(tree, scratch)
    cdef Neighbors hood = start_neighbors(&scan, &labels[0], counts.shape[1], scratch)
    cdef Radius radius = Radius(
        rule.radius, rule.relative, rule.reach_nearest,
        <double*>scratch.take(scan.n_candidates * LANES * sizeof(double)),
        <double*>scratch.take(scan.n_candidates * LANES * sizeof(double)),
        <int*>scratch.take(scan.n_candidates * MAX_DEPTH * sizeof(int)),
    )
    cdef bint own_rows = queries is None
    cdef bint keep_limits = limits is not None
    cdef const double[:, :, ::1] blocks = tree.exact if own_rows else queries.exact
    cdef int metric = rule.metric
    cdef Py_ssize_t i, block, candidate, label
    cdef const int* found
    with nogil:
        for i in range(start, stop):
            block = first_block + i
            search_by(metric, &scan, &radius, &hood, &blocks[block, 0, 0], block if own_rows else -1)
            found = hood.counts
            for label in range(hood.n_classes):
                for candidate in range(scan.n_candidates):
                    memcpy(&counts[candidate, label, i * LANES], found, LANES * sizeof(int))
                    found += LANES
            if keep_limits:
                for candidate in range(scan.n_candidates):
                    store_d(load_d(hood.limits + candidate * LANES), &limits[candidate, i * LANES])


def list_neighbors(
    tree, queries, const int[::1] labels, rule, const long long[::1] offsets, int[::1] neighbors,
    Py_ssize_t start, Py_ssize_t stop,
):
    """Write the neighbors of row i, within a fixed radius and in no order, from neighbors[offsets[i]] on."""
    cdef Scratch scratch = Scratch()
    cdef Scan scan = start_scan(tree, scratch)
    cdef Neighbors hood = start_neighbors(&scan, &labels[0], 1, scratch)
    cdef Radius radius = Radius(rule.radius, False, False, NULL, NULL, NULL)
    cdef const double[:, :, ::1] blocks = queries.exact
    cdef const int[::1] row_numbers = tree.order
    cdef const int[::1] query_numbers = queries.order
    cdef int metric = rule.metric
    cdef Py_ssize_t block, lane, query
    hood.row_numbers = &row_numbers[0]
    with nogil:
        for block in range(start, stop):
            for lane in range(LANES):
                query = block * LANES + lane
                hood.lists[lane] = NULL
                if query < query_numbers.shape[0]:
                    hood.lists[lane] = &neighbors[0] + offsets[query_numbers[query]]
            search_by(metric, &scan, &radius, &hood, &blocks[block, 0, 0], -1)
