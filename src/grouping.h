/* From a key for each sample to the samples of each group. Nothing here sorts the samples. */
#ifndef CGB_GROUPING_H
#define CGB_GROUPING_H

#include <stdint.h>

/* The number of each sample's label, or -1. */
typedef struct {
    void *at;
    int itemsize; /* 1 or 4 */
} cgb_codes;

typedef struct {
    uint64_t hash;
    int64_t first; /* the position of the first item that has it */
    int64_t count;
} cgb_label;

enum { CGB_SLOTS_PER_LABEL = 4, CGB_LEAST_SLOTS = 256 };

/* A hash table of the distinct items of an array, which are the same if their bytes are. */
typedef struct {
    const char *items;
    int64_t itemsize;
    int is_boolean;   /* then all bytes but 0 are the same */
    const char *mask; /* set where an item is missing; or NULL */
    cgb_label *labels;
    int64_t n_labels, room;
    int32_t *slots;  /* one more than the number of a label, or 0 */
    int64_t n_slots; /* a power of two */
} cgb_label_table;

/* Enters the labels in slots that are all 0. */
void cgb_fill_slots(const cgb_label_table *table);

/* Numbers the labels in the order in which they come. Returns `stop`, or the position of the first
 * item whose label found no room. */
int64_t cgb_number_labels(cgb_label_table *table, int64_t start, int64_t stop, cgb_codes codes);

/* Each code c becomes new_codes[c + 1]. */
void cgb_recode(cgb_codes codes, int64_t start, int64_t stop, const intptr_t *new_codes);

/* A counting sort: each sample's position goes to order[next[code]++]. Returns whether a code or a
 * place lay outside its array. */
int cgb_order_by_code(cgb_codes codes, int64_t start, int64_t stop, intptr_t *next,
                      int64_t n_groups, intptr_t *order, int64_t length);

typedef struct {
    const char *data;
    int64_t length, stride, itemsize;
} cgb_row;

/* Copies the items at these positions. Returns whether one lay outside the row. */
int cgb_take_items(cgb_row row, const intptr_t *positions, int64_t count, char *to);

#endif
