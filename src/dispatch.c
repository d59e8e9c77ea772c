/* Which kernels this processor can run. Compiled for the baseline, like all code outside isa/. */
#include "architecture.h"
#include "kernels.h"

extern const cgb_kernels cgb_scalar_f64, cgb_scalar_f32;
static const cgb_isa scalar_isa = {"scalar", &cgb_scalar_f64, &cgb_scalar_f32, &cgb_scalar_f64};

#if defined(CGB_X86_64)
extern const cgb_kernels cgb_avx2_f64, cgb_avx2_f32, cgb_avx512_f64, cgb_avx512_f32;
static const cgb_isa avx2_isa = {"avx2", &cgb_avx2_f64, &cgb_avx2_f32, &cgb_avx2_f64};
static const cgb_isa avx512_isa = {"avx512", &cgb_avx512_f64, &cgb_avx512_f32, &cgb_avx2_f64};
static const cgb_isa *const isas[] = {&scalar_isa, &avx2_isa, &avx512_isa};

#ifdef _MSC_VER
#include <intrin.h>
static void identify(int leaf, unsigned *registers) { __cpuidex((int *)registers, leaf, 0); }
static unsigned saved_state(void) { return (unsigned)_xgetbv(0); }
#else
#include <cpuid.h>
static void identify(int leaf, unsigned *registers)
{
    __cpuid_count(leaf, 0, registers[0], registers[1], registers[2], registers[3]);
}

static unsigned saved_state(void)
{
    unsigned low, high;
    __asm__ volatile("xgetbv" : "=a"(low), "=d"(high) : "c"(0));
    return low;
}
#endif

static int has_all(unsigned bits, unsigned wanted) { return (bits & wanted) == wanted; }

static int best_isa(void)
{
    const unsigned fma_osxsave_avx = 1u << 12 | 1u << 27 | 1u << 28;
    /* Each has all that MSVC's /arch may emit, which is more than the kernels ask for. */
    const unsigned bmi1_avx2_bmi2 = 1u << 3 | 1u << 5 | 1u << 8;
    const unsigned avx512_f_dq_cd_bw_vl = 1u << 16 | 1u << 17 | 1u << 28 | 1u << 30 | 1u << 31;
    /* The operating system, too, must save the registers. */
    const unsigned xmm_ymm = 1u << 1 | 1u << 2, masks_and_zmm = 1u << 5 | 1u << 6 | 1u << 7;
    unsigned registers[4];
    identify(0, registers);
    if (registers[0] < 7)
        return 0;
    identify(1, registers);
    if (!has_all(registers[2], fma_osxsave_avx) || !has_all(saved_state(), xmm_ymm))
        return 0;
    identify(7, registers);
    if (!has_all(registers[1], bmi1_avx2_bmi2))
        return 0;
#ifdef __APPLE__
    /* macOS reports the state of AVX-512 only once a thread has used it, so the answer would differ
     * between processes. Before 12.2 it also corrupts the mask registers on a signal. */
    return 1;
#endif
    return has_all(registers[1], avx512_f_dq_cd_bw_vl) && has_all(saved_state(), masks_and_zmm) ? 2 : 1;
}

#elif defined(CGB_ARM64)
extern const cgb_kernels cgb_neon_f64, cgb_neon_f32;
static const cgb_isa neon_isa = {"neon", &cgb_neon_f64, &cgb_neon_f32, &cgb_neon_f64};
static const cgb_isa *const isas[] = {&scalar_isa, &neon_isa};
static int best_isa(void) { return 1; } /* every 64-bit Arm has it */

#else
static const cgb_isa *const isas[] = {&scalar_isa};
static int best_isa(void) { return 0; }
#endif

/* A processor that runs one of these instruction sets runs all before it. */
const cgb_isa *cgb_usable_isa(int rank)
{
    const int index = best_isa() - rank;
    return index >= 0 ? isas[index] : NULL;
}
