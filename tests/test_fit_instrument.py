"""Labelled samples on another scale, beyond limits, or with weights that are not frequencies."""

import pickle

import mpmath as mp
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from cgbthresh import fit, threshold

# Each with its inverse and the slope of that.
SCALES = {
    "log": (np.exp, np.exp),
    "log1p": (np.expm1, np.exp),
    "sqrt": (np.square, lambda t: 2 * t),
    "logit": (lambda t: 1 / (1 + np.exp(-t)), lambda t: 0.25 / np.cosh(t / 2) ** 2),
    ("asinh", 5): (lambda t: 5 * np.sinh(t), lambda t: 5 * np.cosh(t)),
}


def two_classes(n=300, batch=(), seed=0):
    y = np.arange(n) % 3 == 0
    noise = np.random.default_rng(seed).normal(size=(*batch, n))
    return (noise * (1 + 0.5 * y) + 4 * y).T, y


def censored_log_likelihood(x, low, high, mu, sigma, weights=None):
    def term(value):
        if low < value < high:
            return mp.log(mp.npdf(value, mu, sigma))
        return mp.log(mp.ncdf((low - mu if value <= low else mu - high) / sigma))

    return mp.fdot([1] * len(x) if weights is None else weights, map(term, x))


def slopes(function, point):
    axes = np.eye(len(point), dtype=int).tolist()
    return [float(mp.diff(function, list(map(mp.mpf, point)), order)) for order in axes]


@pytest.mark.usefixtures("backend")
@pytest.mark.parametrize("transform", SCALES)
def test_a_scale_is_the_fit_on_it_mapped_back(transform):
    t, y = two_classes(batch=(9,))
    t, (inverse, slope) = t / 2 + 3, SCALES[transform]
    model, plain = fit(inverse(t), y, transform=transform), fit(t, y)
    for name in ("mu", "sigma", "n", "separation", "separated"):
        assert_allclose(getattr(model, name), getattr(plain, name), rtol=1e-11)
    assert_allclose(model.threshold, inverse(plain.threshold))
    assert_allclose(model.interval(), inverse(np.array(plain.interval())))
    assert_allclose(model.log_likelihood, plain.log_likelihood - np.log(slope(t)).sum(axis=0))


@pytest.mark.parametrize("limits", [(-0.5, None), (None, 4.5), (0.5, 3), (2.0, None)])
def test_limits_agree_with_scipy(limits):
    stats, optimize = (pytest.importorskip(f"scipy.{name}") for name in ("stats", "optimize"))
    x, y = two_classes()
    low, high = limits[0] or -np.inf, limits[1] or np.inf
    model = fit(x, y, limits=limits)

    def closely(function, start, args=(), disp=0):
        return optimize.fmin(function, start, args, xtol=1e-9, ftol=1e-13, disp=disp)

    for c, own in enumerate((x[~y], x[y])):
        data = stats.CensoredData(
            own[(low < own) & (own < high)],
            left=np.full((own <= low).sum(), low),
            right=np.full((own >= high).sum(), high),
        )
        expected = stats.norm.fit(data, optimizer=closely)
        assert_allclose([model.mu[c], model.sigma[c]], expected, rtol=1e-6, atol=1e-6)
    assert model.n.tolist() == [200, 100]


@pytest.mark.usefixtures("backend")
@pytest.mark.parametrize("equal_sigma", [False, True])
@pytest.mark.parametrize(
    "weights",
    [[3, 1, 2, 1, 2, 1, 4], [1e7, 1, 0, 1, 1, 0, 1e5], [1, 1e6, 1e6, 0, 5, 5, 1]],
    ids=["some", "nearly all", "one far out"],
)
def test_limits_give_the_maximum(weights, equal_sigma):
    x, y = np.array([-9, 1.0, 1.01, 10, 6, 8, 11]), np.array([0, 0, 0, 0, 1, 1, 1])
    model = fit(x, y, weights=weights, limits=(0, 10), equal_sigma=equal_sigma)

    def height(mu0, mu1, sigma0, sigma1=None):
        classes = (slice(4), mu0, sigma0), (slice(4, 7), mu1, sigma1 or sigma0)
        return sum(censored_log_likelihood(x[c], 0, 10, *p, weights[c]) for c, *p in classes)

    point = [*model.mu, *model.sigma[: 2 - equal_sigma]]
    with mp.workdps(30):
        assert_allclose(slopes(height, point) * np.tile(model.sigma, 2)[: len(point)], 0, atol=1e-6)
        expected = float(height(*point)) + model.n @ np.log(model.prior)
    assert_allclose(model.log_likelihood, expected, rtol=1e-9)


def test_a_class_that_is_all_but_wholly_censored_is_refused():
    x, weights = [-1, 0.8, 2, 0.2, 0.4], [6e17, 1, 5e16, 1, 1]
    with pytest.raises(ValueError, match="class 0 has too small a share of its samples between"):
        fit(x, [0, 0, 0, 1, 1], weights=weights, limits=(0, 1))


