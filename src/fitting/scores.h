/* A second look at labelled samples: how they lie in their classes, and whether the figures of the
 * Gaussians hold of them. cgbthresh/_fallback/scores.py is the same. */
#ifndef CGB_SCORES_H
#define CGB_SCORES_H

#include "figures.h"
#include "fitting.h"

enum { CGB_SCORE_BINS = 65 }; /* of about an eighth of a sigma; the outer two are open */
/* Irrational, so that no level of rounded samples lies on an edge. */
#define CGB_BINS_IN_SIGMA (2.5 * CGB_PI)

/* The weights of one class's samples. Only doubles, and those of parts add up. */
typedef struct {
    double bins[CGB_SCORE_BINS];
    double beyond[2]; /* at or beyond each limit */
    double far[3];    /* times the second, third and fourth powers of the scores in the open bins */
    double unused;    /* takes what belongs in no closed bin, which saves a branch */
} cgb_tally;

/* What kernels/scores.h counts. */
typedef struct {
    const cgb_labelled *samples; /* its `moments` is not used */
    const double *mu, *sigma;    /* of each problem and class */
    cgb_tally *tallies;          /* of each part, problem and class; they must begin as zeros */
} cgb_scoring;

enum { CGB_N_POWERS = 4 };

typedef struct {
    double shares[CGB_SCORE_BINS + 1];           /* below each end of each bin */
    double powers[CGB_SCORE_BINS][CGB_N_POWERS]; /* of the score in each, from the first on */
} cgb_binned_normal;

void cgb_normal_bins(cgb_binned_normal *normal);

/* Whether the model's AUC and errors are near the counted ones. `n` has each class's size, and
 * `tails` gets those of a cgb_knowledge, and `margin` how far the misfit may move a share that
 * cgb_fit_prior finds with these classes. */
int cgb_check_figures(cgb_workspace *work, cgb_model model, const double *n,
                      const cgb_tally *tallies, const cgb_binned_normal *normal, double *tails,
                      double *margin);

#endif
