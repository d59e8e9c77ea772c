/* The moments of each class of labelled samples, in one pass. */
#ifndef CGB_MOMENTS_H
#define CGB_MOMENTS_H

#include <float.h>
#include <stdlib.h>

#include "transform.h"

/* The mean is kept relative to the last sample, so a large offset costs no digits. The step is the
 * smallest difference but 0 between successive samples, which shows how the data are quantised. */
enum { LAST, WEIGHT, MEAN, SQUARES, STEP, N_MOMENTS };

typedef struct {
    lanes of[N_MOMENTS];
} moments;

CGB_INLINE moments no_moments(void)
{
    moments none = {{cgb_set(0.0), cgb_set(0.0), cgb_set(0.0), cgb_set(0.0), cgb_infinity}};
    return none;
}

/* The update of Chan, Golub and LeVeque. */
CGB_INLINE moments merge(moments a, moments b)
{
    const lanes zero = cgb_set(0.0);
    moments m;
    m.of[LAST] = cgb_select(cgb_lt(zero, b.of[WEIGHT]), b.of[LAST], a.of[LAST]);
    m.of[WEIGHT] = cgb_add(a.of[WEIGHT], b.of[WEIGHT]);
    lanes jump = cgb_sub(m.of[LAST], a.of[LAST]), gap = cgb_add(jump, cgb_sub(b.of[MEAN], a.of[MEAN]));
    lanes pull = cgb_mul(gap, cgb_div(a.of[WEIGHT], cgb_max(cgb_set(DBL_MIN), m.of[WEIGHT])));
    m.of[MEAN] = cgb_sub(b.of[MEAN], pull);
    m.of[SQUARES] = cgb_fma(cgb_mul(pull, gap), b.of[WEIGHT], cgb_add(a.of[SQUARES], b.of[SQUARES]));
    cgb_mask moved = cgb_lt(zero, cgb_min(a.of[WEIGHT], cgb_abs(jump)));
    m.of[STEP] = cgb_min(cgb_select(moved, cgb_abs(jump), cgb_infinity), cgb_min(a.of[STEP], b.of[STEP]));
    return m;
}

CGB_INLINE moments with_sample(moments a, lanes x, lanes weight)
{
    moments sample = no_moments();
    cgb_mask counts = cgb_and(cgb_lt(cgb_abs(x), cgb_infinity), cgb_lt(cgb_set(0.0), weight));
    sample.of[LAST] = x, sample.of[WEIGHT] = cgb_select(counts, weight, cgb_set(0.0));
    return merge(a, sample);
}

/* The same for moments that lie in memory, `stride` doubles apart. */
CGB_INLINE moments load_moments(const double *from, int64_t stride)
{
    moments m;
    for (int p = 0; p < N_MOMENTS; p++)
        m.of[p] = load(from + p * stride);
    return m;
}

CGB_INLINE void store_moments(double *to, int64_t stride, moments m)
{
    for (int p = 0; p < N_MOMENTS; p++)
        store(to + p * stride, m.of[p]);
}

CGB_INLINE const double *read_weights(const cgb_labelled *data, int64_t start, int count, buffer *spare, const buffer *ones)
{
    return data->weights.values.data ? read_block(&data->weights, start, count, spare) : ones->at;
}

CGB_INLINE int64_t part_start(const cgb_labelled *data, int64_t problem, int64_t part)
{
    const int64_t n_samples = data->offsets[problem + 1] - data->offsets[problem], start = (n_samples / data->n_parts + 1) * part;
    return start < n_samples ? start : n_samples;
}

/* After the moments of the samples within the limits come the weight at or beyond each limit, and
 * the weighted sum of the log slopes, which a sample outside the scale's domain makes NaN. */
enum { BELOW, ABOVE, LOG_SLOPE, N_TALLIES };

CGB_INLINE int n_fields(const cgb_labelled *data) { return N_MOMENTS + (data->low ? N_TALLIES : 0); }

typedef struct {
    buffer x, terms[N_TALLIES];
    int limited, scaled; /* whether the first two terms can be other than 0, and whether the last can */
} observed;

/* For `count` problems from `first` on. */
CGB_INLINE void prepare_to_observe(const cgb_labelled *data, int64_t first, int count, observed *seen)
{
    seen->limited = 0, seen->scaled = data->low && data->scale.kind != CGB_LINEAR;
    for (int i = 0; data->low && i < count; i++)
        seen->limited |= data->low[first + i] >= -DBL_MAX || data->high[first + i] <= DBL_MAX;
}

