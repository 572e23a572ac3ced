# Each query's exact sum to its nearest or its farthest other row, for all candidates in one descent.
# A candidate stays *open* in a node while the node's box could better the result of some lane.

ctypedef struct Nearest:
    char unused

ctypedef struct Farthest:
    char unused

ctypedef fused Side:
    Nearest
    Farthest


cdef inline Doubles better(Side* side, Doubles a, Doubles b) noexcept nogil:
    if Side is Nearest:
        return min_d(a, b)
    else:
        return max_d(a, b)


cdef inline Doubles shared_bound(Metric* metric, Side* side, const Scan* scan, Node node) noexcept nogil:
    if Side is Nearest:
        return least_shared_sum(metric, scan, node)
    else:
        return greatest_shared_sum(metric, scan, node)


cdef inline Py_ssize_t keep_open(
    Metric* metric, Side* side, const Scan* scan, Node node, Doubles bound, const double* best,
    const int* candidates, Py_ssize_t n_candidates, int* still_open,
) noexcept nogil:
    cdef Py_ssize_t i, column, n_open = 0
    cdef int candidate
    cdef Doubles term, so_far
    for i in range(n_candidates):
        candidate = candidates[i]
        column = scan.n_shared + candidate
        so_far = load_d(best + candidate * LANES)
        still_open[n_open] = candidate
        if Side is Nearest:
            term = least_term(
                metric, query_values(scan, column), box_of(scan, node, column), scan.caps[column]
            )
            n_open += at_most_d(so_far, join(metric, bound, term)) != EVERY_LANE
        else:
            term = greatest_term(
                metric, query_values(scan, column), box_of(scan, node, column), scan.caps[column]
            )
            n_open += at_most_d(join(metric, bound, term), so_far) != EVERY_LANE
    return n_open


cdef inline Doubles rough_bound(
    Metric* metric, Side* side, const Scan* scan, Py_ssize_t block
) noexcept nogil:
    """Bound the shared sums by the block's own rows, which is far tighter than its box."""
    cdef float sums[LANES * LANES]
    cdef Py_ssize_t row
    rough_shared_sums(metric, scan, block, sums)
    cdef Floats extreme = load_f(sums)
    for row in range(1, LANES):
        if Side is Nearest:
            extreme = min_f(extreme, load_f(sums + row * LANES))
        else:
            extreme = max_f(extreme, load_f(sums + row * LANES))
    cdef Doubles distance = distance_of(metric, widen(extreme))
    cdef Doubles error = rough_error(metric, scan, load_d(scan.magnitude), distance)
    if Side is Nearest:
        return sum_of(metric, sub_d(distance, error))
    else:
        return sum_of(metric, add_d(distance, error))


cdef inline Doubles best_in_block(
    Metric* metric, Side* side, const double* sums, Doubles queries, const double* rows, double cap
) noexcept nogil:
    cdef Doubles best = extend(metric, load_d(sums), sub_d(queries, splat_d(rows[0])), cap)
    cdef Doubles difference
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
    cdef Doubles queries, found
    cdef double* so_far
    exact_sums(metric, scan.queries, rows, scan.caps, scan.n_shared, sums)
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


