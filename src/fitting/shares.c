/* How well a fit knows the share of each class. */
#include <float.h>

#include "figures.h"
#include "histogram.h"

enum { N_MARKS = 33 };         /* the ends of the cells around each class */
static const double REACH = 8; /* the sigmas that they span each way */
static const double LEAST_SHARE =
    1e-9; /* of another class at the start, since EM cannot raise one from 0 */
enum { HALVINGS = 36, EM_STEPS = 10 };

/* The variance of the logarithm of one share, from that of the log weights. */
static double variance_of_log_share(cgb_classes classes, cgb_knowledge known, const double *whole,
                                    int own)
{
    const int count = classes.n_classes;
    double variance = 0;
    for (int c = 0; c < count; c++) {
        const double slope = (c == own) - classes.prior[c];
        if (known.curvatures)
            variance += slope * slope / known.n[c];
        for (int d = 0; whole && d < count; d++)
            variance += slope * whole[9 * c * count + 3 * d] * ((d == own) - classes.prior[d]);
    }
    return variance;
}

void cgb_share_sizes(cgb_workspace *work, cgb_classes classes, cgb_knowledge known, double *sizes)
{
    const int count = classes.n_classes;
    const double *whole = known.curvatures ? NULL : cgb_covariance(work, count, known);
    const double total = cgb_sum(known.n, count);
    for (int c = 0; c < count; c++) {
        const double share = classes.prior[c];
        const double size = (1 - share) / (share * variance_of_log_share(classes, known, whole, c));
        if (known.curvatures) /* a share that rounds to 0 or 1 leaves nothing to divide */
            sizes[c] = size > 0 && size < INFINITY ? size : total;
        else /* hidden labels cannot say more than known ones */
            sizes[c] = whole && size > 0 ? fmin(size, total) : 0;
        cgb_spend(work, whole ? count * count : count);
    }
}

/* ---- Known classes ---- */

typedef struct {
    int n_classes, n_cells;
    const double *masses; /* of each class in each cell */
    int own;              /* the class whose share is sought */
    double *others;       /* the shares of the other classes among themselves */
} cells;

static void normalise(double *shares, int count)
{
    const double total = cgb_sum(shares, count);
    for (int c = 0; c < count; c++)
        shares[c] /= total;
}

static void expect(const cells *all, double share, double *expected)
{
    memset(expected, 0, (size_t)all->n_cells * sizeof *expected);
    for (int c = 0; c < all->n_classes; c++) {
        const double prior = c == all->own ? share : (1 - share) * all->others[c];
        for (int i = 0; i < all->n_cells; i++)
            expected[i] += prior * all->masses[c * all->n_cells + i];
    }
}

/* For each sample, of the cells that were `seen`, with the other classes' shares at their best. */
static double deviance_at(cells *all, double share, const double *seen, double *expected)
{
    for (int step = 0; all->n_classes > 2 && step < EM_STEPS; step++) {
        expect(all, share, expected);
        for (int i = 0; i < all->n_cells; i++)
            expected[i] = seen[i] > 0 ? seen[i] / expected[i] : 0;
        for (int c = 0; c < all->n_classes; c++) {
            double gain = 0;
            for (int i = 0; i < all->n_cells; i++)
                gain += expected[i] * all->masses[c * all->n_cells + i];
            all->others[c] *= gain;
        }
        normalise(all->others, all->n_classes);
    }
    expect(all, share, expected);
    double sum = 0;
    for (int i = 0; i < all->n_cells; i++)
        sum += seen[i] > 0 ? seen[i] * log(seen[i] / expected[i]) : 0;
    return 2 * sum;
}

/* Of each class in narrow cells, of which none lies beyond a limit. */
static double *masses_in_cells(cgb_workspace *work, cgb_model model)
{
    const cgb_classes classes = model.classes;
    const int n_marks = N_MARKS * classes.n_classes;
    const double low = cgb_cut_on_scale(work, model.scale, model.limits[0]);
    const double high = cgb_cut_on_scale(work, model.scale, model.limits[1]);
    const double *anchors = cgb_zeros(work, n_marks + 2, sizeof(double));
    double *edges = cgb_doubles(work, n_marks + 2);
    for (int i = 0; i < n_marks; i++) {
        const double score = REACH * (2.0 * (i % N_MARKS) / (N_MARKS - 1) - 1);
        edges[1 + i] = cgb_clip(classes.mu[i / N_MARKS] + classes.sigma[i / N_MARKS] * score,
                                -DBL_MAX, DBL_MAX);
    }
    cgb_sort(work, edges + 1, NULL, n_marks);
    for (int i = 1; i <= n_marks; i++)
        edges[i] = fmin(fmax(edges[i], low), high);
    edges[0] = -INFINITY;
    edges[n_marks + 1] = INFINITY;
    double *masses = cgb_doubles(work, classes.n_classes * (n_marks + 1));
    for (int c = 0; c < classes.n_classes; c++)
        cgb_masses(work, anchors, edges, n_marks + 2, classes.mu[c], classes.sigma[c],
                   masses + c * (n_marks + 1));
    return masses;
}

/* Each end is where the deviance of the counts that the fit expects in the cells becomes critical.
 * The share first moves by half a sample, or few samples would be covered too seldom. */
void cgb_share_intervals(cgb_workspace *work, cgb_model model, double n_samples, double critical,
                         double *ends)
{
    const int count = model.classes.n_classes;
    if (cgb_has_nan(model.classes)) {
        for (int i = 0; i < 2 * count; i++)
            ends[i] = NAN;
        return;
    }
    cells all = {count, N_MARKS * count + 1, masses_in_cells(work, model), 0,
                 cgb_doubles(work, count)};
    double *seen = cgb_doubles(work, 2 * all.n_cells);
    for (int i = 0; i < 2 * count; i++) {
        all.own = i / 2;
        for (int c = 0; c < count; c++)
            all.others[c] = c == all.own ? 0 : model.classes.prior[c] + LEAST_SHARE;
        normalise(all.others, count);
        double outside = i % 2;
        double inside = cgb_clip(model.classes.prior[all.own] + (outside - 0.5) / n_samples, 0, 1);
        expect(&all, inside, seen);
        for (int step = 0; step < HALVINGS; step++) {
            const double middle = (inside + outside) / 2;
            if (deviance_at(&all, middle, seen, seen + all.n_cells) <
                critical * critical / n_samples)
                inside = middle;
            else
                outside = middle;
            cgb_spend(work, (count > 2 ? 2.0 * EM_STEPS * count : 10) * all.n_cells);
        }
        ends[i] = outside;
    }
}
