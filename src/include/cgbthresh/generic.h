/* The vocabulary in which the mathematics is written once.
 *
 * A number system (one double, a vector of lanes, a double with an unbounded exponent) supplies
 * the operations below under its own prefix. CGB_NUMBER names the system in force, so with it set
 * to `extended`, cgb_add is cgb_extended_add and CGB(threshold) is cgb_extended_threshold. elementary.h and
 * formulas.h are included once for each system.
 */
#ifndef CGB_GENERIC_H
#define CGB_GENERIC_H

#include <math.h>
#include <stdint.h>
#include <string.h>

#if defined(_MSC_VER) && !defined(__clang__)
#define CGB_INLINE static __forceinline
#define CGB_UNROLL
#else
#define CGB_INLINE static inline __attribute__((always_inline))
#define CGB_UNROLL _Pragma("GCC unroll 16")
#endif

#define CGB_PASTE_EXPANDED(number, name) cgb_##number##name
#define CGB_PASTE(number, name) CGB_PASTE_EXPANDED(number, name)
#define CGB(name) CGB_PASTE(CGB_NUMBER, _##name)

#define cgb_real CGB(real)
#define cgb_mask CGB(mask) /* one truth value for each lane */

#define cgb_set CGB(set) /* a constant in every lane */
#define cgb_add CGB(add)
#define cgb_sub CGB(sub)
#define cgb_mul CGB(mul)
#define cgb_div CGB(div)
#define cgb_fma CGB(fma)   /* a b + c, rounded once where the hardware can */
#define cgb_fms CGB(fms)   /* a b - c, likewise */
#define cgb_fnma CGB(fnma) /* c - a b, likewise */
#define cgb_fuses CGB(fuses) /* whether those three round once */
#define cgb_sqrt CGB(sqrt)
#define cgb_abs CGB(abs)
#define cgb_min CGB(min) /* min and max keep a NaN in their second argument, at least */
#define cgb_max CGB(max)

#define cgb_lt CGB(lt) /* comparisons with NaN are false */
#define cgb_le CGB(le)
#define cgb_eq CGB(eq)
#define cgb_unordered CGB(unordered) /* either is NaN */
#define cgb_and CGB(and)
#define cgb_or CGB(or)
#define cgb_xor CGB(xor)
#define cgb_select CGB(select)       /* mask ? a : b */
#define cgb_negate_if CGB(negate_if) /* mask ? -a : a */
#define cgb_nan_if CGB(nan_if)       /* mask ? NaN : a */
#define cgb_bits CGB(bits)           /* a mask as an integer, lane 0 lowest */

#define cgb_neg(a) cgb_sub(cgb_set(0.0), a)
#define cgb_infinity cgb_set((double)INFINITY)

#define CGB_LN2 0.6931471805599453
#define CGB_PEAK_DENSITY 0.3989422804014327 /* 1 / sqrt(2 pi) */

#endif
