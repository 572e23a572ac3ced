include "wins.pxi"
