/* The estimators, each a serial function of one problem and the same for every instruction set.
 * cgbthresh/_fallback/ states the same methods in NumPy, and docs/mathematics.md in words. */
#ifndef CGB_FITTING_H
#define CGB_FITTING_H

#include "figures.h"
#include "histogram.h"
#include "operand.h"

/* Why a problem cannot be fitted, as Status in cgbthresh/_types.py. */
enum {
    CGB_VALID, CGB_NO_SAMPLES, CGB_ALL_CENSORED, CGB_CONSTANT, CGB_OUTSIDE_DOMAIN, CGB_INFINITE_WEIGHT, CGB_TOO_FEW,
    CGB_ONE_SAMPLE, CGB_NO_FREEDOM, CGB_MOSTLY_CENSORED, CGB_BEYOND_FLOATS, CGB_REVERSED_CONTROLS,
    CGB_CONTROL_OUTSIDE_DOMAIN, CGB_VANISHING_WEIGHT, CGB_ALL_OUTLIERS,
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

/* Adds to `counts`. The bins span the extent, and the last also takes all above it. */
void cgb_count(const cgb_operand *x, int64_t start, int64_t stop, const double *extent, int n_bins, double *counts);

void cgb_bin_centres(const double *extent, int n_bins, double *centres);

/* ---- From samples to a histogram (sketch.c, levels.c and summarise.c) ---- */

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

/* The least gap between two of its values. */
double cgb_least_step(cgb_histogram data);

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

/* The levels of unweighted integers, with their counts. `levels` has room for as many as there could be, up to
 * CGB_LONG_PROBLEM. It stays empty if they span more, or more than there are samples. Limits play no part. */
void cgb_count_levels(cgb_workspace *work, cgb_source source, cgb_histogram *levels);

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
    double limits[2]; /* in the data's units */
    cgb_scale scale;
    cgb_rounding rounding; /* that the samples show, as far as that is known */
} cgb_labelled_problem;

typedef struct {
    double *n, *mu, *sigma;
    double *curvatures; /* three for each class; labelled.c names them */
    double log_likelihood, separation;
    cgb_rounding rounding; /* if it is coarse */
    int separated, one_cut;
    int is_coarse; /* whether the step of the samples could matter */
    int is_determined; /* whether they have levels enough for Gaussians, as a yes/no test has not */
    int culprit;   /* the class that makes the problem invalid */
} cgb_labelled_fit;

/* Turns survey weights into samples, given the root sum of the squares of each class's. `totals` gets those they had. */
void cgb_to_effective_sizes(cgb_class_sums *sums, int n_classes, const double *norms, int equal_sigma, double *totals);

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
    double trimmed; /* gets the weight that `trim` leaves out */
    cgb_rounding rounding;         /* by which each sample stands for an interval; the estimators set it */
    cgb_edges edges;               /* if the samples are known only to lie in bins */
    const cgb_histogram *controls; /* of each class, in samples and perhaps empty; or NULL */
    double culprit; /* gets the sample that lies outside the scale's domain, if one does */
} cgb_problem;

/* The grid of its samples. Those of a histogram have their bins instead. */
static inline cgb_rounding cgb_rounding_of(const cgb_problem *p)
{
    return p->edges.length ? CGB_NO_ROUNDING : cgb_find_rounding(p->data, cgb_total(p->data), p->low, p->high);
}

/* The least gap on the scale between its samples within the limits. It also sets the culprit. */
double cgb_step_of_samples(cgb_workspace *work, cgb_problem *problem);

/* Whole numbers on a curved scale are counts, however fine their step. */
static inline cgb_rounding cgb_default_rounding(const cgb_problem *p, cgb_scale scale)
{
    return p->are_whole && scale.kind != CGB_LINEAR && scale.kind != CGB_LOGIT ? CGB_COUNTS : CGB_NO_ROUNDING;
}

/* Whether the controls of the classes rise. It goes by their medians, which a few wrong ones do not move. */
int cgb_are_in_order(const cgb_histogram *controls, int n_classes);

