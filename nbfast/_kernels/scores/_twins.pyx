"""Groups of twins: rows that are equal, and not missing, on every column so far."""

import numpy as np

cimport cython
from libc.math cimport isnan
from libc.string cimport memcpy, memset

cdef enum:
    ROOMY_TABLE = 2048  # slots; up to here, clearing spare ones costs less than collisions do

cdef struct Value:  # one distinct value in the group being split
    unsigned long long bits
    int size
    int first_label
    int last_label
    int place  # where its next row goes, or -1 where its rows are dropped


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
        cdef Splitter splitter = Splitter(self)
        with nogil:
            splitter.split(&column[0])
        return splitter.result

    def pairs(self):
        """For each class, the pairs of one of its rows and a twin of another class."""
        cdef long long[::1] pairs = np.zeros(self.n_classes, np.longlong)
        self.count_pairs(&pairs[0])
        return pairs.base

    def pairs_after(self, const double[:, ::1] columns, const Py_ssize_t[::1] candidates):
        """`split(column).pairs()` for each candidate."""
        pairs_array = np.zeros((candidates.shape[0], self.n_classes), np.longlong)
        if self.n_groups == 0:
            return pairs_array
        cdef long long[:, ::1] pairs = pairs_array
        cdef Splitter splitter = Splitter(self)
        cdef Py_ssize_t i
        with nogil:
            for i in range(candidates.shape[0]):
                splitter.split(&columns[candidates[i], 0])
                splitter.result.count_pairs(&pairs[i, 0])
        return pairs_array

    cdef void count_pairs(self, long long* pairs) noexcept nogil:
        cdef Py_ssize_t group, i, run_start, size
        cdef int label
        for group in range(self.n_groups):
            size = self.starts[group + 1] - self.starts[group]
            run_start = self.starts[group]
            for i in range(self.starts[group] + 1, self.starts[group + 1] + 1):
                label = self.labels[self.rows[run_start]]
                if i == self.starts[group + 1] or self.labels[self.rows[i]] != label:
                    pairs[label] += <long long>(i - run_start) * (size - (i - run_start))
                    run_start = i


@cython.final
cdef class Splitter:
    """Splits each group by a column's values, through a hash table, into a result that it reuses."""
    cdef Twins source, result
    cdef int[::1] table  # hash slot -> 1 + index into `values`, or 0
    cdef int[::1] value_of  # by place in the group; -1 for a missing value
    cdef unsigned char[::1] value_bytes

    def __cinit__(self, Twins source):
        cdef Py_ssize_t n_rows = source.starts[source.n_groups]
        self.source = source
        self.result = Twins.__new__(Twins)
        self.result.labels, self.result.n_classes = source.labels, source.n_classes
        self.result.rows = np.empty(n_rows, np.intc)
        self.result.starts = np.zeros(n_rows // 2 + 1, np.intc)
        self.table = np.empty(max(4 * n_rows, 2 * ROOMY_TABLE), np.intc)
        self.value_of = np.empty(n_rows, np.intc)
        self.value_bytes = np.empty(n_rows * sizeof(Value), np.uint8)

    cdef void split(self, const double* column) noexcept nogil:
        cdef Py_ssize_t group, start
        self.result.n_groups = 0
        for group in range(self.source.n_groups):
            start = self.source.starts[group]
            self.split_group(column, &self.source.rows[start], self.source.starts[group + 1] - start)

    cdef void split_group(self, const double* column, const int* rows, Py_ssize_t n_rows) noexcept nogil:
        cdef Value* values = <Value*>&self.value_bytes[0]
        cdef Value* value
        cdef Py_ssize_t i, n_values = self.find_values(column, rows, n_rows, values)
        cdef int end = self.result.starts[self.result.n_groups]
        if n_values == n_rows:
            return
        for i in range(n_values):
            if values[i].first_label != values[i].last_label:
                values[i].place = end
                end += values[i].size
                self.result.n_groups += 1
                self.result.starts[self.result.n_groups] = end
        for i in range(n_rows):
            if self.value_of[i] >= 0:
                value = values + self.value_of[i]
                if value.place >= 0:
                    self.result.rows[value.place] = rows[i]
                    value.place += 1

    cdef Py_ssize_t find_values(
        self, const double* column, const int* rows, Py_ssize_t n_rows, Value* values
    ) noexcept nogil:
        cdef int* table = &self.table[0]
        cdef int hash_bits = 2, label
        cdef Py_ssize_t i, slot, n_values = 0
        cdef unsigned long long bits = 0
        cdef double number
        while 1 << hash_bits < max(2 * n_rows, min(16 * n_rows, <Py_ssize_t>ROOMY_TABLE)):
            hash_bits += 1
        memset(table, 0, sizeof(int) << hash_bits)
        for i in range(n_rows):
            number = column[rows[i]] + 0.0  # turns -0.0 into 0.0
            if isnan(number):
                self.value_of[i] = -1
                continue
            memcpy(&bits, &number, sizeof(double))
            slot = ((bits ^ (bits >> 32)) * 0x9E3779B97F4A7C15ULL) >> (64 - hash_bits)
            while table[slot] and values[table[slot] - 1].bits != bits:
                slot = (slot + 1) & ((1 << hash_bits) - 1)
            label = self.source.labels[rows[i]]
            if not table[slot]:
                values[n_values] = Value(bits, 0, label, label, -1)
                n_values += 1
                table[slot] = <int>n_values
            self.value_of[i] = table[slot] - 1
            values[table[slot] - 1].size += 1
            values[table[slot] - 1].last_label = label
        return n_values
