/* The mixture of one problem. Where a point mass distorts the first fit, each explanation of the
 * point masses gets a fit of its own, and they compete. */
#include <float.h>
#include <string.h>

#include "mixtures.h"
#include "neighbours.h"

static const double BENT = 0.2;           /* the share of a class's weight or variance with which a point mass distorts it */
static const double LEAST_PULL = 0.005, FAR_SQUARE = 25; /* of its variance, and the squared score, for a small one far out */
static const double UNEXPLAINED_SQUARE = 9; /* the same for censored samples that their class does not explain */
static const double SMALL_SAMPLE = 300;   /* too few for their shape to tell a point mass from a censored tail */
static const double LEAST_GAP = 1.5;      /* sigmas; one value beyond it is then a class if that beats censoring */
static const double LEAST_SPACINGS = 10;  /* in the gap beside a point mass that is a class; a limit leaves no such gap */
static const double GAP_IN_SIGMAS = 50;   /* a point mass that is a class is at least so wide that this spans the gap beside it */
static const double BESIDE = 1.0 / 3;     /* of the distance to the next class: how near a point mass lies to its own */
static const double UNSEEN = 1e-12;       /* the information about the mean of a class that lies beyond a limit */
static const double OUTWEIGHS = 2;        /* the rest of its class, so many times, if a point mass is nearly all of it */
static const double CENTRAL = 0.5;        /* in sigmas: how near to its mean a point mass is a class's exact value */
static const double LEAST_OUTLYING = 1.5; /* in sigmas of the narrowest class: the gap before an outlier */
static const double LEAST_STEPS = 0.3;    /* in the sigma of a class that is more than one level of a grid */
static const double ON_LAST_LEVEL = 0.5;  /* of a class, which then shows little of its shape */
static const double LEAST_GROUP = 10, LEAST_GROUP_SHARE = 0.01; /* of far samples that lie together, as a class's do */
enum { DOUBTFUL_LEVELS = 2 };             /* beyond the cut, which a class at the end of a grid may hold */
enum { MOST_CODES = 10 };                 /* for missing samples, at one end */
enum { FEW_LEVELS = 24 };                 /* on which classes are narrow, whatever a fit of them as points says */

/* ---- One fit ---- */

typedef struct {
    cgb_standardised data;
    cgb_maximum found;
    cgb_mixture mixture;
} fit;

static cgb_classes classes_of(const cgb_mixture *m) { return (cgb_classes){m->n_classes, m->mu, m->sigma, m->n, NULL}; }

static int are_apart(const cgb_mixture *m)
{
    const double separation = cgb_separation(m->n_classes, NULL, m->mu, m->sigma, m->step);
    return m->converged && m->beats_one_class && separation > CGB_LEAST_SEPARATION;
}

int cgb_is_separated(const cgb_mixture *m) { return m->distinct && are_apart(m); }

/* A censored class may lie beyond the floats. */
static int is_finite(const cgb_mixture *m)
{
    for (int c = 0; c < m->n_classes; c++)
        if (!isfinite(m->n[c]) || !isfinite(m->mu[c]) || !isfinite(m->sigma[c]))
            return 0;
    return 1;
}

