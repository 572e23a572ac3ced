# Bounds on the shared sums to a node's rows: from its box, or from what a search has read of it.

cdef inline Py_ssize_t block_slot(const Scan* scan, Py_ssize_t block) noexcept nogil:
    return 2 * scan.root.n_blocks + block


cdef inline bint is_known(const Scan* scan, Py_ssize_t slot, int end) noexcept nogil:
    return scan.known_for[2 * slot + end] == scan.block + 1


cdef inline F32x16 known_bound(const Scan* scan, Py_ssize_t slot, int end) noexcept nogil:
    return load_f(scan.known + (2 * slot + end) * LANES)


cdef inline F32x16 remember(const Scan* scan, Py_ssize_t slot, int end, F32x16 bound) noexcept nogil:
    scan.known_for[2 * slot + end] = <int>scan.block + 1
    store_f(bound, scan.known + (2 * slot + end) * LANES)
    return bound


cdef inline F32x16 bound_sum(
    Metric* metric, const Scan* scan, Node node, int end, const float* caps
) noexcept nogil:
    """Rounding is monotonic, so this bounds the sums as float32 computes them."""
    cdef const float* box = scan.boxes + node.index * scan.n_shared * BOX_FIELDS
    cdef F32x16 values, gap, total = splat_f(0)
    cdef F32x16 low, high
    cdef Py_ssize_t i
    cdef float cap
    for i in range(scan.n_shared):
        values, low, high = load_f(scan.queries + i * LANES), splat_f(box[LOW]), splat_f(box[HIGH])
        cap = caps[i] if caps else 0
        if end == LOW:
            gap = max_f(splat_f(0), max_f(sub_f(low, values), sub_f(values, high)))
            total = extend_roughly(metric, total, gap, cap != 0, 1)
        else:
            gap = max_f(sub_f(values, low), sub_f(high, values))
            gap = max_f(splat_f(box[HAS_MISSING]), gap) if cap else gap
            total = extend_roughly(metric, total, gap, cap != 0, cap)
        box += BOX_FIELDS
    return total


cdef inline F32x16 box_bound(Metric* metric, const Scan* scan, Node node, int end) noexcept nogil:
    """The LOW or the HIGH bound that a node's box sets on the shared sums to its rows."""
    if scan.shared_capped:
        return bound_sum(metric, scan, node, end, scan.caps)
    return bound_sum(metric, scan, node, end, NULL)


cdef inline F32x16 best_bound(Metric* metric, const Scan* scan, Node node, int end) noexcept nogil:
    if is_known(scan, node.index, end):
        return known_bound(scan, node.index, end)
    return box_bound(metric, scan, node, end)
