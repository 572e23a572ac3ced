# The k nearest rows of each query, as sorted vectors of sums. Float32 keeps one more: where that one lies
# clearly beyond the k-th, there is no tie, and nothing is left to confirm.

cdef inline void insert_roughly(float* ranked, Py_ssize_t length, F32x16 total) noexcept nogil:
    cdef F32x16 here
    cdef Py_ssize_t i
    for i in range(length):
        here = load_f(ranked + i * LANES)
        store_f(min_f(here, total), ranked + i * LANES)
        total = max_f(here, total)


cdef inline void insert_exactly(double* ranked, Py_ssize_t length, F64x16 total) noexcept nogil:
    cdef F64x16 here
    cdef Py_ssize_t i
    if at_most_d(load_d(ranked + (length - 1) * LANES), total) == EVERY_LANE:  # as after a tie
        return
    for i in range(length):
        here = load_d(ranked + i * LANES)
        store_d(min_d(here, total), ranked + i * LANES)
        total = max_d(here, total)


cdef inline Py_ssize_t list_rivals(
    Metric* metric, const Scan* scan, const Seeker* seeker, Py_ssize_t candidate, bint capped, int* slots
) noexcept nogil:
    """The waiting rows that may enter its list. `capped` is a constant."""
    cdef F32x16 queries = added_queries(scan, candidate), best = load_f(seeker.best + candidate * LANES)
    cdef F32x16 total, greatest = greatest_term(scan, candidate)
    cdef Py_ssize_t slot, n_rivals = 0
    for slot in range(seeker.n_waiting):
        total = sub_f(queries, splat_f(seeker.rows[slot][candidate]))
        total = with_candidate(metric, load_f(seeker.sums + slot * LANES), total, capped, greatest)
        slots[n_rivals] = <int>slot
        n_rivals += at_most_f(best, total) != EVERY_LANE
    return n_rivals


cdef inline void enter(
    Metric* metric, const Scan* scan, Seeker* seeker, Py_ssize_t candidate, Py_ssize_t slot, F32x16 barrier
) noexcept nogil:
    """`barrier` is infinite in a lane that it must not enter, and else 0."""
    cdef Py_ssize_t rank = seeker.rank
    cdef F32x16 total
    cdef F64x16 exact
    if seeker.confirmed:
        exact = load_d(seeker.exact_sums + slot * LANES)
        exact = max_d(exact_total(metric, scan, exact, seeker.exact_rows[slot], candidate), widen(barrier))
        insert_exactly(seeker.exact_ranked + candidate * rank * LANES, rank, exact)
    else:
        total = rough_total(
            metric, scan, load_f(seeker.sums + slot * LANES), seeker.rows[slot][candidate], candidate
        )
        insert_roughly(seeker.ranked + candidate * (rank + 1) * LANES, rank + 1, max_f(total, barrier))


cdef void enter_merged(
    Metric* metric, const Scan* scan, Seeker* seeker, Py_ssize_t slot
) noexcept nogil:
    """In a tree alone: once for each row that it stands for, but for the query itself."""
    cdef Py_ssize_t copy, place = place_of(scan, seeker.rows[slot])
    cdef float barrier[LANES]
    for copy in range(min(<Py_ssize_t>scan.weights[place], seeker.rank + 2)):
        store_f(splat_f(0), barrier)
        if copy == 0 and scan.own_rows and place // LANES == scan.block:
            barrier[place % LANES] = INFINITY
        enter(metric, scan, seeker, 0, slot, load_f(barrier))


cdef void rank_waiting(Metric* metric, const Scan* scan, Seeker* seeker, F32x16 best_shared) noexcept nogil:
    cdef int slots[MOST_WAITING + LANES]
    cdef Py_ssize_t candidate, i, n_rivals, rank = seeker.rank
    for candidate in range(seeker.first, seeker.stop):
        if not beats(<Nearest*>NULL, best_shared, load_f(seeker.to_beat + candidate * LANES)):
            continue
        if scan.caps[scan.n_shared + candidate]:
            n_rivals = list_rivals(metric, scan, seeker, candidate, True, slots)
        else:
            n_rivals = list_rivals(metric, scan, seeker, candidate, False, slots)
        if n_rivals and seeker.confirmed and not seeker.is_measured:
            measure_waiting(metric, scan, seeker)
        for i in range(n_rivals):
            if scan.alone:
                enter_merged(metric, scan, seeker, slots[i])
            else:
                enter(metric, scan, seeker, candidate, slots[i], splat_f(0))
        if not seeker.confirmed:
            i = (candidate * (rank + 1) + rank) * LANES
            store_f(load_f(seeker.ranked + i), seeker.best + candidate * LANES)
        elif n_rivals:
            i = (candidate * rank + rank - 1) * LANES
            keep_confirmed(metric, <Nearest*>NULL, scan, seeker, candidate, load_d(seeker.exact_ranked + i))


cdef void clear_ranked(Seeker* seeker) noexcept nogil:
    cdef Py_ssize_t i, length = seeker.rank + (seeker.confirmed == NULL)
    for i in range(seeker.first * length, seeker.stop * length if seeker.rank > 1 else 0):
        if seeker.confirmed:
            store_d(splat_d(INFINITY), seeker.exact_ranked + i * LANES)
        else:
            store_f(splat_f(INFINITY), seeker.ranked + i * LANES)
