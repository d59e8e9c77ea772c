"""fit, and what every Fit offers."""

import pickle
import re
from datetime import datetime
from fractions import Fraction

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from samples import LAYOUTS, assert_same_bits

import cgbthresh
from cgbthresh import fit

pytestmark = pytest.mark.usefixtures("backend")


def labelled(shape, n_classes=2, seed=0):
    rng = np.random.default_rng(seed)
    y = rng.permutation(np.arange(shape[0]) % n_classes)
    return (rng.normal(size=shape).T * (1 + y) + 3 * y).T, y


def by_class(statistic, x, y):
    return np.stack([statistic(x[y == c], axis=0) for c in np.unique(y)], axis=-1)


@pytest.mark.parametrize("name", ["load_breast_cancer", "load_wine"])
def test_agrees_with_gaussian_nb(name):
    x, y = getattr(pytest.importorskip("sklearn.datasets"), name)(return_X_y=True)
    from sklearn.naive_bayes import GaussianNB

    for weights in (np.ones(len(y)), np.random.default_rng(0).random(len(y))):
        model, peer = (
            fit(x, y, weights=weights, weights_are="counts"),
            GaussianNB(var_smoothing=0).fit(x, y, weights),
        )
        assert_allclose(model.mu, peer.theta_.T, rtol=1e-13)
        assert_allclose(model.sigma**2, peer.var_.T, rtol=1e-12)
        assert_allclose(model.prior[3], peer.class_prior_, rtol=1e-13)


@pytest.mark.parametrize(
    ("shape", "n_classes"),
    [((301,), 2), ((301, 3), 7), ((40, 3, 101), 3), ((601, 9), 2), ((300_001,), 2)],
)
def test_any_layout_with_missing_samples(shape, n_classes, dtype):
    x, y = labelled(shape, n_classes)
    x = x.astype(dtype)
    x.flat[::23] = np.nan
    mu, sigma = (by_class(f, x.astype(float), y) for f in (np.nanmean, np.nanstd))
    x.flat[::46] = -np.inf
    for layout in LAYOUTS.values() if x.size < 1e5 else [np.asarray]:
        model = fit(layout(x), y)
        assert_allclose(model.mu, mu, atol=1e-12)
        assert_allclose(model.sigma, sigma, rtol=1e-12)
        assert_array_equal(model.n, by_class(np.sum, np.isfinite(x), y))


@pytest.mark.parametrize("n_columns", [1, 9])
def test_a_large_offset_costs_no_digits(n_columns):
    x, y = labelled((3000, n_columns))
    x += 1e13
    values = list(map(Fraction, x[y == 0, 0]))
    mean = sum(values) / len(values)
    variance = sum((value - mean) ** 2 for value in values) / len(values)
    assert fit(x, y).mu[0, 0] == float(mean)
    assert fit(x, y).sigma[0, 0] == pytest.approx(float(variance) ** 0.5, 1e-14)


def test_thread_count_changes_no_bit(on_three_threads):
    for shape in ((600_000,), (30_000, 20)):
        x, y = labelled(shape)
        assert_same_bits(on_three_threads(fit, x, y).sigma, fit(x, y, threads=1).sigma)


def test_axes_and_weights():
    x, y = labelled((60, 4))
    expected = fit(x, y).threshold
    assert_allclose(fit(x.T, y, axis=-1).threshold, expected)
    assert_allclose(fit(x.reshape(6, 10, 4), y.reshape(6, 10, 1), axis=(0, 1)).threshold, expected)
    assert_allclose(fit(x, np.tile(y, (4, 1)).T, axis=None).mu, fit(x.ravel(), y.repeat(4)).mu)
    draws = np.random.default_rng(1).poisson(1, (9, 60)).astype(np.intp)
    expected = [fit(x[:, 0].repeat(w), y.repeat(w), ddof=1).sigma for w in draws]
    assert_allclose(fit(x[:, 0], y, axis=1, weights=draws, ddof=1).sigma, expected)
    assert fit(x[:, :0], y).threshold.shape == (0,)


