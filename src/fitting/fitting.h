/* The estimators, each a serial function of one problem and the same for every instruction set.
 * cgbthresh/_fallback/ states the same methods in NumPy, and docs/mathematics.md in words. */
#ifndef CGB_FITTING_H
#define CGB_FITTING_H

#include "histogram.h"
#include "neighbours.h"
#include "operand.h"

/* Why a problem cannot be fitted, as Status in cgbthresh/_types.py. */
enum {
    CGB_VALID, CGB_NO_SAMPLES, CGB_ALL_CENSORED, CGB_CONSTANT, CGB_OUTSIDE_DOMAIN, CGB_INFINITE_WEIGHT, CGB_TOO_FEW,
    CGB_ONE_SAMPLE, CGB_NO_FREEDOM, CGB_MOSTLY_CENSORED, CGB_BEYOND_FLOATS, CGB_REVERSED_CONTROLS,
    CGB_CONTROL_OUTSIDE_DOMAIN, CGB_VANISHING_WEIGHT,
};

#define CGB_LEAST_TOTAL 1e-303    /* in a smaller total, the share of one sample would lose its digits */
#define CGB_MOST_TOTAL 1.7976e308 /* a greater one could be infinite if it were added up in another order */

/* The status of samples that weigh so much together. */
static inline int cgb_check_total(double total)
{
    if (total < CGB_LEAST_TOTAL)
        return total ? CGB_VANISHING_WEIGHT : CGB_NO_SAMPLES;
    return total > CGB_MOST_TOTAL ? CGB_INFINITE_WEIGHT : CGB_VALID;
}

/* ---- Even bins (binning.c). Both leave out samples that are not finite. ---- */

/* The least and the greatest sample; infinity and -infinity if there is none. */
void cgb_extent(const cgb_operand *x, int64_t start, int64_t stop, double *extent);

/* Adds to `counts`. Bin i starts at low + i width, and the last bin also takes all above it. */
void cgb_count(const cgb_operand *x, int64_t start, int64_t stop, double low, double width,
               int whole_numbers, int n_bins, double *counts);

/* ---- From samples to a histogram (sketch.c and summarise.c) ---- */

/* One of the equal parts of a problem. They take short runs of its samples in turn, so that each is
 * like the whole even where the samples drift. */
typedef struct {
    const cgb_operand *x, *weights; /* the weights may be absent */
    int64_t start, stop;            /* of the problem */
    int64_t part, n_parts;
    double low, high; /* samples beyond these limits are put at them */
} cgb_source;

int64_t cgb_source_length(cgb_source source);

/* What a histogram no longer shows of its samples. */
typedef struct {
    double step;   /* the least gap between two */
    int are_whole; /* all that lie within the limits */
    int is_pooled;
} cgb_facts;

/* Fills `result` with the samples that are finite and have weight, and returns its length. With a
 * `size` other than 0, that is at most CGB_POOLED_ROOM times the size, and nothing is pooled unless
 * there are more distinct values than the size. */
int64_t cgb_sketch(cgb_workspace *work, cgb_source source, cgb_scale scale, int64_t size, cgb_histogram result, cgb_facts *facts);

/* What becomes of more distinct values than the size of a sketch. */
typedef enum { CGB_POOL_NEVER, CGB_POOL_IF_LONG, CGB_POOL_ALWAYS } cgb_pooling;

typedef struct {
    cgb_scale scale;
    cgb_pooling pooling;
    int64_t size;
} cgb_plan;

typedef struct {
    cgb_histogram data;
    cgb_facts facts;
} cgb_summarised;

/* The sketch of a whole source. `result->data` must have the room that the first function gives. */
int64_t cgb_room_to_summarise(cgb_source source, cgb_plan plan);
void cgb_summarise(cgb_workspace *work, cgb_source source, cgb_plan plan, cgb_summarised *result);

/* The sketch of all the samples of some sketches, within limits. `result` may be one of them. */
void cgb_merge(cgb_workspace *work, const cgb_summarised *parts, int64_t n_parts, const double *limits,
               cgb_plan plan, cgb_summarised *result);

/* ---- Labelled samples (kernels/moments.h and labelled.c) ---- */

enum { CGB_MOMENTS_TILE = 256 }; /* problems */

/* `codes` holds classes from 0; any other code, like a weight of 0, leaves its sample out. `weights`
 * may be absent. `moments` has the shape (parts, classes, 5, problems); see kernels/moments.h.
 * With limits, which are padded like its last axis, it has 8 in place of 5, and the scale applies. */
