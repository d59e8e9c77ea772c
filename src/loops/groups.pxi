# Labels as codes, and the samples of each group brought together (src/grouping.h).

cimport cython
cimport numpy as cnp
from cpython.exc cimport PyErr_CheckSignals
from libc.stdint cimport INT32_MAX, int32_t, int64_t, intptr_t

import numpy


cdef extern from "grouping.h" nogil:
    enum:
        CGB_SLOTS_PER_LABEL, CGB_LEAST_SLOTS

    ctypedef struct cgb_codes:
        void *at
        int itemsize

    ctypedef struct cgb_label:
        int64_t first, count

    ctypedef struct cgb_label_table:
        const char *items
        int64_t itemsize
        bint is_boolean
        const char *mask
        cgb_label *labels
        int64_t n_labels, room
        int32_t *slots
        int64_t n_slots

    ctypedef struct cgb_row:
        const char *data
        int64_t length, stride, itemsize

    void cgb_fill_slots(const cgb_label_table *)
    int64_t cgb_number_labels(cgb_label_table *, int64_t, int64_t, cgb_codes)
    void cgb_recode(cgb_codes, int64_t, int64_t, const intptr_t *)
    bint cgb_order_by_code(cgb_codes, int64_t, int64_t, intptr_t *, int64_t, intptr_t *, int64_t)
    bint cgb_take_items(cgb_row, const intptr_t *, int64_t, char *)

cdef enum:
    ITEMS_AT_ONCE = 1 << 18  # between two looks for Ctrl-C
    TABLE_GROWTH = 4


cdef cgb_codes describe_codes(cnp.ndarray codes) except *:
    cdef int dtype = cnp.NPY_INT8 if cnp.PyArray_ITEMSIZE(codes) == 1 else cnp.NPY_INT32
    return cgb_codes(
        table_data(codes, dtype, cnp.PyArray_SIZE(codes)), <int> cnp.PyArray_ITEMSIZE(codes)
    )


