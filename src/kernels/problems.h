/* One block of two-class problems: branch-free passes, then a second look at the lanes that they
 * declined. Validation therefore costs valid input next to nothing.
 *
 * A formula is one long chain of dependent instructions, and the processor cannot see far enough
 * ahead to start on the next vector. So each pass ends at a division or a square root. */
#ifndef CGB_PROBLEMS_H
#define CGB_PROBLEMS_H

#include "block.h"

enum { MOST_VECTORS = BLOCK / CGB_WIDTH };

typedef struct {
    int n_vectors, has_costs;
    int has_one_shape;   /* only the means and x vary, and find_peak_ratios has been called */
    element *complement; /* if set, this is the second prior, still to be found from the first */
    element *backup;     /* if set, receives what the only result held before */
    const element *arguments[CGB_N_ARGUMENTS];
    element *results[CGB_MAX_RESULTS]; /* distinct from the arguments */
    lanes twice_k[MOST_VECTORS], share[MOST_VECTORS], root[MOST_VECTORS], reach[MOST_VECTORS];
} problems;

/* Counted in vectors, so that one register indexes the arguments and the intermediates alike. */
#define FOR_EACH_VECTOR_OF(v, block) UNROLL_TWICE for (size_t v = 0, end = (size_t)(block)->n_vectors; v < end; v++)
#define AT(array, v) ((array) + (v) * CGB_WIDTH)

/* The passes visit the arrays in turns, which leaves the hardware's prefetcher idle for too long. So
 * they share out the next stretch's arrays, and memory is busy throughout. A whole block ahead, the
 * arrays would evict each other. */
enum { STRETCH = BLOCK / 2 };
CGB_INLINE void prefetch_next_stretch(const element *at) { prefetch(at, STRETCH); }

CGB_INLINE void reduction_pass(problems *block, int has_costs, int lone_prior)
{
    const element *sigma1 = block->arguments[CGB_SIGMA1], *sigma2 = block->arguments[CGB_SIGMA2];
    const element *prior1 = block->arguments[CGB_PRIOR1], *prior2 = block->arguments[CGB_PRIOR2];
    const element *cost1 = block->arguments[CGB_COST1], *cost2 = block->arguments[CGB_COST2];
    element *complement = block->complement;
    FOR_EACH_VECTOR_OF(v, block) {
        lanes width1 = load(AT(sigma1, v)), width2 = load(AT(sigma2, v)), weight1 = load(AT(prior1, v));
        lanes weight2 = lone_prior ? as_element(cgb_sub(cgb_set(1.0), weight1)) : load(AT(prior2, v));
        prefetch_next_stretch(AT(prior1, v));
        if (lone_prior)
            store(AT(complement, v), weight2);
        else
            prefetch_next_stretch(AT(prior2, v));
        if (has_costs) {
            weight1 = CGB(weight)(weight1, load(AT(cost1, v)));
            weight2 = CGB(weight)(weight2, load(AT(cost2, v)));
        }
        CGB(reduced_log) reduced = CGB(reduce_peak_ratio)(width1, width2, weight1, weight2, lone_prior);
        block->twice_k[v] = reduced.e; /* both halves wait here for finish_peak_ratio */
        block->root[v] = reduced.s;
        block->share[v] = CGB(narrow_share)(width1, width2);
    }
}

/* Also finds the shares. */
NOT_INLINE void reduce_peak_ratios(problems *block)
{
    if (block->has_costs)
        reduction_pass(block, 1, 0);
    else if (block->complement)
        reduction_pass(block, 0, 1);
    else
        reduction_pass(block, 0, 0);
}

CGB_INLINE void finish_peak_ratio(problems *block, const element *sigma1, size_t v)
{
    const CGB(reduced_log) reduced = {block->twice_k[v], block->root[v]};
    prefetch_next_stretch(AT(sigma1, v));
    block->twice_k[v] = CGB(finish_log)(reduced, 2);
}

