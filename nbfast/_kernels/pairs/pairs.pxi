# The kernels over pairs of rows. Each `_pairs_*.pyx` compiles them for one instruction set.
# They take an `Index` and a range of query blocks, and write only those queries' results.

cimport cython
from libc.math cimport INFINITY, NAN, floor, sqrt
from libc.stdlib cimport free, malloc
from libc.string cimport memcpy, memset

from nbfast._kernels.pairs.rule cimport Rule, limit_of, needs_near, read_rule, store_membership, with_margin
from nbfast._kernels.tree.layout cimport (
    BOX_FIELDS, EUCLIDEAN, HAS_MISSING, HIGH, HIT_BLOCK_SHIFT, LOW, MANHATTAN, Node, left_child, right_child,
    roundoff,
)

include "../simd/lanes.pxi"
include "../simd/scratch.pxi"
include "metric.pxi"
include "sides.pxi"
include "bounds.pxi"
include "exact.pxi"
include "scan.pxi"
include "boxes.pxi"
include "seeker.pxi"
include "ranked.pxi"
include "extremes.pxi"
include "farthest.pxi"
include "limits.pxi"
include "settling.pxi"
include "tiles.pxi"
include "collectors.pxi"
include "fuzzy.pxi"
include "neighbors.pxi"
include "distances.pxi"


cdef inline void hand_over(const int* found, int[:, :, ::1] counts, Py_ssize_t item) noexcept nogil:
    cdef Py_ssize_t candidate, label
    for label in range(counts.shape[1]):
        for candidate in range(counts.shape[0]):
            memcpy(&counts[candidate, label, item * LANES], found, LANES * sizeof(int))
            found += LANES


def count_neighbors(
    index, known, queries, query_blocks, int[:, :, ::1] counts, double[::1] first_limits, Py_ssize_t start,
    Py_ssize_t stop,
):
    """Fill counts[candidate][class][place], and the first candidate's limits unless they are None.

    The places follow the range `query_blocks`, of which this call does the items from `start` to `stop`.
    With `queries=None` the tree's own rows are the queries, each left out of its own count.
    """
    cdef Scratch scratch = Scratch()
    cdef Scan scan = start_scan(index, known, queries, scratch)
    cdef Limits limits = start_limits(index, &scan, scratch)
    cdef const int[::1] labels = index.labels
    cdef const int[:, ::1] totals = index.class_totals
    cdef Py_ssize_t n_classes = index.n_classes, first = query_blocks.start, step = query_blocks.step
    cdef int* found = <int*>scratch.take(n_classes * max(scan.n_candidates, COPIES) * LANES * sizeof(int))
    cdef Counter counter = Counter(&labels[0], n_classes, found, NULL)
    if totals is not None:
        counter.class_totals = &totals[0, 0]
    cdef Tiles tiles = start_tiles(&labels[0], found, 0 if scan.alone else n_classes, scratch)
    cdef bint keeps_limits = first_limits is not None
    cdef int metric = index.rule.metric
    cdef Py_ssize_t i, block
    with nogil:
        for i in range(start, stop):
            block = first + i * step
            if metric == EUCLIDEAN:
                count_queries(<Euclidean*>NULL, &scan, &limits, &counter, &tiles, block, keeps_limits)
            elif metric == MANHATTAN:
                count_queries(<Manhattan*>NULL, &scan, &limits, &counter, &tiles, block, keeps_limits)
            else:
                count_queries(<Chebyshev*>NULL, &scan, &limits, &counter, &tiles, block, keeps_limits)
            hand_over(found, counts, i)
            if keeps_limits:
                store_d(load_d(limits.exact), &first_limits[i * LANES])


def list_hits(index, known, queries, Py_ssize_t start, Py_ssize_t stop):
    """The hits of these blocks of queries, in no order, as the bytes of 64-bit integers."""
    cdef Scratch scratch = Scratch()
    cdef Scan scan = start_scan(index, known, queries, scratch)
    cdef Limits limits = start_limits(index, &scan, scratch)
    cdef int metric = index.rule.metric
    cdef Py_ssize_t capacity = 2 * scan.n_rows
    cdef unsigned long long* hits = <unsigned long long*>scratch.take(capacity * sizeof(unsigned long long))
    cdef unsigned long long* hit
    cdef Py_ssize_t block = start
    cdef Lister lister
    found = bytearray()
    while block < stop:
        lister.next_hit = hit = hits
        with nogil:
            while block < stop and hit + scan.n_rows <= hits + capacity:
                if metric == EUCLIDEAN:
                    list_queries(<Euclidean*>NULL, &scan, &limits, &lister, block)
                elif metric == MANHATTAN:
                    list_queries(<Manhattan*>NULL, &scan, &limits, &lister, block)
                else:
                    list_queries(<Chebyshev*>NULL, &scan, &limits, &lister, block)
                while hit < lister.next_hit:
                    hit[0] |= <unsigned long long>block << HIT_BLOCK_SHIFT
                    hit += 1
                block += 1
        found += (<char*>hits)[:(hit - hits) * sizeof(unsigned long long)]
    return found
