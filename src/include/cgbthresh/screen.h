/* Which problems are invalid, and which have a NaN, for the system CGB_NUMBER. Both take the
 * CGB_N_ARGUMENTS arguments, and skip the costs if there are none. No include guard: see generic.h. */
#include "generic.h"
#include "operations.h"

CGB_INLINE cgb_mask CGB(is_invalid)(const cgb_real *a, int has_costs)
{
    cgb_real zero = cgb_set(0.0);
    cgb_mask weightless1 = cgb_eq(a[CGB_PRIOR1], zero), weightless2 = cgb_eq(a[CGB_PRIOR2], zero);
    if (has_costs) {
        weightless1 = cgb_or(weightless1, cgb_eq(a[CGB_COST1], zero));
        weightless2 = cgb_or(weightless2, cgb_eq(a[CGB_COST2], zero));
    }
    cgb_mask invalid = cgb_and(weightless1, weightless2);
    CGB_UNROLL
    for (int i = 0; i <= CGB_COST2; i++) {
        if (i == CGB_MU1 || i == CGB_MU2)
            invalid = cgb_or(invalid, cgb_eq(cgb_abs(a[i]), cgb_infinity));
        else if (has_costs || i < CGB_COST1)
            invalid = cgb_or(cgb_or(invalid, cgb_eq(a[i], cgb_infinity)),
                             i < CGB_PRIOR1 ? cgb_le(a[i], zero) : cgb_lt(a[i], zero));
    }
    return invalid;
}

CGB_INLINE cgb_mask CGB(is_missing)(const cgb_real *a, int has_costs)
{
    cgb_mask missing = cgb_unordered(a[CGB_X], a[CGB_X]);
    CGB_UNROLL
    for (int i = 0; i < CGB_X; i += 2)
        if (has_costs || i < CGB_COST1)
            missing = cgb_or(missing, cgb_unordered(a[i], a[i + 1]));
    return missing;
}
