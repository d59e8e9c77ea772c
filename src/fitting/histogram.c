#include <float.h>
#include <math.h>

#include "histogram.h"

cgb_histogram cgb_empty_histogram(cgb_workspace *work, int64_t room)
{
    const cgb_histogram data = {cgb_doubles(work, room), cgb_doubles(work, room), 0};
    return data;
}

cgb_histogram cgb_copy_histogram(cgb_workspace *work, cgb_histogram data)
{
    const cgb_histogram copy = {cgb_copy(work, data.values, data.length), cgb_copy(work, data.weights, data.length), data.length};
    return copy;
}

double cgb_sum(const double *w, int64_t length)
{
    double sums[4] = {0}; /* so that no addition waits for the one before */
    int64_t i = 0;
    for (; i + 4 <= length; i += 4)
        sums[0] += w[i], sums[1] += w[i + 1], sums[2] += w[i + 2], sums[3] += w[i + 3];
    for (; i < length; i++)
        sums[0] += w[i];
    return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

int64_t cgb_number_reaching(const double *weights, int64_t length, double wanted)
{
    int64_t i = 0;
    for (double passed = 0; i < length - 1 && (passed += weights[i]) < wanted;)
        i++;
    return i;
}

double cgb_end_of_bin(cgb_edges edges, double value, int end)
{
    int64_t bin = 0;
    for (int64_t count = edges.length - 1; count > 1; count -= count / 2)
        bin += edges.at[bin + count / 2] <= value ? count / 2 : 0;
    return edges.length ? edges.at[bin + end] : value;
}

double cgb_middle_of_gap(cgb_edges edges, double below, double above)
{
    return cgb_lesser(cgb_end_of_bin(edges, below, 1), above) / 2 + cgb_greater(cgb_end_of_bin(edges, above, 0), below) / 2;
}

void cgb_find_extent(const double *values, int64_t length, double *low, double *high)
{
    enum { STRANDS = 8 }; /* for the compiler to vectorise */
    double lows[STRANDS], highs[STRANDS];
    for (int s = 0; s < STRANDS; s++)
        lows[s] = INFINITY, highs[s] = -INFINITY;
    for (int64_t i = 0; i < length; i += STRANDS) {
        const int count = length - i < STRANDS ? (int)(length - i) : STRANDS;
        for (int s = 0; s < count; s++) {
            const double value = values[i + s] + 0 * values[i + s]; /* infinity becomes NaN */
            lows[s] = value < lows[s] ? value : lows[s];
            highs[s] = value > highs[s] ? value : highs[s];
        }
    }
    *low = lows[0], *high = highs[0];
    for (int s = 1; s < STRANDS; s++)
        *low = lows[s] < *low ? lows[s] : *low, *high = highs[s] > *high ? highs[s] : *high;
}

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
    return count;
}

cgb_summary cgb_standardise(cgb_histogram data)
{
    double *x = data.values;
    const int64_t n = data.length;
    /* First into [-1, 1] about a middle point, by exact steps, so that no unit or offset matters. */
    int exponent;
    frexp(fmax(fabs(x[0]), fabs(x[n - 1])), &exponent);
    const double shrink = ldexp(1, exponent < -1000 ? 1000 : -exponent - 1), middle = x[n / 2] * shrink;
    /* A smaller step is rounding, not the data's resolution. The quartiles are safe from outliers. */
    const double noise = 8 * DBL_EPSILON * fmax(fabs(x[n / 4]), fabs(x[n * 3 / 4])) * shrink;
    double total = 0, sum = 0, squares = 0, cubes = 0, step = INFINITY, previous = -INFINITY;
    for (int64_t i = 0; i < n; i++) {
        const double weight = data.weights[i], value = x[i] * shrink - middle;
        total += weight, sum += weight * value;
        step = value - previous < step && value - previous > noise ? value - previous : step;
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
    const cgb_summary summary = {
        (middle + mean) / shrink, deviation / shrink, (step < INFINITY ? step : noise) * inverse,
        total, squares > 0 ? cubes / squares * inverse : 0,
    };
    return summary;
}

void cgb_range_of(const double *x, int64_t length, int64_t i, double *from, double *to)
{
    const int64_t j = i < 1 ? 1 : i > length - 2 ? length - 2 : i;
    const double back = x[j] - x[j - 1], ahead = x[j + 1] - x[j];
    const double down = cgb_lesser(back / 2, ahead), up = cgb_lesser(ahead / 2, back);
    *from = x[i] - (i > j ? up : down), *to = x[i] + (i < j ? down : up);
}

cgb_bins cgb_coarsen(cgb_workspace *work, cgb_histogram data, int n_bins, int direction)
{
    const int64_t n = data.length;
    cgb_bins bins = {{cgb_doubles(work, n_bins), cgb_doubles(work, n_bins), 0}, cgb_doubles(work, n_bins)};
    if (!n)
        return bins;
    const double *x = data.values + (direction < 0 ? n - 1 : 0), *w = data.weights + (direction < 0 ? n - 1 : 0);
    /* A bin ends at each of n_bins / 2 even steps of weight, and likewise of value. */
    const double steps = n_bins / 2 - 0.5, by_weight = steps / cgb_total(data), by_value = steps / (x[(n - 1) * direction] - x[0]);
    double before = 0;
    int64_t count = 0;
    for (int64_t i = 0, end = n * direction; i != end && count < n_bins; count++) {
        const double first = x[i], weight_mark = floor(before * by_weight) + 1, value_mark = floor((first - x[0]) * by_value) + 1;
        double weight = 0, sum = 0, square = 0;
        do {
            const double offset = x[i] - first;
            weight += w[i], before += w[i], sum += w[i] * offset, square += w[i] * offset * offset;
        } while ((i += direction) != end && n > n_bins && before * by_weight < weight_mark && (x[i] - x[0]) * by_value < value_mark);
        bins.means.values[count] = direction * (first + sum / weight), bins.means.weights[count] = weight;
        bins.squares[count] = fmax(square - sum * (sum / weight), 0);
    }
    bins.means.length = count;
    return bins;
}
