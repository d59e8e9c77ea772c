/* The fixed models from which a search sets out, for standardised bins. */
#include <string.h>

#include "mixtures.h"

enum { N_SCATTERED = 10 };
static const double NARROWEST = 0.4, WIDEST = 1.4; /* sigmas of classes that start one inside the other */
static const double DENSEST = 0.25;                /* the share of the samples at which a narrow class starts */
/* Two sides that keep less of their variance are plainly the classes. Those of a flat top keep 0.25. */
static const double MOST_WITHIN = 0.22;
/* They need no other start at all if they keep a little more, and each has samples enough to show
 * that it is one class: neither skewed nor flat nor peaked. */
static const double MOST_WITHIN_NORMAL = 0.28, LEAST_SIDE = 100, MOST_SKEW = 0.7, MOST_EXCESS = 0.7;
static const double NUDGE = 1e-9; /* keeps a quantile off the share at which a bin ends */

/* One class for each run of bins. `bounds` has the first bin of each run but the first, from its
 * second place on, and is moved so that each run keeps a bin. */
static void model_of_runs(cgb_bins bins, double total, int K, intptr_t *bounds, double *model)
{
    const double *x = bins.means.values, *w = bins.means.weights;
    bounds[0] = 0, bounds[K] = (intptr_t)bins.means.length;
    for (int c = 1; c < K; c++) {
        bounds[c] = bounds[c] > bounds[c - 1] ? bounds[c] : bounds[c - 1] + 1;
        bounds[c] = bounds[c] < bounds[K] - (K - c) ? bounds[c] : bounds[K] - (K - c);
    }
    for (int c = 0; c < K; c++) {
        double weight = 0, first = 0, second = 0;
        for (intptr_t i = bounds[c] < 0 ? 0 : bounds[c]; i < bounds[c + 1]; i++)
            weight += w[i], first += w[i] * x[i], second += w[i] * x[i] * x[i] + bins.squares[i];
        weight = fmax(weight, 1e-15 * total);
        const double mu = first / weight;
        model[c] = weight / total, model[K + c] = mu, model[2 * K + c] = sqrt(fmax(second / weight - mu * mu, 0));
    }
}

static double variance_within(const double *model, int K)
{
    double variance = 0;
    for (int c = 0; c < K; c++)
        variance += model[c] * model[2 * K + c] * model[2 * K + c];
    return variance;
}

/* The greatest share of two neighbouring classes' variance that lies within them. */
static double most_within_pairs(const double *model, int K)
{
    const double *prior = model, *mu = model + K, *sigma = mu + K;
    double most = 0;
    for (int c = 1; c < K; c++) {
        const double within = prior[c - 1] * sigma[c - 1] * sigma[c - 1] + prior[c] * sigma[c] * sigma[c], gap = mu[c] - mu[c - 1];
        most = fmax(most, within / (within + prior[c - 1] * prior[c] / (prior[c - 1] + prior[c]) * gap * gap));
    }
    return most;
}

static int has_normal_sides(cgb_histogram bins, double total, int K, const intptr_t *bounds, const double *model)
{
    for (int c = 0; c < K; c++) {
        const double held = model[c] * total, inverse = 1 / model[2 * K + c];
        double third = 0, fourth = 0;
        for (intptr_t i = bounds[c]; i < bounds[c + 1]; i++) {
            const double z = (bins.values[i] - model[K + c]) * inverse, cube = bins.weights[i] * z * z * z;
            third += cube, fourth += cube * z;
        }
        if (!(held >= LEAST_SIDE && fabs(third / held) < MOST_SKEW && fabs(fourth / held - 3) < MOST_EXCESS))
            return 0;
    }
    return 1;
}

/* The share of the samples below bound c in each set of quantiles: even ones, a class in each tail,
 * and then the squares of an irrational, which scatter evenly. */
