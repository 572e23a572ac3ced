# Copies of the ordered rows, and each node's box and class totals.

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