def test_equal_sigma_likelihood_and_separation():
    x, y = np.array([1.0, 2, 3, 7, 9, 11, 13]), np.array([0, 0, 0, 1, 1, 1, 1])
    assert_allclose(fit(x, y, equal_sigma=True, ddof=1).sigma, (22 / 5) ** 0.5)
    model = fit(x, y)
    z = (x - model.mu[y]) / model.sigma[y]
    expected = np.sum(np.log(model.prior[y] / model.sigma[y] / np.sqrt(2 * np.pi)) - z**2 / 2)
    assert model.log_likelihood == pytest.approx(expected)
    assert model.bic == pytest.approx(5 * np.log(7) - 2 * expected)
    assert model.separation == pytest.approx(8 * np.sqrt(2 / (1 + 5)))  # the first sigma is a step
    assert model.separated
    assert not fit(x, [0, 1, 0, 1, 0, 1, 0]).separated


X = [1, 2, 4, 11, 12, 15, 99]


@pytest.mark.parametrize(
    ("y", "labels"),
    [
        (["b"] * 3 + ["a"] * 3 + [None], ["a", "b"]),
        (["b"] * 3 + ["a"] * 3 + [np.nan], ["a", "b"]),
        ([True] * 3 + [False] * 3 + [None], [False, True]),
        (np.array([2.5] * 3 + [0.5] * 3 + [np.nan]), [0.5, 2.5]),
        (np.ma.masked_equal([10**12] * 3 + [-5] * 3 + [0], 0), [-5, 10**12]),
        (np.ma.masked_equal(np.array([1] * 3 + [-1] * 3 + [0], np.int8), 0), [-1, 1]),
    ],
)
def test_labels_of_any_kind(y, labels):
    model = fit(X, y)
    assert model.labels.tolist() == labels
    assert_allclose(model.mu, [38 / 3, 7 / 3])


def test_pandas_columns_and_labels():
    pd = pytest.importorskip("pandas")
    frame = pd.DataFrame({"age": pd.array([*X[:6], None], "Int64"), "dose": -np.array(X, "f4")})
    y = pd.Series(["b"] * 3 + ["a"] * 3 + [None])
    for labels in (y, y[::-1], y.astype(pd.CategoricalDtype(["b", "unused", "a"]))):
        model = fit(frame, labels)
        assert model.labels.tolist() == ["a", "b"]
        assert_allclose(model["age"].mu, [38 / 3, 7 / 3])
    assert fit(frame, (y == "a").astype("boolean").mask(y.isna())).labels.tolist() == [False, True]

    shuffled = frame.assign(note="text")[["note", "dose", "age"]]
    classes = model.classify(shuffled)
    assert classes.to_dict("list") == {"age": [1, 1, 1, 0, 0, 0, -1], "dose": [1] * 3 + [0] * 4}
    assert model["dose"].classify(shuffled).equals(classes["dose"])
    assert_array_equal(model.classify(pd.Series({"dose": -2, "age": 12})), [0, 1])
    assert_array_equal(model.posterior(shuffled), model.posterior(frame.astype(float).to_numpy()))
    table = pickle.loads(pickle.dumps(model))[["dose", "age"]].replace(prior=[1, 1]).to_frame()
    assert table.index.tolist() == ["dose", "age"]
    assert table.loc["age", ["mu_a", "n_b"]].tolist() == pytest.approx([38 / 3, 3])
    assert_allclose(
        table.error, cgbthresh.overlap(38 / 3, model.sigma[0, 0], 7 / 3, 14**0.5 / 3) / 2
    )
    with pytest.raises(KeyError, match="height"):
        model["height"]
    with pytest.raises(ValueError, match="lacks the column 'dose'"):
        model.classify(frame[["age"]])
    with pytest.raises(ValueError, match=r"column 'flat'.*no spread"):
        fit(frame.assign(flat=1), y)
    with pytest.raises(TypeError, match="note"):
        fit(shuffled, y)
    with pytest.raises(ValueError, match="labelled differently"):
        fit(frame, y.set_axis(range(1, 8)))


