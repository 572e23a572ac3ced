# Gaussian votes on a few queries, and how their log shares change with the distance to each voter.
# The lanes hold sixteen voters.

cdef float LEAST_EXPONENT = -20  # a vote from farther away is 0

cdef struct Work:  # for one panel of queries
    const float* lengths  # [place]: each row's squared length on the numeric columns
    float* own  # [column of the metric][query]
    float* pairs  # [query][place]: first the distances, then the score's slope by each
    float* own_votes  # [query of a few][place]: the votes for the query's own class
    float* by_voter  # [place]: the sum of the slopes
    Py_ssize_t n_queries  # sixteen; as a constant, its loop would be unrolled until the registers spill
    Py_ssize_t stride  # of `pairs`; no power of two, at which its rows would evict each other from the cache

cdef struct Smoothing:
    float width_share  # of the way from a query's nearest row to its mean distance
    float least_width
    float floor  # added to a share before its logarithm, so that no hopeless row counts for much

cdef struct Reach:
    float nearest, width


cdef inline void raise_e(F32x16* x) noexcept nogil:
    """Replace each x <= 0 by exp(32 x), a power of a Taylor polynomial; and by exactly 0 for a barred row.

    Each step waits for the one before, so several take turns.
    """
    cdef F32x16 y[AT_ONCE]
    cdef int i, _power
    for i in range(AT_ONCE):
        x[i] = max_f(x[i], splat_f(LEAST_EXPONENT / 32))
        y[i] = add_product_f(splat_f(1.0 / 6), x[i], splat_f(1.0 / 24))
    for i in range(AT_ONCE):
        y[i] = add_product_f(splat_f(1), x[i], add_product_f(splat_f(0.5), x[i], y[i]))
    for i in range(AT_ONCE):
        y[i] = add_product_f(splat_f(1), x[i], y[i])
    for _power in range(4):
        for i in range(AT_ONCE):
            y[i] = mul_f(y[i], y[i])
    for i in range(AT_ONCE):
        x[i] = max_f(add_square_f(splat_f(-3e-9), y[i]), splat_f(0))


cdef Reach find_reach(const Block* block, Py_ssize_t place, Smoothing smoothing, float* pairs) noexcept nogil:
    """Of one query, whose own group it bars."""
    cdef F32x16 near = splat_f(BARRED), total = splat_f(0), barred
    cdef Py_ssize_t i
    for i in range(block.n_panels):
        total = add_product_f(total, load_f(pairs + i * LANES), load_f(block.weights + i * LANES))
    for i in range(block.n_panels if block.n_grouped else 0):
        barred = are_equal(load_f(block.groups + i * LANES), block.groups[place])
        store_f(add_product_f(load_f(pairs + i * LANES), barred, splat_f(BARRED)), pairs + i * LANES)
    pairs[min(place, block.n_rows - 1)] = BARRED
    for i in range(block.n_rows, block.n_panels * LANES):
        pairs[i] = BARRED
    for i in range(block.n_panels):
        near = min_f(near, load_f(pairs + i * LANES))
    cdef float nearest = min(lane_min(near), BARRED / 2)
    cdef float mean = lane_sum(total) / block.n_rows  # the weights' mean is 1
    return Reach(nearest, max(smoothing.width_share * (mean - nearest), smoothing.least_width))


cdef void turn_into_slopes(
    const Block* block, const int* places, Py_ssize_t first, Smoothing smoothing, Work work
) noexcept nogil:
    """For a few queries from the first on, replace the distances by the slope of their terms by each."""
    cdef F32x16 votes[AT_ONCE]
    cdef F32x16 totals[AT_ONCE]
    cdef F32x16 own[AT_ONCE]
    cdef F32x16 same, slopes, by_voter
    cdef Reach reaches[AT_ONCE]
    cdef float steps[AT_ONCE]
    cdef float labels[AT_ONCE]
    cdef float shares[AT_ONCE]
    cdef float factors[AT_ONCE]
    cdef float all_votes
    cdef float* pairs = work.pairs + first * work.stride
    cdef Py_ssize_t panel, i, at
    for i in range(AT_ONCE):
        reaches[i] = find_reach(block, places[first + i], smoothing, pairs + i * work.stride)
        steps[i], labels[i] = 1 / (32 * reaches[i].width), block.labels[places[first + i]]
        totals[i] = own[i] = splat_f(0)

    for panel in range(block.n_panels):
        for i in range(AT_ONCE):
            at = i * work.stride + panel * LANES
            votes[i] = mul_f(sub_f(splat_f(reaches[i].nearest), load_f(pairs + at)), splat_f(steps[i]))
        raise_e(votes)
        for i in range(AT_ONCE):
            at = i * work.stride + panel * LANES
            votes[i] = mul_f(votes[i], load_f(block.weights + panel * LANES))
            same = mul_f(votes[i], are_equal(load_f(block.labels + panel * LANES), labels[i]))
            totals[i], own[i] = add_f(totals[i], votes[i]), add_f(own[i], same)
            store_f(votes[i], pairs + at)
            store_f(same, work.own_votes + at)

    for i in range(AT_ONCE):
        all_votes = lane_sum(totals[i]) + <float>1e-20
        shares[i] = lane_sum(own[i]) / all_votes
        factors[i] = block.weights[places[first + i]] / (
            all_votes * reaches[i].width * (shares[i] + smoothing.floor)
        )
    for panel in range(block.n_panels):
        by_voter = load_f(work.by_voter + panel * LANES)
        for i in range(AT_ONCE):
            at = i * work.stride + panel * LANES
            slopes = add_product_f(load_f(work.own_votes + at), load_f(pairs + at), splat_f(-shares[i]))
            slopes = mul_f(slopes, splat_f(-factors[i]))
            by_voter = add_f(by_voter, slopes)
            store_f(slopes, pairs + at)
        store_f(by_voter, work.by_voter + panel * LANES)
