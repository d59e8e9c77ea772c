"""Classes, against a brute-force argmax and mpmath."""

import copy
import pickle
import re
import tracemalloc
from itertools import pairwise
from math import inf, nan

import numpy as np
import pytest
from mpmath import mp
from numpy.testing import assert_allclose, assert_array_equal
from oracle import Pair, mass
from samples import LAYOUTS, assert_same_bits, hard_families, ordinary

import cgbthresh
from cgbthresh import Classes

pytestmark = pytest.mark.usefixtures("backend")

FLASH = (
    np.array([-92.7, 66.6, 128.1, 191.9, 254.9, 318.3, 384.3, 448.1]),
    np.array([48.2, 9.7, 9.7, 9.4, 9.3, 9.1, 9.3, 8.5]),
)


def log_densities(x, mu, sigma, weights):
    with np.errstate(divide="ignore"):
        return np.log(weights / sigma) - 0.5 * ((np.asarray(x)[..., None] - mu) / sigma) ** 2


def random_models(n_models, n_classes, seed=0):
    """Half are drawn from few values, which gives duplicates, equal sigmas and zero weights."""
    rng, shape = np.random.default_rng(seed), (n_models, n_classes)
    coarse = np.arange(n_models)[:, None] % 2 == 1
    mu = np.where(coarse, rng.integers(-2, 3, shape), rng.normal(0, 3, shape))
    sigma = np.where(coarse, rng.integers(1, 3, shape), rng.lognormal(0, 0.7, shape))
    prior = np.where(coarse, rng.integers(0, 3, shape), rng.random(shape))
    cost = np.where(coarse, 1, rng.integers(0, 4, shape))
    anchor = np.arange(n_models), rng.integers(n_classes, size=n_models)
    prior[anchor] = cost[anchor] = 1
    return mu, sigma, prior, cost


@pytest.mark.parametrize(("n_models", "n_classes"), [(60, 2), (200, 3), (200, 8), (6, 70)])
def test_regions_and_classify_agree_with_argmax(n_models, n_classes):
    mu, sigma, prior, cost = random_models(n_models, n_classes)
    model = Classes(mu, sigma, prior, cost=cost)
    edges, winners = model.regions()
    real = np.isfinite(edges)
    assert_array_equal(winners[:, 1:] >= 0, real)
    assert (edges[:, 1:] > edges[:, :-1])[real[:, 1:]].all()
    assert (winners[:, 1:] != winners[:, :-1])[real].all()

    beside = np.where(real, edges, 0.123).T
    x = np.random.default_rng(1).normal(0, 8, (300, n_models))
    x = np.concatenate([x, beside + 1e-7 * (1 + abs(beside)), beside - 1e-7 * (1 + abs(beside))])
    expected = log_densities(x, mu, sigma, prior * cost).argmax(axis=-1)
    assert_array_equal(model.classify(x), expected)
    for i in range(6):
        assert_array_equal(winners[i, np.searchsorted(edges[i], x[:, i])], expected[:, i])
        assert_array_equal(model[i].classify(x[:, i]), expected[:, i])


def test_three_classes_meeting_at_one_point():
    rng = np.random.default_rng(2)
    mu, sigma = rng.normal(0, 1, (300, 3)), rng.uniform(0.7, 2, (300, 3))
    prior = sigma * np.exp(0.5 * (mu / sigma) ** 2)  # all three densities are equal at 0
    x = np.array([-3, -0.1, -1e-6, 1e-6, 0.1, 3])[:, None]
    expected = log_densities(x, mu, sigma, prior).argmax(axis=-1)
    assert_array_equal(Classes(mu, sigma, prior).classify(x), expected)


def test_a_class_narrower_than_one_float_still_wins_at_its_mean():
    assert_array_equal(Classes([1e17, 1e17], [1, 100]).classify([1e17 - 16, 1e17]), [1, 0])


def test_squeezed_classes_get_an_empty_interval():
    assert_array_equal(Classes([0, 1, 2], 1, [0.48, 0.04, 0.48]).thresholds, [1, 1])
    assert_array_equal(Classes([6, 2, 0, 4, 9], 1, [1, 1, 0, 0, 0]).thresholds, [-inf, 4, 4, inf])


