"""fit_mixture, against scikit-learn, plain EM and simulation."""

import re
import tracemalloc
import warnings
from functools import cache

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from samples import LAYOUTS, assert_same_bits

import cgbthresh
from cgbthresh import fit_mixture

pytestmark = pytest.mark.usefixtures("backend")


def draw(shape, mu=(0, 4), sigma=(1, 1.5), prior=(0.6, 0.4), seed=0):
    rng = np.random.default_rng(seed)
    classes = rng.choice(len(mu), shape, p=np.divide(prior, np.sum(prior)))
    return rng.normal(np.take(mu, classes), np.take(sigma, classes))


def densities(x, model):
    z = (x[:, None] - model.mu) / model.sigma
    return model.prior * np.exp(-z * z / 2) / (model.sigma * np.sqrt(2 * np.pi))


CASES = {
    "separated": {"shape": 500},
    "overlapping": {"shape": 1000, "mu": (0, 1.3), "sigma": (1.4, 1)},
    "nested": {"shape": 800, "mu": (0, 0), "sigma": (1, 4)},
    "rare": {"shape": 3000, "mu": (0, 5), "sigma": (1, 0.7), "prior": (99, 1)},
    "spike": {"shape": 600, "mu": (0, 900), "sigma": (1e-4, 30)},
    "three": {"shape": 600, "mu": (0, 3, 8), "sigma": (1, 0.5, 2), "prior": (3, 1, 2)},
}


@cache
def scikit_learns_best(name, equal_sigma):
    mixture = pytest.importorskip("sklearn.mixture").GaussianMixture(
        len(CASES[name].get("mu", (0, 4))),
        covariance_type="tied" if equal_sigma else "diag",
        tol=1e-9,
        reg_covar=0,
        max_iter=3000,
        random_state=0,
    )
    x = draw(**CASES[name])[:, None]
    return mixture.fit(x).score(x) * len(x)


@pytest.mark.parametrize("equal_sigma", [False, True])
@pytest.mark.parametrize("name", CASES)
def test_no_worse_than_scikit_learn(name, equal_sigma):
    x = draw(**CASES[name])
    model = fit_mixture(x, len(CASES[name].get("mu", (0, 4))), equal_sigma=equal_sigma)
    assert model.log_likelihood >= scikit_learns_best(name, equal_sigma) - 1e-6


@pytest.mark.parametrize("case", [*CASES.values(), {"shape": 60_000}], ids=[*CASES, "large"])
def test_the_fit_is_a_fixed_point_of_em(case):
    x = draw(**case)
    model = fit_mixture(x, len(case.get("mu", (0, 4))))
    shares = densities(x, model) / densities(x, model).sum(axis=1, keepdims=True)
    z = (x[:, None] - model.mu) / model.sigma
    assert_allclose(shares.sum(axis=0), model.n, rtol=1e-8)
    assert_allclose([np.average(v, 0, shares) for v in (z, z * z - 1)], 0, atol=1e-8)
    assert model.log_likelihood == pytest.approx(
        np.log(densities(x, model).sum(axis=1)).sum(), 1e-11
    )
    assert model.bic == pytest.approx(
        (3 * len(model.mu) - 1) * np.log(len(x)) - 2 * model.log_likelihood
    )
    assert (np.diff(model.mu) > 0).all()


@pytest.mark.parametrize(
    ("scale", "shift"), [(1e-12, 0), (1e12, 0), (1, 1e9), (-1e300, 0), (1e-300, 0)]
)
def test_units_do_not_matter(scale, shift):
    for x in (draw(700), draw(700).round()):
        moved = fit_mixture(x * scale + shift)
        assert (moved.threshold - shift) / scale == pytest.approx(fit_mixture(x).threshold, 1e-6)
        assert moved.separation == pytest.approx(fit_mixture(x).separation, 1e-6)


