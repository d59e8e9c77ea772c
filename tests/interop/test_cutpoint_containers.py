"""cutpoint against scikit-learn, and on each kind of container."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from cgbthresh import cutpoint

pytestmark = pytest.mark.usefixtures("backend")

RNG = np.random.default_rng(0)
Y, SITE = RNG.random(600) < 0.4, RNG.choice([*"abc"], 600)
X = (RNG.normal(np.outer(Y, [1, -2])) * (RNG.random((600, 2)) < 0.6)).round(1)
WEIGHTS = RNG.uniform(0.2, 3, 600)


def assert_same(found, wanted):
    for name in "threshold", "sensitivity", "specificity", "auc":
        assert_allclose(getattr(found, name), getattr(wanted, name), 1e-10)
        assert_allclose(found.interval(name), wanted.interval(name), 1e-10)
    assert_allclose(found.n, wanted.n)


@pytest.mark.parametrize("weights", [None, WEIGHTS])
def test_the_auc_and_the_best_cuts_are_scikit_learns(weights):
    metrics, x = pytest.importorskip("sklearn.metrics"), X[:, 0]
    given = {"weights": weights, "weights_are": None if weights is None else "counts"}
    found = cutpoint(x, Y, method="count", **given)
    assert found.auc == pytest.approx(metrics.roc_auc_score(Y, x, sample_weight=weights), 1e-13)
    false, true, cuts = metrics.roc_curve(Y, x, sample_weight=weights, drop_intermediate=False)
    best = (true - false).argmax()
    assert found.threshold == pytest.approx(cuts[best : best + 2].mean())
    assert_allclose([found.sensitivity, found.specificity], [true[best], 1 - false[best]])
    for criterion, score in ("f1", metrics.f1_score), ("mcc", metrics.matthews_corrcoef):
        called = cutpoint(x, Y, method="count", criterion=criterion, **given).classify(x)
        most = max(score(Y, x >= cut, sample_weight=weights) for cut in cuts[1:])
        assert score(Y, called, sample_weight=weights) == pytest.approx(most)


@pytest.mark.parametrize("library", ["pandas", "polars"])
def test_a_table_with_named_columns(library):
    columns = {"u": X[:, 0], "v": X[:, 1], "state": np.where(Y, "ill", "well"), "site": SITE}
    table = pytest.importorskip(library).DataFrame(columns)
    found = cutpoint(table, "state", positive="ill", by="site", cost={"v": 2, "u": 1})
    assert_same(found, cutpoint(X, Y, by=SITE, cost=[1, 2]))
    called = found.classify(table, by="site")
    assert_array_equal(called, found.classify(X, by=SITE))
    assert library != "pandas" or list(called.columns) == ["u", "v"]
    assert found.evaluate(table, "state", by="site").counts.sum() == X.size
    assert_allclose(found.prevalence(table, by="site"), found.prevalence(X, by=SITE))


def test_xarray_goes_by_dimension():
    xarray = pytest.importorskip("xarray")
    x = xarray.DataArray(X.T, {"marker": ["u", "v"]}, ["marker", "patient"])
    found = cutpoint(x, xarray.DataArray(Y, dims="patient"), axis="patient")
    assert_same(found["v"], cutpoint(X[:, 1], Y))


@pytest.mark.parametrize("by", [None, SITE])
@pytest.mark.parametrize("weights_are", [None, "counts", "survey"])
@pytest.mark.parametrize("aim", [{}, {"specificity": 0.9}], ids=str)
def test_sparse_and_lazy_samples_are_exact(aim, weights_are, by):
    sparse, da = map(pytest.importorskip, ("scipy.sparse", "dask.array"))
    options = {"weights": WEIGHTS if weights_are else None, "weights_are": weights_are, "by": by}
    wanted = cutpoint(X, Y, **aim, **options)
    assert_same(cutpoint(sparse.csr_array(X), Y, **aim, **options), wanted)
    lazy = da.from_array(X, (170, 1))
    assert_same(cutpoint(lazy, da.from_array(Y, 250), **aim, **options), wanted)
    assert_allclose(wanted.prevalence(lazy, by=by), wanted.prevalence(X, by=by))


@pytest.mark.slow
def test_a_long_lazy_problem_on_a_cluster(cluster, monkeypatch):
    dask, dd = map(pytest.importorskip, ("dask", "dask.dataframe"))
    monkeypatch.setattr("cgbthresh._batches.dask._SHUFFLED_ELEMENTS", 1000)
    y = np.arange(200_000) % 3 == 0
    table = pytest.importorskip("pandas").DataFrame({"x": RNG.normal(y), "y": y, "site": 0})
    lazy = dd.from_pandas(table, 7)
    with dask.config.set(scheduler=cluster):
        assert_same(cutpoint(lazy, "y", by="site"), cutpoint(table, "y", by="site"))
        assert_same(cutpoint(lazy.x, lazy.y), cutpoint(table.x, y))
