from libc.stdint cimport int64_t, intptr_t


cdef extern from "fitting/fitting.h" nogil:
    enum:
        CGB_LINEAR, CGB_SQRT, CGB_VALID, CGB_FINISHED, CGB_CANCELLED
        CGB_MOST_CLASSES, CGB_LEAST_SIZE, CGB_POOLED_ROOM, CGB_MOST_CANDIDATES, CGB_N_FEATURES
        CGB_MOST_CUTS, CGB_N_CONTEXT_FEATURES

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
    ctypedef void cgb_piece(cgb_workspace *work, void *shared, int64_t item) noexcept

    ctypedef struct cgb_workspace:
        cgb_transform *transform
        int (*is_cancelled)(void *context) noexcept nogil
        int (*share_out)(void *context, cgb_piece *, void *, int64_t, double) noexcept nogil
        void *context

    ctypedef void cgb_task(cgb_workspace *work, int64_t item) noexcept
    int cgb_attempt(cgb_workspace *work, cgb_task *task, int64_t item)
    void *cgb_take(cgb_workspace *work, int64_t count, size_t size)
    void *cgb_zeros(cgb_workspace *work, int64_t count, size_t size)
    double *cgb_doubles(cgb_workspace *work, int64_t count)

    # neighbours.h
    ctypedef struct cgb_classes:
        int n_classes
        const double *mu
        const double *sigma
        const double *prior
        const double *cost

    double cgb_separation(int n_classes, const int *order, const double *, const double *, double)
    void cgb_ordered_cuts(cgb_workspace *work, cgb_classes, double *cuts, intptr_t *meeting)
    double cgb_cut_for_samples(cgb_scale, double cut)
    void cgb_thresholds(cgb_workspace *work, cgb_classes, cgb_scale, double *cuts)

    # rounding.h, and the types of figures.h
    ctypedef struct cgb_rounding:
        double step

    const cgb_rounding CGB_NO_ROUNDING
    cgb_rounding cgb_find_rounding(cgb_histogram data, double total, double low, double high)

    ctypedef struct cgb_model:
        cgb_classes classes
        cgb_scale scale
        cgb_rounding rounding
        double limits[2]

    ctypedef struct cgb_knowledge:
        const double *n
        int equal_sigma, prior_is_known
        const double *curvatures
        const char *is_free
        const double *information
        const double *tails

    # fitting.h
    ctypedef struct cgb_facts:
        double step
        int are_whole, is_pooled

    ctypedef enum cgb_pooling:
        pass

    ctypedef struct cgb_plan:
        cgb_scale scale
        cgb_pooling pooling
        int64_t size

    ctypedef struct cgb_summarised:
        cgb_histogram data
        cgb_facts facts

    void cgb_merge(
        cgb_workspace *work, const cgb_summarised *, int64_t, const double *limits, cgb_plan,
        cgb_summarised *result,
    )

    ctypedef struct cgb_class_sums:
        pass

    ctypedef struct cgb_labelled_problem:
        const cgb_class_sums *sums
        int n_classes, equal_sigma
        double ddof, step
        cgb_scale scale
        cgb_rounding rounding
        double limits[2]

    ctypedef struct cgb_labelled_fit:
        double *n
        double *mu
        double *sigma
        double *curvatures
        double log_likelihood, separation
        cgb_rounding rounding
        int separated, one_cut, is_coarse, is_determined, culprit

    ctypedef struct cgb_edges:
        const double *at
        int64_t length

    void cgb_middles(cgb_edges, double *middles)

    ctypedef struct cgb_problem:
        cgb_edges edges
        const cgb_histogram *controls
        cgb_histogram data
        cgb_scale scale
        double low, high, culprit
        int are_whole, trim

    ctypedef struct cgb_mixture:
        int n_classes
        double n[CGB_MOST_CLASSES]
        double mu[CGB_MOST_CLASSES]
        double sigma[CGB_MOST_CLASSES]
        double *information
        double tails[3 * CGB_MOST_CLASSES]
        double log_likelihood, step, outliers, margin, score
        cgb_rounding rounding
        int converged, one_cut, gaussian

    ctypedef struct cgb_priors:
        double *n
        double *information
        double *spreads
        double log_likelihood, separation, outliers, margin
        cgb_rounding rounding
        int converged, separated, gaussian

    ctypedef struct cgb_choice:
        double bics[2 * CGB_MOST_CLASSES]
        double kept, score, total
        int n_classes

    ctypedef struct cgb_two_classes:
        cgb_scale scale
        int equal_sigma
        double n[2]
        double mu[2]
        double sigma[2]
        double information[36]
        double rivals[2]
        double log_likelihood, margin

    ctypedef struct cgb_split:
        cgb_two_classes classes
        double cut, confidence, outliers
        cgb_rounding rounding
        int separated, converged, gaussian

    ctypedef struct cgb_specimen:
        cgb_problem problem
        const double *within
        int status
        cgb_split split

    ctypedef struct cgb_related:
        pass

    int cgb_is_separated(const cgb_mixture *mixture)
    void cgb_to_effective_sizes(cgb_class_sums *, int, const double *norms, bint, double *totals)
    int cgb_fit_labelled(cgb_workspace *work, const cgb_labelled_problem *, cgb_labelled_fit *fit)
    double cgb_step_of_samples(cgb_workspace *work, cgb_problem *problem)
    int cgb_fit_mixture(
        cgb_workspace *work, cgb_problem *, int equal_sigma, int is_scored, cgb_mixture *result
    )
    int cgb_choose_classes(cgb_workspace *work, cgb_problem *, int most, cgb_choice *result)
    int cgb_fit_prior(
        cgb_workspace *work, const cgb_problem *, cgb_model, const cgb_knowledge *, cgb_priors *
    )
    void cgb_find_thresholds(cgb_workspace *work, cgb_specimen *, int64_t count, int may_be_counts)
    const cgb_related *cgb_relate(cgb_workspace *work, const cgb_specimen *, int64_t count)
    int cgb_context_features(
        cgb_workspace *work, const cgb_problem *, const cgb_related *, float *, double *below
    )
    int cgb_candidate_features(
        cgb_workspace *work, cgb_histogram data, float *features, int64_t *n_lower
    )
    int cgb_minimum_error(cgb_workspace *work, cgb_histogram data, double *cut, int *is_marginal)


