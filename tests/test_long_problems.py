"""Problems long enough to be pooled with no sort, against one step of EM on all their samples."""

import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose
from samples import assert_same_bits

from cgbthresh import fit_mixture

pytestmark = pytest.mark.usefixtures("backend")
N = 140_000


def draw(n=N):
    r = np.random.default_rng(0)
    y = r.random(n) < 0.3
    return r.normal(4 * y, 1 + 0.5 * y)


SAMPLES = {
    "plain": lambda t: t,
    "sorted": np.sort,
    "float32": lambda t: t.astype(np.float32),
    "rounded": lambda t: t.round(1),
    "finely rounded": lambda t: t.round(3),
    "skewed": lambda t: np.exp(t / 2),
    "strided and masked": lambda t: np.ma.masked_greater(t.reshape(350, -1).T[::-1], 7),
    "missing": lambda t: np.r_[t, [np.nan] * N, np.inf],
    "a rare class": lambda t: np.r_[t, 30 + t[:20] / 50],
    "a class within one bin": lambda t: np.r_[t[t < 2], 0.5 + t[: N // 2] * 1e-5],
}


@pytest.mark.parametrize("name", SAMPLES)
def test_the_fit_is_a_fixed_point_of_em(name):
    samples = SAMPLES[name](draw())
    model = fit_mixture(samples, 2 + (name == "a rare class"))
    z = (np.ma.masked_invalid(samples).compressed()[:, None] - model.mu) / model.sigma
    densities = model.prior * np.exp(-z * z / 2) / (model.sigma * np.sqrt(2 * np.pi))
    shares = densities / densities.sum(axis=1, keepdims=True)
    assert_allclose(shares.sum(axis=0), model.n, rtol=1e-8)
    assert_allclose([np.average(v, 0, shares) for v in (z, z * z - 1)], 0, atol=1e-8)
    assert model.log_likelihood == pytest.approx(np.log(densities.sum(axis=1)).sum(), 1e-10)


@pytest.mark.parametrize(
    ("spoil", "options"),
    [
        (np.exp, {"transform": "log", "limits": (0.5, 900)}),
        (lambda t: np.exp(t + 9).round(), {"transform": "log"}),
        (lambda t: np.where(t < -0.5, -9, t), {}),
        (lambda t: np.where(np.arange(N) % 50_000, t, 9.969e36), {}),
    ],
)
def test_instruments_and_point_masses_are_fitted_as_after_a_sort(spoil, options):
    x = spoil(draw())
    pooled, exact = fit_mixture(x, **options), fit_mixture(x, weights=np.ones(N), **options)
    for name in ("mu", "sigma", "n", "log_likelihood", "separated"):
        assert_allclose(getattr(pooled, name), getattr(exact, name), rtol=1e-7, atol=1e-8)


def test_threads_change_no_bit(on_three_threads):
    x = draw((2, 8 * N))  # enough for our own workers, which need more work than OpenMP's
    model = on_three_threads(fit_mixture, x, axis=1)
    assert_same_bits(model.mu, fit_mixture(x, axis=1, threads=1).mu)
    assert_allclose(model.mu[1], fit_mixture(x[1]).mu, rtol=1e-10)


def test_no_copy_of_the_samples():
    x = draw(2 * 10**6)
    tracemalloc.start()
    fit_mixture(x)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 4e6


@pytest.mark.filterwarnings("ignore:.*did not converge")
def test_a_neighbours_range_does_not_decide_whether_integers_are_pooled():
    x = np.tile((1000 * draw(70_000)).astype("int32"), (2, 1))
    x[0, 0] = 10**6
    alone = fit_mixture(x[1]).mu
    assert_same_bits(fit_mixture(x, axis=1).mu[1], alone)
    keys = np.r_[np.zeros(70_000, int), np.repeat(np.arange(1, 11), 200)]
    assert_same_bits(fit_mixture(np.r_[x[1], x[1, :2000]], by=keys).mu[0], alone)
