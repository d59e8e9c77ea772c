/* Branch-free logarithm, exponential and normal tail for the system CGB_NUMBER, whose lanes have
 * CGB_PRECISION bits. Each passes NaN through. No include guard: see generic.h. */
#include "coefficients.h"
#include "generic.h"

#ifndef CGB_BY_PRECISION
#define CGB_BY_PRECISION(f64, f32) (CGB_PRECISION == 64 ? (f64) : (f32))
#define CGB_POLYNOMIAL(name, x)                                                                  \
    CGB_BY_PRECISION(CGB(polynomial)(x, cgb_##name##_f64, sizeof cgb_##name##_f64 / sizeof(double)), \
                     CGB(polynomial)(x, cgb_##name##_f32, sizeof cgb_##name##_f32 / sizeof(double)))
/* From here to twice this, the floats are the integers, and their low bits count them. */
#define CGB_INTEGER_SPACING CGB_BY_PRECISION(4503599627370496.0, 8388608.0)
#define CGB_EXPONENT_BIAS CGB_BY_PRECISION(1023.0, 127.0)
#endif

/* Even and odd terms are summed apart, which halves the chain of dependent operations. */
CGB_INLINE cgb_real CGB(polynomial)(cgb_real x, const double *coefficients, int terms)
{
    cgb_real square = cgb_mul(x, x);
    cgb_real sums[2];
    sums[(terms - 1) & 1] = cgb_set(coefficients[terms - 1]);
    sums[terms & 1] = cgb_set(coefficients[terms - 2]);
    CGB_UNROLL
    for (int i = terms - 3; i >= 1; i -= 2) {
        sums[i & 1] = cgb_fma(sums[i & 1], square, cgb_set(coefficients[i]));
        sums[~i & 1] = cgb_fma(sums[~i & 1], square, cgb_set(coefficients[i - 1]));
    }
    if (terms & 1)
        sums[0] = cgb_fma(sums[0], square, cgb_set(coefficients[0]));
    return cgb_fma(sums[1], x, sums[0]);
}

typedef struct { cgb_real e, s; } CGB(reduced_log); /* stands for e ln 2 + 2 atanh(s) */

/* The first half of ln(a1 a2 / (b1 b2)), for products and a ratio that are positive normal numbers.
 *
 * The log of a rounded ratio near 1 has no correct digit. Instead a power of two 2^e brings b
 * within a factor 1.5 of a, and s is (a - b 2^e) / (a + b 2^e), whose numerator is
 * exact. With FMA it also takes back what rounding the two products lost. */
CGB_INLINE CGB(reduced_log) CGB(reduce_log)(cgb_real a1, cgb_real a2, cgb_real b1, cgb_real b2)
{
    cgb_real a = cgb_mul(a1, a2), b = cgb_mul(b1, b2);
    /* Bit patterns are nearly logarithms: subtract them, round by adding that of 1.5, and keep the
     * exponent, whose bits are those of infinity. */
    cgb_real biased = CGB(pattern_add)(CGB(pattern_sub)(a, b), cgb_set(1.5));
    cgb_real power = CGB(pattern_and)(biased, cgb_infinity);
    cgb_real e = cgb_sub(CGB(pattern_add)(CGB(pattern_down)(biased), cgb_set(CGB_INTEGER_SPACING)),
                         cgb_set(CGB_INTEGER_SPACING + CGB_EXPONENT_BIAS));
    cgb_real scaled = cgb_mul(b, power);
    cgb_real excess = cgb_fma(cgb_fnma(b1, b2, b), power, cgb_fms(a1, a2, scaled));
    CGB(reduced_log) reduced = {e, cgb_div(excess, cgb_add(a, scaled))};
    return reduced;
}

/* The logarithm times `scale`, a power of two that costs nothing here. */
CGB_INLINE cgb_real CGB(finish_log)(CGB(reduced_log) reduced, double scale)
{
    cgb_real square = cgb_mul(reduced.s, reduced.s), first = cgb_mul(reduced.s, cgb_set(2 * scale));
    cgb_real series = cgb_fma(cgb_mul(first, square), CGB_POLYNOMIAL(atanh, square), first);
    return cgb_fma(reduced.e, cgb_set(scale * CGB_LN2), series);
}

/* exp(-a) for a >= 0, through the subnormals down to 0. */
CGB_INLINE cgb_real CGB(exp_negative)(cgb_real a)
{
    /* ln 2 in two parts; the first is short, so its product with n is exact. */
    const double ln2_high = CGB_BY_PRECISION(0.6931471803691238, 0.693359375);
    const double ln2_low = CGB_BY_PRECISION(1.9082149292705877e-10, -2.1219444005469057e-4);
    /* The power of two is built 2^64 too large, so that it is always a normal number. */
    const double rounder = 1.5 * CGB_INTEGER_SPACING + CGB_EXPONENT_BIAS + 64;
    cgb_mask vanishes = cgb_lt(cgb_set(CGB_BY_PRECISION(746.0, 105.0)), a);
    cgb_real bounded = cgb_select(vanishes, cgb_set(0.0), a);
    cgb_real rounded = cgb_fnma(bounded, cgb_set(1 / CGB_LN2), cgb_set(rounder));
    cgb_real n = cgb_sub(cgb_set(rounder), rounded);
    cgb_real r = cgb_fma(n, cgb_set(ln2_low), cgb_sub(cgb_mul(n, cgb_set(ln2_high)), bounded));
    cgb_real growth = cgb_add(cgb_set(1.0), cgb_fma(cgb_mul(r, r), CGB_POLYNOMIAL(exp, r), r));
    return cgb_mul(cgb_mul(growth, CGB(pattern_up)(rounded)),
                   cgb_select(vanishes, cgb_set(0.0), cgb_set(1 / 18446744073709551616.0)));
}

/* P(Z > z) for a standard normal Z, with a small relative error however far out z is. */
CGB_INLINE cgb_real CGB(normal_tail)(cgb_real z)
{
    cgb_real last = cgb_set(CGB_BY_PRECISION(40.0, 15.0)), centre = cgb_set(CGB_TAIL_CENTRE);
    cgb_real size = cgb_min(last, cgb_abs(z));
    cgb_real inverse = cgb_div(cgb_set(1.0), cgb_add(size, centre));
    cgb_real t = cgb_mul(cgb_sub(size, centre), inverse);
    cgb_real tail = cgb_mul(cgb_mul(CGB_POLYNOMIAL(tail, t), inverse),
                            CGB(exp_negative)(cgb_mul(cgb_mul(size, cgb_set(0.5)), size)));
    return cgb_select(cgb_lt(z, cgb_set(0.0)), cgb_sub(cgb_set(1.0), tail), tail);
}
