# The inner loops count every sum that may be inside. Where one was not surely so, float64 decides.

cdef inline bint in_doubt(const Limits* limits, Py_ssize_t candidate, F32x16 highest) noexcept nogil:
    return at_most_f(highest, load_f(limits.surely + candidate * LANES)) != EVERY_LANE


cdef unsigned settle(
    Metric* metric, const Scan* scan, Limits* limits, Py_ssize_t candidate, const float* row,
    unsigned doubtful,
) noexcept nogil:
    if doubtful & ~limits.exact_lanes[candidate]:
        make_exact(metric, scan, limits, candidate, doubtful)
    cdef const double* values = exact_row(&scan.exact, place_of(scan, row))
    cdef F64x16 total = exact_sum(metric, &scan.exact, values, -1)
    total = exact_total(metric, scan, total, values, candidate)
    return doubtful & at_most_d(distance_of(metric, total), load_d(limits.exact + candidate * LANES))


cdef inline unsigned exactly_inside(
    Metric* metric, const Scan* scan, Limits* limits, Py_ssize_t candidate, const float* row, F32x16 total
) noexcept nogil:
    """The queries that have this row as a neighbor: by its float32 total, unless that leaves doubt."""
    cdef unsigned inside = at_most_f(total, load_f(limits.surely + candidate * LANES))
    cdef unsigned doubtful = at_most_f(total, load_f(limits.maybe + candidate * LANES)) & ~inside
    return inside | settle(metric, scan, limits, candidate, row, doubtful) if doubtful else inside


cdef inline void take_back(
    Metric* metric, const Scan* scan, Limits* limits, Py_ssize_t candidate, const float* row, F32x16 total,
    F32x16 counted_up_to, int weight, int* counts,
) noexcept nogil:
    """Take a row out of counts[lane] where it was counted in error."""
    cdef unsigned wrong = at_most_f(total, counted_up_to)
    cdef Py_ssize_t lane
    wrong &= ~exactly_inside(metric, scan, limits, candidate, row, total)
    if wrong:
        for lane in range(LANES):
            counts[lane] -= weight * (wrong >> lane & 1)
