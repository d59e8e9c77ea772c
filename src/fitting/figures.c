/* The error rates of a model, the area under its ROC curve, and cuts of a chosen quality. */
#include "figures.h"

#include "cgbthresh/operations.h"
#include "histogram.h"

static const double MIDDLE_OF_DOMAINS = 0.5; /* lies within that of every scale */
static const double REACH = 9;               /* in sigmas; less than 1e-18 of a class lies beyond */
static const double LEAST_SAVED = 0.01; /* of the error, by the far crossings of nested classes */
enum { NEWTON_STEPS = 5 };

double cgb_cut_on_scale(cgb_workspace *work, cgb_scale scale, double cut)
{
    double place = cut;
    if (scale.kind == CGB_LINEAR || !isfinite(cut))
        return cut;
    work->transform(scale, &place, NULL, 1);
    return !isnan(place) ? place : cut > MIDDLE_OF_DOMAINS ? INFINITY : -INFINITY;
}

void cgb_without_empty(cgb_rule rule, int n_edges, double *edges, intptr_t *winners)
{
    int n_kept = 0;
    for (int i = 0; i <= rule.n_edges; i++) {
        const double low = i ? rule.edges[i - 1] : -INFINITY;
        const double high = i < rule.n_edges ? rule.edges[i] : INFINITY;
        if (!(low < high) || rule.winners[i] < 0)
            continue;
        if (n_kept)
            edges[n_kept - 1] = low;
        winners[n_kept++] = rule.winners[i];
    }
    for (int i = n_kept; i <= n_edges; i++) {
        winners[i] = -1;
        if (i)
            edges[i - 1] = n_kept ? INFINITY : NAN;
    }
}

/* On some scales no count is negative, and 0 stands for all below 0.5. */
static double least_count(cgb_scale scale)
{
    return scale.kind == CGB_LOG || scale.kind == CGB_LOG1P || scale.kind == CGB_SQRT ? 0
                                                                                      : -INFINITY;
}

double cgb_edge_on_scale(cgb_workspace *work, cgb_model model, double value, int end)
{
    if (model.rounding.step && value < least_count(model.scale))
        return -INFINITY;
    return cgb_cut_on_scale(work, model.scale, cgb_edge_for(model.rounding, value, end));
}

/* ---- Error rates ---- */

void cgb_masses(cgb_workspace *work, const double *anchors, const double *offsets, int n_edges,
                double mu, double sigma, double *masses)
{
    void *const mark = work->latest;
    double *scores = cgb_doubles(work, 2 * (int64_t)n_edges);
    double *halves = scores + n_edges; /* of each width, more exactly than the scores imply */
    for (int e = 0; e < n_edges; e++) {
        scores[e] = ((anchors[e] - mu) + offsets[e]) / sigma;
        if (!isfinite(scores[e])) /* lengths near the largest float overflow in a sum */
            scores[e] = ((anchors[e] / 4 - mu / 4) + offsets[e] / 4) / sigma * 4;
    }
    for (int e = 0; e < n_edges - 1; e++) {
        halves[e] = ((anchors[e + 1] - anchors[e]) + (offsets[e + 1] - offsets[e])) / sigma / 2;
        if (!isfinite(halves[e]))
            halves[e] = (scores[e + 1] - scores[e]) / 2;
    }
    work->normal_masses(scores, scores + 1, halves, masses, n_edges - 1);
    cgb_release(work, mark);
    cgb_spend(work, 15.0 * n_edges);
}

/* An exact edge as a mean plus an offset, which keeps the digits that their sum loses. */
static void anchor_edge(cgb_workspace *work, cgb_classes classes, const intptr_t *pair,
                        double *anchor, double *offset)
{
    const intptr_t left = pair[0];
    const intptr_t right = pair[1];
    const double mean = classes.mu[classes.sigma[right] < classes.sigma[left] ? right : left];
    const double arguments[CGB_N_ARGUMENTS] = {
        classes.mu[left] - mean, classes.sigma[left], classes.mu[right] - mean,
        classes.sigma[right],    classes.prior[left], classes.prior[right],
        classes.cost[left],      classes.cost[right], 1};
    double found[CGB_MAX_RESULTS]; /* the two crossings, and which class wins between them */
    work->solve_one(cgb_operation_boundaries, arguments, found);
    if (isfinite(found[found[2] == 1])) {
        *anchor = mean;
        *offset = found[found[2] == 1];
    }
}

