# One block of queries against a tree of rows: what the searches for extremes and for neighbors share.
# Each *candidate* column extends the sum over the *shared* ones. A tree *alone* has one candidate, of zeros.

cdef struct Scan:
    Py_ssize_t n_rows, n_shared, n_candidates
    Py_ssize_t leaf_blocks  # a node this small is read whole
    Node root
    bint alone
    const Py_ssize_t* candidates  # their columns in the table
    const float* caps  # [shared column, then candidate]
    bint shared_capped  # whether any shared column has a cap
    const float* shared  # [block][shared column][row]
    const float* added  # [place][candidate]
    const int* weights  # [place]: how many equal rows it stands for
    const float* boxes  # [node][shared column][field]
    const double* spans  # [column of the table]
    double unit
    float least_slack
    Exact exact, exact_queries

    const float* all_queries  # [block][shared column][lane]
    bint own_rows  # whether the queries are the tree's rows
    Py_ssize_t block  # of the queries
    const float* queries  # [shared column][lane]
    float* added_queries  # [candidate][lane]
    float shared_slack[LANES]
    float shared_gaps[LANES]  # the queries' sums to themselves
    double* exact_added  # [candidate][lane]; read only when needed
    char* is_read  # [candidate, and then the shared columns]

    # What the searches for extremes have learnt of the sums to a node's rows; see `boxes.pxi`.
    int* known_for  # [slot][LOW or HIGH]: 1 + the block of queries
    float* known  # [slot][LOW or HIGH][lane]; the nodes' slots come before the blocks'


cdef struct Range:
    F32x16 low, high


