# Testing rows against the queries' limits, for all candidates from one set of shared sums.
# Rows wait in one tile a class, and a tile is tested against every candidate in float32. Float64 settles
# the few sums that fall between `surely` and `maybe`.

cdef struct Neighbors:
    const int* labels  # [row]
    Py_ssize_t n_classes
    const int* class_totals  # [node][class], or NULL; only where the shared columns count alone

    double* limits  # [candidate][lane]: the greatest distance inside
    float* surely  # [candidate][lane]: a float32 sum up to this is inside
    float* maybe  # [candidate][lane]: a float32 sum past this is outside
    double live_limit[LANES]  # past this shared sum, a row is outside for every candidate
    float rough_live_limit[LANES]
    double box_limit[LANES]  # with `class_totals`: a float64 sum up to this is inside

    Py_ssize_t tile_size  # a power of two
    Py_ssize_t* next_slot  # [class]; its tile starts at slot class * tile_size
    const float** tile_rows  # [slot]: the row's float32 values
    float* tile_sums  # [slot][lane]

    int* counts  # [class][candidate][lane]

    # Where neighbors are listed rather than counted: a hit for each row, still without its block.
    const int* row_numbers
    unsigned long long* next_hit


cdef Neighbors start_neighbors(index, const Scan* scan, Scratch scratch) except *:
    cdef Neighbors hood
    cdef const int[::1] labels = index.labels
    cdef const int[:, ::1] class_totals = index.class_totals
    cdef Py_ssize_t label, n_classes = index.n_classes, n_limits = scan.n_candidates * LANES
    hood.labels = &labels[0]
    hood.class_totals = NULL
    if class_totals is not None:
        hood.class_totals = &class_totals[0, 0]
    hood.n_classes = n_classes
    hood.limits = <double*>scratch.take(n_limits * sizeof(double))
    hood.surely = <float*>scratch.take(n_limits * sizeof(float))
    hood.maybe = <float*>scratch.take(n_limits * sizeof(float))
    # One tile stays in the first cache level, and all of them in the second.
    hood.tile_size = 128
    while hood.tile_size > 2 * LANES and hood.tile_size * n_classes > 4096:
        hood.tile_size //= 2
    hood.next_slot = <Py_ssize_t*>scratch.take(n_classes * sizeof(Py_ssize_t))
    for label in range(n_classes):
        hood.next_slot[label] = label * hood.tile_size
    hood.tile_rows = <const float**>scratch.take(n_classes * hood.tile_size * sizeof(float*))
    hood.tile_sums = <float*>scratch.take(n_classes * hood.tile_size * LANES * sizeof(float))
    hood.counts = <int*>scratch.take(n_classes * n_limits * sizeof(int))
    hood.row_numbers = NULL
    return hood


cdef void set_rough_limits(Metric* metric, const Scan* scan, Neighbors* hood) noexcept nogil:
    cdef Doubles values, limit, magnitude, error, maybe, missing
    cdef Doubles live_limit = splat_d(0)
    cdef Py_ssize_t candidate, column
    for candidate in range(scan.n_candidates):
        column = scan.n_shared + candidate
        values, limit = query_values(scan, column), load_d(hood.limits + candidate * LANES)
        magnitude = extend(metric, load_d(scan.magnitude), values, scan.caps[column])
        error = rough_error(metric, scan, magnitude, limit)
        maybe = sum_of(metric, add_d(limit, error))
        store_f(narrow(maybe), hood.maybe + candidate * LANES)
        store_f(narrow(sum_of(metric, sub_d(limit, error))), hood.surely + candidate * LANES)
        # A query's missing value takes 1 of its limit, whatever the other row holds.
        missing = term_of(metric, sub_d(values, values), scan.caps[column])
        live_limit = max_d(live_limit, room_before(metric, mul_d(maybe, splat_d(1 + 4 * ROUNDOFF)), missing))
    store_d(live_limit, hood.live_limit)
    store_f(narrow(live_limit), hood.rough_live_limit)
    # Squaring rounds, or underflows, so stay a little under.
    limit = mul_d(sum_of(metric, load_d(hood.limits)), splat_d(1 - 4 * DBL_EPSILON))
    store_d(max_d(sub_d(limit, splat_d(DBL_MIN)), splat_d(0)), hood.box_limit)


