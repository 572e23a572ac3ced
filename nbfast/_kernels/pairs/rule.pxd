# The radius rule: how far a row's neighborhood reaches.

cdef struct Rule:
    double radius
    bint relative
    bint reach_nearest  # an empty neighborhood grows to the nearest row


cdef inline Rule read_rule(rule) except *:
    return Rule(rule.radius, rule.relative, rule.reach_nearest)


cdef inline double with_margin(double radius) noexcept nogil:
    """Keep a point that lies on the radius inside it, despite rounding."""
    return radius * (1 + 1e-9)


cdef inline bint needs_near(Rule rule) noexcept nogil:
    return rule.relative or rule.reach_nearest


cdef inline double limit_of(Rule rule, double near, double far) noexcept nogil:
    """The greatest distance inside, given those to the nearest and the farthest other row."""
    if rule.relative:
        return with_margin(near + rule.radius * (far - near))
    if rule.reach_nearest and near > with_margin(rule.radius):
        return with_margin(near)
    return with_margin(rule.radius)
