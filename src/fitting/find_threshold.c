/* The cut of one problem: the scorer picks the split, and Gaussians place the cut if they fit. */
#include "splits.h"

static const double SEPARATED = 0.8; /* the least chance of two classes at which they count as shown */
static const double AS_GOOD = 0.5;   /* of the best cut's confidence; the Gaussians may move the cut among those with more */
static const double TOSS_UP = 0.5;

int cgb_candidate_features(cgb_workspace *work, cgb_histogram data, float *features, int64_t *n_lower)
{
    void *mark = work->latest;
    const cgb_levels levels = cgb_levels_of(work, data);
    int64_t below[CGB_MOST_CANDIDATES];
    const int count = cgb_choose_candidates(work, &levels, below);
    cgb_compute_features(work, &levels, below, count, features);
    for (int k = 0; k < count; k++)
        n_lower[k] = levels.last[below[k]] + 1;
    cgb_release(work, mark);
    return count;
}

static double chance(double log_odds) { return 1 / (1 + exp(-log_odds)); }

/* The stretch around the best candidate that reaches up to the nearest poor ones. */
static void find_as_good(cgb_histogram data, const int64_t *n_lower, const cgb_scores *scores, int count, int best, double *ends)
{
    const double least = AS_GOOD * chance(scores[best].good);
    int before = best - 1, after = best + 1;
    while (before >= 0 && !(chance(scores[before].good) < least))
        before--;
    while (after < count && !(chance(scores[after].good) < least))
        after++;
    ends[0] = data.values[before >= 0 ? n_lower[before] : 0], ends[1] = data.values[(after < count ? n_lower[after] : data.length) - 1];
}

static void place_cut(cgb_workspace *work, const cgb_problem *problem, int64_t n_lower, const double *ends, cgb_split *split)
{
    const double limits[] = {problem->low, problem->high};
    const cgb_scale linear = {CGB_LINEAR, 1};
    const cgb_histogram kept = cgb_without_outliers(problem->data, &n_lower);
    cgb_split_cells cells;
    if (!cgb_cut_cells(work, kept, n_lower, &cells))
        split->classes = cgb_describe(work, kept, n_lower, linear, 0);
    else if (cgb_fit_crossing(work, &cells, ends, limits, &split->classes))
        split->only_describes = 0;
    else
        split->classes = cgb_describe(work, kept, n_lower, split->classes.scale, cells.edges[0] / 2);
}

static void score_and_place(cgb_workspace *work, const cgb_problem *problem, int may_be_counts, cgb_split *split)
{
    const cgb_histogram data = problem->data;
    float *features = cgb_take(work, CGB_N_FEATURES * CGB_MOST_CANDIDATES + CGB_LAYER_BLOCK, sizeof(float));
    double ends[2];
    int64_t n_lower[CGB_MOST_CANDIDATES];
    cgb_scores scores[CGB_MOST_CANDIDATES];
    const int count = cgb_candidate_features(work, data, features, n_lower);
    memset(features + CGB_N_FEATURES * count, 0, CGB_LAYER_BLOCK * sizeof(float));
    cgb_score(work, features, count, scores);
    int best = 0;
    for (int k = 1; k < count; k++)
        best = scores[k].best > scores[best].best ? k : best;

    double two = chance(scores[best].two);
    /* One class of rare counts has only 0 and 1 too, and no shape could tell it from two. */
    if (may_be_counts && problem->are_whole && data.values[data.length - 1] - data.values[0] == 1)
        two = fmin(two, TOSS_UP);
    split->separated = two >= SEPARATED, split->confidence = fmin(two, chance(scores[best].good));
    find_as_good(data, n_lower, scores, count, best, ends);
    place_cut(work, problem, n_lower[best], ends, split);
}

int cgb_find_threshold(cgb_workspace *work, const cgb_problem *problem, int may_be_counts, cgb_split *split)
{
    const cgb_split undecided = {.only_describes = 1, .converged = problem->data.length > 1};
    const double unit = problem->unit, n_samples = cgb_total(problem->data) / unit;
    if (!problem->data.length)
        return CGB_NO_SAMPLES;
    if (isinf(n_samples))
        return CGB_INFINITE_WEIGHT;
    cgb_problem in_samples = *problem;
    in_samples.data.weights = cgb_doubles(work, problem->data.length);
    for (int64_t i = 0; i < problem->data.length; i++)
        in_samples.data.weights[i] = problem->data.weights[i] / unit;
    *split = undecided;
    if (problem->data.length == 1)
        split->classes = cgb_constant(problem->data.values[0], n_samples);
    else
        score_and_place(work, &in_samples, may_be_counts, split);

    cgb_two_classes *classes = &split->classes; /* samples become weights again */
    classes->n[0] *= unit, classes->n[1] *= unit, classes->log_likelihood *= unit;
    for (int i = 0; i < 6 * 6; i++)
        classes->information[i] *= unit;
    split->counts = problem->are_whole && classes->scale.kind != CGB_LINEAR;
    return CGB_VALID;
}
