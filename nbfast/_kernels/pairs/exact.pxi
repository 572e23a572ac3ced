# The float64 sums that decide what float32 leaves in doubt. They read the table itself.

cdef struct Exact:
    const double* values  # [column][row]
    Py_ssize_t column_length  # the table's rows, of which `order` may hold fewer
    const double* caps  # [column]
    const int* order  # [place]: the row
    const Py_ssize_t* shared
    Py_ssize_t n_rows, n_shared
    double* queries  # [shared column][lane]


cdef Exact start_exact(rows, const Py_ssize_t[::1] shared, Scratch scratch) except *:
    cdef const double[:, ::1] values = rows.points.columns
    cdef const double[::1] caps = rows.points.caps
    cdef const int[::1] order = rows.order
    cdef Exact exact
    exact.values, exact.caps, exact.order = &values[0, 0], &caps[0], &order[0]
    exact.column_length = values.shape[1]
    exact.n_rows, exact.n_shared, exact.shared = order.shape[0], shared.shape[0], NULL
    if exact.n_shared:
        exact.shared = &shared[0]
    exact.queries = <double*>scratch.take(exact.n_shared * LANES * sizeof(double))
    return exact


cdef inline const double* exact_row(const Exact* exact, Py_ssize_t place) noexcept nogil:
    """The last row is repeated to fill its block."""
    return exact.values + exact.order[min(place, exact.n_rows - 1)]


cdef void read_block(const Exact* exact, Py_ssize_t column, Py_ssize_t block, double* to) noexcept nogil:
    cdef Py_ssize_t lane
    for lane in range(LANES):
        to[lane] = exact_row(exact, block * LANES + lane)[column * exact.column_length]


cdef inline F64x16 extend_exactly(
    Metric* metric, const Exact* exact, F64x16 total, const double* queries, const double* row,
    Py_ssize_t column,
) noexcept nogil:
    cdef F64x16 difference = sub_d(load_d(queries), splat_d(row[column * exact.column_length]))
    return extend(metric, total, difference, exact.caps[column])


cdef inline F64x16 exact_sum(
    Metric* metric, const Exact* exact, const double* row, Py_ssize_t left_out
) noexcept nogil:
    """From the queries, over the shared columns but one; or -1."""
    cdef F64x16 total = splat_d(0)
    cdef Py_ssize_t i
    for i in range(exact.n_shared):
        if exact.shared[i] != left_out:
            total = extend_exactly(metric, exact, total, exact.queries + i * LANES, row, exact.shared[i])
    return total
