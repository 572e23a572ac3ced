# The pair sums of many responses at once, sixteen in the lanes.

cdef enum:
    COLUMNS_AT_ONCE = 32  # which read a block of the responses while it is in the cache


cdef void fill_lanes(
    const float[:, ::1] responses, Py_ssize_t first, Py_ssize_t n, float* lanes
) noexcept nogil:
    """Fill lanes[row][response] for n rows, a few at a time."""
    cdef Py_ssize_t run, i, row
    for run in range((n + LANES - 1) // LANES):
        for i in range(responses.shape[0]):
            for row in range(run * LANES, min(n, (run + 1) * LANES)):
                lanes[row * LANES + i] = responses[i, first + row]


cdef inline void add_block(
    const unsigned char* codes, const float* lanes, Py_ssize_t n_rows, const float* features,
    Py_ssize_t n_features, F64x16* products,
) noexcept nogil:
    """Of one column, by way of the responses' totals for each code."""
    cdef F32x16 by_code[CODES]
    cdef F32x16 total
    cdef Py_ssize_t row, code, k
    for code in range(CODES):
        by_code[code] = splat_f(0)
    for row in range(n_rows):
        by_code[codes[row]] = add_f(by_code[codes[row]], load_f(lanes + row * LANES))
    for k in range(n_features):
        total = splat_f(0)
        for code in range(CODES):
            total = add_product_f(total, by_code[code], splat_f(features[k * CODES + code]))
        products[k] = add_d(products[k], widen(total))


def pair_sums(columns, const float[:, ::1] responses, float[:, ::1] sums, Py_ssize_t start, Py_ssize_t stop):
    """Fill sums[column][response] from responses[response][row]."""
    cdef const unsigned char[:, ::1] codes = columns.codes
    cdef const Py_ssize_t[::1] starts = columns.starts
    cdef const float[:, ::1] features = columns.features
    cdef Scratch scratch = Scratch()
    cdef Py_ssize_t j, block, row, n, k, first = start, last, n_rows = codes.shape[1]
    cdef float* lanes = <float*>scratch.take_zeros(min(n_rows, <Py_ssize_t>BLOCK_ROWS) * sizeof(F32x16))
    cdef F64x16* products = <F64x16*>scratch.take(COLUMNS_AT_ONCE * CODES * sizeof(F64x16))  # [feature]
    cdef F32x16 total
    with nogil:
        while first < stop:
            last = min(stop, first + COLUMNS_AT_ONCE)
            memset(products, 0, (starts[last] - starts[first]) * sizeof(F64x16))
            for block in range((n_rows + BLOCK_ROWS - 1) // BLOCK_ROWS):
                row, n = block * BLOCK_ROWS, min(<Py_ssize_t>BLOCK_ROWS, n_rows - block * BLOCK_ROWS)
                if first == start or n_rows > BLOCK_ROWS:
                    fill_lanes(responses, row, n, lanes)
                for j in range(first, last):
                    add_block(
                        &codes[j, row], lanes, n, &features[starts[j], 0], starts[j + 1] - starts[j],
                        products + starts[j] - starts[first],
                    )
            for j in range(first, last):
                total = splat_f(0)
                for k in range(starts[j], starts[j + 1]):
                    total = add_square_f(total, narrow(products[k - starts[first]]))
                store_f(total, &sums[j, 0])
            first = last


def sparse_pair_sums(
    columns, const float[:, ::1] lanes, const double[::1] totals, float[:, ::1] sums, Py_ssize_t start,
    Py_ssize_t stop,
):
    """Likewise for `SparseCodes`, from lanes[row][response] and their totals over the rows."""
    cdef const Py_ssize_t[::1] ends = columns.codes.starts, starts = columns.starts
    cdef const int[::1] rows = columns.codes.rows
    cdef const unsigned char[::1] codes = columns.codes.filled, zeros = columns.codes.zeros
    cdef const float[:, ::1] features = columns.features
    cdef const double[::1] variances = columns.variances
    cdef float steps[CODES]  # from a feature's value at the cells that are not filled
    cdef F64x16 product
    cdef F32x16 total, part
    cdef Py_ssize_t j, k, i, first, last
    with nogil:
        for j in range(start, stop):
            total = splat_f(0)
            for k in range(starts[j], starts[j + 1]):
                if not variances[k]:
                    continue
                for i in range(CODES):
                    steps[i] = features[k, i] - features[k, zeros[j]]
                product, first = mul_d(load_d(&totals[0]), splat_d(features[k, zeros[j]])), ends[j]
                while first < ends[j + 1]:
                    part, last = splat_f(0), min(ends[j + 1], first + BLOCK_ROWS)
                    for i in range(first, last):
                        part = add_product_f(part, load_f(&lanes[rows[i], 0]), splat_f(steps[codes[i]]))
                    product, first = add_d(product, widen(part)), last
                total = add_square_f(total, narrow(product))
            store_f(total, &sums[j, 0])
