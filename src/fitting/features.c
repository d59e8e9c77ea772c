/* What the scorer knows of each candidate cut: the classic criteria, and what they are made of.
 *
 * Most are logarithms, so that the scorer's first layer can form their ratios. The table of weights was
 * trained on exactly these, in this order. Where there are two of a kind, the lower side's comes first. */
#include "splits.h"

#ifdef _MSC_VER
#pragma warning(disable : 4244) /* each feature is rounded to a float */
#endif

static const double MOST_SAMPLES = 30000; /* in more, what is left of the ripples is real, and still means nothing */
static const double MANY = 200;           /* samples or levels on one side; more count as so many */
static const double LEAST_SHARE = 1e-6;   /* of a side */
static const double SMALL_SHARE = 0.02;   /* a level with less of its side is as light as any, pooled or not */
static const double LEAST_GAP = 0.01, MOST_GAP = 1000; /* over the spread of a side */
static const double LEAST_VARIANCE = 1e-3; /* of a side, as a share of that of all */
static const double SHORT = 0.005;         /* on an axis; shorter distances are all alike */
static const double SLIGHT_LOSS = 0.02;    /* beside the best cut's criterion */
static const double QUANTILES[] = {0.1, 0.5, 0.9};
static const double MARGIN = 0.05;   /* by which the histogram on each axis overhangs it at both ends */
static const double EMPTY_BIN = 0.3; /* samples */
enum { BINS = 96, NARROW = 4, WIDE = 11 }; /* the latter are the radii of the two kernels that smooth it */
enum { RUN = 20, SMOOTHED = (BINS + 2 * WIDE + RUN - 1) / RUN * RUN }; /* bins are smoothed in runs that fit the registers */

typedef struct {
    int64_t below;
    double sides[2];         /* their shares */
    int64_t quantiles[2][3]; /* the levels that hold those of each side */
} candidate;

typedef struct {
    cgb_workspace *work;
    const cgb_levels *levels;
    const candidate *candidates;
    int count;
    float *next; /* row of features */
} table;

static float *new_rows(table *t, int n_rows)
{
    t->next += n_rows * t->count;
    return t->next - n_rows * t->count;
}

static void take_logs(const table *t, float *rows, int n_rows) { t->work->logarithms(rows, n_rows * t->count); }

static double cut_on(const double *axis, const candidate *c) { return (axis[c->below] + axis[c->below + 1]) / 2; }

static void describe_candidates(const cgb_levels *levels, const int64_t *below, int count, candidate *candidates)
{
    double marks[CGB_MOST_CANDIDATES];
    int64_t found[CGB_MOST_CANDIDATES];
    for (int k = 0; k < count; k++) {
        candidate *c = candidates + k;
        c->below = below[k];
        c->sides[0] = cgb_greater(levels->up_to[below[k]], LEAST_SHARE), c->sides[1] = cgb_greater(1 - levels->up_to[below[k]], LEAST_SHARE);
    }
    for (int side = 0; side < 2; side++)
        for (int q = 0; q < 3; q++) {
            for (int k = 0; k < count; k++) {
                const double lower = levels->up_to[below[k]];
                marks[k] = side ? lower + QUANTILES[q] * (1 - lower) : QUANTILES[q] * lower;
            }
            cgb_find_holding(levels->up_to, levels->length, marks, count, found);
            for (int k = 0; k < count; k++)
                candidates[k].quantiles[side][q] = side && found[k] <= below[k] ? below[k] + 1 : found[k];
        }
}

/* The size of each side, its point masses, and the gap beside its spread. */
static void of_levels(table *t)
{
    enum { SIDE = 0, SAMPLES = 2, LEVELS = 4, HEAVIEST = 6, AT_END = 8, BESIDE = 10, GAP = 12, SIZE = 14, N_ROWS };
    const double *places = t->levels->places, *shares = t->levels->shares, n_samples = t->levels->n_samples;
    const int n = t->count;
    float *rows = new_rows(t, N_ROWS);
    for (int side = 0; side < 2; side++) {
        const int64_t end = side ? t->levels->length - 1 : 0, inwards = side ? -1 : 1;
        double heaviest = 0;
        for (int64_t i = end, done = 0; done < n; done++) {
            const int64_t k = side ? n - 1 - done : done;
            const candidate *c = t->candidates + k;
            const int64_t beside = c->below + side;
            const double share = c->sides[side], spread = fabs(places[c->quantiles[side][2 * side]] - places[beside]);
            float *own = rows + side * n + k;
            for (; i != beside + inwards; i += inwards)
                heaviest = cgb_greater(shares[i], heaviest);
            own[SIDE * n] = share, own[SAMPLES * n] = cgb_lesser(share * n_samples, MANY) + 1;
            own[LEVELS * n] = cgb_lesser((double)((beside - end) * inwards + 1), MANY);
            own[HEAVIEST * n] = heaviest / share + SMALL_SHARE;
            own[AT_END * n] = shares[end] / share + SMALL_SHARE, own[BESIDE * n] = shares[beside] / share + SMALL_SHARE;
            own[GAP * n] = cgb_lesser((places[c->below + 1] - places[c->below]) / spread, MOST_GAP) + LEAST_GAP;
            rows[SIZE * n + k] = cgb_lesser(n_samples, MOST_SAMPLES);
        }
    }
    take_logs(t, rows, N_ROWS);
}

