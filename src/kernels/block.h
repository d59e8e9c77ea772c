/* Blocks: runs of elements that fit the first-level cache and hold whole vectors. */
#ifndef CGB_BLOCK_H
#define CGB_BLOCK_H

#if defined(_MSC_VER) && !defined(__clang__)
#include <intrin.h>
#define NOT_INLINE static __declspec(noinline)
#ifdef _M_ARM64
#define PREFETCH(address) __prefetch((const void *)(address))
#else
#define PREFETCH(address) _mm_prefetch((const char *)(address), _MM_HINT_T0)
#endif
CGB_INLINE unsigned lowest_bit(uint32_t bits) { unsigned long place; _BitScanForward(&place, bits); return place; }
#else
#define NOT_INLINE static __attribute__((noinline)) /* a loop gets all the registers to itself */
#define PREFETCH(address) __builtin_prefetch((const void *)(address))
CGB_INLINE unsigned lowest_bit(uint32_t bits) { return (unsigned)__builtin_ctz(bits); }
#endif

enum { BLOCK = 2048 / sizeof(element) };

typedef union {
    element at[BLOCK];
    lanes alignment;
} buffer;

#define FOR_EACH_VECTOR(i, count) for (intptr_t i = 0; i < (count); i += CGB_WIDTH)

CGB_INLINE int block_length(int64_t start, int64_t stop) { return stop - start < BLOCK ? (int)(stop - start) : BLOCK; }
CGB_INLINE int whole_vectors(int count) { return (count + CGB_WIDTH - 1) / CGB_WIDTH * CGB_WIDTH; }
CGB_INLINE int lanes_without(cgb_mask mask) { return cgb_bits(mask) ^ ((1 << CGB_WIDTH) - 1); }

CGB_INLINE void fill(element *to, int count, double value)
{
    FOR_EACH_VECTOR(i, count) store(to + i, cgb_set(value));
}

/* Rounded as if it had been stored, for the system whose lanes are wider than the elements. */
CGB_INLINE lanes as_element(lanes a)
{
    element all[CGB_WIDTH];
    store(all, a);
    return load(all);
}

CGB_INLINE element first_lane(lanes a)
{
    element all[CGB_WIDTH];
    store(all, a);
    return all[0];
}

CGB_INLINE double sum_lanes(lanes a)
{
    element all[CGB_WIDTH];
    double sum = 0;
    store(all, a);
    for (int i = 0; i < CGB_WIDTH; i++)
        sum += all[i];
    return sum;
}

/* `count` elements from index `start`: in place where possible, else copied to `spare` and padded
 * with NaN to whole vectors, so that a tail goes through the same instructions as the rest. */
CGB_INLINE const element *read_block(const cgb_operand *operand, int64_t start, int count, buffer *spare)
{
    const element *run = cgb_is_plain(operand, sizeof(element)) ? (const element *)operand->values.data + start
                                                                : cgb_plain_run(operand, start, count, sizeof(element));
    if (run && count % CGB_WIDTH == 0)
        return run;
    store(spare->at + whole_vectors(count) - CGB_WIDTH, cgb_set((double)NAN));
    if (run)
        memcpy(spare->at, run, (size_t)count * sizeof(element));
    else
        cgb_gather(operand, start, count, spare->at, sizeof(element));
    return spare->at;
}

/* The address is an integer because it may lie past the end of the array. */
CGB_INLINE void prefetch(const element *at, int ahead) { PREFETCH((uintptr_t)at + (size_t)ahead * sizeof(element)); }

CGB_INLINE void write_block(const cgb_operand *operand, int64_t start, int count, const buffer *from)
{
    if (cgb_is_plain(operand, sizeof(element)))
        memcpy((element *)operand->values.data + start, from->at, (size_t)count * sizeof(element));
    else
        cgb_scatter(operand, start, count, from->at, sizeof(element));
}

#endif
