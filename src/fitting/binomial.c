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

/* ---- Prevalence. Each rate here is one of positive decisions. ---- */

static cgb_estimate complement(cgb_estimate rate)
{
    return (cgb_estimate){1 - rate.estimate, 1 - rate.upper, 1 - rate.lower};
}

static double square(double a) { return a * a; }

/* The share that a prevalence p predicts may exceed the one seen by the root sum of squares of
 * three distances: that up to the end of the share's interval, and 1 - p and p times those down to
 * the two rates'. */
static double greatest_prevalence(cgb_estimate seen, cgb_estimate of_negatives,
                                  cgb_estimate of_positives)
{
    const double up = square(seen.upper - seen.estimate);
    const double low = square(of_negatives.estimate - of_negatives.lower);
    const double high = square(of_positives.estimate - of_positives.lower);
    /* In 1 - p, the excess is `at_one` less `slope` times that, which makes a quadratic. */
    const double at_one = of_positives.estimate - seen.estimate;
    const double slope = of_positives.estimate - of_negatives.estimate;
    const double a = square(slope) - low - high;
    const double b = at_one * slope - high;
    const double c = square(at_one) - up - high;
    if (!(c > 0 && slope > 0))
        return isnan(c) ? NAN : 1;
    return fmin(fmax(1 - c / (b + sqrt(fmax(b * b - a * c, 0))), 0), 1);
}

cgb_estimate cgb_prevalence(const double *counts, cgb_estimate sensitivity,
                            cgb_estimate specificity, double critical)
{
    const cgb_estimate false_rate = complement(specificity);
    const double size = counts[0] + counts[1];
    const double youden = sensitivity.estimate - false_rate.estimate;
    double share = counts[1] / size;
    double ends[2];
    /* Chance can take the share beyond what either class alone would give. */
    if (youden > 0 && !isnan(share))
        share = fmin(fmax(share, false_rate.estimate), sensitivity.estimate);
    cgb_wilson(share, size, critical, ends);
    const cgb_estimate seen = {share, ends[0], ends[1]};
    return (cgb_estimate){
        youden > 0 ? (share - false_rate.estimate) / youden : NAN,
        1 - greatest_prevalence(complement(seen), complement(sensitivity), complement(false_rate)),
        greatest_prevalence(seen, false_rate, sensitivity)};
}
