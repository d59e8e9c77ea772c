/* One pass of a mixture over its points; fitting/likelihood.h says what it sums. */
#ifndef CGB_MIXTURE_H
#define CGB_MIXTURE_H

#include "transform.h"

typedef char scratch_holds_five_blocks[CGB_MIXTURE_SCRATCH == 5 * BLOCK ? 1 : -1];

/* exp(-deficit). Shares below e^-300 count for nothing, and their squares would be slow subnormals. */
CGB_INLINE lanes relative_density(lanes deficit)
{
    return CGB(exp_negative)(cgb_select(cgb_lt(cgb_set(300.0), deficit), cgb_infinity, deficit));
}

/* Leaves each class's scores and relative densities in its second and first block of `terms`, and
 * the sum of the latter in `total`. Returns the weighted sum of the log-densities. */
CGB_INLINE double densities(const double *x, const double *w, int count, int K, const double *model, double *terms, double *total)
{
    buffer top;
    lanes sum = cgb_set(0.0);
    fill(top.at, count, -INFINITY);
    fill(total, count, 0);
    for (int c = 0; c < K; c++) {
        double *density = terms + 3 * c * BLOCK, *score = density + BLOCK;
        const lanes mu = cgb_set(model[K + c]), inverse = cgb_set(1 / model[2 * K + c]);
        const lanes peak = cgb_set(log(model[c] / model[2 * K + c]));
        FOR_EACH_VECTOR(i, count) {
            lanes z = cgb_mul(cgb_sub(load(x + i), mu), inverse), log_density = cgb_fnma(cgb_mul(z, cgb_set(0.5)), z, peak);
            store(score + i, z);
            store(density + i, log_density);
            store(top.at + i, cgb_max(load(top.at + i), log_density));
        }
    }
    for (int c = 0; c < K; c++) {
        double *density = terms + 3 * c * BLOCK;
        FOR_EACH_VECTOR(i, count) {
            lanes relative = relative_density(cgb_sub(load(top.at + i), load(density + i)));
            store(density + i, relative);
            store(total + i, cgb_add(load(total + i), relative));
        }
    }
    FOR_EACH_VECTOR(i, count) sum = cgb_fma(load(w + i), cgb_add(load(top.at + i), normal_log(load(total + i))), sum);
    return sum_lanes(sum);
}

/* Adds one class's five sums, and leaves its three terms, times the root of the weight. */
CGB_INLINE void class_sums(const double *root, const double *scale, int count, double *terms, double *sums)
{
    lanes s[5] = {cgb_set(0.0), cgb_set(0.0), cgb_set(0.0), cgb_set(0.0), cgb_set(0.0)};
    FOR_EACH_VECTOR(i, count) {
        lanes z = load(terms + BLOCK + i), square = cgb_mul(z, z), excess = cgb_sub(square, cgb_set(1.0));
        lanes term = cgb_mul(load(terms + i), load(scale + i)), share = cgb_mul(term, load(root + i));
        store(terms + i, term);
        store(terms + BLOCK + i, cgb_mul(term, z));
        store(terms + 2 * BLOCK + i, cgb_mul(term, excess));
        s[0] = cgb_add(s[0], share);
        s[1] = cgb_fma(share, z, s[1]);
        s[2] = cgb_fma(share, excess, s[2]);
        s[3] = cgb_fma(cgb_mul(share, z), cgb_sub(square, cgb_set(3.0)), s[3]);
        s[4] = cgb_fma(share, cgb_fma(square, cgb_sub(square, cgb_set(4.0)), cgb_set(1.0)), s[4]);
    }
    for (int p = 0; p < 5; p++)
        sums[p] += sum_lanes(s[p]);
}

/* Adds the products of the terms of classes a and b, on both sides of the diagonal. */
CGB_INLINE void pair_sums(const double *terms, int count, int size, int a, int b, double *products)
{
    lanes s[9];
    for (int p = 0; p < 9; p++)
        s[p] = cgb_set(0.0);
    FOR_EACH_VECTOR(i, count) {
        CGB_UNROLL
        for (int p = 0; p < 9; p++)
            s[p] = cgb_fma(load(terms + (3 * a + p / 3) * BLOCK + i), load(terms + (3 * b + p % 3) * BLOCK + i), s[p]);
    }
    for (int p = 0; p < 9; p++) {
        const int row = 3 * a + p / 3, column = 3 * b + p % 3;
        products[row * size + column] += sum_lanes(s[p]);
        if (a != b)
            products[column * size + row] = products[row * size + column];
    }
}

/* Turns the weights into their roots, and the totals into those roots over the totals. */
CGB_INLINE void take_roots(double *w, double *total, int count)
{
    FOR_EACH_VECTOR(i, count) {
        store(w + i, cgb_sqrt(load(w + i)));
        store(total + i, cgb_div(load(w + i), load(total + i)));
    }
}

static void point_sums(cgb_histogram data, int K, const double *model, double *terms, double *sums)
{
    buffer x, w, total;
    for (int64_t at = 0; at < data.length; at += BLOCK) {
        const int length = block_length(at, data.length), count = whole_vectors(length);
        copy_padded(&x, data.values + at, length);
        copy_padded(&w, data.weights + at, length);
        sums[0] += densities(x.at, w.at, count, K, model, terms, total.at);
        take_roots(w.at, total.at, count);
        for (int a = 0; a < K; a++) {
            class_sums(w.at, total.at, count, terms + 3 * a * BLOCK, sums + 1 + 5 * a);
            for (int b = 0; b <= a; b++)
                pair_sums(terms, count, 3 * K, a, b, sums + 1 + 5 * K);
        }
    }
}

#endif
