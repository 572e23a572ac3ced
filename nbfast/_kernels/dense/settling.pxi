# Counting one candidate again where float32 left a doubt. Float64 is needed for a few rows only.

cdef inline F64x16 distance_at(
    Metric* metric, const Job* job, const Candidate* candidate, Py_ssize_t place
) noexcept nogil:
    cdef Py_ssize_t column = candidate.column
    cdef const double* row = exact_row(&job.exact, place)
    cdef F64x16 total = exact_sum(metric, &job.exact, row, column if job.removes else -1)
    if not job.removes:
        total = extend_exactly(metric, &job.exact, total, job.added_queries, row, column)
    return distance_of(metric, total)


cdef inline F32x16 total_at(
    Metric* metric, const Job* job, const Candidate* candidate, Py_ssize_t place
) noexcept nogil:
    return rough_total(metric, candidate, load_f(job.sums + place * LANES), place, False)


cdef void find_limits(
    Metric* metric, const Job* job, const Candidate* candidate, F32x16 least, F32x16 greatest, double* limits
) noexcept nogil:
    """From the rows whose float32 sums are close enough to the least, or to the greatest."""
    cdef double near[LANES]
    cdef double far[LANES]
    cdef double distances[LANES]
    cdef F32x16 total
    cdef Py_ssize_t place, lane
    cdef unsigned others
    least = bound_rivals(metric, candidate.slack, least, +1)
    greatest = bound_rivals(metric, candidate.slack, greatest, -1)
    store_d(splat_d(INFINITY), near)
    store_d(splat_d(0), far)
    for place in range(job.n_rows if needs_near(job.rule) else 0):
        total = total_at(metric, job, candidate, place)
        if at_most_f(total, least) | at_most_f(greatest, total):
            store_d(distance_at(metric, job, candidate, place), distances)
            store_d(max_d(load_d(far), load_d(distances)), far)  # itself is never the farthest
            others = at_most_f(total, total)
            for lane in range(LANES):
                near[lane] = min(near[lane], distances[lane] if others >> lane & 1 else INFINITY)
    for lane in range(LANES):
        limits[lane] = limit_of(job.rule, near[lane], far[lane])


cdef void settle(
    Metric* metric, Job* job, const Candidate* candidate, F32x16 least, F32x16 greatest, int* counts
) noexcept nogil:
    cdef double limits[LANES]
    read_block(&job.exact, candidate.column, job.block, job.added_queries)
    find_limits(metric, job, candidate, least, greatest, limits)
    cdef F32x16 total, limit = in_rough_unit(load_d(limits), job.unit)
    cdef F32x16 surely = bound_total(metric, candidate.slack, limit, -1)
    cdef F32x16 maybe = bound_total(metric, candidate.slack, limit, +1)
    cdef Tally found
    cdef Py_ssize_t label, place, lane
    cdef unsigned doubtful, wrong
    for label in range(job.n_classes):
        found = empty_tally()
        memset(counts, 0, LANES * sizeof(int))
        for place in range(job.class_ends[label - 1] if label else 0, job.class_ends[label]):
            total = total_at(metric, job, candidate, place)
            found = tally(found, total, maybe)
            doubtful = at_most_f(total, maybe) & ~at_most_f(total, surely)
            if doubtful:
                wrong = ~at_most_d(distance_at(metric, job, candidate, place), load_d(limits))
                for lane in range(LANES):
                    counts[lane] -= (wrong & doubtful) >> lane & 1
        add_counts(found, counts)
        counts += job.n_places
