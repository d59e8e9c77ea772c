/* The cut between two known classes of any shape. cgbthresh/_fallback/cutpoint.py is the same, and
 * docs/mathematics.md has the method in words. */
#ifndef CGB_CUTPOINT_H
#define CGB_CUTPOINT_H

#include "ranking.h"

/* What a cut is for, as Aim in cgbthresh/_types.py. The first four seek a least loss, and the
 * others a balance of the two error rates. */
enum {
    CGB_COST,
    CGB_SAMPLE_COST,
    CGB_F1,
    CGB_MCC,
    CGB_EER,
    CGB_SPECIFICITY,
    CGB_SENSITIVITY,
};

typedef struct {
    double rate; /* the prior, the specificity or the sensitivity, if the aim has one */
    double cost; /* of a miss, in false alarms */
} cgb_target;

typedef struct {
    int aim;
    int direction;   /* 1 if the positives lie above, -1 if below, and 0 to go by the AUC */
    int is_counted;  /* whether the cut is for these samples, and not for new ones */
    double critical; /* the normal score of the intervals' level */
    int64_t n_targets;
    const cgb_target *targets;
    const double *norms; /* of survey weights, each class's root sum of squares; or NULL */
} cgb_request;

typedef struct {
    double value, ends[2];
} cgb_figure;

typedef struct {
    cgb_figure threshold, sensitivity, specificity, auc;
} cgb_figures;

typedef struct {
    cgb_figures *figures; /* for each target; the caller sets the room */
    double *n;            /* likewise: the negatives and the positives */
    int is_above;
    int culprit; /* the class that makes the problem invalid: 1 for the positives */
} cgb_cutpoint;

/* Returns the status. */
int cgb_find_cutpoint(cgb_workspace *work, cgb_two_samples samples, const cgb_request *request,
                      cgb_cutpoint *found);

/* ---- One cut. Here class 0 is the one below it, and class 1 the one above. ---- */

typedef struct {
    cgb_ranking ranking;
    cgb_gaussian_pair gaussians;
    int positive; /* which of the two */
} cgb_study;

typedef struct {
    double cut;
    cgb_gap first, last; /* of those that may hold the population's own cut */
    double counted[2];   /* each class's error rate on the samples */
    double expected[2];  /* and on new ones */
} cgb_cut;

/* least_loss.c and balance.c */
cgb_cut cgb_least_loss(cgb_workspace *work, const cgb_study *study, const cgb_request *request,
                       cgb_target target);
cgb_cut cgb_balance(cgb_workspace *work, const cgb_study *study, const cgb_request *request,
                    cgb_target target);

#endif
