# Rows of one class that are equal on some columns have the same neighbors there, so one can stand for all.

cdef inline unsigned long long bits_of(double value) noexcept nogil:
    cdef unsigned long long bits = 0
    memcpy(&bits, &value, sizeof(double))
    return bits


cdef inline bint are_equal(
    const double[:, ::1] columns, const Py_ssize_t[::1] picked, Py_ssize_t row, Py_ssize_t other
) noexcept nogil:
    cdef unsigned long long differing = 0
    cdef Py_ssize_t i
    for i in range(picked.shape[0]):
        differing |= bits_of(columns[picked[i], row]) ^ bits_of(columns[picked[i], other])
    return differing == 0


def find_originals(const double[:, ::1] columns, const Py_ssize_t[::1] picked, const int[::1] labels):
    """For each row, the first that is equal to it."""
    cdef Py_ssize_t i, row, slot, n_rows = labels.shape[0]
    cdef int other, hash_bits = (3 * n_rows).bit_length()
    cdef unsigned long long[::1] hashes = np.array(labels, np.ulonglong)
    cdef int[::1] originals = np.empty(n_rows, np.intc), table = np.full(1 << hash_bits, -1, np.intc)
    cdef unsigned long long mixed
    with nogil:
        for i in range(picked.shape[0]):
            for row in range(n_rows):
                mixed = hashes[row] ^ bits_of(columns[picked[i], row])
                hashes[row] = (mixed ^ (mixed >> 32)) * 0x9E3779B97F4A7C15ULL
        for row in range(n_rows):
            slot = hashes[row] >> (64 - hash_bits)
            while True:
                other = table[slot]
                if other < 0:
                    other = table[slot] = <int>row
                    break
                if hashes[other] == hashes[row] and labels[other] == labels[row]:
                    if are_equal(columns, picked, row, other):
                        break
                slot = (slot + 1) & (table.shape[0] - 1)
            originals[row] = other
    return originals.base
