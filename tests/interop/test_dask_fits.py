"""The fits on Dask arrays, on a cluster of two processes, against the same fits in memory."""

import pickle
from concurrent.futures import Executor, Future
from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from cgbthresh import choose_classes, fit, fit_mixture, threshold_minimum_error

dask = pytest.importorskip("dask")
da = pytest.importorskip("dask.array")

pytestmark = pytest.mark.slow


@pytest.fixture(autouse=True)
def on_the_cluster(cluster):
    with dask.config.set(scheduler=cluster):
        yield


def two_classes(shape):
    rng = np.random.default_rng(0)
    y = rng.random(shape[0]) < 0.3
    return (rng.normal(size=shape).T * (1 + y) + 6 * y).T, y


def assert_same_fit(lazy, eager):
    for name in ("mu", "sigma", "n", "log_likelihood", "bic", "separation", "separated"):
        assert_allclose(getattr(lazy, name), getattr(eager, name), rtol=1e-8, atol=1e-9)
    assert_allclose(lazy.interval(), eager.interval(), rtol=1e-6)


def test_fit_merges_moments():
    x, y = two_classes((3000, 3, 4))
    x, names = np.ma.masked_greater(x + 1e9, 1e9 + 9), np.where(y, "ill", "well")
    order, weights = np.argsort(y), np.arange(3000) % 3  # so that some chunks lack a class
    x, names, lazy = x[order], names[order], da.from_array(x[order], (250, 2, 3))
    expected = fit(x, names, weights=weights)
    assert_same_fit(fit(lazy, names, weights=weights), expected)
    assert_same_fit(fit(lazy, da.from_array(names, 700), weights=weights), expected)


def test_fit_of_a_dask_dataframe():
    pd, dd = pytest.importorskip("pandas"), pytest.importorskip("dask.dataframe")
    x, y = two_classes((900, 2))
    frame = dd.from_pandas(pd.DataFrame({"a": x[:, 0], "b": x[:, 1], "y": y}), npartitions=3)
    assert_same_fit(fit(frame[["a", "b"]], frame.y)["b"], fit(x[:, 1], y))
    words = frame.y.astype("string")
    assert fit(frame[["a"]], words).labels.tolist() == ["False", "True"]
    with pytest.raises(ValueError, match="labelled differently"):
        fit(frame[["a", "b"]], pd.Series(y)[::-1])


@pytest.mark.parametrize("options", [{}, {"trim": True, "equal_sigma": True}])
@pytest.mark.parametrize("decimals", [1, 15])
def test_long_mixtures(options, decimals):
    x = two_classes((80_000, 3))[0].round(decimals)
    x[:, 1] = 5
    x[77, 2] = 1e9 if options else np.nan
    lazy = da.from_array(x, (7000, 2))
    assert_same_fit(*(fit_mixture(a, axis=0, invalid="nan", **options) for a in (lazy, x)))


@pytest.mark.parametrize(
    ("spoil", "options"),
    [
        (lambda x: x.clip(None, 11.75), {"n_classes": 3}),
        (lambda x: np.where(np.arange(len(x)) % 9999, x, 9.969e36), {"n_classes": 3}),
        (lambda x: np.where(np.arange(len(x)) % 4, x, 3), {"n_classes": 3}),
        (lambda x: np.exp(x), {"n_classes": 3, "transform": "log", "limits": (1, 1e5)}),
        (lambda x: np.exp(x).round(), {"n_classes": 3, "transform": "log"}),
        (lambda x: x, {"weights": np.arange(100_000) % 3}),
    ],
)
def test_long_mixtures_with_point_masses_and_instruments(spoil, options):
    r = np.random.default_rng(0)
    x = spoil(r.normal(6 * r.integers(0, 3, 100_000)))
    lazy, eager = (fit_mixture(a, **options) for a in (da.from_array(x, 30_000), x))
    for name in ("mu", "sigma", "n", "log_likelihood", "separated"):
        assert_allclose(getattr(lazy, name), getattr(eager, name), rtol=1e-7, atol=1e-7)


