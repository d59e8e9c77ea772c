# Passes over raw samples. An operand's first `n_batch` axes are problems, and the rest samples.
# Large problems are cut into parts by their size alone, so threads cannot change a result.

cimport cython
from kernels cimport (
    CGB_BIN_FIELDS, CGB_MOMENTS_TILE, cgb_count, cgb_extent, cgb_labelled, cgb_merge_bins,
    cgb_operand, cgb_pool, cgb_pooling,
)
from libc.stdint cimport int64_t

import math

import numpy

cdef enum:
    PART_ELEMENTS = 1 << 17
    MOST_PARTIAL_RESULTS = 1 << 18
    MOST_CODES_TO_CONVERT = 1 << 19
    POOLED_PARTS = 8  # each has bins of its own


cdef int64_t count_parts(int64_t elements, int64_t results_each) noexcept:
    return max(1, min(elements // PART_ELEMENTS, MOST_PARTIAL_RESULTS // max(1, results_each)))


@cython.auto_pickle(False)
cdef class Moments(Job):
    cdef cgb_labelled data
    cdef bint across

    cdef int run(self, int64_t start, int64_t stop) noexcept nogil:
        cdef int64_t item
        for item in range(start, stop):
            if self.across:
                isa.f64.moments_across_problems(&self.data, item)
            elif isa.f64.moments_along_samples(&self.data, item):
                return NO_MEMORY
        return 0


def class_moments(x, weights, codes, int n_batch, int n_classes, instrument, threads):
    cdef Moments job = Moments()
    cdef tuple shape = x.values.shape
    cdef int64_t n_problems = math.prod(shape[:n_batch]), n_samples = math.prod(shape[n_batch:])
    cdef int64_t width = 1
    axes = list(range(len(shape)))
    cdef bint shares_codes = n_problems >= 8 and not any(codes.strides[:n_batch])
    job.across = shares_codes and (
        n_classes > 2
        or n_samples < 256
        or abs(x.values.strides[n_batch - 1]) < abs(x.values.strides[len(shape) - 1])
    )
    if job.across:
        axes = axes[n_batch:] + axes[:n_batch]
        width = min(n_problems, CGB_MOMENTS_TILE)
        describe(&job.data.codes, codes[(0,) * n_batch + (...,)], shape[n_batch:])
    else:
        if shares_codes and n_samples <= MOST_CODES_TO_CONVERT:  # once, not for each problem
            codes = codes[(0,) * n_batch + (...,)].astype(numpy.float64, order="C")
        describe(&job.data.codes, codes, shape)
    describe(&job.data.x, x, shape, axes)
    describe(&job.data.weights, weights, shape, axes)
    job.data.n_problems, job.data.n_samples, job.data.n_classes = n_problems, n_samples, n_classes
    job.data.n_parts = count_parts(n_samples * width, 5 * n_classes * (n_problems + 7))
    cdef int64_t padded = (n_problems + 7) // 8 * 8
    limits = None
    if instrument is not None:
        limits = numpy.zeros((2, padded))
        limits[:, :n_problems] = instrument.low, instrument.high
        job.data.low, job.data.high = doubles(limits[0]), doubles(limits[1])
        job.data.scale.kind, job.data.scale.cofactor = instrument.scale
    moments = numpy.empty((job.data.n_parts, n_classes, 5 if limits is None else 8, padded))
    job.data.moments = doubles(moments)
    job.arrays = x, weights, codes, moments, limits
    execute(
        job, (n_problems + width - 1) // width * job.data.n_parts,
        100 + n_samples * width * (1.5 if job.across else 1.5 * min(n_classes, 256))
        / job.data.n_parts,
        threads,
    )
    return moments[..., :n_problems].transpose(0, 2, 3, 1)


@cython.auto_pickle(False)
cdef class Tally(Job):
    """The extent of each part of each problem or, given bins, its histogram."""

    cdef cgb_operand x
    cdef int64_t n_samples, n_parts
    cdef int size
    cdef bint whole_numbers
    cdef const double *lows
    cdef const double *widths
    cdef double *results

    cdef int run(self, int64_t start, int64_t stop) noexcept nogil:
        cdef int64_t item, problem, first, last, length = self.n_samples // self.n_parts + 1
        for item in range(start, stop):
            problem = item // self.n_parts
            first = problem * self.n_samples + item % self.n_parts * length
            last = min(first + length, (problem + 1) * self.n_samples)
            if self.lows:
                cgb_count(
                    &self.x, first, last, self.lows[problem], self.widths[problem],
                    self.whole_numbers, self.size, self.results + item * self.size,
                )
            else:
                cgb_extent(&self.x, first, last, self.results + item * self.size)
        return 0

    cdef object over(self, x, int n_batch, int size, threads):
        cdef tuple shape = x.values.shape
        cdef int64_t n_problems = math.prod(shape[:n_batch])
        describe(&self.x, x, shape)
        self.size, self.n_samples = size, math.prod(shape[n_batch:])
        self.n_parts = count_parts(self.n_samples, n_problems * size // 8)
        results = numpy.zeros((n_problems, self.n_parts, size))
        self.results = doubles(results)
        self.arrays = self.arrays, x, results
        execute(self, n_problems * self.n_parts, 20 + 2.0 * self.n_samples / self.n_parts, threads)
        return results


def extents(x, int n_batch, threads):
    parts = Tally().over(x, n_batch, 2, threads)
    return parts[..., 0].min(axis=1), parts[..., 1].max(axis=1)


def bin_counts(x, int n_batch, lows, widths, int n_bins, threads):
    cdef Tally job = Tally()
    job.arrays = lows, widths
    job.lows, job.widths = doubles(lows), doubles(widths)
    job.whole_numbers = x.values.dtype.kind != "f"
    return job.over(x, n_batch, n_bins, threads).sum(axis=1)


@cython.auto_pickle(False)
cdef class Pool(Job):
    cdef cgb_operand x
    cdef cgb_pooling plan
    cdef int64_t n_samples
    cdef double *bins
    cdef double *ends
    cdef double *tails

    cdef int run(self, int64_t start, int64_t stop) noexcept nogil:
        cdef int64_t part, length = self.n_samples // POOLED_PARTS + 1
        for part in range(start, stop):
            cgb_pool(
                isa.f64.transform, &self.x, part * length,
                min((part + 1) * length, self.n_samples), &self.plan,
                self.bins + part * self.plan.n_bins * CGB_BIN_FIELDS, self.ends + 3 * part,
                self.tails + part * self.plan.most_in_tails,
            )
        return 0


def pool(x, plan, threads):
    cdef Pool job = Pool()
    describe(&job.x, x, x.values.shape)
    job.n_samples = x.values.size
    job.plan.scale.kind, job.plan.scale.cofactor = plan.scale
    job.plan.limits, job.plan.piles = plan.limits, plan.piles
    job.plan.low, job.plan.high, job.plan.origin = plan.low, plan.high, plan.origin
    job.plan.width, job.plan.n_bins = plan.width, plan.n_bins
    job.plan.most_in_tails = min(plan.most_in_tails, job.n_samples // POOLED_PARTS + 1)
    bins = numpy.empty((POOLED_PARTS, plan.n_bins, CGB_BIN_FIELDS))
    ends = numpy.empty((POOLED_PARTS, 3))
    tails = numpy.empty((POOLED_PARTS, job.plan.most_in_tails))
    job.bins, job.ends, job.tails = doubles(bins), doubles(ends), doubles(tails)
    job.arrays = x, bins, ends, tails
    execute(job, POOLED_PARTS, 2.0 * job.n_samples / POOLED_PARTS, threads)
    cgb_merge_bins(job.bins, POOLED_PARTS, job.plan.n_bins)
    kept = None
    if ends[:, 2].max() <= job.plan.most_in_tails:
        kept = numpy.concatenate([tails[i, : int(ends[i, 2])] for i in range(POOLED_PARTS)])
    return bins[0].T.copy(), ends[:, :2].sum(axis=0), kept
