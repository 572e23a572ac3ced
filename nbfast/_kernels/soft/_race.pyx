"""Keeps the losses of subsets that are scored on more and more rows, and drops those that fall behind."""

cimport cython
from libc.math cimport sqrt
from libc.stdlib cimport free, malloc
from libc.string cimport memcpy, memset

include "../simd/scratch.pxi"

# A runner is hopeless if it lies so many standard errors from beating another by so much.
cdef double ERRORS = 2, MARGIN = 0.002

cdef enum:
    SUMS = 8  # running sums, which hide the latency of an addition; the places come in multiples of it


cdef double add_up(const double* sums) noexcept:
    return ((sums[0] + sums[1]) + (sums[2] + sums[3])) + ((sums[4] + sums[5]) + (sums[6] + sums[7]))


cdef double sum_of(const float* values, Py_ssize_t n) noexcept:
    cdef double sums[SUMS]
    cdef Py_ssize_t run, i
    memset(sums, 0, sizeof(sums))
    for run in range(n // SUMS):
        for i in range(SUMS):
            sums[i] += values[run * SUMS + i]
    return add_up(sums)


@cython.final
cdef class Race:
    cdef readonly list running
    cdef readonly Py_ssize_t leader, n_seen
    cdef public double score  # the leader's
    cdef Py_ssize_t n_runners, n_places, n_blocks
    cdef Scratch scratch
    cdef float* losses  # [runner][place]
    cdef double* totals  # [runner], over the places seen
    cdef double* behind  # [runner]: in score; one that was dropped keeps its last distance

    def __cinit__(self, Py_ssize_t n_runners, Py_ssize_t n_places, Py_ssize_t n_blocks):
        self.n_runners, self.n_places, self.n_blocks = n_runners, n_places, n_blocks
        self.running, self.scratch = list(range(n_runners)), Scratch()
        self.losses = <float*>self.scratch.take(n_runners * n_places * sizeof(float))
        self.totals = <double*>self.scratch.take_zeros(2 * n_runners * sizeof(double))
        self.behind = self.totals + n_runners

    def add(self, list pieces):
        """Each is [place in `running`][row], for the next rows. Each block's prior losses add up to 1."""
        cdef const float[:, ::1] piece
        cdef Py_ssize_t i, runner, n
        for piece in pieces:
            n = piece.shape[1]
            assert piece.shape[0] == len(self.running) and self.n_seen + n <= self.n_places
            for i, runner in enumerate(self.running):
                memcpy(self.losses + runner * self.n_places + self.n_seen, &piece[i, 0], n * sizeof(float))
                self.totals[runner] += sum_of(&piece[i, 0], n)
            self.n_seen += n
        self.leader = self.running[0]
        for runner in self.running:
            if self.totals[runner] < self.totals[self.leader]:
                self.leader = runner
        cdef double scale = <double>self.n_places / self.n_seen / self.n_blocks
        self.score = 1 - scale * self.totals[self.leader]
        for runner in self.running:
            self.behind[runner] = scale * (self.totals[runner] - self.totals[self.leader])

    def drop_hopeless(self, Py_ssize_t most):
        """And all but so many leading runners."""
        cdef const float* leading = self.losses + self.leader * self.n_places
        in_order = sorted([(self.totals[runner], runner) for runner in self.running])[:most]
        self.running = sorted(
            [runner for _, runner in in_order if runner == self.leader or not self.trails(runner, leading)]
        )

    def cannot_beat(self, bytes rival):
        """Another race's `leading_losses`."""
        assert <size_t>len(rival) >= self.n_seen * sizeof(float)
        return self.trails(self.leader, <const float*><const char*>rival)

    def leading_losses(self):
        return (<const char*>(self.losses + self.leader * self.n_places))[:self.n_seen * sizeof(float)]

    def scores(self):
        return [self.score - self.behind[runner] for runner in range(self.n_runners)]

    cdef bint trails(self, Py_ssize_t runner, const float* other) noexcept:
        cdef const float* own = self.losses + runner * self.n_places
        cdef double sums[SUMS]
        cdef double squares[SUMS]
        cdef double excess
        cdef Py_ssize_t run, i
        memset(sums, 0, sizeof(sums))
        memset(squares, 0, sizeof(squares))
        for run in range(self.n_seen // SUMS):
            for i in range(SUMS):
                excess = own[run * SUMS + i] - other[run * SUMS + i]
                sums[i] += excess
                squares[i] += excess * excess
        cdef double seen = <double>self.n_seen / self.n_places
        return add_up(sums) + MARGIN * seen * self.n_blocks > ERRORS * sqrt(add_up(squares) * (1 - seen))
