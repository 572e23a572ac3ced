# How a leave-one-out score under Gaussian votes changes with each column's weight in the distance.
# Here the lanes hold sixteen voters. Numeric columns go through two matrix products, and categories through
# their differences, so that none is expanded into indicators.

cdef float LEAST_EXPONENT = -20  # a vote from farther away is 0

cdef struct Metric:
    const Py_ssize_t* columns  # the numeric ones first
    const float* weights
    Py_ssize_t n_columns, n_numeric

cdef struct Work:  # for one panel of queries
    float* lengths  # [place]: each row's squared length on the numeric columns
    float* queries  # [column of the metric][query]
    float* pairs  # [panel][query][lane]: first the distances, then the score's slope by each
    float* slopes  # [column of the metric][lane]


cdef inline F32x16 gaussian(F32x16 exponent) noexcept nogil:
    """exp(x) for x <= 0, as the 32nd power of a Taylor polynomial; and exactly 0 for a barred row."""
    cdef F32x16 x = mul_f(max_f(exponent, splat_f(LEAST_EXPONENT)), splat_f(1.0 / 32))
    cdef F32x16 y = add_product_f(splat_f(1.0 / 6), x, splat_f(1.0 / 24))
    cdef int _i
    y = add_product_f(splat_f(1), x, add_product_f(splat_f(1), x, add_product_f(splat_f(0.5), x, y)))
    for _i in range(5):
        y = mul_f(y, y)
    return max_f(sub_f(y, splat_f(3e-9)), splat_f(0))


cdef void fill_lengths(const Block* block, const Metric* metric, float* lengths) noexcept nogil:
    cdef F32x16 total, values
    cdef Py_ssize_t panel, i
    for panel in range(block.n_panels):
        total = splat_f(0)
        for i in range(metric.n_numeric):
            values = load_f(panel_at(block, panel) + metric.columns[i] * LANES)
            total = add_product_f(total, mul_f(values, splat_f(metric.weights[i])), values)
        store_f(total, lengths + panel * LANES)