/* In order of mean and on the scale, but the log-likelihood is in the data's units. */
typedef struct {
    int n_classes;
    double n[CGB_MOST_CLASSES], mu[CGB_MOST_CLASSES], sigma[CGB_MOST_CLASSES];
    double *information; /* as cgb_maximise gives it */
    double tails[3 * CGB_MOST_CLASSES]; /* as in a cgb_knowledge */
    double log_likelihood, step;
    double outliers; /* the weight that was left out */
    double margin;   /* by which the misfit may have moved a share */
    double score;    /* a log-likelihood that compares across scales, if it was asked for */
    cgb_rounding rounding;
    int converged, beats_one_class, distinct, one_cut, gaussian;
} cgb_mixture;

/* Whether its classes are distinct, as Fit.separated says it. */
int cgb_is_separated(const cgb_mixture *mixture);

/* Each returns the status. The caller sets the mixture's `n_classes` and the room for its `information`. */
int cgb_fit_mixture(cgb_workspace *work, cgb_problem *problem, int equal_sigma, int is_scored, cgb_mixture *result);

typedef struct {
    double *n, *information; /* for which the caller sets the room */
    double *spreads;         /* likewise: the standard error of each share that the classes' own give it */
    double log_likelihood;   /* in the data's units */
    double separation, outliers, margin;
    cgb_rounding rounding;
    int converged, separated, gaussian;
} cgb_priors;

/* The model lies on the problem's scale. `known` is NULL unless it was fitted. */
int cgb_fit_prior(cgb_workspace *work, const cgb_problem *problem, cgb_model model, const cgb_knowledge *known, cgb_priors *result);

typedef struct {
    double bics[2 * CGB_MOST_CLASSES]; /* for each number of Gaussians: with free and with equal sigmas */
    double kept;   /* the share of the samples that are not outliers */
    double score;  /* of the best mixture, as in a cgb_mixture and less the price of its parameters */
    double total;  /* of the samples */
    int n_classes; /* that its Gaussians make up, which may be more than `most`; or 0 if no fit converges */
} cgb_choice;

int cgb_choose_classes(cgb_workspace *work, cgb_problem *problem, int most, cgb_choice *result);

/* On their scale, but the log-likelihood is in the data's units. */
typedef struct {
    cgb_scale scale;
    int equal_sigma;
    double n[2], mu[2], sigma[2];
    double information[6 * 6]; /* as cgb_maximise gives it */
    double log_likelihood;
    double rivals[2]; /* how far below and above its cut lie those of the models that fit about as well */
    double margin;    /* as in a cgb_mixture, and with the shares of those models */
} cgb_two_classes;

typedef struct {
    cgb_two_classes classes; /* Gaussians that cross at the cut or, if none fit, its two sides */
    double cut;              /* in the data's units and within its range, however the classes round it */
    double confidence, outliers;
    cgb_rounding rounding;
    int separated, converged, gaussian;
} cgb_split;

typedef struct {
    cgb_problem problem;
    const double *within; /* the two ends of the range for its cut */
    int status;           /* these two are results */
    cgb_split split;
} cgb_specimen;

/* Of one problem, or of several that are one measurement. It chooses their scales itself. Whole numbers `may_be_counts` unless they are booleans. */
void cgb_find_thresholds(cgb_workspace *work, cgb_specimen *specimens, int64_t count, int may_be_counts);

/* The cuts are the candidates and the two beyond all values. */
enum { CGB_MOST_CANDIDATES = 102, CGB_MOST_CUTS = CGB_MOST_CANDIDATES + 2, CGB_N_FEATURES = 102, CGB_N_CONTEXT_FEATURES = 145 };

/* What its scorer sees of at least two values. Returns the number of candidate cuts. `features` gets a
 * row of that length for each feature, and `n_lower` the number of values below each cut. */
int cgb_candidate_features(cgb_workspace *work, cgb_histogram data, float *features, int64_t *n_lower);

/* What specimens show together; NULL if they can tell each other nothing. */
typedef struct cgb_related cgb_related;
const cgb_related *cgb_relate(cgb_workspace *work, const cgb_specimen *specimens, int64_t count);

/* What the second scorer sees of a valid problem, in the same way. `below` gets the greatest value below each cut. */
int cgb_context_features(cgb_workspace *work, const cgb_problem *problem, const cgb_related *related, float *features, double *below);

/* Kittler and Illingworth's cut, and whether it only sets apart an end value or very few samples. */
int cgb_minimum_error(cgb_workspace *work, cgb_histogram data, double *cut, int *is_marginal);

#endif
