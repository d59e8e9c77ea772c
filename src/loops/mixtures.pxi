# The likelihood of mixtures, in parallel across the models or within a large histogram.

cimport cython
from kernels cimport (
    CGB_MIXTURE_SCRATCH, cgb_constraints, cgb_histogram, cgb_maximise, cgb_ranges, cgb_sample,
    cgb_search_pair,
)
from libc.stdint cimport int64_t, intptr_t
from libc.stdlib cimport free, malloc

import numpy

cdef enum:
    RANGE_COST = 4  # in points


cdef double pass_ns(int n_classes, data, ranges) except -1:
    cdef double size = data.lengths.max(initial=0)
    if ranges is not None:
        size += RANGE_COST * ranges.lengths.max(initial=0)
    return n_classes * (size + 30) * (3 + n_classes / 2.0)


@cython.auto_pickle(False)
cdef class OnMixtures(OnHistogram):
    """Models, each with a row of the histogram and of the ranges."""

    cdef const double *lowers
    cdef const double *uppers
    cdef const double *range_weights
    cdef const intptr_t *range_lengths
    cdef const intptr_t *rows
    cdef double *models
    cdef int64_t range_width
    cdef int n_classes

    def __init__(self, data, ranges, rows, models, *others):
        OnHistogram.__init__(self, data, ranges, rows, models, others)
        self.rows, self.models, self.n_classes = indices(rows), doubles(models), models.shape[2]
        if ranges is not None:
            self.lowers, self.uppers = doubles(ranges.lower), doubles(ranges.upper)
            self.range_weights = doubles(ranges.weights)
            self.range_lengths, self.range_width = indices(ranges.lengths), ranges.lower.shape[1]

    @cython.final
    cdef cgb_ranges ranges(self, int64_t i, int64_t part, int64_t n_parts) noexcept nogil:
        cdef cgb_ranges ranges
        cdef int64_t length, start
        ranges.lower, ranges.upper, ranges.weights, ranges.length = NULL, NULL, NULL, 0
        if self.range_lengths:
            length = self.range_lengths[i] // n_parts + 1
            start = min(part * length, self.range_lengths[i])
            ranges.length = min(length, self.range_lengths[i] - start)
            start += i * self.range_width
            ranges.lower, ranges.upper = self.lowers + start, self.uppers + start
            ranges.weights = self.range_weights + start
        return ranges


@cython.auto_pickle(False)
cdef class MixtureSums(OnMixtures):
    cdef double *sums
    cdef int64_t n_parts, size

    cdef int run_item(self, int64_t i) noexcept nogil:
        cdef int64_t model = i // self.n_parts
        cdef cgb_histogram part = self.row(self.rows[model])
        cdef int64_t length = part.length // self.n_parts + 1
        cdef int64_t start = min(i % self.n_parts * length, part.length)
        cdef double *scratch = <double *> malloc(
            self.n_classes * CGB_MIXTURE_SCRATCH * sizeof(double)
        )
        if not scratch:
            return 1
        part.values, part.weights = part.values + start, part.weights + start
        part.length = min(length, part.length - start)
        isa.f64.mixture_sums(
            part, self.ranges(self.rows[model], i % self.n_parts, self.n_parts), self.n_classes,
            self.models + model * 3 * self.n_classes, scratch, self.sums + i * self.size,
        )
        free(scratch)
        return 0


def mixture_sums(data, ranges, rows, models, threads):
    cdef int n_classes = models.shape[2]
    cdef double whole_ns = pass_ns(n_classes, data, ranges)
    sums = numpy.zeros(
        (len(rows), min(<int64_t> (whole_ns / 1e5) + 1, 256), 1 + 5 * n_classes + 9 * n_classes**2)
    )
    cdef MixtureSums job = MixtureSums(data, ranges, rows, models, sums)
    job.sums, job.n_parts, job.size = doubles(sums), sums.shape[1], sums.shape[2]
    execute(job, len(rows) * job.n_parts, whole_ns / job.n_parts, threads)
    return sums.sum(axis=1)


@cython.auto_pickle(False)
cdef class Maximise(OnMixtures):
    cdef cgb_constraints settings
    cdef const double *floors
    cdef const double *least_weights
    cdef double *outcomes
    cdef double *information

    cdef int run_item(self, int64_t i) noexcept nogil:
        cdef cgb_constraints settings = self.settings
        cdef int size = 3 * settings.n_classes
        settings.floor, settings.least_weight = self.floors[i], self.least_weights[i]
        return cgb_maximise(
            isa.f64.mixture_sums, self.row(self.rows[i]), self.ranges(self.rows[i], 0, 1),
            &settings, self.models + i * size, self.outcomes + 2 * i,
            self.information + i * size * size,
        )


def maximise(data, ranges, rows, models, constraints, threads):
    cdef int n_classes = models.shape[2]
    outcomes = numpy.empty((len(rows), 2))
    information = numpy.empty((len(rows), 3 * n_classes, 3 * n_classes))
    cdef Maximise job = Maximise(data, ranges, rows, models, constraints, outcomes, information)
    job.settings.n_classes, job.settings.equal_sigma = n_classes, constraints.equal_sigma
    job.settings.most_steps, job.settings.rounding = constraints.most_steps, constraints.rounding
    job.floors, job.least_weights = doubles(constraints.floor), doubles(constraints.least_weight)
    job.outcomes, job.information = doubles(outcomes), doubles(information)
    execute(job, len(rows), 10 * pass_ns(n_classes, data, ranges), threads)
    return outcomes[:, 0], outcomes[:, 1] != 0, information


@cython.auto_pickle(False)
cdef class SearchPairs(OnHistogram):
    cdef const cgb_sample *samples
    cdef bint equal_sigma
    cdef double *models
    cdef double *outcomes
    cdef double *information

    cdef int run_item(self, int64_t i) noexcept nogil:
        return cgb_search_pair(
            isa.f64.mixture_sums, self.row(i), self.samples + i, self.equal_sigma,
            self.models + 6 * i, self.outcomes + 2 * i, self.information + 36 * i,
        )


def search_pairs(data, samples, bint equal_sigma, threads):
    count = len(samples)
    models, information = numpy.empty((count, 3, 2)), numpy.empty((count, 6, 6))
    outcomes = numpy.empty((count, 2))
    cdef SearchPairs job = SearchPairs(data, samples, models, outcomes, information)
    job.samples, job.equal_sigma = <const cgb_sample *> doubles(samples), equal_sigma
    job.models, job.outcomes = doubles(models), doubles(outcomes)
    job.information = doubles(information)
    execute(job, count, 20_000 + 20.0 * job.width, threads)
    return models, outcomes[:, 0], outcomes[:, 1] != 0, information