@pytest.mark.parametrize("shape", [(80_000, 2), (300, 2)])
def test_choose_classes(shape):
    x = two_classes(shape)[0]
    lazy, eager = (choose_classes(a, 2, axis=0) for a in (da.from_array(x, (9000, 1)), x))
    assert_array_equal(lazy.n_classes, 2)
    assert_allclose(lazy.bic, eager.bic, atol=0.01)


def test_many_short_mixtures():
    x = two_classes((400, 6, 5))[0]
    expected = fit_mixture(x, axis=0, weights=np.arange(400) % 3)
    for chunks in ((400, 4, 2), (150, 6, 3)):
        lazy = da.from_array(x, chunks)
        assert_same_fit(fit_mixture(lazy, axis=0, weights=np.arange(400) % 3), expected)


@pytest.mark.parametrize(("scale", "code"), [(9, "i2"), (1e9, "i8"), (1, "f4")])
def test_minimum_error(scale, code):
    image = (two_classes((300, 240))[0] * scale).astype(code)
    lazy = da.from_array(image, (110, 100))
    for axis in (None, 0):
        expected = threshold_minimum_error(image, axis=axis)
        assert_array_equal(threshold_minimum_error(lazy, axis=axis), expected)


def test_errors_name_the_problem_in_the_whole_array():
    x, y = two_classes((200, 9))
    x[:, 7] = 1
    lazy = da.from_array(x, (200, 3))
    for call in (lambda: fit(lazy, y), lambda: fit_mixture(lazy, axis=0)):
        with pytest.raises(ValueError, match=r"column 7 of x.*no spread"):
            call()


@pytest.mark.parametrize(("shape", "bad"), [((), ()), ((200,), 120), ((200, 9), (120, 7))])
def test_a_bad_weight_is_refused_or_gives_nan_as_in_memory(shape, bad):
    (x, y), weights = two_classes((200, 9)), np.ones(shape)
    weights[bad] = -1
    lazy = da.from_array(x, (50, 3)), da.from_array(weights, (70, 4)[: len(shape)])
    for call in (partial(fit, y=y), partial(fit_mixture, axis=0)):
        with pytest.raises(ValueError, match=r"a chunk of weights.* is -1\.0 and must not be neg"):
            call(lazy[0], weights=lazy[1])
        for samples, frequencies in ((x, weights), lazy):
            is_nan = np.isnan(call(samples, weights=frequencies, invalid="nan").threshold)
            assert is_nan.tolist() == [len(shape) < 2 or column == 7 for column in range(9)]


def test_one_weight_for_all_samples():
    x, y = two_classes((200,))
    lazy = da.from_array(x, ((120, 0, 79, 1),))
    assert_same_fit(fit(lazy, y, weights=2), fit(x, y, weights=2))
    assert_same_fit(fit_mixture(lazy, weights=2), fit_mixture(x, weights=2))


def test_a_filter_that_leaves_one_column():
    x, y = two_classes((200, 3))
    lazy = da.from_array(x, (50, 1))[:, da.arange(3, chunks=1) == 1]
    assert_same_fit(fit(lazy, y), fit(x[:, 1:2], y))
    for axis in (0, None):
        assert_same_fit(fit_mixture(lazy, axis=axis), fit_mixture(x[:, 1:2], axis=axis))


def arriving_unaligned(message):
    """As from another process, whose arrays are views of the bytes that it sent."""
    buffers = []
    pickled = pytest.importorskip("cloudpickle").dumps(message, 5, buffers.append)
    return pickle.loads(pickled, buffers=[memoryview(b"." + bytes(b.raw()))[1:] for b in buffers])


