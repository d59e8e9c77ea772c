"""Models on another scale, and models whose rule is one cut."""

import pickle

import mpmath
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from cgbthresh import Classes, fit_mixture

stats, special = (pytest.importorskip(f"scipy.{name}") for name in ("stats", "special"))

INVERSES = {
    "log": np.exp,
    "log1p": np.expm1,
    "sqrt": np.square,
    "logit": special.expit,
    "asinh": np.sinh,
    ("asinh", 5.0): lambda t: 5 * np.sinh(t),
}
MU, SIGMA, PRIOR = [3, 5, 6.5], [0.3, 0.6, 0.4], [5, 3, 2]


@pytest.mark.usefixtures("backend")
@pytest.mark.parametrize("k", [2, 3])
@pytest.mark.parametrize("transform", INVERSES, ids=str)
def test_every_x_is_in_the_datas_units(transform, k):
    back, t = INVERSES[transform], np.linspace(0.1, 8, 50)
    plain = Classes(MU[:k], SIGMA[:k], PRIOR[:k])
    model = pickle.loads(pickle.dumps(Classes(MU[:k], SIGMA[:k], PRIOR[:k], transform=transform)))
    assert model.transform == model.replace(cost=[1, 2, 3][:k])[None].transform == transform
    assert repr(model).endswith(f"transform={transform!r})")
    assert_allclose(model.thresholds, back(plain.thresholds))
    edges, winners = plain.regions()
    assert_allclose(model.regions().edges, np.where(np.isinf(edges), edges, back(edges)))
    assert_array_equal(model.regions().winners, winners)
    joint = stats.norm.pdf(t[:, None], MU[:k], SIGMA[:k]) * PRIOR[:k]
    assert_array_equal(model.classify(back(t)), joint.argmax(axis=1))
    assert_allclose(model.posterior(back(t)), joint / joint.sum(axis=1, keepdims=True), 1e-8)
    assert_allclose(model.confusion(), plain.confusion())
    at = np.array([4, 6][: k - 1])
    assert_allclose(model.confusion(at=back(at)), plain.confusion(at=at))
    assert_array_equal(model.classify(back(t), at=back(at)), np.searchsorted(at, t))


@pytest.mark.usefixtures("backend")
@pytest.mark.parametrize("transform", INVERSES, ids=str)
def test_classify_cuts_exactly_at_the_threshold(transform, dtype):
    rng = np.random.default_rng(0)
    mu = (rng.uniform(1, 2, (300, 2)) + np.array([0, 3])).astype(dtype)
    model = Classes(mu, rng.uniform(0.3, 0.6, (300, 2)).astype(dtype), transform=transform)
    cut = model.threshold
    x = np.array([np.nextafter(cut, -np.inf), cut, np.nextafter(cut, np.inf)])
    assert (cut.dtype, model.posterior(x).dtype) == (dtype, dtype)
    assert_array_equal(model.classify(x), x > cut)


@pytest.mark.usefixtures("backend")
@pytest.mark.parametrize("k", [2, 3])
def test_outside_the_domain_is_the_limit_at_its_end(k):
    model = Classes(MU[:k], SIGMA[:k], transform="log")
    assert model.classify([-1, 0, np.nan]).tolist() == [1, 1, -1]
    assert_array_equal(model.posterior([-1, 0]), np.eye(k)[[1, 1]])
    shares = Classes([0, 100], 1, transform="logit")  # the cut rounds to 1
    assert shares.classify([-1, 0, 0.999, 1, 2]).tolist() == [0, 0, 0, 1, 1]


def test_a_negative_root_is_no_cut():
    model = Classes([0.2, 3], [0.3, 1], transform="sqrt")
    assert model.regions().edges.tolist() == [model.threshold, np.inf]
    assert model.classify([-1, 0]).tolist() == [0, 0]
    assert_allclose(
        model.confusion()[:, 0], stats.norm.cdf(model.threshold**0.5, [0.2, 3], [0.3, 1])
    )
    below = Classes([-3, 1], 1, transform="sqrt")
    assert (below.threshold, below.classify(0)) == (-np.inf, 1)
    assert below.confusion().tolist() == below.confusion(at=-2).tolist() == [[0, 1], [0, 1]]
    assert Classes([0, 0.5], [0.5, 2], [1e-4, 1], transform="log").threshold == -np.inf


def test_a_batch_may_mix_scales():
    names = np.array([None, *INVERSES, "log"], object)
    model = Classes([MU] * (len(names) - 1) + [[np.nan] * 3], SIGMA, transform=names)
    assert_array_equal(model.transform, names)
    assert "transform={None: 1, 'log': 2, " in repr(model)
    x = np.geomspace(0.5, 900, 20)
    for i, name in enumerate(names):
        one = Classes(model.mu[i], SIGMA, transform=name)
        assert model[i].transform == name
        assert_allclose(model.thresholds[i], one.thresholds)
        assert_allclose(model.confusion(at=[0.9, 30])[i], one.confusion(at=[0.9, 30]))
        assert_allclose(model.posterior(x[:, None])[:, i], one.posterior(x))
        assert_array_equal(model.classify(x[:, None])[:, i], one.classify(x))
    assert model[:0].posterior(x[:, None]).shape == (20, 0, 3)


def test_bad_transforms():
    with pytest.raises(ValueError, match="transform is 'exp'"):
        Classes([0, 1], 1, transform="exp")
    with pytest.raises(ValueError, match=r"transform has shape \(2,\)"):
        Classes([0, 1], 1, transform=np.array(["log", "sqrt"]))


