"""Unpacks the hits of `list_hits` into the arrays of a sparse matrix."""

from nbfast._kernels.tree.layout cimport BLOCK, HIT_BLOCK_SHIFT


cdef extern from "lanes.h" nogil:
    int lowest_bit(unsigned bits)


def place_edges(
    const unsigned long long[::1] hits, const int[::1] query_order, long long[::1] cursors, int[::1] neighbors
):
    """Advance a query's cursor for each of its edges, and write the neighbor there unless that is None."""
    cdef bint writes = neighbors is not None
    cdef Py_ssize_t i, first
    cdef unsigned lanes
    cdef int query
    with nogil:
        for i in range(hits.shape[0]):
            first = (hits[i] >> HIT_BLOCK_SHIFT) * BLOCK
            lanes = hits[i] & ((1 << min(<Py_ssize_t>BLOCK, query_order.shape[0] - first)) - 1)
            while lanes:
                query, lanes = query_order[first + lowest_bit(lanes)], lanes & (lanes - 1)
                if writes:
                    neighbors[cursors[query]] = (hits[i] >> BLOCK) & ((1 << (HIT_BLOCK_SHIFT - BLOCK)) - 1)
                cursors[query] += 1