Y = [0, 0, 0, 1, 1, 1, 1]


def test_separation_does_not_depend_on_the_order():
    x, y = np.array([0, 10, 1, 11, 15, 25, 16, 26]), [0] * 4 + [1] * 4
    assert fit(x, y).separation == pytest.approx(15 / np.std(x[:4]))


def test_labelled_arguments_are_never_paired_by_position():
    pd, xr = pytest.importorskip("pandas"), pytest.importorskip("xarray")
    x, y = labelled((30, 3))
    frame, series, weights = pd.DataFrame(x, columns=list("abc")), pd.Series(y), pd.Series(1 + y)
    model = fit(frame, y, weights=1 + y)
    cube = xr.DataArray(x, {"i": range(30), "j": list("abc")})
    names = xr.DataArray(y, {"i": range(30)})
    for other in (
        fit(frame.T, series[::-1], axis=1, weights=weights[::-1]),
        fit(x, series, weights=weights[::-1]),
        fit(cube, names[::-1], weights=(1 + names.broadcast_like(cube)).T),
    ):
        assert_allclose(other.threshold, model.threshold)

    share = pd.Series({"c": 3, "b": 2, "a": 1})
    for prior in ({1: share, 0: 1}, pd.DataFrame({1: share, 0: 1})):
        assert_allclose(model.replace(prior=prior).prior[:, 1], [1 / 2, 2 / 3, 3 / 4])
    assert_array_equal(model.confusion(at=share), model.confusion(at=[1, 2, 3]))
    assert_array_equal(model[None].classify(frame[["c", "b", "a"]]), model.classify(x))


@pytest.mark.parametrize(
    "names",
    [
        ["a", "b", "c"],
        [650.5, 0.0, 1.0],
        [("a", 1), ("a", 2), ("b", 1)],
        [datetime(2020, 1, day) for day in (3, 1, 2)],
    ],
)
def test_columns_are_picked_by_any_name(names):
    pd = pytest.importorskip("pandas")
    x, y = labelled((30, 3))
    frame, mu = pd.DataFrame(x, columns=pd.Index(names)), by_class(np.mean, x, y)
    model = fit(frame, y)
    assert_allclose(model[names[1]].mu, mu[1])
    for several in (names[:0:-1], frame.columns[:0:-1], np.array(frame.columns[:0:-1], object)):
        assert_allclose(model[several].mu, mu[:0:-1])
    mask = pd.Series([True, False, False], frame.columns[::-1])
    assert_allclose(model[mask].mu, mu[2:])
    assert_allclose(model[mask.to_numpy()].mu, mu[:1])
    assert_allclose(model.iloc[[1, 1]][pd.Series([True, False], frame.columns[[1, 1]])].mu, mu[1:2])
    classes = model.classify(frame)
    pd.testing.assert_index_equal(classes.columns, frame.columns)
    pd.testing.assert_series_equal(model.iloc[1].classify(frame), classes[names[1]])


def test_labels_keep_every_digit():
    ids = [2, 2**63 + 1, 2**63 + 2]
    assert fit(X[:6], np.array(ids * 2, np.uint64)).labels.tolist() == ids


def test_rare_numeric_labels_can_be_passed_as_strings():
    x, y = [1, 2, 3, 9], np.array([0.5, 0.5, 0.5, 1.5])
    with pytest.raises(ValueError, match="pass them as strings"):
        fit(x, y, equal_sigma=True)
    assert_allclose(fit(x, y.astype(str), equal_sigma=True).mu, [2, 9])


