/* The likeliest priors of known classes, for one problem. */
#include "mixtures.h"

enum { MOST_STEPS = 300 };
static const double FARTHEST = 1e4;          /* sigmas; a sample further out would leave the others no digits of the likelihood */
static const double MIDDLE_OF_DOMAINS = 0.5; /* lies within that of every scale */

/* The caller cannot choose another scale, so what this one lacks lies beyond the last mean. */
static cgb_observed observe(cgb_workspace *work, const cgb_problem *problem, const double *outer_means)
{
    cgb_observed samples = cgb_put_on_scale(work, problem, problem->data);
    for (int64_t i = 0; i < samples.data.length; i++) {
        const int end = problem->data.values[i] > MIDDLE_OF_DOMAINS;
        if (isnan(samples.data.values[i]) || isnan(samples.lower[i]) || isnan(samples.upper[i]))
            cgb_censor(&samples, i, end, outer_means[end]);
    }
    return samples;
}

int cgb_fit_prior(cgb_workspace *work, const cgb_problem *problem, int K, const double *mu, const double *sigma, cgb_priors *result)
{
    const double total = cgb_total(problem->data);
    const int status = cgb_check_total(total);
    if (status != CGB_VALID)
        return status;
    double means[2], sigmas[2], *model = cgb_doubles(work, 3 * K);
    cgb_find_extent(mu, K, &means[0], &means[1]), cgb_find_extent(sigma, K, &sigmas[0], &sigmas[1]);
    const double shift = mu[0], scale = sigmas[0], reach = FARTHEST * (sigmas[1] / scale);
    for (int c = 0; c < K; c++)
        model[c] = 1.0 / K, model[K + c] = (mu[c] - shift) / scale, model[2 * K + c] = sigma[c] / scale;

    const cgb_observed samples = observe(work, problem, means);
    const double low = (means[0] - shift) / scale - reach, high = (means[1] - shift) / scale + reach, log_scale = log(scale);
    double constant = -total * CGB_LOG_ROOT_TAU;
    for (int64_t i = 0; i < samples.data.length; i++)
        constant += samples.data.weights[i] * (samples.log_slopes[i] - (cgb_is_censored(&samples, i) ? 0 : log_scale));
    cgb_change_units(samples, shift, scale);
    for (int64_t i = 0; i < samples.data.length; i++)
        samples.data.values[i] = cgb_clip(samples.data.values[i], low, high);

    const cgb_evidence evidence = cgb_evidence_of(work, samples, CGB_LEAST_WIDTH);
    const cgb_constraints constraints = {.n_classes = K, .most_steps = MOST_STEPS, .only_priors = 1};
    cgb_maximum found = {model, result->information, 0, 0};
    cgb_maximise(work, evidence, NULL, &constraints, &found);
    for (int c = 0; c < K; c++)
        result->n[c] = model[c] > CGB_LEAST_PRIOR ? total * model[c] : 0;
    result->log_likelihood = found.log_likelihood + evidence.constant + constant, result->converged = found.converged;
    result->separation = cgb_separation(K, cgb_order_of_mean(work, K, mu), mu, sigma, 0);
    result->separated = found.converged && result->separation > CGB_LEAST_SEPARATION;
    return CGB_VALID;
}
