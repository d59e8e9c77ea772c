/* The best sound maximum for two classes of points: the whole search of an ordinary fit in one call.
 * cgbthresh/_fitting/methods/search.py and starts.py do the same for any classes and ranges, and give
 * the reasons for each step and constant. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "fitting.h"

enum { K = 2, SIZE = 3 * K, MOST_STARTS = 7, LEAST_BINS = 32 * K, MOST_BINS = 1024, COARSE_STEPS = 100, STEPS = 300 };
static const double NARROWEST = 0.4, WIDEST = 1.4, DENSEST = 0.25, SAME_MODEL = 1e-3, ROUNDING = 1e-14;
static const double MOST_WITHIN = 0.22, MOST_WITHIN_NORMAL = 0.28, LEAST_SIDE = 100, MOST_SKEW = 0.7, MOST_EXCESS = 0.7;

typedef struct {
    double model[SIZE], outcome[2], information[SIZE * SIZE], merit;
} maximum;

static const cgb_ranges no_ranges = {NULL, NULL, NULL, 0};

static double sigma_floor(double step) { return fmax(step / sqrt(12.0), 1e-50); }

/* ---- Starts ---- */

static void of_split(cgb_histogram bins, const double *squares, int64_t split, double *model)
{
    double weight[K] = {0}, first[K] = {0}, second[K] = {0};
    split = split < 1 ? 1 : split > bins.length - 1 ? bins.length - 1 : split;
    for (int c = 0; c < K; c++)
        for (int64_t i = c ? split : 0; i < (c ? bins.length : split); i++) {
            const double term = bins.weights[i] * bins.values[i];
            weight[c] += bins.weights[i], first[c] += term, second[c] += term * bins.values[i] + squares[i];
        }
    const double total = weight[0] + weight[1];
    for (int c = 0; c < K; c++) {
        const double held = fmax(weight[c], 1e-15 * total), mu = first[c] / held;
        model[c] = held / total, model[K + c] = mu, model[2 * K + c] = sqrt(fmax(second[c] / held - mu * mu, 0));
    }
}

static double within(const double *model) { return model[0] * model[4] * model[4] + model[1] * model[5] * model[5]; }

/* How many bins end below this share of the weight. */
static int64_t bins_below(cgb_histogram bins, double total, double share)
{
    int64_t i = 0;
    for (double up_to = bins.weights[0]; i < bins.length - 1 && up_to / total < share; up_to += bins.weights[i])
        i++;
    return i;
}

static int has_normal_sides(cgb_histogram bins, int64_t split, const double *model, const cgb_sample *sample)
{
    for (int c = 0; c < K; c++) {
        const double held = model[c] * sample->total, inverse = 1 / model[2 * K + c];
        double third = 0, fourth = 0;
        for (int64_t i = c ? split : 0; i < (c ? bins.length : split); i++) {
            const double z = (bins.values[i] - model[K + c]) * inverse, cube = bins.weights[i] * z * z * z;
            third += cube, fourth += cube * z;
        }
        if (!(held >= LEAST_SIDE * sample->unit && fabs(third / held) < MOST_SKEW && fabs(fourth / held - 3) < MOST_EXCESS))
            return 0;
    }
    return 1;
}

static void start_on_densest(cgb_histogram bins, double total, double *model)
{
    enum { MARKS = 9 };
    double quantiles[MARKS];
    int first = 0;
    for (int m = 0; m < MARKS; m++)
        quantiles[m] = bins.values[bins_below(bins, total, m * DENSEST / 2 - 1e-9)];
    for (int m = 1; m + 2 < MARKS; m++)
        first = quantiles[m + 2] - quantiles[m] < quantiles[first + 2] - quantiles[first] ? m : first;
    const double start[SIZE] = {DENSEST, 1 - DENSEST, quantiles[first + 1], 0, (quantiles[first + 2] - quantiles[first]) / 2, WIDEST};
    memcpy(model, start, sizeof start);
}

/* Returns how many there are, or 0 if memory ran out. */
static int starting_models(cgb_histogram bins, const double *squares, double least_sigma, const cgb_sample *sample, int equal_sigma, maximum *starts)
{
    static const double quantiles[] = {0.5, 0.125, 0.875}, nested[SIZE] = {0.5, 0.5, 0, 0, 0, 0};
    intptr_t split = 0;
    int count = 0;
    for (int minimum_error = 1; minimum_error >= 0; minimum_error--) {
        if (cgb_partition(bins, squares, K, minimum_error * least_sigma * least_sigma, minimum_error, &split))
            return 0;
        of_split(bins, squares, split, starts[count++].model);
    }
    const double kept = within(starts[1].model);
    if (!(kept < MOST_WITHIN_NORMAL && has_normal_sides(bins, split, starts[1].model, sample))) {
        for (int q = 0; q < 3; q++)
            of_split(bins, squares, bins_below(bins, sample->total, quantiles[q] + 1e-9), starts[count++].model);
        if (!equal_sigma) {
            double *model = memcpy(starts[count++].model, nested, sizeof nested);
            model[4] = NARROWEST, model[5] = WIDEST;
        }
        if (!equal_sigma && !(kept < MOST_WITHIN))
            start_on_densest(bins, sample->total, starts[count++].model);
    }
    for (int s = 0; s < count; s++) {
        double *model = starts[s].model;
        if (equal_sigma)
            model[4] = model[5] = sqrt(within(model));
        model[4] = fmax(model[4], least_sigma), model[5] = fmax(model[5], least_sigma);
    }
    return count;
}

/* ---- Maxima ---- */

static void swap(double *a, double *b)
{
    const double kept = *a;
    *a = *b, *b = kept;
}

