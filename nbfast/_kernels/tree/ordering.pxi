# The order of a k-d tree: each node is halved, at a block's edge, along its widest column.

cdef struct Keyed:
    float key  # the order only guides the search, so float32 will do
    int row


cdef Py_ssize_t widest_column(
    const double[:, :] columns, const Py_ssize_t[::1] picked, const double[::1] caps, const Keyed* rows,
    Py_ssize_t n_rows,
) noexcept nogil:
    """Judged by the differences in a few pairs of rows: unlike the range, one outlier cannot sway them."""
    cdef Py_ssize_t n_pairs = min(n_rows // 2, 32)
    cdef Py_ssize_t step = n_rows // 2 // n_pairs
    cdef Py_ssize_t i, pair, column, widest = 0
    cdef double difference, spread, greatest = -1
    if picked.shape[0] == 1:
        return picked[0]
    for i in range(picked.shape[0]):
        column = picked[i]
        spread = 0
        for pair in range(n_pairs):
            difference = fabs(
                columns[column, rows[pair * step].row] - columns[column, rows[n_rows - 1 - pair * step].row]
            )
            spread += difference if caps[column] == 0 or difference < caps[column] else 1
        if spread > greatest:
            widest, greatest = column, spread
    return widest


cdef inline Py_ssize_t move_forward(
    Keyed* rows, Keyed* spare, Py_ssize_t n_rows, float pivot, bint equal_too
) noexcept nogil:
    """Move the keys under the pivot to the front, without a branch on any key."""
    cdef Py_ssize_t i, n_moved = 0
    cdef Keyed current
    for i in range(n_rows):
        current = rows[i]
        rows[n_moved] = spare[i - n_moved] = current
        n_moved += current.key <= pivot if equal_too else current.key < pivot
    memcpy(rows + n_moved, spare, (n_rows - n_moved) * sizeof(Keyed))
    return n_moved


cdef void partition(Keyed* rows, Keyed* spare, Py_ssize_t n_rows, Py_ssize_t n_left) noexcept nogil:
    """Quickselect, with pivots from a fixed random sequence so that no usual order is slow."""
    cdef unsigned long long random = 1
    cdef float a, b, c, pivot
    cdef Py_ssize_t n_moved
    while 0 < n_left < n_rows:
        random = random * 6364136223846793005ULL + 1442695040888963407ULL
        a = rows[((random >> 32) * n_rows) >> 32].key
        b = rows[n_rows // 2].key
        c = rows[n_rows - 1 - (((random >> 32) * n_rows) >> 32)].key
        pivot = max(min(a, b), min(max(a, b), c))
        n_moved = move_forward(rows, spare, n_rows, pivot, False)
        if n_moved == 0:
            n_moved = move_forward(rows, spare, n_rows, pivot, True)
            if n_moved >= n_left:
                return
        if n_moved > n_left:
            n_rows = n_moved
        else:
            rows, n_rows, n_left = rows + n_moved, n_rows - n_moved, n_left - n_moved


cdef void split(
    const double[:, :] columns, const Py_ssize_t[::1] picked, const double[::1] caps, const double* origins,
    double unit, Keyed* rows, Keyed* spare, Py_ssize_t n_rows, int depth,
) noexcept nogil:
    if depth == 0 or n_rows <= BLOCK:
        return
    cdef Py_ssize_t column = widest_column(columns, picked, caps, rows, n_rows)
    cdef Py_ssize_t n_left = left_child(Node(0, 0, (n_rows + BLOCK - 1) // BLOCK)).n_blocks * BLOCK
    cdef Py_ssize_t i
    cdef double value
    for i in range(n_rows):
        value = columns[column, rows[i].row]
        rows[i].key = INFINITY if isnan(value) else to_rough((value - origins[column]) * unit)
    partition(rows, spare, n_rows, n_left)
    split(columns, picked, caps, origins, unit, rows, spare, n_left, depth - 1)
    split(columns, picked, caps, origins, unit, rows + n_left, spare, n_rows - n_left, depth - 1)


def split_rows(points, const Py_ssize_t[::1] picked, int[:, ::1] keyed, int depth):
    """Order one node's (key, row) pairs through `depth` levels; a negative depth means all of them."""
    cdef const double[:, :] columns = points.columns
    cdef const double[::1] caps = points.caps, origins = points.origins
    cdef double unit = points.unit
    cdef int[:, ::1] spare = np.empty_like(keyed)
    cdef Keyed* rows = <Keyed*>&keyed[0, 0]
    with nogil:
        split(columns, picked, caps, &origins[0], unit, rows, <Keyed*>&spare[0, 0], keyed.shape[0], depth)
