/* Where a cut may go: a problem's levels, three axes to lay them on, and about a hundred gaps. Nothing
 * here depends on the unit or the offset of the values. */
#include "splits.h"

static const double FARTHEST = 1e30;       /* in distances between the quartiles; beyond it, all values are alike */
static const double JITTER = 1e-4;         /* of the central span: the most that noise spreads one level */
static const double JITTER_IN_GAPS = 0.05; /* and the same as a share of the gap on either side */
static const double CENTRAL = 0.01;        /* the share at each end that has no say in that span */
static const double TAIL = 0.005, TAIL_SAMPLES = 2.5, MOST_TAIL = 0.1; /* an axis's tail: a share, or a few samples */
static const double TAIL_ROOM = 0.3;                  /* that each tail may take, beside a body of length 1 */
static const double GAP_ROOM = 0.5, GAP_GROWTH = 0.1; /* of the other gaps together, and what a wider one adds by logs */
static const double ANCHOR = 0.02, KNEE = 0.1, PAST_KNEE = 0.04; /* shares of the samples; see curves */
static const double LEAST_COFACTOR = 1e-5;            /* on the linear axis */
static const double MARK_OFFSET = 0.4472135954999579; /* irrational, so that no mark falls on a value of a grid */
static const double NS_FOR_LOGS = 6;                  /* of each level */
enum { AXIS_MARKS = 24, MARKS = CGB_MOST_CANDIDATES - 2, RANK_MARKS = MARKS - 1 - CGB_N_AXES * AXIS_MARKS };

typedef struct {
    int64_t first, last;
} stretch;

/* The number of the level that this quantile lies in. */
static int64_t holding(const cgb_levels *levels, double share)
{
    int64_t level;
    cgb_find_holding(levels->up_to, levels->length, &share, 1, &level);
    return level;
}

/* The levels between the tails, which are at least two. */
static stretch body_of(const cgb_levels *levels, double tail)
{
    stretch body = {holding(levels, tail), holding(levels, 1 - tail)};
    if (body.first == body.last)
        body.first -= body.first > 0, body.last += body.last < levels->length - 1;
    return body;
}

/* The sum of all but the two widest, which may lie beside fill values. `widest` gets the next. */
static double ordinary_gaps(const double *places, stretch body, double *widest)
{
    double top[3] = {0, 0, 0}, sum = 0, other_sum = 0; /* in turns, so that no addition waits for the one before */
    for (int64_t i = body.first; i < body.last; i++) {
        double gap = places[i + 1] - places[i];
        if (gap > top[2]) {
            const double displaced = top[2];
            top[2] = cgb_lesser(gap, top[1]), top[1] = cgb_clip(gap, top[1], top[0]), top[0] = cgb_greater(gap, top[0]);
            gap = displaced;
        }
        const double next = other_sum;
        other_sum = sum + gap, sum = next;
    }
    *widest = body.last - body.first > 2 ? top[2] : body.last - body.first > 1 ? top[1] : top[0];
    return sum + other_sum + *widest;
}

/* ---- Levels ---- */

static cgb_levels without_unit(cgb_workspace *work, cgb_histogram data)
{
    const int64_t n = data.length;
    const double *x = data.values, factor = isinf(x[n - 1] - x[0]) ? 0.5 : 1;
    const double centre = factor * x[n / 2], spread = factor * x[n - 1 - n / 4] - factor * x[n / 4];
    cgb_levels levels = {n, cgb_doubles(work, n), cgb_doubles(work, n), cgb_doubles(work, n), cgb_take(work, n, sizeof(int64_t)), {NULL}, 0};
    double total = 0;
    for (int64_t i = 0; i < n; i++)
        levels.up_to[i] = total += data.weights[i];
    for (int64_t i = 0; i < n; i++)
        levels.places[i] = cgb_clip((factor * x[i] - centre) / spread, -FARTHEST, FARTHEST), levels.up_to[i] /= total;
    levels.n_samples = cgb_greater(total, 2); /* there are two values, whatever they weigh */
    return levels;
}

static void merge_jitter(cgb_levels *levels, double widest)
{
    const int64_t n = levels->length;
    double *places = levels->places, previous = -INFINITY, passed = 0;
    levels->length = 0;
    for (int64_t first = 0, last; first < n; first = last + 1) {
        const double reach = places[first] + cgb_lesser(widest, JITTER_IN_GAPS * (places[first] - previous));
        last = first;
        for (int64_t i = first + 1; i < n && places[i] <= reach; i++)
            if (i == n - 1 || places[i] - places[first] <= JITTER_IN_GAPS * (places[i + 1] - places[i]))
                last = i;
        const int64_t at = levels->length++;
        places[at] = previous = places[last], levels->last[at] = last;
        levels->shares[at] = levels->up_to[last] - passed, levels->up_to[at] = passed = levels->up_to[last];
    }
}

/* ---- Axes ---- */

