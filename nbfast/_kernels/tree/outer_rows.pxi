# Finding the rows farthest from the center, for `farthest.pxi`.

cdef void add_terms(
    const double[:, :, ::1] exact, Py_ssize_t column, double center, double cap, int metric,
    const double* before, double* after,
) noexcept nogil:
    cdef Py_ssize_t block, lane, i
    cdef double term
    for block in range(exact.shape[0]):
        for lane in range(BLOCK):
            i = block * BLOCK + lane
            term = fabs(exact[block, column, lane] - center)
            term = term * term if metric == EUCLIDEAN else term
            term = term if cap == 0 or term < cap else 1
            after[i] = max(before[i], term) if metric == CHEBYSHEV else before[i] + term


cdef void sort_blocks(Keyed* rows, Keyed* spare, Py_ssize_t n_blocks) noexcept nogil:
    if n_blocks > 1:
        partition(rows, spare, n_blocks * BLOCK, n_blocks // 2 * BLOCK)
        sort_blocks(rows, spare, n_blocks // 2)
        sort_blocks(rows + n_blocks // 2 * BLOCK, spare, n_blocks - n_blocks // 2)


def copy_outer_rows(
    tree, int metric, const double[::1] center, double[:, :, :, ::1] outer, double[:, ::1] outer_sums,
    Py_ssize_t start, Py_ssize_t stop,
):
    """For each candidate in the range, fill the arrays of `OuterRows`."""
    cdef const double[:, :, ::1] exact = tree.exact
    cdef const double[::1] caps = tree.caps
    cdef Py_ssize_t n_shared = tree.n_shared, n_places = exact.shape[0] * BLOCK, n_blocks = outer.shape[1]
    cdef double[:, ::1] sums = np.zeros((2, n_places))
    cdef int[:, ::1] keyed = np.empty((2 * n_places, 2), np.intc)
    cdef Keyed* rows = <Keyed*>&keyed[0, 0]
    cdef Keyed* spare = rows + n_places
    cdef Py_ssize_t candidate, column, i, row
    cdef double greatest
    with nogil:
        for column in range(n_shared):
            add_terms(exact, column, center[column], caps[column], metric, &sums[0, 0], &sums[0, 0])
        for candidate in range(start, stop):
            column = n_shared + candidate
            add_terms(exact, column, center[column], caps[column], metric, &sums[0, 0], &sums[1, 0])
            for i in range(n_places):
                rows[i] = Keyed(-to_rough(sums[1, i]), <int>i)
            partition(rows, spare, n_places, n_blocks * BLOCK)
            sort_blocks(rows, spare, n_blocks)
            greatest = 0
            for i in range(n_blocks * BLOCK, n_places):
                greatest = max(greatest, sums[1, rows[i].row])
            outer_sums[candidate, n_blocks] = greatest
            for i in reversed(range(n_blocks * BLOCK)):
                row = rows[i].row
                outer_sums[candidate, i // BLOCK] = greatest = max(greatest, sums[1, row])
                for column in range(n_shared + 1):
                    outer[candidate, i // BLOCK, column, i % BLOCK] = exact[
                        row // BLOCK, column if column < n_shared else column + candidate, row % BLOCK
                    ]