def test_thresholds_are_ordered_and_are_the_exact_rule_at_equal_sigmas():
    mu, sigma, prior, cost = random_models(300, 7)
    cuts = Classes(mu, sigma, prior, cost=cost).thresholds
    assert (cuts[:, 1:] >= cuts[:, :-1]).all()
    model = Classes(mu, 1.5, prior, cost=cost)
    x = np.random.default_rng(3).normal(0, 6, (200, 300))
    expected = log_densities(x, mu, 1.5, prior * cost).argmax(axis=-1)
    assert_array_equal(model.classify(x, at=model.thresholds), expected)


def test_two_classes_match_the_functions_over_the_whole_range():
    for mu1, sigma1, mu2, sigma2, *prior in hard_families(30, "float64").values():
        model = Classes(np.c_[mu1, mu2], np.c_[sigma1, sigma2], np.c_[*prior] if prior else None)
        expected = cgbthresh.threshold(mu1, sigma1, mu2, sigma2, *prior)
        assert_allclose(model.threshold, expected, rtol=1e-12)
        assert_allclose(model.confusion().sum(axis=-1), 1, rtol=1e-12)


def test_the_flash_cell():
    cell = Classes(*FLASH)
    cuts = [35.498553, 97.35, 160.456150, 223.553608, 286.915546, 350.969181, 417.522277]
    assert_allclose(cell.thresholds, cuts, atol=1e-6)
    edges, winners = cell.regions()
    assert_allclose(edges, [*cuts, 565.194375] + [inf] * 6, atol=1e-6)
    assert_array_equal(winners, [*range(8), 0] + [-1] * 6)
    assert 1 - cell.confusion().trace() / 8 == pytest.approx(0.00111741525, abs=1e-11)
    assert (cell.classify(600), cell.classify(600, at=cuts)) == (0, 7)

    aged = Classes(FLASH[0] * 0.95, FLASH[1])
    mp.prec = 200
    stale = [
        [float(mass(*ends, mu, sigma)) for ends in pairwise([-inf, *cuts, inf])]
        for mu, sigma in zip(aged.mu.tolist(), aged.sigma.tolist(), strict=True)
    ]
    assert_allclose(aged.confusion(at=cuts), stale, rtol=1e-11, atol=1e-310)


@pytest.mark.parametrize(
    "pair", [(1e12, 1, 1e12 + 50, 2), (1, 1e-12, 0, 1), (0, 1, 3, 1), (-1e308, 9e307, 1e308, 9e307)]
)
def test_confusion_keeps_its_digits(pair):
    matrix = Classes(pair[::2], pair[1::2]).confusion()
    exact = [float(rate) for rate in Pair(*pair).error_rates()[1:]]
    assert_allclose([matrix[0, 1], matrix[1, 0]], exact, rtol=1e-11)


@pytest.mark.parametrize("n_classes", [2, 3, 40])
def test_posterior_is_the_softmax(n_classes):
    mu, sigma, prior, cost = random_models(20, n_classes)
    x = np.random.default_rng(4).normal(0, 5, (37, 20))
    logs = log_densities(x, mu, sigma, prior)
    expected = np.exp(logs - np.logaddexp.reduce(logs, axis=-1, keepdims=True))
    assert_allclose(Classes(mu, sigma, prior, cost=cost).posterior(x), expected, 1e-11, 1e-300)


def test_posterior_far_away_and_at_nan():
    result = Classes([0, 1, 2, 2], 1, [1, 1, 1, 3]).posterior([-inf, 1e17, 1e308, nan])
    assert_allclose(result, [[1, 0, 0, 0], [0, 0, 0.25, 0.75], [0, 0, 0.25, 0.75], [nan] * 4])


@pytest.mark.parametrize("n_classes", [2, 3])
def test_samples_in_any_layout_and_along_any_axis(n_classes):
    model = Classes(*random_models(4, n_classes)[:3])
    x = ordinary((5, 4, 6))[0]
    for method in ("classify", "posterior"):
        expected = np.stack([getattr(model[i], method)(x[:, i]) for i in range(4)], axis=1)
        for layout in LAYOUTS.values():
            assert_same_bits(getattr(model, method)(layout(x), axis=(0, -1)), expected)
        shared = getattr(model, method)(x[0, 1], axis=0)
        assert_same_bits(shared[1], expected[0, 1])
    with pytest.raises(ValueError, match="axis="):
        model.classify(x)


