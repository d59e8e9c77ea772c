/* The number system `lanes` in AVX2 and FMA: four doubles or eight floats, by CGB_PRECISION. */
#include <immintrin.h>

#include "cgbthresh/generic.h"

#if CGB_PRECISION == 64
#define CGB_WIDTH 4
#define MANTISSA_BITS 52
#define FLOATS(name) _mm256_##name##_pd
#define INTEGERS(name) _mm256_##name##_epi64
#define AS_INTEGERS _mm256_castpd_si256
#define AS_FLOATS _mm256_castsi256_pd
typedef __m256d lanes;
#else
#define CGB_WIDTH 8
#define MANTISSA_BITS 23
#define FLOATS(name) _mm256_##name##_ps
#define INTEGERS(name) _mm256_##name##_epi32
#define AS_INTEGERS _mm256_castps_si256
#define AS_FLOATS _mm256_castsi256_ps
typedef __m256 lanes;
#endif

#define CGB_NUMBER lanes
enum { cgb_lanes_fuses = 1 };
typedef lanes cgb_lanes_real;
typedef lanes cgb_lanes_mask;

CGB_INLINE lanes load(const element *from) { return FLOATS(loadu)(from); }
CGB_INLINE void store(element *to, lanes a) { FLOATS(storeu)(to, a); }

CGB_INLINE lanes cgb_set(double a) { return FLOATS(set1)((element)a); }
CGB_INLINE lanes cgb_add(lanes a, lanes b) { return FLOATS(add)(a, b); }
CGB_INLINE lanes cgb_sub(lanes a, lanes b) { return FLOATS(sub)(a, b); }
CGB_INLINE lanes cgb_mul(lanes a, lanes b) { return FLOATS(mul)(a, b); }
CGB_INLINE lanes cgb_div(lanes a, lanes b) { return FLOATS(div)(a, b); }
CGB_INLINE lanes cgb_fma(lanes a, lanes b, lanes c) { return FLOATS(fmadd)(a, b, c); }
CGB_INLINE lanes cgb_fms(lanes a, lanes b, lanes c) { return FLOATS(fmsub)(a, b, c); }
CGB_INLINE lanes cgb_fnma(lanes a, lanes b, lanes c) { return FLOATS(fnmadd)(a, b, c); }
CGB_INLINE lanes cgb_sqrt(lanes a) { return FLOATS(sqrt)(a); }
CGB_INLINE lanes cgb_abs(lanes a) { return FLOATS(andnot)(cgb_set(-0.0), a); }
CGB_INLINE lanes cgb_min(lanes a, lanes b) { return FLOATS(min)(a, b); }
CGB_INLINE lanes cgb_max(lanes a, lanes b) { return FLOATS(max)(a, b); }

/* GCC does not know that the intrinsic gives a mask, and would test it again before each select. */
#if defined(__GNUC__)
#define COMPARE(a, operator, b, predicate) (lanes)((a) operator (b))
#else
#define COMPARE(a, operator, b, predicate) FLOATS(cmp)(a, b, predicate)
#endif

CGB_INLINE lanes cgb_lt(lanes a, lanes b) { return COMPARE(a, <, b, _CMP_LT_OQ); }
CGB_INLINE lanes cgb_le(lanes a, lanes b) { return COMPARE(a, <=, b, _CMP_LE_OQ); }
CGB_INLINE lanes cgb_eq(lanes a, lanes b) { return COMPARE(a, ==, b, _CMP_EQ_OQ); }
CGB_INLINE lanes cgb_unordered(lanes a, lanes b) { return FLOATS(cmp)(a, b, _CMP_UNORD_Q); }
CGB_INLINE lanes cgb_and(lanes a, lanes b) { return FLOATS(and)(a, b); }
CGB_INLINE lanes cgb_or(lanes a, lanes b) { return FLOATS(or)(a, b); }
CGB_INLINE lanes cgb_xor(lanes a, lanes b) { return FLOATS(xor)(a, b); }
CGB_INLINE lanes cgb_select(lanes mask, lanes a, lanes b) { return FLOATS(blendv)(b, a, mask); }
CGB_INLINE lanes cgb_negate_if(lanes mask, lanes a) { return cgb_xor(cgb_and(mask, cgb_set(-0.0)), a); }
CGB_INLINE lanes cgb_nan_if(lanes mask, lanes a) { return cgb_or(mask, a); }
CGB_INLINE int cgb_bits(lanes mask) { return FLOATS(movemask)(mask); }

CGB_INLINE lanes CGB(pattern_add)(lanes a, lanes b) { return AS_FLOATS(INTEGERS(add)(AS_INTEGERS(a), AS_INTEGERS(b))); }
CGB_INLINE lanes CGB(pattern_sub)(lanes a, lanes b) { return AS_FLOATS(INTEGERS(sub)(AS_INTEGERS(a), AS_INTEGERS(b))); }
CGB_INLINE lanes CGB(pattern_and)(lanes a, lanes b) { return cgb_and(a, b); }
CGB_INLINE lanes CGB(pattern_up)(lanes a) { return AS_FLOATS(INTEGERS(slli)(AS_INTEGERS(a), MANTISSA_BITS)); }
CGB_INLINE lanes CGB(pattern_down)(lanes a) { return AS_FLOATS(INTEGERS(srli)(AS_INTEGERS(a), MANTISSA_BITS)); }

#include "cgbthresh/elementary.h"
#include "cgbthresh/formulas.h"
#include "cgbthresh/screen.h"
