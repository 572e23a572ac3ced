# Counting or listing each query's neighbors. A row is *live* if its shared sum alone leaves it within
# some candidate's limit; a walk through the tree sends the live rows to the tiles.

cdef inline void gather_block(
    Metric* metric, const Scan* scan, Tiles* tiles, Collector* found, Py_ssize_t block
) noexcept nogil:
    cdef float sums[LANES * LANES]
    cdef F32x16 live_limit = load_f(tiles.rough_live_limit)
    cdef F32x16 total
    cdef Py_ssize_t i, slot, crossed = 0, n_rows = rows_in(scan, block)
    if was_read(scan, block) and not at_most_f(rough_extreme(metric, scan, block, LOW), live_limit):
        return
    rough_shared_sums(metric, scan, block, sums)
    if not at_most_f(extreme_of(sums, LOW), live_limit):
        return

    # In locals, since the compiler must assume that a vector store changes `tiles`.
    cdef const int* labels = tiles.labels + block * LANES
    cdef Py_ssize_t row_length = scan.n_columns
    cdef const float* rows = scan.rough + block * LANES * row_length
    cdef Py_ssize_t* next_slot = tiles.next_slot
    cdef const float** tile_rows = tiles.rows
    cdef float* tile_sums = tiles.sums
    for i in range(n_rows):
        # Every row is written and only a live one kept: a branch here would be mispredicted.
        total, slot = load_f(sums + i * LANES), next_slot[labels[i]]
        next_slot[labels[i]] = slot + (at_most_f(total, live_limit) != 0)
        tile_rows[slot] = rows + i * row_length
        store_f(total, tile_sums + slot * LANES)
        crossed |= slot ^ (slot + LANES)  # a high bit, if another block might not fit in that tile
    if crossed >= tiles.size:
        for i in range(n_rows):
            if next_slot[labels[i]] + LANES > (labels[i] + 1) * tiles.size:
                flush(metric, scan, tiles, found, labels[i])


cdef inline void count_whole(
    Counter* counter, Py_ssize_t n_classes, Node node, unsigned lanes
) noexcept nogil:
    cdef const int* totals = counter.class_totals + node.index * n_classes
    cdef int* counts = counter.counts
    cdef int inside[LANES]
    cdef Py_ssize_t label
    cdef int lane, total
    for lane in range(LANES):
        inside[lane] = -(lanes >> lane & 1)
    for label in range(n_classes):
        total = totals[label]
        for lane in range(LANES):
            counts[label * LANES + lane] += total & inside[lane]


cdef void gather(Metric* metric, const Scan* scan, Tiles* tiles, Collector* found, Node node) noexcept nogil:
    cdef unsigned reached = at_most_d(box_bound(metric, scan, node, LOW), load_d(tiles.live_limit))
    if not reached:
        return
    if Collector is Counter:
        if found.counts_boxes:
            if reached == at_most_d(box_bound(metric, scan, node, HIGH), load_d(tiles.box_limit)):
                count_whole(found, tiles.n_classes, node, reached)
                return
    if node.n_blocks > scan.leaf_blocks:
        gather(metric, scan, tiles, found, left_child(node))
        gather(metric, scan, tiles, found, right_child(node))
        return
    cdef Py_ssize_t block
    for block in range(node.first_block, node.first_block + node.n_blocks):
        gather_block(metric, scan, tiles, found, block)


cdef void find_neighbors(Metric* metric, const Scan* scan, Tiles* tiles, Collector* found) noexcept nogil:
    """Count or list the rows within `tiles.limits`, which the caller has set."""
    cdef Py_ssize_t label
    set_rough_limits(metric, scan, tiles)
    gather(metric, scan, tiles, found, scan.root)
    for label in range(tiles.n_classes):
        if tiles.next_slot[label] > label * tiles.size:
            flush(metric, scan, tiles, found, label)


cdef void count_self(
    Metric* metric, const Scan* scan, const Tiles* tiles, Counter* counter, int change
) noexcept nogil:
    """Change each query's count of its own class, unless its missing values kept it out of that count."""
    cdef F64x16 shared = splat_d(0)
    cdef F64x16 values, total
    cdef Py_ssize_t column, candidate, lane
    cdef const int* labels = tiles.labels + scan.own_block * LANES
    cdef unsigned inside
    for column in range(scan.n_shared):
        values = query_values(scan, column)
        shared = extend(metric, shared, sub_d(values, values), scan.caps[column])
    for candidate in range(scan.n_candidates):
        values = query_values(scan, scan.n_shared + candidate)
        total = extend(metric, shared, sub_d(values, values), scan.caps[scan.n_shared + candidate])
        inside = at_most_d(distance_of(metric, total), load_d(tiles.limits + candidate * LANES))
        for lane in range(rows_in(scan, scan.own_block)):
            if inside >> lane & 1:
                counter.counts[(labels[lane] * scan.n_candidates + candidate) * LANES + lane] += change
