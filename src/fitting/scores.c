#include "scores.h"

enum { LAST_BIN = CGB_SCORE_BINS - 1 };
static const double MEAN_PLACE = CGB_SCORE_BINS / 2.0;
static const double OUTER_SCORE = 4.2; /* the mean of a Gaussian in an open bin */

/* Real classes are seldom Gaussian to within their noise, so the size of the misfit decides. */
static const double NOISE = 2.5;  /* standard errors that a figure may be off by chance */
static const double PAIRED = 0.7; /* of the AUC's standard error, as both are of the same samples */
static const double CONTINUITY = 0.5; /* in samples, since a few give an AUC in large steps */
static const double AUC_TOLERANCE = 0.03;
static const double LEAST_TOLERANCE = 0.015; /* of an error rate; it grows with the rate: */
static const double TOLERANCE_OF_RATE = 0.25;
static const double MOST_TOLERANCE = 0.05;
static const double TAIL = 1.25;           /* in sigmas: where the usual specificities begin */
static const double TAIL_TOLERANCE = 0.05; /* by which one of those may fall short */
/* Samples so many sigmas out are fill values, if they hold this share of the variance. */
static const double FILL_SCORE = 22;
static const double FILL_SHARE = 0.2;
static const double ODDS[] = {1, 1 / 19.0, 19}; /* of the shares that fit_prior may meet */
static const double MARGIN_NOISE = 0.7; /* as NOISE; fit_prior allows for the rest by itself */
static const double LEAST_YOUDEN = 0.2;
static const double MOST_UNRESOLVED = 0.2; /* of the pairs of samples, that share a bin */
static const double CROWDED = 0.1;         /* twice the share of a Gaussian's fullest bin */

/* ---- One class beside its Gaussian ---- */

/* Side by side, so that each step on both is one vector's. */
typedef struct {
    double counted, expected;
} shares;

typedef struct {
    shares below[CGB_SCORE_BINS + 1]; /* each end of each bin */
    double mu, sigma, n;
    int has_fills;
} comparison;

static double score_at(double place) { return (place - MEAN_PLACE) * (1 / CGB_BINS_IN_SIGMA); }

/* The score of the edge that parts the readings as this value does. */
static double score_of_edge(cgb_workspace *work, cgb_model model, int c, double value, int end)
{
    const double edge = cgb_edge_on_scale(work, model, value, end);
    return (edge - model.classes.mu[c]) / model.classes.sigma[c];
}

void cgb_normal_bins(cgb_binned_normal *normal)
{
    normal->shares[0] = 0;
    normal->shares[CGB_SCORE_BINS] = 1;
    for (int e = 1; 2 * e < CGB_SCORE_BINS; e++) {
        normal->shares[e] = cgb_normal_cdf(score_at(e));
        normal->shares[CGB_SCORE_BINS - e] = 1 - normal->shares[e];
    }
    for (int b = 0; b < CGB_SCORE_BINS; b++) {
        const int is_open = !b || b == LAST_BIN;
        const double score = is_open ? (b ? OUTER_SCORE : -OUTER_SCORE) : score_at(b + 0.5);
        for (int p = 0; p < CGB_N_POWERS; p++)
            normal->powers[b][p] = pow(score, p + 1);
    }
}

/* On a grid, a bin ends where its last level does. */
static void expect_levels(cgb_workspace *work, cgb_model model, int c, shares *below)
{
    for (int e = 1; e < CGB_SCORE_BINS; e++) {
        const double place = model.classes.mu[c] + model.classes.sigma[c] * score_at(e);
        const double value = cgb_cut_in_units(model.scale, place);
        below[e].expected = cgb_normal_cdf(score_of_edge(work, model, c, value, 0));
    }
}

