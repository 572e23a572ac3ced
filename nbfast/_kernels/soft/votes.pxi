# Soft votes for a panel of queries, one a lane. A row at squared distance D gives its weight times
# max(0, 1 - (D - near) / width)**2, where near is the query's least D.

cdef inline F32x16 extend(F32x16 total, F32x16 queries, float value, bint capped, float cap) noexcept nogil:
    if capped:
        return add_f(total, capped_square(queries, value, cap))
    return add_square_f(total, sub_f(queries, splat_f(value)))


cdef inline void add_strip(
    const Block* block, const float* queries, const Py_ssize_t* columns, Py_ssize_t n_columns, bint is_first,
    bint capped, float* sums,
) noexcept nogil:
    """`capped` is a constant."""
    cdef F32x16 totals[FLOAT_SUMS]
    cdef F32x16 values
    cdef const float* rows
    cdef Py_ssize_t run, first, i, row
    cdef float cap
    for run in range(block.n_panels * LANES // FLOAT_SUMS):
        first = run * FLOAT_SUMS
        for row in range(FLOAT_SUMS):
            totals[row] = splat_f(0) if is_first else load_f(sums + (first + row) * LANES)
        for i in range(n_columns):
            rows = panel_at(block, first // LANES) + columns[i] * LANES + first % LANES
            values, cap = load_f(queries + i * LANES), block.caps[columns[i]]
            prefetch(rows + block.n_columns * LANES)
            for row in range(FLOAT_SUMS):
                totals[row] = extend(totals[row], values, rows[row], capped, cap)
        for row in range(FLOAT_SUMS):
            store_f(totals[row], sums + (first + row) * LANES)


cdef void fill_sums(
    const Block* block, const float* queries, const Py_ssize_t* columns, Py_ssize_t n_columns, float* sums
) noexcept nogil:
    """Fill sums[row][lane] with the squared distances on these columns, from queries[their place][lane]."""
    cdef Py_ssize_t start = 0, stop
    cdef bint capped
    if n_columns == 0:
        memset(sums, 0, block.n_panels * LANES * LANES * sizeof(float))
    while start < n_columns:
        stop, capped = start + 1, block.caps[columns[start]] < INFINITY
        while stop < min(n_columns, start + STRIP) and capped == (block.caps[columns[stop]] < INFINITY):
            stop += 1
        if capped:
            add_strip(block, queries + start * LANES, columns + start, stop - start, start == 0, True, sums)
        else:
            add_strip(block, queries + start * LANES, columns + start, stop - start, start == 0, False, sums)
        start = stop


cdef void bar_own_groups(const Block* block, const int* places, float* sums) noexcept nogil:
    cdef F32x16 barred, groups = gather(block.groups, places)
    cdef Py_ssize_t i, row
    for i in range(LANES):
        sums[min(places[i], block.n_rows - 1) * LANES + i] = BARRED
    for i in range(block.n_grouped):
        row = block.grouped[i]
        barred = are_equal(groups, block.groups[row])
        store_f(add_product_f(load_f(sums + row * LANES), barred, splat_f(BARRED)), sums + row * LANES)


cdef F32x16 least_sum(const float* sums, Py_ssize_t n_rows) noexcept nogil:
    cdef F32x16 least = load_f(sums + (n_rows - 1) * LANES)
    cdef Py_ssize_t pair
    for pair in range(n_rows // 2):
        least = min_f(least, min_f(load_f(sums + 2 * pair * LANES), load_f(sums + (2 * pair + 1) * LANES)))
    return least


cdef inline F32x16 add_vote(F32x16 votes, F32x16 limit, F32x16 distance, float weight) noexcept nogil:
    """The vote is still to be divided by the square of the width. A constant weight of 1 costs nothing."""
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


cdef enum Change:  # what the members of a run differ in
    WIDTH_ONLY, NUMBER, CATEGORY


cdef inline F32x16 distance_in(
    const Run* run, Py_ssize_t i, F32x16 shared, Py_ssize_t row, Change change
) noexcept nogil:
    if change == WIDTH_ONLY:
        return shared
    return extend(shared, run.queries[i], run.values[row * AT_ONCE + i], change == CATEGORY, run.caps[i])


cdef inline void count_class(
    const Block* block, const float* sums, const Run* run, const F32x16* limits, Py_ssize_t label,
    Change change, bint weighs_rows, F32x16* votes,
) noexcept nogil:
    """Fill votes[member of the run]. `change` and `weighs_rows` are constants."""
    cdef F32x16 shared, distance
    cdef Py_ssize_t i, row, first = block.class_ends[label - 1] if label else 0
    for i in range(AT_ONCE):
        votes[i] = splat_f(0)
    for row in range(first, block.class_ends[label]):
        shared = load_f(sums + row * LANES)
        for i in range(AT_ONCE):
            distance = distance_in(run, i, shared, row, change)
            votes[i] = add_vote(votes[i], limits[i], distance, block.weights[row] if weighs_rows else 1)
    for i in range(0 if weighs_rows else AT_ONCE):
        votes[i] = mul_f(votes[i], splat_f(block.weights[min(first, block.n_rows - 1)]))


cdef inline void count_numbers(
    const Block* block, const float* sums, const Run* run, const F32x16* limits, Change change, Total* totals
) noexcept nogil:
    """Likewise, for voters that have numbers."""
    cdef F32x16 shared
    cdef Py_ssize_t i, row
    for i in range(AT_ONCE):
        totals[i].votes = totals[i].weighted = splat_f(0)
    for row in range(block.n_rows):
        shared = load_f(sums + row * LANES)
        for i in range(AT_ONCE):
            totals[i] = add_to_total(
                totals[i], limits[i], distance_in(run, i, shared, row, change), block, row
            )


cdef inline void vote_on_run(
    const Block* block, const float* sums, F32x16 near, F32x16 query_labels, Change change, Run* run
) noexcept nogil:
    """The inner loops. `change` is a constant. `near` bounds the least distance, or else is it."""
    cdef F32x16 limits[AT_ONCE]
    cdef F32x16 votes[AT_ONCE]
    cdef Total totals[AT_ONCE]
    cdef F32x16 shared
    cdef Py_ssize_t i, row, label
    for i in range(AT_ONCE):
        limits[i] = near
    for row in range(0 if change == WIDTH_ONLY else block.n_rows):
        shared = load_f(sums + row * LANES)
        for i in range(AT_ONCE):
            limits[i] = min_f(limits[i], distance_in(run, i, shared, row, change))
    for i in range(AT_ONCE):
        limits[i] = add_f(limits[i], splat_f(run.widths[i]))
        run.own[i] = run.total[i] = splat_f(0)
    if block.has_numbers:
        count_numbers(block, sums, run, limits, change, totals)
        for i in range(AT_ONCE):
            run.own[i], run.total[i] = totals[i].weighted, totals[i].votes
        return
    for label in range(block.n_classes):
        if block.weighs_rows:
            count_class(block, sums, run, limits, label, change, True, votes)
        else:
            count_class(block, sums, run, limits, label, change, False, votes)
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


cdef inline F32x16 shares_of(const Run* run, Py_ssize_t i, float prior, F32x16 priors) noexcept nogil:
    cdef F32x16 prior_votes = splat_f(prior * run.widths[i] * run.widths[i])  # on the scale of `add_vote`
    return div_f(add_product_f(run.own[i], prior_votes, priors), add_f(run.total[i], prior_votes))


def own_shares(
    rows, const int[::1] places, const Py_ssize_t[::1] columns, Py_ssize_t n_shared, const float[::1] widths,
    float prior, float[:, ::1] shares, Py_ssize_t start, Py_ssize_t stop,
):
    """Fill shares[width][query] with the share for its own class of the row at each place, without its group.

    Any columns after the shared ones are candidates, one for each width. `prior` more votes are split as the
    classes are. With numbers it is the votes' mean, and those further votes are for the block's.
    """
    cdef Scratch scratch = Scratch()
    cdef Block block = read_block(rows)
    cdef Py_ssize_t n_places = block.n_panels * LANES, n_widths = widths.shape[0]
    cdef Py_ssize_t n_runs = (n_widths + AT_ONCE - 1) // AT_ONCE
    cdef bint capped, adds = columns.shape[0] > n_shared
    cdef float* sums = <float*>scratch.take(n_places * LANES * sizeof(float))
    cdef float* values = <float*>scratch.take(adds * n_runs * AT_ONCE * n_places * sizeof(float))
    cdef float* queries = <float*>scratch.take(columns.shape[0] * LANES * sizeof(float))
    cdef Run run
    cdef const float[::1] by_place = rows.priors
    cdef const int* own
    cdef F32x16 labels, priors, near = splat_f(BARRED)
    cdef Py_ssize_t panel, number, i, k
    with nogil:
        if adds:
            gather_candidates(&block, &columns[n_shared], n_widths, n_runs, values)
        for panel in range(start, stop):
            own = &places[panel * LANES]
            labels, priors = gather(block.labels, own), gather(&by_place[0], own)
            gather_queries(&block, own, &columns[0], columns.shape[0], queries)
            fill_sums(&block, queries, &columns[0], n_shared, sums)
            bar_own_groups(&block, own, sums)
            if not adds:
                near = least_sum(sums, block.n_rows)
            for number in range(n_runs):
                run.values, capped = values + adds * number * AT_ONCE * n_places, False
                for i in range(AT_ONCE):
                    k = min(number * AT_ONCE + i, n_widths - 1)
                    run.widths[i] = widths[k]
                    if adds:
                        run.queries[i] = load_f(queries + (n_shared + k) * LANES)
                        run.caps[i] = block.caps[columns[n_shared + k]]
                        capped |= run.caps[i] < INFINITY
                if not adds:
                    vote_on_run(&block, sums, near, labels, WIDTH_ONLY, &run)
                elif capped:
                    vote_on_run(&block, sums, near, labels, CATEGORY, &run)
                else:
                    vote_on_run(&block, sums, near, labels, NUMBER, &run)
                for i in range(min(<Py_ssize_t>AT_ONCE, n_widths - number * AT_ONCE)):
                    store_f(shares_of(&run, i, prior, priors), &shares[number * AT_ONCE + i, panel * LANES])


def prefix_shares(
    rows, const Py_ssize_t[::1] columns, const float[:, ::1] widths, float prior, float[:, :, ::1] shares,
    Py_ssize_t start, Py_ssize_t stop,
):
    """Likewise shares[prefix][width][place], on the longest prefixes of the columns, at widths[prefix].

    Each adds one column to the sums of the one before. The widths come in multiples of four.
    """
    cdef Scratch scratch = Scratch()
    cdef Block block = read_block(rows)
    cdef float* sums = <float*>scratch.take(block.n_panels * LANES * LANES * sizeof(float))
    cdef float* queries = <float*>scratch.take(columns.shape[0] * LANES * sizeof(float))
    cdef Run run
    cdef const float[::1] priors = rows.priors
    cdef int places[LANES]
    cdef F32x16 near, found
    cdef Py_ssize_t panel, prefix, number, i, n_shared = columns.shape[0] - widths.shape[0]
    with nogil:
        for panel in range(start, stop):
            for i in range(LANES):
                places[i] = <int>(panel * LANES + i)
            gather_queries(&block, places, &columns[0], columns.shape[0], queries)
            fill_sums(&block, queries, &columns[0], n_shared, sums)
            bar_own_groups(&block, places, sums)
            for prefix in range(widths.shape[0]):
                i = n_shared + prefix
                add_strip(&block, queries + i * LANES, &columns[i], 1, False, True, sums)
                near = least_sum(sums, block.n_rows)
                for number in range(widths.shape[1] // AT_ONCE):
                    for i in range(AT_ONCE):
                        run.widths[i] = widths[prefix, number * AT_ONCE + i]
                    vote_on_run(&block, sums, near, load_f(block.labels + panel * LANES), WIDTH_ONLY, &run)
                    for i in range(AT_ONCE):
                        found = shares_of(&run, i, prior, load_f(&priors[panel * LANES]))
                        store_f(found, &shares[prefix, number * AT_ONCE + i, panel * LANES])


cdef void fill_votes(
    const Block* block, const float* sums, const float[::1] widths, float[:, :, ::1] votes, Py_ssize_t at
) noexcept nogil:
    """Fill votes[width][class][place] for the sixteen queries from a place on."""
    cdef F32x16 near = least_sum(sums, block.n_rows)
    cdef F32x16 limits[AT_ONCE]
    cdef F32x16 found[AT_ONCE]
    cdef Total totals[AT_ONCE]
    cdef F32x16 scales[AT_ONCE]
    cdef float width
    cdef Py_ssize_t i, label, run, first, n, n_widths = widths.shape[0]
    for run in range((n_widths + AT_ONCE - 1) // AT_ONCE):
        first, n = run * AT_ONCE, min(<Py_ssize_t>AT_ONCE, n_widths - run * AT_ONCE)
        for i in range(AT_ONCE):
            width = widths[min(first + i, n_widths - 1)]
            limits[i], scales[i] = add_f(near, splat_f(width)), splat_f(1 / (width * width))
        if block.has_numbers:
            count_numbers(block, sums, NULL, limits, WIDTH_ONLY, totals)
            for i in range(n):
                store_f(mul_f(totals[i].votes, scales[i]), &votes[first + i, 0, at])
                store_f(mul_f(totals[i].weighted, scales[i]), &votes[first + i, 1, at])
            continue
        for label in range(block.n_classes):
            if block.weighs_rows:
                count_class(block, sums, NULL, limits, label, WIDTH_ONLY, True, found)
            else:
                count_class(block, sums, NULL, limits, label, WIDTH_ONLY, False, found)
            for i in range(n):
                store_f(mul_f(found[i], scales[i]), &votes[first + i, label, at])


def class_votes(
    rows, const float[:, :, ::1] queries, bint are_its_own, const Py_ssize_t[::1] columns,
    const float[::1] widths, float[:, :, ::1] votes, Py_ssize_t start, Py_ssize_t stop,
):
    """Fill votes[width][class][place] with the votes of one block on panels of queries.

    With numbers there are two in place of the classes: the votes, and the votes times the voters' numbers.
    """
    cdef Scratch scratch = Scratch()
    cdef Block block = read_block(rows)
    cdef float* sums = <float*>scratch.take(block.n_panels * LANES * LANES * sizeof(float))
    cdef float* picked = <float*>scratch.take(columns.shape[0] * LANES * sizeof(float))
    cdef int places[LANES]
    cdef Py_ssize_t panel, i
    with nogil:
        for panel in range(start, stop):
            for i in range(columns.shape[0]):
                store_f(load_f(&queries[panel, columns[i], 0]), picked + i * LANES)
            fill_sums(&block, picked, &columns[0], columns.shape[0], sums)
            if are_its_own:
                for i in range(LANES):
                    places[i] = <int>(panel * LANES + i)
                bar_own_groups(&block, places, sums)
            fill_votes(&block, sums, widths, votes, panel * LANES)