static double quantile(int set, int c, int K)
{
    const double even = (double)c / K, index = (set - 3) * (K - 1) + c;
    return set == 0 ? even : set == 1 ? pow(even, 3) : set == 2 ? 1 - pow(1 - even, 3) : fmod(index * index * sqrt(2.0), 1);
}

static void nest_classes(int K, double *model)
{
    for (int c = 0; c < K; c++)
        model[c] = 1.0 / K, model[K + c] = 0, model[2 * K + c] = NARROWEST * pow(WIDEST / NARROWEST, c / (K - 1.0));
}

/* The first class goes to the shortest of several stretches that each hold the same share. */
static void move_to_densest(cgb_histogram bins, double total, int K, double *model)
{
    enum { MARKS = 9 };
    double marks[MARKS];
    int first = 0;
    for (int m = 0; m < MARKS; m++)
        marks[m] = bins.values[cgb_number_reaching(bins.weights, bins.length, (m * DENSEST / 2 - NUDGE) * total)];
    for (int m = 1; m + 2 < MARKS; m++)
        first = marks[m + 2] - marks[m] < marks[first + 2] - marks[first] ? m : first;
    model[0] = DENSEST, model[K] = marks[first + 1], model[2 * K] = (marks[first + 2] - marks[first]) / 2;
    for (int c = 1; c < K; c++)
        model[c] = (1 - DENSEST) / (K - 1);
}

int cgb_starting_models(cgb_workspace *work, cgb_bins bins, const cgb_constraints *constraints, cgb_effort effort, double *models)
{
    const int K = constraints->n_classes, size = 3 * K;
    const double total = cgb_total(bins.means), least = constraints->floor;
    intptr_t bounds[CGB_MOST_CLASSES + 1];
    int count = 0;

    /* The minimum-error split finds uneven levels, and the least-squares one is the best k-means. */
    for (int minimum_error = 1; minimum_error >= 0; minimum_error--) {
        cgb_partition(work, bins.means, bins.squares, K, minimum_error * least * least, minimum_error, bounds + 1);
        model_of_runs(bins, total, K, bounds, models + size * count++);
    }
    const double within = most_within_pairs(models + size, K);
    if (effort == CGB_THOROUGH && !(within < MOST_WITHIN_NORMAL && has_normal_sides(bins.means, total, K, bounds, models + size))) {
        for (int set = 0; set < 3 + (K > 2) * N_SCATTERED; set++) { /* more classes have more maxima */
            double shares[CGB_MOST_CLASSES];
            for (int c = 1; c < K; c++)
                shares[c] = quantile(set, c, K);
            cgb_sort(work, shares + 1, NULL, K - 1);
            for (int c = 1; c < K; c++)
                bounds[c] = (intptr_t)cgb_number_reaching(bins.means.weights, bins.means.length, (shares[c] + NUDGE) * total);
            model_of_runs(bins, total, K, bounds, models + size * count++);
        }
        if (K > 2) {
            /* With every bin counted alike, least squares gives a class to a far group however small. */
            cgb_histogram level = cgb_copy_histogram(work, bins.means);
            for (int64_t i = 0; i < level.length; i++)
                level.weights[i] = 1;
            cgb_partition(work, level, NULL, K, 0, 0, bounds + 1);
            model_of_runs(bins, total, K, bounds, models + size * count++);
        }
        if (!constraints->equal_sigma) /* no split resembles a narrow class inside a wide one */
            nest_classes(K, models + size * count++);
        if (!constraints->equal_sigma && (K > 2 || !(within < MOST_WITHIN))) {
            nest_classes(K, models + size * count);
            move_to_densest(bins.means, total, K, models + size * count++);
        }
    }
    for (double *model = models; model < models + size * count; model += size) {
        const double pooled = sqrt(variance_within(model, K));
        for (int c = 0; c < K; c++)
            model[2 * K + c] = fmax(constraints->equal_sigma ? pooled : model[2 * K + c], least);
    }
    return count;
}
