/* The BIC of the sound mixtures with each number of classes. All share the explanation of the point
 * masses under which one of them fits best. */
#include <string.h>

#include "mixtures.h"

enum { POOLED_SIZE = 384 }; /* pooling the points so far moves no BIC by a digit that could matter */
/* A class needs so many samples: far from all the others, narrow inside a wider one, and otherwise. */
static const double LEAST_FAR_HELD = 2.5, LEAST_NARROW_HELD = 15, LEAST_HELD = 4.5;
static const double LEAST_OTHERS = 20;     /* samples, whose sigmas can tell that a class is far from them */
static const double CLOSE_BIC = 10;        /* a greater difference is very strong evidence */
static const double NARROW = 0.1;          /* of the wider one's sigma */
static const double FAR = 3;               /* in the sigmas of both neighbours together */
static const double COLLAPSED_ON_RANGE = 0.95; /* a class gains nothing by narrowing on a range, so it may hold more of it */

static int is_far_from_others(const double *model, int K, int c)
{
    const double *mu = model + K, *sigma = mu + K;
    for (int other = 0; other < K; other++)
        if (other != c && fabs(mu[c] - mu[other]) < FAR * (sigma[c] + sigma[other]))
            return 0;
    return 1;
}

/* Whether class c is lighter than a value within its sigma, and narrower than a gap next to that. It
 * then only fits the comb that pooling or rounding has made, which in a large sample pays. */
static int fits_a_ripple(cgb_histogram data, double total, const double *model, int K, int c)
{
    const double *x = data.values, mu = model[K + c], sigma = model[2 * K + c];
    for (int64_t i = 0; i < data.length; i++)
        if (fabs(x[i] - mu) < sigma && model[c] * total < data.weights[i] &&
            ((i > 0 && sigma < x[i] - x[i - 1]) || (i + 1 < data.length && sigma < x[i + 1] - x[i])))
            return 1;
    return 0;
}

/* A fit must give some mixture, but a count of classes can afford to ask more of each. */
static int is_sound(cgb_workspace *work, const cgb_standardised *data, const double *model, int K)
{
    const cgb_observed samples = data->explanation.kept;
    const double total = data->summary.total;
    for (int c = 0; c < K; c++) {
        const int is_far = (1 - model[c]) * total >= LEAST_OTHERS && is_far_from_others(model, K, c);
        const double least = cgb_is_inside_wider(model, K, c, NARROW) ? LEAST_NARROW_HELD : is_far ? LEAST_FAR_HELD : LEAST_HELD;
        if (model[c] * total < least)
            return 0;
        if (fits_a_ripple(samples.data, total, model, K, c) || fits_a_ripple(data->evidence.points, total, model, K, c))
            return 0;
    }
    return !cgb_count_collapsed(work, data, model, K, COLLAPSED_ON_RANGE);
}

static double bic_if_sound(cgb_workspace *work, const cgb_standardised *data, const cgb_maximum *found, int K, int equal_sigma)
{
    if (!found->converged || (K > 1 && !is_sound(work, data, found->model, K)))
        return NAN;
    return cgb_bic_of(data, cgb_log_likelihood(data, found), cgb_count_parameters(K, equal_sigma));
}

typedef struct {
    double bics[2 * CGB_MOST_CLASSES];
    double cost, kept; /* the cost of the best mixture, and the weight that it explains */
} table;

static table compare_mixtures(cgb_workspace *work, cgb_observed samples, const cgb_point_masses *masses, int aside,
                              cgb_explanation explanation, int most)
{
    table t = {{0}, INFINITY, cgb_total(explanation.kept.data)};
    for (int i = 0; i < 2 * most; i++)
        t.bics[i] = NAN;
    if (!cgb_has_enough(explanation.kept, 1))
        return t;
    const cgb_standardised data = cgb_prepare(work, explanation, POOLED_SIZE);
    double least = INFINITY, model[3 * CGB_MOST_CLASSES], outliers = explanation.outliers;
    cgb_maximum best = {model, NULL, 0, 0};
    int best_K = 0, best_equal_sigma = 0;
    for (int i = 0; i < 2 * most && cgb_has_enough(explanation.kept, i / 2 + 1); i++) {
        const int K = i / 2 + 1, equal_sigma = i % 2;
        void *mark = work->latest;
        cgb_maximum found;
        /* Once a thorough search has found no use for one more class, larger mixtures seldom win. They
         * get a thorough one only if a brief one shows that they might. */
        for (int effort = K > best_K + 1 ? CGB_BRIEF : CGB_THOROUGH; effort <= CGB_THOROUGH; effort++) {
            found = cgb_search(work, &data, K, equal_sigma, effort);
            t.bics[i] = bic_if_sound(work, &data, &found, K, equal_sigma);
            if (!(t.bics[i] < least + CLOSE_BIC))
                break;
        }
        if (t.bics[i] < least) {
            least = t.bics[i], best_K = K, best_equal_sigma = equal_sigma, best.log_likelihood = found.log_likelihood;
            memcpy(model, found.model, (size_t)(3 * K) * sizeof(double));
        }
        cgb_release(work, mark);
    }
    if (!best_K)
        return t;

    /* A large point mass far beyond the Gaussians is one more class in each mixture. */
    for (int end = 0, n_classes = best_K; end < 2; end++) {
        const cgb_end_mass mass = masses->ends[end];
        const int is_large = aside & masses->tied & CGB_LOW_END << end && mass.weight > CGB_MOST_OUTLIERS * cgb_total(samples.data);
        if (!is_large || !cgb_is_far(&data, model, best_K, end, mass.mean) || n_classes == most)
            continue;
        memmove(t.bics + 2, t.bics, (size_t)(2 * most - 2) * sizeof(double));
        t.bics[0] = t.bics[1] = NAN, t.kept += mass.weight, outliers -= mass.weight, n_classes++;
    }
    t.cost = cgb_cost(&data, &best, best_K, best_equal_sigma, outliers);
    return t;
}

int cgb_choose_classes(cgb_workspace *work, cgb_problem *problem, int most, double *bics, double *kept)
{
    cgb_observed samples;
    const int status = cgb_observe(work, problem, 1, &samples);
    if (status != CGB_VALID)
        return status;
    const cgb_point_masses masses = cgb_find_point_masses(work, samples);
    table best = {{0}, INFINITY, 0};
    for (int aside = 0; masses.found && aside <= masses.found; aside++) {
        if (aside & ~masses.found)
            continue;
        void *mark = work->latest;
        const table other = compare_mixtures(work, samples, &masses, aside, cgb_explain(work, samples, &masses, aside), most);
        best = other.cost < best.cost ? other : best;
        cgb_release(work, mark);
    }
    if (!(best.cost < INFINITY))
        best = compare_mixtures(work, samples, &masses, 0, cgb_take_literally(work, samples), most);
    memcpy(bics, best.bics, (size_t)(2 * most) * sizeof(double));
    *kept = best.kept / cgb_total(samples.data);
    return CGB_VALID;
}
