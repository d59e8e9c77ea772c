/* Samples moved to the scale on which the classes are Gaussian. cgbthresh/_math/transforms.py has
 * the same scales, in the same order. */
#ifndef CGB_TRANSFORM_H
#define CGB_TRANSFORM_H

#include "block.h"

/* Of any finite number; NaN unless it is positive. */
CGB_INLINE lanes any_log(lanes a)
{
    const double shift = 128, power = 340282366920938463463374607431768211456.0; /* 2^shift */
    const cgb_mask is_small = cgb_lt(a, cgb_set(1e-290)), is_large = cgb_lt(cgb_set(1e290), a);
    if (!cgb_bits(cgb_or(is_small, is_large)))
        return normal_log(a);
    const lanes factor = cgb_select(is_small, cgb_set(power), cgb_select(is_large, cgb_set(1 / power), cgb_set(1.0)));
    const lanes excess = cgb_select(is_small, cgb_set(shift * CGB_LN2), cgb_select(is_large, cgb_set(-shift * CGB_LN2), cgb_set(0.0)));
    return cgb_nan_if(cgb_le(a, cgb_set(0.0)), cgb_sub(normal_log(cgb_mul(a, factor)), excess));
}

/* ln(1 + a), with what rounding the sum lost put back. */
CGB_INLINE lanes log_of_one_plus(lanes a)
{
    const lanes one = cgb_set(1.0), sum = cgb_add(one, a);
    return cgb_add(any_log(sum), cgb_div(cgb_sub(a, cgb_sub(sum, one)), sum));
}

/* With y = |x| / cofactor and h = hypot(1, y), asinh y is ln(1 + y + y^2 / (1 + h)). Returns what is added to 1. */
CGB_INLINE lanes reduce_asinh(double cofactor, lanes x, lanes *h)
{
    const double lift = cofactor < 0x1p-1022 ? 0x1p100 : 1; /* the inverse of a subnormal overflows */
    const lanes one = cgb_set(1.0), lifted = cgb_mul(cgb_abs(x), cgb_set(lift));
    const lanes y = cgb_min(cgb_set(1e307), cgb_mul(lifted, cgb_set(1 / (cofactor * lift))));
    *h = cgb_select(cgb_lt(cgb_set(1e9), y), y, cgb_sqrt(cgb_fma(y, y, one))); /* from 1e9 on, it is y */
    return cgb_fma(y, cgb_div(y, cgb_add(one, *h)), y);
}

CGB_INLINE lanes finish_asinh(lanes x, lanes reduced) { return cgb_negate_if(cgb_lt(x, cgb_set(0.0)), log_of_one_plus(reduced)); }

/* Returns finite x on the scale, and leaves the logarithm of the scale's slope there. Both are NaN
 * outside the domain. The root's slope at 0 counts as 1. */
CGB_INLINE lanes transformed(int kind, double cofactor, lanes x, lanes *log_slope)
{
    const lanes zero = cgb_set(0.0), one = cgb_set(1.0);
    lanes t = x;
    *log_slope = zero;
    if (kind == CGB_LOG || kind == CGB_LOG1P) {
        t = kind == CGB_LOG ? any_log(x) : log_of_one_plus(x);
        *log_slope = cgb_neg(t);
    } else if (kind == CGB_SQRT) {
        t = cgb_sqrt(x);
        *log_slope = cgb_neg(normal_log(cgb_select(cgb_eq(t, zero), one, cgb_add(t, t))));
    } else if (kind == CGB_LOGIT) {
        const lanes of_x = any_log(x), of_rest = any_log(cgb_sub(one, x));
        t = cgb_sub(of_x, of_rest), *log_slope = cgb_neg(cgb_add(of_x, of_rest));
    } else if (kind == CGB_ASINH) {
        lanes h;
        t = finish_asinh(x, reduce_asinh(cofactor, x, &h));
        *log_slope = cgb_neg(any_log(cgb_mul(h, cgb_set(cofactor))));
    }
    return t;
}

static void transform(cgb_scale scale, double *values, double *log_slopes, int64_t length)
{
    buffer x, spare;
    for (int64_t at = 0; at < length; at += BLOCK) {
        const int count = block_length(at, length);
        lanes other;
        copy_padded(&x, values + at, count);
        if (scale.kind == CGB_ASINH && !log_slopes) { /* the scorer's; in one pass, its vectors would not overlap */
            FOR_EACH_VECTOR(i, count) store(spare.at + i, reduce_asinh(scale.cofactor, load(x.at + i), &other));
            FOR_EACH_VECTOR(i, count) store(x.at + i, finish_asinh(load(x.at + i), load(spare.at + i)));
        } else {
            FOR_EACH_VECTOR(i, count) {
                store(x.at + i, transformed(scale.kind, scale.cofactor, load(x.at + i), &other));
                store(spare.at + i, other);
            }
        }
        memcpy(values + at, x.at, (size_t)count * sizeof(double));
        if (log_slopes)
            memcpy(log_slopes + at, spare.at, (size_t)count * sizeof(double));
    }
}

#endif
