# The estimators of src/fitting/, each over a batch. cgbthresh/_fallback/estimators.py is the same.

cimport cython
cimport numpy as cnp
from fitting cimport (
    CGB_MOST_CLASSES, CGB_NO_ROUNDING, CGB_VALID, cgb_choice, cgb_choose_classes, cgb_class_sums,
    cgb_classes, cgb_doubles, cgb_find_rounding, cgb_fit_labelled, cgb_fit_mixture, cgb_fit_prior,
    cgb_histogram, cgb_is_separated, cgb_knowledge, cgb_labelled_fit, cgb_labelled_problem,
    cgb_minimum_error, cgb_mixture, cgb_model, cgb_priors, cgb_problem, cgb_rounding,
    cgb_separation, cgb_step_of_samples, cgb_take, cgb_thresholds, cgb_to_effective_sizes,
    cgb_workspace,
)
from libc.math cimport INFINITY
from libc.stdint cimport int64_t, intptr_t
from libc.string cimport memcpy

import numpy

cdef enum:
    N_CLASS_SUMS = 8  # the doubles of a cgb_class_sums


@cython.auto_pickle(False)
cdef class Estimator(OnProblems):
    cdef int n_classes
    cdef bint equal_sigma
    cdef char *statuses
    cdef double *culprits
    cdef double *log_likelihoods  # these only of a fit
    cdef double *separations
    cdef char *separated
    cdef char *gaussian
    cdef cgb_rounding *roundings

    def __init__(self, int64_t count, instrument):
        OnProblems.__init__(self, count, instrument)
        self.statuses = <char *> self.result("status", cnp.NPY_INT8)
        self.culprits = <double *> self.result("culprit", cnp.NPY_DOUBLE)

    @cython.final
    cdef double *per_class(self, str name) except NULL:
        return <double *> self.result(name, cnp.NPY_DOUBLE, (self.n_classes,))

    @cython.final
    cdef int add_verdicts(self) except -1:
        self.log_likelihoods = <double *> self.result("log_likelihood", cnp.NPY_DOUBLE)
        self.separations = <double *> self.result("separation", cnp.NPY_DOUBLE)
        self.separated = <char *> self.result("separated", cnp.NPY_BOOL)
        self.gaussian = <char *> self.result("gaussian", cnp.NPY_BOOL)
        self.roundings = <cgb_rounding *> self.result("rounding", cnp.NPY_DOUBLE, (N_ROUNDING,))
        return 0


@cython.auto_pickle(False)
cdef class FitLabelled(Estimator):
    cdef double ddof
    cdef const double *norms  # these three may be NULL
    cdef const double *steps
    cdef const cgb_rounding *grids
    cdef const char *sums
    cdef int64_t strides[3]  # between problems, fields and classes
    cdef int n_fields
    cdef double *n
    cdef double *mu
    cdef double *sigma
    cdef double *priors
    cdef double *curvatures
    cdef char *one_cut
    cdef char *are_coarse

    cdef cgb_class_sums *sums_of(self, cgb_workspace *work, int64_t i) noexcept nogil:
        cdef double *sums = cgb_doubles(work, self.n_classes * N_CLASS_SUMS)
        cdef const char *first
        cdef int c, field
        for c in range(self.n_classes):
            first = self.sums + i * self.strides[0] + c * self.strides[2]
            for field in range(N_CLASS_SUMS):
                sums[c * N_CLASS_SUMS + field] = (
                    (<const double *> (first + field * self.strides[1]))[0]
                    if field < self.n_fields else 0
                )
        return <cgb_class_sums *> sums

    cdef void estimate(self, cgb_workspace *work, int64_t i) noexcept nogil:
        cdef cgb_labelled_problem problem
        cdef cgb_labelled_fit fit
        cdef int64_t first = i * self.n_classes
        cdef cgb_class_sums *sums = self.sums_of(work, i)
        if self.norms:
            cgb_to_effective_sizes(
                sums, self.n_classes, self.norms + first, self.equal_sigma, self.priors + first
            )
        problem.sums, problem.n_classes = sums, self.n_classes
        problem.equal_sigma, problem.ddof = self.equal_sigma, self.ddof
        problem.step = self.steps[i] if self.steps else 0
        problem.limits[0], problem.limits[1] = self.limit(i, 0), self.limit(i, 1)
        problem.scale = self.scale
        problem.rounding = self.grids[i] if self.grids else CGB_NO_ROUNDING
        fit.n, fit.mu, fit.sigma = self.n + first, self.mu + first, self.sigma + first
        fit.curvatures, fit.culprit = self.curvatures + 3 * first, 0
        self.statuses[i] = cgb_fit_labelled(work, &problem, &fit)
        self.culprits[i] = fit.culprit
        if not self.norms:
            memcpy(self.priors + first, fit.n, self.n_classes * sizeof(double))
        if self.statuses[i] == CGB_VALID:
            self.log_likelihoods[i], self.separated[i] = fit.log_likelihood, fit.separated
            self.separations[i], self.roundings[i] = fit.separation, fit.rounding
            self.gaussian[i] = fit.is_determined
            self.one_cut[i], self.are_coarse[i] = fit.one_cut, fit.is_coarse


