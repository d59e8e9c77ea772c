/* A hint to load a cache line. The address may be an integer, and may lie outside any array. */
#ifndef CGB_PREFETCH_H
#define CGB_PREFETCH_H

#if defined(_MSC_VER) && !defined(__clang__)
#include <intrin.h>
#ifdef _M_ARM64
#define CGB_PREFETCH(address) __prefetch((const void *)(address))
#else
#define CGB_PREFETCH(address) _mm_prefetch((const char *)(address), _MM_HINT_T0)
#endif
#else
#define CGB_PREFETCH(address) __builtin_prefetch((const void *)(address))
#endif

#endif
