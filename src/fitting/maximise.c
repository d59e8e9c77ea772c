/* The search for a likelihood maximum: EM while its steps are long, then damped Newton.
 *
 * EM alone can need thousands of steps where classes overlap, and moves too little to show that it
 * has not arrived. Each class has three variables: its log weight, its mean in its own sigmas, and
 * its log sigma. The weights are free, and pay their sum times the total weight of the points,
 * which has the same maximum as holding that sum at 1.
 *
 * Where only the priors are free, the likelihood is concave in the weights themselves, and its maximum often
 * lies at 0. So Newton's steps are then in the weights and not their logs, and EM serves only to raise one. */
#include <math.h>
#include <string.h>

#include "histogram.h"

static const double LONG_STEP = 0.1;         /* in those variables; EM takes the longer ones */
static const double NEAR = 0.05;             /* a maximum, in the same; from 0.1, a rare search would have ended elsewhere */
static const double FIRST_DAMPING = 1e-7, LEAST_DAMPING = 1e-10, MOST_DAMPING = 1e12;
static const double RAISED_DAMPING = 1e-4;   /* the least after a step has failed */
static const double SLIGHT_DAMPING = 1e-6;   /* below it, a step is Newton's own */
static const double LAST_GAIN = 1e-13, LAST_DAMPED_GAIN = 1e-22; /* for each sample */
/* Of the log-likelihood, relative to it. A mass is a difference, with fewer digits than a density. */
static const double ROUNDING = 1e-14, ROUNDING_OF_MASSES = 1e-12;

typedef struct {
    int n_classes, size;
    double total;       /* of the samples */
    double *n_controls; /* of each class, which count in its sums but not for its prior */
    double *gradient, *curvature; /* the latter is what EM assumes: the complete information */
    double *information, *factor, *step;
} quadratic;

static double *sums_of_class(double *sums, int c) { return sums + 1 + 5 * c; }

static void add_variable(quadratic *q, int from, int to)
{
    double *m = q->information;
    for (int i = 0; i < q->size; i++)
        m[to * q->size + i] += m[from * q->size + i];
    for (int i = 0; i < q->size; i++)
        m[i * q->size + to] += m[i * q->size + from];
    q->gradient[to] += q->gradient[from], q->curvature[to] += q->curvature[from];
}

static void fix_variable(quadratic *q, int v)
{
    for (int i = 0; i < q->size; i++)
        q->information[v * q->size + i] = q->information[i * q->size + v] = 0;
    q->gradient[v] = 0;
}

static void expand(quadratic *q, const cgb_constraints *settings, const double *model, double *sums)
{
    const int K = q->n_classes, size = q->size;
    memcpy(q->information, sums_of_class(sums, K), (size_t)(size * size) * sizeof(double));
    for (int c = 0; c < K; c++) {
        const double *s = sums_of_class(sums, c), expected = q->total * model[c];
        const double own[3][3] = {{settings->only_priors ? 0 : s[0] - expected, s[1], s[2]}, {s[1], s[2], s[3]}, {s[2], s[3], s[4]}};
        for (int i = 0; i < 3; i++) {
            q->gradient[3 * c + i] = i ? s[i] : s[0] - expected - q->n_controls[c];
            q->curvature[3 * c + i] = fmax(s[0], expected) * (i == 2 ? 2 : 1);
            for (int j = 0; j < 3; j++)
                q->information[(3 * c + i) * size + 3 * c + j] -= own[i][j];
        }
    }
    for (int c = K - 1; c >= 0; c--) {
        const int v = 3 * c + 2, tied = settings->equal_sigma && c > 0;
        if (tied)
            add_variable(q, v, 2);
        if (tied || settings->only_priors || (model[2 * K + c] <= settings->floor && q->gradient[v] < 0))
            fix_variable(q, v);
        if (settings->only_priors)
            fix_variable(q, 3 * c + 1);
        if (model[c] <= CGB_LEAST_PRIOR && q->gradient[3 * c] < 0)
            fix_variable(q, 3 * c);
    }
}

