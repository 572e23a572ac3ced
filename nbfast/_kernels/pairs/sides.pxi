# Tags that make Cython compile a search once for the nearest row, and once for the farthest.

ctypedef struct Nearest:
    char unused

ctypedef struct Farthest:
    char unused

ctypedef fused Side:
    Nearest
    Farthest
