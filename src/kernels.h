/* What the Cython layer calls: one table of serial kernels for each instruction set and dtype. */
#ifndef CGB_KERNELS_H
#define CGB_KERNELS_H

#include "cgbthresh/solve.h"
#include "fitting/figures.h"
#include "fitting/scores.h"
#include "operand.h"

/* Arguments that are absent count as 1, but a prior that is alone is a probability. Results that
 * are absent are dropped. A result may be an argument, but must not partly overlap one. */
typedef struct {
    int operation;
    void *backup; /* if set, receives what the only result held before, as native floats in a row */
    cgb_operand arguments[CGB_N_ARGUMENTS], results[CGB_MAX_RESULTS];
} cgb_call;

/* A batch of models: each table has a row of n_classes doubles for each model. The values are valid
 * or NaN. */
typedef struct {
    int n_classes;
    const double *mu, *sigma, *prior, *cost;
} cgb_models;

/* Samples, each with the number of the model that it goes with. */
typedef struct {
    cgb_operand x, model;
} cgb_samples;

/* For each model, n_edges non-decreasing edges and the winner of each interval. */
typedef struct {
    int n_edges;
    double *edges;
    intptr_t *winners;
} cgb_regions;

enum { CGB_MOST_EDGES_TO_SCAN = 32 };

/* Whether every sample meets the same few edges, which are then faster to scan than to bisect. */
static inline int cgb_scans_edges(const cgb_regions *regions, const cgb_samples *samples)
{
    return cgb_is_uniform(&samples->model) && regions->n_edges <= CGB_MOST_EDGES_TO_SCAN;
}

/* Whether, besides, the samples are one run of native 8- or 16-bit integers. */
static inline int cgb_compares_integers(const cgb_regions *regions, const cgb_samples *samples)
{
    const cgb_array *x = &samples->x.values;
    const int is_run = x->ndim == 1 && x->strides[0] == x->itemsize && (uintptr_t)x->data % (unsigned)x->itemsize == 0;
    const int is_short = (x->kind == 'i' || x->kind == 'u') && x->itemsize <= 2 && !x->swapped;
    return is_run && is_short && !samples->x.mask.data && cgb_scans_edges(regions, samples);
}

/* Each kernel does the items from `start` up to `stop`. Only float64 has those from `solve_one` to `mixture_sums`. */
typedef struct {
    /* Both return whether any problem is invalid, and give a problem the same bits. */
    int (*elementwise)(const cgb_call *call, int64_t start, int64_t stop);
    int (*solve_one)(int operation, const double *arguments, double *results);

    /* Returns whether memory ran out. */
    int (*regions)(const cgb_models *models, const cgb_regions *regions, int64_t start, int64_t stop);
    /* Into contiguous signed integers of this size. */
    void (*classify)(const cgb_regions *regions, const cgb_samples *samples, void *classes, int itemsize, int64_t start, int64_t stop);
    /* Element (sample, class) of `result`, in C order. Returns whether memory ran out. */
    int (*posteriors)(const cgb_models *models, const cgb_samples *samples, const cgb_operand *result, int64_t start, int64_t stop);
    void (*normal_masses)(const double *lower, const double *upper, const double *half, double *masses, int count);

    /* An item is a part of the samples, for one tile of problems or for one problem. */
    void (*moments_across_problems)(const cgb_labelled *data, int64_t item);
    /* Returns whether memory ran out. */
    int (*moments_along_samples)(const cgb_labelled *data, int64_t item);
    /* With the same items. The first returns whether memory ran out. */
    int (*scores_across_problems)(const cgb_scoring *job, int64_t item);
    void (*scores_along_samples)(const cgb_scoring *job, int64_t item);
    /* Of one class in two parts, into the first. Each field is a row of `padded` problems. */
    void (*merge_moments)(double *to, const double *from, int n_fields, int64_t padded);
    cgb_transform *transform;
    cgb_mixture_sums *mixture_sums;

    /* Only float32 has these. */
    cgb_logarithms *logarithms;
    cgb_layer *layer;
} cgb_kernels;

typedef struct {
    const char *name;
    const cgb_kernels *f64, *f32;
    /* For solve_one, which wider vectors only slow down: the narrowest with the same bits as f64. */
    const cgb_kernels *narrow;
} cgb_isa;

static inline void cgb_equip(cgb_workspace *work, const cgb_isa *isa)
{
    work->solve_one = isa->narrow->solve_one;
    work->transform = isa->f64->transform, work->sums = isa->f64->mixture_sums;
    work->logarithms = isa->f32->logarithms, work->layer = isa->f32->layer;
    work->normal_masses = isa->f64->normal_masses;
    work->share_out = NULL;
}

/* The instruction sets that this build has and this processor runs, fastest first, then NULL. */
const cgb_isa *cgb_usable_isa(int rank);

/* One problem, whatever its arguments. Returns whether they are invalid. */
int cgb_solve_carefully(int operation, const double *arguments, double *results);

#endif