def fit_labelled(
    cnp.ndarray sums, norms, instrument, grids, bint equal_sigma, double ddof, threads
):
    if cnp.PyArray_TYPE(sums) != cnp.NPY_DOUBLE or not cnp.PyArray_ISALIGNED(sums):
        raise TypeError("the sums must be aligned doubles")
    require(sums.ndim == 3, "the sums lack an axis")
    cdef FitLabelled job = FitLabelled(sums.shape[0], instrument)
    job.n_fields, job.n_classes = sums.shape[1], sums.shape[2]
    job.sums, job.equal_sigma, job.ddof = <const char *> cnp.PyArray_DATA(sums), equal_sigma, ddof
    for axis in range(3):
        job.strides[axis] = sums.strides[axis]
    job.n, job.mu, job.sigma = job.per_class("n"), job.per_class("mu"), job.per_class("sigma")
    job.curvatures = <double *> job.result("curvatures", cnp.NPY_DOUBLE, (job.n_classes, 3))
    job.priors, job.norms = job.per_class("prior"), doubles(norms, job.count * job.n_classes)
    if grids is not None:
        job.steps, job.grids = doubles(grids[0], job.count), roundings(grids[1], job.count)
    job.add_verdicts()
    job.one_cut = <char *> job.result("one_cut", cnp.NPY_BOOL)
    job.are_coarse = <char *> job.result("is_coarse", cnp.NPY_BOOL)
    return job.solve((job.n_classes + 1) * (400.0 if job.lows else 80.0), threads)


cdef double search_ns(double length, int n_classes) noexcept:
    return (4000 + 6 * length) * n_classes * n_classes * (n_classes - 1)


@cython.auto_pickle(False)
cdef class OnSketch(Estimator):
    cdef bint trim
    cdef double *values
    cdef double *weights
    cdef object starts  # the array of the offsets
    cdef const intptr_t *offsets
    cdef const char *are_whole
    cdef double mean_length
    cdef const double *edges
    cdef int64_t n_edges, edges_stride
    cdef cgb_histogram controls  # of all the problems and classes
    cdef const intptr_t *runs  # of those, or NULL
    cdef double *outliers  # these two only of a fit
    cdef double *margins

    def __init__(self, sketch, instrument, int n_classes, controls=None):
        Estimator.__init__(self, len(sketch.lengths), instrument)
        require(1 <= n_classes <= CGB_MOST_CLASSES, "an estimator has no room for its classes")
        self.n_classes, size = n_classes, len(sketch.values)
        self.values, self.weights = doubles(sketch.values, size), doubles(sketch.weights, size)
        self.starts = starts_of(sketch.lengths)
        self.offsets = offsets_into(self.starts, self.count, size)
        self.are_whole = flags(sketch.are_whole, self.count)
        self.mean_length = size / max(self.count, 1.0)
        if instrument is not None and instrument.edges is not None:
            self.take_edges(instrument.edges)
        if controls is not None:
            self.take_controls(controls)

    cdef int take_edges(self, edges) except -1:
        self.n_edges = edges.shape[1]
        require(self.n_edges >= 2, "a histogram has no bin")
        self.edges_stride = 0 if len(edges) == 1 else self.n_edges
        self.edges = doubles(edges, self.n_edges * (self.count if self.edges_stride else 1))
        return 0

    cdef int take_controls(self, controls) except -1:
        size, lengths = len(controls.values), numpy.diff(controls.runs)
        self.controls.values = doubles(controls.values, size)
        self.controls.weights = doubles(controls.weights, size)
        self.runs = indices(controls.runs, 2 * self.count * self.n_classes, size + 1)
        require(lengths.min(initial=0) >= 0, "a run has a negative length")
        self.mean_length += lengths[:1].sum()
        return 0

    @cython.final
    cdef int add_doubts(self) except -1:
        self.outliers = <double *> self.result("n_outliers", cnp.NPY_DOUBLE)
        self.margins = <double *> self.result("margin", cnp.NPY_DOUBLE)
        return self.add_verdicts()

    @cython.final
    cdef int64_t length(self, int64_t i) noexcept nogil:
        return self.offsets[i + 1] - self.offsets[i]

    @cython.final
    cdef const cgb_histogram *controls_of(self, cgb_workspace *work, int64_t i) noexcept nogil:
        cdef cgb_histogram *own = <cgb_histogram *> cgb_take(work, self.n_classes, sizeof(own[0]))
        cdef const intptr_t *run
        cdef int c
        for c in range(self.n_classes):
            run = self.runs + 2 * (i * self.n_classes + c)
            own[c].values, own[c].length = self.controls.values + run[0], run[1] - run[0]
            own[c].weights = self.controls.weights + run[0]
        return own

    @cython.final
    cdef cgb_problem problem(self, cgb_workspace *work, int64_t i) noexcept nogil:
        cdef cgb_problem problem
        cdef int64_t start = self.offsets[i]
        problem.data.values, problem.data.weights = self.values + start, self.weights + start
        problem.data.length, problem.are_whole = self.length(i), self.are_whole[i]
        problem.low, problem.high, problem.scale = self.limit(i, 0), self.limit(i, 1), self.scale
        problem.trim, problem.culprit = self.trim, 0
        problem.edges.at, problem.edges.length = self.edges + i * self.edges_stride, self.n_edges
        problem.controls = self.controls_of(work, i) if self.runs else NULL
        return problem

    @cython.final
    cdef dict search(self, int n_classes, threads):
        cdef int64_t i
        for i in range(self.count):
            self.has_slow_items |= search_ns(self.length(i), n_classes) > ROUND
        return self.solve(search_ns(self.mean_length, n_classes), threads)


