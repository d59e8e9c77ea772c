/* The scales on which classes may be Gaussian; kernels/transform.h has their formulas. */
#ifndef CGB_SCALE_H
#define CGB_SCALE_H

#include <stdint.h>

enum { CGB_LINEAR, CGB_LOG, CGB_LOG1P, CGB_SQRT, CGB_LOGIT, CGB_ASINH };

typedef struct {
    int kind;
    double cofactor;
} cgb_scale;

/* Puts the values on the scale, in place. Those outside its domain become NaN. `log_slopes` gets the
 * logarithm of the slope at each, unless it is NULL. */
typedef void cgb_transform(cgb_scale scale, double *values, double *log_slopes, int64_t length);

#endif
