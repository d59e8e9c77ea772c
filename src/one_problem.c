/* These must give the bits of the Python calls, so they summarise the samples in the same steps as
 * cgbthresh/_fitting/batches/sketches.py, which shares those steps out among threads. */
#include "one_problem.h"

#include <math.h>

enum { PART = 1 << 19, LEAST_PARTS = 2, PARTS_AT_ONCE = 8, LEAST_TO_COUNT = 1 << 14, BYTE_LEVELS = 256 };
enum { ROOM = CGB_POOLED_ROOM * CGB_SKETCH_SIZE };

static const cgb_scale LINEAR = {CGB_LINEAR, 1};

/* ---- From the samples to a histogram ---- */

static cgb_source all_of(const cgb_operand *x, const cgb_operand *weights)
{
    const cgb_source source = {x, weights, 0, x->values.shape[0], 0, 1, -INFINITY, INFINITY};
    return source;
}

/* The sketch of weighted values in any order, into `result`. */
static int64_t sketch_of_points(cgb_workspace *work, cgb_histogram points, int64_t size, cgb_histogram result, cgb_facts *facts)
{
    cgb_operand values, weights;
    cgb_operand_init(&values, points.values, sizeof(double), points.length, 1);
    cgb_operand_init(&weights, points.weights, sizeof(double), points.length, 1);
    return cgb_sketch(work, all_of(&values, &weights), LINEAR, size, result, facts);
}

/* Integers as their levels and counts, or nothing unless those are fewer. */
static cgb_histogram counted(cgb_workspace *work, const cgb_operand *x)
{
    const cgb_histogram nothing = {NULL, NULL, 0};
    const int64_t n = x->values.shape[0];
    double extent[2];
    if (n < LEAST_TO_COUNT || x->values.kind == 'f')
        return nothing;
    if (x->values.itemsize == 1)
        extent[0] = x->values.kind == 'i' ? -BYTE_LEVELS / 2 : 0, extent[1] = extent[0] + BYTE_LEVELS - 1;
    else
        cgb_extent(x, 0, n, extent);
    if (extent[1] - extent[0] + 1 > fmin((double)n, CGB_LONG_PROBLEM))
        return nothing;
    const int n_levels = (int)(extent[1] - extent[0]) + 1;
    cgb_histogram levels = cgb_empty_histogram(work, n_levels);
    for (int i = 0; i < n_levels; i++)
        cgb_append(&levels, extent[0] + i, 0);
    cgb_count(x, 0, n, extent[0], 1, 1, n_levels, levels.weights);
    return levels;
}

/* Each round pools a few parts, and merges their sketches with that of the rounds before. */
static cgb_histogram pooled_in_parts(cgb_workspace *work, const cgb_operand *x, int *are_whole)
{
    cgb_source source = all_of(x, NULL);
    source.n_parts = source.stop > LEAST_PARTS * PART ? (source.stop + PART - 1) / PART : LEAST_PARTS;
    const int64_t per_round = (int64_t)fmin((double)source.n_parts, (double)(PARTS_AT_ONCE * PART / (source.stop / source.n_parts)));
    cgb_histogram joined = cgb_empty_histogram(work, (per_round + 1) * ROOM), so_far = cgb_empty_histogram(work, ROOM);
    void *const mark = work->latest;
    cgb_facts facts;
    *are_whole = 1;
    while (source.part < source.n_parts) {
        for (joined.length = 0; joined.length < so_far.length;)
            cgb_append(&joined, so_far.values[joined.length], so_far.weights[joined.length]);
        for (int64_t i = 0; i < per_round && source.part < source.n_parts; i++, source.part++) {
            const cgb_histogram rest = {joined.values + joined.length, joined.weights + joined.length, 0};
            joined.length += cgb_sketch(work, source, LINEAR, CGB_SKETCH_SIZE, rest, &facts);
            *are_whole &= facts.are_whole;
            cgb_release(work, mark);
        }
        so_far.length = sketch_of_points(work, joined, CGB_SKETCH_SIZE, so_far, &facts);
        cgb_release(work, mark);
    }
    return so_far;
}

static cgb_problem problem_of(cgb_workspace *work, const cgb_operand *x)
{
    cgb_problem problem = {.low = -INFINITY, .high = INFINITY, .unit = 1, .has_size = 1, .scale = LINEAR};
    const cgb_histogram levels = counted(work, x);
    const int64_t n = levels.length ? levels.length : x->values.shape[0];
    cgb_facts facts;
    if (n > CGB_LONG_PROBLEM) {
        problem.data = pooled_in_parts(work, x, &problem.are_whole);
        return problem;
    }
    problem.data = cgb_empty_histogram(work, n);
    problem.data.length = levels.length ? sketch_of_points(work, levels, 0, problem.data, &facts)
                                        : cgb_sketch(work, all_of(x, NULL), LINEAR, 0, problem.data, &facts);
    problem.are_whole = facts.are_whole;
    return problem;
}

/* ---- The fits ---- */

typedef struct {
    const cgb_operand *x;
    void *result;
    int status;
} call;

static int is_never_cancelled(void *context) { return (void)context, 0; }

static int run(const cgb_isa *isa, cgb_task *task, const cgb_operand *x, void *result)
{
    call own = {x, result, CGB_VALID};
    cgb_workspace work;
    cgb_equip(&work, isa);
    work.is_cancelled = is_never_cancelled, work.context = &own;
    return cgb_attempt(&work, task, 0) == CGB_FINISHED ? own.status : CGB_UNFINISHED;
}

static void find_threshold(cgb_workspace *work, int64_t item)
{
    call *own = work->context;
    const cgb_problem problem = problem_of(work, own->x);
    const double anywhere[] = {-INFINITY, INFINITY};
    own->status = cgb_find_threshold(work, &problem, anywhere, own->x->values.kind != 'b', own->result);
    (void)item;
}

static void fit_mixture(cgb_workspace *work, int64_t item)
{
    call *own = work->context;
    cgb_problem problem = problem_of(work, own->x);
    cgb_mixture *mixture = own->result;
    mixture->n_classes = 2, mixture->information = cgb_doubles(work, 6 * 6);
    own->status = cgb_fit_mixture(work, &problem, 0, mixture);
    mixture->information = NULL;
    (void)item;
}

int cgb_split_of_samples(const cgb_isa *isa, const cgb_operand *x, cgb_split *split) { return run(isa, find_threshold, x, split); }

int cgb_mixture_of_samples(const cgb_isa *isa, const cgb_operand *x, cgb_mixture *mixture, int *separated)
{
    const int status = run(isa, fit_mixture, x, mixture);
    *separated = status == CGB_VALID && cgb_is_separated(mixture);
    return status;
}
