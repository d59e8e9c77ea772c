/* The best maximum of a mixture's likelihood: all starts on a coarse histogram, the best on the data. */
#include <string.h>

#include "mixtures.h"

enum { BINS_PER_CLASS = 32, MOST_BINS = 1024, COARSE_STEPS = 100, STEPS = 300 };
static const double LEAST_COARSE_WIDTH = 1.0 / 16; /* as CGB_LEAST_WIDTH, on the coarse histogram */
static const double LEAST_FLOOR = 1e-50; /* keeps fourth powers finite */
static const double VANISHED = 0.01;     /* samples in a class */
static const double SAME_MODEL = 1e-3;   /* a relative difference */
static const double SAME_HEIGHT = 1e-11; /* in log-likelihood, for each sample */

/* ---- Maxima ---- */

static cgb_maximum new_maximum(cgb_workspace *work, int K, const double *model)
{
    double *room = memcpy(cgb_zeros(work, (6 + 9 * K) * K, sizeof(double)), model, (size_t)(3 * K) * sizeof(double));
    const cgb_maximum found = {room, room + 6 * K, -INFINITY, 0, room + 3 * K};
    return found;
}

static void swap(double *a, double *b)
{
    const double kept = *a;
    *a = *b, *b = kept;
}

static void put_in_order_of_mean(cgb_maximum *found, int K)
{
    double *model = found->model, *m = found->information;
    for (int last = 1; last < K; last++)
        for (int c = last; c > 0 && model[K + c] < model[K + c - 1]; c--)
            for (int p = 0; p < 3; p++) {
                const int size = 3 * K, v = 3 * c + p;
                swap(model + p * K + c, model + p * K + c - 1);
                swap(found->tails + v, found->tails + v - 3);
                for (int i = 0; i < size; i++)
                    swap(m + v * size + i, m + (v - 3) * size + i);
                for (int i = 0; i < size; i++)
                    swap(m + i * size + v, m + i * size + v - 3);
            }
}

/* Whether a class with controls has lost its place in the order of means. */
static int misplaces_controls(const double *means, const cgb_evidence *controls, int K)
{
    for (int c = 0; controls && c < K; c++) {
        int place = 0;
        for (int other = 0; other < K; other++)
            place += means[other] < means[c] || (means[other] == means[c] && other < c);
        if (place != c && controls[c].points.length + controls[c].ranges.length)
            return 1;
    }
    return 0;
}

static void maximise_in_order(cgb_workspace *work, cgb_evidence evidence, const cgb_evidence *controls, const cgb_constraints *constraints, cgb_maximum *found)
{
    cgb_maximise(work, evidence, controls, constraints, found);
    found->log_likelihood = fmax(found->log_likelihood + evidence.constant, -INFINITY);
    if (misplaces_controls(found->model + constraints->n_classes, controls, constraints->n_classes))
        found->log_likelihood = -INFINITY, found->converged = 0;
    put_in_order_of_mean(found, constraints->n_classes);
}

static cgb_constraints constraints_for(const cgb_standardised *data, int K, int equal_sigma)
{
    const cgb_constraints constraints = {K, equal_sigma, STEPS, data->floor, VANISHED, 0, NULL, 0};
    return constraints;
}

/* A floor or a ceiling that the samples show holds for the controls too. */
static void prepare_controls(cgb_workspace *work, cgb_standardised *data)
{
    const int K = data->explanation.kept.n_controlled;
    cgb_evidence *all = cgb_zeros(work, K, sizeof *all);
    double *medians = cgb_doubles(work, K);
    data->controls = all, data->medians = medians;
    for (int c = 0; c < K; c++) {
        medians[c] = NAN;
        if (!data->explanation.kept.controls[c].data.length)
            continue;
        cgb_observed own = cgb_copy_observed(work, data->explanation.kept.controls[c]);
        cgb_change_units(own, data->summary.shift, data->summary.scale);
        for (int64_t i = 0; i < own.data.length; i++) {
            const int end = own.data.values[i] >= data->edges[1];
            if (isfinite(data->edges[end]) && (end || own.data.values[i] <= data->edges[0]))
                cgb_censor(&own, i, end, data->edges[end]);
        }
        all[c] = cgb_evidence_of(work, own, CGB_LEAST_WIDTH), medians[c] = cgb_median(own.data);
    }
}