def test_a_fit_on_the_log_scale_is_that_of_the_logarithms():
    rng = np.random.default_rng(0)
    t = np.r_[rng.normal(0, 0.5, 600), rng.normal(4, 1, 400)]
    model, plain = fit_mixture(np.exp(t), transform="log"), fit_mixture(t)
    assert_allclose(model.interval(), np.exp(plain.interval()), 1e-6)
    assert_allclose(model.regions().edges, np.exp(plain.regions().edges), 1e-6)
    pytest.importorskip("pandas")
    row = model.to_frame().iloc[0]
    assert (row["transform"], row.threshold) == ("log", model.threshold)
    assert "transform" not in plain.to_frame()


@pytest.mark.usefixtures("backend")
def test_zero_counts_go_to_the_lower_class():
    rng = np.random.default_rng(0)
    x = np.r_[rng.poisson(2, 3000), rng.lognormal(5, 1, 1000).round()]
    model, counts = fit_mixture(x, transform="log"), np.arange(500)
    assert model.sigma[1] > model.sigma[0]
    assert model.regions().edges.tolist() == [model.threshold, np.inf]
    assert_array_equal(model.classify(counts), counts > model.threshold)
    upper = model.posterior(counts)[:, 1]
    assert_array_equal(upper > 0.5, counts > model.threshold)
    assert (np.diff(upper) >= 0).all()
    assert_allclose(model.confusion(), model.confusion(at=model.threshold))


def test_a_fit_gives_each_far_tail_to_its_outer_class():
    rng = np.random.default_rng(0)
    x = np.r_[rng.normal(0, 3, 900), rng.normal(12, 1, 600), rng.normal(20, 0.5, 500)]
    model = fit_mixture([x, x], 3, axis=1, limits=(None, [20.5, np.inf]))
    assert model.classify(99).tolist() == model.posterior(99).argmax(axis=1).tolist() == [2, 2]
    assert model.regions().winners.tolist() == [[0, 1, 2, -1, -1]] * 2
    assert model.classes.classify(99).tolist() == [0, 0]


def test_lazy_samples():
    da = pytest.importorskip("dask.array")
    model = Classes([MU, MU], SIGMA, transform=np.array(["log", "sqrt"]))
    x = np.geomspace(1, 900, 20).reshape(10, 2)
    assert_array_equal(model.posterior(da.from_array(x, (4, 1))).compute(), model.posterior(x))


def test_a_share_within_the_zeros_of_the_root_scale_takes_them_all_or_none():
    model = Classes([-0.5, 4], 0.5, transform="sqrt")  # 84% of the lower class is seen as 0
    assert model.threshold_at(specificity=0.8) == 0
    assert model.threshold_at(sensitivity=0.8, positive=0) == 0
    assert model.confusion(at=0)[0, 0] == pytest.approx(float(mpmath.ncdf(1)))
    beyond = (mpmath.erfinv(0.8) * mpmath.sqrt(2) / 2 - 0.5) ** 2
    assert model.threshold_at(specificity=0.9) == pytest.approx(float(beyond))
    low = Classes([-2, 0.5], 1, transform="sqrt")  # only 69% of the upper class exceeds 0
    assert low.threshold_at(sensitivity=0.8) == -np.inf
    assert low.threshold_at(specificity=0.8, positive=0) == -np.inf


@pytest.mark.parametrize("transform", ["log", "log1p", "sqrt"])
def test_a_cut_for_the_lower_class_of_counts_gives_it_the_zeros(transform):
    rng = np.random.default_rng(0)
    model = fit_mixture(rng.poisson(np.repeat([0.7, 60], 500)), transform=transform)
    shares = np.array([1e-12, 0.01, 0.3, 0.9])
    cuts = model.threshold_at(specificity=shares)
    assert cuts[0] == 0.5
    assert (model.confusion(at=cuts)[:, 0, 0] >= shares).all()


@pytest.mark.usefixtures("backend")
def test_the_auc_counts_the_ties_of_the_root_scale_half():
    mu = [[-0.5, 4], [-1, 0.5], [0.3, -0.2], [-3, -2], [-1, -1], [-40, -30], [0, 1e-3], [20, 21]]
    sigma = [[0.5, 0.5], [1, 2], [0.1, 3], [4, 0.01], [1, 2], [1, 1], [1e-3, 5], [1, 2]]

    def exact(mu, sigma):
        lower, upper = sorted(zip(mu, sigma, strict=True), key=lambda each: each[0])
        knots = sorted({max(0, m + k * s) for m, s in (lower, upper) for k in (-12, -3, 0, 3, 12)})
        above = mpmath.quad(lambda t: mpmath.npdf(t, *upper) * mpmath.ncdf(t, *lower), [0, *knots])
        return float(above + mpmath.ncdf(0, *lower) * mpmath.ncdf(0, *upper) / 2)

    with mpmath.workdps(25):
        expected = list(map(exact, mu, sigma))
    assert_allclose(Classes(mu, sigma, transform="sqrt").auc, expected, rtol=0, atol=1e-14)
    mixed = Classes([mu[1]] * 2, sigma[1], transform=np.array(["log", "sqrt"]))
    assert_allclose(mixed.auc, [Classes(mu[1], sigma[1]).auc, expected[1]])
