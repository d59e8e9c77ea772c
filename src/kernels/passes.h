/* Solving a block of problems: branch-free passes, then the slow path for any lanes that they
 * flagged. Validation therefore costs valid input next to nothing.
 *
 * A formula is one long chain of dependent instructions, and the processor cannot see far enough
 * ahead to start on the next vector. So each pass ends at a division or a square root. */
#ifndef CGB_PASSES_H
#define CGB_PASSES_H

#include "slow_path.h"

/* The passes visit the arrays in turns, which leaves the hardware's prefetcher idle for too long. So
 * they share out the next stretch's arrays, and memory is busy throughout. A whole block ahead, the
 * arrays would evict each other. */
enum { STRETCH = BLOCK / 2 };
CGB_INLINE void prefetch_next_stretch(const element *at) { prefetch(at, STRETCH); }

CGB_INLINE void reduction_pass(problems *block, int has_costs, int lone_prior, int finds_shares)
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
        if (finds_shares)
            block->share[v] = CGB(narrow_share)(width1, width2);
    }
}

/* Also finds an absent prior. The usual one, the second, needs no pass of its own. */
NOT_INLINE void reduce_peak_ratios(problems *block, int finds_shares)
{
    if (block->absent_prior == CGB_PRIOR2 && !block->has_costs) {
        reduction_pass(block, 0, 1, finds_shares);
        return;
    }
    if (block->absent_prior) {
        const element *given = block->arguments[CGB_PRIOR1 + CGB_PRIOR2 - block->absent_prior];
        element *complement = block->complement;
        FOR_EACH_VECTOR_OF(v, block) store(AT(complement, v), cgb_sub(cgb_set(1.0), load(AT(given, v))));
    }
    if (block->has_costs)
        reduction_pass(block, 1, 0, finds_shares);
    else
        reduction_pass(block, 0, 0, finds_shares);
}

CGB_INLINE void finish_peak_ratio(problems *block, const element *sigma1, size_t v)
{
    const CGB(reduced_log) reduced = {block->twice_k[v], block->root[v]};
    prefetch_next_stretch(AT(sigma1, v));
    block->twice_k[v] = CGB(finish_log)(reduced, 2);
}

NOT_INLINE void finish_peak_ratios(problems *block)
{
    const element *sigma1 = block->arguments[CGB_SIGMA1];
    FOR_EACH_VECTOR_OF(v, block) finish_peak_ratio(block, sigma1, v);
}

/* The shape of a problem is all but its means and x. A pass loads only the fields that its formula
 * reads: the compiler drops the rest. And where a shape is loaded before the loop, the compiler
 * moves there all that follows from it. */
CGB_INLINE void load_shape(CGB(problem) *p, const element *const *a, const problems *block, size_t v)
{
    p->sigma1 = load(AT(a[CGB_SIGMA1], v)), p->prior1 = load(AT(a[CGB_PRIOR1], v));
    p->sigma2 = load(AT(a[CGB_SIGMA2], v)), p->prior2 = load(AT(a[CGB_PRIOR2], v));
    p->twice_k = block->twice_k[v], p->share = block->share[v];
}

CGB_INLINE void load_positions(CGB(problem) *p, const element *const *a, size_t v)
{
    p->mu1 = load(AT(a[CGB_MU1], v)), p->mu2 = load(AT(a[CGB_MU2], v)), p->x = load(AT(a[CGB_X], v));
}

/* Widens `extent`, the least and the greatest root so far. */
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
    if (varies(block, PEAK_RATIO)) {
        size_t v;
        for (v = 0; v < lead; v++)
            finish_peak_ratio(block, a[CGB_SIGMA1], v);
        UNROLL_TWICE
        for (v = 0; v < count - lead; v++) {
            load_shape(&p, a, block, v), find_root(&p, a, block, v, extent);
            finish_peak_ratio(block, a[CGB_SIGMA1], v + lead);
        }
        for (; v < count; v++)
            load_shape(&p, a, block, v), find_root(&p, a, block, v, extent);
    } else {
        load_shape(&p, a, block, 0);
        FOR_EACH_VECTOR_OF(v, block) find_root(&p, a, block, v, extent);
    }
    /* Where a NaN root hides the others, as on Arm, the answer is no. */
    return !cgb_bits(cgb_or(CGB(is_extreme)(extent[0], extent[1]), cgb_unordered(extent[0], extent[1])));
}

CGB_INLINE int is_posterior(int operation)
{
    return operation == cgb_operation_posterior || operation == cgb_operation_both_posteriors;
}

