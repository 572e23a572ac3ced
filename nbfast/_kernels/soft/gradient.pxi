# How a leave-one-out score under Gaussian votes changes with each column's weight in the distance.
# Here the lanes hold sixteen voters. Numeric columns go through two matrix products, and categories through
# their differences, so that none is expanded into indicators.

cdef struct Metric:
    const Py_ssize_t* columns  # the numeric ones first
    const float* weights
    Py_ssize_t n_columns, n_numeric


cdef Metric read_metric(const Block* block, const Py_ssize_t[::1] columns, const float[::1] weights) noexcept:
    cdef Py_ssize_t n_numeric = columns.shape[0]
    while n_numeric and block.caps[columns[n_numeric - 1]] < INFINITY:
        n_numeric -= 1
    return Metric(&columns[0], &weights[0], columns.shape[0], n_numeric)


def fill_lengths(rows, const Py_ssize_t[::1] columns, const float[::1] weights, float[::1] lengths):
    cdef Block block = read_block(rows)
    cdef Metric metric = read_metric(&block, columns, weights)
    cdef F32x16 total, values
    cdef Py_ssize_t panel, i
    with nogil:
        for panel in range(block.n_panels):
            total = splat_f(0)
            for i in range(metric.n_numeric):
                values = load_f(panel_at(&block, panel) + metric.columns[i] * LANES)
                total = add_product_f(total, mul_f(values, splat_f(metric.weights[i])), values)
            store_f(total, &lengths[panel * LANES])


