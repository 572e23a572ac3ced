/* The widest instruction set that both the processor and the operating system support:
 * 0 for the baseline, 1 for AVX2 with FMA, 2 for AVX-512 (F, DQ, CD, BW and VL). */
#if defined(__x86_64__) || defined(_M_X64)
#if defined(_MSC_VER)
#include <immintrin.h>
#include <intrin.h>
static void cpuid(unsigned leaf, unsigned *r) { __cpuidex((int *)r, leaf, 0); }
static unsigned saved_registers(void) { return (unsigned)_xgetbv(0); }
#else
#include <cpuid.h>
static void cpuid(unsigned leaf, unsigned *r) { __cpuid_count(leaf, 0, r[0], r[1], r[2], r[3]); }
static unsigned saved_registers(void) {
    unsigned low, high;
    __asm__("xgetbv" : "=a"(low), "=d"(high) : "c"(0));
    return low;
}
#endif

static int has_all(unsigned bits, unsigned wanted) { return (bits & wanted) == wanted; }

static int vector_level(void) {
    const unsigned fma_osxsave_avx = 1u << 12 | 1u << 27 | 1u << 28, avx2 = 1u << 5;
    const unsigned avx512 = 1u << 16 | 1u << 17 | 1u << 28 | 1u << 30 | 1u << 31;
    const unsigned ymm_state = 0x06, zmm_state = 0xE6;
    unsigned r[4];
    cpuid(0, r);
    if (r[0] < 7) return 0;
    cpuid(1, r);
    if (!has_all(r[2], fma_osxsave_avx) || !has_all(saved_registers(), ymm_state)) return 0;
    cpuid(7, r);
    if (!has_all(r[1], avx2)) return 0;
    return has_all(r[1], avx512) && has_all(saved_registers(), zmm_state) ? 2 : 1;
}
#else
static int vector_level(void) { return 0; }
#endif
