"""Each row's vote, from counts[candidate][class][row]."""

import numpy as np


def add_up(const int[:, :, ::1] counts, Py_ssize_t n_rows):
    """The number of votes, by candidate and row."""
    totals_array = np.zeros((counts.shape[0], n_rows), np.intc)
    cdef int[:, ::1] totals = totals_array
    cdef Py_ssize_t candidate, label, row
    with nogil:
        for candidate in range(counts.shape[0]):
            for label in range(counts.shape[1]):
                for row in range(n_rows):
                    totals[candidate, row] += counts[candidate, label, row]
    return totals_array


def occupancy(const int[:, ::1] totals, int n_rows):
    """By candidate, the share of its totals that are 0, and of those that are over half of all rows."""
    shares_array = np.empty((2, totals.shape[0]))
    cdef double[:, ::1] shares = shares_array
    cdef Py_ssize_t candidate, row
    cdef int n_empty, n_crowded
    with nogil:
        for candidate in range(totals.shape[0]):
            n_empty = n_crowded = 0
            for row in range(totals.shape[1]):
                n_empty += totals[candidate, row] == 0
                n_crowded += totals[candidate, row] > n_rows // 2
            shares[0, candidate] = <double>n_empty / totals.shape[1]
            shares[1, candidate] = <double>n_crowded / totals.shape[1]
    return shares_array


def top_class(const int[:, :, ::1] counts, Py_ssize_t n_rows, int fallback):
    """The first class with the most votes, or `fallback` where there are none, by candidate and row."""
    winners_array = np.full((counts.shape[0], n_rows), fallback, np.intc)
    cdef int[:, ::1] all_winners = winners_array
    cdef int[::1] most = np.empty(n_rows, np.intc)
    cdef Py_ssize_t candidate, row
    cdef int label
    cdef const int* votes
    cdef int* winners
    with nogil:
        for candidate in range(counts.shape[0]):
            winners = &all_winners[candidate, 0]
            most[:] = 0
            for label in range(counts.shape[1]):
                votes = &counts[candidate, label, 0]
                for row in range(n_rows):
                    winners[row] = label if votes[row] > most[row] else winners[row]
                    most[row] = max(most[row], votes[row])
    return winners_array


def own_votes(const int[:, :, ::1] counts, const int[:, ::1] labels):
    """The votes for each row's own class. `labels` has one row for all candidates, or one for each."""
    cdef int[:, ::1] own = np.empty((counts.shape[0], labels.shape[1]), np.intc)
    cdef Py_ssize_t candidate, row
    cdef const int* own_labels
    with nogil:
        for candidate in range(counts.shape[0]):
            own_labels = &labels[min(candidate, labels.shape[0] - 1), 0]
            for row in range(labels.shape[1]):
                own[candidate, row] = counts[candidate, own_labels[row], row]
    return own.base
