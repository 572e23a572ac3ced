"""The pairs behind an AUC. A *win* counts 2 where the positive scores higher, and 1 for a tie."""

import numpy as np

cimport cython
from libc.math cimport INFINITY
from libc.string cimport memcpy, memset

cdef enum:
    SHORT_RUN = 24  # insertion sorts this many faster than buckets do
    BUCKETS_PER_SCORE = 4


cdef void sort_scores(double* scores, Py_ssize_t n, double* spare, int* places) noexcept nogil:
    """Bucket sort. Shares of votes are spread evenly enough for it to beat comparisons."""
    cdef double low = INFINITY, high = -INFINITY
    cdef double scale, score
    cdef Py_ssize_t i, j, bucket
    if n > SHORT_RUN:
        for i in range(n):
            low, high = min(low, scores[i]), max(high, scores[i])
        if low == high:
            return
        scale = (n - 1) / (high - low)
        memset(places, 0, (n + 1) * sizeof(int))
        for i in range(n):
            places[<Py_ssize_t>((scores[i] - low) * scale) + 1] += 1
        for bucket in range(n):
            places[bucket + 1] += places[bucket]
        for i in range(n):
            bucket = <Py_ssize_t>((scores[i] - low) * scale)
            spare[places[bucket]] = scores[i]
            places[bucket] += 1
        memcpy(scores, spare, n * sizeof(double))
        i = 0
        while i + SHORT_RUN < n:
            bucket = <Py_ssize_t>((scores[i] - low) * scale)
            j = i + SHORT_RUN
            while j < n and <Py_ssize_t>((scores[j] - low) * scale) == bucket:
                j += 1
            if j > i + SHORT_RUN:
                sort_scores(scores + i, j - i, spare, places)
                i = j
            else:
                i += 1
    for i in range(1, n):
        score = scores[i]
        j = i
        while j > 0 and scores[j - 1] > score:
            scores[j] = scores[j - 1]
            j -= 1
        scores[j] = score


@cython.final
cdef class Positives:
    """One class's scores, indexed so that any other score finds its rank in about one step."""
    cdef double[::1] scores, spare
    cdef int[::1] at_least  # how many positives score at least the distinct score of the same index
    cdef int[::1] bucket_starts
    cdef double low, scale, last_bucket

    def __cinit__(self, Py_ssize_t capacity):
        self.scores = np.empty(capacity + 1)
        self.spare = np.empty(capacity)
        self.at_least = np.empty(capacity + 1, np.intc)
        self.bucket_starts = np.empty(BUCKETS_PER_SCORE * capacity + 2, np.intc)

    cdef void index(self, Py_ssize_t n) noexcept nogil:
        """Index the first n scores, which the caller has written."""
        cdef double* scores = &self.scores[0]
        cdef int* starts = &self.bucket_starts[0]
        cdef Py_ssize_t i, n_distinct = 1
        cdef int running = 0
        sort_scores(scores, n, &self.spare[0], starts)
        self.at_least[0] = <int>n
        cdef double score, previous = scores[0]
        for i in range(1, n):
            score = scores[i]
            scores[n_distinct], self.at_least[n_distinct] = score, <int>(n - i)
            n_distinct += score != previous
            previous = score
        scores[n_distinct], self.at_least[n_distinct] = INFINITY, 0

        cdef Py_ssize_t n_buckets = BUCKETS_PER_SCORE * n_distinct
        self.low, self.last_bucket = scores[0], n_buckets
        self.scale = n_buckets / (previous - self.low) if n_distinct > 1 else 0
        memset(starts, 0, (n_buckets + 2) * sizeof(int))
        for i in range(n_distinct):
            starts[self.bucket_of(scores[i]) + 1] += 1
        for i in range(n_buckets + 2):
            running += starts[i]
            starts[i] = running

    cdef inline Py_ssize_t bucket_of(self, double score) noexcept nogil:
        return <Py_ssize_t>min(max((score - self.low) * self.scale, 0.0), self.last_bucket)

    cdef inline long long wins_over(self, double score) noexcept nogil:
        cdef Py_ssize_t bucket = self.bucket_of(score)
        cdef Py_ssize_t rank = self.bucket_starts[bucket]
        cdef Py_ssize_t n_left = self.bucket_starts[bucket + 1] - rank
        cdef Py_ssize_t half
        while n_left > 1:
            half = n_left >> 1
            rank += half * (self.scores[rank + half - 1] < score)
            n_left -= half
        rank += self.scores[rank] < score
        return self.at_least[rank] + self.at_least[rank + (self.scores[rank] == score)]


def count_wins(const int[:, :, ::1] counts, const int[:, ::1] all_totals, const int[::1] labels):
    """From counts[candidate][class][row], each class's wins over the others, by candidate.

    A row without votes scores the class's share of all rows.
    """
    cdef Py_ssize_t n_rows = labels.shape[0], n_classes = counts.shape[1]
    class_sizes = np.bincount(labels, minlength=n_classes)
    wins_array = np.empty((counts.shape[0], n_classes), np.longlong)
    cdef long long[:, ::1] wins = wins_array
    cdef const Py_ssize_t[::1] sizes = class_sizes
    cdef int[::1] members = np.empty(n_rows, np.intc)  # rows, class by class
    cdef Py_ssize_t[::1] ends = np.cumsum(class_sizes) - class_sizes
    cdef Positives positives = Positives(class_sizes.max())
    # Two classes rank the same pairs, so the smaller one will do.
    cdef Py_ssize_t only = class_sizes.argmin() if n_classes == 2 else -1
    cdef Py_ssize_t candidate, label, row, i, n_empty, n_voted
    cdef const int* votes
    cdef const int* totals
    cdef double prior
    cdef long long won
    with nogil:
        for row in range(n_rows):
            members[ends[labels[row]]] = <int>row
            ends[labels[row]] += 1
        for candidate in range(counts.shape[0]):
            totals = &all_totals[candidate, 0]
            n_empty = 0
            for row in range(n_rows):
                n_empty += totals[row] == 0
            for label in range(n_classes):
                if label == 1 - only and only >= 0:
                    continue
                votes = &counts[candidate, label, 0]
                prior = <double>sizes[label] / n_rows
                for i in range(sizes[label]):
                    row = members[ends[label] - 1 - i]
                    positives.scores[i] = <double>votes[row] / totals[row] if totals[row] else prior
                positives.index(sizes[label])
                won = n_voted = 0
                for row in range(n_rows):
                    if votes[row]:
                        won += positives.wins_over(<double>votes[row] / totals[row])
                        n_voted += 1
                won += n_empty * positives.wins_over(prior)
                won += (n_rows - n_empty - n_voted) * positives.wins_over(0)
                # The positives were ranked among themselves too, where each pair makes 2 wins.
                wins[candidate, label] = won - <long long>sizes[label] * sizes[label]
            if only >= 0:
                wins[candidate, 1 - only] = wins[candidate, only]
    return wins_array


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