static fit fit_classes(cgb_workspace *work, cgb_standardised data, int K, int equal_sigma)
{
    const cgb_observed samples = data.explanation.kept;
    const cgb_summary summary = data.summary;
    const cgb_maximum found = cgb_search_with_controls(work, &data, K, equal_sigma);
    cgb_mixture m = {.n_classes = K, .information = found.information, .converged = found.converged};
    for (int c = 0; c < K; c++) {
        m.n[c] = summary.total * found.model[c], m.mu[c] = cgb_unstandardise(summary, found.model[K + c]);
        m.sigma[c] = fmax(summary.scale * found.model[2 * K + c], DBL_TRUE_MIN);
    }
    m.converged &= is_finite(&m);
    m.log_likelihood = cgb_log_likelihood(&data, &found), m.step = summary.scale * summary.step;
    const double gain = found.log_likelihood - data.one_class.log_likelihood;
    m.beats_one_class = K == 1 || cgb_bic(gain, cgb_count_parameters(K, equal_sigma) - 2, summary.total) < 0;
    m.distinct = m.beats_one_class && cgb_holds_controls(&data, found.model, K) && cgb_shows_classes(work, samples.data, found.model + K, K);
    /* The exact rule would give zeros, and what is censored or set aside, to the widest class. */
    m.one_cut = data.evidence.ranges.length || data.explanation.n_outlier_values || samples.rounding.step;
    m.outliers = data.explanation.outliers;
    memcpy(m.tails, found.tails, (size_t)(3 * K) * sizeof(double));
    const cgb_misfit misfit = cgb_misfit_of(work, cgb_cells_by_rank(work, samples), cgb_classes_of(K, found.model), 0);
    const int is_tied = summary.total >= CGB_TIE * (double)samples.data.length; /* then each level says only its share */
    m.gaussian = misfit.fits && samples.data.length > (is_tied ? cgb_count_parameters(K, equal_sigma) : K);
    m.margin = cgb_share_margin(misfit, CGB_CHANCE_GAP / sqrt(summary.total));
    const fit result = {data, found, m};
    return result;
}

static void keep(const cgb_mixture *m, cgb_mixture *result)
{
    double *information = memcpy(result->information, m->information, (size_t)(9 * m->n_classes * m->n_classes) * sizeof(double));
    *result = *m, result->information = information, result->one_cut &= cgb_is_separated(m);
}

/* ---- Whether the samples can be taken literally ---- */

static int distorts(cgb_workspace *work, const fit *f, int64_t i)
{
    const int is_censored = cgb_is_censored(&f->data.explanation.kept, i);
    double of_weight[CGB_MOST_CLASSES], of_variance[CGB_MOST_CLASSES];
    cgb_shares_held(work, &f->data, f->found.model, f->mixture.n_classes, i, of_weight, of_variance);
    for (int c = 0; c < f->mixture.n_classes; c++) {
        if (is_censored && of_variance[c] > fmax(BENT, UNEXPLAINED_SQUARE * of_weight[c]))
            return 1;
        if (!is_censored && (fmax(of_weight[c], of_variance[c]) > BENT || of_variance[c] > fmax(LEAST_PULL, FAR_SQUARE * of_weight[c])))
            return 1;
    }
    return is_censored ? !are_apart(&f->mixture) : !f->found.converged;
}

static int count_collapsed(cgb_workspace *work, const fit *f)
{
    return cgb_count_collapsed(work, &f->data, f->found.model, f->mixture.n_classes, INFINITY);
}

static int is_undistorted(cgb_workspace *work, const fit *f, const cgb_point_masses *masses)
{
    const cgb_observed *samples = &f->data.explanation.kept;
    for (int64_t i = 0; masses->tied && i < samples->data.length; i++)
        if (masses->places[i] && cgb_is_tie(samples, i) && distorts(work, f, i))
            return 0;
    return !count_collapsed(work, f);
}

/* ---- The explanations compete ---- */

typedef struct {
    cgb_mixture mixture;
    double cost, outliers;
    double as_class; /* the weight of the point mass that is one of its classes, or 0 */
    int is_far;      /* that point mass, from the other classes */
} candidate;

enum { MOST_CANDIDATES = 16 }; /* two for each set of places */

typedef struct {
    cgb_observed samples;
    cgb_point_masses masses;
    int n_classes, equal_sigma;
    candidate *candidates;
    int count;
} comparison;

static void add_candidate(comparison *all, const cgb_mixture *m, double cost, double outliers, double as_class, int is_far)
{
    candidate *c = &all->candidates[all->count++];
    keep(m, &c->mixture);
    c->cost = cost, c->outliers = outliers, c->as_class = as_class, c->is_far = is_far;
}

