#include "rounding.h"

#include "histogram.h"

static const double LEAST_TIES = 3;    /* samples on a level, on average */
static const double MOST_SLACK = 0.12; /* which 0.06, 0.12, 0.25 need, to be doubling dilutions */
static const double LEAST_SLACK = 1e-9;
static const double FACTOR_SLACK = 0.03;
enum { LEAST_SINGLE = 3 };    /* gaps of one step that show a grid, unless they are half of all */
enum { LEAST_GEOMETRIC = 4 }; /* levels; fewer may be counts such as 1, 2 and 4 */

static double on_axis(double is_geometric, double value)
{
    return !is_geometric ? value : value <= 0 ? -INFINITY : log(value);
}

double cgb_position_of(cgb_rounding grid, double value)
{
    return (on_axis(grid.is_geometric, value) - grid.origin) / grid.step;
}

double cgb_value_at(cgb_rounding grid, double position)
{
    const double place = grid.origin + position * grid.step;
    return grid.is_geometric ? exp(place) : place;
}

double cgb_edge_for(cgb_rounding grid, double value, int end)
{
    const double position = grid.step ? cgb_position_of(grid, value) : NAN;
    if (!isfinite(position))
        return value;
    return cgb_value_at(grid, end ? ceil(position - grid.slack) - 0.5
                                  : floor(position + grid.slack) + 0.5);
}

/* ---- Finding a grid ---- */

static cgb_histogram within_limits(cgb_histogram data, double low, double high)
{
    const int64_t first = data.length && data.values[0] <= low;
    const int64_t stop =
        data.length - (data.length > first && data.values[data.length - 1] >= high);
    return (cgb_histogram){data.values + first, data.weights + first, stop - first};
}

/* An end may be a code off the grid, such as 0 for "below 10". */
static cgb_histogram without_ends(cgb_histogram data)
{
    const int cut = data.length >= LEAST_GEOMETRIC;
    return (cgb_histogram){data.values + cut, data.weights + cut, data.length - 2 * cut};
}

/* The greatest distance of a value from its level, or the first that is too great. */
static double slack_of(cgb_rounding grid, cgb_histogram data)
{
    double most = 0;
    for (int64_t i = 0; i < data.length && most <= MOST_SLACK; i++) {
        const double position = cgb_position_of(grid, data.values[i]);
        most = isfinite(position) ? cgb_greater(fabs(position - rint(position)), most) : INFINITY;
    }
    return most;
}

int cgb_lies_on(cgb_rounding grid, cgb_histogram data, double low, double high)
{
    return grid.step && slack_of(grid, without_ends(within_limits(data, low, high))) <= MOST_SLACK;
}

/* Any few counts are near some geometric grid, but one dilutes by a whole factor or by its root. */
static int is_dilution(double factor)
{
    const double square = factor * factor;
    return fabs(factor / fmax(rint(factor), 2) - 1) < FACTOR_SLACK ||
           fabs(square / (square < 4 ? 2 : 10) - 1) < FACTOR_SLACK;
}

