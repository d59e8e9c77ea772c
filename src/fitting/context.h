/* What is known of a problem besides its samples: its controls, and any related specimens.
 *
 * Places and distances here are half of the values, so that no difference overflows. */
#ifndef CGB_CONTEXT_H
#define CGB_CONTEXT_H

#include "splits.h"

#define CGB_LEAST_SHARE 1e-6   /* of a side */
#define CGB_MOST_SAMPLES 30000 /* more tell no more, since real specimens differ anyway */
#define CGB_NS_TO_SCORE 50000

/* The quantiles that describe one side of a cut. The second is its median. */
enum { CGB_N_SIDE_QUANTILES = 3 };
static inline double cgb_side_quantile(int q) { return q == 0 ? 0.1 : q == 1 ? 0.5 : 0.9; }

/* The place of the cut above so many values. Beyond all of them, it is at the outermost. */
static inline double cgb_half_of_cut(cgb_histogram data, int64_t n_lower)
{
    return data.values[n_lower - (n_lower > 0)] / 4 +
           data.values[n_lower - (n_lower == data.length)] / 4;
}

/* ---- specimens.c ---- */

/* Of a split. The first two kinds are there for each side. */
enum { CGB_MEDIAN = 0, CGB_SPREAD = 2, CGB_DISTANCE = 4, CGB_CUT, CGB_N_MEASURES };

enum {
    /* The share below each place: of all the samples, and of those that lie below or above the cut
     * of their own specimen. */
    CGB_ALL,
    CGB_LOWER,
    CGB_UPPER,
    CGB_N_GROUPS,
    /* The same for those cuts, and the chance that the cut of the pooled samples lies below it. */
    CGB_CUTS = CGB_N_GROUPS,
    CGB_POOLED_CUT,
    /* The chance that a cut there is good for the pooled samples, and the share of the specimens
     * for which it is as good as their own. */
    CGB_POOLED_GOOD,
    CGB_AGREEMENT,
    /* How much the specimens differ in their shares below it, and within each of its sides. */
    CGB_CONTRAST,
    CGB_DRIFT,
    CGB_N_CURVES = CGB_DRIFT + 2,
};

enum { CGB_POOLED_TWO, CGB_POOLED_CONFIDENCE, CGB_TRUST, CGB_MOST_CONTRAST, CGB_N_FACTS };

struct cgb_related {
    int length;
    double places[CGB_MOST_CUTS]; /* rising */
    double curves[CGB_N_CURVES][CGB_MOST_CUTS];
    double sizes[CGB_N_GROUPS]; /* in samples */
    /* Of each measure of the specimens' own splits: its median, and that between its quartiles. */
    double typical[CGB_N_MEASURES], scatter[CGB_N_MEASURES];
    double facts[CGB_N_FACTS]; /* each from 0 to 1 */
    double count;              /* of the valid specimens */
    double cut;                /* of the pooled samples, in the data's units */
};

/* ---- context.c ---- */

/* `features` gets a row for each, with an entry for each of the candidates and for the cuts below
 * and above all the values, which come first and last. `related` may be NULL. */
void cgb_describe_context(cgb_workspace *work, const cgb_pooled *pool, const cgb_related *related,
                          const cgb_candidates *alone, float *features);

#endif