CGB_INLINE int needs_odds(int operation) { return operation == cgb_operation_log_odds || is_posterior(operation); }

CGB_INLINE void odds_pass(problems *block, int finds_units)
{
    const element *a[CGB_N_ARGUMENTS];
    CGB(standard_units) units;
    memcpy(a, block->arguments, sizeof a);
    if (!finds_units)
        units = block->units;
    FOR_EACH_VECTOR_OF(v, block) {
        CGB(problem) p;
        load_shape(&p, a, block, v), load_positions(&p, a, v);
        if (finds_units) {
            units = CGB(standard_units_of)(&p);
            prefetch_next_stretch(AT(a[CGB_MU1], v));
            prefetch_next_stretch(AT(a[CGB_MU2], v));
        }
        prefetch_next_stretch(AT(a[CGB_X], v));
        block->odds[v] = CGB(odds_at)(p.x, &units, p.twice_k);
    }
}

NOT_INLINE void find_odds(problems *block)
{
    if (varies(block, STANDARD_UNITS))
        odds_pass(block, 1);
    else
        odds_pass(block, 0);
}

/* The other thing that CGB(share_out) needs. */
NOT_INLINE void find_ratios(problems *block)
{
    FOR_EACH_VECTOR_OF(v, block) block->ratio[v] = CGB(exp_negative)(cgb_abs(block->odds[v]));
}

/* Returns whether a lane may have been flagged. */
CGB_INLINE int formula_loop(int operation, int crosses_plainly, int has_one_shape, const problems *block)
{
    const element *a[CGB_N_ARGUMENTS];
    element *results[CGB_MAX_RESULTS], *backup = block->backup;
    lanes sum = cgb_set(0.0); /* NaN once any lane is */
    memcpy(a, block->arguments, sizeof a);
    memcpy(results, block->results, sizeof results);
    CGB(problem) p;
    p.crosses_plainly = crosses_plainly;
    load_shape(&p, a, block, 0);
    FOR_EACH_VECTOR_OF(v, block) {
        lanes result[CGB_MAX_RESULTS];
        if (!has_one_shape) {
            load_shape(&p, a, block, v);
            prefetch_next_stretch(AT(a[CGB_SIGMA2], v));
        }
        load_positions(&p, a, v);
        p.root = block->root[v], p.reach = block->reach[v];
        if (is_posterior(operation))
            CGB(share_out)(block->odds[v], block->ratio[v], result);
        else if (needs_odds(operation))
            result[0] = block->odds[v];
        else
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
    const int is_cheap = operation == cgb_operation_threshold || operation == cgb_operation_boundaries;
    if (!is_cheap || !crosses_plainly)
        return formula_loop(operation, 0, 0, block);
    return varies(block, PEAK_RATIO) ? formula_loop(operation, 1, 0, block) : formula_loop(operation, 1, 1, block);
}

/* Works out what the constant arguments decide, for all later blocks of up to `n_vectors`. */
NOT_INLINE void find_constants(int operation, problems *block, int n_vectors)
{
    block->n_vectors = 1;
    if (!varies(block, SHARE)) { /* if the weights do, then each block replaces the other two */
        reduce_peak_ratios(block, 1);
        finish_peak_ratios(block);
        for (int v = 1; v < n_vectors; v++)
            block->share[v] = block->share[0], block->twice_k[v] = block->twice_k[0];
        if (block->absent_prior)
            fill(block->complement, n_vectors * CGB_WIDTH, block->complement[0]);
    }
    if (!varies(block, STANDARD_UNITS) && needs_odds(operation)) {
        CGB(problem) p;
        load_shape(&p, block->arguments, block, 0), load_positions(&p, block->arguments, 0);
        block->units = CGB(standard_units_of)(&p);
    }
}

/* Returns whether any problem is invalid. */
NOT_INLINE int solve_block(int operation, problems *block)
{
    const int needs_crossings = cgb_needs_crossings(operation);
    if (varies(block, PEAK_RATIO)) {
        reduce_peak_ratios(block, needs_crossings && varies(block, SHARE));
        if (!needs_crossings)
            finish_peak_ratios(block);
    }
    const int crosses_plainly = needs_crossings && find_roots(block);
    if (needs_odds(operation))
        find_odds(block);
    if (is_posterior(operation))
        find_ratios(block);
    int flagged = 0;
#define FORMULA_PASS(name, n_results, crossings) \
    case cgb_operation_##name: flagged = formula_pass(cgb_operation_##name, crosses_plainly, block); break;
    switch (operation) { CGB_FOR_EACH_OPERATION(FORMULA_PASS) }
    return flagged && slow_path(operation, block);
}

#endif
