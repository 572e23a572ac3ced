# Distances grow one column at a time as *sums*: of squares, of absolute values, or a running maximum.
# A column's `cap` is 0 for complete numbers. Otherwise a term that is not below the cap counts as 1:
# the cap is 1 for category codes, and infinity for numbers with missing values (NaN).

# Tags that make Cython compile each kernel once per metric.
ctypedef struct Euclidean:
    char unused

ctypedef struct Manhattan:
    char unused

ctypedef struct Chebyshev:
    char unused

ctypedef fused Metric:
    Euclidean
    Manhattan
    Chebyshev


cdef inline F64x16 term_of(Metric* metric, F64x16 difference, double cap) noexcept nogil:
    cdef F64x16 term
    if Metric is Euclidean:
        term = mul_d(difference, difference)
    else:
        term = abs_d(difference)
    return term if cap == 0 else below_or_one_d(term, cap)


cdef inline F64x16 join(Metric* metric, F64x16 total, F64x16 term) noexcept nogil:
    if Metric is Chebyshev:
        return max_d(total, term)
    else:
        return add_d(total, term)


cdef inline F64x16 room_before(Metric* metric, F64x16 total, F64x16 term) noexcept nogil:
    """The greatest sum that, joined with the term, stays within the total; up to rounding."""
    if Metric is Chebyshev:
        return total
    else:
        return sub_d(total, term)


cdef inline F64x16 extend(Metric* metric, F64x16 total, F64x16 difference, double cap) noexcept nogil:
    return join(metric, total, term_of(metric, difference, cap))


cdef inline F32x16 extend_roughly(
    Metric* metric, F32x16 total, F32x16 difference, bint capped, float cap
) noexcept nogil:
    cdef F32x16 term
    if Metric is Euclidean:
        if not capped:
            return add_square_f(total, difference)
        term = mul_f(difference, difference)
    else:
        term = abs_f(difference)
    if capped:
        term = below_or_one_f(term, cap)
    if Metric is Chebyshev:
        return max_f(total, term)
    else:
        return add_f(total, term)


cdef inline F64x16 distance_of(Metric* metric, F64x16 total) noexcept nogil:
    if Metric is Euclidean:
        return sqrt_d(total)
    else:
        return total


cdef inline double distance_from_sum(Metric* metric, double total) noexcept nogil:
    if Metric is Euclidean:
        return sqrt(total)
    else:
        return total


cdef inline F64x16 sum_of(Metric* metric, F64x16 distance) noexcept nogil:
    """The inverse of `distance_of`; a negative bound stays negative."""
    if Metric is Euclidean:
        return mul_d(distance, abs_d(distance))
    else:
        return distance


# Rounding is monotonic, so these two bound the terms of a box's rows as float64 computes them.

cdef inline F64x16 least_term(Metric* metric, F64x16 values, const double* box, double cap) noexcept nogil:
    cdef F64x16 gap = max_d(sub_d(splat_d(box[LOW]), values), sub_d(values, splat_d(box[HIGH])))
    return term_of(metric, max_d(splat_d(0), gap), 0 if cap == 0 else 1)


cdef inline F64x16 greatest_term(
    Metric* metric, F64x16 values, const double* box, double cap
) noexcept nogil:
    cdef F64x16 span = max_d(sub_d(values, splat_d(box[LOW])), sub_d(splat_d(box[HIGH]), values))
    cdef F64x16 term = term_of(metric, span, cap)
    return term if cap == 0 else max_d(term, splat_d(box[HAS_MISSING]))


cdef inline bint any_capped(const double* caps, Py_ssize_t n_columns) noexcept nogil:
    cdef Py_ssize_t column
    for column in range(n_columns):
        if caps[column]:
            return True
    return False


cdef inline void exact_sums(
    Metric* metric, const double* queries, const double* rows, const double* caps, Py_ssize_t n_columns,
    double* sums,
) noexcept nogil:
    """Fill sums[row][lane] for two blocks, each laid out as [column][lane]. NULL `caps` are all 0."""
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
                totals[row] = extend(metric, totals[row], difference, caps[column] if caps else 0)
        for row in range(DOUBLE_SUMS):
            store_d(totals[row], sums + (group * DOUBLE_SUMS + row) * LANES)


cdef inline void rough_sums(
    Metric* metric, const float* queries, const float* rows, Py_ssize_t row_length, const double* caps,
    Py_ssize_t n_columns, float* sums,
) noexcept nogil:
    """The same in float32, where the rows are laid out as [row][column]."""
    cdef F32x16 totals[FLOAT_SUMS]
    cdef F32x16 values, difference
    cdef Py_ssize_t column, group, row
    cdef float cap
    for group in range(LANES // FLOAT_SUMS):
        for row in range(FLOAT_SUMS):
            totals[row] = splat_f(0)
        for column in range(n_columns):
            values, cap = load_f(queries + column * LANES), <float>caps[column] if caps else 0
            for row in range(FLOAT_SUMS):
                difference = sub_f(values, splat_f(rows[(group * FLOAT_SUMS + row) * row_length + column]))
                totals[row] = extend_roughly(metric, totals[row], difference, cap != 0, cap)
        for row in range(FLOAT_SUMS):
            store_f(totals[row], sums + (group * FLOAT_SUMS + row) * LANES)
