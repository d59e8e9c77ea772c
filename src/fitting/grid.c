/* Finds the cell of a sample in about one step, however unevenly the cells lie.
 *
 * The distances from the densest place are sorted into binades by their exponents. Each binade is cut
 * into even slots, a few for each of its cells. A slot belongs to the cell in which it begins, so only
 * those that hold several cells or a gap need a search. */
#include <math.h>

#include "cells.h"

enum { MANTISSA_BITS = 52, N_BINADES = 1 << 12, SHIFT_BITS = 6, NEEDS_SEARCH = 1 << 15 };
enum { SLOTS_PER_CELL = 2, DENSEST_PART = 16 };

/* It rises with the value. Its top bits are the binade. */
static inline uint64_t key_of(const cgb_grid *grid, double value) { return cgb_rank_among_doubles(value - grid->centre); }

static inline int slot_of(const cgb_grid *grid, uint64_t key)
{
    const int32_t binade = grid->binades[key >> MANTISSA_BITS];
    return (binade >> SHIFT_BITS) + (int)((key & (((uint64_t)1 << MANTISSA_BITS) - 1)) >> (binade & ((1 << SHIFT_BITS) - 1)));
}

static int is_gap(const cgb_cell *cell) { return !(cell->inverse_width > 0); }

static void add_cell(cgb_grid *grid, double edge, cgb_cell cell) { grid->edges[grid->count] = edge, grid->cells[grid->count++] = cell; }

static double densest_place(cgb_histogram data)
{
    const double *x = data.values;
    const int64_t reach = data.length / DENSEST_PART;
    int64_t best = 0;
    for (int64_t i = 1; i + reach < data.length; i++)
        best = x[i + reach] - x[i] < x[best + reach] - x[best] ? i : best;
    return data.length ? x[best + reach / 2] : 0;
}

/* Returns how many slots there are. */
static int cut_binades(cgb_grid *grid)
{
    int32_t n_slots = 0;
    memset(grid->binades, 0, N_BINADES * sizeof(int32_t));
    for (int i = 1; i < grid->count; i++)
        grid->binades[key_of(grid, grid->edges[i]) >> MANTISSA_BITS]++;
    for (int b = 0; b < N_BINADES; b++) {
        int bits = 0;
        while (1 << bits < SLOTS_PER_CELL * grid->binades[b])
            bits++;
        grid->binades[b] = n_slots << SHIFT_BITS | (MANTISSA_BITS - bits), n_slots += 1 << bits;
    }
    return n_slots;
}

cgb_grid cgb_grid_of(cgb_workspace *work, cgb_histogram data, const char *links)
{
    const cgb_cell gap = {0, 0, {0, 0, 0, 0}};
    const int64_t room = 2 * data.length + 1;
    cgb_grid grid = {
        cgb_doubles(work, room), cgb_take(work, room, sizeof(cgb_cell)), 0, densest_place(data), cgb_take(work, N_BINADES, sizeof(int32_t)), NULL,
    };
    add_cell(&grid, -INFINITY, gap);
    for (int64_t first = 0, stop; first < data.length; first = stop) {
        stop = cgb_cell_stop(links, first);
        const double last = data.values[links[stop] == CGB_AFTER_GAP ? stop - 1 : stop];
        add_cell(&grid, data.values[first], cgb_empty_cell(data.values[first], last));
        if (links[stop] == CGB_AFTER_GAP)
            add_cell(&grid, nextafter(last, INFINITY), gap);
    }

    const int n_slots = cut_binades(&grid);
    grid.slots = cgb_take(work, n_slots + 1, sizeof(uint16_t));
    for (int i = 1, slot = 0; i <= grid.count; i++) {
        const int own = i < grid.count ? slot_of(&grid, key_of(&grid, grid.edges[i])) : n_slots, is_shared = own < slot;
        while (slot <= own)
            grid.slots[slot++] = (uint16_t)((i - 1) | (is_gap(&grid.cells[i - 1]) ? NEEDS_SEARCH : 0));
        if (i < grid.count && (is_shared || is_gap(&grid.cells[i])))
            grid.slots[own] |= NEEDS_SEARCH;
    }
    return grid;
}

/* In several short loops, whose loads overlap far better than those of one long one. */
int cgb_fill_cells(const cgb_grid *shared, const double *values, int count, double *in_gaps)
{
    const cgb_grid grid = *shared;
    uint64_t keys[CGB_GRID_BLOCK];
    int slots[CGB_GRID_BLOCK], found[CGB_GRID_BLOCK], n_in_gaps = 0;
    for (int i = 0; i < count; i++)
        keys[i] = key_of(&grid, values[i]);
    for (int i = 0; i < count; i++)
        slots[i] = slot_of(&grid, keys[i]);
    for (int i = 0; i < count; i++)
        found[i] = grid.slots[slots[i]];
    for (int i = 0; i < count; i++) {
        if (found[i] < NEEDS_SEARCH)
            continue;
        int at = found[i] - NEEDS_SEARCH;
        for (int size = grid.slots[slots[i] + 1] % NEEDS_SEARCH - at + 1; size > 1; size -= size / 2)
            at += grid.edges[at + size / 2] <= values[i] ? size / 2 : 0;
        found[i] = at;
        if (is_gap(&grid.cells[at]))
            in_gaps[n_in_gaps++] = values[i];
    }
    for (int i = 0; i < count; i++)
        cgb_add_to_cell(&grid.cells[found[i]], values[i], 1);
    return n_in_gaps;
}

void cgb_append_cells(cgb_histogram *to, const cgb_grid *grid)
{
    for (const cgb_cell *c = grid->cells; c < grid->cells + grid->count; c++)
        if (!is_gap(c) && c->sums[0] > 0)
            cgb_append_quadrature(to, c);
}
