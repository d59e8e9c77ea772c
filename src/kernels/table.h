/* The body of each file in isa/. All but the table has internal linkage, so that the linker can
 * never hand one instruction set a helper that was compiled for another. */
#include "elementwise.h"
#if CGB_PRECISION == 64
#include "classes.h"
#include "scores.h"
#include "ranges.h"
#else
#include "scorer.h"
#endif

const cgb_kernels CGB_TABLE = {
    .elementwise = elementwise,
#if CGB_PRECISION == 64
    .solve_one = solve_one,
    .regions = regions,
    .classify = classify,
    .posteriors = posteriors,
    .normal_masses = normal_masses,
    .moments_across_problems = moments_across_problems,
    .moments_along_samples = moments_along_samples,
    .scores_across_problems = scores_across_problems,
    .scores_along_samples = scores_along_samples,
    .merge_moments = merge_moments,
    .transform = transform,
    .mixture_sums = mixture_sums,
#else
    .logarithms = logarithms,
    .layer = layer,
#endif
};
