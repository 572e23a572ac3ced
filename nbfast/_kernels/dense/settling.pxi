# Where float32 leaves a doubt, float64 decides, for all lanes of one pair at once.

cdef inline double exact_difference(
    const Job* job, Py_ssize_t query, Py_ssize_t place, Py_ssize_t column
) noexcept nogil:
    """From the table itself. No row is farther than the place -1."""
    cdef const double* values = job.table + column * job.n_rows
    if place < 0:
        return NAN if job.caps[column] and job.spans[column] <= 1 else job.spans[column]
    return values[job.order[query]] - values[job.order[place]]


cdef F64x16 exact_totals(
    Metric* metric, const Job* job, const Panel* panel, Py_ssize_t query, Py_ssize_t place, unsigned wanted
) noexcept nogil:
    """Only those in the wanted lanes are right."""
    cdef double lanes[LANES]
    cdef double term, shared = 0
    cdef F64x16 kept, totals = splat_d(0)
    cdef Py_ssize_t i, column
    job.doubt_work[0] += job.n_shared + LANES
    store_d(splat_d(0), lanes)
    while wanted:
        i, wanted = lowest_bit(wanted), wanted & wanted - 1
        column = panel.columns[i]
        lanes[i] = column if job.removes else exact_difference(job, query, place, column)
    for i in range(job.n_shared):
        column = job.shared[i]
        term = fabs(exact_difference(job, query, place, column))
        term = term * term if Metric is Euclidean else term
        term = term if job.caps[column] == 0 or term < job.caps[column] else 1
        shared = max(shared, term) if Metric is Chebyshev else shared + term
        if job.removes:
            kept = min_d(abs_d(sub_d(load_d(lanes), splat_d(column))), splat_d(1))
            totals = add_d(totals, mul_d(kept, splat_d(term)))
    if job.removes:
        return totals
    return join(metric, splat_d(shared), min_d(term_of(metric, load_d(lanes), 0), widen(load_f(panel.caps))))


cdef inline void list_rivals(
    Metric* metric, Side* side, const Job* job, const Panel* panel, const Query* query, F32x16 bound,
    unsigned lanes,
) noexcept nogil:
    """The rows whose totals may reach the bound in these lanes."""
    cdef float shared[LANES]
    cdef float endless = INFINITY if Side is Nearest else -INFINITY, worst = -endless
    cdef Py_ssize_t i, lane
    store_f(shared_to_beat(metric, side, panel, query, bound) if sifts(job) else splat_f(endless), shared)
    for lane in range(LANES):
        worst = shared[lane] if lanes >> lane & 1 and is_before(side, worst, shared[lane]) else worst
    cdef Place* end = job.rivals + list_shell(side, job, query.sums, -endless, worst).n_rows
    while lanes and Side is Farthest and sifts(job):
        lane, lanes = lowest_bit(lanes), lanes & lanes - 1
        for i in range(2 * TAIL):
            end[0] = panel.tails[i][lane]
            end += end[0] < job.n_rows
    end_list(job, end)


cdef void confirm(
    Metric* metric, Side* side, const Job* job, const Panel* panel, Py_ssize_t place, const Limits* limits,
    unsigned lanes, double* distances,
) noexcept nogil:
    """An extreme in these lanes. Each is done at a total that none can beat, for which thousands may tie."""
    cdef Query query = read_query(job, panel, place)
    cdef F32x16 totals, bound = load_f(limits.extremes[Side is Farthest])
    cdef F64x16 best = splat_d(INFINITY if Side is Nearest else 0)
    cdef Py_ssize_t best_place = place if Side is Nearest else -1
    cdef F64x16 unbeatable = exact_totals(metric, job, panel, place, best_place, lanes)
    cdef const Place* row = job.rivals
    cdef unsigned wanted = lanes
    bound = bound_rivals(metric, slack_of(job, panel), bound, 1 if Side is Nearest else -1)
    list_rivals(metric, side, job, panel, &query, bound, lanes)
    while lanes and row[0] < job.n_rows:
        totals = totals_to(metric, &query, row[0], False)
        if Side is Nearest:
            if lanes & at_most_f(totals, bound):
                best = min_d(best, exact_totals(metric, job, panel, place, row[0], wanted))
                lanes &= ~at_most_d(best, unbeatable)
        elif lanes & at_most_f(bound, totals):
            best = max_d(best, exact_totals(metric, job, panel, place, row[0], wanted))
            lanes &= ~at_most_d(unbeatable, best)
        row += 1
    store_d(distance_of(metric, best), distances)


cdef void make_exact(
    Metric* metric, const Job* job, const Panel* panel, Py_ssize_t query, Limits* limits, unsigned lanes
) noexcept nogil:
    cdef double near[LANES]
    cdef double far[LANES]
    cdef Py_ssize_t lane
    store_d(splat_d(0), near)
    store_d(splat_d(0), far)
    if needs_near(job.rule):
        confirm(metric, <Nearest*>NULL, job, panel, query, limits, lanes, near)
    if job.rule.relative:
        confirm(metric, <Farthest*>NULL, job, panel, query, limits, lanes, far)
    for lane in range(LANES):
        if lanes >> lane & 1:
            limits.exact[lane] = limit_of(job.rule, near[lane], far[lane])
    limits.exact_lanes |= lanes


cdef void settle(
    Metric* metric, const Job* job, const Panel* panel, Py_ssize_t place, Limits* limits, const Place* live,
    const Place* end, unsigned lanes,
) noexcept nogil:
    """Take out the rows that these lanes counted in error. Its totals must round as the inner loop's did."""
    cdef Query query = read_query(job, panel, place)
    cdef F32x16 totals, surely = load_f(limits.surely), maybe = load_f(limits.maybe)
    cdef F64x16 distances
    cdef Py_ssize_t i, row, lane
    cdef unsigned doubtful, wrong
    if lanes & ~limits.exact_lanes:
        make_exact(metric, job, panel, place, limits, lanes & ~limits.exact_lanes)
    for i in range(end - live):
        row = live[i]
        totals = totals_to(metric, &query, row, panel.plain)
        doubtful = lanes & at_most_f(totals, maybe) & ~at_most_f(totals, surely)
        if doubtful:
            distances = distance_of(metric, exact_totals(metric, job, panel, place, row, doubtful))
            wrong = doubtful & ~at_most_d(distances, load_d(limits.exact))
            for lane in range(LANES if wrong else 0):
                counts_of(job, panel, place, job.labels[row])[lane] -= wrong >> lane & 1
            for lane in range(LANES if wrong and not needs_near(job.rule) else 0):
                counts_of(job, panel, row, job.labels[place])[lane] -= wrong >> lane & 1
