# A query's farthest row is nearly always one of the few far from the center, so those are tried first.

cdef struct Outer:  # the arrays of `OuterRows`
    const double* center
    const double* exact
    const double* sums
    Py_ssize_t n_blocks


cdef inline bint is_settled(
    Metric* metric, F64x16 farthest, F64x16 to_corner, F64x16 to_center, double outer_sum
) noexcept nogil:
    """Whether no row that is within `outer_sum` of the center can be farther."""
    cdef F64x16 by_center = add_d(to_center, splat_d(distance_from_sum(metric, outer_sum)))
    # The triangle inequality holds only up to rounding and underflow.
    by_center = add_d(mul_d(by_center, splat_d(1 + 1e-9)), splat_d(1e-150))
    return at_most_d(min_d(to_corner, sum_of(metric, by_center)), farthest) == EVERY_LANE


cdef bint search_outer_rows(
    Metric* metric, const Scan* scan, const Outer* outer, Py_ssize_t candidate, F64x16 to_center,
    F64x16 to_corner, double* best,
) noexcept nogil:
    """Go from the outside in, until no row nearer the center can be farther. False if that never comes."""
    cdef double sums[LANES * LANES]
    cdef Py_ssize_t block, column = scan.n_shared + candidate
    cdef double cap = scan.caps[column]
    cdef F64x16 queries = query_values(scan, column), farthest = splat_d(0)
    cdef const double* outer_sums = outer.sums + candidate * (outer.n_blocks + 1)
    cdef const double* rows
    to_center = extend(metric, to_center, sub_d(queries, splat_d(outer.center[column])), cap)
    to_center = distance_of(metric, to_center)
    to_corner = join(metric, to_corner, greatest_term(metric, queries, box_of(scan, scan.root, column), cap))
    for block in range(outer.n_blocks):
        rows = outer.exact + (candidate * outer.n_blocks + block) * (scan.n_shared + 1) * LANES
        exact_shared_sums(metric, scan, rows, sums)
        rows += scan.n_shared * LANES
        farthest = max_d(farthest, best_in_block(metric, <Farthest*>NULL, sums, queries, rows, cap))
        store_d(farthest, best)
        if is_settled(metric, farthest, to_corner, to_center, outer_sums[block + 1]):
            return True
        if block == 1 and not is_settled(metric, farthest, to_corner, to_center, outer_sums[outer.n_blocks]):
            break  # the outer rows will not settle it, and have given the tree search a good start
    return False


cdef void find_farthest(
    Metric* metric, const Scan* scan, const Outer* outer, double* best, int* stack
) noexcept nogil:
    cdef F64x16 to_corner = box_bound(metric, scan, scan.root, HIGH)
    cdef F64x16 difference, to_center = splat_d(0)
    cdef Py_ssize_t i, n_open = 0
    for i in range(scan.n_shared):
        difference = sub_d(query_values(scan, i), splat_d(outer.center[i]))
        to_center = extend(metric, to_center, difference, scan.caps[i])
    for i in range(scan.n_candidates):
        stack[n_open] = <int>i
        n_open += not search_outer_rows(metric, scan, outer, i, to_center, to_corner, best + i * LANES)
    search_tree(metric, <Farthest*>NULL, scan, best, stack, n_open)
