# find_threshold over a batch, and what its scorers see, which is what they are trained on.

cimport cython
cimport numpy as cnp
from fitting cimport (
    CGB_MOST_CANDIDATES, CGB_MOST_CUTS, CGB_N_CONTEXT_FEATURES, CGB_N_FEATURES, CGB_VALID,
    cgb_candidate_features, cgb_context_features, cgb_find_thresholds, cgb_histogram, cgb_relate,
    cgb_related, cgb_separation, cgb_specimen, cgb_split, cgb_take, cgb_workspace,
)
from libc.math cimport INFINITY
from libc.stdint cimport int64_t
from libc.string cimport memcpy


cdef double[2] ANYWHERE = [-INFINITY, INFINITY]


@cython.auto_pickle(False)
cdef class OnSpecimens(OnSketch):
    """Its items are the measurements. The first specimen of each comes before any second."""

    cdef int64_t n_specimens
    cdef const double *ranges  # the two ends of each problem's, or NULL

    @cython.final
    cdef cgb_specimen *specimens(self, cgb_workspace *work, int64_t item) noexcept nogil:
        cdef cgb_specimen *own = <cgb_specimen *> cgb_take(work, self.n_specimens, sizeof(own[0]))
        cdef int64_t s, i
        for s in range(self.n_specimens):
            i = s * self.count + item
            own[s].problem = self.problem(work, i)
            own[s].within = self.ranges + 2 * i if self.ranges else &ANYWHERE[0]
        return own

    @cython.final
    cdef dict solve_related(self, int64_t n_specimens, double problem_ns, threads):
        require(n_specimens > 0 and self.count % n_specimens == 0, "a specimen is missing")
        self.n_specimens, self.count = n_specimens, self.count // n_specimens
        self.shares_out = (self.count == 1 or n_specimens > self.count) and threads != 1
        self.has_slow_items = n_specimens * problem_ns > ROUND
        return self.solve(n_specimens * problem_ns, threads)


@cython.auto_pickle(False)
cdef class FindThresholds(OnSpecimens):
    cdef bint may_be_counts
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

    cdef void estimate(self, cgb_workspace *work, int64_t item) noexcept nogil:
        cdef cgb_specimen *specimens = self.specimens(work, item)
        cdef int64_t s
        cgb_find_thresholds(work, specimens, self.n_specimens, self.may_be_counts)
        for s in range(self.n_specimens):
            self.statuses[s * self.count + item] = specimens[s].status
            if specimens[s].status == CGB_VALID:
                self.store(&specimens[s].split, s * self.count + item)

    @cython.final
    cdef void store(self, const cgb_split *found, int64_t i) noexcept nogil:
        cdef int c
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


def find_thresholds(sketch, instrument, controls, within, n_specimens, bint may_be_counts, threads):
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
    return with_packed_information(job.solve_related(n_specimens, problem_ns, threads))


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


@cython.auto_pickle(False)
cdef class ContextFeatures(OnSpecimens):
    cdef float *features
    cdef double *below
    cdef int64_t *lengths

    cdef void estimate(self, cgb_workspace *work, int64_t item) noexcept nogil:
        cdef const cgb_specimen *specimens = self.specimens(work, item)
        cdef const cgb_related *related = cgb_relate(work, specimens, self.n_specimens)
        cdef int64_t s, first
        for s in range(self.n_specimens):
            first = s * CGB_MOST_CUTS
            self.lengths[s] = cgb_context_features(
                work, &specimens[s].problem, related,
                self.features + first * CGB_N_CONTEXT_FEATURES, self.below + first,
            )


def context_features(sketch, controls):
    cdef ContextFeatures job = ContextFeatures(sketch, None, 2, controls)
    require(sketch.lengths.all(), "a specimen has no samples")
    room = CGB_N_CONTEXT_FEATURES * CGB_MOST_CUTS
    job.features = <float *> job.result("features", cnp.NPY_FLOAT, (room,))
    job.below = <double *> job.result("below", cnp.NPY_DOUBLE, (CGB_MOST_CUTS,))
    job.lengths = <int64_t *> job.result("lengths", cnp.NPY_INT64)
    found = job.solve_related(job.count, 100.0 * job.mean_length, 1)
    return [
        (features[: CGB_N_CONTEXT_FEATURES * length].reshape(-1, length).T, below[:length])
        for features, below, length in zip(found["features"], found["below"], found["lengths"])
    ]
