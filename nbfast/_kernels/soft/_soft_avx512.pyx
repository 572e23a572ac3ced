include "soft.pxi"
