/* Two Gaussians around a split: on which scale they suit the samples best, and whether they fit.
 *
 * They are fitted to the counts of a few cells with open ends. That treats ties, counts and limits alike,
 * and compares across scales with no Jacobian. */
#include <float.h>

#include "mixtures.h"
#include "splits.h"

enum { N_MARKS = CGB_MOST_CELLS / 2 - 1 }; /* where a side's cells end: a Gaussian's shares below every half sigma */
enum { LEAST_CELLS = 3 };   /* of each side; fewer do not determine a class */
enum { MOST_STEPS = 40 };
static const double LEAST_CELL = 1.5;  /* samples */
static const double LEAST_SPAN = 1e-3; /* of the edges over their size: a curve over less is straight, but loses digits */
static const double FROM_ZERO = 0.05;  /* the least cofactor, over the greatest value, where the edges begin at 0 */
static const double FIT_SCORE = 3;     /* standard deviations of chi-square within which a model fits */
static const double MOST_TESTED = 1e5; /* samples; more would reject what is Gaussian for every purpose */
static const double CLOSE_BIC = 6;     /* a greater difference is strong evidence */
static const double CHANCE_GAP = 0.15;  /* as CGB_CHANCE_GAP, but less: the test of fit passes only those that hide their misfit */
static const double TUKEY_POWER = 0.14, TUKEY_FACTOR = 4.91; /* his lambda distribution is then nearly the Gaussian */

/* ---- Cells ---- */

/* Those of the values from `first` up to `stop`. `lasts` gets the number of the last value of each. */
static void add_side(cgb_workspace *work, cgb_histogram data, int64_t first, int64_t stop, cgb_split_cells *cells, int64_t *lasts)
{
    double *up_to = cgb_doubles(work, stop - first), total = 0, passed = 0;
    for (int64_t i = first; i < stop; i++)
        up_to[i - first] = total += data.weights[i];
    double marks[N_MARKS];
    int64_t found[N_MARKS];
    for (int m = 0; m < N_MARKS; m++)
        marks[m] = erfc((N_MARKS / 2 - m) / sqrt(8.0)) / 2 * total;
    cgb_find_holding(up_to, stop - first, marks, N_MARKS, found);
    for (int m = 0; m < N_MARKS; m++) {
        const int64_t last = found[m] - (found[m] > 0 && first + found[m] == stop - 1); /* a ceiling gets a cell, as a floor does */
        if (cgb_lesser(up_to[last] - passed, total - up_to[last]) >= LEAST_CELL) {
            const double below = up_to[last] / total;
            cells->probits[cells->length] = TUKEY_FACTOR * (pow(below, TUKEY_POWER) - pow(1 - below, TUKEY_POWER));
            lasts[cells->length] = first + last, cells->counts[cells->length++] = up_to[last] - passed, passed = up_to[last];
        }
    }
    lasts[cells->length] = stop - 1, cells->counts[cells->length++] = total - passed;
}

int cgb_cut_cells(cgb_workspace *work, cgb_histogram data, int64_t n_lower, cgb_edges bins, cgb_split_cells *cells)
{
    const double *x = data.values;
    int64_t lasts[CGB_MOST_CELLS];
    cells->length = 0;
    add_side(work, data, 0, n_lower, cells, lasts);
    cells->n_lower = cells->length;
    add_side(work, data, n_lower, data.length, cells, lasts);
    const int n = cells->length;
    if (cells->n_lower < LEAST_CELLS || n - cells->n_lower < LEAST_CELLS)
        return 0;
    cells->outer[0] = x[lasts[0] / 2], cells->outer[1] = x[(lasts[n - 2] + lasts[n - 1] + 2) / 2];
    for (int i = 0; i < n - 1; i++)
        cells->edges[i] = cgb_middle_of_gap(bins, x[lasts[i]], x[lasts[i] + 1]);
    /* An open cell reaches to the samples within, so that how far out its own lie has no say. */
    const int64_t first = lasts[0] + 1, last = lasts[n - 2];
    cells->edges[0] = fmax(cells->edges[0], bins.length ? cgb_end_of_bin(bins, x[first], 0) : x[first] - (x[first + 1] / 2 - x[first] / 2));
    cells->edges[n - 2] = fmin(cells->edges[n - 2], bins.length ? cgb_end_of_bin(bins, x[last], 1) : x[last] + (x[last] / 2 - x[last - 1] / 2));
    return 1;
}

