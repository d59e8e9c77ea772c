# The samples of sparse problems, as their entries and a weighted zero for each class.

cimport cython
cimport numpy as cnp
from fitting cimport cgb_workspace, cgb_zeros
from kernels cimport cgb_gather, cgb_operand
from libc.stdint cimport int64_t, intptr_t

import numpy

from cgbthresh._types import Operand, Ragged

cdef enum:
    MOST_TO_GATHER = 1 << 20


@cython.auto_pickle(False)
cdef class WithZeros(OnProblems):
    cdef cgb_operand stored[3]  # the values, weights and classes
    cdef double *found[3]
    cdef const intptr_t *offsets
    cdef const double *totals
    cdef int n_classes

    cdef void estimate(self, cgb_workspace *work, int64_t i) noexcept nogil:
        cdef int64_t at, start = self.offsets[i], stop = self.offsets[i + 1]
        cdef int c, count, k = self.n_classes
        cdef double *weights = self.found[1] + i * k  # these two by the positions of the entries
        cdef double *classes = self.found[2] + i * k
        for c in range(3):
            at = start
            while at < stop:
                count = <int> min(stop - at, MOST_TO_GATHER)
                cgb_gather(&self.stored[c], at, count, self.found[c] + i * k + at, sizeof(double))
                at += count
        cdef double *present = <double *> cgb_zeros(work, 2 * k, sizeof(double))
        for at in range(start, stop):
            if weights[at] > 0 and 0 <= classes[at] < k:
                present[<int> classes[at]] += 1
                present[<int> classes[at] + k] += weights[at]
        cdef double absent
        for c in range(k):
            classes[stop + c], absent = c, self.totals[(self.count + i) * k + c] - present[k + c]
            # Where none is absent, the difference of the weights is only their rounding.
            if self.totals[i * k + c] > present[c] and absent > 0:
                weights[stop + c] = absent


def with_zeros(stored, totals):
    cdef WithZeros job = WithZeros(len(stored.offsets) - 1, None)
    cdef tuple shape = stored.x.values.shape
    job.n_classes, job.offsets = totals.shape[2], offsets_of(stored)
    job.totals = doubles(totals, 2 * job.count * job.n_classes)
    cdef int64_t c, size = job.offsets[job.count] + job.count * job.n_classes
    weights = stored.weights or numpy.ones(())
    classes = numpy.zeros(()) if stored.codes is None else stored.codes
    found = numpy.zeros((3, size))
    for c, operand in enumerate((stored.x, weights, classes)):
        describe(&job.stored[c], operand, shape)
        job.found[c] = doubles(found, 3 * size) + c * size
    job.solve(100 + 5.0 * size / max(job.count, 1), 1)
    codes = None if stored.codes is None else found[2].astype(numpy.int32)
    offsets = stored.offsets + job.n_classes * numpy.arange(job.count + 1)
    return Ragged(Operand(found[0]), Operand(found[1]), codes, offsets)
