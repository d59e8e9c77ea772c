"""The ROC curve, the grey zone and `evaluate`, against SciPy, scikit-learn and simulation."""

import re

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from cgbthresh import Classes, _backend, fit, fit_mixture

stats = pytest.importorskip("scipy.stats")

ILL_FIRST = Classes([3, 0], [2, 1], [1, 4], labels=["ill", "well"])


def draw(model, shape, seed=0):
    rng = np.random.default_rng(seed)
    y = rng.choice(len(model.prior), shape, p=model.prior)
    return rng.normal(model.mu[y], model.sigma[y]), y


def named_batch():
    """A table with three unlike columns, its labels, and their fit."""
    x, y = draw(ILL_FIRST, 200)
    table = pytest.importorskip("pandas").DataFrame({"a": x, "b": 50 - x, "c": x**2})
    return table, y, fit(table, y)


@pytest.mark.usefixtures("backend")
def test_auc():
    x, y = draw(ILL_FIRST, 40_000)
    by_rank = stats.mannwhitneyu(x[y == 0], x[y == 1]).statistic / np.bincount(y).prod()
    assert ILL_FIRST.auc == pytest.approx(by_rank, abs=0.005)
    batch = Classes([[0, 3], [-1e308, 1e308], [0, np.nan]], [[1, 2], [1e308, 1e308], [1, 1]])
    assert_allclose(batch.auc, stats.norm.cdf([3 / 5**0.5, 2**0.5, np.nan]))


def test_threshold_at():
    ill, well = stats.norm(3, 2), stats.norm(0, 1)
    assert ILL_FIRST.threshold_at(specificity=0.95, positive="ill") == pytest.approx(well.ppf(0.95))
    assert_allclose(
        ILL_FIRST.threshold_at(sensitivity=[0.9, np.nan], positive="ill"), [ill.isf(0.9), np.nan]
    )
    assert ILL_FIRST.threshold_at(specificity=0.9, positive="well") == pytest.approx(ill.isf(0.9))
    assert ILL_FIRST.threshold_at(sensitivity=0.9, positive="well") == pytest.approx(well.ppf(0.9))
    logs = Classes([0, 3], 0.5, transform="log")
    assert logs.threshold_at(specificity=0.99) == pytest.approx(stats.lognorm(0.5).ppf(0.99))


def test_rates_go_by_name():
    model = named_batch()[2].classes
    wanted = pytest.importorskip("pandas").Series({"c": 0.7, "a": 0.9, "b": 0.8})
    cuts = model.threshold_at(sensitivity=wanted, positive=0)
    assert_allclose(model.confusion(at=cuts)[:, 0, 0], [0.9, 0.8, 0.7])


@pytest.mark.parametrize("count", [2, 3])
def test_grey_zone(count):
    mu = [[4, 0], [1, 4], [0, 6]][:count]
    model = Classes(mu, [1, 0.7], [3, 1], cost=[1, 9], transform="log")
    lower, upper = model.grey_zone(0.8)
    assert (lower < upper).all()
    assert_allclose(model.posterior([lower, upper]).max(axis=-1), 0.8)
    assert (model.posterior(np.linspace(lower, upper)[1:-1]) < 0.8).all()


def test_a_class_that_is_never_certain_leaves_the_zone_open():
    lower, upper = Classes([0, 1], [2, 1]).grey_zone()
    assert (np.isfinite(lower), upper) == (True, np.inf)
    assert Classes([0, 0], 1).grey_zone() == (-np.inf, np.inf)
    assert np.isnan(Classes([0, 1], 1, cost=[1, np.nan]).grey_zone()).all()


@pytest.mark.usefixtures("backend")
@pytest.mark.parametrize("at", [None, [1, 4]])
def test_evaluate_counts_as_scikit_learn_does(at):
    metrics = pytest.importorskip("sklearn.metrics")
    model = Classes([0, 5, 2], [1, 1, 2], labels=["c", "a", "b"])
    x, codes = draw(model, 300)
    y, decided = model.labels[codes].astype(object), model.labels[model.classify(x, at=at)]
    counts = metrics.confusion_matrix(y[2:], decided[2:], labels=model.labels)
    x[0], y[1] = np.nan, None
    found = model.evaluate(x, y, at=at, level=0.9)
    assert_array_equal(found.counts, counts)
    assert_array_equal(found.expected, model.confusion(at=at))
    for i, j in np.ndindex(3, 3):
        test = stats.binomtest(counts[i, j], counts[i].sum())
        wanted = test.statistic, *test.proportion_ci(0.9, "wilson")
        assert_allclose([each[i, j] for each in found[1:4]], wanted, atol=1e-15)