static int nearest_class(const cgb_mixture *m, double value)
{
    int c = 0;
    for (int other = 1; other < m->n_classes; other++)
        c = fabs(value - m->mu[other]) < fabs(value - m->mu[c]) ? other : c;
    return c;
}

static int lies_beside(const cgb_mixture *m, int c, double value)
{
    for (int other = 0; other < m->n_classes; other++)
        if (other != c && !(fabs(value - m->mu[c]) < BESIDE * fabs(m->mu[other] - m->mu[c])))
            return 0;
    return 1;
}

/* A point mass counts for the class. It moves the mean and the sigma only if it lies beside that, since one further
 * out is rather a code for the class's tail. */
static void join_class(cgb_mixture *m, int equal_sigma, int c, double value, double weight)
{
    const double distance = value - m->mu[c], share = weight / (m->n[c] + weight);
    if (lies_beside(m, c, value)) {
        m->sigma[c] = equal_sigma ? m->sigma[c] : fmax(m->sigma[c], sqrt(1 - share) * hypot(m->sigma[c], sqrt(share) * distance));
        m->mu[c] += share * distance;
    }
    m->n[c] += weight, m->outliers = fmax(m->outliers - weight, 0), m->gaussian = 0;
}

/* A large point mass that is part of the data is no outlier, as exact zeros are not beside nearly exact ones. One
 * amidst the data may be what missing samples were set to, unless it is the centre or nearly all of its class. */
static void take_back(const comparison *all, int aside, cgb_mixture *m)
{
    const cgb_histogram data = all->samples.data;
    const double total = cgb_total(data);
    for (int64_t i = 0; aside & CGB_ELSEWHERE && i < data.length; i++) {
        if (all->masses.places[i] != CGB_ELSEWHERE)
            continue;
        const int c = nearest_class(m, data.values[i]);
        const double excess = data.weights[i] - cgb_weight_kept(all->samples, &all->masses, aside, i);
        const int is_beside = lies_beside(m, c, data.values[i]);
        const int is_own = excess > OUTWEIGHS * m->n[c] || fabs(data.values[i] - m->mu[c]) < CENTRAL * m->sigma[c];
        if (is_beside && is_own && excess > CGB_MOST_OUTLIERS * total)
            join_class(m, all->equal_sigma, c, data.values[i], excess);
        else if (is_beside) /* it may be of that class all the same */
            m->margin += excess / total * (1 - m->n[c] / cgb_sum(m->n, m->n_classes));
    }
    for (int end = 0; end < 2; end++) {
        const cgb_end_mass mass = all->masses.ends[end];
        if (aside & CGB_LOW_END << end && cgb_is_part_of_data(mass, total))
            join_class(m, all->equal_sigma, nearest_class(m, mass.mean), mass.mean, mass.weight);
    }
}

/* All the classes are Gaussians. Setting samples aside must at least gain a second class. */
static void try_gaussians(cgb_workspace *work, comparison *all, int aside, cgb_standardised data)
{
    fit f = fit_classes(work, data, all->n_classes, all->equal_sigma);
    const double outliers = data.explanation.outliers;
    take_back(all, aside, &f.mixture);
    if (f.found.converged && !count_collapsed(work, &f) && (!outliers || f.mixture.beats_one_class))
        add_candidate(all, &f.mixture, cgb_cost(&data, &f.found, all->n_classes, all->equal_sigma, outliers), outliers, 0, 0);
}

