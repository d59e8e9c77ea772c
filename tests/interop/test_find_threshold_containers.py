"""find_threshold on tables and on Dask."""

import numpy as np
import pytest

from cgbthresh import _backend, find_threshold

pd = pytest.importorskip("pandas")


def titres(n):
    rng = np.random.default_rng(0)
    return rng.lognormal(5.0 * (rng.random(n) < 0.3), 0.8)


@pytest.fixture
def table():
    return pd.DataFrame({"titre": titres(1000), "level": np.log(titres(1000))})


def test_the_columns_of_a_table_are_the_problems(table):
    threshold, separated, model = find_threshold(table)
    assert threshold.to_dict() == {name: find_threshold(table[name]).threshold for name in table}
    assert separated.to_dict() == {"titre": True, "level": True}
    assert (model["titre"].transform, model["level"].transform) == ("log", None)
    assert model.to_frame().loc["titre", "transform"] == "log"
    assert (model.classify(table[["level", "titre"]]) == (table > threshold)).all(axis=None)


@pytest.mark.parametrize("by", [None, np.arange(1000) % 2])
def test_the_confidence_is_labelled_like_the_verdict(table, by):
    split = find_threshold(table, by=by)
    assert split.separated.equals(split.confidence > 0.9)
    np.testing.assert_array_equal(split.model.to_frame()["confidence"], np.ravel(split.confidence))


def test_another_prior_leaves_no_confidence_in_the_table(table):
    model = find_threshold(table).model.replace(prior=[1, 9])
    assert model.to_frame()["confidence"].isna().all()


def test_the_warning_names_a_column(table):
    with pytest.warns(UserWarning, match="column 'blank'"):
        find_threshold(table.assign(blank=0.0))


@pytest.mark.parametrize("library", ["polars", "xarray", "dask.dataframe"])
def test_other_tables(table, library):
    module = pytest.importorskip(library)
    if library == "xarray":
        other = table.to_xarray()
    else:
        other = module.from_pandas(table, *[3] * (library != "polars"))
    split, expected = find_threshold(other), find_threshold(table).threshold
    np.testing.assert_array_equal(split.threshold, expected)
    assert split.model["level"].threshold == expected["level"]


def test_the_model_is_drawn_with_its_cut(table):
    pytest.importorskip("matplotlib").use("agg")
    threshold, _, model = find_threshold(table["titre"])
    ax = model.plot(table["titre"])
    assert ax.get_xlim()[0] < threshold < ax.get_xlim()[1]
    pytest.importorskip("matplotlib.pyplot").close(ax.figure)


def longest_array(value):
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list | tuple):
        return max(map(longest_array, value), default=0)
    return value.size if isinstance(value, np.ndarray) else 0


@pytest.mark.parametrize("limits", [None, (0.5, 400)])
def test_a_long_dask_problem_is_not_gathered(monkeypatch, limits):
    da, callbacks = map(pytest.importorskip, ("dask.array", "dask.callbacks"))
    x, chunk, returned, sketched = titres(200_000), 50_000, [], []
    x[::9], x[1::500] = 0, 1e30
    sketch = _backend.active.sketch

    def watched(samples, *others):
        sketched.append(samples.x.values.size)
        return sketch(samples, *others)

    with (
        callbacks.Callback(posttask=lambda _, result, *__: returned.append(longest_array(result))),
        monkeypatch.context() as patch,
    ):
        patch.setattr(_backend.active, "sketch", watched)
        found = find_threshold(da.from_array(x, chunk), limits=limits)
    assert max(sketched) == chunk
    assert 0 < max(returned) <= chunk
    assert found.separated
    assert found.threshold == pytest.approx(find_threshold(x, limits=limits).threshold, rel=0.02)
