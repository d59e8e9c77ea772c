# find_threshold over a batch, and what its scorer sees of one problem.

cimport cython
cimport numpy as cnp
from fitting cimport (
    CGB_MOST_CANDIDATES, CGB_N_FEATURES, CGB_VALID, cgb_candidate_features, cgb_find_threshold,
    cgb_histogram, cgb_problem, cgb_separation, cgb_split, cgb_workspace,
)
from libc.math cimport INFINITY
from libc.stdint cimport int64_t
from libc.string cimport memcpy


@cython.auto_pickle(False)
cdef class FindThresholds(OnSketch):
    cdef bint may_be_counts
    cdef const double *ranges  # the two ends of each problem's, or NULL
    cdef double *n
    cdef double *mu
    cdef double *sigma
    cdef double *information
    cdef double *cofactors
    cdef double *cuts
    cdef double *confidences
    cdef char *kinds
    cdef char *equal_sigmas
    cdef char *converged
    cdef double *rivals

    cdef void estimate(self, cgb_workspace *work, int64_t i) noexcept nogil:
        cdef cgb_problem problem = self.problem(work, i)
        cdef cgb_split found
        cdef int c
        cdef double[2] anywhere = [-INFINITY, INFINITY]
        cdef const double *within = self.ranges + 2 * i if self.ranges else &anywhere[0]
        self.statuses[i] = cgb_find_threshold(work, &problem, within, self.may_be_counts, &found)
        if self.statuses[i] != CGB_VALID:
            return
        for c in range(2):
            self.n[2 * i + c], self.mu[2 * i + c] = found.classes.n[c], found.classes.mu[c]
            self.sigma[2 * i + c] = found.classes.sigma[c]
        memcpy(self.information + 36 * i, found.classes.information, 36 * sizeof(double))
        self.kinds[i], self.cofactors[i] = found.classes.scale.kind, found.classes.scale.cofactor
        self.log_likelihoods[i] = found.classes.log_likelihood
        self.equal_sigmas[i], self.roundings[i] = found.classes.equal_sigma, found.rounding
        self.outliers[i], self.margins[i] = found.outliers, found.classes.margin
        memcpy(self.rivals + 2 * i, found.classes.rivals, 2 * sizeof(double))
        self.converged[i], self.gaussian[i] = found.converged, found.gaussian
        self.separated[i], self.confidences[i] = found.separated, found.confidence
        self.separations[i] = cgb_separation(2, NULL, found.classes.mu, found.classes.sigma, 0)
        self.cuts[i] = found.cut


def find_thresholds(sketch, instrument, controls, within, bint may_be_counts, threads):
    cdef FindThresholds job = FindThresholds(sketch, instrument, 2, controls)
    job.may_be_counts, job.ranges = may_be_counts, doubles(within, 2 * job.count)
    job.n, job.mu, job.sigma = job.per_class("n"), job.per_class("mu"), job.per_class("sigma")
    job.information = <double *> job.result("information", cnp.NPY_DOUBLE, (6, 6))
    job.add_doubts()
    job.cofactors = <double *> job.result("cofactor", cnp.NPY_DOUBLE)
    job.cuts = <double *> job.result("thresholds", cnp.NPY_DOUBLE, (1,))
    job.confidences = <double *> job.result("confidence", cnp.NPY_DOUBLE)
    job.kinds = <char *> job.result("kind", cnp.NPY_INT8)
    job.equal_sigmas = <char *> job.result("equal_sigma", cnp.NPY_BOOL)
    job.converged = <char *> job.result("converged", cnp.NPY_BOOL)
    job.rivals = <double *> job.result("rivals", cnp.NPY_DOUBLE, (2,))
    n_candidates = min(job.mean_length, CGB_MOST_CANDIDATES)
    problem_ns = 5000 + 1000 * n_candidates + 30 * job.mean_length
    return with_packed_information(job.solve(problem_ns, threads))


@cython.auto_pickle(False)
cdef class CandidateFeatures(OnProblems):
    cdef cgb_histogram data
    cdef float *features
    cdef int64_t *n_lower
    cdef int length

    cdef void estimate(self, cgb_workspace *work, int64_t i) noexcept nogil:
        self.length = cgb_candidate_features(work, self.data, self.features, self.n_lower)


def candidate_features(values, counts):
    cdef CandidateFeatures job = CandidateFeatures(1, None)
    require(len(values) >= 2, "one value has no candidate cut")
    job.data.values, job.data.weights = doubles(values, len(values)), doubles(counts, len(values))
    job.data.length, room = len(values), CGB_N_FEATURES * CGB_MOST_CANDIDATES
    job.features = <float *> job.result("features", cnp.NPY_FLOAT, (room,))
    job.n_lower = <int64_t *> job.result("n_lower", cnp.NPY_INT64, (CGB_MOST_CANDIDATES,))
    features, n_lower = job.solve(30.0 * job.data.length, 1).values()
    features = features[0, : CGB_N_FEATURES * job.length].reshape(CGB_N_FEATURES, -1)
    return features.T, n_lower[0, : job.length]
