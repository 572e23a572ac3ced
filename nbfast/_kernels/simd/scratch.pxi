cdef enum:
    MOST_PIECES = 32


@cython.final
cdef class Scratch:
    """Owns one call's working memory, in pieces that start on a cache line."""
    cdef void* pieces[MOST_PIECES]
    cdef int n_pieces

    def __dealloc__(self):
        cdef int i
        for i in range(self.n_pieces):
            free(self.pieces[i])

    cdef void* take(self, size_t n_bytes) except NULL:
        assert self.n_pieces < MOST_PIECES
        cdef void* piece = malloc(n_bytes + 63)
        if piece == NULL:
            raise MemoryError(f"could not allocate {n_bytes:,} bytes of working memory")
        self.pieces[self.n_pieces] = piece
        self.n_pieces += 1
        return <void*>((<size_t>piece + 63) & ~<size_t>63)

    cdef void* take_zeros(self, size_t n_bytes) except NULL:
        return memset(self.take(n_bytes), 0, n_bytes)