def test_nulls_among_arrow_and_polars_labels():
    pa, pl = pytest.importorskip("pyarrow"), pytest.importorskip("polars")
    words = pa.chunked_array([pa.array(["b"] * 3 + ["a"] * 3 + [None]).dictionary_encode()])
    assert_array_equal(fit(X, words).n, [3, 3])
    ids = [2**60, 2**60 + 1]
    assert fit(X, pl.Series(ids * 3 + [None])).labels.tolist() == ids


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: fit(X, Y[:5]), "y has 5 samples, but x, of shape (7,), has 7"),
        (lambda: fit(np.c_[X, X], Y[:5]), "y has 5 samples, but x, of shape (7, 2), has 7"),
        (lambda: fit(X, ["a"] * 7), "only the label 'a'"),
        (lambda: fit(X, np.sqrt(X)), "looks continuous"),
        (lambda: fit(np.arange(5000), np.arange(5000)), "looks continuous"),
        (lambda: fit(np.c_[X, np.ones(7)], Y), "column 1 of x: class 0 has no spread"),
        (lambda: fit(X, [0] + [1] * 6), "class 0 has too few samples"),
        (lambda: fit([np.nan] * 3 + X[3:], Y), "class 0 has no samples"),
        (lambda: fit(X, Y, ddof=3), "too few samples for ddof=3"),
        (lambda: fit(np.multiply(X, 1e200), Y), "rescale"),
        (
            lambda: fit(X, Y, weights=np.c_[X, np.subtract(X, 2)]),
            "weights[0, 1] is -1",
        ),
        (lambda: fit(X, Y, axis=1), "axis"),
        (lambda: fit(X, Y, axis=()), "axis is empty"),
        (lambda: fit(X, Y).interval(95), "level is 95"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(ValueError, match=re.escape(message)):
        call()


def test_a_bad_problem_leaves_the_rest_intact():
    x, y = labelled((50, 10))
    expected, weights = fit(x, y), np.ones_like(x)
    x[:, 1], x[:, 4], weights[7, 8] = 2, np.nan, -1
    model, good = fit(x, y, weights=weights, invalid="nan"), ~np.isin(range(10), [1, 4, 8])
    assert_array_equal(model.converged, good)
    assert_same_bits(model.threshold[good], expected.threshold[good])
    assert np.isnan([model.threshold, model.bic, *model.interval()])[:, ~good].all()
    assert not model.separated[~good].any()


def coverage(model, truth):
    lower, upper = model.interval()
    assert ((lower <= model.threshold) & (model.threshold <= upper))[model.gaussian].all()
    assert model.gaussian.mean() > 0.998
    return np.mean((lower <= truth) & (truth <= upper))


@pytest.mark.parametrize(("mu", "sigma"), [(1.5, 1.5), (3, 1), (3, 2), (6, 1)])
@pytest.mark.parametrize(("n", "prior"), [(15, 0.05), (15, 0.5), (200, 0.05)])
def test_intervals_cover_with_a_known_prior(mu, sigma, n, prior):
    y = np.repeat([0, 1], n)
    x = np.random.default_rng(0).normal(mu * y, np.where(y, sigma, 1), (5000, 2 * n))
    model = fit(x, y, axis=1).replace(prior=[1 - prior, prior])
    assert 0.93 <= coverage(model, cgbthresh.threshold(0, 1, mu, sigma, prior2=prior)) <= 0.97


@pytest.mark.parametrize("equal_sigma", [False, True])
def test_intervals_cover_with_an_estimated_prior(equal_sigma):
    rng = np.random.default_rng(0)
    y = rng.random((2000, 400)) < 0.05
    model = fit(rng.normal(2 * y), y, axis=1, equal_sigma=equal_sigma)
    assert 0.93 <= coverage(model, cgbthresh.threshold(0, 1, 2, 1, 0.95)) <= 0.97


def test_interval_shapes_and_infinite_ends():
    x, y = labelled((9000, 2), 3)
    lower, upper = fit(x, y).interval()
    assert_allclose([lower[:, 0], upper[:, 0]], fit(x[y < 2], y[y < 2]).interval(), rtol=1e-3)
    assert fit([0, 1, 2, 3] * 2, [0, 0, 1, 1, 1, 1, 0, 0], equal_sigma=True).interval() == (
        -np.inf,
        np.inf,
    )
    assert fit(X, Y).replace(prior=[1, 0]).interval() == (np.inf, np.inf)
