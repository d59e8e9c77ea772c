/* A problem as the scorer sees it: its samples, spread over any bins, together with its controls. */
#include "splits.h"

/* Controls may outnumber the samples, but must neither bury a rare class nor, where they have drifted,
 * add a shoulder. So they weigh at most a share of the samples, or as much as a few. */
static const double MOST_SHARE = 0.03, FEW = 30;
enum { MOST_PIECES = 32 }; /* of one bin */
static const double MOST_RISE = 10; /* of the logarithm of the density, across one bin */

/* Merges the samples and the controls of both classes into `rows`, and returns the number of values. */
static int64_t merge(const cgb_problem *problem, double *values, double **rows)
{
    const cgb_histogram parts[3] = {problem->data, problem->controls[0], problem->controls[1]};
    int64_t next[3] = {0}, count = 0;
    for (;;) {
        int least = -1;
        for (int p = 0; p < 3; p++)
            if (next[p] < parts[p].length && (least < 0 || parts[p].values[next[p]] < parts[least].values[next[least]]))
                least = p;
        if (least < 0)
            return count;
        const double value = cgb_clip(parts[least].values[next[least]], problem->low, problem->high);
        if (!count || value > values[count - 1])
            values[count] = value, rows[0][count] = rows[1][count] = rows[2][count] = 0, count++;
        rows[least][count - 1] += parts[least].weights[next[least]++];
    }
}

cgb_pooled cgb_pool_with_controls(cgb_workspace *work, const cgb_problem *problem)
{
    const cgb_histogram data = problem->data, *controls = problem->controls;
    cgb_pooled pool = {data, data.weights, {NULL, NULL}};
    if (!controls || !(controls[0].length + controls[1].length))
        return pool;
    const int64_t room = data.length + controls[0].length + controls[1].length;
    double *rows[3] = {cgb_doubles(work, room), cgb_doubles(work, room), cgb_doubles(work, room)}, factors[2];
    pool.data = cgb_empty_histogram(work, room), pool.samples = rows[0];
    pool.data.length = merge(problem, pool.data.values, rows);
    const double most = fmax(MOST_SHARE * cgb_total(data), FEW);
    for (int c = 0; c < 2; c++)
        pool.controls[c] = controls[c].length ? rows[1 + c] : NULL, factors[c] = most / fmax(cgb_total(controls[c]), most);
    for (int64_t i = 0; i < pool.data.length; i++)
        pool.data.weights[i] = rows[0][i] + (factors[0] * rows[1][i] + factors[1] * rows[2][i]);
    return pool;
}

static double width_of_bin(cgb_edges edges, double value) { return cgb_end_of_bin(edges, value, 1) - cgb_end_of_bin(edges, value, 0); }

/* Of the logarithm of the density, from one bin to the next. It is not finite beside an open bin. */
static double slope_after(const cgb_problem *problem, int64_t i)
{
    const double *x = problem->data.values + i, *weights = problem->data.weights + i;
    const double widening = width_of_bin(problem->edges, x[1]) / width_of_bin(problem->edges, x[0]);
    return log(weights[1] / weights[0] / widening) / (x[1] - x[0]);
}

/* The gentler of the slopes to both neighbours, or 0 at a peak or in a valley, so that it adds neither.
 * Beyond the outermost bins there are no samples, so the density falls steeply there. */
static double slope_within(const cgb_problem *problem, int64_t i)
{
    const double before = i > 0 ? slope_after(problem, i - 1) : INFINITY;
    const double after = i < problem->data.length - 1 ? slope_after(problem, i) : -INFINITY;
    return before > 0 && after > 0 ? fmin(before, after) : before < 0 && after < 0 ? fmax(before, after) : 0;
}

/* Each bin in pieces about as wide as the narrowest. The middles of wider bins would lie further apart,
 * which the scorer takes for a valley. The pieces follow the slope, since a flat step looks like a class. */
static cgb_histogram spread_over_bins(cgb_workspace *work, const cgb_problem *problem)
{
    const cgb_histogram data = problem->data;
    cgb_histogram spread = cgb_empty_histogram(work, MOST_PIECES * data.length);
    double narrowest = INFINITY;
    for (int64_t i = 0; i < data.length; i++)
        narrowest = fmin(narrowest, width_of_bin(problem->edges, data.values[i]));
    for (int64_t i = 0; i < data.length; i++) {
        const double x = data.values[i], start = cgb_end_of_bin(problem->edges, x, 0), width = width_of_bin(problem->edges, x);
        const int pieces = width < INFINITY && problem->low < x && x < problem->high ? (int)fmin(width / narrowest + 0.5, MOST_PIECES) : 1;
        if (pieces == 1) {
            cgb_append(&spread, x, data.weights[i]);
            continue;
        }
        const double rise = cgb_clip(slope_within(problem, i) * width, -MOST_RISE, MOST_RISE);
        double heights[MOST_PIECES];
        for (int p = 0; p < pieces; p++)
            heights[p] = exp(rise * p / pieces);
        const double factor = data.weights[i] / cgb_sum(heights, pieces);
        for (int p = 0; p < pieces; p++)
            cgb_append(&spread, start + (p + 0.5) / pieces * width, factor * heights[p]);
    }
    cgb_sort_and_condense(work, &spread, 1); /* pooling may have left two values in a bin */
    return spread;
}

cgb_pooled cgb_as_scored(cgb_workspace *work, const cgb_problem *problem)
{
    cgb_problem spread = *problem;
    if (problem->edges.length)
        spread.data = spread_over_bins(work, problem);
    return cgb_pool_with_controls(work, &spread);
}

cgb_pooled cgb_part_of_pool(const cgb_pooled *pool, int64_t start, int64_t stop)
{
    const cgb_histogram data = {pool->data.values + start, pool->data.weights + start, stop - start};
    cgb_pooled part = {data, pool->samples + start, {NULL, NULL}};
    for (int c = 0; c < 2; c++)
        if (pool->controls[c] && cgb_sum(pool->controls[c] + start, data.length) > 0)
            part.controls[c] = pool->controls[c] + start;
    return part;
}
