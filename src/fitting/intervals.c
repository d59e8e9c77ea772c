/* Where the log-odds of two fitted classes is not significantly different from 0.
 *
 * The log-odds is a quadratic in x and its variance a quartic, so the ends are roots of a quartic.
 * Polynomials here have their constant first. The variables of a pair of classes are the log
 * weight, the mean in sigmas and the log sigma of the lower one, and then those of the upper one.
 */
#include <float.h>
#include <string.h>

#include "figures.h"

/* As a share of that with all else fixed; less is only rounding. */
static const double LEAST_INFORMATION = 1e-12;
/* Samples for each unit of excess kurtosis, among which it is about half known. */
static const double SAMPLES_FOR_TAILS = 100;
static const double CHANCE_TAILS = 3; /* a lesser statistic of Jarque and Bera's is only noise */
enum { N_VARIABLES = 6, DEGREE = 4 };
static const double MOST_VARIANCE = 1e11; /* of a mixture's mean; one that has more is unknown */
static const double LEAST_DRIFT = 1.5; /* of a mean with the sigma, which then has a long ridge */
static const double MOST_REACH = 3;    /* of a log sigma along a ridge, which bends further out */
enum { N_TRIALS = 8 };                 /* of a censored class's sigma, each way */

typedef struct {
    double of[N_VARIABLES][N_VARIABLES];
} covariance;

/* ---- Covariances ---- */

/* Cholesky's factor of the matrix less `shift` times the identity. Returns whether it has one. */
static int factorise(const double *matrix, int size, double shift, double *factor)
{
    for (int row = 0; row < size; row++) {
        for (int column = 0; column <= row; column++) {
            double rest = matrix[row * size + column] - (row == column) * shift;
            for (int k = 0; k < column; k++)
                rest -= factor[row * size + k] * factor[column * size + k];
            if (row == column && !(rest > 0))
                return 0;
            factor[row * size + column] =
                row == column ? sqrt(rest) : rest / factor[column * size + column];
        }
    }
    return 1;
}

/* Of a lower triangle, in place. */
static void invert(double *factor, int size)
{
    for (int row = 0; row < size; row++) {
        const double inverse = 1 / factor[row * size + row];
        for (int column = 0; column < row; column++) {
            double sum = 0;
            for (int k = column; k < row; k++)
                sum += factor[row * size + k] * factor[k * size + column];
            factor[row * size + column] = -sum * inverse;
        }
        factor[row * size + row] = inverse;
    }
}

static double *inverse_information(cgb_workspace *work, int n_classes, cgb_knowledge known)
{
    const int size = 3 * n_classes;
    int *places = cgb_take(work, size, sizeof *places); /* among the free variables, or -1 */
    int n_free = 0;
    int free_sigma = -1;
    for (int v = 0; v < size; v++) {
        places[v] = known.is_free[v] ? n_free++ : -1;
        if (v % 3 == 2 && known.is_free[v])
            free_sigma = places[v];
    }
    for (int v = 2; known.equal_sigma && v < size; v += 3)
        if (places[v] < 0) /* a tied sigma moves with the one that is free */
            places[v] = free_sigma;

    double *scaled = cgb_zeros(work, (2 * n_free + 1) * n_free, sizeof(double));
    double *factor = scaled + n_free * n_free;
    double *scales = factor + n_free * n_free;
    for (int row = 0; row < n_free; row++) {
        const double *own = known.information + row * (row + 1) / 2;
        scales[row] = 1 / sqrt(fabs(own[row]));
        for (int column = 0; column <= row; column++)
            scaled[row * n_free + column] = own[column] * scales[row] * scales[column];
    }
    cgb_spend(work, (double)size * size * size);
    if (!factorise(scaled, n_free, LEAST_INFORMATION, factor) ||
        !factorise(scaled, n_free, 0, factor))
        return NULL;
    invert(factor, n_free);
    double *inverse = cgb_zeros(work, size * size, sizeof(double));
    for (int u = 0; u < size; u++) {
        for (int v = 0; v < size; v++) {
            const int i = places[u];
            const int j = places[v];
            for (int k = i > j ? i : j; i >= 0 && j >= 0 && k < n_free; k++)
                inverse[u * size + v] +=
                    (factor[k * n_free + i] * scales[i]) * (factor[k * n_free + j] * scales[j]);
        }
    }
    return inverse;
}

