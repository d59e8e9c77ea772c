/* A double with an unbounded exponent. It rounds like a double but never overflows or underflows,
 * so the ordinary formulas, run in this system, are right over the whole finite range. It is slow,
 * and used only for lanes that a faster system has flagged. */
#ifndef CGB_NUMBER_EXTENDED_H
#define CGB_NUMBER_EXTENDED_H

#include "number_double.h"

/* mantissa * 2^exponent, with 0.5 <= |mantissa| < 1 unless it is zero, infinite or NaN. */
typedef struct {
    double mantissa;
    int exponent;
} cgb_extended_real;
typedef int cgb_extended_mask;

#define CGB_EXTENDED_FAR 1000000 /* an exponent that no formula reaches from finite doubles */

static inline cgb_extended_real cgb_extended_scaled(double value, int exponent)
{
    const uint64_t pattern = cgb_pattern_of(value);
    const int biased = (int)(pattern >> 52 & 2047);
    cgb_extended_real result;
    if (biased > 0 && biased < 2047) { /* what frexp does, without the call */
        result.mantissa = cgb_from_pattern(pattern ^ (uint64_t)(biased ^ 1022) << 52);
        result.exponent = exponent + biased - 1022;
    } else if (biased == 0 && value != 0) {
        result.mantissa = frexp(value, &result.exponent);
        result.exponent += exponent;
    } else { /* zero must lose, and infinity win, every alignment of exponents in a sum */
        result.mantissa = value;
        result.exponent = (biased ? 100 : -100) * CGB_EXTENDED_FAR;
    }
    return result;
}

static inline cgb_extended_real cgb_extended_set(double a) { return cgb_extended_scaled(a, 0); }
static inline double cgb_extended_round(cgb_extended_real a) { return ldexp(a.mantissa, a.exponent); }

static inline cgb_extended_real cgb_extended_negate_if(int mask, cgb_extended_real a)
{
    a.mantissa = mask ? -a.mantissa : a.mantissa;
    return a;
}

static inline cgb_extended_real cgb_extended_add(cgb_extended_real a, cgb_extended_real b)
{
    cgb_extended_real major_term = a.exponent < b.exponent ? b : a, minor_term = a.exponent < b.exponent ? a : b;
    int shift = major_term.exponent - minor_term.exponent;
    double aligned = minor_term.mantissa * cgb_from_pattern((uint64_t)(1023 - (shift < 99 ? shift : 99)) << 52);
    return cgb_extended_scaled(major_term.mantissa + aligned, major_term.exponent);
}

static inline cgb_extended_real cgb_extended_sub(cgb_extended_real a, cgb_extended_real b)
{
    return cgb_extended_add(a, cgb_extended_negate_if(1, b));
}

static inline cgb_extended_real cgb_extended_mul(cgb_extended_real a, cgb_extended_real b)
{
    return cgb_extended_scaled(a.mantissa * b.mantissa, a.exponent + b.exponent);
}

static inline cgb_extended_real cgb_extended_div(cgb_extended_real a, cgb_extended_real b)
{
    return cgb_extended_scaled(a.mantissa / b.mantissa, a.exponent - b.exponent);
}

static inline cgb_extended_real cgb_extended_fma(cgb_extended_real a, cgb_extended_real b, cgb_extended_real c)
{
    return cgb_extended_add(cgb_extended_mul(a, b), c);
}

static inline cgb_extended_real cgb_extended_fnma(cgb_extended_real a, cgb_extended_real b, cgb_extended_real c)
{
    return cgb_extended_sub(c, cgb_extended_mul(a, b));
}

static inline cgb_extended_real cgb_extended_sqrt(cgb_extended_real a)
{
    int half = a.exponent / 2;
    return cgb_extended_scaled(sqrt(ldexp(a.mantissa, a.exponent - 2 * half)), half);
}

static inline int cgb_extended_eq(cgb_extended_real a, cgb_extended_real b)
{
    return a.mantissa == b.mantissa && a.exponent == b.exponent;
}

static inline int cgb_extended_lt(cgb_extended_real a, cgb_extended_real b) { return cgb_extended_sub(a, b).mantissa < 0; }
static inline int cgb_extended_le(cgb_extended_real a, cgb_extended_real b) { return cgb_extended_lt(a, b) || cgb_extended_eq(a, b); }
static inline cgb_extended_real cgb_extended_abs(cgb_extended_real a) { return cgb_extended_negate_if(signbit(a.mantissa) != 0, a); }
static inline cgb_extended_real cgb_extended_min(cgb_extended_real a, cgb_extended_real b) { return cgb_extended_lt(a, b) ? a : b; }
static inline cgb_extended_real cgb_extended_max(cgb_extended_real a, cgb_extended_real b) { return cgb_extended_lt(b, a) ? a : b; }
static inline cgb_extended_real cgb_extended_select(int mask, cgb_extended_real a, cgb_extended_real b) { return mask ? a : b; }
static inline int cgb_extended_and(int a, int b) { return a & b; }
static inline int cgb_extended_or(int a, int b) { return a | b; }
static inline int cgb_extended_xor(int a, int b) { return a ^ b; }
static inline int cgb_extended_bits(int mask) { return mask; }

/* What elementary.h gives the other systems. */

static inline cgb_extended_real cgb_extended_log_ratio(cgb_extended_real a1, cgb_extended_real a2,
                                               cgb_extended_real b1, cgb_extended_real b2)
{
    cgb_extended_real a = cgb_extended_mul(a1, a2), b = cgb_extended_mul(b1, b2);
    cgb_extended_real excess = cgb_extended_div(cgb_extended_abs(cgb_extended_sub(a, b)), cgb_extended_abs(cgb_extended_min(a, b)));
    double size = excess.exponent < 1000 ? log1p(cgb_extended_round(excess))
                                         : log(excess.mantissa) + CGB_LN2 * excess.exponent;
    return cgb_extended_set(cgb_extended_lt(a, b) ? -size : size);
}

static inline cgb_extended_real cgb_extended_exp_negative(cgb_extended_real a) { return cgb_extended_set(exp(-cgb_extended_round(a))); }

static inline cgb_extended_real cgb_extended_normal_tail(cgb_extended_real z)
{
    return cgb_extended_set(0.5 * erfc(0.7071067811865476 * cgb_extended_round(z)));
}

#endif
