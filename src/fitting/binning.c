#include <float.h>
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

/* Halves of where the bins begin and of their width, since those cannot overflow. */
static void even_bins(const double *extent, int n_bins, double *half_low, double *half_width)
{
    const double low = isfinite(extent[0]) ? extent[0] : 0;
    *half_low = low / 2;
    *half_width = extent[1] > extent[0] ? fmax((extent[1] / 2 - low / 2) / n_bins, 2 * DBL_MIN) : 0.5;
}

void cgb_bin_centres(const double *extent, int n_bins, double *centres)
{
    double half_low, half_width;
    even_bins(extent, n_bins, &half_low, &half_width);
    for (int i = 0; i < n_bins; i++) /* the last edge may round beyond the floats */
        centres[i] = fmin(i * half_width + half_low, DBL_MAX / 2) + fmin((i + 1) * half_width + half_low, DBL_MAX / 2);
}

void cgb_count(const cgb_operand *x, int64_t start, int64_t stop, const double *extent, int n_bins, double *counts)
{
    double values[BLOCK], half_low, half_width;
    even_bins(extent, n_bins, &half_low, &half_width);
    const double last = n_bins - 1, inverse = 1 / half_width;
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