/* What a class's samples say of its log sigma while its mean is free. */
static double left_for_sigma(const double *curvatures)
{
    return curvatures[2] - curvatures[1] / curvatures[0] * curvatures[1];
}

static int knows_tails(cgb_knowledge known) { return known.tails && !isnan(known.tails[0]); }

static double left_for_all(int n_classes, cgb_knowledge known)
{
    double shared = 0;
    for (int c = 0; known.curvatures && c < n_classes; c++)
        shared += left_for_sigma(known.curvatures + 3 * c);
    return shared;
}

/* How a variable of a labelled class moves with the log sigma. */
static double move_of(cgb_knowledge known, intptr_t v)
{
    const double *own = known.curvatures + v / 3 * 3;
    return v % 3 == 1 ? -own[1] / own[0] : v % 3 == 2;
}

/* The covariance of two variables, given left_for_all. */
static double of_labelled(cgb_knowledge known, intptr_t u, intptr_t v, double shared)
{
    const double *own = known.curvatures + v / 3 * 3;
    const double alone = u != v || v % 3 == 2 ? 0 : 1 / (v % 3 ? own[0] : known.n[v / 3]);
    if (!known.equal_sigma && u / 3 != v / 3)
        return 0;
    const double left = known.equal_sigma ? shared : left_for_sigma(own);
    const double kept = left > LEAST_INFORMATION * own[2] ? fmax(left, 0) : 0;
    return alone + move_of(known, u) * (move_of(known, v) / kept);
}

double *cgb_covariance(cgb_workspace *work, int n_classes, cgb_knowledge known)
{
    if (!known.curvatures)
        return inverse_information(work, n_classes, known);
    const int size = 3 * n_classes;
    const double shared = left_for_all(n_classes, known);
    double *whole = cgb_doubles(work, size * size);
    for (int i = 0; i < size * size; i++)
        if (!isfinite(whole[i] = of_labelled(known, i / size, i % size, shared)))
            return NULL;
    return whole;
}

/* What the tails of class c add to the covariance of two sums of the variables, by Huber's
 * sandwich. `one` and `two` have their covariances with its own three. A sample mostly shows less
 * of heavy tails than there is, so they count up to twice. */
static double of_tails(cgb_knowledge known, intptr_t c, const double *one, const double *two)
{
    if (!knows_tails(known))
        return 0;
    const double *tails = known.tails + 3 * c;
    const double squares =
        tails[0] * tails[0] / 2 + tails[1] * tails[1] / 6 + tails[2] * tails[2] / 24;
    if (!(squares > CHANCE_TAILS * known.n[c]))
        return 0;
    const double excess = fmax(tails[2] / known.n[c], 0);
    const double unseen = excess > 0 ? sqrt(1 / (1 + known.n[c] / SAMPLES_FOR_TAILS / excess)) : 0;
    return (1 + unseen) *
           (tails[0] * (one[0] * two[2] + one[1] * two[1] + one[2] * two[0]) +
            tails[1] * (one[1] * two[2] + one[2] * two[1]) + tails[2] * one[2] * two[2]);
}

double cgb_variance_along(cgb_workspace *work, int n_classes, cgb_knowledge known,
                          const double *whole, const double *slopes)
{
    const int size = 3 * n_classes;
    double variance = 0;
    double added = 0;
    for (int c = 0; c < n_classes; c++) {
        double pulls[3] = {0, 0, 0};
        for (int u = 0; u < 3; u++) {
            for (int v = 0; v < size; v++)
                pulls[u] += whole[(3 * c + u) * size + v] * slopes[v];
            variance += slopes[3 * c + u] * pulls[u];
        }
        added += of_tails(known, c, pulls, pulls);
    }
    cgb_spend(work, size * size);
    return fmax(variance, 0) + fmax(added, 0);
}

/* Of a pair of classes. `whole` is that of a mixture, or NULL. */
static covariance of_pair(cgb_knowledge known, const double *whole, int n_classes,
                          const intptr_t *pair, double shared)
{
    covariance found;
    for (int u = 0; u < N_VARIABLES; u++) {
        for (int v = 0; v < N_VARIABLES; v++) {
            const intptr_t row = 3 * pair[u / 3] + u % 3;
            const intptr_t column = 3 * pair[v / 3] + v % 3;
            found.of[u][v] = known.curvatures ? of_labelled(known, row, column, shared)
                             : whole          ? whole[row * 3 * n_classes + column]
                                              : INFINITY;
        }
    }
    return found;
}

