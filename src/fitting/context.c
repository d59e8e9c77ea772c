/* What the second scorer knows of each cut: what the first made of it, and what controls and
 * related specimens say. Its table of weights was trained on exactly these, in this order.
 *
 * Most are logarithms, which are taken last and all at once. What is not known is 1 until then. */
#include "context.h"

static const double MOST_LOG_ODDS = 20;
static const double SLIGHT_SHARE = 0.002; /* smaller ones are all alike */
static const double SLIGHT_SHIFT = 0.1;   /* of a share within a side */
static const double LEAST_RATIO = 1e-3;   /* of two lengths, and the inverse of the greatest */
static const double MOST_SPECIMENS = 48;  /* more count as so many */
enum { N_OF_GROUP = 12, N_OF_RELATED = 28 };

typedef struct {
    int64_t n_lower;
    int64_t quantiles[2][CGB_N_SIDE_QUANTILES]; /* the values that hold those of the samples */
} cut;

/* Samples that are of one kind. */
typedef struct {
    const double *below; /* their share below each cut of the problem's values, from none to all */
    double size;
} group;

typedef struct {
    float *next;
    int count;
} column;

static void put(column *to, double feature)
{
    *to->next = (float)feature;
    to->next += to->count;
}

static double odds(double share, double slight)
{
    return (fabs(share) + slight) / (fabs(1 - share) + slight);
}

/* Its logarithm is like z near 0, and like the logarithm of its size far from it. */
static double signed_size(double z) { return z > 0 ? 1 + z : 1 / (1 - z); }

static group group_of(cgb_workspace *work, const double *weights, int64_t length)
{
    double *below = cgb_doubles(work, length + 1);
    double total = below[0] = 0;
    for (int64_t i = 0; i < length; i++)
        below[i + 1] = total += weights[i];
    for (int64_t i = 1; total > 0 && i <= length; i++)
        below[i] /= total;
    return (group){below, fmin(total, CGB_MOST_SAMPLES)};
}

/* ---- Reading the curves of related specimens ---- */

typedef struct {
    int step; /* from this place of the grid to the next */
    double fraction;
} position;

/* The search begins at a step that does not lie beyond the place. */
static position locate(const cgb_related *related, double place, int step)
{
    const double *grid = related->places;
    while (step < related->length - 2 && grid[step + 1] <= place)
        step++;
    const double fraction = (place - grid[step]) / (grid[step + 1] - grid[step]);
    return (position){step, cgb_clip(fraction, 0, 1)};
}

static double read_at(const double *curve, position at)
{
    return curve[at.step] + at.fraction * (curve[at.step + 1] - curve[at.step]);
}

static double most_between(const double *curve, const position *ends)
{
    double most = cgb_greater(read_at(curve, ends[0]), read_at(curve, ends[1]));
    for (int g = ends[0].step + 1; g <= ends[1].step; g++)
        most = cgb_greater(curve[g], most);
    return most;
}

static void read_groups(cgb_workspace *work, cgb_histogram data, const cgb_related *related,
                        group *groups)
{
    double *below = cgb_doubles(work, CGB_N_GROUPS * (data.length + 1));
    position at = {0, 0};
    for (int64_t n_lower = 0; n_lower <= data.length; n_lower++) {
        at = locate(related, cgb_half_of_cut(data, n_lower), at.step);
        for (int g = 0; g < CGB_N_GROUPS; g++)
            below[g * (data.length + 1) + n_lower] = read_at(related->curves[g], at);
    }
    for (int g = 0; g < CGB_N_GROUPS; g++)
        groups[g] =
            (group){below + g * (data.length + 1), fmin(related->sizes[g], CGB_MOST_SAMPLES)};
}

/* ---- The features of one cut ---- */

static void find_quantiles(group samples, int64_t length, cut *cuts, int count)
{
    double marks[CGB_MOST_CUTS];
    int64_t found[CGB_MOST_CUTS];
    for (int side = 0; side < 2; side++)
        for (int q = 0; q < CGB_N_SIDE_QUANTILES; q++) {
            for (int k = 0; k < count; k++) {
                const double below = samples.below[cuts[k].n_lower];
                marks[k] = side * below + cgb_side_quantile(q) * fabs(side - below);
            }
            cgb_find_holding(samples.below + 1, length, marks, count, found);
            for (int k = 0; k < count; k++)
                cuts[k].quantiles[side][q] = found[k];
        }
}

