/* The element-wise operations on whole operands, one stretch of problems after another. */
#ifndef CGB_ELEMENTWISE_H
#define CGB_ELEMENTWISE_H

#include "passes.h"

/* The elements, if the kernels can use them where they lie. */
CGB_INLINE element *plain_elements(const cgb_operand *operand)
{
    return operand->values.data && cgb_is_plain(operand, sizeof(element)) ? (element *)operand->values.data : NULL;
}

static element *writable_elements(const cgb_call *call, const cgb_operand *result)
{
    for (int j = 0; j < CGB_N_ARGUMENTS; j++)
        if (call->arguments[j].values.data == result->values.data)
            return NULL;
    return plain_elements(result);
}

/* NumPy's arrays tend to start halfway into a vector, and then every other load straddles two cache
 * lines. A long run therefore begins with a short stretch. */
CGB_INLINE int first_stretch(const element *elements, int64_t start, int64_t stop)
{
    const int past_boundary = elements ? (int)((uintptr_t)(elements + start) / sizeof(element) % CGB_WIDTH) : 0;
    return past_boundary && stop - start > 8 * STRETCH ? CGB_WIDTH - past_boundary : STRETCH;
}

/* For a result that the last pass does not write in place, and so cannot copy on its way. */
CGB_INLINE void back_up(const cgb_call *call, const element *plain, int64_t start, int count)
{
    const int itemsize = call->results[0].values.itemsize;
    char *to = (char *)call->backup + start * itemsize;
    if (plain)
        memcpy(to, plain + start, (size_t)count * sizeof(element));
    else
        cgb_gather(&call->results[0], start, count, to, itemsize);
}

/* The table, if the two results are its only columns, the second before the first: so lie the
 * posteriors of a model. */
CGB_INLINE element *table_of_pairs(const cgb_call *call)
{
    const cgb_operand *results = call->results;
    if (cgb_result_count(call->operation) != 2)
        return NULL;
    for (int r = 0; r < 2; r++)
        if (!results[r].values.data || !cgb_is_native(&results[r], sizeof(element)) || results[r].values.ndim != 1 ||
            results[r].values.strides[0] != 2 * sizeof(element))
            return NULL;
    return results[0].values.data == results[1].values.data + sizeof(element) ? (element *)results[1].values.data : NULL;
}

NOT_INLINE void write_pairs(element *__restrict to, int count, const element *left, const element *right)
{
    for (intptr_t i = 0; i < count; i++)
        to[2 * i] = left[i], to[2 * i + 1] = right[i];
}

/* Which prior is the complement of the other, or 0. */
CGB_INLINE int absent_prior(const cgb_operand *arguments)
{
    const int has_first = arguments[CGB_PRIOR1].values.data != NULL, has_second = arguments[CGB_PRIOR2].values.data != NULL;
    return has_first == has_second ? 0 : has_first ? CGB_PRIOR2 : CGB_PRIOR1;
}

static int elementwise(const cgb_call *call, int64_t start, int64_t stop)
{
    const cgb_operand *arguments = call->arguments;
    const int n_results = cgb_result_count(call->operation);
    const int longest = stop - start < STRETCH ? whole_vectors((int)(stop - start)) : STRETCH;
    buffer spare[CGB_N_ARGUMENTS], staged[CGB_MAX_RESULTS], ones;
    const element *readable[CGB_N_ARGUMENTS];
    element *writable[CGB_MAX_RESULTS] = {NULL}, *table = table_of_pairs(call);
    problems block;
    int varying[CGB_N_ARGUMENTS], n_varying = 0, invalid = 0;

    fill(ones.at, longest, 1);
    block.varying = 0;
    for (int j = 0; j < CGB_N_ARGUMENTS; j++) {
        block.arguments[j] = ones.at;
        if (arguments[j].values.data && cgb_is_uniform(&arguments[j])) {
            fill(spare[j].at, longest, *read_block(&arguments[j], 0, 1, &spare[j]));
            block.arguments[j] = spare[j].at;
        } else if (arguments[j].values.data) {
            readable[n_varying] = plain_elements(&arguments[j]);
            varying[n_varying++] = j;
            block.varying |= 1 << j;
        }
    }
    for (int r = 0; r < n_results; r++)
        writable[r] = writable_elements(call, &call->results[r]);
    block.has_costs = arguments[CGB_COST1].values.data || arguments[CGB_COST2].values.data;
    block.absent_prior = absent_prior(arguments);
    block.complement = spare[block.absent_prior].at;
    if (block.absent_prior)
        block.arguments[block.absent_prior] = block.complement;
    find_constants(call->operation, &block, longest / CGB_WIDTH);

    int length = first_stretch(n_varying ? readable[0] : NULL, start, stop);
    for (int64_t at = start; at < stop; at += length, length = STRETCH) {
        const int count = stop - at < length ? (int)(stop - at) : length, is_whole = count % CGB_WIDTH == 0;
        for (int i = 0; i < n_varying; i++) {
            const int j = varying[i];
            block.arguments[j] = readable[i] && is_whole ? readable[i] + at : read_block(&arguments[j], at, count, &spare[j]);
        }
        for (int r = 0; r < n_results; r++)
            block.results[r] = writable[r] && is_whole ? writable[r] + at : staged[r].at;
        block.n_vectors = whole_vectors(count) / CGB_WIDTH;
        block.backup = call->backup && block.results[0] != staged[0].at ? (element *)call->backup + at : NULL;
        if (call->backup && !block.backup)
            back_up(call, writable[0], at, count);
        invalid |= solve_block(call->operation, &block);
        if (table) {
            write_pairs(table + 2 * at, count, staged[1].at, staged[0].at);
            continue;
        }
        for (int r = 0; r < n_results; r++)
            if (block.results[r] == staged[r].at && call->results[r].values.data)
                write_block(&call->results[r], at, count, &staged[r]);
    }
    return invalid;
}

#if CGB_PRECISION == 64
CGB_INLINE int solve_point(int operation, const double *arguments, double *results)
{
    lanes result[CGB_MAX_RESULTS] = {cgb_set(0.0), cgb_set(0.0), cgb_set(0.0)};
    CGB(evaluate_point)(operation, arguments, result);
    for (int r = 0; r < CGB_MAX_RESULTS; r++)
        results[r] = first_lane(result[r]);
    return isnan(results[0]) ? cgb_solve_carefully(operation, arguments, results) : 0;
}

NOT_INLINE int solve_any_point(int operation, const double *arguments, double *results)
{
    return solve_point(operation, arguments, results);
}

/* The commonest operation is spared the registers that the longest must save. */
static int solve_one(int operation, const double *arguments, double *results)
{
    if (operation == cgb_operation_threshold)
        return solve_point(cgb_operation_threshold, arguments, results);
    return solve_any_point(operation, arguments, results);
}
#endif

#endif
