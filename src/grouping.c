/* Each step has its own short loop over a block. A store to a place that has yet to be loaded would
 * otherwise hold up the loads after it. */
#include "grouping.h"

#include <string.h>

#include "cgbthresh/generic.h"
#include "prefetch.h"

enum { BLOCK = 256, WORD = sizeof(uint64_t) };
enum { AHEAD = 32 }; /* items, which is about as many loads as a core has in flight */

CGB_INLINE int32_t code_at(cgb_codes codes, int64_t i)
{
    return codes.itemsize == 1 ? ((const int8_t *)codes.at)[i] : ((const int32_t *)codes.at)[i];
}

CGB_INLINE void set_code(cgb_codes codes, int64_t i, int32_t code)
{
    if (codes.itemsize == 1)
        ((int8_t *)codes.at)[i] = (int8_t)code;
    else
        ((int32_t *)codes.at)[i] = code;
}

/* ---- Labels ---- */

/* No two words have the same result, so an item that fits a word is known by its hash. */
CGB_INLINE uint64_t mixed(uint64_t word)
{
    const uint64_t golden = 0x9e3779b97f4a7c15; /* odd, and 2^64 over the golden ratio */
    word = (word ^ word >> 32) * golden;
    word = (word ^ word >> 32) * golden;
    return word ^ word >> 32;
}

CGB_INLINE uint64_t hash_of(const char *item, int64_t size)
{
    uint64_t hash = 0;
    uint64_t word = 0;
    if (size < WORD) {
        memcpy(&word, item, (size_t)size);
        return mixed(word);
    }
    for (int64_t at = 0; at < size; at += WORD) { /* the last word may overlap the one before */
        memcpy(&word, item + (at + WORD < size ? at : size - WORD), WORD);
        hash = mixed(hash ^ word);
    }
    return hash;
}

CGB_INLINE void hash_items(const char *items, int64_t size, int count, uint64_t *hashes)
{
    for (int i = 0; i < count; i++)
        hashes[i] = hash_of(items + i * size, size);
}

/* The usual sizes are spelled out, so that each is compiled to plain loads. */
static void hash_block(const cgb_label_table *table, int64_t start, int count, uint64_t *hashes)
{
    const int64_t size = table->itemsize;
    const char *items = table->items + start * size;
    if (size == 1) /* each byte has a slot of its own */
        for (int i = 0; i < count; i++)
            hashes[i] = table->is_boolean ? items[i] != 0 : (uint8_t)items[i];
    else if (size == 4)
        hash_items(items, 4, count, hashes);
    else if (size == WORD)
        hash_items(items, WORD, count, hashes);
    else
        hash_items(items, size, count, hashes);
}

/* The one that holds the label of item i, or else the free one in which that belongs. */
CGB_INLINE int32_t *slot_of(const cgb_label_table *table, uint64_t hash, int64_t i)
{
    const int64_t size = table->itemsize;
    for (uint64_t place = hash;; place++) {
        int32_t *slot = table->slots + (place & (uint64_t)(table->n_slots - 1));
        if (!*slot)
            return slot;
        const cgb_label *label = table->labels + (*slot - 1);
        if (label->hash == hash && (size <= WORD || !memcmp(table->items + label->first * size,
                                                            table->items + i * size, (size_t)size)))
            return slot;
    }
}

void cgb_fill_slots(const cgb_label_table *table)
{
    for (int32_t code = 0; code < table->n_labels; code++)
        *slot_of(table, table->labels[code].hash, table->labels[code].first) = code + 1;
}

/* The usual labels of classes need no table. Returns whether all these are of the first two. */
static int number_of_two(cgb_label *labels, const uint64_t *hashes, int count, int8_t *codes)
{
    const uint64_t first = labels[0].hash;
    const uint64_t second = labels[1].hash;
    int n_first = 0;
    int n_second = 0;
    for (intptr_t i = 0; i < count; i++) {
        n_first += hashes[i] == first;
        n_second += codes[i] = hashes[i] == second;
    }
    if (n_first + n_second < count)
        return 0;
    labels[0].count += n_first;
    labels[1].count += n_second;
    return 1;
}