/* Where the cut and its sides lie within a group, and how the samples differ from that. */
static void compare(column *to, const cut *c, group samples, group other)
{
    if (!(other.size > 0)) {
        for (int i = 0; i < N_OF_GROUP; i++)
            put(to, 1);
        return;
    }
    const double own = samples.below[c->n_lower];
    const double theirs = other.below[c->n_lower];
    const double slight = 0.5 / (other.size + 1) + SLIGHT_SHARE;
    put(to, other.size + 1);
    put(to, odds(theirs, slight));
    for (int side = 0; side < 2; side++) {
        const int64_t median = c->quantiles[side][1];
        put(to, odds((other.below[median] + other.below[median + 1]) / 2, slight));
        const double own_side = fabs(side - own);
        const double their_side = fabs(side - theirs);
        for (int q = 0; q < CGB_N_SIDE_QUANTILES; q++) {
            const int64_t n = c->quantiles[side][q] + 1;
            const double share = fabs(side - samples.below[n]) / (own_side + CGB_LEAST_SHARE);
            const double shift = fabs(side - other.below[n]) - their_side * share;
            const double size = shift / (their_side + slight) / SLIGHT_SHIFT;
            put(to, signed_size(own_side > CGB_LEAST_SHARE ? size : 0));
        }
    }
    /* If the group is one of the classes, this is proportional to the cut's Matthews correlation.
     */
    const double excess = theirs - own;
    put(to, signed_size(excess / sqrt(fabs(own * (1 - own)) + SLIGHT_SHARE) / SLIGHT_SHIFT));
    /* And this is the score of the test that their shares are the same. */
    const double sizes = samples.size + other.size;
    const double both = (own * samples.size + theirs * other.size) / sizes;
    const double precision = samples.size * other.size / sizes;
    put(to, signed_size(excess * sqrt(precision / (fabs(both * (1 - both)) + CGB_LEAST_SHARE))));
}

static double in_distances(const cgb_related *related, double length)
{
    const double ratio = length ? length / related->typical[CGB_DISTANCE] : 0;
    return cgb_clip(ratio, -1 / LEAST_RATIO, 1 / LEAST_RATIO);
}

static void put_length(column *to, const cgb_related *related, double length)
{
    put(to, fabs(in_distances(related, length)) + LEAST_RATIO);
}

static void put_offset(column *to, const cgb_related *related, double place, int measure)
{
    put(to, signed_size(in_distances(related, place - related->typical[measure]) / SLIGHT_SHIFT));
}

/* `ends` are those of the cut's gap. */
static void relate(column *to, const cut *c, cgb_histogram data, const cgb_related *related,
                   const position *ends)
{
    for (int curve = CGB_CUTS; curve <= CGB_POOLED_CUT; curve++)
        for (int end = 0; end < 2; end++)
            put(to, odds(read_at(related->curves[curve], ends[end]), SLIGHT_SHARE));
    for (int curve = CGB_POOLED_GOOD; curve < CGB_N_CURVES; curve++)
        put(to, odds(cgb_lesser(most_between(related->curves[curve], ends), 1), SLIGHT_SHARE));
    const double most = related->facts[CGB_MOST_CONTRAST] + CGB_LEAST_SHARE;
    put(to, odds(most_between(related->curves[CGB_CONTRAST], ends) / most, SLIGHT_SHARE));
    for (int fact = 0; fact < CGB_N_FACTS; fact++)
        put(to, odds(related->facts[fact], SLIGHT_SHARE));
    put(to, cgb_lesser(related->count, MOST_SPECIMENS));

    double medians[2];
    for (int side = 0; side < 2; side++) {
        const int64_t *at = c->quantiles[side];
        medians[side] = data.values[at[1]] / 2;
        put_offset(to, related, medians[side], CGB_MEDIAN + side);
        put_length(to, related, data.values[at[2]] / 2 - data.values[at[0]] / 2);
        put_length(to, related, related->typical[CGB_SPREAD + side]);
        put_length(to, related, related->scatter[CGB_MEDIAN + side]);
    }
    put_length(to, related, medians[1] - medians[0]);
    put_length(to, related, related->scatter[CGB_DISTANCE]);
    put_length(to, related, related->scatter[CGB_CUT]);
    put_offset(to, related, cgb_half_of_cut(data, c->n_lower), CGB_CUT);
    put_offset(to, related, related->typical[CGB_MEDIAN], CGB_CUT);
}

