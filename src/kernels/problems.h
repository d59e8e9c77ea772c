/* A block of two-class problems, and what is found of them on the way to their results. */
#ifndef CGB_PROBLEMS_H
#define CGB_PROBLEMS_H

#include "block.h"

enum { MOST_VECTORS = BLOCK / CGB_WIDTH };

typedef struct {
    int n_vectors, has_costs;
    int has_one_shape;   /* only the means and x vary, and find_peak_ratios has been called */
    int absent_prior;    /* if not 0, the argument that is still to be found, as 1 less the other */
    element *complement; /* where that argument lies */
    element *backup;     /* if set, receives what the only result held before */
    const element *arguments[CGB_N_ARGUMENTS];
    element *results[CGB_MAX_RESULTS]; /* distinct from the arguments */
    lanes twice_k[MOST_VECTORS], share[MOST_VECTORS];
    union { lanes root[MOST_VECTORS], odds[MOST_VECTORS]; }; /* no operation needs both */
    union { lanes reach[MOST_VECTORS], ratio[MOST_VECTORS]; };
} problems;

/* Counted in vectors, so that one register indexes the arguments and the intermediates alike. */
#define FOR_EACH_VECTOR_OF(v, block) UNROLL_TWICE for (size_t v = 0, end = (size_t)(block)->n_vectors; v < end; v++)
#define AT(array, v) ((array) + (v) * CGB_WIDTH)

#endif
