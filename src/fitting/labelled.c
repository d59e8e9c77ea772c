/* The likeliest Gaussian for each class of labelled samples, some of which may be censored.
 *
 * In Olsen's variables, mu / sigma and 1 / sigma, the log-likelihood is concave, so Newton's method
 * finds its one maximum. Each step takes them in the scores of the current fit, where they are 0 and
 * 1, so that no unit or offset of the data enters. Without censoring the start is the maximum. */
#include <float.h>

#include "criteria.h"
#include "fitting.h"

enum { MOST_STEPS = 200 };
static const double LAST_STEP = 1e-6;        /* in sigmas; the error that is left after it is about its square */
static const double MOST_WIDENING = 0.9;     /* the share of 1 / sigma that one step may take, which keeps it positive */
static const double ROUNDING = 1e-13;        /* of the log-likelihood, relative to it */
static const double FAR = 30;                /* beyond this score the normal tail comes near to underflow */
static const double LEAST_VARIANCE = 1e-300; /* below it, squares lose digits to underflow */
static const double LEAST_KEPT = 1e-12;      /* of a sigma's information; none at all would mean that the sigma is fixed */

/* On a curved scale a class's least step lies in its tail, and is far less than that at its mean. */
static const double COARSE_IF_CURVED = 0.125;
static const double TWO_LEVELS = 0.6; /* a class of a smaller sigma, in steps, may have no third level */

/* A log-likelihood, its slopes in Olsen's two variables, and its negated second derivatives. */
typedef struct {
    double height, by_mean, by_precision, mean_mean, mean_precision, precision_precision;
} expansion;

/* Places are relative to the mean of the class's samples within the limits. */
typedef struct {
    double weight, squares;     /* of those samples */
    double beyond[2], limit[2]; /* the weight at or beyond each limit, and its place */
    double mu, from, step;      /* the mean being tried, the last that was accepted, and the step from there */
    expansion terms;
} gaussian;

static double count_all(const cgb_class_sums *s) { return s->weight + s->beyond[0] + s->beyond[1]; }

static gaussian gaussian_of(const cgb_class_sums *s, const double *limits)
{
    gaussian g = {s->weight, s->squares, {s->beyond[0], s->beyond[1]}, {0, 0}, 0, 0, 0, {0, 0, 0, 0, 0, 0}};
    for (int end = 0; end < 2; end++)
        g.limit[end] = g.beyond[end] > 0 ? (limits[end] - s->last) - s->mean : 0;
    return g;
}

/* The logarithm of the normal mass below a score, and that logarithm's slope. */
static double log_mass_below(double score, double *slope)
{
    const double log_density = -score * score / 2 - CGB_LOG_ROOT_TAU;
    if (score < -FAR) { /* where the asymptotic series of Mills' ratio is exact */
        const double t = 1 / (score * score);
        *slope = -score / (1 + t * (-1 + t * (3 + t * (-15 + t * (105 + t * (-945 + t * 10395))))));
        return log_density - log(*slope);
    }
    const double mass = cgb_normal_cdf(score);
    *slope = exp(log_density) / mass;
    return log(mass);
}

static expansion expand(const gaussian *g, double sigma)
{
    const double score = g->mu / sigma, first = g->weight * score, second = g->squares / sigma / sigma + first * score;
    expansion e = {-g->weight * (log(sigma) + CGB_LOG_ROOT_TAU) - second / 2, -first, g->weight - second, g->weight, first, g->weight + second};
    for (int end = 0, side = -1; end < 2; end++, side = 1) {
        if (!(g->beyond[end] > 0))
            continue;
        double slope;
        const double depth = side * (g->mu - g->limit[end]) / sigma, log_mass = log_mass_below(depth, &slope);
        const double pull = g->beyond[end] * slope, bend = g->beyond[end] * fmin(fmax(slope * (slope + depth), 0), 1);
        e.height += g->beyond[end] * log_mass, e.by_mean += side * pull, e.by_precision += pull * depth;
        e.mean_mean += bend, e.mean_precision += side * bend * depth, e.precision_precision += bend * depth * depth;
    }
    return e;
}

/* Sets each mean's step and returns that of the precision. The means meet only through the sigma, so
 * they are eliminated first. */
