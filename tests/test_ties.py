"""fit_mixture on point masses, outliers and counts, and its verdict, with no argument to help."""

import warnings

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from cgbthresh import choose_classes, fit_mixture

pytestmark = pytest.mark.usefixtures("backend")


def two(r):
    return np.r_[r.normal(0, 1, 700), r.normal(6, 1, 300)]


def hundreds(r, *others):
    return np.r_[r.normal(100, 10, 600), r.normal(140, 10, 400), *others]


def close_pair(r, zeros):
    return np.r_[np.zeros(zeros), r.normal(6.3, 0.3, 2500), r.normal(7.4, 0.4, 2500)]


def log_counts(r, mean):
    return np.log1p(np.r_[r.poisson(mean, 4000), r.lognormal(4, 0.7, 1000).round()])


def grey_levels(r, saturated):
    levels = np.r_[r.normal(70, 12, 7000), r.normal(160, 20, 3000), np.full(saturated, 255)]
    return levels.round()


POINT_MASSES = {
    "floor": (lambda r: np.maximum(two(r), 0), 2.7, 3.6),
    "substituted floor": (lambda r: np.where((x := two(r)) < 0, -1, x), 2.7, 3.6),
    "ceiling": (lambda r: np.minimum(two(r), 6), 2.7, 3.6),
    "both": (lambda r: two(r).clip(-0.5, 6.5), 2.7, 3.6),
    "two zeros": (lambda r: close_pair(r, 2), 6.75, 6.87),
    "some zeros": (lambda r: close_pair(r, 70), 6.75, 6.87),
    "mostly zeros": (lambda r: close_pair(r, 20_000), 6.75, 6.87),
    "log counts": (lambda r: log_counts(r, 0.1), np.log1p(2), np.log1p(7)),
    "saturated": (lambda r: grey_levels(r, 2500), 104, 110),
    "netCDF fill": (lambda r: hundreds(r, [9.969e36] * 3), 118, 124),
    "float32 fill": (lambda r: hundreds(r, [-3.4e38] * 300), 118, 124),
    "several fills": (lambda r: hundreds(r, [-999] * 20, [-9999] * 3, [1e20] * 5), 118, 124),
    "fill in the valley": (lambda r: hundreds(r, [120] * 500), 118, 124),
    "a class on one level": (
        lambda r: np.r_[r.normal(5, 0.3, 600), r.normal(14, 2, 400)].round(),
        5,
        9,
    ),
    "dark counts": (lambda r: np.r_[np.zeros(3000), r.poisson(25, 2000)], 0, 5),
    "few dark counts": (lambda r: np.r_[np.zeros(60), r.poisson(25, 40)], 0, 5),
    "dim counts": (lambda r: np.r_[np.zeros(15_000), r.poisson(4, 15_000)], 0, 2),
    "zeros and a normal": (lambda r: np.r_[np.zeros(300), r.normal(25, 4, 200)], 0, 5),
    "zeros and a skewed class": (lambda r: np.r_[np.zeros(3000), r.lognormal(3, 0.5, 2000)], 0, 3),
}


@pytest.mark.parametrize("name", POINT_MASSES)
def test_a_point_mass_takes_no_class_from_data_that_show_them(name):
    make, low, high = POINT_MASSES[name]
    x = np.array([make(np.random.default_rng(seed)) for seed in range(3)])
    model = fit_mixture(x, axis=1)
    assert model.separated.all()
    assert ((low < model.threshold) & (model.threshold < high)).all()
    assert_array_equal(model.classify(x, axis=1), x > model.threshold[:, None])
    moved = fit_mixture([x[0] * 2.0**-100, x[0] * -(2.0**100)], axis=1).threshold
    assert_allclose(moved * [2.0**100, -(2.0**-100)], model.threshold[0], rtol=1e-5)


@pytest.mark.parametrize("fill", [0, -999, 9.969e36, -1.7e308])
def test_outliers_leave_the_fit_of_the_rest(fill):
    x = hundreds(np.random.default_rng(0))
    model, clean = fit_mixture([*x, *[fill] * 40]), fit_mixture(x)
    assert_allclose([model.mu, model.sigma, model.n], [clean.mu, clean.sigma, clean.n], rtol=1e-7)
    of_shares = 1000 * np.log(1000 / 1040) + 40 * np.log(40 / 1040)
    assert model.log_likelihood == pytest.approx(clean.log_likelihood + of_shares)


def test_a_level_keeps_its_own_samples_beneath_a_point_mass():
    r = np.random.default_rng(0)
    x = r.normal(40 + 12 * (r.random(30_000) < 0.4), 2).round()
    model, clean = fit_mixture([*x, *[42] * 20_000]), fit_mixture(x)
    assert_allclose([model.sigma, model.n], [clean.sigma, clean.n], rtol=0.02)


def test_a_point_mass_is_the_other_class_of_a_small_sample():
    x = np.c_[np.zeros((100, 3)), np.random.default_rng(0).poisson(50, (100, 60))]
    is_right = (fit_mixture(x, axis=1).classify(x, axis=1) == (x > 0)).all(axis=1)
    assert is_right.mean() >= 0.9  # the rest of some samples looks like two classes


def test_a_floor_is_fitted_as_a_limit():
    x = np.maximum(two(np.random.default_rng(0)), 0)
    assert_allclose(fit_mixture(x).mu, fit_mixture(x, limits=(0, None)).mu, atol=0.02)