@cython.final
@cython.auto_pickle(False)
cdef class Numbering(Job):
    """Its items are the samples, whose codes it changes to those of the sorted labels."""

    cdef cgb_label_table table
    cdef cnp.ndarray codes, labels, slots  # the memory of the fields before and after
    cdef cgb_codes own_codes
    cdef const intptr_t *new_codes

    cdef int make_room(self, int64_t room) except -1:
        cdef cnp.ndarray before = self.labels
        self.table.room = room
        self.table.n_slots = max(CGB_SLOTS_PER_LABEL * room, CGB_LEAST_SLOTS)
        self.labels = zeros(room * (sizeof(cgb_label) // sizeof(int64_t)), cnp.NPY_INT64)
        self.slots = zeros(self.table.n_slots, cnp.NPY_INT32)
        self.table.labels = <cgb_label *> cnp.PyArray_DATA(self.labels)
        self.table.slots = <int32_t *> cnp.PyArray_DATA(self.slots)
        if before is not None:
            self.labels[: len(before)] = before
            self.codes = self.codes.astype(numpy.int32, copy=False)
        self.own_codes = describe_codes(self.codes)
        with nogil:
            cgb_fill_slots(&self.table)
        return 0

    cdef bint number(self, cnp.ndarray values, mask, most) except -1:
        """In the order in which they come. Returns whether there are no more than `most`."""
        cdef int64_t at = 0, stop, size = cnp.PyArray_SIZE(values)
        self.table.items, self.table.mask = cnp.PyArray_BYTES(values), flags(mask, size)
        self.table.itemsize = cnp.PyArray_ITEMSIZE(values)
        self.table.is_boolean = values.descr.kind == b"b"
        self.codes = cnp.PyArray_ZEROS(values.ndim, values.shape, cnp.NPY_INT8, 0)
        self.make_room(2)  # whose codes take no more memory than booleans do
        while at < size:
            stop = min(at + ITEMS_AT_ONCE, size)
            with nogil:
                at = cgb_number_labels(&self.table, at, stop, self.own_codes)
            if self.table.n_labels > most:
                return False
            if at < stop:
                require(TABLE_GROWTH * self.table.room < INT32_MAX, "the labels are too many")
                self.make_room(TABLE_GROWTH * self.table.room)
            PyErr_CheckSignals()
        return True

    cdef int run(self, int64_t start, int64_t stop) noexcept nogil:
        cgb_recode(self.own_codes, start, stop, self.new_codes)
        return 0


def factorize(cnp.ndarray values, mask, most):
    require(values.descr.kind in b"biufmMSU", "labels have no fixed size")
    cdef Numbering job = Numbering()
    values = cnp.PyArray_GETCONTIGUOUS(values)
    mask = mask if mask is None else cnp.PyArray_GETCONTIGUOUS(mask)
    if values.descr.kind == b"f" and cnp.PyArray_ITEMSIZE(values) > <int> sizeof(double):
        most = INT32_MAX  # the padding of a long double can make many items of one value
    if not job.number(values, mask, most):
        return None

    cdef int64_t i, n_found = job.table.n_labels, n_labels = 0
    cdef cnp.ndarray firsts = zeros(n_found, cnp.NPY_INTP)
    cdef intptr_t *first = integers(firsts, n_found)
    for i in range(n_found):
        first[i] = job.table.labels[i].first
    found = cnp.PyArray_Ravel(values, cnp.NPY_CORDER)[firsts]
    order = cnp.PyArray_ArgSort(found, 0, cnp.NPY_QUICKSORT)
    found = found[order]

    # Items of other bytes may be equal, as 0 and -0 are. NaN and NaT sort last, and are missing.
    cdef const char *is_new = NULL
    if values.descr.kind not in b"biuSU":
        found = found + 0 if values.descr.kind == b"f" else found  # which makes 0 of -0
        n_found = numpy.count_nonzero(found == found)
        changes = found[1:] != found[: len(found) - 1]
        is_new = flags(changes, len(changes))
    cdef const intptr_t *ranked = integers(order, job.table.n_labels)
    counts, new_codes = zeros(n_found, cnp.NPY_INTP), zeros(job.table.n_labels + 1, cnp.NPY_INTP)
    cdef intptr_t *count = integers(counts, n_found)
    cdef intptr_t *new_code = integers(new_codes, job.table.n_labels + 1)
    for i in range(job.table.n_labels + 1):
        new_code[i] = -1
    for i in range(n_found):
        if not i or not is_new or is_new[i - 1]:
            first[n_labels] = i
            n_labels += 1
        new_code[ranked[i] + 1] = n_labels - 1
        count[n_labels - 1] += job.table.labels[ranked[i]].count
    if n_labels < job.table.n_labels:
        found, counts = found[firsts[:n_labels]], counts[:n_labels]
    job.new_codes = new_code
    for i in range(job.table.n_labels):
        if new_code[i + 1] != i:  # unless the labels came in order
            execute(job, cnp.PyArray_SIZE(values), 1, 1)
            break
    return found, counts, job.codes


@cython.auto_pickle(False)
cdef class OrderByCode(Job):
    cdef cgb_codes codes
    cdef intptr_t *next
    cdef intptr_t *order
    cdef int64_t n_groups, length

    cdef int run(self, int64_t start, int64_t stop) noexcept nogil:
        return INVALID * cgb_order_by_code(
            self.codes, start, stop, self.next, self.n_groups, self.order, self.length
        )


def order_by_code(codes, offsets):
    cdef OrderByCode job = OrderByCode()
    job.n_groups, job.length = len(offsets) - 1, offsets[len(offsets) - 1]
    if codes.itemsize != 1:
        codes = codes.astype(numpy.int32, copy=False)
    codes, places = numpy.require(codes, requirements=["C", "A"]), offsets.copy()
    order = zeros(job.length, cnp.NPY_INTP)
    job.codes, job.order = describe_codes(codes), integers(order, job.length)
    job.next = offsets_into(places, job.n_groups, job.length)
    require(not execute(job, codes.size, 5, 1), "a group has more samples than its size")
    return order


@cython.auto_pickle(False)
cdef class TakeRuns(Job):
    """Its items are those of the result, so that a long run is shared out too."""

    cdef cgb_row first_row
    cdef int64_t row_stride, n_runs
    cdef const intptr_t *order
    cdef const intptr_t *rows
    cdef const intptr_t *starts
    cdef const intptr_t *offsets
    cdef char *result

    @cython.final
    cdef bint goes_on(self, int64_t run) noexcept nogil:
        """Whether the next run continues this one, so that their loads can overlap."""
        cdef int64_t end = self.starts[run] + self.offsets[run + 1] - self.offsets[run]
        return self.rows[run + 1] == self.rows[run] and self.starts[run + 1] == end

    cdef int run(self, int64_t start, int64_t stop) noexcept nogil:
        cdef cgb_row row = self.first_row
        cdef const intptr_t *positions
        cdef int64_t end, run = 0, count = self.n_runs
        while count > 1:  # the last run that begins by `start`
            run += count // 2 * (self.offsets[run + count // 2] <= start)
            count -= count // 2
        while start < stop:
            row.data = self.first_row.data + self.rows[run] * self.row_stride
            positions = self.order + self.starts[run] + (start - self.offsets[run])
            while self.offsets[run + 1] < stop and self.goes_on(run):
                run += 1
            end = min(self.offsets[run + 1], stop)
            if cgb_take_items(row, positions, end - start, self.result + start * row.itemsize):
                return INVALID
            start, run = end, run + 1
        return 0


def take_runs(cnp.ndarray table, rows, order, starts, offsets, threads):
    cdef TakeRuns job = TakeRuns()
    require(table.ndim == 2 and table.dtype.kind in "biuf", "a table holds no real numbers")
    cdef int64_t run, size = offsets[len(rows)], length = len(order)
    job.first_row = cgb_row(
        cnp.PyArray_BYTES(table), table.shape[1], table.strides[1], cnp.PyArray_ITEMSIZE(table)
    )
    job.row_stride, job.n_runs = table.strides[0], len(rows)
    job.order, job.rows = integers(order, length), indices(rows, job.n_runs, table.shape[0])
    job.starts = indices(starts, job.n_runs, length + 1)
    job.offsets = offsets_into(offsets, job.n_runs, size)
    cdef bint fits = job.offsets[0] == 0
    for run in range(job.n_runs):
        fits &= job.starts[run] + job.offsets[run + 1] - job.offsets[run] <= length
    require(fits, "a run lies outside its order")
    cdef cnp.ndarray result = numpy.empty(size, table.dtype)
    job.result = cnp.PyArray_BYTES(result)
    require(not execute(job, size, 3, threads), "an index lies outside its table")
    return result
