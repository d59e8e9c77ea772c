"""Every public entry point, crossed with every kind of container."""

import warnings
from decimal import Decimal

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import cgbthresh
from cgbthresh import Classes, fit, fit_mixture, threshold_minimum_error

pd, pl, pa, xr, dask, da, dd = map(
    pytest.importorskip,
    ["pandas", "polars", "pyarrow", "xarray", "dask", "dask.array", "dask.dataframe"],
)

RNG = np.random.default_rng(0)
Y = RNG.random(400) < 0.4
X = RNG.normal(100 + 60 * Y, 10).round().astype(np.int16)
GONE = RNG.random(400) < 0.1
MASKED = np.ma.array(np.where(GONE, 9999, X).astype(np.int16), mask=GONE)  # 9999 must never be read
NULLED = [None if gone else int(value) for value, gone in zip(X, GONE, strict=True)]
HOLED = np.where(GONE, np.nan, X)
MODEL = Classes([100, 160], 10)


@pytest.fixture(autouse=True)
def _on_this_thread():
    with dask.config.set(scheduler="synchronous"):
        yield


def never(*args, **options):
    pytest.fail("a lazy array was computed")


class Wrapper:
    def __init__(self, array):
        self.array = array

    def __array__(self, dtype=None, copy=None):
        return self.array


def astropy_masked():
    masked = pytest.importorskip("astropy.utils.masked")
    return masked.Masked(MASKED.data, mask=GONE)


# Each holds the same integers, with the same ones missing.
COLUMNS = {
    "masked": lambda: MASKED,
    "__array__": lambda: Wrapper(MASKED),
    "astropy": astropy_masked,
    "pandas": lambda: pd.Series(NULLED, dtype="Int16"),
    "pandas on arrow": lambda: pd.Series(NULLED, dtype="int16[pyarrow]"),
    "pandas array": lambda: pd.array(NULLED, "Int64"),
    "categorical": lambda: pd.Series(NULLED, dtype="Int64").astype("category"),
    "polars": lambda: pl.Series(NULLED, dtype=pl.Int16),
    "arrow": lambda: pa.chunked_array([NULLED[:7], NULLED[7:]], pa.int16()),
    "dask": lambda: da.from_array(MASKED, 150),
}
TABLES = {
    "list, masked last": lambda: [[np.int16(0) if v is None else v for v in NULLED], MASKED],
    "nested lists": lambda: [[X], [MASKED]],
    "list of series": lambda: [X, pl.Series(NULLED)],
    "polars array": lambda: pl.Series([X.tolist(), NULLED], dtype=pl.Array(pl.Int16, 400)),
}


def expected_histogram_cut(values):
    return threshold_minimum_error(values[~np.isnan(values)].astype(int))


# Each gives numbers from a column; the reference is the same call on floats with NaN.
ENTRY_POINTS = {
    "threshold": lambda x: cgbthresh.threshold(x, 1, 300, 2),
    "boundaries": lambda x: cgbthresh.boundaries(0, x, 300, 2).upper,
    "log_odds": lambda x: cgbthresh.log_odds(x, 100, 10, 160, 10),
    "posterior": lambda x: cgbthresh.posterior(x, 100, 10, 160, 10),
    "error_rates": lambda x: cgbthresh.error_rates(100, 10, 160, 10, at=x).total,
    "overlap": lambda x: cgbthresh.overlap(x, 10, 130, 10),
    "Classes": lambda x: Classes({"a": x, "b": 300}, 1).threshold,
    "replace": lambda x: MODEL.replace(prior={0: x, 1: 100}).threshold,
    "classify": MODEL.classify,
    "classify at": lambda x: MODEL.classify(130, at=x),
    "Classes.posterior": MODEL.posterior,
    "confusion": lambda x: MODEL.confusion(at=x),
    "fit": lambda x: fit(x, Y).mu,
    "fit's weights": lambda x: fit(X, Y, weights=x).mu,
    "fit's labels": lambda x: fit(np.arange(400) ** 0.5, x, equal_sigma=True).n,
    "fit_mixture": lambda x: fit_mixture(x).mu,
    "fit_mixture's weights": lambda x: fit_mixture(X, weights=x).mu,
    "histogram": lambda x: threshold_minimum_error(hist=(x, np.arange(400))),
}


