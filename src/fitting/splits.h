/* The steps from a problem to find_threshold's cut, in the order in which they are taken. Each file has
 * a namesake in cgbthresh/_fallback/. All weights here are in samples. */
#ifndef CGB_SPLITS_H
#define CGB_SPLITS_H

#include "criteria.h"
#include "fitting.h"

#define CGB_SEPARATED 0.8 /* the least chance of two classes at which they count as shown */

static inline int64_t cgb_clip_count(int64_t n, int64_t least, int64_t most) { return n < least ? least : n > most ? most : n; }

/* How many of the rising numbers are less than each mark. The searches go side by side, so that none
 * waits for its own loads. */
static inline void cgb_count_below(const double *rising, int64_t length, const double *marks, int n_marks, int64_t *counts)
{
    for (int m = 0; m < n_marks; m++)
        counts[m] = 0;
    for (int64_t size = length + 1; size > 1; size -= size / 2)
        for (int m = 0; m < n_marks; m++)
            counts[m] += (rising[counts[m] + size / 2 - 1] < marks[m]) * (size / 2);
}

/* The numbers of the points in which these running totals are reached. It overwrites the marks, a little
 * lower, so that rounding does not decide where one ends a point. */
static inline void cgb_find_holding(const double *up_to, int64_t length, double *marks, int n_marks, int64_t *points)
{
    for (int m = 0; m < n_marks; m++)
        marks[m] *= 1 - 1e-12;
    cgb_count_below(up_to, length - 1, marks, n_marks, points);
}

/* ---- candidates.c ---- */

enum { CGB_N_AXES = 3 };

/* A problem's distinct values, with those that only noise tells apart as one. */
typedef struct {
    int64_t length;
    double *places;           /* rising, with no unit */
    double *shares, *up_to;   /* the latter is the share at or below each */
    int64_t *last;            /* the number of the last value of each */
    double *axes[CGB_N_AXES]; /* from 0 to 1: linear, and with the low end or the high end spread out */
    double n_samples;
} cgb_levels;

/* Of at least two values. */
cgb_levels cgb_levels_of(cgb_workspace *work, cgb_histogram data);

/* Gives the level below each candidate cut, and returns how many there are. Up to two levels may be `wanted` among them. */
int cgb_choose_candidates(cgb_workspace *work, const cgb_levels *levels, const int64_t *wanted, int n_wanted, int64_t *below);

/* ---- features.c and scorer.c ---- */

/* `features` gets a row of `count` for each feature. */
void cgb_compute_features(cgb_workspace *work, const cgb_levels *levels, const int64_t *below, int count, float *features);

/* Log-odds: of being the best cut, relative to the others; of two classes; and of those with a cut that
 * reaches 90% of the best one's Matthews correlation. */
typedef struct {
    double best, two, good;
} cgb_scores;

static inline double cgb_chance(double log_odds) { return 1 / (1 + exp(-log_odds)); }

/* The first knows only the samples. The second gets the features of context.c. */
typedef enum { CGB_ALONE, CGB_IN_CONTEXT } cgb_scorer;

/* Returns the last hidden units of each candidate. `features` needs room for CGB_LAYER_BLOCK more numbers. */
const float *cgb_score(cgb_workspace *work, cgb_scorer scorer, float *features, int count, cgb_scores *scores);

/* ---- pool.c ---- */

/* Samples and controls on one list of values. Each has its weight there, which may be 0. */
typedef struct {
    cgb_histogram data; /* both, as the scorer sees them */
    double *samples;
    double *controls[2]; /* NULL for a class without any */
} cgb_pooled;

static inline int cgb_has_controls(const cgb_pooled *pool) { return pool->controls[0] || pool->controls[1]; }

/* Controls beyond a limit are put at it, as the samples are. */
cgb_pooled cgb_pool_with_controls(cgb_workspace *work, const cgb_problem *problem);

/* The same with the samples spread over any bins. */
cgb_pooled cgb_as_scored(cgb_workspace *work, const cgb_problem *problem);

cgb_pooled cgb_part_of_pool(const cgb_pooled *pool, int64_t start, int64_t stop);

/* ---- splits.c ---- */

typedef struct {
    int count;
    int first_allowed, last_allowed;
    int64_t n_lower[CGB_MOST_CUTS];
    cgb_scores scores[CGB_MOST_CUTS];
    const float *units;
} cgb_candidates;

/* By the first scorer. Those with `first` to `last` values below them are allowed. */
void cgb_score_candidates(cgb_workspace *work, cgb_histogram data, int64_t first, int64_t last, cgb_candidates *all);

/* Of those that are allowed. */
int cgb_best_candidate(const cgb_candidates *all);

typedef struct {
    int64_t n_lower;   /* the values below the split, which may be none or all */
    double two, good;  /* the chance of two classes, and of those with a good cut here */
    double as_good[2]; /* the values between which cuts are about as good */
} cgb_chosen;

/* The least and the most values that may lie below the cut. */
void cgb_allowed_by(const double *within, cgb_histogram data, int64_t *first, int64_t *last);

cgb_chosen cgb_split_at(cgb_histogram data, const cgb_candidates *all, int candidate);

/* `related` may be NULL. */
cgb_chosen cgb_best_split(cgb_workspace *work, const cgb_pooled *pool, const double *within, const cgb_related *related);

/* ---- find_threshold.c, whose steps related.c takes for each specimen ---- */

/* Returns the status of the problem that was given. The other two take the one that this makes of it. */
int cgb_admit(cgb_workspace *work, const cgb_problem *given, cgb_problem *problem);

cgb_chosen cgb_choose_split(cgb_workspace *work, const cgb_problem *problem, const double *within, int may_be_counts, const cgb_related *related);

/* It takes a `suggested` cut that is as good as the chosen one. That may be NaN. */
cgb_split cgb_place_cut(cgb_workspace *work, const cgb_problem *problem, const double *within, cgb_chosen chosen, double suggested);

/* ---- crossing.c and sides.c ---- */

enum { CGB_MOST_CELLS = 32 };

/* The first and the last are open, and the edges lie between them. */
typedef struct {
    int length, n_lower;
    double edges[CGB_MOST_CELLS], counts[CGB_MOST_CELLS];
    double probits[CGB_MOST_CELLS]; /* of the share of its side below each edge, but the split's */
    double outer[2];                /* the middle value of each open cell */
} cgb_split_cells;

/* For a split after so many values. Returns whether there are enough cells to fit. */
int cgb_cut_cells(cgb_workspace *work, cgb_histogram data, int64_t n_lower, cgb_edges bins, cgb_split_cells *cells);

/* Where they cross, in the data's units. */
double cgb_cut_of(cgb_workspace *work, const cgb_two_classes *classes);

/* Returns whether two Gaussians fit and cross between `ends`. If not, only `classes->scale` counts: it
 * is the one that suits best. */
int cgb_fit_crossing(cgb_workspace *work, const cgb_split_cells *cells, const double *ends, const double *limits, cgb_two_classes *classes);

/* For a split after `n_lower` values, which becomes the number of those that are left. */
cgb_histogram cgb_without_outliers(cgb_histogram data, int64_t *n_lower);

/* The sizes and moments of the samples up to a cut and above it. A side without any has NaN. */
cgb_two_classes cgb_describe(cgb_workspace *work, cgb_histogram data, double cut, cgb_scale scale);

#endif
