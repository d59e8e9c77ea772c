/* The scales on which classes may be Gaussian; kernels/transform.h has their formulas. */
#ifndef CGB_SCALE_H
#define CGB_SCALE_H

#include <math.h>
#include <stdint.h>

enum { CGB_LINEAR, CGB_LOG, CGB_LOG1P, CGB_SQRT, CGB_LOGIT, CGB_ASINH };

typedef struct {
    int kind;
    double cofactor;
} cgb_scale;

/* Puts the values on the scale, in place. Those outside its domain become NaN. `log_slopes` gets the
 * logarithm of the slope at each, unless it is NULL. */
typedef void cgb_transform(cgb_scale scale, double *values, double *log_slopes, int64_t length);

/* The way back, for a cut. An infinite one is no cut, and stays; so is one below every root. */
static inline double cgb_cut_in_units(cgb_scale scale, double cut)
{
    if (isinf(cut))
        return cut;
    switch (scale.kind) {
    case CGB_LOG: return exp(cut);
    case CGB_LOG1P: return expm1(cut);
    case CGB_SQRT: return cut < 0 ? -INFINITY : cut * cut;
    case CGB_LOGIT: return cut < 0 ? exp(cut) / (1 + exp(cut)) : 1 / (1 + exp(-cut));
    case CGB_ASINH: return sinh(cut) * scale.cofactor;
    default: return cut;
    }
}

#endif
