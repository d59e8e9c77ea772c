/* From a problem to its samples on their scale, with counts and censored samples as ranges. */
#include "mixtures.h"

/* A smaller gap lies within one level. It is relative to the quartiles, and to their distance. */
static const double ROUNDING = 1e-13, NEGLIGIBLE = 5e-10;
static const double TRIMMED_TAIL = 0.005;
static const double NOMINAL_ZERO = 0.25;   /* stands for a count of 0 on the log scale: the middle of its range */
static const double LEAST_LOG_WIDTH = -12; /* of a count's range; below it, the slope has more digits than the width */

static int takes_counts(const cgb_problem *p) { return cgb_default_rounding(p, p->scale).step != 0; }

/* NaN outside the scale's domain. */
static double on_scale(cgb_workspace *work, cgb_scale scale, double value)
{
    work->transform(scale, &value, NULL, 1);
    return value;
}

/* Where a sample lies on the scale. Logs have no place for a count of 0, and its stand-in must stay below the
 * samples at the upper limit. */
static double place_of(cgb_workspace *work, const cgb_problem *p, double value)
{
    const int stands_in = value == 0 && takes_counts(p) && p->scale.kind == CGB_LOG;
    return on_scale(work, p->scale, stands_in ? fmin(NOMINAL_ZERO, p->high / 2) : value);
}

/* Leaves out what lies more than one central span beyond that span, on the scale. */
static cgb_histogram trimmed(cgb_workspace *work, cgb_problem *p, cgb_histogram data)
{
    /* The quantiles round inwards, so that even in a small sample an outlier is not one of them. */
    const double tail = ceil(TRIMMED_TAIL * (cgb_total(data) - 1)) + 0.5;
    int64_t low = 0, high = data.length - 1, first = 0, last = high;
    for (double passed = data.weights[low]; low < last && passed <= tail;)
        passed += data.weights[++low];
    for (double passed = data.weights[high]; high > 0 && passed < tail;)
        passed += data.weights[--high];
    if (high < low)
        return data;
    const double from = place_of(work, p, data.values[low]), to = place_of(work, p, data.values[high]);
    while (first < low && place_of(work, p, data.values[first]) < from - (to - from))
        first++;
    while (last > high && place_of(work, p, data.values[last]) > to + (to - from))
        last--;
    p->trimmed = cgb_sum(data.weights, first) + cgb_sum(data.weights + last + 1, data.length - 1 - last);
    const cgb_histogram rest = {data.values + first, data.weights + first, last + 1 - first};
    return rest;
}

/* Levels that arithmetic has split by a few roundings become one value again. */
static void merge_near_ties(const cgb_problem *p, cgb_histogram *data)
{
    double *x = data->values, previous = x[0];
    const double low = x[data->length / 4], high = x[data->length * 3 / 4];
    const double noise = fmin(ROUNDING * fmax(fabs(low), fabs(high)), 2 * NEGLIGIBLE * (high / 2 - low / 2));
    int merges = 0, has_ties = 0;
    for (int64_t i = 0; i < data->length && !has_ties; i++)
        has_ties = data->weights[i] >= CGB_TIE;
    for (int64_t i = 1; has_ties && i < data->length; i++) {
        const double value = x[i];
        /* A curved scale may tell the least values apart. */
        if (value - previous < (p->scale.kind == CGB_LINEAR ? noise : fmin(noise, ROUNDING * fabs(value))))
            x[i] = x[i - 1], merges = 1;
        previous = value;
    }
    if (merges)
        data->length = cgb_condense(x, data->weights, data->length, 1);
}

/* Each value stands for the range that rounds to it. */
static void make_levels(cgb_workspace *work, const cgb_problem *p, const double *x, cgb_observed *samples)
{
    const int64_t n = samples->data.length;
    double *log_steps = cgb_doubles(work, n);
    for (int64_t i = 0; i < n; i++) {
        /* The points of a sketch lie between exact levels, and must stay there. */
        const double position = cgb_position_of(p->rounding, x[i]), level = p->rounding.slack ? rint(position) : position;
        samples->lower[i] = cgb_value_at(p->rounding, level - 0.5), samples->upper[i] = cgb_value_at(p->rounding, level + 0.5);
        log_steps[i] = log(samples->upper[i] - samples->lower[i]);
    }
    work->transform(p->scale, samples->lower, NULL, n), work->transform(p->scale, samples->upper, NULL, n);
    for (int64_t i = 0; i < n; i++) {
        const double log_width = log(samples->upper[i] - samples->lower[i]);
        if (log_width > LEAST_LOG_WIDTH)
            samples->log_slopes[i] = log_width - log_steps[i];
    }
}