cdef inline unsigned exactly_inside(
    Metric* metric, const Scan* scan, const Neighbors* hood, Py_ssize_t row, Py_ssize_t candidate
) noexcept nogil:
    cdef const double* values = block_values(scan, row // LANES) + row % LANES
    cdef Doubles total = splat_d(0)
    cdef Py_ssize_t i, column
    for i in range(scan.n_shared + 1):
        column = i if i < scan.n_shared else i + candidate
        total = extend(
            metric, total, sub_d(query_values(scan, column), splat_d(values[column * LANES])),
            scan.caps[column],
        )
    return at_most_d(distance_of(metric, total), load_d(hood.limits + candidate * LANES))


cdef inline Floats with_candidate(
    Metric* metric, Floats shared, Floats difference, bint capped, Floats greatest_term
) noexcept nogil:
    """Real candidates come only with the tree's own rows, where a capped term never counts over 1.

    So one minimum does the work of the cap, for NaN too, which it turns into its second argument.
    """
    cdef Floats total = extend_roughly(metric, shared, difference, False, 0)
    if not capped:
        return total
    return min_f(total, max_f(shared, greatest_term) if Metric is Chebyshev else add_f(shared, greatest_term))


cdef inline Floats greatest_rough_term(const Scan* scan, Py_ssize_t column) noexcept nogil:
    return splat_f(1 if scan.caps[column] else INFINITY)


cdef inline Py_ssize_t row_in(const Scan* scan, const Neighbors* hood, Py_ssize_t slot) noexcept nogil:
    return (hood.tile_rows[slot] - scan.rough) // scan.n_columns


cdef void settle(
    Metric* metric, const Scan* scan, Neighbors* hood, Py_ssize_t label, Py_ssize_t candidate
) noexcept nogil:
    """Go through a tile row by row, to list its neighbors or to take back those counted in error."""
    cdef Py_ssize_t column = scan.n_shared + candidate
    cdef Floats queries = load_f(scan.rough_queries + column * LANES)
    cdef Floats greatest = greatest_rough_term(scan, column)
    cdef Floats difference, total
    cdef int* counts = hood.counts + (label * scan.n_candidates + candidate) * LANES
    cdef Py_ssize_t slot, lane
    cdef unsigned counted, inside
    cdef unsigned long long row_number
    for slot in range(label * hood.tile_size, hood.next_slot[label]):
        difference = sub_f(queries, splat_f(hood.tile_rows[slot][column]))
        total = with_candidate(metric, load_f(hood.tile_sums + slot * LANES), difference, True, greatest)
        counted = inside = at_most_f(total, load_f(hood.maybe + candidate * LANES))
        if counted != at_most_f(total, load_f(hood.surely + candidate * LANES)):
            inside = exactly_inside(metric, scan, hood, row_in(scan, hood, slot), candidate)
            if inside != counted:
                for lane in range(LANES):
                    counts[lane] -= ((counted ^ inside) >> lane) & 1
        if hood.row_numbers != NULL and inside:
            row_number = hood.row_numbers[row_in(scan, hood, slot)]
            hood.next_hit[0] = row_number << LANES | inside
            hood.next_hit += 1


cdef inline void count_tile(
    Metric* metric, const Scan* scan, Neighbors* hood, Py_ssize_t label, Py_ssize_t first, Py_ssize_t n,
    bint capped,
) noexcept nogil:
    """The inner loop: counts every sum up to `maybe`, for n candidates from the first. n is a constant."""
    cdef Floats queries[AT_ONCE]
    cdef Floats maybe[AT_ONCE]
    cdef Floats greatest[AT_ONCE]
    cdef Tally tallies[AT_ONCE]
    cdef Py_ssize_t i, slot, column = scan.n_shared + first
    cdef Floats shared, total, surely
    cdef const float* values
    cdef unsigned in_doubt = 0
    for i in range(n):
        queries[i] = load_f(scan.rough_queries + (column + i) * LANES)
        maybe[i] = load_f(hood.maybe + (first + i) * LANES)
        greatest[i] = greatest_rough_term(scan, column + i)
        tallies[i] = empty_tally()
    for slot in range(label * hood.tile_size, hood.next_slot[label]):
        shared, values = load_f(hood.tile_sums + slot * LANES), hood.tile_rows[slot] + column
        for i in range(n):
            total = with_candidate(metric, shared, sub_f(queries[i], splat_f(values[i])), capped, greatest[i])
            tallies[i] = tally(tallies[i], total, maybe[i])
    for i in range(n):
        add_counts(tallies[i], hood.counts + (label * scan.n_candidates + first + i) * LANES)
        surely = load_f(hood.surely + (first + i) * LANES)
        in_doubt |= (at_most_f(tallies[i].highest, surely) != EVERY_LANE) << i
    while in_doubt:
        settle(metric, scan, hood, label, first + lowest_bit(in_doubt))
        in_doubt &= in_doubt - 1


cdef inline Py_ssize_t count_in_groups(
    Metric* metric, const Scan* scan, Neighbors* hood, Py_ssize_t label, Py_ssize_t first, Py_ssize_t n
) noexcept nogil:
    """Count the candidates from the first, n at a time, and return the first that is left over."""
    while n <= AT_ONCE and first + n <= scan.n_candidates:
        if any_capped(scan.caps + scan.n_shared + first, n):
            count_tile(metric, scan, hood, label, first, n, True)
        else:
            count_tile(metric, scan, hood, label, first, n, False)
        first += n
    return first


cdef void flush(Metric* metric, const Scan* scan, Neighbors* hood, Py_ssize_t label) noexcept nogil:
    cdef Py_ssize_t first
    if hood.row_numbers != NULL:
        settle(metric, scan, hood, label, 0)
    else:
        first = count_in_groups(metric, scan, hood, label, 0, 4)
        first = count_in_groups(metric, scan, hood, label, first, 2)
        count_in_groups(metric, scan, hood, label, first, 1)
    hood.next_slot[label] = label * hood.tile_size
