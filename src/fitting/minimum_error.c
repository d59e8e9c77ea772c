/* Kittler and Illingworth's threshold of a histogram. */
#include "fitting.h"

enum { FEWEST_LEVELS = 4 }; /* with fewer, some side has to be one value */
static const double LEAST_SIDE = 0.001; /* a smaller share of the pixels is hardly a class */
static const double ONE_VALUE = 0.95;   /* a side holds at least two levels, so it is never quite one value */

int cgb_minimum_error(cgb_workspace *work, cgb_histogram data, double *cut, int *is_marginal)
{
    const int64_t n = data.length;
    if (n < 2)
        return n ? CGB_CONSTANT : CGB_NO_SAMPLES;
    const cgb_histogram points = {cgb_copy(work, data.values, n), data.weights, n};
    const cgb_summary summary = cgb_standardise(points);
    /* A side needs two bins to have a variance. With too few, each is spread evenly over the least step. */
    intptr_t start;
    cgb_partition(work, points, NULL, 2, n < FEWEST_LEVELS ? summary.step * summary.step / 12 : 0, 1, &start);
    start += !start;
    *cut = data.values[start - 1], *is_marginal = 0;

    const cgb_histogram sides[2] = {{NULL, data.weights, start}, {NULL, data.weights + start, n - start}};
    for (int end = 0; end < 2; end++) {
        const double side = cgb_total(sides[end]), outermost = data.weights[end ? n - 1 : 0];
        *is_marginal |= side < LEAST_SIDE * summary.total || (n >= FEWEST_LEVELS && outermost >= ONE_VALUE * side);
    }
    return CGB_VALID;
}
