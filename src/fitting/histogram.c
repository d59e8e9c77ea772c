#include <float.h>
#include <math.h>

#include "fitting.h"

int64_t cgb_condense(double *values, double *weights, int64_t length, int weighted)
{
    int64_t count = 0;
    double previous = NAN, pooled = 0;
    for (int64_t i = 0; i < length; i++) {
        const double value = values[i], weight = weighted ? weights[i] : 1;
        if (!isfinite(value) || !(weight > 0))
            continue;
        if (value != previous)
            count++, pooled = 0;
        values[count - 1] = previous = value;
        weights[count - 1] = pooled += weight;
    }
    for (int64_t i = count; i < length; i++)
        values[i] = weights[i] = 0;
    return count;
}

void cgb_standardise(cgb_histogram data, double *summary)
{
    double *x = data.values;
    const int64_t n = data.length;
    /* First into [-1, 1] about a middle point, by exact steps, so that no unit or offset matters. */
    int exponent;
    frexp(fmax(fabs(x[0]), fabs(x[n - 1])), &exponent);
    const double shrink = ldexp(1, exponent < -1000 ? 1000 : -exponent - 1), middle = x[n / 2] * shrink;
    /* A smaller step is rounding, not the data's resolution. The quartiles are safe from outliers. */
    const double noise = 8 * DBL_EPSILON * fmax(fabs(x[n / 4]), fabs(x[n * 3 / 4])) * shrink;
    double total = 0, sum = 0, squares = 0, cubes = 0, step = INFINITY, least = INFINITY, previous = -INFINITY;
    for (int64_t i = 0; i < n; i++) {
        const double weight = data.weights[i], value = x[i] * shrink - middle;
        total += weight, sum += weight * value;
        step = value - previous < step && value - previous > noise ? value - previous : step;
        least = weight < least ? weight : least;
        x[i] = previous = value;
    }
    const double mean = sum / total;
    for (int64_t i = 0; i < n; i++) {
        const double square = data.weights[i] * (x[i] - mean) * (x[i] - mean);
        squares += square, cubes += square * (x[i] - mean);
    }
    const double deviation = fmax(sqrt(squares / total), DBL_MIN), inverse = 1 / deviation;
    for (int64_t i = 0; i < n; i++)
        x[i] = (x[i] - mean) * inverse;
    summary[0] = (middle + mean) / shrink, summary[1] = deviation / shrink, summary[2] = (step < INFINITY ? step : noise) * inverse;
    summary[3] = total, summary[4] = least, summary[5] = squares > 0 ? cubes / squares * inverse : 0;
}

int64_t cgb_coarsen(cgb_histogram data, int n_bins, int direction, cgb_histogram bins, double *squares)
{
    const int64_t n = data.length;
    if (!n)
        return 0;
    const double *x = data.values + (direction < 0 ? n - 1 : 0), *w = data.weights + (direction < 0 ? n - 1 : 0);
    double total = 0, before = 0;
    for (int64_t i = 0; i < n; i++)
        total += w[i * direction];
    /* A bin ends at each of n_bins / 2 even steps of weight, and likewise of value. */
    const double steps = n_bins / 2 - 0.5, by_weight = steps / total, by_value = steps / (x[(n - 1) * direction] - x[0]);
    int64_t count = 0;
    for (int64_t i = 0, end = n * direction; i != end && count < n_bins; count++) {
        const double first = x[i], weight_mark = floor(before * by_weight) + 1, value_mark = floor((first - x[0]) * by_value) + 1;
        double weight = 0, sum = 0, square = 0;
        do {
            const double offset = x[i] - first;
            weight += w[i], before += w[i], sum += w[i] * offset, square += w[i] * offset * offset;
        } while ((i += direction) != end && n > n_bins && before * by_weight < weight_mark && (x[i] - x[0]) * by_value < value_mark);
        bins.values[count] = direction * (first + sum / weight), bins.weights[count] = weight;
        squares[count] = fmax(square - sum * (sum / weight), 0);
    }
    return count;
}