cdef inline double lane_total(Doubles values) noexcept nogil:
    cdef double lanes[LANES]
    cdef Py_ssize_t i
    store_d(values, lanes)
    for i in range(LANES // 4):
        lanes[i] = (lanes[i] + lanes[i + 4]) + (lanes[i + 8] + lanes[i + 12])
    return (lanes[0] + lanes[1]) + (lanes[2] + lanes[3])


cdef void descend(
    Metric* metric, Side* side, const Scan* scan, Node node, const double* bound, double* best,
    int* candidates, Py_ssize_t n_candidates,
) noexcept nogil:
    """`candidates` is a stack: each level writes its open ones after those of its parent."""
    cdef int* still_open = candidates + n_candidates
    cdef Py_ssize_t n_open = keep_open(
        metric, side, scan, node, load_d(bound), best, candidates, n_candidates, still_open
    )
    if n_open == 0:
        return
    cdef Doubles tight
    if node.n_blocks == 1:
        tight = rough_bound(metric, side, scan, node.first_block)
        n_open = keep_open(metric, side, scan, node, tight, best, still_open, n_open, still_open)
        if n_open:
            search_block(metric, side, scan, node.first_block, best, still_open, n_open)
        return

    cdef Node children[2]
    cdef double bounds[2][LANES]
    cdef Py_ssize_t first
    children[0], children[1] = left_child(node), right_child(node)
    if node.n_blocks <= scan.leaf_blocks:
        descend(metric, side, scan, children[0], bound, best, still_open, n_open)
        descend(metric, side, scan, children[1], bound, best, still_open, n_open)
        return
    store_d(shared_bound(metric, side, scan, children[0]), bounds[0])
    store_d(shared_bound(metric, side, scan, children[1]), bounds[1])
    cdef double right_minus_left = lane_total(sub_d(load_d(bounds[1]), load_d(bounds[0])))
    if Side is Nearest:
        first = right_minus_left < 0
    else:
        first = right_minus_left > 0
    descend(metric, side, scan, children[first], bounds[first], best, still_open, n_open)
    descend(metric, side, scan, children[1 - first], bounds[1 - first], best, still_open, n_open)


cdef void search_tree(
    Metric* metric, Side* side, const Scan* scan, double* best, int* stack, Py_ssize_t n_open
) noexcept nogil:
    """Finish the candidates on the stack, and turn best[candidate][lane] from sums into distances."""
    cdef double bound[LANES]
    cdef Py_ssize_t i
    store_d(shared_bound(metric, side, scan, scan.root), bound)
    descend(metric, side, scan, scan.root, bound, best, stack, n_open)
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


cdef struct Outer:  # the arrays of `OuterRows`
    const double* center
    const double* exact
    const double* sums
    Py_ssize_t n_blocks


cdef bint search_outer_rows(
    Metric* metric, const Scan* scan, const Outer* outer, Py_ssize_t candidate, Doubles to_center,
    Doubles to_corner, double* best,
) noexcept nogil:
    """Go from the outside in, until no row nearer the center can be farther away. False if they ran out."""
    cdef double sums[LANES * LANES]
    cdef Py_ssize_t block, column = scan.n_shared + candidate
    cdef double cap = scan.caps[column]
    cdef Doubles queries = query_values(scan, column), farthest = splat_d(0), by_center
    cdef const double* rows
    to_center = distance_of(metric, extend(metric, to_center, sub_d(queries, splat_d(outer.center[column])), cap))
    to_corner = join(metric, to_corner, greatest_term(metric, queries, box_of(scan, scan.root, column), cap))
    for block in range(outer.n_blocks + 1):
        store_d(farthest, best)
        by_center = splat_d(distance_from_sum(metric, outer.sums[candidate * (outer.n_blocks + 1) + block]))
        # The triangle inequality holds only up to rounding and underflow.
        by_center = add_d(mul_d(add_d(to_center, by_center), splat_d(1 + 1e-9)), splat_d(1e-150))
        if at_most_d(min_d(to_corner, sum_of(metric, by_center)), farthest) == EVERY_LANE:
            return True
        if block < outer.n_blocks:
            rows = outer.exact + (candidate * outer.n_blocks + block) * (scan.n_shared + 1) * LANES
            exact_sums(metric, scan.queries, rows, scan.caps, scan.n_shared, sums)
            rows += scan.n_shared * LANES
            farthest = max_d(farthest, best_in_block(metric, <Farthest*>NULL, sums, queries, rows, cap))
    return False


cdef void find_farthest(
    Metric* metric, const Scan* scan, const Outer* outer, double* best, int* stack
) noexcept nogil:
    cdef Doubles to_corner = greatest_shared_sum(metric, scan, scan.root)
    cdef Doubles to_center = splat_d(0)
    cdef Py_ssize_t i, n_open = 0
    for i in range(scan.n_shared):
        to_center = extend(metric, to_center, sub_d(query_values(scan, i), splat_d(outer.center[i])), scan.caps[i])
    for i in range(scan.n_candidates):
        stack[n_open] = <int>i
        n_open += not search_outer_rows(metric, scan, outer, i, to_center, to_corner, best + i * LANES)
    search_tree(metric, <Farthest*>NULL, scan, best, stack, n_open)
