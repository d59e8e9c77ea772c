/* The cut with a given specificity or sensitivity, or with equal error rates. Each is where a
 * quantity that rises with the cut reaches 0, so ranks alone give it and its interval.
 * cgbthresh/_fallback/balance.py is the same. */
#include <float.h>

#include "cutpoint.h"

static const double ROUNDING = 4 * DBL_EPSILON; /* of a rate, which 0.9 of 30 must not fail by */
/* The new samples of each class that fall on the wrong side of a cut amid a gap, by simulation. */
static const double GAP_OPTIMISM = 0.3;

/* The share of the upper class below a gap, less that of the lower class above it. A fixed error
 * rate takes the place of the class that has none. */
typedef struct {
    int fixed; /* the class whose error rate is given, or -1 */
    double error;
} balance;

static inline double imbalance_at(const cgb_ranking *r, balance b, cgb_gap gap)
{
    return (b.fixed == 0 ? b.error : cgb_error_at(r, gap, 1)) -
           (b.fixed == 1 ? b.error : cgb_error_at(r, gap, 0));
}

/* The gap that gives at least the fixed rate, or else the most nearly equal rates. */
static cgb_gap balanced_gap(cgb_workspace *work, const cgb_study *study, balance b)
{
    const cgb_ranking *r = &study->ranking;
    cgb_gap gap = r->marks[0];
    cgb_gap before = gap;
    while (imbalance_at(r, b, gap) < (b.fixed == 1 ? ROUNDING : -ROUNDING)) {
        before = gap;
        if (!cgb_next_gap(work, r, &gap))
            break;
    }
    if (b.fixed >= 0)
        return b.fixed ? before : gap;
    /* Of two that are as near, it is the more sensitive. */
    const double lead = imbalance_at(r, b, gap) + imbalance_at(r, b, before);
    return lead > (study->positive ? -ROUNDING : ROUNDING) ? before : gap;
}

/* By a score test, with half a sample to spare: -1 if the gap is surely too low, and 1 if too high.
 */
static int verdict_on(const cgb_ranking *r, balance b, cgb_gap gap, double critical)
{
    const double imbalance = imbalance_at(r, b, gap);
    const double per_sample = (b.fixed != 1) / r->of[0].n + (b.fixed != 0) / r->of[1].n;
    /* Equal rates are estimated from both classes together. */
    const double lower_share = 1 / (1 + r->of[1].n / r->of[0].n);
    const double error = b.fixed < 0 ? cgb_error_at(r, gap, 1) - lower_share * imbalance : b.error;
    const double excess = fabs(imbalance) - per_sample / 2;
    if (excess <= 0 || excess * excess <= critical * critical * error * (1 - error) * per_sample)
        return 0;
    return imbalance < 0 ? -1 : 1;
}

/* The population's cut may lie in the gap just beyond those that pass the test: on the side where
 * a fixed rate is exceeded, since ties may leave no gap that meets it exactly. */
static void find_span(cgb_workspace *work, const cgb_ranking *r, balance b, double critical,
                      cgb_cut *found)
{
    cgb_gap gap = r->marks[0];
    cgb_gap before = gap;
    int verdict = verdict_on(r, b, gap, critical);
    found->first = gap;
    while (verdict <= 0) {
        const int was_too_low = verdict < 0;
        before = gap;
        if (!cgb_next_gap(work, r, &gap))
            break;
        verdict = verdict_on(r, b, gap, critical);
        if (was_too_low)
            found->first = b.fixed == 0 ? gap : before;
    }
    found->last = b.fixed == 1 ? before : gap;
}

static int has_ties(const cgb_ranking *r)
{
    const double n_values = (double)(r->of[0].samples.length + r->of[1].samples.length);
    return (double)r->n_levels + 0.5 < fmax(n_values, r->of[0].n + r->of[1].n);
}

/* The cut with exactly so much of class c's weight beyond it, if each sample were spread out to
 * its inner neighbour. It is NaN unless both are finite. */
static double interpolated(const cgb_ranking *r, cgb_gap gap, int c, double error)
{
    const cgb_histogram own = r->of[c].samples;
    const int64_t outer = gap.at[c] - !c;
    const double *pair = own.values + outer - !c;
    if (!(fabs(own.values[outer]) < DBL_MAX && fabs(pair[0]) < DBL_MAX && fabs(pair[1]) < DBL_MAX))
        return NAN;
    const double spare = (error - cgb_error_at(r, gap, c)) * r->of[c].total;
    const double inwards = cgb_clip(spare / (own.weights ? own.weights[outer] : 1), 0, 1);
    return cgb_cut_from(pair[0], pair[1], c ? inwards : 1 - inwards);
}

cgb_cut cgb_balance(cgb_workspace *work, const cgb_study *study, const cgb_request *request,
                    cgb_target target)
{
    const cgb_ranking *r = &study->ranking;
    const int c = request->aim == CGB_SENSITIVITY ? study->positive : !study->positive;
    const balance wanted = {request->aim == CGB_EER ? -1 : c, 1 - target.rate};
    /* A new sample falls on its own side of the sample of rank k with the chance k / (n + 1). */
    const int is_ranked = wanted.fixed >= 0 && !request->is_counted;
    const double ranked_error = wanted.error - target.rate / r->of[c].n;
    const balance sought = {wanted.fixed, is_ranked ? fmax(ranked_error, 0) : wanted.error};
    const int is_supported = ranked_error > -ROUNDING;

    const cgb_gap gap = balanced_gap(work, study, sought);
    const double between =
        is_ranked && is_supported && !has_ties(r) ? interpolated(r, gap, c, sought.error) : NAN;
    cgb_cut found = {.cut = isnan(between) ? cgb_middle_of(r, gap) : between};
    find_span(work, r, wanted, request->critical, &found);

    const cgb_gap holding = cgb_gap_at(r, found.cut);
    const double unseen = isnan(between) ? GAP_OPTIMISM : 0;
    for (int k = 0; k < 2; k++) {
        found.counted[k] = cgb_error_at(r, holding, k);
        found.expected[k] = fmin(found.counted[k] + unseen / r->of[k].n, 1);
    }
    if (!isnan(between))
        found.expected[c] = wanted.error;
    else if (is_ranked && !is_supported)
        found.expected[c] = fmax(found.counted[c], 1 / (r->of[c].n + 1));
    else if (is_ranked && found.counted[c] <= wanted.error)
        found.expected[c] = fmin(found.expected[c], wanted.error);
    return found;
}
