#include "architecture.h"
#include "kernels.h"

#ifdef CGB_ARM64
#define CGB_PRECISION 64
#define CGB_TABLE cgb_neon_f64
typedef double element;

#include "simd/neon.h"
#include "kernels/table.h"
#endif