def test_order_and_layout_change_no_bit(backend):
    if backend == "numpy" and np.lib.NumpyVersion(np.__version__) < "2.0.2":
        pytest.skip("this NumPy's exp and log round by the address of their result")
    x = draw((40, 300))
    expected = fit_mixture(x, axis=1, threads=1).threshold
    for layout in LAYOUTS.values():
        assert_same_bits(fit_mixture(layout(x.T[::-1]), axis=0).threshold, expected)
    assert_allclose(fit_mixture(x[7]).threshold, expected[7], rtol=1e-12)


def test_thread_count_changes_no_bit(on_three_threads):
    for x in (draw((40, 300)), draw(100_000)):
        shared = on_three_threads(fit_mixture, x, axis=-1)
        assert_same_bits(shared.sigma, fit_mixture(x, axis=-1, threads=1).sigma)


def test_histograms_weights_and_missing_samples():
    x = draw(2000).round(1)
    expected = fit_mixture(x).threshold
    centres, counts = np.unique(x, return_counts=True)
    assert fit_mixture(centres, weights=counts).threshold == pytest.approx(expected, 1e-9)
    fractions = fit_mixture(centres, weights=counts / 3, weights_are="counts")
    assert fractions.threshold == pytest.approx(expected, 1e-9)
    both = fit_mixture(centres, weights=[counts, 4 * counts], axis=1)
    assert_allclose(
        np.diff(both.interval(), axis=0)[0] * [1, 2], np.diff(both[0].interval())[0], 0.02
    )
    spoiled = np.ma.masked_equal([np.nan, np.inf, -np.inf, 77, *x], 77)
    assert fit_mixture(spoiled).threshold == pytest.approx(expected, 1e-9)


def test_photon_counts_rest_on_the_floor():
    rng = np.random.default_rng(0)
    model = fit_mixture(np.r_[np.zeros(300, int), rng.poisson(12, 200)])
    assert model.sigma[0] == pytest.approx(12**-0.5)
    assert 0 < model.threshold < 3
    assert model.separated


def test_no_class_collapses_where_the_steps_vary():
    rng = np.random.default_rng(0)
    x = np.log1p(np.r_[rng.poisson(3, 4500), rng.lognormal(6, 0.8, 500).round()])
    assert_allclose(fit_mixture(x).prior, [0.9, 0.1], atol=0.005)


def test_no_class_collapses_on_a_tie_amid_another():
    rng = np.random.default_rng(0)
    counts = np.r_[rng.poisson(2, 1000), rng.poisson(15, 1000)]
    expected, baseline = fit_mixture(counts).threshold, rng.integers(0, 20, 2000) * 0.1
    assert fit_mixture([*counts, 1.001]).threshold == pytest.approx(expected, 1e-3)
    assert fit_mixture(counts * 0.1 + baseline - baseline).threshold == pytest.approx(expected / 10)
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        saturated = fit_mixture(np.minimum(rng.normal(size=(40, 500)), 2), axis=1)
    assert saturated.separated.mean() <= 0.05
    assert fit_mixture(np.r_[np.zeros(50), rng.normal(10, 2, 450)]).separated


@pytest.mark.parametrize("light", [0.1, 1e-30])
def test_one_light_sample_does_not_make_an_outlier_a_class(light):
    x, weights = draw(200, mu=(0, 8)), [light] + [1] * 200
    expected = fit_mixture(x, weights=weights[:-1], weights_are="counts").threshold
    assert fit_mixture(
        [*x, 1e4], weights=weights, weights_are="counts", trim=True
    ).threshold == pytest.approx(expected)
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        model = fit_mixture([*x, 60], weights=weights, weights_are="counts")
    assert not model.converged or model.n.min() > 1.5


def test_eight_uneven_levels():
    mu = np.array([-92.7, 66.6, 128.1, 191.9, 254.9, 318.3, 384.3, 448.1])
    sigma, prior = [48.2, 9.7, 9.7, 9.4, 9.3, 9.1, 9.3, 8.5], [50, 2, 20, 1, 10, 3, 12, 2]
    model = fit_mixture(draw(8000, mu, sigma, prior), 8)
    assert_allclose(model.mu, mu, atol=3)
    lower, upper = model.interval(0.999)
    truth = cgbthresh.Classes(mu, sigma, prior).thresholds
    assert ((lower < truth) & (truth < upper)).all()


