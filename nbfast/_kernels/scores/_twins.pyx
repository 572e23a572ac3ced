"""Groups of twins: rows that are equal, and not missing, on every column so far."""

import numpy as np

cimport cython
from libc.stdlib cimport free, malloc
from libc.string cimport memcpy, memset

include "../simd/scratch.pxi"

cdef enum:
    ROOMY_TABLE = 1024  # slots; up to here, spare ones cost less than collisions do

cdef struct Value:  # one distinct value in a group
    unsigned long long bits
    long long run  # the last run of one class that held it; that of an earlier group marks a free slot
    int size
    int in_run


@cython.final
cdef class Twins:
    """The groups that hold more than one class, each with its rows sorted by class. Immutable."""
    cdef const int[::1] labels
    cdef Py_ssize_t n_classes
    cdef readonly Py_ssize_t n_groups
    cdef int[::1] rows, starts

    @staticmethod
    def everyone(const int[::1] labels, Py_ssize_t n_classes):
        """Before any column, all rows are twins."""
        cdef Twins twins = Twins.__new__(Twins)
        twins.labels, twins.n_classes, twins.n_groups = labels, n_classes, 1
        twins.rows = np.argsort(labels, kind="stable").astype(np.intc)
        twins.starts = np.array([0, labels.shape[0]], np.intc)
        return twins

    def split(self, const double[::1] column):
        """The groups that remain with one more column."""
        if self.n_groups == 0:
            return self
        cdef Twins twins = Twins.__new__(Twins)
        twins.labels, twins.n_classes = self.labels, self.n_classes
        twins.rows = np.empty(self.starts[self.n_groups], np.intc)
        twins.starts = np.zeros(self.starts[self.n_groups] // 2 + 1, np.intc)
        cdef Splitter splitter = Splitter(self)
        cdef Py_ssize_t group
        with nogil:
            for group in range(self.n_groups):
                if splitter.find_values(&column[0], self.starts[group], self.starts[group + 1]):
                    splitter.add_groups(self.starts[group], self.starts[group + 1], twins)
        return twins

    def pairs(self):
        """For each class, the pairs of one of its rows and a twin of another class."""
        return self.pairs_after(np.zeros((1, self.labels.shape[0])), np.zeros(1, np.intp))[0]

    def pairs_after(self, const double[:, ::1] columns, const Py_ssize_t[::1] candidates):
        """`split(column).pairs()` for each candidate."""
        pairs_array = np.zeros((candidates.shape[0], self.n_classes), np.longlong)
        if self.n_groups == 0:
            return pairs_array
        cdef long long[:, ::1] pairs = pairs_array
        cdef Splitter splitter = Splitter(self)
        cdef Py_ssize_t i, group, start, stop
        with nogil:
            for i in range(candidates.shape[0]):
                for group in range(self.n_groups):
                    start, stop = self.starts[group], self.starts[group + 1]
                    if splitter.find_values(&columns[candidates[i], 0], start, stop):
                        splitter.add_pairs(start, stop, &pairs[i, 0])
        return pairs_array


cdef struct Member:  # of a group
    int row, label
    int slot  # of its value
    int n_before  # rows of its class with that value


@cython.final
cdef class Splitter:
    """Finds a group's distinct values through a hash table, which never needs clearing."""
    cdef Scratch scratch
    cdef Member* members
    cdef Value* values
    cdef long long n_runs

    def __cinit__(self, Twins twins):
        cdef Py_ssize_t i, largest = 0, n_rows = twins.starts[twins.n_groups]
        for i in range(twins.n_groups):
            largest = max(largest, twins.starts[i + 1] - twins.starts[i])
        self.scratch = Scratch()
        self.values = <Value*>self.scratch.take_zeros(sizeof(Value) << hash_bits(largest))
        self.members = <Member*>self.scratch.take(n_rows * sizeof(Member))
        for i in range(n_rows):
            self.members[i] = Member(twins.rows[i], twins.labels[twins.rows[i]], 0, 0)

    cdef bint find_values(self, const double* column, Py_ssize_t start, Py_ssize_t stop) noexcept nogil:
        """Whether two classes share one. Masks stand for the branches that would be mispredicted."""
        cdef Member* member
        cdef Value* value
        cdef Value* values = self.values
        cdef int label = -1, shared = 0, n_bits = hash_bits(stop - start)
        cdef long long run = self.n_runs, earlier = run
        cdef unsigned long long slot, bits = 0
        cdef double number
        cdef Py_ssize_t i
        for i in range(start, stop):
            member = self.members + i
            run, label = run + (member.label != label), member.label
            number = column[member.row] + 0.0  # turns -0.0 into 0.0
            memcpy(&bits, &number, sizeof(double))
            bits = bits if number == number else ~<unsigned long long>i  # a NaN that equals no other
            slot = ((bits ^ (bits >> 32)) * 0x9E3779B97F4A7C15ULL) >> (64 - n_bits)
            while (values[slot].bits ^ bits) & -<unsigned long long>(values[slot].run > earlier):
                slot = (slot + 1) & ((1ULL << n_bits) - 1)
            value = values + slot
            member.slot, member.n_before = <int>slot, value.in_run & -(value.run == run)
            value[0] = Value(bits, run, (value.size & -(value.run > earlier)) + 1, member.n_before + 1)
            shared |= value.size - value.in_run
        self.n_runs = run
        return shared != 0

    cdef void add_pairs(self, Py_ssize_t start, Py_ssize_t stop, long long* pairs) noexcept nogil:
        """A row pairs with all that have its value. The n * n pairs within a class go, as n odd numbers."""
        cdef const Member* member
        cdef Py_ssize_t i
        for i in range(start, stop):
            member = self.members + i
            pairs[member.label] += self.values[member.slot].size - (2 * member.n_before + 1)

    cdef void add_groups(self, Py_ssize_t start, Py_ssize_t stop, Twins twins) noexcept nogil:
        """A value that has its group is marked by a size of 0, and `in_run` then is its next row's place."""
        cdef Value* value
        cdef Py_ssize_t i
        for i in range(start, stop):
            value = self.values + self.members[i].slot
            if value.size > value.in_run:
                value.in_run = twins.starts[twins.n_groups]
                twins.n_groups += 1
                twins.starts[twins.n_groups], value.size = value.in_run + value.size, 0
            if value.size == 0:
                twins.rows[value.in_run] = self.members[i].row
                value.in_run += 1


cdef inline int hash_bits(Py_ssize_t n_rows) noexcept nogil:
    cdef int n_bits = 5
    while 1 << n_bits < max(2 * n_rows, min(16 * n_rows, <Py_ssize_t>ROOMY_TABLE)):
        n_bits += 1
    return n_bits