static void swap_classes(maximum *found)
{
    double *m = found->information;
    for (int p = 0; p < 3; p++)
        swap(found->model + K * p, found->model + K * p + 1);
    for (int i = 0; i < 3; i++)
        for (int j = 0; j < SIZE; j++)
            swap(m + i * SIZE + j, m + (i + 3) * SIZE + (j + 3) % SIZE);
}

/* The floor that the steps of the data around x would set. */
static double local_floor(cgb_histogram data, double x)
{
    int64_t low = 0, high = data.length - 1;
    double step = 1e50;
    while (low < high) {
        const int64_t middle = (low + high) / 2;
        if (data.values[middle] < x)
            low = middle + 1;
        else
            high = middle;
    }
    for (int64_t i = low < 3 ? 0 : low - 3; i < low + 3 && i + 1 < data.length; i++)
        if (data.values[i + 1] > data.values[i])
            step = fmin(step, data.values[i + 1] - data.values[i]);
    return sigma_floor(step);
}

static int maximise(cgb_mixture_sums *sums, cgb_histogram data, const cgb_constraints *constraints, double total, maximum *found)
{
    const double *model = found->model;
    if (cgb_maximise(sums, data, no_ranges, constraints, found->model, found->outcome, found->information))
        return 1;
    if (model[K] > model[K + 1])
        swap_classes(found);
    found->merit = fmax(found->outcome[0], -INFINITY);
    for (int c = 0; c < K; c++) {
        const double sigma = model[2 * K + c];
        if (sigma <= constraints->floor)
            found->merit -= total * model[c] * log(fmax(local_floor(data, model[K + c] - sigma) / sigma, 1));
    }
    return 0;
}

static int is_sound(const maximum *found, const cgb_sample *sample, const cgb_constraints *constraints)
{
    const double *prior = found->model, *mu = prior + K, *sigma = mu + K;
    for (int c = 0; c < K; c++) {
        const double held = prior[c] * (sample->total / sample->unit), other = sigma[1 - c];
        const int narrow = sigma[c] < (sigma[c] <= constraints->floor ? 0.03 : 1e-6) * other;
        if (held < (constraints->equal_sigma ? 0.5 : 1.5) || (held < 5 && sigma[c] < 0.01 * other))
            return 0;
        if (prior[c] < 0.25 && narrow && fabs(mu[1] - mu[0]) < 3 * other)
            return 0;
    }
    return found->outcome[1] != 0;
}

static int is_same(const double *model, const double *other)
{
    for (int v = 0; v < SIZE; v++)
        if (!(fabs(other[v] - model[v]) < SAME_MODEL * model[v < K ? v : 2 * K + v % K]))
            return 0;
    return 1;
}

/* Where each start leads on a histogram, the most promising first. Returns as starting_models does. */
static int coarse_maxima(cgb_mixture_sums *sums, cgb_histogram data, const cgb_sample *sample, int n_bins, cgb_constraints constraints, maximum *found)
{
    double values[MOST_BINS], weights[MOST_BINS], squares[MOST_BINS], lost = 0;
    const int direction = sample->skewness < 0 ? -1 : 1;
    cgb_histogram bins = {values, weights, 0};
    bins.length = cgb_coarsen(data, n_bins, direction, bins, squares);
    for (int64_t i = 0; i < bins.length; i++)
        lost += squares[i];
    constraints.floor = fmax(constraints.floor, sqrt(lost / sample->total)), constraints.most_steps = COARSE_STEPS;
    const int count = starting_models(bins, squares, constraints.floor, sample, constraints.equal_sigma, found);
    for (int s = 0; s < count; s++) {
        maximum own = found[s];
        int place = s;
        if (maximise(sums, bins, &constraints, sample->total, &own))
            return 0;
        if (direction < 0) {
            swap_classes(&own);
            own.model[K] = -own.model[K], own.model[K + 1] = -own.model[K + 1];
        }
        for (; place > 0 && found[place - 1].merit < own.merit; place--)
            found[place] = found[place - 1];
        found[place] = own;
    }
    return count;
}

int cgb_search_pair(cgb_mixture_sums *sums, cgb_histogram data, const cgb_sample *sample, int equal_sigma,
                    double *model, double *outcome, double *information)
{
    const cgb_constraints constraints = {K, equal_sigma, STEPS, sigma_floor(sample->step), 0.01 * sample->unit, ROUNDING};
    const int n_bins = (int)fmin(fmax(sqrt(sample->total / sample->unit), LEAST_BINS), MOST_BINS);
    const double margin = 4 * sample->unit + sample->total * 4 * K * K / ((double)n_bins * n_bins);
    maximum coarse[MOST_STARTS] = {{{0}, {0}, {0}, 0}}, best = coarse[0];
    const int count = coarse_maxima(sums, data, sample, n_bins, constraints, coarse);
    double promise = 0;
    if (!count)
        return 1;
    for (int rank = 0; rank < count; rank++) {
        maximum found = coarse[rank];
        int wanted = !best.outcome[1] || found.merit > promise - margin;
        for (int earlier = 0; earlier < rank; earlier++)
            wanted &= !is_same(found.model, coarse[earlier].model);
        if (!wanted)
            continue;
        if (maximise(sums, data, &constraints, sample->total, &found))
            return 1;
        found.outcome[1] = is_sound(&found, sample, &constraints);
        const int higher = found.merit > best.merit + 1e-11 * sample->total;
        if (!rank || (found.outcome[1] == best.outcome[1] ? higher : found.outcome[1] != 0))
            best = found, promise = coarse[rank].merit;
    }
    memcpy(model, best.model, sizeof best.model);
    memcpy(outcome, best.outcome, sizeof best.outcome);
    memcpy(information, best.information, sizeof best.information);
    return 0;
}