@pytest.mark.parametrize("n", [50, 5000])
def test_a_wild_outlier(n):
    x = draw(n, mu=(0, 8))
    assert fit_mixture([*x, 1e9], trim=True).threshold == pytest.approx(fit_mixture(x).threshold)
    model = fit_mixture([[*x, 1e9], [*x, np.nan], [*x, -1e300]], axis=1)
    assert_allclose(model.threshold, model.threshold[1])
    assert model.n_outliers.tolist() == [1, 0, 1]
    assert fit_mixture([*x, 1e9], trim=True).n_outliers == 1


def test_one_warning_counts_the_fits_that_did_not_converge():
    x = draw(50, mu=(0, 8))
    lone = [*np.random.default_rng(0).normal(size=49), 1e9]
    with pytest.warns(RuntimeWarning, match="did not converge.* 2 of 3 problems") as caught:
        model = fit_mixture([lone, x, lone], axis=1)
    assert len(caught) == 1
    assert_array_equal([model.converged, model.separated], [[False, True, False]] * 2)


def test_separated_keeps_the_bimodal_sites(backend):
    rng, each = np.random.default_rng(0), 50 if backend == "numpy" else 500
    bright = rng.random((2 * each, 500)) < rng.uniform(0.2, 0.8, (2 * each, 1))
    bimodal = rng.poisson(np.where(bright, 20, 2))
    single = rng.poisson(rng.choice([0, 0.05, 2, 20], (each, 1)), (each, 500))
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        model = fit_mixture(
            np.r_[bimodal, single, rng.normal(size=(each, 500))], axis=1, invalid="nan"
        )
    assert model.separated[: 2 * each].all()
    assert model.separated[2 * each :].mean() <= 0.05


@pytest.mark.slow
@pytest.mark.parametrize("equal_sigma", [False, True])
def test_intervals_cover(equal_sigma):
    sigma = (1, 1 if equal_sigma else 1.5)
    model = fit_mixture(draw((1000, 300), (0, 5), sigma, (7, 3)), axis=1, equal_sigma=equal_sigma)
    for fitted, prior in ((model, 0.7), (model.replace(prior=[95, 5]), 0.95)):
        lower, upper = fitted.interval()
        truth = cgbthresh.threshold(0, 1, 5, sigma[1], prior)
        assert 0.93 <= np.mean((lower <= truth) & (truth <= upper)) <= 0.97


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: fit_mixture([]), "no samples"),
        (lambda: fit_mixture([1, 2, 3]), "too few samples"),
        (lambda: fit_mixture([[0, 1, 5, 6], [2] * 4], axis=1), "x[1, :]: it has no spread"),
        (lambda: fit_mixture(range(4), weights=[1, 1, -1, 1]), "weights[2] is -1"),
        (lambda: fit_mixture(range(4), weights=np.ones((2, 4))), "axis=None"),
        (lambda: fit_mixture(range(99), 33), "n_classes is 33 and must be from 2 to 32"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(ValueError, match=re.escape(message)):
        call()


def test_a_bad_problem_leaves_the_rest_intact():
    x, weights = draw((5, 200)), np.ones((5, 200))
    expected = fit_mixture(x, axis=1).threshold.copy()
    x[0], x[2], weights[3, 9], expected[[0, 2, 3]] = 1, np.nan, np.inf, np.nan
    assert_allclose(fit_mixture(x, axis=1, weights=weights, invalid="nan").threshold, expected)
    assert fit_mixture(x[:0], axis=1).threshold.shape == (0,)


def test_progress(capsys):
    pytest.importorskip("tqdm")
    fit_mixture(draw((3, 200)), axis=1, progress=True)
    assert "3/3" in capsys.readouterr().err


def test_no_samples_by_classes_temporary():
    peaks = []
    for k in (2, 5):
        x = draw(200_000, np.arange(k) * 9, np.ones(k), np.ones(k))
        tracemalloc.start()
        model = fit_mixture(x, k)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
        assert_allclose(model.mu, np.arange(k) * 9, atol=0.03)
    assert peaks[1] - peaks[0] < x.nbytes