def test_evaluate_without_samples():
    found = ILL_FIRST.evaluate([0.1], ["well"])
    assert_array_equal([each[0] for each in found[:4]], [[0, 0], [np.nan] * 2, [0, 0], [1, 1]])
    assert found.agrees
    assert not ILL_FIRST.evaluate([], []).agrees
    assert not Classes([0, np.nan], 1).evaluate([0, 1], [0, 1]).agrees


@pytest.mark.parametrize("library", ["pandas", "polars", "pyarrow", "xarray", "dask.dataframe"])
def test_evaluate_goes_by_name(library):
    module, (table, y, model) = pytest.importorskip(library), named_batch()
    wanted = [model[name].evaluate(table[name].to_numpy(), y).counts for name in table]
    convert = {
        "pandas": lambda frame: frame,
        "polars": lambda frame: module.DataFrame(frame.to_dict("list")),
        "pyarrow": lambda frame: module.table(frame.to_dict("list")),
        "xarray": lambda frame: frame.to_xarray(),
        "dask.dataframe": lambda frame: module.from_pandas(frame, npartitions=3),
    }[library]
    x = convert(table[["c", "a", "b"]])
    assert_array_equal(model.evaluate(x, y).counts, wanted)
    assert_array_equal(model["b"].evaluate(x, y).counts, wanted[1])
    if library != "dask.dataframe":
        each = convert(table.assign(a=y, b=y, c=1 - y)[["b", "c", "a"]])
        assert_array_equal(model.evaluate(x, each).counts, [*wanted[:2], wanted[2][::-1]])


def test_evaluate_pairs_rows_by_label_and_takes_any_axes():
    table, y, model = named_batch()
    wanted, shuffled = (
        model.evaluate(table.assign(note="text"), y).counts,
        table.assign(y=y).y[::-1],
    )
    assert_array_equal(model.evaluate(table, shuffled).counts, wanted)
    cube = table.to_numpy().reshape(20, 10, 3).swapaxes(1, 2)
    assert_array_equal(model.evaluate(cube, y, axis=(0, 2)).counts, wanted)
    assert_array_equal(
        model["a"].evaluate(cube[:, 0], y.reshape(20, 10), axis=None).counts, wanted[0]
    )
    cuts = model["a"].evaluate(table.a, y, at=[0, 1, 2])
    assert_array_equal(cuts.counts[2], model["a"].evaluate(table.a, y, at=2).counts)
    da = pytest.importorskip("dask.array")
    lazy = model.evaluate(da.from_array(table.to_numpy().T, (2, 70)), da.from_array(y, 30), axis=1)
    assert_array_equal(lazy.counts, wanted)


def test_the_bound_behind_agrees_holds_and_is_tight():
    for size, p in [(1, 0.3), (10, 1e-9), (40, 0.5), (1000, 0.001), (10**5, 0.02), (50, 0.99)]:
        k, law = np.arange(size + 1), stats.binom(size, p)
        exact = np.minimum(law.cdf(k), law.sf(k - 1))
        bound, normal = _backend.active.tail_bound(k, np.array(size), np.array(p)), exact > 1e-250
        assert (bound >= exact * (1 - 1e-9))[normal].all()
        assert (bound < 1.25 * exact)[normal & (exact < 0.0125)].all()
    assert _backend.active.tail_bound(np.array([0, 1]), np.array(5), np.array(0.0)).tolist() == [
        1,
        0,
    ]


@pytest.mark.parametrize(
    ("mu", "n"), [([0, 1], 30), ([0, 2], 2000), ([0, 7], 500), ([0, 2, 5], 300)]
)
def test_samples_of_the_model_agree_with_it(mu, n):
    model = Classes(mu, 1)
    assert model.evaluate(*draw(model, (n, 1000))).agrees.mean() >= 0.94


