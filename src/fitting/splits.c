/* Which split: the scorer's, weighed with a range and with controls if the caller gave any. */
#include "splits.h"

static const double AS_GOOD = 0.5;       /* of the best cut's confidence; the Gaussians may move the cut among those with more */
static const double TEMPERATURE = 2;     /* the scorer learned to pick one cut, so its odds between cuts are too sharp */
static const double RIVAL = 0.2;         /* the confidence from which another split counts as clear */
static const double RULED_OUT = 2;       /* the log-likelihood of the controls that such a split lacks beside the best */
static const double DRIFT = 0.05;        /* the chance that controls differ from samples of their class, and only seem to cut */
static const double NOTHING_SHOWN = 0.2; /* a smaller chance of two classes leaves all samples in one */
static const double LEAST_BEYOND = 2.5;  /* samples across the cut from some controls, for a class of their own */
/* A side is the controls' alone if it has under the first share of the samples, and under the second share of those
 * reach the controls' median. */
static const double SIDE_SHARE = 0.03, REACHING_SHARE = 0.1;
static const double LEAST_CHANCE = 1e-12;

typedef struct {
    int count;
    int first_allowed, last_allowed;
    int64_t n_lower[CGB_MOST_CANDIDATES];
    cgb_scores scores[CGB_MOST_CANDIDATES];
    double support[2][CGB_MOST_CANDIDATES]; /* from the controls of each class */
} candidates;

/* ---- Scoring ---- */

/* Those with `first` to `last` values below them are allowed. Where that leaves cuts out, the range's end is a candidate too. */
static void find_candidates(cgb_workspace *work, cgb_histogram data, int64_t first, int64_t last, float *features, candidates *all)
{
    void *mark = work->latest;
    const cgb_levels levels = cgb_levels_of(work, data);
    int64_t below[CGB_MOST_CANDIDATES], ends[2] = {0, levels.length - 2};
    while (ends[0] < levels.length - 2 && levels.last[ends[0]] < first - 1)
        ends[0]++;
    while (ends[1] > 0 && levels.last[ends[1] - 1] >= last - 1)
        ends[1]--;
    all->count = cgb_choose_candidates(work, &levels, ends + !(first > 1), (first > 1) + (last < data.length - 1), below);
    cgb_compute_features(work, &levels, below, all->count, features);
    all->first_allowed = 0, all->last_allowed = -1;
    for (int k = 0; k < all->count; k++) {
        const int64_t n = levels.last[below[k]] + 1;
        all->first_allowed += below[k] < ends[0], all->last_allowed += below[k] <= ends[1];
        /* An end may lie within a level. */
        all->n_lower[k] = below[k] < ends[0] || below[k] > ends[1] ? n : cgb_clip_count(n, first, last);
    }
    cgb_release(work, mark);
}

int cgb_candidate_features(cgb_workspace *work, cgb_histogram data, float *features, int64_t *n_lower)
{
    candidates all;
    find_candidates(work, data, 1, data.length - 1, features, &all);
    memcpy(n_lower, all.n_lower, (size_t)all.count * sizeof *n_lower);
    return all.count;
}

/* As if only the values from `start` up to `stop` were there. */
static void score(cgb_workspace *work, const cgb_pooled *pool, int64_t start, int64_t stop, int64_t first, int64_t last, candidates *all)
{
    void *mark = work->latest;
    const cgb_histogram data = {pool->data.values + start, pool->data.weights + start, stop - start};
    float *features = cgb_take(work, CGB_N_FEATURES * CGB_MOST_CANDIDATES + CGB_LAYER_BLOCK, sizeof(float));
    find_candidates(work, data, first > start ? first - start : 1, (last < stop ? last : stop - 1) - start, features, all);
    memset(features + CGB_N_FEATURES * all->count, 0, CGB_LAYER_BLOCK * sizeof(float));
    cgb_score(work, features, all->count, all->scores);
    for (int k = 0; k < all->count; k++)
        all->n_lower[k] += start;
    for (int c = 0; c < 2; c++)
        cgb_support(pool, c, all->n_lower, all->count, all->support[c]);
    cgb_release(work, mark);
}

