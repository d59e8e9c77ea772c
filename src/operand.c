#include "operand.h"

#include "cgbthresh/generic.h"

/* A position in an array, which moves through it in runs along the innermost axis. */
typedef struct {
    const cgb_array *array;
    int64_t offset, stride, index[CGB_MAX_AXES];
} cursor;

CGB_INLINE void seek(cursor *at, const cgb_array *array, int64_t start)
{
    at->array = array, at->offset = 0, at->stride = array->strides[array->ndim - 1];
    for (int axis = array->ndim - 1; axis > 0; axis--) {
        at->index[axis] = start % array->shape[axis];
        at->offset += at->index[axis] * array->strides[axis];
        start /= array->shape[axis];
    }
    at->index[0] = start;
    at->offset += start * array->strides[0];
}

/* Steps over the next run of at most `most` elements, and returns its length and address. */
CGB_INLINE int next_run(cursor *at, int most, char **address)
{
    const cgb_array *array = at->array;
    int axis = array->ndim - 1;
    int64_t left = array->shape[axis] - at->index[axis];
    int length = left < most ? (int)left : most;
    *address = array->data + at->offset;
    at->index[axis] += length;
    at->offset += length * at->stride;
    for (; axis > 0 && at->index[axis] == array->shape[axis]; axis--) {
        at->offset += array->strides[axis - 1] - array->shape[axis] * array->strides[axis];
        at->index[axis] = 0;
        at->index[axis - 1]++;
    }
    return length;
}

/* memcpy is what makes an unaligned access legal; it compiles to a plain move. */
CGB_INLINE void copy_item(void *to, const void *from, int size, int swapped)
{
    if (!swapped)
        memcpy(to, from, (size_t)size);
    else
        for (int i = 0; i < size; i++)
            ((char *)to)[i] = ((const char *)from)[size - 1 - i];
}

static float from_half(uint16_t half)
{
    int exponent = half >> 10 & 31, fraction = half & 1023;
    float size = exponent == 31  ? (fraction ? NAN : INFINITY)
                 : exponent == 0 ? (float)fraction / 16777216.0f
                                 : (float)(fraction + 1024) * (float)(1 << exponent) / 33554432.0f;
    return half >> 15 ? -size : size;
}

#define AS_IS(item) (item)
#define AS_TRUTH(item) ((item) != 0)

/* Runs `statement` for each item. The contiguous and the repeated case are spelled out so that the
 * compiler vectorises them. */
#define FOR_EACH_ITEM(type, statement)                                                    \
    for (int done = 0, length; done < count; done += length) {                            \
        char *run;                                                                        \
        length = next_run(&at, count - done, &run);                                       \
        if (array->swapped) RUN(type, statement, at.stride, 1)                            \
        else if (at.stride == sizeof(type)) RUN(type, statement, (int64_t)sizeof(type), 0) \
        else if (at.stride == 0) RUN(type, statement, 0, 0)                               \
        else RUN(type, statement, at.stride, 0)                                           \
    }

#define RUN(type, statement, stride, is_swapped)                                          \
    for (intptr_t step = 0; step < length; step++) {                                      \
        const intptr_t i = (intptr_t)done + step; /* an int could wrap, and so would not vectorise */ \
        const int swapped = is_swapped;                                                   \
        char *address = run + step * (stride);                                            \
        type item;                                                                        \
        statement;                                                                        \
    }

#define READ(type, convert, target)                                                       \
    FOR_EACH_ITEM(type, (copy_item(&item, address, sizeof item, swapped), ((target *)to)[i] = (target)convert(item)))

#define WRITE(type, source)                                                               \
    FOR_EACH_ITEM(type, (item = (type)((const source *)from)[i], copy_item(address, &item, sizeof item, swapped)))

#define TYPE(kind, itemsize) ((kind) * 256 + (itemsize))

/* Only float32 arrays and Python numbers, held as doubles, ever feed a float32 kernel. */
static void gather_floats(const cgb_array *array, int64_t start, int count, void *__restrict to)
{
    cursor at;
    seek(&at, array, start);
    if (array->itemsize == 4)
        READ(float, AS_IS, float)
    else
        READ(double, AS_IS, float)
}

