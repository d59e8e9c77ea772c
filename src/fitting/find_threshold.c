/* The cut of one problem: the scorer picks the split, and Gaussians place the cut if they fit. */
#include <float.h>

#include "splits.h"

static const double NEGLIGIBLE = 1e-12; /* of a control's weight in the model, which is that of the samples alone */
static const double LEAST_TOTAL = 0.5;  /* samples */
static const double EMPTY_SIDE = 0.5;   /* samples that a side without any counts for; a class of none could not cross */
static const double MARGIN = 1e-6;      /* of a gap, which keeps a cut off the ends of its range */
static const double LEAST_WEIGHT = 1e-100; /* in samples: as good as none, but no share of it underflows and loses its value */
static const double TOSS_UP = 0.5;      /* the most chance of two classes, where the data cannot show them */
static const cgb_scale LINEAR = {CGB_LINEAR, 1};

/* A bin goes to the side on which its middle lies. */
static int64_t values_below(cgb_histogram data, cgb_histogram pieces, int64_t n_pieces, const double *within)
{
    const double above = n_pieces < pieces.length ? pieces.values[n_pieces] : INFINITY;
    int64_t n_lower, first, last;
    cgb_count_below(data.values, data.length, &above, 1, &n_lower);
    cgb_allowed_by(within, data, &first, &last);
    return cgb_clip_count(n_lower, first, last);
}

/* A place for a class beyond all the values and the bound at this end, as far out again as those reach. */
static double beyond(cgb_histogram data, int end, double bound)
{
    const int64_t top = data.length - 1, median = cgb_number_of_quantile(data, 0.5);
    const double last = end ? fmax(data.values[top], bound) : fmin(data.values[0], bound);
    const double middle = data.values[top && median == end * top ? median + (end ? -1 : 1) : median];
    return cgb_clip(last + (last - middle), -DBL_MAX, DBL_MAX);
}

/* The samples, with something on each side of the split. `n_lower` becomes the number of values below it. */
static cgb_histogram two_sides(cgb_workspace *work, const cgb_pooled *pool, const double *within, int64_t *n_lower)
{
    const int64_t length = pool->data.length;
    if (!cgb_has_controls(pool) && *n_lower % length)
        return pool->data;
    cgb_histogram data = cgb_empty_histogram(work, length + 2);
    data.values++, data.weights++; /* which leaves room at both ends */
    for (int64_t i = 0; i < length; i++) {
        const double controls = (pool->controls[0] ? pool->controls[0][i] : 0) + (pool->controls[1] ? pool->controls[1][i] : 0);
        cgb_append(&data, pool->data.values[i], pool->samples[i] + NEGLIGIBLE * controls);
    }
    if (*n_lower == length) {
        cgb_append(&data, beyond(data, 1, within[0]), NEGLIGIBLE);
    } else if (*n_lower == 0) {
        data.values[-1] = beyond(data, 0, within[1]), data.weights[-1] = NEGLIGIBLE;
        data.values--, data.weights--, data.length++, *n_lower = 1;
    }
    const cgb_histogram sides[2] = {{NULL, data.weights, *n_lower}, {NULL, data.weights + *n_lower, data.length - *n_lower}};
    for (int c = 0; c < 2; c++) {
        const double total = cgb_total(sides[c]);
        for (int64_t i = 0; total < sqrt(NEGLIGIBLE) && i < sides[c].length; i++)
            sides[c].weights[i] *= EMPTY_SIDE / total;
    }
    return data;
}

static double cut_in_gap(cgb_edges bins, double below, double above, const double *within)
{
    const double low = fmax(below, within[0]), high = fmin(above, within[1]), margin = MARGIN * high - MARGIN * low;
    const double cut = cgb_clip(cgb_middle_of_gap(bins, below, above), low + margin, high - margin);
    return cut < above ? cut : low; /* between neighbouring floats it may round up, and leave nothing above it */
}

/* The part of the data that lies from the first of the other values to the last. */
static cgb_histogram spanned_by(cgb_histogram other, cgb_histogram data)
{
    int64_t first = 0, stop = data.length;
    while (first < stop && data.values[first] < other.values[0])
        first++;
    while (first < stop && data.values[stop - 1] > other.values[other.length - 1])
        stop--;
    const cgb_histogram part = {data.values + first, data.weights + first, stop - first};
    return part;
}

/* The scale itself if it holds all the data, and else one that is like a logarithm beyond `least`. */
static cgb_scale holding(cgb_histogram data, cgb_scale scale, double least)
{
    const cgb_scale unbounded = {CGB_ASINH, least};
    const double lowest = data.length ? data.values[0] : least;
    return (scale.kind == CGB_LOG && lowest <= 0) || (scale.kind == CGB_SQRT && lowest < 0) ? unbounded : scale;
}

