# What becomes of a block with a live row. The walk is compiled once for each collector.

cdef enum:
    COPIES = 4  # of a `Counter`'s counts, so that a run of rows of one class does not wait on one of them

cdef struct Counter:  # for a tree alone
    const int* labels  # [place]
    Py_ssize_t n_classes
    int* counts  # [copy][class][lane]
    const int* class_totals  # [node][class]; if given, a box inside the radius adds its totals unread

cdef struct Lister:  # likewise
    unsigned long long* next_hit  # one for each row, still without its block

ctypedef fused Collector:
    Tiles
    Counter
    Lister


cdef inline void count_block(
    Metric* metric, const Scan* scan, Limits* limits, Counter* counter, Py_ssize_t block, const float* sums
) noexcept nogil:
    cdef const int* labels = counter.labels + block * LANES
    cdef const int* weights = scan.weights + block * LANES
    cdef int* counts = counter.counts
    cdef Py_ssize_t i, n_classes = counter.n_classes
    cdef F32x16 maybe = load_f(limits.maybe), highest = splat_f(0)
    cdef int* own_counts
    for i in range(LANES):
        own_counts = counts + (i % COPIES * n_classes + labels[i]) * LANES
        highest = count_within(own_counts, weights[i], load_f(sums + i * LANES), maybe, highest)
    if in_doubt(limits, 0, highest):
        for i in range(rows_in(scan, block)):
            take_back(
                metric, scan, limits, 0, added_values(scan, block * LANES + i), load_f(sums + i * LANES),
                maybe, weights[i], counts + labels[i] * LANES,
            )


cdef inline void count_whole(Counter* counter, Node node, unsigned lanes) noexcept nogil:
    cdef const int* totals = counter.class_totals + node.index * counter.n_classes
    cdef int* counts = counter.counts
    cdef int inside[LANES]
    cdef Py_ssize_t label
    cdef int lane, total
    for lane in range(LANES):
        inside[lane] = -(lanes >> lane & 1)
    for label in range(counter.n_classes):
        total = totals[label]
        for lane in range(LANES):
            counts[label * LANES + lane] += total & inside[lane]


cdef void add_up_copies(Counter* counter) noexcept nogil:
    cdef Py_ssize_t copy, i, size = counter.n_classes * LANES
    for copy in range(1, COPIES):
        for i in range(size):
            counter.counts[i] += counter.counts[copy * size + i]


cdef inline void list_block(
    Metric* metric, const Scan* scan, Limits* limits, Lister* lister, Py_ssize_t block, const float* sums
) noexcept nogil:
    cdef Py_ssize_t i, place
    cdef unsigned inside
    for i in range(rows_in(scan, block)):
        place = block * LANES + i
        inside = exactly_inside(metric, scan, limits, 0, added_values(scan, place), load_f(sums + i * LANES))
        lister.next_hit[0] = <unsigned long long>scan.exact.order[place] << LANES | inside
        lister.next_hit += inside != 0
