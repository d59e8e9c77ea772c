/* The two-class mathematics for the system CGB_NUMBER; docs/mathematics.md derives it.
 *
 * In a fast system, a formula flags a lane whose input is invalid, missing, or so extreme that
 * an intermediate could leave the range of the type: the lane's first result is then NaN, and
 * solve.h takes over. In the extended system (CGB_PRECISION 0) the input is valid and nothing is
 * flagged. No include guard: see generic.h.
 */
#include "generic.h"
#include "operations.h"

typedef struct {
    cgb_real mu1, sigma1, mu2, sigma2, prior1, prior2, x;
    cgb_real twice_k; /* k = ln(sigma1 weight2 / (sigma2 weight1)): how much higher class 2 peaks */
    /* The rest is for operations that need the crossings; see narrow_share and find_root. */
    cgb_real share, root, reach;
    int crosses_plainly; /* a promise that no lane's root is extreme or 0, which spares the tests */
} CGB(problem);

/* The problem as the narrower class sees it. Of equal sigmas, the class with the smaller mean
 * counts as narrower. */
typedef struct {
    cgb_mask swapped;  /* class 2 is the narrower */
    cgb_mask mirrored; /* the narrower class has the larger mean */
    cgb_real mu, narrow, wide, distance;
} CGB(view);

typedef struct { cgb_real value, inverse; } CGB(divisor);

#if CGB_PRECISION
/* Between 1/limit and limit, squares and ratios of products stay far inside the normal numbers. */
CGB_INLINE cgb_mask CGB(is_extreme)(cgb_real least, cgb_real most)
{
    const double limit = CGB_BY_PRECISION(1e75, 2e9);
    return cgb_or(cgb_lt(least, cgb_set(1 / limit)), cgb_lt(cgb_set(limit), most));
}

CGB_INLINE cgb_real CGB(flag_if)(cgb_mask mask, cgb_real a) { return cgb_nan_if(mask, a); }
CGB_INLINE cgb_real CGB(flag_infinity)(cgb_real a) { return cgb_fma(a, cgb_set(0.0), a); }

/* With FMA, one correction turns the product with the inverse into the correctly rounded quotient
 * (Brisebarre, Muller and Raina, 2004). So a divisor that is used again costs no further division. */
CGB_INLINE cgb_real CGB(divide)(cgb_real a, CGB(divisor) b)
{
    cgb_real rough = cgb_mul(a, b.inverse);
    return cgb_fuses ? cgb_fma(cgb_fnma(rough, b.value, a), b.inverse, rough) : cgb_div(a, b.value);
}

/* The test keeps two negative factors from passing as a positive weight. */
CGB_INLINE cgb_real CGB(weight)(cgb_real prior, cgb_real cost)
{
    return cgb_nan_if(cgb_lt(cost, cgb_set(0.0)), cgb_mul(prior, cost));
}

/* CGB(finish_log) makes this k. Weights that are known to sum to 1 cannot be too large. */
CGB_INLINE CGB(reduced_log) CGB(reduce_peak_ratio)(cgb_real sigma1, cgb_real sigma2, cgb_real weight1, cgb_real weight2, int sum_to_one)
{
    cgb_real least = cgb_min(cgb_min(sigma1, sigma2), cgb_min(weight1, weight2));
    cgb_real most = sum_to_one ? cgb_add(sigma1, sigma2) : cgb_max(cgb_add(sigma1, sigma2), cgb_add(weight1, weight2));
    CGB(reduced_log) reduced = CGB(reduce_log)(sigma1, weight2, sigma2, weight1);
    reduced.e = cgb_nan_if(CGB(is_extreme)(least, most), reduced.e);
    return reduced;
}
#define CGB_FORMULA CGB_INLINE
#else
static inline cgb_mask CGB(is_extreme)(cgb_real least, cgb_real most) { (void)least, (void)most; return 0; }
static inline cgb_real CGB(flag_if)(cgb_mask mask, cgb_real a) { (void)mask; return a; }
static inline cgb_real CGB(flag_infinity)(cgb_real a) { return a; }
static inline cgb_real CGB(divide)(cgb_real a, CGB(divisor) b) { return cgb_div(a, b.value); }
#define CGB_FORMULA static inline
#endif

