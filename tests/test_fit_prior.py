"""The priors of known classes."""

import math
import pickle

import mpmath
import numpy as np
import pytest

from cgbthresh import Classes, Sketch, find_threshold, fit, fit_mixture

on_each_backend = pytest.mark.usefixtures("backend")


def densities(model, x):
    z = (x[:, None] - model.mu) / model.sigma
    return np.exp(-z * z / 2) / model.sigma / math.sqrt(2 * math.pi)


@on_each_backend
@pytest.mark.parametrize("n_classes", [2, 3, 6])
def test_the_priors_meet_the_conditions_of_the_maximum(n_classes, seed):
    """The likelihood is concave, so these are enough: no class gains by growing or by shrinking."""
    r = np.random.default_rng(seed)
    for _ in range(40):
        mu = r.permutation(n_classes) * r.choice([0.5, 2, 6])
        model = Classes(mu, r.uniform(0.5, 2, n_classes))
        y = r.choice(n_classes, r.choice([1, 20, 500]), p=r.dirichlet(np.full(n_classes, 0.3)))
        x = r.normal(model.mu[y], model.sigma[y])
        found, each = model.fit_prior(x), densities(model, x)
        slopes = (each / (each @ found.prior)[:, None]).mean(axis=0)
        assert (slopes < 1 + 1e-5).all()
        np.testing.assert_allclose(slopes[found.prior > 1e-6], 1, 1e-5)
        assert found.log_likelihood == pytest.approx(np.log(each @ found.prior).sum())
        np.testing.assert_array_equal([found.mu, found.sigma], [model.mu, model.sigma])


@on_each_backend
@mpmath.workdps(30)
def test_censored_counts_have_the_maximum_that_mpmath_finds():
    counts, model = {0: 50, 1: 20, 3: 9, 8: 7, 20: 14}, Classes([0, 2.5], [1, 0.6], transform="log")

    def mass(k, mu, sigma):
        low, high = (mpmath.log(max(end, 0)) for end in (k - 0.5, k + 0.5))
        return mpmath.ncdf(high, mu, sigma) - (mpmath.ncdf(low, mu, sigma) if k else 0)

    def height(p):
        both = ((n, (1 - p) * mass(k, 0, 1) + p * mass(k, 2.5, 0.6)) for k, n in counts.items())
        return sum(n * mpmath.log(chance) for n, chance in both)

    best = mpmath.findroot(lambda p: mpmath.diff(height, p), 0.2)
    found = model.fit_prior(list(counts), weights=list(counts.values()))
    assert found.prior[1] == pytest.approx(float(best), 1e-7)
    assert found.log_likelihood == pytest.approx(float(height(best)))
    assert found.bic == pytest.approx(math.log(100) - 2 * found.log_likelihood)


@on_each_backend
def test_a_group_of_negatives_has_a_prior_of_0_and_a_sound_limit():
    found = Classes([0, 9], 1).fit_prior(np.random.default_rng(0).normal(size=1000))
    assert found.prior.tolist() == [1, 0]
    assert found.threshold == np.inf
    low, high = found.prior_interval()
    assert (low[1], high[0]) == (0, 1)
    assert 3e-3 < high[1] < 3.7e-3  # the exact limits, one-sided and two-sided


@pytest.mark.parametrize("distance", [1.5, 3, 7])
@pytest.mark.parametrize("prevalence", [0, 0.002, 0.01, 0.1, 0.5])
def test_the_intervals_cover(distance, prevalence):
    r = np.random.default_rng(0)
    x = r.normal(distance * (r.random((1500, 300)) < prevalence))
    low, high = Classes([0, distance], 1).fit_prior(x, axis=1).prior_interval()
    coverage = np.mean((low[:, 1] <= prevalence) & (prevalence <= high[:, 1]))
    assert 0.93 < coverage < (0.975 if prevalence >= 0.1 else 1.01)


def test_the_intervals_of_three_classes_cover():
    r, shares = np.random.default_rng(0), [0.6, 0.1, 0.3]
    x = r.normal(2 * r.choice(3, (600, 500), p=shares))
    low, high = Classes([0, 2, 4], 1).fit_prior(x, axis=1).prior_interval()
    np.testing.assert_allclose(((low <= shares) & (shares <= high)).mean(axis=0), 0.955, atol=0.025)


@on_each_backend
def test_all_but_the_priors_is_kept():
    r = np.random.default_rng(0)
    y = r.random(2000) < 0.4
    x = r.lognormal(3 * y, 0.7).clip(1)
    model = fit(x, y, transform="log", limits=(1, None)).replace(cost=[1, 4])
    found = model.fit_prior(np.where(x > 1, x, 0))
    assert found.prior[1] == pytest.approx(y.mean(), abs=0.01)
    assert found.threshold == model.replace(prior=found.prior).threshold
    assert (found.labels.tolist(), found.transform, found.separated) == ([False, True], "log", True)
    for copy in pickle.loads(pickle.dumps(found)), Classes.from_dict(found.to_dict()):
        np.testing.assert_array_equal(copy.prior_interval(), found.prior_interval())
    low, high = found.interval()
    assert model.interval().lower < low < found.threshold < high < model.interval().upper


@on_each_backend
def test_samples_just_off_the_scale_count_for_the_nearest_class():
    found = Classes([0, 9], 1, transform="log").fit_prior([-5.5, 0, 1.1, 8000, 1e300, -999])
    np.testing.assert_allclose([*found.n, found.n_outliers], [3, 1, 2])


@on_each_backend
def test_a_batch_of_models_meets_its_groups_by_name():
    r = np.random.default_rng(0)
    keys = np.repeat([3, 1, 2], 400)
    x = np.exp(r.normal(8 * (np.arange(1200) % 4 == 0)) / keys) + 10 * (keys == 3)
    for model in find_threshold(x, by=keys).model, fit_mixture(x, by=keys):
        found = model.fit_prior(x[:800], by=keys[:800])
        for key in 1, 3:
            np.testing.assert_array_equal(found[key].n, model[key].fit_prior(x[keys == key]).n)
        with pytest.raises(ValueError, match="the model lacks the group 4"):
            model.fit_prior(x, by=keys + 1)


@on_each_backend
@mpmath.workdps(30)
def test_a_histogram_gives_the_priors_of_its_bins():
    masses = np.diff([[mpmath.ncdf(e, mu, 9) for e in (-np.inf, 10, 20, np.inf)] for mu in (0, 25)])
    sketch = Sketch.from_histogram(
        [700, 300] @ masses.astype(float), [-np.inf, 10, 20, np.inf], weights_are="counts"
    )
    np.testing.assert_allclose(Classes([0, 25], 9).fit_prior(sketch).n, [700, 300], 1e-6)


@on_each_backend
def test_missing_and_bad_input():
    models = Classes([[0, 5], [0, np.nan]], 1)
    assert np.isnan(models.fit_prior([[0, 5]] * 2, axis=1).prior[:, 0]).tolist() == [False, True]
    with pytest.raises(ValueError, match=r"the model has shape \(2,\)"):
        models.fit_prior([0, 5])
    with pytest.raises(ValueError, match="it has no samples"):
        models[0].fit_prior([np.nan])
    assert np.isnan(models[0].fit_prior([np.nan], invalid="nan").prior_interval()).all()
    with pytest.raises(ValueError, match="up to 32 classes, not 40"):
        Classes(np.arange(40), 1).fit_prior([0])
