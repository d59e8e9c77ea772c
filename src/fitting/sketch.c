/* From samples in any order to their histogram, which cells.c pools if it is long. */
#include <math.h>

#include "cells.h"
#include "fitting.h"

enum {
    PILOT = 1 << 13, LEAST_FOR_PILOT = 4 * PILOT, /* samples */
    CLUSTER = 8, /* of the pilot's samples in a row, which cost no more to fetch than one */
    BLOCK = CGB_GRID_BLOCK, RUN = 16 * BLOCK,
};
static const double GOLDEN = 0.6180339887498949; /* its multiples fall in step with no period of the data */
static const double EXACT_INTEGERS = 9007199254740992.0;

/* ---- Reading samples ---- */

static int is_whole(double value) { return fabs(value) >= EXACT_INTEGERS || value == (double)(int64_t)value; }

/* By the carry out of the exponent, which compilers vectorise. */
static int are_finite(const double *values, int count)
{
    const uint64_t exponent = (uint64_t)0x7ff << 52, one = (uint64_t)1 << 52;
    uint64_t carries = 0, bits;
    for (int i = 0; i < count; i++)
        memcpy(&bits, values + i, sizeof bits), carries |= (bits & exponent) + one;
    return !(carries >> 63);
}

int64_t cgb_source_length(cgb_source source)
{
    const int64_t n = source.stop - source.start, round = RUN * source.n_parts, rest = n % round - RUN * source.part;
    return n / round * RUN + (rest < 0 ? 0 : rest < RUN ? rest : RUN);
}

/* Reads those that count among samples of one run, from number `at` of the part. Returns how many.
 * `weights` is NULL if the source has none. */
static int read_samples(cgb_source source, int64_t at, int count, double *values, double *weights, cgb_facts *facts)
{
    const int64_t start = source.start + (at / RUN * source.n_parts + source.part) * RUN + at % RUN;
    int kept = 0;
    cgb_gather(source.x, start, count, values, sizeof(double));
    if (weights)
        cgb_gather(source.weights, start, count, weights, sizeof(double));
    for (int i = 0; weights && i < count; i++)
        values[i] = weights[i] > 0 ? values[i] : NAN;
    for (int i = 0; (source.low > -INFINITY || source.high < INFINITY) && i < count; i++) {
        values[i] = values[i] < source.low ? source.low : values[i];
        values[i] = values[i] > source.high ? source.high : values[i];
    }
    if (are_finite(values, count)) /* most blocks have nothing to move */
        kept = count;
    for (int i = kept; i < count; i++) {
        values[kept] = values[i];
        if (weights)
            weights[kept] = weights[i];
        kept += fabs(values[i]) < INFINITY;
    }
    for (int i = 0; facts->are_whole && i < kept; i++)
        facts->are_whole = is_whole(values[i]) || values[i] == source.low || values[i] == source.high;
    return kept;
}

static int block_count(int64_t at, int64_t n) { return n - at < BLOCK ? (int)(n - at) : BLOCK; }

double cgb_least_step(cgb_histogram data)
{
    double step = INFINITY;
    for (int64_t i = 1; i < data.length; i++)
        step = data.values[i] - data.values[i - 1] < step ? data.values[i] - data.values[i - 1] : step;
    return step;
}

/* Into `data`, which has room for all the samples. */
static cgb_histogram sorted_samples(cgb_workspace *work, cgb_source source, cgb_histogram data, cgb_facts *facts)
{
    data.length = 0;
    for (int64_t at = 0, n = cgb_source_length(source); at < n; at += BLOCK)
        data.length += read_samples(source, at, block_count(at, n), data.values + data.length, source.weights ? data.weights + data.length : NULL, facts);
    cgb_sort_and_condense(work, &data, source.weights != NULL);
    facts->step = cgb_least_step(data);
    return data;
}

/* ---- Pooling without a sort ----
 *
 * The cells are planned on a scattered subsample, the pilot, and filled in one pass. The few samples
 * that fall into the gaps between cells are kept as they are. */

static cgb_histogram draw_pilot(cgb_workspace *work, cgb_source source)
{
    cgb_histogram pilot = cgb_empty_histogram(work, PILOT);
    cgb_facts unused = {0, 0, 0};
    const double stride = (double)(cgb_source_length(source) / CLUSTER - 1) / (PILOT / CLUSTER);
    double jitter = 0;
    for (int i = 0; i < PILOT / CLUSTER; i++) {
        jitter += jitter + GOLDEN < 1 ? GOLDEN : GOLDEN - 1;
        pilot.length += read_samples(source, (int64_t)((i + jitter) * stride) * CLUSTER, CLUSTER, pilot.values + pilot.length, NULL, &unused);
    }
    cgb_sort_and_condense(work, &pilot, 0);
    return pilot;
}

static cgb_histogram pooled_samples(cgb_workspace *work, cgb_source source, cgb_scale scale, int64_t size, cgb_facts *facts)
{
    const cgb_histogram pilot = draw_pilot(work, source);
    const cgb_grid grid = cgb_grid_of(work, pilot, cgb_plan_cells(work, pilot, scale, size));
    const int64_t n = cgb_source_length(source);
    int64_t n_in_gaps = 0, room = PILOT;
    double values[BLOCK], *in_gaps = cgb_doubles(work, room);
    for (int64_t at = 0; at < n; at += BLOCK) {
        const int count = read_samples(source, at, block_count(at, n), values, NULL, facts);
        if (n_in_gaps + count > room)
            in_gaps = memcpy(cgb_doubles(work, room *= 4), in_gaps, (size_t)n_in_gaps * sizeof(double));
        n_in_gaps += cgb_fill_cells(&grid, values, count, in_gaps + n_in_gaps);
    }

    cgb_histogram data = cgb_empty_histogram(work, n_in_gaps + 2 * grid.count);
    for (int64_t i = 0; i < n_in_gaps; i++)
        cgb_append(&data, in_gaps[i], 1);
    cgb_append_cells(&data, &grid);
    cgb_sort_and_condense(work, &data, 1);
    facts->is_pooled = pilot.length > size;
    facts->step = cgb_least_step(facts->is_pooled ? pilot : data);
    return data;
}

int64_t cgb_sketch(cgb_workspace *work, cgb_source source, cgb_scale scale, int64_t size, cgb_histogram result, cgb_facts *facts)
{
    const int64_t n = cgb_source_length(source);
    const cgb_facts of_nothing = {INFINITY, 1, 0};
    *facts = of_nothing;
    if (!size)
        return sorted_samples(work, source, result, facts).length;
    /* A pilot would miss the one sample that has most of the weight. */
    cgb_histogram data = !source.weights && n >= LEAST_FOR_PILOT && size < PILOT
                             ? pooled_samples(work, source, scale, size, facts)
                             : sorted_samples(work, source, cgb_empty_histogram(work, n), facts);
    if (data.length > CGB_POOLED_ROOM * size) /* pooling again costs time and digits, so it waits */
        data = cgb_pool(work, data, scale, size), facts->is_pooled = 1;
    result.length = 0;
    for (int64_t i = 0; i < data.length; i++)
        cgb_append(&result, data.values[i], data.weights[i]);
    return result.length;
}
