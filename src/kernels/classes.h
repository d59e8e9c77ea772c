/* Any number of classes, by comparing them in pairs through the two-class kernels. */
#ifndef CGB_CLASSES_H
#define CGB_CLASSES_H

#include <stdlib.h>

#include "levels.h"
#include "passes.h"

/* A block of problems with storage of its own, to be filled pair by pair. */
typedef struct {
    problems block;
    buffer arguments[CGB_N_ARGUMENTS], results[CGB_MAX_RESULTS];
} pairs;

static void start_pairs(pairs *p, int has_costs)
{
    p->block.has_costs = has_costs;
    p->block.varying = ALL_ARGUMENTS, p->block.absent_prior = 0;
    p->block.complement = p->block.backup = NULL;
    for (int j = 0; j < CGB_N_ARGUMENTS; j++) {
        fill(p->arguments[j].at, BLOCK, 1); /* so that the lanes beyond a count are harmless */
        p->block.arguments[j] = p->arguments[j].at;
    }
    for (int r = 0; r < CGB_MAX_RESULTS; r++)
        p->block.results[r] = p->results[r].at;
}

/* Makes the class at `index` of the tables class 1 (side 0) or class 2 (side 1) of problem i. */
CGB_INLINE void place(pairs *p, int i, int side, const cgb_models *models, int64_t index)
{
    p->arguments[side ? CGB_MU2 : CGB_MU1].at[i] = models->mu[index];
    p->arguments[side ? CGB_SIGMA2 : CGB_SIGMA1].at[i] = models->sigma[index];
    p->arguments[CGB_PRIOR1 + side].at[i] = models->prior[index];
    if (p->block.has_costs)
        p->arguments[CGB_COST1 + side].at[i] = models->cost[index];
}

static void solve_pairs(pairs *p, int operation, int count)
{
    p->block.n_vectors = whole_vectors(count) / CGB_WIDTH;
    solve_block(operation, &p->block);
}

static int has_nan(const cgb_models *models, int64_t first)
{
    int found = 0;
    for (int64_t i = first; i < first + models->n_classes; i++)
        found |= isnan(models->mu[i] * 0 + models->sigma[i] + models->prior[i] + models->cost[i]) != 0;
    return found;
}

/* ---- Regions ----
 *
 * Against any wider class, a class wins on one interval. So take the classes from wide to narrow:
 * each wins where all its intervals against the earlier ones meet, and is painted over them. That
 * adds at most two edges a class, whatever rounding does. */

typedef struct {
    int index;
    double lower, upper;
} contender;

/* The classes of positive weight from wide to narrow, equal ones in their order. */
static int sort_by_sigma(const cgb_models *models, int64_t first, contender *line)
{
    const double *sigma = models->sigma + first;
    int count = 0;
    for (int c = 0; c < models->n_classes; c++) {
        if (models->prior[first + c] == 0 || models->cost[first + c] == 0)
            continue;
        int at = count++;
        for (; at > 0 && sigma[line[at - 1].index] < sigma[c]; at--)
            line[at].index = line[at - 1].index;
        line[at].index = c;
    }
    for (int i = 0; i < count; i++)
        line[i].lower = -INFINITY, line[i].upper = INFINITY;
    return count;
}

static void narrow_intervals(pairs *p, contender **challengers, int count)
{
    solve_pairs(p, cgb_operation_boundaries, count);
    for (int i = 0; i < count; i++) {
        double lower = p->results[0].at[i], upper = p->results[1].at[i];
        if (p->results[2].at[i] == 1) /* the earlier class wins up to `upper` */
            lower = upper, upper = INFINITY;
        else if (lower == upper) /* narrower than one float, which it must keep */
            lower = nextafter(lower, -INFINITY);
        challengers[i]->lower = cgb_double_max(challengers[i]->lower, lower);
        challengers[i]->upper = cgb_double_min(challengers[i]->upper, upper);
    }
}

/* Gives an interval to a class, and returns the new number of edges. */
static int assign_interval(double *edges, intptr_t *winners, int count, const contender *c)
{
    int below = 0, above;
    while (below < count && edges[below] < c->lower)
        below++;
    for (above = below; above < count && edges[above] <= c->upper;)
        above++;
    const int has_upper = c->upper < INFINITY, at = below + (c->lower > -INFINITY), kept = count - above;
    if (has_upper) {
        memmove(edges + at + 1, edges + above, (size_t)kept * sizeof *edges);
        memmove(winners + at + 1, winners + above, (size_t)(kept + 1) * sizeof *winners);
        edges[at] = c->upper;
    }
    if (at > below)
        edges[below] = c->lower;
    winners[at] = c->index;
    return at + has_upper + kept;
}

