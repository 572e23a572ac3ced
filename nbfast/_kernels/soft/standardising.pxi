# Turns encoded columns into the coordinates that soft votes measure distances in.

cdef double CLIP = 3  # standard deviations
cdef int ROUNDS = 3  # of clipping: after one, a wild value still squeezes all the others together
cdef double SETTLED = 0.75  # of the spread: a round that leaves more has met no wild value
cdef double COLLAPSED = 1e-12  # of the range: a spread under it is only rounding
cdef double LEAST_SPREAD = 0.5  # of that before the last clipping, or a rare value would end up far out again
cdef double ONES_THEN_ZEROS[2 * LANES]
ONES_THEN_ZEROS[:] = [float(i < LANES) for i in range(2 * LANES)]

ctypedef fused Number:
    float
    double

cdef struct Scale:  # a row of `scales`
    double fill  # for a missing number
    double low, high, center, spread

cdef Scale OF_CATEGORY = Scale(0, -INFINITY, INFINITY, 0, 0.5)  # its code is only doubled


cdef struct Column:
    double* x  # padded to whole panels with one of its values
    Py_ssize_t n  # at least one
    Py_ssize_t n_more  # further values that equal the first, as a sparse column's zeros do


cdef inline F64x16 centered(F64x16 values, const Scale* scale) noexcept nogil:
    return sub_d(min_d(max_d(values, splat_d(scale.low)), splat_d(scale.high)), splat_d(scale.center))


