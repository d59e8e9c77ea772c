/* The two sides of a cut: their outliers, and their moments. */
#include "mixtures.h"
#include "splits.h"

static const double OUTLYING_GAP = 0.9; /* over the distance from there back to the other side */
static const double LEAST_BESIDE_FILL =
    0.25;                /* of a side; less is rather the fringe of a saturated class */
enum { LEAST_KEPT = 3 }; /* values of a side */

/* Of one side, which runs from `x` by this step, away from the value `other`. Outliers lie beyond
 * its median and a wide gap. */
static int64_t count_kept(const double *x, const double *weights, int64_t length, int64_t step,
                          double other)
{
    const double total = cgb_sum(step > 0 ? weights : weights - (length - 1), length);
    double passed = 0;
    for (int64_t i = 0; i < length - 1; i++) {
        const double inner = x[i * step];
        const double outer = x[(i + 1) * step];
        const double gap = fabs(outer / 2 - inner / 2);
        const double distance = fabs(inner / 2 - other / 2);
        passed += weights[i * step];
        if (i < LEAST_KEPT - 1 || !(gap > OUTLYING_GAP * distance))
            continue;
        const int is_fill =
            i == length - 2 && passed > LEAST_BESIDE_FILL * total && gap > CGB_FILL_GAP * distance;
        if (!(2 * passed > total || is_fill))
            continue;
        /* The class may be Gaussian on logs, where gaps grow outwards. */
        if (!(step > 0 && x[0] > 0) || outer / inner > inner / x[0])
            return i + 1;
    }
    return length;
}

cgb_histogram cgb_without_outliers(cgb_histogram data, int64_t *n_lower)
{
    double *x = data.values + *n_lower;
    double *weights = data.weights + *n_lower;
    const int64_t n_above = count_kept(x, weights, data.length - *n_lower, 1, x[-1]);
    *n_lower = count_kept(x - 1, weights - 1, *n_lower, -1, x[0]);
    const cgb_histogram kept = {x - *n_lower, weights - *n_lower, *n_lower + n_above};
    return kept;
}

/* It overwrites the values. */
static void set_moments(cgb_histogram side, double *mu, double *sigma)
{
    *mu = *sigma = NAN;
    if (!side.length)
        return;
    const double least = side.values[0];
    const double greatest = side.values[side.length - 1];
    *mu = least;
    *sigma = 0;
    if (least < greatest) {
        const cgb_summary summary = cgb_standardise(side);
        *mu = cgb_clip(summary.shift, least, greatest); /* rounding could take it beyond */
        *sigma = summary.scale;
    }
}

cgb_two_classes cgb_describe(cgb_workspace *work, cgb_histogram data, double cut, cgb_scale scale)
{
    cgb_two_classes classes = {.scale = scale};
    const double total = cgb_total(data);
    double *t = cgb_copy(work, data.values, data.length);
    double *log_slopes = cgb_doubles(work, data.length);
    int64_t n_lower = 0;
    work->transform(scale, t, log_slopes, data.length);
    for (int64_t i = 0; i < data.length; i++) {
        n_lower += data.values[i] <= cut;
        classes.log_likelihood += data.weights[i] * log_slopes[i];
    }
    const cgb_histogram sides[2] = {{t, data.weights, n_lower},
                                    {t + n_lower, data.weights + n_lower, data.length - n_lower}};
    for (int c = 0; c < 2; c++) {
        const double n = classes.n[c] = cgb_total(sides[c]);
        set_moments(sides[c], &classes.mu[c], &classes.sigma[c]);
        /* As if the sides were labels. One without a spread has no density. */
        const double log_sigma = classes.sigma[c] > 0 ? log(classes.sigma[c]) : NAN;
        classes.log_likelihood += n * (log(n / total) - log_sigma - 0.5 - CGB_LOG_ROOT_TAU);
    }
    return classes;
}