/* Linear, root and log, or their like for edges that are not all positive. Returns how many there are.
 * No cofactor is below the reach of the shorter side of 0: that would split a class there. */
static int choose_scales(double low, double high, cgb_scale *scales)
{
    const double far = fmax(fabs(low), fabs(high)), shorter = fmin(fabs(low), fabs(high)), near = shorter ? shorter : FROM_ZERO * far;
    const cgb_scale positive[] = {{CGB_LINEAR, 1}, {CGB_SQRT, 1}, {CGB_LOG, 1}};
    const cgb_scale others[] = {{CGB_LINEAR, 1}, {CGB_ASINH, sqrt(near) * sqrt(far)}, {CGB_ASINH, near}};
    memcpy(scales, low > 0 ? positive : others, sizeof positive);
    return high - low > LEAST_SPAN * far ? 3 : 1;
}

/* ---- Trials ---- */

double cgb_cut_of(cgb_workspace *work, const cgb_two_classes *c)
{
    return cgb_cut_in_units(c->scale, cgb_crossing(work, (cgb_classes){2, c->mu, c->sigma, c->n, NULL}, 0, 1, 1));
}

/* The cells on a scale, with the split at 0 and the edges spanning 1. */
typedef struct {
    cgb_scale scale;
    double shift, half_span;
    double floor; /* of the sigmas: such a class fits in any cell */
    double edges[CGB_MOST_CELLS + 1];
} standard;

/* The model with free sigmas on one scale, if it fits. */
typedef struct {
    cgb_two_classes classes;
    double bic; /* the least of the models on its scale that fit */
    int fits;
} rival;

/* The best of the trials so far. */
typedef struct {
    double total, saturated;
    double least_bic, least_fitting_bic; /* of all trials, and of those that fit */
    cgb_scale scale;
    cgb_two_classes classes;
    rival rivals[3]; /* of the scales so far */
    int n_rivals;
} ranking;

static standard standardise(cgb_workspace *work, const cgb_split_cells *cells, cgb_scale scale)
{
    const int n = cells->length;
    standard s = {scale, 0, 0, INFINITY, {-INFINITY}};
    memcpy(s.edges + 1, cells->edges, (size_t)(n - 1) * sizeof(double));
    work->transform(scale, s.edges + 1, NULL, n - 1);
    s.shift = s.edges[cells->n_lower], s.half_span = s.edges[n - 1] / 2 - s.edges[1] / 2, s.edges[n] = INFINITY;
    for (int i = 0; i < n; i++) {
        s.edges[i] = (s.edges[i] / 2 - s.shift / 2) / s.half_span;
        s.floor = i ? cgb_lesser(s.floor, (s.edges[i] - s.edges[i - 1]) / 4) : s.floor;
    }
    return s;
}

/* The line through each side's probability plot, which a floor or a ceiling does not bend. */
static void set_start(const cgb_split_cells *cells, const double *edges, double total, double *model)
{
    const double *counts = cells->counts, *z = cells->probits;
    for (int c = 0; c < 2; c++) {
        const int first = c ? cells->n_lower : 0, last = (c ? cells->length : cells->n_lower) - 1;
        double n = 0, mean_z = 0, mean_edge = 0, product = 0, square = 0;
        for (int i = first; i < last; i++)
            n += counts[i], mean_z += counts[i] * z[i], mean_edge += counts[i] * edges[i];
        mean_z /= n, mean_edge /= n;
        for (int i = first; i < last; i++)
            product += counts[i] * (z[i] - mean_z) * (edges[i] - mean_edge), square += counts[i] * (z[i] - mean_z) * (z[i] - mean_z);
        model[c] = (n + counts[last]) / total, model[2 + c] = mean_edge - product / square * mean_z, model[4 + c] = product / square;
    }
}

