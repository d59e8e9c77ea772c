/* The number system `lanes` in AVX-512 F and DQ: eight doubles or sixteen floats, by CGB_PRECISION. */
#include <immintrin.h>

#include "cgbthresh/generic.h"

#if CGB_PRECISION == 64
#define CGB_WIDTH 8
#define MANTISSA_BITS 52
#define FLOATS(name) _mm512_##name##_pd
#define INTEGERS(name) _mm512_##name##_epi64
#define MASKS(name) _k##name##_mask8
#define COMPARE _mm512_cmp_pd_mask
#define AS_INTEGERS _mm512_castpd_si512
#define AS_FLOATS _mm512_castsi512_pd
typedef __m512d lanes;
typedef __mmask8 truths;
#else
#define CGB_WIDTH 16
#define MANTISSA_BITS 23
#define FLOATS(name) _mm512_##name##_ps
#define INTEGERS(name) _mm512_##name##_epi32
#define MASKS(name) _k##name##_mask16
#define COMPARE _mm512_cmp_ps_mask
#define AS_INTEGERS _mm512_castps_si512
#define AS_FLOATS _mm512_castsi512_ps
typedef __m512 lanes;
typedef __mmask16 truths;
#endif

#define CGB_NUMBER lanes
enum { cgb_lanes_fuses = 1 };
typedef lanes cgb_lanes_real;
typedef truths cgb_lanes_mask;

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

CGB_INLINE truths cgb_lt(lanes a, lanes b) { return COMPARE(a, b, _CMP_LT_OQ); }
CGB_INLINE truths cgb_le(lanes a, lanes b) { return COMPARE(a, b, _CMP_LE_OQ); }
CGB_INLINE truths cgb_eq(lanes a, lanes b) { return COMPARE(a, b, _CMP_EQ_OQ); }
CGB_INLINE truths cgb_unordered(lanes a, lanes b) { return COMPARE(a, b, _CMP_UNORD_Q); }
CGB_INLINE truths cgb_and(truths a, truths b) { return MASKS(and)(a, b); }
CGB_INLINE truths cgb_or(truths a, truths b) { return MASKS(or)(a, b); }
CGB_INLINE truths cgb_xor(truths a, truths b) { return MASKS(xor)(a, b); }
CGB_INLINE lanes cgb_select(truths mask, lanes a, lanes b) { return FLOATS(mask_blend)(mask, b, a); }
CGB_INLINE lanes cgb_negate_if(truths mask, lanes a) { return FLOATS(mask_xor)(a, mask, a, cgb_set(-0.0)); }
CGB_INLINE lanes cgb_nan_if(truths mask, lanes a) { return cgb_select(mask, AS_FLOATS(INTEGERS(set1)(-1)), a); }
CGB_INLINE int cgb_bits(truths mask) { return mask; }

CGB_INLINE lanes CGB(pattern_add)(lanes a, lanes b) { return AS_FLOATS(INTEGERS(add)(AS_INTEGERS(a), AS_INTEGERS(b))); }
CGB_INLINE lanes CGB(pattern_sub)(lanes a, lanes b) { return AS_FLOATS(INTEGERS(sub)(AS_INTEGERS(a), AS_INTEGERS(b))); }
CGB_INLINE lanes CGB(pattern_and)(lanes a, lanes b) { return FLOATS(and)(a, b); }
CGB_INLINE lanes CGB(pattern_up)(lanes a) { return AS_FLOATS(INTEGERS(slli)(AS_INTEGERS(a), MANTISSA_BITS)); }
CGB_INLINE lanes CGB(pattern_down)(lanes a) { return AS_FLOATS(INTEGERS(srli)(AS_INTEGERS(a), MANTISSA_BITS)); }

#include "cgbthresh/elementary.h"
#include "cgbthresh/formulas.h"
#include "cgbthresh/screen.h"
