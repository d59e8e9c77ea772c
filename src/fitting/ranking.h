/* The samples of two classes in order, and the gaps between their distinct values.
 * cgbthresh/_fallback/ranking.py is the same. */
#ifndef CGB_RANKING_H
#define CGB_RANKING_H

#include "fitting.h"

/* Its values rise, and may repeat. Infinite samples are held as the largest doubles, which leaves
 * the infinities to stand before the first value and after the last. */
typedef struct {
    cgb_histogram samples; /* without weights if each is 1 */
    double total;          /* of the weights */
    double n;              /* the number of samples that it counts for */
} cgb_ranked_class;

/* Where a cut may lie. The one that is all zeros lies below every sample. */
typedef struct {
    int64_t number;
    int64_t at[2];   /* of each class's first sample above it */
    double below[2]; /* the weight of each class */
} cgb_gap;

typedef struct {
    cgb_ranked_class of[2];
    /* cgb_count_auc sets the rest, as it walks through all the gaps. */
    int64_t n_levels; /* the distinct values */
    cgb_gap *marks;   /* the first gap, some in between and the last, so that walks can skip */
    int64_t n_marks;
} cgb_ranking;

typedef struct {
    const cgb_operand *x, *weights, *codes; /* the weights may be NULL */
    int64_t start, stop;
    int positive; /* the code of that class, 0 or 1; a negative code leaves its sample out */
} cgb_two_samples;

/* The negatives and then the positives, of those that are not NaN and have weight. */
cgb_ranking cgb_rank(cgb_workspace *work, cgb_two_samples source);

static inline double cgb_top_of(const cgb_ranking *r, cgb_gap gap)
{
    return cgb_lesser(r->of[0].samples.values[gap.at[0]], r->of[1].samples.values[gap.at[1]]);
}

static inline double cgb_bottom_of(const cgb_ranking *r, cgb_gap gap)
{
    return cgb_greater(r->of[0].samples.values[gap.at[0] - 1],
                       r->of[1].samples.values[gap.at[1] - 1]);
}

/* Passes the samples of one class up to this finite value. */
static inline void cgb_pass(cgb_histogram samples, double value, int64_t *at, double *below)
{
    if (samples.weights) {
        while (samples.values[*at] <= value)
            *below += samples.weights[(*at)++];
        return;
    }
    *at += samples.values[*at] <= value; /* nothing predicts which class comes next */
    while (samples.values[*at] <= value)
        ++*at;
    *below = (double)*at;
}

/* Moves up to the next gap, and returns whether there was one. */
static inline int cgb_next_gap(cgb_workspace *work, const cgb_ranking *r, cgb_gap *gap)
{
    enum { GAPS_PER_REPORT = 1 << 16, NS_EACH = 4 };
    const double value = cgb_top_of(r, *gap);
    if (value == INFINITY)
        return 0;
    cgb_pass(r->of[0].samples, value, gap->at, gap->below);
    cgb_pass(r->of[1].samples, value, gap->at + 1, gap->below + 1);
    if (!(++gap->number & (GAPS_PER_REPORT - 1)))
        cgb_spend(work, GAPS_PER_REPORT * NS_EACH);
    return 1;
}

/* The cut this share of the way from one value to the next, which keeps that next one above it. */
double cgb_cut_from(double low, double high, double share);

/* The share of a class that lies on the wrong side of a gap, if class 1 belongs above it. */
static inline double cgb_error_at(const cgb_ranking *r, cgb_gap gap, int c)
{
    return (c ? gap.below[1] : r->of[0].total - gap.below[0]) / r->of[c].total;
}

static inline double cgb_middle_of(const cgb_ranking *r, cgb_gap gap)
{
    return cgb_cut_from(cgb_bottom_of(r, gap), cgb_top_of(r, gap), 0.5);
}

/* The gap that holds a cut. Its number is not set. */
cgb_gap cgb_gap_at(const cgb_ranking *r, double cut);

/* Makes class 1 class 0, and class 0 class 1. */
void cgb_swap_classes(cgb_ranking *r);

typedef struct {
    double areas[2]; /* the AUC if the positives lie above, and if they lie below */
    double variance; /* DeLong's */
} cgb_counted_auc;

cgb_counted_auc cgb_count_auc(cgb_workspace *work, cgb_ranking *r);

/* Gaussians of the two classes, on the scale that suits them best. */
typedef struct {
    cgb_scale scale;
    double mu[2], sigma[2];
    int fit; /* whether the samples' skewness and tails allow them; if not, the rest is unset */
} cgb_gaussian_pair;

cgb_gaussian_pair cgb_fit_pair(cgb_workspace *work, const cgb_ranking *r);

#endif
