/* What an estimator of one problem runs in: the kernels of an instruction set, and its memory.
 *
 * No estimator checks for failure. If memory runs out or the call is cancelled, control returns
 * straight to cgb_attempt, which frees all that was taken. */
#ifndef CGB_WORKSPACE_H
#define CGB_WORKSPACE_H

#include <setjmp.h>
#include <stddef.h>
#include <stdint.h>

#include "likelihood.h"
#include "scale.h"
#include "scorer_kernels.h"

enum { CGB_FINISHED, CGB_OUT_OF_MEMORY, CGB_CANCELLED };

typedef struct cgb_workspace cgb_workspace;

/* One of several independent pieces of work. It gets a workspace that no other thread has. */
typedef void cgb_piece(cgb_workspace *work, void *shared, int64_t item);

struct cgb_workspace {
    int (*solve_one)(int operation, const double *arguments, double *results);
    /* From the lower ends, upper ends and half widths of standard normal intervals. */
    void (*normal_masses)(const double *lower, const double *upper, const double *half, double *masses, int count);
    cgb_transform *transform;
    cgb_mixture_sums *sums;
    cgb_logarithms *logarithms;
    cgb_layer *layer;
    int (*is_cancelled)(void *context);
    /* Runs pieces on several threads, and returns whether it was cancelled. It may be NULL. */
    int (*share_out)(void *context, cgb_piece *piece, void *shared, int64_t count, double ns_each);
    void *context;

    double unchecked_ns; /* the work since is_cancelled was last asked */
    void *latest;        /* allocation; each points to the one before */
    jmp_buf escape;
};

typedef void cgb_task(cgb_workspace *work, int64_t item);

/* Runs the task in a workspace whose kernels, is_cancelled and context are set, and returns how it ended. */
int cgb_attempt(cgb_workspace *work, cgb_task *task, int64_t item);

/* Memory that lasts until the task ends, or until cgb_release is given an earlier `work->latest`. */
void *cgb_take(cgb_workspace *work, int64_t count, size_t size);
void *cgb_zeros(cgb_workspace *work, int64_t count, size_t size);
double *cgb_doubles(cgb_workspace *work, int64_t count);
double *cgb_copy(cgb_workspace *work, const double *from, int64_t count);
void cgb_release(cgb_workspace *work, void *mark);

/* Reports about so many nanoseconds of work, so that Ctrl-C can stop a long estimate. */
void cgb_spend(cgb_workspace *work, double ns);

/* Runs so many pieces, on several threads if the workspace can share them out. */
void cgb_for_each(cgb_workspace *work, cgb_piece *piece, void *shared, int64_t count, double ns_each);

#endif