cgb_standardised cgb_prepare(cgb_workspace *work, cgb_explanation explanation, int64_t size)
{
    static const double standard_normal[] = {1, 0, 1};
    const cgb_scale linear = {CGB_LINEAR, 1};
    const cgb_observed samples = explanation.kept;
    const int64_t last = samples.data.length - 1;
    const cgb_summary summary = cgb_standardise(samples.data);
    for (int64_t i = 0; i <= last; i++) {
        const int is_point = samples.lower[i] == samples.upper[i];
        samples.lower[i] = is_point ? samples.data.values[i] : (samples.lower[i] - summary.shift) / summary.scale;
        samples.upper[i] = is_point ? samples.data.values[i] : (samples.upper[i] - summary.shift) / summary.scale;
    }
    cgb_standardised data = {
        explanation, summary, cgb_evidence_of(work, samples, CGB_LEAST_WIDTH), fmax(summary.step / sqrt(12.0), LEAST_FLOOR),
        {isinf(samples.lower[0]) ? samples.upper[0] : -INFINITY, isinf(samples.upper[last]) ? samples.lower[last] : INFINITY},
        new_maximum(work, 1, standard_normal), NULL, NULL,
    };
    if (samples.n_controlled)
        prepare_controls(work, &data);
    if (size)
        data.evidence.points = cgb_pool(work, data.evidence.points, linear, size);

    /* The one class of standardised points is the standard normal, and ranges move it from there. */
    const cgb_constraints constraints = constraints_for(&data, 1, 0);
    const double information[] = {summary.total, 0, 0, 0, summary.total, 0, 0, 0, 2 * summary.total};
    memcpy(data.one_class.information, information, sizeof information);
    data.one_class.log_likelihood = -summary.total / 2, data.one_class.converged = 1;
    if (data.evidence.ranges.length)
        maximise_in_order(work, data.evidence, NULL, &constraints, &data.one_class);
    return data;
}

cgb_maximum cgb_one_class_with(cgb_workspace *work, const cgb_standardised *data, int c)
{
    const cgb_constraints constraints = constraints_for(data, 1, 0);
    cgb_maximum found = new_maximum(work, 1, data->one_class.model);
    maximise_in_order(work, data->evidence, data->controls + c, &constraints, &found);
    return found;
}

/* ---- The search ---- */

/* The bins of the points that are left once the wide ranges are taken out. */
static cgb_evidence coarse_evidence(cgb_workspace *work, const cgb_standardised *data, cgb_bins of_all, int n_bins, int direction)
{
    cgb_evidence evidence = cgb_evidence_of(work, data->explanation.kept, LEAST_COARSE_WIDTH);
    evidence.points = evidence.ranges.length ? cgb_coarsen(work, evidence.points, n_bins, direction).means : of_all.means;
    for (int64_t i = 0; i < evidence.points.length; i++)
        evidence.points.values[i] *= direction;
    return evidence;
}

static int is_same(const double *model, const double *other, int K)
{
    for (int v = 0; v < 3 * K; v++)
        if (!(fabs(other[v] - model[v]) < SAME_MODEL * model[v < K ? v : 2 * K + v % K]))
            return 0;
    return 1;
}

/* Puts the likeliest first, and returns how many are left without those that repeat another. */
static int rank_maxima(cgb_maximum *found, int count, int K)
{
    int n_distinct = 0;
    for (int s = 1; s < count; s++)
        for (int place = s; place > 0 && found[place - 1].log_likelihood < found[place].log_likelihood; place--) {
            const cgb_maximum lower = found[place - 1];
            found[place - 1] = found[place], found[place] = lower;
        }
    for (int s = 0; s < count; s++) {
        int is_new = 1;
        for (int earlier = 0; earlier < n_distinct; earlier++)
            is_new &= !is_same(found[s].model, found[earlier].model, K);
        if (is_new)
            found[n_distinct++] = found[s];
    }
    return n_distinct;
}

