/* The BIC of the sound mixtures with each number of classes. All share the explanation of the point
 * masses under which one of them fits best. */
#include <string.h>

#include "mixtures.h"

enum { MOST_BEYOND = 3 };   /* Gaussians beyond `most`, which show whether the data have more classes */
enum { POOLED_SIZE = 384 }; /* pooling the points so far moves no BIC by a digit that could matter */
/* A class needs so many samples: far from all the others, narrow inside a wider one, and otherwise. */
static const double LEAST_FAR_HELD = 2.5, LEAST_NARROW_HELD = 15, LEAST_HELD = 4.5;
static const double LEAST_OTHERS = 20;     /* samples, whose sigmas can tell that a class is far from them */
static const double STRONG_BIC = 10;       /* a greater difference is very strong evidence */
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
    cgb_choice choice; /* but `kept` is a weight */
    double cost;       /* of the best mixture */
} table;

static table compare_mixtures(cgb_workspace *work, cgb_observed samples, const cgb_point_masses *masses, int aside,
                              cgb_explanation explanation, int most)
{
    table t = {{.kept = cgb_total(explanation.kept.data)}, INFINITY};
    double *bics = t.choice.bics;
    for (int i = 0; i < 2 * CGB_MOST_CLASSES; i++)
        bics[i] = NAN;
    if (!cgb_has_enough(explanation.kept, 1))
        return t;
    const cgb_standardised data = cgb_prepare(work, explanation, POOLED_SIZE);
    double least = INFINITY, model[3 * CGB_MOST_CLASSES], outliers = explanation.outliers;
    cgb_maximum best = {.model = model};
    int best_K = 0, best_equal_sigma = 0;
    /* The search goes on beyond `most` while each Gaussian is of use, since the classes may need them. */
    for (int i = 0; i < 2 * CGB_MOST_CLASSES && cgb_has_enough(explanation.kept, i / 2 + 1); i++) {
        const int K = i / 2 + 1, equal_sigma = i % 2;
        if (K > most && (K > best_K + 1 || K > most + MOST_BEYOND))
            break;
        void *mark = work->latest;
        cgb_maximum found;
        /* Once a thorough search has found no use for one more class, larger mixtures seldom win. They
         * get a thorough one only if a brief one shows that they might. */
        for (int effort = K > best_K + 1 ? CGB_BRIEF : CGB_THOROUGH; effort <= CGB_THOROUGH; effort++) {
            found = cgb_search(work, &data, K, equal_sigma, effort);
            bics[i] = bic_if_sound(work, &data, &found, K, equal_sigma);
            if (!(bics[i] < least + STRONG_BIC))
                break;
        }
        if (bics[i] < least) {
            least = bics[i], best_K = K, best_equal_sigma = equal_sigma, best.log_likelihood = found.log_likelihood;
            memcpy(model, found.model, (size_t)(3 * K) * sizeof(double));
        }
        cgb_release(work, mark);
    }
    if (!best_K)
        return t;

    t.choice.n_classes = cgb_count_classes(work, data.explanation.kept.data, cgb_classes_of(best_K, model), best_equal_sigma);
    double mu[CGB_MOST_CLASSES], sigma[CGB_MOST_CLASSES];
    for (int c = 0; c < best_K; c++)
        mu[c] = cgb_unstandardise(data.summary, model[best_K + c]), sigma[c] = data.summary.scale * model[2 * best_K + c];
    const double score = cgb_score_of(work, samples, (cgb_classes){best_K, mu, sigma, model, NULL}, outliers);
    t.choice.score = -cgb_bic(score, cgb_count_parameters(best_K, best_equal_sigma), data.summary.total) / 2;

    /* A large point mass far beyond the Gaussians is one more class in each mixture. */
    for (int end = 0, n_classes = best_K; end < 2; end++) {
        const cgb_end_mass mass = masses->ends[end];
        const int is_large = aside & masses->tied & CGB_LOW_END << end && mass.weight > CGB_MOST_OUTLIERS * cgb_total(samples.data);
        const int is_fill = t.choice.n_classes > 1 && mass.half_gap > CGB_FILL_GAP * mass.half_span;
        if (!is_large || !cgb_is_far(&data, model, best_K, end, mass.mean) || is_fill || most == 1 || n_classes == CGB_MOST_CLASSES)
            continue;
        memmove(bics + 2, bics, (2 * CGB_MOST_CLASSES - 2) * sizeof(double));
        bics[0] = bics[1] = NAN, t.choice.kept += mass.weight, outliers -= mass.weight, n_classes++, t.choice.n_classes++;
    }
    t.cost = cgb_cost(&data, &best, best_K, best_equal_sigma, outliers);
    return t;
}

int cgb_choose_classes(cgb_workspace *work, cgb_problem *problem, int most, cgb_choice *result)
{
    cgb_observed samples;
    const int status = cgb_observe(work, problem, 1, &samples);
    if (status != CGB_VALID)
        return status;
    const cgb_point_masses masses = cgb_find_point_masses(work, samples);
    table best = {.cost = INFINITY};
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
    *result = best.choice, result->total = cgb_total(samples.data);
    result->kept /= result->total;
    return CGB_VALID;
}
