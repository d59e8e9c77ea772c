# Passes over Ragged samples (cgbthresh/_types.py) that need no sort.
# Large problems are cut into parts by their size alone, so threads cannot change a result.

cimport cython
cimport numpy as cnp
from fitting cimport cgb_edges, cgb_middles
from kernels cimport (
    CGB_MOMENTS_TILE, cgb_bin_centres, cgb_count, cgb_extent, cgb_labelled, cgb_operand,
)
from libc.stdint cimport int64_t, intptr_t

import math

import numpy

cdef enum:
    PART_ELEMENTS = 1 << 17
    MOST_PARTIAL_RESULTS = 1 << 18
    MOST_CODES_TO_CONVERT = 1 << 19


cdef int64_t count_parts(int64_t elements, int64_t results_each) noexcept:
    return max(1, min(elements // PART_ELEMENTS, MOST_PARTIAL_RESULTS // max(1, results_each)))


cdef const intptr_t *offsets_of(samples) except? NULL:
    return offsets_into(samples.offsets, len(samples.offsets) - 1, samples.x.values.size)


cdef int64_t mean_length(const intptr_t *offsets, int64_t count) noexcept:
    return (offsets[count] - offsets[0]) // max(count, 1)


@cython.final
@cython.auto_pickle(False)
cdef class LabelledSamples:
    """Laid out for a pass that gives so many results for each class of each problem."""

    cdef cgb_labelled data
    cdef bint across
    cdef int64_t padded, n_items  # the problems up to a multiple of 8, and the parts of all
    cdef double item_size  # in samples
    cdef object kept  # arrays that `data` points into

    def __init__(self, samples, int n_classes, instrument, int n_results):
        x, weights, codes = samples.x, samples.weights, samples.codes
        self.data.offsets = offsets_of(samples)
        cdef tuple shape = x.values.shape
        cdef int64_t n_problems = len(samples.offsets) - 1, width = 1
        cdef int64_t n_samples = mean_length(self.data.offsets, n_problems)
        cdef int n_batch = samples.n_batch
        axes = None
        cdef bint shares = n_batch > 0 and n_problems >= 8 and not any(codes.strides[:n_batch])
        self.across = shares and (
            n_classes > 2
            or n_samples < 256
            or abs(x.values.strides[n_batch - 1]) < abs(x.values.strides[len(shape) - 1])
        )
        if self.across:
            n_each = math.prod(shape[n_batch:])
            is_batch = self.data.offsets[1] - self.data.offsets[0] == n_each
            is_batch &= n_problems * n_each == x.values.size
            require(is_batch, "the problems are not a batch")
            axes = [*range(n_batch, len(shape)), *range(n_batch)]
            width = min(n_problems, CGB_MOMENTS_TILE)
            describe(&self.data.codes, codes[(0,) * n_batch + (...,)], shape[n_batch:])
        else:
            if shares and n_samples <= MOST_CODES_TO_CONVERT:  # once, not for each problem
                codes = codes[(0,) * n_batch + (...,)].astype(numpy.float64, order="C")
            describe(&self.data.codes, codes, shape)
        describe(&self.data.x, x, shape, axes)
        describe(&self.data.weights, weights, shape, axes)
        self.data.n_problems, self.data.n_classes = n_problems, n_classes
        self.data.n_parts = count_parts(n_samples * width, n_results * n_classes * (n_problems + 7))
        self.n_items = (n_problems + width - 1) // width * self.data.n_parts
        self.item_size = <double> n_samples * width / self.data.n_parts
        self.padded, limits = (n_problems + 7) // 8 * 8, None
        if instrument is not None:
            limits = numpy.zeros((2, self.padded))
            limits[:, :n_problems] = instrument.low, instrument.high
            self.data.low = doubles(limits[0], self.padded)
            self.data.high = doubles(limits[1], self.padded)
            self.data.scale.kind, self.data.scale.cofactor = instrument.scale
        self.kept = codes, limits


@cython.auto_pickle(False)
cdef class Moments(Job):
    cdef LabelledSamples samples

    cdef int run(self, int64_t start, int64_t stop) noexcept nogil:
        cdef int64_t item
        for item in range(start, stop):
            if self.samples.across:
                isa.f64.moments_across_problems(&self.samples.data, item)
            elif isa.f64.moments_along_samples(&self.samples.data, item):
                return NO_MEMORY
        return 0


def class_moments(samples, int n_classes, instrument, threads):
    cdef Moments job = Moments()
    cdef LabelledSamples own = LabelledSamples(samples, n_classes, instrument, 5)
    cdef cnp.npy_intp[4] shape = [
        own.data.n_parts, n_classes, 5 if instrument is None else 8, own.padded
    ]
    moments = cnp.PyArray_EMPTY(4, shape, cnp.NPY_DOUBLE, 0)
    job.samples, own.data.moments = own, doubles(moments, moments.size)
    sample_ns = 1.5 if own.across else 1.5 * min(n_classes, 256)
    execute(job, own.n_items, 100 + sample_ns * own.item_size, threads)
    return merged_parts(moments, own.data.n_problems)


cdef object merged_parts(cnp.ndarray moments, int64_t n_problems):
    """In pairs, from the shape (parts, classes, fields, padded problems). It overwrites them."""
    cdef int64_t n_parts = len(moments), n_classes = moments.shape[1], padded = moments.shape[3]
    cdef int n_fields = moments.shape[2]
    cdef int64_t part, c, apart = 1, size = n_fields * padded
    cdef double *first = doubles(moments, moments.size)
    with nogil:
        while apart < n_parts:
            part = 0
            while part + apart < n_parts:
                for c in range(part * n_classes, (part + 1) * n_classes):
                    isa.f64.merge_moments(
                        first + c * size, first + (c + apart * n_classes) * size, n_fields, padded
                    )
                part += 2 * apart
            apart *= 2
    return moments[0, ..., :n_problems].T


def merge_sums(parts):
    n_problems, n_fields, n_classes = parts[0].shape
    require(n_fields >= 5, "the sums lack a field")
    moments = numpy.zeros((len(parts), n_classes, n_fields, (n_problems + 7) // 8 * 8))
    moments[..., :n_problems] = [part.T for part in parts]
    return merged_parts(moments, n_problems)


@cython.auto_pickle(False)
cdef class Tally(Job):
    """The extent of each part of each problem or, given bins, its histogram."""

    cdef cgb_operand x
    cdef const intptr_t *offsets
    cdef int64_t n_parts
    cdef int size
    cdef const double *extents
    cdef double *results

    cdef int run(self, int64_t start, int64_t stop) noexcept nogil:
        cdef int64_t item, problem, first, last, length
        for item in range(start, stop):
            problem = item // self.n_parts
            length = (self.offsets[problem + 1] - self.offsets[problem]) // self.n_parts + 1
            first = self.offsets[problem] + item % self.n_parts * length
            last = min(first + length, self.offsets[problem + 1])
            if self.extents:
                cgb_count(
                    &self.x, first, last, self.extents + 2 * problem, self.size,
                    self.results + item * self.size,
                )
            else:
                cgb_extent(&self.x, first, last, self.results + item * self.size)
        return 0

    cdef object over(self, samples, int size, threads):
        describe(&self.x, samples.x, samples.x.values.shape)
        self.size, self.offsets = size, offsets_of(samples)
        cdef int64_t n_problems = len(samples.offsets) - 1
        cdef int64_t length = mean_length(self.offsets, n_problems)
        self.n_parts = count_parts(length, n_problems * size // 8)
        results = numpy.zeros((n_problems, self.n_parts, size))
        self.results = doubles(results, results.size)
        execute(self, n_problems * self.n_parts, 20 + 2.0 * length / self.n_parts, threads)
        return results


def extents(samples, threads):
    parts = Tally().over(samples, 2, threads)
    return numpy.column_stack([parts[..., 0].min(axis=1), parts[..., 1].max(axis=1)])


def even_bins(samples, extents, int n_bins, threads):
    cdef Tally job = Tally()
    cdef int64_t i, count = len(samples.offsets) - 1
    require(n_bins >= 1, "there are no bins")
    job.extents = doubles(extents, 2 * count)
    counts, centres = job.over(samples, n_bins, threads).sum(axis=1), numpy.empty((count, n_bins))
    cdef double *rows = doubles(centres, count * n_bins)
    for i in range(count):
        cgb_bin_centres(job.extents + 2 * i, n_bins, rows + i * n_bins)
    return centres, counts


def middles_of_bins(edges):
    """The edges lie along the last axis."""
    edges = numpy.ascontiguousarray(edges)
    cdef int64_t length = edges.shape[edges.ndim - 1], i
    require(length >= 2, "there are no bins")
    result = numpy.empty(edges.shape[:edges.ndim - 1] + (length - 1,))
    cdef double *rows = doubles(edges, edges.size)
    cdef double *middles = doubles(result, result.size)
    for i in range(edges.size // length):
        cgb_middles(cgb_edges(rows + i * length, length), middles + i * (length - 1))
    return result
