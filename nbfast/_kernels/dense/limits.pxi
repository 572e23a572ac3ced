# Each query's limit for each candidate: first as two bounds on a float32 total, and exactly once a row's
# total falls between them.

cdef inline bint has_whole_sums(const Job* job, Py_ssize_t query) noexcept nogil:
    """Whether it has only categories and missing values. Its sums are then whole numbers, and so exact."""
    cdef Py_ssize_t i
    cdef float value
    for i in range(job.n_shared):
        value = shared_values(job, query)[i * LANES]
        if job.caps[job.shared[i]] != 1 and value == value:
            return False
    return True


cdef inline void set_bounds(
    Metric* metric, const Job* job, const Panel* panel, const Query* query, bint whole_sums, Limits* limits
) noexcept nogil:
    cdef F32x16 least = load_f(limits.extremes[0]), greatest = load_f(limits.extremes[1])
    cdef Nearest* near = NULL
    cdef Slack slack = slack_of(job, panel)
    cdef Py_ssize_t lane
    cdef unsigned missing = EVERY_LANE & ~at_most_f(query.own, query.own)
    cdef unsigned whole = panel.categories | missing if whole_sums else 0
    store_f(bound_limit(metric, job.rule, job.unit, slack, least, greatest, -1), limits.surely)
    store_f(bound_limit(metric, job.rule, job.unit, slack, least, greatest, +1), limits.maybe)
    limits.exact_lanes = 0
    while whole:  # these leave no doubt about the rows on the limit
        lane, whole = lowest_bit(whole), whole & whole - 1
        limits.surely[lane] = limits.maybe[lane] = greatest_whole_sum(metric, limit_of(
            job.rule, distance_from_sum(metric, limits.extremes[0][lane]),
            distance_from_sum(metric, limits.extremes[1][lane]),
        ))
    limits.room = worst_lane(near, shared_to_beat(metric, near, panel, query, load_f(limits.maybe)))


cdef void set_fixed_limits(Metric* metric, const Job* job, Py_ssize_t number) noexcept nogil:
    """Those of a query with no missing value, which hold for all."""
    cdef Query query = read_query(job, job.panels + number, job.first)
    query.own = splat_f(0)
    set_bounds(metric, job, job.panels + number, &query, job.only_categories, limits_of(job, number, 0))


cdef void set_limits(Metric* metric, const Job* job, Py_ssize_t place) noexcept nogil:
    cdef Query query
    cdef Py_ssize_t number
    cdef bint whole_sums = has_whole_sums(job, place)
    find_extremes(metric, job, place)
    for number in range(job.n_panels):
        query = read_query(job, job.panels + number, place)
        set_bounds(metric, job, job.panels + number, &query, whole_sums, limits_of(job, number, place))