/* The mixture with one more class at an end, of which only the weight and the mean are free. */
static cgb_mixture with_class(cgb_workspace *work, const cgb_mixture *rest, int end, double n, double mu, double sigma)
{
    const int K = rest->n_classes + 1, size = 3 * K, own = end ? K - 1 : 0, first = !end;
    cgb_mixture m = *rest;
    m.n_classes = K, m.information = cgb_zeros(work, size * size, sizeof(double));
    for (int c = 0; c < K - 1; c++)
        m.n[first + c] = rest->n[c], m.mu[first + c] = rest->mu[c], m.sigma[first + c] = rest->sigma[c];
    for (int v = 0; v < size - 3; v++)
        memcpy(m.information + (3 * first + v) * size + 3 * first, rest->information + v * (size - 3), (size_t)(size - 3) * sizeof(double));
    memset(m.tails, 0, (size_t)size * sizeof(double));
    memcpy(m.tails + 3 * first, rest->tails, (size_t)(size - 3) * sizeof(double));
    m.n[own] = n, m.mu[own] = mu, m.sigma[own] = sigma;
    m.outliers = fmax(m.outliers - n, 0), m.margin *= 1 - n / cgb_sum(m.n, K);
    m.information[3 * own * (size + 1)] = m.information[(3 * own + 1) * (size + 1)] = n;
    return m;
}

/* The shape of the samples, less the point masses that are set aside. */
static int shows_classes(cgb_workspace *work, const comparison *all, int aside, const cgb_mixture *m)
{
    cgb_histogram data = cgb_copy_histogram(work, all->samples.data);
    for (int64_t i = 0; i < data.length; i++)
        data.weights[i] = cgb_weight_kept(all->samples, &all->masses, aside, i);
    data.length = cgb_condense(data.values, data.weights, data.length, 1);
    return cgb_shows_classes(work, data, m->mu, m->n_classes);
}

static double cost_as_censored(cgb_workspace *work, const comparison *all, int aside, int end)
{
    const int K = all->n_classes - 1;
    const cgb_standardised data = cgb_without_class(cgb_prepare(work, cgb_explain(work, all->samples, &all->masses, aside), 0), end);
    const cgb_maximum found = cgb_search_with_controls(work, &data, K, all->equal_sigma);
    return cgb_cost(&data, &found, K, all->equal_sigma, data.explanation.outliers);
}

/* The heavier of the point masses that are set aside at the ends is one class, and the rest have one fewer. */
static void try_point_mass_as_class(cgb_workspace *work, comparison *all, int aside, cgb_standardised data)
{
    const int ends = aside & all->masses.tied, K = all->n_classes - 1;
    if (!(ends & (CGB_LOW_END | CGB_HIGH_END)))
        return;
    const int end = ends & CGB_HIGH_END && !(ends & CGB_LOW_END && all->masses.ends[0].weight >= all->masses.ends[1].weight);
    const cgb_end_mass mass = all->masses.ends[end];
    /* The controls of that class must lie on its side of the gap. */
    if (data.controls && fabs(cgb_unstandardise(data.summary, data.medians[end * K]) - mass.mean) > mass.half_gap + mass.deviation)
        return;
    const fit rest = fit_classes(work, cgb_without_class(data, end), K, all->equal_sigma);
    const double outliers = data.explanation.outliers - mass.weight, cost = cgb_cost(&data, &rest.found, K, all->equal_sigma, outliers);
    if (!rest.found.converged || !rest.mixture.beats_one_class || count_collapsed(work, &rest))
        return;
    const int beside = end ? K - 1 : 0;
    if (end ? mass.mean < rest.mixture.mu[beside] : mass.mean > rest.mixture.mu[beside]) /* a censored class reaches past it */
        return;

    const double least_sigma = fmax(data.floor * data.summary.scale, DBL_TRUE_MIN);
    const double own_sigma = fmax(fmax(mass.deviation, least_sigma), mass.half_gap / (GAP_IN_SIGMAS / 2));
    cgb_mixture m = with_class(work, &rest.mixture, end, mass.weight, mass.mean, all->equal_sigma ? rest.mixture.sigma[0] : own_sigma);
    const int own = end ? K : 0;
    if (cgb_is_censored(&all->samples, end ? all->samples.data.length - 1 : 0) && !all->samples.rounding.step)
        m.information[(3 * own + 1) * (3 * all->n_classes + 1)] = UNSEEN;
    const int others = aside & ~(CGB_LOW_END << end), is_far = cgb_is_far(&data, rest.found.model, K, end, mass.mean);
    const double gap = mass.half_gap / rest.mixture.sigma[beside] * 2; /* in sigmas */
    m.distinct = gap * rest.mixture.n[beside] > LEAST_SPACINGS && shows_classes(work, all, others, &m);
    const int is_small = data.summary.total < SMALL_SAMPLE && mass.weight >= CGB_LEAST_SAMPLES;
    const int stands_alone = !mass.deviation && gap > LEAST_GAP;
    if (!m.distinct && is_small && stands_alone && rest.mixture.distinct)
        m.distinct = cost < cost_as_censored(work, all, others, end);
    take_back(all, others, &m);
    add_candidate(all, &m, cost, outliers, mass.weight, is_far);
}

