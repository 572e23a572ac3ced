# Each query's exact sum to its nearest or its farthest other row, for all candidates in one descent.
# A candidate stays *open* in a node while the node's box could better the result of some lane.

ctypedef struct Nearest:
    char unused

ctypedef struct Farthest:
    char unused

ctypedef fused Side:
    Nearest
    Farthest


cdef inline F64x16 better(Side* side, F64x16 a, F64x16 b) noexcept nogil:
    if Side is Nearest:
        return min_d(a, b)
    else:
        return max_d(a, b)


cdef inline F64x16 worse(Side* side, F64x16 a, F64x16 b) noexcept nogil:
    if Side is Nearest:
        return max_d(a, b)
    else:
        return min_d(a, b)


cdef inline F64x16 shared_bound(Metric* metric, Side* side, const Scan* scan, Node node) noexcept nogil:
    return box_bound(metric, scan, node, LOW if Side is Nearest else HIGH)


cdef inline bint beats(Side* side, F64x16 bound, F64x16 best) noexcept nogil:
    if Side is Nearest:
        return at_most_d(best, bound) != EVERY_LANE
    else:
        return at_most_d(bound, best) != EVERY_LANE


cdef struct Open:
    int* candidates  # on a stack, where the free part follows them
    Py_ssize_t n_candidates
    double to_beat[LANES]  # a shared sum that does not beat this helps none of them


cdef void narrow_down(
    Metric* metric, Side* side, const Scan* scan, Node node, const double* bound, const double* best,
    const Open* before, Open* after,
) noexcept nogil:
    cdef const int* candidates = before.candidates
    cdef int* still_open = before.candidates + before.n_candidates
    cdef const double* boxes = box_of(scan, node, scan.n_shared)
    cdef const double* queries = scan.queries + scan.n_shared * LANES
    cdef const double* caps = scan.caps + scan.n_shared
    cdef F64x16 shared = load_d(bound)
    cdef F64x16 to_beat = splat_d(0 if Side is Nearest else INFINITY)
    cdef F64x16 values, term, so_far
    cdef Py_ssize_t i, candidate, n_open = 0
    for i in range(before.n_candidates):
        candidate = candidates[i]
        values, so_far = load_d(queries + candidate * LANES), load_d(best + candidate * LANES)
        if Side is Nearest:
            term = least_term(metric, values, boxes + candidate * BOX_FIELDS, caps[candidate])
            to_beat = max_d(to_beat, room_before(metric, mul_d(so_far, splat_d(1 + 4 * DBL_EPSILON)), term))
        else:
            term = greatest_term(metric, values, boxes + candidate * BOX_FIELDS, caps[candidate])
            to_beat = min_d(to_beat, sub_d(mul_d(so_far, splat_d(1 - 4 * DBL_EPSILON)), term))
        still_open[n_open] = <int>candidate
        n_open += beats(side, join(metric, shared, term), so_far)
    after.candidates, after.n_candidates = still_open, n_open
    store_d(to_beat, after.to_beat)


cdef inline F64x16 rough_bound(
    Metric* metric, Side* side, const Scan* scan, Py_ssize_t block
) noexcept nogil:
    """Bound the shared sums by the block's own rows, which is far tighter than its box."""
    cdef F32x16 extreme = rough_extreme(metric, scan, block, LOW if Side is Nearest else HIGH)
    cdef F64x16 distance = distance_of(metric, widen(extreme))
    cdef F64x16 error = rough_error(metric, scan, load_d(scan.magnitude), distance)
    return sum_of(metric, sub_d(distance, error) if Side is Nearest else add_d(distance, error))


cdef inline F64x16 best_in_block(
    Metric* metric, Side* side, const double* sums, F64x16 queries, const double* rows, double cap
) noexcept nogil:
    cdef F64x16 best = extend(metric, load_d(sums), sub_d(queries, splat_d(rows[0])), cap)
    cdef F64x16 difference
    cdef Py_ssize_t row
    for row in range(1, LANES):
        difference = sub_d(queries, splat_d(rows[row]))
        best = better(side, best, extend(metric, load_d(sums + row * LANES), difference, cap))
    return best


