/* Whether the data's own shape shows a class at each mean; docs/mathematics.md gives the reasons,
 * and cgbthresh/_fallback/shape.py is the same test. */
#include <math.h>
#include <stdlib.h>

#include "histogram.h"

enum {
    CELLS = 12, /* between neighbouring means */
    SLACK = 2,  /* cells by which a peak may lie off its mean, and the valley off the middle */
    NARROW = 4, WIDE = 6, /* cells in a window */
    MARGIN = SLACK + 3 * WIDE / 2,
    GRID = CELLS + 2 * MARGIN + 1,
};
static const double LEAST_SCORE = 2.9; /* standard errors by which each bend must show */
static const double LEAST_BEND = 1.2;  /* as a ratio, so that ripples do not count at large n */
static const double EDGE = 0.5;        /* standard deviations over which an edge's density is taken */
static const double EDGE_SAMPLES = 40; /* or over so many samples, if those lie nearer */
static const double LONGEST_TAIL = 2.5; /* that censoring may have cut off, in standard deviations */
static const double HEAVY_TAIL = 10;    /* and if the samples run right up to the end value: */
static const double MOST_MISSING = 5;   /* no more than so many would fill the gap */
static const double MOST_AT_END = 0.25;/* a larger share is judged as this one, and is no tail */
static const double LOW_EDGE = 0.2;    /* of a class that has fallen to this density, half a normal's peak */

typedef struct {
    const double *x;
    double *before; /* the weight, in samples, before each value and after the last */
    int64_t n;
    double edge[2], at_end[2]; /* at each end: where the rest begins, and the end value's weight */
    double rate[2];          /* of the exponential tail that stands for that value, or 0 */
} distribution;

static void range_of(const distribution *d, int64_t i, double *from, double *to) { cgb_range_of(d->x, d->n, i, from, to); }

/* The weight below t. `blur` gets the width of the range that t cuts, if any. */
static double below(const distribution *d, double t, double *blur)
{
    int64_t i = 0;
    double from, to;
    *blur = 0;
    if (d->rate[0] && t < d->edge[0])
        return d->at_end[0] * exp(d->rate[0] * (t - d->edge[0]));
    if (d->rate[1] && t > d->edge[1])
        return d->before[d->n] - d->at_end[1] * exp(d->rate[1] * (d->edge[1] - t));
    for (int64_t size = d->n - 1; size > 1; size -= size / 2)
        i += d->x[i + size / 2] <= t ? size / 2 : 0;
    i += t - d->x[i] > d->x[i + 1] - t;
    range_of(d, i, &from, &to);
    if (t <= from || t > to)
        return d->before[i + (t > to)];
    *blur = to - from;
    return d->before[i] + (d->before[i + 1] - d->before[i]) * (t - from) / (to - from);
}

static void describe(distribution *d, const double *weights)
{
    const double *x = d->x;
    const int64_t n = d->n;
    double sum = 0, squares = 0, cubes = 0, step = x[1] - x[0], running = weights[0], unused;
    d->before[0] = 0, d->before[1] = running;
    for (int64_t i = 1; i < n - 1; i++) {
        const double offset = x[i] - x[n / 2], weight = weights[i];
        d->before[i + 1] = running += weight;
        const double square = weight * offset * offset;
        sum += weight * offset, squares += square, cubes += square * offset, step = cgb_lesser(step, x[i + 1] - x[i]);
    }
    d->at_end[0] = d->before[1], d->at_end[1] = weights[n - 1];
    const double all = d->before[n] = running + d->at_end[1], rest = running - d->at_end[0];
    const double deviation = sqrt(fmax(squares - sum * (sum / rest), 0) / rest + step * step / 12);
    const double mean = sum / rest, skew = cubes - mean * (3 * squares - 2 * mean * sum);
    range_of(d, 1, &d->edge[0], &unused), range_of(d, n - 2, &unused, &d->edge[1]);
    d->rate[0] = d->rate[1] = 0;
    int64_t low = 1, high = n - 2;
    while (low < n - 2 && d->before[low + 1] - d->at_end[0] < EDGE_SAMPLES)
        low++;
    while (high > 1 && running - d->before[high] < EDGE_SAMPLES)
        high--;
    double stop, start;
    range_of(d, low, &unused, &stop), range_of(d, high, &start, &unused);
    const double reach[2] = {cgb_lesser(EDGE * deviation, stop - d->edge[0]), cgb_lesser(EDGE * deviation, d->edge[1] - start)};
    const double inside[2] = {below(d, d->edge[0] + reach[0], &unused), all - below(d, d->edge[1] - reach[1], &unused)};
    for (int end = 0; end < 2; end++) {
        const double count = fmax(inside[end] - d->at_end[end], 1), density = count / reach[end];
        /* Only a class that is skewed towards this end can have fallen so far with so much to come. */
        const int has_fallen = (count + LEAST_SCORE * sqrt(count)) / reach[end] * deviation < LOW_EDGE * rest;
        if (has_fallen && d->at_end[end] > MOST_AT_END * all && (end ? skew < 0 : skew > 0))
            continue;
        const double gap = end ? x[n - 1] - x[n - 2] : x[1] - x[0], tail = gap * density < MOST_MISSING ? HEAVY_TAIL : LONGEST_TAIL;
        if (density * tail * deviation >= cgb_lesser(d->at_end[end] / all, MOST_AT_END) * rest)
            d->rate[end] = density / d->at_end[end];
    }
}