static void try_explanation(cgb_workspace *work, comparison *all, int aside)
{
    void *mark = work->latest;
    const cgb_explanation explanation = cgb_explain(work, all->samples, &all->masses, aside);
    if (cgb_has_enough(explanation.kept, all->n_classes - 1)) {
        const cgb_standardised data = cgb_prepare(work, explanation, 0);
        if (cgb_has_enough(explanation.kept, all->n_classes))
            try_gaussians(work, all, aside, data);
        try_point_mass_as_class(work, all, aside, data);
    }
    cgb_release(work, mark);
}

/* The highest rank wins, and within it the least cost. */
enum { RULED_OUT, MANY_OUTLIERS, FEW_OUTLIERS, FAR_CLASS, SEPARATED };

/* `least_costs` are those of the candidates that keep all the samples, and of the others. */
static int rank_of(const candidate *c, const double *least_costs, double total)
{
    const int suits_best = c->cost <= least_costs[1];
    if (!c->as_class && c->outliers && !(c->cost < least_costs[0]))
        return RULED_OUT;
    if (c->as_class && c->as_class < CGB_MOST_OUTLIERS * total && !suits_best) /* so few could as well be outliers */
        return RULED_OUT;
    if (cgb_is_separated(&c->mixture))
        return SEPARATED;
    if (c->outliers > CGB_MOST_OUTLIERS * total)
        return MANY_OUTLIERS;
    return c->is_far && suits_best ? FAR_CLASS : FEW_OUTLIERS; /* even if censoring could explain it */
}

/* NULL if all are ruled out. */
static const cgb_mixture *winner_of(const comparison *all)
{
    const candidate *end = all->candidates + all->count, *best = NULL;
    const double total = cgb_total(all->samples.data);
    double least_costs[2] = {INFINITY, INFINITY};
    int best_rank = RULED_OUT;
    for (const candidate *c = all->candidates; c < end; c++) {
        const int sets_aside = c->as_class || c->outliers;
        least_costs[sets_aside] = fmin(least_costs[sets_aside], c->cost);
    }
    for (const candidate *c = all->candidates; c < end; c++) {
        const int rank = rank_of(c, least_costs, total);
        if (rank > best_rank || (best && rank == best_rank && c->cost < best->cost))
            best = c, best_rank = rank;
    }
    return best ? &best->mixture : NULL;
}

static fit fit_literally(cgb_workspace *work, cgb_observed samples, int K, int equal_sigma)
{
    return fit_classes(work, cgb_prepare(work, cgb_take_literally(work, samples), 0), K, equal_sigma);
}

/* A tied point mass at an end is never taken literally, unless the caller has said what it means. */
static int has_undeclared_end(const cgb_observed *samples, const cgb_point_masses *masses)
{
    for (int end = 0; end < 2; end++) {
        const int64_t i = end ? samples->data.length - 1 : 0;
        if (masses->tied & CGB_LOW_END << end && !(masses->places[i] != CGB_ELSEWHERE && cgb_is_censored(samples, i)))
            return 1;
    }
    return 0;
}

