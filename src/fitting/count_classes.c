/* How many classes the Gaussians of a mixture make up, since a skewed class takes several.
 * cgbthresh/_fallback/count_classes.py is the same. */
#include "mixtures.h"
#include "splits.h"

enum { STEPS = 16 };              /* at which the density between two means is taken */
static const double EMPTY = 0.01; /* a valley so low beside the peaks parts classes of any size */
/* Gaussians that fit best with one sigma are no pieces of a skewed class, and need only a dip. */
static const double DIP = 0.5;

static double density_at(cgb_classes classes, double x)
{
    double sum = 0;
    for (int c = 0; c < classes.n_classes; c++) {
        const double score = (x - classes.mu[c]) / classes.sigma[c];
        sum += classes.prior[c] / classes.sigma[c] * exp(-score * score / 2);
    }
    return sum;
}

/* The place of the least density between the means of Gaussians c and c + 1. */
static double valley_after(cgb_classes classes, int c)
{
    double valley = classes.mu[c];
    for (int step = 1; step <= STEPS; step++) {
        const double x = classes.mu[c] + (classes.mu[c + 1] - classes.mu[c]) * step / STEPS;
        valley = density_at(classes, x) < density_at(classes, valley) ? x : valley;
    }
    return valley;
}

static cgb_histogram between(cgb_histogram data, double low, double high)
{
    int64_t ends[2];
    cgb_count_below(data.values, data.length, (double[]){low, high}, 2, ends);
    return (cgb_histogram){data.values + ends[0], data.weights + ends[0], ends[1] - ends[0]};
}

/* Among the samples of so many Gaussians with these means. The scorer of find_threshold knows
 * classes of any shape, and each that it finds must have a Gaussian. */
static int count_by_scorer(cgb_workspace *work, cgb_histogram data, const double *means, int count)
{
    if (count < 2)
        return 1;
    data = cgb_copy_histogram(work, data); /* values that differ may have met on the scale */
    data.length = cgb_condense(data.values, data.weights, data.length, 1);
    if (data.length < 2)
        return 1;
    const cgb_pooled pool = {data, data.weights, {NULL, NULL}};
    const cgb_chosen split = cgb_best_split(work, &pool, (double[]){-INFINITY, INFINITY}, NULL);
    const double below = cgb_sum(data.weights, split.n_lower);
    if (split.two < CGB_SEPARATED || fmin(below, cgb_total(data) - below) < CGB_LEAST_SAMPLES)
        return 1;
    const double cut = data.values[split.n_lower];
    int n_lower = 1;
    while (n_lower < count - 1 && means[n_lower] < cut)
        n_lower++;
    return count_by_scorer(work, between(data, -INFINITY, cut), means, n_lower) +
           count_by_scorer(work, between(data, cut, INFINITY), means + n_lower, count - n_lower);
}

int cgb_count_classes(cgb_workspace *work, cgb_histogram data, cgb_classes gaussians,
                      int equal_sigma)
{
    const double *mu = gaussians.mu;
    double low = -INFINITY;
    int first = 0;
    int count = 0;
    for (int c = 0; c < gaussians.n_classes; c++) {
        double high = INFINITY;
        if (c + 1 < gaussians.n_classes) {
            high = valley_after(gaussians, c);
            const double peak =
                fmin(density_at(gaussians, mu[c]), density_at(gaussians, mu[c + 1]));
            if (!(density_at(gaussians, high) < (equal_sigma ? DIP : EMPTY) * peak) &&
                !cgb_shows_classes(work, data, mu + c, 2))
                continue;
        }
        count += count_by_scorer(work, between(data, low, high), mu + first, c + 1 - first);
        first = c + 1;
        low = high;
    }
    return count;
}