NOT_INLINE void find_peak_ratios(problems *block)
{
    const element *sigma1 = block->arguments[CGB_SIGMA1];
    reduce_peak_ratios(block);
    FOR_EACH_VECTOR_OF(v, block) finish_peak_ratio(block, sigma1, v);
}

/* A pass loads only the fields that its formula reads: the compiler drops the rest. */
CGB_INLINE void load_shapes(CGB(problem) *p, const element *const *a, const problems *block, size_t v)
{
    p->sigma1 = load(AT(a[CGB_SIGMA1], v)), p->prior1 = load(AT(a[CGB_PRIOR1], v));
    p->sigma2 = load(AT(a[CGB_SIGMA2], v)), p->prior2 = load(AT(a[CGB_PRIOR2], v));
    p->twice_k = block->twice_k[v], p->share = block->share[v];
}

CGB_INLINE void load_positions(CGB(problem) *p, const element *const *a, size_t v)
{
    p->mu1 = load(AT(a[CGB_MU1], v)), p->mu2 = load(AT(a[CGB_MU2], v)), p->x = load(AT(a[CGB_X], v));
}

CGB_INLINE void find_root(CGB(problem) *p, const element *const *a, problems *block, size_t v, lanes *extent)
{
    load_positions(p, a, v);
    prefetch_next_stretch(AT(a[CGB_MU1], v));
    prefetch_next_stretch(AT(a[CGB_MU2], v));
    CGB(find_root)(p);
    block->root[v] = p->root;
    block->reach[v] = p->reach;
    extent[0] = cgb_min(p->root, extent[0]);
    extent[1] = cgb_max(p->root, extent[1]);
}

/* Square roots leave the multipliers idle, so the logarithms are finished here, a few vectors ahead.
 * Returns whether all the problems cross plainly. */
NOT_INLINE int find_roots(problems *block)
{
    const element *a[CGB_N_ARGUMENTS];
    const size_t count = (size_t)block->n_vectors, lead = count < 4 ? count : 4;
    lanes extent[] = {cgb_set(1.0), cgb_set(1.0)};
    CGB(problem) p;
    memcpy(a, block->arguments, sizeof a); /* a local copy, which no store can alias */
    if (block->has_one_shape) {
        load_shapes(&p, a, block, 0);
        FOR_EACH_VECTOR_OF(v, block) find_root(&p, a, block, v, extent);
    } else {
        size_t v;
        for (v = 0; v < lead; v++)
            finish_peak_ratio(block, a[CGB_SIGMA1], v);
        UNROLL_TWICE
        for (v = 0; v < count - lead; v++) {
            load_shapes(&p, a, block, v), find_root(&p, a, block, v, extent);
            finish_peak_ratio(block, a[CGB_SIGMA1], v + lead);
        }
        for (; v < count; v++)
            load_shapes(&p, a, block, v), find_root(&p, a, block, v, extent);
    }
    /* Where a NaN root hides the others, as on Arm, the answer is no. */
    return !cgb_bits(cgb_or(CGB(is_extreme)(extent[0], extent[1]), cgb_unordered(extent[0], extent[1])));
}

/* Returns whether a lane may have been declined. */
CGB_INLINE int formula_loop(int operation, int crosses_plainly, int has_one_shape, const problems *block)
{
    const element *a[CGB_N_ARGUMENTS];
    element *results[CGB_MAX_RESULTS], *backup = block->backup;
    lanes sum = cgb_set(0.0); /* NaN once any lane is */
    CGB(problem) p;
    memcpy(a, block->arguments, sizeof a);
    memcpy(results, block->results, sizeof results);
    p.crosses_plainly = crosses_plainly;
    load_shapes(&p, a, block, 0);
    FOR_EACH_VECTOR_OF(v, block) {
        lanes result[CGB_MAX_RESULTS];
        if (!has_one_shape) {
            load_shapes(&p, a, block, v);
            prefetch_next_stretch(AT(a[CGB_SIGMA2], v));
        }
        load_positions(&p, a, v);
        p.root = block->root[v], p.reach = block->reach[v];
        CGB(evaluate)(operation, &p, result);
        sum = cgb_add(sum, crosses_plainly ? result[0] : cgb_abs(result[0]));
        prefetch_next_stretch(AT(results[0], v));
        if (cgb_result_count(operation) == 1 && backup) { /* here, where arithmetic hides the copy */
            prefetch_next_stretch(AT(backup, v));
            memcpy(AT(backup, v), AT(results[0], v), CGB_WIDTH * sizeof(element));
        }
        for (int r = 0; r < cgb_result_count(operation); r++)
            store(AT(results[r], v), result[r]);
    }
    return cgb_bits(cgb_unordered(sum, sum));
}

