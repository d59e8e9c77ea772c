/* The fits of one run of samples with no options, from start to end on the caller's thread. They are
 * what other libraries' compiled code calls, by way of cython_api.pyx. */
#ifndef CGB_ONE_PROBLEM_H
#define CGB_ONE_PROBLEM_H

#include "kernels.h"

typedef struct {
    cgb_mixture mixture; /* of two classes, without `information` */
    double cut;
    int separated;
} cgb_cut_mixture;

/* Each returns the status, or CGB_UNFINISHED if memory ran out. `x` has one axis and no mask. */
int cgb_split_of_samples(const cgb_isa *isa, const cgb_operand *x, cgb_split *split);
int cgb_mixture_of_samples(const cgb_isa *isa, const cgb_operand *x, cgb_cut_mixture *result);

enum { CGB_UNFINISHED = -1 };

/* What the core hands to cython_api.pyx, which is a library of its own and so cannot link to it. */
typedef struct {
    const cgb_isa **isa; /* the one in use */
    int (*split_of_samples)(const cgb_isa *, const cgb_operand *, cgb_split *);
    int (*mixture_of_samples)(const cgb_isa *, const cgb_operand *, cgb_cut_mixture *);
} cgb_core;

#endif
