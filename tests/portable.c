/* Prints what the Python-free C makes of fixed input, for comparing one processor with another.
 *
 * The input comes from integers by exact steps, so it is the same everywhere. Each line has a name
 * and a number. .ci/lib/portable.sh builds and runs this, and compares the output. */
#include <float.h>
#include <stdio.h>
#include <stdlib.h>

#include "cgbthresh.h"
#include "fitting/figures.h"
#include "one_problem.h"

enum { SHORT = 1000, LONG = 150000, N_PROBLEMS = 300, N_BINS = 24, N_SUMS = 5, PADDING = 8 };

static const cgb_scale LINEAR = {CGB_LINEAR, 1};
static const cgb_isa *isa;

static void show(const char *name, const double *numbers, int count)
{
    for (int i = 0; i < count; i++)
        printf("%s[%d] %.17g\n", name, i, numbers[i]);
}

#define SHOW(name, ...) \
    show(name, (double[]){__VA_ARGS__}, sizeof((double[]){__VA_ARGS__}) / sizeof(double))

/* ---- Input ---- */

static uint32_t random_bits(void)
{
    static uint64_t state = 1;
    state = state * 6364136223846793005u + 1442695040888963407u; /* Knuth's generator */
    return (uint32_t)(state >> 32);
}

/* Nearly Gaussian, as a sum of twelve uniform numbers. */
static double normal(void)
{
    int64_t sum = 0;
    for (int i = 0; i < 12; i++)
        sum += random_bits();
    return ldexp((double)sum, -32) - 6;
}

/* Every third is of the upper class. All lie from 0 to 255. */
static double *two_classes(cgb_workspace *work, int n)
{
    double *x = cgb_doubles(work, n);
    for (int i = 0; i < n; i++)
        x[i] = i % 3 ? 60 + 8 * normal() : 130 + 16 * normal();
    return x;
}

static cgb_operand operand_of(void *data, char kind, int itemsize, int swapped, int n)
{
    cgb_operand operand;
    cgb_array_init(&operand.values, data, kind, itemsize, swapped);
    cgb_array_add_axis(&operand.values, n, itemsize);
    operand.mask.data = NULL;
    return operand;
}

static cgb_problem problem_of(cgb_workspace *work, double *x, int n)
{
    cgb_problem problem = {.low = -INFINITY, .high = INFINITY, .scale = LINEAR};
    problem.data = (cgb_histogram){cgb_copy(work, x, n), cgb_doubles(work, n), n};
    cgb_sort_and_condense(work, &problem.data, 0);
    return problem;
}

/* ---- The closed form ---- */

/* From 2^-reach to 2^reach, with so few digits that a float holds it. */
static double any_size(int reach)
{
    const double mantissa = 1 + (random_bits() >> 24) / 256.0;
    return ldexp(mantissa, (int)(random_bits() % (unsigned)(2 * reach + 1)) - reach);
}

static void closed_form(void)
{
    static const int reaches[] = {1, 20, 1000};
    for (int i = 0; i < N_PROBLEMS; i++) {
        double a[6];
        for (int k = 0; k < 6; k++)
            a[k] = any_size(reaches[i % 3]);
        if (i % 5 == 0) /* where the textbook formula cancels */
            a[3] = nextafter(a[1], INFINITY);
        const cgb_boundaries_result ends = cgb_boundaries(a[0], a[1], a[2], a[3], a[4], a[5]);
        SHOW("threshold", cgb_threshold(a[0], a[1], a[2], a[3], a[4], a[5]));
        SHOW("boundaries", ends.lower, ends.upper, ends.inside);
        SHOW("log_odds", cgb_log_odds(a[4], a[0], a[1], a[2], a[3], 1, 3));
        SHOW("error_rate", cgb_error_rates(a[0], a[1], a[2], a[3], a[4], a[5]).total);
        SHOW("overlap", cgb_overlap(a[0], a[1], a[2], a[3]));
    }
}

static void float_kernel(cgb_workspace *work)
{
    float arguments[4][N_PROBLEMS], cuts[N_PROBLEMS];
    cgb_call *call = cgb_zeros(work, 1, sizeof *call);
    call->operation = cgb_operation_threshold;
    for (int k = 0; k < 4; k++) {
        for (int i = 0; i < N_PROBLEMS; i++)
            arguments[k][i] = (float)any_size(10);
        cgb_operand_init(&call->arguments[k], arguments[k], sizeof(float), N_PROBLEMS, 1);
    }
    cgb_operand_init(&call->results[0], cuts, sizeof(float), N_PROBLEMS, 1);
    SHOW("float32 is invalid", isa->f32->elementwise(call, 0, N_PROBLEMS));
    for (int i = 0; i < N_PROBLEMS; i++)
        SHOW("float32", cuts[i]);
}

/* ---- Arrays of each byte order, and the rule that classifies them ---- */

