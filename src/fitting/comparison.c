/* How maxima compare, across numbers of classes and across explanations of the point masses. */
#include "mixtures.h"

/* No model fits exactly, so in a large sample BIC alone would take any point mass for outliers. They
 * must also gain this much log-likelihood each, counting no more of them than the smallest class has. */
static const double LEAST_GAIN = 0.05;
static const double STRONG_BIC = 10; /* a greater difference is very strong evidence */
static const double FAR = 3; /* sigmas from its mean, beyond which a class has few samples */

/* On the scale, with the probability of what is censored or set aside and the density of the rest. */
static double on_scale(const cgb_standardised *data, const cgb_maximum *found)
{
    const cgb_histogram kept = data->explanation.kept.data;
    const double censored = (isinf(data->edges[0]) ? 0 : kept.weights[0]) + (isinf(data->edges[1]) ? 0 : kept.weights[kept.length - 1]);
    const double total = data->summary.total;
    return found->log_likelihood - total * CGB_LOG_ROOT_TAU - (total - censored) * log(data->summary.scale) + data->explanation.of_shares;
}

double cgb_log_likelihood(const cgb_standardised *data, const cgb_maximum *found)
{
    const cgb_observed samples = data->explanation.kept;
    double of_slopes = 0;
    for (int64_t i = 0; i < samples.data.length; i++)
        of_slopes += samples.data.weights[i] * samples.log_slopes[i];
    return on_scale(data, found) + of_slopes;
}

double cgb_bic_of(const cgb_standardised *data, double log_likelihood, int n_parameters)
{
    const cgb_explanation *e = &data->explanation;
    return cgb_bic(log_likelihood, n_parameters + e->n_outlier_values, data->summary.total + e->outliers);
}

double cgb_cost(const cgb_standardised *data, const cgb_maximum *found, int K, int equal_sigma, double outliers)
{
    const cgb_explanation *e = &data->explanation;
    const double bic = cgb_bic_of(data, on_scale(data, found) + e->to_densities, cgb_count_parameters(K, equal_sigma));
    /* A far value is censored only if the rest plainly lack a tail. So it pays what it would as outliers, and more. */
    const double of_far = e->far_censored ? log(data->summary.total) + STRONG_BIC : 0;
    return bic + of_far + 2 * LEAST_GAIN * fmin(outliers + e->far_censored, cgb_least(found->model, K) * data->summary.total);
}

int cgb_is_far(const cgb_standardised *data, const double *model, int K, int end, double value)
{
    const int c = end ? K - 1 : 0;
    const double standardised = (value - data->summary.shift) / data->summary.scale;
    return (standardised - model[K + c]) * (end ? 1 : -1) > FAR * model[2 * K + c];
}