/* Of the first three powers, up to each candidate and then over all levels. */
static void sum_powers(const table *t, const double *axis, double (*sums)[3])
{
    double first = 0, second = 0, third = 0;
    int64_t i = 0;
    for (int k = 0; k <= t->count; k++) {
        for (const int64_t stop = k < t->count ? t->candidates[k].below + 1 : t->levels->length; i < stop; i++) {
            const double term = t->levels->shares[i] * axis[i];
            first += term, second += term * axis[i], third += term * axis[i] * axis[i];
        }
        sums[k][0] = first, sums[k][1] = second, sums[k][2] = third;
    }
}

static void set_losses(const float *criterion, int count, float *losses)
{
    double least = INFINITY;
    for (int k = 0; k < count; k++)
        least = cgb_lesser(criterion[k], least);
    for (int k = 0; k < count; k++)
        losses[k] = criterion[k] - least + SLIGHT_LOSS;
}

/* Otsu's criterion, Kittler and Illingworth's, and the moments of both sides. */
static void of_moments(table *t, const double *axis, const float *log_sides)
{
    enum { SPREAD = 0, SKEWNESS = 2, DISTANCE = 4, OVERALL = 6, OTSU, KITTLER, OTSU_LOSS, KITTLER_LOSS, N_ROWS };
    const int n = t->count;
    float *rows = new_rows(t, N_ROWS);
    double sums[CGB_MOST_CANDIDATES + 1][3];
    sum_powers(t, axis, sums);
    const double *whole = sums[n], overall = cgb_greater(whole[1] - whole[0] * whole[0], LEAST_SHARE * SHORT * SHORT);
    for (int k = 0; k < n; k++) {
        const candidate *c = t->candidates + k;
        float within = 0; /* not summed in its row, which GCC 12 at -O3 would zero after the sums */
        for (int side = 0; side < 2; side++) {
            const double per_share = 1 / c->sides[side];
            float *own = rows + side * n + k;
            double powers[3];
            for (int p = 0; p < 3; p++)
                powers[p] = (side ? whole[p] - sums[k][p] : sums[k][p]) * per_share;
            const double mean = cgb_clip(powers[0], 0, 1), exact = cgb_greater(powers[1] - mean * mean, 0);
            const double variance = exact + LEAST_VARIANCE * overall, third = powers[2] - mean * (3 * exact + mean * mean);
            own[SPREAD * n] = variance / overall, own[SKEWNESS * n] = third / (variance * sqrt(variance) + fabs(third));
            own[DISTANCE * n] = fabs(cut_on(axis, c) - mean) + SHORT;
            within += c->sides[side] * own[SPREAD * n];
        }
        rows[OVERALL * n + k] = overall, rows[OTSU * n + k] = within, rows[KITTLER * n + k] = 0;
    }
    take_logs(t, rows + SPREAD * n, 2), take_logs(t, rows + DISTANCE * n, KITTLER - DISTANCE);
    for (int k = 0; k < n; k++)
        for (int side = 0; side < 2; side++)
            rows[KITTLER * n + k] += t->candidates[k].sides[side] * (rows[(SPREAD + side) * n + k] / 2 - log_sides[side * n + k]);
    set_losses(rows + OTSU * n, n, rows + OTSU_LOSS * n), set_losses(rows + KITTLER * n, n, rows + KITTLER_LOSS * n);
    take_logs(t, rows + OTSU_LOSS * n, 2);
}

/* The same for heavy tails: each side's median, and its spread below and above that. */
static void of_quantiles(table *t, const double *axis)
{
    enum { CUT, GAP, DISTANCE, BELOW = DISTANCE + 2, ABOVE = BELOW + 2, N_ROWS = ABOVE + 2 };
    const int n = t->count;
    float *rows = new_rows(t, N_ROWS);
    for (int k = 0; k < n; k++) {
        const candidate *c = t->candidates + k;
        rows[CUT * n + k] = cut_on(axis, c), rows[GAP * n + k] = axis[c->below + 1] - axis[c->below] + SHORT;
        for (int side = 0; side < 2; side++) {
            const int64_t *at = c->quantiles[side];
            float *own = rows + side * n + k;
            own[DISTANCE * n] = fabs(cut_on(axis, c) - axis[at[1]]) + SHORT;
            own[BELOW * n] = axis[at[1]] - axis[at[0]] + SHORT, own[ABOVE * n] = axis[at[2]] - axis[at[1]] + SHORT;
        }
    }
    take_logs(t, rows + GAP * n, N_ROWS - GAP);
}

