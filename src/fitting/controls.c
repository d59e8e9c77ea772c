/* The controls of a mixture, on their scale.
 *
 * Each adds the log-density of its own class to the likelihood, and nothing about the priors. One that
 * lies further out in its class than any of so many should is left out, so wrong ones do little harm. */
#include "mixtures.h"

static const double QUARTILES_IN_SIGMAS = 1.349;

int cgb_are_in_order(const cgb_histogram *controls, int n_classes)
{
    double previous = -INFINITY;
    for (int c = 0; controls && c < n_classes; c++) {
        const double median = controls[c].length ? cgb_median(controls[c]) : previous;
        if (median < previous)
            return 0;
        previous = median;
    }
    return 1;
}

int cgb_observe_controls(cgb_workspace *work, cgb_problem *problem, int n_classes, cgb_observed *controls)
{
    cgb_problem unbinned = *problem;
    unbinned.edges.length = 0;
    if (!cgb_are_in_order(problem->controls, n_classes))
        return CGB_REVERSED_CONTROLS;
    memset(controls, 0, (size_t)n_classes * sizeof *controls);
    for (int c = 0; c < n_classes; c++) {
        if (!problem->controls[c].length)
            continue;
        cgb_histogram data = cgb_copy_histogram(work, problem->controls[c]);
        for (int64_t i = 0; i < data.length; i++)
            data.values[i] = cgb_clip(data.values[i], problem->low, problem->high);
        data.length = cgb_condense(data.values, data.weights, data.length, 1);
        if (cgb_leaves_domain(work, problem, data))
            return CGB_CONTROL_OUTSIDE_DOMAIN;
        controls[c] = cgb_put_on_scale(work, &unbinned, data);
    }
    return CGB_VALID;
}

cgb_observed cgb_near(cgb_observed controls, double mu, double sigma)
{
    if (!controls.data.length)
        return controls;
    const double median = cgb_median(controls.data), reach = sigma * cgb_reach(cgb_total(controls.data));
    int64_t first = 0, stop = controls.data.length;
    while (controls.data.values[first] < fmin(mu - reach, median))
        first++;
    while (controls.data.values[stop - 1] > fmax(mu + reach, median))
        stop--;
    return cgb_part_of(controls, first, stop);
}

cgb_observed cgb_near_each_other(cgb_observed controls)
{
    const cgb_histogram data = controls.data;
    if (!data.length)
        return controls;
    /* By the nearer quartile, since among a few controls the other may be a fill value. */
    const double median = cgb_median(data);
    const double half = fmin(data.values[cgb_number_of_quantile(data, 0.75)] - median, median - data.values[cgb_number_of_quantile(data, 0.25)]);
    return cgb_near(controls, median, 2 * half / QUARTILES_IN_SIGMAS);
}
