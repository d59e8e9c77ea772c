#include "ranking.h"

#include <float.h>

enum { BLOCK = 512 };                       /* samples */
enum { SPACING = 128, SHORT_SPACING = 16 }; /* gaps between two marks, as powers of two */
static const double NS_TO_READ = 3;

/* ---- Reading samples ---- */

typedef struct {
    double x[BLOCK], weights[BLOCK], classes[BLOCK];
    int count;
} block;

/* A sample that is left out gets the class -1, and the others 1 if they are positive. */
static void read_block(cgb_workspace *work, cgb_two_samples source, int64_t at, block *to)
{
    const int count = to->count = source.stop - at < BLOCK ? (int)(source.stop - at) : BLOCK;
    const double positive = source.positive;
    cgb_gather(source.x, at, count, to->x, sizeof(double));
    cgb_gather(source.codes, at, count, to->classes, sizeof(double));
    for (int i = 0; i < count; i++) {
        const double own = to->classes[i] == positive ? 1 : 0;
        to->classes[i] = ((to->classes[i] >= 0) & (to->x[i] == to->x[i])) ? own : -1;
        to->x[i] = cgb_clip(to->x[i], -DBL_MAX, DBL_MAX);
    }
    if (source.weights) {
        cgb_gather(source.weights, at, count, to->weights, sizeof(double));
        for (int i = 0; i < count; i++)
            to->classes[i] = to->weights[i] > 0 ? to->classes[i] : -1;
    }
    cgb_spend(work, NS_TO_READ * count);
}

/* The negatives fill one array from its start and the positives from its end, so that neither
 * needs counting first. There is room for the infinities around each. */
static void deal_samples(cgb_workspace *work, cgb_two_samples source, cgb_ranking *r)
{
    const int64_t room = source.stop - source.start + 4;
    double *values = cgb_doubles(work, room);
    double *weights = source.weights ? cgb_doubles(work, room) : NULL;
    int64_t low = 1;
    int64_t high = room - 2;
    block some;
    for (int64_t at = source.start; at < source.stop; at += BLOCK) {
        read_block(work, source, at, &some);
        for (int i = 0; i < some.count; i++) { /* both places are written, to spare a branch */
            const int own = (int)some.classes[i];
            values[low] = values[high] = some.x[i];
            if (weights)
                weights[low] = weights[high] = some.weights[i];
            low += own == 0;
            high -= own == 1;
        }
    }
    r->of[0].samples = (cgb_histogram){values + 1, weights ? weights + 1 : NULL, low - 1};
    r->of[1].samples =
        (cgb_histogram){values + high + 1, weights ? weights + high + 1 : NULL, room - 2 - high};
    for (int c = 0; c < 2; c++)
        cgb_sort(work, r->of[c].samples.values, r->of[c].samples.weights, r->of[c].samples.length);
}

/* The number of values that narrow integers can have, or else 0. */
static int64_t possible_levels(const cgb_array *x)
{
    return x->kind != 'f' && x->itemsize <= 2 ? (int64_t)1 << (8 * x->itemsize) : 0;
}

/* Those need no sort, and no copy, which would be several times their size. */
static void tally_samples(cgb_workspace *work, cgb_two_samples source, cgb_ranking *r)
{
    const int64_t n_levels = possible_levels(&source.x->values);
    const double least = source.x->values.kind == 'i' ? -(double)n_levels / 2 : 0;
    double *counts = cgb_zeros(work, 2 * n_levels, sizeof(double));
    block some;
    for (int64_t at = source.start; at < source.stop; at += BLOCK) {
        read_block(work, source, at, &some);
        for (int i = 0; i < some.count; i++)
            if (some.classes[i] >= 0)
                counts[(int)(some.classes[i] * (double)n_levels + some.x[i] - least)] +=
                    source.weights ? some.weights[i] : 1;
    }
    for (int c = 0; c < 2; c++, counts += n_levels) {
        cgb_histogram *own = &r->of[c].samples;
        *own = (cgb_histogram){cgb_doubles(work, n_levels + 2) + 1, counts, 0};
        for (int64_t i = 0; i < n_levels; i++)
            if (counts[i])
                cgb_append(own, least + (double)i, counts[i]);
    }
}

