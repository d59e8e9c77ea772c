/* Dynamic programming over the ends of the runs: linear in the points for two, else quadratic. */
#include <math.h>

#include "histogram.h"

typedef struct {
    cgb_histogram data;
    const double *squares;
    double least_variance;
    int minimum_error;
} criterion;

typedef struct {
    double weight, mean, squares;
} run;

typedef struct {
    double cost;
    int64_t start; /* of the last run */
} split;

/* Takes point i into the run by Welford's update, and returns the run's cost. */
static double extend(run *r, const criterion *c, int64_t i)
{
    const double weight = c->data.weights[i], gap = c->data.values[i] - r->mean;
    const double share = weight / (r->weight + weight);
    r->squares += gap * share * gap * r->weight + (c->squares ? c->squares[i] : 0);
    r->mean += gap * share;
    r->weight += weight;
    if (!c->minimum_error)
        return r->squares;
    const double variance = r->squares / r->weight + c->least_variance;
    return variance > 0 ? r->weight * log(sqrt(variance) / r->weight) : INFINITY;
}

void cgb_partition(cgb_workspace *work, cgb_histogram data, const double *squares, int n_classes, double least_variance,
                   int minimum_error, intptr_t *starts)
{
    const criterion c = {data, squares, least_variance, minimum_error};
    const int64_t n = data.length;
    void *mark = work->latest;
    /* best[end * n_classes + k] puts the points before `end` into k + 1 runs. */
    split *best = cgb_take(work, (n + 1) * n_classes, sizeof *best);
    run first = {0, 0, 0};
    for (int64_t end = 0; end <= n; end++) {
        split *here = best + end * n_classes;
        for (int k = 0; k < n_classes; k++)
            here[k].cost = INFINITY, here[k].start = 0;
        if (end > 0)
            here[0].cost = extend(&first, &c, end - 1);
        if (n_classes == 2 && end < n)
            continue;
        run last = {0, 0, 0};
        for (int64_t start = end - 1; start > 0; start--) {
            const double cost = extend(&last, &c, start);
            for (int k = 1; k < n_classes; k++) {
                const double total = best[start * n_classes + k - 1].cost + cost;
                if (total <= here[k].cost && total < INFINITY) /* of equals, the lowest */
                    here[k].cost = total, here[k].start = start;
            }
        }
    }
    int64_t end = n;
    for (int k = n_classes - 1; k > 0; k--)
        starts[k - 1] = (intptr_t)(end = best[end * n_classes + k].start);
    cgb_release(work, mark);
}
