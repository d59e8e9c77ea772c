/* What one model says: how often its rule is right, and how well a fit knows its cuts and shares.
 * cgbthresh/_fallback/figures.py and intervals.py are the same. */
#ifndef CGB_FIGURES_H
#define CGB_FIGURES_H

#include "rounding.h"

#define CGB_PI 3.141592653589793

static inline double cgb_normal_cdf(double score) { return erfc(-score * sqrt(0.5)) / 2; }

typedef struct {
    cgb_classes classes;
    cgb_scale scale;
    cgb_rounding rounding; /* of the readings, each of which stands for what rounds to it */
    double limits[2];      /* in the data's units */
} cgb_model;

/* ---- figures.c ---- */

/* Class winners[i] wins up to edges[i]. Padding has the winner -1, as has all of a rule with NaN.
 */
typedef struct {
    int n_edges;
    const double *edges;
    const intptr_t *winners;
    int is_exact; /* then the edges lie on the scale, and else in the data's units */
} cgb_rule;

/* The same rule in `n_edges`, which are no fewer, with the intervals that hold no x moved into the
 * padding. */
void cgb_without_empty(cgb_rule rule, int n_edges, double *edges, intptr_t *winners);

/* From the data's units. What lies beyond the scale's domain is infinite. */
double cgb_cut_on_scale(cgb_workspace *work, cgb_scale scale, double cut);

/* On the scale: the edge that parts the model's readings as cgb_edge_for says. */
double cgb_edge_on_scale(cgb_workspace *work, cgb_model model, double value, int end);

/* Of a class between each two of so many edges, each of which is an anchor plus an offset. */
void cgb_masses(cgb_workspace *work, const double *anchors, const double *offsets, int n_edges,
                double mu, double sigma, double *masses);

/* With `by_decision`, the chance of each decision for each class. Otherwise only each class's
 * chance of a wrong one, which 1 less the right one would lose where it is small. */
void cgb_rates(cgb_workspace *work, cgb_model model, cgb_rule rule, int by_decision, double *rates);

/* Whether the far crossings matter, given what they take off each class's error. */
int cgb_is_nested(cgb_classes classes, const double *saved);

enum { CGB_N_NODES = 64 }; /* which integrate a class's density exactly, to rounding */

typedef struct {
    double nodes[CGB_N_NODES], weights[CGB_N_NODES];
} cgb_quadrature;

/* Gauss and Legendre's, from -1 to 1. */
void cgb_legendre(cgb_quadrature *rule);

/* Of two classes. Only the scale of roots reads the quadrature. */
double cgb_auc(cgb_model model, const cgb_quadrature *rule);

/* In the data's units: the cut that leaves the fraction with this normal score of the positive
 * class, or of the other, on its own side. A `positive` of -1 is the upper class. */
double cgb_cut_at(cgb_model model, double score, int of_positive, int positive);

/* On the scale: below the lowest class if `side` is -1, or above the highest if it is 1, where a
 * wider class begins to gain on it. It is infinite if none is wider. */
double cgb_turning_point(cgb_classes classes, int side);

/* ---- binomial.c. Here and below, `critical` is the normal score of an interval's level. ---- */

/* The two ends of Wilson's score interval. Without samples they are 0 and 1. */
void cgb_wilson(double share, double size, double critical, double *ends);

/* At least the chance of a count this far from the mean, or further on the same side. */
double cgb_tail_bound(double count, double size, double p);

/* An estimate, and the ends of its interval. */
typedef struct {
    double estimate, lower, upper;
} cgb_estimate;

/* Rogan and Gladen's, from the numbers of negative and of positive decisions. */
cgb_estimate cgb_prevalence(const double *counts, cgb_estimate sensitivity,
                            cgb_estimate specificity, double critical);

/* ---- intervals.c and shares.c ---- */

/* What the samples said. A labelled fit has curvatures, and any other has information. */
typedef struct {
    const double *n;
    int equal_sigma, prior_is_known;
    const double *curvatures;  /* as labelled.c gives them, or NULL */
    const char *is_free;       /* for each class's log weight, mean in sigmas and log sigma */
    const double *information; /* the lower triangle of the free variables */
    /* For each class, the sums of z^2 - 1, z^3 - 3z and z^4 - 4z^2 + 1 over its samples' scores.
     * They are near 0 for a Gaussian, and say how much more the samples vary than the information
     * does. NULL or NaN if they are not known. */
    const double *tails;
} cgb_knowledge;

/* The inverse of the information, with three rows for each class. NULL if it has none. */
double *cgb_covariance(cgb_workspace *work, int n_classes, cgb_knowledge known);

/* Of a sum of those variables with these factors, with what the tails add to it. */
double cgb_variance_along(cgb_workspace *work, int n_classes, cgb_knowledge known,
                          const double *covariance, const double *slopes);

/* The lower and the upper end for each of the ordered cuts, on the scale. */
void cgb_cut_intervals(cgb_workspace *work, cgb_classes classes, cgb_knowledge known,
                       double critical, double *ends);

/* How many labelled samples of equal weight would give each share the same variance. The priors of
 * the classes must add up to 1, here and below. */
void cgb_share_sizes(cgb_workspace *work, cgb_classes classes, cgb_knowledge known, double *sizes);

/* The two ends for each share of known classes, by the likelihood ratio of so many samples. */
void cgb_share_intervals(cgb_workspace *work, cgb_model model, double n_samples, double critical,
                         double *ends);

#endif
