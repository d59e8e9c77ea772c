/* Steps on one histogram, which the estimators share. */
#ifndef CGB_HISTOGRAM_H
#define CGB_HISTOGRAM_H

#include <string.h>

#include "workspace.h"

/* One instruction, where fmin is a call. */
static inline double cgb_lesser(double a, double b) { return a < b ? a : b; }
static inline double cgb_greater(double a, double b) { return a > b ? a : b; }
static inline double cgb_clip(double a, double low, double high) { return cgb_lesser(cgb_greater(a, low), high); }

/* ---- sort.c ---- */

/* An integer that rises with the value. Both zeros have the same. */
static inline uint64_t cgb_rank_among_doubles(double value)
{
    const uint64_t sign = (uint64_t)1 << 63;
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    const uint64_t negative = 0 - (bits >> 63); /* signs are a branch that nothing predicts */
    return sign + (((bits & ~sign) ^ negative) - negative);
}

/* Sorts finite values, and their weights with them unless those are NULL. */
void cgb_sort(cgb_workspace *work, double *values, double *weights, int64_t length);

/* ---- histogram.c ---- */

static inline void cgb_append(cgb_histogram *to, double value, double weight)
{
    to->values[to->length] = value, to->weights[to->length++] = weight;
}

cgb_histogram cgb_empty_histogram(cgb_workspace *work, int64_t room);
cgb_histogram cgb_copy_histogram(cgb_workspace *work, cgb_histogram data);
double cgb_sum(const double *values, int64_t length);
static inline double cgb_total(cgb_histogram data) { return cgb_sum(data.weights, data.length); }

/* The number of the weight at which their running sum reaches `wanted`. */
int64_t cgb_number_reaching(const double *weights, int64_t length, double wanted);

static inline int64_t cgb_number_of_quantile(cgb_histogram data, double share)
{
    return cgb_number_reaching(data.weights, data.length, share * cgb_total(data));
}

static inline double cgb_median(cgb_histogram data) { return data.values[cgb_number_of_quantile(data, 0.5)]; }

/* Those of a histogram's bins, which rise and may be infinite. Without bins the length is 0. */
typedef struct {
    const double *at;
    int64_t length;
} cgb_edges;

/* The lower end, or for `end` 1 the upper, of the bin that holds the value. Without bins, the value itself. */
double cgb_end_of_bin(cgb_edges edges, double value, int end);

/* An open bin has its middle where a bin like the next would, but not across 0 or 1, where a scale may end. */
void cgb_middles(cgb_edges edges, double *middles);

/* Between two values, or between their bins. */
double cgb_middle_of_gap(cgb_edges edges, double below, double above);

/* The least and the greatest of the values that are finite; infinity and -infinity if none is. */
void cgb_find_extent(const double *values, int64_t length, double *low, double *high);

/* Turns sorted samples into a histogram, in place, and returns its length. Unless `weighted`, each
 * sample counts 1 and `weights` is only written. Those not finite or of no weight are left out. */
int64_t cgb_condense(double *values, double *weights, int64_t length, int weighted);

/* The same for finite samples in any order. */
static inline void cgb_sort_and_condense(cgb_workspace *work, cgb_histogram *data, int weighted)
{
    cgb_sort(work, data->values, weighted ? data->weights : NULL, data->length);
    data->length = cgb_condense(data->values, data->weights, data->length, weighted);
}

/* The values were shift + scale times what they are now. The step is standardised too. */
typedef struct {
    double shift, scale, step, total, skewness;
} cgb_summary;

/* The way back. It overflows only if the value itself would. */
static inline double cgb_unstandardise(cgb_summary summary, double z)
{
    const double value = summary.shift + summary.scale * z;
    return isinf(value) ? 2 * (summary.shift / 2 + summary.scale / 2 * z) : value;
}

/* Moves at least two points to mean 0 and variance 1, so that no later constant has a unit. */
cgb_summary cgb_standardise(cgb_histogram data);

/* The stretch that value i of at least three stands for: to the midpoints, but no further into a gap
 * than the step on the value's other side. */
void cgb_range_of(const double *values, int64_t length, int64_t i, double *from, double *to);

/* Bins at the means of their points, with the sum of the squared deviations within each. */
typedef struct {
    cgb_histogram means;
    double *squares;
} cgb_bins;

/* At most n_bins, none wide and none heavy. A `direction` of -1 mirrors the points first. */
cgb_bins cgb_coarsen(cgb_workspace *work, cgb_histogram data, int n_bins, int direction);

/* ---- cells.c ---- */

enum {
    CGB_SKETCH_SIZE = 3 << 10, /* a fit of such a sketch agrees with that of the data to about nine digits */
    CGB_LEAST_SIZE = 100,
    CGB_LONG_PROBLEM = 1 << 16, /* samples, beyond which that is worth making */
    /* Times the size, which no sketch exceeds. Each step of weight keeps at most six values exact, which
     * makes twice the size, and each step of weight or width ends a cell of two points, which makes 5/3. */
    CGB_POOLED_ROOM = 4,
};

/* The histogram itself if it has at most `size` values, and else its sketch. `size` is at least CGB_LEAST_SIZE. */
cgb_histogram cgb_pool(cgb_workspace *work, cgb_histogram data, cgb_scale scale, int64_t size);

/* ---- partition.c ---- */

/* The best split of points into runs: by Kittler and Illingworth's criterion, with `least_variance`
 * added to each run's and a run without any ruled out, or else by least squares. `squares` may be
 * NULL. `starts` gets the first point of each run but the first, or zeros if there is no split. */
void cgb_partition(cgb_workspace *work, cgb_histogram data, const double *squares, int n_classes, double least_variance,
                   int minimum_error, intptr_t *starts);

/* ---- shape.c ---- */

/* Whether the data have a peak or a shoulder at each of the rising means, and a trough between each
 * two. */
int cgb_shows_classes(cgb_workspace *work, cgb_histogram data, const double *means, int n_classes);

/* ---- maximise.c ---- */

#define CGB_LEAST_PRIOR 1e-13 /* stands for 0, from which no step could raise a class again */

/* What a likelihood is summed over. */
typedef struct {
    cgb_histogram points;
    cgb_ranges ranges;
    double constant; /* turns the mass of each finite range into its mean density */
} cgb_evidence;

double cgb_total_of_evidence(cgb_evidence evidence);

typedef struct {
    double *model;
    /* The 3K by 3K observed information of the log weights, the means in sigmas and the log sigmas,
     * class by class. The row of a sigma that is not free is 0. */
    double *information;
    double log_likelihood; /* less its constant */
    int converged;
    double *tails; /* three for each class, as in a cgb_knowledge; or NULL */
} cgb_maximum;

typedef struct {
    int n_classes, equal_sigma, most_steps;
    double floor;        /* of each sigma */
    double least_weight; /* a class that holds less has vanished */
    int only_priors;     /* whether the means and sigmas stay as they are */
    /* Those that other starts have reached, in order of mean. A search that comes near one ends there. */
    const cgb_maximum *known;
    int n_known;
} cgb_constraints;

/* Moves the model in `found` to a maximum of the likelihood, and sets the other fields. `controls` is NULL, or
 * has for each class the samples that are known to be of it. */
void cgb_maximise(cgb_workspace *work, cgb_evidence samples, const cgb_evidence *controls, const cgb_constraints *constraints, cgb_maximum *found);

/* The sums of likelihood.h for the samples alone, at this model. The first is the log-likelihood. */
double *cgb_sums_at(cgb_workspace *work, cgb_evidence samples, int n_classes, const double *model);

#endif
