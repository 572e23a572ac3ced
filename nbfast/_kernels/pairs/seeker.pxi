# Each query's float32 sum to its nearest or its farthest other row, for all candidates at once.
# A row is *live* if its shared sum could better some result. Live rows wait, and are tested together.
# The same searches serve to *confirm*: they then measure the live rows in float64.

cdef enum:
    MOST_WAITING = 64

cdef struct Seeker:
    Py_ssize_t first, stop  # the candidates searched for
    float* best  # [candidate][lane]
    float* to_beat  # [candidate][lane]: a shared sum that does not beat this cannot better it
    float live_limit[LANES]  # the same for all of them
    const float* inner_ends  # [candidate][LOW or HIGH], for the far side: see `OuterRows`

    double* confirmed  # [candidate][lane]: float64 sums, which `best` then only bounds; or else NULL
    Py_ssize_t rank  # of the row that counts as the nearest
    float* ranked  # [candidate][rank + 1][lane]: where that is over 1, the least sums so far, ascending
    double* exact_ranked  # [candidate][rank][lane]: the same while it confirms
    const int* labels  # [place]; if given, only rows of other classes count

    Py_ssize_t n_waiting, n_tested
    const float* rows[MOST_WAITING + LANES]  # their values of the candidates
    float* sums  # [waiting row][lane]
    bint is_measured  # whether the next two are filled
    const double* exact_rows[MOST_WAITING + LANES]
    double* exact_sums


cdef inline F32x16 worse(Side* side, F32x16 a, F32x16 b) noexcept nogil:
    return max_f(a, b) if Side is Nearest else min_f(a, b)


cdef inline float out_of_reach(Side* side) noexcept nogil:
    return -1 if Side is Nearest else INFINITY


cdef inline F32x16 shared_to_be_farther(
    Metric* metric, const Scan* scan, const Seeker* seeker, Py_ssize_t candidate
) noexcept nogil:
    cdef const float* best = seeker.best + candidate * LANES
    cdef const float* ends = seeker.inner_ends + 2 * candidate
    cdef float limits[LANES]
    cdef Py_ssize_t lane
    cdef F32x16 term = max_f(
        rough_total(metric, scan, splat_f(0), ends[LOW], candidate),
        rough_total(metric, scan, splat_f(0), ends[HIGH], candidate),
    )
    store_f(sub_f(load_f(best), term), limits)
    for lane in range(LANES if Metric is Chebyshev else 0):  # a term that cannot beat a maximum adds nothing
        limits[lane] = best[lane] if limits[lane] >= 0 else -1
    return load_f(limits)


cdef void set_live_limit(Metric* metric, Side* side, const Scan* scan, Seeker* seeker) noexcept nogil:
    cdef F32x16 to_beat, limit = splat_f(-INFINITY if Side is Nearest else INFINITY)
    cdef Py_ssize_t candidate
    for candidate in range(seeker.first, seeker.stop):
        if Side is Nearest:
            to_beat = room_for_shared(metric, scan, candidate, load_f(seeker.best + candidate * LANES))
        else:
            to_beat = shared_to_be_farther(metric, scan, seeker, candidate)
        store_f(to_beat, seeker.to_beat + candidate * LANES)
        limit = worse(side, limit, to_beat)
    store_f(limit, seeker.live_limit)


cdef void measure_waiting(Metric* metric, const Scan* scan, Seeker* seeker) noexcept nogil:
    cdef Py_ssize_t slot, place, lane
    cdef unsigned barred
    for slot in range(seeker.n_waiting):
        place = place_of(scan, seeker.rows[slot])
        seeker.exact_rows[slot] = exact_row(&scan.exact, place)
        store_d(exact_sum(metric, &scan.exact, seeker.exact_rows[slot], -1), seeker.exact_sums + slot * LANES)
        barred = at_most_f(splat_f(INFINITY), load_f(seeker.sums + slot * LANES))  # as the query itself is
        for lane in range(LANES if barred else 0):
            if barred >> lane & 1:
                seeker.exact_sums[slot * LANES + lane] = INFINITY
    seeker.is_measured = True


cdef void confirm_waiting(
    Metric* metric, Side* side, const Scan* scan, Seeker* seeker, Py_ssize_t candidate
) noexcept nogil:
    cdef Py_ssize_t slot
    cdef F64x16 total, best = load_d(seeker.confirmed + candidate * LANES)
    if not seeker.is_measured:
        measure_waiting(metric, scan, seeker)
    for slot in range(seeker.n_waiting):
        total = load_d(seeker.exact_sums + slot * LANES)
        total = exact_total(metric, scan, total, seeker.exact_rows[slot], candidate)
        best = min_d(best, total) if Side is Nearest else max_d(best, total)
    keep_confirmed(metric, side, scan, seeker, candidate, best)


