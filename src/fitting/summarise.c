/* The plan of a sketch: when samples are counted, sorted or pooled in parts. It goes by their
 * number and type alone, so threads cannot change a result. */
#include <math.h>

#include "fitting.h"

enum {
    PART = 1 << 19,  /* samples that one thread pools at a time */
    LEAST_PARTS = 2, /* of a long problem, so that even the shortest has work for a second thread */
    PARTS_AT_ONCE = 8,
    BYTE_LEVELS = 256,
};
static const double NS_TO_POOL = 10; /* for each sample */

static int64_t smaller(int64_t a, int64_t b) { return a < b ? a : b; }

static int may_be_counted(cgb_source source)
{
    return !source.weights && source.x->values.kind != 'f';
}

/* The most distinct values that stay as they are when they are not counted, or 0 for any number. */
static int64_t size_for(cgb_source source, cgb_plan plan)
{
    const int is_long = source.stop - source.start > CGB_LONG_PROBLEM;
    return plan.pooling == CGB_POOL_ALWAYS || (plan.pooling == CGB_POOL_IF_LONG && is_long)
               ? plan.size
               : 0;
}

int64_t cgb_room_to_summarise(cgb_source source, cgb_plan plan)
{
    const int64_t n = source.stop - source.start;
    const int64_t size = size_for(source, plan);
    const int64_t room = size ? smaller(n, CGB_POOLED_ROOM * size) : n;
    if (!may_be_counted(source))
        return room;
    const int itemsize = source.x->values.itemsize;
    const int64_t n_levels = smaller(n, itemsize == 1 ? BYTE_LEVELS : CGB_LONG_PROBLEM);
    return itemsize <= 2 || n_levels > room ? n_levels : room;
}

/* The sketch of weighted values in any order. */
static void sketch_points(cgb_workspace *work, cgb_histogram points, const double *limits,
                          cgb_scale scale, int64_t size, cgb_summarised *result)
{
    cgb_operand values;
    cgb_operand weights;
    cgb_operand_init(&values, points.values, sizeof(double), points.length, 1);
    cgb_operand_init(&weights, points.weights, sizeof(double), points.length, 1);
    const cgb_source source = {&values, &weights, 0, points.length, 0, 1, limits[0], limits[1]};
    result->data.length = cgb_sketch(work, source, scale, size, result->data, &result->facts);
}

void cgb_merge(cgb_workspace *work, const cgb_summarised *parts, int64_t n_parts,
               const double *limits, cgb_plan plan, cgb_summarised *result)
{
    cgb_facts facts = {INFINITY, 1, 0};
    int64_t length = 0;
    for (const cgb_summarised *part = parts; part < parts + n_parts; part++) {
        length += part->data.length;
        facts.step = fmin(facts.step, part->facts.step);
        facts.are_whole &= part->facts.are_whole;
        facts.is_pooled |= part->facts.is_pooled;
    }
    cgb_histogram points = cgb_empty_histogram(work, length);
    for (const cgb_summarised *part = parts; part < parts + n_parts; part++)
        for (int64_t i = 0; i < part->data.length; i++)
            cgb_append(&points, part->data.values[i], part->data.weights[i]);
    sketch_points(work, points, limits, plan.scale, plan.size, result);
    if (facts.is_pooled) /* such points are no samples, so only the parts know the facts */
        result->facts = facts;
}

/* ---- Long problems ---- */

typedef struct {
    cgb_source first; /* of the round's parts */
    cgb_plan plan;
    cgb_summarised *parts;
} round_of_parts;

static void pool_part(cgb_workspace *work, void *shared, int64_t item)
{
    const round_of_parts *own = shared;
    cgb_summarised *part = own->parts + item;
    cgb_source source = own->first;
    source.part += item;
    part->data.length =
        cgb_sketch(work, source, own->plan.scale, own->plan.size, part->data, &part->facts);
}

/* Each round pools a few parts, and merges their sketches with that of the rounds before. */
static void pool_in_parts(cgb_workspace *work, cgb_source source, cgb_plan plan,
                          cgb_summarised *result)
{
    const double limits[] = {source.low, source.high};
    const int64_t n = source.stop - source.start;
    source.n_parts = n > LEAST_PARTS * PART ? (n + PART - 1) / PART : LEAST_PARTS;
    const int64_t longest = cgb_source_length(source);
    const int64_t per_round = smaller(source.n_parts, PARTS_AT_ONCE * PART / (n / source.n_parts));
    cgb_summarised *sketches = cgb_take(work, 1 + per_round, sizeof *sketches);
    for (int64_t i = 1; i <= per_round; i++)
        sketches[i].data = cgb_empty_histogram(work, smaller(longest, CGB_POOLED_ROOM * plan.size));
    result->data.length = 0;
    result->facts = (cgb_facts){INFINITY, 1, 0};
    for (void *const mark = work->latest; source.part < source.n_parts; source.part += per_round) {
        const int64_t count = smaller(per_round, source.n_parts - source.part);
        round_of_parts own = {source, plan, sketches + 1};
        cgb_for_each(work, pool_part, &own, count, NS_TO_POOL * (double)longest);
        sketches[0] = *result;
        cgb_merge(work, sketches, 1 + count, limits, plan, result);
        cgb_release(work, mark);
    }
}

void cgb_summarise(cgb_workspace *work, cgb_source source, cgb_plan plan, cgb_summarised *result)
{
    const double limits[] = {source.low, source.high};
    const int64_t size = size_for(source, plan);
    if (may_be_counted(source)) {
        cgb_count_levels(work, source, &result->data);
        const cgb_histogram levels = result->data;
        const int64_t most = plan.pooling == CGB_POOL_ALWAYS ? size : 0;
        if (levels.length) {
            result->facts = (cgb_facts){cgb_least_step(levels), 1, 0};
            if (levels.values[0] < source.low || levels.values[levels.length - 1] > source.high ||
                (most && levels.length > most))
                sketch_points(work, cgb_copy_histogram(work, levels), limits, plan.scale, most,
                              result);
            return;
        }
    }
    if (size && source.stop - source.start > CGB_LONG_PROBLEM)
        pool_in_parts(work, source, plan, result);
    else
        result->data.length =
            cgb_sketch(work, source, plan.scale, size, result->data, &result->facts);
}
