/* What related specimens show together, as curves over their values. */
#include "context.h"

/* Of all the specimens together, and the fewest of each. */
enum { MOST_POINTS = 1 << 14, LEAST_POINTS = 64 };
static const double HALF_SAY = 30;    /* samples, of a specimen with half the say of a large one */
static const double POOLED_SAY = 0.5; /* of the split of all the samples together */
static const double LEAST_TRUST = 1e-6; /* so that there is a typical split even if none is clear */
/* The share of the specimens at each end that may have failed. It is irrational, so that no count
 * of equal specimens ends on it. */
static const double ODD_SHARE = 0.1118033988749895;
static const double SIGMAS_BETWEEN = 2.434; /* those two ends, in a Gaussian */
static const double NS_TO_SORT = 20;        /* each value */
static const double HALF_TURN = 3.141592653589793;

/* One specimen, and the split that it gets alone. */
typedef struct {
    cgb_histogram points; /* with shares for weights; empty if it is invalid */
    double n, say;
    double trust; /* its say on where the classes lie; 0 without a split */
    double share_below, as_good[2];
    double measures[CGB_N_MEASURES];
    double shares[CGB_MOST_CUTS]; /* of its points, up to each place of the grid */
} opinion;

typedef struct {
    const cgb_specimen *specimens;
    opinion *opinions;
    int64_t room; /* for each one's points */
} survey;

/* ---- Each specimen alone ---- */

/* The middles of so many runs of the samples, which get shorter towards both ends. */
static void thin(cgb_histogram data, double total, int64_t room, cgb_histogram *points)
{
    if (data.length <= room) {
        for (int64_t i = 0; i < data.length; i++)
            cgb_append(points, data.values[i], data.weights[i] / total);
        return;
    }
    double start = 0;
    double passed = data.weights[0];
    for (int64_t run = 1, i = 0; run <= room; run++) {
        const double stop = (1 - cos(HALF_TURN * (double)run / (double)room)) / 2;
        while (i < data.length - 1 && passed < (start + stop) / 2 * total)
            passed += data.weights[++i];
        cgb_append(points, data.values[i], stop - start);
        start = stop;
    }
}

static void measure_split(cgb_histogram data, cgb_chosen split, opinion *own)
{
    const int64_t n_lower = split.n_lower;
    const cgb_histogram sides[] = {
        {data.values, data.weights, n_lower},
        {data.values + n_lower, data.weights + n_lower, data.length - n_lower},
    };
    const double confidence = fmin(split.two, split.good);
    double *measures = own->measures;
    for (int c = 0; c < 2; c++) {
        double halves[CGB_N_SIDE_QUANTILES];
        for (int q = 0; q < CGB_N_SIDE_QUANTILES; q++)
            halves[q] = sides[c].values[cgb_number_of_quantile(sides[c], cgb_side_quantile(q))] / 2;
        measures[CGB_MEDIAN + c] = halves[1];
        measures[CGB_SPREAD + c] = halves[2] - halves[0];
    }
    measures[CGB_DISTANCE] = measures[CGB_MEDIAN + 1] - measures[CGB_MEDIAN];
    measures[CGB_CUT] = cgb_half_of_cut(data, n_lower);
    own->trust = own->say * confidence * confidence + LEAST_TRUST;
    own->share_below = cgb_total(sides[0]) / cgb_total(data);
    own->as_good[0] = split.as_good[0] / 2;
    own->as_good[1] = split.as_good[1] / 2;
}

static void form_opinion(cgb_workspace *work, void *shared, int64_t i)
{
    const survey *all = shared;
    const cgb_specimen *specimen = all->specimens + i;
    opinion *own = all->opinions + i;
    cgb_problem problem;
    if (cgb_admit(work, &specimen->problem, &problem) != CGB_VALID)
        return;
    problem.controls = NULL;
    const cgb_pooled pool = cgb_as_scored(work, &problem);
    const double total = cgb_total(pool.data);
    own->n = fmin(total, CGB_MOST_SAMPLES);
    own->say = own->n / (own->n + HALF_SAY);
    thin(pool.data, total, all->room, &own->points);
    const cgb_chosen split = cgb_best_split(work, &pool, specimen->within, NULL);
    if (split.n_lower % pool.data.length)
        measure_split(pool.data, split, own);
    cgb_spend(work, CGB_NS_TO_SCORE);
}

/* ---- All together ---- */

