# The wins of a short table, for a whole panel at once. Comparing all pairs of rows beats sorting there, and
# sixteen bits tell any two shares apart.

cdef enum:
    MOST_COMPARED = 255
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


cdef inline void add_leads(
    const short* own, const short* others, Py_ssize_t n_others, unsigned short* leads
) noexcept nogil:
    """Adds the others that one row beats, less those that beat it. Held within 1 of it, they tell by their sum."""
    cdef short low[LANES]
    cdef short high[LANES]
    cdef unsigned short sums[LANES]
    cdef Py_ssize_t other, lane
    for lane in range(LANES):
        low[lane], high[lane] = own[lane] - 1, own[lane] + 1
        sums[lane] = leads[lane] + <unsigned short>n_others * own[lane]
    for other in range(n_others):
        for lane in range(LANES):
            sums[lane] -= <short>min(max(others[other * LANES + lane], low[lane]), high[lane])
    memcpy(leads, sums, sizeof(sums))


cdef void compare_rows(
    const Job* job, const Panel* panel, Py_ssize_t n_ranked, long long* wins, double* occupancy
) noexcept nogil:
    """Fill wins[lane][class], for the first `n_ranked` classes."""
    cdef int totals[MOST_COMPARED * LANES]
    cdef short scores[2 * MOST_COMPARED * LANES]  # twice over, so that each class's others are one run
    cdef unsigned short leads[LANES]
    cdef Py_ssize_t place, lane
    cdef int label, size, start = 0, n_rows = <int>job.n_rows
    add_up(job, panel, totals, occupancy)
    for label in range(n_ranked):
        size = job.class_ends[label] - start
        fill_scores(counts_of(job, panel, 0, label), totals, size, n_rows, scores)
        memcpy(scores + n_rows * LANES, scores, start * LANES * sizeof(short))
        memset(leads, 0, sizeof(leads))
        for place in range(start, start + size):
            add_leads(scores + place * LANES, scores + (start + size) * LANES, n_rows - size, leads)
        for lane in range(LANES):
            wins[lane * n_ranked + label] = <short>leads[lane] + size * (n_rows - size)
        start += size
