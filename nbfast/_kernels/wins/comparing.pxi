# On a short table, comparing all pairs beats sorting. Up to 255 rows, sixteen bits tell any two shares apart.

cdef enum:
    SPAN = 32  # scores that are compared at once
    TOP = 32767


cdef inline int lead_over(
    const short* own, Py_ssize_t n_own, const short* others, Py_ssize_t n_blocks
) noexcept nogil:
    """The pairs in which the first score is higher, less those in which it is lower."""
    cdef short leads[SPAN]
    cdef short score
    cdef Py_ssize_t block, i, lane
    cdef int lead = 0
    memset(leads, 0, sizeof(leads))
    for block in range(n_blocks):
        for i in range(n_own):
            score = own[i]
            for lane in range(SPAN):
                leads[lane] += (score > others[block * SPAN + lane]) - (score < others[block * SPAN + lane])
    for lane in range(SPAN):
        lead += leads[lane]
    return lead


cdef inline void fill_scores(
    const int* votes, const int* totals, int size, int n_rows, short* scores, Py_ssize_t first, Py_ssize_t n
) noexcept nogil:
    cdef Py_ssize_t i
    cdef int empty
    cdef float share
    for i in range(n):
        empty = -(totals[first + i] == 0)
        share = <float>(votes[first + i] | empty & size) / <float>(totals[first + i] | empty & n_rows)
        scores[first + i] = <short>(<int>(share * <float>(2 * TOP)) - TOP - 1)


def compare_all(
    const int[:, :, ::1] counts, const int[:, ::1] all_totals, const Py_ssize_t[::1] sizes,
    long long[:, ::1] wins,
):
    """Fill wins[candidate][class], from rows that are sorted by class."""
    cdef short scores[256 + SPAN]
    cdef Py_ssize_t candidate, label, row, block
    cdef int n_rows = all_totals.shape[1], start, size, first, n_blocks, lead
    cdef const int* votes
    cdef const int* totals
    assert n_rows < 256
    with nogil:
        for row in range(n_rows, n_rows + SPAN):
            scores[row] = TOP  # padding, which beats every row
        for candidate in range(counts.shape[0]):
            start = 0
            for label in range(wins.shape[1]):
                votes, totals, size = &counts[candidate, label, 0], &all_totals[candidate, 0], sizes[label]
                for block in range(n_rows // LANES):
                    fill_scores(votes, totals, size, n_rows, scores, block * LANES, LANES)
                if n_rows < LANES:
                    fill_scores(votes, totals, size, n_rows, scores, 0, n_rows)
                else:  # an overlapping vector is quicker than a remainder
                    fill_scores(votes, totals, size, n_rows, scores, n_rows - LANES, LANES)
                first = 0 if start else size  # the pairs within a class cancel, so they may stay in
                n_blocks = (n_rows - first + SPAN - 1) // SPAN
                lead = lead_over(scores + start, size, scores + first, n_blocks)
                wins[candidate, label] = lead + size * (first + n_blocks * SPAN - size)
                start += size