@pytest.mark.parametrize("container", COLUMNS)
@pytest.mark.parametrize("name", ENTRY_POINTS)
def test_what_is_missing_is_missing_everywhere(name, container):
    found, expected = (
        np.asarray(ENTRY_POINTS[name](COLUMNS[container]())),
        ENTRY_POINTS[name](HOLED),
    )
    assert found.dtype == np.asarray(expected).dtype
    assert_allclose(found, expected, rtol=1e-9)


@pytest.mark.parametrize("container", TABLES)
@pytest.mark.parametrize(
    "call",
    [
        ENTRY_POINTS["threshold"],
        ENTRY_POINTS["Classes"],
        MODEL.classify,
        MODEL.posterior,
        lambda x: fit(x, Y, axis=-1).mu,
        lambda x: fit_mixture(x, axis=-1).mu,
    ],
)
def test_a_mask_counts_wherever_it_is_in_a_table(call, container):
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # of the other row
        found = np.asarray(call(TABLES[container]()))[-1]
    assert found.dtype == call(HOLED).dtype
    assert_allclose(found.reshape(call(HOLED).shape), call(HOLED), rtol=1e-9)


@pytest.mark.parametrize("container", COLUMNS)
def test_integers_get_a_bin_each_in_any_container(container):
    assert threshold_minimum_error(COLUMNS[container]()) == expected_histogram_cut(HOLED)


def test_integers_get_a_bin_each_in_any_table():
    frame = pd.DataFrame({"a": COLUMNS["pandas"](), "b": X})
    expected = [expected_histogram_cut(HOLED), threshold_minimum_error(X)]
    for table in (frame, pl.from_pandas(frame), pa.table(frame), dd.from_pandas(frame, 3)):
        assert_array_equal(threshold_minimum_error(table, axis=0), expected)
    assert_array_equal(threshold_minimum_error(TABLES["polars array"](), axis=1), expected[::-1])
    rows = pl.Series([[1, None], None, [3, 4]], dtype=pl.Array(pl.Int8, 2))
    assert_array_equal(cgbthresh.threshold(rows, 1, 5, 1), [[3, np.nan], [np.nan] * 2, [4, 4.5]])


@pytest.mark.parametrize("container", COLUMNS)
def test_plots_leave_out_what_is_missing(container):
    figure = pytest.importorskip("matplotlib.figure").Figure()
    drawn = [MODEL.plot(x, figure.subplots()).patches[0] for x in (COLUMNS[container](), HOLED)]
    assert_array_equal(*(patch.get_data().values for patch in drawn))


FRAME = pd.DataFrame({"a": X, "b": 2.0 * X})
CUBE = xr.DataArray(FRAME.to_numpy(), {"band": ["a", "b"]}, ["time", "band"])
PLAIN = fit(FRAME.to_numpy(), Y)
MU, SIGMA, PRIOR = (pd.DataFrame(a, ["a", "b"]) for a in (PLAIN.mu, PLAIN.sigma, PLAIN.prior))


def from_sklearn():
    bayes = pytest.importorskip("sklearn.naive_bayes").GaussianNB(var_smoothing=0)
    return Classes.from_sklearn(bayes.fit(FRAME, Y))


def as_data_array(table):
    return xr.DataArray(table, dims=["band", "class"])