@cython.auto_pickle(False)
cdef class FitMixtures(OnSketch):
    cdef double *n
    cdef double *mu
    cdef double *sigma
    cdef double *information
    cdef char *converged
    cdef char *one_cut
    cdef double *tails
    cdef double *cuts
    cdef double *scores  # or NULL

    cdef void estimate(self, cgb_workspace *work, int64_t i) noexcept nogil:
        cdef cgb_problem problem = self.problem(work, i)
        cdef cgb_mixture found
        cdef int64_t c, first = i * self.n_classes
        found.n_classes = self.n_classes
        found.information = self.information + 9 * first * self.n_classes
        self.statuses[i] = cgb_fit_mixture(
            work, &problem, self.equal_sigma, self.scores != NULL, &found
        )
        self.culprits[i] = problem.culprit
        if self.statuses[i] != CGB_VALID:
            return
        for c in range(self.n_classes):
            self.n[first + c], self.mu[first + c] = found.n[c], found.mu[c]
            self.sigma[first + c] = found.sigma[c]
        self.log_likelihoods[i], self.converged[i] = found.log_likelihood, found.converged
        self.separations[i] = cgb_separation(
            self.n_classes, NULL, found.mu, found.sigma, found.step
        )
        self.separated[i] = cgb_is_separated(&found)
        self.one_cut[i], self.roundings[i] = found.one_cut, found.rounding
        self.outliers[i], self.margins[i] = found.outliers, found.margin
        self.gaussian[i] = found.gaussian
        memcpy(self.tails + 3 * first, found.tails, 3 * self.n_classes * sizeof(double))
        cdef cgb_classes classes = cgb_classes(
            self.n_classes, self.mu + first, self.sigma + first, self.n + first, NULL
        )
        cgb_thresholds(work, classes, self.scale, self.cuts + first - i)
        if self.scores:
            self.scores[i] = found.score


def fit_mixtures(
    sketch, instrument, controls, int n_classes, bint equal_sigma, bint trim, bint is_scored,
    threads,
):
    cdef FitMixtures job = FitMixtures(sketch, instrument, n_classes, controls)
    job.equal_sigma, job.trim = equal_sigma, trim
    job.n, job.mu, job.sigma = job.per_class("n"), job.per_class("mu"), job.per_class("sigma")
    job.information = <double *> job.result("information", cnp.NPY_DOUBLE, (3 * n_classes,) * 2)
    job.add_doubts()
    job.converged = <char *> job.result("converged", cnp.NPY_BOOL)
    job.one_cut = <char *> job.result("one_cut", cnp.NPY_BOOL)
    job.tails = <double *> job.result("tails", cnp.NPY_DOUBLE, (n_classes, 3))
    job.cuts = <double *> job.result("thresholds", cnp.NPY_DOUBLE, (n_classes - 1,))
    if is_scored:
        job.scores = <double *> job.result("score", cnp.NPY_DOUBLE)
    return with_packed_information(job.search(n_classes, threads))


