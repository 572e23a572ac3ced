# Testing rows against the queries' limits, for all candidates from one set of shared sums.
# Rows wait in one tile a class, and a tile is tested against every candidate in float32. Float64 settles
# the few sums that fall between `surely` and `maybe`.

cdef struct Tiles:
    const int* labels  # [row]
    Py_ssize_t n_classes

    double* limits  # [candidate][lane]: the greatest distance inside
    float* surely  # [candidate][lane]: a float32 sum up to this is inside
    float* maybe  # [candidate][lane]: a float32 sum past this is outside
    double live_limit[LANES]  # past this shared sum, a row is outside for every candidate
    float rough_live_limit[LANES]
    double box_limit[LANES]  # for the first candidate: a float64 sum up to this is inside

    Py_ssize_t size  # of one tile; a power of two
    Py_ssize_t* next_slot  # [class]; its tile starts at slot class * size
    const float** rows  # [slot]: the row's float32 values
    float* sums  # [slot][lane]


cdef Tiles start_tiles(index, const Scan* scan, Scratch scratch) except *:
    cdef Tiles tiles
    cdef const int[::1] labels = index.labels
    cdef Py_ssize_t label, n_classes = index.n_classes, n_limits = scan.n_candidates * LANES
    tiles.labels = &labels[0]
    tiles.n_classes = n_classes
    tiles.limits = <double*>scratch.take(n_limits * sizeof(double))
    tiles.surely = <float*>scratch.take(n_limits * sizeof(float))
    tiles.maybe = <float*>scratch.take(n_limits * sizeof(float))
    # One tile stays in the first cache level, and all of them in the second.
    tiles.size = 128
    while tiles.size > 2 * LANES and tiles.size * n_classes > 4096:
        tiles.size //= 2
    tiles.next_slot = <Py_ssize_t*>scratch.take(n_classes * sizeof(Py_ssize_t))
    for label in range(n_classes):
        tiles.next_slot[label] = label * tiles.size
    tiles.rows = <const float**>scratch.take(n_classes * tiles.size * sizeof(float*))
    tiles.sums = <float*>scratch.take(n_classes * tiles.size * LANES * sizeof(float))
    return tiles


cdef void set_rough_limits(Metric* metric, const Scan* scan, Tiles* tiles) noexcept nogil:
    cdef F64x16 values, limit, magnitude, error, maybe, missing
    cdef F64x16 live_limit = splat_d(0)
    cdef Py_ssize_t candidate, column
    for candidate in range(scan.n_candidates):
        column = scan.n_shared + candidate
        values, limit = query_values(scan, column), load_d(tiles.limits + candidate * LANES)
        magnitude = extend(metric, load_d(scan.magnitude), values, scan.caps[column])
        error = rough_error(metric, scan, magnitude, limit)
        maybe = sum_of(metric, add_d(limit, error))
        store_f(narrow(maybe), tiles.maybe + candidate * LANES)
        store_f(narrow(sum_of(metric, sub_d(limit, error))), tiles.surely + candidate * LANES)
        # A query's missing value takes 1 of its limit, whatever the other row holds.
        missing = term_of(metric, sub_d(values, values), scan.caps[column])
        live_limit = max_d(live_limit, room_before(metric, mul_d(maybe, splat_d(1 + 4 * ROUNDOFF)), missing))
    store_d(live_limit, tiles.live_limit)
    store_f(narrow(live_limit), tiles.rough_live_limit)
    # Squaring rounds, or underflows, so stay a little under.
    limit = mul_d(sum_of(metric, load_d(tiles.limits)), splat_d(1 - 4 * DBL_EPSILON))
    store_d(max_d(sub_d(limit, splat_d(DBL_MIN)), splat_d(0)), tiles.box_limit)


cdef inline unsigned exactly_inside(
    Metric* metric, const Scan* scan, const Tiles* tiles, Py_ssize_t row, Py_ssize_t candidate
) noexcept nogil:
    cdef const double* values = block_values(scan, row // LANES) + row % LANES
    cdef F64x16 total = splat_d(0)
    cdef Py_ssize_t i, column
    for i in range(scan.n_shared + 1):
        column = i if i < scan.n_shared else i + candidate
        total = extend(
            metric, total, sub_d(query_values(scan, column), splat_d(values[column * LANES])),
            scan.caps[column],
        )
    return at_most_d(distance_of(metric, total), load_d(tiles.limits + candidate * LANES))


cdef inline F32x16 with_candidate(
    Metric* metric, F32x16 shared, F32x16 difference, bint capped, F32x16 greatest_term
) noexcept nogil:
    """Real candidates come only with the tree's own rows, where a capped term never counts over 1.

    So one minimum does the work of the cap, for NaN too, which it turns into its second argument.
    """
    cdef F32x16 total = extend_roughly(metric, shared, difference, False, 0)
    if not capped:
        return total
    return min_f(total, max_f(shared, greatest_term) if Metric is Chebyshev else add_f(shared, greatest_term))


cdef inline F32x16 greatest_rough_term(const Scan* scan, Py_ssize_t column) noexcept nogil:
    return splat_f(1 if scan.caps[column] else INFINITY)


cdef inline Py_ssize_t row_in(const Scan* scan, const Tiles* tiles, Py_ssize_t slot) noexcept nogil:
    return (tiles.rows[slot] - scan.rough) // scan.n_columns


cdef inline F32x16 rough_total(
    Metric* metric, const Scan* scan, const Tiles* tiles, Py_ssize_t slot, Py_ssize_t candidate
) noexcept nogil:
    cdef Py_ssize_t column = scan.n_shared + candidate
    cdef F32x16 queries = load_f(scan.rough_queries + column * LANES)
    cdef F32x16 difference = sub_f(queries, splat_f(tiles.rows[slot][column]))
    cdef F32x16 shared = load_f(tiles.sums + slot * LANES)
    return with_candidate(metric, shared, difference, True, greatest_rough_term(scan, column))


cdef inline unsigned settled_inside(
    Metric* metric, const Scan* scan, const Tiles* tiles, Py_ssize_t slot, Py_ssize_t candidate, F32x16 total
) noexcept nogil:
    """The queries that have this slot's row as a neighbor: by its float32 total, unless that leaves doubt."""
    cdef unsigned inside = at_most_f(total, load_f(tiles.maybe + candidate * LANES))
    if inside == at_most_f(total, load_f(tiles.surely + candidate * LANES)):
        return inside
    return exactly_inside(metric, scan, tiles, row_in(scan, tiles, slot), candidate)
