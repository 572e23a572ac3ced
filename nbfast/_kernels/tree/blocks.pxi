# Copies of the ordered rows, and each node's box and class totals.

def copy_rough(
    points, const Py_ssize_t[::1] picked, const int[::1] order, float[:, :, :] rough, Py_ssize_t start,
    Py_ssize_t stop,
):
    """Fill rough[block][column][lane], whatever its strides. The last row is repeated to fill its block."""
    cdef const double[:, ::1] columns = points.columns
    cdef const double[::1] origins = points.origins
    cdef double origin, unit = points.unit
    cdef const double* values
    cdef int rows[BLOCK]
    cdef float copied[BLOCK]
    cdef Py_ssize_t block, lane, i
    with nogil:
        for block in range(start, stop):
            for lane in range(BLOCK):
                rows[lane] = order[min(block * BLOCK + lane, order.shape[0] - 1)]
            for i in range(picked.shape[0]):
                values, origin = &columns[picked[i], 0], origins[picked[i]]
                for lane in range(BLOCK):
                    copied[lane] = to_rough((values[rows[lane]] - origin) * unit)
                for lane in range(BLOCK):
                    rough[block, i, lane] = copied[lane]


cdef inline void bound_block(const float* values, float* box) noexcept nogil:
    cdef float low = INFINITY, high = -INFINITY
    cdef bint has_missing = False
    cdef Py_ssize_t lane
    for lane in range(BLOCK):
        low = values[lane] if values[lane] < low else low
        high = values[lane] if values[lane] > high else high
        has_missing |= values[lane] != values[lane]
    box[LOW], box[HIGH], box[HAS_MISSING] = low, high, has_missing


cdef void bound_node(const float* blocks, float* boxes, Py_ssize_t n_columns, Node node) noexcept nogil:
    cdef float* box = boxes + node.index * n_columns * BOX_FIELDS
    cdef Py_ssize_t column
    if node.n_blocks == 1:
        for column in range(n_columns):
            bound_block(blocks + (node.first_block * n_columns + column) * BLOCK, box + column * BOX_FIELDS)
        return
    cdef Node left = left_child(node), right = right_child(node)
    bound_node(blocks, boxes, n_columns, left)
    bound_node(blocks, boxes, n_columns, right)
    cdef const float* a = boxes + left.index * n_columns * BOX_FIELDS
    cdef const float* b = boxes + right.index * n_columns * BOX_FIELDS
    for column in range(n_columns):
        box[LOW] = min(a[LOW], b[LOW])
        box[HIGH] = max(a[HIGH], b[HIGH])
        box[HAS_MISSING] = max(a[HAS_MISSING], b[HAS_MISSING])
        box, a, b = box + BOX_FIELDS, a + BOX_FIELDS, b + BOX_FIELDS


def bound_nodes(const float[:, :, ::1] blocks):
    """boxes[node][column][field]"""
    cdef float[:, :, ::1] boxes = np.empty((2 * blocks.shape[0] - 1, blocks.shape[1], BOX_FIELDS), np.float32)
    with nogil:
        bound_node(&blocks[0, 0, 0], &boxes[0, 0, 0], blocks.shape[1], Node(0, 0, blocks.shape[0]))
    return boxes.base


cdef void total_node(const int* labels, const int* weights, int[:, ::1] totals, Node node) noexcept nogil:
    cdef Node left = left_child(node), right = right_child(node)
    cdef Py_ssize_t i
    if node.n_blocks == 1:
        for i in range(node.first_block * BLOCK, (node.first_block + 1) * BLOCK):
            totals[node.index, labels[i]] += weights[i]
        return
    total_node(labels, weights, totals, left)
    total_node(labels, weights, totals, right)
    for i in range(totals.shape[1]):
        totals[node.index, i] = totals[left.index, i] + totals[right.index, i]


def class_totals(const int[::1] labels, const int[::1] weights, Py_ssize_t n_classes):
    """totals[node][class], from the label and the weight at each place."""
    cdef Py_ssize_t n_blocks = labels.shape[0] // BLOCK
    cdef int[:, ::1] totals = np.zeros((2 * n_blocks - 1, n_classes), np.intc)
    with nogil:
        total_node(&labels[0], &weights[0], totals, Node(0, 0, n_blocks))
    return totals.base
