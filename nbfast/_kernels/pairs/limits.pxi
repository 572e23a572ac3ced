# Each query's limit for each candidate: first as two bounds on a float32 sum, and exactly once a row's sum
# falls between them.

cdef struct Limits:
    Rule rule
    bint always_exact  # see `Index`
    int exact_blocks  # of queries, for which the same holds since ties were met
    Seeker seeker
    Outer outer
    float* least  # [candidate][lane], as are the next eight
    float* greatest
    float* rivals  # the seeker's `best` while it confirms
    double* exact_least
    double* exact_greatest
    float* surely  # a sum up to this is inside
    float* maybe  # a sum past this is outside
    float* room  # so is a row with a shared sum past this
    double* exact  # the greatest distance inside
    unsigned* exact_lanes  # [candidate]: those for which that is known
    unsigned* full_lanes  # [candidate]: those whose limit is known to hold every row
    float live_limit[LANES]  # the greatest `room`


cdef Limits start_limits(index, const Scan* scan, Scratch scratch) except *:
    cdef Limits limits
    cdef Py_ssize_t n = scan.n_candidates * LANES, n_waiting = (MOST_WAITING + LANES) * LANES
    cdef float* floats = <float*>scratch.take_zeros((7 * n + n_waiting) * sizeof(float))
    cdef double* doubles = <double*>scratch.take_zeros((3 * n + n_waiting) * sizeof(double))
    limits.least, limits.greatest, limits.room = floats, floats + n, floats + 2 * n
    limits.surely, limits.maybe, limits.rivals = floats + 3 * n, floats + 4 * n, floats + 5 * n
    limits.exact, limits.exact_least, limits.exact_greatest = doubles, doubles + n, doubles + 2 * n
    limits.seeker.to_beat, limits.seeker.sums = floats + 6 * n, floats + 7 * n
    limits.seeker.exact_sums, limits.seeker.n_waiting = doubles + 3 * n, 0
    limits.exact_lanes = <unsigned*>scratch.take(2 * scan.n_candidates * sizeof(unsigned))
    limits.full_lanes = limits.exact_lanes + scan.n_candidates
    limits.rule, limits.always_exact = read_rule(index.rule), index.always_exact
    cdef const int[::1] labels = index.labels
    limits.seeker.labels = &labels[0] if index.rule.is_fuzzy else NULL
    limits.seeker.rank = max(1, min(limits.rule.n_neighbors, index.n_rows - scan.own_rows))
    limits.seeker.ranked = <float*>scratch.take(n * (limits.seeker.rank + 1) * sizeof(float))
    limits.seeker.exact_ranked = <double*>scratch.take(n * limits.seeker.rank * sizeof(double))
    limits.exact_blocks = 0
    if not limits.rule.relative:
        return limits
    cdef const float[::1] center = index.outer.center, reaches = index.outer.reaches
    cdef const float[:, :, ::1] blocks = index.outer.blocks
    cdef const int[::1] places = index.outer.places, tail_ends = index.outer.tail_ends
    cdef const float[:, ::1] inner_ends = index.outer.inner_ends
    limits.outer = Outer(&center[0], &reaches[0], &blocks[0, 0, 0], &places[0], &tail_ends[0])
    limits.seeker.inner_ends = &inner_ends[0, 0]
    return limits


cdef inline void seek(Metric* metric, Side* side, const Scan* scan, Limits* limits) noexcept nogil:
    if Side is Nearest:
        find_nearest(metric, scan, &limits.seeker)
    else:
        find_farthest(metric, scan, &limits.seeker, &limits.outer)


