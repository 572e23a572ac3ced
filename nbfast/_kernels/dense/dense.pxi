# The dense kernels. Each `_dense_*.pyx` compiles them for one instruction set.
# The rows are sorted by class. Sixteen of them, a *block*, are the queries, one a lane. Their sums to all
# rows on the *shared* columns are taken once, and each *candidate* then adds its column or takes it out.

cimport cython
from libc.math cimport INFINITY, NAN, sqrt
from libc.stdlib cimport free, malloc
from libc.string cimport memset

from nbfast._kernels.pairs.rule cimport Rule, limit_of, needs_near, read_rule
from nbfast._kernels.tree.layout cimport EUCLIDEAN, MANHATTAN, roundoff, to_rough

include "../simd/lanes.pxi"
include "../simd/scratch.pxi"
include "../pairs/metric.pxi"
include "../pairs/bounds.pxi"
include "../pairs/exact.pxi"
include "job.pxi"
include "settling.pxi"
include "counting.pxi"
