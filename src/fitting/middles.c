/* A value for each bin of a histogram. cgbthresh/_fallback/histograms.py has the same. */
#include <float.h>

#include "histogram.h"

void cgb_middles(cgb_edges edges, double *middles)
{
    const int64_t last = edges.length - 2;
    for (int64_t i = 0; i <= last; i++)
        middles[i] = edges.at[i] / 2 + edges.at[i + 1] / 2;
    if (last > 0) {
        const double low = edges.at[1];
        const double high = edges.at[last];
        const double below = low - (middles[1] - low);
        const double above = high + (high - middles[last - 1]);
        if (isinf(edges.at[0]))
            middles[0] = low > 0 && below <= 0 ? low / 2 : below;
        if (isinf(edges.at[last + 1]))
            middles[last] = high < 1 && above >= 1 ? high / 2 + 0.5 : above;
    }
    /* Rounding must not take a value into the next bin, nor beyond the floats. */
    for (int64_t i = 0; i <= last; i++) {
        const double last_within = nextafter(edges.at[i + 1], -INFINITY);
        middles[i] = cgb_clip(cgb_clip(middles[i], edges.at[i], last_within), -DBL_MAX, DBL_MAX);
    }
}
