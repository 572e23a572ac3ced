# How far a float32 sum can be trusted. It settles every pair but those in a thin band around the limit.
# Rounding the inputs moves a difference d from a query's value q by at most 2u(|q| + |d|), and each further
# operation adds u of the distance. A `side` of -1 asks for a lower bound, and +1 for an upper one.

cdef struct Slack:
    F32x16 absolute  # of a distance
    float relative
    float lost  # of a sum, as a subtraction leaves the rounding of the larger sum behind


cdef float least_slack(points) except -1:
    """More than underflow can take from a distance; or, where the copy was clipped, than any distance."""
    return 1e-15 if points.fits_float32 else 1e30


cdef inline float relative_slack(Py_ssize_t n_shared) noexcept nogil:
    """With ten operations to spare, for the radius and for these bounds themselves."""
    return (n_shared + 12) * roundoff()


cdef inline F32x16 widened(Slack slack, F32x16 distance, float side) noexcept nogil:
    return add_product_f(mul_f(slack.absolute, splat_f(side)), distance, splat_f(1 + side * slack.relative))


cdef inline F32x16 bound_distance(Metric* metric, Slack slack, F32x16 total, float side) noexcept nogil:
    """On the float64 distance, from a float32 sum."""
    total = max_f(add_f(total, splat_f(side * slack.lost)), splat_f(0))
    return widened(slack, rough_distance(metric, total), side)


cdef inline F32x16 bound_total(Metric* metric, Slack slack, F32x16 distance, float side) noexcept nogil:
    """On the float32 sum, from a float64 distance."""
    return add_f(rough_sum(metric, widened(slack, distance, side)), splat_f(side * slack.lost))


cdef inline F32x16 bound_rivals(Metric* metric, Slack slack, F32x16 total, float side) noexcept nogil:
    """On the float32 sums of the rows that may be no farther (+1), or no nearer, than one with this sum."""
    return bound_total(metric, slack, bound_distance(metric, slack, total, side), side)


cdef inline F32x16 in_rough_unit(F64x16 distance, double unit) noexcept nogil:
    return narrow(min_d(mul_d(distance, splat_d(unit)), splat_d(1e25)))


cdef inline F32x16 bound_limit(
    Metric* metric, Rule rule, double unit, Slack slack, F32x16 least, F32x16 greatest, float side
) noexcept nogil:
    """On the float32 sums within `limit_of`, which grows with the least and with the greatest sum."""
    cdef F32x16 near, far, limit = splat_f(<float>min(rule.radius * unit, 1e25))
    if needs_near(rule):
        near = bound_distance(metric, slack, least, side)
        limit = max_f(near, limit)
        if rule.relative:
            far = bound_distance(metric, slack, greatest, side)
            limit = add_product_f(mul_f(near, splat_f(1 - rule.radius)), far, splat_f(rule.radius))
    return bound_total(metric, slack, limit, side)


cdef inline float greatest_whole_sum(Metric* metric, double limit) noexcept nogil:
    cdef double total = floor(min(limit * limit if Metric is Euclidean else limit, 2.0 ** 23)) + 1
    while distance_from_sum(metric, total) > limit:
        total -= 1
    return <float>total
