"""Groups from the columns of pandas, Polars, Arrow, xarray and Dask."""

import datetime
import pickle
from itertools import permutations

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from cgbthresh import Classes, find_threshold, fit, fit_mixture
from cgbthresh._inputs import factorize

pd, pl, pa, xr, da, dd = map(
    pytest.importorskip, ["pandas", "polars", "pyarrow", "xarray", "dask.array", "dask.dataframe"]
)


@pytest.fixture(scope="module")
def df():
    rng = np.random.default_rng(0)
    codes, ill = rng.integers(0, 3, 1200), rng.random(1200) < 0.4
    od, igg = rng.normal(6 * ill + 10, 1, (2, 1200)) * (1 + codes)
    day = pd.to_datetime("2024-03-01") + pd.to_timedelta(codes, "D")
    columns = {"od": od, "igg": igg + 50, "ill": ill, "number": codes + 1, "day": day}
    return pd.DataFrame(columns | {"plate": [f"plate {c + 1}" for c in codes]})


KEYS = {
    "strings": lambda df: df.plate,
    "shuffled": lambda df: df.plate.sample(frac=1, random_state=0),
    "categorical": lambda df: df.plate.astype(
        pd.CategoricalDtype(["x", *df.plate.dropna().unique()])
    ),
    "nullable": lambda df: df.number.astype("Int8"),
    "dates": lambda df: df.day,
    "zoned": lambda df: df.day.dt.tz_localize("UTC"),
    "periods": lambda df: df.day.dt.to_period("D"),
    "intervals": lambda df: pd.cut(df.number, 3),
    "index": lambda df: pd.Index(df.plate),
    "table": lambda df: df[["plate", "day"]],
    "levels": lambda df: pd.MultiIndex.from_frame(df[["plate", "number"]]),
    "polars": lambda df: pl.from_pandas(df.plate),
    "polars categorical": lambda df: pl.from_pandas(df.plate).cast(pl.Categorical),
    "polars dates": lambda df: pl.from_pandas(df.day).dt.date(),
    "polars table": lambda df: pl.from_pandas(df[["number", "plate"]]),
    "polars struct": lambda df: pl.from_pandas(df[["number", "plate"]]).to_struct(),
    "arrow": lambda df: pa.array(df.plate).dictionary_encode(),
    "arrow from polars": pytest.param(
        lambda df: pa.chunked_array(pl.from_pandas(df.plate).cast(pl.Categorical)),
        marks=pytest.mark.skipif(
            not hasattr(pl.Series, "__arrow_c_stream__"), reason="this Polars exports no stream"
        ),
    ),
    "arrow table": lambda df: pa.table({"plate": df.plate, "day": df.day}),
    "dask": lambda df: dd.from_pandas(df, 3).plate,
    "dask table": lambda df: dd.from_pandas(df, 3)[["day", "plate"]],
}


@pytest.mark.parametrize("key", KEYS.values(), ids=KEYS)
@pytest.mark.parametrize("gaps", [False, True])
def test_keys(df, key, gaps):
    kept = (df.index % 7 > 0) | (not gaps)
    by = key(df[["plate", "number", "day"]][kept].reindex(df.index))
    model, alone = (
        fit(df.od, df.ill, by=by),
        [fit(g.od, g.ill) for _, g in df[kept].groupby("plate")],
    )
    assert_allclose(model.mu, [each.mu for each in alone])
    expected = np.where(kept, df.od > model.threshold[df.number - 1], -1)
    assert_array_equal(model.classify(df.od, by=by, at=model.threshold), expected)
    assert len(model.to_frame().index.unique()) == 3


def test_dates_of_one_library_meet_those_of_another(df):
    model = fit(df.od, df.ill, by=df.day)
    expected = model.classify(df.od, by=df.day)
    days = pl.from_pandas(df.day).dt.date()
    for by in (days, days.to_list(), df.day.to_numpy("M8[ns]")):
        assert_array_equal(model.classify(df.od, by=by), expected)
        assert_array_equal(fit(df.od, df.ill, by=by).classify(df.od, by=df.day), expected)
    assert_array_equal(model[datetime.datetime(2024, 3, 2)].mu, model.mu[1])