static cgb_histogram pooled_points(cgb_workspace *work, const survey *all, int64_t count)
{
    cgb_histogram pooled = cgb_empty_histogram(work, count * all->room);
    double n = 0;
    double say = 0;
    for (int64_t i = 0; i < count; i++) {
        n += all->opinions[i].n;
        say += all->opinions[i].say;
    }
    for (const opinion *own = all->opinions; own < all->opinions + count; own++)
        for (int64_t p = 0; p < own->points.length; p++)
            cgb_append(&pooled, own->points.values[p], own->points.weights[p] * own->say * n / say);
    cgb_sort_and_condense(work, &pooled, 1);
    return pooled;
}

/* Lays the grid on the candidate cuts of the pooled samples, and gives their opinion. */
static void score_pooled(cgb_workspace *work, cgb_histogram pooled, cgb_related *related,
                         opinion *own)
{
    cgb_candidates all;
    cgb_score_candidates(work, pooled, 1, pooled.length - 1, &all);
    const int best = cgb_best_candidate(&all);
    const cgb_chosen split = cgb_split_at(pooled, &all, best);
    double *chosen = related->curves[CGB_POOLED_CUT];
    related->length = all.count + 2;
    related->places[0] = cgb_half_of_cut(pooled, 0);
    related->places[all.count + 1] = cgb_half_of_cut(pooled, pooled.length);
    double odds = 0;
    for (int k = 0; k < all.count; k++) {
        const double own_odds = exp(all.scores[k].best - all.scores[best].best);
        related->places[k + 1] = cgb_half_of_cut(pooled, all.n_lower[k]);
        related->curves[CGB_POOLED_GOOD][k + 1] = cgb_chance(all.scores[k].good);
        chosen[k + 1] = odds + own_odds / 2;
        odds += own_odds;
    }
    for (int k = 0; k < all.count; k++)
        chosen[k + 1] /= odds;
    chosen[all.count + 1] = 1;
    related->facts[CGB_POOLED_TWO] = split.two;
    related->facts[CGB_POOLED_CONFIDENCE] = split.good;

    const double total = cgb_total(pooled);
    own->points = cgb_empty_histogram(work, pooled.length);
    own->n = fmin(total, CGB_MOST_SAMPLES);
    own->say = POOLED_SAY;
    thin(pooled, total, pooled.length, &own->points);
    measure_split(pooled, split, own);
    related->cut = cgb_middle_of_gap((cgb_edges){0}, pooled.values[split.n_lower - 1],
                                     pooled.values[split.n_lower]);
}

/* The share of the points up to each place. None lies below the first. */
static void accumulate(cgb_histogram points, const cgb_related *related, double *shares)
{
    const int last = related->length - 1;
    double passed = 0;
    shares[0] = 0;
    for (int64_t g = 1, p = 0; g < last; g++) {
        for (; p < points.length && points.values[p] / 2 <= related->places[g]; p++)
            passed += points.weights[p];
        shares[g] = passed;
    }
    shares[last] = 1;
}

/* Where the specimens put their classes and their cuts. The pooled samples count as one more. */
static void trace_classes(const opinion *opinions, int64_t count, cgb_related *related)
{
    double trust = 0;
    for (int64_t i = 0; i < count; i++)
        trust += opinions[i].trust;
    for (const opinion *own = opinions; own < opinions + count; own++) {
        if (!own->trust)
            continue;
        const double part = own->trust / trust;
        const double below = cgb_clip(own->share_below, CGB_LEAST_SHARE, 1 - CGB_LEAST_SHARE);
        const double *shares = own->shares;
        for (int g = 0; g < related->length; g++) {
            const double place = related->places[g];
            related->curves[CGB_LOWER][g] += part * cgb_lesser(shares[g] / below, 1);
            related->curves[CGB_UPPER][g] +=
                part * cgb_clip((shares[g] - below) / (1 - below), 0, 1);
            related->curves[CGB_CUTS][g] += part * (own->measures[CGB_CUT] <= place);
            related->curves[CGB_AGREEMENT][g] +=
                part * (own->as_good[0] <= place && place <= own->as_good[1]);
        }
        related->sizes[CGB_LOWER] += own->trust * own->n * below;
        related->sizes[CGB_UPPER] += own->trust * own->n * (1 - below);
    }
    related->facts[CGB_TRUST] = trust / (related->count + POOLED_SAY);
}

static double between_quantiles(cgb_histogram data, double share)
{
    return data.values[cgb_number_of_quantile(data, 1 - share)] -
           data.values[cgb_number_of_quantile(data, share)];
}

/* If the specimens mix the same two classes, then the variance of their shares below a cut, over
 * that of single samples, is proportional to the square of the cut's Matthews correlation. */
