# Where float32 leaves a doubt, float64 decides, one pair and one lane at a time.

cdef double exact_distance(
    Metric* metric, const Job* job, Py_ssize_t query, Py_ssize_t place, Py_ssize_t candidate
) noexcept nogil:
    """In float64, from the table itself. No row is farther than the place -1."""
    cdef double term, total = 0
    cdef const double* values
    cdef Py_ssize_t i, column
    for i in range(job.n_shared + (not job.removes)):
        column = job.shared[i] if i < job.n_shared else candidate
        values = job.table + column * job.n_rows
        if place >= 0:
            term = fabs(values[job.order[query]] - values[job.order[place]])
        else:
            term = NAN if job.caps[column] and job.spans[column] <= 1 else job.spans[column]
        term = term * term if Metric is Euclidean else term
        term = term if job.caps[column] == 0 or term < job.caps[column] else 1
        if not (job.removes and column == candidate):
            total = max(total, term) if Metric is Chebyshev else total + term
    return distance_from_sum(metric, total)


cdef inline double measure_rivals(
    Metric* metric, Side* side, const Job* job, const Panel* panel, Py_ssize_t place, Py_ssize_t lane,
    F32x16 bound,
) noexcept nogil:
    """It stops at a distance that none can beat, for which thousands of rows may tie."""
    cdef Query query = read_query(job, panel, place)
    cdef Py_ssize_t row, column = panel.columns[lane]
    cdef const Place* places = job.rivals
    cdef F32x16 totals
    cdef double distance, best = INFINITY if Side is Nearest else 0
    cdef double unbeatable = exact_distance(metric, job, place, place if Side is Nearest else -1, column)
    while places[0] < job.n_rows and best != unbeatable:
        row, places = places[0], places + 1
        totals = totals_to(metric, &query, row, False)
        if (at_most_f(totals, bound) if Side is Nearest else at_most_f(bound, totals)) >> lane & 1:
            distance = exact_distance(metric, job, place, row, column)
            best = min(best, distance) if Side is Nearest else max(best, distance)
    return best


cdef double confirm(
    Metric* metric, Side* side, const Job* job, const Panel* panel, Py_ssize_t place, Py_ssize_t lane,
    const Limits* limits,
) noexcept nogil:
    """One lane's float64 distance, from the rows whose float32 totals are close enough."""
    cdef Query query = read_query(job, panel, place)
    cdef F32x16 bound = load_f(limits.extremes[Side is Farthest])
    cdef float shared[LANES]
    cdef float endless = INFINITY if Side is Nearest else -INFINITY
    cdef Py_ssize_t i
    bound = bound_rivals(metric, slack_of(job, panel), bound, 1 if Side is Nearest else -1)
    store_f(shared_to_beat(metric, side, panel, &query, bound), shared)
    cdef Shell rivals = list_shell(side, job, query.sums, -endless, shared[lane] if sifts(job) else endless)
    if Side is Farthest and sifts(job):
        for i in range(2 * TAIL):
            job.rivals[rivals.n_rows + i] = panel.tails[i][lane]
        end_list(job, job.rivals + rivals.n_rows + 2 * TAIL)
    return measure_rivals(metric, side, job, panel, place, lane, bound)


cdef inline double exact_limit(
    Metric* metric, const Job* job, const Panel* panel, Py_ssize_t query, Py_ssize_t lane, Limits* limits
) noexcept nogil:
    cdef double near = 0, far = 0
    if not limits.exact_lanes >> lane & 1:
        if needs_near(job.rule):
            near = confirm(metric, <Nearest*>NULL, job, panel, query, lane, limits)
        if job.rule.relative:
            far = confirm(metric, <Farthest*>NULL, job, panel, query, lane, limits)
        limits.exact[lane] = limit_of(job.rule, near, far)
        limits.exact_lanes |= 1 << lane
    return limits.exact[lane]


cdef void settle(
    Metric* metric, const Job* job, const Panel* panel, Py_ssize_t place, Limits* limits, const Place* live,
    const Place* end, unsigned lanes,
) noexcept nogil:
    """Take out the rows that these lanes counted in error."""
    cdef Query query = read_query(job, panel, place)
    cdef F32x16 totals, surely = load_f(limits.surely), maybe = load_f(limits.maybe)
    cdef Py_ssize_t i, row, lane
    cdef unsigned doubtful
    cdef double limit
    for i in range(end - live):
        row = live[i]
        totals = totals_to(metric, &query, row, False)
        doubtful = lanes & at_most_f(totals, maybe) & ~at_most_f(totals, surely)
        while doubtful:
            lane, doubtful = lowest_bit(doubtful), doubtful & doubtful - 1
            limit = exact_limit(metric, job, panel, place, lane, limits)
            if exact_distance(metric, job, place, row, panel.columns[lane]) > limit:
                counts_of(job, panel, place, job.labels[row])[lane] -= 1
                counts_of(job, panel, row, job.labels[place])[lane] -= not needs_near(job.rule)