def test_groups_of_columns(df):
    model = fit(df[["od", "igg"]], df.ill, by=[df.plate, df.number])
    own = df[df.plate == "plate 2"]
    assert_allclose(model["plate 2", 2]["igg"].mu, fit(own.igg, own.ill).mu)
    frame = model.to_frame()
    assert frame.index.names == ["plate", "number", None]
    assert frame.threshold["plate 2", 2, "igg"] == model.threshold[1, 1]
    assert model[:, "igg"].to_frame().equals(frame.iloc[1::2])
    assert (
        model[model.threshold > 60]
        .to_frame()
        .equals(frame[frame.threshold > 60].reset_index(drop=True))
    )
    classes = model.classify(df[::-1], by=[df.plate, df.number])
    assert list(classes) == ["od", "igg"]
    assert (classes.igg[own.index] == model.iloc[1, 1].classify(own.igg)).all()
    counts = model.evaluate(df[["igg", "od"]], df.ill[::-1], by=df[["plate", "number"]]).counts
    assert_array_equal(counts[1, 1], model.iloc[1, 1].evaluate(own.igg, own.ill).counts)
    with pytest.raises(ValueError, match="group 'plate 1' of column 'number' of x: it has no spr"):
        fit_mixture(df[["od", "number"]], axis=0, by=df.plate)
    with pytest.raises(KeyError, match="lacks the group"):
        model["plate 2", 1]


def test_values_for_groups_go_by_name(df):
    lows, own = pd.Series({3: 29, 1: 9, 2: 19}), df[df.number == 3]
    expected = fit(own.od, own.ill, limits=(29, None)).mu
    assert_allclose(fit(df.od, df.ill, by=df.number, limits=(lows, None)).mu[2], expected)
    table = df[["od", "igg"]].assign(other=df.od)
    assert_allclose(fit(table, df.ill, by=df.number, limits=(lows, None)).mu[2, 0], expected)
    of_columns = pd.Series({"other": 0, "igg": 0, "od": 29})
    model = fit(table, df.ill, by=df.number, limits=(of_columns, None), invalid="nan")
    assert_allclose(model.mu[2, 0], expected)
    for x in (df.od, table):
        with pytest.raises(ValueError, match=r"lacks the (group 3|column .od.)"):
            fit(x, df.ill, by=df.number, limits=(pd.Series([9, 19, 29]), None))


def test_find_threshold_labels_its_groups(df):
    threshold, separated, model = find_threshold(df.od, by=df.plate)
    assert (threshold.index.name, next(separated.items())) == ("plate", ("plate 1", True))
    assert_array_equal(model.classify(df.od, by=df.plate), df.od > df.plate.map(threshold))
    table = find_threshold(df[["od", "igg"]], by=df.plate).threshold
    assert_allclose(table.od, threshold)
    assert list(table.index) == list(threshold.index)


def test_parameters_in_a_table_are_groups():
    model = Classes(pd.DataFrame([[0, 2], [10, 12]], index=["q1", "q0"]), 1)
    assert model.classify([5, 5, 5], by=["q0", "q1", "q2"]).tolist() == [0, 1, -1]


def test_xarray(df):
    cube = xr.DataArray(
        df[["od", "igg"]].T,
        {"marker": ["od", "igg"], "row": df.index, "plate": ("row", df.plate.tolist())},
        ["marker", "row"],
    )
    model = fit_mixture(cube, axis="row", by=cube.plate[::-1])
    assert_allclose(model.mu, fit_mixture(df[["od", "igg"]], axis=0, by=df.plate).mu)
    assert model.to_frame().index.names == ["plate", "marker"]
    expected = model.classify(df[["od", "igg"]].to_numpy(), by=df.plate)
    assert_array_equal(model.classify(cube[::-1], by=cube.plate), expected.T)
    assert_allclose(fit_mixture(cube, by=cube.marker)["od"].mu, fit_mixture(df.od).mu)


