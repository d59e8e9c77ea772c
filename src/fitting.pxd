from libc.stdint cimport int64_t


cdef extern from "fitting/fitting.h" nogil:
    enum:
        CGB_LINEAR, CGB_VALID, CGB_FINISHED, CGB_CANCELLED
        CGB_MOST_CLASSES, CGB_LEAST_SIZE, CGB_POOLED_ROOM, CGB_MOST_CANDIDATES, CGB_N_FEATURES

    ctypedef struct cgb_scale:
        int kind
        double cofactor

    ctypedef void cgb_transform(cgb_scale, double *, double *, int64_t) noexcept
    double cgb_cut_in_units(cgb_scale scale, double cut)

    ctypedef struct cgb_histogram:
        double *values
        double *weights
        int64_t length

    # workspace.h
    ctypedef struct cgb_workspace:
        cgb_transform *transform
        int (*is_cancelled)(void *context) noexcept nogil
        void *context

    ctypedef void cgb_task(cgb_workspace *work, int64_t item) noexcept
    int cgb_attempt(cgb_workspace *work, cgb_task *task, int64_t item)
    void *cgb_take(cgb_workspace *work, int64_t count, size_t size)
    double *cgb_doubles(cgb_workspace *work, int64_t count)

    # fitting.h
    ctypedef struct cgb_facts:
        double n_samples, step
        int are_whole, has_fractions, is_pooled

    ctypedef struct cgb_class_sums:
        pass

    ctypedef struct cgb_labelled_problem:
        const cgb_class_sums *sums
        int n_classes, equal_sigma, has_size
        double ddof, unit
        double limits[2]

    ctypedef struct cgb_labelled_fit:
        double *n
        double *mu
        double *sigma
        double *curvatures
        double log_likelihood
        int distinct, one_cut, is_coarse, culprit

    ctypedef struct cgb_edges:
        const double *at
        int64_t length

    ctypedef struct cgb_problem:
        cgb_edges edges
        const cgb_histogram *controls
        cgb_histogram data
        cgb_scale scale
        double low, high, unit, culprit
        int has_size, are_whole, trim

    ctypedef struct cgb_mixture:
        int n_classes
        double n[CGB_MOST_CLASSES]
        double mu[CGB_MOST_CLASSES]
        double sigma[CGB_MOST_CLASSES]
        double *information
        double log_likelihood, step
        int converged, distinct, one_cut, counts

    ctypedef struct cgb_priors:
        double *n
        double *information
        double log_likelihood
        int converged

    ctypedef struct cgb_two_classes:
        cgb_scale scale
        int equal_sigma
        double n[2]
        double mu[2]
        double sigma[2]
        double information[36]
        double log_likelihood

    ctypedef struct cgb_split:
        cgb_two_classes classes
        double cut, confidence
        int separated, converged, counts, only_describes

    int cgb_fit_labelled(cgb_workspace *work, const cgb_labelled_problem *, cgb_labelled_fit *fit)
    int cgb_fit_mixture(cgb_workspace *work, cgb_problem *, int equal_sigma, cgb_mixture *result)
    int cgb_choose_classes(cgb_workspace *work, cgb_problem *, int most, double *bics, double *kept)
    int cgb_fit_prior(
        cgb_workspace *work, const cgb_problem *, int, const double *, const double *, cgb_priors *
    )
    int cgb_find_threshold(
        cgb_workspace *work, const cgb_problem *, const double *, int may_be_counts, cgb_split *
    )
    int cgb_candidate_features(
        cgb_workspace *work, cgb_histogram data, float *features, int64_t *n_lower
    )
    int cgb_minimum_error(cgb_workspace *work, cgb_histogram data, double *cut, int *is_marginal)
