"""The textbook formula, as each peer would run it. It ignores equal sigmas and bad input."""

import functools
import math

import jax
import numba
import numexpr
import numpy as np

jax.config.update("jax_enable_x64", True)


def textbook(log, sqrt):
    """The formula in the given functions. `side` is 1 for the threshold, -1 for the other root."""

    def root(mu1, sigma1, mu2, sigma2, prior1, one, side):
        v1, v2, gap = sigma1 * sigma1, sigma2 * sigma2, mu2 - mu1
        k = log(sigma1 * (one - prior1) / (sigma2 * prior1))
        reach = sigma1 * sigma2 * sqrt(gap * gap + (k + k) * (v1 - v2))
        return (v2 * mu1 - v1 * mu2 + side * reach) / (v2 - v1)

    return root


def with_math(mu1, sigma1, mu2, sigma2, prior1):
    v1, v2, gap = sigma1 * sigma1, sigma2 * sigma2, mu2 - mu1
    k = math.log(sigma1 * (1.0 - prior1) / (sigma2 * prior1))
    reach = sigma1 * sigma2 * math.sqrt(gap * gap + 2.0 * k * (v1 - v2))
    return (v2 * mu1 - v1 * mu2 + reach) / (v2 - v1)


def with_roots(mu1, sigma1, mu2, sigma2, prior1):
    v1, v2 = sigma1**2, sigma2**2
    k = math.log(sigma1 * (1 - prior1) / (sigma2 * prior1))
    roots = np.roots(
        [1 / v1 - 1 / v2, 2 * (mu2 / v2 - mu1 / v1), mu1**2 / v1 - mu2**2 / v2 + 2 * k]
    )
    return roots.max() if sigma1 < sigma2 else roots.min()


with_numpy = functools.partial(textbook(np.log, np.sqrt), one=1, side=1)


def with_numexpr(m1, s1, m2, s2, p, out, sign="+"):
    reach = "s1 * s2 * sqrt((m2 - m1)**2 + 2 * log(s1 * (1 - p) / (s2 * p)) * (s1**2 - s2**2))"
    formula = f"(s2**2 * m1 - s1**2 * m2 {sign} {reach}) / (s2**2 - s1**2)"
    names = {"m1": m1, "s1": s1, "m2": m2, "s2": s2, "p": p}
    return numexpr.evaluate(formula, names, out=out, casting="same_kind")


_jax_root = textbook(jax.numpy.log, jax.numpy.sqrt)
with_jax = jax.jit(lambda *arguments: _jax_root(*arguments, 1, 1))
both_with_jax = jax.jit(lambda *a: (_jax_root(*a, 1, -1), _jax_root(*a, 1, 1)))

_serial = numba.njit(fastmath=True, error_model="numpy")
_parallel = numba.njit(fastmath=True, error_model="numpy", parallel=True)
_root = _serial(textbook(math.log, math.sqrt))


def _loop(mu1, sigma1, mu2, sigma2, prior1, out):
    one = out.dtype.type(1)  # a Python 1 would drag float32 up to float64
    for i in numba.prange(len(out)):
        out[i] = _root(mu1[i], sigma1[i], mu2[i], sigma2[i], prior1[i], one, one)
    return out


with_numba, with_serial_numba = _parallel(_loop), _serial(_loop)


@_parallel
def scalar_sigmas_with_numba(mu1, sigma1, mu2, sigma2, prior1, out):
    for i in numba.prange(len(out)):
        out[i] = _root(mu1[i], sigma1, mu2[i], sigma2, prior1, 1.0, 1.0)


@_parallel
def outer_with_numba(mu1, sigma1, mu2, sigma2, prior1, out):
    for i in numba.prange(len(mu1)):
        for j in range(len(mu2)):
            out[i, j] = _root(mu1[i, 0], sigma1[i, 0], mu2[j], sigma2[j], prior1, 1.0, 1.0)


@_parallel
def both_with_numba(mu1, sigma1, mu2, sigma2, prior1, lower, upper):
    for i in numba.prange(len(lower)):
        a = _root(mu1[i], sigma1[i], mu2[i], sigma2[i], prior1[i], 1.0, -1.0)
        b = _root(mu1[i], sigma1[i], mu2[i], sigma2[i], prior1[i], 1.0, 1.0)
        lower[i], upper[i] = min(a, b), max(a, b)


@_parallel
def posteriors_with_numba(x, mu, sigma, prior):
    out = np.empty((len(x), 2))
    k = math.log(sigma[0] * prior[1] / (sigma[1] * prior[0]))
    mu1, mu2, scale1, scale2 = mu[0], mu[1], 1 / sigma[0], 1 / sigma[1]
    for i in numba.prange(len(x)):
        z1, z2 = (x[i] - mu1) * scale1, (x[i] - mu2) * scale2
        first = 1 / (1 + math.exp(k + 0.5 * (z1 * z1 - z2 * z2)))
        out[i, 0], out[i, 1] = first, 1 - first
    return out


def error_rates_with_scipy(mu1, sigma1, mu2, sigma2, prior1):
    from scipy.special import ndtr

    v1, v2 = sigma1**2, sigma2**2
    k = np.log(sigma1 * (1 - prior1) / (sigma2 * prior1))
    reach = sigma1 * sigma2 * np.sqrt((mu2 - mu1) ** 2 + 2 * k * (v1 - v2))
    centre = v2 * mu1 - v1 * mu2
    lower, upper = (centre - reach) / (v2 - v1), (centre + reach) / (v2 - v1)
    inside1 = abs(ndtr((upper - mu1) / sigma1) - ndtr((lower - mu1) / sigma1))
    inside2 = abs(ndtr((upper - mu2) / sigma2) - ndtr((lower - mu2) / sigma2))
    rate1 = np.where(sigma1 < sigma2, 1 - inside1, inside1)
    rate2 = np.where(sigma1 < sigma2, inside2, 1 - inside2)
    return prior1 * rate1 + (1 - prior1) * rate2, rate1, rate2