static void trace_contrast(cgb_workspace *work, const opinion *opinions, int64_t count,
                           cgb_related *related)
{
    cgb_histogram all = cgb_empty_histogram(work, count);
    for (int g = 1; g < related->length - 1; g++) {
        all.length = 0;
        for (int64_t i = 0; i < count; i++)
            cgb_append(&all, opinions[i].shares[g], opinions[i].say);
        cgb_sort_and_condense(work, &all, 1);
        const double sigma = between_quantiles(all, ODD_SHARE) / SIGMAS_BETWEEN;
        const double below =
            cgb_clip(related->curves[CGB_ALL][g], CGB_LEAST_SHARE, 1 - CGB_LEAST_SHARE);
        const double contrast = fmin(sigma * sigma / (below * (1 - below)), 1);
        related->curves[CGB_CONTRAST][g] = contrast;
        related->facts[CGB_MOST_CONTRAST] = fmax(related->facts[CGB_MOST_CONTRAST], contrast);
        cgb_spend(work, NS_TO_SORT * (double)count);
    }
}

/* The same ratio for the ranks within each side is 0 at a good cut, unless they drift. */
static void trace_drift(const opinion *opinions, int64_t count, cgb_related *related)
{
    const double *pooled = related->curves[CGB_ALL];
    double say = 0;
    for (int64_t i = 0; i < count; i++)
        say += opinions[i].say;
    for (const opinion *own = opinions; own < opinions + count; own++) {
        const double *shares = own->shares;
        double ranks[CGB_MOST_CUTS] = {0}; /* their sums up to each place */
        for (int g = 1; g < related->length; g++)
            ranks[g] = ranks[g - 1] + (shares[g] - shares[g - 1]) * (pooled[g - 1] + pooled[g]) / 2;
        for (int g = 1; g < related->length - 1; g++) {
            const double sides[] = {shares[g], fabs(1 - shares[g])};
            const double excess[] = {
                ranks[g] - sides[0] * pooled[g] / 2,
                ranks[related->length - 1] - ranks[g] - sides[1] * (1 + pooled[g]) / 2,
            };
            for (int c = 0; c < 2; c++)
                related->curves[CGB_DRIFT + c][g] +=
                    own->say / say * excess[c] * excess[c] / (sides[c] + CGB_LEAST_SHARE);
        }
    }
    for (int g = 1; g < related->length - 1; g++)
        for (int c = 0; c < 2; c++) {
            const double side = fabs(c - cgb_clip(pooled[g], CGB_LEAST_SHARE, 1 - CGB_LEAST_SHARE));
            related->curves[CGB_DRIFT + c][g] /= side * side * side / 12; /* that of even ranks */
        }
}

static void find_typical(cgb_workspace *work, const opinion *opinions, int64_t count,
                         cgb_related *related)
{
    cgb_histogram all = cgb_empty_histogram(work, count);
    for (int m = 0; m < CGB_N_MEASURES; m++) {
        all.length = 0;
        for (int64_t i = 0; i < count; i++)
            cgb_append(&all, opinions[i].measures[m], opinions[i].trust);
        cgb_sort_and_condense(work, &all, 1);
        related->typical[m] = cgb_median(all);
        related->scatter[m] = between_quantiles(all, 0.25);
    }
}

const cgb_related *cgb_relate(cgb_workspace *work, const cgb_specimen *specimens, int64_t count)
{
    if (count < 2)
        return NULL;
    cgb_related *related = cgb_zeros(work, 1, sizeof *related);
    void *mark = work->latest;
    survey all = {specimens, cgb_zeros(work, count + 1, sizeof(opinion)),
                  cgb_clip_count(MOST_POINTS / count, LEAST_POINTS, MOST_POINTS)};
    const cgb_histogram points = cgb_empty_histogram(work, count * all.room);
    for (int64_t i = 0; i < count; i++) {
        all.opinions[i].points.values = points.values + i * all.room;
        all.opinions[i].points.weights = points.weights + i * all.room;
    }
    cgb_for_each(work, form_opinion, &all, count, CGB_NS_TO_SCORE);
    for (int64_t i = 0; i < count; i++) {
        related->count += all.opinions[i].n > 0;
        related->sizes[CGB_ALL] += all.opinions[i].n;
    }
    const cgb_histogram pooled = pooled_points(work, &all, count);
    const int is_informative = related->count > 1 && pooled.length > 1;
    if (is_informative) {
        score_pooled(work, pooled, related, all.opinions + count);
        for (opinion *own = all.opinions; own <= all.opinions + count; own++)
            accumulate(own->points, related, own->shares);
        memcpy(related->curves[CGB_ALL], all.opinions[count].shares, sizeof all.opinions->shares);
        trace_classes(all.opinions, count + 1, related);
        trace_contrast(work, all.opinions, count, related);
        trace_drift(all.opinions, count, related);
        find_typical(work, all.opinions, count + 1, related);
    }
    cgb_release(work, mark);
    return is_informative ? related : NULL;
}