static covariance with_tails(covariance plain, cgb_knowledge known, const intptr_t *pair)
{
    covariance found = plain;
    for (int u = 0; u < N_VARIABLES; u++)
        for (int v = 0; v < N_VARIABLES; v++)
            for (int c = 0; c < 2; c++)
                found.of[u][v] +=
                    of_tails(known, pair[c], plain.of[u] + 3 * c, plain.of[v] + 3 * c);
    return found;
}

static void fix_priors(covariance *own)
{
    for (int u = 0; u < N_VARIABLES; u++)
        for (int v = 0; v < N_VARIABLES; v += 3)
            own->of[u][v] = own->of[v][u] = 0;
}

/* ---- Roots ---- */

static double value_at(const double *polynomial, int degree, double x)
{
    double value = polynomial[degree];
    while (degree--)
        value = value * x + polynomial[degree];
    return value;
}

/* Between two ends at which it has unlike signs. Far ends are first drawn together by their ratio.
 */
static double root_between(const double *polynomial, int degree, double low, double high)
{
    const int rises = value_at(polynomial, degree, low) < 0;
    for (;;) {
        const double near = fmax(fmin(fabs(low), fabs(high)), DBL_MIN);
        const double far = fmax(fabs(low), fabs(high));
        double middle =
            far > 4 * near ? copysign(sqrt(near) * sqrt(far), low + high) : low / 2 + high / 2;
        if (low < 0 && high > 0)
            middle = 0;
        if (!(low < middle && middle < high))
            return middle;
        if ((value_at(polynomial, degree, middle) < 0) == rises)
            low = middle;
        else
            high = middle;
    }
}

/* Those at which it changes sign, rising. At most one lies between two of its derivative's. */
static int real_roots(const double *polynomial, int degree, double *roots)
{
    double slopes[DEGREE];
    double ends[DEGREE + 1] = {-DBL_MAX};
    int count = 0;
    if (degree < 1)
        return 0;
    for (int power = 1; power <= degree; power++)
        slopes[power - 1] = polynomial[power] * power / degree;
    const int n_turns = real_roots(slopes, degree - 1, ends + 1);
    ends[n_turns + 1] = DBL_MAX;
    for (int i = 0; i <= n_turns; i++)
        if ((value_at(polynomial, degree, ends[i]) < 0) !=
            (value_at(polynomial, degree, ends[i + 1]) < 0))
            roots[count++] = root_between(polynomial, degree, ends[i], ends[i + 1]);
    return count;
}

/* Below and above 0. The roots' inverses are found, since the quartic may be a quadratic. */
static void nearest_roots(const double *quartic, double *nearest)
{
    double reversed[DEGREE + 1];
    double inverses[DEGREE];
    int lowest = DEGREE; /* of the powers that it has */
    reversed[DEGREE] = 1;
    for (int power = DEGREE - 1; power >= 0; power--) {
        const double ratio = quartic[DEGREE - power] / quartic[0];
        reversed[power] = isfinite(ratio) ? ratio : 0;
        lowest = reversed[power] ? power : lowest;
    }
    const int count = real_roots(reversed + lowest, DEGREE - lowest, inverses);
    nearest[0] = count && inverses[0] < 0 ? 1 / inverses[0] : -INFINITY;
    nearest[1] = count && inverses[count - 1] > 0 ? 1 / inverses[count - 1] : INFINITY;
}

/* ---- The stretch around one cut ---- */

/* The standard error of the log-odds at a point that has these scores in the two classes. `pulls`
 * gets the covariance of each variable with the log-odds. */
static double deviation_at(const covariance *known, const double *z, double *pulls)
{
    const double slopes[N_VARIABLES] = {-1, -z[0], 1 - z[0] * z[0], 1, z[1], z[1] * z[1] - 1};
    double variance = 0;
    for (int u = 0; u < N_VARIABLES; u++) {
        pulls[u] = 0;
        for (int v = 0; v < N_VARIABLES; v++)
            pulls[u] += known->of[u][v] * slopes[v];
        variance += slopes[u] * pulls[u];
    }
    return sqrt(variance);
}

/* By Fisher's expansion. */
static double student_score(double normal, double freedom)
{
    const double cube = normal * normal * normal;
    return normal + (cube + normal) / (4 * freedom) +
           (5 * cube * normal * normal + 16 * cube + 3 * normal) / (96 * freedom * freedom);
}