/* Solves (information + damping curvature) step = gradient by Cholesky's method, if it can. */
static int solve(quadratic *q, double damping)
{
    const int n = q->size;
    double *l = q->factor, *x = q->step;
    for (int i = 0; i < n; i++) {
        for (int j = 0; j <= i; j++) {
            double rest = q->information[i * n + j] + (i == j ? damping * q->curvature[i] : 0);
            for (int k = 0; k < j; k++)
                rest -= l[i * n + k] * l[j * n + k];
            if (i == j && !(rest > 0))
                return 0;
            l[i * n + j] = i == j ? 1 / sqrt(rest) : rest * l[j * n + j]; /* the diagonal is kept inverted */
        }
        x[i] = q->gradient[i];
        for (int k = 0; k < i; k++)
            x[i] -= l[i * n + k] * x[k];
        x[i] *= l[i * n + i];
    }
    for (int i = n - 1; i >= 0; i--) {
        for (int k = i + 1; k < n; k++)
            x[i] -= l[k * n + i] * x[k];
        x[i] *= l[i * n + i];
    }
    return 1;
}

static void newton_step(const quadratic *q, const cgb_constraints *settings, const double *model, double *next)
{
    const int K = q->n_classes;
    double longest = 1, sum = 0;
    for (int v = 0; v < q->size; v++)
        longest = fmax(longest, fabs(q->step[v]));
    for (int c = 0; c < K; c++) {
        const double *step = q->step + 3 * c, log_sigma = settings->equal_sigma ? q->step[2] : step[2];
        sum += next[c] = model[c] * (settings->only_priors ? fmax(1 + step[0], 0) : exp(step[0] / longest));
        next[K + c] = model[K + c] + model[2 * K + c] * step[1] / longest;
        next[2 * K + c] = fmax(model[2 * K + c] * exp(log_sigma / longest), settings->floor);
    }
    for (int c = 0; c < K; c++)
        next[c] = fmax(next[c] / sum, CGB_LEAST_PRIOR);
}

static void em_step(const quadratic *q, const cgb_constraints *settings, const double *model, double *sums, double *next)
{
    const int K = q->n_classes;
    double pooled = 0, all = q->total;
    memcpy(next, model, (size_t)q->size * sizeof(double));
    for (int c = 0; c < K; c++)
        next[c] = fmax((sums_of_class(sums, c)[0] - q->n_controls[c]) / q->total, CGB_LEAST_PRIOR), all += q->n_controls[c];
    if (settings->only_priors)
        return;
    for (int c = 0; c < K; c++) {
        const double *s = sums_of_class(sums, c), sigma = model[2 * K + c], shift = s[1] / s[0];
        next[K + c] = model[K + c] + sigma * shift;
        next[2 * K + c] = sigma * sigma * fmax(1 + s[2] / s[0] - shift * shift, 0);
        pooled += s[0] / all * next[2 * K + c];
    }
    for (int c = 0; c < K; c++)
        next[2 * K + c] = fmax(sqrt(settings->equal_sigma ? pooled : next[2 * K + c]), settings->floor);
}

double cgb_total_of_evidence(cgb_evidence evidence)
{
    return cgb_total(evidence.points) + cgb_sum(evidence.ranges.weights, evidence.ranges.length);
}

static void find_sums(cgb_workspace *work, cgb_evidence samples, int K, const double *model, double *scratch, double *sums)
{
    memset(sums, 0, (size_t)cgb_count_sums(K) * sizeof(double));
    work->sums(samples.points, samples.ranges, K, model, scratch, sums);
    cgb_spend(work, (double)(samples.points.length + 4 * samples.ranges.length) * K * (3 + K / 2));
}

/* Those of a class's controls are the sums of a mixture that has only this class. */
static void add_controls(cgb_workspace *work, const cgb_evidence *controls, int K, const double *model, double *scratch, double *sums)
{
    for (int c = 0; controls && c < K; c++) {
        const double alone[] = {1, model[K + c], model[2 * K + c]};
        double own[1 + 5 + 9];
        find_sums(work, controls[c], 1, alone, scratch, own);
        sums[0] += own[0];
        for (int p = 0; p < 5; p++)
            sums_of_class(sums, c)[p] += sums_of_class(own, 0)[p];
        for (int p = 0; p < 9; p++)
            sums_of_class(sums, K)[(3 * c + p / 3) * 3 * K + 3 * c + p % 3] += sums_of_class(own, 1)[p];
    }
}

double *cgb_sums_at(cgb_workspace *work, cgb_evidence samples, int K, const double *model)
{
    double *sums = cgb_doubles(work, cgb_count_sums(K));
    find_sums(work, samples, K, model, cgb_doubles(work, K * CGB_MIXTURE_SCRATCH), sums);
    return sums;
}

