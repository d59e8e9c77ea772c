"""What was stored with a release opens, whole."""

import datetime
import json
import pickle
import warnings
from pathlib import Path
from zoneinfo import ZoneInfo

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import cgbthresh
from cgbthresh import fit

X, Y = [1, 2, 4, 11, 12, 15, 99], [0, 0, 0, 1, 1, 1, 1]


def load(name):
    return pickle.loads(Path(__file__).with_name(name).read_bytes())


def test_models_of_format_1():
    stored = load("format_1.pickle")
    for classes, labelled_fit, mixture in (stored, pickle.loads(pickle.dumps(stored))):
        assert repr(classes) == (
            "Classes(mu=[0, 3], sigma=[1, 2], prior=[0.75, 0.25], cost=[1, 3], labels=['a', 'b'])"
        )
        assert_allclose(labelled_fit["age"].interval(), fit(X, Y).interval())
        assert_allclose(mixture.interval(), cgbthresh.fit_mixture(X[:6]).interval(), rtol=1e-5)
        assert (bool(mixture.separated), float(mixture.bic)) == (True, pytest.approx(38.811932))


def test_fits_of_format_1_have_all_that_later_members_need():
    _, labelled_fit, mixture = load("format_1.pickle")
    fresh = fit(X, Y), cgbthresh.fit_mixture(X[:6])
    for old, new in zip((labelled_fit["age"], mixture), fresh, strict=True):
        assert (old.transform, old.__getstate__()["version"]) == (None, 3)
        converted = cgbthresh.Classes.from_dict(old.to_dict())
        assert_allclose(converted.prior_interval(), new.prior_interval(), rtol=1e-5)


@pytest.mark.parametrize("name", load("format_2.pickle"))
def test_models_of_format_2_give_the_figures_that_their_release_gave(name):
    pickled, text, figures = load("format_2.pickle")[name]
    assert json.loads(text)["version"] == 2
    parsed = cgbthresh.Classes.from_dict(json.loads(text))
    for model in pickled, parsed, cgbthresh.Classes.from_dict(pickled.to_dict()):
        for member, expected in figures.items():
            found = getattr(model, member)
            assert_allclose(found() if callable(found) else found, expected, 1e-9, err_msg=member)


def test_a_split_that_was_stored_without_a_confidence():
    threshold, separated, model = split = load("format_2_split.pickle")
    assert (threshold, separated) == (pytest.approx(5.5, abs=0.1), True)
    assert (model.threshold, model.separated) == (threshold, separated)
    assert np.isnan(split.confidence)


def test_results_and_functions_of_format_1():
    results, functions, _ = load("format_1_results.pickle")
    kinds = cgbthresh.Boundaries, cgbthresh.ErrorRates, cgbthresh.Regions, cgbthresh.Interval
    assert tuple(map(type, results)) == kinds
    assert results[0] == (-np.inf, 1.5, 1)
    assert functions.pop("from_sklearn") is cgbthresh.Classes.from_sklearn
    assert all(function is getattr(cgbthresh, name) for name, function in functions.items())
    assert b"cgbthresh._" not in pickle.dumps((results, load("format_1.pickle")))


def test_columns_of_format_1_keep_their_names_however_they_were_indexed():
    table = pytest.importorskip("pandas").DataFrame({"b": [5, 40], "a": [40, 1]})
    one, reversed_, nested = load("format_1_results.pickle")[2]
    assert one.classify(table).to_dict() == {0: 0, 1: 1}
    assert reversed_.to_frame().index.tolist() == ["b", "a"]
    assert_allclose(reversed_["a"].mu, fit(X, Y).mu)
    assert_array_equal(nested.classify(table), [[[1, 0]], [[0, 1]]])


@pytest.mark.parametrize("protocol", range(pickle.HIGHEST_PROTOCOL + 1))
def test_every_protocol_keeps_the_two_times_of_a_repeated_hour(protocol):
    first = datetime.datetime(2024, 10, 27, 2, 30, tzinfo=ZoneInfo("Europe/Paris"))
    times, x = [first] * 4 + [first.replace(fold=1)] * 4, [1, 2, 5, 7, 11, 12, 15, 17]
    y = [0, 0, 1, 1] * 2
    for model in (fit(x, times), fit(x, y, by=times), fit(x, y, by=[times, ["a"] * 8])):
        assert pickle.loads(pickle.dumps(model, protocol)).to_dict() == model.to_dict()


@pytest.mark.parametrize("library", ["polars", "pyarrow"])
def test_zoned_columns_meet_the_naive_utc_labels_that_were_stored_for_them(library):
    pd, module = map(pytest.importorskip, ["pandas", library])
    utc = np.array(["2024-03-01T10:00:00.000000001", "2024-03-01T11:00:00.000000001"], "M8[ns]")
    naive, x = utc.repeat(4), [1, 2, 5, 7, 11, 12, 15, 17]
    zoned = pd.Series(naive).dt.tz_localize("UTC").dt.tz_convert("Europe/Paris")
    column = module.from_pandas(zoned) if library == "polars" else module.array(zoned)
    assert fit(x, column).to_dict() == fit(x, naive).to_dict()
    for given in (column, zoned, naive):
        assert_array_equal(fit(x, naive).evaluate(x, given).counts, [[4, 0], [0, 4]])
    assert_array_equal(fit(x, pd.Series(naive)).evaluate(x, column).counts, [[4, 0], [0, 4]])
    y = [0, 0, 1, 1] * 2
    for others in ([], [["a"] * 8]):
        assert_array_equal(fit(x, y, by=[naive, *others]).classify(x, by=[column, *others]), y)


def test_no_returned_array_is_the_models_own():
    rng, y = np.random.default_rng(0), np.arange(60) % 2
    model = cgbthresh.fit(rng.normal(5 * y, 1, (3, 60)), y, axis=1)
    before, names = model.to_dict(), [name for name in dir(model) if name[0] != "_"]
    shapes = {n: a.shape for n in names if isinstance(a := getattr(model, n), np.ndarray)}
    assert {"mu", "prior", "labels", "thresholds", "n", "converged"} < set(shapes)
    for name in shapes:
        with warnings.catch_warnings(action="ignore"):  # NumPy 2.5 deprecates this
            getattr(model, name).shape = 1, 1, -1
    assert {name: getattr(model, name).shape for name in shapes} == shapes
    assert model.to_dict() == before
