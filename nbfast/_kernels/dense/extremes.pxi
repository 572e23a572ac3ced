# A query's least and greatest total, for each candidate. Its *seeds*, the rows with the least or the greatest
# shared sums, give a first result, and only the rows that can still better that are read.

cdef inline float worst_lane(Side* side, F32x16 values) noexcept nogil:
    cdef float lanes[LANES]
    cdef Py_ssize_t i
    store_f(values if Side is Nearest else sub_f(splat_f(0), values), lanes)
    for i in range(LANES // 4):
        lanes[i] = max(max(lanes[i], lanes[i + 4]), max(lanes[i + 8], lanes[i + 12]))
    return max(max(lanes[0], lanes[1]), max(lanes[2], lanes[3])) * (1 if Side is Nearest else -1)


cdef inline F32x16 best_total(
    Metric* metric, Side* side, const Panel* panel, const Query* query, float shared
) noexcept nogil:
    """The best totals that a row with this shared sum can have, unless it lies in a far tail."""
    cdef F32x16 ends, total = splat_f(shared)
    cdef int end
    if Side is Farthest:
        for end in range(2):
            ends = load_f(panel.inner_ends[end])
            total = max_f(total, with_term(metric, query, splat_f(shared), ends, False))
    elif not panel.plain:  # a query's missing value adds 1 to every row
        total = sub_f(with_term(metric, query, total, query.own, False), load_f(panel.most_removed))
    return total


cdef inline F32x16 shared_to_beat(
    Metric* metric, Side* side, const Panel* panel, const Query* query, F32x16 totals
) noexcept nogil:
    """The worst shared sum with which such a row can reach these totals."""
    cdef F32x16 term = best_total(metric, side, panel, query, 0)
    if Side is Farthest:
        totals = add_product_f(splat_f(-1e-30), totals, splat_f(1 - 8 * roundoff()))
    if Metric is Chebyshev:
        return splat_f(-1) if Side is Farthest and at_most_f(totals, term) else totals
    else:
        return sub_f(totals, term)


cdef struct Shell:  # the rows whose shared sums lie in a range
    float best, worst
    Py_ssize_t n_rows


cdef inline Shell list_shell(
    Side* side, const Job* job, const float* sums, float best, float worst
) noexcept nogil:
    if Side is Nearest:
        return Shell(best, worst, list_rows(job, sums, 0, best, worst, job.rivals))
    else:
        return Shell(best, worst, list_rows(job, sums, 0, worst, best, job.rivals))


cdef inline Shell list_seeds(Side* side, const Job* job, const float* sums) noexcept nogil:
    """Each lane of the sums has a best row. The seeds are the rows that are no worse than one of those."""
    cdef F32x16 best[2]
    cdef Py_ssize_t block, i
    cdef float endless = INFINITY if Side is Nearest else -INFINITY
    best[0] = best[1] = splat_f(endless)
    for block in range(job.n_places // LANES // 2):
        for i in range(2):
            best[i] = better(side, load_f(sums + (2 * block + i) * LANES), best[i])
    best[0] = better(side, best[0], best[1])
    cdef Shell seeds = list_shell(side, job, sums, -endless, worst_lane(side, best[0]))
    seeds.best = -worst_lane(side, sub_f(splat_f(0), best[0]))
    return seeds


cdef inline F32x16 improve(
    Metric* metric, Side* side, const Query* query, const Place* places, Py_ssize_t n_rows, F32x16 best,
    bint plain,
) noexcept nogil:
    cdef F32x16 bests[AT_ONCE]
    cdef Py_ssize_t turn, i
    for i in range(AT_ONCE):
        bests[i] = best
    for turn in range((n_rows + AT_ONCE - 1) // AT_ONCE):
        for i in range(AT_ONCE):
            bests[i] = better(side, totals_to(metric, query, places[turn * AT_ONCE + i], plain), bests[i])
    for i in range(1, AT_ONCE):
        bests[0] = better(side, bests[i], bests[0])
    return bests[0]


cdef inline F32x16 first_best(
    Metric* metric, Side* side, const Panel* panel, const Query* query
) noexcept nogil:
    """The far side starts from each lane's own tails."""
    cdef float sums[2 * TAIL][LANES]
    cdef F32x16 best = splat_f(INFINITY if Side is Nearest else 0)
    cdef Py_ssize_t i, lane, n_tails = 0 if Side is Nearest else 2 * TAIL
    for i in range(n_tails):
        for lane in range(LANES):
            sums[i][lane] = query.sums[panel.tails[i][lane]]
    for i in range(n_tails):
        best = larger_f(with_term(metric, query, load_f(sums[i]), load_f(panel.tail_values[i]), False), best)
    return best


cdef inline bint is_before(Side* side, float a, float b) noexcept nogil:
    return a < b if Side is Nearest else a > b


cdef inline void search_shell(
    Metric* metric, Side* side, const Job* job, const Panel* panel, Py_ssize_t place, Shell shell,
    Limits* limits, bint is_first,
) noexcept nogil:
    """It stops at totals that the shell cannot beat: with gaps or few values, thousands of rows may tie."""
    cdef Query query = read_query(job, panel, place)
    cdef float* found = limits.extremes[Side is Farthest]
    cdef F32x16 best = first_best(metric, side, panel, &query) if is_first else load_f(found)
    cdef F32x16 in_reach = best_total(metric, side, panel, &query, shell.best)
    cdef Py_ssize_t n_rows, start = 0
    while start < shell.n_rows and beats(side, in_reach, best):
        n_rows = min(shell.n_rows - start, start + 4 * LANES)
        if Metric is Euclidean and panel.plain:
            best = improve(metric, side, &query, job.rivals + start, n_rows, best, True)
        else:
            best = improve(metric, side, &query, job.rivals + start, n_rows, best, False)
        start += n_rows
    store_f(best, found)
    limits.open_to = shell.worst
    if beats(side, best_total(metric, side, panel, &query, shell.worst), best):
        limits.open_to = worst_lane(side, shared_to_beat(metric, side, panel, &query, best))


cdef void sift(Metric* metric, Side* side, const Job* job, Py_ssize_t place) noexcept nogil:
    """The seeds; then, where few columns leave many rows in reach, a part of those; and then the rest."""
    cdef const float* sums = sums_of(job, place)
    cdef Shell shell = list_seeds(side, job, sums)
    cdef float open_to, done = 0
    cdef Py_ssize_t turn, number
    cdef Limits* limits
    for turn in range(3):
        open_to = shell.worst
        for number in range(job.n_panels):
            limits = limits_of(job, number, place)
            if turn == 0 or is_before(side, done, limits.open_to):
                search_shell(metric, side, job, job.panels + number, place, shell, limits, turn == 0)
                open_to = limits.open_to if is_before(side, open_to, limits.open_to) else open_to
        done = shell.worst
        if open_to == done:
            return
        if turn == 0 and job.n_shared <= job.n_panels:  # the more panels, the more a further list saves
            open_to = done + (open_to - done) * (0.15 if Side is Nearest else 0.4)
        shell = list_shell(side, job, sums, nextafterf(done, open_to), open_to)


cdef inline void scan_extremes(
    Metric* metric, const Job* job, const Query* query, Limits* limits, bint plain
) noexcept nogil:
    cdef F32x16 least[AT_ONCE]
    cdef F32x16 greatest[AT_ONCE]
    cdef F32x16 totals
    cdef Py_ssize_t turn, i
    for i in range(AT_ONCE):
        least[i], greatest[i] = splat_f(INFINITY), splat_f(0)
    for turn in range((job.n_rows + AT_ONCE - 1) // AT_ONCE):
        for i in range(AT_ONCE):
            totals = totals_to(metric, query, turn * AT_ONCE + i, plain)
            least[i], greatest[i] = min_f(totals, least[i]), larger_f(totals, greatest[i])
    for i in range(1, AT_ONCE):
        least[0], greatest[0] = min_f(least[i], least[0]), max_f(greatest[i], greatest[0])
    store_f(least[0], limits.extremes[0])
    store_f(greatest[0], limits.extremes[1])


cdef inline void find_extremes(Metric* metric, const Job* job, Py_ssize_t place) noexcept nogil:
    cdef Py_ssize_t number
    cdef Query query
    if sifts(job):
        sift(metric, <Nearest*>NULL, job, place)
        if job.rule.relative:
            sift(metric, <Farthest*>NULL, job, place)
        return
    for number in range(job.n_panels):
        query = read_query(job, job.panels + number, place)
        if Metric is Euclidean and job.panels[number].plain:
            scan_extremes(metric, job, &query, limits_of(job, number, place), True)
        else:
            scan_extremes(metric, job, &query, limits_of(job, number, place), False)
