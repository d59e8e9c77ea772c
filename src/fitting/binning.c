#include <math.h>

#include "fitting.h"

enum { BLOCK = 512 };

void cgb_extent(const cgb_operand *x, int64_t start, int64_t stop, double *extent)
{
    double values[BLOCK], low, high;
    extent[0] = INFINITY, extent[1] = -INFINITY;
    for (int64_t at = start; at < stop; at += BLOCK) {
        const int count = stop - at < BLOCK ? (int)(stop - at) : BLOCK;
        cgb_gather(x, at, count, values, sizeof(double));
        cgb_find_extent(values, count, &low, &high);
        extent[0] = fmin(extent[0], low), extent[1] = fmax(extent[1], high);
    }
}

/* Bytes, as most images are. Each has four tallies, so that a flat region does not queue for one. */
static void count_bytes(const cgb_array *x, int64_t start, int64_t stop, double *counts)
{
    const uint8_t *bytes = (const uint8_t *)x->data;
    int64_t tallies[4][256] = {{0}}, at = start;
    for (; at + 4 <= stop; at += 4)
        for (int i = 0; i < 4; i++)
            tallies[i][bytes[at + i]]++;
    for (; at < stop; at++)
        tallies[0][bytes[at]]++;
    for (int bin = 0; bin < 256; bin++)
        counts[bin] += (double)(tallies[0][bin] + tallies[1][bin] + tallies[2][bin] + tallies[3][bin]);
}

void cgb_count(const cgb_operand *x, int64_t start, int64_t stop, double low, double width,
               int whole_numbers, int n_bins, double *counts)
{
    double values[BLOCK];
    const double last = n_bins - 1, half_low = low / 2, half_width = width / 2, inverse = 1 / half_width; /* halves cannot overflow */
    const cgb_array *a = &x->values;
    if (a->kind == 'u' && a->itemsize == 1 && a->ndim == 1 && a->strides[0] == 1 && !x->mask.data && low == 0 && n_bins == 256) {
        count_bytes(a, start, stop, counts);
        return;
    }
    for (int64_t at = start; at < stop; at += BLOCK) {
        const int count = stop - at < BLOCK ? (int)(stop - at) : BLOCK;
        cgb_gather(x, at, count, values, sizeof(double));
        for (int i = 0; i < count; i++) {
            const double half = values[i] / 2, place = (half - half_low) * inverse;
            if (!(place >= 0 && place < INFINITY))
                continue;
            int bin = (int)(place < last ? place : last);
            /* Rounding can miss by one; the edges decide, as they do in numpy.histogram. */
            if (!whole_numbers && half < bin * half_width + half_low)
                bin--;
            else if (!whole_numbers && bin < n_bins - 1 && half >= (bin + 1) * half_width + half_low)
                bin++;
            counts[bin]++;
        }
    }
}