static double bounded(double log_odds) { return cgb_clip(log_odds, -MOST_LOG_ODDS, MOST_LOG_ODDS); }

/* The cuts beyond all the values are no candidates of the first scorer. */
static void put_scores(column *to, const cgb_candidates *alone, int k, cgb_scores best)
{
    const int is_candidate = 0 <= k && k < alone->count;
    const cgb_scores none = {-INFINITY, best.two, -INFINITY};
    const cgb_scores own = is_candidate ? alone->scores[k] : none;
    for (int u = 0; u < CGB_LAYER_WIDTH; u++)
        put(to, is_candidate ? alone->units[k * CGB_LAYER_WIDTH + u] : 0);
    put(to, bounded(own.best - best.best));
    put(to, bounded(own.two));
    put(to, bounded(own.good));
    put(to, bounded(best.good));
    put(to, k < 0);
    put(to, k == alone->count);
}

void cgb_describe_context(cgb_workspace *work, const cgb_pooled *pool, const cgb_related *related,
                          const cgb_candidates *alone, float *features)
{
    enum { N_OF_SCORES = CGB_LAYER_WIDTH + 6, N_OF_SIZES = 3, N_GROUPS = 2 + CGB_N_GROUPS };
    _Static_assert(CGB_N_CONTEXT_FEATURES ==
                       N_OF_SCORES + N_OF_SIZES + N_GROUPS * N_OF_GROUP + N_OF_RELATED,
                   "a feature is not counted");
    void *mark = work->latest;
    const cgb_histogram data = pool->data;
    const int count = alone->count + 2;
    const group samples = group_of(work, pool->samples, data.length);
    group groups[N_GROUPS] = {{0}};
    for (int c = 0; c < 2; c++)
        if (pool->controls[c])
            groups[c] = group_of(work, pool->controls[c], data.length);
    if (related)
        read_groups(work, data, related, groups + 2);

    cut cuts[CGB_MOST_CUTS];
    for (int k = 0; k < count; k++)
        cuts[k].n_lower = k == 0 ? 0 : k == count - 1 ? data.length : alone->n_lower[k - 1];
    find_quantiles(samples, data.length, cuts, count);

    const cgb_scores none = {0, -INFINITY, -INFINITY};
    const cgb_scores best = alone->count ? alone->scores[cgb_best_candidate(alone)] : none;
    position ends[2] = {{0, 0}, {0, 0}};
    for (int k = 0; k < count; k++) {
        const int64_t n_lower = cuts[k].n_lower;
        column to = {features + k, count};
        put_scores(&to, alone, k - 1, best);
        put(&to, samples.size + 1);
        for (int side = 0; side < 2; side++)
            put(&to, fabs(side - samples.below[n_lower]) * samples.size + 0.5);
        for (int g = 0; g < N_GROUPS; g++)
            compare(&to, cuts + k, samples, groups[g]);
        if (related) {
            ends[0] = locate(related, k ? data.values[n_lower - 1] / 2 : -INFINITY, ends[0].step);
            ends[1] =
                locate(related, k < count - 1 ? data.values[n_lower] / 2 : INFINITY, ends[0].step);
            relate(&to, cuts + k, data, related, ends);
        }
        for (int i = 0; !related && i < N_OF_RELATED; i++)
            put(&to, 1);
    }
    work->logarithms(features + N_OF_SCORES * count,
                     (CGB_N_CONTEXT_FEATURES - N_OF_SCORES) * count);
    cgb_release(work, mark);
}