void cgb_censor(cgb_observed *samples, int64_t i, int end, double edge)
{
    samples->lower[i] = end ? edge : -INFINITY, samples->upper[i] = end ? INFINITY : edge, samples->log_slopes[i] = 0;
}

/* Each value stands for its bin. One that reaches the end of the scale is censored, and so is one whose
 * middle lies at or beyond a limit. */
static void make_bins(cgb_workspace *work, const cgb_problem *p, const double *x, cgb_observed *samples)
{
    const int64_t last = samples->data.length - 1;
    double *lower = samples->lower, *upper = samples->upper;
    for (int64_t i = 0; i <= last; i++) {
        const double start = cgb_end_of_bin(p->edges, x[i], 0), stop = cgb_end_of_bin(p->edges, x[i], 1);
        lower[i] = isinf(start) ? start : on_scale(work, p->scale, start), upper[i] = isinf(stop) ? stop : on_scale(work, p->scale, stop);
        if (isfinite(upper[i] - lower[i]) && log(upper[i] - lower[i]) > LEAST_LOG_WIDTH)
            samples->log_slopes[i] = log((upper[i] - lower[i]) / (stop - start));
    }
    double middles[2];
    for (int end = 0; end < 2; end++)
        middles[end] = cgb_end_of_bin(p->edges, x[end * last], 0) / 2 + cgb_end_of_bin(p->edges, x[end * last], 1) / 2;
    if (x[0] <= p->low)
        cgb_censor(samples, 0, 0, middles[0] > x[0] && middles[0] < INFINITY ? lower[0] : upper[0]);
    else if (!isfinite(lower[0]) || (p->scale.kind == CGB_SQRT && lower[0] == 0))
        cgb_censor(samples, 0, 0, upper[0]);
    if (x[last] >= p->high)
        cgb_censor(samples, last, 1, middles[1] < x[last] && middles[1] > -INFINITY ? upper[last] : lower[last]);
    else if (!isfinite(upper[last]))
        cgb_censor(samples, last, 1, lower[last]);
}

cgb_observed cgb_put_on_scale(cgb_workspace *work, const cgb_problem *p, cgb_histogram data)
{
    const int64_t n = data.length;
    const double first = data.values[0], last = data.values[n - 1];
    cgb_observed samples = {
        {cgb_copy(work, data.values, n), data.weights, n}, NULL, NULL, cgb_doubles(work, n), p->rounding, NULL, 0,
    };
    work->transform(p->scale, samples.data.values, samples.log_slopes, n);
    samples.data.values[0] = place_of(work, p, first);
    samples.lower = cgb_copy(work, samples.data.values, n), samples.upper = cgb_copy(work, samples.data.values, n);
    if (p->edges.length) {
        make_bins(work, p, data.values, &samples);
        return samples;
    }
    const cgb_rounding grid = p->rounding;
    if (grid.step)
        make_levels(work, p, data.values, &samples);
    /* A geometric grid has no level for 0, which stands for all below the next reading. */
    if (grid.is_geometric && first <= 0 && n > 1)
        cgb_censor(&samples, 0, 0, samples.lower[1]);
    else if (first <= p->low || (grid.step && (isnan(samples.lower[0]) || (first == 0 && takes_counts(p)))))
        cgb_censor(&samples, 0, 0, on_scale(work, p->scale, cgb_edge_for(grid, first, 0)));
    if (last >= p->high || (grid.step && isnan(samples.upper[n - 1])))
        cgb_censor(&samples, n - 1, 1, on_scale(work, p->scale, cgb_edge_for(grid, last, 1)));
    return samples;
}

static int check_spread(const cgb_problem *p, cgb_histogram data)
{
    if (!data.length)
        return CGB_NO_SAMPLES;
    if ((data.values[0] <= p->low) + (data.values[data.length - 1] >= p->high) >= data.length)
        return CGB_ALL_CENSORED;
    return data.length == 1 ? CGB_CONSTANT : CGB_VALID;
}