/* Moves the model to a maximum and ranks it. Returns whether the test of fit leaves it standing. */
static int try_model(cgb_workspace *work, const cgb_split_cells *cells, standard *s, int equal_sigma, double *model, ranking *best)
{
    const cgb_evidence counts = {.ranges = {s->edges, s->edges + 1, (double *)cells->counts, cells->length}};
    const cgb_constraints constraints = {2, equal_sigma, MOST_STEPS, s->floor, 0.5, 0, NULL, 0};
    cgb_two_classes classes = {.scale = s->scale, .equal_sigma = equal_sigma};
    cgb_maximum found = {.model = model, .information = classes.information};
    model[4] = fmax(model[4], s->floor), model[5] = fmax(model[5], s->floor);
    cgb_maximise(work, counts, NULL, &constraints, &found);
    classes.log_likelihood = found.log_likelihood - best->total * CGB_LOG_ROOT_TAU;

    const int n_parameters = cgb_count_parameters(2, equal_sigma), freedom = cells->length - 1 - n_parameters;
    const double deviance = 2 * (best->saturated - classes.log_likelihood);
    /* A curve can stand in for a second sigma, so it counts as one more parameter too. */
    const double bic = cgb_bic(classes.log_likelihood, n_parameters + (s->scale.kind != CGB_LINEAR), best->total);
    const int is_close = !freedom || deviance < (freedom + FIT_SCORE * sqrt(2.0 * freedom)) * fmax(best->total / MOST_TESTED, 1);
    int fits = found.converged && freedom && is_close;
    for (int c = 0; c < 2; c++) {
        classes.n[c] = best->total * model[c];
        classes.mu[c] = 2 * (s->shift / 2 + s->half_span * model[2 + c]), classes.sigma[c] = 2 * (s->half_span * model[4 + c]);
        fits &= isfinite(classes.mu[c]) && isfinite(classes.sigma[c]) && classes.sigma[c] > 0;
    }
    if (bic < best->least_bic)
        best->least_bic = bic, best->scale = s->scale;
    if (fits && bic < best->least_fitting_bic)
        best->least_fitting_bic = bic, best->classes = classes;
    if (!equal_sigma)
        best->rivals[best->n_rivals++] = (rival){classes, bic, fits};
    else if (fits)
        best->rivals[best->n_rivals - 1].bic = fmin(best->rivals[best->n_rivals - 1].bic, bic);
    return is_close;
}

/* With free sigmas and, if those fit, with equal ones. */
static void try_scale(cgb_workspace *work, const cgb_split_cells *cells, cgb_scale scale, ranking *best)
{
    standard s = standardise(work, cells, scale);
    double model[6];
    set_start(cells, s.edges + 1, best->total, model);
    if (s.floor > 0 && try_model(work, cells, &s, 0, model, best)) {
        model[4] = model[5] = sqrt(model[0] * model[4] * model[4] + model[1] * model[5] * model[5]);
        try_model(work, cells, &s, 1, model, best);
    }
}

/* ---- The verdict ---- */

/* Whether the upper class takes over between two values, and between the means. */
static int crosses_between(cgb_workspace *work, const cgb_two_classes *classes, const double *ends)
{
    double on_scale[2] = {ends[0], ends[1]}, heights[2][2];
    work->transform(classes->scale, on_scale, NULL, 2);
    for (int end = 0; end < 2; end++)
        for (int c = 0; c < 2; c++) {
            /* A value outside the scale's domain is NaN, and so goes to the lower mean. */
            const double score = (cgb_clip(on_scale[end], classes->mu[0], classes->mu[1]) - classes->mu[c]) / classes->sigma[c];
            heights[end][c] = log(classes->n[c]) - log(classes->sigma[c]) - score * score / 2;
        }
    return classes->mu[0] < classes->mu[1] && heights[0][0] > heights[0][1] && heights[1][1] > heights[1][0];
}

