/* A block of two-class problems, and what is found of them on the way to their results. */
#ifndef CGB_PROBLEMS_H
#define CGB_PROBLEMS_H

#include "block.h"

enum { MOST_VECTORS = BLOCK / CGB_WIDTH };

/* Sets of arguments, with a bit for each. */
enum {
    MEANS = 1 << CGB_MU1 | 1 << CGB_MU2,
    SIGMAS = 1 << CGB_SIGMA1 | 1 << CGB_SIGMA2,
    WEIGHTS = 1 << CGB_PRIOR1 | 1 << CGB_PRIOR2 | 1 << CGB_COST1 | 1 << CGB_COST2,
    ALL_ARGUMENTS = (1 << CGB_N_ARGUMENTS) - 1,
};

/* The arguments that decide each intermediate. If none of them varies, then find_constants works it
 * out once, and the passes leave it alone. */
enum { SHARE = SIGMAS, PEAK_RATIO = SIGMAS | WEIGHTS, STANDARD_UNITS = MEANS | SIGMAS };

typedef struct {
    int n_vectors, has_costs;
    int varying;         /* the set of arguments that differ between problems */
    int absent_prior;    /* if not 0, the argument that is still to be found, as 1 less the other */
    element *complement; /* where that argument lies */
    element *backup;     /* if set, receives what the only result held before */
    const element *arguments[CGB_N_ARGUMENTS];
    element *results[CGB_MAX_RESULTS]; /* distinct from the arguments */
    CGB(standard_units) units; /* only if they are constant */
    lanes twice_k[MOST_VECTORS], share[MOST_VECTORS];
    union { lanes root[MOST_VECTORS], odds[MOST_VECTORS]; }; /* no operation needs both */
    union { lanes reach[MOST_VECTORS], ratio[MOST_VECTORS]; };
} problems;

CGB_INLINE int varies(const problems *block, int intermediate) { return (block->varying & intermediate) != 0; }

/* Counted in vectors, so that one register indexes the arguments and the intermediates alike. */
#define FOR_EACH_VECTOR_OF(v, block) UNROLL_TWICE for (size_t v = 0, end = (size_t)(block)->n_vectors; v < end; v++)
#define AT(array, v) ((array) + (v) * CGB_WIDTH)

#endif