cdef Scan start_scan(index, known, queries, Scratch scratch) except *:
    tree = index.tree
    cdef const int[::1] weights = index.weights
    cdef const double[::1] spans = tree.points.spans
    cdef int[::1] known_for = known[0]
    cdef float[::1] known_bounds = known[1]
    cdef const float[::1] caps = tree.caps
    cdef const Py_ssize_t[::1] candidates = tree.candidates
    cdef const float[:, :, ::1] shared = tree.blocks, boxes = tree.boxes
    cdef const float[:, :, ::1] all_queries = (queries or tree).blocks
    cdef const float[:, ::1] added = tree.added
    cdef Scan scan
    scan.n_rows, scan.n_shared, scan.n_candidates = len(tree.order), shared.shape[1], added.shape[1]
    # The more columns, the less a box rules out and the more it costs to test.
    scan.leaf_blocks = min(5 + scan.n_shared * scan.n_shared // 32, 32)
    scan.root, scan.alone, scan.candidates = Node(0, 0, shared.shape[0]), tree.alone, &candidates[0]
    scan.caps, scan.shared_capped = &caps[0], any_capped(&caps[0], scan.n_shared)
    scan.shared, scan.added, scan.boxes = &shared[0, 0, 0], &added[0, 0], &boxes[0, 0, 0]
    scan.weights, scan.unit, scan.least_slack = &weights[0], tree.points.unit, least_slack(tree.points)
    scan.spans = &spans[0]
    scan.exact = start_exact(tree, tree.shared, scratch)
    scan.exact_queries = scan.exact
    if queries:
        scan.exact_queries = start_exact(queries, tree.shared, scratch)
    scan.exact_added = <double*>scratch.take(scan.n_candidates * LANES * sizeof(double))
    scan.is_read = <char*>scratch.take(scan.n_candidates + 1)
    scan.all_queries, scan.own_rows, scan.block = &all_queries[0, 0, 0], queries is None, -1
    scan.added_queries = <float*>scratch.take_zeros(scan.n_candidates * LANES * sizeof(float))
    scan.known_for, scan.known = &known_for[0], &known_bounds[0]
    return scan


cdef void set_queries(Metric* metric, Scan* scan, Py_ssize_t block) noexcept nogil:
    cdef F32x16 values, magnitude = splat_f(0), gaps = splat_f(0)
    cdef Py_ssize_t i, lane
    scan.block = block
    memset(scan.is_read, False, scan.n_candidates + 1)
    scan.queries = scan.all_queries + block * scan.n_shared * LANES
    for lane in range(0 if scan.alone else LANES):
        for i in range(scan.n_candidates):
            scan.added_queries[i * LANES + lane] = added_values(scan, block * LANES + lane)[i]
    for i in range(scan.n_shared):
        values = load_f(scan.queries + i * LANES)
        magnitude = extend_roughly(metric, magnitude, values, scan.caps[i] != 0, scan.caps[i])
        gaps = extend_roughly(metric, gaps, sub_f(values, values), True, 1)
    store_f(gaps, scan.shared_gaps)
    magnitude = rough_distance(metric, magnitude)
    store_f(add_product_f(splat_f(scan.least_slack), magnitude, splat_f(2 * roundoff())), scan.shared_slack)


cdef void read_exact_queries(const Scan* scan, Py_ssize_t candidate) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(0 if scan.is_read[scan.n_candidates] else scan.n_shared):
        read_block(&scan.exact_queries, scan.exact.shared[i], scan.block, scan.exact.queries + i * LANES)
    if not (scan.alone or scan.is_read[candidate]):
        read_block(&scan.exact, scan.candidates[candidate], scan.block, scan.exact_added + candidate * LANES)
    scan.is_read[candidate] = scan.is_read[scan.n_candidates] = True


cdef inline F64x16 exact_total(
    Metric* metric, const Scan* scan, F64x16 shared, const double* row, Py_ssize_t candidate
) noexcept nogil:
    if scan.alone:
        return shared
    cdef double value = row[scan.candidates[candidate] * scan.exact.column_length]
    cdef F64x16 term = term_of(metric, sub_d(load_d(scan.exact_added + candidate * LANES), splat_d(value)), 0)
    # As in `with_candidate`.
    return join(metric, shared, min_d(term, splat_d(1 if scan.caps[scan.n_shared + candidate] else INFINITY)))


cdef double greatest_sum(Metric* metric, const Scan* scan, Py_ssize_t candidate) noexcept nogil:
    """No float64 sum is greater. With gaps or categories, thousands may be just this."""
    cdef Py_ssize_t i, column
    cdef double term, total = 0
    for i in range(scan.n_shared + (not scan.alone)):
        column = scan.exact.shared[i] if i < scan.n_shared else scan.candidates[candidate]
        term = scan.spans[column] * scan.spans[column] if Metric is Euclidean else scan.spans[column]
        term = 1 if scan.exact.caps[column] == 1 else max(term, 1) if scan.exact.caps[column] else term
        total = max(total, term) if Metric is Chebyshev else total + term
    return total


cdef inline const float* added_values(const Scan* scan, Py_ssize_t place) noexcept nogil:
    return scan.added + place * scan.n_candidates


cdef inline Py_ssize_t place_of(const Scan* scan, const float* values) noexcept nogil:
    return (values - scan.added) // scan.n_candidates


cdef inline F32x16 added_queries(const Scan* scan, Py_ssize_t candidate) noexcept nogil:
    return load_f(scan.added_queries + candidate * LANES)


cdef inline Py_ssize_t rows_in(const Scan* scan, Py_ssize_t block) noexcept nogil:
    return min(<Py_ssize_t>LANES, scan.n_rows - block * LANES)


cdef inline F32x16 own_sums(Metric* metric, const Scan* scan, Py_ssize_t candidate) noexcept nogil:
    """From each query to itself, which its missing values make a whole number. No sum is less."""
    cdef F32x16 values = added_queries(scan, candidate)
    return extend_roughly(metric, load_f(scan.shared_gaps), sub_f(values, values), True, 1)


cdef inline Slack slack_of(const Scan* scan, Py_ssize_t candidate) noexcept nogil:
    cdef F32x16 magnitude = min_f(abs_f(added_queries(scan, candidate)), greatest_term(scan, candidate))
    cdef Slack slack
    slack.absolute = add_product_f(load_f(scan.shared_slack), magnitude, splat_f(2 * roundoff()))
    slack.relative, slack.lost = relative_slack(scan.n_shared), 0
    return slack


cdef inline F32x16 greatest_term(const Scan* scan, Py_ssize_t candidate) noexcept nogil:
    return splat_f(1 if scan.caps[scan.n_shared + candidate] else INFINITY)


cdef inline F32x16 with_candidate(
    Metric* metric, F32x16 shared, F32x16 difference, bint capped, F32x16 greatest
) noexcept nogil:
    """Real candidates come only with the tree's own rows, where a capped term never counts over 1.

    So one minimum does the work of the cap, for NaN too, which it turns into its second argument.
    """
    cdef F32x16 total = extend_roughly(metric, shared, difference, False, 0)
    if not capped:
        return total
    return min_f(total, max_f(shared, greatest) if Metric is Chebyshev else add_f(shared, greatest))


cdef inline F32x16 rough_total(
    Metric* metric, const Scan* scan, F32x16 shared, float value, Py_ssize_t candidate
) noexcept nogil:
    cdef F32x16 difference = sub_f(added_queries(scan, candidate), splat_f(value))
    return with_candidate(metric, shared, difference, True, greatest_term(scan, candidate))


cdef inline F32x16 room_for_shared(
    Metric* metric, const Scan* scan, Py_ssize_t candidate, F32x16 total
) noexcept nogil:
    """The greatest shared sum that can stay within a total: a query's missing value takes 1 of it."""
    cdef F32x16 values = added_queries(scan, candidate)
    return total if Metric is Chebyshev else sub_f(total, min_f(sub_f(values, values), splat_f(1)))


cdef inline Range shared_sums(
    Metric* metric, const Scan* scan, const float* rows, const float* limit, float* sums
) noexcept nogil:
    """Fill sums[row][lane] for one block, and give their range. A `limit` is as in `rough_sums`."""
    cdef Range ends
    cdef F32x16 a, b
    cdef Py_ssize_t row
    if scan.shared_capped:
        rough_sums(metric, scan.queries, rows, scan.caps, scan.n_shared, limit, sums)
    else:
        rough_sums(metric, scan.queries, rows, NULL, scan.n_shared, limit, sums)
    ends.low, ends.high = splat_f(INFINITY), splat_f(0)
    for row in range(0, LANES, 2):
        a, b = load_f(sums + row * LANES), load_f(sums + (row + 1) * LANES)
        ends.low, ends.high = min_f(ends.low, min_f(a, b)), max_f(ends.high, max_f(a, b))
    return ends


cdef inline const float* block_rows(const Scan* scan, Py_ssize_t block) noexcept nogil:
    cdef Py_ssize_t i
    if scan.n_shared > FIRST_COLUMNS and block + 2 < scan.root.n_blocks:
        for i in range(FIRST_COLUMNS):  # the hardware cannot foresee a jump to the next block
            prefetch(scan.shared + ((block + 2) * scan.n_shared + i) * LANES)
    return scan.shared + block * scan.n_shared * LANES
