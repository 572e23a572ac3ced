# What one thread works on, and its sums over the shared columns.

ctypedef unsigned Place  # of a row, in the order by class

cdef enum:
    QUERIES = 16  # in a block, which reads each part of a panel while it is in the first cache level
    TILE = 128  # rows in such a part
    TAIL = 4  # rows at each end of a candidate

cdef struct Block:  # of rows
    Place first
    unsigned found  # a bit for each

cdef struct Panel:
    Py_ssize_t columns[LANES]  # the last candidate fills the spare lanes
    unsigned lanes, categories  # those in use, and those of category codes
    bint is_one_run  # of columns
    bint plain  # whether every term is a square that is added and has no cap
    float* values  # [place][lane]
    int* counts  # [class][place][lane]
    float caps[LANES]  # of a term
    float slack[LANES]
    float most_removed[LANES]
    float lost
    float inner_ends[2][LANES]  # of the values, but for the `tails`
    Place tails[2 * TAIL][LANES]  # the rows past those; a spare entry is the place past the last row
    float tail_values[2 * TAIL][LANES]

cdef struct Limits:  # of one query, in one panel
    float extremes[2][LANES]  # the least and the greatest total
    float surely[LANES]  # a total up to this is inside
    float maybe[LANES]  # a total past this is outside
    double exact[LANES]  # the greatest distance inside
    unsigned exact_lanes  # those for which that is known
    float open_to  # while an extreme is sought, the worst shared sum that can still better it
    float room  # a row with a shared sum past this is outside in every lane
    float spare[LANES - 3]  # to the end of a cache line

cdef struct Job:
    Py_ssize_t n_rows, n_columns, n_places, n_classes, n_shared, n_panels
    const double* table  # [column][row]
    const float* rough_table  # [row][column], in the `unit` of `Points`
    const double* caps  # [column]
    const double* spans  # [column]
    const int* order  # [place]: the row
    const int* labels  # [place]
    const int* class_ends
    const Py_ssize_t* shared
    bint removes, shared_capped
    Rule rule
    double unit
    float shared_slack

    float* rough  # [block of rows][shared column][lane]
    Panel* panels
    Py_ssize_t first  # of the block of queries
    float* sums[QUERIES]  # [query][place]; NaN where a pair is not to be tested, which passes no comparison
    Limits* limits  # [panel][query]
    Place* live  # [query]: a list, of which `unread` holds the rest
    const Place* unread[QUERIES]
    Place* rivals
    Block* blocks
    int* totals  # [place][lane]


cdef inline const float* rough_row(const Job* job, Py_ssize_t place) noexcept nogil:
    return job.rough_table + job.order[place] * job.n_columns


cdef inline float* shared_values(const Job* job, size_t place) noexcept nogil:
    """A row's, each LANES after the last."""
    return job.rough + place // LANES * LANES * job.n_shared + place % LANES


cdef inline double rough_span(const Job* job, Py_ssize_t column) noexcept nogil:
    """Codes are exact in float32, and a wider column has been clipped."""
    return 0 if job.caps[column] == 1 else min(job.spans[column] * job.unit, rough_range())


cdef void copy_shared(Job* job, bint euclidean) noexcept nogil:
    cdef double span, magnitude = 0
    cdef Py_ssize_t i, place
    for place in range(job.n_rows):
        for i in range(job.n_shared):
            shared_values(job, place)[i * LANES] = rough_row(job, place)[job.shared[i]]
    job.shared_capped = False
    for i in range(job.n_shared):
        span = rough_span(job, job.shared[i])
        magnitude += span * span if euclidean else span
        job.shared_capped |= job.caps[job.shared[i]] != 0
    job.shared_slack += 2 * roundoff() * min(sqrt(magnitude) if euclidean else magnitude, 1e25)


cdef inline float* sums_of(const Job* job, Py_ssize_t query) noexcept nogil:
    return job.sums[query - job.first]


cdef inline Limits* limits_of(const Job* job, Py_ssize_t panel, Py_ssize_t query) noexcept nogil:
    """A fixed radius has the same for all queries."""
    return job.limits + panel * QUERIES + (query - job.first if needs_near(job.rule) else 0)


cdef inline void add_columns(
    Metric* metric, const Job* job, Py_ssize_t first_query, Py_ssize_t first_row, bint capped
) noexcept nogil:
    """From FLOAT_SUMS queries to sixteen rows. `capped` is a constant."""
    cdef F32x16 totals[FLOAT_SUMS]
    cdef F32x16 rows
    cdef const float* queries = shared_values(job, first_query)
    cdef const float* values = shared_values(job, first_row)
    cdef Py_ssize_t i, query
    cdef float cap = 0
    for query in range(FLOAT_SUMS):
        totals[query] = splat_f(0)
    for i in range(job.n_shared):
        rows = load_f(values + i * LANES)
        if capped:
            cap = <float>job.caps[job.shared[i]] or INFINITY
        for query in range(FLOAT_SUMS):
            totals[query] = extend_roughly(
                metric, totals[query], sub_f(splat_f(queries[i * LANES + query]), rows), capped, cap
            )
    for query in range(FLOAT_SUMS):
        store_f(totals[query], sums_of(job, first_query + query) + first_row)


cdef void fill_sums(Metric* metric, const Job* shared_job, Py_ssize_t first, Py_ssize_t start) noexcept nogil:
    """From FLOAT_SUMS queries to the rows from `start`. A fixed radius tests a pair once, from its first row."""
    cdef Job job = shared_job[0]  # a local, since the compiler must assume that a vector store changes it
    cdef Py_ssize_t block, query, place
    for block in range(start // LANES, job.n_places // LANES):
        if job.shared_capped:
            add_columns(metric, &job, first, block * LANES, True)
        else:
            add_columns(metric, &job, first, block * LANES, False)
    for query in range(first, first + FLOAT_SUMS):
        for place in range(query if needs_near(job.rule) else start, query + 1):
            sums_of(&job, query)[place] = NAN
        for place in range(job.n_rows, job.n_places):
            sums_of(&job, query)[place] = NAN


cdef double exact_distance(
    Metric* metric, const Job* job, Py_ssize_t query, Py_ssize_t place, Py_ssize_t candidate
) noexcept nogil:
    """In float64, from the table itself. No row is farther than the place -1."""
    cdef double term, total = 0
    cdef const double* values
    cdef Py_ssize_t i, column
    for i in range(job.n_shared + (not job.removes)):
        column = job.shared[i] if i < job.n_shared else candidate
        values = job.table + column * job.n_rows
        if place >= 0:
            term = fabs(values[job.order[query]] - values[job.order[place]])
        else:
            term = NAN if job.caps[column] and job.spans[column] <= 1 else job.spans[column]
        term = term * term if Metric is Euclidean else term
        term = term if job.caps[column] == 0 or term < job.caps[column] else 1
        if not (job.removes and column == candidate):
            total = max(total, term) if Metric is Chebyshev else total + term
    return distance_from_sum(metric, total)