/* A constant `kind` leaves a loop without branches on it. */
CGB_INLINE void move_to_scale(int kind, double cofactor, const double *x, int count, observed *seen)
{
    FOR_EACH_VECTOR(i, count) {
        const lanes value = load(x + i);
        prefetch(x + i, BLOCK);
        const cgb_mask finite = cgb_lt(cgb_abs(value), cgb_infinity);
        lanes log_slope;
        const lanes t = transformed(kind, cofactor, cgb_select(finite, value, cgb_set(0.5)), &log_slope);
        store(seen->x.at + i, cgb_select(finite, t, value));
        store(seen->terms[LOG_SLOPE].at + i, cgb_select(finite, log_slope, cgb_set(0.0)));
    }
}

/* The samples on their scale, or NaN where censored, and what each adds to the tallies for a weight
 * of 1. The limits are those of one problem or, if `across`, of one for each sample. */
NOT_INLINE const double *observe(const cgb_labelled *data, int64_t problem, int across, const double *x, int count, observed *seen)
{
    const lanes zero = cgb_set(0.0), one = cgb_set(1.0);
    const double *lows = data->low + problem, *highs = data->high + problem, cofactor = data->scale.cofactor;
    if (seen->limited) {
        FOR_EACH_VECTOR(i, count) {
            const lanes low = across ? load(lows + i) : cgb_set(*lows), high = across ? load(highs + i) : cgb_set(*highs);
            const lanes value = load(x + i);
            prefetch(x + i, BLOCK);
            store(seen->x.at + i, cgb_select(cgb_and(cgb_lt(low, value), cgb_lt(value, high)), value, cgb_set((double)NAN)));
            store(seen->terms[BELOW].at + i, cgb_select(cgb_and(cgb_le(value, low), cgb_lt(cgb_neg(cgb_infinity), low)), one, zero));
            store(seen->terms[ABOVE].at + i, cgb_select(cgb_and(cgb_le(high, value), cgb_lt(high, cgb_infinity)), one, zero));
        }
        x = seen->x.at;
    }
    switch (data->scale.kind) {
    case CGB_LOG: move_to_scale(CGB_LOG, cofactor, x, count, seen); break;
    case CGB_LOG1P: move_to_scale(CGB_LOG1P, cofactor, x, count, seen); break;
    case CGB_SQRT: move_to_scale(CGB_SQRT, cofactor, x, count, seen); break;
    case CGB_LOGIT: move_to_scale(CGB_LOGIT, cofactor, x, count, seen); break;
    case CGB_ASINH: move_to_scale(CGB_ASINH, cofactor, x, count, seen); break;
    default: return x;
    }
    return seen->x.at;
}

/* Adds one vector of samples to tallies that lie `stride` doubles apart. */
CGB_INLINE void tally(double *to, int64_t stride, const observed *seen, intptr_t i, lanes weight)
{
    const cgb_mask counts = cgb_lt(cgb_set(0.0), weight);
    for (int p = 0; p < N_TALLIES; p++) {
        if (!(p == LOG_SLOPE ? seen->scaled : seen->limited))
            continue;
        const lanes sum = load(to + p * stride);
        store(to + p * stride, cgb_select(counts, cgb_fma(weight, load(seen->terms[p].at + i), sum), sum));
    }
}

typedef char tile_is_a_block[(int)CGB_MOMENTS_TILE == (int)BLOCK ? 1 : -1];

/* A lane is a problem. x and the weights are numbered sample by sample, all problems share the
 * codes, and the last axis of the result is padded to a multiple of 8. */
static void moments_across_problems(const cgb_labelled *data, int64_t item)
{
    const int64_t part = item % data->n_parts, first = item / data->n_parts * BLOCK, stop = part_start(data, 0, part + 1);
    const int64_t stride = (data->n_problems + 7) / 8 * 8;
    const int width = block_length(first, data->n_problems), fields = n_fields(data);
    double *result = data->moments + part * data->n_classes * fields * stride + first;
    buffer spare[3], ones;
    observed seen;
    fill(ones.at, BLOCK, 1);
    prepare_to_observe(data, first, width, &seen);
    for (int c = 0; c < data->n_classes; c++) {
        FOR_EACH_VECTOR(i, width) store_moments(result + c * fields * stride + i, stride, no_moments());
        for (int p = N_MOMENTS; p < fields; p++)
            fill(result + (c * fields + p) * stride, width, 0);
    }
    for (int64_t at = part_start(data, 0, part); at < stop; at += BLOCK) {
        const int count = block_length(at, stop);
        const double *codes = read_block(&data->codes, at, count, &spare[0]);
        for (int s = 0; s < count; s++) {
            if (!(codes[s] >= 0 && codes[s] < data->n_classes))
                continue;
            const int64_t start = (at + s) * data->n_problems + first;
            const double *x = read_block(&data->x, start, width, &spare[1]);
            const double *w = read_weights(data, start, width, &spare[2], &ones);
            double *state = result + (int)codes[s] * fields * stride;
            if (data->low) {
                x = observe(data, first, 1, x, width, &seen);
                FOR_EACH_VECTOR(i, width) tally(state + N_MOMENTS * stride + i, stride, &seen, i, load(w + i));
            }
            FOR_EACH_VECTOR(i, width) {
                prefetch(x + i, BLOCK);
                store_moments(state + i, stride, with_sample(load_moments(state + i, stride), load(x + i), load(w + i)));
            }
        }
    }
}

