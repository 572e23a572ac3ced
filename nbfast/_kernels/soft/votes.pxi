# Soft votes for a panel of queries, one a lane. A row at squared distance D gives its weight times
# max(0, 1 - (D - near) / width)**2, where near is the query's least D.

cdef inline F32x16 extend(F32x16 total, F32x16 queries, float value, bint capped, float cap) noexcept nogil:
    if capped:
        return add_f(total, capped_square(queries, value, cap))
    return add_square_f(total, sub_f(queries, splat_f(value)))


cdef void fill_sums(
    const Block* block, const float* queries, F32x16 query_groups, const Py_ssize_t* columns,
    Py_ssize_t n_columns, float* sums,
) noexcept nogil:
    """Fill sums[row][lane] with the squared distances on these columns."""
    cdef F32x16 totals[FLOAT_SUMS]
    cdef F32x16 values
    cdef const float* rows
    cdef float cap
    cdef Py_ssize_t run, first, i, row, column
    for run in range(block.n_panels * LANES // FLOAT_SUMS):
        first = run * FLOAT_SUMS
        rows = panel_at(block, first // LANES) + first % LANES
        for row in range(FLOAT_SUMS):
            totals[row] = mul_f(are_equal(query_groups, block.groups[first + row]), splat_f(BARRED))
        for i in range(n_columns):
            column = columns[i]
            values, cap = load_f(queries + column * LANES), block.caps[column]
            if cap < INFINITY:
                for row in range(FLOAT_SUMS):
                    totals[row] = extend(totals[row], values, rows[column * LANES + row], True, cap)
            else:
                for row in range(FLOAT_SUMS):
                    totals[row] = extend(totals[row], values, rows[column * LANES + row], False, 0)
        for row in range(FLOAT_SUMS):
            store_f(totals[row], sums + (first + row) * LANES)


cdef inline F32x16 add_vote(F32x16 votes, F32x16 limit, F32x16 distance, float weight) noexcept nogil:
    """The vote is still to be divided by the square of the width."""
    cdef F32x16 room = max_f(sub_f(limit, distance), splat_f(0))
    return add_product_f(votes, mul_f(room, splat_f(weight)), room)


cdef struct Total:  # of the votes on a number
    F32x16 votes, weighted  # the latter times each voter's number


cdef inline Total add_to_total(
    Total total, F32x16 limit, F32x16 distance, const Block* block, Py_ssize_t row
) noexcept nogil:
    cdef F32x16 vote = max_f(sub_f(limit, distance), splat_f(0))
    vote = mul_f(vote, vote)
    total.votes = add_product_f(total.votes, vote, splat_f(block.weights[row]))
    total.weighted = add_product_f(total.weighted, vote, splat_f(block.weights[row] * block.labels[row]))
    return total


cdef struct Run:  # of candidates; several at once hide the latency of their running sums
    const float* values  # [row][candidate]
    float caps[AT_ONCE]
    float widths[AT_ONCE]
    F32x16 queries[AT_ONCE]
    F32x16 own[AT_ONCE]  # the votes for each query's own class; or all votes, each times its number
    F32x16 total[AT_ONCE]


cdef inline void vote_on_run(
    const Block* block, const float* sums, F32x16 query_labels, bint capped, Run* run
) noexcept nogil:
    """The inner loops. `capped` is a constant."""
    cdef F32x16 limits[AT_ONCE]
    cdef F32x16 votes[AT_ONCE]
    cdef Total totals[AT_ONCE]
    cdef F32x16 shared, distance
    cdef Py_ssize_t i, row, label
    for i in range(AT_ONCE):
        limits[i] = splat_f(BARRED)
    for row in range(block.n_rows):
        shared = load_f(sums + row * LANES)
        for i in range(AT_ONCE):
            distance = extend(shared, run.queries[i], run.values[row * AT_ONCE + i], capped, run.caps[i])
            limits[i] = min_f(limits[i], distance)
    for i in range(AT_ONCE):
        limits[i] = add_f(limits[i], splat_f(run.widths[i]))
        run.own[i] = run.total[i] = totals[i].votes = totals[i].weighted = splat_f(0)
    if block.has_numbers:
        for row in range(block.n_rows):
            shared = load_f(sums + row * LANES)
            for i in range(AT_ONCE):
                distance = extend(shared, run.queries[i], run.values[row * AT_ONCE + i], capped, run.caps[i])
                totals[i] = add_to_total(totals[i], limits[i], distance, block, row)
        for i in range(AT_ONCE):
            run.own[i], run.total[i] = totals[i].weighted, totals[i].votes
        return
    for label in range(block.n_classes):
        for i in range(AT_ONCE):
            votes[i] = splat_f(0)
        for row in range(block.class_ends[label - 1] if label else 0, block.class_ends[label]):
            shared = load_f(sums + row * LANES)
            for i in range(AT_ONCE):
                distance = extend(shared, run.queries[i], run.values[row * AT_ONCE + i], capped, run.caps[i])
                votes[i] = add_vote(votes[i], limits[i], distance, block.weights[row])
        for i in range(AT_ONCE):
            run.own[i] = add_product_f(run.own[i], are_equal(query_labels, label), votes[i])
            run.total[i] = add_f(run.total[i], votes[i])


cdef void gather_candidates(
    const Block* block, const Py_ssize_t* columns, Py_ssize_t n_columns, Py_ssize_t n_runs, float* values
) noexcept nogil:
    """Fill values[run][row][candidate]. The last candidate is repeated to fill its run."""
    cdef Py_ssize_t i, panel, lane, column
    cdef float* to
    for i in range(n_runs * AT_ONCE):
        column = columns[min(i, n_columns - 1)]
        to = values + i // AT_ONCE * AT_ONCE * block.n_panels * LANES + i % AT_ONCE
        for panel in range(block.n_panels):
            for lane in range(LANES):
                to[(panel * LANES + lane) * AT_ONCE] = panel_at(block, panel)[column * LANES + lane]


cdef inline void store_shares(
    const Run* run, Py_ssize_t i, float prior, const float* priors, float* shares
) noexcept nogil:
    cdef float prior_votes = prior * run.widths[i] * run.widths[i]  # on the scale of `add_vote`
    cdef float totals[LANES]
    cdef Py_ssize_t lane
    store_f(add_product_f(run.own[i], splat_f(prior_votes), load_f(priors)), shares)
    store_f(add_f(run.total[i], splat_f(prior_votes)), totals)
    for lane in range(LANES):
        shares[lane] /= totals[lane]


def own_shares(
    rows, const Py_ssize_t[::1] columns, const float[::1] widths, float prior, float[:, ::1] shares,
    Py_ssize_t start, Py_ssize_t stop,
):
    """Fill shares[candidate][place] with each row's share for its own class, leaving its group out.

    The last columns, one for each width, are candidates to join those before them. `prior` more votes are
    split as the classes are. With numbers it is the votes' mean, and those further votes are for the block's.
    """
    cdef Scratch scratch = Scratch()
    cdef Block block = read_block(rows)
    cdef Py_ssize_t n_places = block.n_panels * LANES, n_candidates = widths.shape[0]
    cdef Py_ssize_t n_shared = columns.shape[0] - n_candidates
    cdef Py_ssize_t n_runs = (n_candidates + AT_ONCE - 1) // AT_ONCE
    cdef float* sums = <float*>scratch.take(n_places * LANES * sizeof(float))
    cdef float* values = <float*>scratch.take(n_runs * AT_ONCE * n_places * sizeof(float))
    cdef Run run
    cdef const float* queries
    cdef const float[::1] priors = rows.priors
    cdef F32x16 labels
    cdef Py_ssize_t panel, place, number, i, candidate, column
    cdef bint capped
    with nogil:
        gather_candidates(&block, &columns[n_shared], n_candidates, n_runs, values)
        for panel in range(start, stop):
            place = panel * LANES
            queries, labels = panel_at(&block, panel), load_f(block.labels + place)
            fill_sums(&block, queries, load_f(block.groups + place), &columns[0], n_shared, sums)
            for number in range(n_runs):
                run.values, capped = values + number * AT_ONCE * n_places, False
                for i in range(AT_ONCE):
                    candidate = min(number * AT_ONCE + i, n_candidates - 1)
                    column = columns[n_shared + candidate]
                    run.queries[i] = load_f(queries + column * LANES)
                    run.caps[i], run.widths[i] = block.caps[column], widths[candidate]
                    capped |= run.caps[i] < INFINITY
                if capped:
                    vote_on_run(&block, sums, labels, True, &run)
                else:
                    vote_on_run(&block, sums, labels, False, &run)
                for i in range(min(<Py_ssize_t>AT_ONCE, n_candidates - number * AT_ONCE)):
                    store_shares(&run, i, prior, &priors[place], &shares[number * AT_ONCE + i, place])


cdef F32x16 least_sum(const float* sums, Py_ssize_t n_rows) noexcept nogil:
    cdef F32x16 least = load_f(sums + (n_rows - 1) * LANES)
    cdef Py_ssize_t pair
    for pair in range(n_rows // 2):
        least = min_f(least, min_f(load_f(sums + 2 * pair * LANES), load_f(sums + (2 * pair + 1) * LANES)))
    return least


def class_votes(
    rows, const float[:, :, ::1] queries, const float[::1] query_groups, const Py_ssize_t[::1] columns,
    const float[::1] widths, float[:, :, ::1] votes, Py_ssize_t start, Py_ssize_t stop,
):
    """Fill votes[width][class][place] with the votes of one block on panels of queries.

    With numbers there are two in place of the classes: the votes, and the votes times the voters' numbers.
    """
    cdef Scratch scratch = Scratch()
    cdef Block block = read_block(rows)
    cdef float* sums = <float*>scratch.take(block.n_panels * LANES * LANES * sizeof(float))
    cdef F32x16 near, limit, scale, found
    cdef Total total
    cdef Py_ssize_t panel, i, label, row
    with nogil:
        for panel in range(start, stop):
            found = load_f(&query_groups[panel * LANES])
            fill_sums(&block, &queries[panel, 0, 0], found, &columns[0], columns.shape[0], sums)
            near = least_sum(sums, block.n_rows)
            for i in range(widths.shape[0]):
                limit, scale = add_f(near, splat_f(widths[i])), splat_f(1 / (widths[i] * widths[i]))
                if block.has_numbers:
                    total.votes = total.weighted = splat_f(0)
                    for row in range(block.n_rows):
                        total = add_to_total(total, limit, load_f(sums + row * LANES), &block, row)
                    store_f(mul_f(total.votes, scale), &votes[i, 0, panel * LANES])
                    store_f(mul_f(total.weighted, scale), &votes[i, 1, panel * LANES])
                    continue
                for label in range(block.n_classes):
                    found = splat_f(0)
                    for row in range(block.class_ends[label - 1] if label else 0, block.class_ends[label]):
                        found = add_vote(found, limit, load_f(sums + row * LANES), block.weights[row])
                    store_f(mul_f(found, scale), &votes[i, label, panel * LANES])