static void place_own_cut(cgb_workspace *work, const cgb_problem *problem, const cgb_pooled *pool, cgb_chosen chosen, const double *within, cgb_split *split)
{
    const double limits[] = {problem->low, problem->high}, ends[] = {fmax(chosen.as_good[0], within[0]), fmin(chosen.as_good[1], within[1])};
    int64_t n_lower = chosen.n_lower;
    const cgb_histogram samples = two_sides(work, pool, within, &n_lower);
    if (!(samples.values[n_lower - 1] < samples.values[n_lower])) { /* no float lies beyond */
        split->cut = cgb_clip(samples.values[n_lower], within[0], within[1]);
        split->classes = cgb_describe(work, problem->data, split->cut, LINEAR);
        return;
    }
    const cgb_histogram kept = cgb_without_outliers(samples, &n_lower);
    cgb_split_cells cells;
    const int has_cells = cgb_cut_cells(work, kept, n_lower, problem->edges, &cells);
    const cgb_rounding grid = has_cells ? cgb_rounding_of(problem) : CGB_NO_ROUNDING;
    for (int i = 0; grid.is_geometric && i < cells.length - 1; i++)
        cells.edges[i] = cgb_edge_for(grid, cells.edges[i], 0);
    const cgb_histogram sides = spanned_by(kept, problem->data); /* without controls or outliers */
    const int64_t n_below = sides.weights - problem->data.weights, n_above = problem->data.length - n_below - sides.length;
    split->outliers = cgb_sum(problem->data.weights, n_below) + cgb_sum(sides.weights + sides.length, n_above);
    split->gaussian = has_cells && chosen.n_lower % pool->data.length && cgb_fit_crossing(work, &cells, ends, limits, &split->classes);
    if (split->gaussian) {
        split->cut = cgb_clip(cgb_cut_of(work, &split->classes), ends[0], ends[1]);
        const cgb_scale scale = split->classes.scale;
        const cgb_classes classes = {2, split->classes.mu, split->classes.sigma, NULL, NULL};
        const cgb_rounding otherwise = cgb_default_rounding(problem, scale);
        split->rounding = cgb_with_ties(work, cgb_is_coarse(work, grid, scale, classes, 0) ? grid : otherwise, scale, classes);
        return;
    }
    const cgb_scale scale = has_cells ? holding(sides, split->classes.scale, cells.edges[0]) : LINEAR;
    split->cut = cut_in_gap(problem->edges, kept.values[n_lower - 1], kept.values[n_lower], within);
    split->classes = cgb_describe(work, sides, split->cut, scale);
}

int cgb_admit(cgb_workspace *work, const cgb_problem *given, cgb_problem *problem)
{
    const double total = cgb_total(given->data);
    const int status = cgb_check_total(total);
    if (status != CGB_VALID || total < LEAST_TOTAL)
        return status != CGB_VALID ? status : CGB_TOO_FEW;
    if (!cgb_are_in_order(given->controls, 2))
        return CGB_REVERSED_CONTROLS;
    *problem = *given;
    problem->data.weights = cgb_doubles(work, given->data.length);
    for (int64_t i = 0; i < given->data.length; i++)
        problem->data.weights[i] = cgb_greater(given->data.weights[i], LEAST_WEIGHT);
    return CGB_VALID;
}

cgb_chosen cgb_choose_split(cgb_workspace *work, const cgb_problem *problem, const double *within, int may_be_counts, const cgb_related *related)
{
    const cgb_pooled pool = cgb_as_scored(work, problem);
    const cgb_histogram data = problem->edges.length ? cgb_pool_with_controls(work, problem).data : pool.data;
    cgb_chosen chosen = cgb_best_split(work, &pool, within, related);
    /* One class of rare counts has only 0 and 1 too, and no shape could tell it from two. */
    if (may_be_counts && problem->are_whole && data.values[data.length - 1] - data.values[0] == 1)
        chosen.two = fmin(chosen.two, TOSS_UP);
    /* Nor does a cut beyond all the values part two. */
    if (chosen.n_lower % pool.data.length == 0)
        chosen.two = fmin(chosen.two, TOSS_UP);
    if (problem->edges.length)
        chosen.n_lower = values_below(data, pool.data, chosen.n_lower, within);
    return chosen;
}

cgb_split cgb_place_cut(cgb_workspace *work, const cgb_problem *problem, const double *within, cgb_chosen chosen, double suggested)
{
    const cgb_pooled pool = cgb_pool_with_controls(work, problem);
    const double only = pool.data.length == 1 ? pool.data.values[0] : NAN;
    cgb_split split = {.converged = problem->data.length > 1, .separated = chosen.two >= CGB_SEPARATED, .confidence = fmin(chosen.two, chosen.good)};
    if (fmax(chosen.as_good[0], within[0]) <= suggested && suggested < fmin(chosen.as_good[1], within[1])) {
        split.cut = suggested;
    } else if (isnan(suggested) && within[0] <= only && only <= within[1]) {
        split.cut = only;
    } else {
        place_own_cut(work, problem, &pool, chosen, within, &split);
        return split;
    }
    split.classes = cgb_describe(work, problem->data, split.cut, LINEAR);
    return split;
}