cdef void seek_all(Metric* metric, Side* side, const Scan* scan, Limits* limits) noexcept nogil:
    cdef Seeker* seeker = &limits.seeker
    cdef double* confirmed = limits.exact_least if Side is Nearest else limits.exact_greatest
    cdef Py_ssize_t candidate
    seeker.first, seeker.stop = 0, scan.n_candidates
    seeker.best, seeker.confirmed = limits.least if Side is Nearest else limits.greatest, NULL
    for candidate in range(scan.n_candidates):
        store_f(splat_f(INFINITY if Side is Nearest else 0), seeker.best + candidate * LANES)
        if limits.always_exact or limits.exact_blocks:
            seeker.confirmed = confirmed
            store_f(splat_f(INFINITY if Side is Nearest else -1), seeker.best + candidate * LANES)
            store_d(splat_d(INFINITY if Side is Nearest else 0), confirmed + candidate * LANES)
            read_exact_queries(scan, candidate)
    seek(metric, side, scan, limits)


cdef void confirm(
    Metric* metric, Side* side, const Scan* scan, Limits* limits, Py_ssize_t candidate, unsigned lanes
) noexcept nogil:
    """One candidate's float64 extremes: searched for in these lanes, and in others as float32 gave them."""
    cdef Seeker* seeker = &limits.seeker
    cdef Py_ssize_t lane, at = candidate * LANES
    seeker.first, seeker.stop, seeker.best = candidate, candidate + 1, limits.rivals
    seeker.confirmed = limits.exact_least if Side is Nearest else limits.exact_greatest
    cdef const float* rough = (limits.least if Side is Nearest else limits.greatest) + at
    cdef Slack slack = slack_of(scan, candidate)
    store_f(bound_rivals(metric, slack, load_f(rough), 1 if Side is Nearest else -1), seeker.best + at)
    for lane in range(LANES):
        if lanes >> lane & 1:
            seeker.confirmed[at + lane] = INFINITY if Side is Nearest else 0
        else:
            seeker.confirmed[at + lane], seeker.best[at + lane] = rough[lane], out_of_reach(side)
    if lanes:
        seek(metric, side, scan, limits)


cdef unsigned whole_lanes(const Scan* scan, Py_ssize_t candidate) noexcept nogil:
    """The queries with only categories and missing values. Their sums are whole numbers, and so exact."""
    cdef unsigned lanes = EVERY_LANE
    cdef F32x16 values
    cdef Py_ssize_t i
    for i in range(scan.n_shared + (not scan.alone)):
        values = load_f(scan.queries + i * LANES) if i < scan.n_shared else added_queries(scan, candidate)
        if scan.caps[i if i < scan.n_shared else i + candidate] != 1:
            lanes &= ~at_most_f(values, values)
    return lanes


cdef void set_exact_limits(
    Metric* metric, const Scan* scan, Limits* limits, Py_ssize_t candidate, unsigned lanes, unsigned whole
) noexcept nogil:
    cdef double near[LANES]
    cdef double far[LANES]
    cdef Py_ssize_t lane, at = candidate * LANES
    cdef double widest = distance_from_sum(metric, greatest_sum(metric, scan, candidate))
    store_d(distance_of(metric, load_d(limits.exact_least + at)), near)
    store_d(distance_of(metric, load_d(limits.exact_greatest + at)), far)
    for lane in range(LANES):
        if lanes >> lane & 1:
            limits.exact[at + lane] = limit_of(limits.rule, near[lane], far[lane])
            if limits.exact[at + lane] >= (far[lane] if limits.rule.relative else widest):
                limits.full_lanes[candidate] |= 1 << lane
    limits.exact_lanes[candidate] |= lanes
    cdef F32x16 limit = in_rough_unit(load_d(limits.exact + at), scan.unit)
    if limits.exact_lanes[candidate] == EVERY_LANE:
        store_f(bound_total(metric, slack_of(scan, candidate), limit, -1), limits.surely + at)
        store_f(bound_total(metric, slack_of(scan, candidate), limit, +1), limits.maybe + at)
    cdef unsigned full = limits.full_lanes[candidate]
    for lane in range(LANES if whole | full else 0):  # these leave no doubt about the rows on the limit
        if full >> lane & 1:
            limits.surely[at + lane] = limits.maybe[at + lane] = INFINITY
        elif whole >> lane & 1:
            limits.surely[at + lane] = greatest_whole_sum(metric, limits.exact[at + lane])
            limits.maybe[at + lane] = limits.surely[at + lane]