cgb_ranking cgb_rank(cgb_workspace *work, cgb_two_samples source)
{
    const int64_t n_levels = possible_levels(&source.x->values);
    cgb_ranking r = {.n_levels = 0};
    (n_levels && source.stop - source.start > n_levels ? tally_samples : deal_samples)(work, source,
                                                                                       &r);
    for (cgb_ranked_class *own = r.of; own < r.of + 2; own++) {
        own->samples.values[-1] = -INFINITY;
        own->samples.values[own->samples.length] = INFINITY;
        /* In the order of the gaps, so that all of it lies below the last. */
        own->total = own->samples.weights ? 0 : (double)own->samples.length;
        for (int64_t i = 0; own->samples.weights && i < own->samples.length; i++)
            own->total += own->samples.weights[i];
        own->n = own->total;
    }
    return r;
}

/* ---- Gaps ---- */

/* The lowest that a cut can reach: a sample of -infinity lies above none. */
static cgb_gap first_gap(cgb_workspace *work, const cgb_ranking *r)
{
    cgb_gap gap = {0, {0, 0}, {0, 0}};
    if (cgb_top_of(r, gap) == -DBL_MAX)
        cgb_next_gap(work, r, &gap);
    return gap;
}

cgb_gap cgb_gap_at(const cgb_ranking *r, double cut)
{
    cgb_gap gap = {0, {0, 0}, {0, 0}};
    for (int c = 0; c < 2; c++)
        cgb_pass(r->of[c].samples, cgb_clip(cut, -DBL_MAX, DBL_MAX), gap.at + c, gap.below + c);
    return gap;
}

double cgb_cut_from(double low, double high, double share)
{
    if (isinf(low) || isinf(high)) /* beyond all samples */
        return isinf(low) ? low : high;
    if (high == DBL_MAX) /* no finite cut is midway to an infinite sample */
        return low == -DBL_MAX ? 0 : low;
    const double cut = low == -DBL_MAX ? high : low * (1 - share) + high * share;
    return cut < high ? cgb_greater(cut, low) : nextafter(high, low);
}

void cgb_swap_classes(cgb_ranking *r)
{
    *r = (cgb_ranking){{r->of[1], r->of[0]}, r->n_levels, r->marks, r->n_marks};
    for (cgb_gap *gap = r->marks; gap < r->marks + r->n_marks; gap++)
        *gap = (cgb_gap){gap->number, {gap->at[1], gap->at[0]}, {gap->below[1], gap->below[0]}};
}

/* ---- The area under the ROC curve ---- */

cgb_counted_auc cgb_count_auc(cgb_workspace *work, cgb_ranking *r)
{
    /* Powers of two keep whole counts exact, so that an area of a half is never rounded. */
    double scales[2];
    for (int c = 0; c < 2; c++)
        scales[c] = ldexp(1, -ilogb(r->of[c].total));
    /* Over each class: the weight of the other that lies below a sample, and its square. */
    double sums[2] = {0, 0};
    double squares[2] = {0, 0};
    const int64_t length = r->of[0].samples.length + r->of[1].samples.length;
    const int64_t spacing = length > SPACING * SPACING ? SPACING : SHORT_SPACING;
    cgb_gap *const marks = cgb_take(work, length / spacing + 2, sizeof *marks);
    int64_t n_marks = 1;
    cgb_gap gap = {0, {0, 0}, {0, 0}};
    for (cgb_gap before = gap; cgb_next_gap(work, r, &gap); before = gap) {
        if (!(gap.number & (spacing - 1)))
            marks[n_marks++] = gap;
        for (int c = 0; c < 2; c++) {
            const double weight = (gap.below[c] - before.below[c]) * scales[c];
            const double beaten = (before.below[!c] / 2 + gap.below[!c] / 2) * scales[!c];
            sums[c] += weight * beaten;
            squares[c] += weight * beaten * beaten;
        }
    }
    marks[0] = first_gap(work, r);
    marks[n_marks++] = gap;
    *r = (cgb_ranking){{r->of[0], r->of[1]}, gap.number, marks, n_marks};

    const double pairs = sums[0] + sums[1];
    cgb_counted_auc found = {{sums[1] / pairs, sums[0] / pairs}, 0};
    for (int c = 0; c < 2; c++) {
        const double mean = sums[c] / pairs;
        const double spread = squares[c] / pairs / (r->of[!c].total * scales[!c]) - mean * mean;
        found.variance += fmax(spread, 0) / fmax(r->of[c].n - 1, r->of[c].n / 2);
    }
    return found;
}
