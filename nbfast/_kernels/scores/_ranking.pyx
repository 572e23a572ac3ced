"""The pairs behind an AUC. A *win* counts 2 where the positive scores higher, and 1 for a tie."""

import numpy as np

from libc.math cimport INFINITY, fabs
from libc.string cimport memcpy, memset

cdef enum:
    SHORT_RUN = 24  # insertion sorts this many faster than buckets do
    BUCKETS_PER_SCORE = 6
    GROUP = 16  # rows that are passed over together where none has a vote
    STRIP = 256  # runs that are found before they are ranked

# Two different shares of at most 2**24 votes lie 3.5e-15 apart or more, and multiplying by a rounded
# inverse is off by under 3e-16. So comparing with this slack is exact, and saves a division.
cdef double SLACK = 1e-15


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


cdef struct Ranks:
    # One class's distinct scores, indexed so that any other score finds its rank in about one step.
    double* scores  # ascending, then infinity twice
    int* at_least  # how many positives score that much or more
    int* bucket_starts
    double low, scale
    long long last_bucket


cdef inline Py_ssize_t bucket_of(Ranks ranks, double score) noexcept nogil:
    cdef long long bucket = <long long>((score - ranks.low) * ranks.scale)
    return min(max(bucket, 0), ranks.last_bucket)


cdef void index_scores(Ranks* ranks, Py_ssize_t n, double* spare) noexcept nogil:
    """Index the first n scores, which the caller has written."""
    cdef double* scores = ranks.scores
    cdef int* starts = ranks.bucket_starts
    cdef Py_ssize_t i, n_distinct = 1
    cdef int running = 0
    sort_scores(scores, n, spare, starts)
    ranks.at_least[0] = <int>n
    cdef double score, previous = scores[0]
    for i in range(1, n):
        score = scores[i]
        scores[n_distinct], ranks.at_least[n_distinct] = score, <int>(n - i)
        n_distinct += score != previous
        previous = score
    scores[n_distinct], ranks.at_least[n_distinct] = INFINITY, 0
    scores[n_distinct + 1] = INFINITY

    cdef Py_ssize_t n_buckets = BUCKETS_PER_SCORE * n_distinct
    ranks.low, ranks.last_bucket = scores[0], n_buckets
    ranks.scale = n_buckets / max(previous - ranks.low, 1e-9)
    memset(starts, 0, (n_buckets + 2) * sizeof(int))
    for i in range(n_distinct):
        starts[bucket_of(ranks[0], scores[i]) + 1] += 1
    for i in range(n_buckets + 2):
        running += starts[i]
        starts[i] = running


cdef inline long long wins_over(Ranks ranks, double score) noexcept nogil:
    cdef double low = score - SLACK, high = score + SLACK
    cdef Py_ssize_t bucket = bucket_of(ranks, low)
    cdef Py_ssize_t rank = ranks.bucket_starts[bucket]
    cdef Py_ssize_t n_left, half
    if ranks.scores[rank + 1] < high:  # seldom: most buckets hold one score or none
        n_left = ranks.bucket_starts[bucket + 1] + 1 - rank
        while n_left > 1:
            half = n_left >> 1
            rank += half * (ranks.scores[rank + half] < high)
            n_left -= half
    score = ranks.scores[rank]
    return ranks.at_least[rank + (score < low)] + ranks.at_least[rank + (score < high)]


cdef inline bint all_zero(const int* votes) noexcept nogil:
    cdef int i, bits = 0
    for i in range(GROUP):
        bits |= votes[i]
    return bits == 0


