/* Blocks: runs of elements that fit the first-level cache and hold whole vectors. */
#ifndef CGB_BLOCK_H
#define CGB_BLOCK_H

#include "prefetch.h"

#if defined(_MSC_VER) && !defined(__clang__)
#include <intrin.h>
#define NOT_INLINE static __declspec(noinline)
#define UNROLL_TWICE
CGB_INLINE unsigned lowest_bit(uint32_t bits) { unsigned long place; _BitScanForward(&place, bits); return place; }
#else
#define NOT_INLINE static __attribute__((noinline)) /* a loop gets all the registers to itself */
#define UNROLL_TWICE _Pragma("GCC unroll 2")
CGB_INLINE unsigned lowest_bit(uint32_t bits) { return (unsigned)__builtin_ctz(bits); }
#endif

enum { BLOCK = 2048 / sizeof(element) };

typedef union {
    element at[BLOCK + CGB_WIDTH]; /* a vector may be stored from any element */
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

/* Of a positive normal number that is not next to the largest. */
CGB_INLINE lanes normal_log(lanes a)
{
    const lanes one = cgb_set(1.0);
    return CGB(finish_log)(CGB(reduce_log)(a, one, one, one), 1);
}

/* One axis against another is the usual broadcast, and its rows are often short. Each row is written
 * in whole vectors, and the next overwrites what that leaves beyond its end. */
CGB_INLINE const element *read_rows(const cgb_array *array, int64_t start, int count, element *spare)
{
    const int64_t width = array->shape[1], stride = array->strides[0], column = start % width;
    const char *row = array->data + start / width * stride;
    const element *from = (const element *)(row + column * array->strides[1]);
    const int repeats = array->strides[1] == 0;
    if (!repeats && width - column >= count && count % CGB_WIDTH == 0)
        return from;
    for (int64_t done = 0, length = width - column;; length = width, from = (const element *)(row += stride)) {
        element *to = spare + done;
        length = length < count - done ? length : count - done;
        if (repeats) {
            fill(to, (int)length, *from);
        } else if (length >= CGB_WIDTH) {
            FOR_EACH_VECTOR(i, length - CGB_WIDTH) store(to + i, load(from + i));
            store(to + length - CGB_WIDTH, load(from + length - CGB_WIDTH));
        } else {
            CGB_UNROLL
            for (int i = 0; i < CGB_WIDTH - 1; i++)
                if (i < length)
                    to[i] = from[i];
        }
        if ((done += length) == count)
            return spare;
    }
}

/* `count` elements from index `start`: in place where possible, else copied to `spare` and padded
 * with NaN to whole vectors, so that a tail goes through the same instructions as the rest. */
NOT_INLINE const element *read_block(const cgb_operand *operand, int64_t start, int count, buffer *spare)
{
    const element *run = spare->at;
    if (cgb_is_plain(operand, sizeof(element)))
        run = (const element *)operand->values.data + start;
    else if (cgb_is_table(operand, sizeof(element)))
        run = read_rows(&operand->values, start, count, spare->at);
    else
        cgb_gather(operand, start, count, spare->at, sizeof(element));
    if (count % CGB_WIDTH == 0)
        return run;
    if (run != spare->at)
        memcpy(spare->at, run, (size_t)count * sizeof(element));
    store(spare->at + count, cgb_set((double)NAN));
    return spare->at;
}

/* With zeros up to a whole number of vectors. */
CGB_INLINE void copy_padded(buffer *to, const element *from, int length)
{
    store(to->at + whole_vectors(length) - CGB_WIDTH, cgb_set(0.0));
    memcpy(to->at, from, (size_t)length * sizeof(element));
}

/* The address is an integer because it may lie past the end of the array. */
CGB_INLINE void prefetch(const element *at, int ahead) { CGB_PREFETCH((uintptr_t)at + (size_t)ahead * sizeof(element)); }

CGB_INLINE void write_block(const cgb_operand *operand, int64_t start, int count, const buffer *from)
{
    if (cgb_is_plain(operand, sizeof(element)))
        memcpy((element *)operand->values.data + start, from->at, (size_t)count * sizeof(element));
    else
        cgb_scatter(operand, start, count, from->at, sizeof(element));
}

#endif
