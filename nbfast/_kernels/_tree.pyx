"""Orders rows as a k-d tree, and copies them into the blocks that the pair kernels read."""

import numpy as np

from libc.math cimport INFINITY, fabs, isnan
from libc.string cimport memcpy

from nbfast._kernels.layout cimport (
    BLOCK, BOX_FIELDS, CHEBYSHEV, EUCLIDEAN, HAS_MISSING, HIGH, LOW, Node, left_child, right_child,
    rough_range, to_rough,
)

BLOCK_ROWS = BLOCK
ROUGH_RANGE = rough_range()


cdef struct Keyed:
    float key  # the order only guides the search, so float32 will do
    int row


cdef Py_ssize_t widest_column(
    const double[:, :] columns, const Py_ssize_t[::1] picked, const double[::1] caps, const Keyed* rows,
    Py_ssize_t n_rows,
) noexcept nogil:
    """Judged by the differences in a few pairs of rows: unlike the range, one outlier cannot sway them."""
    cdef Py_ssize_t n_pairs = min(n_rows // 2, 32)
    cdef Py_ssize_t step = n_rows // 2 // n_pairs
    cdef Py_ssize_t i, pair, column, widest = 0
    cdef double difference, spread, greatest = -1
    if picked.shape[0] == 1:
        return picked[0]
    for i in range(picked.shape[0]):
        column = picked[i]
        spread = 0
        for pair in range(n_pairs):
            difference = fabs(
                columns[column, rows[pair * step].row] - columns[column, rows[n_rows - 1 - pair * step].row]
            )
            spread += difference if caps[column] == 0 or difference < caps[column] else 1
        if spread > greatest:
            widest, greatest = column, spread
    return widest


cdef inline Py_ssize_t move_forward(
    Keyed* rows, Keyed* spare, Py_ssize_t n_rows, float pivot, bint equal_too
) noexcept nogil:
    """Move the keys under the pivot to the front, without a branch on any key."""
    cdef Py_ssize_t i, n_moved = 0
    cdef Keyed current
    for i in range(n_rows):
        current = rows[i]
        rows[n_moved] = spare[i - n_moved] = current
        n_moved += current.key <= pivot if equal_too else current.key < pivot
    memcpy(rows + n_moved, spare, (n_rows - n_moved) * sizeof(Keyed))
    return n_moved


cdef void partition(Keyed* rows, Keyed* spare, Py_ssize_t n_rows, Py_ssize_t n_left) noexcept nogil:
    """Quickselect, with pivots from a fixed random sequence so that no usual order is slow."""
    cdef unsigned long long random = 1
    cdef float a, b, c, pivot
    cdef Py_ssize_t n_moved
    while 0 < n_left < n_rows:
        random = random * 6364136223846793005ULL + 1442695040888963407ULL
        a = rows[((random >> 32) * n_rows) >> 32].key
        b = rows[n_rows // 2].key
        c = rows[n_rows - 1 - (((random >> 32) * n_rows) >> 32)].key
        pivot = max(min(a, b), min(max(a, b), c))
        n_moved = move_forward(rows, spare, n_rows, pivot, False)
        if n_moved == 0:
            n_moved = move_forward(rows, spare, n_rows, pivot, True)
            if n_moved >= n_left:
                return
        if n_moved > n_left:
            n_rows = n_moved
        else:
            rows, n_rows, n_left = rows + n_moved, n_rows - n_moved, n_left - n_moved


cdef void split(
    const double[:, :] columns, const Py_ssize_t[::1] picked, const double[::1] caps, Keyed* rows,
    Keyed* spare, Py_ssize_t n_rows, int depth,
) noexcept nogil:
    if depth == 0 or n_rows <= BLOCK:
        return
    cdef Py_ssize_t column = widest_column(columns, picked, caps, rows, n_rows)
    cdef Py_ssize_t n_left = left_child(Node(0, 0, (n_rows + BLOCK - 1) // BLOCK)).n_blocks * BLOCK
    cdef Py_ssize_t i
    cdef double value
    for i in range(n_rows):
        value = columns[column, rows[i].row]
        rows[i].key = INFINITY if isnan(value) else to_rough(value)
    partition(rows, spare, n_rows, n_left)
    split(columns, picked, caps, rows, spare, n_left, depth - 1)
    split(columns, picked, caps, rows + n_left, spare, n_rows - n_left, depth - 1)


def split_rows(
    const double[:, :] columns, const Py_ssize_t[::1] picked, const double[::1] caps, int[:, ::1] keyed,
    int depth,
):
    """Order one node's (key, row) pairs through `depth` levels; a negative depth means all of them."""
    cdef int[:, ::1] spare = np.empty_like(keyed)
    with nogil:
        split(columns, picked, caps, <Keyed*>&keyed[0, 0], <Keyed*>&spare[0, 0], keyed.shape[0], depth)


cdef inline void bound_block(const double* values, double* box) noexcept nogil:
    cdef double low = INFINITY, high = -INFINITY
    cdef bint has_missing = False
    cdef Py_ssize_t lane
    for lane in range(BLOCK):
        low = values[lane] if values[lane] < low else low
        high = values[lane] if values[lane] > high else high
        has_missing |= isnan(values[lane])
    box[LOW], box[HIGH], box[HAS_MISSING] = low, high, has_missing


cdef inline Py_ssize_t leaf_of(Py_ssize_t block, Py_ssize_t n_blocks) noexcept nogil:
    cdef Node node = Node(0, 0, n_blocks)
    while node.n_blocks > 1:
        node = left_child(node) if block < right_child(node).first_block else right_child(node)
    return node.index


def copy_blocks(
    const double[:, :] columns, const Py_ssize_t[::1] picked, const int[::1] order, double[:, :, ::1] exact,
    float[:, ::1] rough, double[:, :, ::1] boxes, Py_ssize_t start, Py_ssize_t stop,
):
    """Fill exact[block][column][lane] and, unless they are None, rough[row][column] and the leaves' boxes.

    Columns past the picked ones are zero, and the last row is repeated to fill its block.
    """
    cdef Py_ssize_t rows[BLOCK]
    cdef Py_ssize_t block, lane, i, leaf
    cdef bint for_tree = rough is not None
    with nogil:
        for block in range(start, stop):
            for lane in range(BLOCK):
                rows[lane] = order[min(block * BLOCK + lane, order.shape[0] - 1)]
            for i in range(picked.shape[0]):
                for lane in range(BLOCK):
                    exact[block, i, lane] = columns[picked[i], rows[lane]]
            for i in range(picked.shape[0], exact.shape[1]):
                for lane in range(BLOCK):
                    exact[block, i, lane] = 0
            if for_tree:
                leaf = leaf_of(block, exact.shape[0])
                for i in range(exact.shape[1]):
                    bound_block(&exact[block, i, 0], &boxes[leaf, i, 0])
                    for lane in range(BLOCK):
                        rough[block * BLOCK + lane, i] = to_rough(exact[block, i, lane])


cdef void bound_node(double* boxes, Py_ssize_t n_columns, Node node) noexcept nogil:
    if node.n_blocks == 1:
        return
    cdef Node left = left_child(node), right = right_child(node)
    bound_node(boxes, n_columns, left)
    bound_node(boxes, n_columns, right)
    cdef double* box = boxes + node.index * n_columns * BOX_FIELDS
    cdef const double* a = boxes + left.index * n_columns * BOX_FIELDS
    cdef const double* b = boxes + right.index * n_columns * BOX_FIELDS
    cdef Py_ssize_t _column
    for _column in range(n_columns):
        box[LOW] = min(a[LOW], b[LOW])
        box[HIGH] = max(a[HIGH], b[HIGH])
        box[HAS_MISSING] = max(a[HAS_MISSING], b[HAS_MISSING])
        box, a, b = box + BOX_FIELDS, a + BOX_FIELDS, b + BOX_FIELDS


def bound_nodes(double[:, :, ::1] boxes):
    """Complete boxes[node][column] from the leaves up."""
    with nogil:
        bound_node(&boxes[0, 0, 0], boxes.shape[1], Node(0, 0, (boxes.shape[0] + 1) // 2))


cdef void total_node(const int[::1] labels, int[:, ::1] totals, Node node) noexcept nogil:
    cdef Node left = left_child(node), right = right_child(node)
    cdef Py_ssize_t i
    if node.n_blocks == 1:
        for i in range(node.first_block * BLOCK, min((node.first_block + 1) * BLOCK, labels.shape[0])):
            totals[node.index, labels[i]] += 1
        return
    total_node(labels, totals, left)
    total_node(labels, totals, right)
    for i in range(totals.shape[1]):
        totals[node.index, i] = totals[left.index, i] + totals[right.index, i]


def class_totals(const int[::1] labels, Py_ssize_t n_classes):
    """totals[node][class], from the labels in tree order."""
    cdef Py_ssize_t n_blocks = (labels.shape[0] + BLOCK - 1) // BLOCK
    cdef int[:, ::1] totals = np.zeros((2 * n_blocks - 1, n_classes), np.intc)
    with nogil:
        total_node(labels, totals, Node(0, 0, n_blocks))
    return totals.base


cdef void add_terms(
    const double[:, :, ::1] exact, Py_ssize_t column, double center, double cap, int metric,
    const double* before, double* after,
) noexcept nogil:
    cdef Py_ssize_t block, lane, i
    cdef double term
    for block in range(exact.shape[0]):
        for lane in range(BLOCK):
            i = block * BLOCK + lane
            term = fabs(exact[block, column, lane] - center)
            term = term * term if metric == EUCLIDEAN else term
            term = term if cap == 0 or term < cap else 1
            after[i] = max(before[i], term) if metric == CHEBYSHEV else before[i] + term


cdef void sort_blocks(Keyed* rows, Keyed* spare, Py_ssize_t n_blocks) noexcept nogil:
    if n_blocks > 1:
        partition(rows, spare, n_blocks * BLOCK, n_blocks // 2 * BLOCK)
        sort_blocks(rows, spare, n_blocks // 2)
        sort_blocks(rows + n_blocks // 2 * BLOCK, spare, n_blocks - n_blocks // 2)


def copy_outer_rows(
    tree, int metric, const double[::1] center, double[:, :, :, ::1] outer, double[:, ::1] outer_sums,
    Py_ssize_t start, Py_ssize_t stop,
):
    """For each candidate in the range, fill the arrays of `OuterRows`."""
    cdef const double[:, :, ::1] exact = tree.exact
    cdef const double[::1] caps = tree.caps
    cdef Py_ssize_t n_shared = tree.n_shared, n_places = exact.shape[0] * BLOCK, n_blocks = outer.shape[1]
    cdef double[:, ::1] sums = np.zeros((2, n_places))
    cdef int[:, ::1] keyed = np.empty((2 * n_places, 2), np.intc)
    cdef Keyed* rows = <Keyed*>&keyed[0, 0]
    cdef Keyed* spare = rows + n_places
    cdef Py_ssize_t candidate, column, i, row
    cdef double greatest
    with nogil:
        for column in range(n_shared):
            add_terms(exact, column, center[column], caps[column], metric, &sums[0, 0], &sums[0, 0])
        for candidate in range(start, stop):
            column = n_shared + candidate
            add_terms(exact, column, center[column], caps[column], metric, &sums[0, 0], &sums[1, 0])
            for i in range(n_places):
                rows[i] = Keyed(-to_rough(sums[1, i]), <int>i)
            partition(rows, spare, n_places, n_blocks * BLOCK)
            sort_blocks(rows, spare, n_blocks)
            greatest = 0
            for i in range(n_blocks * BLOCK, n_places):
                greatest = max(greatest, sums[1, rows[i].row])
            outer_sums[candidate, n_blocks] = greatest
            for i in reversed(range(n_blocks * BLOCK)):
                row = rows[i].row
                outer_sums[candidate, i // BLOCK] = greatest = max(greatest, sums[1, row])
                for column in range(n_shared + 1):
                    outer[candidate, i // BLOCK, column, i % BLOCK] = exact[
                        row // BLOCK, column if column < n_shared else column + candidate, row % BLOCK
                    ]
