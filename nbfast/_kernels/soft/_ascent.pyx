"""One step uphill for the columns' weights in a distance."""

from libc.math cimport INFINITY, exp, sqrt

cdef double LIGHTEST = -4  # a log weight, against the heaviest: a column that falls behind can come back


def ascend(const double[::1] slopes, double size, double[::1] log_weights, float[::1] weights):
    """Change the log weights by this root mean square, and the weights with them."""
    cdef Py_ssize_t j, n = slopes.shape[0]
    cdef double mean = 0, total = 0, squares = 0, heaviest = -INFINITY
    for j in range(n):
        mean += slopes[j] * weights[j]
        total += weights[j]
    mean /= total  # making all columns heavier changes nothing
    for j in range(n):
        squares += (slopes[j] - mean) * (slopes[j] - mean)
    size /= sqrt(squares / n) + 1e-12
    for j in range(n):
        log_weights[j] += (slopes[j] - mean) * size
        heaviest = max(heaviest, log_weights[j])
    for j in range(n):
        weights[j] = <float>exp(max(log_weights[j] - heaviest, LIGHTEST))
