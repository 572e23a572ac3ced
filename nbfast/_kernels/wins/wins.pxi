# Each `_wins_*.pyx` compiles these for one instruction set. The counts are [candidate][class][row].
# A row's score for a class is that class's share of its votes or, with no votes, of all rows.

include "../simd/lanes.pxi"
include "sorting.pxi"
