/* The cut with the least expected cost, or the best F1 or MCC. cgbthresh/_fallback/least_loss.py is
 * the same. */
#include <float.h>

#include "cutpoint.h"

static const double TIED = 1e-12; /* the share by which equal losses may differ in their rounding */
/* Of a level's normal score. That many standard errors of loss hold the best cut at that level. */
static const double REACH = 0.87;
static const double SMOOTHED_REACH = 1.7; /* standard errors: of the gaps that are smoothed over */
static const double CROSSING_REACH = 2.1; /* and within which the counts allow a crossing */
static const double SHARPNESS = 3;     /* a gap's weight falls by e^this for each standard error */
static const double MOST_EXCESS = 0.5; /* standard errors, of the loss at the smoothed gap */
/* By how much the errors at a cut fall short of those of new samples, as simulations show: in
 * standard errors of loss at the best gap and at the smoothed one, and in samples at a crossing. */
static const double COUNTED_OPTIMISM = 0.5;
static const double SMOOTHED_OPTIMISM = 0.2;
static const double CROSSING_OPTIMISM = 0.25;
enum { ROUNDS = 12 }; /* of the crossing, where the loss is not linear */

/* ---- The loss of two error rates ---- */

typedef struct {
    int aim, positive;
    double weights[2]; /* of the classes: prior times cost, or else their shares of the sample */
    double per_total[2];
} loss_function;

static loss_function loss_for(const cgb_study *study, int aim, cgb_target target)
{
    const cgb_ranked_class *of = study->ranking.of;
    const int positive = study->positive;
    loss_function f = {aim, positive, {0, 0}, {1 / of[0].total, 1 / of[1].total}};
    for (int c = 0; c < 2; c++) {
        const double given = c == positive ? target.rate : 1 - target.rate;
        const double share = fmax(1 / (1 + of[!c].total / of[c].total), DBL_MIN);
        f.weights[c] = aim == CGB_COST ? given : share;
    }
    if (aim <= CGB_SAMPLE_COST) {
        f.weights[positive] *= target.cost;
        const double larger = fmax(f.weights[0], f.weights[1]);
        f.weights[0] /= larger;
        f.weights[1] /= larger;
    }
    return f;
}

/* 1 less the F1 or the MCC. Where a cut calls all samples one class, the MCC counts as 0. */
static double curved_loss(const loss_function *f, const double *errors)
{
    const double *shares = f->weights;
    const double wrong[] = {shares[0] * errors[0], shares[1] * errors[1]};
    const double right[] = {shares[0] * (1 - errors[0]), shares[1] * (1 - errors[1])};
    if (f->aim == CGB_F1)
        return (wrong[0] + wrong[1]) / (wrong[0] + wrong[1] + 2 * right[f->positive]);
    const double margins = (right[0] + wrong[1]) * (right[1] + wrong[0]);
    return margins > 0 ? 1 - (1 - errors[0] - errors[1]) * sqrt(shares[0] * shares[1] / margins)
                       : 1;
}

static inline double loss_at(const loss_function *f, const cgb_ranking *r, cgb_gap gap)
{
    const double wrong[] = {r->of[0].total - gap.below[0], gap.below[1]};
    if (f->aim <= CGB_SAMPLE_COST)
        return f->weights[0] * (wrong[0] * f->per_total[0]) +
               f->weights[1] * (wrong[1] * f->per_total[1]);
    const double errors[] = {cgb_error_at(r, gap, 0), cgb_error_at(r, gap, 1)};
    return curved_loss(f, errors);
}

/* No gap from this mark to the next has less, as if their lower class all came first. */
static inline double least_after(const loss_function *f, const cgb_ranking *r, const cgb_gap *mark)
{
    return loss_at(f, r, (cgb_gap){.below = {mark[1].below[0], mark[0].below[1]}});
}

/* Of the loss, by each error rate. They are the costs for which the same cut is the best. */
static void find_slopes(const loss_function *f, const double *errors, double *slopes)
{
    const double *shares = f->weights;
    slopes[0] = shares[0];
    slopes[1] = shares[1];
    if (f->aim == CGB_F1) {
        const int p = f->positive;
        const double f1 = 1 - curved_loss(f, errors);
        const double denominator = shares[p] * (2 - errors[p]) + shares[!p] * errors[!p];
        slopes[p] *= (2 - f1) / denominator;
        slopes[!p] *= f1 / denominator;
    } else if (f->aim == CGB_MCC) {
        const double lower = shares[0] * (1 - errors[0]) + shares[1] * errors[1];
        const double upper = shares[1] * (1 - errors[1]) + shares[0] * errors[0];
        const int is_trivial = !(lower * upper > 0);
        const double factor = is_trivial ? 1 : sqrt(shares[0] * shares[1] / (lower * upper));
        const double tilt = is_trivial ? 0 : (1 - errors[0] - errors[1]) * (1 / upper - 1 / lower);
        slopes[0] = factor * (1 + shares[0] * tilt / 2);
        slopes[1] = factor * (1 - shares[1] * tilt / 2);
    }
}

