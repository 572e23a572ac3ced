# The SIMD primitives: `_f` works on sixteen floats, `_d` on sixteen doubles.

cdef extern from "lanes.h" nogil:
    enum:
        LANES
        FLOAT_SUMS
        DOUBLE_SUMS
        AT_ONCE

    ctypedef struct Floats:
        pass
    Floats load_f(const float* values)
    void store_f(Floats a, float* to)
    Floats splat_f(float value)
    Floats add_f(Floats a, Floats b)
    Floats sub_f(Floats a, Floats b)
    Floats mul_f(Floats a, Floats b)
    Floats min_f(Floats a, Floats b)
    Floats max_f(Floats a, Floats b)
    Floats abs_f(Floats a)
    Floats add_square_f(Floats total, Floats a)
    Floats below_or_one_f(Floats a, float cap)  # a where a < cap, else 1; so 1 for NaN
    unsigned at_most_f(Floats a, Floats b)  # one bit a lane

    ctypedef struct Doubles:
        pass
    Doubles load_d(const double* values)
    void store_d(Doubles a, double* to)
    Doubles splat_d(double value)
    Doubles add_d(Doubles a, Doubles b)
    Doubles sub_d(Doubles a, Doubles b)
    Doubles mul_d(Doubles a, Doubles b)
    Doubles min_d(Doubles a, Doubles b)
    Doubles max_d(Doubles a, Doubles b)
    Doubles abs_d(Doubles a)
    Doubles sqrt_d(Doubles a)
    Doubles below_or_one_d(Doubles a, double cap)
    unsigned at_most_d(Doubles a, Doubles b)

    # Per lane: how many of the values shown to it were within the limit, and the highest of those.
    ctypedef struct Tally:
        Floats highest
    Tally empty_tally()
    Tally tally(Tally so_far, Floats values, Floats limit)
    void add_counts(Tally result, int* to)

    void prefetch(const void* address)
    int lowest_bit(unsigned bits)

cdef enum:
    EVERY_LANE = 0xFFFF


cdef inline Floats narrow(Doubles wide) noexcept nogil:
    cdef double doubles[LANES]
    cdef float floats[LANES]
    cdef int lane
    store_d(wide, doubles)
    for lane in range(LANES):
        floats[lane] = <float>doubles[lane]
    return load_f(floats)


cdef inline Doubles widen(Floats slim) noexcept nogil:
    cdef double doubles[LANES]
    cdef float floats[LANES]
    cdef int lane
    store_f(slim, floats)
    for lane in range(LANES):
        doubles[lane] = floats[lane]
    return load_d(doubles)
