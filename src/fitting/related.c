/* The cuts of specimens of one measurement. */
#include "context.h"

typedef struct {
    cgb_specimen *specimens;
    cgb_chosen *chosen;
    const cgb_related *related;
    int may_be_counts;
    double suggested; /* the cut for those that do not show two classes */
} plate;

static void choose(cgb_workspace *work, void *shared, int64_t i)
{
    const plate *all = shared;
    cgb_specimen *own = all->specimens + i;
    cgb_problem problem;
    if ((own->status = cgb_admit(work, &own->problem, &problem)) != CGB_VALID)
        return;
    all->chosen[i] =
        cgb_choose_split(work, &problem, own->within, all->may_be_counts, all->related);
    own->split.separated = all->chosen[i].two >= CGB_SEPARATED;
    if (own->split.separated)
        own->split = cgb_place_cut(work, &problem, own->within, all->chosen[i], NAN);
    cgb_spend(work, CGB_NS_TO_SCORE);
}

static void place_rest(cgb_workspace *work, void *shared, int64_t i)
{
    const plate *all = shared;
    cgb_specimen *own = all->specimens + i;
    cgb_problem problem;
    if (own->status != CGB_VALID || own->split.separated)
        return;
    cgb_admit(work, &own->problem, &problem);
    own->split = cgb_place_cut(work, &problem, own->within, all->chosen[i], all->suggested);
    cgb_spend(work, CGB_NS_TO_SCORE);
}

/* The median cut of those that show two classes, or else that of all the samples together. */
static double suggestion(cgb_workspace *work, const plate *all, int64_t count)
{
    cgb_histogram cuts = cgb_empty_histogram(work, count);
    for (const cgb_specimen *own = all->specimens; own < all->specimens + count; own++)
        if (own->status == CGB_VALID && own->split.separated)
            cgb_append(&cuts, own->split.cut, own->split.confidence);
    cgb_sort_and_condense(work, &cuts, 1);
    return cuts.length ? cgb_median(cuts) : all->related->cut;
}

void cgb_find_thresholds(cgb_workspace *work, cgb_specimen *specimens, int64_t count,
                         int may_be_counts)
{
    plate all = {specimens, cgb_take(work, count, sizeof(cgb_chosen)),
                 cgb_relate(work, specimens, count), may_be_counts, NAN};
    cgb_for_each(work, choose, &all, count, 2 * CGB_NS_TO_SCORE);
    if (all.related)
        all.suggested = suggestion(work, &all, count);
    cgb_for_each(work, place_rest, &all, count, CGB_NS_TO_SCORE / 4);
}