static void classify(cgb_workspace *work)
{
    const double mu[] = {300, 1000, 9000}, sigma[] = {100, 900, 300}, ones[] = {1, 1, 1};
    const cgb_models models = {3, mu, sigma, ones, ones};
    double edges[4], first_model = 0;
    intptr_t winners[5];
    const cgb_regions regions = {4, edges, winners};
    SHOW("regions failed", isa->f64->regions(&models, &regions, 0, 1));
    show("edges", edges, 4);

    cgb_samples *samples = cgb_zeros(work, 1, sizeof *samples);
    cgb_operand_init(&samples->model, &first_model, sizeof(double), N_PROBLEMS, 0);
    for (int swapped = 0; swapped < 2; swapped++) {
        uint16_t x[N_PROBLEMS];
        int16_t classes[N_PROBLEMS];
        for (int i = 0; i < N_PROBLEMS; i++) {
            const unsigned value = 37u * (unsigned)i;
            x[i] = (uint16_t)(swapped ? value << 8 | value >> 8 : value);
        }
        samples->x = operand_of(x, 'u', sizeof *x, swapped, N_PROBLEMS);
        isa->f64->classify(&regions, samples, classes, sizeof *classes, 0, N_PROBLEMS);
        for (int i = 0; i < N_PROBLEMS; i++)
            SHOW("class", classes[i]);
    }
}

/* ---- The fits ---- */

static void show_mixture(const cgb_mixture *m)
{
    show("mixture n", m->n, m->n_classes);
    show("mixture mu", m->mu, m->n_classes);
    show("mixture sigma", m->sigma, m->n_classes);
    SHOW("mixture", m->log_likelihood, m->converged, m->distinct);
}

static void show_split(const cgb_split *s)
{
    SHOW("split", s->cut, s->separated, s->gaussian, s->classes.scale.kind);
    SHOW("float32 confidence", s->confidence);
    show("split mu", s->classes.mu, 2);
}

static void fit_samples(cgb_operand x)
{
    cgb_split split;
    cgb_cut_mixture found;
    if (cgb_split_of_samples(isa, &x, &split) || cgb_mixture_of_samples(isa, &x, &found))
        abort();
    show_split(&split);
    show_mixture(&found.mixture);
}

/* Sorted, pooled and counted, and at both ends of the floats. */
static void fits_of_samples(cgb_workspace *work)
{
    double *x = two_classes(work, LONG), *scaled = cgb_doubles(work, SHORT);
    uint8_t *bytes = cgb_take(work, LONG, 1);
    int64_t *integers = cgb_take(work, SHORT, sizeof *integers);
    for (int i = 0; i < LONG; i++)
        bytes[i] = (uint8_t)x[i];
    for (int i = 0; i < SHORT; i++)
        integers[i] = (int64_t)fmax(x[i], 55) * ((int64_t)1 << 40);
    fit_samples(operand_of(x, 'f', sizeof *x, 0, SHORT));
    fit_samples(operand_of(x, 'f', sizeof *x, 0, LONG));
    fit_samples(operand_of(bytes, 'u', 1, 0, LONG));
    fit_samples(operand_of(integers, 'i', sizeof *integers, 0, SHORT));
    for (int exponent = -1000; exponent <= 1000; exponent += 2000) {
        for (int i = 0; i < SHORT; i++)
            scaled[i] = ldexp(x[i], exponent);
        fit_samples(operand_of(scaled, 'f', sizeof *scaled, 0, SHORT));
    }
}

static void fit_problem(cgb_workspace *work, cgb_problem problem)
{
    const double within[] = {70, INFINITY};
    cgb_mixture mixture = {.n_classes = 2, .information = cgb_doubles(work, 6 * 6)};
    cgb_specimen specimens[] = {{.problem = problem, .within = within},
                                {.problem = problem, .within = within}};
    if (cgb_fit_mixture(work, &problem, 0, 1, &mixture))
        abort();
    show_mixture(&mixture);
    for (int count = 1; count <= 2; count++) { /* alone, and as one of related specimens */
        cgb_find_thresholds(work, specimens, count, 1);
        if (specimens[0].status)
            abort();
        show_split(&specimens[0].split);
    }
}

static void fits_with_options(cgb_workspace *work)
{
    double *x = two_classes(work, SHORT), edges[N_BINS + 1];
    const cgb_problem plain = problem_of(work, x, SHORT);
    cgb_problem problem = plain;
    for (problem.scale.kind = CGB_LOG; problem.scale.kind <= CGB_SQRT; problem.scale.kind++)
        fit_problem(work, problem);

    const cgb_histogram controls[2] = {{plain.data.values + 100, plain.data.weights, 30}};
    problem = plain;
    problem.controls = controls;
    fit_problem(work, problem);

    for (int i = 0; i <= N_BINS; i++)
        edges[i] = 10 * i;
    for (int i = 0; i < SHORT; i++)
        x[i] = 10 * floor(x[i] / 10) + 5;
    problem = problem_of(work, x, SHORT);
    problem.edges = (cgb_edges){edges, N_BINS + 1};
    fit_problem(work, problem);
}

