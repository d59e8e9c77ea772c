# From Ragged samples to their Sketches (cgbthresh/_types.py), and from several of those to one.

cimport cython
cimport numpy as cnp
from fitting cimport (
    CGB_LEAST_SIZE, CGB_POOLED_ROOM, cgb_merge, cgb_plan, cgb_pooling, cgb_summarised, cgb_take,
    cgb_workspace,
)
from kernels cimport cgb_operand, cgb_room_to_summarise, cgb_source, cgb_summarise
from libc.stdint cimport int64_t, intptr_t
from libc.string cimport memmove

import numpy

from cgbthresh._types import Sketches


@cython.auto_pickle(False)
cdef class Sketching(OnProblems):
    cdef cgb_plan plan
    cdef intptr_t *places  # where each histogram is written, with room for the longest it can be
    cdef double *values
    cdef double *weights
    cdef intptr_t *lengths
    cdef double *steps
    cdef char *are_whole
    cdef char *are_pooled

    def __init__(self, int64_t count, instrument, int64_t size):
        OnProblems.__init__(self, count, instrument)
        require(size >= CGB_LEAST_SIZE, "a sketch is too small")
        self.plan.scale, self.plan.size = self.scale, size

    cdef int64_t room(self, int64_t i) noexcept:
        return 0

    cdef void fill(self, cgb_workspace *work, int64_t i, cgb_summarised *result) noexcept nogil:
        pass

    cdef void estimate(self, cgb_workspace *work, int64_t i) noexcept nogil:
        cdef cgb_summarised found
        found.data.values = self.values + self.places[i]
        found.data.weights = self.weights + self.places[i]
        self.fill(work, i, &found)
        self.lengths[i], self.steps[i] = found.data.length, found.facts.step
        self.are_whole[i], self.are_pooled[i] = found.facts.are_whole, found.facts.is_pooled

    @cython.final
    cdef int64_t close_gaps(self) noexcept:
        cdef int64_t i, end = 0
        for i in range(self.count):
            if end < self.places[i]:
                memmove(self.values + end, self.values + self.places[i], self.lengths[i] * 8)
                memmove(self.weights + end, self.weights + self.places[i], self.lengths[i] * 8)
            end += self.lengths[i]
        return end

    @cython.final
    cdef object sketches(self, double n_read, threads):
        self.places = <intptr_t *> self.result("places", cnp.NPY_INTP)
        self.lengths = <intptr_t *> self.result("lengths", cnp.NPY_INTP)
        self.steps = <double *> self.result("step", cnp.NPY_DOUBLE)
        self.are_whole = <char *> self.result("are_whole", cnp.NPY_BOOL)
        self.are_pooled = <char *> self.result("is_pooled", cnp.NPY_BOOL)
        cdef int64_t i
        cdef cnp.npy_intp room = 0
        for i in range(self.count):
            self.places[i] = room
            room += self.room(i)
        values = cnp.PyArray_EMPTY(1, &room, cnp.NPY_DOUBLE, 0)
        weights = cnp.PyArray_EMPTY(1, &room, cnp.NPY_DOUBLE, 0)
        self.values, self.weights = doubles(values, room), doubles(weights, room)
        results = self.solve(300 + 10 * n_read / max(self.count, 1), threads)

        cdef int64_t end = self.close_gaps()
        if end < room:
            values, weights = values[:end], weights[:end]
        if end < room // 2:  # or they would hold on to all the room
            values, weights = values.copy(), weights.copy()
        del results["places"]
        return Sketches(values, weights, **results)


@cython.auto_pickle(False)
cdef class Summarising(Sketching):
    cdef cgb_operand x, sample_weights
    cdef const intptr_t *offsets

    @cython.final
    cdef cgb_source source(self, int64_t i) noexcept nogil:
        cdef cgb_source source
        source.x, source.part, source.n_parts = &self.x, 0, 1
        source.weights = &self.sample_weights if self.sample_weights.values.data else NULL
        source.start, source.stop = self.offsets[i], self.offsets[i + 1]
        source.low, source.high = self.limit(i, 0), self.limit(i, 1)
        return source

    cdef int64_t room(self, int64_t i) noexcept:
        return cgb_room_to_summarise(self.source(i), self.plan)

    cdef void fill(self, cgb_workspace *work, int64_t i, cgb_summarised *result) noexcept nogil:
        cgb_summarise(work, self.source(i), self.plan, result)


def sketch(samples, instrument, int pooling, int64_t size, threads):
    cdef Summarising job = Summarising(len(samples.offsets) - 1, instrument, size)
    cdef tuple shape = samples.x.values.shape
    describe(&job.x, samples.x, shape)
    describe(&job.sample_weights, samples.weights, shape)
    job.offsets, job.plan.pooling = offsets_of(samples), <cgb_pooling> pooling
    job.shares_out = job.count == 1 and threads != 1
    return job.sketches(job.offsets[job.count] - job.offsets[0], threads)


@cython.auto_pickle(False)
cdef class Merging(Sketching):
    """Its input holds the first part of every problem, then the second, and so on."""

    cdef int64_t n_parts
    cdef double *part_values
    cdef double *part_weights
    cdef const intptr_t *offsets
    cdef const double *part_steps
    cdef const char *parts_are_whole
    cdef const char *parts_are_pooled

    cdef int64_t room(self, int64_t i) noexcept:
        cdef int64_t part, length = 0
        for part in range(self.n_parts):
            length += self.offsets[part * self.count + i + 1] - self.offsets[part * self.count + i]
        return min(length, CGB_POOLED_ROOM * self.plan.size)

    cdef void fill(self, cgb_workspace *work, int64_t i, cgb_summarised *result) noexcept nogil:
        cdef cgb_summarised *parts = <cgb_summarised *> cgb_take(
            work, self.n_parts, sizeof(cgb_summarised)
        )
        cdef double[2] limits = [self.limit(i, 0), self.limit(i, 1)]
        cdef int64_t part, at
        for part in range(self.n_parts):
            at = part * self.count + i
            parts[part].data.values = self.part_values + self.offsets[at]
            parts[part].data.weights = self.part_weights + self.offsets[at]
            parts[part].data.length = self.offsets[at + 1] - self.offsets[at]
            parts[part].facts.step = self.part_steps[at]
            parts[part].facts.are_whole = self.parts_are_whole[at]
            parts[part].facts.is_pooled = self.parts_are_pooled[at]
        cgb_merge(work, parts, self.n_parts, limits, self.plan, result)


def merge_sketches(parts, instrument, int64_t size, threads):
    cdef Merging job = Merging(len(parts[0].lengths), instrument, size)
    joined = Sketches(*map(numpy.concatenate, zip(*parts)))
    cdef int64_t count = len(parts) * job.count, length = len(joined.values)
    starts = starts_of(joined.lengths)
    job.n_parts, job.offsets = len(parts), offsets_into(starts, count, length)
    job.part_values = doubles(joined.values, length)
    job.part_weights = doubles(joined.weights, length)
    job.part_steps = doubles(joined.step, count)
    job.parts_are_whole = flags(joined.are_whole, count)
    job.parts_are_pooled = flags(joined.is_pooled, count)
    return job.sketches(length, threads)
