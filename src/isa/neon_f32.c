#include "architecture.h"
#include "kernels.h"

#ifdef CGB_ARM64
#define CGB_PRECISION 32
#define CGB_TABLE cgb_neon_f32
typedef float element;

#include "simd/neon.h"
#include "kernels/table.h"
#endif
