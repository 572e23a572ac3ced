include "dense.pxi"