/* ---- The best gap, and those that are as good within noise ---- */

typedef struct {
    loss_function loss;
    cgb_gap best;
    double least;         /* its loss */
    double per_sample[2]; /* the loss of one error in each class */
    double variances[2]
                    [2]; /* of a difference in loss, for each share of a class between two gaps */
} optimum;

/* Of tied gaps it is the middle one, and of two in the middle the more sensitive. */
static void find_best(cgb_workspace *work, const cgb_ranking *r, optimum *o)
{
    const loss_function f = o->loss;
    cgb_gap best = r->marks[0];
    double least = loss_at(&f, r, best);
    double known = least;
    int64_t n_tied = 1;
    for (int64_t k = 1; k < r->n_marks; k++)
        known = cgb_lesser(loss_at(&f, r, r->marks[k]), known);
    for (const cgb_gap *mark = r->marks; mark + 1 < r->marks + r->n_marks; mark++) {
        if (least_after(&f, r, mark) > known * (1 + 2 * TIED))
            continue;
        for (cgb_gap gap = *mark; gap.number < mark[1].number && cgb_next_gap(work, r, &gap);) {
            const double loss = loss_at(&f, r, gap);
            if (loss < least * (1 - TIED)) {
                best = gap;
                least = loss;
                n_tied = 0;
            }
            n_tied += loss <= least * (1 + TIED);
        }
    }
    for (int64_t left = (n_tied - f.positive) / 2; left && cgb_next_gap(work, r, &best);)
        left -= loss_at(&f, r, best) <= least * (1 + TIED);
    o->best = best;
}

/* The noise of the loss is that of its tangent at the best gap, which is a sum.
 *
 * The samples between two gaps are what their losses differ by. Its variance is the greater of what
 * they show, and of what would be so if the gaps were equally good. The second allows for costly
 * errors that happen to be absent. */
static void find_noise(const cgb_ranking *r, optimum *o)
{
    const double errors[] = {cgb_error_at(r, o->best, 0), cgb_error_at(r, o->best, 1)};
    double slopes[2];
    find_slopes(&o->loss, errors, slopes);
    o->least = loss_at(&o->loss, r, o->best);
    for (int c = 0; c < 2; c++)
        o->per_sample[c] = slopes[c] / r->of[c].n;
    for (int c = 0; c < 2; c++) {
        o->variances[0][c] = slopes[c] * o->per_sample[c];
        o->variances[1][c] = slopes[c] * o->per_sample[!c];
    }
}

static inline double variance_between(const optimum *o, cgb_gap a, cgb_gap b)
{
    const double lower = fabs(a.below[0] - b.below[0]) * o->loss.per_total[0];
    const double upper = fabs(a.below[1] - b.below[1]) * o->loss.per_total[1];
    return cgb_greater(o->variances[0][0] * lower + o->variances[0][1] * upper,
                       o->variances[1][0] * lower + o->variances[1][1] * upper);
}

static inline int is_within(double excess, double variance, double reach)
{
    return excess <= 0 || excess * excess <= reach * reach * variance;
}

/* The outermost gap on one side of the best whose loss is within reach of it, after what is spared.
 * It goes through the marks from the outside in, and stops at the first stretch that holds one. */
static cgb_gap outermost(cgb_workspace *work, const cgb_ranking *r, const optimum *o, int is_upper,
                         double spare, double reach)
{
    const double least = o->least * (1 + TIED) + spare;
    cgb_gap found = o->best;
    for (int64_t k = 0; k + 1 < r->n_marks && found.number == o->best.number; k++) {
        const cgb_gap *mark = r->marks + (is_upper ? r->n_marks - 2 - k : k);
        if (is_upper ? mark[1].number <= o->best.number : mark[0].number >= o->best.number)
            break;
        if (!is_within(least_after(&o->loss, r, mark) - least,
                       variance_between(o, mark[is_upper], o->best), reach))
            continue;
        cgb_gap gap = *mark;
        do {
            const int is_further = is_upper ? gap.number > found.number : gap.number < found.number;
            if (is_further && is_within(loss_at(&o->loss, r, gap) - least,
                                        variance_between(o, gap, o->best), reach))
                found = gap;
        } while (gap.number < mark[1].number && cgb_next_gap(work, r, &gap));
    }
    return found;
}

/* ---- Cuts for new samples ---- */