static void find_best(cgb_workspace *work, cgb_observed samples, int equal_sigma, cgb_mixture *result)
{
    const int K = result->n_classes;
    const cgb_point_masses masses = cgb_find_point_masses(work, samples);
    if (!has_undeclared_end(&samples, &masses)) {
        const fit literal = fit_literally(work, samples, K, equal_sigma);
        if (is_undistorted(work, &literal, &masses)) {
            keep(&literal.mixture, result);
            return;
        }
    }

    comparison all = {samples, masses, K, equal_sigma, cgb_take(work, MOST_CANDIDATES, sizeof(candidate)), 0};
    for (int i = 0; i < MOST_CANDIDATES; i++)
        all.candidates[i].mixture.information = cgb_doubles(work, 9 * K * K);
    for (int aside = 0; aside <= masses.found; aside++)
        if (!(aside & ~masses.found))
            try_explanation(work, &all, aside);
    const cgb_mixture *best = winner_of(&all);
    if (best && cgb_is_separated(best)) {
        keep(best, result);
        return;
    }
    /* Where the ties are all the classes, as in a bilevel image, nothing else is there to fit. */
    const fit literal = fit_literally(work, samples, K, equal_sigma);
    keep(!best || (literal.found.converged && count_collapsed(work, &literal) == K) ? &literal.mixture : best, result);
}

/* ---- Far samples ---- */

/* Whether the samples beyond a gap are most of the outer class. */
static int is_a_class(const cgb_mixture *m, cgb_histogram data, cgb_gap gap)
{
    const int c = gap.end ? m->n_classes - 1 : 0;
    const double inner = data.values[gap.end ? data.length - 1 - gap.depth : gap.depth];
    return (gap.end ? m->mu[c] > inner : m->mu[c] < inner) && 2 * (gap.beyond - m->outliers) > m->n[c];
}

static int is_heavy(cgb_gap gap) { return gap.beyond >= CGB_LEAST_SAMPLES * (double)gap.depth; }

static int are_fills(cgb_gap gap) { return gap.is_remote && gap.depth <= MOST_CODES && gap.beyond >= 2 * (double)gap.depth; }

static int is_group(cgb_gap gap, double total) { return gap.is_compact && gap.beyond >= fmax(LEAST_GROUP, LEAST_GROUP_SHARE * total); }

/* Whether the samples beyond a gap could be outliers. A class could not, unless it is only a few codes. */
static int may_be_outliers(const cgb_mixture *m, cgb_histogram data, cgb_gap gap, double total)
{
    if (gap.half_width < LEAST_OUTLYING / 2 * cgb_least(m->sigma, m->n_classes))
        return 0;
    if (is_heavy(gap) && gap.depth <= MOST_CODES) /* one alone is a point mass, which has had its explanations */
        return gap.depth > 1 && m->outliers < gap.beyond;
    return are_fills(gap) || !(is_a_class(m, data, gap) && (is_group(gap, total) || cgb_is_separated(m)));
}

/* Whether a fit without those samples has a use for all its classes. More than a few could be a class themselves. */
static int can_do_without(const cgb_mixture *trial, const cgb_mixture *m, cgb_histogram data, cgb_gap gap, double total)
{
    const int was_class = is_a_class(m, data, gap);
    if (are_fills(gap))
        return trial->converged && trial->beats_one_class;
    if (is_group(gap, total) && !is_heavy(gap))
        return cgb_is_separated(trial) && trial->gaussian;
    if (gap.beyond >= CGB_LEAST_SAMPLES || (was_class && m->converged))
        return cgb_is_separated(trial) || (!gap.is_compact && are_apart(trial) && trial->gaussian && !was_class);
    return !was_class || (trial->converged && trial->beats_one_class);
}

