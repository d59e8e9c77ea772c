/* One problem in doubles, whatever its arguments: screen it, try plain doubles, then extended ones. */
#ifndef CGB_SOLVE_H
#define CGB_SOLVE_H

#include "number_double.h"
#include "number_extended.h"

#define CGB_NUMBER double
#define CGB_PRECISION 64
#include "elementary.h"
#include "formulas.h"
#undef CGB_NUMBER
#undef CGB_PRECISION

#define CGB_NUMBER extended
#define CGB_PRECISION 0
#include "formulas.h"
#undef CGB_NUMBER
#undef CGB_PRECISION

#define CGB_NUMBER double
#include "screen.h"
#undef CGB_NUMBER

static inline void cgb_solve_extended(int operation, const double *a, double *result)
{
    cgb_extended_problem p;
    cgb_extended_real extended[CGB_MAX_RESULTS] = {{0, 0}, {0, 0}, {0, 0}};
    p.mu1 = cgb_extended_set(a[CGB_MU1]), p.sigma1 = cgb_extended_set(a[CGB_SIGMA1]), p.prior1 = cgb_extended_set(a[CGB_PRIOR1]);
    p.mu2 = cgb_extended_set(a[CGB_MU2]), p.sigma2 = cgb_extended_set(a[CGB_SIGMA2]), p.prior2 = cgb_extended_set(a[CGB_PRIOR2]);
    /* A finite x beyond every crossing gives the limit, with no infinity to multiply by 0. */
    p.x = isinf(a[CGB_X]) ? cgb_extended_scaled(a[CGB_X] < 0 ? -1 : 1, CGB_EXTENDED_FAR) : cgb_extended_set(a[CGB_X]);
    cgb_extended_real k = cgb_extended_log_ratio(p.sigma1, cgb_extended_mul(p.prior2, cgb_extended_set(a[CGB_COST2])),
                                         p.sigma2, cgb_extended_mul(p.prior1, cgb_extended_set(a[CGB_COST1])));
    p.twice_k = cgb_extended_add(k, k);
    p.share = cgb_extended_narrow_share(p.sigma1, p.sigma2);
    cgb_extended_find_root(&p);
    p.crosses_plainly = 0;
    cgb_extended_evaluate(operation, &p, extended);
    for (int i = 0; i < cgb_result_count(operation); i++)
        result[i] = cgb_extended_round(extended[i]);
}

/* What an invalid or missing problem has in place of result `index`. */
CGB_INLINE double cgb_no_result(int operation, int index)
{
    return operation == cgb_operation_boundaries && index == 2 ? 0 : (double)NAN;
}

/* Fills `result` and returns whether the arguments are invalid. */
CGB_INLINE int cgb_solve(int operation, const double *arguments, double *result)
{
    cgb_double_evaluate_point(operation, arguments, result);
    if (!isnan(result[0]))
        return 0;
    int invalid = cgb_double_is_invalid(arguments, 1);
    if (!invalid && !cgb_double_is_missing(arguments, 1))
        cgb_solve_extended(operation, arguments, result);
    else
        for (int i = 0; i < cgb_result_count(operation); i++)
            result[i] = cgb_no_result(operation, i);
    return invalid;
}

#endif
