# The wins of a whole panel, from its counts while they are in the cache.

MOST_ROWS_RANKED = MOST_SORTED


cdef inline void add_up(const Job* job, const Panel* panel, int* totals, double* occupancy) noexcept nogil:
    """Also fills occupancy[lane][empty or crowded], as `_votes.occupancy` does."""
    cdef int sums[LANES]
    cdef int n_empty[LANES]
    cdef int n_crowded[LANES]
    cdef Py_ssize_t place, lane
    cdef int label, half = <int>job.n_rows // 2
    cdef const int* counts
    memset(n_empty, 0, sizeof(n_empty))
    memset(n_crowded, 0, sizeof(n_crowded))
    for place in range(job.n_rows):
        memset(sums, 0, sizeof(sums))
        for label in range(job.n_classes):
            counts = counts_of(job, panel, place, label)
            for lane in range(LANES):
                sums[lane] += counts[lane]
        for lane in range(LANES):
            n_empty[lane] += sums[lane] == 0
            n_crowded[lane] += sums[lane] > half
        memcpy(totals + place * LANES, sums, sizeof(sums))
    for lane in range(LANES):
        occupancy[2 * lane] = <double>n_empty[lane] / job.n_rows
        occupancy[2 * lane + 1] = <double>n_crowded[lane] / job.n_rows


cdef inline void fill_shares(
    const int* votes, const int* totals, int size, int n_rows, float* shares
) noexcept nogil:
    """A row's score for a class is that class's share of its votes or, with no votes, of all rows."""
    cdef Py_ssize_t i
    cdef int empty
    for i in range(n_rows * LANES):
        empty = -(totals[i] == 0)
        shares[i] = <float>(votes[i] | empty & size) / <float>(totals[i] | empty & n_rows)


cdef void rank_panel(
    const Job* job, const Panel* panel, Py_ssize_t n_ranked, long long* wins, double* occupancy
) noexcept nogil:
    """Fill wins[lane][class], for the first `n_ranked` classes. The panel's values are overwritten."""
    cdef int won[LANES]
    cdef Py_ssize_t lane
    cdef int label, size, start = 0, n_rows = <int>job.n_rows
    add_up(job, panel, job.totals, occupancy)
    for label in range(n_ranked):
        size = job.class_ends[label] - start
        fill_shares(counts_of(job, panel, 0, label), job.totals, size, n_rows, panel.values)
        if n_rows <= MOST_COMPARED:
            compare_shares(panel.values, n_rows, start, size, won)
        else:
            sort_shares(panel.values, n_rows, start, size, won)
        for lane in range(LANES):
            wins[lane * n_ranked + label] = won[lane]
        start += size