cdef void make_exact(
    Metric* metric, const Scan* scan, Limits* limits, Py_ssize_t candidate, unsigned lanes
) noexcept nogil:
    cdef unsigned whole = whole_lanes(scan, candidate)
    lanes = (lanes | whole if needs_near(limits.rule) else EVERY_LANE) & ~limits.exact_lanes[candidate]
    read_exact_queries(scan, candidate)
    if needs_near(limits.rule):
        confirm(metric, <Nearest*>NULL, scan, limits, candidate, lanes & ~whole)
    if limits.rule.relative:
        confirm(metric, <Farthest*>NULL, scan, limits, candidate, lanes & ~whole)
    set_exact_limits(metric, scan, limits, candidate, lanes, whole)


cdef bint bound_ranked(Metric* metric, const Scan* scan, Limits* limits, Py_ssize_t candidate) noexcept nogil:
    """Whether any query may have a tie. For the others, just the k nearest rows are within `maybe`."""
    cdef Py_ssize_t lane, at = candidate * LANES, rank = limits.seeker.rank
    cdef const float* last = limits.seeker.ranked + (candidate * (rank + 1) + rank - 1) * LANES
    cdef F32x16 least = load_f(last)
    cdef Slack slack = slack_of(scan, candidate)
    cdef F32x16 maybe = bound_limit(metric, limits.rule, scan.unit, slack, least, least, +1)
    cdef unsigned tied = at_most_f(load_f(last + LANES), maybe)
    store_f(least, limits.least + at)
    store_f(maybe, limits.maybe + at)
    store_f(bound_limit(metric, limits.rule, scan.unit, slack, least, least, -1), limits.surely + at)
    for lane in range(LANES):
        if not tied >> lane & 1:
            limits.surely[at + lane] = limits.maybe[at + lane]
    return tied != 0


cdef void set_limits(Metric* metric, const Scan* scan, Limits* limits) noexcept nogil:
    cdef Py_ssize_t candidate, at, n_tied = 0
    cdef F32x16 least, greatest, room, live_limit = splat_f(0)
    cdef Slack slack
    cdef Rule rule = limits.rule
    if needs_near(rule):
        seek_all(metric, <Nearest*>NULL, scan, limits)
    if rule.relative:
        seek_all(metric, <Farthest*>NULL, scan, limits)
    for candidate in range(scan.n_candidates):
        at, slack = candidate * LANES, slack_of(scan, candidate)
        limits.exact_lanes[candidate] = limits.full_lanes[candidate] = 0
        if limits.always_exact or limits.exact_blocks:
            set_exact_limits(metric, scan, limits, candidate, EVERY_LANE, whole_lanes(scan, candidate))
        elif limits.seeker.rank > 1:
            n_tied += bound_ranked(metric, scan, limits, candidate)
        else:
            least, greatest = load_f(limits.least + at), load_f(limits.greatest + at)
            store_f(bound_limit(metric, rule, scan.unit, slack, least, greatest, -1), limits.surely + at)
            store_f(bound_limit(metric, rule, scan.unit, slack, least, greatest, +1), limits.maybe + at)
        room = room_for_shared(metric, scan, candidate, load_f(limits.maybe + at))
        store_f(room, limits.room + at)
        live_limit = max_f(live_limit, room)
    store_f(live_limit, limits.live_limit)
    # A tie takes a search of its own, so where they are common it is quicker to confirm all at once.
    limits.exact_blocks = 32 if 4 * n_tied > scan.n_candidates else max(0, limits.exact_blocks - 1)
