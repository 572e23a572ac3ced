# What becomes of a full tile. The search is compiled once for each collector.

cdef struct Counter:
    int* counts  # [class][candidate][lane]
    bint counts_boxes  # a box inside the radius adds its totals unread; only where there is no real candidate
    const int* class_totals  # [node][class]

cdef struct Lister:
    const int* row_numbers
    unsigned long long* next_hit  # one for each row, still without its block

ctypedef fused Collector:
    Counter
    Lister


cdef Counter start_counter(index, const Scan* scan, Scratch scratch) except *:
    cdef Counter counter
    cdef const int[:, ::1] class_totals = index.class_totals
    cdef Py_ssize_t n_classes = index.n_classes
    counter.counts = <int*>scratch.take(n_classes * scan.n_candidates * LANES * sizeof(int))
    counter.counts_boxes = class_totals is not None
    counter.class_totals = &class_totals[0, 0] if counter.counts_boxes else NULL
    return counter


cdef void take_back(
    Metric* metric, const Scan* scan, const Tiles* tiles, int* counts, Py_ssize_t label, Py_ssize_t candidate
) noexcept nogil:
    """Go through a tile row by row, and take back from counts[lane] the rows counted in error."""
    cdef F32x16 total
    cdef Py_ssize_t slot, lane
    cdef unsigned wrong
    for slot in range(label * tiles.size, tiles.next_slot[label]):
        total = rough_total(metric, scan, tiles, slot, candidate)
        wrong = at_most_f(total, load_f(tiles.maybe + candidate * LANES))
        wrong ^= settled_inside(metric, scan, tiles, slot, candidate, total)
        if wrong:
            for lane in range(LANES):
                counts[lane] -= (wrong >> lane) & 1


cdef inline void count_tile(
    Metric* metric, const Scan* scan, const Tiles* tiles, int* counts, Py_ssize_t label, Py_ssize_t first,
    Py_ssize_t n, bint capped,
) noexcept nogil:
    """The inner loop: counts every sum up to `maybe`, for n candidates from the first. n is a constant."""
    cdef F32x16 queries[AT_ONCE]
    cdef F32x16 maybe[AT_ONCE]
    cdef F32x16 greatest[AT_ONCE]
    cdef Tally tallies[AT_ONCE]
    cdef Py_ssize_t i, slot, column = scan.n_shared + first
    cdef F32x16 shared, total, surely
    cdef const float* values
    cdef unsigned in_doubt = 0
    for i in range(n):
        queries[i] = load_f(scan.rough_queries + (column + i) * LANES)
        maybe[i] = load_f(tiles.maybe + (first + i) * LANES)
        greatest[i] = greatest_rough_term(scan, column + i)
        tallies[i] = empty_tally()
    for slot in range(label * tiles.size, tiles.next_slot[label]):
        shared, values = load_f(tiles.sums + slot * LANES), tiles.rows[slot] + column
        for i in range(n):
            total = with_candidate(metric, shared, sub_f(queries[i], splat_f(values[i])), capped, greatest[i])
            tallies[i] = tally(tallies[i], total, maybe[i])
    for i in range(n):
        add_counts(tallies[i], counts + (first + i) * LANES)
        surely = load_f(tiles.surely + (first + i) * LANES)
        in_doubt |= (at_most_f(tallies[i].highest, surely) != EVERY_LANE) << i
    while in_doubt:
        i = first + lowest_bit(in_doubt)
        take_back(metric, scan, tiles, counts + i * LANES, label, i)
        in_doubt &= in_doubt - 1


cdef inline Py_ssize_t count_in_groups(
    Metric* metric, const Scan* scan, const Tiles* tiles, int* counts, Py_ssize_t label, Py_ssize_t first,
    Py_ssize_t n,
) noexcept nogil:
    """Count the candidates from the first, n at a time, and return the first that is left over."""
    while n <= AT_ONCE and first + n <= scan.n_candidates:
        if any_capped(scan.caps + scan.n_shared + first, n):
            count_tile(metric, scan, tiles, counts, label, first, n, True)
        else:
            count_tile(metric, scan, tiles, counts, label, first, n, False)
        first += n
    return first


cdef inline void count_candidates(
    Metric* metric, const Scan* scan, const Tiles* tiles, Counter* counter, Py_ssize_t label
) noexcept nogil:
    cdef int* counts = counter.counts + label * scan.n_candidates * LANES
    cdef Py_ssize_t first = count_in_groups(metric, scan, tiles, counts, label, 0, 4)
    first = count_in_groups(metric, scan, tiles, counts, label, first, 2)
    count_in_groups(metric, scan, tiles, counts, label, first, 1)


cdef inline void list_tile(
    Metric* metric, const Scan* scan, const Tiles* tiles, Lister* lister, Py_ssize_t label
) noexcept nogil:
    cdef Py_ssize_t slot
    cdef unsigned inside
    cdef unsigned long long row_number
    for slot in range(label * tiles.size, tiles.next_slot[label]):
        inside = settled_inside(metric, scan, tiles, slot, 0, rough_total(metric, scan, tiles, slot, 0))
        if inside:
            row_number = lister.row_numbers[row_in(scan, tiles, slot)]
            lister.next_hit[0] = row_number << LANES | inside
            lister.next_hit += 1


cdef void flush(
    Metric* metric, const Scan* scan, Tiles* tiles, Collector* found, Py_ssize_t label
) noexcept nogil:
    if Collector is Counter:
        count_candidates(metric, scan, tiles, found, label)
    else:
        list_tile(metric, scan, tiles, found, label)
    tiles.next_slot[label] = label * tiles.size
