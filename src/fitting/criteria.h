/* How models of different sizes are compared, as in cgbthresh/_math/criteria.py. */
#ifndef CGB_CRITERIA_H
#define CGB_CRITERIA_H

#include <math.h>

#define CGB_LOG_ROOT_TAU 0.9189385332046728 /* ln sqrt(2 pi) */

static inline int cgb_count_parameters(int n_classes, int equal_sigma) { return equal_sigma ? 2 * n_classes : 3 * n_classes - 1; }

static inline double cgb_bic(double log_likelihood, int n_parameters, double n_samples)
{
    return n_parameters * log(n_samples) - 2 * log_likelihood;
}

#endif