@pytest.mark.parametrize("elements", [1 << 22, 900, 300], ids=["one task", "shuffled", "sketched"])
def test_dask(df, elements, monkeypatch):
    from cgbthresh._batches import dask as batches

    monkeypatch.setattr(batches, "_SHUFFLED_ELEMENTS", elements)
    monkeypatch.setattr(batches, "_SKETCHED_ELEMENTS", 1 if elements == 300 else 1 << 15)
    df = df.assign(plate=df.plate.where(df.index % 50 > 0), w=df.index % 3)
    lazy, both = dd.from_pandas(df, 5), ["od", "igg"]
    for call in (
        lambda t: fit(t[both], t.ill, by=t.plate, weights=t.w, transform="log", limits=(9, None)),
        lambda t: fit_mixture(t[both], axis=0, by=t.plate, weights=t.w),
        lambda t: find_threshold(t[both], by=df.plate).model,
    ):
        model, expected = call(lazy), call(df)
        pd.testing.assert_frame_equal(model.to_frame(), expected.to_frame(), rtol=1e-6)
    classes = model.classify(lazy, by=lazy.plate)
    assert isinstance(classes, da.Array)
    assert_array_equal(classes, model.classify(df, by=df.plate))
    assert_allclose(model.posterior(lazy, by=df.plate), model.posterior(df, by=df.plate))
    counts = (model.evaluate(t[both], t.ill, by=t.plate).counts for t in (lazy, df))
    assert_array_equal(*counts)
    with pytest.raises(ValueError, match="group 'plate 2' of x: it has no samples"):
        fit_mixture(lazy.od.where(lazy.number != 2), by=lazy.plate)


@pytest.mark.slow
def test_dask_on_a_cluster(df, cluster):
    image, regions = df[["od", "igg"]].to_numpy().reshape(30, 40, 2), df.number.to_numpy()
    expected = fit_mixture(image, axis=(0, 1), by=regions, limits=(9, None))
    with pytest.importorskip("dask").config.set(scheduler=cluster):
        lazy = da.from_array(image, (7, 25, 1)), da.from_array(regions.reshape(30, 40), 11)
        model = fit_mixture(lazy[0], axis=(0, 1), by=lazy[1], limits=(9, None))
        classes = model.classify(lazy[0], by=lazy[1]).compute()
    assert_allclose(model.mu, expected.mu)
    assert_array_equal(classes, expected.classify(image, axis=(0, 1), by=regions))


