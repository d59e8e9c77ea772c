/* A mixture's sums over samples that are known only to lie in a range; fitting/likelihood.h says which sums.
 *
 * Each sum is the integral of the one for a point. Every polynomial there, times the density, is the
 * derivative of another times the density, so a range costs two densities and two tails. */
#ifndef CGB_RANGES_H
#define CGB_RANGES_H

#include "mixture.h"

#define FARTHEST_SCORE 1e60 /* stands for infinity, and has a finite fourth power */
#define LEAST_MASS 1e-300   /* keeps an empty range of no weight from giving NaN */

/* P(Z > z) exp(z^2 / 2) sqrt(2 pi) for z >= 0: by the tail's polynomial, then the asymptotic series. */
CGB_INLINE lanes mills_ratio(lanes z)
{
    const lanes centre = cgb_set(CGB_TAIL_CENTRE);
    const cgb_mask is_far = cgb_lt(cgb_set(40.0), z);
    const lanes inverse = cgb_div(cgb_set(1.0), cgb_select(is_far, z, cgb_add(z, centre)));
    lanes factor = cgb_mul(CGB_POLYNOMIAL(tail, cgb_mul(cgb_sub(z, centre), inverse)), cgb_set(1 / CGB_PEAK_DENSITY));
    if (cgb_bits(is_far)) {
        static const double series[] = {1, -1, 3, -15, 105, -945};
        const lanes small = cgb_max(cgb_set(1e-30), cgb_mul(inverse, inverse)); /* no subnormals */
        factor = cgb_select(is_far, CGB(polynomial)(small, series, 6), factor);
    }
    return cgb_mul(factor, inverse);
}

CGB_INLINE lanes bounded_score(lanes x, lanes mu, lanes inverse)
{
    return cgb_min(cgb_set(FARTHEST_SCORE), cgb_max(cgb_set(-FARTHEST_SCORE), cgb_mul(cgb_sub(x, mu), inverse)));
}

/* Leaves the five integrals of each class, all over one factor for each range: the first three in
 * `terms` and the others in `more`. `total` gets the sum of the first. Returns the weighted sum of
 * the logarithms of the masses. */
CGB_INLINE double masses(const double *lower, const double *upper, const double *w, int count, int K,
                         const double *model, double *terms, double *more, double *total)
{
    const lanes zero = cgb_set(0.0), one = cgb_set(1.0), half = cgb_set(0.5);
    buffer nearest; /* score of any point of the range in any class; its density is that factor */
    lanes sum = zero;
    fill(nearest.at, count, INFINITY);
    fill(total, count, LEAST_MASS);
    for (int c = 0; c < K; c++) {
        const lanes mu = cgb_set(model[K + c]), inverse = cgb_set(1 / model[2 * K + c]);
        FOR_EACH_VECTOR(i, count) {
            const lanes a = bounded_score(load(lower + i), mu, inverse), b = bounded_score(load(upper + i), mu, inverse);
            store(more + 2 * c * BLOCK + i, a);
            store(more + (2 * c + 1) * BLOCK + i, b);
            store(nearest.at + i, cgb_min(load(nearest.at + i), cgb_max(zero, cgb_max(a, cgb_neg(b)))));
        }
    }
    for (int c = 0; c < K; c++) {
        double *own = terms + 3 * c * BLOCK, *rest = more + 2 * c * BLOCK;
        const lanes prior = cgb_set(model[c]), whole = cgb_set(model[c] / CGB_PEAK_DENSITY);
        FOR_EACH_VECTOR(i, count) {
            const lanes near = load(nearest.at + i), ends[2] = {load(rest + i), load(rest + BLOCK + i)};
            lanes at[2][5];
            CGB_UNROLL
            for (int e = 0; e < 2; e++) {
                const lanes z = ends[e], size = cgb_abs(z), excess = cgb_fms(z, z, one);
                const lanes density = cgb_mul(prior, relative_density(cgb_mul(cgb_mul(half, cgb_sub(size, near)), cgb_add(size, near))));
                at[e][0] = cgb_negate_if(cgb_lt(z, zero), cgb_mul(mills_ratio(size), density));
                at[e][1] = density, at[e][2] = cgb_mul(z, density);
                at[e][3] = cgb_mul(excess, density), at[e][4] = cgb_mul(excess, at[e][2]);
            }
            /* Both tails are the small ones, so only a range that holds the mean needs the whole. */
            const cgb_mask holds_mean = cgb_and(cgb_lt(ends[0], zero), cgb_le(zero, ends[1]));
            const lanes mass = cgb_max(zero, cgb_add(cgb_sub(at[0][0], at[1][0]), cgb_select(holds_mean, whole, zero)));
            store(own + i, mass);
            store(own + BLOCK + i, cgb_sub(at[0][1], at[1][1]));
            store(own + 2 * BLOCK + i, cgb_sub(at[0][2], at[1][2]));
            store(rest + i, cgb_sub(at[0][3], at[1][3]));
            store(rest + BLOCK + i, cgb_sub(at[0][4], at[1][4]));
            store(total + i, cgb_add(load(total + i), mass));
        }
    }
    FOR_EACH_VECTOR(i, count) {
        const lanes near = load(nearest.at + i);
        sum = cgb_fma(load(w + i), cgb_fnma(cgb_mul(half, near), near, normal_log(load(total + i))), sum);
    }
    return sum_lanes(sum);
}

/* As class_sums, for one block of integrals. */
CGB_INLINE double scaled_sum(const double *root, const double *scale, int count, double *terms)
{
    lanes sum = cgb_set(0.0);
    FOR_EACH_VECTOR(i, count) {
        const lanes term = cgb_mul(load(terms + i), load(scale + i));
        store(terms + i, term);
        sum = cgb_fma(term, load(root + i), sum);
    }
    return sum_lanes(sum);
}

static void range_sums(cgb_ranges ranges, int K, const double *model, double *terms, double *sums)
{
    buffer lower, upper, w, total;
    double *more = terms + 3 * K * BLOCK;
    for (int64_t at = 0; at < ranges.length; at += BLOCK) {
        const int length = block_length(at, ranges.length), count = whole_vectors(length);
        copy_padded(&lower, ranges.lower + at, length);
        copy_padded(&upper, ranges.upper + at, length);
        copy_padded(&w, ranges.weights + at, length);
        sums[0] += masses(lower.at, upper.at, w.at, count, K, model, terms, more, total.at);
        take_roots(w.at, total.at, count);
        for (int a = 0; a < K; a++) {
            for (int p = 0; p < 5; p++) {
                double *integrals = p < 3 ? terms + (3 * a + p) * BLOCK : more + (2 * a + p - 3) * BLOCK;
                sums[1 + 5 * a + p] += scaled_sum(w.at, total.at, count, integrals);
            }
            for (int b = 0; b <= a; b++)
                pair_sums(terms, count, 3 * K, a, b, sums + 1 + 5 * K);
        }
    }
}

static void mixture_sums(cgb_histogram data, cgb_ranges ranges, int K, const double *model, double *terms, double *sums)
{
    point_sums(data, K, model, terms, sums);
    range_sums(ranges, K, model, terms, sums);
}

#endif
