/* The likeliest priors of known classes, for one problem, and how far they can be trusted. */
#include "figures.h"
#include "mixtures.h"

enum { MOST_STEPS = 300 };
static const double MIDDLE_OF_DOMAINS = 0.5; /* lies within that of every scale */
static const double TYPICAL = 3;    /* sigmas within which a class has nearly all its samples */
static const double LEAST_HELD = 2; /* samples of a class, whose share then has a slope */
/* Of a class's share below a point, for each standard error of its mean in sigmas. */
static const double SHARE_ERROR = 0.6;

/* The model's grid if the samples lie on it, since a few cannot show their own. */
static cgb_rounding rounding_for(cgb_workspace *work, const cgb_problem *p, cgb_model model)
{
    const cgb_rounding otherwise = cgb_default_rounding(p, p->scale);
    if (!p->edges.length && cgb_lies_on(model.rounding, p->data, p->low, p->high))
        return model.rounding;
    const cgb_rounding own = cgb_rounding_of(p);
    return cgb_is_coarse(work, own, p->scale, model.classes, 0) ? own : otherwise;
}

/* The caller cannot choose another scale, so what this one lacks lies beyond the last mean, as a
 * reading does from which too much background was taken. One much further out is a fill value. */
static cgb_observed observe(cgb_workspace *work, const cgb_problem *problem, cgb_classes classes)
{
    cgb_observed samples = cgb_put_on_scale(work, problem, problem->data);
    const int *order = cgb_order_of_mean(work, classes.n_classes, classes.mu);
    for (int64_t i = 0; i < samples.data.length; i++) {
        if (!isnan(samples.data.values[i]) && !isnan(samples.lower[i]) && !isnan(samples.upper[i]))
            continue;
        const double value = problem->data.values[i];
        const int end = value > MIDDLE_OF_DOMAINS;
        const int c = order[end ? classes.n_classes - 1 : 0];
        const double inner = classes.mu[c] + (end ? -TYPICAL : TYPICAL) * classes.sigma[c];
        const double border = end ? 1 : problem->scale.kind == CGB_LOG1P ? -1 : 0;
        const int is_fill =
            fabs(value - border) > fabs(cgb_cut_in_units(problem->scale, inner) - border);
        const int is_declared = value <= problem->low || value >= problem->high;
        samples.data.values[i] = classes.mu[c];
        cgb_censor(&samples, i, end,
                   is_fill && !is_declared ? (end ? INFINITY : -INFINITY) : classes.mu[c]);
    }
    return samples;
}

/* Leaves out the samples that no class explains, and returns their weight. `scattered` gets that
 * without the heaviest value on each side: the rest are no fill values, and may be of any class. */
static double drop_outliers(cgb_observed *samples, cgb_classes classes, const double *reaches,
                            double *scattered)
{
    double outliers = 0;
    double heaviest[2] = {0, 0};
    for (int64_t i = 0; i < samples->data.length; i++) {
        if (!cgb_is_unexplained(classes, reaches, samples->lower[i], samples->upper[i]))
            continue;
        const int side = samples->lower[i] > classes.mu[0];
        outliers += samples->data.weights[i];
        heaviest[side] = fmax(heaviest[side], samples->data.weights[i]);
        samples->data.weights[i] = 0;
    }
    if (outliers)
        cgb_drop_weightless(samples);
    *scattered = outliers - heaviest[0] - heaviest[1];
    return outliers;
}

/* The standard error that the classes' own give to each share. The likeliest log weights move with
 * the means and log sigmas as the information between the two says. */
static void set_spreads(cgb_workspace *work, cgb_evidence evidence, int K, const double *fitted,
                        cgb_knowledge known, const double *covariance, double *spreads)
{
    const int size = 3 * K;
    const double total = cgb_total_of_evidence(evidence);
    double *model = cgb_copy(work, fitted, size);
    for (int c = 0; c < K; c++)
        model[c] = (total * model[c] + LEAST_HELD) / (total + K * LEAST_HELD);
    const double *sums = cgb_sums_at(work, evidence, K, model);
    const double *products = sums + 1 + 5 * K;

    char *is_free = cgb_zeros(work, size, 1);
    double *packed = cgb_doubles(work, K * (K + 1) / 2);
    for (int c = 0, at = 0; c < K; c++) {
        is_free[3 * c] = 1;
        for (int d = 0; d <= c; d++)
            packed[at++] = products[3 * c * size + 3 * d] +
                           (c == d) * fmax(total * model[c] - sums[1 + 5 * c], 0);
    }
    const double *inverse =
        cgb_covariance(work, K, (cgb_knowledge){.is_free = is_free, .information = packed});
    double *slopes = cgb_doubles(work, size);
    double doubt = 0; /* the slopes are only as sure as the least known sigma */
    for (int v = 2; covariance && v < size; v += 3)
        doubt = fmax(doubt, sqrt(covariance[v * (size + 1)]));
    for (int own = 0; own < K; own++) {
        memset(slopes, 0, (size_t)size * sizeof *slopes);
        for (int d = 0; inverse && d < K; d++) {
            double pull = 0; /* of the share, by the gradient of log weight d */
            for (int c = 0; c < K; c++)
                pull += model[own] * ((c == own) - model[c]) * inverse[3 * c * size + 3 * d];
            for (int v = 0; v < size; v++)
                if (v % 3)
                    slopes[v] += pull * ((v / 3 == d) * sums[1 + 5 * d + v % 3] -
                                         products[3 * d * size + v]);
        }
        spreads[own] =
            inverse && covariance
                ? (1 + doubt) * sqrt(cgb_variance_along(work, K, known, covariance, slopes))
                : INFINITY;
    }
}

