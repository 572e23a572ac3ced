# The similarity of a panel of queries, one a lane, to each landmark of a kernel ridge regression. It is the
# sum of 1, a Matérn kernel on the Euclidean distance, and an exponential one on the Manhattan distance.
# Both take (1 + r/8)^-8 for exp(-r). That is quicker, and as a mixture of exponentials still a kernel.

cdef inline F32x16 eighth_power(F32x16 x) noexcept nogil:
    x = mul_f(x, x)
    x = mul_f(x, x)
    return mul_f(x, x)


cdef F32x16 on_curve(F32x16 values, const float* knots, const float* places, Py_ssize_t n) noexcept nogil:
    """The curve is straight between its n knots, and level outside them."""
    cdef F32x16 place = splat_f(places[0]), width, past
    cdef Py_ssize_t i
    for i in range(n - 1):
        if knots[i] < knots[i + 1]:
            width = splat_f(knots[i + 1] - knots[i])
            past = max_f(sub_f(values, splat_f(knots[i])), splat_f(0))
            place = add_product_f(place, div_f(min_f(past, width), width), splat_f(places[i + 1] - places[i]))
    return place


cdef inline void fill_distances_to(
    const float* places, const float* landmarks, Py_ssize_t n, Py_ssize_t n_columns, const float* caps,
    bint capped, float* squares, float* totals,
) noexcept nogil:
    """Fill both as [landmark][lane]. `capped` is a constant."""
    cdef F32x16 square, total, difference
    cdef Py_ssize_t i, column
    for i in range(n):
        square = total = splat_f(0)
        for column in range(n_columns):
            difference = abs_f(sub_f(load_f(places + column * LANES), splat_f(landmarks[column])))
            if capped:
                difference = min_f(difference, splat_f(caps[column]))
            square, total = add_square_f(square, difference), add_f(total, difference)
        store_f(square, squares + i * LANES)
        store_f(total, totals + i * LANES)
        landmarks += n_columns


cdef inline F32x16 similarity(
    F32x16 square, F32x16 total, float euclidean_step, float manhattan_step
) noexcept nogil:
    cdef F32x16 one = splat_f(1)
    cdef F32x16 euclidean = add_product_f(one, sqrt_f(square), splat_f(euclidean_step))
    cdef F32x16 manhattan = add_product_f(one, total, splat_f(manhattan_step))
    cdef F32x16 both = div_f(one, mul_f(euclidean, manhattan))  # one division gives the two inverses
    cdef F32x16 near = mul_f(both, manhattan)
    total = add_f(one, eighth_power(mul_f(both, euclidean)))
    return add_product_f(total, eighth_power(near), add_product_f(splat_f(9), near, splat_f(-8)))


cdef F32x16 weighted_sum(const float* found, const float* weights, Py_ssize_t n) noexcept nogil:
    """In two halves, which do not wait on each other."""
    cdef F32x16 even = splat_f(0), odd = splat_f(0)
    cdef Py_ssize_t i
    for i in range(0, n - 1, 2):
        even = add_product_f(even, load_f(found + i * LANES), splat_f(weights[i]))
        odd = add_product_f(odd, load_f(found + (i + 1) * LANES), splat_f(weights[i + 1]))
    if n % 2:
        even = add_product_f(even, load_f(found + (n - 1) * LANES), splat_f(weights[n - 1]))
    return add_f(even, odd)


def similarities(
    const float[:, :, ::1] queries, const float[:, :, ::1] curves, const float[:, ::1] landmarks,
    const float[::1] caps, const double[::1] reaches, const float[:, ::1] coefficients, float[:, ::1] out,
    Py_ssize_t start, Py_ssize_t stop,
):
    """Fill out[landmark][place]; or, given coefficients[output][landmark], their sums as out[output][place].

    A difference counts up to its column's cap. Columns with none, which are numbers, are first moved along
    curves[column][value or place][knot], as the landmarks have been.
    """
    cdef Scratch scratch = Scratch()
    cdef F32x16 values, square, total
    cdef Py_ssize_t panel, column, row, i, n = landmarks.shape[0], n_columns = landmarks.shape[1]
    cdef float* places = <float*>scratch.take(n_columns * LANES * sizeof(float))
    cdef float* found = <float*>scratch.take(n * LANES * sizeof(float))
    cdef float* totals = <float*>scratch.take(n * LANES * sizeof(float))
    cdef float euclidean_step = 1 / (8 * reaches[0]), manhattan_step = 1 / (8 * reaches[1])
    cdef bint adds_up = coefficients is not None, capped = min(caps) < INFINITY
    with nogil:
        for panel in range(start, stop):
            for column in range(n_columns):
                values = load_f(&queries[panel, column, 0])
                if caps[column] == INFINITY:
                    values = on_curve(values, &curves[column, 0, 0], &curves[column, 1, 0], curves.shape[2])
                store_f(values, places + column * LANES)
            if capped:
                fill_distances_to(places, &landmarks[0, 0], n, n_columns, &caps[0], True, found, totals)
            else:
                fill_distances_to(places, &landmarks[0, 0], n, n_columns, &caps[0], False, found, totals)
            for i in range(n):
                square, total = load_f(found + i * LANES), load_f(totals + i * LANES)
                store_f(similarity(square, total, euclidean_step, manhattan_step), found + i * LANES)
            for row in range(out.shape[0]):
                if adds_up:
                    store_f(weighted_sum(found, &coefficients[row, 0], n), &out[row, panel * LANES])
                else:
                    store_f(load_f(found + row * LANES), &out[row, panel * LANES])