/* One of the known maxima to which the model is near in every variable, whatever the order of its classes; or NULL. */
static const cgb_maximum *known_nearby(const cgb_constraints *settings, const double *model, double height)
{
    const int K = settings->n_classes;
    for (const cgb_maximum *known = settings->known; known < settings->known + settings->n_known; known++) {
        int is_near = known->converged && height <= known->log_likelihood;
        for (int c = 0; is_near && c < K; c++) {
            int rank = 0;
            for (int other = 0; other < K; other++)
                rank += model[K + other] < model[K + c] || (model[K + other] == model[K + c] && other < c);
            const double *own = known->model + rank, sigma = own[2 * K];
            is_near = fabs(model[c] - own[0]) < NEAR * own[0] && fabs(model[K + c] - own[K]) < NEAR * sigma && fabs(model[2 * K + c] - sigma) < NEAR * sigma;
        }
        if (is_near)
            return known;
    }
    return NULL;
}

void cgb_maximise(cgb_workspace *work, cgb_evidence samples, const cgb_evidence *controls, const cgb_constraints *settings, cgb_maximum *found)
{
    const int K = settings->n_classes, size = 3 * K, n_sums = cgb_count_sums(K);
    void *mark = work->latest;
    double *sums = cgb_doubles(work, 2 * n_sums), *next_sums = sums + n_sums, *next = cgb_doubles(work, (5 + size) * size);
    double *model = found->model, *scratch = cgb_doubles(work, K * CGB_MIXTURE_SCRATCH), damping = FIRST_DAMPING, gain = 0;
    quadratic q = {K, size, 0, next + (4 + size) * size, next + size, next + 2 * size, found->information, next + 4 * size, next + 3 * size};
    int converged = 0;

    find_sums(work, samples, K, model, scratch, sums);
    for (int c = 0; c < K; c++)
        q.total += sums_of_class(sums, c)[0], q.n_controls[c] = controls ? cgb_total_of_evidence(controls[c]) : 0;
    add_controls(work, controls, K, model, scratch, sums);
    for (int steps = 0; steps < settings->most_steps && !converged; steps++) {
        int use_em = 0, vanished = 0;
        expand(&q, settings, model, sums);
        for (int v = 0; v < size; v++)
            use_em |= (settings->only_priors ? q.gradient[v] : fabs(q.gradient[v])) > LONG_STEP * q.curvature[v];
        for (int c = 0; c < K; c++)
            vanished |= !(sums_of_class(sums, c)[0] >= settings->least_weight);
        if (vanished)
            break;
        if (use_em) {
            em_step(&q, settings, model, sums, next);
        } else {
            while (damping < MOST_DAMPING && !solve(&q, damping))
                damping = fmax(4 * damping, RAISED_DAMPING);
            if (!(damping < MOST_DAMPING))
                break;
            newton_step(&q, settings, model, next);
            gain = 0;
            for (int v = 0; v < size; v++)
                gain += q.gradient[v] * q.step[v];
            /* Newton's step is the distance to the maximum, so the last needs no check. */
            converged = gain < q.total * (damping < SLIGHT_DAMPING ? LAST_GAIN : LAST_DAMPED_GAIN);
        }
        const cgb_maximum *known = converged || use_em ? NULL : known_nearby(settings, next, sums[0] + samples.constant);
        if (known) { /* it repeats that one, and so ranks last */
            memcpy(model, known->model, (size_t)size * sizeof(double));
            sums[0] = -INFINITY;
            break;
        }
        if (!converged) {
            find_sums(work, samples, K, next, scratch, next_sums);
            add_controls(work, controls, K, next, scratch, next_sums);
            const double rounding = (samples.ranges.length || controls ? ROUNDING_OF_MASSES : ROUNDING) * (q.total + fabs(sums[0]));
            if (!use_em && !(next_sums[0] >= sums[0] - rounding)) {
                damping = fmax(8 * damping, RAISED_DAMPING);
                continue;
            }
            double *spent = sums;
            sums = next_sums, next_sums = spent;
            damping = fmax(damping / 6, LEAST_DAMPING);
        }
        memcpy(model, next, (size_t)size * sizeof(double));
    }
    found->log_likelihood = sums[0] + (converged ? gain / 2 : 0), found->converged = converged;
    for (int c = 0; found->tails && c < K; c++)
        memcpy(found->tails + 3 * c, sums_of_class(sums, c) + 2, 3 * sizeof(double));
    cgb_release(work, mark);
}
