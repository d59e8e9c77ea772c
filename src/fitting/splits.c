/* Which split: the scorer's within any range, or the second scorer's where more is known. */
#include "context.h"

/* Of the best cut's confidence. The cut may move among those with more. */
static const double AS_GOOD = 0.5;
static const double RIVAL = 0.2; /* the confidence from which another split counts as clear */

/* ---- Scoring ---- */

/* Where the range leaves cuts out, its end is a candidate too. */
static void find_candidates(cgb_workspace *work, cgb_histogram data, int64_t first, int64_t last,
                            float *features, cgb_candidates *all)
{
    void *mark = work->latest;
    const cgb_levels levels = cgb_levels_of(work, data);
    int64_t below[CGB_MOST_CANDIDATES];
    int64_t ends[2] = {0, levels.length - 2};
    while (ends[0] < levels.length - 2 && levels.last[ends[0]] < first - 1)
        ends[0]++;
    while (ends[1] > 0 && levels.last[ends[1] - 1] >= last - 1)
        ends[1]--;
    all->count = cgb_choose_candidates(work, &levels, ends + !(first > 1),
                                       (first > 1) + (last < data.length - 1), below);
    cgb_compute_features(work, &levels, below, all->count, features);
    all->first_allowed = 0;
    all->last_allowed = -1;
    for (int k = 0; k < all->count; k++) {
        const int64_t n = levels.last[below[k]] + 1;
        all->first_allowed += below[k] < ends[0];
        all->last_allowed += below[k] <= ends[1];
        /* An end may lie within a level. */
        all->n_lower[k] =
            below[k] < ends[0] || below[k] > ends[1] ? n : cgb_clip_count(n, first, last);
    }
    cgb_release(work, mark);
}

int cgb_candidate_features(cgb_workspace *work, cgb_histogram data, float *features,
                           int64_t *n_lower)
{
    cgb_candidates all;
    find_candidates(work, data, 1, data.length - 1, features, &all);
    memcpy(n_lower, all.n_lower, (size_t)all.count * sizeof *n_lower);
    return all.count;
}

static float *room_for(cgb_workspace *work, int n_features)
{
    return cgb_take(work, n_features * CGB_MOST_CUTS + CGB_LAYER_BLOCK, sizeof(float));
}

void cgb_score_candidates(cgb_workspace *work, cgb_histogram data, int64_t first, int64_t last,
                          cgb_candidates *all)
{
    all->count = all->first_allowed = 0;
    all->last_allowed = -1;
    if (data.length < 2)
        return;
    float *features = room_for(work, CGB_N_FEATURES);
    find_candidates(work, data, first > 1 ? first : 1, last < data.length ? last : data.length - 1,
                    features, all);
    all->units = cgb_score(work, CGB_ALONE, features, all->count, all->scores);
}

/* The cuts below and above all the values join the candidates. */
static void score_in_context(cgb_workspace *work, const cgb_pooled *pool,
                             const cgb_related *related, int64_t first, int64_t last,
                             cgb_candidates *all)
{
    float *features = room_for(work, CGB_N_CONTEXT_FEATURES);
    const cgb_candidates alone = *all;
    cgb_describe_context(work, pool, related, &alone, features);
    memmove(all->n_lower + 1, all->n_lower, (size_t)all->count * sizeof *all->n_lower);
    all->count += 2;
    all->n_lower[0] = 0;
    all->n_lower[all->count - 1] = pool->data.length;
    all->first_allowed = first > 0 ? all->first_allowed + 1 : 0;
    all->last_allowed = last < pool->data.length ? all->last_allowed + 1 : all->count - 1;
    cgb_score(work, CGB_IN_CONTEXT, features, all->count, all->scores);
    /* Other specimens may favour another cut, but make no split of the samples less clear. With
     * controls, the first scorer did not see the samples alone. */
    for (int k = 0; k < alone.count && !cgb_has_controls(pool); k++)
        all->scores[k + 1].two = fmax(all->scores[k + 1].two, alone.scores[k].good);
}

/* ---- Choosing ---- */

int cgb_best_candidate(const cgb_candidates *all)
{
    int best = all->first_allowed;
    for (int k = best + 1; k <= all->last_allowed; k++)
        best = all->scores[k].best > all->scores[best].best ? k : best;
    return best;
}

