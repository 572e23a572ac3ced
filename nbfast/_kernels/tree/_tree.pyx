"""Orders rows as a k-d tree, and copies them into the blocks that the pair kernels read."""

import numpy as np

from libc.math cimport INFINITY, fabs, fabsf, isnan, sqrtf
from libc.string cimport memcpy, memset

from nbfast._kernels.tree.layout cimport (
    BLOCK, BOX_FIELDS, CHEBYSHEV, EUCLIDEAN, HAS_MISSING, HIGH, LOW, Node, left_child, right_child,
    rough_range, to_rough,
)

BLOCK_ROWS = BLOCK
ROUGH_RANGE = rough_range()

include "merging.pxi"
include "ordering.pxi"
include "blocks.pxi"
include "outer_rows.pxi"