/* Censored samples are spread beyond their limit as the Gaussian is. */
static void compare(cgb_workspace *work, cgb_model model, int c, double n, const cgb_tally *tally,
                    const cgb_binned_normal *normal, comparison *own, double *tails)
{
    const double total = cgb_sum(tally->bins, CGB_SCORE_BINS) + cgb_sum(tally->beyond, 2);
    own->mu = model.classes.mu[c];
    own->sigma = model.classes.sigma[c];
    own->n = n;
    const double inverse = 1 / total;
    double passed = 0;
    own->below[0] = (shares){0, 0};
    for (int b = 0; b < CGB_SCORE_BINS; b++)
        own->below[b + 1] = (shares){(passed += tally->bins[b]) * inverse, normal->shares[b + 1]};
    if (model.rounding.step)
        expect_levels(work, model, c, own->below);
    for (int end = 0; end < 2; end++) {
        if (!(tally->beyond[end] > 0))
            continue;
        const double score = score_of_edge(work, model, c, model.limits[end], end);
        const double mass = cgb_normal_cdf(end ? -score : score);
        for (int e = 1; e <= CGB_SCORE_BINS; e++) {
            const double outside =
                end ? fmax(1 - own->below[e].expected, 0) : own->below[e].expected;
            const double part = e == CGB_SCORE_BINS ? !end : outside < mass ? outside / mass : 1;
            own->below[e].counted += tally->beyond[end] / total * (end ? 1 - part : part);
        }
    }

    double powers[5] = {0}; /* of the scores: their counted means less the expected ones */
    double before = 0;
    for (int b = 0; b < CGB_SCORE_BINS; b++) {
        const double up_to = own->below[b + 1].counted - own->below[b + 1].expected;
        for (int p = 0; p < CGB_N_POWERS; p++)
            powers[1 + p] += (up_to - before) * normal->powers[b][p];
        before = up_to;
    }
    /* The samples in the open bins have their exact scores instead. */
    for (int b = 0; b < CGB_SCORE_BINS; b += LAST_BIN)
        for (int p = 0; p < CGB_N_POWERS; p++)
            powers[1 + p] -= tally->bins[b] * inverse * normal->powers[b][p];
    for (int p = 2; p < 5; p++)
        powers[p] += tally->far[p - 2] / total;
    own->has_fills = tally->far[0] > FILL_SHARE * total &&
                     tally->far[2] > FILL_SCORE * FILL_SCORE * tally->far[0];
    tails[0] = n * powers[2];
    tails[1] = n * (powers[3] - 3 * powers[1]);
    tails[2] = n * (powers[4] - 4 * powers[2]);
}

/* Those below a score. Within an open bin they fall off as over a closed one. */
static inline shares shares_at(const comparison *own, double score)
{
    const double place = cgb_clip(score * CGB_BINS_IN_SIGMA + MEAN_PLACE, 0, CGB_SCORE_BINS);
    const int bin = place < LAST_BIN ? (int)place : LAST_BIN;
    const shares *ends = own->below + bin;
    return (shares){ends[0].counted + (ends[1].counted - ends[0].counted) * (place - bin),
                    ends[0].expected + (ends[1].expected - ends[0].expected) * (place - bin)};
}

static inline shares held_in(const comparison *own, int bin)
{
    const shares *ends = own->below + bin;
    return (shares){ends[1].counted - ends[0].counted, ends[1].expected - ends[0].expected};
}

/* By how much the two shares below a score differ, beyond their noise. `rate` gets their mean, or
 * that of the shares above if it is less. */
static double misfit_at(const comparison *own, double score, double noise, double *rate)
{
    const shares below = shares_at(own, score);
    *rate = cgb_greater(0.5 - fabs((below.counted + below.expected) / 2 - 0.5), 0);
    return fabs(below.counted - below.expected) - noise * sqrt(*rate * (1 - *rate) / own->n);
}

/* ---- Two neighbours ---- */

/* `side` is 1 if the other class lies above, and else -1. */
static int errors_hold(const comparison *own, int side, const double *cuts, int n_cuts)
{
    double rate;
    for (int i = 0; i < n_cuts; i++) {
        const double misfit = misfit_at(own, (cuts[i] - own->mu) / own->sigma, NOISE, &rate);
        if (misfit > fmin(LEAST_TOLERANCE + TOLERANCE_OF_RATE * rate, MOST_TOLERANCE))
            return 0;
    }
    for (int e = side > 0 ? LAST_BIN : 1; side * score_at(e) > TAIL; e -= side)
        if (side * (own->below[e].expected - own->below[e].counted) > TAIL_TOLERANCE &&
            misfit_at(own, score_at(e), NOISE, &rate) > TAIL_TOLERANCE)
            return 0;
    return !own->has_fills;
}

/* The share of the pairs of samples whose order the bins of the wider class do not tell, beyond
 * that of Gaussians. */
static double unresolved_of(const comparison *narrow, const comparison *wide)
{
    const double shift = (wide->mu - narrow->mu) / narrow->sigma;
    const double ratio = wide->sigma / narrow->sigma;
    double sum = 0;
    for (int b = 0; b < CGB_SCORE_BINS; b++) {
        const shares held = held_in(wide, b);
        if (!(held.counted > CROWDED))
            continue;
        const shares low = shares_at(narrow, shift + ratio * score_at(b));
        const shares high = shares_at(narrow, shift + ratio * score_at(b + 1));
        sum += held.counted * (high.counted - low.counted) -
               held.expected * (high.expected - low.expected);
    }
    return sum;
}

