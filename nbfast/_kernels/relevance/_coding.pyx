"""Turns columns into small codes, and finds the features of those."""

import numpy as np

from libc.math cimport INFINITY, isnan, sqrt
from libc.string cimport memset

cdef enum:
    RANGES = 32  # of a numeric column; a power of two. The code after them is for a gap.
    CODES = RANGES + 1
    RUN = 256  # rows

cdef double DEPENDENT = 1e-12  # the variance left of a feature that the earlier ones already span


cdef void find_starts(const double* ordered, Py_ssize_t n, Py_ssize_t n_more, double* starts) noexcept nogil:
    """The least value of each range. Tied values lie in the range of their middle rank.

    The gaps come last. There are `n_more` zeros than `ordered` has, which then has at least one.
    """
    cdef Py_ssize_t first = 0, end, rank = 0, n_tied, n_filled = 0, n_known = n
    while n_known and isnan(ordered[n_known - 1]):
        n_known -= 1
    while first < n_known:
        end = first + 1
        while end < n_known and ordered[end] == ordered[first]:
            end += 1
        n_tied = end - first + n_more * (ordered[first] == 0)
        while n_filled * 2 * (n_known + n_more) <= (2 * rank + n_tied) * RANGES:
            starts[n_filled] = ordered[first]
            n_filled += 1
        first, rank = end, rank + n_tied
    for first in range(n_filled, RANGES):
        starts[first] = INFINITY


def fill_ranges(const double[:, ::1] values, const double[:, ::1] ordered, unsigned char[:, ::1] codes):
    """Fill codes[column][row]. `ordered` has each column sorted, with its gaps last."""
    cdef double starts[RANGES]
    cdef Py_ssize_t j, run, n_rows = values.shape[1]
    with nogil:
        for j in range(values.shape[0]):
            find_starts(&ordered[j, 0], n_rows, 0, starts)
            for run in range((n_rows + RUN - 1) // RUN):
                find_ranges(
                    &values[j, run * RUN], min(<Py_ssize_t>RUN, n_rows - run * RUN), starts,
                    &codes[j, run * RUN],
                )


def fill_sparse_ranges(
    const Py_ssize_t[::1] ends, values, Py_ssize_t n_rows, unsigned char[::1] codes, unsigned char[::1] zeros,
    Py_ssize_t start, Py_ssize_t stop,
):
    """Likewise codes[filled cell] and zeros[column], from the filled cells of each column in turn."""
    cdef double starts[RANGES]
    cdef const double[::1] own, ordered
    cdef Py_ssize_t j, n
    for j in range(start, stop):
        n = ends[j + 1] - ends[j]
        cells = np.zeros(min(n + 1, n_rows))
        cells[:n] = values[ends[j]:ends[j + 1]]
        own, ordered = cells, np.sort(cells)
        find_starts(&ordered[0], own.shape[0], n_rows - own.shape[0], starts)
        find_ranges(&own[own.shape[0] - 1], 1, starts, &zeros[j])
        if n:
            find_ranges(&own[0], n, starts, &codes[ends[j]])


def count_codes(const Py_ssize_t[::1] ends, const unsigned char[::1] codes, int[:, ::1] counts):
    """Add to counts[column][code], from the cells of each column in turn."""
    cdef Py_ssize_t j, i
    with nogil:
        for j in range(counts.shape[0]):
            for i in range(ends[j], ends[j + 1]):
                counts[j, codes[i]] += 1


cdef inline void find_ranges(
    const double* values, Py_ssize_t n, const double* starts, unsigned char* codes
) noexcept nogil:
    """By bisection. Each step waits for the one before, so the rows take turns."""
    cdef Py_ssize_t row, step = RANGES // 2
    memset(codes, 0, n)
    while step:
        for row in range(n):
            codes[row] += step * (starts[codes[row] + step] <= values[row])
        step //= 2
    for row in range(n):
        codes[row] += RANGES * (values[row] != values[row])


def fill_values(
    const unsigned char[:, :] codes, const float[:, ::1] features, const Py_ssize_t[::1] owners,
    float[:, ::1] values,
):
    """Fill values[feature][row], from features[feature][code] and the codes of each one's column."""
    cdef Py_ssize_t k, row
    cdef const unsigned char* own
    with nogil:
        for k in range(values.shape[0]):
            own = &codes[owners[k], 0]
            for row in range(values.shape[1]):
                values[k, row] = features[k, own[row]]


cdef inline double mean_product(const double* a, const double* b, const double* shares) noexcept nogil:
    cdef double total = 0
    cdef Py_ssize_t code
    for code in range(CODES):
        total += a[code] * b[code] * shares[code]
    return total


def fill_features(
    const int[:, ::1] counts, const unsigned char[::1] categorical, const double[:, ::1] curves,
    const Py_ssize_t[::1] starts, float[:, ::1] features, double[::1] variances, Py_ssize_t start,
    Py_ssize_t stop,
):
    """Fill features[feature][code], from the curves of a number or the indicators of a category.

    Over the rows they are centred and uncorrelated, and have the `variances` that they come with. One that
    adds nothing to those before it gets the variance 0.
    """
    cdef double shares[CODES]
    cdef double basis[CODES + 1][CODES]
    cdef double* new
    cdef double part, spread
    cdef Py_ssize_t j, n_rows, code, k, earlier, at
    with nogil:
        for code in range(CODES):
            basis[0][code] = 1
        for j in range(start, stop):
            n_rows = 0
            for code in range(CODES):
                n_rows += counts[j, code]
            for code in range(CODES):
                shares[code] = <double>counts[j, code] / n_rows
            for k in range(starts[j + 1] - starts[j]):
                new, at = basis[k + 1], starts[j] + k
                for code in range(CODES):
                    new[code] = code == k if categorical[j] else curves[k, code]
                for earlier in range(k + 1):
                    part = mean_product(new, basis[earlier], shares)
                    for code in range(CODES):
                        new[code] -= part * basis[earlier][code]
                spread = sqrt(mean_product(new, new, shares))
                if spread * spread < DEPENDENT:
                    variances[at], spread = 0, INFINITY
                for code in range(CODES):
                    new[code] /= spread
                    features[at, code] = <float>(new[code] * sqrt(variances[at]))
