# Tags that make Cython compile a search once for the nearest row, and once for the farthest.

ctypedef struct Nearest:
    char unused

ctypedef struct Farthest:
    char unused

ctypedef fused Side:
    Nearest
    Farthest


cdef inline F32x16 better(Side* side, F32x16 totals, F32x16 best) noexcept nogil:
    return min_f(totals, best) if Side is Nearest else larger_f(totals, best)


cdef inline bint beats(Side* side, F32x16 totals, F32x16 best) noexcept nogil:
    """In any lane."""
    cdef unsigned unbeaten = at_most_f(best, totals) if Side is Nearest else at_most_f(totals, best)
    return unbeaten != EVERY_LANE