/* Of at least two values. `n_steps` gets how many steps they span, or infinity without a grid. */
static cgb_rounding grid_through(cgb_histogram data, int is_geometric, double *n_steps)
{
    const double first = on_axis(is_geometric, data.values[0]);
    const double last = on_axis(is_geometric, data.values[data.length - 1]);
    int64_t heaviest = 1; /* of the pairs of neighbours, which surely have no level between them */
    double most = 0;
    for (int64_t i = 1; i < data.length; i++) {
        const double weight = cgb_lesser(data.weights[i - 1], data.weights[i]);
        if (weight > most) {
            most = weight;
            heaviest = i;
        }
    }
    const double rough = on_axis(is_geometric, data.values[heaviest]) -
                         on_axis(is_geometric, data.values[heaviest - 1]);
    double count = 0;
    int64_t n_single = 0;
    double previous = first;
    *n_steps = INFINITY;
    for (int64_t i = 1; i < data.length; i++) {
        const double place = on_axis(is_geometric, data.values[i]);
        const double steps = (place - previous) / rough;
        const double whole = rint(steps);
        if (!(fabs(steps - whole) <= 2 * MOST_SLACK))
            return CGB_NO_ROUNDING;
        count += whole;
        n_single += whole == 1;
        previous = place;
    }
    cgb_rounding grid = {(last - first) / count, first, 0, is_geometric, 0};
    const double slack = slack_of(grid, data);
    const int is_shown = n_single >= LEAST_SINGLE || 2 * n_single >= data.length - 1;
    if (!(slack <= MOST_SLACK && is_shown && (!is_geometric || is_dilution(exp(grid.step)))))
        return CGB_NO_ROUNDING;
    const int is_exact = !is_geometric && !slack && grid.step == rint(grid.step);
    grid.slack = is_exact ? 0 : 2 * slack + LEAST_SLACK; /* other levels may lie further off */
    *n_steps = count;
    return grid;
}

cgb_rounding cgb_find_rounding(cgb_histogram data, double total, double low, double high)
{
    const cgb_histogram within = within_limits(data, low, high);
    if (within.length < 2 || total < CGB_LEAST_ROUNDED || total < LEAST_TIES * (double)data.length)
        return CGB_NO_ROUNDING;
    /* Doubling dilutions are also multiples of the least, so the grid with fewer steps wins. */
    for (int trimmed = 0; trimmed < 2; trimmed++) {
        const cgb_histogram levels = trimmed ? without_ends(within) : within;
        double even_steps;
        double geometric_steps = INFINITY;
        const cgb_rounding even = grid_through(levels, 0, &even_steps);
        cgb_rounding geometric = CGB_NO_ROUNDING;
        const cgb_histogram positive = within_limits(levels, 0, INFINITY);
        if (positive.length >= LEAST_GEOMETRIC && positive.values[0] > 0)
            geometric = grid_through(positive, 1, &geometric_steps);
        if (geometric_steps < even_steps - 1)
            return geometric;
        if (even.step)
            return even;
        if (within.length < LEAST_GEOMETRIC + 1) /* any two values lie on some grid */
            break;
    }
    return CGB_NO_ROUNDING;
}

/* ---- A grid and some classes ---- */

double cgb_step_on_scale(cgb_workspace *work, cgb_rounding grid, cgb_scale scale, double place)
{
    if (scale.kind == (grid.is_geometric ? CGB_LOG : CGB_LINEAR))
        return grid.step;
    const double value =
        fmax(cgb_cut_in_units(scale, place), scale.kind == CGB_SQRT ? 0 : -INFINITY);
    const double position = cgb_position_of(grid, value);
    double places[3];
    for (int i = 0; i < 3; i++)
        places[i] = cgb_value_at(grid, position + (i - 1));
    work->transform(scale, places, NULL, 3);
    /* One of the neighbours may lie outside the scale's domain. */
    return fmax(fmin(places[2] - places[1], places[1] - places[0]), 0);
}

int cgb_is_coarse(cgb_workspace *work, cgb_rounding grid, cgb_scale scale, cgb_classes classes,
                  double least_steps)
{
    for (int c = 0; grid.step && c < classes.n_classes; c++) {
        const double step = cgb_step_on_scale(work, grid, scale, classes.mu[c]);
        if (step > CGB_COARSE * classes.sigma[c] && classes.sigma[c] >= least_steps * step)
            return 1;
    }
    return 0;
}

cgb_rounding cgb_with_ties(cgb_workspace *work, cgb_rounding grid, cgb_scale scale,
                           cgb_classes classes)
{
    const double share = 1 / (1 + classes.sigma[1] / classes.sigma[0]);
    const double between = (1 - share) * classes.mu[0] + share * classes.mu[1];
    grid.tie_width = grid.step ? cgb_step_on_scale(work, grid, scale, between) : 0;
    return grid;
}
