# The inner loops, in float32, on a *run* of candidates; several at once hide the latency of each.

RUN = AT_ONCE


cdef inline void count_run(
    Metric* metric, Job* job, const Candidate* run, int** counts, bint plain
) noexcept nogil:
    """Count every sum that may be inside, and leave a candidate to `settle` unless all surely are."""
    cdef F32x16 least[AT_ONCE]
    cdef F32x16 greatest[AT_ONCE]
    cdef F32x16 maybe[AT_ONCE]
    cdef F32x16 highest[AT_ONCE]
    cdef Tally tallies[AT_ONCE]
    cdef F32x16 shared, total, surely
    cdef Py_ssize_t i, label, place, turn
    for i in range(AT_ONCE):
        least[i], greatest[i], tallies[i] = splat_f(INFINITY), splat_f(0), empty_tally()
    for place in range(job.n_rows if needs_near(job.rule) else 0):
        shared = load_f(job.sums + place * LANES)
        for i in range(AT_ONCE):
            total = rough_total(metric, &run[i], shared, place, plain)
            least[i], greatest[i] = min_f(total, least[i]), larger_f(total, greatest[i])
    for i in range(AT_ONCE):
        maybe[i] = bound_limit(metric, job.rule, job.unit, run[i].slack, least[i], greatest[i], +1)
    for label in range(job.n_classes):
        for turn in range(job.live_ends[label - 1] if label else 0, job.live_ends[label]):
            place = job.live[turn]
            shared = load_f(job.sums + place * LANES)
            for i in range(AT_ONCE):
                tallies[i] = tally(tallies[i], rough_total(metric, &run[i], shared, place, plain), maybe[i])
        for i in range(AT_ONCE):
            tallies[i] = take_counts(tallies[i], counts[i] + label * job.n_places)
    for i in range(AT_ONCE):
        highest[i] = tallies[i].highest
    for i in range(AT_ONCE):
        surely = bound_limit(metric, job.rule, job.unit, run[i].slack, least[i], greatest[i], -1)
        if at_most_f(highest[i], surely) != EVERY_LANE:
            settle(metric, job, &run[i], least[i], greatest[i], counts[i])


cdef void count_items(
    Metric* metric, Job* job, const Py_ssize_t[::1] candidates, int* all_counts, Py_ssize_t start,
    Py_ssize_t stop,
) noexcept nogil:
    cdef Candidate run[AT_ONCE]
    cdef int* counts[AT_ONCE]
    cdef Py_ssize_t n_runs = (candidates.shape[0] + AT_ONCE - 1) // AT_ONCE
    cdef Py_ssize_t item, i, number
    cdef bint plain
    for item in range(start, stop):
        if item // n_runs != job.block:
            start_block(metric, job, item // n_runs)
        plain = Metric is Euclidean and not job.removes
        for i in range(AT_ONCE):
            number = min(item % n_runs * AT_ONCE + i, candidates.shape[0] - 1)  # the last one fills its run
            run[i] = read_candidate(metric, job, candidates[number])
            counts[i] = all_counts + number * job.n_classes * job.n_places + job.block * LANES
            plain &= job.exact.caps[candidates[number]] == 0
        if Metric is Euclidean and plain:
            count_run(metric, job, run, counts, True)
        else:
            count_run(metric, job, run, counts, False)


def count_changes(
    rows, rule, const Py_ssize_t[::1] shared, const Py_ssize_t[::1] candidates, bint removes,
    int[:, :, ::1] counts, Py_ssize_t start, Py_ssize_t stop,
):
    """Fill counts[candidate][class][place], leaving each row out. The items are each block's runs in turn.

    A maximum cannot be undone, so `removes` is not for the Chebyshev distance.
    """
    cdef Scratch scratch = Scratch()
    cdef Job job = start_job(rows, rule, shared, removes, scratch)
    cdef int metric = rule.metric
    with nogil:
        if metric == EUCLIDEAN:
            count_items(<Euclidean*>NULL, &job, candidates, &counts[0, 0, 0], start, stop)
        elif metric == MANHATTAN:
            count_items(<Manhattan*>NULL, &job, candidates, &counts[0, 0, 0], start, stop)
        else:
            count_items(<Chebyshev*>NULL, &job, candidates, &counts[0, 0, 0], start, stop)