CGB_FORMULA CGB(divisor) CGB(as_divisor)(cgb_real b)
{
    CGB(divisor) divisor = {b, cgb_div(cgb_set(1.0), b)};
    return divisor;
}

CGB_FORMULA CGB(view) CGB(view_of)(const CGB(problem) *p)
{
    CGB(view) v;
    cgb_mask descending = cgb_lt(p->mu2, p->mu1);
    v.swapped = cgb_or(cgb_lt(p->sigma2, p->sigma1), cgb_and(cgb_eq(p->sigma2, p->sigma1), descending));
    v.mirrored = cgb_xor(v.swapped, descending);
    v.mu = cgb_select(v.swapped, p->mu2, p->mu1);
    v.narrow = cgb_min(p->sigma1, p->sigma2);
    v.wide = cgb_max(p->sigma1, p->sigma2);
    v.distance = cgb_abs(cgb_sub(p->mu2, p->mu1));
    return v;
}

/* Equal means are ordinary, though 0 is below the range. */
CGB_FORMULA cgb_mask CGB(is_extreme_distance)(cgb_real distance)
{
    return cgb_xor(CGB(is_extreme)(distance, distance), cgb_eq(distance, cgb_set(0.0)));
}

/* a^2 - b^2, with no cancellation and less rounding than (a - b)(a + b). */
CGB_FORMULA cgb_real CGB(difference_of_squares)(cgb_real a, cgb_real b)
{
    return cgb_fma(cgb_sub(a, b), a, cgb_mul(cgb_sub(a, b), b));
}

/* The narrower sigma's share of the sum of both. */
CGB_FORMULA cgb_real CGB(narrow_share)(cgb_real sigma1, cgb_real sigma2)
{
    return cgb_div(cgb_min(sigma1, sigma2), cgb_add(sigma1, sigma2));
}

/* The root of the discriminant, 0 where the densities touch or do not meet. The reach is the gap
 * between the means, lengthened by the root. */
CGB_FORMULA void CGB(find_root)(CGB(problem) *p)
{
    cgb_real gap = cgb_sub(p->mu2, p->mu1), spread = CGB(difference_of_squares)(p->sigma1, p->sigma2);
    p->root = cgb_sqrt(cgb_max(cgb_set(0.0), cgb_fma(p->twice_k, spread, cgb_mul(gap, gap))));
#if !CGB_PRECISION
    if (isinf(p->twice_k.mantissa)) /* a class of weight 0 */
        p->root = cgb_set(0.0);
#endif
    p->reach = cgb_add(gap, cgb_negate_if(cgb_lt(gap, cgb_set(0.0)), p->root));
}

/* The square of an extreme distance may have left the range, which matters only if the root is
 * extreme too. */
CGB_FORMULA void CGB(screen_root)(CGB(problem) *p)
{
    cgb_mask lost = cgb_and(CGB(is_extreme)(p->root, p->root), CGB(is_extreme_distance)(cgb_abs(cgb_sub(p->mu2, p->mu1))));
    p->root = CGB(flag_if)(lost, p->root);
    p->reach = CGB(flag_if)(lost, p->reach);
}

CGB_FORMULA cgb_mask CGB(has_no_crossing)(const CGB(problem) *p) { return cgb_eq(p->root, cgb_set(0.0)); }

/* Where there is no crossing: the higher peak wins, or of equal ones the wider. */
CGB_FORMULA cgb_mask CGB(second_wins)(const CGB(problem) *p)
{
    cgb_real zero = cgb_set(0.0);
    return cgb_or(cgb_lt(zero, p->twice_k), cgb_and(cgb_eq(p->twice_k, zero), cgb_lt(p->sigma1, p->sigma2)));
}

/* The textbook roots divide by the difference of the variances, which vanishes at equal sigmas. This
 * one is instead the point that is equally many sigmas from both means, moved by a term in k. It
 * starts from the narrower class, whose mean counts most. */
CGB_FORMULA cgb_real CGB(near_crossing)(const CGB(problem) *p)
{
    cgb_mask swapped = cgb_lt(p->sigma2, p->sigma1);
    cgb_real from = cgb_select(swapped, p->mu2, p->mu1), to = cgb_select(swapped, p->mu1, p->mu2);
    cgb_real balance = cgb_fma(p->share, cgb_sub(to, from), from);
    return cgb_fnma(p->twice_k, cgb_div(cgb_mul(p->sigma1, p->sigma2), p->reach), balance);
}

