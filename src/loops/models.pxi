# Models and Knowledge (cgbthresh/_types.py), as the core takes them one at a time.

cimport cython
cimport numpy as cnp
from fitting cimport (
    CGB_MOST_CLASSES, CGB_NO_ROUNDING, cgb_classes, cgb_knowledge, cgb_model, cgb_rounding,
)
from kernels cimport cgb_models
from libc.math cimport INFINITY
from libc.stdint cimport int64_t, intptr_t

import numpy

cdef enum:
    N_ROUNDING = 5  # the doubles of a cgb_rounding


cdef const cgb_rounding *roundings(array, int64_t count) except? NULL:
    return <const cgb_rounding *> doubles(array, count * N_ROUNDING)


@cython.final
@cython.auto_pickle(False)
cdef class ModelTable:
    cdef cgb_models tables
    cdef const signed char *kinds
    cdef const double *cofactors
    cdef const cgb_rounding *roundings  # these two only of fits
    cdef const double *limits

    def __init__(self, models, int64_t count):
        require(len(models.mu) == count, "a problem has no model")
        self.tables = describe_models(models)
        self.kinds = <signed char *> table_data(models.kind, cnp.NPY_INT8, count)
        self.cofactors = doubles(models.cofactor, count)
        self.roundings = roundings(models.rounding, count)
        self.limits = doubles(models.limits, 2 * count)

    cdef cgb_model row(self, int64_t i) noexcept nogil:
        cdef int64_t first = i * self.tables.n_classes
        cdef cgb_model model
        model.classes = cgb_classes(
            self.tables.n_classes, self.tables.mu + first, self.tables.sigma + first,
            self.tables.prior + first, self.tables.cost + first,
        )
        model.scale.kind, model.scale.cofactor = self.kinds[i], self.cofactors[i]
        model.rounding = self.roundings[i] if self.roundings else CGB_NO_ROUNDING
        model.limits[0] = self.limits[2 * i] if self.limits else -INFINITY
        model.limits[1] = self.limits[2 * i + 1] if self.limits else INFINITY
        return model


@cython.final
@cython.auto_pickle(False)
cdef class KnowledgeTable:
    cdef int n_classes
    cdef const double *n
    cdef const char *equal_sigmas
    cdef const char *have_known_priors
    cdef const double *tails
    cdef const double *curvatures
    cdef const char *are_free
    cdef object unpacked  # the arrays of the next two
    cdef const double *information
    cdef const intptr_t *offsets

    def __init__(self, known, int64_t count, int n_classes):
        cdef int64_t size = count * n_classes
        self.n_classes, self.n = n_classes, doubles(known.n, size)
        self.equal_sigmas = flags(known.equal_sigma, count)
        self.have_known_priors = flags(known.prior_is_known, count)
        self.tails = doubles(known.tails, 3 * size)
        self.curvatures = doubles(known.curvatures, 3 * size)
        if known.curvatures is None:
            require(n_classes <= CGB_MOST_CLASSES, "an estimator has no room for its classes")
            self.are_free = flags(known.is_free, 3 * size)
            n_free = known.is_free.sum(axis=1, dtype=numpy.intp)
            starts = starts_of(n_free * (n_free + 1) // 2)
            entries = numpy.frombuffer(b"".join(known.information), "<f8").astype(float)
            self.unpacked, self.information = (entries, starts), doubles(entries, len(entries))
            self.offsets = offsets_into(starts, count, len(entries))

    cdef cgb_knowledge row(self, int64_t i) noexcept nogil:
        cdef int64_t first = i * self.n_classes
        cdef cgb_knowledge known = cgb_knowledge(
            self.n + first, self.equal_sigmas[i], self.have_known_priors[i], NULL, NULL, NULL, NULL
        )
        if self.tails:
            known.tails = self.tails + 3 * first
        if self.offsets:
            known.is_free = self.are_free + 3 * first
            known.information = self.information + self.offsets[i]
        else:
            known.curvatures = self.curvatures + 3 * first
        return known
