"""fit_mixture with a transform and limits, against SciPy's densities and simulation."""

import re

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import cgbthresh
from cgbthresh import fit_mixture

pytestmark = pytest.mark.usefixtures("backend")
stats = pytest.importorskip("scipy.stats")


def draw(shape, seed=0):
    r = np.random.default_rng(seed)
    return r.normal(4 * (r.random(shape) < 0.4))


@pytest.mark.parametrize(
    ("transform", "inverse", "slope"),
    [
        ("log", np.exp, lambda x: 1 / x),
        ("log1p", np.expm1, lambda x: 1 / (1 + x)),
        ("sqrt", np.square, lambda x: 0.5 / np.sqrt(x)),
        ("logit", lambda t: 1 / (1 + np.exp(-t)), lambda x: 1 / (x * (1 - x))),
        (("asinh", 5), lambda t: 5 * np.sinh(t), lambda x: 1 / np.hypot(5, x)),
    ],
)
def test_a_transform_is_the_fit_on_that_scale(transform, inverse, slope):
    t = draw(600) + 5
    model, plain = fit_mixture(inverse(t), transform=transform), fit_mixture(t)
    assert_allclose([model.mu, model.sigma], [plain.mu, plain.sigma], rtol=1e-7)
    assert_allclose(model.threshold, inverse(plain.threshold), rtol=1e-7)
    assert_allclose(model.interval(), inverse(np.array(plain.interval())), rtol=1e-6)
    jacobian = np.log(slope(inverse(t))).sum()
    assert model.log_likelihood == pytest.approx(plain.log_likelihood + jacobian, 1e-9)


def assert_is_the_maximum(model, log_likelihood):
    """`log_likelihood` takes the priors, means and sigmas."""
    found = np.array([model.prior, model.mu, model.sigma])
    assert model.log_likelihood == pytest.approx(log_likelihood(*found), 1e-9)
    for step in np.random.default_rng(0).normal(0, 1e-4, (20, 3, 2)):
        step[0, 1] = -step[0, 0]
        assert log_likelihood(*(found + step)) < model.log_likelihood


def test_censored_samples_count_by_their_mass():
    x = draw(800)
    low, high, seen = (x <= -0.5).sum(), (x >= 5).sum(), x[(x > -0.5) & (x < 5), None]

    def log_likelihood(prior, mu, sigma):
        normal = stats.norm(mu, sigma)
        tails = low * np.log(normal.cdf(-0.5) @ prior) + high * np.log(normal.sf(5) @ prior)
        return tails + np.log(normal.pdf(seen) @ prior).sum()

    for stored in (x, x.clip(-0.5, 5), np.where(x <= -0.5, -999, x)):
        assert_is_the_maximum(fit_mixture(stored, limits=(-0.5, 5)), log_likelihood)


@pytest.mark.parametrize(("transform", "forward"), [("log", np.log), ("sqrt", np.sqrt)])
def test_counts_are_the_ranges_that_round_to_them(transform, forward):
    r = np.random.default_rng(0)
    x = np.r_[r.poisson(1.5, 600), r.poisson(30, 400)][:, None]

    def log_likelihood(prior, mu, sigma):
        normal = stats.norm(mu, sigma)
        below = np.where(x > 0, normal.cdf(forward(abs(x - 0.5))), 0)
        return np.log((normal.cdf(forward(x + 0.5)) - below) @ prior).sum()

    assert_is_the_maximum(fit_mixture(x, transform=transform), log_likelihood)


def test_a_rare_class_of_counts_beside_a_skewed_one():
    r = np.random.default_rng(0)
    dark, dim = r.geometric(0.6, 300_000), r.poisson(r.lognormal(4.6, 0.3, 48_000))
    x = np.r_[dark, dim, r.poisson(r.lognormal(9.3, 0.6, 1400))]
    model, (levels, counts) = fit_mixture(x, 3, transform="log"), np.unique(x, return_counts=True)
    ends = stats.norm(model.mu, model.sigma).cdf(np.log(levels[:, None] + [[[-0.5]], [[0.5]]]))
    log_likelihood = counts @ np.log((ends[1] - ends[0]) @ model.prior)
    assert model.log_likelihood == pytest.approx(log_likelihood, abs=0.1)
    assert log_likelihood > -746_429  # a lower maximum splits the skewed class
    assert 300 < model.thresholds[1] < 1500
    assert_allclose(model.n, [300_000, 48_000, 1400], rtol=1e-3)


def test_photon_counts():
    r = np.random.default_rng(0)
    model = fit_mixture(np.r_[r.poisson(0.2, 5000), r.poisson(8, 5000)], transform="sqrt")
    counts = np.arange(60)
    masses = stats.poisson.pmf(counts, [[0.2], [8]]) / 2
    errors = masses[1 - model.classify(counts), counts].sum()
    assert errors <= 1.2 * masses.min(axis=0).sum()
    assert_allclose(model.prior, 0.5, atol=0.02)


@pytest.mark.slow
def test_intervals_cover_with_a_class_censored(backend):
    if backend == "numpy":
        pytest.skip("the maxima are the same, and a thousand take long")
    model = fit_mixture(draw((1500, 500)), axis=1, limits=(stats.norm.ppf(0.3), None))
    assert_allclose(np.median([model.mu, model.sigma], axis=1), [[0, 4], [1, 1]], atol=0.02)
    lower, upper = model.interval()
    truth = cgbthresh.threshold(0, 1, 4, 1, 0.6)
    assert 0.93 <= np.mean((lower <= truth) & (truth <= upper)) <= 0.97


def test_each_problem_has_its_own_limits():
    x, lows = np.exp(draw((3, 400))), [0.5, np.nan, 1]
    model = fit_mixture(x, axis=1, transform="log", limits=(lows, 200))
    for i, low in enumerate([0.5, None, 1]):
        assert_allclose(model.mu[i], fit_mixture(x[i], transform="log", limits=(low, 200)).mu)
    assert_array_equal(model.classify(np.zeros(3)), 0)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"transform": "lg"}, "transform is 'lg'"),
        ({"transform": "log"}, "column 1 of x: the sample -3.5 is outside (0, inf)"),
        ({"limits": ([0, 9], 8)}, "column 1 of x: its limits cross"),
        ({"limits": ([0, 99], None)}, "column 1 of x: all its samples are at or beyond a limit"),
        ({"limits": ([0, 1, 2], None)}, "limits[0] has shape (3,)"),
    ],
)
def test_bad_arguments_name_the_problem(options, message):
    x = draw((200, 2)) + 9
    x[7, 1] = -3.5
    with pytest.raises(ValueError, match=re.escape(message)):
        fit_mixture(x, axis=0, **options)