static void place_edge(cgb_workspace *work, cgb_model model, cgb_rule rule, int e, double *anchor,
                       double *offset)
{
    const double edge = rule.edges[e];
    *anchor = 0;
    if (!rule.is_exact) {
        *offset = cgb_edge_on_scale(work, model, edge, 0);
        return;
    }
    *offset =
        model.scale.kind == CGB_SQRT && edge < 0 ? -INFINITY : edge; /* such roots are seen as 0 */
    if (isfinite(*offset))
        anchor_edge(work, model.classes, rule.winners + e, anchor, offset);
}

void cgb_rates(cgb_workspace *work, cgb_model model, cgb_rule rule, int by_decision, double *rates)
{
    const int count = model.classes.n_classes;
    const int n_ends = rule.n_edges + 2;
    const int64_t n_rates = by_decision ? (int64_t)count * count : count;
    const int is_known = rule.winners[0] >= 0 && !cgb_has_nan(model.classes);
    for (int64_t i = 0; i < n_rates; i++)
        rates[i] = is_known ? 0 : NAN;
    if (!is_known)
        return;

    double *anchors = cgb_zeros(work, 3 * n_ends, sizeof(double));
    double *offsets = anchors + n_ends;
    double *masses = offsets + n_ends;
    offsets[0] = -INFINITY;
    offsets[n_ends - 1] = INFINITY;
    for (int e = 0; e < rule.n_edges; e++)
        place_edge(work, model, rule, e, anchors + 1 + e, offsets + 1 + e);
    for (int c = 0; c < count; c++) {
        cgb_masses(work, anchors, offsets, n_ends, model.classes.mu[c], model.classes.sigma[c],
                   masses);
        for (int i = 0; i <= rule.n_edges && rule.winners[i] >= 0; i++) {
            if (by_decision)
                rates[(int64_t)c * count + rule.winners[i]] += masses[i];
            else if (rule.winners[i] != c)
                rates[c] += masses[i];
        }
    }
    for (int64_t i = 0; i < n_rates; i++)
        rates[i] = rates[i] > 1 ? 1 : rates[i] < 0 ? 0 : rates[i];
}

int cgb_is_nested(cgb_classes classes, const double *saved)
{
    double most_prior = 0; /* by which the weights are scaled, so that none overflows */
    double most_cost = 0;
    double excess = 0;
    for (int c = 0; c < classes.n_classes; c++) {
        most_prior = fmax(most_prior, classes.prior[c]);
        most_cost = fmax(most_cost, classes.cost[c]);
    }
    for (int c = 0; c < classes.n_classes; c++)
        excess += classes.prior[c] / most_prior * (classes.cost[c] / most_cost) *
                  (saved[c] - LEAST_SAVED);
    return excess > 0;
}

/* ---- The ROC curve ---- */

void cgb_legendre(cgb_quadrature *rule)
{
    for (int i = 0; i < CGB_N_NODES / 2; i++) {
        double x = cos(CGB_PI * (i + 0.75) / (CGB_N_NODES + 0.5));
        double slope = 0;
        for (int step = 0; step < NEWTON_STEPS; step++) {
            double value = 1;
            double before = 0;
            for (int degree = 1; degree <= CGB_N_NODES; degree++) {
                const double next = ((2 * degree - 1) * x * value - (degree - 1) * before) / degree;
                before = value;
                value = next;
            }
            slope = CGB_N_NODES * (x * value - before) / (x * x - 1);
            x -= value / slope;
        }
        rule->nodes[i] = -x;
        rule->nodes[CGB_N_NODES - 1 - i] = x;
        rule->weights[i] = rule->weights[CGB_N_NODES - 1 - i] = 2 / ((1 - x * x) * slope * slope);
    }
}

/* What the area loses because two negative roots are both observed as 0, and count half. The chance
 * of one order among such pairs is an integral over the narrower class, across which the other's
 * distribution function is smooth. */
