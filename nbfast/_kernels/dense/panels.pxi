# The candidates' values, and a query's float32 *totals* to a row: one for each candidate of a panel.

cdef enum:
    FEWEST_ROWS_SIFTED = 200  # with fewer, reading all rows is the quickest way to the nearest and farthest


cdef inline bint sifts(const Job* job) noexcept nogil:
    return job.n_rows >= FEWEST_ROWS_SIFTED and job.n_shared > 0


cdef void find_tails(const Job* job, Panel* panel) noexcept nogil:
    """Without its few outermost rows, a skewed column bounds the other rows' terms far better."""
    cdef F32x16 lows[TAIL + 1]
    cdef F32x16 highs[TAIL + 1]
    cdef F32x16 low, high
    cdef Py_ssize_t place, rank, lane
    cdef int n_found[LANES]
    cdef const float* values
    cdef unsigned outside
    for rank in range(TAIL + 1):
        lows[rank], highs[rank] = splat_f(INFINITY), splat_f(-INFINITY)
    for place in range(job.n_rows):
        low = high = load_f(panel.values + place * LANES)
        for rank in range(TAIL + 1):
            lows[rank], low = min_f(low, lows[rank]), max_f(lows[rank], low)
            highs[rank], high = larger_f(high, highs[rank]), min_f(highs[rank], high)
    store_f(lows[TAIL], panel.inner_ends[0])
    store_f(highs[TAIL], panel.inner_ends[1])
    for lane in range(LANES):
        if job.caps[panel.columns[lane]]:  # which makes the greatest term the cap
            panel.inner_ends[0][lane] = panel.inner_ends[1][lane] = NAN
        n_found[lane] = 0
        for rank in range(2 * TAIL):
            panel.tails[rank][lane], panel.tail_values[rank][lane] = <Place>job.n_rows, 0
    low, high = load_f(panel.inner_ends[0]), load_f(panel.inner_ends[1])
    for place in range(job.n_rows):
        values = panel.values + place * LANES
        outside = at_most_f(low, high) & ~(at_most_f(low, load_f(values)) & at_most_f(load_f(values), high))
        while outside:
            lane, outside = lowest_bit(outside), outside & outside - 1
            panel.tails[n_found[lane]][lane] = <Place>place
            panel.tail_values[n_found[lane]][lane] = values[lane]
            n_found[lane] += 1


cdef inline void copy_values(const Job* job) noexcept nogil:
    """Row by row, since a wide table's rows lie far apart."""
    cdef Py_ssize_t number, lane, place
    cdef const float* row
    cdef const Panel* panel
    for place in range(job.n_rows):
        row = job.rough_table + job.order[place] * job.n_columns
        for number in range(job.n_panels):
            panel = job.panels + number
            if panel.is_one_run:
                store_f(load_f(row + panel.columns[0]), panel.values + place * LANES)
            else:
                for lane in range(LANES):
                    panel.values[place * LANES + lane] = row[panel.columns[lane]]


cdef void fill_panel(
    Metric* metric, const Job* job, Panel* panel, const Py_ssize_t* candidates, Py_ssize_t n_candidates
) noexcept nogil:
    cdef Py_ssize_t lane, column
    cdef float span
    panel.lanes, panel.categories, panel.lost = EVERY_LANE >> max(0, LANES - n_candidates), 0, 0
    panel.plain, panel.is_one_run = Metric is Euclidean and not job.removes, True
    for lane in range(LANES):
        panel.columns[lane] = column = candidates[min(lane, n_candidates - 1)]
        panel.is_one_run &= column == candidates[0] + lane
        span = rough_span(job, column)
        panel.slack[lane] = job.shared_slack + 2 * roundoff() * span
        panel.caps[lane] = 1 if job.caps[column] else INFINITY
        panel.plain &= job.caps[column] == 0
        panel.categories |= (job.caps[column] == 1) << lane
        span = 1 if job.caps[column] else span * span if Metric is Euclidean else span
        panel.most_removed[lane] = 1.001 * span if job.removes else 0
        panel.lost = max(panel.lost, relative_slack(job.n_shared) * panel.most_removed[lane])
    memset(panel.counts, 0, job.n_classes * job.n_rows * LANES * sizeof(int))


cdef inline Slack slack_of(const Job* job, const Panel* panel) noexcept nogil:
    cdef Slack slack
    slack.absolute, slack.relative, slack.lost = load_f(panel.slack), relative_slack(job.n_shared), panel.lost
    return slack


cdef struct Query:  # what the inner loops keep in registers
    F32x16 own, caps
    float sign  # of a term
    const float* values
    const float* sums


cdef inline Query read_query(const Job* job, const Panel* panel, Py_ssize_t place) noexcept nogil:
    cdef Query query
    query.own, query.caps = load_f(panel.values + place * LANES), load_f(panel.caps)
    query.sign, query.values, query.sums = -1 if job.removes else 1, panel.values, sums_of(job, place)
    return query


cdef inline F32x16 with_term(
    Metric* metric, const Query* query, F32x16 shared, F32x16 values, bint plain
) noexcept nogil:
    """`plain` is a constant in the inner loops."""
    if plain:
        return add_square_f(shared, sub_f(query.own, values))
    return with_cap(metric, shared, sub_f(query.own, values), query.caps, query.sign)


cdef inline F32x16 totals_to(Metric* metric, const Query* query, Py_ssize_t place, bint plain) noexcept nogil:
    return with_term(metric, query, splat_f(query.sums[place]), load_f(query.values + place * LANES), plain)
