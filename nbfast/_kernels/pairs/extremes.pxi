# The walk through the tree that offers a `Seeker` its live rows.

cdef inline void offer(
    Metric* metric, Side* side, const Scan* scan, Seeker* seeker, const float* sums, F32x16 best_sum,
    Py_ssize_t block, const int* places,
) noexcept nogil:
    """Sixteen rows: those of a block, or else those at these places."""
    if not beats(side, best_sum, load_f(seeker.live_limit)):
        return
    if scan.alone and not seeker.confirmed and (Side is Farthest or seeker.rank == 1):
        store_f(better(side, best_sum, load_f(seeker.best)), seeker.best)
        store_f(load_f(seeker.best), seeker.live_limit)
        return
    # In locals, since the compiler must assume that a vector store changes `seeker`.
    cdef float limit[LANES]
    cdef float* waiting = seeker.sums
    cdef Py_ssize_t i, slot = seeker.n_waiting
    store_f(load_f(seeker.live_limit), limit)
    for i in range(LANES):
        # Every row is written and only a live one kept: a branch here would be mispredicted.
        seeker.rows[slot] = added_values(scan, places[i] if places else block * LANES + i)
        store_f(load_f(sums + i * LANES), waiting + slot * LANES)
        slot += beats(side, load_f(sums + i * LANES), load_f(limit))
    seeker.n_waiting = slot
    if seeker.n_waiting >= min(<Py_ssize_t>MOST_WAITING, seeker.n_tested):  # the first few tighten the most
        test_waiting(metric, side, scan, seeker)


cdef inline F32x16 bar_own_class(
    const Scan* scan, const int* labels, Py_ssize_t block, float* sums
) noexcept nogil:
    """Gives the least sums that are left."""
    cdef const int* own = labels + scan.block * LANES
    cdef F32x16 least = splat_f(INFINITY)
    cdef Py_ssize_t row, lane
    cdef int label
    for row in range(LANES):
        label = labels[block * LANES + min(row, rows_in(scan, block) - 1)]
        for lane in range(LANES):
            sums[row * LANES + lane] = INFINITY if own[lane] == label else sums[row * LANES + lane]
        least = min_f(least, load_f(sums + row * LANES))
    return least


cdef inline F32x16 search_block(
    Metric* metric, Side* side, const Scan* scan, Seeker* seeker, Py_ssize_t block
) noexcept nogil:
    """Gives the block's least or greatest shared sum."""
    cdef float sums[LANES * LANES]
    cdef Py_ssize_t row, slot = block_slot(scan, block)
    cdef int end = LOW if Side is Nearest else HIGH
    cdef bint is_own = scan.own_rows and block == scan.block
    if is_known(scan, slot, end) and not beats(side, known_bound(scan, slot, end), load_f(seeker.live_limit)):
        return known_bound(scan, slot, end)
    cdef Range ends = shared_sums(metric, scan, block_rows(scan, block), NULL, sums)
    if Side is Nearest and seeker.labels:
        ends.low = bar_own_class(scan, seeker.labels, block, sums)
    remember(scan, slot, LOW, ends.low)
    remember(scan, slot, HIGH, ends.high)
    # A row is not its own nearest, and nor are the copies that pad the last block. On the far side they do no
    # harm, as no row is farther from itself than from another.
    if Side is Nearest and (is_own or (seeker.rank > 1 and rows_in(scan, block) < LANES)):
        ends.low = splat_f(INFINITY)
        for row in range(LANES):
            if row >= rows_in(scan, block):
                store_f(splat_f(INFINITY), sums + row * LANES)
            elif is_own and scan.weights[block * LANES + row] == 1:
                sums[row * LANES + row] = INFINITY
            ends.low = min_f(ends.low, load_f(sums + row * LANES))
    offer(metric, side, scan, seeker, sums, ends.low if Side is Nearest else ends.high, block, NULL)
    return known_bound(scan, slot, end)


cdef inline float lane_total(F32x16 values) noexcept nogil:
    cdef float lanes[LANES]
    cdef Py_ssize_t i
    store_f(values, lanes)
    for i in range(LANES // 4):
        lanes[i] = (lanes[i] + lanes[i + 4]) + (lanes[i + 8] + lanes[i + 12])
    return (lanes[0] + lanes[1]) + (lanes[2] + lanes[3])


cdef void descend(Metric* metric, Side* side, const Scan* scan, Seeker* seeker, Node node) noexcept nogil:
    """Search a node, and remember a bound on its sums."""
    cdef Node children[2]
    cdef F32x16 bounds[2]
    cdef F32x16 bound = splat_f(INFINITY if Side is Nearest else 0)
    cdef Py_ssize_t i, first
    cdef int end = LOW if Side is Nearest else HIGH
    if node.n_blocks <= 2 * scan.leaf_blocks:
        for i in range(node.first_block, node.first_block + node.n_blocks):
            bound = better(side, bound, search_block(metric, side, scan, seeker, i))
        remember(scan, node.index, end, bound)
        return
    children[0], children[1] = left_child(node), right_child(node)
    for i in range(2):
        bounds[i] = remember(scan, children[i].index, end, best_bound(metric, scan, children[i], end))
    # The more promising child goes first, and leaves less to do in the other.
    cdef float right_minus_left = lane_total(sub_f(bounds[1], bounds[0]))
    first = right_minus_left < 0 if Side is Nearest else right_minus_left > 0
    for i in range(2):
        if beats(side, bounds[first ^ i], load_f(seeker.live_limit)):
            descend(metric, side, scan, seeker, children[first ^ i])
        bound = better(side, bound, known_bound(scan, children[first ^ i].index, end))
    remember(scan, node.index, end, bound)


cdef void find_nearest(Metric* metric, const Scan* scan, Seeker* seeker) noexcept nogil:
    seeker.n_tested = 0
    clear_ranked(seeker)
    set_live_limit(metric, <Nearest*>NULL, scan, seeker)
    descend(metric, <Nearest*>NULL, scan, seeker, scan.root)
    test_waiting(metric, <Nearest*>NULL, scan, seeker)