static double deviance_term(double seen, double expected) { return seen > 0 && expected > 0 ? 2 * seen * log(seen / expected) : 0; }

/* Whether three counts bend significantly: down if `sign` is 1, and up if it is -1. */
static int bends(int sign, double left, double middle, double right)
{
    const double square = middle * middle, product = left * right, ratio = LEAST_BEND * LEAST_BEND;
    if (!(sign > 0 ? square > ratio * product : ratio * square < product))
        return 0;
    /* The likeliest counts without a bend move twice this from the middle to the sides. */
    const double sum = left + 4 * middle + right, moved = 2 * (square - product) / (sum + sqrt(sum * sum - 12 * (square - product)));
    const double deviance = deviance_term(left, left + moved) + deviance_term(middle, middle - 2 * moved) + deviance_term(right, right + moved);
    return deviance > LEAST_SCORE * LEAST_SCORE;
}

static int shows_pair(const distribution *d, double first, double second)
{
    const double cell = (second - first) / CELLS;
    double total[GRID], blur[GRID];
    int peak1 = 0, valley = 0, peak2 = 0;
    for (int g = 0; g < GRID; g++)
        total[g] = below(d, first + cell * (g - MARGIN), &blur[g]);
    for (int width = NARROW; width <= WIDE; width += WIDE - NARROW)
        for (int g = 0; g + 3 * width < GRID; g++) {
            const int centre = g - MARGIN + 3 * width / 2;
            double counts[3], coarsest = blur[g];
            for (int i = 0; i < 3; i++) {
                counts[i] = -cgb_lesser(total[g + i * width] - total[g + (i + 1) * width], 0);
                coarsest = cgb_greater(coarsest, blur[g + (i + 1) * width]);
            }
            if (coarsest > width * cell)
                continue;
            /* A fall towards the valley shows a peak, whatever lies behind it. */
            const double least = cgb_lesser(counts[0], counts[2]);
            peak1 = peak1 || (abs(centre) <= SLACK && bends(1, least, counts[1], counts[2]));
            valley = valley || (abs(centre - CELLS / 2) <= SLACK && bends(-1, counts[0], counts[1], counts[2]));
            peak2 = peak2 || (abs(centre - CELLS) <= SLACK && bends(1, counts[0], counts[1], least));
        }
    return peak1 && valley && peak2;
}

int cgb_shows_classes(cgb_workspace *work, cgb_histogram data, const double *means, int n_classes)
{
    distribution d = {data.values, cgb_doubles(work, data.length + 1), data.length, {0, 0}, {0, 0}, {0, 0}};
    if (d.n < 3)
        return 0;
    describe(&d, data.weights);
    for (int c = 0; c + 1 < n_classes; c++) { /* a censored class may have its mean beyond the data */
        const double first = fmin(fmax(means[c], d.x[0]), d.x[d.n - 1]), second = fmin(fmax(means[c + 1], d.x[0]), d.x[d.n - 1]);
        if (!shows_pair(&d, first, second))
            return 0;
    }
    return 1;
}
