# For NumPy's vectorised sort. A *key* is a row's score as a whole number, and then a bit that is set for a
# positive. Two different shares of up to t votes lie over 1 / t**2 apart, so they get different numbers.

ctypedef fused Key:
    unsigned int
    unsigned long long


def fill_keys(
    const int[:, :, ::1] counts, const int[:, ::1] all_totals, const int[:, ::1] all_labels,
    const Py_ssize_t[::1] sizes, Py_ssize_t n_ranked, Py_ssize_t first, Key[:, ::1] keys,
):
    """One row of keys for each of a candidate's first `n_ranked` classes in turn, from the `first` such."""
    cdef Py_ssize_t i, row, candidate
    cdef int label, size, empty, n_rows = keys.shape[1]
    cdef const int* votes
    cdef const int* totals
    cdef const int* labels
    cdef Key* out
    cdef double share
    with nogil:
        for i in range(keys.shape[0]):
            candidate, label = (first + i) // n_ranked, (first + i) % n_ranked
            votes, totals, size = &counts[candidate, label, 0], &all_totals[candidate, 0], sizes[label]
            labels, out = &all_labels[min(candidate, all_labels.shape[0] - 1), 0], &keys[i, 0]
            for row in range(n_rows):
                empty = -(totals[row] == 0)
                share = <double>(votes[row] | empty & size) / (totals[row] | empty & n_rows)
                if sizeof(Key) == 4:
                    out[row] = <Key><int>(share * (2.0 ** 31 - 1)) << 1 | (labels[row] == label)
                else:
                    out[row] = <Key><long long>(share * 2.0 ** 52) << 1 | (labels[row] == label)


def read_wins(const Key[:, ::1] sorted_keys, long long[::1] wins):
    """A positive wins twice over each negative before it, but once over those with its own score."""
    cdef Py_ssize_t i
    cdef int row, start, stop, key_start, score_start, n_positives, n_rows = sorted_keys.shape[1]
    cdef long long won
    cdef const Key* keys
    cdef Key changed
    with nogil:
        for i in range(sorted_keys.shape[0]):
            keys, stop = &sorted_keys[i, 0], 1
            won, key_start, score_start, n_positives = 0, 0, 0, keys[0] & 1
            while stop < n_rows:
                start, stop = stop, min(stop + 2 * LANES, n_rows)
                if keys[stop - 1] == keys[start - 1] and not keys[start] & 1:
                    continue  # with many classes, most rows are negatives of one or two scores
                for row in range(start, stop):
                    changed = keys[row] ^ keys[row - 1]
                    key_start = max(key_start, row & -(changed > 0))  # a branch would be mispredicted
                    score_start = max(score_start, row & -(changed > 1))
                    won += (2 * row - (key_start - score_start)) & -<int>(keys[row] & 1)
                    n_positives += keys[row] & 1
            wins[i] = won - <long long>n_positives * (n_positives - 1)  # less the positives before each
