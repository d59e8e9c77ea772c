/* The cells into which a sketch pools values; cells.c explains them. */
#ifndef CGB_CELLS_H
#define CGB_CELLS_H

#include "histogram.h"

/* How a value follows the one before it. */
enum { CGB_SAME_CELL, CGB_NEW_CELL, CGB_AFTER_GAP };

/* One of those for each value, and for the end. */
char *cgb_plan_cells(cgb_workspace *work, cgb_histogram data, cgb_scale scale, int64_t size);

/* The end of the cell that begins at `first`. */
static inline int64_t cgb_cell_stop(const char *links, int64_t first)
{
    while (links[++first] == CGB_SAME_CELL)
        ;
    return first;
}

typedef struct {
    double origin, inverse_width;
    double sums[4]; /* of the powers of the offsets, in widths */
} cgb_cell;

cgb_cell cgb_empty_cell(double first, double last);

static inline void cgb_add_to_cell(cgb_cell *c, double value, double weight)
{
    const double offset = (value - c->origin) * c->inverse_width, first = weight * offset, second = first * offset;
    c->sums[0] += weight, c->sums[1] += first, c->sums[2] += second, c->sums[3] += second * offset;
}

/* One point or two. */
void cgb_append_quadrature(cgb_histogram *to, const cgb_cell *c);

/* ---- grid.c: cells that take samples in any order ---- */

enum { CGB_GRID_BLOCK = 256 };

/* Cell i begins at edges[i]. The gaps count as cells whose inverse width is 0. */
typedef struct {
    double *edges;
    cgb_cell *cells;
    int count;
    double centre;
    int32_t *binades; /* the first slot of each, above the shift that gives the slot within it */
    uint16_t *slots;  /* the cell of each, and whether it needs a search */
} cgb_grid;

/* The empty cells that `links` plans for fewer than 2^14 values. */
cgb_grid cgb_grid_of(cgb_workspace *work, cgb_histogram data, const char *links);

/* Adds up to CGB_GRID_BLOCK finite samples. Those in gaps go to `in_gaps`, and their number is returned. */
int cgb_fill_cells(const cgb_grid *grid, const double *values, int count, double *in_gaps);

/* At most two points for each cell. */
void cgb_append_cells(cgb_histogram *to, const cgb_grid *grid);

#endif