static int regions(const cgb_models *models, const cgb_regions *result, int64_t start, int64_t stop)
{
    const int n_classes = models->n_classes, n_edges = result->n_edges;
    contender *line = malloc((size_t)n_classes * sizeof *line), *challengers[BLOCK];
    pairs p;
    if (!line)
        return 1;
    start_pairs(&p, 1);
    for (int64_t model = start; model < stop; model++) {
        const int64_t first = model * n_classes;
        double *edges = result->edges + model * n_edges;
        intptr_t *winners = result->winners + model * (n_edges + 1);
        int n_contenders = has_nan(models, first) ? 0 : sort_by_sigma(models, first, line), waiting = 0, used = 0;
        for (int later = 1; later < n_contenders; later++)
            for (int earlier = 0; earlier < later; earlier++) {
                place(&p, waiting, 0, models, first + line[earlier].index);
                place(&p, waiting, 1, models, first + line[later].index);
                challengers[waiting++] = &line[later];
                if (waiting == BLOCK)
                    narrow_intervals(&p, challengers, waiting), waiting = 0;
            }
        narrow_intervals(&p, challengers, waiting);
        winners[0] = -1;
        for (int i = 0; i < n_contenders; i++)
            if (line[i].lower < line[i].upper)
                used = assign_interval(edges, winners, used, &line[i]);
        for (int i = used; i < n_edges; i++)
            edges[i] = n_contenders ? INFINITY : NAN, winners[i + 1] = -1;
    }
    free(line);
    return 0;
}

/* ---- Samples ---- */

/* How many edges lie below x, by bisection without branches. */
CGB_INLINE int rank(const double *edges, int count, double x)
{
    int below = 0;
    for (; count > 1; count -= count / 2)
        below += edges[below + count / 2 - 1] < x ? count / 2 : 0;
    return below + (edges[below] < x);
}

/* An index that is only selected, never computed with, needs no conversion to a float and back. */
CGB_INLINE lanes as_pattern(intptr_t index) { return cgb_set(cgb_from_pattern((uint64_t)index)); }

/* In one pass, so that the loads and the stores wait for memory together. */
CGB_INLINE void scan_edges(const double *edges, const intptr_t *winners, int n_edges, const double *x, int count, intptr_t *__restrict classes)
{
    FOR_EACH_VECTOR(i, count) {
        const lanes samples = load(x + i);
        lanes winner = cgb_select(cgb_eq(samples, samples), as_pattern(winners[0]), as_pattern(-1));
        double found[CGB_WIDTH];
        prefetch(x + i, BLOCK);
        CGB_PREFETCH((uintptr_t)(classes + i) + BLOCK * sizeof *classes);
        for (int e = 0; e < n_edges; e++)
            winner = cgb_select(cgb_lt(cgb_set(edges[e]), samples), as_pattern(winners[e + 1]), winner);
        store(found, winner);
        if (sizeof *classes == sizeof *found && count - i >= CGB_WIDTH)
            memcpy(classes + i, found, sizeof found);
        else
            for (int lane = 0; lane < CGB_WIDTH && lane < count - i; lane++)
                classes[i + lane] = (intptr_t)cgb_pattern_of(found[lane]);
    }
}

static void classify_block(const cgb_regions *rule, const cgb_samples *samples, int64_t at, int count, intptr_t *classes)
{
    const int n_edges = rule->n_edges, scan = cgb_scans_edges(rule, samples);
    buffer spare, found;
    const double *x = read_block(&samples->x, at, count, &spare);
    cgb_gather(&samples->model, at, scan ? 1 : count, found.at, sizeof(double));
    if (!scan) {
        for (int i = 0; i < count; i++) {
            const int64_t model = (int64_t)found.at[i];
            const int interval = rank(rule->edges + model * n_edges, n_edges, x[i]);
            classes[i] = isnan(x[i]) ? -1 : rule->winners[model * (n_edges + 1) + interval];
        }
        return;
    }
    const double *edges = rule->edges + (int64_t)found.at[0] * n_edges;
    const intptr_t *winners = rule->winners + (int64_t)found.at[0] * (n_edges + 1);
    if (n_edges == 2) /* as a constant, which keeps the rule of two classes in registers */
        scan_edges(edges, winners, 2, x, count, classes);
    else
        scan_edges(edges, winners, rank(edges, n_edges, INFINITY), x, count, classes);
}

/* Copies the classes of a block to their place among integers of any size. */
#define CONVERT_TO(type, found) for (int i = 0; i < count; i++) ((type *)classes)[at + i] = (type)found[i]
#define WRITE_CLASSES(found)                   \
    switch (itemsize) {                        \
    case 1: CONVERT_TO(int8_t, found); break;  \
    case 2: CONVERT_TO(int16_t, found); break; \
    case 4: CONVERT_TO(int32_t, found); break; \
    case 8: CONVERT_TO(int64_t, found); break; \
    }

