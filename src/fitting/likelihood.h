/* The sums behind a mixture's likelihood, which kernels/mixture.h and kernels/ranges.h compute.
 * A model of K classes is 3K doubles: its priors, then its means, then its sigmas. */
#ifndef CGB_LIKELIHOOD_H
#define CGB_LIKELIHOOD_H

#include <stdint.h>

enum { CGB_MIXTURE_SCRATCH = 5 * 256 }; /* doubles for each class */

/* Rising, distinct values with positive weights. */
typedef struct {
    double *values, *weights;
    int64_t length;
} cgb_histogram;

/* Samples that are known only to lie between two ends, which may be infinite. */
typedef struct {
    double *lower, *upper, *weights;
    int64_t length;
} cgb_ranges;

/* Adds to 1 + 5K + (3K)^2 sums over the points. With r a class's share of a point and z the point's
 * score in that class, they are the weighted sums of
 *   - the log-density, less its constant;
 *   - for each class, r times 1, z, z^2 - 1, z^3 - 3z and z^4 - 4z^2 + 1;
 *   - the products of each two of the 3K terms r, r z and r (z^2 - 1).
 * A range adds the logarithm of its mass, and the mean of each term over it. */
typedef void cgb_mixture_sums(cgb_histogram data, cgb_ranges ranges, int n_classes, const double *model, double *scratch, double *sums);

static inline int cgb_count_sums(int n_classes) { return 1 + 5 * n_classes + 9 * n_classes * n_classes; }

#endif
