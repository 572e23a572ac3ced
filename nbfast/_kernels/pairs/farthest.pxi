# A query's farthest row is far from the center on the shared columns, or lies in a tail of the candidate.

cdef struct Outer:  # the arrays of `OuterRows`
    const float* center
    const float* reaches
    const float* blocks
    const int* places
    const int* tail_ends


cdef inline void search_outer_block(
    Metric* metric, const Scan* scan, Seeker* seeker, const Outer* outer, Py_ssize_t block
) noexcept nogil:
    cdef float sums[LANES * LANES]
    cdef Range ends = shared_sums(metric, scan, outer.blocks + block * scan.n_shared * LANES, NULL, sums)
    offer(metric, <Farthest*>NULL, scan, seeker, sums, ends.high, 0, outer.places + block * LANES)


cdef void search_tails(Metric* metric, const Scan* scan, Seeker* seeker, const Outer* outer) noexcept nogil:
    """Their values lie past `inner_ends`, so all their rows are live."""
    cdef Py_ssize_t candidate, block, i
    for candidate in range(seeker.first, seeker.stop):
        for block in range(outer.tail_ends[candidate], outer.tail_ends[candidate + 1]):
            shared_sums(metric, scan, outer.blocks + block * scan.n_shared * LANES, NULL, seeker.sums)
            for i in range(LANES):
                seeker.rows[i] = added_values(scan, outer.places[block * LANES + i])
            seeker.n_waiting, seeker.is_measured = LANES, False
            improve(metric, <Farthest*>NULL, scan, seeker, candidate, 1, False)
    seeker.n_waiting = seeker.n_tested = 0


cdef inline bint can_beat(
    Metric* metric, const Scan* scan, const Seeker* seeker, F32x16 to_center, F32x16 to_corner, float reach
) noexcept nogil:
    """Whether a row within this reach of the center can be live. The triangle inequality needs some slack."""
    cdef float margin = 1 + 2 * relative_slack(scan.n_shared)
    cdef F32x16 distance = mul_f(add_f(to_center, splat_f(reach)), splat_f(margin))
    return beats(<Farthest*>NULL, min_f(rough_sum(metric, distance), to_corner), load_f(seeker.live_limit))


cdef void find_farthest(Metric* metric, const Scan* scan, Seeker* seeker, const Outer* outer) noexcept nogil:
    cdef F32x16 to_corner = box_bound(metric, scan, scan.root, HIGH)
    cdef F32x16 difference, to_center = splat_f(0)
    cdef Py_ssize_t i, block, n_blocks = outer.tail_ends[0]
    for i in range(scan.n_shared):
        difference = sub_f(load_f(scan.queries + i * LANES), splat_f(outer.center[i]))
        to_center = extend_roughly(metric, to_center, difference, scan.caps[i] != 0, scan.caps[i])
    to_center = rough_distance(metric, to_center)
    search_tails(metric, scan, seeker, outer)
    set_live_limit(metric, <Farthest*>NULL, scan, seeker)
    for block in range(n_blocks + 1):
        if not can_beat(metric, scan, seeker, to_center, to_corner, outer.reaches[block]):
            break
        if block == n_blocks or block == 3 and can_beat(
            metric, scan, seeker, to_center, to_corner, outer.reaches[n_blocks]
        ):
            # The outer rows will not settle it, but have given the search of the tree a good start.
            descend(metric, <Farthest*>NULL, scan, seeker, scan.root)
            break
        search_outer_block(metric, scan, seeker, outer, block)
    test_waiting(metric, <Farthest*>NULL, scan, seeker)