static double chance(double log_odds) { return 1 / (1 + exp(-log_odds)); }

static double support_of(const candidates *all, int k)
{
    return k < all->first_allowed || k > all->last_allowed ? -INFINITY : all->support[0][k] + all->support[1][k];
}

static double log_odds_of(const candidates *all, int k) { return all->scores[k].best / TEMPERATURE; }

/* ---- Choosing ---- */

static int best_of(const candidates *all)
{
    int best = all->first_allowed;
    for (int k = best + 1; k <= all->last_allowed; k++)
        best = log_odds_of(all, k) + support_of(all, k) > log_odds_of(all, best) + support_of(all, best) ? k : best;
    return best;
}

/* The likeliest of the clear splits that are ruled out, with poor cuts between it and `best`; or -1. */
static int rival_of(const candidates *all, int best)
{
    int rival = -1;
    for (int step = -1; step <= 1; step += 2) {
        double on_the_way = all->scores[best].good;
        for (int k = best + step; k >= 0 && k < all->count; k += step) {
            const cgb_scores own = all->scores[k];
            on_the_way = cgb_lesser(on_the_way, own.good);
            if (!(support_of(all, k) < support_of(all, best) - RULED_OUT) || (rival >= 0 && own.best <= all->scores[rival].best))
                continue;
            if (chance(own.two) >= CGB_SEPARATED && chance(own.good) > RIVAL && chance(on_the_way) < AS_GOOD * chance(own.good))
                rival = k;
        }
    }
    return rival;
}

/* Changes the chances of two classes and of a good cut by Bayes's rule. */
static void weigh_controls(const cgb_pooled *pool, const candidates *all, int best, cgb_chosen *split)
{
    double all_odds = 0, of_any = 0, of_one = 0, most = 0;
    for (int k = all->first_allowed; k <= all->last_allowed; k++) {
        const double odds = exp(log_odds_of(all, k) - log_odds_of(all, best)), of_both = exp(support_of(all, k));
        all_odds += odds, of_any += odds * of_both, most = fmax(most, of_both);
        /* If all samples are like the controls of one class, only the others say where the cut is. */
        for (int c = 0; c < 2; c++)
            of_one += pool->controls[c] ? odds * exp(all->support[!c][k]) : 0;
    }
    const double good = fmin(split->good, split->two);
    const double if_good = fmax(good, LEAST_CHANCE) * exp(support_of(all, best));
    const double if_poor = fmax(split->two - good, LEAST_CHANCE) * (of_any / all_odds);
    const double if_one = fmax(1 - split->two, LEAST_CHANCE) * (of_one / all_odds + DRIFT * most);
    split->two = 1 - if_one / (if_good + if_poor + if_one), split->good = if_good / (if_good + if_poor + if_one);
}

/* A clear split that is ruled out only parts off a subgroup. So its far side is set aside, and the rest is scored again. */
static cgb_chosen scorers_split(cgb_workspace *work, const cgb_pooled *pool, int64_t start, int64_t stop, int64_t first, int64_t last)
{
    candidates all;
    int best, rival;
    do {
        score(work, pool, start, stop, first, last, &all);
        if ((rival = rival_of(&all, best = best_of(&all))) >= 0)
            *(best > rival ? &start : &stop) = all.n_lower[rival];
    } while (rival >= 0);

    cgb_chosen split = {all.n_lower[best], chance(all.scores[best].two), chance(all.scores[best].good), {0, 0}};
    int before = best - 1, after = best + 1;
    while (before >= 0 && !(chance(all.scores[before].good) < AS_GOOD * split.good))
        before--;
    while (after < all.count && !(chance(all.scores[after].good) < AS_GOOD * split.good))
        after++;
    split.as_good[0] = pool->data.values[before >= 0 ? all.n_lower[before] : start];
    split.as_good[1] = pool->data.values[(after < all.count ? all.n_lower[after] : stop) - 1];
    if (pool->controls[0] || pool->controls[1])
        weigh_controls(pool, &all, best, &split);
    return split;
}

/* ---- Samples that are all of one class, or unlike their controls ---- */

/* How many values, counted from its own end, class c takes if all the samples are of it. It leaves their
 * outliers, and at least half of the other class's controls. */
