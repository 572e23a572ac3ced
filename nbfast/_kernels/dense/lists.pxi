# Lists of the rows whose shared sums lie in a range. Each ends in places past the last row.

cdef Place SET_BITS[256][8]  # of each byte
cdef unsigned char N_SET_BITS[256]


cdef void tabulate_bits() noexcept nogil:
    cdef int byte, bit
    for byte in range(256):
        for bit in range(8):
            SET_BITS[byte][N_SET_BITS[byte]] = bit
            N_SET_BITS[byte] += byte >> bit & 1


tabulate_bits()


cdef inline Place* append_places(Place* to, unsigned byte, Place first) noexcept nogil:
    """Writes eight, and keeps those whose bits are set."""
    cdef Place places[8]
    cdef Py_ssize_t i
    for i in range(8):
        places[i] = SET_BITS[byte][i] + first
    memcpy(to, places, sizeof(places))
    return to + N_SET_BITS[byte]


cdef inline Py_ssize_t list_rows(
    const Job* job, const float* sums, Py_ssize_t start, float above, float up_to, Place* places
) noexcept nogil:
    """First the blocks of rows that have any, as most have none. A branch would be mispredicted."""
    cdef Block* blocks = job.blocks
    cdef Place* end = places
    cdef Py_ssize_t i, n_blocks = 0, n_all = job.n_places // LANES
    cdef unsigned found
    for i in range(start // LANES, n_all):
        found = between(load_f(sums + i * LANES), above, up_to)
        blocks[n_blocks] = Block(<Place>i * LANES, found)
        n_blocks += found != 0
    for i in range(n_blocks):
        end = append_places(end, blocks[i].found & 255, blocks[i].first)
        end = append_places(end, blocks[i].found >> 8, blocks[i].first + 8)
    end_list(job, end)
    return end - places


cdef inline unsigned between(F32x16 values, float above, float up_to) noexcept nogil:
    """An infinite end is mostly a constant, and then costs nothing."""
    if above == -INFINITY:
        return at_most_f(values, splat_f(up_to))
    if up_to == INFINITY:
        return at_most_f(splat_f(above), values)
    return at_most_f(max_f(sub_f(splat_f(above), values), sub_f(values, splat_f(up_to))), splat_f(0))


cdef inline void end_list(const Job* job, Place* end) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(AT_ONCE):
        end[i] = <Place>job.n_rows
