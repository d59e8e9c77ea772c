/* Models that only describe the two sides of a given cut. */
#include <float.h>

#include "splits.h"

static const double OUTLYING_GAP = 0.9;  /* over the distance from there back to the other side */
static const double NO_SPREAD = 1e-6;    /* a side's deviation over its distance from the cut, below which it is a point */
static const double POINT_SCORE = 8;     /* sigmas from such a side to the cut */
static const double LEAST_SCORE = 2;     /* no side is made so wide that the cut lies fewer sigmas from it */
static const double BLUR = 1 << 20;      /* sigma over a float's step, at which two classes on neighbouring floats are one */
enum { LEAST_KEPT = 3 };                 /* values of a side */
enum { NEWTON_STEPS = 30 };

int64_t cgb_count_kept(const double *x, const double *weights, int64_t length, int64_t step, double other)
{
    double total = 0, passed = 0;
    for (int64_t i = 0; i < length; i++)
        total += weights[i * step];
    for (int64_t i = 0; i < length - 1; i++) {
        const double inner = x[i * step], outer = x[(i + 1) * step];
        passed += weights[i * step];
        if (!(fabs(outer / 2 - inner / 2) > OUTLYING_GAP * fabs(inner / 2 - other / 2) && 2 * passed > total && i >= LEAST_KEPT - 1))
            continue;
        /* The class may be Gaussian on logs, where gaps grow outwards. */
        if (!(step > 0 && x[0] > 0) || outer / inner > inner / x[0])
            return i + 1;
    }
    return length;
}

cgb_histogram cgb_without_outliers(cgb_histogram data, int64_t *n_lower)
{
    double *x = data.values + *n_lower, *weights = data.weights + *n_lower;
    const int64_t n_above = cgb_count_kept(x, weights, data.length - *n_lower, 1, x[-1]);
    *n_lower = cgb_count_kept(x - 1, weights - 1, *n_lower, -1, x[0]);
    const cgb_histogram kept = {x - *n_lower, weights - *n_lower, *n_lower + n_above};
    return kept;
}

static double height_at(double score) { return log(score) - score * score / 2; }

/* Its inverse above 1. */
static double score_at(double height)
{
    double square = 1 - 4 * height;
    for (int step = 0; step < NEWTON_STEPS && square > 1; step++)
        square -= (square - log(square) + 2 * height) / (1 - 1 / square);
    return sqrt(square);
}

/* Changes the cut's scores in both classes so that they cross there. The class that is the thinner at
 * the cut widens. If that is not enough, the other narrows. */
static void make_cross(const double *n, const double *distances, double *scores)
{
    double offsets[2], heights[2];
    for (int c = 0; c < 2; c++)
        offsets[c] = log(n[c]) - log(distances[c]), heights[c] = offsets[c] + height_at(scores[c]);
    const int thinner = heights[1] < heights[0], other = !thinner;
    const double widest = fmin(scores[thinner], LEAST_SCORE), height = fmin(heights[other], offsets[thinner] + height_at(widest));
    if (height < heights[other])
        scores[thinner] = widest, scores[other] = score_at(height - offsets[other]);
    else if (height > heights[thinner])
        scores[thinner] = score_at(height - offsets[thinner]);
}

/* Of a side whose values have been standardised. Returns its deviation on the scale. */
static double set_moments(cgb_histogram side, cgb_summary summary, double *n, double *mu)
{
    double mean = 0, variance = 0;
    *n = cgb_total(side);
    for (int64_t i = 0; i < side.length; i++)
        mean += side.weights[i] / *n * side.values[i];
    for (int64_t i = 0; i < side.length; i++)
        variance += side.weights[i] / *n * (side.values[i] - mean) * (side.values[i] - mean);
    *mu = cgb_unstandardise(summary, mean);
    return summary.scale * sqrt(variance);
}

cgb_two_classes cgb_describe(cgb_workspace *work, cgb_histogram data, int64_t n_lower, double cut, cgb_scale scale, double least)
{
    cgb_two_classes classes = {.scale = scale};
    double *t = data.values = cgb_copy(work, data.values, data.length), *log_slopes = cgb_doubles(work, data.length);
    double deviations[2], distances[2], scores[2];
    for (int64_t i = 0; (scale.kind == CGB_SQRT || scale.kind == CGB_LOG) && t[i] <= 0; i++)
        t[i] = least;
    cut = fmax(cut, t[n_lower - 1]); /* which may have moved into the scale's domain */
    work->transform(scale, &cut, NULL, 1), work->transform(scale, t, log_slopes, data.length);
    for (int64_t i = 0; i < data.length; i++)
        classes.log_likelihood += data.weights[i] * log_slopes[i];

    const double ends[2][2] = {{t[0], t[n_lower - 1]}, {t[n_lower], t[data.length - 1]}};
    const cgb_summary summary = cgb_standardise(data);
    const cgb_histogram sides[2] = {{t, data.weights, n_lower}, {t + n_lower, data.weights + n_lower, data.length - n_lower}};
    for (int c = 0; c < 2; c++) {
        deviations[c] = set_moments(sides[c], summary, &classes.n[c], &classes.mu[c]);
        /* At either end of the floats, rounding could take a mean beyond its side. */
        classes.mu[c] = cgb_clip(classes.mu[c], ends[c][0], ends[c][1]);
        distances[c] = cgb_clip(fabs(cut - classes.mu[c]), DBL_TRUE_MIN, DBL_MAX);
        scores[c] = deviations[c] > NO_SPREAD * distances[c] ? fmax(distances[c] / deviations[c], NO_SPREAD) : POINT_SCORE;
    }
    make_cross(classes.n, distances, scores);
    for (int c = 0; c < 2; c++) {
        const double n = classes.n[c], sigma = classes.sigma[c] = cgb_clip(distances[c] / scores[c], DBL_TRUE_MIN, DBL_MAX);
        const double ratio = deviations[c] / sigma;
        classes.log_likelihood += n * (log(n / summary.total) - log(sigma) - ratio * ratio / 2 - CGB_LOG_ROOT_TAU);
        for (int v = 3 * c; v < 3 * c + 3; v++) /* as of labelled samples */
            classes.information[v * 6 + v] = v % 3 == 2 ? 2 * n : n;
    }
    return classes;
}

cgb_two_classes cgb_constant(double value, double n_samples)
{
    const double size = fmin(fabs(value), nextafter(DBL_MAX, 0)), step = fmax(nextafter(size, INFINITY) - size, DBL_MIN);
    cgb_two_classes classes = {.scale = {CGB_LINEAR, 1}, .equal_sigma = 1, .log_likelihood = NAN};
    for (int c = 0; c < 2; c++) {
        const double mu = c ? value + step : value - step;
        classes.n[c] = n_samples / 2;
        classes.mu[c] = cgb_clip(mu, -DBL_MAX, DBL_MAX), classes.sigma[c] = BLUR * step;
    }
    return classes;
}
