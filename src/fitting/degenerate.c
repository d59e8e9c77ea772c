/* Classes that describe a few samples or one value, and not a population. */
#include <string.h>

#include "mixtures.h"

static const double LEAST_HELD = 1.5, LEAST_HELD_WITH_EQUAL_SIGMAS = 0.5; /* samples */
static const double LEAST_NARROW_HELD = 5, NARROW = 0.01;                 /* with this share of the widest sigma */
/* A class under MINOR of the samples is a spike if it has so small a share of a sigma around it. */
static const double MINOR = 0.25, SPIKE_ON_FLOOR = 0.03, SPIKE = 1e-6;
static const double INSIDE = 3;            /* sigmas from a mean */
static const double LEAST_UNCENSORED = 5;  /* samples of a class that is mostly censored */
static const double MOST_BACKGROUND = 0.1; /* of those, beyond the next class */

int cgb_is_inside_wider(const double *model, int K, int c, double ratio)
{
    const double *mu = model + K, *sigma = mu + K;
    for (int other = 0; other < K; other++)
        if (fabs(mu[c] - mu[other]) < INSIDE * sigma[other] && sigma[c] < ratio * sigma[other])
            return 1;
    return 0;
}

/* The share of the class at an end that lies inwards of x. */
static double share_inwards(const double *model, int K, int end, double x)
{
    const int c = end ? K - 1 : 0;
    return cgb_normal_cdf((x - model[K + c]) / model[2 * K + c] * (end ? 1 : -1));
}

/* Whether an outer class lies in the censored ranges, of which the data give only the weights. Then
 * nothing of it is seen, or just a flat tail that serves as a background to the others. */
static int hides_a_class(const cgb_standardised *data, const double *model, int K, double n_samples)
{
    for (int end = 0; end < 2; end++) {
        if (isinf(data->edges[end]))
            continue;
        const double uncensored = share_inwards(model, K, end, data->edges[end]) - share_inwards(model, K, end, data->edges[!end]);
        if (uncensored < 0.5 && (model[end ? K - 1 : 0] * uncensored * n_samples < LEAST_UNCENSORED ||
                                 share_inwards(model, K, end, model[K + (end ? K - 2 : 1)]) > MOST_BACKGROUND * uncensored))
            return 1;
    }
    return 0;
}

int cgb_is_degenerate(const cgb_standardised *data, const double *model, int K, int equal_sigma)
{
    const double *sigma = model + 2 * K, n_samples = data->summary.total;
    double widest = 0;
    for (int c = 0; c < K; c++)
        widest = fmax(widest, sigma[c]);
    for (int c = 0; c < K; c++) {
        const double held = model[c] * n_samples + (data->controls ? cgb_total_of_evidence(data->controls[c]) : 0);
        if (held < (equal_sigma ? LEAST_HELD_WITH_EQUAL_SIGMAS : LEAST_HELD) || (held < LEAST_NARROW_HELD && sigma[c] < NARROW * widest))
            return 1;
        /* One value can be a class, as dark counts of 0 are, but not a minor one in the midst of a
         * far wider class: that is saturation or rounding. */
        if (model[c] < MINOR && cgb_is_inside_wider(model, K, c, sigma[c] <= data->floor ? SPIKE_ON_FLOOR : SPIKE))
            return 1;
    }
    return hides_a_class(data, model, K, n_samples);
}

void cgb_shares_held(cgb_workspace *work, const cgb_standardised *data, const double *model, int K, int64_t i,
                     double *of_weight, double *of_variance)
{
    void *mark = work->latest;
    cgb_observed one = data->explanation.kept;
    one.data.values += i, one.data.weights += i, one.lower += i, one.upper += i, one.data.length = 1;
    const double *sums = cgb_sums_at(work, cgb_evidence_of(work, one, CGB_LEAST_WIDTH), K, model);
    for (int c = 0; c < K; c++) {
        const double *own = sums + 1 + 5 * c, weight = model[c] * data->summary.total;
        of_weight[c] = own[0] / weight, of_variance[c] = (own[0] + own[2]) / weight;
    }
    cgb_release(work, mark);
}

int cgb_count_collapsed(cgb_workspace *work, const cgb_standardised *data, const double *model, int K, double of_range)
{
    const cgb_observed samples = data->explanation.kept;
    double of_weight[CGB_MOST_CLASSES], unused[CGB_MOST_CLASSES];
    const double least = fmax(CGB_COLLAPSED * cgb_least(model, K) * data->summary.total, CGB_TIE);
    int has_collapsed[CGB_MOST_CLASSES], count = 0;
    for (int c = 0; c < K; c++) /* the floor keeps such a class from narrowing, so it seems to hold the next levels too */
        has_collapsed[c] = model[2 * K + c] <= data->floor && cgb_is_inside_wider(model, K, c, 1);
    for (int64_t i = 0; i < samples.data.length; i++) {
        if (samples.data.weights[i] < least || cgb_is_censored(&samples, i))
            continue;
        cgb_shares_held(work, data, model, K, i, of_weight, unused);
        for (int c = 0; c < K; c++)
            has_collapsed[c] |= of_weight[c] > (samples.upper[i] - samples.lower[i] > CGB_LEAST_WIDTH ? of_range : CGB_COLLAPSED);
    }
    for (int c = 0; c < K; c++)
        count += has_collapsed[c];
    return count;
}