/* Far samples widen a class until they no longer seem far. So those beyond each gap are left out on trial, and
 * stay out if the new classes cannot explain them. */
static void find_without_outliers(cgb_workspace *work, cgb_observed samples, int equal_sigma, cgb_mixture *result)
{
    const int K = result->n_classes;
    const int64_t length = samples.data.length;
    const double total = cgb_total(samples.data);
    int64_t depths[2] = {0, 0};
    cgb_gap gaps[CGB_MOST_GAPS];
    find_best(work, samples, equal_sigma, result);
    for (int g = 0, count = cgb_find_gaps(samples.data, gaps); g < count; g++) {
        const cgb_gap gap = gaps[g];
        const int64_t before = depths[gap.end];
        if (gap.depth <= before || !may_be_outliers(result, samples.data, gap, total))
            continue;
        depths[gap.end] = gap.depth;
        const int64_t first = depths[0], stop = length - depths[1];
        const cgb_observed kept = cgb_part_of(samples, first, stop);
        if (!cgb_has_enough(kept, K))
            break;
        void *mark = work->latest;
        cgb_mixture trial = {.n_classes = K, .information = cgb_doubles(work, 9 * K * K)};
        find_best(work, kept, equal_sigma, &trial);
        int are_far = is_finite(&trial);
        double reaches[CGB_MOST_CLASSES];
        for (int c = 0; c < K; c++)
            reaches[c] = cgb_student_reach(cgb_reach(total), trial.n[c] - 2);
        for (int end = 0; end < 2; end++) {
            const int64_t i = end ? stop : first - 1;
            are_far &= !depths[end] || cgb_is_unexplained(classes_of(&trial), reaches, samples.lower[i], samples.upper[i]);
        }
        if (!can_do_without(&trial, result, samples.data, gap, total)) {
            /* Outliers at the other end may be what spoils the trial, but a class must not go with those. */
            depths[gap.end] = is_a_class(result, samples.data, gap) || gap.is_compact ? before : gap.depth;
        } else if (are_far) {
            const double outliers = cgb_sum(samples.data.weights, first) + cgb_sum(samples.data.weights + stop, depths[1]);
            trial.outliers += outliers, trial.log_likelihood += cgb_log_shares(outliers, total), trial.one_cut = 1;
            trial.margin += is_group(gap, total) && !are_fills(gap) ? gap.beyond / total : 0; /* it may be of the outer class */
            keep(&trial, result);
        }
        cgb_release(work, mark);
    }
}

/* ---- The whole ---- */

/* A few controls tell their own spread poorly, so the first fit decides again which count. */
static void find_with_controls(cgb_workspace *work, cgb_observed samples, const cgb_observed *controls, int equal_sigma, cgb_mixture *result)
{
    cgb_observed kept[CGB_MOST_CLASSES];
    int has_changed = 0;
    samples.controls = kept, samples.n_controlled = result->n_classes;
    for (int c = 0; c < result->n_classes; c++)
        kept[c] = cgb_near_each_other(controls[c]);
    find_without_outliers(work, samples, equal_sigma, result);
    for (int c = 0; c < result->n_classes; c++) {
        const cgb_histogram before = kept[c].data;
        kept[c] = cgb_near(controls[c], result->mu[c], result->sigma[c]);
        has_changed |= kept[c].data.values != before.values || kept[c].data.length != before.length;
    }
    if (has_changed)
        find_without_outliers(work, samples, equal_sigma, result);
    result->one_cut = 1; /* the exact rule could give a wide class what lies beyond the other's controls */
}

