/* What controls say for and against each cut of a problem without related specimens.
 *
 * A control is taken for a draw from its own side of the cut, or now and then from the other side.
 * That needs no shape of the classes. */
#include "splits.h"

/* How often a control lies on the wrong side, over how often a sample lies on the rarer side. */
enum { N_RATES = 3 };
static const double WRONG_RATES[N_RATES] = {0.02, 0.1, 0.4},
                    CHANCES_OF_RATES[N_RATES] = {0.45, 0.4, 0.15};
/* A drift also makes controls speak for a cut, so there they count as a limited number, and gain a
 * limited log-likelihood. Against a cut all of them count. */
static const double MOST_IN_FAVOUR = 50, MOST_SUPPORT = 4;
/* Both classes' likelihoods then have a product that is not 0. */
static const double LEAST_SUPPORT = -300;
static const double LEAST_SHARE = 1e-12; /* of a side */
/* The scorer learned to pick one cut, so its odds between cuts are too sharp. */
static const double TEMPERATURE = 2;
/* The log-likelihood of the controls that a ruled-out split lacks beside the best. */
static const double RULED_OUT = 2;
/* The chance that controls differ from samples of their class, and only seem to cut. */
static const double DRIFT = 0.05;
/* A smaller chance of two classes leaves all samples in one. */
static const double NOTHING_SHOWN = 0.2;
/* Samples across the cut from some controls, for a class of their own. */
static const double LEAST_BEYOND = 2.5;
/* A side is the controls' alone if it has under the first share of the samples, and under the
 * second share of those reach the controls' median. */
static const double SIDE_SHARE = 0.03, REACHING_SHARE = 0.1;
static const double LEAST_CHANCE = 1e-12;

typedef struct {
    cgb_candidates cuts;
    double support[2][CGB_MOST_CANDIDATES]; /* from the controls of each class */
} candidates;

/* Of so many controls, where these shares of them and of all the values lie on their side. */
static double support_for(double count, double agree, double own)
{
    double each[N_RATES], most = -INFINITY, sum = 0;
    for (int r = 0; r < N_RATES; r++) {
        const double wrong = WRONG_RATES[r] * fmin((1 - own) / own, 1);
        each[r] = agree * log((1 - wrong) / own) + (1 - agree) * log(wrong / (1 - own));
        each[r] *= each[r] > 0 ? count / (1 + count / MOST_IN_FAVOUR) : count;
        most = fmax(most, each[r]);
    }
    for (int r = 0; r < N_RATES; r++)
        sum += CHANCES_OF_RATES[r] * exp(each[r] - most);
    return most + log(sum);
}

static void find_support(const cgb_pooled *pool, int c, const int64_t *n_lower, int count,
                         double *support)
{
    const cgb_histogram controls = {NULL, pool->controls[c], pool->data.length};
    memset(support, 0, (size_t)count * sizeof *support);
    if (!controls.weights)
        return;
    const double total = cgb_total(pool->data), n_controls = cgb_total(controls);
    double below = 0, passed = 0, most = MOST_SUPPORT;
    for (int64_t k = 0, i = 0; k < count; k++) {
        for (; i < n_lower[k]; i++)
            below += pool->data.weights[i], passed += controls.weights[i];
        const double own = fabs(c - cgb_clip(below / total, LEAST_SHARE, 1 - LEAST_SHARE));
        support[k] = support_for(n_controls, fabs(c - passed / n_controls), own);
        most = fmax(most, support[k]);
    }
    for (int k = 0; k < count; k++)
        support[k] =
            support[k] > 0 ? support[k] * (MOST_SUPPORT / most) : fmax(support[k], LEAST_SUPPORT);
}

static double support_of(const candidates *all, int k)
{
    return k < all->cuts.first_allowed || k > all->cuts.last_allowed
               ? -INFINITY
               : all->support[0][k] + all->support[1][k];
}

static double log_odds_of(const candidates *all, int k)
{
    return all->cuts.scores[k].best / TEMPERATURE;
}

static int best_of(const candidates *all)
{
    int best = all->cuts.first_allowed;
    for (int k = best + 1; k <= all->cuts.last_allowed; k++)
        best = log_odds_of(all, k) + support_of(all, k) >
                       log_odds_of(all, best) + support_of(all, best)
                   ? k
                   : best;
    return best;
}

/* Changes the chances of two classes and of a good cut by Bayes's rule. */
static void weigh_controls(const cgb_pooled *pool, const candidates *all, int best,
                           cgb_chosen *split)
{
    double all_odds = 0, of_any = 0, of_one = 0, most = 0;
    for (int k = all->cuts.first_allowed; k <= all->cuts.last_allowed; k++) {
        const double odds = exp(log_odds_of(all, k) - log_odds_of(all, best)),
                     of_both = exp(support_of(all, k));
        all_odds += odds, of_any += odds * of_both, most = fmax(most, of_both);
        /* If all samples are like the controls of one class, only the others say where the cut is.
         */
        for (int c = 0; c < 2; c++)
            of_one += pool->controls[c] ? odds * exp(all->support[!c][k]) : 0;
    }
    const double good = fmin(split->good, split->two);
    const double if_good = fmax(good, LEAST_CHANCE) * exp(support_of(all, best));
    const double if_poor = fmax(split->two - good, LEAST_CHANCE) * (of_any / all_odds);
    const double if_one = fmax(1 - split->two, LEAST_CHANCE) * (of_one / all_odds + DRIFT * most);
    split->two = 1 - if_one / (if_good + if_poor + if_one);
    split->good = if_good / (if_good + if_poor + if_one);
}