static double newton_step(gaussian *classes, int count)
{
    double gradient = 0, bend = 0;
    for (int c = 0; c < count; c++) {
        const expansion e = classes[c].terms;
        gradient += e.by_precision - e.mean_precision / e.mean_mean * e.by_mean;
        bend += e.precision_precision - e.mean_precision / e.mean_mean * e.mean_precision;
    }
    for (int c = 0; c < count; c++) {
        const expansion e = classes[c].terms;
        classes[c].from = classes[c].mu, classes[c].step = (e.by_mean - e.mean_precision * gradient / bend) / e.mean_mean;
    }
    return gradient / bend;
}

/* Sets the means of classes that share a sigma, and returns it, or NaN if no maximum was reached. */
static double maximise(gaussian *classes, int count)
{
    /* The start is the fit if the censored samples lay at the limits. */
    double total = 0, censored = 0, squares = 0;
    for (gaussian *g = classes; g < classes + count; g++) {
        const double n = g->weight + g->beyond[0] + g->beyond[1];
        g->mu = (g->beyond[0] * g->limit[0] + g->beyond[1] * g->limit[1]) / n;
        total += n, censored += g->beyond[0] + g->beyond[1], squares += g->squares + g->weight * g->mu * g->mu;
        for (int end = 0; end < 2; end++)
            squares += g->beyond[end] * (g->limit[end] - g->mu) * (g->limit[end] - g->mu);
    }
    double sigma = sqrt(squares / total), from = sigma, step = 0, share = 1, best = -INFINITY;
    if (!(censored > 0 && sigma < INFINITY))
        return sigma;

    for (int steps = 0; steps < MOST_STEPS; steps++) {
        double height = 0;
        for (int c = 0; c < count; c++)
            classes[c].terms = expand(&classes[c], sigma), height += classes[c].terms.height;
        if (height >= best - ROUNDING * (total + fabs(best))) {
            best = height, from = sigma, step = newton_step(classes, count);
            share = 1 / fmax(-step / MOST_WIDENING, 1);
        } else {
            share /= 2;
        }
        double longest = fabs(step);
        sigma = from / (1 + share * step);
        for (gaussian *g = classes; g < classes + count; g++)
            g->mu = g->from + share * g->step * sigma, longest = fmax(longest, fabs(g->step));
        if (!(longest > LAST_STEP))
            return sigma;
    }
    return NAN;
}

/* The log-likelihood of one Gaussian for all the classes. */
static double of_one_class(const cgb_labelled_problem *p)
{
    cgb_class_sums all = {p->sums[0].last, 0, 0, 0, 0, {0, 0}, 0};
    for (const cgb_class_sums *s = p->sums; s < p->sums + p->n_classes; s++) {
        const double gap = (s->last - all.last) + (s->mean - all.mean), share = s->weight / (all.weight + s->weight);
        all.squares += s->squares + gap * share * gap * all.weight, all.mean += gap * share, all.weight += s->weight;
        all.beyond[0] += s->beyond[0], all.beyond[1] += s->beyond[1];
    }
    gaussian g = gaussian_of(&all, p->limits);
    const double sigma = maximise(&g, 1);
    return expand(&g, sigma).height;
}

/* The status of the classes from `first` on that share a sigma, and their log-likelihood on the scale. */
static int fit_classes(const cgb_labelled_problem *p, int first, int count, gaussian *classes, cgb_labelled_fit *fit, double *height)
{
    double total = 0, uncensored = 0;
    int varies = 0;
    for (int c = first; c < first + count; c++) {
        const cgb_class_sums *s = p->sums + c;
        classes[c] = gaussian_of(s, p->limits);
        total += count_all(s), uncensored += s->weight, varies |= s->step < INFINITY || s->beyond[0] + s->beyond[1] > 0;
    }
    fit->culprit = first;
    if (!varies)
        return count_all(p->sums + first) <= 1 ? CGB_ONE_SAMPLE : CGB_CONSTANT;
    if (total > CGB_MOST_TOTAL) /* of the classes that share a sigma */
        return CGB_INFINITE_WEIGHT;
    const double freedom = total - count * p->ddof;
    if (freedom <= 0)
        return CGB_NO_FREEDOM;
    /* The ddof widens a variance by the factor that it would without limits. */
    const double likeliest = maximise(classes + first, count), sigma = likeliest * sqrt(total / freedom);
    if (isnan(sigma) && total > uncensored)
        return CGB_MOSTLY_CENSORED;
    /* Under slight weights, the sum of squares is the first to lose its digits. */
    if (!(sigma * sigma > LEAST_VARIANCE && sigma * sigma < INFINITY && sigma * sigma * total > DBL_MIN))
        return CGB_BEYOND_FLOATS;

    /* Each mean costs its sigma one sample, as it does in the intervals of a fit without limits. */
    const double kept = fmax(1 - count / uncensored, LEAST_KEPT);
    for (int c = first; c < first + count; c++) {
        const expansion e = expand(&classes[c], likeliest);
        *height += sigma == likeliest ? e.height : expand(&classes[c], sigma).height;
        fit->n[c] = count_all(p->sums + c), fit->mu[c] = p->sums[c].last + (p->sums[c].mean + classes[c].mu), fit->sigma[c] = sigma;
        /* The information of the mean in sigmas, of that with the log sigma, and of the log sigma. */
        double *own = fit->curvatures + 3 * c;
        own[0] = e.mean_mean, own[1] = -e.mean_precision;
        own[2] = e.precision_precision * kept + own[1] / own[0] * own[1] * (1 - kept);
    }
    return CGB_VALID;
}