cdef void add_distances(
    const Block* block, const Metric* metric, Py_ssize_t start, Py_ssize_t stop, Work work
) noexcept nogil:
    """On a strip of the columns. They lack the query's own squared length, which no vote depends on."""
    cdef float scaled[STRIP * LANES]
    cdef F32x16 totals[FLOAT_SUMS]
    cdef F32x16 values, term
    cdef const float* rows
    cdef const float* queries
    cdef float* pairs
    cdef Py_ssize_t run, i, query, panel, first, numeric_stop = min(stop, metric.n_numeric)
    for i in range(start, stop):
        values = splat_f(-2 * metric.weights[i] if i < numeric_stop else 1)
        store_f(mul_f(load_f(work.own + i * LANES), values), scaled + (i - start) * LANES)
    for run in range(block.n_panels * LANES // FLOAT_SUMS):
        panel, first = run * FLOAT_SUMS // LANES, run * FLOAT_SUMS % LANES
        rows, queries = panel_at(block, panel), scaled + first
        pairs = work.pairs + first * work.stride + panel * LANES
        for query in range(FLOAT_SUMS):
            if start:
                totals[query] = load_f(pairs + query * work.stride)
            else:
                totals[query] = load_f(work.lengths + panel * LANES)
        for i in range(start, numeric_stop):
            values = load_f(rows + metric.columns[i] * LANES)
            prefetch(rows + (block.n_columns + metric.columns[i]) * LANES)
            for query in range(FLOAT_SUMS):
                totals[query] = add_product_f(totals[query], values, splat_f(queries[query]))
            queries += LANES
        for i in range(max(start, numeric_stop), stop):
            values = load_f(rows + metric.columns[i] * LANES)
            for query in range(FLOAT_SUMS):
                term = capped_square(values, queries[query], block.caps[metric.columns[i]])
                totals[query] = add_product_f(totals[query], term, splat_f(metric.weights[i]))
            queries += LANES
        for query in range(FLOAT_SUMS):
            store_f(totals[query], pairs + query * work.stride)


cdef inline void add_numeric_slopes(
    const Block* block, const Py_ssize_t* columns, const float* queries, Py_ssize_t panel, Py_ssize_t n,
    Work work, float* sums,
) noexcept nogil:
    """For n columns, the slopes times z * z / 2 - z * q. Those times q * q add up to 0. n is a constant."""
    cdef F32x16 totals[FLOAT_SUMS]
    cdef F32x16 slopes = mul_f(load_f(work.by_voter + panel * LANES), splat_f(-0.5))
    cdef const float* pairs = work.pairs + panel * LANES
    cdef const float* rows = panel_at(block, panel)
    cdef Py_ssize_t i, query
    for i in range(n):
        totals[i] = mul_f(slopes, load_f(rows + columns[i] * LANES))
        prefetch(rows + (block.n_columns + columns[i]) * LANES)
    for query in range(work.n_queries):
        slopes = load_f(pairs + query * work.stride)
        for i in range(n):
            totals[i] = add_product_f(totals[i], slopes, splat_f(queries[i * LANES + query]))
    for i in range(n):
        slopes = add_product_f(load_f(sums + i * LANES), totals[i], load_f(rows + columns[i] * LANES))
        store_f(slopes, sums + i * LANES)


cdef void sum_slopes(
    const Block* block, const Metric* metric, Py_ssize_t start, Py_ssize_t stop, Work work, float* slopes
) noexcept nogil:
    """Of a strip of the columns."""
    cdef float sums[STRIP * LANES]
    cdef F32x16 values, total, term
    cdef const float* rows
    cdef const Py_ssize_t* columns = metric.columns + start
    cdef const float* own = work.own + start * LANES
    cdef Py_ssize_t panel, i, query, n_numeric = max(0, min(stop, metric.n_numeric) - start)
    memset(sums, 0, (stop - start) * LANES * sizeof(float))
    for panel in range(block.n_panels):
        rows, i = panel_at(block, panel), 0
        while i + FLOAT_SUMS <= n_numeric:
            add_numeric_slopes(block, columns + i, own + i * LANES, panel, FLOAT_SUMS, work, sums + i * LANES)
            i += FLOAT_SUMS
        for i in range(i, n_numeric):
            add_numeric_slopes(block, columns + i, own + i * LANES, panel, 1, work, sums + i * LANES)
        for i in range(n_numeric, stop - start):
            values, total = load_f(rows + columns[i] * LANES), splat_f(0)
            for query in range(LANES):
                term = capped_square(values, own[i * LANES + query], block.caps[columns[i]])
                total = add_product_f(total, term, load_f(work.pairs + query * work.stride + panel * LANES))
            store_f(add_f(total, load_f(sums + i * LANES)), sums + i * LANES)
    for i in range(stop - start):
        slopes[start + i] = lane_sum(load_f(sums + i * LANES)) * (-2 if i < n_numeric else 1)


def weight_slopes(
    rows, const int[::1] places, const Py_ssize_t[::1] columns, const float[::1] weights,
    const float[::1] lengths, float width_share, float floor, float[:, ::1] slopes,
    Py_ssize_t start, Py_ssize_t stop,
):
    """Fill slopes[panel of the places][column], of the weighted sum of log(share + floor) over its rows.

    The numeric columns come first. Each row's width is taken as fixed.
    """
    cdef Scratch scratch = Scratch()
    cdef Block block = read_block(rows)
    cdef Metric metric = read_metric(&block, columns, weights)
    cdef Smoothing smoothing = Smoothing(width_share, 0, floor)
    cdef Py_ssize_t panel, i, n_strips = (metric.n_columns + STRIP - 1) // STRIP
    cdef Work work
    work.lengths, work.stride = &lengths[0], (block.n_panels | 1) * LANES
    work.n_queries = places.shape[0] // slopes.shape[0]
    work.own = <float*>scratch.take(metric.n_columns * LANES * sizeof(float))
    work.pairs = <float*>scratch.take(work.stride * LANES * sizeof(float))
    work.by_voter = <float*>scratch.take(work.stride * sizeof(float))
    work.own_votes = <float*>scratch.take(work.stride * AT_ONCE * sizeof(float))
    with nogil:
        for i in range(metric.n_columns):
            smoothing.least_width += <float>1e-3 * weights[i]  # well over the rounding of the matrix product
        for panel in range(start, stop):
            gather_queries(&block, &places[panel * LANES], metric.columns, metric.n_columns, work.own)
            for i in range(n_strips):
                add_distances(&block, &metric, i * STRIP, min(metric.n_columns, (i + 1) * STRIP), work)
            memset(work.by_voter, 0, work.stride * sizeof(float))
            for i in range(LANES // AT_ONCE):
                turn_into_slopes(&block, &places[panel * LANES], i * AT_ONCE, smoothing, work)
            for i in range(n_strips):
                sum_slopes(
                    &block, &metric, i * STRIP, min(metric.n_columns, (i + 1) * STRIP), work,
                    &slopes[panel, 0],
                )