typedef struct {
    cgb_operand x, weights, codes;
    const intptr_t *offsets; /* of each problem's samples, and of their end */
    int64_t n_problems, n_parts;
    int n_classes;
    double *moments;
    cgb_scale scale;
    const double *low, *high; /* of each problem, or NULL */
} cgb_labelled;

/* The eight fields of kernels/moments.h. */
typedef struct {
    double last, weight, mean, squares, step, beyond[2], log_slope;
} cgb_class_sums;

typedef struct {
    const cgb_class_sums *sums; /* of each class */
    int n_classes, equal_sigma;
    double ddof;
    double step;      /* between the samples on the scale, or 0 if that is not known */
    double limits[2]; /* on the scale, and not finite outside its domain */
} cgb_labelled_problem;

typedef struct {
    double *n, *mu, *sigma;
    double *curvatures; /* three for each class; labelled.c names them */
    double log_likelihood, separation;
    int separated, one_cut;
    int is_coarse; /* whether the step of the samples could exceed a sigma */
    int culprit;   /* the class that makes the problem invalid */
} cgb_labelled_fit;

/* A Gaussian for each class. Returns the status. */
int cgb_fit_labelled(cgb_workspace *work, const cgb_labelled_problem *problem, cgb_labelled_fit *fit);

/* ---- Unlabelled samples ---- */

enum { CGB_MOST_CLASSES = 32 };

typedef struct {
    cgb_histogram data; /* in the data's units, as cgb_sketch gives it */
    double low, high;
    int are_whole;
    cgb_scale scale;
    int trim;
    cgb_edges edges;               /* if the samples are known only to lie in bins */
    const cgb_histogram *controls; /* of each class, in samples and perhaps empty; or NULL */
    double culprit; /* gets the sample that lies outside the scale's domain, if one does */
} cgb_problem;

/* Whether the controls of the classes rise. It goes by their medians, which a few wrong ones do not move. */
int cgb_are_in_order(const cgb_histogram *controls, int n_classes);

/* In order of mean and on the scale, but the log-likelihood is in the data's units. */
typedef struct {
    int n_classes;
    double n[CGB_MOST_CLASSES], mu[CGB_MOST_CLASSES], sigma[CGB_MOST_CLASSES];
    double *information; /* as cgb_maximise gives it */
    double log_likelihood, step;
    int converged, beats_one_class, distinct, one_cut, counts;
} cgb_mixture;

/* Whether its classes are distinct, as Fit.separated says it. */
int cgb_is_separated(const cgb_mixture *mixture);

/* Each returns the status. The caller sets the mixture's `n_classes` and the room for its `information`. */
int cgb_fit_mixture(cgb_workspace *work, cgb_problem *problem, int equal_sigma, cgb_mixture *result);

typedef struct {
    double *n, *information; /* for which the caller sets the room */
    double log_likelihood;   /* in the data's units */
    double separation;
    int converged, separated;
} cgb_priors;

/* The means and sigmas lie on the problem's scale. */
int cgb_fit_prior(cgb_workspace *work, const cgb_problem *problem, int n_classes, const double *mu, const double *sigma, cgb_priors *result);

/* `bics` gets two for each number of classes: with free and with equal sigmas. `kept` gets the share
 * of the samples that are not outliers. */
int cgb_choose_classes(cgb_workspace *work, cgb_problem *problem, int most, double *bics, double *kept);

/* On their scale, but the log-likelihood is in the data's units. */
typedef struct {
    cgb_scale scale;
    int equal_sigma;
    double n[2], mu[2], sigma[2];
    double information[6 * 6]; /* as cgb_maximise gives it */
    double log_likelihood;
} cgb_two_classes;

typedef struct {
    cgb_two_classes classes; /* Gaussians that cross at the cut or, if none fit, its two sides */
    double cut;              /* in the data's units and within its range, however the classes round it */
    double confidence;
    int separated, converged, counts, gaussian;
} cgb_split;

/* It chooses the scale itself, and the cut between the two ends of `within`. Whole numbers `may_be_counts` unless they are booleans. */
int cgb_find_threshold(cgb_workspace *work, const cgb_problem *problem, const double *within, int may_be_counts, cgb_split *split);

enum { CGB_MOST_CANDIDATES = 102, CGB_N_FEATURES = 102 };

/* What its scorer sees of at least two values. Returns the number of candidate cuts. `features` gets a
 * row of that length for each feature, and `n_lower` the number of values below each cut. */
int cgb_candidate_features(cgb_workspace *work, cgb_histogram data, float *features, int64_t *n_lower);

/* Kittler and Illingworth's cut, and whether it only sets apart an end value or very few samples. */
int cgb_minimum_error(cgb_workspace *work, cgb_histogram data, double *cut, int *is_marginal);

#endif
