# The inner loop counts every total that may be inside. Where one was not surely so, float64 decides.
# It reads only the *live* rows: those whose shared sum alone leaves them within some limit.

cdef inline const Place* count_rows(
    Metric* metric, const Job* job, const Panel* panel, Py_ssize_t place, Limits* limits, const Place* live,
    int tile_end, bint plain, bint mutual,
) noexcept nogil:
    """The inner loop. The last two are constants; `mutual` counts the query for each of its neighbors too."""
    cdef Query query = read_query(job, panel, place)
    cdef F32x16 totals, maybe = load_f(limits.maybe)
    cdef Tally found = empty_tally()
    cdef int* theirs = counts_of(job, panel, 0, job.labels[place])
    cdef const Place* rest = live
    cdef size_t run_end, row = live[0]
    cdef int label
    while row < <size_t>tile_end:
        label = job.labels[row]
        run_end = min(job.class_ends[label], tile_end)
        while row < run_end:
            totals = totals_to(metric, &query, row, plain)
            found = tally(found, totals if plain else max_f(totals, splat_f(0)), maybe)
            if mutual:
                count_within(theirs + row * LANES, 1, totals, maybe, maybe)
            rest += 1
            row = rest[0]
        found = add_counts(found, counts_of(job, panel, place, label))
    cdef unsigned doubtful = panel.lanes & ~at_most_f(highest_of(found, maybe), load_f(limits.surely))
    if doubtful:
        settle(metric, job, panel, place, limits, live, rest, doubtful)
    return rest


cdef inline void count_tile(
    Metric* metric, Job* job, Py_ssize_t number, Py_ssize_t n_queries, int tile_end, bint plain, bint mutual
) noexcept nogil:
    cdef Py_ssize_t i
    cdef const Place* rest
    for i in range(n_queries):
        if job.unread[i][0] >= <Place>tile_end:
            continue
        rest = count_rows(
            metric, job, job.panels + number, job.first + i, limits_of(job, number, job.first + i),
            job.unread[i], tile_end, plain, mutual,
        )
        if number == job.n_panels - 1:
            job.unread[i] = rest


cdef Py_ssize_t list_live(Metric* metric, Job* job, Py_ssize_t n_queries, Py_ssize_t start) noexcept nogil:
    cdef Py_ssize_t i, query, number, n_live = 0
    cdef Place* live
    cdef float room
    for i in range(n_queries):
        query, room, live = job.first + i, -INFINITY, job.live + n_live + i * AT_ONCE
        if i % FLOAT_SUMS == 0:
            fill_sums(metric, job, query, start)
        if needs_near(job.rule):
            set_limits(metric, job, query)
        for number in range(job.n_panels):
            room = max(room, limits_of(job, number, query).room)
        job.unread[i] = live
        n_live += list_rows(job, sums_of(job, query), start, -INFINITY, room, live)
    return n_live


cdef void count_block(Metric* metric, Job* job, Py_ssize_t block) noexcept nogil:
    job.first = block * QUERIES
    cdef bint mutual = not needs_near(job.rule)
    cdef Py_ssize_t number, end = job.first if mutual else 0
    cdef Py_ssize_t n_queries = min(<Py_ssize_t>QUERIES, job.n_rows - job.first)
    cdef Py_ssize_t n_tiles = 1 + list_live(metric, job, n_queries, end) // (QUERIES * TILE)
    cdef Py_ssize_t tile_rows = min((job.n_rows - end) // n_tiles + 1, <Py_ssize_t>MOST_TALLIED)
    while end < job.n_rows:
        end = min(end + tile_rows, job.n_rows)
        for number in range(job.n_panels):
            if Metric is Euclidean and job.panels[number].plain and mutual:
                count_tile(metric, job, number, n_queries, end, True, True)
            elif Metric is Euclidean and job.panels[number].plain:
                count_tile(metric, job, number, n_queries, end, True, False)
            elif mutual:
                count_tile(metric, job, number, n_queries, end, False, True)
            else:
                count_tile(metric, job, number, n_queries, end, False, False)
