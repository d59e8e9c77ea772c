# Steps on a Histogram (cgbthresh/_types.py), in parallel across their rows.

cimport cython
from kernels cimport (
    CGB_MIXTURE_SCRATCH, cgb_constraints, cgb_maximise, cgb_coarsen, cgb_condense, cgb_partition,
    cgb_histogram, cgb_standardise,
)
from libc.stdint cimport int64_t, intptr_t
from libc.stdlib cimport free, malloc

import numpy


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
            cgb_standardise(self.row(i), self.summaries + 5 * i)
        return 0


def standardise(data, threads):
    summaries = numpy.full((len(data.lengths), 5), numpy.nan)
    cdef Standardise job = Standardise(data, summaries)
    job.summaries = doubles(summaries)
    execute(job, len(summaries), 50 + 3.0 * job.width, threads)
    return summaries


@cython.auto_pickle(False)
cdef class Coarsen(OnHistogram):
    cdef OnHistogram bins
    cdef double *squares

    cdef int run_item(self, int64_t i) noexcept nogil:
        self.bins.lengths[i] = cgb_coarsen(
            self.row(i), <int> self.bins.width, self.bins.row(i),
            self.squares + i * self.bins.width,
        )
        return 0


def coarsen(data, bins, squares, threads):
    cdef Coarsen job = Coarsen(data, squares)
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


cdef double pass_ns(int n_classes, double n_points) noexcept:
    return n_classes * (n_points + 30) * (3 + n_classes / 2.0)


@cython.auto_pickle(False)
cdef class MixtureSums(OnHistogram):
    cdef const intptr_t *rows
    cdef const double *models
    cdef double *sums
    cdef int n_classes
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
            part, self.n_classes, self.models + model * 3 * self.n_classes, scratch,
            self.sums + i * self.size,
        )
        free(scratch)
        return 0


def mixture_sums(data, rows, models, threads):
    cdef int n_classes = models.shape[2]
    cdef double whole_ns = pass_ns(n_classes, data.values.shape[1])
    sums = numpy.zeros(
        (len(rows), min(<int64_t> (whole_ns / 1e5) + 1, 256), 1 + 5 * n_classes + 9 * n_classes**2)
    )
    cdef MixtureSums job = MixtureSums(data, rows, models, sums)
    job.rows, job.models, job.sums = indices(rows), doubles(models), doubles(sums)
    job.n_classes, job.n_parts, job.size = n_classes, sums.shape[1], sums.shape[2]
    execute(job, len(rows) * job.n_parts, whole_ns / job.n_parts, threads)
    return sums.sum(axis=1)


@cython.auto_pickle(False)
cdef class Maximise(OnHistogram):
    cdef cgb_constraints settings
    cdef const intptr_t *rows
    cdef const double *floors
    cdef const double *least_weights
    cdef double *models
    cdef double *outcomes
    cdef double *information

    cdef int run_item(self, int64_t i) noexcept nogil:
        cdef cgb_constraints settings = self.settings
        cdef int size = 3 * settings.n_classes
        settings.floor, settings.least_weight = self.floors[i], self.least_weights[i]
        return cgb_maximise(
            isa.f64.mixture_sums, self.row(self.rows[i]), &settings, self.models + i * size,
            self.outcomes + 2 * i, self.information + i * size * size,
        )


def maximise(data, rows, models, constraints, threads):
    cdef int n_classes = models.shape[2]
    outcomes = numpy.empty((len(rows), 2))
    information = numpy.empty((len(rows), 3 * n_classes, 3 * n_classes))
    cdef Maximise job = Maximise(data, rows, models, constraints, outcomes, information)
    job.settings.n_classes, job.settings.equal_sigma = n_classes, constraints.equal_sigma
    job.settings.most_steps = constraints.most_steps
    job.rows, job.models = indices(rows), doubles(models)
    job.floors, job.least_weights = doubles(constraints.floor), doubles(constraints.least_weight)
    job.outcomes, job.information = doubles(outcomes), doubles(information)
    execute(job, len(rows), 10 * pass_ns(n_classes, data.lengths.max(initial=0)), threads)
    return outcomes[:, 0], outcomes[:, 1] != 0, information
