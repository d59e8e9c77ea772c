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

void cgb_count(const cgb_operand *x, int64_t start, int64_t stop, double low, double width, int n_bins, double *counts)
{
    double values[BLOCK];
    const double last = n_bins - 1, half_low = low / 2, half_width = width / 2, inverse = 1 / half_width; /* halves cannot overflow */
    for (int64_t at = start; at < stop; at += BLOCK) {
        const int count = stop - at < BLOCK ? (int)(stop - at) : BLOCK;
        cgb_gather(x, at, count, values, sizeof(double));
        for (int i = 0; i < count; i++) {
            const double half = values[i] / 2, place = (half - half_low) * inverse;
            if (!(place >= 0 && place < INFINITY))
                continue;
            int bin = (int)(place < last ? place : last);
            /* Rounding can miss by one; the edges decide, as they do in numpy.histogram. */
            if (half < bin * half_width + half_low)
                bin--;
            else if (bin < n_bins - 1 && half >= (bin + 1) * half_width + half_low)
                bin++;
            counts[bin]++;
        }
    }
}
