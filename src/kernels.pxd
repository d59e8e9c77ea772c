from libc.stdint cimport int64_t, intptr_t


cdef extern from "kernels.h" nogil:
    enum:
        CGB_MU1, CGB_SIGMA1, CGB_MU2, CGB_SIGMA2, CGB_PRIOR1, CGB_PRIOR2, CGB_COST1, CGB_COST2
        CGB_X, CGB_N_ARGUMENTS, CGB_MAX_RESULTS, CGB_MAX_AXES
        cgb_operation_threshold, cgb_operation_boundaries, cgb_operation_log_odds
        cgb_operation_posterior, cgb_operation_error_rates, cgb_operation_cut_error_rates
        cgb_operation_overlap

    ctypedef struct cgb_array:
        char *data
        int itemsize

    ctypedef struct cgb_operand:
        cgb_array values, mask

    ctypedef struct cgb_call:
        int operation
        void *backup
        cgb_operand arguments[CGB_N_ARGUMENTS]
        cgb_operand results[CGB_MAX_RESULTS]

    ctypedef struct cgb_models:
        int n_classes
        const double *mu
        const double *sigma
        const double *prior
        const double *cost

    ctypedef struct cgb_samples:
        cgb_operand x, model

    ctypedef struct cgb_regions:
        int n_edges
        double *edges
        intptr_t *winners

    enum:
        CGB_MOMENTS_TILE, CGB_MIXTURE_SCRATCH, CGB_BIN_FIELDS

    ctypedef struct cgb_scale:
        int kind
        double cofactor

    ctypedef struct cgb_labelled:
        cgb_operand x, weights, codes
        int64_t n_problems, n_samples, n_parts
        int n_classes
        double *moments
        cgb_scale scale
        const double *low
        const double *high

    ctypedef void cgb_transform(cgb_scale, double *, double *, int64_t) noexcept

    ctypedef struct cgb_pooling:
        cgb_scale scale
        double limits[2]
        double piles[2]
        double low, high, origin, width
        int n_bins
        int64_t most_in_tails

    ctypedef struct cgb_sample:
        pass

    ctypedef struct cgb_histogram:
        double *values
        double *weights
        int64_t length

    ctypedef struct cgb_ranges:
        const double *lower
        const double *upper
        const double *weights
        int64_t length

    ctypedef struct cgb_constraints:
        int n_classes, equal_sigma, most_steps
        double floor, least_weight, rounding

    ctypedef void cgb_mixture_sums(
        cgb_histogram, cgb_ranges, int, const double *, double *, double *
    ) noexcept

    int64_t cgb_condense(double *values, double *weights, int64_t length, int weighted)
    void cgb_standardise(cgb_histogram data, double *summary)
    int64_t cgb_coarsen(
        cgb_histogram data, int n_bins, int direction, cgb_histogram bins, double *squares
    )
    int cgb_shows_classes(
        cgb_histogram data, double unit, const double *means, int n_classes, double *scratch
    )
    int cgb_partition(
        cgb_histogram data, const double *squares, int n_classes, double least_variance,
        int minimum_error, intptr_t *starts,
    )
    int cgb_maximise(
        cgb_mixture_sums *sums, cgb_histogram data, cgb_ranges ranges,
        const cgb_constraints *settings, double *model, double *outcome, double *information,
    )
    int cgb_search_pair(
        cgb_mixture_sums *sums, cgb_histogram data, const cgb_sample *sample, int equal_sigma,
        double *model, double *outcome, double *information,
    )
    void cgb_pool(
        cgb_transform *transform, const cgb_operand *x, int64_t start, int64_t stop,
        const cgb_pooling *plan, double *bins, double *ends, double *tails,
    )
    void cgb_merge_bins(double *bins, int n_parts, int n_bins)
    void cgb_extent(const cgb_operand *x, int64_t start, int64_t stop, double *extent)
    void cgb_count(
        const cgb_operand *x, int64_t start, int64_t stop, double low, double width,
        int whole_numbers, int n_bins, double *counts,
    )

    ctypedef struct cgb_kernels:
        int (*elementwise)(const cgb_call *call, int64_t start, int64_t stop) noexcept nogil
        int (*solve_one)(int operation, const double *arguments, double *results) noexcept nogil
        int (*regions)(const cgb_models *, const cgb_regions *, int64_t, int64_t) noexcept nogil
        void (*classify)(
            const cgb_regions *, const cgb_samples *, intptr_t *, int64_t, int64_t
        ) noexcept nogil
        int (*posteriors)(
            const cgb_models *, const cgb_samples *, const cgb_operand *, int64_t, int64_t
        ) noexcept nogil
        void (*normal_masses)(
            const cgb_operand *, const cgb_operand *, int64_t, int64_t
        ) noexcept nogil
        void (*moments_across_problems)(const cgb_labelled *, int64_t) noexcept nogil
        int (*moments_along_samples)(const cgb_labelled *, int64_t) noexcept nogil
        cgb_transform *transform
        cgb_mixture_sums *mixture_sums

    ctypedef struct cgb_isa:
        const char *name
        const cgb_kernels *f64
        const cgb_kernels *f32
        const cgb_kernels *narrow

    const cgb_isa *cgb_usable_isa(int rank)
    int cgb_result_count(int operation)
    void cgb_array_init(cgb_array *array, void *data, char kind, int itemsize, int swapped)
    void cgb_array_add_axis(cgb_array *array, int64_t length, int64_t stride)
    void cgb_scatter(const cgb_operand *, int64_t start, int count, const void *, int itemsize)
    void cgb_operand_init(
        cgb_operand *operand, const void *data, int itemsize, int64_t length, int step
    )