NAMED_MODELS = {
    "pandas": lambda: fit(FRAME, Y),
    "polars": lambda: fit(pl.from_pandas(FRAME), Y),
    "dask": lambda: fit(dd.from_pandas(FRAME, 2), Y),
    "rows": lambda: fit(FRAME.T, Y, axis=1),
    "data array": lambda: fit(CUBE.T, Y, axis="time"),
    "from_sklearn": from_sklearn,
    "tables": lambda: Classes(MU, SIGMA[::-1], PRIOR),
    "series": lambda: Classes({0: MU[0], 1: MU[1][::-1]}, SIGMA.to_numpy(), PLAIN.prior),
    "data arrays": lambda: Classes(as_data_array(MU), as_data_array(SIGMA[::-1]).T, PLAIN.prior),
}
SWAPPED = {
    "pandas": lambda: FRAME.assign(note="text")[["b", "note", "a"]],
    "polars": lambda: pl.from_pandas(FRAME[["b", "a"]]),
    "arrow": lambda: pa.table(FRAME[["b", "a"]]),
    "dask": lambda: dd.from_pandas(FRAME[["b", "a"]], 2),
    "data array": lambda: CUBE[:, ::-1],
    "lazy data array": lambda: CUBE[:, ::-1].chunk(150),
}


@pytest.mark.parametrize("samples", SWAPPED)
@pytest.mark.parametrize("source", NAMED_MODELS)
def test_samples_meet_a_model_by_name(source, samples):
    model, x = NAMED_MODELS[source](), SWAPPED[samples]()
    assert_array_equal(model.classify(x), PLAIN.classify(FRAME.to_numpy()))
    assert_allclose(np.asarray(model.posterior(x)), PLAIN.posterior(FRAME.to_numpy()), atol=1e-12)
    assert_array_equal(model[["b"]].classify(x), PLAIN[1:].classify(FRAME[["b"]].to_numpy()))


@pytest.mark.parametrize("source", NAMED_MODELS)
def test_all_else_meets_a_model_by_name(source):
    model = NAMED_MODELS[source]()
    assert ("a" in model, "c" in model, [] in model) == (True, False, False)
    assert_allclose(model["b"].mu, PLAIN.mu[1])
    share = pd.DataFrame([[1, 3], [1, 1]], ["b", "a"], model.labels)
    cuts = pd.Series({"b": 250, "a": 120})
    for wrap in (lambda value: value, lambda value: xr.DataArray(value).rename(dim_0="band")):
        assert_allclose(model.replace(prior=wrap(share)).prior, [[0.5, 0.5], [0.25, 0.75]])
        assert_allclose(model.confusion(at=wrap(cuts)), PLAIN.confusion(at=[120, 250]))
        assert_allclose(model[wrap(cuts > 200)].mu, PLAIN.mu[1:])
    assert_array_equal(model.classify(cuts), PLAIN.classify([120, 250]))
    assert_array_equal(model.classify(FRAME.T[::-1], axis=1), PLAIN.classify(FRAME.to_numpy()).T)
    with pytest.raises(ValueError, match="lacks the column 'b'"):
        model.classify(FRAME.rename(columns={"b": "c"}))
    figure = pytest.importorskip("matplotlib.figure").Figure()
    drawn = [model["b"].plot(x, figure.subplots()).patches[0] for x in (FRAME, 2.0 * X)]
    assert_array_equal(*(patch.get_data().values for patch in drawn))


def test_only_lists_and_arrays_go_by_position():
    model = Classes(MU, SIGMA, PRIOR)
    for x in pd.DataFrame(FRAME.to_numpy()), FRAME.add_prefix("new "):
        with pytest.raises(ValueError, match="x lacks the column 'a'"):
            model.classify(x)
    with pytest.raises(ValueError, match="sigma lacks the label 'a'"):
        Classes(as_data_array(MU), pd.DataFrame(PLAIN.sigma))
    with pytest.raises(ValueError, match="at lacks the label 'a'"):
        model.confusion(at=pd.Series([120, 250]))
    assert_array_equal(Classes(pd.DataFrame([[100, 160]]), 10).classify(FRAME.a), X > 130)
    assert type(model.classify(FRAME)) is np.ndarray


