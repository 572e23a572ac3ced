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


cdef inline F32x16 rough_distance(Metric* metric, F32x16 total) noexcept nogil:
    if Metric is Euclidean:
        return sqrt_f(total)
    else:
        return total


cdef inline F32x16 rough_sum(Metric* metric, F32x16 distance) noexcept nogil:
    """The inverse of `rough_distance`; a negative bound stays negative."""
    if Metric is Euclidean:
        return mul_f(distance, abs_f(distance))
    else:
        return distance


cdef inline bint any_capped(const float* caps, Py_ssize_t n_columns) noexcept nogil:
    cdef Py_ssize_t column
    for column in range(n_columns):
        if caps[column]:
            return True
    return False


cdef enum:
    FIRST_COLUMNS = 10


cdef inline void rough_sums(
    Metric* metric, const float* queries, const float* rows, const float* caps, Py_ssize_t n_columns,
    const float* limit, float* sums,
) noexcept nogil:
    """Fill sums[row][lane] for two blocks, each laid out as [column][lane]. NULL `caps` are all 0.

    Unless limit[lane] is NULL, sums that the first columns take past it may be left unfinished.
    """
    cdef F32x16 totals[FLOAT_SUMS]
    cdef F32x16 values, difference, least
    cdef Py_ssize_t column, group, row
    cdef float cap
    for group in range(LANES // FLOAT_SUMS):
        for row in range(FLOAT_SUMS):
            totals[row] = splat_f(0)
        for column in range(n_columns):
            values, cap = load_f(queries + column * LANES), caps[column] if caps else 0
            for row in range(FLOAT_SUMS):
                difference = sub_f(values, splat_f(rows[column * LANES + group * FLOAT_SUMS + row]))
                totals[row] = extend_roughly(metric, totals[row], difference, cap != 0, cap)
            if limit and column == FIRST_COLUMNS - 1:  # once only, as later tests would be mispredicted
                least = totals[0]
                for row in range(1, FLOAT_SUMS):
                    least = min_f(least, totals[row])
                if not at_most_f(least, load_f(limit)):
                    break
        for row in range(FLOAT_SUMS):
            store_f(totals[row], sums + (group * FLOAT_SUMS + row) * LANES)