/* How many of its own sigmas a class is from the other crossing, times wide^2 - narrow^2. */
CGB_FORMULA cgb_real CGB(far_reach)(const CGB(problem) *p, const CGB(view) *v, cgb_real own, cgb_real other)
{
    return cgb_fma(own, v->distance, cgb_mul(other, p->root));
}

CGB_FORMULA void CGB(threshold)(const CGB(problem) *p, cgb_real *result)
{
    result[0] = CGB(near_crossing)(p);
    if (!p->crosses_plainly) {
        cgb_mask larger_mean_wins = cgb_xor(CGB(second_wins)(p), cgb_lt(p->mu2, p->mu1));
        result[0] = cgb_select(CGB(has_no_crossing)(p), cgb_negate_if(larger_mean_wins, cgb_infinity), result[0]);
    }
}

CGB_FORMULA void CGB(boundaries)(const CGB(problem) *p, cgb_real *result)
{
    CGB(view) v = CGB(view_of)(p);
    cgb_real near_root = CGB(near_crossing)(p), spread = cgb_abs(CGB(difference_of_squares)(p->sigma1, p->sigma2));
    cgb_real far_root = cgb_fnma(cgb_div(cgb_negate_if(v.mirrored, v.narrow), spread), CGB(far_reach)(p, &v, v.narrow, v.wide), v.mu);
    cgb_mask second_inside = v.swapped;
    result[0] = cgb_min(near_root, far_root);
    result[1] = cgb_max(near_root, far_root);
    if (!p->crosses_plainly) {
        cgb_mask none = CGB(has_no_crossing)(p);
        result[0] = cgb_select(none, cgb_neg(cgb_infinity), result[0]);
        result[1] = cgb_select(none, cgb_infinity, result[1]);
        second_inside = cgb_xor(v.swapped, cgb_and(none, cgb_xor(v.swapped, CGB(second_wins)(p))));
    }
    result[2] = cgb_select(second_inside, cgb_set(2.0), cgb_set(1.0));
}

/* All that the log-odds need of the means and sigmas, so that many samples can share it. */
typedef struct {
    cgb_real mu_narrow, mu_wide;
    CGB(divisor) narrow, wide;
    cgb_real slope, offset; /* (z1 - z2) / 2 is (slope z_narrow + offset) / wide */
} CGB(standard_units);

CGB_FORMULA CGB(standard_units) CGB(standard_units_of)(const CGB(problem) *p)
{
    CGB(view) v = CGB(view_of)(p);
    CGB(standard_units) u;
    cgb_real half = cgb_negate_if(v.swapped, cgb_set(0.5));
    u.mu_narrow = v.mu, u.mu_wide = cgb_select(v.swapped, p->mu1, p->mu2);
    u.narrow = CGB(as_divisor)(v.narrow), u.wide = CGB(as_divisor)(v.wide);
    u.slope = cgb_mul(half, cgb_sub(v.wide, v.narrow));
    u.offset = CGB(flag_if)(CGB(is_extreme_distance)(v.distance), cgb_mul(half, cgb_negate_if(v.mirrored, v.distance)));
    return u;
}

/* k + (z1^2 - z2^2) / 2, factored. Far from both means z1 - z2 would cancel, so it is formed from
 * the differences of the parameters. */
CGB_FORMULA cgb_real CGB(odds_at)(cgb_real x, const CGB(standard_units) *u, cgb_real twice_k)
{
    cgb_real z_narrow = CGB(divide)(cgb_sub(x, u->mu_narrow), u->narrow), z_wide = CGB(divide)(cgb_sub(x, u->mu_wide), u->wide);
    cgb_real half_gap = CGB(divide)(cgb_fma(z_narrow, u->slope, u->offset), u->wide);
    return CGB(flag_infinity)(cgb_fma(half_gap, cgb_add(z_narrow, z_wide), cgb_mul(twice_k, cgb_set(0.5))));
}

