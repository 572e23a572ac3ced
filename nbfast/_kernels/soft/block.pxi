# The rows that vote for each other, as `Block` holds them in Python.

# The distance to a row that may not vote. Adding a width to it changes nothing.
cdef float BARRED = 1e30

cdef enum:
    STRIP = 128  # columns; a panel of so many stays in the first cache level beside the queries

cdef struct Block:
    Py_ssize_t n_rows, n_panels, n_columns, n_classes
    const float* values  # [panel][column][lane]
    const float* weights  # [place]; 0 for the copies of the last row that fill its panel
    const float* groups  # [place]: whole numbers; rows with the same one are barred from each other
    const float* labels  # [place]: the class, ascending; or the number to predict
    bint has_numbers
    const int* grouped  # the places of the rows that share their group
    Py_ssize_t n_grouped
    bint weighs_rows  # or else all rows of a class weigh the same
    const int* class_ends  # [class]
    const float* caps  # [column]: the greatest squared difference; finite for categories only


cdef Block read_block(block) except *:
    cdef const float[:, :, ::1] values = block.values
    cdef const float[::1] weights = block.weights, groups = block.groups, labels = block.labels
    cdef const float[::1] caps = block.caps
    cdef const int[::1] class_ends = block.class_ends, grouped = block.grouped
    cdef Py_ssize_t n_classes = class_ends.shape[0]
    cdef const int* first_grouped = &grouped[0] if grouped.shape[0] else NULL
    cdef const float* first_value = &values[0, 0, 0] if values.shape[1] else NULL  # a sparse block has none
    return Block(
        class_ends[n_classes - 1], values.shape[0], values.shape[1], n_classes, first_value, &weights[0],
        &groups[0], &labels[0], block.has_numbers, first_grouped, grouped.shape[0], block.weighs_rows,
        &class_ends[0], &caps[0],
    )


cdef inline const float* panel_at(const Block* block, Py_ssize_t panel) noexcept nogil:
    return block.values + panel * block.n_columns * LANES


cdef inline F32x16 gather(const float* by_place, const int* places) noexcept nogil:
    cdef float lanes[LANES]
    cdef Py_ssize_t lane
    for lane in range(LANES):
        lanes[lane] = by_place[places[lane]]
    return load_f(lanes)


cdef void gather_queries(
    const Block* block, const int* places, const Py_ssize_t* columns, Py_ssize_t n_columns, float* queries
) noexcept nogil:
    """Fill queries[column of these][lane] from sixteen rows."""
    cdef const float* rows[LANES]
    cdef Py_ssize_t i, lane
    cdef bint is_panel = places[0] % LANES == 0
    for lane in range(LANES):
        rows[lane] = panel_at(block, places[lane] // LANES) + places[lane] % LANES
        is_panel &= places[lane] == places[0] + lane
    for i in range(n_columns):
        if is_panel:
            store_f(load_f(rows[0] + columns[i] * LANES), queries + i * LANES)
        else:
            for lane in range(LANES):
                queries[i * LANES + lane] = rows[lane][columns[i] * LANES]


cdef inline F32x16 are_equal(F32x16 codes, float code) noexcept nogil:
    """1 or 0 for whole numbers, and in between for those that differ by less than 1."""
    return max_f(sub_f(splat_f(1), abs_f(sub_f(codes, splat_f(code)))), splat_f(0))


cdef inline F32x16 capped_square(F32x16 values, float value, float cap) noexcept nogil:
    cdef F32x16 difference = sub_f(values, splat_f(value))
    return min_f(mul_f(difference, difference), splat_f(cap))


cdef inline float lane_sum(F32x16 values) noexcept nogil:
    cdef float lanes[LANES]
    cdef Py_ssize_t i
    store_f(values, lanes)
    for i in range(LANES // 4):
        lanes[i] = (lanes[i] + lanes[i + 4]) + (lanes[i + 8] + lanes[i + 12])
    return (lanes[0] + lanes[1]) + (lanes[2] + lanes[3])


cdef inline float lane_min(F32x16 values) noexcept nogil:
    cdef float lanes[LANES]
    cdef Py_ssize_t i
    store_f(values, lanes)
    for i in range(LANES // 4):
        lanes[i] = min(min(lanes[i], lanes[i + 4]), min(lanes[i + 8], lanes[i + 12]))
    return min(min(lanes[0], lanes[1]), min(lanes[2], lanes[3]))
