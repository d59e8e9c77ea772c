/* Gaps beyond which samples may be outliers. cgbthresh/_fallback/outliers.py is the same. */
#include "mixtures.h"

static const double CHANCE_OF_LOSS = 1e-3; /* that any sample of a Gaussian lies out of its reach */
static const double GAP_RATIO = 1.5;       /* of a gap to the span of the samples inside it: */
static const double INNER_WEIGHT = 10;     /* so many, */
enum { LEAST_STEPS = 2, MOST_STEPS = 10 }; /* and with so many steps between them, */
enum { VALUES_FOR_STEP = 20 };             /* as far as there are values for those */
static const double LEAST_GAP = 0.02;      /* of the distance between the quartiles of the values */
static const double REMOTE_GAP = 30;       /* of the same */
static const double LEAST_TOTAL = 10;      /* samples, among which one can be an outlier */
static const double LEAST_FREEDOM = 4;     /* with less, a class would explain nearly any value */

double cgb_reach(double count) { return sqrt(2 * log(fmax(count, 1) / CHANCE_OF_LOSS)); }

double cgb_student_reach(double reach, double freedom)
{
    const double ratio = reach * reach / fmax(freedom, LEAST_FREEDOM);
    return ratio > 0 ? reach * sqrt(expm1(ratio) / ratio) : reach;
}

/* Whether the middle half of the values beyond a gap span less than it does. */
static int is_compact(const double *x, int64_t step, int64_t depth, double half_width)
{
    return fabs(x[depth / 4 * step] / 2 - x[(depth - 1 - depth / 4) * step] / 2) < half_width;
}

/* Appends the innermost gaps at this end, and returns how many there are then. */
static int add_gaps(cgb_histogram data, double total, int end, double half_spread, cgb_gap *gaps,
                    int count)
{
    const int64_t step = end ? -1 : 1;
    const double *x = data.values + (end ? data.length - 1 : 0);
    const double *weights = data.weights + (end ? data.length - 1 : 0);
    const int64_t n_steps =
        (int64_t)cgb_clip((double)(data.length / VALUES_FOR_STEP), LEAST_STEPS, MOST_STEPS);
    const int first = count;
    double beyond = 0;
    for (int64_t depth = 1; depth + n_steps < data.length && total >= LEAST_TOTAL; depth++) {
        const double half_width = fabs(x[depth * step] / 2 - x[(depth - 1) * step] / 2);
        if ((beyond += weights[(depth - 1) * step]) > CGB_MOST_OUTLIERS * total)
            break;
        if (!(half_width > LEAST_GAP * half_spread))
            continue;
        int64_t inner = depth;
        for (double held = 0; inner < data.length - 1; inner++)
            if ((held += weights[inner * step]) > fmin(INNER_WEIGHT, total / 4) &&
                inner >= depth + n_steps)
                break;
        if (!(half_width / GAP_RATIO > fabs(x[inner * step] / 2 - x[depth * step] / 2)))
            continue;
        if (count - first == CGB_MOST_GAPS / 2)
            memmove(gaps + first, gaps + first + 1, (size_t)(--count - first) * sizeof *gaps);
        gaps[count++] = (cgb_gap){end,
                                  depth,
                                  beyond,
                                  half_width,
                                  is_compact(x, step, depth, half_width),
                                  half_width / REMOTE_GAP > half_spread};
    }
    return count;
}

int cgb_find_gaps(cgb_histogram data, cgb_gap *gaps)
{
    const double total = cgb_total(data);
    const int64_t quarter = data.length / 4;
    const double half_spread =
        data.values[data.length - 1 - quarter] / 2 - data.values[quarter] / 2;
    int count = 0;
    for (int end = 0; end < 2; end++)
        count = add_gaps(data, total, end, half_spread, gaps, count);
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
