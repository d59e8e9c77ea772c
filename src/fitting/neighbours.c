/* cgbthresh/_fallback/neighbours.py is the same. */
#include "neighbours.h"

#include <float.h>

#include "cgbthresh/operations.h"

int *cgb_order_of_mean(cgb_workspace *work, int n_classes, const double *mu)
{
    int *order = cgb_take(work, n_classes, sizeof *order);
    for (int c = 0; c < n_classes; c++) {
        int place = c;
        for (; place > 0 && mu[order[place - 1]] > mu[c]; place--)
            order[place] = order[place - 1];
        order[place] = c;
    }
    cgb_spend(work, 0.25 * n_classes * n_classes);
    return order;
}

double cgb_separation(int n_classes, const int *order, const double *mu, const double *sigma,
                      double step)
{
    const double least = fmax(step, 2 * DBL_TRUE_MIN); /* whose half is not 0 */
    double smallest = INFINITY;
    for (int rank = 1; rank < n_classes; rank++) {
        const int low = order ? order[rank - 1] : rank - 1;
        const int high = order ? order[rank] : rank;
        const double spread = hypot(fmax(sigma[low], least) / 2, fmax(sigma[high], least) / 2);
        const double distance = sqrt(2.0) * ((mu[high] / 2 - mu[low] / 2) / spread);
        if (isnan(distance))
            return NAN;
        smallest = fmin(smallest, distance);
    }
    return smallest;
}

int cgb_has_nan(cgb_classes classes)
{
    for (int c = 0; c < classes.n_classes; c++)
        if (isnan(classes.mu[c]) || isnan(classes.sigma[c]) || isnan(classes.prior[c]) ||
            (classes.cost && isnan(classes.cost[c])))
            return 1;
    return 0;
}

double cgb_crossing(cgb_workspace *work, cgb_classes classes, int low, int high, int is_weighted)
{
    double arguments[CGB_N_ARGUMENTS] = {
        classes.mu[low], classes.sigma[low], classes.mu[high], classes.sigma[high], 1, 1, 1, 1, 1};
    if (is_weighted) {
        arguments[CGB_PRIOR1] = classes.prior[low];
        arguments[CGB_PRIOR2] = classes.prior[high];
        arguments[CGB_COST1] = classes.cost ? classes.cost[low] : 1;
        arguments[CGB_COST2] = classes.cost ? classes.cost[high] : 1;
    }
    double results[CGB_MAX_RESULTS];
    work->solve_one(cgb_operation_threshold, arguments, results);
    return results[0];
}

/* Cut i lies between the nearest classes that are left, up to rank i and beyond it. */
static void cut_between(cgb_workspace *work, cgb_classes classes, const int *order,
                        const char *is_left, double *cuts, intptr_t *meeting)
{
    const int last = classes.n_classes - 1;
    int below = -1;
    int above = 0;
    for (int i = 0; i < last; i++) {
        if (is_left[i])
            below = i;
        while (above <= last && (above <= i || !is_left[above]))
            above++;
        const int low = order[below < 0 ? 0 : below];
        const int high = order[above > last ? last : above];
        cuts[i] = above > last ? INFINITY
                  : below < 0  ? -INFINITY
                               : cgb_crossing(work, classes, low, high, 1);
        if (meeting) {
            meeting[2 * i] = low;
            meeting[2 * i + 1] = high;
        }
    }
    cgb_spend(work, 50.0 * last);
}

void cgb_ordered_cuts(cgb_workspace *work, cgb_classes classes, double *cuts, intptr_t *meeting)
{
    const int count = classes.n_classes;
    const int *order = cgb_order_of_mean(work, count, classes.mu);
    char *is_left = cgb_take(work, count, sizeof *is_left);
    for (int rank = 0; rank < count; rank++) {
        const int c = order[rank];
        is_left[rank] = classes.prior[c] != 0 && (!classes.cost || classes.cost[c] != 0);
    }
    /* Drop each class whose two cuts are out of order, until the rest are in order. */
    for (int has_dropped = 1; has_dropped;) {
        cut_between(work, classes, order, is_left, cuts, meeting);
        has_dropped = 0;
        for (int rank = 1; rank < count - 1; rank++) {
            if (is_left[rank] && cuts[rank] < cuts[rank - 1]) {
                is_left[rank] = 0;
                has_dropped = 1;
            }
        }
    }
    for (int i = cgb_has_nan(classes) ? 0 : count; i < count - 1; i++)
        cuts[i] = NAN;
}

double cgb_cut_for_samples(cgb_scale scale, double cut)
{
    const double in_units = cgb_cut_in_units(scale, cut);
    return scale.kind == CGB_LOGIT && in_units == 1 ? nextafter(1, 0) : in_units;
}

void cgb_thresholds(cgb_workspace *work, cgb_classes classes, cgb_scale scale, double *cuts)
{
    cgb_ordered_cuts(work, classes, cuts, NULL);
    for (int i = 0; i < classes.n_classes - 1; i++)
        cuts[i] = cgb_cut_for_samples(scale, cuts[i]);
}