/* Returns how many found room. */
static int look_up(cgb_label_table *shared, const uint64_t *hashes, int64_t start, int count,
                   int32_t *found)
{
    const cgb_label_table table = *shared; /* a copy, which no store can alias */
    for (int i = 0; i < count; i++) {
        if (table.mask && table.mask[start + i]) {
            found[i] = -1;
            continue;
        }
        int32_t *slot = slot_of(&table, hashes[i], start + i);
        if (!*slot) {
            if (shared->n_labels == table.room)
                return i;
            table.labels[shared->n_labels] = (cgb_label){hashes[i], start + i, 0};
            *slot = (int32_t)++shared->n_labels;
        }
        found[i] = *slot - 1;
    }
    return count;
}

int64_t cgb_number_labels(cgb_label_table *table, int64_t start, int64_t stop, cgb_codes codes)
{
    cgb_label *labels = table->labels;
    uint64_t hashes[BLOCK];
    int32_t found[BLOCK];
    for (; start < stop; start += BLOCK) {
        const int count = stop - start < BLOCK ? (int)(stop - start) : BLOCK;
        hash_block(table, start, count, hashes);
        const int has_two =
            table->n_labels == 2 && codes.itemsize == 1 && table->itemsize <= WORD && !table->mask;
        if (has_two && number_of_two(labels, hashes, count, (int8_t *)codes.at + start))
            continue;
        const int n_found = look_up(table, hashes, start, count, found);
        for (intptr_t i = 0; i < n_found; i++)
            set_code(codes, start + i, found[i]);
        for (int i = 0; i < n_found; i++)
            if (found[i] >= 0)
                labels[found[i]].count++;
        if (n_found < count)
            return start + n_found;
    }
    return stop;
}

void cgb_recode(cgb_codes codes, int64_t start, int64_t stop, const intptr_t *new_codes)
{
    for (int64_t i = start; i < stop; i++)
        set_code(codes, i, (int32_t)new_codes[code_at(codes, i) + 1]);
}

/* ---- Groups ---- */

int cgb_order_by_code(cgb_codes codes, int64_t start, int64_t stop, intptr_t *next,
                      int64_t n_groups, intptr_t *order, int64_t length)
{
    intptr_t places[BLOCK];
    for (; start < stop; start += BLOCK) {
        const int count = stop - start < BLOCK ? (int)(stop - start) : BLOCK;
        for (int i = 0; i < count; i++) {
            const int32_t code = code_at(codes, start + i);
            if (code >= n_groups || (places[i] = code < 0 ? -1 : next[code]++) >= length)
                return 1;
            CGB_PREFETCH((uintptr_t)order + (uintptr_t)places[i] * sizeof *order);
        }
        for (int i = 0; i < count; i++)
            if (places[i] >= 0)
                order[places[i]] = (intptr_t)(start + i);
    }
    return 0;
}

CGB_INLINE int take_of_size(cgb_row row, const intptr_t *positions, int64_t count, char *to,
                            int64_t size)
{
    for (int64_t i = 0; i < count; i++) {
        if ((uint64_t)positions[i] >= (uint64_t)row.length)
            return 1;
        if (i + AHEAD < count)
            CGB_PREFETCH((uintptr_t)row.data +
                         (uintptr_t)positions[i + AHEAD] * (uintptr_t)row.stride);
        memcpy(to + i * size, row.data + positions[i] * row.stride, (size_t)size);
    }
    return 0;
}

int cgb_take_items(cgb_row row, const intptr_t *positions, int64_t count, char *to)
{
    switch (row.itemsize) {
    case 1:
        return take_of_size(row, positions, count, to, 1);
    case 4:
        return take_of_size(row, positions, count, to, 4);
    case WORD:
        return take_of_size(row, positions, count, to, WORD);
    default:
        return take_of_size(row, positions, count, to, row.itemsize);
    }
}