def test_a_point_mass_beside_two_classes_can_be_the_third():
    r = np.random.default_rng(0)
    model = fit_mixture(np.r_[np.zeros(2000), r.poisson(20, 3000), r.poisson(60, 2000)], 3)
    assert_allclose([model.mu, model.n], [[0, 20, 60], [2000, 3000, 2000]], rtol=0.02)


@pytest.mark.parametrize("greys", [0, 30])
def test_a_bilevel_image_is_cut_between_its_levels(greys):
    x = np.r_[[0] * 500, [255] * 500, np.random.default_rng(0).integers(0, 255, greys)]
    assert_array_equal(fit_mixture(x).classify([0, 255]), [0, 1])
    assert_allclose(fit_mixture(x).mu, [0, 255], atol=10)


ONE_CLASS = {
    "log counts": (lambda r, shape: np.log1p(r.poisson(1, shape)), {}),
    "uniform": (lambda r, shape: r.random(shape), {}),
    "clipped": (lambda r, shape: np.maximum(r.normal(size=shape), -0.5), {}),
    "half the limit": (lambda r, s: np.where((x := r.lognormal(size=s)) < 0.5, 0.25, x), {}),
    "imputed": (lambda r, s: (r.random(s) < 0.7) * r.normal(0, 3, s).round(), {}),
    "imputed on few levels": (lambda r, s: (r.random(s) < 0.7) * r.normal(0, 2, s).round(), {}),
    "heavy tails": (lambda r, shape: r.standard_t(3, shape), {"equal_sigma": True}),
    "skewed": (lambda r, shape: r.gamma(2, size=shape), {}),
    "counts": (lambda r, shape: r.poisson(3, shape), {"transform": "log"}),
}


@pytest.mark.parametrize("name", ONE_CLASS)
def test_one_class_is_not_separated(name, backend):
    (make, options), r = ONE_CLASS[name], np.random.default_rng(0)
    shapes = [(20, 100), (1, 5000)] if backend == "numpy" else [(200, 100), (20, 5000)]
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        for shape in shapes:
            assert fit_mixture(make(r, shape), axis=1, **options).separated.mean() <= 0.05


def test_two_classes_four_sigmas_apart_are_found(backend):
    r, shape = np.random.default_rng(0), (100 if backend == "numpy" else 1000, 200)
    assert fit_mixture(r.normal(4 * (r.random(shape) < 0.5)), axis=1).separated.mean() >= 0.95


def test_padding_and_mirroring_change_no_fit():
    r = np.random.default_rng(0)
    x = r.normal(2.5 * r.integers(0, 3, (12, 100)))
    padded = np.pad(x, [(0, 0), (0, 30_000)], constant_values=np.nan)
    plain, *others = (fit_mixture(each, 3, axis=1) for each in (x, padded, -x))
    assert_allclose([others[0].mu, -others[1].mu[:, ::-1]], [plain.mu] * 2, atol=1e-6)


def test_a_narrow_class_off_the_centre_of_a_wide_one():
    mixture = pytest.importorskip("sklearn.mixture").GaussianMixture
    r = np.random.default_rng(1)
    x = np.r_[r.normal(5.1, 0.3, 70), r.gamma(9, 0.7, 190)][:, None]
    start = {"means_init": [[5.1], [6.4]], "precisions_init": [[[11]], [[0.23]]]}
    best = mixture(2, tol=1e-10, max_iter=999, reg_covar=0, **start).fit(x).score(x) * len(x)
    assert fit_mixture(x).log_likelihood >= best - 1e-6


def test_a_censored_class_beyond_the_floats_is_refused():
    x = two(np.random.default_rng(0)).clip(None, 5.5) * 3.2e307
    with pytest.raises(ValueError, match="classes lie beyond the range of float64"):
        fit_mixture(x, limits=(None, x.max()))


@pytest.mark.filterwarnings("ignore:.*did not converge")
@pytest.mark.parametrize("limits", [None, (-0.3, 4.2)], ids=str)
def test_a_ceiling_that_the_samples_run_up_to_is_no_class(limits):
    x = np.array(
        [r.normal(4 * (r.random(100) < 0.5)) for r in map(np.random.default_rng, range(30))]
    )
    model = fit_mixture(x.clip(-0.3, 4.2), axis=1, limits=limits)
    assert model.separated.sum() > 10
    assert (model.sigma[model.separated] > 0.1).all()


@pytest.mark.parametrize("floor", [-np.inf, -0.5])
def test_the_heavy_samples_of_a_survey_are_no_point_masses(floor):
    r = np.random.default_rng(0)
    x, weights = r.normal(5 * (r.random((8, 500)) < 0.3)), 1000 * r.lognormal(size=(8, 500))
    model = fit_mixture(x.clip(floor), weights=weights, weights_are="survey", axis=1)
    effective = weights.sum(axis=1) ** 2 / (weights**2).sum(axis=1)
    assert (model.n.sum(axis=1) > 0.93 * effective).all()


def test_a_few_close_samples_of_a_tiny_sample_are_no_class():
    x = np.random.default_rng(0).normal(size=(40, 8))
    assert_array_equal(choose_classes(x, 2, axis=1).n_classes, 1)


def test_far_point_masses_at_both_ends_are_two_more_classes():
    x = np.c_[np.random.default_rng(0).normal(5, 0.3, (10, 100)), [[0] * 60 + [10] * 60] * 10]
    assert (choose_classes(x, 3, axis=1).n_classes == 3).sum() >= 8
