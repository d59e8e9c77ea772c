/* What controls say for and against each cut.
 *
 * A control is taken for a draw from its own side of the cut, or now and then from the other side. That
 * needs no shape of the classes. */
#include "splits.h"

/* Controls may outnumber the samples, but must neither bury a rare class nor, where they have drifted,
 * add a shoulder. So they weigh at most a share of the samples, or as much as a few. */
static const double MOST_SHARE = 0.03, FEW = 30;
/* How often a control lies on the wrong side, over how often a sample lies on the rarer side. */
enum { N_RATES = 3 };
static const double WRONG_RATES[N_RATES] = {0.02, 0.1, 0.4}, CHANCES_OF_RATES[N_RATES] = {0.45, 0.4, 0.15};
/* A drift also makes controls speak for a cut, so there they count as a limited number, and gain a limited
 * log-likelihood. Against a cut all of them count. */
static const double MOST_IN_FAVOUR = 50, MOST_SUPPORT = 4;
static const double LEAST_SUPPORT = -300; /* both classes' likelihoods then have a product that is not 0 */
static const double LEAST_SHARE = 1e-12;  /* of a side */

/* Merges the samples and the controls of both classes into `rows`, and returns the number of values. */
static int64_t merge(const cgb_problem *problem, double *values, double **rows)
{
    const cgb_histogram parts[3] = {problem->data, problem->controls[0], problem->controls[1]};
    int64_t next[3] = {0}, count = 0;
    for (;;) {
        int least = -1;
        for (int p = 0; p < 3; p++)
            if (next[p] < parts[p].length && (least < 0 || parts[p].values[next[p]] < parts[least].values[next[least]]))
                least = p;
        if (least < 0)
            return count;
        const double value = cgb_clip(parts[least].values[next[least]], problem->low, problem->high);
        if (!count || value > values[count - 1])
            values[count] = value, rows[0][count] = rows[1][count] = rows[2][count] = 0, count++;
        rows[least][count - 1] += parts[least].weights[next[least]++];
    }
}

cgb_pooled cgb_pool_with_controls(cgb_workspace *work, const cgb_problem *problem)
{
    const cgb_histogram data = problem->data, *controls = problem->controls;
    cgb_pooled pool = {data, data.weights, {NULL, NULL}};
    if (!controls || !(controls[0].length + controls[1].length))
        return pool;
    const int64_t room = data.length + controls[0].length + controls[1].length;
    double *rows[3] = {cgb_doubles(work, room), cgb_doubles(work, room), cgb_doubles(work, room)}, factors[2];
    pool.data = cgb_empty_histogram(work, room), pool.samples = rows[0];
    pool.data.length = merge(problem, pool.data.values, rows);
    const double most = fmax(MOST_SHARE * cgb_total(data), FEW);
    for (int c = 0; c < 2; c++)
        pool.controls[c] = controls[c].length ? rows[1 + c] : NULL, factors[c] = most / fmax(cgb_total(controls[c]), most);
    for (int64_t i = 0; i < pool.data.length; i++)
        pool.data.weights[i] = rows[0][i] + (factors[0] * rows[1][i] + factors[1] * rows[2][i]);
    return pool;
}

/* Of so many controls, where these shares of them and of all the values lie on their side. */
static double support_for(double count, double agree, double own)
{
    double each[N_RATES], most = -INFINITY, sum = 0;
    for (int r = 0; r < N_RATES; r++) {
        const double wrong = WRONG_RATES[r] * fmin((1 - own) / own, 1);
        each[r] = agree * log((1 - wrong) / own) + (1 - agree) * log(wrong / (1 - own));
        each[r] *= each[r] > 0 ? count / (1 + count / MOST_IN_FAVOUR) : count;
        most = fmax(most, each[r]);
    }
    for (int r = 0; r < N_RATES; r++)
        sum += CHANCES_OF_RATES[r] * exp(each[r] - most);
    return most + log(sum);
}

void cgb_support(const cgb_pooled *pool, int c, const int64_t *n_lower, int count, double *support)
{
    const cgb_histogram controls = {NULL, pool->controls[c], pool->data.length};
    memset(support, 0, (size_t)count * sizeof *support);
    if (!controls.weights)
        return;
    const double total = cgb_total(pool->data), n_controls = cgb_total(controls);
    double below = 0, passed = 0, most = MOST_SUPPORT;
    for (int64_t k = 0, i = 0; k < count; k++) {
        for (; i < n_lower[k]; i++)
            below += pool->data.weights[i], passed += controls.weights[i];
        const double own = fabs(c - cgb_clip(below / total, LEAST_SHARE, 1 - LEAST_SHARE));
        support[k] = support_for(n_controls, fabs(c - passed / n_controls), own), most = fmax(most, support[k]);
    }
    for (int k = 0; k < count; k++)
        support[k] = support[k] > 0 ? support[k] * (MOST_SUPPORT / most) : fmax(support[k], LEAST_SUPPORT);
}
