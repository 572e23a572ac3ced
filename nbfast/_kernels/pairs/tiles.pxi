# Counting for many candidates from one set of shared sums. Live rows wait in one tile a class, and a full
# tile is tested against every candidate.
# A tile fills from its middle, even rows upwards and odd ones downwards, so that a run of rows of one class
# does not wait on one counter.

cdef struct Tiles:
    const int* labels  # [place]
    int* counts  # [class][candidate][lane]
    Py_ssize_t size  # of one tile, which starts at slot class * size; a power of two
    Py_ssize_t* next_slots  # [class][up or down]
    const float** rows  # [slot]: the row's values of the candidates
    float* sums  # [slot][lane]


cdef Tiles start_tiles(const int* labels, int* counts, Py_ssize_t n_classes, Scratch scratch) except *:
    cdef Tiles tiles
    cdef Py_ssize_t label
    tiles.labels, tiles.counts = labels, counts
    # One tile stays in the first cache level, and all of them in the second.
    tiles.size = 128
    while tiles.size > 2 * LANES and tiles.size * n_classes > 4096:
        tiles.size //= 2
    tiles.next_slots = <Py_ssize_t*>scratch.take(2 * n_classes * sizeof(Py_ssize_t))
    for label in range(n_classes):
        empty_tile(&tiles, label)
    tiles.rows = <const float**>scratch.take(n_classes * tiles.size * sizeof(float*))
    tiles.sums = <float*>scratch.take(n_classes * tiles.size * LANES * sizeof(float))
    return tiles


cdef inline void empty_tile(Tiles* tiles, Py_ssize_t label) noexcept nogil:
    tiles.next_slots[2 * label] = label * tiles.size + tiles.size // 2
    tiles.next_slots[2 * label + 1] = tiles.next_slots[2 * label] - 1


cdef struct Tile:
    const float** rows
    const float* sums
    Py_ssize_t n_rows
    int* counts  # [candidate][lane]
    F32x16 least_sum


cdef void settle_tile(
    Metric* metric, const Scan* scan, Limits* limits, const Tile* tile, Py_ssize_t candidate
) noexcept nogil:
    cdef F32x16 total, maybe = load_f(limits.maybe + candidate * LANES)
    cdef int* counts = tile.counts + candidate * LANES
    cdef Py_ssize_t i
    for i in range(tile.n_rows):
        total = rough_total(metric, scan, load_f(tile.sums + i * LANES), tile.rows[i][candidate], candidate)
        take_back(metric, scan, limits, candidate, tile.rows[i], total, maybe, 1, counts)


cdef inline void count_tile(
    Metric* metric, const Scan* scan, Limits* limits, const Tile* tile, Py_ssize_t first, Py_ssize_t n,
    bint capped,
) noexcept nogil:
    """The inner loop: counts every sum up to `maybe`, for n candidates from the first. n is a constant."""
    cdef F32x16 queries[AT_ONCE]
    cdef F32x16 maybe[AT_ONCE]
    cdef F32x16 greatest[AT_ONCE]
    cdef Tally tallies[AT_ONCE]
    cdef Py_ssize_t i, slot
    cdef F32x16 shared, total
    cdef const float* values
    cdef unsigned doubtful = 0
    for i in range(n):
        queries[i], greatest[i] = added_queries(scan, first + i), greatest_term(scan, first + i)
        maybe[i], tallies[i] = load_f(limits.maybe + (first + i) * LANES), empty_tally()
    for slot in range(tile.n_rows):
        shared, values = load_f(tile.sums + slot * LANES), tile.rows[slot] + first
        for i in range(n):
            total = with_candidate(metric, shared, sub_f(queries[i], splat_f(values[i])), capped, greatest[i])
            tallies[i] = tally(tallies[i], total, maybe[i])
    for i in range(n):
        add_counts(tallies[i], tile.counts + (first + i) * LANES)
        doubtful |= in_doubt(limits, first + i, highest_of(tallies[i], maybe[i])) << i
    while doubtful:
        settle_tile(metric, scan, limits, tile, first + lowest_bit(doubtful))
        doubtful &= doubtful - 1


