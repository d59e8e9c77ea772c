from fitting cimport (
    cgb_mixture, cgb_model, cgb_plan, cgb_scale, cgb_split, cgb_summarised, cgb_workspace,
)
from libc.stdint cimport int64_t, intptr_t


cdef extern from "kernels.h" nogil:
    enum:
        CGB_PRIOR1, CGB_PRIOR2, CGB_COST1, CGB_N_ARGUMENTS, CGB_MAX_RESULTS, CGB_MAX_AXES
        cgb_operation_threshold, cgb_operation_boundaries, cgb_operation_log_odds
        cgb_operation_posterior, cgb_operation_both_posteriors, cgb_operation_error_rates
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

    bint cgb_compares_integers(const cgb_regions *regions, const cgb_samples *samples)

    enum:
        CGB_MOMENTS_TILE

    ctypedef struct cgb_labelled:
        cgb_operand x, weights, codes
        const intptr_t *offsets
        int64_t n_problems, n_parts
        int n_classes
        double *moments
        cgb_scale scale
        const double *low
        const double *high

    ctypedef struct cgb_tally:
        pass

    ctypedef struct cgb_scoring:
        const cgb_labelled *samples
        const double *mu
        const double *sigma
        cgb_tally *tallies

    ctypedef struct cgb_binned_normal:
        pass

    void cgb_normal_bins(cgb_binned_normal *normal)
    int cgb_check_figures(
        cgb_workspace *work, cgb_model, const double *n, const cgb_tally *,
        const cgb_binned_normal *, double *tails, double *margin,
    )

    ctypedef struct cgb_source:
        const cgb_operand *x
        const cgb_operand *weights
        int64_t start, stop, part, n_parts
        double low, high

    int64_t cgb_room_to_summarise(cgb_source source, cgb_plan plan)
    void cgb_summarise(cgb_workspace *work, cgb_source, cgb_plan, cgb_summarised *result)
    void cgb_extent(const cgb_operand *x, int64_t start, int64_t stop, double *extent)
    void cgb_gather(const cgb_operand *, int64_t start, int count, void *to, int itemsize)
    void cgb_count(
        const cgb_operand *x, int64_t start, int64_t stop, const double *extent, int n_bins,
        double *counts,
    )
    void cgb_bin_centres(const double *extent, int n_bins, double *centres)

    ctypedef struct cgb_kernels:
        int (*elementwise)(const cgb_call *call, int64_t start, int64_t stop) noexcept nogil
        int (*solve_one)(int operation, const double *arguments, double *results) noexcept nogil
        int (*regions)(const cgb_models *, const cgb_regions *, int64_t, int64_t) noexcept nogil
        void (*classify)(
            const cgb_regions *, const cgb_samples *, void *, int, int64_t, int64_t
        ) noexcept nogil
        int (*posteriors)(
            const cgb_models *, const cgb_samples *, const cgb_operand *, int64_t, int64_t
        ) noexcept nogil
        void (*merge_moments)(double *, const double *, int, int64_t) noexcept nogil
        void (*moments_across_problems)(const cgb_labelled *, int64_t) noexcept nogil
        int (*moments_along_samples)(const cgb_labelled *, int64_t) noexcept nogil
        int (*scores_across_problems)(const cgb_scoring *, int64_t) noexcept nogil
        void (*scores_along_samples)(const cgb_scoring *, int64_t) noexcept nogil

    ctypedef struct cgb_isa:
        const char *name
        const cgb_kernels *f64
        const cgb_kernels *f32
        const cgb_kernels *narrow

    void cgb_equip(cgb_workspace *work, const cgb_isa *isa)
    const cgb_isa *cgb_usable_isa(int rank)
    int cgb_result_count(int operation)
    void cgb_array_init(cgb_array *array, void *data, char kind, int itemsize, int swapped)
    void cgb_array_add_axis(cgb_array *array, int64_t length, int64_t stride)
    void cgb_scatter(const cgb_operand *, int64_t start, int count, const void *, int itemsize)
    void cgb_operand_init(
        cgb_operand *operand, const void *data, int itemsize, int64_t length, int step
    )


cdef extern from "one_problem.h" nogil:
    ctypedef struct cgb_cut_mixture:
        cgb_mixture mixture
        double cut
        int separated

    ctypedef struct cgb_core:
        const cgb_isa **isa
        int (*split_of_samples)(const cgb_isa *, const cgb_operand *, cgb_split *) noexcept nogil
        int (*mixture_of_samples)(
            const cgb_isa *, const cgb_operand *, cgb_cut_mixture *
        ) noexcept nogil

    int cgb_split_of_samples(const cgb_isa *, const cgb_operand *, cgb_split *)
    int cgb_mixture_of_samples(const cgb_isa *, const cgb_operand *, cgb_cut_mixture *)


cdef extern from "fitting/cutpoint.h" nogil:
    ctypedef struct cgb_two_samples:
        const cgb_operand *x
        const cgb_operand *weights
        const cgb_operand *codes
        int64_t start, stop
        int positive

    ctypedef struct cgb_target:
        double rate, cost

    ctypedef struct cgb_request:
        int aim, direction, is_counted
        double critical
        int64_t n_targets
        const cgb_target *targets
        const double *norms

    ctypedef struct cgb_figures:
        pass

    ctypedef struct cgb_cutpoint:
        cgb_figures *figures
        double *n
        int is_above, culprit

    int cgb_find_cutpoint(cgb_workspace *, cgb_two_samples, const cgb_request *, cgb_cutpoint *)
