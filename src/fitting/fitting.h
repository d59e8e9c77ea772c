/* The steps of fitting that work on one problem and are the same for every instruction set. */
#ifndef CGB_FITTING_H
#define CGB_FITTING_H

#include <stdint.h>

#include "operand.h"

/* ---- Scales (kernels/transform.h) ---- */

enum { CGB_LINEAR, CGB_LOG, CGB_LOG1P, CGB_SQRT, CGB_LOGIT, CGB_ASINH };

typedef struct {
    int kind;
    double cofactor;
} cgb_scale;

/* Puts the values on the scale, in place. */
typedef void cgb_transform(cgb_scale scale, double *values, double *log_slopes, int64_t length);

/* ---- Labelled samples (kernels/moments.h) ---- */

enum { CGB_MOMENTS_TILE = 256 }; /* problems */

/* `codes` holds classes from 0; any other code, like a weight of 0, leaves its sample out. `weights`
 * may be absent. `moments` has the shape (parts, classes, 5, problems); see kernels/moments.h.
 * With limits, which are padded like its last axis, it has 8 in place of 5, and the scale applies. */
typedef struct {
    cgb_operand x, weights, codes;
    int64_t n_problems, n_samples, n_parts;
    int n_classes;
    double *moments;
    cgb_scale scale;
    const double *low, *high; /* of each problem, or NULL */
} cgb_labelled;

/* ---- Even bins (binning.c). Both leave out samples that are not finite. ---- */

/* The least and the greatest sample; infinity and -infinity if there is none. */
void cgb_extent(const cgb_operand *x, int64_t start, int64_t stop, double *extent);

/* Adds to `counts`. Bin i starts at low + i width, and the last bin also takes all above it. */
void cgb_count(const cgb_operand *x, int64_t start, int64_t stop, double low, double width,
               int whole_numbers, int n_bins, double *counts);

/* ---- Moments in even bins (pooling.c) ---- */

/* A bin holds its count; the sums of the first three powers of its samples' offsets, in widths of a bin
 * on the scale; and its least and greatest sample. */
enum { CGB_BIN_FIELDS = 6 };

typedef struct { /* as Pooling in cgbthresh/_math/instrument.py */
    cgb_scale scale;
    double limits[2], piles[2], low, high, origin, width;
    int n_bins;
    int64_t most_in_tails;
} cgb_pooling;

/* `ends` gets the counts at the two piles and that of the other samples beyond the bins, and `tails`
 * gets as many of the latter as it has room for. */
void cgb_pool(cgb_transform *transform, const cgb_operand *x, int64_t start, int64_t stop, const cgb_pooling *plan,
              double *bins, double *ends, double *tails);

/* Takes the bins of all parts into those of the first. */
void cgb_merge_bins(double *bins, int n_parts, int n_bins);

/* ---- Histograms: rising, distinct values with positive weights (histogram.c) ---- */

typedef struct {
    double *values, *weights;
    int64_t length;
} cgb_histogram;

/* Turns sorted samples into points, in place, and returns how many there are. Unless `weighted`,
 * each sample counts 1 and `weights` is only written. The rest of both arrays becomes 0. */
int64_t cgb_condense(double *values, double *weights, int64_t length, int weighted);

/* Shifts and scales at least two points to mean 0 and variance 1. `summary` gets the shift, the
 * scale, the smallest step afterwards, the total weight, the least weight and the skewness. */
void cgb_standardise(cgb_histogram data, double *summary);

/* Pools points into at most n_bins, none wide and none heavy, and returns how many there are.
 * `squares` gets the sum of squared deviations within each. A `direction` of -1 mirrors them first. */
int64_t cgb_coarsen(cgb_histogram data, int n_bins, int direction, cgb_histogram bins, double *squares);

/* Whether the data have a peak or a shoulder at each of the rising means, and a trough between each
 * two (shape.c). `unit` is the weight of one sample, and `scratch` has room for length + 1 doubles. */
int cgb_shows_classes(cgb_histogram data, double unit, const double *means, int n_classes, double *scratch);

/* ---- The best split of points into runs (partition.c) ----
 *
 * By Kittler and Illingworth's criterion, with `least_variance` added to each run's and a run
 * without any ruled out, or else by least squares. `squares` may be NULL. `starts` gets the first
 * point of each run but the first, or zeros if there is no split. Returns whether memory ran out. */
int cgb_partition(cgb_histogram data, const double *squares, int n_classes, double least_variance,
                  int minimum_error, intptr_t *starts);

/* ---- Mixtures (kernels/mixture.h, kernels/ranges.h and maximise.c). A model is its priors, means and sigmas. ---- */

enum { CGB_MIXTURE_SCRATCH = 5 * 256 }; /* doubles for each class */

/* Samples that are known only to lie between two ends, which may be infinite. */
typedef struct {
    const double *lower, *upper, *weights;
    int64_t length;
} cgb_ranges;

/* Adds to 1 + 5K + (3K)^2 sums over the points. With r a class's share of a point and z the point's
 * score in that class, they are the weighted sums of
 *   - the log-density, less its constant;
 *   - for each class, r times 1, z, z^2 - 1, z^3 - 3z and z^4 - 4z^2 + 1;
 *   - the products of each two of the 3K terms r, r z and r (z^2 - 1).
 * A range adds the logarithm of its mass, and the mean of each term over it. */
typedef void cgb_mixture_sums(cgb_histogram data, cgb_ranges ranges, int n_classes, const double *model, double *scratch, double *sums);

typedef struct {
    int n_classes, equal_sigma, most_steps;
    double floor;        /* of each sigma */
    double least_weight; /* a class that holds less has vanished */
    double rounding;     /* of the log-likelihood, relative to it */
} cgb_constraints;

/* Moves `model` to a maximum of the likelihood. `outcome` gets the log-likelihood and whether it
 * converged. `information` gets the 3K by 3K observed information of the log weights,
 * the means in sigmas and the log sigmas; the row of a sigma that is not free is 0. Returns whether
 * memory ran out. */
int cgb_maximise(cgb_mixture_sums *sums, cgb_histogram data, cgb_ranges ranges, const cgb_constraints *settings,
                 double *model, double *outcome, double *information);

typedef struct {
    double step, total, unit, skewness; /* of standardised points; `unit` is the weight of one sample */
} cgb_sample;

/* The best maximum for two classes from fixed starts (search.c), in order of mean. The results are as
 * above, but a maximum that is degenerate counts as not converged. */
int cgb_search_pair(cgb_mixture_sums *sums, cgb_histogram data, const cgb_sample *sample, int equal_sigma,
                    double *model, double *outcome, double *information);

#endif
