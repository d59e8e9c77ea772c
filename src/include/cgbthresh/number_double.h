/* One double: the number system of the portable kernels and of cgbthresh.h. */
#ifndef CGB_NUMBER_DOUBLE_H
#define CGB_NUMBER_DOUBLE_H

#include "generic.h"

typedef double cgb_double_real;
typedef int cgb_double_mask;

CGB_INLINE uint64_t cgb_pattern_of(double a) { uint64_t u; memcpy(&u, &a, 8); return u; }
CGB_INLINE double cgb_from_pattern(uint64_t u) { double a; memcpy(&a, &u, 8); return a; }

CGB_INLINE double cgb_double_set(double a) { return a; }
CGB_INLINE double cgb_double_add(double a, double b) { return a + b; }
CGB_INLINE double cgb_double_sub(double a, double b) { return a - b; }
CGB_INLINE double cgb_double_mul(double a, double b) { return a * b; }
CGB_INLINE double cgb_double_div(double a, double b) { return a / b; }
CGB_INLINE double cgb_double_sqrt(double a) { return sqrt(a); }
CGB_INLINE double cgb_double_abs(double a) { return fabs(a); }
CGB_INLINE double cgb_double_min(double a, double b) { return a < b ? a : b; }
CGB_INLINE double cgb_double_max(double a, double b) { return a > b ? a : b; }

/* Without the instruction, fma() is a slow emulation. With it, fusing explicitly keeps a caller's
 * compiler from fusing only one of two products that must cancel. */
#if defined(FP_FAST_FMA) || defined(__FMA__) || defined(__ARM_FEATURE_FMA)
enum { cgb_double_fuses = 1 };
CGB_INLINE double cgb_double_fma(double a, double b, double c) { return fma(a, b, c); }
#else
enum { cgb_double_fuses = 0 };
CGB_INLINE double cgb_double_fma(double a, double b, double c) { return a * b + c; }
#endif
CGB_INLINE double cgb_double_fms(double a, double b, double c) { return cgb_double_fma(a, b, -c); }
CGB_INLINE double cgb_double_fnma(double a, double b, double c) { return cgb_double_fma(-a, b, c); }

CGB_INLINE int cgb_double_lt(double a, double b) { return a < b; }
CGB_INLINE int cgb_double_le(double a, double b) { return a <= b; }
CGB_INLINE int cgb_double_eq(double a, double b) { return a == b; }
CGB_INLINE int cgb_double_unordered(double a, double b) { return (a != a) | (b != b); }
CGB_INLINE int cgb_double_and(int a, int b) { return a & b; }
CGB_INLINE int cgb_double_or(int a, int b) { return a | b; }
CGB_INLINE int cgb_double_xor(int a, int b) { return a ^ b; }
CGB_INLINE int cgb_double_bits(int mask) { return mask; }
CGB_INLINE double cgb_double_nan_if(int mask, double a) { return mask ? (double)NAN : a; }

/* These two work on bits, because which class is narrower is a branch that nothing predicts. */
CGB_INLINE double cgb_double_select(int mask, double a, double b)
{
    uint64_t chosen = (uint64_t)0 - (uint64_t)mask;
    return cgb_from_pattern((cgb_pattern_of(a) & chosen) | (cgb_pattern_of(b) & ~chosen));
}

CGB_INLINE double cgb_double_negate_if(int mask, double a)
{
    return cgb_from_pattern(cgb_pattern_of(a) ^ ((uint64_t)mask << 63));
}

/* Integer arithmetic on the bit patterns, for elementary.h. The shifts are by the mantissa. */
CGB_INLINE double cgb_double_pattern_add(double a, double b)
{
    return cgb_from_pattern(cgb_pattern_of(a) + cgb_pattern_of(b));
}

CGB_INLINE double cgb_double_pattern_sub(double a, double b)
{
    return cgb_from_pattern(cgb_pattern_of(a) - cgb_pattern_of(b));
}

CGB_INLINE double cgb_double_pattern_and(double a, double b)
{
    return cgb_from_pattern(cgb_pattern_of(a) & cgb_pattern_of(b));
}

CGB_INLINE double cgb_double_pattern_up(double a) { return cgb_from_pattern(cgb_pattern_of(a) << 52); }
CGB_INLINE double cgb_double_pattern_down(double a) { return cgb_from_pattern(cgb_pattern_of(a) >> 52); }

#endif
