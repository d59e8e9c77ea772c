/* What counts say about a share. cgbthresh/_fallback/binomial.py is the same. */
#include "figures.h"

static double wilson_lower(double share, double size, double critical)
{
    /* The product of the two roots gives the smaller one without cancellation. */
    const double pull = critical * critical / size;
    const double larger = share + pull / 2 + sqrt(pull * (share * (1 - share) + pull / 4));
    return size == 0 ? 0 : share * (share / larger);
}

void cgb_wilson(double share, double size, double critical, double *ends)
{
    ends[0] = wilson_lower(share, size, critical);
    ends[1] = 1 - wilson_lower(1 - share, size, critical);
    if (ends[1] < share) /* it has lost the digits of a tiny share */
        ends[1] = share;
}

static double divergence(double count, double expected)
{
    return count > 0 ? count * log(count / expected) : 0;
}

/* It is Stirling's bound on the count's own chance, times a geometric series that falls more slowly
 * than the tail does. So it holds for any size and any p, and is tight where it is small. */
double cgb_tail_bound(double count, double size, double p)
{
    const double rest = size - count;
    if (size == 0 || isnan(p))
        return size == 0 ? 1 : NAN;
    const double exponent = divergence(count, size * p) + divergence(rest, size * (1 - p));
    const double spread = count > 0 && rest > 0 ? sqrt(2 * CGB_PI * count / size * rest) : 1;
    const double upwards = rest * p / ((count + 1) * (1 - p));
    const double downwards = count * (1 - p) / ((rest + 1) * p);
    return exp(-exponent) / spread / (1 - fmin(fmin(upwards, downwards), 1));
}
