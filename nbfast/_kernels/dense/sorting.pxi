# One class's wins, by sorting all lanes at once. A *key* is a row's share as a whole number, and then a bit
# that is set for the class's own rows. It is sorted as the float that has the same bits.

cdef enum:
    MOST_SORTED = 2000  # float32 tells the shares of twice as many apart
    NORMAL = 1 << 23  # the bits of the least float that no processor takes for 0


cdef inline void order_pair(float* first, float* second) noexcept nogil:
    cdef F32x16 a = load_f(first), b = load_f(second)
    store_f(min_f(a, b), first)
    store_f(max_f(a, b), second)


cdef void sort_lanes(float* keys, Py_ssize_t n_rows) noexcept nogil:
    """Batcher's merge exchange (Knuth 5.2.2 M), whose comparisons do not depend on the keys."""
    cdef Py_ssize_t i, bit, next_gap, wanted, gap, top = 1
    while 2 * top < n_rows:
        top *= 2
    bit = top
    while bit:
        next_gap, wanted, gap = top, 0, bit
        while gap:
            i = wanted
            while i + gap < n_rows:
                order_pair(keys + i * LANES, keys + (i + gap) * LANES)
                i = (i | bit) + 1 & ~bit | wanted
            gap, next_gap, wanted = next_gap - bit, next_gap // 2, bit
        bit //= 2


cdef inline void sort_shares(
    float* shares, Py_ssize_t n_rows, Py_ssize_t start, Py_ssize_t size, int* wins
) noexcept nogil:
    """An own row wins once over each other row before it, and again over those with a lower share."""
    cdef int last[LANES]
    cdef int n_before[LANES]
    cdef int n_lower[LANES]
    cdef Py_ssize_t i, lane
    cdef int key, own_start = <int>start * LANES, own_stop = <int>(start + size) * LANES, at
    for at in range(<int>n_rows * LANES):
        key = NORMAL + 2 * <int>(shares[at] * <float>(1 << 28)) + ((at >= own_start) & (at < own_stop))
        memcpy(shares + at, &key, sizeof(key))
    sort_lanes(shares, n_rows)
    for lane in range(LANES):
        wins[lane] = last[lane] = n_before[lane] = n_lower[lane] = 0
    for i in range(n_rows):
        for lane in range(LANES):
            memcpy(&key, shares + i * LANES + lane, sizeof(key))
            n_lower[lane] = max(n_lower[lane], n_before[lane] & -((key ^ last[lane]) > 1))
            wins[lane] += (n_before[lane] + n_lower[lane]) & -(key & 1)
            n_before[lane] += ~key & 1
            last[lane] = key
