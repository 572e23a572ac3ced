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
    const double* exact  # [block][column][lane]
    const float* rough  # [row][column]
    const double* boxes  # [node][column][field]
    double absolute_error, relative_error

    const double* queries  # [column][lane]
    float* rough_queries  # [column][lane]
    Py_ssize_t own_block  # where the queries stand among the rows, or -1
    double magnitude[LANES]  # the queries' sums against the origin, over the shared columns


@cython.final
cdef class Scratch:
    """Owns one call's working memory, in zeroed pieces that start on a cache line."""
    cdef list buffers

    def __cinit__(self):
        self.buffers = []

    cdef void* take(self, Py_ssize_t n_bytes) except NULL:
        cdef bytearray buffer = bytearray(n_bytes + 63)
        self.buffers.append(buffer)
        return <void*>((<size_t><char*>buffer + 63) & ~<size_t>63)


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
    scan.absolute_error = UNDERFLOW if tree.fits_float32 else INFINITY
    scan.relative_error = (scan.n_shared + 7) * ROUNDOFF
    scan.rough_queries = <float*>scratch.take(scan.n_columns * LANES * sizeof(float))
    return scan


cdef void aim(Metric* metric, Scan* scan, const double* queries, Py_ssize_t own_block) noexcept nogil:
    cdef Doubles magnitude = splat_d(0)
    cdef Py_ssize_t column, i
    scan.queries = queries
    scan.own_block = own_block
    for i in range(scan.n_columns * LANES):
        scan.rough_queries[i] = to_rough(queries[i])
    for column in range(scan.n_shared):
        magnitude = extend(metric, magnitude, query_values(scan, column), scan.caps[column])
    store_d(magnitude, scan.magnitude)


cdef inline Doubles query_values(const Scan* scan, Py_ssize_t column) noexcept nogil:
    return load_d(scan.queries + column * LANES)


cdef inline const double* block_values(const Scan* scan, Py_ssize_t block) noexcept nogil:
    return scan.exact + block * scan.n_columns * LANES


cdef inline const double* box_of(const Scan* scan, Node node, Py_ssize_t column) noexcept nogil:
    return scan.boxes + (node.index * scan.n_columns + column) * BOX_FIELDS


cdef inline Py_ssize_t rows_in(const Scan* scan, Py_ssize_t block) noexcept nogil:
    return min(<Py_ssize_t>LANES, scan.n_rows - block * LANES)


cdef inline Doubles rough_error(
    Metric* metric, const Scan* scan, Doubles magnitude, Doubles distance
) noexcept nogil:
    """How far a float32 distance near this one can lie from the float64 one.

    Rounding the inputs moves a difference d from a query value q by at most 2u(|q| + |d|), and each
    further operation adds u of the distance.
    """
    cdef Doubles from_inputs = mul_d(distance_of(metric, magnitude), splat_d(2 * ROUNDOFF))
    cdef Doubles from_operations = mul_d(distance, splat_d(scan.relative_error))
    return add_d(add_d(from_inputs, from_operations), splat_d(scan.absolute_error))


cdef inline void rough_shared_sums(
    Metric* metric, const Scan* scan, Py_ssize_t block, float* sums
) noexcept nogil:
    cdef const float* rows = scan.rough + block * LANES * scan.n_columns
    rough_sums(metric, scan.rough_queries, rows, scan.n_columns, scan.caps, scan.n_shared, sums)


cdef inline Doubles least_shared_sum(Metric* metric, const Scan* scan, Node node) noexcept nogil:
    cdef Doubles total = splat_d(0)
    cdef Doubles term
    cdef Py_ssize_t column
    for column in range(scan.n_shared):
        term = least_term(metric, query_values(scan, column), box_of(scan, node, column), scan.caps[column])
        total = join(metric, total, term)
    return total


cdef inline Doubles greatest_shared_sum(Metric* metric, const Scan* scan, Node node) noexcept nogil:
    cdef Doubles total = splat_d(0)
    cdef Doubles term
    cdef Py_ssize_t column
    for column in range(scan.n_shared):
        term = greatest_term(
            metric, query_values(scan, column), box_of(scan, node, column), scan.caps[column]
        )
        total = join(metric, total, term)
    return total
