# What one call works on, and its float32 sums.

cdef struct Job:
    Py_ssize_t n_rows, n_places, n_classes, n_shared
    Exact exact
    const int* class_ends
    const float* rough  # [column][place], in the `unit` of `Points`
    const double* spans  # [column], in that unit
    bint removes
    Rule rule
    double unit
    float shared_slack, greatest_span

    Py_ssize_t block
    float* sums  # [place][lane]; NaN from a query to itself, which passes no comparison
    double added_queries[LANES]  # of the candidate being settled
    int* live  # the places whose shared sum alone leaves them within some query's limit
    int* live_ends  # [class]


def fill_rough(points, const int[::1] order, float[:, ::1] rough, Py_ssize_t start, Py_ssize_t stop):
    """Fill rough[column][place]. The last row is repeated to fill its block."""
    cdef const double[:, ::1] columns = points.columns
    cdef const double[::1] origins = points.origins
    cdef double unit = points.unit
    cdef Py_ssize_t column, place, n_rows = order.shape[0]
    with nogil:
        for column in range(start, stop):
            for place in range(n_rows):
                rough[column, place] = to_rough((columns[column, order[place]] - origins[column]) * unit)
            for place in range(n_rows, rough.shape[1]):
                rough[column, place] = rough[column, n_rows - 1]


cdef Job start_job(rows, rule, const Py_ssize_t[::1] shared, bint removes, Scratch scratch) except *:
    cdef const int[::1] class_ends = rows.class_ends
    cdef const float[:, ::1] rough = rows.rough
    cdef const double[::1] spans = rows.spans
    cdef Job job
    job.exact = start_exact(rows, shared, scratch)
    job.n_rows, job.n_places, job.n_classes = job.exact.n_rows, rough.shape[1], class_ends.shape[0]
    job.class_ends, job.spans, job.rough, job.unit = &class_ends[0], &spans[0], &rough[0, 0], rows.points.unit
    job.n_shared, job.removes, job.rule, job.block = shared.shape[0], removes, read_rule(rule), -1
    job.sums = <float*>scratch.take(job.n_places * LANES * sizeof(float))
    job.live = <int*>scratch.take((job.n_rows + job.n_classes) * sizeof(int))
    job.live_ends, job.greatest_span = job.live + job.n_rows, rows.greatest_span

    cdef double magnitude = 0
    cdef bint euclidean = rule.metric == EUCLIDEAN
    cdef Py_ssize_t i
    for i in range(job.n_shared):
        magnitude += job.spans[shared[i]] ** 2 if euclidean else job.spans[shared[i]]
    magnitude = min(sqrt(magnitude) if euclidean else magnitude, 1e25)
    job.shared_slack = 2 * roundoff() * magnitude + least_slack(rows.points)
    return job


cdef inline Slack slack_with(const Job* job, float span) noexcept nogil:
    cdef Slack slack
    slack.absolute = splat_f(job.shared_slack + 2 * roundoff() * span)
    slack.relative, slack.lost = relative_slack(job.n_shared), 0
    return slack


cdef inline void add_columns(Metric* metric, Job* job, Py_ssize_t first, bint capped) noexcept nogil:
    """The shared sums to FLOAT_SUMS rows. `capped` is a constant."""
    cdef F32x16 totals[FLOAT_SUMS]
    cdef F32x16 queries
    cdef const float* values
    cdef Py_ssize_t i, row
    cdef float cap = 0
    for row in range(FLOAT_SUMS):
        totals[row] = splat_f(0)
    for i in range(job.n_shared):
        values = job.rough + job.exact.shared[i] * job.n_places
        queries = load_f(values + job.block * LANES)
        if capped:
            cap = <float>job.exact.caps[job.exact.shared[i]] or INFINITY
        for row in range(FLOAT_SUMS):
            totals[row] = extend_roughly(
                metric, totals[row], sub_f(queries, splat_f(values[first + row])), capped, cap
            )
    for row in range(FLOAT_SUMS):
        store_f(totals[row], job.sums + (first + row) * LANES)


cdef void list_live_rows(Metric* metric, Job* job) noexcept nogil:
    cdef F32x16 limit = splat_f(INFINITY)
    cdef Py_ssize_t label, place, n_live = 0
    if not (job.removes or needs_near(job.rule)):
        limit = bound_limit(metric, job.rule, job.unit, slack_with(job, job.greatest_span), limit, limit, +1)
    for label in range(job.n_classes):
        for place in range(job.class_ends[label - 1] if label else 0, job.class_ends[label]):
            job.live[n_live] = <int>place
            n_live += at_most_f(load_f(job.sums + place * LANES), limit) != 0
        job.live_ends[label] = <int>n_live


cdef void start_block(Metric* metric, Job* job, Py_ssize_t block) noexcept nogil:
    cdef Py_ssize_t i
    cdef bint capped = False
    job.block = block
    for i in range(job.n_shared):
        read_block(&job.exact, job.exact.shared[i], block, job.exact.queries + i * LANES)
        capped |= job.exact.caps[job.exact.shared[i]] != 0
    for i in range(job.n_places // FLOAT_SUMS):
        if capped:
            add_columns(metric, job, i * FLOAT_SUMS, True)
        else:
            add_columns(metric, job, i * FLOAT_SUMS, False)
    for i in range(LANES):
        job.sums[min(block * LANES + i, job.n_rows - 1) * LANES + i] = NAN
    list_live_rows(metric, job)


cdef struct Candidate:
    Py_ssize_t column
    const float* values  # [place]
    F32x16 queries
    float cap, sign  # of its term
    Slack slack


cdef inline Candidate read_candidate(Metric* metric, const Job* job, Py_ssize_t column) noexcept nogil:
    cdef Candidate candidate
    cdef float span = job.spans[column]
    cdef bint capped = job.exact.caps[column] != 0
    candidate.column, candidate.values = column, job.rough + column * job.n_places
    candidate.queries, candidate.slack = load_f(candidate.values + job.block * LANES), slack_with(job, span)
    candidate.cap, candidate.sign = 1 if capped else INFINITY, -1 if job.removes else 1
    if job.removes:
        candidate.slack.lost = candidate.slack.relative * (
            1 if capped else span * span if Metric is Euclidean else span
        )
    return candidate


cdef inline F32x16 rough_total(
    Metric* metric, const Candidate* candidate, F32x16 shared, Py_ssize_t place, bint plain
) noexcept nogil:
    """`plain` is a constant, for a square that is added and has no cap. A minimum turns NaN into the cap."""
    cdef F32x16 difference = sub_f(candidate.queries, splat_f(candidate.values[place]))
    if plain:
        return add_square_f(shared, difference)
    cdef F32x16 term = mul_f(difference, difference) if Metric is Euclidean else abs_f(difference)
    term = min_f(term, splat_f(candidate.cap))
    if Metric is Chebyshev:
        return max_f(term, shared)
    else:
        return add_product_f(shared, term, splat_f(candidate.sign))
