/* The second pass over labelled samples, which counts their scores as fitting/scores.h asks. */
#ifndef CGB_KERNEL_SCORES_H
#define CGB_KERNEL_SCORES_H

#include "moments.h"

enum { TALLY = sizeof(cgb_tally) / sizeof(double), UNUSED = TALLY - 1 };

/* Samples of one problem, or one sample of each of several. */
typedef struct {
    const double *x, *weights;
    const double *means, *scales; /* of each one's class; the second has its bins in a unit */
    const double *firsts;         /* where each one's tally begins, in doubles; negative for none */
    int count;
} scored;

static void add_far(cgb_tally *tally, double bins, double weight)
{
    const double score = bins / CGB_BINS_IN_SIGMA;
    const double square = weight * score * score;
    tally->bins[score > 0 ? CGB_SCORE_BINS - 1 : 0] += weight;
    tally->far[0] += square;
    tally->far[1] += square * score;
    tally->far[2] += square * score * score;
}

/* All that is missing, censored or far goes to an unused place, so the usual sample has no branch.
 */
NOT_INLINE void add_scores(scored own, const observed *seen, double *tallies)
{
    const lanes zero = cgb_set(0.0);
    const lanes inner = cgb_set(CGB_SCORE_BINS / 2.0 - 1);
    buffer places;
    int indices[BLOCK];
    FOR_EACH_VECTOR(i, own.count)
    {
        prefetch(own.x + i, BLOCK);
        const lanes first = load(own.firsts + i);
        const lanes bins =
            cgb_mul(cgb_sub(load(own.x + i), load(own.means + i)), load(own.scales + i));
        const cgb_mask counts = cgb_and(cgb_lt(zero, load(own.weights + i)), cgb_le(zero, first));
        const cgb_mask is_inner = cgb_lt(cgb_abs(bins), inner);
        const lanes place = cgb_add(cgb_add(bins, cgb_set(CGB_SCORE_BINS / 2.0)), first);
        store(places.at + i, cgb_select(cgb_and(counts, is_inner), place, cgb_set(UNUSED)));
        for (uint32_t rest = (uint32_t)(cgb_bits(counts) & ~cgb_bits(is_inner)); rest;
             rest &= rest - 1) {
            const intptr_t at = i + lowest_bit(rest);
            if (at >= own.count)
                break;
            cgb_tally *tally = (cgb_tally *)(tallies + (int)own.firsts[at]);
            const double far = (own.x[at] - own.means[at]) * own.scales[at];
            if (isfinite(far))
                add_far(tally, far, own.weights[at]);
            for (int end = 0; seen->limited && end < 2; end++)
                if (seen->terms[BELOW + end].at[at])
                    tally->beyond[end] += own.weights[at];
        }
    }
    for (int i = 0; i < own.count; i++)
        indices[i] = (int)places.at[i];
    for (int i = 0; i < own.count; i++)
        tallies[indices[i]] += own.weights[i];
}

/* As moments_across_problems lays them out. Returns whether memory ran out. */
static int scores_across_problems(const cgb_scoring *job, int64_t item)
{
    const cgb_labelled *data = job->samples;
    const int K = data->n_classes;
    const int64_t part = item % data->n_parts;
    const int64_t first = item / data->n_parts * BLOCK;
    const int64_t stop = part_start(data, 0, part + 1);
    const int width = block_length(first, data->n_problems);
    const int row = whole_vectors(width);
    double *means = calloc((size_t)(2 * K * row), sizeof(double)); /* with a row for each class */
    if (!means)
        return 1;
    double *scales = means + K * row;
    cgb_tally *tallies = job->tallies + (part * data->n_problems + first) * K;
    buffer spare[3];
    buffer ones;
    buffer firsts;
    observed seen;
    fill(ones.at, BLOCK, 1);
    fill(firsts.at, BLOCK, -1);
    prepare_to_observe(data, first, width, &seen);
    for (int i = 0; i < width; i++) {
        firsts.at[i] = i * K * TALLY;
        for (int c = 0; c < K; c++) {
            means[c * row + i] = job->mu[(first + i) * K + c];
            scales[c * row + i] = CGB_BINS_IN_SIGMA / job->sigma[(first + i) * K + c];
        }
    }
    for (int64_t at = part_start(data, 0, part); at < stop; at += BLOCK) {
        const int count = block_length(at, stop);
        const double *codes = read_block(&data->codes, at, count, &spare[0]);
        for (int s = 0; s < count; s++) {
            if (!(codes[s] >= 0 && codes[s] < K))
                continue;
            const int c = (int)codes[s];
            const int64_t start = (at + s) * data->n_problems + first;
            const double *x = read_block(&data->x, start, width, &spare[1]);
            const scored own = {data->low ? observe(data, first, 1, x, width, &seen) : x,
                                read_weights(data, start, width, &spare[2], &ones),
                                means + c * row,
                                scales + c * row,
                                firsts.at,
                                width};
            add_scores(own, &seen, (double *)(tallies + c));
        }
    }
    free(means);
    return 0;
}

/* The means, scales and firsts of a `scored`. Two classes need no table. */
CGB_INLINE void look_up(const double *codes, int count, int K, const double *mu,
                        const double *sigma, buffer *found)
{
    const lanes scales[] = {cgb_set(CGB_BINS_IN_SIGMA / sigma[0]),
                            cgb_set(CGB_BINS_IN_SIGMA / sigma[1])};
    FOR_EACH_VECTOR(i, count)
    {
        const lanes code = load(codes + i);
        const cgb_mask is_first = cgb_lt(code, cgb_set(1.0));
        store(found[0].at + i, cgb_select(is_first, cgb_set(mu[0]), cgb_set(mu[1])));
        store(found[1].at + i, cgb_select(is_first, scales[0], scales[1]));
        store(found[2].at + i,
              cgb_select(cgb_lt(code, cgb_set(K)), cgb_mul(code, cgb_set(TALLY)), cgb_set(-1.0)));
    }
    for (int i = 0; K > 2 && i < count; i++) {
        const int c = codes[i] >= 0 && codes[i] < K ? (int)codes[i] : 0;
        found[0].at[i] = mu[c];
        found[1].at[i] = CGB_BINS_IN_SIGMA / sigma[c];
    }
}

/* As moments_along_samples lays them out. */
static void scores_along_samples(const cgb_scoring *job, int64_t item)
{
    const cgb_labelled *data = job->samples;
    const int K = data->n_classes;
    const int64_t part = item % data->n_parts;
    const int64_t problem = item / data->n_parts;
    const int64_t stop = part_start(data, problem, part + 1);
    buffer spare[3];
    buffer ones;
    buffer found[3];
    observed seen;
    fill(ones.at, BLOCK, 1);
    prepare_to_observe(data, problem, 1, &seen);
    for (int64_t at = part_start(data, problem, part); at < stop; at += BLOCK) {
        const int64_t start = data->offsets[problem] + at;
        const int count = block_length(at, stop);
        const double *x = read_block(&data->x, start, count, &spare[1]);
        look_up(read_block(&data->codes, start, count, &spare[0]), count, K, job->mu + problem * K,
                job->sigma + problem * K, found);
        const scored own = {data->low ? observe(data, problem, 0, x, count, &seen) : x,
                            read_weights(data, start, count, &spare[2], &ones),
                            found[0].at,
                            found[1].at,
                            found[2].at,
                            count};
        add_scores(own, &seen, (double *)(job->tallies + (part * data->n_problems + problem) * K));
    }
}

#endif
