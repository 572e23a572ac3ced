# Every distance between two sets of rows, as numbers or as a mask.

ctypedef fused Cell:
    double
    unsigned char


cdef inline void exact_sums(
    Metric* metric, const double* queries, const double* rows, Py_ssize_t n_columns, double* sums
) noexcept nogil:
    """Fill sums[row][lane] for two blocks, each laid out as [column][lane]."""
    cdef F64x16 totals[DOUBLE_SUMS]
    cdef F64x16 values, difference
    cdef Py_ssize_t column, group, row
    for group in range(LANES // DOUBLE_SUMS):
        for row in range(DOUBLE_SUMS):
            totals[row] = splat_d(0)
        for column in range(n_columns):
            values = load_d(queries + column * LANES)
            for row in range(DOUBLE_SUMS):
                difference = sub_d(values, splat_d(rows[column * LANES + group * DOUBLE_SUMS + row]))
                totals[row] = extend(metric, totals[row], difference, 0)
        for row in range(DOUBLE_SUMS):
            store_d(totals[row], sums + (group * DOUBLE_SUMS + row) * LANES)


cdef void fill_rows(
    Metric* metric, const double* rows, const double[:, :, ::1] others, double limit, Cell[:, ::1] cells
) noexcept nogil:
    cdef double sums[LANES * LANES]
    cdef double* distances
    cdef Cell* out
    cdef Py_ssize_t block, row, lane, n_lanes
    for block in range(others.shape[0]):
        exact_sums(metric, &others[block, 0, 0], rows, others.shape[1], sums)
        n_lanes = min(<Py_ssize_t>LANES, cells.shape[1] - block * LANES)
        for row in range(cells.shape[0]):
            distances = sums + row * LANES
            store_d(distance_of(metric, load_d(distances)), distances)
            out = &cells[row, block * LANES]
            if Cell is double:
                if n_lanes == LANES:
                    store_d(load_d(distances), out)
                else:
                    memcpy(out, distances, n_lanes * sizeof(double))
            else:
                for lane in range(n_lanes):
                    out[lane] = distances[lane] <= limit


def fill_pairs(
    const double[:, :, ::1] blocks, const double[:, :, ::1] others, int metric, double radius,
    Cell[:, ::1] cells, Py_ssize_t start, Py_ssize_t stop,
):
    """Fill float64 cells with the distances, or byte cells with whether they are within the radius."""
    cdef double limit = with_margin(radius)
    cdef Cell[:, ::1] rows
    cdef Py_ssize_t block
    with nogil:
        for block in range(start, stop):
            rows = cells[block * LANES:(block + 1) * LANES]
            if metric == EUCLIDEAN:
                fill_rows(<Euclidean*>NULL, &blocks[block, 0, 0], others, limit, rows)
            elif metric == MANHATTAN:
                fill_rows(<Manhattan*>NULL, &blocks[block, 0, 0], others, limit, rows)
            else:
                fill_rows(<Chebyshev*>NULL, &blocks[block, 0, 0], others, limit, rows)