cdef inline Py_ssize_t count_in_groups(
    Metric* metric, const Scan* scan, Limits* limits, const Tile* tile, Py_ssize_t first, Py_ssize_t n
) noexcept nogil:
    """Count the candidates from the first, n at a time, and return the first that is left over."""
    cdef Py_ssize_t i
    cdef unsigned reached
    while n <= AT_ONCE and first + n <= scan.n_candidates:
        reached = 0
        for i in range(first, first + n):
            reached |= at_most_f(tile.least_sum, load_f(limits.room + i * LANES))
        if reached and any_capped(scan.caps + scan.n_shared + first, n):
            count_tile(metric, scan, limits, tile, first, n, True)
        elif reached:
            count_tile(metric, scan, limits, tile, first, n, False)
        first += n
    return first


cdef void flush(
    Metric* metric, const Scan* scan, Limits* limits, Tiles* tiles, Py_ssize_t label
) noexcept nogil:
    cdef Py_ssize_t i, first, start = tiles.next_slots[2 * label + 1] + 1
    cdef Tile tile
    tile.rows, tile.sums = tiles.rows + start, tiles.sums + start * LANES
    tile.n_rows = tiles.next_slots[2 * label] - start
    tile.counts = tiles.counts + label * scan.n_candidates * LANES
    if tile.n_rows == 0:
        return
    # A candidate in which a query is an outlier makes rows live that the others can pass over.
    cdef bint limits_differ = needs_near(limits.rule) and scan.n_candidates > AT_ONCE
    tile.least_sum = splat_f(INFINITY if limits_differ else -1)
    for i in range(tile.n_rows if limits_differ else 0):
        tile.least_sum = min_f(tile.least_sum, load_f(tile.sums + i * LANES))
    first = count_in_groups(metric, scan, limits, &tile, 0, 4)
    first = count_in_groups(metric, scan, limits, &tile, first, 2)
    count_in_groups(metric, scan, limits, &tile, first, 1)
    empty_tile(tiles, label)


cdef inline size_t room_check(Py_ssize_t up, Py_ssize_t down) noexcept nogil:
    """As large as a tile, if another block might not fit in it after these slots."""
    return <size_t>((up ^ (up + LANES // 2)) | (down ^ (down - LANES // 2)))


cdef inline void add_to_tiles(
    Metric* metric, const Scan* scan, Limits* limits, Tiles* tiles, Py_ssize_t block, const float* sums
) noexcept nogil:
    # In locals, since the compiler must assume that a vector store changes `tiles`.
    cdef const int* labels = tiles.labels + block * LANES
    cdef const float* row = added_values(scan, block * LANES)
    cdef Py_ssize_t i, up, down, row_length = scan.n_candidates
    cdef Py_ssize_t* next_slots = tiles.next_slots
    cdef const float** tile_rows = tiles.rows
    cdef float* tile_sums = tiles.sums
    cdef F32x16 even, odd, live_limit = load_f(limits.live_limit)
    cdef size_t crossed = 0
    for i in range(row_length):  # while the live rows wait; a block has a cache line for each candidate
        prefetch(row + i * LANES)
    for i in range(0, LANES, 2):
        # Every row is written and only a live one kept: a branch here would be mispredicted.
        even, odd = load_f(sums + i * LANES), load_f(sums + (i + 1) * LANES)
        up, down = next_slots[2 * labels[i]], next_slots[2 * labels[i + 1] + 1]
        next_slots[2 * labels[i]] = up + (at_most_f(even, live_limit) != 0)
        next_slots[2 * labels[i + 1] + 1] = down - (at_most_f(odd, live_limit) != 0)
        tile_rows[up], tile_rows[down] = row + i * row_length, row + (i + 1) * row_length
        store_f(even, tile_sums + up * LANES)
        store_f(odd, tile_sums + down * LANES)
        crossed |= room_check(up, down)
    for i in range(LANES if crossed >= <size_t>tiles.size else 0):
        up, down = next_slots[2 * labels[i]], next_slots[2 * labels[i] + 1]
        if room_check(up - 1, down + 1) >= <size_t>tiles.size:
            flush(metric, scan, limits, tiles, labels[i])
