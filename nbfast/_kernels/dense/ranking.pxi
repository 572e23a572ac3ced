# The wins of a whole panel, from its counts while they are in the cache.

MOST_ROWS_RANKED = MOST_SORTED


cdef inline void add_up(const Job* job, const Panel* panel, float* totals, double* occupancy) noexcept nogil:
    """Also fills occupancy[lane][empty or crowded], as `_votes.occupancy` does."""
    cdef int n_empty[LANES]
    cdef int n_uncrowded[LANES]
    cdef F32x16 total, none = splat_f(0), half = splat_f(job.n_rows // 2)
    cdef Py_ssize_t i, n_rows = job.n_rows
    cdef int label
    cdef const int* counts
    for label in range(job.n_classes):
        counts = counts_of(job, panel, 0, label)
        for i in range(n_rows * LANES):
            totals[i] = (totals[i] if label else 0) + <float>counts[i]
    memset(n_empty, 0, sizeof(n_empty))
    memset(n_uncrowded, 0, sizeof(n_uncrowded))
    for i in range(n_rows):
        total = load_f(totals + i * LANES)
        count_within(n_empty, 1, total, none, none)
        count_within(n_uncrowded, 1, total, half, none)
    for i in range(LANES):
        occupancy[2 * i] = <double>n_empty[i] / n_rows
        occupancy[2 * i + 1] = <double>(n_rows - n_uncrowded[i]) / n_rows


cdef inline void fill_shares(
    const int* votes, const float* totals, int size, int n_rows, float* shares
) noexcept nogil:
    """A row's score for a class is that class's share of its votes or, with no votes, of all rows."""
    cdef Py_ssize_t i
    cdef float prior = <float>size / <float>n_rows, share
    for i in range(n_rows * LANES):
        share = <float>votes[i] / max(totals[i], <float>1)
        shares[i] = share if totals[i] else prior


cdef void rank_panel(
    const Job* job, Py_ssize_t number, Py_ssize_t n_ranked, long long* wins, double* occupancy
) noexcept nogil:
    """Fill wins[lane][class], for the first `n_ranked` classes. The panel's values are overwritten."""
    cdef const Panel* panel = job.panels + number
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