int cgb_leaves_domain(cgb_workspace *work, cgb_problem *p, cgb_histogram data)
{
    for (int end = 0; end < 2; end++) {
        p->culprit = data.values[end ? data.length - 1 : 0];
        if (isnan(place_of(work, p, p->culprit)))
            return 1;
    }
    return 0;
}

int cgb_observe(cgb_workspace *work, cgb_problem *p, int n_classes, cgb_observed *samples)
{
    cgb_histogram data = p->data;
    int status = check_spread(p, data);
    if (status != CGB_VALID)
        return status;
    if (cgb_leaves_domain(work, p, data))
        return CGB_OUTSIDE_DOMAIN;
    if ((status = cgb_check_total(cgb_total(data))) != CGB_VALID)
        return status;
    p->trimmed = 0;
    if (p->trim)
        data = trimmed(work, p, data);
    data = data.length > CGB_LONG_PROBLEM ? cgb_pool(work, data, p->scale, CGB_SKETCH_SIZE) : cgb_copy_histogram(work, data);
    merge_near_ties(p, &data);
    if ((status = check_spread(p, data)) != CGB_VALID)
        return status;
    p->data = data, p->rounding = cgb_default_rounding(p, p->scale);
    *samples = cgb_put_on_scale(work, p, data);
    return cgb_has_enough(*samples, n_classes) ? CGB_VALID : CGB_TOO_FEW;
}

int cgb_has_enough(cgb_observed samples, int n_classes)
{
    return samples.data.length >= (n_classes < 2 ? 2 : n_classes) && cgb_total(samples.data) >= 2 * n_classes - 0.5;
}

void cgb_change_units(cgb_observed samples, double shift, double scale)
{
    for (int64_t i = 0; i < samples.data.length; i++) {
        samples.data.values[i] = (samples.data.values[i] - shift) / scale;
        samples.lower[i] = (samples.lower[i] - shift) / scale, samples.upper[i] = (samples.upper[i] - shift) / scale;
    }
}

cgb_observed cgb_copy_observed(cgb_workspace *work, cgb_observed samples)
{
    const int64_t n = samples.data.length;
    samples.data = cgb_copy_histogram(work, samples.data);
    samples.lower = cgb_copy(work, samples.lower, n), samples.upper = cgb_copy(work, samples.upper, n);
    samples.log_slopes = cgb_copy(work, samples.log_slopes, n);
    return samples;
}

cgb_observed cgb_part_of(cgb_observed samples, int64_t first, int64_t stop)
{
    samples.data.values += first, samples.data.weights += first, samples.data.length = stop - first;
    samples.lower += first, samples.upper += first, samples.log_slopes += first;
    return samples;
}

void cgb_drop_weightless(cgb_observed *s)
{
    int64_t count = 0;
    for (int64_t i = 0; i < s->data.length; i++) {
        s->data.values[count] = s->data.values[i], s->data.weights[count] = s->data.weights[i];
        s->lower[count] = s->lower[i], s->upper[count] = s->upper[i], s->log_slopes[count] = s->log_slopes[i];
        count += s->data.weights[i] > 0;
    }
    s->data.length = count;
}

cgb_evidence cgb_evidence_of(cgb_workspace *work, cgb_observed samples, double least_width)
{
    const int64_t n = samples.data.length;
    int64_t n_wide = 0;
    for (int64_t i = 0; i < n; i++)
        n_wide += samples.upper[i] - samples.lower[i] > least_width;
    cgb_evidence e = {samples.data, {NULL, NULL, NULL, 0}, 0};
    if (!n_wide)
        return e;
    const cgb_histogram points = cgb_empty_histogram(work, n - n_wide);
    const cgb_ranges ranges = {cgb_doubles(work, n_wide), cgb_doubles(work, n_wide), cgb_doubles(work, n_wide), 0};
    e.points = points, e.ranges = ranges;
    for (int64_t i = 0; i < n; i++) {
        const double width = samples.upper[i] - samples.lower[i], weight = samples.data.weights[i];
        if (width > least_width) {
            const int64_t at = e.ranges.length++;
            ranges.lower[at] = samples.lower[i], ranges.upper[at] = samples.upper[i], ranges.weights[at] = weight;
            e.constant -= width < INFINITY ? weight * log(width) : 0;
        } else {
            cgb_append(&e.points, samples.data.values[i], weight);
        }
    }
    return e;
}