def test_cuts_and_missing_values():
    model = Classes([[4, 0], [0, nan]], 1)
    assert_array_equal(model[0].classify([1, np.nextafter(1, 2), nan, inf], at=1), [1, 0, -1, 0])
    assert_array_equal(model[0].classify(np.ma.array([0, 5], mask=[1, 0])), [-1, 0])
    assert_array_equal(model.classify(0), [1, -1])
    assert_array_equal(model.classify(0, at=model.threshold), [1, -1])
    assert_array_equal(model.threshold, [2, nan])
    assert np.isnan([model.confusion()[1, 0], model.posterior(0)[1], model.regions()[0][1]]).all()
    assert model[0].confusion(at=[1, 2, 3]).shape == (3, 2, 2)
    assert np.isnan(Classes({0: 0, 1: np.ma.masked}, 1).mu[1])
    assert np.isnan(Classes([0, 1], 1, cost=[1, nan]).posterior(0)).all()
    assert model[:0].classify(np.empty((3, 0))).shape == (3, 0)


def test_replace_goes_by_label():
    model = Classes([3, 0], 1, labels=["cancer", "healthy"])
    changed = model.replace(prior={"healthy": 0.95, "cancer": 0.05})
    assert_array_equal(changed.prior, [0.05, 0.95])
    assert_array_equal(
        changed.replace(cost={"cancer": [1, 19], "healthy": 1}).prior[1], [0.05, 0.95]
    )
    assert changed.replace(cost=[19, 1]).threshold == pytest.approx(1.5)
    with pytest.raises(ValueError, match="unknown label 'sick'"):
        model.replace(prior={"healthy": 1, "sick": 1})
    with pytest.raises(ValueError, match="lacks the label 'cancer'"):
        model.replace(prior={"healthy": 1})


def test_series_go_by_label():
    pd = pytest.importorskip("pandas")
    model = Classes(pd.Series({"a": 0, "b": 3}), pd.Series({"b": 2, "a": 1}))
    assert (model.labels.tolist(), model.sigma.tolist()) == (["a", "b"], [1, 2])
    mu = pd.DataFrame({"a": [0, 1], "b": [3, 4]})
    assert_array_equal(Classes(mu, (mu + 1).iloc[::-1, ::-1]).sigma, mu + 1)
    assert_array_equal(model.replace(prior=pd.Series({"b": 1, "a": 3})).prior, [0.75, 0.25])


def test_it_is_immutable():
    mu = np.array([0.0, 3])
    model = Classes(mu, 1, [1e308, 1e308])
    mu[1] = 9
    assert (model.threshold, *model.prior) == (1.5, 0.5, 0.5)
    with pytest.raises(AttributeError, match="immutable"):
        model.mu = mu
    for each in (model, copy.deepcopy(model)):
        for name in ("mu", "sigma", "prior", "cost", "thresholds"):
            assert not getattr(each, name).flags.writeable


def test_indexing_and_pickling():
    mu = np.arange(24, dtype=np.float32).reshape(3, 4, 2)
    model = pickle.loads(pickle.dumps(Classes(mu, 1, labels=["a", 1])))
    for index in (1, (..., 2), (0, -1), np.array([True, False, True]), (slice(None), [3, 0])):
        assert_same_bits(model[index].threshold, mu.mean(axis=-1)[index])
    assert [each.labels.tolist() for each in model] == [["a", 1]] * 3
    assert model.posterior(1.0).dtype == np.float32
    with pytest.raises(IndexError):
        model[0, 0, 0]
    with pytest.raises(ValueError, match="later cgbthresh"):
        model.__setstate__(model.__getstate__() | {"version": 99})


