/* Whether two ranked classes are Gaussian on some scale. cgbthresh/_fallback/gaussian_pair.py is
 * the same. */
#include <float.h>

#include "ranking.h"

enum {
    BLOCK = 512,        /* samples */
    FEWEST_LEVELS = 12, /* fewer are scores, or too few samples to show a shape */
    STRANDS = 4,        /* of each sum, for the compiler to vectorise */
};
static const double FEWEST_SAMPLES = 4; /* in a class */
static const double LINEAR_BONUS = 1;   /* in log-likelihood, which another scale must make up */
/* Jarque and Bera's statistic, summed over the classes. Gaussians exceed it about twice in 100. */
static const double MOST_MISFIT = 15;
static const double NS_EACH = 3;

typedef struct {
    double mu, sigma;
    double log_likelihood; /* less its constant; NaN if the class has no spread */
    double misfit;
} shape;

/* Adds up the first four powers of the deviations, and the log slopes. The count is a multiple of
 * STRANDS. */
static void add_powers(const double *deviations, const double *log_slopes, const double *weights,
                       int count, double *sums)
{
    double own[5][STRANDS] = {{0}};
    for (int i = 0; i < count; i += STRANDS)
        for (int s = 0; s < STRANDS; s++) {
            const double first = weights[i + s] * deviations[i + s];
            const double square = deviations[i + s] * deviations[i + s];
            own[0][s] += first;
            own[1][s] += first * deviations[i + s];
            own[2][s] += first * square;
            own[3][s] += first * deviations[i + s] * square;
            own[4][s] += weights[i + s] * log_slopes[i + s];
        }
    for (int k = 0; k < 5; k++)
        sums[k] += cgb_sum(own[k], STRANDS);
}

static shape shape_of(cgb_workspace *work, const cgb_ranked_class *own, cgb_scale scale)
{
    const cgb_histogram data = own->samples;
    /* Deviations from the median, in widths of the class, neither overflow nor cancel. */
    const int64_t median = data.weights ? cgb_number_of_quantile(data, 0.5) : (data.length - 1) / 2;
    double marks[] = {data.values[0], data.values[median], data.values[data.length - 1]};
    work->transform(scale, marks, NULL, 3);
    const double width = marks[2] - marks[0];
    const double per_width = 1 / width;
    const double per_total = 1 / own->total;

    double sums[5] = {0};
    double t[BLOCK], log_slopes[BLOCK], weights[BLOCK];
    for (int64_t at = 0; at < data.length; at += BLOCK) {
        int count = data.length - at < BLOCK ? (int)(data.length - at) : BLOCK;
        memcpy(t, data.values + at, (size_t)count * sizeof(double));
        work->transform(scale, t, log_slopes, count);
        for (int i = 0; i < count; i++) {
            t[i] = (t[i] - marks[1]) * per_width;
            weights[i] = data.weights ? data.weights[at + i] * per_total : per_total;
        }
        for (; count % STRANDS; count++)
            t[count] = log_slopes[count] = weights[count] = 0;
        add_powers(t, log_slopes, weights, count, sums);
        cgb_spend(work, NS_EACH * count);
    }

    const double mean = sums[0];
    const double variance = sums[1] - mean * mean;
    const double third = sums[2] - mean * (3 * variance + mean * mean);
    const double fourth = sums[3] - mean * (4 * third + mean * (6 * variance + mean * mean));
    const double skewness = third / variance / sqrt(variance);
    const double excess = fourth / variance / variance - 3;
    const double sigma = sqrt(variance) * width;
    return (shape){
        marks[1] + mean * width,
        sigma,
        sigma > 0 && sigma < INFINITY ? own->n * (sums[4] - log(sigma)) : NAN,
        own->n * (skewness * skewness / 6 + excess * excess / 24),
    };
}

cgb_gaussian_pair cgb_fit_pair(cgb_workspace *work, const cgb_ranking *r)
{
    const double least = cgb_top_of(r, (cgb_gap){0, {0, 0}, {0, 0}});
    const double greatest = cgb_bottom_of(r, r->marks[r->n_marks - 1]);
    cgb_gaussian_pair pair = {.fit = 0};
    if (r->n_levels < FEWEST_LEVELS || fmin(r->of[0].n, r->of[1].n) < FEWEST_SAMPLES ||
        least == -DBL_MAX || greatest == DBL_MAX)
        return pair;

    const int kinds[] = {CGB_LINEAR, CGB_LOG, CGB_LOGIT};
    const int n_scales = least <= 0 ? 1 : greatest >= 1 ? 2 : 3;
    double best = -INFINITY;
    for (int k = 0; k < n_scales; k++) {
        const cgb_scale scale = {kinds[k], 1};
        const shape low = shape_of(work, r->of, scale);
        const shape high = shape_of(work, r->of + 1, scale);
        const double score = low.log_likelihood + high.log_likelihood + (k ? 0 : LINEAR_BONUS);
        if (score > best) {
            const int fit = low.mu < high.mu && low.misfit + high.misfit < MOST_MISFIT;
            pair = (cgb_gaussian_pair){scale, {low.mu, high.mu}, {low.sigma, high.sigma}, fit};
            best = score;
        }
    }
    return pair;
}
