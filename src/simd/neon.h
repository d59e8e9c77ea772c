/* The number system `lanes` in 64-bit NEON: two doubles or four floats, by CGB_PRECISION. */
#include <arm_neon.h>

#include "cgbthresh/generic.h"

#if CGB_PRECISION == 64
#define CGB_WIDTH 2
#define MANTISSA_BITS 52
#define FLOATS(name) name##_f64
#define INTEGERS(name) name##_u64
typedef float64x2_t lanes;
typedef uint64x2_t patterns;
typedef uint64_t pattern;
CGB_INLINE patterns as_integers(lanes a) { return vreinterpretq_u64_f64(a); }
CGB_INLINE lanes as_floats(patterns a) { return vreinterpretq_f64_u64(a); }
#else
#define CGB_WIDTH 4
#define MANTISSA_BITS 23
#define FLOATS(name) name##_f32
#define INTEGERS(name) name##_u32
typedef float32x4_t lanes;
typedef uint32x4_t patterns;
typedef uint32_t pattern;
CGB_INLINE patterns as_integers(lanes a) { return vreinterpretq_u32_f32(a); }
CGB_INLINE lanes as_floats(patterns a) { return vreinterpretq_f32_u32(a); }
#endif

#define CGB_NUMBER lanes
enum { cgb_lanes_fuses = 1 };
typedef lanes cgb_lanes_real;
typedef patterns cgb_lanes_mask;

CGB_INLINE lanes load(const element *from) { return FLOATS(vld1q)(from); }
CGB_INLINE void store(element *to, lanes a) { FLOATS(vst1q)(to, a); }

CGB_INLINE lanes cgb_set(double a) { return FLOATS(vdupq_n)((element)a); }
CGB_INLINE lanes cgb_add(lanes a, lanes b) { return FLOATS(vaddq)(a, b); }
CGB_INLINE lanes cgb_sub(lanes a, lanes b) { return FLOATS(vsubq)(a, b); }
CGB_INLINE lanes cgb_mul(lanes a, lanes b) { return FLOATS(vmulq)(a, b); }
CGB_INLINE lanes cgb_div(lanes a, lanes b) { return FLOATS(vdivq)(a, b); }
CGB_INLINE lanes cgb_fma(lanes a, lanes b, lanes c) { return FLOATS(vfmaq)(c, a, b); }
CGB_INLINE lanes cgb_fms(lanes a, lanes b, lanes c) { return cgb_fma(a, b, FLOATS(vnegq)(c)); }
CGB_INLINE lanes cgb_fnma(lanes a, lanes b, lanes c) { return FLOATS(vfmsq)(c, a, b); }
CGB_INLINE lanes cgb_sqrt(lanes a) { return FLOATS(vsqrtq)(a); }
CGB_INLINE lanes cgb_abs(lanes a) { return FLOATS(vabsq)(a); }
CGB_INLINE lanes cgb_min(lanes a, lanes b) { return FLOATS(vminq)(a, b); }
CGB_INLINE lanes cgb_max(lanes a, lanes b) { return FLOATS(vmaxq)(a, b); }

CGB_INLINE patterns cgb_lt(lanes a, lanes b) { return FLOATS(vcltq)(a, b); }
CGB_INLINE patterns cgb_le(lanes a, lanes b) { return FLOATS(vcleq)(a, b); }
CGB_INLINE patterns cgb_eq(lanes a, lanes b) { return FLOATS(vceqq)(a, b); }
CGB_INLINE patterns cgb_unordered(lanes a, lanes b) { lanes either = cgb_max(a, b); return INTEGERS(vceqzq)(cgb_eq(either, either)); }
CGB_INLINE patterns cgb_and(patterns a, patterns b) { return INTEGERS(vandq)(a, b); }
CGB_INLINE patterns cgb_or(patterns a, patterns b) { return INTEGERS(vorrq)(a, b); }
CGB_INLINE patterns cgb_xor(patterns a, patterns b) { return INTEGERS(veorq)(a, b); }
CGB_INLINE lanes cgb_select(patterns mask, lanes a, lanes b) { return FLOATS(vbslq)(mask, a, b); }
CGB_INLINE lanes cgb_negate_if(patterns mask, lanes a) { return cgb_select(mask, FLOATS(vnegq)(a), a); }
CGB_INLINE lanes cgb_nan_if(patterns mask, lanes a) { return as_floats(cgb_or(mask, as_integers(a))); }

CGB_INLINE int cgb_bits(patterns mask)
{
    static const pattern place_values[] = {1, 2, 4, 8};
    patterns set = cgb_and(mask, INTEGERS(vld1q)(place_values));
    return (int)INTEGERS(vaddvq)(set);
}

CGB_INLINE lanes CGB(pattern_add)(lanes a, lanes b) { return as_floats(INTEGERS(vaddq)(as_integers(a), as_integers(b))); }
CGB_INLINE lanes CGB(pattern_sub)(lanes a, lanes b) { return as_floats(INTEGERS(vsubq)(as_integers(a), as_integers(b))); }
CGB_INLINE lanes CGB(pattern_and)(lanes a, lanes b) { return as_floats(cgb_and(as_integers(a), as_integers(b))); }
CGB_INLINE lanes CGB(pattern_up)(lanes a) { return as_floats(INTEGERS(vshlq_n)(as_integers(a), MANTISSA_BITS)); }
CGB_INLINE lanes CGB(pattern_down)(lanes a) { return as_floats(INTEGERS(vshrq_n)(as_integers(a), MANTISSA_BITS)); }

#include "cgbthresh/elementary.h"
#include "cgbthresh/formulas.h"
#include "cgbthresh/screen.h"
