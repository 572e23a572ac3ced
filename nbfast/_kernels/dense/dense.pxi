# The dense kernels. Each `_dense_*.pyx` compiles them for one instruction set.
# The rows are sorted by class. A *query's* sums to all rows on the *shared* columns are taken once. Sixteen
# *candidates*, one a lane, form a *panel*; each adds its column to those sums, or takes it out.

import numpy as np

cimport cython
from libc.math cimport INFINITY, NAN, fabs, floor, nextafterf, sqrt
from libc.stdlib cimport free, malloc
from libc.string cimport memcpy, memset

from nbfast._kernels.pairs.rule cimport Rule, limit_of, needs_near, read_rule
from nbfast._kernels.tree.layout cimport EUCLIDEAN, MANHATTAN, rough_range, roundoff

include "../simd/lanes.pxi"
include "../simd/scratch.pxi"
include "../pairs/metric.pxi"
include "../pairs/sides.pxi"
include "../pairs/bounds.pxi"
include "job.pxi"
include "sums.pxi"
include "panels.pxi"
include "lists.pxi"
include "extremes.pxi"
include "limits.pxi"
include "settling.pxi"
include "counting.pxi"
include "comparing.pxi"
include "sorting.pxi"
include "ranking.pxi"
include "counter.pxi"
