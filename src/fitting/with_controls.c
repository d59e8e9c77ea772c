/* What controls change in the outcome of a search. */
#include "mixtures.h"

static const double LEAST_DISTINCT = 1; /* Ashman's D of a class from that of the controls; a closer one is part of it */
static const double ABSENT = 0.5; /* samples in a class that they do not show; with none it would have no interval */

/* Where one of two classes has controls, and the samples show nothing else: all are of that class but any
 * far beyond it. The maximum would part them by chance. */
static void drop_unshown_class(cgb_workspace *work, const cgb_standardised *data, int equal_sigma, cgb_maximum *found)
{
    const cgb_observed samples = data->explanation.kept;
    const int c = isnan(data->medians[0]) != 0;
    const cgb_maximum one = cgb_one_class_with(work, data, c);
    double *model = found->model;
    const double gain = found->log_likelihood - one.log_likelihood;
    if (gain > cgb_count_parameters(2, equal_sigma) - 2 && sqrt(2.0) * (model[3] - model[2]) / hypot(model[4], model[5]) > LEAST_DISTINCT)
        return; /* the first is AIC's test */
    const double mu = one.model[1], sigma = one.model[2], outermost = samples.data.values[c ? 0 : samples.data.length - 1];
    const cgb_histogram within = cgb_near(samples, mu, sigma).data;
    const int64_t first = within.values - samples.data.values;
    double n = 0, sum = 0;
    for (int64_t i = c ? 0 : first + within.length; i < (c ? first : samples.data.length); i++)
        n += samples.data.weights[i], sum += samples.data.weights[i] * samples.data.values[i];
    model[!c] = (n ? n : ABSENT) / data->summary.total, model[c] = 1 - model[!c];
    model[2 + !c] = n ? sum / n : mu + (c ? -2 : 2) * fmax(fabs(outermost - mu), sigma);
    model[2 + c] = mu, model[4] = model[5] = sigma;
    for (int i = 0; i < 6 * 6; i++)
        found->information[i] = NAN;
    found->converged = 0;
}

cgb_maximum cgb_search_with_controls(cgb_workspace *work, const cgb_standardised *data, int K, int equal_sigma)
{
    cgb_maximum found = cgb_search(work, data, K, equal_sigma, CGB_THOROUGH);
    if (!data->controls)
        return found;
    if (K == 2 && !isnan(data->medians[0]) != !isnan(data->medians[1]))
        drop_unshown_class(work, data, equal_sigma, &found);
    found.log_likelihood = cgb_sums_at(work, data->evidence, K, found.model)[0] + data->evidence.constant;
    return found;
}

cgb_standardised cgb_without_class(cgb_standardised data, int end)
{
    if (data.controls && !end)
        data.controls++, data.medians++;
    return data;
}

int cgb_holds_controls(const cgb_standardised *data, const double *model, int K)
{
    const double *mu = model + K, *sigma = mu + K;
    for (int c = 0; data->controls && c < K; c++)
        for (int other = 0; other < K; other++)
            if (fabs(data->medians[c] - mu[other]) / sigma[other] < fabs(data->medians[c] - mu[c]) / sigma[c])
                return 0;
    return 1;
}