static double lost_to_ties(const double *mu, const double *sigma, const cgb_quadrature *rule)
{
    const int narrow = sigma[1] < sigma[0];
    const int wide = !narrow;
    const double half = (cgb_clip(-mu[narrow] / sigma[narrow], -REACH, REACH) + REACH) / 2;
    double excess = -cgb_normal_cdf(-mu[0] / sigma[0]) * cgb_normal_cdf(-mu[1] / sigma[1]) / 2;
    for (int i = 0; i < CGB_N_NODES; i++) {
        const double score = half * (rule->nodes[i] + 1) - REACH;
        const double mass = half * rule->weights[i] * exp(-score * score / 2) / sqrt(2 * CGB_PI);
        const double in_wide =
            (mu[narrow] - mu[wide]) / sigma[wide] + score * (sigma[narrow] / sigma[wide]);
        excess += mass * cgb_normal_cdf(in_wide);
    }
    const int upper = !(mu[1] < mu[0]);
    return narrow == upper ? excess : -excess;
}

double cgb_auc(cgb_model model, const cgb_quadrature *rule)
{
    const double *mu = model.classes.mu;
    const double *sigma = model.classes.sigma;
    if (cgb_has_nan(model.classes))
        return NAN;
    const double gap = fabs(mu[1] - mu[0]);
    /* Ties that count half blur a difference as would noise that is even within a step of 0. */
    const double blur = model.rounding.tie_width / sqrt(3.0);
    const double spread = hypot(hypot(sigma[0], sigma[1]), blur);
    const double in_halves =
        fabs(mu[1] / 2 - mu[0] / 2) / hypot(hypot(sigma[0] / 2, sigma[1] / 2), blur / 2);
    const double area = cgb_normal_cdf(isfinite(gap + spread) ? gap / spread : in_halves);
    return model.scale.kind == CGB_SQRT ? area - lost_to_ties(mu, sigma, rule) : area;
}

double cgb_cut_at(cgb_model model, double score, int of_positive, int positive)
{
    const int upper = !(model.classes.mu[1] < model.classes.mu[0]);
    const int named = positive < 0 ? upper : positive;
    const int own = of_positive ? named : !named;
    const double outwards = own == upper ? -1 : 1;
    double cut = model.classes.mu[own] + outwards * model.classes.sigma[own] * score;
    if (cgb_has_nan(model.classes) || isnan(cut))
        return NAN;
    /* No cut parts a tie, so the class gets all of it: at the floor, at a limit or on a level. */
    const cgb_rounding grid = model.rounding;
    if (outwards > 0 && model.scale.kind == CGB_SQRT)
        cut = fmax(cut, 0);
    cut = cgb_cut_in_units(model.scale, cut);
    if (outwards > 0)
        cut = fmax(cut, fmax(model.limits[0], grid.step ? least_count(model.scale) : -INFINITY));
    else if (cut >= model.limits[1] && model.limits[1] < INFINITY)
        cut = nextafter(model.limits[1], -INFINITY);
    const double position = grid.step ? cgb_position_of(grid, cut) : NAN;
    if (isfinite(position))
        cut = cgb_value_at(grid, outwards * (ceil(outwards * position - 0.5) + 0.5));
    if (outwards > 0 ? cut >= model.limits[1] : cut < model.limits[0])
        return outwards * INFINITY; /* a censored sample may be stored as any value beyond */
    return cut;
}

/* ---- Posteriors ---- */

double cgb_turning_point(cgb_classes classes, int side)
{
    int outer = 0;
    for (int c = 1; c < classes.n_classes; c++) {
        const int is_further = side * classes.mu[c] > side * classes.mu[outer];
        if (classes.prior[c] > 0 && (is_further || !(classes.prior[outer] > 0)))
            outer = c;
    }
    double nearest = INFINITY;
    for (int c = 0; c < classes.n_classes; c++) {
        const double ratio = pow(classes.sigma[outer] / classes.sigma[c], 2);
        const double gap = fabs(classes.mu[c] - classes.mu[outer]);
        if (classes.prior[c] > 0 && ratio < 1)
            nearest = fmin(nearest, gap * (ratio / (1 - ratio)));
    }
    return classes.mu[outer] + side * nearest;
}