@cython.auto_pickle(False)
cdef class FitPriors(OnSketch):
    cdef ModelTable models
    cdef KnowledgeTable known  # or None
    cdef double *n
    cdef double *information
    cdef double *spreads
    cdef char *converged

    cdef void estimate(self, cgb_workspace *work, int64_t i) noexcept nogil:
        cdef cgb_problem problem = self.problem(work, i)
        cdef cgb_model model = self.models.row(i)
        cdef cgb_knowledge known
        cdef cgb_priors found
        cdef int64_t first = i * self.n_classes
        problem.scale, found.spreads = model.scale, self.spreads + first
        found.n, found.information = self.n + first, self.information + 9 * first * self.n_classes
        if self.known is not None:
            known = self.known.row(i)
        self.statuses[i] = cgb_fit_prior(
            work, &problem, model, NULL if self.known is None else &known, &found
        )
        if self.statuses[i] == CGB_VALID:
            self.log_likelihoods[i], self.converged[i] = found.log_likelihood, found.converged
            self.separations[i], self.separated[i] = found.separation, found.separated
            self.outliers[i], self.margins[i] = found.outliers, found.margin
            self.gaussian[i], self.roundings[i] = found.gaussian, found.rounding


def fit_priors(sketch, instrument, classes, known, threads):
    cdef int n_classes = classes.mu.shape[1]
    cdef FitPriors job = FitPriors(sketch, instrument, n_classes)
    job.models = ModelTable(classes, job.count)
    job.known = known and KnowledgeTable(known, job.count, n_classes)
    job.n, job.spreads = job.per_class("n"), job.per_class("spreads")
    job.information = <double *> job.result("information", cnp.NPY_DOUBLE, (3 * n_classes,) * 2)
    job.add_doubts()
    job.converged = <char *> job.result("converged", cnp.NPY_BOOL)
    problem_ns = (1000 + 10 * job.mean_length) * n_classes * n_classes
    return with_packed_information(job.solve(problem_ns, threads))


@cython.auto_pickle(False)
cdef class ChooseClasses(OnSketch):
    cdef double *bics
    cdef double *kept
    cdef double *scores
    cdef double *totals
    cdef intptr_t *counts

    cdef void estimate(self, cgb_workspace *work, int64_t i) noexcept nogil:
        cdef cgb_problem problem = self.problem(work, i)
        cdef cgb_choice found
        cdef int size = 2 * self.n_classes
        self.statuses[i] = cgb_choose_classes(work, &problem, self.n_classes, &found)
        self.culprits[i] = problem.culprit
        if self.statuses[i] == CGB_VALID:
            memcpy(self.bics + i * size, found.bics, size * sizeof(double))
            self.kept[i], self.counts[i] = found.kept, found.n_classes
            self.scores[i], self.totals[i] = found.score, found.total


def choose_classes(sketch, instrument, int most, threads):
    cdef ChooseClasses job = ChooseClasses(sketch, instrument, most)
    job.bics = <double *> job.result("bic", cnp.NPY_DOUBLE, (most, 2))
    job.kept = <double *> job.result("kept", cnp.NPY_DOUBLE)
    job.scores = <double *> job.result("score", cnp.NPY_DOUBLE)
    job.totals = <double *> job.result("n", cnp.NPY_DOUBLE, (1,))
    job.counts = <intptr_t *> job.result("n_classes", cnp.NPY_INTP)
    return job.search(most + 1, threads)


@cython.auto_pickle(False)
cdef class SortedFacts(OnSketch):
    cdef const double *sizes
    cdef const double *plain_steps
    cdef double *steps

    cdef void estimate(self, cgb_workspace *work, int64_t i) noexcept nogil:
        cdef cgb_problem problem = self.problem(work, i)
        cdef double step = cgb_step_of_samples(work, &problem) if self.lows else self.plain_steps[i]
        self.steps[i], self.culprits[i] = step if step < INFINITY else 0, problem.culprit
        self.roundings[i] = cgb_find_rounding(
            problem.data, self.sizes[i], problem.low, problem.high
        )


def sorted_facts(sketch, instrument, sizes):
    cdef SortedFacts job = SortedFacts(sketch, instrument, 1)
    job.sizes, job.plain_steps = doubles(sizes, job.count), doubles(sketch.step, job.count)
    job.steps = <double *> job.result("step", cnp.NPY_DOUBLE)
    job.roundings = <cgb_rounding *> job.result("rounding", cnp.NPY_DOUBLE, (N_ROUNDING,))
    return job.solve(100 + 5 * job.mean_length, 1)


@cython.auto_pickle(False)
cdef class MinimumError(OnSketch):
    cdef double *cuts
    cdef char *are_marginal

    cdef void estimate(self, cgb_workspace *work, int64_t i) noexcept nogil:
        cdef int is_marginal = False
        self.statuses[i] = cgb_minimum_error(
            work, self.problem(work, i).data, self.cuts + i, &is_marginal
        )
        self.are_marginal[i] = is_marginal


def minimum_error(sketch, threads):
    cdef MinimumError job = MinimumError(sketch, None, 2)
    job.cuts = <double *> job.result("cut", cnp.NPY_DOUBLE)
    job.are_marginal = <char *> job.result("is_marginal", cnp.NPY_BOOL)
    return job.solve(200 + 35 * job.mean_length, threads)
