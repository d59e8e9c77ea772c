/* Any number of samples as a histogram of bounded size, which a fit can take in their place.
 *
 * The values are cut into cells that are light, narrow, narrow for their distance from 0, and narrow
 * for their distance from any denser place. Each cell becomes the two points of its Gauss quadrature,
 * which keep its first three moments. So a sum of any smooth function, such as a likelihood, errs only
 * by the fourth power of a cell's width. Values that are heavy, outermost or far from the others stay
 * exact, since point masses are found among them.
 *
 * A sketch is itself a set of weighted samples, so the sketch of several is their merger. */
#include <float.h>
#include <math.h>

#include "cells.h"

enum { EXACT_AT_ENDS = 8, EXACT_BY_HEAVY = 2 }; /* values */
enum { MOST_TO_PLAN = 64 };                     /* times the size */
static const double GRADE = 0.03, STEEP = 4;
static const double WIDE = 4;               /* steps; a narrower gap in a subsample is chance, and a cell may span it */
static const double SETTLED = 0.8;          /* a step that shrinks by less than this is near enough to its limit */
static const double LEAST_VARIANCE = 1e-10; /* in a cell, over its squared width; the skew of less is rounding */

/* Divides the amounts by the step at which they add up to about n_steps, if none counted for more than 1. */
static void count_in_steps(double *amounts, int64_t length, int64_t n_steps, double least_step)
{
    double step = INFINITY, previous;
    do {
        double even = 0, odd = 0; /* two sums, so that no addition waits for the one before */
        int64_t n_capped = 0;
        for (int64_t i = 0; i + 1 < length; i += 2) {
            const double first = amounts[i], second = amounts[i + 1];
            even += first < step ? first : 0, odd += second < step ? second : 0;
            n_capped += (first >= step) + (second >= step);
        }
        const double sum = even + odd;
        previous = step, step = n_capped < n_steps ? fmax(sum / (double)(n_steps - n_capped), least_step) : step;
    } while (step < SETTLED * previous);
    const double inverse = 1 / step;
    for (int64_t i = 0; i < length; i++)
        amounts[i] *= inverse;
}

/* Where a narrow class ends amidst a wide one, the cells must widen slowly. So they are no wider than
 * a part of their distance from any step of weight, plus that step's width. This gives each gap over
 * that bound, or 0 where the gap's own step of weight is not much wider anyway. */
static double *graded_gaps(cgb_workspace *work, const double *gaps, const double *weights, int64_t n_gaps)
{
    double *widths = cgb_doubles(work, n_gaps), filled = 0, width = 0, reach = INFINITY;
    for (int64_t i = 0, first = 0; i < n_gaps; i++) {
        const int64_t before = (int64_t)filled;
        filled += cgb_lesser(weights[i], 1), width += gaps[i];
        if ((int64_t)filled > before || i + 1 == n_gaps) {
            while (first <= i)
                widths[first++] = width;
            width = 0;
        }
    }
    double *graded = cgb_doubles(work, n_gaps);
    for (int64_t i = 0; i < n_gaps; i++)
        graded[i] = cgb_lesser(widths[i], reach), reach = graded[i] + GRADE * gaps[i];
    reach = INFINITY;
    for (int64_t i = n_gaps - 1; i >= 0; i--) {
        width = cgb_lesser(graded[i], reach), reach = width + GRADE * gaps[i];
        graded[i] = widths[i] > STEEP * width ? gaps[i] / (width + DBL_MIN) : 0;
    }
    return graded;
}

