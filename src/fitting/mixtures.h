/* The steps from a problem to its mixture, in the order in which they are taken. */
#ifndef CGB_MIXTURES_H
#define CGB_MIXTURES_H

#include "criteria.h"
#include "fitting.h"

#define CGB_TIE 1.5          /* samples on one value; weights need not be whole */
#define CGB_COLLAPSED 0.8    /* the share of a class that one value holds if the class has collapsed on it */
#define CGB_MOST_OUTLIERS 0.1 /* a point mass with more of the samples is rather a class */
#define CGB_LEAST_SAMPLES 5  /* in a point mass that no gap sets apart */
#define CGB_FILL_GAP 10      /* in spans of the data; one value beyond it is a fill value, however many samples it has */
#define CGB_LEAST_WIDTH 1e-3 /* in standard deviations of the data; a narrower range counts as a point */

static inline double cgb_least(const double *values, int count)
{
    double least = INFINITY;
    for (int i = 0; i < count; i++)
        least = fmin(least, values[i]);
    return least;
}

/* ---- observed.c ---- */

/* Samples on their scale, each known as a point or only to lie in a range. */
typedef struct cgb_observed {
    cgb_histogram data;    /* a value within each range stands for it */
    double *lower, *upper; /* equal for a point; an infinite one makes the samples censored */
    double *log_slopes;    /* what a log-density gains in the data's units */
    cgb_rounding rounding;
    const struct cgb_observed *controls; /* of each of the classes, perhaps empty */
    int n_controlled;                    /* their number, or 0 without controls */
} cgb_observed;

/* Returns the status, for a mixture of so many classes. The problem is left with the samples that count. */
int cgb_observe(cgb_workspace *work, cgb_problem *problem, int n_classes, cgb_observed *samples);

/* Two of its steps. The first leaves the sample at fault as the problem's culprit. */
int cgb_leaves_domain(cgb_workspace *work, cgb_problem *problem, cgb_histogram data);
cgb_observed cgb_put_on_scale(cgb_workspace *work, const cgb_problem *problem, cgb_histogram data);

void cgb_change_units(cgb_observed samples, double shift, double scale); /* in place */
cgb_observed cgb_copy_observed(cgb_workspace *work, cgb_observed samples);
cgb_observed cgb_part_of(cgb_observed samples, int64_t first, int64_t stop); /* a view */
void cgb_drop_weightless(cgb_observed *samples);
int cgb_has_enough(cgb_observed samples, int n_classes);

static inline int cgb_is_tie(const cgb_observed *samples, int64_t i) { return samples->data.weights[i] >= CGB_TIE; }
static inline int cgb_is_censored(const cgb_observed *samples, int64_t i) { return isinf(samples->lower[i]) || isinf(samples->upper[i]); }

/* Makes value i stand for all that lies beyond `edge`: below it at end 0, and above it at end 1. */
void cgb_censor(cgb_observed *samples, int64_t i, int end, double edge);

/* A range that is no wider than `least_width` counts as a point, which is cheaper and as good. */
cgb_evidence cgb_evidence_of(cgb_workspace *work, cgb_observed samples, double least_width);

/* ---- outliers.c ---- */

/* The sigmas within which a Gaussian has all of so many samples, but for a slight chance. */
double cgb_reach(double count);

/* The same for a sigma that has only so many degrees of freedom. */
double cgb_student_reach(double reach, double freedom);

/* Whether all of a range lies beyond the reach of every class. */
static inline int cgb_is_unexplained(cgb_classes classes, const double *reaches, double lower, double upper)
{
    for (int c = 0; c < classes.n_classes; c++)
        if (!(cgb_greater(lower - classes.mu[c], classes.mu[c] - upper) > reaches[c] * classes.sigma[c]))
            return 0;
    return 1;
}

/* One that is much wider than the samples inside it lie apart. */
typedef struct {
    int end;
    int64_t depth; /* the values beyond it */
    double beyond; /* their weight */
    double half_width;
    int is_compact; /* whether those values lie close together, as a class's do */
    int is_remote;  /* whether it is many times as wide as the data */
} cgb_gap;