static void other_unlabelled_fits(cgb_workspace *work)
{
    const double mu[] = {60, 130}, sigma[] = {8, 16};
    cgb_problem problem = problem_of(work, two_classes(work, SHORT), SHORT);
    double n[2], information[6 * 6], spreads[2], cut;
    const cgb_model model = {.classes = {2, mu, sigma, NULL, NULL}, .scale = LINEAR};
    cgb_choice choice;
    cgb_priors priors = {.n = n, .spreads = spreads, .information = information};
    int is_marginal;
    if (cgb_fit_prior(work, &problem, model, NULL, &priors) ||
        cgb_choose_classes(work, &problem, 2, &choice) ||
        cgb_minimum_error(work, problem.data, &cut, &is_marginal))
        abort();
    SHOW("priors", n[0], n[1], priors.log_likelihood, priors.converged);
    show("bic", choice.bics, 2 * 2);
    SHOW("choice", choice.n_classes, choice.score);
    SHOW("minimum error", cut, is_marginal);
}

static void show_figures(cgb_workspace *work, const double *mu, const double *sigma,
                         cgb_knowledge known)
{
    const double prior[] = {known.n[0] / SHORT, known.n[1] / SHORT};
    const double cost[] = {1, 1};
    const cgb_model model = {
        {2, mu, sigma, prior, cost}, LINEAR, CGB_NO_ROUNDING, {-INFINITY, INFINITY}};
    double ends[2 * 2];
    SHOW("figures", cgb_auc(model, NULL), cgb_cut_at(model, 2, 0, -1));
    cgb_cut_intervals(work, model.classes, known, 2, ends);
    show("interval", ends, 2);
    cgb_share_intervals(work, model, SHORT, 2, ends);
    show("share intervals", ends, 2 * 2);
}

static void labelled_fit(cgb_workspace *work)
{
    const intptr_t offsets[] = {0, SHORT};
    int8_t codes[SHORT];
    double moments[2][N_SUMS][PADDING], n[2], mu[2], sigma[2], curvatures[2 * 3];
    for (int i = 0; i < SHORT; i++)
        codes[i] = i % 3 == 0;
    const cgb_labelled samples = {
        .x = operand_of(two_classes(work, SHORT), 'f', sizeof(double), 0, SHORT),
        .codes = operand_of(codes, 'i', 1, 0, SHORT),
        .offsets = offsets,
        .n_problems = 1,
        .n_parts = 1,
        .n_classes = 2,
        .moments = (double *)moments,
    };
    if (isa->f64->moments_along_samples(&samples, 0))
        abort();
    cgb_class_sums sums[2];
    for (int c = 0; c < 2; c++) {
        double (*own)[PADDING] = moments[c];
        sums[c] = (cgb_class_sums){*own[0], *own[1], *own[2], *own[3], *own[4], {0, 0}, 0};
    }
    const cgb_labelled_problem problem = {sums,           2, 0, 1, 0, {-INFINITY, INFINITY}, LINEAR,
                                          CGB_NO_ROUNDING};
    cgb_labelled_fit fit = {.n = n, .mu = mu, .sigma = sigma, .curvatures = curvatures};
    if (cgb_fit_labelled(work, &problem, &fit))
        abort();
    SHOW("labelled", n[0], n[1], mu[0], mu[1], sigma[0], sigma[1], fit.log_likelihood);

    cgb_tally *tallies = cgb_zeros(work, 2, sizeof *tallies);
    const cgb_model model = {{2, mu, sigma, n, NULL}, LINEAR, fit.rounding, {-INFINITY, INFINITY}};
    cgb_binned_normal normal;
    double tails[2 * 3];
    double margin;
    cgb_normal_bins(&normal);
    isa->f64->scores_along_samples(&(cgb_scoring){&samples, mu, sigma, tallies}, 0);
    SHOW("gaussian", cgb_check_figures(work, model, n, tallies, &normal, tails, &margin));
    show("tails", tails, 2 * 3);
    show_figures(work, mu, sigma,
                 (cgb_knowledge){.n = n, .curvatures = curvatures, .tails = tails});
}

/* ---- The whole ---- */

static void everything(cgb_workspace *work, int64_t item)
{
    (void)item;
    closed_form();
    float_kernel(work);
    classify(work);
    fits_of_samples(work);
    fits_with_options(work);
    other_unlabelled_fits(work);
    labelled_fit(work);
    cgb_doubles(work, INT64_MAX / 4); /* which must jump out, on 32 bits as on 64 */
}

static int is_never_cancelled(void *context)
{
    (void)context;
    return 0;
}

int main(void)
{
    for (int rank = 0; cgb_usable_isa(rank); rank++)
        isa = cgb_usable_isa(rank); /* the last is the scalar one, which every processor has */
    cgb_workspace work = {.is_cancelled = is_never_cancelled};
    cgb_equip(&work, isa);
    return cgb_attempt(&work, everything, 0) != CGB_OUT_OF_MEMORY;
}
