"""Reads a matrix in SciPy's compressed rows. No row has a column twice."""

ctypedef fused Number:
    float
    double

ctypedef fused Index:
    int
    long long


def widen_bounds(
    const Index[::1] columns, const Number[::1] values, double[:, ::1] bounds, Py_ssize_t[::1] counts
):
    """Widen bounds[column][low, high or check], and count the stored cells. A check becomes NaN at a gap."""
    cdef Py_ssize_t i, j
    cdef double value
    with nogil:
        for i in range(values.shape[0]):
            j, value = columns[i], values[i]
            bounds[j, 0] = value if value < bounds[j, 0] else bounds[j, 0]
            bounds[j, 1] = value if value > bounds[j, 1] else bounds[j, 1]
            if value != value:
                bounds[j, 2] = value
            counts[j] += 1


def pick_cells(
    const Index[::1] starts, const Index[::1] columns, const Number[::1] values, const Py_ssize_t[::1] rows,
    const int[::1] places, Number[:, ::1] picked,
):
    """Fill in picked[place][row of these], for the columns whose place is not negative."""
    cdef Py_ssize_t row, i
    with nogil:
        for row in range(rows.shape[0]):
            for i in range(starts[rows[row]], starts[rows[row] + 1]):
                if places[columns[i]] >= 0:
                    picked[places[columns[i]], row] = values[i]


def fold_cells(
    const Index[::1] starts, const Index[::1] columns, const Number[::1] values, const int[::1] places,
    const double[::1] factors, const double[::1] fills, double[:, ::1] sums,
):
    """Add each cell, times its column's factor, to sums[row][its column's place]."""
    cdef Py_ssize_t row, i, j
    with nogil:
        for row in range(sums.shape[0]):
            for i in range(starts[row], starts[row + 1]):
                j = columns[i]
                sums[row, places[j]] += factors[j] * (values[i] if values[i] == values[i] else fills[j])