enum { CGB_MOST_GAPS = 8 };

/* Returns how many there are. The widest comes first. */
int cgb_find_gaps(cgb_histogram data, cgb_gap *gaps);

/* What outliers add to a log-likelihood: only their share. */
double cgb_log_shares(double outliers, double total);

/* ---- misfit.c ---- */

typedef struct {
    const double *edges; /* one more than the counts, and infinite at both ends */
    const double *counts;
    int length;
} cgb_counted_cells;

/* They are the same on every scale. */
cgb_counted_cells cgb_cells_by_rank(cgb_workspace *work, cgb_observed samples);

typedef struct {
    double gap; /* the greatest between the counted and the expected share below an edge */
    double overlap; /* the share of the samples that the mixture would misclassify */
    int fits;   /* whether no gap is large for the class that lies there */
} cgb_misfit;

/* `of_classes` is the standard error of such a share that classes from other samples bring. */
cgb_misfit cgb_misfit_of(cgb_workspace *work, cgb_counted_cells cells, cgb_classes classes, double of_classes);

/* The gap of true Gaussians, times the root of the number of samples: the usual one if they were fitted to those, and a
 * rare one if they are known, since it then varies far more. */
#define CGB_CHANCE_GAP 0.5
#define CGB_CHANCE_GAP_IF_KNOWN 1.4

/* By how much it may have moved a class's share, if so much of its gap is chance. */
double cgb_share_margin(cgb_misfit misfit, double chance);

/* The log-likelihood of the cells by rank, which needs no Jacobian. `outliers` is the weight that the classes leave out. */
double cgb_score_of(cgb_workspace *work, cgb_observed samples, cgb_classes classes, double outliers);

/* ---- count_classes.c ---- */

/* Of Gaussians in order of mean. */
int cgb_count_classes(cgb_workspace *work, cgb_histogram data, cgb_classes gaussians, int equal_sigma);

/* ---- controls.c ---- */

/* Fills in those of each class, and returns the status. One weighs as much as a sample, and none lies in a histogram's bin. */
int cgb_observe_controls(cgb_workspace *work, cgb_problem *problem, int n_classes, cgb_observed *controls);

/* Those that such a class could have, and at least their median; and the same before any class is known. */
cgb_observed cgb_near(cgb_observed controls, double mu, double sigma);
cgb_observed cgb_near_each_other(cgb_observed controls);

/* ---- point_masses.c ---- */

/* Where a point mass lies, as bits. ELSEWHERE is amidst the data, or further out than the one at an end. */
enum { CGB_LOW_END = 1, CGB_HIGH_END = 2, CGB_ELSEWHERE = 4 };

/* The point mass at an end, which may be a few values that one gap sets apart. */
typedef struct {
    double weight, mean, deviation;
    double half_gap; /* to the rest */
    double half_span; /* of the rest, without the point masses at the ends */
} cgb_end_mass;

typedef struct {
    char *places; /* of each value, and 0 for an ordinary one */
    int found;    /* all of those together */
    int tied;     /* and those of the values that are not lone samples */
    cgb_end_mass ends[2];
} cgb_point_masses;

cgb_point_masses cgb_find_point_masses(cgb_workspace *work, cgb_observed samples);

/* Whether that at an end lies next to the data and holds too much of them to be outliers. */
int cgb_is_part_of_data(cgb_end_mass mass, double total);

/* The weight that value i keeps if the point masses at these places are set aside. */
double cgb_weight_kept(cgb_observed samples, const cgb_point_masses *masses, int aside, int64_t i);

/* One account of the samples: those that the Gaussians must explain, and the outliers, which have
 * only their shares. */
typedef struct {
    cgb_observed kept;
    double outliers; /* their weight */
    int n_outlier_values;
    double of_shares;    /* the log-likelihood of the shares */
    double to_densities; /* makes a log-likelihood comparable with that of another explanation */
    double far_censored; /* the weight that is taken as censored although it lies far from the rest */
} cgb_explanation;

