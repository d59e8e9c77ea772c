/* One pass that pools unsorted samples; cgbthresh/_fitting/data/unsorted.py says what for. */
#include <math.h>

#include "fitting.h"

enum { BLOCK = 256 };

void cgb_pool(cgb_transform *transform, const cgb_operand *x, int64_t start, int64_t stop, const cgb_pooling *plan,
              double *bins, double *ends, double *tails)
{
    double values[BLOCK], on_scale[BLOCK], unused[BLOCK];
    const cgb_pooling p = *plan;
    const double inverse = 1 / p.width, last = p.n_bins - 1, *t = p.scale.kind == CGB_LINEAR ? values : on_scale;
    for (int i = 0; i < p.n_bins; i++) {
        double *bin = bins + CGB_BIN_FIELDS * i;
        bin[0] = bin[1] = bin[2] = bin[3] = 0, bin[4] = INFINITY, bin[5] = -INFINITY;
    }
    ends[0] = ends[1] = ends[2] = 0;
    for (int64_t at = start; at < stop; at += BLOCK) {
        const int count = stop - at < BLOCK ? (int)(stop - at) : BLOCK;
        cgb_gather(x, at, count, values, sizeof(double));
        if (t == on_scale) {
            for (int i = 0; i < count; i++) /* the rest are not binned, and may be outside the domain */
                on_scale[i] = values[i] > p.low && values[i] < p.high ? values[i] : values[i] >= p.high ? p.high : p.low;
            transform(p.scale, on_scale, unused, count);
        }
        for (int i = 0; i < count; i++) {
            double value = values[i];
            if (value >= p.low && value <= p.high) {
                const double place = (t[i] - p.origin) * inverse;
                const int index = (int)(place < last ? place : last);
                const double offset = place - index, square = offset * offset;
                double *bin = bins + CGB_BIN_FIELDS * index;
                bin[0] += 1, bin[1] += offset, bin[2] += square, bin[3] += square * offset;
                bin[4] = value < bin[4] ? value : bin[4], bin[5] = value > bin[5] ? value : bin[5];
                continue;
            }
            value = value < p.limits[0] ? p.limits[0] : value > p.limits[1] ? p.limits[1] : value;
            if (value == p.piles[0] || value == p.piles[1])
                ends[value != p.piles[0]]++;
            else if (isfinite(value) && ends[2]++ < (double)p.most_in_tails)
                tails[(int64_t)ends[2] - 1] = value;
        }
    }
}

void cgb_merge_bins(double *bins, int n_parts, int n_bins)
{
    const double *other = bins + CGB_BIN_FIELDS * n_bins;
    for (int part = 1; part < n_parts; part++)
        for (double *bin = bins; bin < bins + CGB_BIN_FIELDS * n_bins; bin += CGB_BIN_FIELDS, other += CGB_BIN_FIELDS) {
            for (int field = 0; field < 4; field++)
                bin[field] += other[field];
            bin[4] = other[4] < bin[4] ? other[4] : bin[4], bin[5] = other[5] > bin[5] ? other[5] : bin[5];
        }
}
