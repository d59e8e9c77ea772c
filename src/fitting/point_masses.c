/* Values that hold more samples than a smooth density would put there, and the ways to explain them. */
#include <string.h>

#include "mixtures.h"

static const double RATIO = 4;                 /* of a point mass to its heavier neighbour */
static const double RATIO_TO_CURVE = 2;        /* or to the curve through the levels around it, which says more */
static const double CHANCE = 2;                /* samples that the neighbours of an inner value may lack by chance */
static const double LEAST_INNER_SHARE = 0.005; /* a smaller one amidst the data cannot move a class */
static const double UNEVEN = 1.5;              /* the largest ratio of steps within a grid, which a transform may have bent */
static const double GAP_RATIO = 3;             /* of a gap that detaches values, to the next gap */
static const double LEAST_RANGE_SHARE = 0.002; /* a lighter tie is too fine to matter, and may be a point of a sketch */
static const double HEAVY_SAMPLE = 0.9;        /* the quantile of survey weights that one sample may have by chance */
static const double FAR_GAP = 0.5;             /* of the span of the rest; a point mass beyond it is rather a fill value */
enum { MOST_DETACHED = 3, MOST_LONE = 2 };     /* at each end; more lone samples than that may be a class */

/* The index of the value that lies so many steps inwards from an end. */
static int64_t inwards(cgb_histogram data, int end, int64_t steps) { return end ? data.length - 1 - steps : steps; }

/* Halves cannot overflow. */
static double half_distance(cgb_histogram data, int64_t i, int64_t j) { return fabs(data.values[i] / 2 - data.values[j] / 2); }

/* How many values at an end lie further from the rest than the rest's quartiles do from each other. */
static int count_detached(cgb_observed samples, int end)
{
    const cgb_histogram data = samples.data;
    const int64_t quarter = data.length / 4;
    const double spread = half_distance(data, quarter, data.length - 1 - quarter);
    int found = 0, n_lone = 0;
    for (int count = 1; count <= MOST_DETACHED && count <= quarter; count++) {
        const int64_t last = inwards(data, end, count - 1), next = inwards(data, end, count);
        const double gap = half_distance(data, last, next);
        n_lone += !cgb_is_tie(&samples, last);
        if (n_lone <= MOST_LONE && gap > spread && gap / GAP_RATIO > half_distance(data, next, inwards(data, end, count + 1)))
            found = count;
    }
    return found;
}

/* What an inner value would hold on the Gaussian through the four levels around it; 0 if it is not
 * a level of rounded data. */
static double weight_on_curve(cgb_observed samples, int64_t i)
{
    const double *w = samples.data.weights;
    double shortest = INFINITY, longest = 0;
    if (i < 2 || i + 2 >= samples.data.length)
        return 0;
    for (int64_t j = i - 2; j < i + 2; j++) {
        if (!cgb_is_tie(&samples, j) || !cgb_is_tie(&samples, j + 1))
            return 0;
        const double step = half_distance(samples.data, j, j + 1);
        shortest = fmin(shortest, step), longest = fmax(longest, step);
    }
    if (!(longest / UNEVEN < shortest))
        return 0;
    return exp((4 * (log(w[i - 1]) + log(w[i + 1])) - (log(w[i - 2]) + log(w[i + 2]))) / 6);
}

/* The weight that one sample may well have. Most values are ties if they are the levels of a grid, but
 * also if each is one sample of a survey, and then their weights owe nothing to their neighbours'. */
static double weight_of_sample(cgb_workspace *work, cgb_observed samples)
{
    const cgb_histogram data = samples.data;
    int64_t n_ties = 0, n_uneven = 0;
    for (int64_t i = 0; i < data.length; i++)
        n_ties += cgb_is_tie(&samples, i);
    for (int64_t i = 1; 2 * n_ties > data.length && i + 1 < data.length; i++) {
        const double back = half_distance(data, i - 1, i), ahead = half_distance(data, i, i + 1);
        n_uneven += back / UNEVEN > ahead || ahead / UNEVEN > back;
    }
    if (2 * n_uneven <= data.length)
        return 1;
    double *weights = cgb_copy(work, data.weights, data.length);
    cgb_sort(work, weights, NULL, data.length);
    return weights[(int64_t)(HEAVY_SAMPLE * (double)(data.length - 1))];
}