/* The samples as they stand. */
cgb_explanation cgb_take_literally(cgb_workspace *work, cgb_observed samples);

/* Ties become ranges, the point masses at the places `aside` become outliers, and a tie that is left
 * at an end is censored. */
cgb_explanation cgb_explain(cgb_workspace *work, cgb_observed samples, const cgb_point_masses *masses, int aside);

/* ---- starts.c and search.c, in standardised units ---- */

enum { CGB_MOST_STARTS = 21 };

/* An explanation whose samples are standardised, ready for any number of classes. */
typedef struct {
    cgb_explanation explanation;
    cgb_summary summary;
    cgb_evidence evidence;
    double floor;    /* of the sigmas: what rounding to the data's step alone would spread */
    double edges[2]; /* where the censored ranges begin, or -infinity and infinity */
    cgb_maximum one_class;        /* of the samples alone */
    const cgb_evidence *controls; /* of each class, or NULL */
    const double *medians;        /* of those, and NaN where there are none */
} cgb_standardised;

/* In the explanation's memory. With a `size` other than 0, the points are pooled as by cgb_pool. */
cgb_standardised cgb_prepare(cgb_workspace *work, cgb_explanation explanation, int64_t size);

typedef enum { CGB_BRIEF, CGB_THOROUGH } cgb_effort; /* a brief search has only the two best splits as starts */

/* Fills `models` with up to CGB_MOST_STARTS, and returns how many there are. */
int cgb_starting_models(cgb_workspace *work, cgb_bins bins, const cgb_constraints *constraints, cgb_effort effort, double *models);

/* The best maximum that is not degenerate, in order of mean; failing that, the best, as not converged. Its
 * log-likelihood includes that of any controls. */
cgb_maximum cgb_search(cgb_workspace *work, const cgb_standardised *data, int n_classes, int equal_sigma, cgb_effort effort);

/* The one class of the samples and of the controls of class c. */
cgb_maximum cgb_one_class_with(cgb_workspace *work, const cgb_standardised *data, int c);

/* ---- with_controls.c ---- */

/* With the log-likelihood of the samples alone, by which all fits compare. */
cgb_maximum cgb_search_with_controls(cgb_workspace *work, const cgb_standardised *data, int K, int equal_sigma);

/* For a mixture that lacks the class at this end. */
cgb_standardised cgb_without_class(cgb_standardised data, int end);

/* Whether the median of each class's controls lies fewer sigmas from it than from any other. */
int cgb_holds_controls(const cgb_standardised *data, const double *model, int K);

/* ---- degenerate.c ---- */

int cgb_is_degenerate(const cgb_standardised *data, const double *model, int n_classes, int equal_sigma);

/* Whether class c lies inside another, and has under this ratio of that one's sigma. */
int cgb_is_inside_wider(const double *model, int n_classes, int c, double ratio);

/* How much of each class's weight, and of its variance, value i holds. */
void cgb_shares_held(cgb_workspace *work, const cgb_standardised *data, const double *model, int n_classes, int64_t i,
                     double *of_weight, double *of_variance);

/* How many classes have collapsed on a tie: on one that counts as a point, on a finite range that
 * holds more than `of_range` of them, or as far as the floor lets them inside a wider class. */
int cgb_count_collapsed(cgb_workspace *work, const cgb_standardised *data, const double *model, int n_classes, double of_range);

/* ---- comparison.c ---- */

/* Of all the samples, in the data's units. */
double cgb_log_likelihood(const cgb_standardised *data, const cgb_maximum *found);

/* Each value of the outliers counts as one more parameter. */
double cgb_bic_of(const cgb_standardised *data, double log_likelihood, int n_parameters);

/* The BIC as it compares with that of another explanation, with a price for so many outliers. */
double cgb_cost(const cgb_standardised *data, const cgb_maximum *found, int n_classes, int equal_sigma, double outliers);

/* Whether a value on the scale lies far beyond the class at that end. */
int cgb_is_far(const cgb_standardised *data, const double *model, int n_classes, int end, double value);

#endif