def test_repr():
    assert repr(Classes([0, 3], [1, 2], [3, 1], labels=["a", "b"])) == (
        "Classes(mu=[0, 3], sigma=[1, 2], prior=[0.75, 0.25], labels=['a', 'b'])"
    )
    assert repr(Classes(np.zeros((5, 3)), 1)) == "Classes(batch=(5,), classes=3)"
    assert len(repr(Classes(np.arange(1000), 1))) < 150


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Classes([0, 1], [[1, 1], [1, -2]]), "sigma[1, 1] is -2 and must be positive"),
        (lambda: Classes([0, 1], 1, [[1, 1], [0, 0]]), "every class of model[1]"),
        (lambda: Classes([0, 1], 1).replace(cost=[1, inf]), "cost[1] is inf"),
        (lambda: Classes([0, 1], [1, 2, 3]), "mu (2,), sigma (3,)"),
        (lambda: Classes([0, 1], 1, 0.9), "one for each class"),
        (lambda: Classes(0, 1), "it has 1, and must have from 2 to 4096"),
        (lambda: Classes(np.broadcast_to(0, 10**8), 1), "from 2 to 4096"),
        (lambda: Classes([0, 1], 1, labels=["a", "a"]), "2 distinct names"),
        (lambda: Classes([0, 1, 2], 1).threshold, "use .thresholds"),
        (lambda: Classes([0, 1, 2], 1).classify(0, at=[2, 1]), "at must not decrease"),
        (lambda: Classes([0, 1, 2], 1).confusion(at=[1]), "must hold 2 cuts"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(ValueError, match=re.escape(message)):
        call()


def test_many_classes_need_no_samples_by_classes_temporary():
    model, x = Classes(np.arange(1024), 0.3), np.random.default_rng(5).uniform(0, 1023, 200_000)
    tracemalloc.start()
    classes = model.classify(x)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < classes.nbytes + 4e6
    assert_array_equal(classes, x.round())


def test_from_sklearn():
    datasets = pytest.importorskip("sklearn.datasets")
    from sklearn.mixture import GaussianMixture
    from sklearn.naive_bayes import GaussianNB

    x, y = datasets.load_wine(return_X_y=True)
    model, column = Classes.from_sklearn(GaussianNB(var_smoothing=0).fit(x, y)), x[:, 6:7]
    single = GaussianNB(var_smoothing=0).fit(column, y)
    assert_allclose(model.posterior(x)[:, 6], single.predict_proba(column), rtol=1e-9)
    for kind in ("full", "tied", "diag", "spherical"):
        mixture = GaussianMixture(3, covariance_type=kind, random_state=0).fit(column)
        model = Classes.from_sklearn(mixture)
        assert_allclose(model.posterior(column[:, 0]), mixture.predict_proba(column), rtol=1e-9)
        assert_array_equal(model.classify(column[:, 0]), mixture.predict(column))
    with pytest.raises(ValueError, match="13 features"):
        Classes.from_sklearn(GaussianMixture(2, random_state=0).fit(x))
    with pytest.raises(ValueError, match="not fitted"):
        Classes.from_sklearn(GaussianNB())


def test_series_in_mappings_are_paired_by_their_index():
    pd = pytest.importorskip("pandas")
    low, high = pd.Series({"x": 0, "y": 10}), pd.Series({"y": 14, "x": 2})
    model = Classes({"low": low, "high": high}, {"low": 1, "high": high})
    assert_array_equal([model.mu, model.sigma], [[[0, 2], [10, 14]], [[1, 2], [1, 14]]])
    unrelated = high.set_axis(["u", "v"])
    with pytest.raises(ValueError, match="mu lacks the label 'x'"):
        Classes({"low": low, "high": unrelated}, 1)


@pytest.mark.usefixtures("backend")
@pytest.mark.parametrize("kind", ["i1", "i2", "i4", "i8", ">i4"])
@pytest.mark.parametrize("order", "CF")
def test_classify_writes_into_any_signed_integers(kind, order):
    x = np.r_[np.random.default_rng(0).normal(3, 3, 1997), np.nan].reshape(-1, 2)
    out = np.empty(x.shape, kind, order)
    assert Classes([0, 3, 7], 1).classify(x, out=out) is out
    np.testing.assert_array_equal(out, np.where(np.isnan(x), -1, np.digitize(x, [1.5, 5])))


@pytest.mark.usefixtures("backend")
def test_classify_may_overwrite_its_samples():
    x = np.arange(2000)
    Classes([0, 1001], 1).classify(x[::-1], out=x)
    assert x.tolist() == [1] * 1499 + [0] * 501


@pytest.mark.parametrize(
    ("out", "error", "message"),
    [
        ([0, 0], TypeError, "must be a NumPy array"),
        (np.zeros(2, np.uint8), TypeError, "signed integers"),
        (np.zeros(2, np.int8), ValueError, "cannot number 200 classes"),
        (np.zeros(3, int), ValueError, r"out has shape \(3,\), but the result has shape \(2,\)"),
        (np.broadcast_to(0, 2), ValueError, "read-only"),
        (np.broadcast_to(0.0, 2), TypeError, "signed integers"),
    ],
)
def test_classify_refuses_a_bad_out(out, error, message):
    with pytest.raises(error, match=message):
        Classes(np.arange(200), 1).classify([1, 2], out=out)
