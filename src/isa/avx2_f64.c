#include "architecture.h"
#include "kernels.h"

#ifdef CGB_X86_64
#define CGB_PRECISION 64
#define CGB_TABLE cgb_avx2_f64
typedef double element;

#include "simd/avx2.h"
#include "kernels/table.h"
#endif
