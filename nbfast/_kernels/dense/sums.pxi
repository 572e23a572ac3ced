# The float32 sums over the shared columns.

cdef inline const float* shared_values(const Job* job, size_t place) noexcept nogil:
    """A row's, each LANES after the last."""
    return job.rough + place // LANES * LANES * job.n_shared + place % LANES


cdef inline double rough_span(const Job* job, Py_ssize_t column) noexcept nogil:
    """Codes are exact in float32, and a wider column has been clipped."""
    return 0 if job.caps[column] == 1 else min(job.spans[column] * job.unit, rough_range())


cdef void describe_shared(Job* job, bint euclidean) noexcept nogil:
    cdef double span, magnitude = 0
    cdef Py_ssize_t i
    job.shared_capped, job.only_categories = False, True
    for i in range(job.n_shared):
        span = rough_span(job, job.shared[i])
        magnitude += span * span if euclidean else span
        job.shared_caps[i] = 1 if job.caps[job.shared[i]] else INFINITY
        job.shared_capped |= job.caps[job.shared[i]] != 0
        job.only_categories &= job.caps[job.shared[i]] == 1
    job.shared_slack += 2 * roundoff() * min(sqrt(magnitude) if euclidean else magnitude, 1e25)


cdef inline F32x16 with_cap(
    Metric* metric, F32x16 total, F32x16 difference, F32x16 cap, float sign
) noexcept nogil:
    """No capped term of a table's own rows is over 1, so a minimum will do. It turns NaN into the cap."""
    cdef F32x16 term = min_f(mul_f(difference, difference) if Metric is Euclidean else abs_f(difference), cap)
    if Metric is Chebyshev:
        return max_f(term, total)
    else:
        return add_product_f(total, term, splat_f(sign))


cdef inline void add_columns(
    Metric* metric, const Job* job, Py_ssize_t first_query, Py_ssize_t first_row, bint capped
) noexcept nogil:
    """From FLOAT_SUMS queries to sixteen rows. `capped` is a constant."""
    cdef F32x16 totals[FLOAT_SUMS]
    cdef F32x16 rows, difference
    cdef const float* queries = shared_values(job, first_query) if job.n_shared else NULL
    cdef const float* values = shared_values(job, first_row) if job.n_shared else NULL
    cdef Py_ssize_t i, query
    for query in range(FLOAT_SUMS):
        totals[query] = splat_f(0)
    for i in range(job.n_shared):
        rows = load_f(values + i * LANES)
        for query in range(FLOAT_SUMS):
            difference = sub_f(splat_f(queries[i * LANES + query]), rows)
            if capped:
                totals[query] = with_cap(metric, totals[query], difference, splat_f(job.shared_caps[i]), 1)
            else:
                totals[query] = extend_roughly(metric, totals[query], difference, False, 0)
    for query in range(FLOAT_SUMS):
        store_f(totals[query], sums_of(job, first_query + query) + first_row)


cdef void fill_sums(Metric* metric, const Job* shared_job, Py_ssize_t first, Py_ssize_t start) noexcept nogil:
    """From FLOAT_SUMS queries to the rows from `start`. A fixed radius tests a pair from its first row."""
    cdef Job job = shared_job[0]  # a local, since the compiler must assume that a vector store changes it
    cdef Py_ssize_t block, query, place
    for block in range(start // LANES, (job.n_rows + LANES - 1) // LANES):
        if job.shared_capped:
            add_columns(metric, &job, first, block * LANES, True)
        else:
            add_columns(metric, &job, first, block * LANES, False)
    for query in range(first, first + FLOAT_SUMS):
        for place in range(query if needs_near(job.rule) else start, query + 1):
            sums_of(&job, query)[place] = NAN
        for place in range(job.n_rows, job.n_places):
            sums_of(&job, query)[place] = NAN