def test_several_dimensions_meet_by_name():
    values = X[:, None, None] * np.array([[1.0, 2], [3, 4]])
    cube = xr.DataArray(values, {"lat": [5, 6], "lon": [7, 8]}, ["time", "lat", "lon"])
    model, plain = fit(cube, xr.DataArray(Y, dims="time"), axis="time"), fit(values, Y)
    turned = cube.transpose("time", "lon", "lat")[:, ::-1]
    assert_array_equal(model.classify(turned), plain.classify(values))
    assert_array_equal(model[6].classify(cube[:, 1, ::-1].T), plain[1].classify(values[:, 1]).T)
    cuts = 130 * cube[0] / X[0]
    assert_allclose(model.confusion(at=cuts.T[::-1]), plain.confusion(at=cuts.values))
    assert model.to_frame().loc[(6, 7), "threshold"] == plain.threshold[1, 0]
    with pytest.raises(ValueError, match=r"the model's l.. must meet that axis of x"):
        model.classify(cube[:, :, 0], axis="time")
    with pytest.raises(ValueError, match="axis is 'day', but the dimensions are"):
        fit(cube, Y, axis="day")


def test_classes_meet_by_label():
    mu = xr.DataArray([0, 3], {"class": ["well", "ill"]})
    for sigma in ((1 + mu)[::-1], pl.DataFrame({"ill": [4], "well": [1]})):
        assert_array_equal(Classes(mu, sigma).sigma.ravel(), [1, 4])


def test_datasets_are_tables():
    dataset = CUBE.to_dataset("band")
    for x in (dataset, dataset.chunk(150)):
        model = fit(x, Y)
        assert_allclose(model["b"].mu, PLAIN.mu[1])
        assert_array_equal(model.classify(x[["b", "a"]]), PLAIN.classify(FRAME.to_numpy()))
    assert_allclose(fit_mixture(dataset, axis="time").mu, fit_mixture(FRAME, axis="index").mu)


@pytest.mark.parametrize("swap", [False, True])
def test_a_dataset_meets_any_dimension_but_two_dimensions_need_one_name(swap):
    source, x = (CUBE.to_dataset("band"), CUBE)[:: 1 if swap else -1]
    with pytest.raises(ValueError, match="the model's band must meet that axis of x"):
        fit(CUBE, Y).classify(CUBE.rename(band="channel"))
    backwards = x[["b", "a"]] if isinstance(x, xr.Dataset) else x[:, ::-1]
    assert_array_equal(fit(source, Y).classify(backwards), PLAIN.classify(FRAME.to_numpy()))


def test_one_column_of_labels_or_weights_goes_with_any():
    y = pd.DataFrame({"y": Y})[::-1]
    assert_allclose(fit(FRAME[["a"]], y).mu, PLAIN.mu[:1])
    assert_allclose(fit(FRAME, y, weights=pd.DataFrame({"w": np.ones(400)})).mu, PLAIN.mu)
    words = pl.DataFrame({"y": np.where(Y, "b", "a")})
    assert_allclose(fit(pl.from_pandas(FRAME), words).mu, PLAIN.mu)


@pytest.mark.parametrize("make", [pd.DataFrame, pl.from_pandas, pa.table, xr.Dataset])
@pytest.mark.parametrize(
    "call", [lambda *x, **axis: fit_mixture(*x, **axis).threshold, threshold_minimum_error]
)
def test_each_column_of_a_table_is_a_problem(call, make):
    frame = FRAME.assign(b=X + 0.5)
    assert_allclose(call(make(frame)), [call(1.0 * X), call(X + 0.5)])
    assert call(make(frame), axis=(0, 1)) == call(frame.to_numpy())


