"""The AUC of any scores."""


def sorted_auc(
    const double[::1] positives, const double[::1] negatives, const double[::1] positive_weights=None,
    const double[::1] negative_weights=None,
):
    """The AUC of two ascending arrays of scores, neither empty, with weights for both or for neither."""
    cdef bint weighted = positive_weights is not None
    cdef Py_ssize_t i, n_below = 0, n_up_to = 0
    cdef double below = 0, up_to = 0, wins = 0, positive_total = 0, weight
    with nogil:
        for i in range(positives.shape[0]):
            while n_below < negatives.shape[0] and negatives[n_below] < positives[i]:
                below += negative_weights[n_below] if weighted else 1
                n_below += 1
            if n_up_to < n_below:
                n_up_to, up_to = n_below, below
            while n_up_to < negatives.shape[0] and negatives[n_up_to] == positives[i]:
                up_to += negative_weights[n_up_to] if weighted else 1
                n_up_to += 1
            weight = positive_weights[i] if weighted else 1
            wins += weight * (below + up_to)
            positive_total += weight
        for i in range(n_up_to, negatives.shape[0]):
            up_to += negative_weights[i] if weighted else 1
    return min(wins / (2 * up_to * positive_total), 1.0)