def test_readout_that_decays_does_not_agree():
    x, y = draw(Classes([0, 5], 1), (4000, 20))
    x[(y == 1) & (np.random.default_rng(1).random(x.shape) < 0.05)] -= 5
    assert not fit(x, y).evaluate(x, y).agrees.any()


def test_the_figures_of_a_fit_of_counts_are_those_of_counts():
    t, y = draw(Classes([0.7, 2.2], 0.4), 100_000)
    x = np.exp(t).round()
    model = fit_mixture(x, transform="log")
    for at in (None, 3, 3.9):
        found = model.evaluate(x, y, at=at)
        assert_allclose(found.expected, found.observed, atol=0.003)
    for rate, row in (("specificity", 0), ("sensitivity", 1)):
        cut = model.threshold_at(**{rate: 0.97})
        assert model.confusion(at=cut + 2 * row - 1)[row, row] < 0.97
        assert model.confusion(at=cut)[row, row] >= 0.97


def test_a_zero_goes_below_though_the_fit_saw_no_zeros():
    x = np.exp(draw(Classes([3, 6], [0.3, 1]), 2000)[0]).round()
    assert x.min() > 0
    assert fit_mixture(x, transform="log").classify(0) == 0


def test_the_prior_interval_of_labelled_samples_is_wilsons():
    x, y = draw(Classes([0, 1, 2], 1, [1, 3, 9]), 100)
    model = fit(x, y)
    wanted = [stats.binomtest(k, 100).proportion_ci(0.8, "wilson") for k in np.bincount(y)]
    assert_allclose(np.transpose(model.prior_interval(0.8)), wanted)
    assert_allclose(model.replace(prior=[1, 1, 2]).prior_interval(), [[0.25, 0.25, 0.5]] * 2)


@pytest.mark.parametrize(
    ("mu", "share", "options"),
    [(3.5, 0.3, {}), (6, 0.02, {"equal_sigma": True}), (4, 0.3, {"limits": (-0.5, None)})],
)
def test_prior_intervals_cover(mu, share, options):
    x, _ = draw(Classes([0, mu], 1, [1 - share, share]), (1000, 600))
    lower, upper = fit_mixture(x, axis=0, **options).prior_interval()
    assert 0.925 < np.mean((lower[:, 1] < share) & (share < upper[:, 1])) < 0.98


def test_prior_intervals_that_are_unknown():
    x, _ = draw(ILL_FIRST, 500)
    assert np.isnan(fit_mixture([x, 0 * x], axis=1, invalid="nan").prior_interval())[:, 1].all()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda m: Classes([0, 1, 2], 1).auc, "there are 3 classes, not two, which auc needs"),
        (lambda m: m.threshold_at(), "either specificity or sensitivity"),
        (lambda m: m.threshold_at(specificity=[0.5, 95]), "specificity[1] is 95.0 and must be"),
        (lambda m: m.threshold_at(sensitivity=0.9, positive="sick"), "are ['ill', 'well']"),
        (lambda m: m.grey_zone(0.1), "certainty is 0.1 and must be at least 0.5"),
        (lambda m: m.evaluate([1, 2], ["ill", "sick"]), "y has the label 'sick'"),
        (lambda m: m.evaluate([1, 2], ["ill"]), "y has 1 samples, but x, of shape (2,), has 2"),
        (lambda m: m.evaluate([1], ["ill"], level=95), "level is 95"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(ValueError, match=re.escape(message)):
        call(ILL_FIRST)


@pytest.mark.parametrize("n_classes", [2, 3, 40])
def test_the_error_in_a_table_is_that_of_the_confusion(n_classes):
    pytest.importorskip("pandas")
    rng, y = np.random.default_rng(0), np.arange(400) % n_classes
    mu, sigma = rng.normal(0, 5, (6, n_classes)), rng.lognormal(0, 1.5, (6, n_classes))
    model = fit(rng.normal(mu[:, y], sigma[:, y]), y, axis=1)
    missed = (model.confusion() * (1 - np.eye(n_classes))).sum(axis=-1)
    assert_allclose(model.to_frame().error, (model.prior * missed).sum(axis=-1), rtol=1e-10)