@pytest.mark.parametrize("n_classes", [2, 3])
def test_a_model_is_applied_lazily(n_classes):
    model = Classes(np.arange(4 * n_classes).reshape(4, -1) * 20 + 60, 10)
    x = np.ma.stack([MASKED] * 4).astype(np.float32)
    calls = [
        model.classify,
        model.posterior,
        lambda *x, axis: model.classify(*x, at=model.thresholds, axis=axis),
    ]
    with dask.config.set(scheduler=never):
        lazy = [call(da.from_array(x, (3, 150)), axis=1) for call in calls]
        huge = model[0].posterior(da.full((10**5, 10**5), 70.0, chunks=5000))
        model[0].classify(dd.from_pandas(FRAME, 2).a)
    for result, call in zip(lazy, calls, strict=True):
        assert (result.shape, result.dtype) == (call(x, axis=1).shape, call(x, axis=1).dtype)
        assert_array_equal(result.compute(), call(x, axis=1))
    assert huge.shape == (10**5, 10**5, n_classes)


def test_an_error_beside_lazy_data_computes_nothing():
    lazy = xr.DataArray(da.zeros(10, chunks=2), dims="x")
    with dask.config.set(scheduler=never):
        for sigma, message in (
            (-1, "sigma1 is -1"),
            (xr.DataArray([1, 0], dims="y"), r"\[1\] is 0"),
        ):
            with pytest.raises(ValueError, match=message):
                cgbthresh.posterior(lazy, 0, sigma, 3, 1)


@pytest.mark.parametrize("name", ENTRY_POINTS)
@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: set(X.tolist()) | set(range(10**4)), "not a set"),
        (lambda: iter(X), "must be an array or a list"),
        (lambda: FRAME.groupby(Y).a, "is a SeriesGroupBy"),
        (lambda: [0.0, 1 * pytest.importorskip("unyt").m] * 200, r"has units \(m\)"),
        (lambda: [[0.0], [1 * pytest.importorskip("astropy.units").m]] * 200, r"has units \(m\)"),
    ],
)
def test_what_is_no_array_of_numbers_gets_one_short_line(name, make, message):
    with pytest.raises(TypeError, match=message) as caught:
        ENTRY_POINTS[name](make())
    assert len(str(caught.value)) < 160


@pytest.mark.parametrize("make", [lambda: MASKED.astype(float), lambda: astropy_masked() * 1.0])
def test_a_masked_out_shows_its_results(make):
    out = make().copy()
    assert cgbthresh.threshold(X, 1, 0, 1, out=out) is out
    assert not out.mask.any()
    assert_array_equal(np.asarray(out), X / 2)


def test_likely_mistakes_are_refused():
    for arguments in ({"prior": [[0.9], [0.1]]}, {"prior": [0.3]}, {"cost": [[1], [9]]}):
        for make in (lambda **given: Classes([0, 3], 1, **given), MODEL.replace):
            with pytest.raises(
                ValueError, match=r"its last axis needs a (prior|cost) for each class"
            ):
                make(**arguments)
    with pytest.raises(ValueError, match="reverse the pair"):
        threshold_minimum_error(hist=np.unique(X, return_counts=True))
    assert threshold_minimum_error(hist=np.unique(X, return_counts=True)[::-1]) > 100


def test_a_variable_meets_a_model_by_dimension():
    assert_array_equal(fit(CUBE, Y).classify(CUBE.variable), PLAIN.classify(FRAME.to_numpy()))


def test_labels_keep_their_type():
    days = pd.date_range("2020", periods=2)
    for labels in (list(days), list(days - days[0])):
        model = fit(X, [labels[int(y)] for y in Y])
        assert model.labels.tolist() == labels
        assert_allclose(model.mu, PLAIN.mu[0])
    for labels in (list(days.date), [Decimal("0.1"), Decimal("0.2")]):
        for make in (pl.Series, pa.array):
            found = fit(X, make([None] + [labels[int(y)] for y in Y[1:]])).labels
            assert list(map(repr, found)) == list(map(repr, labels))