static int64_t extent_of_class(cgb_workspace *work, const cgb_pooled *pool, int c)
{
    const int64_t length = pool->data.length;
    cgb_histogram own = cgb_empty_histogram(work, length);
    int64_t *counts = cgb_take(work, length, sizeof *counts);
    for (int64_t count = cgb_number_of_median(pool->samples, length, c) + 1; count <= length; count++) {
        const int64_t i = c ? length - count : count - 1;
        if (pool->samples[i] + pool->controls[c][i] > 0)
            counts[own.length] = count, cgb_append(&own, c ? -pool->data.values[i] : pool->data.values[i], pool->data.weights[i]);
    }
    const int64_t count = counts[cgb_count_kept(own.values, own.weights, own.length, 1, own.values[0]) - 1];
    const int64_t most = pool->controls[!c] ? cgb_number_of_median(pool->controls[!c], length, c) : length;
    return count < most ? count : most;
}

/* Of the samples among so many values at the low end or, for c = 1, among the others. */
static double weight_of_side(const cgb_pooled *pool, int64_t n_lower, int c)
{
    return cgb_sum(pool->samples + c * n_lower, c ? pool->data.length - n_lower : n_lower);
}

static int parts_only_controls(const cgb_pooled *pool, int64_t n_lower, int c)
{
    if (!pool->controls[c])
        return 0;
    const double side = weight_of_side(pool, n_lower, c);
    const double reaching = weight_of_side(pool, cgb_number_of_median(pool->controls[c], pool->data.length, 0) + !c, c);
    return side < SIDE_SHARE * weight_of_side(pool, 0, 1) && reaching <= REACHING_SHARE * side;
}

/* Controls may be stronger or cleaner than any sample. A clear split among the samples then goes before the
 * one that parts them from the controls, but either could be meant. */
static cgb_chosen split_of_samples(cgb_workspace *work, const cgb_pooled *pool, int64_t first, int64_t last)
{
    const cgb_chosen split = scorers_split(work, pool, 0, pool->data.length, first, last);
    for (int c = 0; c < 2; c++) {
        const int64_t start = c ? 0 : split.n_lower, stop = c ? split.n_lower : pool->data.length;
        if (!(start + 1 < stop && first < stop && last > start && parts_only_controls(pool, split.n_lower, c)))
            continue;
        cgb_chosen other = scorers_split(work, pool, start, stop, first, last);
        other.good = fmin(other.good, CGB_TOSS_UP);
        if (other.two >= CGB_SEPARATED)
            return other;
    }
    return split;
}

void cgb_allowed_by(const double *within, cgb_histogram data, int64_t *first, int64_t *last)
{
    for (*first = 0; *first < data.length && data.values[*first] <= within[0];)
        ++*first;
    for (*last = data.length; *last > 0 && data.values[*last - 1] >= within[1];)
        --*last;
}

cgb_chosen cgb_best_split(cgb_workspace *work, const cgb_pooled *pool, const double *within)
{
    const int64_t count = pool->data.length;
    int64_t first, last;
    cgb_allowed_by(within, pool->data, &first, &last);
    cgb_chosen split = {first, 0, 0, {INFINITY, -INFINITY}};
    if (count < 2 || first == count || last == 0) /* no cut between two values is allowed */
        return split;
    split = split_of_samples(work, pool, first, last);
    if ((pool->controls[0] || pool->controls[1]) && split.two < NOTHING_SHOWN) {
        const int c = pool->controls[0] && pool->controls[1] ? cgb_number_of_median(pool->samples, count, 0) >= split.n_lower : !pool->controls[0];
        const int64_t extent = extent_of_class(work, pool, c), n_lower = c ? count - extent : extent;
        split.n_lower = cgb_clip_count(n_lower, first, last);
        split.as_good[0] = INFINITY, split.as_good[1] = -INFINITY;
        return split;
    }
    /* The controls of both classes show two, even where the samples are all of one. */
    for (int c = 0; c < 2; c++)
        if (pool->controls[c] && weight_of_side(pool, split.n_lower, !c) < LEAST_BEYOND)
            split.two = fmin(split.two, CGB_TOSS_UP);
    return split;
}