static int stands_out_amidst(cgb_observed samples, int64_t i, double chance)
{
    const double *w = samples.data.weights, neighbour = fmax(w[i - 1], w[i + 1]);
    if (!(w[i] / RATIO_TO_CURVE > neighbour + chance))
        return 0;
    const double smooth = weight_on_curve(samples, i);
    return w[i] / RATIO > neighbour + chance || (smooth > 0 && w[i] / RATIO_TO_CURVE > smooth + chance);
}

static void mark(cgb_point_masses *masses, cgb_observed samples, int64_t i, int place)
{
    masses->places[i] = (char)place, masses->found |= place, masses->tied |= cgb_is_tie(&samples, i) ? place : 0;
}

/* Of the values from so many steps inwards up to `stop`. Places are in the span of those values. */
static cgb_end_mass describe_end(cgb_histogram data, int end, int start, int stop)
{
    const int64_t inner = inwards(data, end, stop - 1);
    const double half_span = half_distance(data, inwards(data, end, start), inner);
    double weight = 0, first = 0, second = 0;
    for (int depth = start; depth < stop; depth++) {
        const int64_t i = inwards(data, end, depth);
        const double place = half_span > 0 ? half_distance(data, i, inner) / half_span : 0;
        weight += data.weights[i], first += data.weights[i] * place, second += data.weights[i] * place * place;
    }
    const double mean = first / weight, deviation = sqrt(fmax(second / weight - mean * mean, 0));
    const cgb_end_mass mass = {
        weight, data.values[inner] + (end ? 2 : -2) * mean * half_span, 2 * deviation * half_span,
        half_distance(data, inner, inwards(data, end, stop)), 0,
    };
    return mass;
}

cgb_point_masses cgb_find_point_masses(cgb_workspace *work, cgb_observed samples)
{
    const cgb_histogram data = samples.data;
    const double *w = data.weights, least = CGB_LEAST_SAMPLES;
    cgb_point_masses masses = {.places = cgb_zeros(work, data.length, 1)};
    int depths[2] = {count_detached(samples, 0), count_detached(samples, 1)};
    const int64_t n_attached = data.length - depths[0] - depths[1];
    if (n_attached < 3)
        return masses;

    for (int end = 0; end < 2; end++) {
        /* That of an end is the first value of the rest, if it stands out, and else all that is detached. */
        const double first = w[inwards(data, end, depths[end])];
        const int start = first >= least && first / RATIO > w[inwards(data, end, depths[end] + 1)] ? depths[end]++ : 0;
        for (int depth = 0; depth < depths[end]; depth++)
            mark(&masses, samples, inwards(data, end, depth), depth < start ? CGB_ELSEWHERE : CGB_LOW_END << end);
        if (depths[end])
            masses.ends[end] = describe_end(data, end, start, depths[end]);
    }
    masses.ends[0].half_span = masses.ends[1].half_span = half_distance(data, depths[0], data.length - 1 - depths[1]);
    const double least_inner = fmax(least, LEAST_INNER_SHARE * cgb_total(data)), chance = CHANCE * weight_of_sample(work, samples);
    for (int64_t i = depths[0] + 1; i < data.length - depths[1] - 1; i++)
        if (w[i] >= least_inner && stands_out_amidst(samples, i, chance))
            mark(&masses, samples, i, CGB_ELSEWHERE);
    return masses;
}

static int lies_far(cgb_end_mass mass) { return mass.half_gap > FAR_GAP * mass.half_span; }

int cgb_is_part_of_data(cgb_end_mass mass, double total) { return mass.weight > CGB_MOST_OUTLIERS * total && !lies_far(mass); }