/* Whether the ordered cuts suit the samples beyond a limit, and the exact rule does not. That rule
 * gives both far tails to the widest class, and so a sample that is stored as 0. */
static int needs_one_cut(const cgb_labelled_problem *p, const cgb_labelled_fit *fit)
{
    int is_needed = 0, suits = 1;
    for (int end = 0; end < 2; end++) {
        int widest = 0, outermost = 0, commonest = 0;
        for (int c = 1; c < p->n_classes; c++) {
            widest = fit->sigma[c] > fit->sigma[widest] ? c : widest;
            outermost = (end ? fit->mu[c] > fit->mu[outermost] : fit->mu[c] < fit->mu[outermost]) ? c : outermost;
            commonest = p->sums[c].beyond[end] > p->sums[commonest].beyond[end] ? c : commonest;
        }
        if (p->sums[commonest].beyond[end] > 0)
            is_needed |= commonest != widest, suits &= commonest == outermost;
    }
    return is_needed && suits && !p->equal_sigma;
}

static int check(const cgb_labelled_problem *p, int *culprit)
{
    for (const cgb_class_sums *s = p->sums; s < p->sums + p->n_classes; s++)
        if (isnan(s->log_slope) || (s->beyond[0] > 0 && !isfinite(p->limits[0])) || (s->beyond[1] > 0 && !isfinite(p->limits[1])))
            return CGB_OUTSIDE_DOMAIN;
    for (*culprit = 0; *culprit < p->n_classes; ++*culprit) {
        const cgb_class_sums *s = p->sums + *culprit;
        const int status = s->weight == 0 && count_all(s) > 0 ? CGB_ALL_CENSORED : cgb_check_total(count_all(s));
        if (status != CGB_VALID)
            return status;
    }
    return CGB_VALID;
}

/* `p` has its limits on the scale. */
static int fit_on_scale(cgb_workspace *work, const cgb_labelled_problem *p, cgb_labelled_fit *fit)
{
    const int K = p->n_classes, sharing = p->equal_sigma ? K : 1;
    gaussian *classes = cgb_take(work, K, sizeof *classes);
    double height = 0, total = 0, step = INFINITY, narrowest = INFINITY;
    int status = check(p, &fit->culprit);
    for (int first = 0; first < K && status == CGB_VALID; first += sharing)
        status = fit_classes(p, first, sharing, classes, fit, &height);
    if (status != CGB_VALID)
        return status;

    for (int c = 0; c < K; c++)
        total += fit->n[c], step = fmin(step, p->sums[c].step), narrowest = fmin(narrowest, fit->sigma[c]);
    fit->log_likelihood = height;
    for (int c = 0; c < K; c++)
        fit->log_likelihood += fit->n[c] * log(fit->n[c] / total) + p->sums[c].log_slope;
    /* Under one Gaussian the labels say nothing about x, but have the same shares. */
    const int n_more = cgb_count_parameters(K, p->equal_sigma) - (K + 1);
    fit->separated = cgb_bic(height - of_one_class(p), n_more, total) < 0;
    fit->is_coarse = step > (total < CGB_LEAST_ROUNDED ? 1 : CGB_COARSE) * narrowest;
    for (int c = 0; p->scale.kind != CGB_LINEAR && c < K; c++)
        fit->is_coarse |= fit->n[c] >= CGB_LEAST_ROUNDED && p->sums[c].step > COARSE_IF_CURVED * fit->sigma[c];
    return CGB_VALID;
}

