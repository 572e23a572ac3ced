# What one thread works on.

ctypedef unsigned Place  # of a row, in the order by class

cdef enum:
    QUERIES = 16  # in a block, which reads each part of a panel while it is in the first cache level
    TILE = 128  # live rows of a query in such a part
    TAIL = 4  # rows at each end of a candidate, which the search for the farthest always reads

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
    bint removes
    bint shared_capped, only_categories  # of the shared columns
    Rule rule
    double unit
    float shared_slack

    float* shared_caps  # of their terms
    const float* rough  # [block of rows][shared column][lane]
    Panel* panels
    Py_ssize_t first  # of the block of queries
    float* sums[QUERIES]  # [query][place]; NaN where a pair is not to be tested, which passes no comparison
    Limits* limits  # [panel][query]
    Place* live  # a list for each query
    const Place* unread[QUERIES]  # the rest of each
    Place* rivals  # a list of rows that may be the nearest or the farthest
    Block* blocks  # on the way to a list
    float* totals  # [place][lane]
    double* doubt_work  # the float64 terms that have been taken


cdef inline float* sums_of(const Job* job, Py_ssize_t query) noexcept nogil:
    return job.sums[query - job.first]


cdef inline Limits* limits_of(const Job* job, Py_ssize_t panel, Py_ssize_t query) noexcept nogil:
    """A fixed radius has the same for all queries."""
    return job.limits + panel * QUERIES + (query - job.first if needs_near(job.rule) else 0)


cdef inline int* counts_of(const Job* job, const Panel* panel, Py_ssize_t row, int label) noexcept nogil:
    return panel.counts + (label * job.n_rows + row) * LANES