/* The likeliest clear split that is not allowed, with poor cuts between it and `best`; or -1. */
static int rival_of(const cgb_candidates *all, int best)
{
    int rival = -1;
    for (int step = -1; all->count && step <= 1; step += 2) {
        double on_the_way = all->scores[best].good;
        for (int k = best + step; k >= 0 && k < all->count; k += step) {
            const cgb_scores own = all->scores[k];
            const int is_allowed = all->first_allowed <= k && k <= all->last_allowed;
            on_the_way = cgb_lesser(on_the_way, own.good);
            if (is_allowed || (rival >= 0 && own.best <= all->scores[rival].best))
                continue;
            const double good = cgb_chance(own.good);
            if (cgb_chance(own.two) >= CGB_SEPARATED && good > RIVAL &&
                cgb_chance(on_the_way) < AS_GOOD * good)
                rival = k;
        }
    }
    return rival;
}

cgb_chosen cgb_split_at(cgb_histogram data, const cgb_candidates *all, int best)
{
    const cgb_scores *scores = all->scores;
    cgb_chosen split = {
        all->n_lower[best], cgb_chance(scores[best].two), cgb_chance(scores[best].good), {0, 0}};
    int before = best - 1;
    int after = best + 1;
    while (before >= 0 && !(cgb_chance(scores[before].good) < AS_GOOD * split.good))
        before--;
    while (after < all->count && !(cgb_chance(scores[after].good) < AS_GOOD * split.good))
        after++;
    split.as_good[0] = data.values[before >= 0 ? all->n_lower[before] : 0];
    split.as_good[1] = data.values[(after < all->count ? all->n_lower[after] : data.length) - 1];
    if (before < 0 && all->n_lower[0] == 0)
        split.as_good[0] = -INFINITY;
    if (after == all->count && all->n_lower[after - 1] == data.length)
        split.as_good[1] = INFINITY;
    return split;
}

void cgb_allowed_by(const double *within, cgb_histogram data, int64_t *first, int64_t *last)
{
    for (*first = 0; *first < data.length && data.values[*first] <= within[0];)
        ++*first;
    for (*last = data.length; *last > 0 && data.values[*last - 1] >= within[1];)
        --*last;
}

cgb_chosen cgb_best_split(cgb_workspace *work, const cgb_pooled *pool, const double *within,
                          const cgb_related *related)
{
    int64_t first, last;
    int64_t start = 0;
    int64_t stop = pool->data.length;
    cgb_allowed_by(within, pool->data, &first, &last);
    if (first == stop || last == 0 || (stop < 2 && !related)) /* there is nothing to choose */
        return (cgb_chosen){first, 0, 0, {-INFINITY, INFINITY}};

    /* A clear split that the range rules out only parts off a subgroup. So its far side is set
     * aside, and the rest is scored again. */
    void *mark = work->latest;
    cgb_candidates all;
    cgb_pooled part;
    for (;;) {
        part = cgb_part_of_pool(pool, start, stop);
        cgb_score_candidates(work, part.data, first - start, last - start, &all);
        const int best = cgb_best_candidate(&all);
        const int rival = rival_of(&all, best);
        if (rival < 0)
            break;
        *(best > rival ? &start : &stop) = start + all.n_lower[rival];
        cgb_release(work, mark);
    }
    if (related || cgb_has_controls(&part))
        score_in_context(work, &part, related, first - start, last - start, &all);
    cgb_chosen split = cgb_split_at(part.data, &all, cgb_best_candidate(&all));
    split.n_lower += start;
    cgb_release(work, mark);
    return split;
}

int cgb_context_features(cgb_workspace *work, const cgb_problem *problem,
                         const cgb_related *related, float *features, double *below)
{
    const cgb_pooled pool = cgb_as_scored(work, problem);
    cgb_candidates all;
    cgb_score_candidates(work, pool.data, 0, pool.data.length, &all);
    cgb_describe_context(work, &pool, related, &all, features);
    below[0] = -INFINITY;
    for (int k = 0; k <= all.count; k++)
        below[k + 1] = pool.data.values[(k < all.count ? all.n_lower[k] : pool.data.length) - 1];
    return all.count + 2;
}
