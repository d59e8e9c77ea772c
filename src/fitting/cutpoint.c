#include "cutpoint.h"

#include <float.h>

/* Pairs on the rarer side, in effective samples, from which DeLong's symmetric interval holds. */
static const double ENOUGH_FOR_DELONG = 15;
/* Samples' worth of the greatest variance, which keeps a few wrong pairs from seeming precise. */
static const double DOUBT = 0.5;
static const double NS_PER_LEVEL = 10;

/* DeLong's interval. Near 0 or 1, or of few samples, it is Wilson's for the same variance. */
static cgb_figure auc_figure(const cgb_ranking *r, double area, double variance, double critical)
{
    const double fewest = fmin(r->of[0].n, r->of[1].n);
    const double size = (area * (1 - area) * fewest + DOUBT) / (variance * fewest + DOUBT / fewest);
    const double reach = critical * sqrt(variance);
    cgb_figure auc = {area, {fmax(area - reach, 0), fmin(area + reach, 1)}};
    if (!(size * fmin(area, 1 - area) >= ENOUGH_FOR_DELONG))
        cgb_wilson(area, size, critical, auc.ends);
    return auc;
}

/* The interval holds Wilson's for the count and for what new samples should give. */
static cgb_figure rate_figure(const cgb_cut *cut, int c, double n, const cgb_request *request)
{
    const double counted = 1 - cut->counted[c];
    /* No new sample lies beyond an infinite cut. */
    const double expected = isinf(cut->cut) ? counted : 1 - cut->expected[c];
    double low[2], high[2];
    cgb_wilson(fmin(counted, expected), n, request->critical, low);
    cgb_wilson(fmax(counted, expected), n, request->critical, high);
    return (cgb_figure){request->is_counted ? counted : expected, {low[0], high[1]}};
}

static double as_given(double value) { return fabs(value) == DBL_MAX ? value * INFINITY : value; }

static cgb_figure threshold_figure(const cgb_ranking *r, const cgb_cut *cut)
{
    const double lower = as_given(cgb_bottom_of(r, cut->first));
    const double upper = as_given(cgb_top_of(r, cut->last));
    return (cgb_figure){cut->cut, {fmin(lower, cut->cut), fmax(upper, cut->cut)}};
}

int cgb_find_cutpoint(cgb_workspace *work, cgb_two_samples samples, const cgb_request *request,
                      cgb_cutpoint *found)
{
    cgb_study study = {.ranking = cgb_rank(work, samples)};
    cgb_ranking *r = &study.ranking;
    for (int c = 0; c < 2; c++) {
        const int status = cgb_check_total(r->of[c].total);
        const double root = request->norms ? r->of[c].total / request->norms[c] : 0;
        if (root > 0 && root < INFINITY) /* Kish's effective size */
            r->of[c].n = root * root;
        found->n[c] = r->of[c].n;
        if (status != CGB_VALID) {
            found->culprit = c;
            return status;
        }
    }
    const cgb_counted_auc counted = cgb_count_auc(work, r);
    if (r->n_levels < 2)
        return CGB_CONSTANT;

    found->is_above = request->direction ? request->direction > 0 : counted.areas[0] >= 0.5;
    study.positive = found->is_above;
    if (!found->is_above)
        cgb_swap_classes(r);
    const cgb_figure auc =
        auc_figure(r, counted.areas[!found->is_above], counted.variance, request->critical);
    const int seeks_loss = request->aim < CGB_EER;
    if (seeks_loss && !request->is_counted)
        study.gaussians = cgb_fit_pair(work, r);

    for (int64_t i = 0; i < request->n_targets; i++) {
        const cgb_cut cut =
            (seeks_loss ? cgb_least_loss : cgb_balance)(work, &study, request, request->targets[i]);
        const int p = study.positive;
        found->figures[i] = (cgb_figures){
            threshold_figure(r, &cut),
            rate_figure(&cut, p, r->of[p].n, request),
            rate_figure(&cut, !p, r->of[!p].n, request),
            auc,
        };
        cgb_spend(work, NS_PER_LEVEL * (double)r->n_levels);
    }
    return CGB_VALID;
}