/* The flags are constants in each loop. Only the two cheapest operations gain by them. */
CGB_INLINE int formula_pass(int operation, int crosses_plainly, const problems *block)
{
    if (!crosses_plainly || (operation != cgb_operation_threshold && operation != cgb_operation_boundaries))
        return formula_loop(operation, 0, 0, block);
    return block->has_one_shape ? formula_loop(operation, 1, 1, block) : formula_loop(operation, 1, 0, block);
}

NOT_INLINE int solve_carefully(int operation, const double *arguments, double *results)
{
    return cgb_solve(operation, arguments, results);
}

NOT_INLINE void redo_lanes(int operation, const problems *block, size_t v, int chosen)
{
    for (int lane = 0; lane < CGB_WIDTH; lane++) {
        double arguments[CGB_N_ARGUMENTS], results[CGB_MAX_RESULTS];
        if (!(chosen >> lane & 1))
            continue;
        for (int j = 0; j < CGB_N_ARGUMENTS; j++)
            arguments[j] = AT(block->arguments[j], v)[lane];
        solve_carefully(operation, arguments, results);
        for (int r = 0; r < cgb_result_count(operation); r++)
            AT(block->results[r], v)[lane] = (element)results[r];
    }
}

/* Invalid and missing lanes are settled as vectors, since real data can be full of them. Valid
 * lanes are redone one by one. Returns the invalid lanes. */
CGB_INLINE int settle(int operation, int n_results, int has_costs, const problems *block, size_t v)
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

/* Nothing could predict which vectors hold a declined lane, so they are first marked, 32 at a time. */
CGB_INLINE int second_look(int operation, int n_results, int has_costs, const problems *block)
{
    int invalid = 0;
    for (size_t start = 0, end = (size_t)block->n_vectors; start < end; start += 32) {
        uint32_t marks = 0;
        for (size_t v = start + 32 < end ? start + 32 : end; v-- > start;) {
            const lanes first = load(AT(block->results[0], v));
            marks = 2 * marks + (cgb_bits(cgb_unordered(first, first)) != 0);
        }
        for (; marks; marks &= marks - 1)
            invalid |= settle(operation, n_results, has_costs, block, start + lowest_bit(marks));
    }
    return invalid != 0;
}

/* Returns whether any problem is invalid. */
NOT_INLINE int solve_block(int operation, problems *block)
{
    const int needs_crossings = cgb_needs_crossings(operation);
    if (!block->has_one_shape)
        (needs_crossings ? reduce_peak_ratios : find_peak_ratios)(block);
    const int crosses_plainly = needs_crossings && find_roots(block);
    int declined = 0;
#define FORMULA_PASS(name, n_results, crossings) \
    case cgb_operation_##name: declined = formula_pass(cgb_operation_##name, crosses_plainly, block); break;
    switch (operation) { CGB_FOR_EACH_OPERATION(FORMULA_PASS) }
    if (!declined)
        return 0;
    int n_results = cgb_result_count(operation);
    if (n_results == 1 && !block->has_costs) /* the usual case gets a loop of its own */
        return second_look(operation, 1, 0, block);
    return second_look(operation, n_results, 1, block);
}

#endif