static void gather_doubles(const cgb_array *array, int64_t start, int count, void *__restrict to)
{
    cursor at;
    seek(&at, array, start);
    switch (TYPE(array->kind, array->itemsize)) {
    case TYPE('b', 1): READ(uint8_t, AS_TRUTH, double) break;
    case TYPE('u', 1): READ(uint8_t, AS_IS, double) break;
    case TYPE('u', 2): READ(uint16_t, AS_IS, double) break;
    case TYPE('u', 4): READ(uint32_t, AS_IS, double) break;
    case TYPE('u', 8): READ(uint64_t, AS_IS, double) break;
    case TYPE('i', 1): READ(int8_t, AS_IS, double) break;
    case TYPE('i', 2): READ(int16_t, AS_IS, double) break;
    case TYPE('i', 4): READ(int32_t, AS_IS, double) break;
    case TYPE('i', 8): READ(int64_t, AS_IS, double) break;
    case TYPE('f', 2): READ(uint16_t, from_half, double) break;
    case TYPE('f', 4): READ(float, AS_IS, double) break;
    case TYPE('f', 8): READ(double, AS_IS, double) break;
    default: READ(long double, AS_IS, double) break;
    }
}

static void apply_mask(const cgb_array *array, int64_t start, int count, void *__restrict to, int itemsize)
{
    cursor at;
    seek(&at, array, start);
#define MASK(target) \
    FOR_EACH_ITEM(char, (copy_item(&item, address, 1, swapped), ((target *)to)[i] = item ? (target)NAN : ((target *)to)[i]))
    if (itemsize == 4)
        MASK(float)
    else
        MASK(double)
}

void cgb_gather(const cgb_operand *operand, int64_t start, int count, void *to, int itemsize)
{
    if (cgb_is_plain(operand, itemsize) && count > 0)
        memcpy(to, operand->values.data + start * itemsize, (size_t)count * (size_t)itemsize);
    else
        (itemsize == 4 ? gather_floats : gather_doubles)(&operand->values, start, count, to);
    if (operand->mask.data)
        apply_mask(&operand->mask, start, count, to, itemsize);
}

CGB_INLINE size_t pattern_at(const char *address, int size, int swapped)
{
    uint16_t item;
    if (size == 1)
        return (uint8_t)*address;
    copy_item(&item, address, sizeof item, swapped);
    return item;
}

/* Several items a turn, whose loads all come before the first store. */
CGB_INLINE void tally_run(const char *run, int length, int64_t stride, int size, int swapped, uint32_t *tallies)
{
    const int apart = size == 1 ? 256 : 0;
    size_t items[CGB_BYTE_TALLIES];
    for (; length >= CGB_BYTE_TALLIES; length -= CGB_BYTE_TALLIES, run += CGB_BYTE_TALLIES * stride) {
        for (int i = 0; i < CGB_BYTE_TALLIES; i++)
            items[i] = pattern_at(run + i * stride, size, swapped);
        for (int i = 0; i < CGB_BYTE_TALLIES; i++)
            tallies[i * apart + items[i]]++;
    }
    for (; length; length--, run += stride)
        tallies[pattern_at(run, size, swapped)]++;
}

void cgb_tally_patterns(const cgb_array *array, int64_t start, int count, uint32_t *tallies)
{
    cursor at;
    seek(&at, array, start);
    for (int length; count; count -= length) {
        char *run;
        length = next_run(&at, count, &run);
        if (array->itemsize == 1)
            tally_run(run, length, at.stride, 1, 0, tallies);
        else if (array->swapped)
            tally_run(run, length, at.stride, 2, 1, tallies);
        else
            tally_run(run, length, at.stride, 2, 0, tallies);
    }
}

void cgb_scatter(const cgb_operand *operand, int64_t start, int count, const void *__restrict from, int itemsize)
{
    const cgb_array *array = &operand->values;
    cursor at;
    seek(&at, array, start);
    switch (TYPE(array->itemsize, itemsize)) {
    case TYPE(1, 4): WRITE(int8_t, float) break;
    case TYPE(1, 8): WRITE(int8_t, double) break;
    case TYPE(4, 4): WRITE(float, float) break;
    case TYPE(4, 8): WRITE(float, double) break;
    default: WRITE(double, double) break;
    }
}
