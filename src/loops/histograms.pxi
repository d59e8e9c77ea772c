# Steps on a Histogram (cgbthresh/_types.py), in parallel across their rows.

cimport cython
from kernels cimport (
    cgb_coarsen, cgb_condense, cgb_histogram, cgb_partition, cgb_scale, cgb_shows_classes,
    cgb_standardise,
)
from libc.stdint cimport int64_t, intptr_t
from libc.stdlib cimport free, malloc

import numpy

cdef enum:
    TRANSFORM_PART = 1 << 14  # values


@cython.auto_pickle(False)
cdef class OnHistogram(Job):
    cdef double *values
    cdef double *weights
    cdef intptr_t *lengths
    cdef int64_t width

    def __init__(self, data, *others):
        self.arrays = data, others
        self.values, self.weights = doubles(data.values), doubles(data.weights)
        self.lengths, self.width = indices(data.lengths), data.values.shape[1]

    @cython.final
    cdef cgb_histogram row(self, int64_t i) noexcept nogil:
        cdef cgb_histogram data
        data.values, data.weights = self.values + i * self.width, self.weights + i * self.width
        data.length = self.lengths[i]
        return data

    cdef int run_item(self, int64_t i) noexcept nogil:
        return 0

    cdef int run(self, int64_t start, int64_t stop) noexcept nogil:
        cdef int64_t i
        for i in range(start, stop):
            if self.run_item(i):
                return NO_MEMORY
        return 0


@cython.auto_pickle(False)
cdef class Condense(OnHistogram):
    cdef bint weighted

    cdef int run_item(self, int64_t i) noexcept nogil:
        cdef cgb_histogram row = self.row(i)
        self.lengths[i] = cgb_condense(row.values, row.weights, self.width, self.weighted)
        return 0


def condense(data, bint weighted, threads):
    cdef Condense job = Condense(data)
    job.weighted = weighted
    execute(job, len(data.lengths), 10 + 2.0 * job.width, threads)


@cython.auto_pickle(False)
cdef class Standardise(OnHistogram):
    cdef double *summaries

    cdef int run_item(self, int64_t i) noexcept nogil:
        if self.lengths[i] > 1:
            cgb_standardise(self.row(i), self.summaries + 6 * i)
        return 0


def standardise(data, threads):
    summaries = numpy.full((len(data.lengths), 6), numpy.nan)
    cdef Standardise job = Standardise(data, summaries)
    job.summaries = doubles(summaries)
    execute(job, len(summaries), 50 + 3.0 * job.width, threads)
    return summaries


@cython.auto_pickle(False)
cdef class Coarsen(OnHistogram):
    cdef OnHistogram bins
    cdef double *squares
    cdef const intptr_t *n_bins
    cdef const intptr_t *directions

    cdef int run_item(self, int64_t i) noexcept nogil:
        self.bins.lengths[i] = cgb_coarsen(
            self.row(i), <int> self.n_bins[i], <int> self.directions[i], self.bins.row(i),
            self.squares + i * self.bins.width,
        )
        return 0


def coarsen(data, n_bins, directions, bins, squares, threads):
    cdef Coarsen job = Coarsen(data, n_bins, directions, squares)
    job.n_bins, job.directions = indices(n_bins), indices(directions)
    job.bins, job.squares = OnHistogram(bins), doubles(squares)
    execute(job, len(squares), 500 + 3.0 * job.width, threads)


@cython.auto_pickle(False)
cdef class Partition(OnHistogram):
    cdef const double *squares
    cdef const double *least_variances
    cdef intptr_t *starts
    cdef int n_classes

    cdef int run_item(self, int64_t i) noexcept nogil:
        return cgb_partition(
            self.row(i), self.squares + i * self.width if self.squares else NULL, self.n_classes,
            self.least_variances[i] if self.least_variances else 0, self.least_variances != NULL,
            self.starts + i * (self.n_classes - 1),
        )


def partition(data, squares, int n_classes, least_variances, threads):
    starts = numpy.empty((len(data.lengths), n_classes - 1), numpy.intp)
    cdef Partition job = Partition(data, squares, least_variances, starts)
    job.squares, job.least_variances = doubles(squares), doubles(least_variances)
    job.n_classes, job.starts = n_classes, indices(starts)
    execute(job, len(starts), 50 + 15.0 * job.width * (2 if n_classes == 2 else job.width), threads)
    return starts


@cython.auto_pickle(False)
cdef class Transform(OnHistogram):
    cdef cgb_scale scale
    cdef double *log_slopes
    cdef int64_t n_parts

    cdef int run_item(self, int64_t i) noexcept nogil:
        cdef int64_t row = i // self.n_parts, start = i % self.n_parts * TRANSFORM_PART
        cdef int64_t length = min(TRANSFORM_PART, self.lengths[row] - start)
        start += row * self.width
        isa.f64.transform(self.scale, self.values + start, self.log_slopes + start, length)
        return 0


def transform(data, scale, threads):
    log_slopes = numpy.zeros(data.values.shape)
    cdef Transform job = Transform(data, log_slopes)
    job.scale.kind, job.scale.cofactor = scale
    job.log_slopes, job.n_parts = doubles(log_slopes), (job.width - 1) // TRANSFORM_PART + 1
    execute(job, len(log_slopes) * job.n_parts, 50 + 3.0 * job.width / job.n_parts, threads)
    return log_slopes


@cython.auto_pickle(False)
cdef class ShowsClasses(OnHistogram):
    cdef const double *units
    cdef const double *means
    cdef intptr_t *verdicts
    cdef int n_classes

    cdef int run_item(self, int64_t i) noexcept nogil:
        cdef double *scratch = <double *> malloc((self.lengths[i] + 1) * sizeof(double))
        if not scratch:
            return 1
        self.verdicts[i] = cgb_shows_classes(
            self.row(i), self.units[i], self.means + i * self.n_classes, self.n_classes, scratch
        )
        free(scratch)
        return 0


def shows_classes(data, units, means, threads):
    verdicts = numpy.empty(len(means), numpy.intp)
    cdef ShowsClasses job = ShowsClasses(data, units, means, verdicts)
    job.units, job.means, job.verdicts = doubles(units), doubles(means), indices(verdicts)
    job.n_classes = means.shape[1]
    execute(job, len(means), 2000.0 * job.n_classes + 1.5 * job.width, threads)
    return verdicts != 0
