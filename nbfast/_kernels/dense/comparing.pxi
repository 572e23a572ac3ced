# The wins of a short table, for a whole panel at once. Comparing all pairs of rows beats sorting there, and
# sixteen bits tell any two shares apart.

cdef enum:
    MOST_COMPARED = 255
    ROWS_AT_ONCE = 4
    TOP = 32766  # of the scores, which leaves room for one more at either end

MOST_ROWS_COMPARED = MOST_COMPARED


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


cdef inline void fill_scores(
    const int* votes, const int* totals, int size, int n_rows, short* scores
) noexcept nogil:
    """A row's score for a class is that class's share of its votes or, with no votes, of all rows."""
    cdef Py_ssize_t i
    cdef int empty
    cdef float share
    for i in range(n_rows * LANES):
        empty = -(totals[i] == 0)
        share = <float>(votes[i] | empty & size) / <float>(totals[i] | empty & n_rows)
        scores[i] = <short>(<int>(share * <float>(2 * TOP)) - TOP)


cdef inline I16x16 total_of(const short* scores, Py_ssize_t n_rows) noexcept nogil:
    cdef I16x16 total = load_s(scores)
    cdef Py_ssize_t i
    for i in range(1, n_rows):
        total = add_s(total, load_s(scores + i * LANES))
    return total


cdef inline void take_off(
    const short* own, Py_ssize_t n_own, const short* others, Py_ssize_t n_others, short* leads
) noexcept nogil:
    """Takes off each other score, held within 1 of each own one. `n_own` is a constant."""
    cdef I16x16 low[ROWS_AT_ONCE]
    cdef I16x16 high[ROWS_AT_ONCE]
    cdef I16x16 score, held, sums
    cdef short ones[LANES]
    cdef Py_ssize_t i, other
    for i in range(LANES):
        ones[i] = 1
    sums = load_s(leads)
    for i in range(n_own):
        score = load_s(own + i * LANES)
        low[i], high[i] = sub_s(score, load_s(ones)), add_s(score, load_s(ones))
    for other in range(n_others):
        score = load_s(others + other * LANES)
        for i in range(n_own):
            sums = sub_s(sums, min_s(max_s(score, low[i]), high[i]))
    store_s(sums, leads)


cdef void compare_rows(
    const Job* job, const Panel* panel, Py_ssize_t n_ranked, long long* wins, double* occupancy
) noexcept nogil:
    """Fill wins[lane][class], for the first `n_ranked` classes.

    A score less another that is held within 1 of it is 1, 0 or -1. The sum of those is the class's *lead*,
    which fits a short, though its parts wrap around.
    """
    cdef int totals[MOST_COMPARED * LANES]
    cdef short scores[2 * MOST_COMPARED * LANES]  # twice over, so that each class's others are one run
    cdef short leads[LANES]
    cdef const short* own
    cdef const short* others
    cdef Py_ssize_t i, lane
    cdef int label, size, start = 0, n_rows = <int>job.n_rows
    add_up(job, panel, totals, occupancy)
    for label in range(n_ranked):
        size = job.class_ends[label] - start
        fill_scores(counts_of(job, panel, 0, label), totals, size, n_rows, scores)
        memcpy(scores + n_rows * LANES, scores, start * LANES * sizeof(short))
        own, others = scores + start * LANES, scores + (start + size) * LANES
        store_s(total_of(own, size), leads)
        for lane in range(LANES):
            leads[lane] = <short>(leads[lane] * (n_rows - size))
        for i in range(size // ROWS_AT_ONCE):
            take_off(own + i * ROWS_AT_ONCE * LANES, ROWS_AT_ONCE, others, n_rows - size, leads)
        for i in range(size - size % ROWS_AT_ONCE, size):
            take_off(own + i * LANES, 1, others, n_rows - size, leads)
        for lane in range(LANES):
            wins[lane * n_ranked + label] = leads[lane] + size * (n_rows - size)
        start += size