/* What the log-odds over its standard error must exceed, at a cut with the scores `z`.
 *
 * In a small sample, an error in the fit also inflates the estimated standard error, and the normal
 * quantile would cover too much. So move the parameters by Student's quantile of true standard
 * errors, each way, and see what the statistic reads there. */
static double small_sample_score(double normal, const double *z, const covariance *known,
                                 double freedom)
{
    double pulls[N_VARIABLES];
    double unused[N_VARIABLES];
    double mean = 0;
    const double reach = student_score(normal, freedom) / deviation_at(known, z, pulls);
    for (int side = -1; side <= 1; side += 2) {
        double moved[2];
        double heights[2];
        for (int c = 0; c < 2; c++) {
            const double log_sigma = side * reach * pulls[3 * c + 2];
            moved[c] = (z[c] - side * reach * pulls[3 * c + 1]) * exp(-log_sigma);
            heights[c] =
                side * reach * pulls[3 * c] - log_sigma - (moved[c] * moved[c] - z[c] * z[c]) / 2;
        }
        mean += fabs(heights[1] - heights[0]) / deviation_at(known, moved, unused) / 2;
    }
    return fmin(mean, normal);
}

/* Adds a multiple of the product of two quadratics. */
static void add_product(double *quartic, double factor, const double *one, const double *two)
{
    for (int i = 0; i < 3; i++)
        for (int j = 0; j < 3; j++)
            quartic[i + j] += one[i] * (factor * two[j]);
}

typedef struct {
    double mu[2], sigma[2];
    double height[2]; /* the logarithm of each weighted peak */
    covariance known, with_tails;
    double freedom; /* or 0 for a mixture, whose covariance itself changes with the parameters */
} neighbours;

static void stretch_around(const neighbours *pair, double cut, double critical, double *ends)
{
    const double *mu = pair->mu;
    const double unit = fmin(pair->sigma[0], pair->sigma[1]);
    const double slope[2] = {unit / pair->sigma[0], unit / pair->sigma[1]};
    /* Where the densities do not cross, start from where they come closest. */
    const double closeness = slope[1] * slope[1] / (slope[1] * slope[1] - slope[0] * slope[0]);
    const int crosses = isfinite(cut);
    const double origin =
        crosses ? cut : mu[0] + (isfinite(closeness) ? closeness : 0) * (mu[1] - mu[0]);

    /* The derivatives of the log-odds, as polynomials in (x - origin) / unit. */
    double z[2];
    double derivatives[N_VARIABLES][3];
    for (int c = 0; c < 2; c++) {
        const double sign = c ? 1 : -1;
        z[c] = (origin - mu[c]) / pair->sigma[c];
        const double own[3][3] = {
            {sign, 0, 0},
            {sign * z[c], sign * slope[c], 0},
            {sign * (z[c] * z[c] - 1), sign * 2 * z[c] * slope[c], sign * slope[c] * slope[c]}};
        memcpy(derivatives + 3 * c, own, sizeof own);
    }
    double odds[3];
    for (int power = 0; power < 3; power++)
        odds[power] = -(derivatives[2][power] + derivatives[5][power]) / 2;
    odds[0] = crosses ? 0 : odds[0] + pair->height[1] - pair->height[0];

    /* Light tails may be chance, and so narrow no interval. */
    double unused[N_VARIABLES];
    const int has_tails =
        deviation_at(&pair->with_tails, z, unused) > deviation_at(&pair->known, z, unused);
    const covariance *known = has_tails ? &pair->with_tails : &pair->known;
    if (crosses && pair->freedom)
        critical = small_sample_score(critical, z, &pair->known, pair->freedom);
    double excess[DEGREE + 1] = {0};
    for (int u = 0; u < N_VARIABLES; u++)
        for (int v = 0; v < N_VARIABLES; v++)
            add_product(excess, -critical * critical * known->of[u][v], derivatives[u],
                        derivatives[v]);
    if (pair->sigma[0] == pair->sigma[1] && pair->known.of[2][5] == pair->known.of[2][2])
        excess[3] = excess[4] = 0; /* they cancel, but for rounding */
    add_product(excess, 1, odds, odds);

    double roots[2];
    nearest_roots(excess, roots);
    const int is_doubtful = crosses || !(excess[0] > 0); /* also where the terms overflow */
    ends[0] = cut == -INFINITY ? cut : origin + unit * roots[!is_doubtful];
    ends[1] = cut == INFINITY ? cut : origin + unit * roots[is_doubtful];
}