/* Controls belong to the classes in order of mean, which a mirror reverses. They also give one more start, a copy of the first. */
static void fit_start_to_controls(const cgb_standardised *data, int K, int direction, int is_theirs, double *model)
{
    for (int v = 0; direction < 0 && v < 3 * K; v++)
        if (v % K < K / 2)
            swap(model + v, model + v + K - 1 - 2 * (v % K));
    for (int c = 0; is_theirs && c < K; c++)
        model[K + c] = isnan(data->medians[c]) ? model[K + c] : data->medians[c];
}

/* Where the starts lead on a histogram, the most promising first. Returns how many places there are. */
static int coarse_maxima(cgb_workspace *work, const cgb_standardised *data, cgb_constraints constraints, int n_bins, cgb_effort effort,
                         cgb_maximum *found)
{
    /* All data are seen with their longer tail to the right, so a mirror image gets the same fit. */
    const int K = constraints.n_classes, direction = data->summary.skewness < 0 ? -1 : 1;
    const cgb_bins bins = cgb_coarsen(work, data->explanation.kept.data, n_bins, direction);
    /* A class must not pass for narrow by sitting on one bin. */
    constraints.floor = fmax(constraints.floor, sqrt(cgb_sum(bins.squares, bins.means.length) / data->summary.total));
    constraints.most_steps = COARSE_STEPS;

    double *models = cgb_doubles(work, CGB_MOST_STARTS * 3 * K);
    const int n_starts = cgb_starting_models(work, bins, &constraints, effort, models);
    const cgb_evidence evidence = coarse_evidence(work, data, bins, n_bins, direction);
    const int count = n_starts + (data->controls != NULL);
    for (int s = 0; s < count; s++) {
        found[s] = new_maximum(work, K, models + s % n_starts * 3 * K);
        for (int c = 0; c < K; c++)
            found[s].model[K + c] *= direction;
        if (data->controls)
            fit_start_to_controls(data, K, direction, s == n_starts, found[s].model);
        constraints.known = found, constraints.n_known = data->controls ? 0 : s; /* controls tell the classes apart */
        maximise_in_order(work, evidence, data->controls, &constraints, &found[s]);
    }
    return rank_maxima(found, count, K);
}

cgb_maximum cgb_search(cgb_workspace *work, const cgb_standardised *data, int K, int equal_sigma, cgb_effort effort)
{
    if (K == 1)
        return data->one_class;
    const cgb_constraints constraints = constraints_for(data, K, equal_sigma);
    const double total = data->summary.total;
    const int n_bins = (int)fmin(fmax(sqrt(total), BINS_PER_CLASS * K), MOST_BINS);
    /* Maxima this close on the histogram may rank the other way on the data. */
    const double margin = 4 + total * 4 * K * K / ((double)n_bins * n_bins);
    cgb_maximum coarse[CGB_MOST_STARTS];
    const int count = coarse_maxima(work, data, constraints, n_bins, effort, coarse);

    cgb_maximum best = {.log_likelihood = -INFINITY};
    double best_on_bins = 0;
    for (int rank = 0; rank < count; rank++) {
        cgb_maximum found = coarse[rank];
        if (best.converged && !(found.log_likelihood > best_on_bins - margin))
            break;
        maximise_in_order(work, data->evidence, data->controls, &constraints, &found);
        found.converged = found.converged && !cgb_is_degenerate(data, found.model, K, equal_sigma);
        const int is_higher = found.log_likelihood > best.log_likelihood + SAME_HEIGHT * total;
        if (!rank || (found.converged == best.converged ? is_higher : found.converged))
            best = found, best_on_bins = coarse[rank].log_likelihood;
    }
    return best;
}
