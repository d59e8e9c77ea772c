# The figures of a batch of Models (cgbthresh/_types.py), one model to an item.

cimport cython
cimport numpy as cnp
from fitting cimport (
    CGB_SQRT, cgb_auc, cgb_cut_at, cgb_cut_for_samples, cgb_cut_intervals, cgb_is_nested,
    cgb_legendre, cgb_model, cgb_quadrature, cgb_rates, cgb_rule, cgb_share_intervals,
    cgb_share_sizes, cgb_thresholds, cgb_turning_point, cgb_without_empty, cgb_workspace,
)
from kernels cimport cgb_regions
from libc.math cimport INFINITY, hypot, isinf
from libc.stdint cimport int64_t

import numpy


@cython.auto_pickle(False)
cdef class OnModels(OnProblems):
    cdef ModelTable models
    cdef int n_classes
    cdef double *found
    cdef int64_t n_found  # of each model

    def __init__(self, models):
        OnProblems.__init__(self, len(models.mu), None)
        self.models = ModelTable(models, self.count)
        self.n_classes = self.models.tables.n_classes

    cdef void put(self, cgb_workspace *work, int64_t i, cgb_model model, double *to) noexcept nogil:
        pass

    cdef void estimate(self, cgb_workspace *work, int64_t i) noexcept nogil:
        self.put(work, i, self.models.row(i), self.found + i * self.n_found)

    @cython.final
    cdef object figures(self, tuple shape, double model_ns, threads=None):
        """An array with this shape for each model."""
        self.found, self.n_found = <double *> self.result("found", cnp.NPY_DOUBLE, shape), 1
        for length in shape:
            self.n_found *= length
        return self.solve(model_ns, threads)["found"]


@cython.auto_pickle(False)
cdef class OrderedCuts(OnModels):
    cdef void put(self, cgb_workspace *work, int64_t i, cgb_model model, double *to) noexcept nogil:
        cgb_thresholds(work, model.classes, model.scale, to)


def ordered_cuts(models, threads=None):
    cdef OrderedCuts job = OrderedCuts(models)
    return job.figures((job.n_classes - 1,), 40.0 * job.n_classes, threads)


cdef cgb_rule describe_rule(rule, int64_t count, bint is_exact) except *:
    if rule is None:
        return cgb_rule(0, NULL, NULL, is_exact)
    cdef int n_edges = rule.edges.shape[1]
    return cgb_rule(
        n_edges, doubles(rule.edges, count * n_edges),
        integers(rule.winners, count * (n_edges + 1)), is_exact,
    )


cdef cgb_rule row_of(cgb_rule rule, int64_t i) noexcept nogil:
    rule.edges += i * rule.n_edges
    rule.winners += i * (rule.n_edges + 1)
    return rule


cdef bint names_classes(cgb_rule rule, int64_t count, int n_classes) noexcept:
    cdef int64_t i
    for i in range(count * (rule.n_edges + 1) if rule.winners else 0):
        if rule.winners[i] >= n_classes:
            return False
    return True


@cython.auto_pickle(False)
cdef class OwnRules(Job):
    cdef cgb_rule exact, ordered
    cdef const char *have_one_cut
    cdef cgb_regions kept

    cdef int run(self, int64_t start, int64_t stop) noexcept nogil:
        cdef int n = self.kept.n_edges
        cdef int64_t i
        cdef cgb_rule rule
        for i in range(start, stop):
            rule = self.ordered if self.ordered.n_edges and self.have_one_cut[i] else self.exact
            cgb_without_empty(
                row_of(rule, i), n, self.kept.edges + i * n, self.kept.winners + i * (n + 1)
            )
        return 0


def own_rules(exact, ordered, one_cut):
    cdef OwnRules job = OwnRules()
    cdef int64_t count = len(one_cut)
    job.exact = describe_rule(exact, count, False)
    job.ordered, job.have_one_cut = describe_rule(ordered, count, False), flags(one_cut, count)
    require(job.ordered.n_edges <= job.exact.n_edges, "a rule has too many edges")
    kept = empty_rule(count, job.exact.n_edges)
    job.kept = describe_regions(kept.edges, kept.winners, count, job.exact.n_edges)
    execute(job, count, 3.0 * job.exact.n_edges, None)
    return kept


@cython.auto_pickle(False)
cdef class Rates(OnModels):
    cdef cgb_rule exact, given
    cdef const char *have_one_cut
    cdef bint by_decision

    cdef void put(self, cgb_workspace *work, int64_t i, cgb_model model, double *to) noexcept nogil:
        cdef bint is_given = self.given.n_edges and (model.rounding.step or self.have_one_cut[i])
        cdef cgb_rule rule = self.given if is_given or not self.exact.n_edges else self.exact
        cgb_rates(work, model, row_of(rule, i), self.by_decision, to)


def rates(models, exact, given, bint by_decision):
    cdef Rates job = Rates(models)
    job.exact = describe_rule(exact, job.count, True)
    job.given = describe_rule(given, job.count, False)
    require(names_classes(job.exact, job.count, job.n_classes), "a winner is no class")
    require(names_classes(job.given, job.count, job.n_classes), "a winner is no class")
    require(job.exact.n_edges or job.given.n_edges, "a rule has no edge")
    job.have_one_cut, job.by_decision = flags(models.one_cut, job.count), by_decision
    shape = (job.n_classes,) * (1 + by_decision)
    return job.figures(shape, (150 + 30.0 * job.n_classes) * job.n_classes)


