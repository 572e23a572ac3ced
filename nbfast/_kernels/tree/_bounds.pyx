"""Each column's least and greatest value, and whether it has a gap."""

from libc.math cimport INFINITY

include "../simd/lanes.pxi"

ctypedef fused Number:
    float
    double


cdef inline void widen_by_one(double value, double* bounds, Py_ssize_t n) noexcept nogil:
    """bounds[low, high or check] lie n apart. A check becomes NaN at a gap."""
    bounds[0] = value if value < bounds[0] else bounds[0]
    bounds[n] = value if value > bounds[n] else bounds[n]
    bounds[2 * n] += 0 if value == value else value


cdef inline void widen_by_lanes(const Number* run, double* bounds, Py_ssize_t n) noexcept nogil:
    cdef F64x16 values
    if Number is float:
        values = widen(load_f(run))
    else:
        values = load_d(run)
    store_d(min_d(values, load_d(bounds)), bounds)
    store_d(larger_d(values, load_d(bounds + n)), bounds + n)
    store_d(add_d(max_d(splat_d(0), values), load_d(bounds + 2 * n)), bounds + 2 * n)


cdef void widen_by_run(const Number* run, Py_ssize_t n_runs, double* bounds, Py_ssize_t n) noexcept nogil:
    cdef double lanes[3 * LANES]
    cdef Py_ssize_t i
    for i in range(LANES):
        lanes[i], lanes[LANES + i], lanes[2 * LANES + i] = INFINITY, -INFINITY, 0
    for i in range(n_runs):
        widen_by_lanes(run + i * LANES, lanes, LANES)
    for i in range(LANES):
        bounds[0], bounds[n] = min(bounds[0], lanes[i]), max(bounds[n], lanes[LANES + i])
        bounds[2 * n] += lanes[2 * LANES + i]


def find_bounds(const Number[:, :] values, double[:, ::1] bounds):
    """Widen bounds[low, high or check][column] by values[column][row], read in the order of memory."""
    cdef Py_ssize_t j, row, n = values.shape[0], n_rows = values.shape[1]
    cdef Py_ssize_t n_runs = n_rows // LANES if values.strides[1] == sizeof(Number) else 0
    with nogil:
        if values.strides[0] == sizeof(Number) and n > 1:
            for row in range(n_rows):
                for j in range(n // LANES):
                    widen_by_lanes(&values[j * LANES, row], &bounds[0, j * LANES], n)
                for j in range(n // LANES * LANES, n):
                    widen_by_one(values[j, row], &bounds[0, j], n)
        else:
            for j in range(n):
                widen_by_run(&values[j, 0], n_runs, &bounds[0, j], n)
                for row in range(n_runs * LANES, n_rows):
                    widen_by_one(values[j, row], &bounds[0, j], n)
