# The kernels over pairs of rows. Each `_pairs_*.pyx` compiles them for one instruction set.
# They take an `Index` and a range of query blocks, and write only those queries' results.

cimport cython
from libc.float cimport DBL_EPSILON, DBL_MIN
from libc.math cimport INFINITY, sqrt
from libc.stdlib cimport free, malloc
from libc.string cimport memcmp, memcpy, memset

from nbfast._kernels.layout cimport (
    BOX_FIELDS, EUCLIDEAN, HAS_MISSING, HIGH, HIT_BLOCK_SHIFT, LOW, MANHATTAN, Node, left_child,
    relative_reach, right_child, to_rough, with_margin,
)

include "lanes.pxi"
include "metric.pxi"
include "scratch.pxi"
include "scan.pxi"
include "extremes.pxi"
include "farthest.pxi"
include "tiles.pxi"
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
    Outer outer


cdef void set_limits(Metric* metric, const Scan* scan, const Radius* radius, double* limits) noexcept nogil:
    cdef Py_ssize_t i
    cdef double fixed = with_margin(radius.value)
    if radius.relative or radius.reach_nearest:
        find_nearest(metric, scan, radius.near, radius.stack)
    if radius.relative:
        find_farthest(metric, scan, &radius.outer, radius.far, radius.stack)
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
    # On gridded values, a block often repeats the one before it, and so has the same neighbors.
    if scan.own_block >= 0 and memcmp(queries, scan.queries, scan.n_columns * LANES * sizeof(double)) == 0:
        count_self(metric, scan, hood, +1)
        scan.own_block = own_block
    else:
        aim(metric, scan, queries, own_block)
        set_limits(metric, scan, radius, hood.limits)
        find_neighbors(metric, scan, hood)
    if own_block >= 0:
        count_self(metric, scan, hood, -1)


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


cdef Radius start_radius(rule, outer, const Scan* scan, Scratch scratch) except *:
    cdef Radius radius
    radius.value, radius.relative, radius.reach_nearest = rule.radius, rule.relative, rule.reach_nearest
    radius.near = <double*>scratch.take(scan.n_candidates * LANES * sizeof(double))
    radius.far = <double*>scratch.take(scan.n_candidates * LANES * sizeof(double))
    radius.stack = <int*>scratch.take(scan.n_candidates * MAX_DEPTH * sizeof(int))
    cdef const double[::1] center
    cdef const double[:, :, :, ::1] exact
    cdef const double[:, ::1] sums
    if radius.relative:
        center, exact, sums = outer.center, outer.exact, outer.sums
        radius.outer = Outer(&center[0], &exact[0, 0, 0, 0], &sums[0, 0], exact.shape[1])
    return radius


def count_neighbors(
    index, queries, query_blocks, int[:, :, ::1] counts, double[:, ::1] limits, Py_ssize_t start,
    Py_ssize_t stop,
):
    """Fill counts[candidate][class][place], and limits[candidate][place] unless it is None.

    The places follow the range `query_blocks`, of which this call does the items from `start` to `stop`.
    With `queries=None` the tree's own rows are the queries, each left out of its own count.
    """
    cdef Scratch scratch = Scratch()
    cdef Scan scan = start_scan(index.tree, scratch)
    cdef Neighbors hood = start_neighbors(index, &scan, scratch)
    cdef Radius radius = start_radius(index.rule, index.outer, &scan, scratch)
    cdef bint own_rows = queries is None
    cdef bint keep_limits = limits is not None
    cdef const double[:, :, ::1] blocks = index.tree.exact if own_rows else queries.exact
    cdef int metric = index.rule.metric
    cdef Py_ssize_t first_block = query_blocks.start, step = query_blocks.step
    cdef Py_ssize_t i, block, candidate, label
    cdef const int* found
    with nogil:
        for i in range(start, stop):
            block = first_block + i * step
            search_by(metric, &scan, &radius, &hood, &blocks[block, 0, 0], block if own_rows else -1)
            found = hood.counts
            for label in range(hood.n_classes):
                for candidate in range(scan.n_candidates):
                    memcpy(&counts[candidate, label, i * LANES], found, LANES * sizeof(int))
                    found += LANES
            if keep_limits:
                for candidate in range(scan.n_candidates):
                    store_d(load_d(hood.limits + candidate * LANES), &limits[candidate, i * LANES])


def list_hits(index, queries, Py_ssize_t start, Py_ssize_t stop):
    """The hits of these blocks of queries, in no order, as the bytes of 64-bit integers."""
    cdef Scratch scratch = Scratch()
    cdef Scan scan = start_scan(index.tree, scratch)
    cdef Neighbors hood = start_neighbors(index, &scan, scratch)
    cdef Radius radius = start_radius(index.rule, index.outer, &scan, scratch)
    cdef const double[:, :, ::1] blocks = queries.exact
    cdef const int[::1] row_numbers = index.tree.order
    cdef int metric = index.rule.metric
    cdef Py_ssize_t capacity = 2 * scan.n_rows
    cdef unsigned long long* hits = <unsigned long long*>scratch.take(capacity * sizeof(unsigned long long))
    cdef unsigned long long* hit
    cdef Py_ssize_t block = start
    hood.row_numbers = &row_numbers[0]
    hood.class_totals = NULL  # every row must be visited
    found = bytearray()
    while block < stop:
        hood.next_hit = hit = hits
        with nogil:
            while block < stop and hit + scan.n_rows <= hits + capacity:
                search_by(metric, &scan, &radius, &hood, &blocks[block, 0, 0], -1)
                while hit < hood.next_hit:
                    hit[0] |= <unsigned long long>block << HIT_BLOCK_SHIFT
                    hit += 1
                block += 1
        found += (<char*>hits)[:(hit - hits) * sizeof(unsigned long long)]
    return found