cdef long long wins_over_all(
    Ranks ranks, const int* votes, const double* inverse_totals, Py_ssize_t n_rows
) noexcept nogil:
    """Rows next to each other often score the same, mostly zero, so each run is ranked once."""
    cdef double scores[STRIP + GROUP + 1]
    cdef int run_starts[STRIP + GROUP + 1]
    cdef Py_ssize_t row = 0, i, n_runs
    cdef long long wins = 0
    cdef double score, previous
    while row < n_rows:
        n_runs, previous = 0, -1
        while row < n_rows and n_runs < STRIP:
            if previous != 0 or row + GROUP > n_rows or not all_zero(votes + row):
                for i in range(row, min(row + GROUP, n_rows)):
                    score = votes[i] * inverse_totals[i]
                    scores[n_runs], run_starts[n_runs] = score, <int>i
                    n_runs += fabs(score - previous) > 0
                    previous = score
            row += GROUP
        run_starts[n_runs] = <int>min(row, n_rows)
        for i in range(n_runs):
            wins += (run_starts[i + 1] - run_starts[i]) * wins_over(ranks, scores[i])
    return wins


cdef void list_members(
    const int[::1] labels, const Py_ssize_t[::1] sizes, int* members, Py_ssize_t* ends
) noexcept nogil:
    """Sort the rows by class, and note where each class ends."""
    cdef Py_ssize_t i, start = 0
    for i in range(sizes.shape[0]):
        ends[i] = start
        start += sizes[i]
    for i in range(labels.shape[0]):
        members[ends[labels[i]]] = <int>i
        ends[labels[i]] += 1


def count_wins(const int[:, :, ::1] counts, const int[:, ::1] all_totals, const int[:, ::1] labels):
    """From counts[candidate][class][row], each class's wins over the others, by candidate.

    `labels` has one row for all candidates, or one for each.
    A row without votes scores the class's share of all rows.
    """
    cdef Py_ssize_t n_rows = labels.shape[1], n_classes = counts.shape[1]
    class_sizes = np.bincount(labels[0], minlength=n_classes)
    wins_array = np.empty((counts.shape[0], n_classes), np.longlong)
    cdef long long[:, ::1] wins = wins_array
    cdef const Py_ssize_t[::1] sizes = class_sizes
    cdef Py_ssize_t[::1] ends = np.empty_like(class_sizes)
    cdef Py_ssize_t largest = class_sizes.max()
    cdef int[::1] members = np.empty(n_rows, np.intc)
    cdef double[::1] inverse_totals = np.empty(n_rows)
    cdef double[:, ::1] scores = np.empty((2, largest + 2))
    cdef int[::1] at_least = np.empty(largest + 1, np.intc)
    cdef int[::1] bucket_starts = np.empty(BUCKETS_PER_SCORE * largest + 2, np.intc)
    cdef Ranks ranks = Ranks(&scores[0, 0], &at_least[0], &bucket_starts[0], 0, 0, 0)
    # Two classes rank the same pairs, so the smaller one will do.
    cdef Py_ssize_t skipped = class_sizes.argmax() if n_classes == 2 else -1
    cdef Py_ssize_t candidate, label, row, i, n_empty
    cdef const int* votes
    cdef const int* totals
    cdef double prior
    cdef long long won
    with nogil:
        for candidate in range(counts.shape[0]):
            if candidate < labels.shape[0]:
                list_members(labels[candidate], sizes, &members[0], &ends[0])
            totals = &all_totals[candidate, 0]
            n_empty = 0
            for row in range(n_rows):
                n_empty += totals[row] == 0
                inverse_totals[row] = 1.0 / max(totals[row], 1)
            for label in range(n_classes):
                if label == skipped:
                    continue
                votes = &counts[candidate, label, 0]
                prior = <double>sizes[label] / n_rows
                for i in range(sizes[label]):
                    row = members[ends[label] - 1 - i]
                    ranks.scores[i] = <double>votes[row] / totals[row] if totals[row] else prior
                index_scores(&ranks, sizes[label], &scores[1, 0])
                won = wins_over_all(ranks, votes, &inverse_totals[0], n_rows)
                won += n_empty * (wins_over(ranks, prior) - wins_over(ranks, 0))  # they were taken for zeros
                # The positives were ranked among themselves too, where each pair makes 2 wins.
                wins[candidate, label] = won - <long long>sizes[label] * sizes[label]
            if skipped >= 0:
                wins[candidate, skipped] = wins[candidate, 1 - skipped]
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
