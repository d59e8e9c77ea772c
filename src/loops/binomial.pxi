# What counts say about shares, one count to an item.

cimport cython
cimport numpy as cnp
from fitting cimport cgb_estimate, cgb_prevalence, cgb_tail_bound, cgb_wilson, cgb_workspace
from libc.stdint cimport int64_t

import numpy


@cython.auto_pickle(False)
cdef class OnCounts(OnProblems):
    cdef tuple shape
    cdef object table  # the array of the next three
    cdef const double *firsts
    cdef const double *sizes
    cdef const double *lasts
    cdef double *found

    def __init__(self, *arguments):
        """Three arguments that broadcast together."""
        self.table = table = numpy.array(numpy.broadcast_arrays(*arguments), float, order="C")
        self.shape = table.shape[1:]
        OnProblems.__init__(self, table[0].size, None)
        self.firsts = doubles(table, 3 * self.count)
        self.sizes, self.lasts = self.firsts + self.count, self.firsts + 2 * self.count

    @cython.final
    cdef object figures(self, tuple own):
        self.found = <double *> self.result("found", cnp.NPY_DOUBLE, own)
        return self.solve(40, None)["found"].reshape(self.shape + own)


@cython.auto_pickle(False)
cdef class Wilson(OnCounts):
    cdef void estimate(self, cgb_workspace *work, int64_t i) noexcept nogil:
        cgb_wilson(self.firsts[i], self.sizes[i], self.lasts[i], self.found + 2 * i)


def wilson(share, size, critical):
    ends = Wilson(share, size, critical).figures((2,))
    return ends[..., 0], ends[..., 1]


@cython.auto_pickle(False)
cdef class TailBounds(OnCounts):
    cdef void estimate(self, cgb_workspace *work, int64_t i) noexcept nogil:
        self.found[i] = cgb_tail_bound(self.firsts[i], self.sizes[i], self.lasts[i])


def tail_bound(count, size, p):
    return TailBounds(count, size, p).figures(())


@cython.auto_pickle(False)
cdef class Prevalences(OnProblems):
    cdef const double *counts
    cdef const cgb_estimate *rates
    cdef double critical
    cdef cgb_estimate *found

    cdef void estimate(self, cgb_workspace *work, int64_t i) noexcept nogil:
        self.found[i] = cgb_prevalence(
            self.counts + 2 * i, self.rates[2 * i], self.rates[2 * i + 1], self.critical
        )


def prevalence(counts, rates, double critical):
    cdef Prevalences job = Prevalences(counts.size // 2, None)
    counts, rates = numpy.ascontiguousarray(counts, float), numpy.ascontiguousarray(rates)
    job.counts, job.critical = doubles(counts, 2 * job.count), critical
    job.rates = <const cgb_estimate *> doubles(rates, 6 * job.count)
    job.found = <cgb_estimate *> job.result("found", cnp.NPY_DOUBLE, (3,))
    return job.solve(100, None)["found"].reshape(counts.shape[: counts.ndim - 1] + (3,))
