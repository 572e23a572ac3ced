# The kernels over pairs of rows. Each `_pairs_*.pyx` compiles them for one instruction set.
# They take an `Index` and a range of query blocks, and write only those queries' results.

cimport cython
from libc.float cimport DBL_EPSILON, DBL_MIN
from libc.math cimport INFINITY, sqrt
from libc.stdlib cimport free, malloc
from libc.string cimport memcmp, memcpy, memset

from nbfast._kernels.pairs.rule cimport Rule, limit_of, needs_near, read_rule, with_margin
from nbfast._kernels.tree.layout cimport (
    BOX_FIELDS, EUCLIDEAN, HAS_MISSING, HIGH, HIT_BLOCK_SHIFT, LOW, MANHATTAN, Node, left_child, right_child,
    to_rough,
)

include "../simd/lanes.pxi"
include "../simd/scratch.pxi"
include "metric.pxi"
include "scan.pxi"
include "extremes.pxi"
include "farthest.pxi"
include "tiles.pxi"
include "collectors.pxi"
include "neighbors.pxi"
include "distances.pxi"

cdef enum:
    MAX_DEPTH = 32  # of a tree over as many rows as an int can number

cdef struct Radius:
    Rule rule
    double* near  # [candidate][lane]
    double* far  # [candidate][lane]
    int* stack
    Outer outer


cdef void set_limits(Metric* metric, const Scan* scan, const Radius* radius, double* limits) noexcept nogil:
    cdef Py_ssize_t i
    if needs_near(radius.rule):
        find_nearest(metric, scan, radius.near, radius.stack)
    if radius.rule.relative:
        find_farthest(metric, scan, &radius.outer, radius.far, radius.stack)
    for i in range(scan.n_candidates * LANES):
        limits[i] = limit_of(radius.rule, radius.near[i], radius.far[i])


cdef void search(
    Metric* metric, Scan* scan, const Radius* radius, Tiles* tiles, Collector* found, const double* queries,
    Py_ssize_t own_block,
) noexcept nogil:
    if Collector is Counter:
        # On gridded values, a block often repeats the one before it, and so has the same neighbors.
        if scan.own_block >= 0 and not memcmp(queries, scan.queries, scan.n_columns * LANES * sizeof(double)):
            count_self(metric, scan, tiles, found, +1)
            scan.own_block = own_block
            count_self(metric, scan, tiles, found, -1)
            return
        memset(found.counts, 0, tiles.n_classes * scan.n_candidates * LANES * sizeof(int))
    set_queries(metric, scan, queries, own_block)
    set_limits(metric, scan, radius, tiles.limits)
    find_neighbors(metric, scan, tiles, found)
    if Collector is Counter:
        if own_block >= 0:
            count_self(metric, scan, tiles, found, -1)


cdef void search_by(
    int metric, Scan* scan, const Radius* radius, Tiles* tiles, Collector* found, const double* queries,
    Py_ssize_t own_block,
) noexcept nogil:
    if metric == EUCLIDEAN:
        search(<Euclidean*>NULL, scan, radius, tiles, found, queries, own_block)
    elif metric == MANHATTAN:
        search(<Manhattan*>NULL, scan, radius, tiles, found, queries, own_block)
    else:
        search(<Chebyshev*>NULL, scan, radius, tiles, found, queries, own_block)


cdef Radius start_radius(rule, outer, const Scan* scan, Scratch scratch) except *:
    cdef Radius radius
    radius.rule = read_rule(rule)
    radius.near = <double*>scratch.take_zeros(scan.n_candidates * LANES * sizeof(double))
    radius.far = <double*>scratch.take_zeros(scan.n_candidates * LANES * sizeof(double))
    radius.stack = <int*>scratch.take(scan.n_candidates * MAX_DEPTH * sizeof(int))
    cdef const double[::1] center
    cdef const double[:, :, :, ::1] exact
    cdef const double[:, ::1] sums
    if radius.rule.relative:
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
    cdef Tiles tiles = start_tiles(index, &scan, scratch)
    cdef Radius radius = start_radius(index.rule, index.outer, &scan, scratch)
    cdef Counter counter = start_counter(index, &scan, scratch)
    cdef bint own_rows = queries is None
    cdef bint keep_limits = limits is not None
    cdef const double[:, :, ::1] blocks = index.tree.exact if own_rows else queries.exact
    cdef int metric = index.rule.metric
    cdef Py_ssize_t first_block = query_blocks.start, step = query_blocks.step
    cdef Py_ssize_t i, block, own_block, candidate, label
    cdef const int* found
    with nogil:
        for i in range(start, stop):
            block = first_block + i * step
            own_block = block if own_rows else -1
            search_by(metric, &scan, &radius, &tiles, &counter, &blocks[block, 0, 0], own_block)
            found = counter.counts
            for label in range(tiles.n_classes):
                for candidate in range(scan.n_candidates):
                    memcpy(&counts[candidate, label, i * LANES], found, LANES * sizeof(int))
                    found += LANES
            if keep_limits:
                for candidate in range(scan.n_candidates):
                    store_d(load_d(tiles.limits + candidate * LANES), &limits[candidate, i * LANES])


def list_hits(index, queries, Py_ssize_t start, Py_ssize_t stop):
    """The hits of these blocks of queries, in no order, as the bytes of 64-bit integers."""
    cdef Scratch scratch = Scratch()
    cdef Scan scan = start_scan(index.tree, scratch)
    cdef Tiles tiles = start_tiles(index, &scan, scratch)
    cdef Radius radius = start_radius(index.rule, index.outer, &scan, scratch)
    cdef const double[:, :, ::1] blocks = queries.exact
    cdef const int[::1] row_numbers = index.tree.order
    cdef int metric = index.rule.metric
    cdef Py_ssize_t capacity = 2 * scan.n_rows
    cdef unsigned long long* hits = <unsigned long long*>scratch.take(capacity * sizeof(unsigned long long))
    cdef unsigned long long* hit
    cdef Py_ssize_t block = start
    cdef Lister lister = Lister(&row_numbers[0], hits)
    found = bytearray()
    while block < stop:
        lister.next_hit = hit = hits
        with nogil:
            while block < stop and hit + scan.n_rows <= hits + capacity:
                search_by(metric, &scan, &radius, &tiles, &lister, &blocks[block, 0, 0], -1)
                while hit < lister.next_hit:
                    hit[0] |= <unsigned long long>block << HIT_BLOCK_SHIFT
                    hit += 1
                block += 1
        found += (<char*>hits)[:(hit - hits) * sizeof(unsigned long long)]
    return found