/* To run from 0 to 1, with wide gaps and the tails shrunk, so that far samples squeeze no others. */
static void compress(double *axis, int64_t n, stretch body)
{
    const double start = axis[body.first], stop = axis[body.last];
    double widest, length = 0, previous = start;
    double origin = start, at_origin = 0; /* the level after the latest wide gap */
    const double span = ordinary_gaps(axis, body, &widest), room = fmax(fmax(GAP_ROOM * span, widest), 1 / FARTHEST);
    for (int64_t i = body.first; i <= body.last; i++) {
        const double gap = axis[i] - previous;
        if (gap > room)
            origin = axis[i], at_origin = length + room * (1 + GAP_GROWTH * log(gap / room));
        previous = axis[i], axis[i] = length = at_origin + (axis[i] - origin);
    }
    const double reach = fmax(TAIL_ROOM * length, 1 / FARTHEST);
    for (int64_t i = 0; i < body.first; i++)
        axis[i] = -reach * ((start - axis[i]) / (start - axis[i] + reach));
    for (int64_t i = body.last + 1; i < n; i++)
        axis[i] = length + reach * ((axis[i] - stop) / (axis[i] - stop + reach));
    const double low = axis[0], factor = 1 / fmax(axis[n - 1] - low, 1 / FARTHEST);
    for (int64_t i = 0; i < n; i++)
        axis[i] = (axis[i] - low) * factor;
}

/* The two axes that are straight from an anchor to a knee, which both lie near one end, and like logs beyond. */
typedef struct {
    const cgb_levels *levels;
    stretch body;
    int64_t anchors[2], knees[2];
} curves;

static void lay_on_curve(cgb_workspace *work, void *shared, int64_t end)
{
    const curves *both = shared;
    const int64_t n = both->levels->length;
    const double *linear = both->levels->axes[0], origin = linear[both->anchors[end]];
    const cgb_scale scale = {CGB_ASINH, fmax(fabs(linear[both->knees[end]] - origin), LEAST_COFACTOR)};
    double *axis = both->levels->axes[1 + end];
    for (int64_t i = 0; i < n; i++)
        axis[i] = linear[i] - origin;
    work->transform(scale, axis, NULL, n);
    compress(axis, n, both->body);
}

static void lay_on_axes(cgb_workspace *work, cgb_levels *levels)
{
    const double *up_to = levels->up_to;
    const int64_t top = levels->length - 1, low = holding(levels, ANCHOR), high = holding(levels, 1 - ANCHOR);
    curves both = {levels, body_of(levels, cgb_clip(TAIL_SAMPLES / levels->n_samples, TAIL, MOST_TAIL)), {low, high}, {0, 0}};
    levels->axes[0] = cgb_copy(work, levels->places, levels->length);
    compress(levels->axes[0], levels->length, both.body);

    int64_t passed = holding(levels, KNEE), knee = holding(levels, up_to[passed] + PAST_KNEE * (1 - up_to[passed]));
    both.knees[0] = knee > low ? knee : low + (low < top);
    passed = holding(levels, 1 - KNEE), knee = holding(levels, (up_to[passed] - levels->shares[passed]) * (1 - PAST_KNEE));
    both.knees[1] = knee < high ? knee : high - (high > 0);

    levels->axes[1] = cgb_doubles(work, levels->length), levels->axes[2] = cgb_doubles(work, levels->length);
    cgb_for_each(work, lay_on_curve, &both, 2, NS_FOR_LOGS * (double)levels->length);
}

cgb_levels cgb_levels_of(cgb_workspace *work, cgb_histogram data)
{
    cgb_levels levels = without_unit(work, data);
    double unused;
    const double central_span = ordinary_gaps(levels.places, body_of(&levels, CENTRAL), &unused);
    merge_jitter(&levels, JITTER * central_span);
    lay_on_axes(work, &levels);
    return levels;
}

/* ---- Candidates ---- */

/* The gap that is widest for the samples that it parts. Beside a rare class, the marks could step over it. */
static int64_t widest_gap(const cgb_levels *levels)
{
    int64_t widest = 0;
    double most = 0;
    for (int64_t i = 0; i < levels->length - 1; i++) {
        const double size = (levels->places[i + 1] - levels->places[i]) * levels->up_to[i] * (1 - levels->up_to[i]);
        if (size > most)
            most = size, widest = i;
    }
    return widest;
}

/* They lie at steps of rank, which get finer towards both ends, at even steps of each axis, and in the widest gap. */
int cgb_choose_candidates(cgb_workspace *work, const cgb_levels *levels, const int64_t *wanted, int n_wanted, int64_t *below)
{
    const int64_t n_gaps = levels->length - 1;
    double marks[CGB_MOST_CANDIDATES];
    for (int i = 0; i < RANK_MARKS; i++) {
        const double odds = RANK_MARKS / (i + MARK_OFFSET) - 1;
        marks[i] = 1 / (1 + odds * odds * sqrt(odds));
    }
    cgb_find_holding(levels->up_to, n_gaps, marks, RANK_MARKS, below);
    for (int i = 0; i < AXIS_MARKS; i++)
        marks[i] = (i + MARK_OFFSET) / AXIS_MARKS;
    for (int a = 0; a < CGB_N_AXES; a++)
        cgb_count_below(levels->axes[a] + 1, n_gaps - 1, marks, AXIS_MARKS, below + RANK_MARKS + a * AXIS_MARKS);
    below[MARKS - 1] = widest_gap(levels);
    memcpy(below + MARKS, wanted, (size_t)n_wanted * sizeof *below);

    char *is_chosen = cgb_zeros(work, n_gaps, 1);
    int count = 0;
    for (int k = 0; k < MARKS + n_wanted; k++)
        is_chosen[below[k]] = 1;
    for (const char *at = is_chosen; (at = memchr(at, 1, (size_t)(is_chosen + n_gaps - at))); at++)
        below[count++] = at - is_chosen;
    return count;
}
