include "pairs.pxi"