/* A clear split that is ruled out only parts off a subgroup. So its far side is set aside, and the
 * rest is scored again. */
static cgb_chosen scorers_split(cgb_workspace *work, const cgb_pooled *pool, int64_t start,
                                int64_t stop, int64_t first, int64_t last)
{
    void *mark = work->latest;
    candidates all;
    int best, rival;
    do {
        char is_ruled_out[CGB_MOST_CANDIDATES];
        cgb_score_candidates(work, cgb_part_of_pool(pool, start, stop).data, first - start,
                             last - start, &all.cuts);
        cgb_release(work, mark);
        for (int k = 0; k < all.cuts.count; k++)
            all.cuts.n_lower[k] += start;
        for (int c = 0; c < 2; c++)
            find_support(pool, c, all.cuts.n_lower, all.cuts.count, all.support[c]);
        best = best_of(&all);
        for (int k = 0; k < all.cuts.count; k++)
            is_ruled_out[k] = support_of(&all, k) < support_of(&all, best) - RULED_OUT;
        if ((rival = cgb_rival_of(&all.cuts, best, is_ruled_out)) >= 0)
            *(best > rival ? &start : &stop) = all.cuts.n_lower[rival];
    } while (rival >= 0);

    cgb_chosen split = cgb_split_at(pool->data, &all.cuts, best);
    split.as_good[0] = fmax(split.as_good[0], pool->data.values[start]);
    split.as_good[1] = fmin(split.as_good[1], pool->data.values[stop - 1]);
    weigh_controls(pool, &all, best, &split);
    return split;
}

/* ---- Samples that are all of one class, or unlike their controls ---- */

/* How many values, counted from its own end, class c takes if all the samples are of it. It leaves
 * their outliers, and at least half of the other class's controls. */
static int64_t extent_of_class(cgb_workspace *work, const cgb_pooled *pool, int c)
{
    const int64_t length = pool->data.length;
    cgb_histogram own = cgb_empty_histogram(work, length);
    int64_t *counts = cgb_take(work, length, sizeof *counts);
    for (int64_t count = cgb_number_of_median(pool->samples, length, c) + 1; count <= length;
         count++) {
        const int64_t i = c ? length - count : count - 1;
        if (pool->samples[i] + pool->controls[c][i] > 0)
            counts[own.length] = count,
            cgb_append(&own, c ? -pool->data.values[i] : pool->data.values[i],
                       pool->data.weights[i]);
    }
    const int64_t count =
        counts[cgb_count_kept(own.values, own.weights, own.length, 1, own.values[0]) - 1];
    const int64_t most =
        pool->controls[!c] ? cgb_number_of_median(pool->controls[!c], length, c) : length;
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
    const double reaching =
        weight_of_side(pool, cgb_number_of_median(pool->controls[c], pool->data.length, 0) + !c, c);
    return side < SIDE_SHARE * weight_of_side(pool, 0, 1) && reaching <= REACHING_SHARE * side;
}

/* Controls may be stronger or cleaner than any sample. A clear split among the samples then goes
 * before the one that parts them from the controls, but either could be meant. */
static cgb_chosen split_of_samples(cgb_workspace *work, const cgb_pooled *pool, int64_t first,
                                   int64_t last)
{
    const cgb_chosen split = scorers_split(work, pool, 0, pool->data.length, first, last);
    for (int c = 0; c < 2; c++) {
        const int64_t start = c ? 0 : split.n_lower, stop = c ? split.n_lower : pool->data.length;
        if (!(start + 1 < stop && first < stop && last > start &&
              parts_only_controls(pool, split.n_lower, c)))
            continue;
        cgb_chosen other = scorers_split(work, pool, start, stop, first, last);
        other.good = fmin(other.good, CGB_TOSS_UP);
        if (other.two >= CGB_SEPARATED)
            return other;
    }
    return split;
}

cgb_chosen cgb_split_with_controls(cgb_workspace *work, const cgb_pooled *pool, int64_t first,
                                   int64_t last)
{
    const int64_t count = pool->data.length;
    cgb_chosen split = split_of_samples(work, pool, first, last);
    if (split.two < NOTHING_SHOWN) {
        const int c = pool->controls[0] && pool->controls[1]
                          ? cgb_number_of_median(pool->samples, count, 0) >= split.n_lower
                          : !pool->controls[0];
        const int64_t extent = extent_of_class(work, pool, c),
                      n_lower = c ? count - extent : extent;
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
