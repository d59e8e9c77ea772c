/* Classes in order of mean: where neighbours meet, and how far apart they are. */
#ifndef CGB_NEIGHBOURS_H
#define CGB_NEIGHBOURS_H

#include "workspace.h"

#define CGB_LEAST_SEPARATION 2 /* two like classes that are closer make a single peak */

/* The numbers of the classes. Those of equal means keep their order. */
int *cgb_order_of_mean(cgb_workspace *work, int n_classes, const double *mu);

/* The smallest Ashman's D, with sigmas of at least `step`. `order` is NULL if the means rise. */
double cgb_separation(int n_classes, const int *order, const double *mu, const double *sigma,
                      double step);

typedef struct {
    int n_classes;
    const double *mu, *sigma, *prior, *cost; /* the costs may be NULL if they are equal */
} cgb_classes;

/* Of a model as likelihood.h lays it out. It has no costs. */
static inline cgb_classes cgb_classes_of(int n_classes, const double *model)
{
    return (cgb_classes){n_classes, model + n_classes, model + 2 * n_classes, model, NULL};
}

int cgb_has_nan(cgb_classes classes);

/* The threshold between two of the classes, with their priors and costs or else with equal ones. */
double cgb_crossing(cgb_workspace *work, cgb_classes classes, int low, int high, int is_weighted);

/* One cut fewer than there are classes, which never decrease. They are NaN if a parameter is.
 * `meeting` gets the two classes that meet at each, from below and from above, or is NULL. */
void cgb_ordered_cuts(cgb_workspace *work, cgb_classes classes, double *cuts, intptr_t *meeting);

/* As cgb_cut_in_units, but below 1 for the logit: a proportion of 1 is above every cut. */
double cgb_cut_for_samples(cgb_scale scale, double cut);

/* The ordered cuts in the data's units. */
void cgb_thresholds(cgb_workspace *work, cgb_classes classes, cgb_scale scale, double *cuts);

#endif
