# On a short table, comparing all pairs beats sorting.

# Up to 2,048 rows, two different float32 shares of votes lie more than 1 / SPREAD apart.
cdef float SPREAD = 2.0 ** 24


cdef inline F32x16 add_sign(F32x16 total, float score, F32x16 others) noexcept nogil:
    return add_f(total, min_f(max_f(sub_f(splat_f(score), others), splat_f(-1)), splat_f(1)))


cdef inline int lead_over(
    const float* own, Py_ssize_t n_own, const float* others, Py_ssize_t n_blocks
) noexcept nogil:
    """The pairs in which the first score is higher, less those in which it is lower."""
    cdef float lanes[LANES]
    cdef F32x16 values, even = splat_f(0), odd = splat_f(0)
    cdef Py_ssize_t block, i
    cdef int lane, lead = 0
    for block in range(n_blocks):
        values = load_f(others + block * LANES)
        even = add_sign(even, own[n_own - 1], values) if n_own % 2 else even
        for i in range(n_own // 2):
            even, odd = add_sign(even, own[2 * i], values), add_sign(odd, own[2 * i + 1], values)
    store_f(add_f(even, odd), lanes)
    for lane in range(LANES):
        lead += <int>lanes[lane]
    return lead


def compare_all(
    const int[:, :, ::1] counts, const int[:, ::1] all_totals, const Py_ssize_t[::1] sizes,
    long long[:, ::1] wins,
):
    """Fill wins[candidate][class], from rows that are sorted by class."""
    cdef Scratch scratch = Scratch()
    cdef Py_ssize_t candidate, label, row
    cdef int n_rows = all_totals.shape[1], start, size, end, empty, first, n_blocks, lead
    cdef float* scores = <float*>scratch.take((n_rows + LANES) * sizeof(float))
    cdef const int* votes
    cdef const int* totals
    with nogil:
        store_f(splat_f(2 * SPREAD), scores + n_rows)  # padding, to which every row loses
        for candidate in range(counts.shape[0]):
            end = 0
            for label in range(wins.shape[1]):
                start, size, end = end, sizes[label], end + sizes[label]
                votes, totals = &counts[candidate, label, 0], &all_totals[candidate, 0]
                for row in range(n_rows):
                    empty = -(totals[row] == 0)
                    scores[row] = (votes[row] | empty & size) * SPREAD / (totals[row] | empty & n_rows)
                # The pairs within the class cancel, so they need not be left out.
                first = 0 if start else end
                n_blocks = (n_rows - first + LANES - 1) // LANES
                lead = lead_over(scores + start, size, scores + first, n_blocks)
                lead += size * (first + n_blocks * LANES - n_rows)
                wins[candidate, label] = lead + size * (n_rows - size)