def test_keys_and_levels_go_by_their_titles(df):
    df = df.assign(row=df.number % 2, column=df.number // 2)  # (1, 0), (0, 1) and (1, 1)
    model, expected = fit(df.od, df.ill, by=df[["row", "column"]]), df.ill.astype(int)
    assert (model.classify(df.od, by=df[["column", "row"]]) == expected).mean() > 0.99
    cuts = df.groupby(["column", "row"]).number.first() * 13
    found = model.classify(df.od, by=[df.row, df.column], at=cuts)
    assert_array_equal(found, df.od > 13 * df.number)


def test_a_cut_for_each_group_holds_for_all_its_columns(df):
    table = df[["od", "igg"]].assign(third=df.od + 1)  # as many columns as groups
    cuts = df.groupby("plate").number.first()[::-1] * 13
    for x in (table, table.to_numpy(), table[["od", "igg"]]):
        found = fit(x, df.ill, by=df.plate).classify(x, by=df.plate, at=cuts)
        assert_array_equal(found, np.asarray(x) > 13 * df[["number"]].to_numpy())


def test_a_value_for_each_sample_does_not_pass_for_one_for_each_group(df):
    model, cuts = fit(df.od, df.ill, by=df.number), 13 * df.number
    with pytest.raises(ValueError, match="for each group, not for each sample"):
        model.classify(df.od, by=df.number, at=cuts)
    with pytest.raises(ValueError, match="for each group, not for each sample"):
        fit_mixture(df.od, by=df.number, limits=(cuts / 2, None))
    few = df[df.number < 3]
    found = fit(few.od, few.ill, by=few.number).classify(
        few.od, by=few.number, at=cuts.groupby(df.number).first()
    )
    assert_array_equal(found, few.od > 13 * few.number)


def test_groups_and_columns_are_indexed_together(df):
    model, alone = fit(df[["od", "igg"]], df.ill, by=df.number), fit(df.igg, df.ill, by=df.number)
    assert_allclose(model[3, "igg"].mu, alone.mu[2])
    assert_allclose(model[df.number.drop_duplicates().nlargest(2), "igg"].mu, alone.mu[:0:-1])
    assert_allclose(model[pl.Series([3, 2]), "igg"].mu, alone.mu[:0:-1])
    assert_allclose([model[row].threshold for row in model.to_frame().index], model.threshold.flat)
    found = model[:, "igg"].classify(df, by=df.number)
    pd.testing.assert_series_equal(
        found, pd.Series(alone.classify(df.igg, by=df.number), name="igg")
    )


def test_a_labelled_mask_picks_groups_by_name(df):
    df = df.assign(row=df.number % 2, column=df.number // 2)
    split = find_threshold(df[["od", "igg"]], by=df[["row", "column"]])
    is_high, cuts = split.threshold > 30, split.model.threshold
    turned = is_high.swaplevel().iloc[::-1, ::-1]
    assert_array_equal(split.model[turned].threshold, cuts[cuts > 30])
    is_low = (split.threshold.od < 20).swaplevel()
    assert_array_equal(split.model[is_low].threshold, cuts[cuts[:, 0] < 20])


@pytest.mark.parametrize("library", ["pandas", "polars"])
def test_a_plot_takes_the_groups_as_their_library_names_them(df, library):
    figure = pytest.importorskip("matplotlib.figure").Figure()
    model, table = fit(df.od, df.ill, by=df.day.dt.date), df[["day", "od"]]
    groups = table.groupby("day") if library == "pandas" else pl.from_pandas(table).group_by("day")
    axes = model.plot({key: part["od"] for key, part in groups}, figure.subplots(3))
    assert [ax.get_xlim()[1] > 40 for ax in axes[::2]] == [False, True]


TIMES = {
    "zoned": lambda day: day.dt.tz_localize("Europe/Paris"),
    "nanoseconds": lambda day: day.dt.as_unit("ns") + pd.Timedelta(1, "ns"),
}


@pytest.mark.parametrize("times", TIMES.values(), ids=TIMES)
@pytest.mark.parametrize("library", [pl.from_pandas, pa.array])
def test_times_match_across_libraries(df, times, library):
    keys = times(df.day)
    model, expected = fit(df.od, df.ill, by=library(keys)), fit(df.od, df.ill, by=keys)
    assert_array_equal(model.classify(df.od, by=keys), expected.classify(df.od, by=keys))
    assert_allclose(model[keys[0]].mu, expected[keys[0]].mu)
    cuts = df.number.groupby(keys).first()[::-1] * 13
    assert_array_equal(model.classify(df.od, by=keys, at=cuts), df.od > 13 * df.number)


def test_the_index_of_a_dask_table_is_a_key(df):
    lazy = dd.from_pandas(df.set_index("plate").sort_index(), 2)
    assert_allclose(fit_mixture(lazy.od, by=lazy.index).mu, fit_mixture(df.od, by=df.plate).mu)


LONG_TEXT = {
    "list": lambda text: text.tolist(),
    "objects": lambda text: text,
    "masked": lambda text: np.ma.array(text, mask=np.equal(text, None)),
    "pandas": lambda text: pd.Series(text, index=np.arange(len(text))[::-1]),
    "pandas objects": lambda text: pd.Series([label or pd.NA for label in text], dtype=object),
    "index": pd.Index,
    "xarray": xr.DataArray,
    "polars": lambda text: pl.Series(text.tolist()),
    "polars categorical": lambda text: pl.Series(text.tolist(), dtype=pl.Categorical),
    "arrow": lambda text: pa.chunked_array([text[:9], text[9:]], pa.string()),
}


@pytest.mark.parametrize("column", LONG_TEXT.values(), ids=LONG_TEXT)
def test_long_text_is_read_in_blocks_between_which_ctrl_c_is_heard(column, monkeypatch):
    codes = np.r_[np.arange(250) % 3 + 1, [0] * 9]  # the first label comes last
    x, text = codes + np.sin(np.arange(len(codes))), np.array(["a", "b", None, "c"])[codes]
    sizes, read = [], factorize._in_memory
    monkeypatch.setattr(factorize, "_TEXT_AT_ONCE", 100)
    monkeypatch.setattr(factorize, "_in_memory", lambda n, y: sizes.append(len(y)) or read(n, y))
    model = fit(x, column(text))
    assert model.labels.tolist() == ["a", "b", "c"]
    assert_allclose(model.mu, [x[codes == code].mean() for code in (0, 1, 3)])
    assert max(sizes) == 100


AUTUMN = pd.date_range("2024-10-27 00:30", periods=3, freq="h", tz="UTC").tz_convert("Europe/Paris")
ZONED = {
    "pandas": lambda times: times,
    "another zone": lambda times: times.dt.tz_convert("Asia/Tokyo"),
    "timestamps": lambda times: times.tolist(),
    "list": lambda times: [time.to_pydatetime() for time in times],
    "objects": lambda times: pd.Series([time.to_pydatetime() for time in times], dtype=object),
    "polars": pl.from_pandas,
    "polars with a null": lambda times: pl.from_pandas(times).scatter(0, None),
    "arrow": pa.array,
    "dask": lambda times: dd.from_pandas(times, 2),
}


@pytest.mark.parametrize("column", ZONED.values(), ids=ZONED)
def test_the_two_times_of_the_repeated_hour_stay_apart(df, column):
    times = pd.Series(AUTUMN[df.number - 1])  # 02:30, 02:30 and 03:30
    fitted, expected = fit(df.od, df.ill, by=column(times)), fit(df.od, df.ill, by=df.number)
    assert_allclose(fitted.mu, expected.mu, rtol=1e-2)
    assert pd.to_datetime(fitted.to_frame().index, utc=True).equals(AUTUMN.tz_convert("UTC"))
    classes = np.asarray(df.od > 13 * df.number)[1:]
    for model in (fitted, pickle.loads(pickle.dumps(fitted)), Classes.from_dict(fitted.to_dict())):
        for other in ZONED.values():
            found = model.classify(df.od, by=other(times), at=[13, 26, 39])
            assert_array_equal(np.asarray(found)[1:], classes)
        for keys in (AUTUMN, AUTUMN.tz_convert("UTC"), pd.Index(AUTUMN.to_pydatetime(), object)):
            assert_array_equal([model[key].mu for key in keys], fitted.mu)
            assert_array_equal(model[keys[::-1]].mu, fitted.mu[::-1])
            cuts = pd.Series([13, 26, 39], keys).iloc[[1, 0, 2]]
            assert_array_equal(model.classify(df.od, by=times, at=cuts)[1:], classes)
    labelled = fit(df.od, column(times))
    assert_array_equal(labelled.evaluate(df.od, times).counts.sum(1), np.bincount(df.number)[1:])


def test_the_repeated_hour_stays_apart_across_blocks(df, monkeypatch):
    monkeypatch.setattr(factorize, "_TEXT_AT_ONCE", 100)
    by = AUTUMN.to_pydatetime()[df.number - 1]
    assert_array_equal(fit(df.od, df.ill, by=by).mu, fit(df.od, df.ill, by=df.number).mu)


def test_a_time_without_a_zone_is_no_instant(df):
    model = fit(df.od, df.ill, by=AUTUMN[df.number - 1])
    assert AUTUMN[0] in model
    assert AUTUMN[0].tz_convert(None) not in model


@pytest.mark.parametrize("library", [pl.from_pandas, pa.array])
def test_zoned_nanoseconds_match_across_libraries(df, library):
    times = pd.Series(AUTUMN.as_unit("ns")[df.number - 1]) + pd.Timedelta(1, "ns")
    model = fit(df.od, df.ill, by=library(times))
    assert_array_equal(model.classify(df.od, by=times, at=[13, 26, 39]), df.od > 13 * df.number)


def test_a_date_is_its_midnight_among_classes_and_columns(df):
    dates, expected = df.day.dt.date, fit(df.od, df.number).evaluate(df.od, df.number).counts
    for fitted, given in permutations([df.day, dates, df.day.to_numpy("M8[ns]")], 2):
        model = fit(df.od, fitted)
        assert_array_equal(model.evaluate(df.od, given).counts, expected)
        prior = dict(zip(given, df.number, strict=True))
        assert_allclose(model.replace(prior=prior).prior, np.array([1, 2, 3]) / 6)
    days = pd.to_datetime(["2024-03-01", "2024-03-02"])
    table = df[["od", "igg"]].set_axis(days, axis=1)
    model, turned = fit(table, df.ill), table.set_axis(days.date, axis=1).iloc[:, ::-1]
    assert_array_equal(model.classify(turned), model.classify(table))
    assert_array_equal(model[days.date[1]].mu, model.mu[1])
    assert Classes([0, 3], 1, labels=days).threshold_at(sensitivity=0.5, positive=days.date[0]) == 0


def test_a_lazy_key_crosses_one_in_memory(df):
    times = pl.from_pandas(pd.Series(AUTUMN[df.number - 1]))
    eager, lazy = [times, df.plate], [times, dd.from_pandas(df, 3).plate]
    model = fit(df.od, df.ill, by=eager)
    assert_allclose(fit(df.od, df.ill, by=lazy).mu, model.mu)
    assert_array_equal(model.classify(df.od, by=lazy), model.classify(df.od, by=eager))
