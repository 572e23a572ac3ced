# What Python calls.

PANEL = LANES

cdef enum:
    GRACE = 200_000  # pairs, so that a few hard queries at the start do not decide


class DoubtsError(Exception):
    """Float64 took more terms for each pair and panel than the rows' `patience`."""


cdef void fill_panels(Metric* metric, Job* job, const Py_ssize_t* candidates, Py_ssize_t n) noexcept nogil:
    cdef Py_ssize_t number
    job.n_panels = (n + LANES - 1) // LANES
    for number in range(job.n_panels):
        fill_panel(metric, job, job.panels + number, candidates + number * LANES, n - number * LANES)
    copy_values(job)
    for number in range(job.n_panels):
        if job.rule.relative and sifts(job):
            find_tails(job, job.panels + number)
        if not needs_near(job.rule):
            set_fixed_limits(metric, job, number)


@cython.final
cdef class Counter:
    """One thread's leave-one-out counts, for up to `n_panels` of candidates at a time.

    A maximum cannot be undone, so `removes` is not for the Chebyshev distance.
    """
    cdef Job job
    cdef Scratch scratch
    cdef object kept  # whatever the job points into
    cdef int metric
    cdef Py_ssize_t most_candidates
    cdef double doubt_work, allowed_work, patience

    def __cinit__(
        self, rows, const Py_ssize_t[::1] shared, const float[:, :, ::1] blocks, bint removes,
        int[::1] counts, Py_ssize_t n_panels,
    ):
        """The `blocks` hold the shared columns. It works in counts[panel][class][place][lane]."""
        points, rule = rows.points, rows.rule
        cdef const double[:, ::1] table = points.columns
        cdef const float[:, ::1] rough = rows.rough
        cdef const double[::1] caps = points.caps, spans = points.spans
        cdef const int[::1] order = rows.order, labels = rows.labels, class_ends = rows.class_ends
        cdef Job* job = &self.job
        self.kept = rows, shared.base, blocks.base, counts.base
        self.metric, self.most_candidates = rule.metric, n_panels * LANES
        job.table, job.rough_table, job.caps, job.spans = &table[0, 0], &rough[0, 0], &caps[0], &spans[0]
        job.order, job.labels, job.class_ends = &order[0], &labels[0], &class_ends[0]
        job.n_rows, job.n_classes, job.n_shared = order.shape[0], class_ends.shape[0], shared.shape[0]
        self.patience, job.doubt_work = rows.patience, &self.doubt_work
        job.n_columns, job.removes = table.shape[0], removes
        if job.n_shared:
            job.shared, job.rough = &shared[0], &blocks[0, 0, 0]
        job.rule, job.unit, job.shared_slack = read_rule(rule), points.unit, least_slack(points)
        assert counts.shape[0] >= n_panels * job.n_classes * job.n_rows * LANES
        self.allocate(&counts[0], n_panels)
        describe_shared(job, self.metric == EUCLIDEAN)

    cdef allocate(self, int* counts, Py_ssize_t n_panels):
        cdef Job* job = &self.job
        cdef Scratch scratch = Scratch()
        cdef Py_ssize_t i
        # With room for the places that end a list, and in whole pairs of blocks.
        cdef Py_ssize_t n_places = (job.n_rows + AT_ONCE + 2 * LANES - 1) // (2 * LANES) * 2 * LANES
        self.scratch, job.n_places = scratch, n_places
        job.shared_caps = <float*>scratch.take(job.n_shared * sizeof(float))
        job.sums[0] = <float*>scratch.take(QUERIES * n_places * sizeof(float))
        for i in range(1, QUERIES):
            job.sums[i] = job.sums[i - 1] + n_places
        job.limits = <Limits*>scratch.take_zeros(n_panels * QUERIES * sizeof(Limits))
        job.live = <Place*>scratch.take(QUERIES * (n_places + LANES) * sizeof(Place))
        job.rivals = <Place*>scratch.take((n_places + (2 * TAIL + 1) * LANES) * sizeof(Place))
        job.blocks = <Block*>scratch.take(n_places // LANES * sizeof(Block))
        job.totals = <float*>scratch.take(job.n_rows * LANES * sizeof(float))
        job.panels = <Panel*>scratch.take(n_panels * sizeof(Panel))
        cdef float* values = <float*>scratch.take_zeros(n_panels * n_places * LANES * sizeof(float))
        for i in range(n_panels):
            job.panels[i].values = values + i * n_places * LANES
            job.panels[i].counts = counts + i * job.n_classes * job.n_rows * LANES

    cdef void fill(self, const Py_ssize_t* candidates, Py_ssize_t n) noexcept nogil:
        if self.metric == EUCLIDEAN:
            fill_panels(<Euclidean*>NULL, &self.job, candidates, n)
        elif self.metric == MANHATTAN:
            fill_panels(<Manhattan*>NULL, &self.job, candidates, n)
        else:
            fill_panels(<Chebyshev*>NULL, &self.job, candidates, n)

    cdef int count_blocks(self, Py_ssize_t start, Py_ssize_t stop) except -1 nogil:
        cdef Py_ssize_t block
        for block in range(start, stop):
            if self.metric == EUCLIDEAN:
                count_block(<Euclidean*>NULL, &self.job, block)
            elif self.metric == MANHATTAN:
                count_block(<Manhattan*>NULL, &self.job, block)
            else:
                count_block(<Chebyshev*>NULL, &self.job, block)
            self.allowed_work += self.patience * QUERIES * self.job.n_rows * self.job.n_panels
            if self.doubt_work > self.allowed_work + self.patience * GRACE:
                raise DoubtsError
        return 0

    def start(self, const Py_ssize_t[::1] candidates):
        """With counts of 0."""
        assert candidates.shape[0] <= self.most_candidates
        with nogil:
            self.fill(&candidates[0], candidates.shape[0])

    def count(self, Py_ssize_t start, Py_ssize_t stop):
        """Add what these blocks of queries find, which with a fixed radius counts for later rows too."""
        with nogil:
            self.count_blocks(start, stop)

    def score(self, const Py_ssize_t[::1] candidates, long long[:, ::1] wins, double[:, ::1] occupancy):
        """A whole step. Fill wins[candidate][class] and occupancy[candidate], for whole panels."""
        cdef Py_ssize_t number, n, first = 0
        assert self.job.n_rows <= MOST_SORTED
        with nogil:
            while first < candidates.shape[0]:
                n = min(self.most_candidates, candidates.shape[0] - first)
                self.fill(&candidates[first], n)
                self.count_blocks(0, (self.job.n_rows + QUERIES - 1) // QUERIES)
                for number in range(self.job.n_panels):
                    rank_panel(&self.job, number, wins.shape[1], &wins[first, 0], &occupancy[first, 0])
                    first += LANES


def add_up_panels(list counters, int[:, :, ::1] counts, Py_ssize_t start, Py_ssize_t stop):
    """Fill counts[candidate][class][place] with the sum of the counters', for these panels."""
    cdef Py_ssize_t number, i, lane, first, n = counts.shape[1] * counts.shape[2]
    cdef Counter counter
    cdef int* total
    cdef const int* part
    cdef int* to
    for number in range(start, stop):
        total = (<Counter>counters[0]).job.panels[number].counts
        for counter in counters[1:]:
            part = counter.job.panels[number].counts
            with nogil:
                for i in range(n * LANES):
                    total[i] += part[i]
        with nogil:
            for first in range(0, n, 64):  # as many as stay in the cache
                for lane in range(min(<Py_ssize_t>LANES, counts.shape[0] - number * LANES)):
                    to = &counts[number * LANES + lane, 0, 0]
                    for i in range(first, min(first + 64, n)):
                        to[i] = total[i * LANES + lane]