cdef inline void keep_confirmed(
    Metric* metric, Side* side, const Scan* scan, Seeker* seeker, Py_ssize_t candidate, F64x16 best
) noexcept nogil:
    cdef Py_ssize_t lane, at = candidate * LANES
    cdef F64x16 total
    store_d(best, seeker.confirmed + at)
    cdef F32x16 bound = in_rough_unit(distance_of(metric, best), scan.unit)
    bound = bound_total(metric, slack_of(scan, candidate), bound, 1 if Side is Nearest else -1)
    store_f(better(side, bound, load_f(seeker.best + at)), seeker.best + at)
    # Thousands of rows may tie for a sum that none can beat.
    if Side is Nearest:
        total = widen(own_sums(metric, scan, candidate))
    else:
        total = splat_d(greatest_sum(metric, scan, candidate))
    cdef unsigned finished = at_most_d(best, total) if Side is Nearest else at_most_d(total, best)
    for lane in range(LANES if finished else 0):
        seeker.best[at + lane] = out_of_reach(side) if finished >> lane & 1 else seeker.best[at + lane]


cdef inline void improve(
    Metric* metric, Side* side, const Scan* scan, Seeker* seeker, Py_ssize_t first, Py_ssize_t n, bint capped
) noexcept nogil:
    """The inner loop, for n candidates from the first. n is a constant."""
    cdef F32x16 queries[AT_ONCE]
    cdef F32x16 greatest[AT_ONCE]
    cdef F32x16 best[AT_ONCE]
    cdef F32x16 shared, total
    cdef const float* values
    cdef Py_ssize_t i, slot
    cdef unsigned rivalled = 0
    for i in range(n):
        queries[i], greatest[i] = added_queries(scan, first + i), greatest_term(scan, first + i)
        best[i] = load_f(seeker.best + (first + i) * LANES)
    for slot in range(seeker.n_waiting):
        shared, values = load_f(seeker.sums + slot * LANES), seeker.rows[slot] + first
        for i in range(n):
            total = with_candidate(metric, shared, sub_f(queries[i], splat_f(values[i])), capped, greatest[i])
            best[i] = better(side, total, best[i])
    for i in range(n):
        if not seeker.confirmed:
            store_f(best[i], seeker.best + (first + i) * LANES)
        rivalled |= beats(side, best[i], load_f(seeker.best + (first + i) * LANES)) << i
    while rivalled:
        confirm_waiting(metric, side, scan, seeker, first + lowest_bit(rivalled))
        rivalled &= rivalled - 1


cdef inline Py_ssize_t improve_in_groups(
    Metric* metric, Side* side, const Scan* scan, Seeker* seeker, F32x16 best_shared, Py_ssize_t first,
    Py_ssize_t n,
) noexcept nogil:
    """Take the candidates from the first, n at a time, and return the first that is left over."""
    cdef Py_ssize_t i
    cdef bint is_open
    while n <= AT_ONCE and first + n <= seeker.stop:
        is_open = False
        for i in range(first, first + n):
            is_open |= beats(side, best_shared, load_f(seeker.to_beat + i * LANES))
        if is_open and any_capped(scan.caps + scan.n_shared + first, n):
            improve(metric, side, scan, seeker, first, n, True)
        elif is_open:
            improve(metric, side, scan, seeker, first, n, False)
        first += n
    return first


cdef void test_waiting(Metric* metric, Side* side, const Scan* scan, Seeker* seeker) noexcept nogil:
    cdef F32x16 best_shared = load_f(seeker.sums)
    cdef Py_ssize_t slot, first
    if seeker.n_waiting == 0:
        return
    for slot in range(1, seeker.n_waiting):
        best_shared = better(side, best_shared, load_f(seeker.sums + slot * LANES))
    seeker.is_measured = False
    if Side is Nearest and seeker.rank > 1:
        rank_waiting(metric, scan, seeker, best_shared)
    else:
        first = improve_in_groups(metric, side, scan, seeker, best_shared, seeker.first, 4)
        first = improve_in_groups(metric, side, scan, seeker, best_shared, first, 2)
        improve_in_groups(metric, side, scan, seeker, best_shared, first, 1)
    seeker.n_waiting, seeker.n_tested = 0, seeker.n_tested + seeker.n_waiting
    set_live_limit(metric, side, scan, seeker)