def test_limits_on_a_scale_in_any_unit():
    t, y = two_classes()
    plain = fit(t, y, limits=(-0.5, 5))
    x = np.where(t <= -0.5, 0, np.where(t >= 5, np.inf, np.exp(t)))
    model = fit(x, y, transform="log", limits=np.exp([-0.5, 5]))
    assert_allclose([model.mu, model.sigma], [plain.mu, plain.sigma])
    assert_allclose(model.log_likelihood, plain.log_likelihood - t[(t > -0.5) & (t < 5)].sum())
    assert_allclose(pickle.loads(pickle.dumps(model)).interval(), np.exp(plain.interval()))
    for unit, offset in ((1e-100, 0), (1e100, 0), (1, 1e8)):
        moved = fit(t * unit + offset, y, limits=np.array([-0.5, 5]) * unit + offset)
        assert_allclose(moved.sigma / unit, plain.sigma, rtol=1e-7)


def test_a_sample_below_the_limit_goes_to_the_class_that_has_such():
    t, y = two_classes()
    model = fit(np.where(t < -0.5, 0, np.exp(t)), y, transform="log", limits=(np.exp(-0.5), None))
    assert model.sigma[1] > model.sigma[0]
    assert model.classify([0, 1, 1e3]).tolist() == [0, 0, 1]
    nested = fit(np.where(y, 5 * (t - 4), t), y, limits=(-6, None))
    assert nested.classify([-6, 0, 6]).tolist() == [1, 0, 1]


@pytest.mark.usefixtures("backend")
@pytest.mark.parametrize("ddof", [0, 1])
def test_each_problem_has_its_own_limits(ddof):
    x, y = two_classes(30, (9,))
    low = np.r_[np.nan, -99, np.linspace(-1, 0.5, 7)]
    model = fit(x, y, limits=(low, None), ddof=ddof)
    for p, limit in enumerate(low):
        alone = fit(x[:, p], y, limits=(limit, None) if p > 1 else None, ddof=ddof)
        for name in ("mu", "sigma", "bic", "separated"):
            assert_allclose(getattr(model[p], name), getattr(alone, name), rtol=1e-9)
        assert_allclose(model[p].interval(), alone.interval())


@pytest.mark.parametrize("equal_sigma", [False, True])
def test_intervals_cover_with_censoring(equal_sigma):
    rng, sigma = np.random.default_rng(0), 1 if equal_sigma else 1.5
    y = rng.random((3000, 200)) < 0.3
    x = rng.normal(3 * y, np.where(y, sigma, 1))
    lower, upper = fit(x, y, axis=1, limits=(0, 4), equal_sigma=equal_sigma).interval()
    true = threshold(0, 1, 3, sigma, 0.7)
    assert 0.93 < np.mean((lower < true) & (true < upper)) < 0.97


def test_censoring_alone_does_not_make_classes_distinct():
    x = np.random.default_rng(0).normal(size=(300, 400))
    model = fit(x, np.arange(300) % 2, limits=(1, None))
    assert model.separated.mean() < 0.02
    assert fit(*two_classes(), limits=(1, None)).separated


def test_quantised_samples_count_their_step_on_the_scale():
    x, y = np.array([1, 1, 1, 2, 4, 4, 4, 8] * 9), np.repeat([0, 1] * 9, 4)
    assert_allclose(fit(x, y, transform="log").separation, 2)
    model = fit(x, y, transform="log", limits=(None, 7.9))
    assert_allclose(model.separation, np.diff(model.mu) / np.log(2))


@pytest.mark.usefixtures("backend")
@pytest.mark.parametrize(
    ("sample", "options", "message"),
    [
        (0, {"transform": "log"}, r"the sample 0 is outside \(0, inf\).*limits="),
        (-2, {"transform": "sqrt"}, "the sample -2 is outside"),
        (-2, {"transform": "log", "limits": (0, None)}, "the sample -2 is outside"),
        (1, {"limits": ([0, 10], 10)}, "its limits cross"),
        (1, {"limits": ([0, 3], None)}, "class 0 has all its samples at or beyond a limit"),
        (1, {"limits": ([0, 2], [10, 3])}, "class 0 has all its samples at or beyond a limit"),
    ],
)
def test_errors_name_the_column(sample, options, message):
    x = np.array([[-5, 1, 2, 3, 7, 8, 9], [-5, sample, 2, 3, 7, 8, 9]]).T
    y = [None, 0, 0, 0, 1, 1, 1]
    with pytest.raises(ValueError, match=f"column 1 of x: {message}"):
        fit(x, y, **options)
    model = fit(x, y, invalid="nan", **options)
    assert_array_equal(np.isnan(model.threshold), [False, True])
    assert_array_equal(np.isnan(model.interval().lower), [False, True])
