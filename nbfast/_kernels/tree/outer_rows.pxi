# How far each row lies from the center, for `farthest.pxi`.

def distances_from(const float[::1] center, const float[:, :, ::1] blocks, const float[::1] caps, int metric):
    """By place."""
    cdef float[::1] distances = np.empty(blocks.shape[0] * BLOCK, np.float32)
    cdef float sums[BLOCK]
    cdef Py_ssize_t block, column, lane
    cdef float term, cap
    with nogil:
        for block in range(blocks.shape[0]):
            memset(sums, 0, sizeof(sums))
            for column in range(blocks.shape[1]):
                cap = caps[column] or INFINITY
                for lane in range(BLOCK):
                    term = fabsf(blocks[block, column, lane] - center[column])
                    term = term * term if metric == EUCLIDEAN else term
                    term = term if term < cap else 1
                    sums[lane] = max(sums[lane], term) if metric == CHEBYSHEV else sums[lane] + term
            for lane in range(BLOCK):
                distances[block * BLOCK + lane] = sqrtf(sums[lane]) if metric == EUCLIDEAN else sums[lane]
    return distances.base