/* The median of a span of gaps, each weighted by how nearly its loss is the least. */
static cgb_gap smoothed_gap(cgb_workspace *work, const cgb_ranking *r, const optimum *o,
                            const cgb_gap *span, double standard_error)
{
    const double fall = SHARPNESS / fmax(standard_error, DBL_MIN);
    double wanted = INFINITY;
    for (;;) { /* the first round adds the weights up, and the second stops at half of that */
        cgb_gap gap = span[0];
        double passed = 0;
        do {
            passed += exp(-fall * cgb_greater(loss_at(&o->loss, r, gap) - o->least, 0));
            if (passed >= wanted)
                return gap;
        } while (gap.number < span[1].number && cgb_next_gap(work, r, &gap));
        if (wanted < INFINITY)
            return o->best;
        /* An even split goes to the more sensitive gap, whatever the rounding. */
        wanted = passed / 2 * (o->loss.positive ? 1 - TIED : 1 + TIED);
    }
}

/* Between two optima the median may lie in a valley. Nor may it lose to calling all one class. */
static int is_near_best(const cgb_ranking *r, const optimum *o, cgb_gap gap, double standard_error)
{
    const double trivial =
        fmin(loss_at(&o->loss, r, r->marks[0]), loss_at(&o->loss, r, r->marks[r->n_marks - 1]));
    const double most = fmin(o->least + MOST_EXCESS * standard_error, trivial);
    return loss_at(&o->loss, r, gap) <= most * (1 + TIED);
}

/* In the data's units. Each round takes the costs that the error rates of the one before imply. */
static double crossing_of(cgb_workspace *work, const cgb_study *study, const loss_function *f,
                          cgb_gap best)
{
    const cgb_gaussian_pair *g = &study->gaussians;
    double errors[] = {cgb_error_at(&study->ranking, best, 0),
                       cgb_error_at(&study->ranking, best, 1)};
    double slopes[2];
    const cgb_classes classes = {2, g->mu, g->sigma, slopes, NULL};
    double cut = NAN;
    for (int round = 0; round < (f->aim <= CGB_SAMPLE_COST ? 1 : ROUNDS); round++) {
        find_slopes(f, errors, slopes);
        cut = cgb_crossing(work, classes, 0, 1, 1);
        errors[0] = cgb_normal_cdf((g->mu[0] - cut) / g->sigma[0]);
        errors[1] = cgb_normal_cdf((cut - g->mu[1]) / g->sigma[1]);
    }
    return cgb_cut_in_units(g->scale, cut);
}

/* Where some cut makes no error, they allow no other. */
static int counts_allow(const cgb_ranking *r, const optimum *o, double cut, int is_perfect)
{
    const cgb_gap gap = cgb_gap_at(r, cut);
    const double variance = is_perfect ? 0 : variance_between(o, gap, o->best);
    return !isnan(cut) && is_within(loss_at(&o->loss, r, gap) - o->least, variance, CROSSING_REACH);
}

cgb_cut cgb_least_loss(cgb_workspace *work, const cgb_study *study, const cgb_request *request,
                       cgb_target target)
{
    const cgb_ranking *r = &study->ranking;
    const loss_function loss = loss_for(study, request->aim, target);
    optimum o = {.loss = loss};
    find_best(work, r, &o);
    find_noise(r, &o);
    const cgb_gap span[] = {outermost(work, r, &o, 0, 0, SMOOTHED_REACH),
                            outermost(work, r, &o, 1, 0, SMOOTHED_REACH)};

    const int is_perfect = !cgb_error_at(r, o.best, 0) && !cgb_error_at(r, o.best, 1);
    const double standard_error = sqrt(variance_between(&o, span[0], span[1]));
    const double noise = standard_error / fmax(o.per_sample[0] + o.per_sample[1], DBL_MIN);
    cgb_cut found = {.cut = cgb_middle_of(r, o.best)};
    double unseen = COUNTED_OPTIMISM * noise; /* errors in each class */
    if (!request->is_counted) {
        const double crossing =
            study->gaussians.fit ? crossing_of(work, study, &loss, o.best) : NAN;
        if (counts_allow(r, &o, crossing, is_perfect)) {
            found.cut = crossing;
            unseen = CROSSING_OPTIMISM;
        } else {
            const cgb_gap smoothed = smoothed_gap(work, r, &o, span, standard_error);
            if (is_perfect || is_near_best(r, &o, smoothed, standard_error)) {
                found.cut = cgb_middle_of(r, is_perfect ? o.best : smoothed);
                unseen = SMOOTHED_OPTIMISM * noise;
            }
        }
    }
    /* The interval gets one error to spare, because counts are whole. */
    const double spare = o.per_sample[0] / 2 + o.per_sample[1] / 2;
    found.first = outermost(work, r, &o, 0, spare, REACH * request->critical);
    found.last = outermost(work, r, &o, 1, spare, REACH * request->critical);

    const cgb_gap gap = cgb_gap_at(r, found.cut);
    for (int c = 0; c < 2; c++) {
        found.counted[c] = cgb_error_at(r, gap, c);
        found.expected[c] = fmin(found.counted[c] + unseen / r->of[c].n, 1);
    }
    return found;
}
