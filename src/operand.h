/* Blocks of floats from, and into, arrays of any shape, stride, type, byte order and alignment.
 *
 * Elements are addressed by their index in C order, so any thread can start anywhere, and each
 * array merges its own axes whatever the other arrays of the call look like. */
#ifndef CGB_OPERAND_H
#define CGB_OPERAND_H

#include <stdint.h>

enum { CGB_MAX_AXES = 64 };

typedef struct {
    char *data; /* NULL if the array is absent */
    char kind;  /* NumPy's: 'b', 'i', 'u' or 'f' */
    int itemsize, swapped, ndim;
    int64_t shape[CGB_MAX_AXES], strides[CGB_MAX_AXES];
} cgb_array;

typedef struct {
    cgb_array values;
    cgb_array mask; /* optional; where it is set, the value reads as NaN */
} cgb_operand;

/* Starts an array of one element. */
static inline void cgb_array_init(cgb_array *array, void *data, char kind, int itemsize, int swapped)
{
    array->data = (char *)data, array->kind = kind, array->itemsize = itemsize, array->swapped = swapped;
    array->ndim = 1, array->shape[0] = 1, array->strides[0] = 0;
}

/* Appends an inner axis, merged with the one before where a single stride serves both. */
static inline void cgb_array_add_axis(cgb_array *array, int64_t length, int64_t stride)
{
    int last = array->ndim - 1;
    if (length == 1)
        return;
    if (array->shape[last] == 1 || array->strides[last] == length * stride)
        array->shape[last] *= length;
    else
        array->shape[last = array->ndim++] = length;
    array->strides[last] = stride;
}

/* An unmasked run of native floats of `itemsize` bytes; a step of 0 repeats one value. */
static inline void cgb_operand_init(cgb_operand *operand, const void *data, int itemsize, int64_t length, int step)
{
    cgb_array_init(&operand->values, (void *)data, 'f', itemsize, 0);
    cgb_array_add_axis(&operand->values, length, step * itemsize);
    operand->mask.data = 0;
}

static inline int cgb_is_uniform(const cgb_operand *operand)
{
    return operand->values.ndim == 1 && operand->values.strides[0] == 0 && !operand->mask.data;
}

/* Whether it holds unmasked native floats of `itemsize` bytes, the first of them aligned. */
static inline int cgb_is_native(const cgb_operand *operand, int itemsize)
{
    const cgb_array *a = &operand->values;
    return a->kind == 'f' && a->itemsize == itemsize && !a->swapped && !operand->mask.data && (uintptr_t)a->data % (unsigned)itemsize == 0;
}

/* Whether it is one run of them. */
static inline int cgb_is_plain(const cgb_operand *operand, int itemsize)
{
    const cgb_array *a = &operand->values;
    return a->ndim == 1 && (a->strides[0] == itemsize || a->shape[0] == 1) && cgb_is_native(operand, itemsize);
}

/* Whether it is rows of them, each of which is a run or repeats one value. */
static inline int cgb_is_table(const cgb_operand *operand, int itemsize)
{
    const cgb_array *a = &operand->values;
    return a->ndim == 2 && a->strides[0] % itemsize == 0 && (a->strides[1] == itemsize || a->strides[1] == 0) && cgb_is_native(operand, itemsize);
}

/* Copies `count` elements, from index `start`, to native floats of `itemsize` bytes. */
void cgb_gather(const cgb_operand *operand, int64_t start, int count, void *to, int itemsize);

enum { CGB_BYTE_TALLIES = 4 }; /* in turns, so that a flat region of an image does not queue for one */

/* Counts each pattern of bits among items of two bytes, or of one in that many tallies of 256. */
void cgb_tally_patterns(const cgb_array *array, int64_t start, int count, uint32_t *tallies);

/* The reverse of cgb_gather. The operand holds float32, float64 or int8. */
void cgb_scatter(const cgb_operand *operand, int64_t start, int count, const void *from, int itemsize);

#endif