cdef extern from "fitting/figures.h" nogil:
    ctypedef struct cgb_rule:
        int n_edges
        const double *edges
        const intptr_t *winners
        int is_exact

    ctypedef struct cgb_quadrature:
        pass

    bint cgb_is_nested(cgb_classes, const double *saved)
    void cgb_rates(cgb_workspace *work, cgb_model, cgb_rule, int by_decision, double *rates)
    void cgb_legendre(cgb_quadrature *rule)
    double cgb_auc(cgb_model, const cgb_quadrature *rule)
    double cgb_cut_at(cgb_model, double score, int of_positive, int positive)
    void cgb_without_empty(cgb_rule, int n_edges, double *edges, intptr_t *winners)
    void cgb_wilson(double share, double size, double critical, double *ends)

    ctypedef struct cgb_estimate:
        pass

    cgb_estimate cgb_prevalence(const double *counts, cgb_estimate, cgb_estimate, double critical)
    double cgb_tail_bound(double count, double size, double p)
    double cgb_turning_point(cgb_classes, int side)
    void cgb_cut_intervals(cgb_workspace *work, cgb_classes, cgb_knowledge, double, double *ends)
    void cgb_share_sizes(cgb_workspace *work, cgb_classes, cgb_knowledge, double *sizes)
    void cgb_share_intervals(cgb_workspace *work, cgb_model, double, double, double *ends)
