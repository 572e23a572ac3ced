"""Asks the processor what it can run. A module of its own: importing one that it cannot run is a crash."""

cdef extern from "cpu.h":
    int vector_level()


def supported_isas():
    return ("baseline", "avx2", "avx512")[:vector_level() + 1]
