# One block of queries against a tree of rows: what the searches for extremes and for neighbors share.
# The leading columns are *shared*, and each later one is a *candidate* that extends their sum.

# Float32's unit roundoff, and a quarter more for the second-order terms.
cdef double ROUNDOFF = 1.25 * 2.0 ** -24
# More than underflow can take from a float32 distance.
cdef double UNDERFLOW = 1e-15

cdef struct Scan:
    Py_ssize_t n_rows, n_columns, n_shared, n_candidates
    Py_ssize_t leaf_blocks  # a node this small is read whole
    Node root
    const double* caps  # [column]
    bint shared_capped  # whether any shared column has a cap
    const double* exact  # [block][column][lane]
    const float* rough  # [row][column]
    const double* boxes  # [node][column][field]
    double absolute_error, relative_error

    const double* queries  # [column][lane]
    float* rough_queries  # [column][lane]
    Py_ssize_t own_block  # where the queries stand among the rows, or -1
    double magnitude[LANES]  # the queries' sums against the origin, over the shared columns

    # The least and the greatest float32 sum to each block read so far, so that no search reads it twice.
    int turn  # counts the blocks of queries
    int* turn_read  # [block]
    float* rough_ranges  # [block][LOW or HIGH][lane]


cdef Scan start_scan(tree, Scratch scratch) except *:
    cdef const double[::1] caps = tree.caps
    cdef const double[:, :, ::1] exact = tree.exact
    cdef const float[:, ::1] rough = tree.rough
    cdef const double[:, :, ::1] boxes = tree.boxes
    cdef Scan scan
    scan.n_rows = len(tree.order)
    scan.n_columns = caps.shape[0]
    scan.n_shared = tree.n_shared
    scan.n_candidates = scan.n_columns - scan.n_shared
    # The more columns, the less a box rules out and the more it costs to test.
    scan.leaf_blocks = min(2 + scan.n_shared // 4, 8)
    scan.root = Node(0, 0, exact.shape[0])
    scan.caps, scan.exact, scan.rough, scan.boxes = &caps[0], &exact[0, 0, 0], &rough[0, 0], &boxes[0, 0, 0]
    scan.shared_capped = any_capped(scan.caps, scan.n_shared)
    scan.absolute_error = UNDERFLOW if tree.fits_float32 else INFINITY
    scan.relative_error = (scan.n_shared + 7) * ROUNDOFF
    scan.rough_queries = <float*>scratch.take(scan.n_columns * LANES * sizeof(float))
    scan.turn, scan.own_block = 0, -1
    scan.turn_read = <int*>scratch.take_zeros(scan.root.n_blocks * sizeof(int))
    scan.rough_ranges = <float*>scratch.take(scan.root.n_blocks * 2 * LANES * sizeof(float))
    return scan


cdef void set_queries(Metric* metric, Scan* scan, const double* queries, Py_ssize_t own_block) noexcept nogil:
    cdef F64x16 magnitude = splat_d(0)
    cdef Py_ssize_t column, i
    scan.queries = queries
    scan.own_block = own_block
    scan.turn += 1
    for i in range(scan.n_columns * LANES):
        scan.rough_queries[i] = to_rough(queries[i])
    for column in range(scan.n_shared):
        magnitude = extend(metric, magnitude, query_values(scan, column), scan.caps[column])
    store_d(magnitude, scan.magnitude)


cdef inline F64x16 query_values(const Scan* scan, Py_ssize_t column) noexcept nogil:
    return load_d(scan.queries + column * LANES)


cdef inline const double* block_values(const Scan* scan, Py_ssize_t block) noexcept nogil:
    return scan.exact + block * scan.n_columns * LANES


cdef inline const double* box_of(const Scan* scan, Node node, Py_ssize_t column) noexcept nogil:
    return scan.boxes + (node.index * scan.n_columns + column) * BOX_FIELDS


cdef inline Py_ssize_t rows_in(const Scan* scan, Py_ssize_t block) noexcept nogil:
    return min(<Py_ssize_t>LANES, scan.n_rows - block * LANES)


cdef inline F64x16 rough_error(
    Metric* metric, const Scan* scan, F64x16 magnitude, F64x16 distance
) noexcept nogil:
    """How far a float32 distance near this one can lie from the float64 one.

    Rounding the inputs moves a difference d from a query value q by at most 2u(|q| + |d|), and each
    further operation adds u of the distance.
    """
    cdef F64x16 from_inputs = mul_d(distance_of(metric, magnitude), splat_d(2 * ROUNDOFF))
    cdef F64x16 from_operations = mul_d(distance, splat_d(scan.relative_error))
    return add_d(add_d(from_inputs, from_operations), splat_d(scan.absolute_error))


cdef void rough_shared_sums(
    Metric* metric, const Scan* scan, Py_ssize_t block, float* sums
) noexcept nogil:
    cdef const float* rows = scan.rough + block * LANES * scan.n_columns
    cdef Py_ssize_t line
    if scan.n_shared > 12 and block + 1 < scan.root.n_blocks:
        # With so many columns most blocks are read, and reading rows side by side defeats the hardware.
        for line in range(scan.n_columns):
            prefetch(rows + (scan.n_columns + line) * LANES)
    if scan.shared_capped:
        rough_sums(metric, scan.rough_queries, rows, scan.n_columns, scan.caps, scan.n_shared, sums)
    else:
        rough_sums(metric, scan.rough_queries, rows, scan.n_columns, NULL, scan.n_shared, sums)


cdef void exact_shared_sums(
    Metric* metric, const Scan* scan, const double* rows, double* sums
) noexcept nogil:
    if scan.shared_capped:
        exact_sums(metric, scan.queries, rows, scan.caps, scan.n_shared, sums)
    else:
        exact_sums(metric, scan.queries, rows, NULL, scan.n_shared, sums)


cdef inline F32x16 extreme_of(const float* sums, int end) noexcept nogil:
    """The LOW or the HIGH end of sums[row][lane], in each lane."""
    cdef F32x16 a, b, extreme = load_f(sums)
    cdef Py_ssize_t row
    for row in range(0, LANES, 2):
        a, b = load_f(sums + row * LANES), load_f(sums + (row + 1) * LANES)
        extreme = min_f(extreme, min_f(a, b)) if end == LOW else max_f(extreme, max_f(a, b))
    return extreme


cdef inline bint was_read(const Scan* scan, Py_ssize_t block) noexcept nogil:
    return scan.turn_read[block] == scan.turn


cdef inline F32x16 rough_extreme(Metric* metric, const Scan* scan, Py_ssize_t block, int end) noexcept nogil:
    """The LOW or the HIGH end of the shared float32 sums to a block's rows."""
    cdef float sums[LANES * LANES]
    cdef float* ends = scan.rough_ranges + block * 2 * LANES
    if not was_read(scan, block):
        scan.turn_read[block] = scan.turn
        rough_shared_sums(metric, scan, block, sums)
        store_f(extreme_of(sums, LOW), ends + LOW * LANES)
        store_f(extreme_of(sums, HIGH), ends + HIGH * LANES)
    return load_f(ends + end * LANES)


cdef inline F64x16 bound_sum(
    Metric* metric, const Scan* scan, Node node, int end, const double* caps
) noexcept nogil:
    cdef const double* box = box_of(scan, node, 0)
    cdef F64x16 term, total = splat_d(0)
    cdef Py_ssize_t column
    for column in range(scan.n_shared):
        if end == LOW:
            term = least_term(metric, query_values(scan, column), box, caps[column] if caps else 0)
        else:
            term = greatest_term(metric, query_values(scan, column), box, caps[column] if caps else 0)
        total = join(metric, total, term)
        box += BOX_FIELDS
    return total


cdef inline F64x16 box_bound(Metric* metric, const Scan* scan, Node node, int end) noexcept nogil:
    """The LOW or the HIGH bound that a node's box sets on the shared sums to its rows."""
    if scan.shared_capped:
        return bound_sum(metric, scan, node, end, scan.caps)
    return bound_sum(metric, scan, node, end, NULL)