cdef inline double sum_of(F64x16 sums) noexcept nogil:
    cdef double lanes[LANES]
    cdef Py_ssize_t i
    store_d(sums, lanes)
    for i in range(LANES // 4):
        lanes[i] = (lanes[i] + lanes[i + 4]) + (lanes[i + 8] + lanes[i + 12])
    return (lanes[0] + lanes[1]) + (lanes[2] + lanes[3])


cdef void find_moments(Column column, Scale* scale) noexcept nogil:
    """Those of the clipped values. The sums are taken around the old center, so that few digits cancel."""
    cdef const double* x = column.x
    cdef Py_ssize_t panel, n = column.n, last = (n - 1) // LANES
    cdef F64x16 deviations, is_row = load_d(ONES_THEN_ZEROS + (last + 1) * LANES - n)
    cdef F64x16 sums = mul_d(centered(load_d(x + last * LANES), scale), is_row)
    cdef F64x16 squares = mul_d(sums, sums)
    for panel in range(last):
        deviations = centered(load_d(x + panel * LANES), scale)
        sums, squares = add_d(sums, deviations), add_d(squares, mul_d(deviations, deviations))
    cdef double first = min(max(x[0], scale.low), scale.high) - scale.center
    cdef double shift = (sum_of(sums) + column.n_more * first) / (n + column.n_more)
    cdef double mean_square = (sum_of(squares) + column.n_more * first * first) / (n + column.n_more)
    scale.center += shift
    scale.spread = sqrt(max(mean_square - shift * shift, 0.0))


cdef double clip_once(Column column, Scale* scale) noexcept nogil:
    """Returns the spread before it."""
    cdef Scale before = scale[0]
    scale.low = max(before.low, before.center - CLIP * before.spread)
    scale.high = min(before.high, before.center + CLIP * before.spread)
    if scale.low > max(before.low, 0.0) or scale.high < min(before.high, 1.0):  # the values span 0 to 1
        find_moments(column, scale)
    return before.spread


cdef Scale fit_scale(Column column, double fill) noexcept nogil:
    cdef double* x = column.x
    cdef double ends[2][LANES]
    cdef F64x16 low = load_d(x), high = low
    cdef Py_ssize_t i, _round, n_panels = (column.n + LANES - 1) // LANES
    for i in range(n_panels):
        low, high = min_d(low, load_d(x + i * LANES)), max_d(high, load_d(x + i * LANES))
    store_d(low, ends[0])
    store_d(high, ends[1])
    for i in range(LANES):
        ends[0][0], ends[1][0] = min(ends[0][0], ends[0][i]), max(ends[1][0], ends[1][i])
    cdef double origin = ends[0][0], unit = ends[1][0] - origin, before = 0
    if unit == 0:
        return Scale(fill, origin, origin, origin, 1)
    for i in range(n_panels * LANES):
        x[i] = (x[i] - origin) / unit  # so that no square overflows or vanishes
    cdef Scale scale = Scale(fill, -INFINITY, INFINITY, x[0], 0)
    find_moments(column, &scale)
    for _round in range(ROUNDS):
        before = clip_once(column, &scale)
    # Very wild values, such as a code for missing ones, take more rounds. Those would also erase a column
    # that is nearly all one value, so they stand only if they come to rest.
    cdef Scale further = scale
    cdef double further_before = before
    while COLLAPSED < further.spread < SETTLED * further_before:
        further_before = clip_once(column, &further)
    if further.spread > COLLAPSED:
        scale, before = further, further_before
    return Scale(
        fill, origin + unit * scale.low, origin + unit * scale.high, origin + unit * scale.center,
        unit * max(scale.spread, LEAST_SPREAD * before) or unit,
    )


cdef inline void read_cells(
    const Number[:, :] values, Py_ssize_t column, const Py_ssize_t* rows, Py_ssize_t n, double fill, double* x
) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(n):
        x[i] = values[column, rows[i]]
    for i in range(n):
        x[i] = x[i] if x[i] == x[i] else fill


def fit_scales(
    const Number[:, :] values, const Py_ssize_t[::1] columns, const Py_ssize_t[::1] rows,
    const unsigned char[::1] categorical, double[:, ::1] scales, Py_ssize_t start, Py_ssize_t stop,
):
    """Complete scales[picked column], which come with their fills."""
    cdef Scratch scratch = Scratch()
    cdef Py_ssize_t i, row, n = rows.shape[0]
    cdef double* x = <double*>scratch.take((n + LANES) * sizeof(double))
    cdef Scale* scale
    with nogil:
        for i in range(start, stop):
            scale = <Scale*>&scales[i, 0]
            if categorical[i]:
                scale[0] = OF_CATEGORY
                continue
            read_cells(values, columns[i], &rows[0], n, scale.fill, x)
            store_d(splat_d(x[0]), x + n)
            scale[0] = fit_scale(Column(x, n, 0), scale.fill)


def fit_sparse_scales(
    const Py_ssize_t[::1] starts, const Number[::1] values, Py_ssize_t n_rows,
    const unsigned char[::1] categorical, double[:, ::1] scales, Py_ssize_t start, Py_ssize_t stop,
):
    """Likewise, from the filled cells of each column in turn."""
    cdef Scratch scratch = Scratch()
    cdef double* x = <double*>scratch.take((n_rows + LANES) * sizeof(double))
    cdef Py_ssize_t j, i, n, n_zeros
    cdef Scale* scale
    with nogil:
        for j in range(start, stop):
            scale = <Scale*>&scales[j, 0]
            if categorical[j]:
                scale[0] = OF_CATEGORY
                continue
            n_zeros = n_rows - (starts[j + 1] - starts[j])
            x[0], n = 0, n_zeros > 0
            for i in range(starts[j], starts[j + 1]):
                x[n] = values[i] if values[i] == values[i] else scale.fill
                n += 1
            store_d(splat_d(x[0]), x + n)
            scale[0] = fit_scale(Column(x, n, n_rows - n), scale.fill)


def standardise(
    const int[::1] columns, const Number[::1] values, const double[:, ::1] scales, float[::1] placed
):
    """Fill placed[cell], from the value and the column of each."""
    cdef const Scale* scale
    cdef double value
    cdef Py_ssize_t i
    with nogil:
        for i in range(values.shape[0]):
            scale = <const Scale*>&scales[columns[i], 0]
            value = values[i] if values[i] == values[i] else scale.fill
            placed[i] = <float>((min(max(value, scale.low), scale.high) - scale.center) / scale.spread)


def fill_panels(
    const Number[:, :] values, const Py_ssize_t[::1] columns, const Py_ssize_t[::1] rows,
    const double[:, ::1] scales, float[:, :, ::1] panels, Py_ssize_t start, Py_ssize_t stop,
):
    """Fill panels[panel][picked column][lane] from these rows, sixteen a panel."""
    cdef Scratch scratch = Scratch()
    cdef double* x = <double*>scratch.take(rows.shape[0] * sizeof(double))
    cdef Scale scale
    cdef F64x16 placed
    cdef Py_ssize_t i, panel
    with nogil:
        for i in range(start, stop):
            scale = (<const Scale*>&scales[i, 0])[0]
            read_cells(values, columns[i], &rows[0], rows.shape[0], scale.fill, x)
            for panel in range(panels.shape[0]):
                placed = div_d(centered(load_d(x + panel * LANES), &scale), splat_d(scale.spread))
                store_f(narrow(placed), &panels[panel, i, 0])
