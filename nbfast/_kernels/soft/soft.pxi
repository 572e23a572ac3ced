# The soft method's kernels. Each `_soft_*.pyx` compiles them for one instruction set.
# A *panel* is sixteen rows, laid out as [column][lane]. A call takes a range of panels as its queries, and
# writes only their results, so nothing depends on how the range is split among threads.

cimport cython
from libc.math cimport INFINITY, sqrt
from libc.stdlib cimport free, malloc
from libc.string cimport memset

include "../simd/lanes.pxi"
include "../simd/scratch.pxi"
include "standardising.pxi"
include "block.pxi"
include "votes.pxi"
include "gaussian.pxi"
include "gradient.pxi"
include "sparse.pxi"
include "similarity.pxi"
include "equations.pxi"
include "linear.pxi"
