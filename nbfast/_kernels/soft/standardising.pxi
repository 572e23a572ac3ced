"""Turns encoded columns into the coordinates that soft votes measure distances in."""

import numpy as np

from libc.math cimport INFINITY, NAN, isnan, sqrt

cdef double CLIP = 3  # standard deviations
cdef int ROUNDS = 3  # of clipping: after one, a wild value still squeezes all the others together
cdef double SETTLED = 0.75  # of the spread: a round that leaves more has met no wild value
cdef double COLLAPSED = 1e-12  # of the range: a spread under it is only rounding
cdef double LEAST_SPREAD = 0.5  # of that before the last clipping, or a rare value would end up far out again

cdef enum:
    PANEL = 16
    SUMS = 4  # running sums, which hide the latency of an addition

ctypedef fused Number:
    float
    double

cdef struct Scale:  # a row of `scales`
    double fill  # for a missing number
    double low, high, center, spread


cdef inline double clipped(double value, const Scale* scale) noexcept nogil:
    return min(max(value, scale.low), scale.high)


cdef void find_moments(const double* x, Py_ssize_t n, Scale* scale) noexcept nogil:
    """Those of the clipped values. The sums are taken around the old center, so that few digits cancel."""
    cdef double sums[SUMS]
    cdef double squares[SUMS]
    cdef double deviation
    cdef Py_ssize_t run, i
    for i in range(SUMS):
        deviation = clipped(x[n - 1 - i], scale) - scale.center if i < n % SUMS else 0
        sums[i], squares[i] = deviation, deviation * deviation
    for run in range(n // SUMS):
        for i in range(SUMS):
            deviation = clipped(x[run * SUMS + i], scale) - scale.center
            sums[i] += deviation
            squares[i] += deviation * deviation
    deviation = (sums[0] + sums[1] + sums[2] + sums[3]) / n
    scale.center += deviation
    scale.spread = sqrt(max((squares[0] + squares[1] + squares[2] + squares[3]) / n - deviation**2, 0.0))


cdef double clip_once(const double* x, Py_ssize_t n, Scale* scale) noexcept nogil:
    """Returns the spread before it."""
    cdef Scale before = scale[0]
    scale.low = max(before.low, before.center - CLIP * before.spread)
    scale.high = min(before.high, before.center + CLIP * before.spread)
    if scale.low > max(before.low, 0.0) or scale.high < min(before.high, 1.0):  # the values span 0 to 1
        find_moments(x, n, scale)
    return before.spread


cdef Scale fit_scale(double* x, Py_ssize_t n, double fill) noexcept nogil:
    cdef double origin = x[0], highest = x[0], before = 0
    cdef Py_ssize_t i, _round
    for i in range(n):
        origin, highest = min(x[i], origin), max(x[i], highest)
    cdef double unit = highest - origin
    if unit == 0:
        return Scale(fill, origin, origin, origin, 1)
    for i in range(n):
        x[i] = (x[i] - origin) / unit  # so that no square overflows or vanishes
    cdef Scale scale = Scale(fill, -INFINITY, INFINITY, x[0], 0)
    find_moments(x, n, &scale)
    for _round in range(ROUNDS):
        before = clip_once(x, n, &scale)
    # Very wild values, such as a code for missing ones, take more rounds. Those would also erase a column
    # that is nearly all one value, so they stand only if they come to rest.
    cdef Scale further = scale
    cdef double further_before = before
    while COLLAPSED < further.spread < SETTLED * further_before:
        further_before = clip_once(x, n, &further)
    if further.spread > COLLAPSED:
        scale, before = further, further_before
    return Scale(
        fill, origin + unit * scale.low, origin + unit * scale.high, origin + unit * scale.center,
        unit * max(scale.spread, LEAST_SPREAD * before) or unit,
    )


cdef inline void widen_bounds(double value, double* low, double* high, double* check) noexcept nogil:
    """`check` becomes NaN at a gap, and stays a number otherwise."""
    low[0], high[0] = value if value < low[0] else low[0], value if value > high[0] else high[0]
    check[0] = value if value != value else check[0]


def find_bounds(const Number[:, :] values, double[::1] low, double[::1] high, unsigned char[::1] has_missing):
    """Of values[column][row], in one pass in the order of memory. They come as infinities, and end as NaN if
    a column has no value."""
    cdef double[::1] checks = np.zeros(values.shape[0])
    cdef double lanes[3][PANEL]
    cdef const Number* run
    cdef Py_ssize_t j, row, i, n_rows = values.shape[1], n_done
    cdef bint by_rows = values.strides[0] == sizeof(Number) and values.shape[0] > 1
    with nogil:
        for row in range(n_rows if by_rows else 0):
            run = &values[0, row]
            for j in range(values.shape[0]):
                widen_bounds(run[j], &low[j], &high[j], &checks[j])
        for j in range(values.shape[0]):
            n_done = n_rows if by_rows else 0
            if not by_rows and values.strides[1] == sizeof(Number):
                run, n_done = &values[j, 0], n_rows // PANEL * PANEL
                for i in range(PANEL):
                    lanes[0][i], lanes[1][i], lanes[2][i] = INFINITY, -INFINITY, 0
                for row in range(n_rows // PANEL):
                    for i in range(PANEL):
                        widen_bounds(run[row * PANEL + i], &lanes[0][i], &lanes[1][i], &lanes[2][i])
                for i in range(PANEL):
                    low[j], high[j] = min(low[j], lanes[0][i]), max(high[j], lanes[1][i])
                    checks[j] += lanes[2][i]
            for row in range(n_done, n_rows):
                widen_bounds(values[j, row], &low[j], &high[j], &checks[j])
            has_missing[j] = isnan(checks[j])
            if low[j] > high[j]:
                low[j] = high[j] = NAN


def fit_scales(
    const Number[:, :] values, const Py_ssize_t[::1] columns, const Py_ssize_t[::1] rows,
    const unsigned char[::1] categorical, double[:, ::1] scales, Py_ssize_t start, Py_ssize_t stop,
):
    """Complete scales[picked column], which come with their fills. A category's code is only doubled."""
    cdef double[::1] x = np.empty(rows.shape[0])
    cdef Scale* scale
    cdef Py_ssize_t i, row
    cdef double value
    with nogil:
        for i in range(start, stop):
            scale = <Scale*>&scales[i, 0]
            if categorical[i]:
                scale[0] = Scale(0, -INFINITY, INFINITY, 0, 0.5)
                continue
            for row in range(rows.shape[0]):
                value = values[columns[i], rows[row]]
                x[row] = scale.fill if isnan(value) else value
            scale[0] = fit_scale(&x[0], rows.shape[0], scale.fill)


def fill_panels(
    const Number[:, :] values, const Py_ssize_t[::1] columns, const Py_ssize_t[::1] rows,
    const double[:, ::1] scales, float[:, :, ::1] panels, Py_ssize_t start, Py_ssize_t stop,
):
    """Fill panels[panel][picked column][lane] from these rows, sixteen a panel."""
    cdef double x[PANEL]
    cdef Scale scale
    cdef Py_ssize_t i, panel, lane
    with nogil:
        for i in range(start, stop):
            scale = (<const Scale*>&scales[i, 0])[0]
            for panel in range(panels.shape[0]):
                for lane in range(PANEL):
                    x[lane] = values[columns[i], rows[panel * PANEL + lane]]
                for lane in range(PANEL):
                    x[lane] = clipped(scale.fill if isnan(x[lane]) else x[lane], &scale)
                    panels[panel, i, lane] = <float>((x[lane] - scale.center) / scale.spread)