def test_arrays_may_arrive_unaligned():
    assert not arriving_unaligned(np.zeros(3)).flags.aligned
    sent = []

    class Workers(Executor):
        def submit(self, function, *arguments):
            sent.append(future := Future())
            future.set_result(arriving_unaligned(function(*arriving_unaligned(arguments))))
            return future

    x, y = two_classes((70_000, 2))
    lazy, limits = da.from_array(x, (40_000, 2)), ([-1, -2], 9)
    with dask.config.set(scheduler=Workers()):
        cuts = threshold_minimum_error(lazy, axis=0)
        for n in (300, None):  # in one chunk, and in two
            for call in (partial(fit, y=y[:n]), partial(fit_mixture, axis=0)):
                assert_same_fit(*(call(a[:n], limits=limits) for a in (lazy, x)))
        model = fit(x[:300], y[:300], transform="asinh")
        assert_array_equal(model.classify(lazy).compute(), model.classify(x))
        assert_array_equal(model.posterior(lazy).compute(), model.posterior(x))
        assert_array_equal(model.evaluate(lazy, y).counts, model.evaluate(x, y).counts)
    assert sent
    assert_array_equal(cuts, threshold_minimum_error(x, axis=0))


def test_the_step_between_samples_is_not_that_between_chunks():
    x = np.repeat([0.0, 1, 5, 8], [50_000, 100, 50_000, 100])
    # Both sigmas are under the least step, which is 1, so Ashman's D is the distance of the means.
    expected = x[x > 3].mean() - x[x < 3].mean()
    for samples in (x, da.from_array(x, 50_000)):
        assert fit(samples, x > 3).separation == pytest.approx(expected, 1e-10)


def test_small_weights_of_rounded_samples_are_counts_in_any_chunks():
    x, y = two_classes((80_000,))
    x, weights = x.round(2), np.full(len(x), 0.01)
    lazy = da.from_array(x, 20_000)
    of_classes = [len(c) * (np.log(len(c) / len(x) / c.std()) - 0.5) for c in (x[y], x[~y])]
    log_likelihood = 0.01 * (sum(of_classes) - len(x) * np.log(2 * np.pi) / 2)
    for samples in (x, lazy):
        bic = fit(samples, y, weights=weights, weights_are="counts").bic
        assert bic == pytest.approx(5 * np.log(800) - 2 * log_likelihood, 1e-9)
    mixture = fit_mixture(lazy, weights=weights, weights_are="counts")
    assert mixture.bic == pytest.approx(5 * np.log(800) - 2 * mixture.log_likelihood)


def test_fit_with_an_instrument():
    t, y = two_classes((3000, 3))
    x, options = np.exp(t).round(1), {"transform": "log", "limits": ([0.5, 1, 0.1], 900)}
    lazy = da.from_array(x, (700, 2))
    assert_same_fit(fit(lazy, y, **options), fit(x, y, **options))
    with pytest.raises(ValueError, match="column 0 of x: the sample 0 is outside"):
        fit(lazy, y, transform="log")
    options |= {"weights": np.arange(3000) / 7, "weights_are": "survey"}
    assert_same_fit(fit(lazy, y, **options), fit(x, y, **options))
    assert_same_fit(*(fit_mixture(a, axis=0, **options) for a in (lazy, x)))


def test_a_first_chunk_that_is_all_masked():
    x, y = two_classes((600,))
    lazy = da.ma.masked_array(da.from_array(x, 200), np.arange(600) < 200)
    assert_same_fit(fit(lazy, y), fit(x[200:], y[200:]))


def test_coarse_groups_in_several_tasks(monkeypatch):
    monkeypatch.setattr("cgbthresh._batches.dask._SHUFFLED_ELEMENTS", 700)
    x, y = two_classes((3000,))
    by = np.arange(len(x)) // 7 % 10
    x = np.where(by % 3, x, x.round())
    assert_same_fit(fit(da.from_array(x, 1000), y, by=by), fit(x, y, by=by))