@cython.auto_pickle(False)
cdef class Nested(OnModels):
    cdef const double *saved

    cdef void put(self, cgb_workspace *work, int64_t i, cgb_model model, double *to) noexcept nogil:
        to[0] = cgb_is_nested(model.classes, self.saved + i * self.n_classes)


def are_nested(models, saved):
    cdef Nested job = Nested(models)
    job.saved = doubles(saved, job.count * job.n_classes)
    return job.figures((), 10.0 * job.n_classes) != 0


@cython.auto_pickle(False)
cdef class Areas(OnModels):
    cdef cgb_quadrature quadrature

    cdef void put(self, cgb_workspace *work, int64_t i, cgb_model model, double *to) noexcept nogil:
        to[0] = cgb_auc(model, &self.quadrature)


def auc(models):
    cdef Areas job = Areas(models)
    cdef bint has_roots = CGB_SQRT in models.kind
    if has_roots:
        cgb_legendre(&job.quadrature)
    return job.figures((), 2000 if has_roots else 60)


@cython.auto_pickle(False)
cdef class CutsAt(OnModels):
    cdef const double *scores
    cdef bint of_positive
    cdef int positive

    cdef void put(self, cgb_workspace *work, int64_t i, cgb_model model, double *to) noexcept nogil:
        to[0] = cgb_cut_at(model, self.scores[i], self.of_positive, self.positive)


def cuts_at(models, scores, bint of_positive, positive):
    cdef CutsAt job = CutsAt(models)
    job.scores, job.of_positive = doubles(scores, job.count), of_positive
    job.positive = -1 if positive is None else bool(positive)
    return job.figures((1,), 40)


@cython.auto_pickle(False)
cdef class TurningPoints(OnModels):
    cdef const char *have_one_cut

    cdef void put(self, cgb_workspace *work, int64_t i, cgb_model model, double *to) noexcept nogil:
        to[0] = cgb_turning_point(model.classes, -1) if self.have_one_cut[i] else -INFINITY
        to[1] = cgb_turning_point(model.classes, 1) if self.have_one_cut[i] else INFINITY


def turning_points(models):
    cdef TurningPoints job = TurningPoints(models)
    job.have_one_cut = flags(models.one_cut, job.count)
    return job.figures((2,), 10.0 * job.n_classes)


@cython.auto_pickle(False)
cdef class OnFits(OnModels):
    cdef double critical
    cdef KnowledgeTable known

    def __init__(self, models, known, double critical):
        OnModels.__init__(self, models)
        self.known, self.critical = KnowledgeTable(known, self.count, self.n_classes), critical


@cython.auto_pickle(False)
cdef class CutIntervals(OnFits):
    cdef const double *rivals

    cdef void put(self, cgb_workspace *work, int64_t i, cgb_model model, double *to) noexcept nogil:
        cgb_cut_intervals(work, model.classes, self.known.row(i), self.critical, to)
        cdef int end
        for end in range(self.n_found):
            if not isinf(to[end]):  # an infinite cut has no distance from another
                to[end] += self.rivals[2 * i + 1] if end % 2 else -self.rivals[2 * i]
            to[end] = cgb_cut_for_samples(model.scale, to[end])


def cut_intervals(models, known, rivals, critical):
    cdef CutIntervals job = CutIntervals(models, known, critical)
    job.rivals = doubles(rivals, 2 * job.count)
    return job.figures((job.n_classes - 1, 2), 2000.0 * job.n_classes)


@cython.auto_pickle(False)
cdef class ShareSizes(OnFits):
    cdef void put(self, cgb_workspace *work, int64_t i, cgb_model model, double *to) noexcept nogil:
        cgb_share_sizes(work, model.classes, self.known.row(i), to)


def share_sizes(models, known):
    cdef ShareSizes job = ShareSizes(models, known, 0)
    return job.figures((job.n_classes,), 50.0 * job.n_classes * job.n_classes)


@cython.auto_pickle(False)
cdef class ShareIntervals(OnModels):
    cdef const double *sizes
    cdef const double *spreads
    cdef double critical

    cdef void put(self, cgb_workspace *work, int64_t i, cgb_model model, double *to) noexcept nogil:
        cgb_share_intervals(work, model, self.sizes[i], self.critical, to)
        cdef const double *spreads = self.spreads + i * self.n_classes
        cdef int end
        cdef double share, reach
        for end in range(self.n_found):
            share = model.classes.prior[end // 2]
            reach = hypot(to[end] - share, self.critical * spreads[end // 2])
            to[end] = share + reach if end % 2 else share - reach


def share_intervals(models, sizes, spreads, critical):
    cdef ShareIntervals job = ShareIntervals(models)
    job.sizes, job.critical = doubles(sizes, job.count), critical
    job.spreads = doubles(spreads, job.count * job.n_classes)
    return job.figures((job.n_classes, 2), 10_000.0 * job.n_classes * job.n_classes * job.n_classes)
