/* The textbook formulas as plain loops, which the compiler vectorises with glibc's vector log and
 * exp. peers.py builds this for each dtype, named by REAL, and with or without threads. */
#include <stddef.h>
#include <tgmath.h>

typedef REAL real;

#ifdef THREADED
#define PARALLEL _Pragma("omp parallel for")
#define PARALLEL_SIMD _Pragma("omp parallel for simd schedule(simd: static)")
#else
#define PARALLEL
#define PARALLEL_SIMD _Pragma("omp simd")
#endif

/* `side` is 1 for the threshold, -1 for the other root. */
static inline real root(real mu1, real sigma1, real mu2, real sigma2, real prior1, real side)
{
    const real v1 = sigma1 * sigma1, v2 = sigma2 * sigma2, gap = mu2 - mu1;
    const real k = log(sigma1 * (1 - prior1) / (sigma2 * prior1));
    const real reach = sigma1 * sigma2 * sqrt(gap * gap + 2 * k * (v1 - v2));
    return (v2 * mu1 - v1 * mu2 + side * reach) / (v2 - v1);
}

/* A scale is 1 over a sigma. */
static inline real log_odds(real x, real mu1, real scale1, real mu2, real scale2, real k)
{
    const real z1 = (x - mu1) * scale1, z2 = (x - mu2) * scale2;
    return k + (z1 * z1 - z2 * z2) / 2;
}

static inline real logistic(real odds) { return 1 / (1 + exp(-odds)); }

void threshold(size_t n, const real *mu1, const real *sigma1, const real *mu2, const real *sigma2, const real *prior1, real *out)
{
    PARALLEL_SIMD
    for (size_t i = 0; i < n; i++)
        out[i] = root(mu1[i], sigma1[i], mu2[i], sigma2[i], prior1[i], 1);
}

void adding(size_t n, const real *mu1, const real *sigma1, const real *mu2, const real *sigma2, const real *prior1, real *out)
{
    PARALLEL_SIMD
    for (size_t i = 0; i < n; i++)
        out[i] = mu1[i] + sigma1[i] + mu2[i] + sigma2[i] + prior1[i];
}

void scalar_sigmas(size_t n, const real *mu1, const real *sigma1, const real *mu2, const real *sigma2, const real *prior1, real *out)
{
    const real width1 = *sigma1, width2 = *sigma2, prior = *prior1;
    PARALLEL_SIMD
    for (size_t i = 0; i < n; i++)
        out[i] = root(mu1[i], width1, mu2[i], width2, prior, 1);
}

void only_prior(size_t n, const real *prior1, const real *mu, const real *sigma, real *out)
{
    const real mu1 = mu[0], sigma1 = sigma[0], mu2 = mu[1], sigma2 = sigma[1];
    PARALLEL_SIMD
    for (size_t i = 0; i < n; i++)
        out[i] = root(mu1, sigma1, mu2, sigma2, prior1[i], 1);
}

void outer(size_t n, const real *mu1, const real *sigma1, const real *mu2, const real *sigma2, const real *prior1, real *out)
{
    PARALLEL
    for (size_t i = 0; i < n; i++) {
        const real mu = mu1[i], sigma = sigma1[i], prior = *prior1;
#pragma omp simd
        for (size_t j = 0; j < n; j++)
            out[i * n + j] = root(mu, sigma, mu2[j], sigma2[j], prior, 1);
    }
}

void boundaries(size_t n, const real *mu1, const real *sigma1, const real *mu2, const real *sigma2, const real *prior1, real *lower, real *upper)
{
    PARALLEL_SIMD
    for (size_t i = 0; i < n; i++) {
        const real a = root(mu1[i], sigma1[i], mu2[i], sigma2[i], prior1[i], -1);
        const real b = root(mu1[i], sigma1[i], mu2[i], sigma2[i], prior1[i], 1);
        lower[i] = fmin(a, b), upper[i] = fmax(a, b);
    }
}

void posterior(size_t n, const real *x, const real *mu, const real *sigma, const real *prior, real *out)
{
    const real k = log(sigma[0] * prior[1] / (sigma[1] * prior[0]));
    const real mu1 = mu[0], mu2 = mu[1], scale1 = 1 / sigma[0], scale2 = 1 / sigma[1];
    PARALLEL_SIMD
    for (size_t i = 0; i < n; i++)
        out[i] = logistic(log_odds(x[i], mu1, scale1, mu2, scale2, k));
}

void posteriors(size_t n, const real *x, const real *mu, const real *sigma, const real *prior, real *out)
{
    const real k = log(sigma[0] * prior[1] / (sigma[1] * prior[0]));
    const real mu1 = mu[0], mu2 = mu[1], scale1 = 1 / sigma[0], scale2 = 1 / sigma[1];
    PARALLEL_SIMD
    for (size_t i = 0; i < n; i++) {
        const real first = logistic(-log_odds(x[i], mu1, scale1, mu2, scale2, k));
        out[2 * i] = first, out[2 * i + 1] = 1 - first;
    }
}
