#include "one_problem.h"

#include <math.h>

typedef struct {
    const cgb_operand *x;
    void *result;
    int status;
} call;

static cgb_problem problem_of(cgb_workspace *work, const cgb_operand *x)
{
    const cgb_source source = {x, NULL, 0, x->values.shape[0], 0, 1, -INFINITY, INFINITY};
    const cgb_plan plan = {{CGB_LINEAR, 1}, CGB_POOL_IF_LONG, CGB_SKETCH_SIZE};
    cgb_summarised sketch = {.data =
                                 cgb_empty_histogram(work, cgb_room_to_summarise(source, plan))};
    cgb_summarise(work, source, plan, &sketch);
    const cgb_problem problem = {.data = sketch.data,
                                 .low = source.low,
                                 .high = source.high,
                                 .are_whole = sketch.facts.are_whole,
                                 .scale = plan.scale};
    return problem;
}

static int is_never_cancelled(void *context)
{
    (void)context;
    return 0;
}

static int run(const cgb_isa *isa, cgb_task *task, const cgb_operand *x, void *result)
{
    call own = {x, result, CGB_VALID};
    cgb_workspace work;
    cgb_equip(&work, isa);
    work.is_cancelled = is_never_cancelled;
    work.context = &own;
    return cgb_attempt(&work, task, 0) == CGB_FINISHED ? own.status : CGB_UNFINISHED;
}

static void find_threshold(cgb_workspace *work, int64_t item)
{
    call *own = work->context;
    const double anywhere[] = {-INFINITY, INFINITY};
    cgb_specimen only = {.problem = problem_of(work, own->x), .within = anywhere};
    const int may_be_counts = own->x->values.kind != 'b';
    cgb_find_thresholds(work, &only, 1, may_be_counts);
    own->status = only.status;
    *(cgb_split *)own->result = only.split;
    (void)item;
}

static void fit_mixture(cgb_workspace *work, int64_t item)
{
    call *own = work->context;
    cgb_problem problem = problem_of(work, own->x);
    cgb_cut_mixture *result = own->result;
    cgb_mixture *mixture = &result->mixture;
    mixture->n_classes = 2;
    mixture->information = cgb_doubles(work, 6 * 6);
    own->status = cgb_fit_mixture(work, &problem, 0, 0, mixture);
    mixture->information = NULL;
    if (own->status == CGB_VALID) {
        const cgb_classes classes = {2, mixture->mu, mixture->sigma, mixture->n, NULL};
        cgb_ordered_cuts(work, classes, &result->cut, NULL);
        result->separated = cgb_is_separated(mixture);
    }
    (void)item;
}

int cgb_split_of_samples(const cgb_isa *isa, const cgb_operand *x, cgb_split *split)
{
    return run(isa, find_threshold, x, split);
}

int cgb_mixture_of_samples(const cgb_isa *isa, const cgb_operand *x, cgb_cut_mixture *result)
{
    return run(isa, fit_mixture, x, result);
}
