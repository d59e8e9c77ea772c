# From Ragged samples to their Sketches (cgbthresh/_types.py).

cimport cython
cimport numpy as cnp
from fitting cimport CGB_LEAST_SIZE, CGB_POOLED_ROOM, cgb_facts, cgb_histogram, cgb_workspace
from kernels cimport cgb_operand, cgb_sketch, cgb_source, cgb_source_length
from libc.stdint cimport int64_t, intptr_t
from libc.string cimport memmove

import numpy

from cgbthresh._types import Sketches


@cython.auto_pickle(False)
cdef class Sketching(OnProblems):
    cdef cgb_operand x, sample_weights
    cdef const intptr_t *problems  # the fields of the Parts, or NULL
    cdef const intptr_t *numbers
    cdef const intptr_t *counts
    cdef const intptr_t *sizes
    cdef const intptr_t *offsets
    cdef intptr_t *places  # where each histogram is written, with room for the longest it can be
    cdef int64_t n_read
    cdef double *values
    cdef double *weights
    cdef intptr_t *lengths
    cdef double *n_samples
    cdef double *steps
    cdef char *are_whole
    cdef char *have_fractions
    cdef char *are_pooled

    @cython.final
    cdef int64_t size(self, int64_t i) noexcept nogil:
        return self.sizes[i] if self.sizes else 0

    @cython.final
    cdef cgb_source source(self, int64_t i) noexcept nogil:
        cdef cgb_source source
        source.part, source.n_parts = 0, 1
        if self.problems:
            source.part, source.n_parts, i = self.numbers[i], self.counts[i], self.problems[i]
        source.x = &self.x
        source.weights = &self.sample_weights if self.sample_weights.values.data else NULL
        source.start, source.stop = self.offsets[i], self.offsets[i + 1]
        source.low, source.high = self.limit(i, 0), self.limit(i, 1)
        return source

    cdef void estimate(self, cgb_workspace *work, int64_t i) noexcept nogil:
        cdef cgb_histogram data
        cdef cgb_facts facts
        data.values, data.weights = self.values + self.places[i], self.weights + self.places[i]
        self.lengths[i] = cgb_sketch(work, self.source(i), self.scale, self.size(i), data, &facts)
        self.n_samples[i], self.steps[i] = facts.n_samples, facts.step
        self.are_whole[i], self.have_fractions[i] = facts.are_whole, facts.has_fractions
        self.are_pooled[i] = facts.is_pooled

    cdef int divide(self, parts) except -1:
        """Makes the parts its items, in place of the problems."""
        cdef int64_t i, count = len(parts.problem)
        self.problems = indices(parts.problem, count, self.count)
        self.numbers, self.counts = integers(parts.number, count), integers(parts.out_of, count)
        self.sizes, self.count = integers(parts.size, count), count
        for i in range(count):
            require(0 <= self.numbers[i] < self.counts[i], "a part is not among its problem's")
            require(not self.sizes[i] or self.sizes[i] >= CGB_LEAST_SIZE, "a sketch is too small")
        return 0

    cdef int64_t make_room(self) except -1:
        cdef int64_t i, length, room = 0
        for i in range(self.count):
            length = cgb_source_length(self.source(i))
            self.places[i], self.n_read = room, self.n_read + length
            room += min(length, CGB_POOLED_ROOM * self.size(i)) if self.size(i) else length
        return room

    cdef int64_t close_gaps(self) noexcept:
        cdef int64_t i, end = 0
        for i in range(self.count):
            if end < self.places[i]:
                memmove(self.values + end, self.values + self.places[i], self.lengths[i] * 8)
                memmove(self.weights + end, self.weights + self.places[i], self.lengths[i] * 8)
            end += self.lengths[i]
        return end


def sketch(samples, instrument, parts, threads):
    cdef Sketching job = Sketching(len(samples.offsets) - 1, instrument)
    cdef tuple shape = samples.x.values.shape
    describe(&job.x, samples.x, shape)
    describe(&job.sample_weights, samples.weights, shape)
    job.offsets = offsets_of(samples)
    if parts is not None:
        job.divide(parts)
    job.places = <intptr_t *> job.result("places", cnp.NPY_INTP)
    job.lengths = <intptr_t *> job.result("lengths", cnp.NPY_INTP)
    job.n_samples = <double *> job.result("n_samples", cnp.NPY_DOUBLE)
    job.steps = <double *> job.result("step", cnp.NPY_DOUBLE)
    job.are_whole = <char *> job.result("are_whole", cnp.NPY_BOOL)
    job.have_fractions = <char *> job.result("has_fractions", cnp.NPY_BOOL)
    job.are_pooled = <char *> job.result("is_pooled", cnp.NPY_BOOL)
    cdef int64_t room = job.make_room()
    values, weights = numpy.empty(room), numpy.empty(room)
    job.values, job.weights = doubles(values, room), doubles(weights, room)
    results = job.solve(300 + 10.0 * job.n_read / max(job.count, 1), threads)

    cdef int64_t end = job.close_gaps()
    values, weights = values[:end], weights[:end]
    if end < room // 2:  # or they would hold on to all the room
        values, weights = values.copy(), weights.copy()
    del results["places"]
    return Sketches(values, weights, **results)