CGB_FORMULA void CGB(log_odds)(const CGB(problem) *p, cgb_real *result)
{
    CGB(standard_units) units = CGB(standard_units_of)(p);
    result[0] = CGB(odds_at)(p->x, &units, p->twice_k);
}

/* P(2 | x), then P(1 | x), from the log-odds and exp(-|log-odds|). Neither is taken from 1, so the
 * smaller keeps its digits. */
CGB_FORMULA void CGB(share_out)(cgb_real odds, cgb_real ratio, cgb_real *result)
{
    cgb_real larger = cgb_div(cgb_set(1.0), cgb_add(cgb_set(1.0), ratio)), smaller = cgb_mul(ratio, larger);
    cgb_mask first_likelier = cgb_lt(odds, cgb_set(0.0));
    result[0] = cgb_select(first_likelier, smaller, larger);
    result[1] = cgb_select(first_likelier, larger, smaller);
}

CGB_FORMULA void CGB(both_posteriors)(const CGB(problem) *p, cgb_real *result)
{
    cgb_real odds;
    CGB(log_odds)(p, &odds);
    CGB(share_out)(odds, CGB(exp_negative)(cgb_abs(odds)), result);
}

CGB_FORMULA void CGB(posterior)(const CGB(problem) *p, cgb_real *result)
{
    cgb_real both[2];
    CGB(both_posteriors)(p, both);
    result[0] = both[0];
}

/* P(lower < Z < upper) for a standard normal Z. The caller supplies half the width, which it knows
 * better than the difference of the ends does. */
CGB_FORMULA cgb_real CGB(normal_mass)(cgb_real lower, cgb_real upper, cgb_real half)
{
    cgb_real inner = cgb_select(cgb_lt(cgb_neg(lower), upper), lower, cgb_neg(upper));
    cgb_real outer = cgb_select(cgb_lt(cgb_neg(lower), upper), upper, cgb_neg(lower));
    cgb_real mass = cgb_sub(CGB(normal_tail)(inner), CGB(normal_tail)(outer));
    cgb_real middle = cgb_add(inner, half), tilt = cgb_mul(middle, half);
    cgb_mask thin = cgb_and(cgb_lt(half, cgb_set(0.1)), cgb_lt(tilt, cgb_set(0.1)));
    if (!cgb_bits(thin))
        return mass;
    /* The two tails cancel, so integrate the density's Taylor series about the middle. Its terms
     * are He_n(middle) half^n / (n + 1)! for even n, by the recurrence of the Hermite polynomials. */
    cgb_real square = cgb_mul(half, half), even = cgb_set(1.0), odd = tilt, sum = even;
    double factorial = 1;
    for (int n = 2; n <= 10; n += 2) {
        even = cgb_fnma(cgb_mul(cgb_set(n - 1), square), even, cgb_mul(tilt, odd));
        odd = cgb_fnma(cgb_mul(cgb_set(n), square), odd, cgb_mul(tilt, even));
        factorial *= n * (n + 1);
        sum = cgb_fma(even, cgb_set(1 / factorial), sum);
    }
    cgb_real density = CGB(exp_negative)(cgb_mul(cgb_mul(middle, cgb_set(0.5)), middle));
    return cgb_select(thin, cgb_mul(cgb_mul(cgb_mul(half, cgb_set(2 * CGB_PEAK_DENSITY)), sum), density), mass);
}

/* Fills result[0] with the mean of result[1] and result[2] under the priors. */
CGB_FORMULA void CGB(total_error)(const CGB(problem) *p, cgb_real *result)
{
    cgb_real sum = cgb_add(p->prior1, p->prior2);
    cgb_real total = cgb_fma(cgb_div(p->prior1, sum), result[1], cgb_mul(cgb_div(p->prior2, sum), result[2]));
    result[0] = CGB(flag_if)(CGB(is_extreme)(sum, sum), cgb_min(cgb_set(1.0), total));
}