/* A level reaches half of its shorter gap each way, so that a grid leaves no holes. */
static double reach_of(const double *axis, int64_t length, int64_t i)
{
    const int64_t before = i > 0 ? i - 1 : 0, after = i < length - 1 ? i : i - 1;
    return cgb_lesser(axis[before + 1] - axis[before], axis[after + 1] - axis[after]) / 2;
}

static void fill_histogram(const cgb_levels *levels, const double *axis, double *bins)
{
    double edges[BINS - 1], passed = 0;
    int64_t next[BINS - 1];
    for (int bin = 0; bin < BINS - 1; bin++)
        edges[bin] = (bin + 1) * ((1 + 2 * MARGIN) / BINS) - MARGIN;
    cgb_count_below(axis, levels->length - 1, edges, BINS - 1, next);
    for (int bin = 0; bin < BINS - 1; bin++) {
        const double edge = edges[bin];
        int64_t at = next[bin];
        at -= (at > 0) & (axis[at] - reach_of(axis, levels->length, at) >= edge);
        const double reach = reach_of(axis, levels->length, at);
        const double up_to = levels->up_to[at] - cgb_clip((axis[at] + reach - edge) / (2 * reach), 0, 1) * levels->shares[at];
        bins[bin] = up_to - passed, passed = up_to;
    }
    bins[BINS - 1] = 1 - passed;
}

/* By the biweight kernel. The result begins `radius` before the first bin, and ends as far beyond the last. */
static void smooth(const double *bins, int radius, double least, double *result)
{
    double kernel[2 * WIDE], padded[2 * WIDE + SMOOTHED] = {0}, sum = 0;
    for (int j = 1; j < 2 * radius; j++) {
        const double offset = (double)(j - radius) / radius;
        sum += kernel[j] = (1 - offset * offset) * (1 - offset * offset);
    }
    for (int j = 1; j < 2 * radius; j++)
        kernel[j] /= sum;
    memcpy(padded + 2 * WIDE, bins, BINS * sizeof(double));
    for (int first = 0; first < BINS + 2 * radius; first += RUN) {
        double sums[RUN];
        for (int i = 0; i < RUN; i++)
            sums[i] = least;
        for (intptr_t j = 1; j < 2 * radius; j++)
            for (intptr_t i = 0; i < RUN; i++)
                sums[i] += kernel[j] * padded[2 * WIDE + first + i - j];
        memcpy(result + first, sums, sizeof sums);
    }
}

/* The density at the cut and near it, and its peak on each side. */
static void of_density(table *t, const double *axis, const double *bins, int radius)
{
    enum { N_ROWS = 5 };
    float *rows = new_rows(t, N_ROWS);
    double smoothed[SMOOTHED], peak_below[BINS], peak_above[BINS];
    const double *here = smoothed + radius, *curves[N_ROWS] = {here, here - radius, here + radius, peak_below, peak_above};
    smooth(bins, radius, EMPTY_BIN / cgb_lesser(t->levels->n_samples, MOST_SAMPLES), smoothed);
    peak_below[0] = here[0], peak_above[BINS - 1] = here[BINS - 1];
    for (int i = 1, j = BINS - 2; i < BINS; i++, j--)
        peak_below[i] = cgb_greater(here[i], peak_below[i - 1]), peak_above[j] = cgb_greater(here[j], peak_above[j + 1]);
    for (int k = 0; k < t->count; k++) {
        const double position = (cgb_clip(cut_on(axis, t->candidates + k), 0, 1) + MARGIN) * (BINS / (1 + 2 * MARGIN)) - 0.5;
        const int bin = (int)position;
        const double fraction = position - bin;
        for (int row = 0; row < N_ROWS; row++)
            rows[row * t->count + k] = curves[row][bin] * (1 - fraction) + curves[row][bin + 1] * fraction;
    }
    take_logs(t, rows, N_ROWS);
    for (int row = 1; row < N_ROWS; row++)
        for (int k = 0; k < t->count; k++)
            rows[row * t->count + k] -= rows[k];
}

void cgb_compute_features(cgb_workspace *work, const cgb_levels *levels, const int64_t *below, int count, float *features)
{
    candidate candidates[CGB_MOST_CANDIDATES];
    table t = {work, levels, candidates, count, features};
    describe_candidates(levels, below, count, candidates);
    of_levels(&t);
    for (int a = 0; a < CGB_N_AXES; a++) {
        const double *axis = levels->axes[a];
        const float *log_sides = features;
        double bins[BINS];
        of_moments(&t, axis, log_sides);
        of_quantiles(&t, axis);
        fill_histogram(levels, axis, bins);
        of_density(&t, axis, bins, NARROW), of_density(&t, axis, bins, WIDE);
    }
}
