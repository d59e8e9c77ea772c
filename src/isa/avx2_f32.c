#include "architecture.h"
#include "kernels.h"

#ifdef CGB_X86_64
#define CGB_PRECISION 32
#define CGB_TABLE cgb_avx2_f32
typedef float element;

#include "simd/avx2.h"
#include "kernels/table.h"
#endif
