# The primitives behind Classes. Tables are C-contiguous, with one row for each model.

cimport cython
cimport numpy as cnp
from fitting cimport cgb_cut_in_units, cgb_scale
from kernels cimport cgb_compares_integers, cgb_models, cgb_operand, cgb_regions, cgb_samples
from libc.stdint cimport int64_t, intptr_t

import numpy

from cgbthresh._types import Regions


cdef cgb_models describe_models(tables) except *:
    mu, sigma, prior, cost = tables[:4]
    cdef int64_t size = len(mu) * mu.shape[1]
    require(mu.shape[1] >= 2, "a model has fewer than two classes")
    return cgb_models(
        mu.shape[1], doubles(mu, size), doubles(sigma, size), doubles(prior, size),
        doubles(cost, size),
    )


cdef cgb_regions describe_regions(edges, winners, int64_t n_models, int n_edges) except *:
    require(n_edges >= 1, "a rule has no edge")
    return cgb_regions(
        n_edges, doubles(edges, n_models * n_edges), integers(winners, n_models * (n_edges + 1))
    )


cdef object empty_rule(int64_t count, int n_edges):
    return Regions(numpy.empty((count, n_edges)), numpy.empty((count, n_edges + 1), numpy.intp))


cdef int describe_samples(
    cgb_samples *to, x, cnp.ndarray model, int64_t n_models, tuple shape
) except -1:
    if 0 not in shape:
        indices(cnp.PyArray_GETCONTIGUOUS(model), cnp.PyArray_SIZE(model), n_models)
    describe(&to.x, x, shape)
    return describe(&to.model, model, shape)


@cython.auto_pickle(False)
cdef class ExactRules(Job):
    cdef cgb_models models
    cdef cgb_regions regions

    cdef int run(self, int64_t start, int64_t stop) noexcept nogil:
        return NO_MEMORY * isa.f64.regions(&self.models, &self.regions, start, stop)


def regions(tables):
    cdef ExactRules job = ExactRules()
    job.models = describe_models(tables)
    cdef int64_t count = len(tables[0])
    rule = empty_rule(count, 2 * job.models.n_classes - 2)
    job.regions = describe_regions(rule.edges, rule.winners, count, 2 * job.models.n_classes - 2)
    execute(job, count, 50 + 5.0 * job.models.n_classes * job.models.n_classes, None)
    return rule


@cython.auto_pickle(False)
cdef class Classify(Job):
    cdef cgb_regions regions
    cdef cgb_samples samples
    cdef void *classes
    cdef int itemsize

    cdef int run(self, int64_t start, int64_t stop) noexcept nogil:
        isa.f64.classify(&self.regions, &self.samples, self.classes, self.itemsize, start, stop)
        return 0


def classify(edges, winners, x, model, cnp.ndarray result):
    cdef Classify job = Classify()
    job.regions = describe_regions(edges, winners, len(edges), edges.shape[1])
    describe_samples(&job.samples, x, model, len(edges), (<object> result).shape)
    job.classes = table_data(result, cnp.PyArray_TYPE(result), cnp.PyArray_SIZE(result))
    job.itemsize = cnp.PyArray_ITEMSIZE(result)
    job.has_even_items = True
    cdef double item_ns = 1 + min(job.regions.n_edges / 4.0, 20)
    if cgb_compares_integers(&job.regions, &job.samples):
        item_ns = 0.02 * job.itemsize + 0.005 * job.regions.n_edges
    execute(job, cnp.PyArray_SIZE(result), item_ns, None)


@cython.auto_pickle(False)
cdef class Posteriors(Job):
    cdef cgb_models models
    cdef cgb_samples samples
    cdef cgb_operand result

    cdef int run(self, int64_t start, int64_t stop) noexcept nogil:
        return NO_MEMORY * isa.f64.posteriors(
            &self.models, &self.samples, &self.result, start, stop
        )


def posteriors(tables, x, model, result):
    cdef Posteriors job = Posteriors()
    job.models = describe_models(tables)
    require(result.shape[result.ndim - 1] == job.models.n_classes, "the result lacks a class")
    describe_samples(&job.samples, x, model, len(tables[0]), result.shape[:result.ndim - 1])
    describe(&job.result, result, result.shape)
    execute(job, result.size // job.models.n_classes, 12.0 * job.models.n_classes, None)


@cython.auto_pickle(False)
cdef class CutsInUnits(Job):
    cdef const intptr_t *kinds
    cdef const double *cofactors
    cdef double *cuts
    cdef int64_t n_cuts  # of each model

    cdef int run(self, int64_t start, int64_t stop) noexcept nogil:
        cdef int64_t model, i
        cdef cgb_scale scale
        for model in range(start, stop):
            scale.kind, scale.cofactor = <int> self.kinds[model], self.cofactors[model]
            for i in range(model * self.n_cuts, (model + 1) * self.n_cuts):
                self.cuts[i] = cgb_cut_in_units(scale, self.cuts[i])
        return 0


def cuts_in_units(scale, cuts):
    cdef CutsInUnits job = CutsInUnits()
    kinds, result = scale.kind.astype("intp"), cuts.copy()
    job.kinds, job.cofactors = integers(kinds, len(cuts)), doubles(scale.cofactor, len(cuts))
    job.cuts, job.n_cuts = doubles(result, result.size), cuts.shape[1]
    execute(job, len(cuts), 10.0 * job.n_cuts, None)
    return result