cdef void search_block(
    Metric* metric, Side* side, const Scan* scan, Py_ssize_t block, double* best, const int* candidates,
    Py_ssize_t n_candidates,
) noexcept nogil:
    cdef double sums[LANES * LANES]
    cdef const double* rows = block_values(scan, block)
    cdef Py_ssize_t i, row, column
    cdef F64x16 queries, found
    cdef double* so_far
    exact_shared_sums(metric, scan, rows, sums)
    if Side is Nearest:
        # Neither a row itself nor the copies that pad the last block are other rows. No row is farther
        # from itself than from another, so they do no harm on the far side.
        for row in range(rows_in(scan, block), LANES):
            store_d(splat_d(INFINITY), sums + row * LANES)
        if block == scan.own_block:
            for row in range(LANES):
                sums[row * LANES + row] = INFINITY
    for i in range(n_candidates):
        column = scan.n_shared + candidates[i]
        queries = query_values(scan, column)
        found = best_in_block(metric, side, sums, queries, rows + column * LANES, scan.caps[column])
        so_far = best + candidates[i] * LANES
        store_d(better(side, load_d(so_far), found), so_far)


cdef inline double lane_total(F64x16 values) noexcept nogil:
    cdef double lanes[LANES]
    cdef Py_ssize_t i
    store_d(values, lanes)
    for i in range(LANES // 4):
        lanes[i] = (lanes[i] + lanes[i + 4]) + (lanes[i + 8] + lanes[i + 12])
    return (lanes[0] + lanes[1]) + (lanes[2] + lanes[3])


cdef void descend(
    Metric* metric, Side* side, const Scan* scan, Node node, const double* bound, double* best,
    const Open* still_open,
) noexcept nogil:
    cdef Open narrowed
    cdef double bounds[2][LANES]
    cdef Py_ssize_t first
    if not beats(side, load_d(bound), load_d(still_open.to_beat)):
        return
    if node.n_blocks == 1:
        store_d(worse(side, load_d(bound), rough_bound(metric, side, scan, node.first_block)), bounds[0])
        if beats(side, load_d(bounds[0]), load_d(still_open.to_beat)):
            narrow_down(metric, side, scan, node, bounds[0], best, still_open, &narrowed)
            if narrowed.n_candidates:
                search_block(
                    metric, side, scan, node.first_block, best, narrowed.candidates, narrowed.n_candidates
                )
        return
    # In a small node, testing many candidates costs more than it saves.
    if node.n_blocks > (8 if still_open.n_candidates > 4 else scan.leaf_blocks):
        narrow_down(metric, side, scan, node, bound, best, still_open, &narrowed)
        if narrowed.n_candidates == 0:
            return
        still_open = &narrowed

    cdef Node children[2]
    children[0], children[1] = left_child(node), right_child(node)
    if node.n_blocks <= scan.leaf_blocks:
        descend(metric, side, scan, children[0], bound, best, still_open)
        descend(metric, side, scan, children[1], bound, best, still_open)
        return
    store_d(shared_bound(metric, side, scan, children[0]), bounds[0])
    store_d(shared_bound(metric, side, scan, children[1]), bounds[1])
    # The more promising child goes first, and leaves less to do in the other.
    cdef double right_minus_left = lane_total(sub_d(load_d(bounds[1]), load_d(bounds[0])))
    first = right_minus_left < 0 if Side is Nearest else right_minus_left > 0
    descend(metric, side, scan, children[first], bounds[first], best, still_open)
    descend(metric, side, scan, children[1 - first], bounds[1 - first], best, still_open)


cdef void search_tree(
    Metric* metric, Side* side, const Scan* scan, double* best, int* stack, Py_ssize_t n_open
) noexcept nogil:
    """Finish the candidates on the stack, and turn best[candidate][lane] from sums into distances."""
    cdef double bound[LANES]
    cdef Py_ssize_t i
    cdef Open at_root
    at_root.candidates, at_root.n_candidates = stack, n_open
    store_d(splat_d(INFINITY if Side is Nearest else -INFINITY), at_root.to_beat)
    store_d(shared_bound(metric, side, scan, scan.root), bound)
    if n_open:
        descend(metric, side, scan, scan.root, bound, best, &at_root)
    for i in range(scan.n_candidates):
        store_d(distance_of(metric, load_d(best + i * LANES)), best + i * LANES)


cdef void find_nearest(Metric* metric, const Scan* scan, double* best, int* stack) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(scan.n_candidates):
        stack[i] = <int>i
        store_d(splat_d(INFINITY), best + i * LANES)
    if scan.own_block >= 0:
        search_block(metric, <Nearest*>NULL, scan, scan.own_block, best, stack, scan.n_candidates)
    search_tree(metric, <Nearest*>NULL, scan, best, stack, scan.n_candidates)