static int fit_observed(cgb_workspace *work, cgb_problem *problem, cgb_observed samples, int equal_sigma, cgb_mixture *result)
{
    cgb_observed controls[CGB_MOST_CLASSES];
    int has_controls = 0;
    for (int c = 0; problem->controls && c < result->n_classes; c++)
        has_controls |= problem->controls[c].length > 0;
    const int status = has_controls ? cgb_observe_controls(work, problem, result->n_classes, controls) : CGB_VALID;
    if (status != CGB_VALID)
        return status;
    if (has_controls)
        find_with_controls(work, samples, controls, equal_sigma, result);
    else
        find_without_outliers(work, samples, equal_sigma, result);
    result->rounding = cgb_with_ties(work, problem->rounding, problem->scale, classes_of(result));
    return is_finite(result) ? CGB_VALID : CGB_BEYOND_FLOATS;
}

/* Only a fit can tell whether a grid is coarse for the classes. If it is, each sample stands for its interval. */
static void fit_again_on_grid(cgb_workspace *work, cgb_problem problem, int equal_sigma, cgb_mixture *result, cgb_observed *samples)
{
    const int K = result->n_classes;
    const int64_t length = problem.data.length;
    const cgb_rounding grid = cgb_rounding_of(&problem);
    if (!grid.step || (grid.step == problem.rounding.step && !grid.is_geometric) || length <= cgb_count_parameters(K, equal_sigma))
        return;
    if (length > FEW_LEVELS && !cgb_is_coarse(work, grid, problem.scale, classes_of(result), LEAST_STEPS))
        return;
    problem.rounding = grid;
    const cgb_observed levels = cgb_put_on_scale(work, &problem, problem.data);
    cgb_mixture trial = {.n_classes = K, .information = cgb_doubles(work, 9 * K * K)};
    if (fit_observed(work, &problem, levels, equal_sigma, &trial) != CGB_VALID || !cgb_is_coarse(work, grid, problem.scale, classes_of(&trial), 0))
        return;
    *samples = levels;
    if (!(trial.gaussian && trial.converged) && cgb_is_separated(result)) { /* no Gaussians fit, and the first cut is of more use */
        result->rounding = trial.rounding, result->gaussian = 0;
        return;
    }
    keep(&trial, result);
    result->one_cut = trial.one_cut;
}

/* A class that lies mostly on the last level of a grid, as dark counts do, shows too little of its shape for a misfit to be seen.
 * Returns the share of the samples that may be its tail. */
static double doubtful_share(cgb_workspace *work, const cgb_problem *problem, cgb_histogram data, const cgb_mixture *m, int end)
{
    const int64_t step = end ? -1 : 1, last = end ? data.length - 1 : 0;
    const int c = end ? m->n_classes - 2 : 0;
    const int is_declared = isfinite(end ? problem->high : problem->low);
    if (!m->rounding.step || is_declared || !(data.weights[last] > ON_LAST_LEVEL * m->n[c + end]))
        return 0;
    const double cut = cgb_crossing(work, classes_of(m), c, c + 1, 1);
    double sum = 0;
    for (int64_t i = last, count = 0; i >= 0 && i < data.length && count < DOUBTFUL_LEVELS; i += step)
        if (end ? data.values[i] <= cut : data.values[i] > cut)
            sum += data.weights[i], count++;
    return sum / cgb_total(data);
}

int cgb_fit_mixture(cgb_workspace *work, cgb_problem *problem, int equal_sigma, int is_scored, cgb_mixture *result)
{
    cgb_observed samples;
    int status = cgb_observe(work, problem, result->n_classes, &samples);
    if (status == CGB_VALID)
        status = fit_observed(work, problem, samples, equal_sigma, result);
    if (status != CGB_VALID)
        return status;
    fit_again_on_grid(work, *problem, equal_sigma, result, &samples);
    for (int end = 0; end < 2; end++)
        result->margin += doubtful_share(work, problem, samples.data, result, end);
    result->outliers += problem->trimmed;
    result->score = is_scored ? cgb_score_of(work, samples, classes_of(result), result->outliers - problem->trimmed) : 0;
    return CGB_VALID;
}
