/* Gaps beyond which samples may be outliers. cgbthresh/_fallback/outliers.py is the same. */
#include "mixtures.h"

static const double CHANCE_OF_LOSS = 1e-3; /* that any sample of a Gaussian lies out of its reach */
static const double GAP_RATIO = 3;         /* of a gap to the span of the samples inside it: */
static const double INNER_WEIGHT = 10;     /* so many, */
enum { INNER_STEPS = 2 };                  /* and with at least so many steps between them */
static const double LEAST_TOTAL = 10;      /* samples, among which one can be an outlier */
static const double LEAST_FREEDOM = 4;     /* with less, a class would explain nearly any value */

double cgb_reach(double count) { return sqrt(2 * log(fmax(count, 1) / CHANCE_OF_LOSS)); }

double cgb_student_reach(double reach, double freedom)
{
    const double ratio = reach * reach / fmax(freedom, LEAST_FREEDOM);
    return ratio > 0 ? reach * sqrt(expm1(ratio) / ratio) : reach;
}

int cgb_is_unexplained(cgb_classes classes, const double *reaches, double lower, double upper)
{
    for (int c = 0; c < classes.n_classes; c++)
        if (!(fmax(lower - classes.mu[c], classes.mu[c] - upper) > reaches[c] * classes.sigma[c]))
            return 0;
    return 1;
}

/* Appends the innermost gaps at this end, and returns how many there are then. */
static int add_gaps(cgb_observed samples, int end, cgb_gap *gaps, int count)
{
    const int64_t length = samples.data.length;
    const int64_t step = end ? -1 : 1;
    const int64_t outermost = end ? length - 1 : 0;
    const double *x = samples.data.values + outermost;
    const double *weights = samples.data.weights + outermost;
    const double total = cgb_total(samples.data);
    const int first = count;
    double beyond = 0;
    for (int64_t depth = 1; depth + INNER_STEPS < length && total >= LEAST_TOTAL; depth++) {
        const double half_width = fabs(x[depth * step] / 2 - x[(depth - 1) * step] / 2);
        const double outer = weights[(depth - 1) * step];
        if ((beyond += outer) > CGB_MOST_OUTLIERS * total)
            break;
        /* A heavy tie is a point mass, which has other explanations too. */
        const double least_span = fabs(x[(depth + INNER_STEPS) * step] / 2 - x[depth * step] / 2);
        if (outer >= CGB_LEAST_SAMPLES || !(half_width / GAP_RATIO > least_span))
            continue;
        int64_t inner = depth;
        for (double held = 0; inner < length - 1; inner++)
            if ((held += weights[inner * step]) > fmin(INNER_WEIGHT, total / 4) &&
                inner >= depth + INNER_STEPS)
                break;
        if (!(half_width / GAP_RATIO > fabs(x[inner * step] / 2 - x[depth * step] / 2)))
            continue;
        if (count - first == CGB_MOST_GAPS / 2)
            memmove(gaps + first, gaps + first + 1, (size_t)(--count - first) * sizeof *gaps);
        gaps[count++] = (cgb_gap){end, depth, beyond, half_width};
    }
    return count;
}

int cgb_find_gaps(cgb_observed samples, cgb_gap *gaps)
{
    int count = 0;
    for (int end = 0; end < 2; end++)
        count = add_gaps(samples, end, gaps, count);
    for (int g = 1; g < count; g++) {
        for (int at = g; at > 0 && gaps[at - 1].half_width < gaps[at].half_width; at--) {
            const cgb_gap narrower = gaps[at - 1];
            gaps[at - 1] = gaps[at];
            gaps[at] = narrower;
        }
    }
    return count;
}

double cgb_log_shares(double outliers, double total)
{
    const double share = outliers / total;
    return outliers > 0 ? outliers * log(share) + (total - outliers) * log1p(-share) : 0;
}