double cgb_weight_kept(cgb_observed samples, const cgb_point_masses *masses, int aside, int64_t i)
{
    if (!(masses->places[i] & aside))
        return samples.data.weights[i];
    /* A level keeps its own samples, as when missing ones were set to the median of rounded data. */
    for (int64_t j = i - 2; j <= i + 2; j++)
        if (j < 0 || j >= samples.data.length || (j != i && masses->places[j]))
            return 0;
    return fmin(weight_on_curve(samples, i), samples.data.weights[i] / 2);
}

cgb_explanation cgb_take_literally(cgb_workspace *work, cgb_observed samples)
{
    const cgb_explanation e = {cgb_copy_observed(work, samples), 0, 0, 0, 0, 0};
    return e;
}

/* The range of value i, as a count or as a tie. */
static void range_of(cgb_observed samples, int64_t i, double *from, double *to)
{
    *from = samples.lower[i], *to = samples.upper[i];
    if (*from == *to)
        cgb_range_of(samples.data.values, samples.data.length, i, from, to);
}

/* What the log-likelihood of samples at value i loses if their probability is taken as a density. */
static double log_width(cgb_observed samples, int64_t i)
{
    double from, to;
    range_of(samples, i, &from, &to);
    return to - from < INFINITY && to > from ? log(to - from) : 0;
}

static double times_log_share(double part, double whole) { return part > 0 ? part * log(part / whole) : 0; }

/* The censored range begins where its neighbour's ends, wherever the instrument has put its samples.
 * Returns the weight that it has censored. */
static double censor_tie_at(cgb_explanation *e, cgb_observed samples, int end)
{
    const cgb_histogram kept = e->kept.data;
    const int64_t step = end ? -1 : 1;
    int64_t own = inwards(kept, end, 0);
    while (kept.weights[own] == 0)
        own += step;
    int64_t next = own + step;
    while (kept.weights[next] == 0)
        next += step;
    if (!cgb_is_tie(&e->kept, own) || cgb_is_censored(&e->kept, own))
        return 0;
    double ends[2];
    range_of(samples, next, &ends[0], &ends[1]);
    cgb_censor(&e->kept, own, end, ends[end]);
    e->to_densities -= kept.weights[own] * log_width(samples, own);
    /* Its value only guides the starts, and a far one would cost the others their digits. */
    const double near = 2 * ends[end] - kept.values[next];
    kept.values[own] = end ? fmin(kept.values[own], near) : fmax(kept.values[own], near);
    return kept.weights[own];
}

cgb_explanation cgb_explain(cgb_workspace *work, cgb_observed samples, const cgb_point_masses *masses, int aside)
{
    cgb_explanation e = cgb_take_literally(work, samples);
    const double *w = samples.data.weights, total = cgb_total(samples.data);
    const double least_range = fmax(CGB_TIE, LEAST_RANGE_SHARE * total);
    int64_t n_kept = samples.data.length;
    if (n_kept < 3)
        return e;
    for (int64_t i = 0; i < samples.data.length; i++) {
        if (w[i] >= least_range)
            range_of(samples, i, &e.kept.lower[i], &e.kept.upper[i]);
        if (!(masses->places[i] & aside))
            continue;
        const double kept = e.kept.data.weights[i] = cgb_weight_kept(samples, masses, aside, i), outliers = w[i] - kept;
        e.outliers += outliers, e.n_outlier_values++, n_kept -= kept == 0;
        /* Which samples of a level are the outliers is not known, so their chances add up. */
        e.of_shares += times_log_share(outliers, total) - times_log_share(outliers, w[i]) - times_log_share(kept, w[i]);
        e.to_densities -= outliers * log_width(samples, i);
    }
    if (aside)
        e.of_shares += times_log_share(cgb_total(e.kept.data), total);
    for (int end = 0; end < 2 && n_kept > 2; end++)
        if (!(aside & CGB_LOW_END << end))
            e.far_censored += censor_tie_at(&e, samples, end) * lies_far(masses->ends[end]);
    if (aside)
        cgb_drop_weightless(&e.kept);
    return e;
}
