# Each `_wins_*.pyx` compiles these for one instruction set. The counts are [candidate][class][row].
# A row's score for a class is that class's share of its votes or, with no votes, of all rows.

cimport cython
from libc.stdlib cimport free, malloc
from libc.string cimport memset

include "../simd/lanes.pxi"
include "../simd/scratch.pxi"
include "comparing.pxi"
include "sorting.pxi"
