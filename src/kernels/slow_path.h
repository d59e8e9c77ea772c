/* The lanes that the passes flagged, which are invalid, missing or extreme. */
#ifndef CGB_SLOW_PATH_H
#define CGB_SLOW_PATH_H

#include "problems.h"

NOT_INLINE void redo_lanes(int operation, const problems *block, size_t v, int chosen)
{
    for (int lane = 0; lane < CGB_WIDTH; lane++) {
        double arguments[CGB_N_ARGUMENTS], results[CGB_MAX_RESULTS];
        if (!(chosen >> lane & 1))
            continue;
        for (int j = 0; j < CGB_N_ARGUMENTS; j++)
            arguments[j] = AT(block->arguments[j], v)[lane];
        cgb_solve_carefully(operation, arguments, results);
        for (int r = 0; r < cgb_result_count(operation); r++)
            AT(block->results[r], v)[lane] = (element)results[r];
    }
}

/* Invalid and missing lanes are answered as vectors, since real data can be full of them. Valid
 * lanes are redone one by one. Returns the invalid lanes. */
CGB_INLINE int fix_up_vector(int operation, int n_results, int has_costs, const problems *block, size_t v)
{
    lanes a[CGB_N_ARGUMENTS], first = load(AT(block->results[0], v));
    CGB_UNROLL
    for (int j = 0; j < CGB_N_ARGUMENTS; j++)
        a[j] = load(AT(block->arguments[j], v));
    const cgb_mask answered = cgb_eq(first, first), invalid = CGB(is_invalid)(a, has_costs);
    const int redo = lanes_without(cgb_or(cgb_or(answered, invalid), CGB(is_missing)(a, has_costs)));
    for (int r = 0; r < n_results; r++) {
        element *result = AT(block->results[r], v);
        store(result, cgb_select(answered, load(result), cgb_set(cgb_no_result(operation, r))));
    }
    if (redo)
        redo_lanes(operation, block, v, redo);
    return cgb_bits(invalid);
}

/* Nothing could predict which vectors hold a flagged lane, so they are first marked, 32 at a time. */
CGB_INLINE int fix_up_block(int operation, int n_results, int has_costs, const problems *block)
{
    int invalid = 0;
    for (size_t start = 0, end = (size_t)block->n_vectors; start < end; start += 32) {
        uint32_t marks = 0;
        for (size_t v = start + 32 < end ? start + 32 : end; v-- > start;) {
            const lanes first = load(AT(block->results[0], v));
            marks = 2 * marks + (cgb_bits(cgb_unordered(first, first)) != 0);
        }
        for (; marks; marks &= marks - 1)
            invalid |= fix_up_vector(operation, n_results, has_costs, block, start + lowest_bit(marks));
    }
    return invalid != 0;
}

/* Returns whether any problem is invalid. */
NOT_INLINE int slow_path(int operation, const problems *block)
{
    const int n_results = cgb_result_count(operation);
    if (n_results == 1 && !block->has_costs) /* the usual case gets a loop of its own */
        return fix_up_block(operation, 1, 0, block);
    return fix_up_block(operation, n_results, 1, block);
}

#endif