static cgb_labelled_problem on_scale(cgb_workspace *work, cgb_labelled_problem p, cgb_rounding grid)
{
    for (int end = 0; end < 2; end++)
        p.limits[end] = cgb_edge_for(grid, p.limits[end], end);
    if (p.scale.kind != CGB_LINEAR)
        work->transform(p.scale, p.limits, NULL, 2);
    return p;
}

/* Sheppard's: rounding adds a twelfth of the step's square to a variance. */
static void correct_for_rounding(double step, double *sigma, double *curvatures)
{
    const double kept = 1 - step / *sigma * (step / *sigma) / 12;
    if (*sigma < TWO_LEVELS * step)
        return;
    *sigma *= sqrt(kept);
    curvatures[0] *= kept, curvatures[1] *= kept * sqrt(kept), curvatures[2] *= kept * kept;
}

/* What survey weights are divided by, to add up to Kish's effective size. */
static double survey_unit(double total, double norm)
{
    const double unit = norm * (norm / total);
    return unit > 0 && unit < INFINITY ? unit : 1;
}

/* Each class is known as well as its own effective size says, whatever the others weigh. But a pooled sigma must
 * weigh the classes as the population does, so they then share the largest unit. */
void cgb_to_effective_sizes(cgb_class_sums *sums, int n_classes, const double *norms, int equal_sigma, double *totals)
{
    double largest = 0;
    for (int c = 0; c < n_classes; c++)
        totals[c] = count_all(sums + c), largest = fmax(largest, survey_unit(totals[c], norms[c]));
    for (int c = 0; c < n_classes; c++) {
        const double unit = equal_sigma ? largest : survey_unit(totals[c], norms[c]);
        cgb_class_sums *s = sums + c;
        s->weight /= unit, s->squares /= unit, s->beyond[0] /= unit, s->beyond[1] /= unit, s->log_slope /= unit;
    }
}

int cgb_fit_labelled(cgb_workspace *work, const cgb_labelled_problem *given, cgb_labelled_fit *fit)
{
    const int K = given->n_classes;
    const cgb_rounding grid = given->rounding;
    const cgb_classes classes = {K, fit->mu, fit->sigma, NULL, NULL};
    cgb_labelled_problem p = on_scale(work, *given, CGB_NO_ROUNDING);
    int status = fit_on_scale(work, &p, fit);
    fit->rounding = CGB_NO_ROUNDING;
    if (status == CGB_VALID && cgb_is_coarse(work, grid, p.scale, classes, 0)) {
        p = on_scale(work, *given, grid); /* a reading at a limit stands for its interval too */
        status = fit_on_scale(work, &p, fit);
        const int is_even = p.scale.kind == (grid.is_geometric ? CGB_LOG : CGB_LINEAR);
        for (int c = 0; is_even && c < K; c++)
            correct_for_rounding(grid.step, fit->sigma + c, fit->curvatures + 3 * c);
        fit->rounding = cgb_with_ties(work, grid, p.scale, classes);
    }
    if (status != CGB_VALID)
        return status;

    const int *order = cgb_order_of_mean(work, K, fit->mu);
    fit->separation = cgb_separation(K, order, fit->mu, fit->sigma, p.step);
    fit->separated &= fit->separation > CGB_LEAST_SEPARATION;
    fit->one_cut = needs_one_cut(&p, fit);
    fit->is_determined = 1;
    for (int rank = 1; rank < K; rank++) {
        const int low = order[rank - 1], high = order[rank];
        const int is_narrow = fmax(fit->sigma[low], fit->sigma[high]) < TWO_LEVELS * p.step;
        fit->is_determined &= !(is_narrow && fit->mu[high] - fit->mu[low] < p.step);
    }
    return CGB_VALID;
}

double cgb_step_of_samples(cgb_workspace *work, cgb_problem *problem)
{
    const double *x = problem->data.values;
    double *t = cgb_copy(work, x, problem->data.length), step = INFINITY;
    work->transform(problem->scale, t, NULL, problem->data.length);
    for (int64_t i = problem->data.length - 1; i >= 0; i--) {
        if (isnan(t[i]))
            problem->culprit = x[i];
        if (i && problem->low < x[i - 1] && x[i] < problem->high && t[i] > t[i - 1])
            step = fmin(step, t[i] - t[i - 1]);
    }
    return step;
}