/* It sums over the bins of the narrower class, across each of which the other's shares are nearly
 * straight. */
static int auc_holds(const comparison *lower, const comparison *upper)
{
    const comparison *own = lower->sigma < upper->sigma ? lower : upper;
    const comparison *other = own == lower ? upper : lower;
    const double shift = (own->mu - other->mu) / other->sigma;
    const double ratio = own->sigma / other->sigma;
    double off = 0; /* the counted chance that the other lies below, less the expected one */
    shares low = shares_at(other, shift + ratio * score_at(1));
    for (int b = 0; b < CGB_SCORE_BINS; b++) {
        const double score = shift + ratio * score_at(b + 1);
        if (score <= score_at(0)) /* none of the other lies below */
            continue;
        const shares high = shares_at(other, score);
        const shares held = held_in(own, b);
        off += (held.counted * (low.counted + high.counted) -
                held.expected * (low.expected + high.expected)) /
               2;
        low = high;
    }
    const double stated =
        cgb_normal_cdf((upper->mu - lower->mu) / hypot(lower->sigma, upper->sigma));
    const double area = cgb_clip(stated + (own == upper ? off : -off) / 2, 0, 1);
    const double inverse = (1 / lower->n + 1 / upper->n) / 2;
    const double noise = sqrt(area * (1 - area) * inverse) * PAIRED + CONTINUITY * inverse;
    return fabs(off) <= AUC_TOLERANCE + noise &&
           unresolved_of(own, other) <= MOST_UNRESOLVED + noise;
}

/* By how much the misfit may move a share that is fitted with these two classes: an error rate that
 * is off at its cut moves it by that, over the cut's Youden index. */
static double margin_of(cgb_workspace *work, const comparison *lower, const comparison *upper)
{
    const double mu[] = {lower->mu, upper->mu};
    const double sigma[] = {lower->sigma, upper->sigma};
    double margin = 0;
    double rate;
    for (size_t i = 0; i < sizeof ODDS / sizeof *ODDS; i++) {
        const double prior[] = {1 / (1 + ODDS[i]), ODDS[i] / (1 + ODDS[i])};
        const double cut = cgb_crossing(work, (cgb_classes){2, mu, sigma, prior, NULL}, 0, 1, 1);
        const double scores[] = {(cut - mu[0]) / sigma[0], (cut - mu[1]) / sigma[1]};
        const double youden =
            shares_at(lower, scores[0]).expected - shares_at(upper, scores[1]).expected;
        const double off = prior[0] * fmax(misfit_at(lower, scores[0], MARGIN_NOISE, &rate), 0) +
                           prior[1] * fmax(misfit_at(upper, scores[1], MARGIN_NOISE, &rate), 0);
        margin = fmax(margin, off / fmax(youden, LEAST_YOUDEN));
    }
    return margin;
}

int cgb_check_figures(cgb_workspace *work, cgb_model model, const double *n,
                      const cgb_tally *tallies, const cgb_binned_normal *normal, double *tails,
                      double *margin)
{
    const int K = model.classes.n_classes;
    const int *order = cgb_order_of_mean(work, K, model.classes.mu);
    comparison both[2];
    int holds = 1;
    *margin = 0;
    for (int c = 0; c < K; c++)
        if (!(model.classes.sigma[c] > 0 && n[c] > 0)) /* an invalid problem */
            return 0;
    for (int rank = 0; rank < K; rank++) {
        const int c = order[rank];
        comparison *upper = both + rank % 2;
        const comparison *lower = both + (rank + 1) % 2;
        compare(work, model, c, n[c], tallies + c, normal, upper, tails + 3 * c);
        if (!rank)
            continue;
        /* A caller may well set other priors, so the cut for equal ones counts too. */
        const double cuts[] = {cgb_crossing(work, model.classes, order[rank - 1], c, 1),
                               cgb_crossing(work, model.classes, order[rank - 1], c, 0)};
        holds = holds && errors_hold(lower, 1, cuts, 2) && errors_hold(upper, -1, cuts, 2) &&
                auc_holds(lower, upper);
        *margin = fmax(*margin, margin_of(work, lower, upper));
    }
    return holds;
}