cdef void fill_distances(
    const Block* block, const Metric* metric, const float* own, Work work
) noexcept nogil:
    """Each without the query's own squared length, which no vote depends on."""
    cdef F32x16 totals[FLOAT_SUMS]
    cdef F32x16 values, term
    cdef const float* rows
    cdef const float* queries
    cdef Py_ssize_t run, i, query
    for i in range(metric.n_columns):
        values = load_f(own + metric.columns[i] * LANES)
        if i < metric.n_numeric:
            values = mul_f(values, splat_f(-2 * metric.weights[i]))
        store_f(values, work.queries + i * LANES)
    for run in range(block.n_panels * LANES // FLOAT_SUMS):
        rows, queries = panel_at(block, run * FLOAT_SUMS // LANES), work.queries + run * FLOAT_SUMS % LANES
        for query in range(FLOAT_SUMS):
            totals[query] = load_f(work.lengths + run * FLOAT_SUMS // LANES * LANES)
        for i in range(metric.n_numeric):
            values = load_f(rows + metric.columns[i] * LANES)
            for query in range(FLOAT_SUMS):
                totals[query] = add_product_f(totals[query], values, splat_f(queries[i * LANES + query]))
        for i in range(metric.n_numeric, metric.n_columns):
            values = load_f(rows + metric.columns[i] * LANES)
            for query in range(FLOAT_SUMS):
                term = capped_square(values, queries[i * LANES + query], block.caps[metric.columns[i]])
                totals[query] = add_product_f(totals[query], term, splat_f(metric.weights[i]))
        for query in range(FLOAT_SUMS):
            store_f(totals[query], work.pairs + (run * FLOAT_SUMS + query) * LANES)


cdef struct Smoothing:
    float width_share  # of the way from a query's nearest row to its mean distance
    float least_width
    float floor  # added to a share before its logarithm, so that no hopeless row counts for much


cdef void turn_into_slopes(
    const Block* block, Py_ssize_t place, Smoothing smoothing, float* pairs
) noexcept nogil:
    """Replace one query's distances, [panel][...][lane], by the slope of its term of the score by each."""
    cdef F32x16 near = splat_f(BARRED), total = splat_f(0), own = splat_f(0)
    cdef F32x16 distance, weights, barred, votes, same
    cdef Py_ssize_t panel
    cdef float* at
    for panel in range(block.n_panels):
        at, weights = pairs + panel * LANES * LANES, load_f(block.weights + panel * LANES)
        barred = are_equal(load_f(block.groups + panel * LANES), block.groups[place])
        total = add_product_f(total, load_f(at), weights)
        distance = add_product_f(load_f(at), barred, splat_f(BARRED))
        near = min_f(near, distance)
        store_f(distance, at)
    cdef float nearest = min(lane_min(near), BARRED / 2)
    cdef float mean = lane_sum(total) / block.n_rows  # the weights' mean is 1
    cdef float width = max(smoothing.width_share * (mean - nearest), smoothing.least_width)

    total = splat_f(0)
    for panel in range(block.n_panels):
        at, weights = pairs + panel * LANES * LANES, load_f(block.weights + panel * LANES)
        votes = mul_f(gaussian(mul_f(sub_f(splat_f(nearest), load_f(at)), splat_f(1 / width))), weights)
        same = are_equal(load_f(block.labels + panel * LANES), block.labels[place])
        total, own = add_f(total, votes), add_product_f(own, votes, same)
        store_f(votes, at)
    cdef float all_votes = lane_sum(total) + <float>1e-20
    cdef float share = lane_sum(own) / all_votes
    cdef float factor = block.weights[place] / (all_votes * width * (share + smoothing.floor))

    for panel in range(block.n_panels):
        at = pairs + panel * LANES * LANES
        same = are_equal(load_f(block.labels + panel * LANES), block.labels[place])
        store_f(mul_f(mul_f(load_f(at), splat_f(factor)), sub_f(splat_f(share), same)), at)


cdef inline void add_numeric_slopes(
    const Metric* metric, const float* rows, const float* pairs, F32x16 by_voter, Py_ssize_t first,
    Py_ssize_t n, Work work,
) noexcept nogil:
    """For n columns, the slopes times z * z - 2 * z * q. Those times q * q add up to 0. n is a constant."""
    cdef F32x16 totals[FLOAT_SUMS]
    cdef F32x16 slopes, values
    cdef Py_ssize_t i, query
    cdef float* to
    for i in range(n):
        totals[i] = mul_f(by_voter, load_f(rows + metric.columns[first + i] * LANES))
    for query in range(LANES):
        slopes = load_f(pairs + query * LANES)
        for i in range(n):
            totals[i] = add_product_f(totals[i], slopes, splat_f(work.queries[(first + i) * LANES + query]))
    for i in range(n):
        to, values = work.slopes + (first + i) * LANES, load_f(rows + metric.columns[first + i] * LANES)
        store_f(add_product_f(load_f(to), totals[i], values), to)


cdef void sum_slopes(const Block* block, const Metric* metric, const float* own, Work work) noexcept nogil:
    cdef F32x16 by_voter, values, total, term
    cdef const float* rows
    cdef const float* pairs
    cdef Py_ssize_t panel, i, query
    for i in range(metric.n_numeric):
        store_f(mul_f(load_f(own + metric.columns[i] * LANES), splat_f(-2)), work.queries + i * LANES)
    memset(work.slopes, 0, metric.n_columns * LANES * sizeof(float))
    for panel in range(block.n_panels):
        rows, pairs, by_voter = panel_at(block, panel), work.pairs + panel * LANES * LANES, splat_f(0)
        for query in range(LANES):
            by_voter = add_f(by_voter, load_f(pairs + query * LANES))
        for i in range(metric.n_numeric // FLOAT_SUMS):
            add_numeric_slopes(metric, rows, pairs, by_voter, i * FLOAT_SUMS, FLOAT_SUMS, work)
        for i in range(metric.n_numeric // FLOAT_SUMS * FLOAT_SUMS, metric.n_numeric):
            add_numeric_slopes(metric, rows, pairs, by_voter, i, 1, work)
        for i in range(metric.n_numeric, metric.n_columns):
            values, total = load_f(rows + metric.columns[i] * LANES), splat_f(0)
            for query in range(LANES):
                term = capped_square(values, work.queries[i * LANES + query], block.caps[metric.columns[i]])
                total = add_product_f(total, term, load_f(pairs + query * LANES))
            store_f(add_f(total, load_f(work.slopes + i * LANES)), work.slopes + i * LANES)


def weight_slopes(
    rows, const Py_ssize_t[::1] columns, const float[::1] weights, float width_share, float least_width,
    float floor, float[:, ::1] slopes, Py_ssize_t start, Py_ssize_t stop,
):
    """Fill slopes[panel][column], of the weighted sum of log(share + floor) over a panel's rows.

    The numeric columns come first. Each row's width is taken as fixed.
    """
    cdef Scratch scratch = Scratch()
    cdef Block block = read_block(rows)
    cdef Metric metric = Metric(&columns[0], &weights[0], columns.shape[0], 0)
    cdef Smoothing smoothing = Smoothing(width_share, least_width, floor)
    cdef size_t by_place = block.n_panels * LANES * sizeof(float)
    cdef size_t by_column = metric.n_columns * LANES * sizeof(float)
    cdef Work work
    cdef Py_ssize_t panel, i
    work.lengths, work.pairs = <float*>scratch.take(by_place), <float*>scratch.take(by_place * LANES)
    work.queries, work.slopes = <float*>scratch.take(by_column), <float*>scratch.take(by_column)
    with nogil:
        while metric.n_numeric < metric.n_columns and block.caps[columns[metric.n_numeric]] == INFINITY:
            metric.n_numeric += 1
        fill_lengths(&block, &metric, work.lengths)
        for panel in range(start, stop):
            fill_distances(&block, &metric, panel_at(&block, panel), work)
            for i in range(LANES):
                turn_into_slopes(&block, panel * LANES + i, smoothing, work.pairs + i * LANES)
            sum_slopes(&block, &metric, panel_at(&block, panel), work)
            for i in range(metric.n_columns):
                slopes[panel, i] = lane_sum(load_f(work.slopes + i * LANES))