int cgb_fit_prior(cgb_workspace *work, const cgb_problem *given, cgb_model known_model,
                  const cgb_knowledge *known, cgb_priors *result)
{
    const cgb_classes classes = known_model.classes;
    const int K = classes.n_classes;
    const int size = 3 * K;
    const double all = cgb_total(given->data);
    const int status = cgb_check_total(all);
    if (status != CGB_VALID)
        return status;
    cgb_problem problem = *given;
    problem.data.weights = cgb_copy(work, given->data.weights, given->data.length);
    problem.rounding = rounding_for(work, given, known_model);
    result->rounding = cgb_with_ties(work, problem.rounding, problem.scale, classes);

    const double *covariance = known ? cgb_covariance(work, K, *known) : NULL;
    double *reaches = cgb_doubles(work, K);
    for (int c = 0; c < K; c++) {
        const double of_log_sigma = covariance ? covariance[(3 * c + 2) * (size + 1)] : 0;
        reaches[c] = cgb_student_reach(cgb_reach(all), 1 / (2 * of_log_sigma));
    }
    cgb_observed samples = observe(work, &problem, classes);
    double scattered;
    result->outliers = drop_outliers(&samples, classes, reaches, &scattered);
    const double total = cgb_total(samples.data);
    if (cgb_check_total(total) != CGB_VALID)
        return CGB_ALL_OUTLIERS;

    const double shift = classes.mu[0];
    const double scale = cgb_least(classes.sigma, K);
    double *model = cgb_doubles(work, size);
    for (int c = 0; c < K; c++) {
        model[c] = 1.0 / K;
        model[K + c] = (classes.mu[c] - shift) / scale;
        model[2 * K + c] = classes.sigma[c] / scale;
    }
    const double log_scale = log(scale);
    double constant = cgb_log_shares(result->outliers, all) - total * CGB_LOG_ROOT_TAU;
    for (int64_t i = 0; i < samples.data.length; i++)
        constant += samples.data.weights[i] *
                    (samples.log_slopes[i] - (cgb_is_censored(&samples, i) ? 0 : log_scale));
    cgb_change_units(samples, shift, scale);

    const cgb_evidence evidence = cgb_evidence_of(work, samples, CGB_LEAST_WIDTH);
    const cgb_constraints constraints = {
        .n_classes = K, .most_steps = MOST_STEPS, .only_priors = 1};
    cgb_maximum found = {.model = model, .information = result->information};
    cgb_maximise(work, evidence, NULL, &constraints, &found);
    double of_classes = 0;
    for (int c = 0; c < K; c++) {
        result->n[c] = model[c] > CGB_LEAST_PRIOR ? total * model[c] : 0;
        result->spreads[c] = 0;
        if (covariance)
            of_classes = fmax(of_classes,
                              SHARE_ERROR * model[c] * sqrt(covariance[(3 * c + 1) * (size + 1)]));
    }
    result->log_likelihood = found.log_likelihood + evidence.constant + constant;
    result->converged = found.converged;
    result->separation =
        cgb_separation(K, cgb_order_of_mean(work, K, classes.mu), classes.mu, classes.sigma, 0);
    result->separated = found.converged && result->separation > CGB_LEAST_SEPARATION;

    if (known)
        set_spreads(work, evidence, K, model, *known, covariance, result->spreads);
    const cgb_misfit misfit =
        cgb_misfit_of(work, cgb_cells_by_rank(work, samples), cgb_classes_of(K, model), of_classes);
    const double chance = CGB_CHANCE_GAP_IF_KNOWN / sqrt(total) + 2 * of_classes;
    result->margin = cgb_share_margin(misfit, chance) + scattered / all;
    /* More than a class has may be that very class, after a drift. */
    const double most_scattered =
        fmax(fmin(CGB_MOST_OUTLIERS * all, cgb_least(result->n, K)), CGB_LEAST_SAMPLES);
    result->gaussian = misfit.fits && scattered <= most_scattered;
    return CGB_VALID;
}
