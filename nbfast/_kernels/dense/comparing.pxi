# One class's wins, by comparing all pairs of rows. That beats sorting up to 255 rows, where sixteen bits tell
# any two shares apart.

cdef enum:
    MOST_COMPARED = 255
    ROWS_AT_ONCE = 4
    TOP = 32766  # of the scores, which leaves room for one more at either end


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


cdef inline void compare_shares(
    const float* shares, Py_ssize_t n_rows, Py_ssize_t start, Py_ssize_t size, int* wins
) noexcept nogil:
    """A score less another that is held within 1 of it is 1, 0 or -1. The sum of those is the class's *lead*,
    which fits a short, though its parts wrap around."""
    cdef short scores[2 * MOST_COMPARED * LANES]  # twice over, so that the other rows are one run
    cdef short leads[LANES]
    cdef const short* own = scores + start * LANES
    cdef const short* others = own + size * LANES
    cdef Py_ssize_t i, lane
    for i in range(n_rows * LANES):
        scores[i] = <short>(<int>(shares[i] * <float>(2 * TOP)) - TOP)
    memcpy(scores + n_rows * LANES, scores, start * LANES * sizeof(short))
    store_s(total_of(own, size), leads)
    for lane in range(LANES):
        leads[lane] = <short>(leads[lane] * (n_rows - size))
    for i in range(size // ROWS_AT_ONCE):
        take_off(own + i * ROWS_AT_ONCE * LANES, ROWS_AT_ONCE, others, n_rows - size, leads)
    for i in range(size - size % ROWS_AT_ONCE, size):
        take_off(own + i * LANES, 1, others, n_rows - size, leads)
    for lane in range(LANES):
        wins[lane] = <int>(leads[lane] + size * (n_rows - size))
