# Distances among sparse rows, in time that follows their filled cells. `SparseBlock` explains the arrays.
#
# A row's *length* is its squared distance from a row of zeros. The distance of two rows is the sum of their
# lengths, corrected in each column that both of them fill. The lanes hold sixteen queries.

cdef struct Entries:  # the filled cells, line by line
    const Py_ssize_t* starts
    const int* across  # the column of each cell of a row, or the place of each cell of a column
    const float* values


cdef Entries read_entries(entries) except *:
    cdef const Py_ssize_t[::1] starts = entries.starts
    cdef const int[::1] across = entries.across
    cdef const float[::1] values = entries.values
    if not values.shape[0]:
        return Entries(&starts[0], NULL, NULL)
    return Entries(&starts[0], &across[0], &values[0])


cdef inline float gap_squared(float a, float b, float cap) noexcept nogil:
    return min((a - b) * (a - b), cap)


@cython.final
cdef class SparseQueries:
    """Sixteen rows at a time, dense on the columns that any of them fills, against the rows of a block."""
    cdef Block block
    cdef Entries voters, rows
    cdef const float[::1] zeros, weights, lengths
    cdef Scratch scratch
    cdef int* slots  # [column]: its place among those that the queries fill, or -1
    cdef int* columns  # [slot]
    cdef float* values  # [slot][lane]
    cdef Py_ssize_t n_slots

    def __init__(self, voters, rows, const float[::1] weights, const float[::1] lengths):
        self.block, self.voters = read_block(voters), read_entries(voters.by_column)
        self.rows, self.zeros, self.weights, self.lengths = read_entries(rows), voters.zeros, weights, lengths
        cdef Py_ssize_t n_columns = weights.shape[0], most = min(n_columns, LANES * rows.longest)
        self.scratch = Scratch()
        self.slots = <int*>memset(self.scratch.take(n_columns * sizeof(int)), -1, n_columns * sizeof(int))
        self.columns = <int*>self.scratch.take(most * sizeof(int))
        self.values = <float*>self.scratch.take(most * LANES * sizeof(float))

    cdef void read(self, const int* rows) noexcept nogil:
        """Only in the columns that have a weight."""
        cdef Py_ssize_t lane, i, j
        for i in range(self.n_slots):
            self.slots[self.columns[i]] = -1
        self.n_slots = 0
        for lane in range(LANES):
            for i in range(self.rows.starts[rows[lane]], self.rows.starts[rows[lane] + 1]):
                j = self.rows.across[i]
                if not self.weights[j]:
                    continue
                if self.slots[j] < 0:
                    self.slots[j], self.columns[self.n_slots] = <int>self.n_slots, <int>j
                    store_f(splat_f(self.zeros[j]), self.values + self.n_slots * LANES)
                    self.n_slots += 1
                self.values[self.slots[j] * LANES + lane] = self.rows.values[i]

    cdef void fill_sums(self, float* sums) noexcept nogil:
        """Fill sums[place][lane] with the distances, less the query's length, which no vote depends on."""
        cdef Entries voters = self.voters
        cdef F32x16 queries, own, weight, term
        cdef float zero, cap
        cdef float* to
        cdef Py_ssize_t slot, i, j
        for i in range(self.block.n_panels * LANES):
            store_f(splat_f(self.lengths[i]), sums + i * LANES)
        for slot in range(self.n_slots):
            j, queries = self.columns[slot], load_f(self.values + slot * LANES)
            zero, cap, weight = self.zeros[j], self.block.caps[j], splat_f(self.weights[j])
            own = capped_square(queries, zero, cap)
            for i in range(voters.starts[j], voters.starts[j + 1]):
                to, term = sums + voters.across[i] * LANES, correct(queries, own, voters.values[i], zero, cap)
                store_f(add_product_f(load_f(to), term, weight), to)

    cdef void fill_slopes(self, const float* by_pair, float* slopes) noexcept nogil:
        """Fill slopes[column] with the sum of its corrections, each times by_pair[place][lane]."""
        cdef Entries voters = self.voters
        cdef F32x16 queries, own, total, term
        cdef float zero, cap
        cdef Py_ssize_t slot, i, j
        for slot in range(self.n_slots):
            j, queries, total = self.columns[slot], load_f(self.values + slot * LANES), splat_f(0)
            zero, cap = self.zeros[j], self.block.caps[j]
            own = capped_square(queries, zero, cap)
            for i in range(voters.starts[j], voters.starts[j + 1]):
                term = correct(queries, own, voters.values[i], zero, cap)
                total = add_product_f(total, term, load_f(by_pair + voters.across[i] * LANES))
            slopes[j] = lane_sum(total)