/* Each class gets the crossings in its own standard units, so no offset or rounded boundary enters. */
CGB_FORMULA void CGB(error_rates)(const CGB(problem) *p, cgb_real *result)
{
    CGB(view) v = CGB(view_of)(p);
    cgb_mask none = CGB(has_no_crossing)(p);
    cgb_real spread = cgb_abs(CGB(difference_of_squares)(p->sigma1, p->sigma2));
    cgb_real balance = cgb_div(v.distance, cgb_add(p->sigma1, p->sigma2));
    cgb_real shift = cgb_div(cgb_negate_if(v.swapped, p->twice_k), cgb_abs(p->reach));
    cgb_real narrow_error = cgb_add(CGB(normal_tail)(cgb_fnma(shift, v.wide, balance)),
                                    CGB(normal_tail)(cgb_div(CGB(far_reach)(p, &v, v.narrow, v.wide), spread)));
    cgb_real wide_error = CGB(normal_mass)(cgb_fma(shift, v.narrow, balance),
                                           cgb_div(CGB(far_reach)(p, &v, v.wide, v.narrow), spread),
                                           cgb_div(cgb_mul(v.narrow, p->root), spread));
    cgb_real first_loses = cgb_select(CGB(second_wins)(p), cgb_set(1.0), cgb_set(0.0));
    result[1] = cgb_select(none, first_loses, cgb_select(v.swapped, wide_error, narrow_error));
    result[2] = cgb_select(none, cgb_sub(cgb_set(1.0), first_loses), cgb_select(v.swapped, narrow_error, wide_error));
    CGB(total_error)(p, result);
}

CGB_FORMULA void CGB(cut_error_rates)(const CGB(problem) *p, cgb_real *result)
{
    cgb_mask descending = cgb_lt(p->mu2, p->mu1);
    cgb_real offset1 = cgb_sub(p->x, p->mu1), offset2 = cgb_sub(p->mu2, p->x);
    result[1] = CGB(normal_tail)(cgb_negate_if(descending, cgb_div(offset1, p->sigma1)));
    result[2] = CGB(normal_tail)(cgb_negate_if(descending, cgb_div(offset2, p->sigma2)));
    CGB(total_error)(p, result);
#if CGB_PRECISION
    /* k plays no part, but is NaN where a sigma or a weight is in doubt. */
    cgb_real doubt = cgb_mul(cgb_set(0.0), cgb_add(cgb_add(offset1, offset2), p->twice_k));
    result[0] = cgb_add(result[0], doubt);
#endif
}

/* The caller passes equal weights. */
CGB_FORMULA void CGB(overlap)(const CGB(problem) *p, cgb_real *result)
{
    cgb_real rates[3];
    CGB(error_rates)(p, rates);
    result[0] = cgb_min(cgb_set(1.0), cgb_add(rates[1], rates[2]));
}

CGB_FORMULA void CGB(evaluate)(int operation, CGB(problem) *p, cgb_real *result)
{
    if (cgb_needs_crossings(operation) && !p->crosses_plainly)
        CGB(screen_root)(p);
#define CGB_EVALUATE(name, results, crossings) case cgb_operation_##name: CGB(name)(p, result); break;
    switch (operation) { CGB_FOR_EACH_OPERATION(CGB_EVALUATE) }
#undef CGB_EVALUATE
}

#if CGB_PRECISION
/* One problem, the same in every lane, from its CGB_N_ARGUMENTS arguments. */
CGB_INLINE void CGB(evaluate_point)(int operation, const double *a, cgb_real *result)
{
    CGB(problem) p;
    p.mu1 = cgb_set(a[CGB_MU1]), p.sigma1 = cgb_set(a[CGB_SIGMA1]), p.prior1 = cgb_set(a[CGB_PRIOR1]);
    p.mu2 = cgb_set(a[CGB_MU2]), p.sigma2 = cgb_set(a[CGB_SIGMA2]), p.prior2 = cgb_set(a[CGB_PRIOR2]);
    p.x = cgb_set(a[CGB_X]);
    cgb_real weight1 = CGB(weight)(p.prior1, cgb_set(a[CGB_COST1])), weight2 = CGB(weight)(p.prior2, cgb_set(a[CGB_COST2]));
    p.twice_k = CGB(finish_log)(CGB(reduce_peak_ratio)(p.sigma1, p.sigma2, weight1, weight2, 0), 2);
    p.share = CGB(narrow_share)(p.sigma1, p.sigma2);
    CGB(find_root)(&p);
    p.crosses_plainly = !cgb_bits(CGB(is_extreme)(p.root, p.root));
    CGB(evaluate)(operation, &p, result);
}
#endif

#undef CGB_FORMULA