static void classify_integers(const cgb_regions *rule, const cgb_samples *samples, void *classes, int itemsize, int64_t start, int64_t stop)
{
    enum { LENGTH = 8192 }; /* samples, which stay in the first-level cache between passes */
    int8_t found[LENGTH];
    double model;
    cgb_gather(&samples->model, 0, 1, &model, sizeof model);
    const int n_edges = rule->n_edges;
    const integer_rule s = integer_rule_of(rule->edges + (int64_t)model * n_edges, rule->winners + (int64_t)model * (n_edges + 1), n_edges, &samples->x.values);
    for (int64_t at = start; at < stop; at += LENGTH) {
        const int count = stop - at < LENGTH ? (int)(stop - at) : LENGTH;
        apply_integer_rule(&s, &samples->x.values, at, count, itemsize == 1 ? (int8_t *)classes + at : found);
        if (itemsize != 1)
            WRITE_CLASSES(found)
    }
}

static void classify(const cgb_regions *rule, const cgb_samples *samples, void *classes, int itemsize, int64_t start, int64_t stop)
{
    const int is_index = itemsize == sizeof(intptr_t);
    intptr_t found[BLOCK];
    if (cgb_compares_integers(rule, samples)) {
        classify_integers(rule, samples, classes, itemsize, start, stop);
        return;
    }
    for (int64_t at = start; at < stop; at += BLOCK) {
        const int count = block_length(at, stop);
        classify_block(rule, samples, at, count, is_index ? (intptr_t *)classes + at : found);
        if (!is_index)
            WRITE_CLASSES(found)
    }
}
#undef WRITE_CLASSES
#undef CONVERT_TO

/* The log-odds of class c against class 1 of each problem, into the first result. */
static void challenge(pairs *p, const cgb_models *models, const int64_t *firsts, int c, int count)
{
    for (int i = 0; i < count; i++)
        place(p, i, 1, models, firsts[i] + c);
    solve_pairs(p, cgb_operation_log_odds, count);
}

/* Log-densities would cancel far from the means. So a tournament finds each sample's likeliest
 * class, and every class then gets its log-odds against that one. */
static int posteriors(const cgb_models *models, const cgb_samples *samples, const cgb_operand *result, int64_t start, int64_t stop)
{
    const int n_classes = models->n_classes;
    const int most = n_classes <= 32 ? BLOCK : BLOCK / 16; /* samples at a time; keeps the table in cache */
    double *table = malloc((size_t)most * (size_t)n_classes * sizeof *table);
    const double *odds;
    int64_t firsts[BLOCK];
    buffer model, total;
    pairs p;
    if (!table)
        return 1;
    start_pairs(&p, 0);
    odds = p.results[0].at;
    for (int64_t at = start; at < stop; at += most) {
        const int count = stop - at < most ? (int)(stop - at) : most;
        cgb_gather(&samples->x, at, count, p.arguments[CGB_X].at, sizeof(double));
        cgb_gather(&samples->model, at, count, model.at, sizeof(double));
        for (int i = 0; i < count; i++)
            place(&p, i, 0, models, firsts[i] = (int64_t)model.at[i] * n_classes);
        for (int c = 1; c < n_classes; c++) {
            challenge(&p, models, firsts, c, count);
            FOR_EACH_VECTOR(i, count) {
                static const int sides[][2] = {{CGB_MU1, CGB_MU2}, {CGB_SIGMA1, CGB_SIGMA2}, {CGB_PRIOR1, CGB_PRIOR2}};
                cgb_mask wins = cgb_lt(cgb_set(0.0), load(odds + i));
                for (int j = 0; j < 3; j++) {
                    double *holder = p.arguments[sides[j][0]].at + i;
                    store(holder, cgb_select(wins, load(p.arguments[sides[j][1]].at + i), load(holder)));
                }
            }
        }
        fill(total.at, count, 0);
        for (int c = 0; c < n_classes; c++) {
            challenge(&p, models, firsts, c, count);
            FOR_EACH_VECTOR(i, count) {
                lanes ratio = CGB(exp_negative)(cgb_max(cgb_set(0.0), cgb_neg(load(odds + i))));
                store(p.results[0].at + i, ratio);
                store(total.at + i, cgb_add(load(total.at + i), ratio));
            }
            for (int i = 0; i < count; i++)
                table[i * n_classes + c] = odds[i];
        }
        for (int i = 0; i < count; i++) {
            const double scale = 1 / total.at[i];
            for (int c = 0; c < n_classes; c++)
                table[i * n_classes + c] *= scale;
        }
        cgb_scatter(result, at * n_classes, count * n_classes, table, sizeof(double));
    }
    free(table);
    return 0;
}

static void normal_masses(const double *lower, const double *upper, const double *half, double *masses, int count)
{
    const double *ends[3] = {lower, upper, half};
    for (int at = 0; at < count; at += CGB_WIDTH) {
        const int length = count - at < CGB_WIDTH ? count - at : CGB_WIDTH;
        double padded[3][CGB_WIDTH] = {{0}};
        for (int j = 0; j < 3; j++)
            for (int i = 0; i < length; i++)
                padded[j][i] = ends[j][at + i];
        store(padded[0], CGB(normal_mass)(load(padded[0]), load(padded[1]), load(padded[2])));
        for (int i = 0; i < length; i++)
            masses[at + i] = padded[0][i];
    }
}

#endif