/* A lane is every CGB_WIDTH-th sample. All three operands are numbered problem by problem. */
static int moments_along_samples(const cgb_labelled *data, int64_t item)
{
    const int64_t part = item % data->n_parts, problem = item / data->n_parts, stop = part_start(data, problem, part + 1);
    const int64_t stride = (data->n_problems + 7) / 8 * 8;
    const int K = data->n_classes, fields = n_fields(data), size = fields * CGB_WIDTH;
    double *states = calloc((size_t)(K + 1), size * sizeof(double) + 1);
    buffer spare[3], ones;
    observed seen;
    if (!states)
        return 1;
    char *present = (char *)(states + (K + 1) * size);
    fill(ones.at, BLOCK, 1);
    prepare_to_observe(data, problem, 1, &seen);
    for (int c = 0; c <= K; c++)
        store_moments(states + c * size, CGB_WIDTH, no_moments());
    for (int64_t at = part_start(data, problem, part); at < stop; at += BLOCK) {
        const int64_t start = data->offsets[problem] + at;
        const int count = block_length(at, stop);
        const double *codes = read_block(&data->codes, start, count, &spare[0]);
        const double *x = read_block(&data->x, start, count, &spare[1]);
        const double *w = read_weights(data, start, count, &spare[2], &ones);
        if (data->low)
            x = observe(data, problem, 0, x, count, &seen);
        memset(present, K <= 4, (size_t)K + 1); /* each class costs a pass, so of many, skip the absent */
        for (int i = 0; K > 4 && i < count; i++)
            if (codes[i] >= 0 && codes[i] < K)
                present[(int)codes[i]] = 1;
        for (int c = 0; data->low && c < K; c++) {
            double sums[N_TALLIES * CGB_WIDTH], *kept = states + c * size + N_MOMENTS * CGB_WIDTH;
            if (!present[c])
                continue;
            memcpy(sums, kept, sizeof sums); /* a copy that the compiler can hold in registers */
            FOR_EACH_VECTOR(i, count) tally(sums, CGB_WIDTH, &seen, i, cgb_select(cgb_eq(load(codes + i), cgb_set(c)), load(w + i), cgb_set(0.0)));
            memcpy(kept, sums, sizeof sums);
        }
        for (int c = 0; c < K; c += 2) { /* two at a time, as each update waits for the one before */
            if (!present[c] && !present[c + 1])
                continue;
            moments m = load_moments(states + c * size, CGB_WIDTH), next = load_moments(states + (c + 1) * size, CGB_WIDTH);
            FOR_EACH_VECTOR(i, count) {
                const lanes code = load(codes + i), zero = cgb_set(0.0);
                prefetch(x + i, BLOCK);
                m = with_sample(m, load(x + i), cgb_select(cgb_eq(code, cgb_set(c)), load(w + i), zero));
                next = with_sample(next, load(x + i), cgb_select(cgb_eq(code, cgb_set(c + 1)), load(w + i), zero));
            }
            store_moments(states + c * size, CGB_WIDTH, m);
            store_moments(states + (c + 1) * size, CGB_WIDTH, next);
        }
    }
    for (int c = 0; c < K; c++) {
        moments all = no_moments(), lane;
        for (int i = 0; i < CGB_WIDTH; i++) {
            for (int p = 0; p < N_MOMENTS; p++)
                lane.of[p] = cgb_set(states[c * size + p * CGB_WIDTH + i]);
            all = merge(all, lane);
        }
        for (int p = 0; p < fields; p++)
            data->moments[((part * K + c) * fields + p) * stride + problem] =
                p < N_MOMENTS ? first_lane(all.of[p]) : sum_lanes(load(states + c * size + p * CGB_WIDTH));
    }
    free(states);
    return 0;
}

static void merge_moments(double *to, const double *from, int n_fields, int64_t padded)
{
    for (int64_t i = 0; i < padded; i += CGB_WIDTH)
        store_moments(to + i, padded, merge(load_moments(to + i, padded), load_moments(from + i, padded)));
    for (int64_t i = N_MOMENTS * padded; i < n_fields * padded; i++) /* the tallies add up */
        to[i] += from[i];
}

#endif