def test_reductions_of_dask_tables_are_parameters():
    lazy = dd.from_pandas(FRAME.assign(y=Y), 2)
    model = Classes(lazy.groupby("y", sort=True).a.mean(), lazy.a.std())
    assert_allclose([model.mu, model.sigma], [PLAIN.mu[0], [X.std(ddof=1)] * 2])
    assert MODEL.classify(lazy.a.max()) == 1
    assert_array_equal(fit(FRAME, Y)["a"].classify(lazy.a), PLAIN[0].classify(X))


def test_one_model_takes_every_sample_of_a_series():
    days = pd.date_range("2020", periods=len(X))
    model = Classes(pd.DataFrame([[100, 160]], days[:1]), 10)
    for x in (pd.Series(X, days), xr.DataArray(X, {"time": days})):
        assert_array_equal(model.classify(x), X > 130)


def test_a_fit_of_columns_keeps_them_however_it_is_indexed():
    model, expected = fit(FRAME, Y), PLAIN.classify(FRAME.to_numpy())
    assert model[:, None].iloc[1].to_frame().index.tolist() == [(0, "b")]
    assert_allclose(model["b"][None][0].mu, PLAIN.mu[1])
    assert_array_equal(model[::-1].classify(dd.from_pandas(FRAME, 2)), expected[:, ::-1])
    assert model[:0].classify(FRAME).index.equals(FRAME.index)


def test_other_dimensions_add_to_the_batch():
    model, sweep = fit(CUBE, Y), CUBE[:3]
    assert_allclose(model.confusion(at=sweep[:, ::-1]), PLAIN.confusion(at=sweep.values))
    expected = PLAIN.replace(prior={False: sweep.values, True: 100}).prior
    for share in (sweep, sweep.T[::-1]):
        assert_allclose(model.replace(prior={False: share, True: 100}).prior, expected)


def test_tables_for_each_class_meet_by_both_axes():
    low = pd.DataFrame([[0.0, 1], [2, 3]], ["r", "s"], ["a", "b"])
    for wrap in (pd.DataFrame, xr.DataArray):
        model = Classes({0: wrap(low), 1: wrap(low.iloc[::-1, ::-1] + 10)}, 1)
        assert_allclose(model.threshold, low + 5)
        assert model.classify(wrap(low.iloc[::-1, ::-1] + 5.5)).all()


def test_tables_meet_each_other_beside_a_data_array():
    bare = xr.DataArray(PLAIN.mu, dims=["band", "class"])
    assert_allclose(Classes(bare, SIGMA, cost=SIGMA[::-1]).cost, PLAIN.sigma)


def test_nan_is_a_name():
    low = pd.Series([0, 2], [np.nan, 1.0])
    assert_array_equal(Classes({0: low, 1: low[::-1] + 2}, 1).threshold, [1, 3])


def test_classes_with_labels_cannot_be_numbered():
    for mu in (xr.DataArray([0, 3], {"class": [1, 2]}), pl.DataFrame({"well": 0, "ill": 3})):
        with pytest.raises(ValueError, match="prior has the unknown label"):
            Classes(mu, 1, {1: 1, 0: 3})
    assert_array_equal(Classes(pl.DataFrame({"mean": 5}), [1, 2]).mu, [[5, 5]])


def test_cuts_between_three_classes_go_by_name():
    xr = pytest.importorskip("xarray")
    bands = {"band": ["red", "blue"]}
    mu = xr.DataArray([[0, 4, 8], [0, 40, 80]], bands, ("band", "class"))
    cuts = xr.DataArray([[1.0, 6], [2, 70]], bands, ("band", "cut"))
    expected = cgbthresh.Classes(mu.values, 3).confusion(at=cuts.values)
    for at in (cuts, cuts.T, cuts[::-1].T):
        assert_allclose(cgbthresh.Classes(mu, 3).confusion(at=at), expected)