/* The cut of a pair whose log-odds has been raised by so much. */
static double cut_of(cgb_workspace *work, const neighbours *pair, const double *weights,
                     double raised)
{
    const double costs[] = {1, exp(raised)};
    return cgb_crossing(work, (cgb_classes){2, pair->mu, pair->sigma, weights, costs}, 0, 1, 1);
}

/* The mean of a mostly censored class moves with its sigma, far further than a straight line can
 * follow if few samples are left. So the interval takes in the cuts along that ridge of the
 * likelihood, each with the part of the error that the step along it has not used. */
static void follow_ridge(cgb_workspace *work, const neighbours *pair, const double *weights, int c,
                         double critical, double *ends)
{
    const double variance = pair->known.of[3 * c + 2][3 * c + 2];
    const double drift = pair->known.of[3 * c + 1][3 * c + 2] / variance;
    const double score = student_score(critical, fmax(1 / variance, 1));
    const double reach = fmin(score * sqrt(variance), MOST_REACH);
    for (int trial = -N_TRIALS; fabs(drift) > LEAST_DRIFT && trial <= N_TRIALS; trial++) {
        const double used = (double)trial / N_TRIALS;
        neighbours moved = *pair;
        moved.sigma[c] *= exp(reach * used);
        moved.mu[c] += drift * (moved.sigma[c] - pair->sigma[c]);
        const double cut = cut_of(work, &moved, weights, 0);
        const double z[] = {(cut - moved.mu[0]) / moved.sigma[0],
                            (cut - moved.mu[1]) / moved.sigma[1]};
        double pulls[N_VARIABLES];
        const double deviation = deviation_at(&pair->known, z, pulls);
        const double rest = deviation * deviation - pulls[3 * c + 2] * pulls[3 * c + 2] / variance;
        const double raised = critical * sqrt(fmax(rest * (1 - used * used), 0));
        ends[0] = fmin(ends[0], fmax(cut_of(work, &moved, weights, raised), -INFINITY));
        ends[1] = fmax(ends[1], fmin(cut_of(work, &moved, weights, -raised), INFINITY));
    }
}

void cgb_cut_intervals(cgb_workspace *work, cgb_classes classes, cgb_knowledge known,
                       double critical, double *ends)
{
    const int count = classes.n_classes;
    double *cuts = cgb_doubles(work, count - 1);
    intptr_t *meeting = cgb_take(work, 2 * (count - 1), sizeof *meeting);
    cgb_ordered_cuts(work, classes, cuts, meeting);
    const double *whole = known.curvatures ? NULL : cgb_covariance(work, count, known);
    const double shared = left_for_all(count, known);

    for (int i = 0; i < count - 1; i++) {
        const intptr_t *own = meeting + 2 * i;
        neighbours pair = {
            .known = of_pair(known, whole, count, own, shared),
            .freedom = known.curvatures ? fmax(known.n[own[0]] + known.n[own[1]] - 2, 1) : 0};
        pair.with_tails = with_tails(pair.known, known, own);
        if (known.prior_is_known) {
            fix_priors(&pair.known);
            fix_priors(&pair.with_tails);
        }
        int is_determined =
            fmax(pair.known.of[1][1], pair.known.of[4][4]) < MOST_VARIANCE || known.curvatures;
        for (int u = 0; u < N_VARIABLES; u++)
            for (int v = 0; v < N_VARIABLES; v++)
                is_determined &= isfinite(pair.known.of[u][v]) != 0;
        double weights[2];
        for (int c = 0; c < 2; c++) {
            weights[c] = classes.prior[own[c]] * classes.cost[own[c]];
            pair.mu[c] = classes.mu[own[c]];
            pair.sigma[c] = classes.sigma[own[c]];
            pair.height[c] =
                log(classes.prior[own[c]]) + log(classes.cost[own[c]]) - log(pair.sigma[c]);
        }
        ends[2 * i] = -INFINITY;
        ends[2 * i + 1] = INFINITY;
        if (isnan(cuts[i]) || isinf(pair.height[0]) || isinf(pair.height[1])) {
            ends[2 * i] = ends[2 * i + 1] = cuts[i]; /* a class of weight 0 never wins */
        } else if (is_determined) {
            stretch_around(&pair, cuts[i], critical, ends + 2 * i);
            for (int c = 0; !known.equal_sigma && knows_tails(known) && c < 2; c++)
                follow_ridge(work, &pair, weights, c, critical, ends + 2 * i);
        }
    }
}