/* A third of `size` steps of weight, and a sixth of it for each of the three kinds of width. */
char *cgb_plan_cells(cgb_workspace *work, cgb_histogram data, cgb_scale scale, int64_t size)
{
    const int64_t n = data.length;
    const double *x = data.values;
    char *links = memset(cgb_take(work, n + 1, 1), CGB_AFTER_GAP, (size_t)n + 1);
    if (n <= size)
        return links;
    memset(links + EXACT_AT_ENDS + 1, CGB_SAME_CELL, (size_t)(n - 2 * EXACT_AT_ENDS - 1));

    void *mark = work->latest;
    double *weights = cgb_copy(work, data.weights, n), *gaps = cgb_doubles(work, n - 1), *ratios = cgb_doubles(work, n - 1);
    for (int64_t i = 0; i < n - 1; i++) {
        const double low = x[i] / 2, high = x[i + 1] / 2; /* halves cannot overflow */
        const double reach = (fabs(low) + fabs(high)) * (scale.kind == CGB_LOGIT ? cgb_lesser(fabs(1 - low - high), 1) : 1);
        gaps[i] = high - low, ratios[i] = cgb_lesser(gaps[i] / reach, 1);
    }
    count_in_steps(weights, n, size / 3, DBL_MIN);
    double *graded = graded_gaps(work, gaps, weights, n - 1), filled = 0;
    count_in_steps(gaps, n - 1, size / 6, DBL_MIN), count_in_steps(ratios, n - 1, size / 6, DBL_MIN);
    count_in_steps(graded, n - 1, size / 6, 1);
    for (int64_t i = EXACT_AT_ENDS; i < n - EXACT_AT_ENDS; i++) {
        const int64_t before = (int64_t)filled;
        filled += cgb_lesser(weights[i - 1], 1) + cgb_lesser(gaps[i - 1], 1) + cgb_lesser(ratios[i - 1], 1) + cgb_lesser(graded[i - 1], 1);
        const int is_wide = gaps[i - 1] > WIDE || ratios[i - 1] > WIDE || graded[i - 1] > WIDE;
        if (links[i] == CGB_SAME_CELL)
            links[i] = is_wide ? CGB_AFTER_GAP : (int64_t)filled > before ? CGB_NEW_CELL : CGB_SAME_CELL;
        if (weights[i] >= 1)
            memset(links + i - EXACT_BY_HEAVY, CGB_AFTER_GAP, 2 * EXACT_BY_HEAVY + 2);
    }
    cgb_release(work, mark);
    return links;
}

cgb_cell cgb_empty_cell(double first, double last)
{
    const cgb_cell c = {first, last > first ? 1 / fmax(last - first, DBL_MIN) : 1, {0, 0, 0, 0}};
    return c;
}

void cgb_append_quadrature(cgb_histogram *to, const cgb_cell *c)
{
    const double total = c->sums[0], mean = c->sums[1] / total, variance = c->sums[2] / total - mean * mean;
    if (!(variance > LEAST_VARIANCE)) {
        cgb_append(to, c->origin + mean / c->inverse_width, total);
        return;
    }
    const double skew = (c->sums[3] / total - mean * (3 * variance + mean * mean)) / variance / 2;
    const double root = sqrt(skew * skew + variance);
    for (int side = -1; side <= 1; side += 2)
        cgb_append(to, c->origin + fmax(mean + skew + side * root, 0) / c->inverse_width, total * (1 - side * skew / root) / 2);
}

static void append_pooled(cgb_workspace *work, cgb_histogram *to, cgb_histogram data, cgb_scale scale, int64_t size)
{
    void *mark = work->latest;
    const char *links = cgb_plan_cells(work, data, scale, size);
    for (int64_t first = 0, stop; first < data.length; first = stop) {
        stop = cgb_cell_stop(links, first);
        cgb_cell c = cgb_empty_cell(data.values[first], data.values[stop - 1]);
        for (int64_t i = first; i < stop; i++)
            if (stop - first <= 2)
                cgb_append(to, data.values[i], data.weights[i]);
            else
                cgb_add_to_cell(&c, data.values[i], data.weights[i]);
        if (stop - first > 2)
            cgb_append_quadrature(to, &c);
    }
    cgb_release(work, mark);
}

cgb_histogram cgb_pool(cgb_workspace *work, cgb_histogram data, cgb_scale scale, int64_t size)
{
    if (data.length <= size)
        return data;
    if (isinf(cgb_total(data))) { /* it has no steps of weight; this keeps what its error will name */
        cgb_histogram ends = cgb_empty_histogram(work, 2);
        cgb_append(&ends, data.values[0], INFINITY), cgb_append(&ends, data.values[data.length - 1], INFINITY);
        return ends;
    }
    /* Planning takes several times the memory of the values, so many are first pooled in pieces. */
    const int64_t piece = MOST_TO_PLAN * size;
    cgb_histogram pooled = cgb_empty_histogram(work, data.length);
    for (int64_t at = 0; at < data.length; at += piece) {
        const cgb_histogram some = {data.values + at, data.weights + at, data.length - at < piece ? data.length - at : piece};
        append_pooled(work, &pooled, some, scale, size);
    }
    pooled.length = cgb_condense(pooled.values, pooled.weights, pooled.length, 1);
    return data.length > piece ? cgb_pool(work, pooled, scale, size) : pooled;
}
