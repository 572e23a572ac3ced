# What the tree builder writes and the pair kernels read.

cdef enum:
    BLOCK = 16  # rows that are searched for together, one a SIMD lane

# A *hit* packs a block of queries, a row, and one bit for each query that has the row as a neighbor.
cdef enum:
    HIT_BLOCK_SHIFT = 40

cdef enum:  # the three numbers of a box, per column
    LOW, HIGH, HAS_MISSING, BOX_FIELDS

cdef enum:  # the order of `METRICS` in Python
    EUCLIDEAN, MANHATTAN, CHEBYSHEV

# A node of the tree is a run of blocks. Nodes are numbered in preorder, so none needs a pointer.
cdef struct Node:
    Py_ssize_t index
    Py_ssize_t first_block
    Py_ssize_t n_blocks


cdef inline Node left_child(Node node) noexcept nogil:
    return Node(node.index + 1, node.first_block, node.n_blocks // 2)


cdef inline Node right_child(Node node) noexcept nogil:
    cdef Py_ssize_t n_left = node.n_blocks // 2
    return Node(node.index + 2 * n_left, node.first_block + n_left, node.n_blocks - n_left)


cdef inline double roundoff() noexcept nogil:
    """Float32's unit roundoff, and a quarter more for the second-order terms."""
    return 1.25 * 2.0 ** -24


cdef inline double rough_range() noexcept nogil:
    """Float32 copies are held within this, so that no sum of their squares overflows."""
    return 1e15


cdef inline float to_rough(double value) noexcept nogil:
    value = rough_range() if value > rough_range() else value
    return <float>(-rough_range() if value < -rough_range() else value)