/* What turns the masses of the cells into densities. Samples at a limit keep their mass. */
static double log_widths(const cgb_split_cells *cells, const double *limits)
{
    const int last = cells->length - 1;
    const double *edges = cells->edges, *outer = cells->outer;
    double sum = 0;
    for (int i = outer[0] <= limits[0]; i <= last - (outer[1] >= limits[1]); i++) {
        const double half = !i ? edges[0] - outer[0] : i == last ? outer[1] - edges[last - 1] : edges[i] / 2 - edges[i - 1] / 2;
        sum += half > 0 ? cells->counts[i] * (log(fmin(half, DBL_MAX)) + log(2.0)) : 0;
    }
    return sum;
}

/* What the choice of the model, and its misfit, leave open of the cut and of the shares. The sigmas may differ by too
 * little to show, so the intervals are those of free sigmas, on each scale that fits about as well as the best. */
static void weigh_rivals(cgb_workspace *work, const cgb_split_cells *cells, const ranking *best, cgb_two_classes *c)
{
    const double cut = cgb_cut_on_scale(work, c->scale, cgb_cut_of(work, c));
    double edges[CGB_MOST_CELLS + 1] = {-INFINITY}, of_rivals = 0, distances[2] = {NAN, NAN};
    int has_own = 0;
    for (const rival *r = best->rivals; r < best->rivals + best->n_rivals; r++) {
        if (!(r->fits && r->bic < best->least_fitting_bic + CLOSE_BIC))
            continue;
        const double distance = cgb_cut_on_scale(work, c->scale, cgb_cut_of(work, &r->classes)) - cut;
        distances[0] = fmax(distances[0], -distance), distances[1] = fmax(distances[1], distance);
        of_rivals = fmax(of_rivals, fabs(r->classes.n[0] - c->n[0]) / best->total);
        if (r->classes.scale.kind == c->scale.kind && r->classes.scale.cofactor == c->scale.cofactor)
            memcpy(c->information, r->classes.information, sizeof c->information), has_own = 1;
    }
    for (int end = 0; end < 2; end++)
        c->rivals[end] = has_own && distances[end] > -INFINITY ? distances[end] : fmax(distances[end], 0);
    memcpy(edges + 1, cells->edges, (size_t)(cells->length - 1) * sizeof(double));
    work->transform(c->scale, edges + 1, NULL, cells->length - 1);
    edges[cells->length] = INFINITY;
    const cgb_counted_cells counted = {edges, cells->counts, cells->length};
    const cgb_misfit misfit = cgb_misfit_of(work, counted, (cgb_classes){2, c->mu, c->sigma, c->n, NULL}, 0);
    c->margin = of_rivals + cgb_share_margin(misfit, CHANCE_GAP / sqrt(best->total));
}

int cgb_fit_crossing(cgb_workspace *work, const cgb_split_cells *cells, const double *ends, const double *limits, cgb_two_classes *classes)
{
    cgb_scale scales[3];
    ranking best = {.least_bic = INFINITY, .least_fitting_bic = INFINITY, .scale = {CGB_LINEAR, 1}};
    for (int i = 0; i < cells->length; i++)
        best.total += cells->counts[i];
    for (int i = 0; i < cells->length; i++)
        best.saturated += cells->counts[i] * log(cells->counts[i] / best.total);
    for (int s = 0, n_scales = choose_scales(cells->edges[0], cells->edges[cells->length - 2], scales); s < n_scales; s++)
        try_scale(work, cells, scales[s], &best);
    classes->scale = best.scale;
    if (!(best.least_fitting_bic < INFINITY && crosses_between(work, &best.classes, ends)))
        return 0;
    *classes = best.classes, classes->log_likelihood -= log_widths(cells, limits);
    weigh_rivals(work, cells, &best, classes);
    return 1;
}