cdef inline F32x16 correct(F32x16 queries, F32x16 own, float value, float zero, float cap) noexcept nogil:
    """A column's part of the distances to a value, less its parts of the lengths. `own` has the queries'."""
    if cap == INFINITY:
        return mul_f(sub_f(queries, splat_f(zero)), splat_f(2 * (zero - value)))
    return sub_f(capped_square(queries, value, cap), add_f(own, splat_f(gap_squared(value, zero, cap))))


def fill_sparse_lengths(rows, const float[::1] weights, float[::1] lengths):
    cdef Entries cells = read_entries(rows.by_column)
    cdef const float[::1] zeros = rows.zeros, caps = rows.caps
    cdef Py_ssize_t i, j
    with nogil:
        lengths[:] = 0
        for j in range(weights.shape[0]):
            for i in range(cells.starts[j], cells.starts[j + 1] if weights[j] else 0):
                lengths[cells.across[i]] += weights[j] * gap_squared(cells.values[i], zeros[j], caps[j])


def add_length_slopes(rows, const Py_ssize_t[::1] columns, const double[::1] by_voter, double[::1] slopes):
    """Add to slopes[column of these] its parts of the lengths, each times by_voter[place]."""
    cdef Entries cells = read_entries(rows.by_column)
    cdef const float[::1] zeros = rows.zeros, caps = rows.caps
    cdef Py_ssize_t k, i, j
    cdef double total
    with nogil:
        for k in range(columns.shape[0]):
            j, total = columns[k], 0
            for i in range(cells.starts[j], cells.starts[j + 1]):
                total += by_voter[cells.across[i]] * gap_squared(cells.values[i], zeros[j], caps[j])
            slopes[k] += total


def sparse_slopes(
    rows, const int[::1] places, const float[::1] weights, const float[::1] lengths, float width_share,
    float floor, float[:, ::1] slopes, float[:, ::1] by_voter, Py_ssize_t start, Py_ssize_t stop,
):
    """As `weight_slopes`, for all columns, but for the lengths' part, which takes by_voter[panel][place]."""
    cdef SparseQueries queries = SparseQueries(rows, rows.by_row, weights, lengths)
    cdef Block block = queries.block
    cdef Smoothing smoothing = Smoothing(width_share, 0, floor)
    cdef Py_ssize_t panel, i, lane, n_places = block.n_panels * LANES
    cdef float* sums = <float*>queries.scratch.take(n_places * LANES * sizeof(float))
    cdef Work work
    work.stride = (block.n_panels | 1) * LANES
    work.pairs = <float*>queries.scratch.take(work.stride * LANES * sizeof(float))
    work.own_votes = <float*>queries.scratch.take(work.stride * AT_ONCE * sizeof(float))
    with nogil:
        for i in range(weights.shape[0]):
            smoothing.least_width += <float>1e-3 * weights[i]
        for panel in range(start, stop):
            queries.read(&places[panel * LANES])
            queries.fill_sums(sums)
            for i in range(n_places):
                for lane in range(LANES):
                    work.pairs[lane * work.stride + i] = sums[i * LANES + lane]
            work.by_voter = &by_voter[panel, 0]
            for i in range(LANES // AT_ONCE):
                turn_into_slopes(&block, &places[panel * LANES], i * AT_ONCE, smoothing, work)
            for i in range(n_places):
                for lane in range(LANES):
                    sums[i * LANES + lane] = work.pairs[lane * work.stride + i]
            queries.fill_slopes(sums, &slopes[panel, 0])


def sparse_votes(
    rows, entries, const int[::1] picked, bint are_its_own, const float[::1] weights,
    const float[::1] lengths, const float[::1] widths, float[:, :, ::1] votes, Py_ssize_t start,
    Py_ssize_t stop,
):
    """As `class_votes`, on the picked rows of the entries."""
    cdef SparseQueries queries = SparseQueries(rows, entries, weights, lengths)
    cdef Block block = queries.block
    cdef float* sums = <float*>queries.scratch.take(block.n_panels * LANES * LANES * sizeof(float))
    cdef Py_ssize_t panel
    with nogil:
        for panel in range(start, stop):
            queries.read(&picked[panel * LANES])
            queries.fill_sums(sums)
            if are_its_own:
                bar_own_groups(&block, &picked[panel * LANES], sums)
            fill_votes(&block, sums, widths, votes, panel * LANES)


def fill_sparse_panels(rows, const Py_ssize_t[::1] columns, float[:, :, ::1] panels):
    """Fill panels[panel][column of these][lane]."""
    cdef Entries cells = read_entries(rows.by_column)
    cdef const float[::1] zeros = rows.zeros
    cdef Py_ssize_t panel, k, i
    with nogil:
        for panel in range(panels.shape[0]):
            for k in range(columns.shape[0]):
                store_f(splat_f(zeros[columns[k]]), &panels[panel, k, 0])
        for k in range(columns.shape[0]):
            for i in range(cells.starts[columns[k]], cells.starts[columns[k] + 1]):
                panels[cells.across[i] // LANES, k, cells.across[i] % LANES] = cells.values[i]
