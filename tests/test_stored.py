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


def assert_figures(model, figures):
    """A model that only described two sides keeps its numbers, but no longer has intervals."""
    for member, expected in figures.items():
        found = getattr(model, member)
        if callable(found):
            found, stated = np.array(found()), np.array(model.gaussian)
            expected = np.where(
                stated[..., *[None] * (found.ndim - 1 - stated.ndim)], expected, np.nan
            )
        assert_allclose(found, expected, 1e-9, err_msg=member)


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
        assert (old.transform, old.__getstate__()["version"]) == (None, 5)
        converted = cgbthresh.Classes.from_dict(old.to_dict())
        assert_allclose(converted.prior_interval(), new.prior_interval(), rtol=1e-5)


@pytest.mark.parametrize("name", load("format_2.pickle"))
def test_models_of_format_2_give_the_figures_that_their_release_gave(name):
    pickled, text, figures = load("format_2.pickle")[name]
    assert json.loads(text)["version"] == 2
    parsed = cgbthresh.Classes.from_dict(json.loads(text))
    for model in pickled, parsed, cgbthresh.Classes.from_dict(pickled.to_dict()):
        assert_figures(model, figures)


NAMES = {
    "columns": ["od", "igg"],
    "one column": ["igg"],
    "groups and columns": [("a", "od"), ("a", "igg")],
    "reversed groups": [("c", "od"), ("c", "igg")],
    "one group": [("b", "od"), ("b", "igg")],
    "one column of groups": [("a", "igg"), ("b", "igg")],
    "mask across axes": [("a", "igg"), ("b", "igg")],
    "two keys": [("a", 1), ("a", 2)],
    "dimension": ["od", "igg"],
    "dimension without labels": [0, 1],
    "known priors": [("a", "od"), ("a", "igg")],
    "broadcast": [(0, "od"), (0, "igg")],
}


@pytest.mark.parametrize("name", NAMES)
def test_models_of_format_2_keep_their_names(name):
    pickled, text, figures = load("format_2_named.pickle")["named"][name]
    for model in pickled, cgbthresh.Classes.from_dict(json.loads(text)):
        assert_figures(model, figures)
        assert np.all(model.gaussian)
    pytest.importorskip("pandas")
    assert pickled.to_frame().index.tolist()[:2] == NAMES[name]


@pytest.mark.parametrize(("name", "gaussian"), [("two sides", False), ("batch", [0, 1, 0])])
def test_a_stored_split_is_gaussian_unless_it_only_described_two_sides(name, gaussian):
    split, figures = load("format_2_named.pickle")["splits"][name]
    assert_array_equal(split.confidence, figures.pop("confidence"))
    assert_figures(split.model, figures)
    assert_array_equal(split.model.gaussian, gaussian)
    assert_array_equal(np.isfinite(split.model.auc), gaussian)
    assert_array_equal(split.model.classify(split.threshold + 1), np.ones_like(gaussian, int))


@pytest.mark.parametrize("name", load("format_2_named.pickle")["sketches"])
def test_sketches_of_format_1_give_the_fits_that_their_release_gave(name):
    sketch, text, figures = load("format_2_named.pickle")["sketches"][name]
    if np.isnan(figures["bic"]).any():  # relative weights, whose n was on their own scale
        del figures["n"]
    for each in sketch, pickle.loads(pickle.dumps(sketch)):
        assert repr(each) == text
        model = cgbthresh.fit_mixture(each)
        for member, expected in figures.items():
            found = getattr(model, member)
            if callable(found):  # today's intervals also allow for the misfit
                (lower, upper), (low, high) = found(), expected
                assert_allclose([lower, upper], expected, 0.01, 0.05, err_msg=member)
                assert not (np.subtract(upper, lower) < 0.999 * np.subtract(high, low)).any()
            else:
                assert_allclose(found, expected, 1e-5, err_msg=member)


def test_new_pickles_name_only_the_package():
    old = load("format_2_named.pickle")
    public = [getattr(cgbthresh, name) for name in cgbthresh.__all__]
    assert all(function in public for function in old["functions"].values())
    assert b"cgbthresh._" not in pickle.dumps((old, public, load("format_2.pickle")))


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
    assert_array_equal(nested[0].classify(table), [[1, 0], [0, 1]])


@pytest.mark.parametrize("protocol", range(pickle.HIGHEST_PROTOCOL + 1))
def test_every_protocol_keeps_the_two_times_of_a_repeated_hour(protocol):
    first = datetime.datetime(2024, 10, 27, 2, 30, tzinfo=ZoneInfo("Europe/Paris"))
    times, x = [first] * 4 + [first.replace(fold=1)] * 4, [1, 2, 5, 7, 11, 12, 15, 17]
    y = [0, 0, 1, 1] * 2
    for model in (fit(x, times), fit(x, y, by=times), fit(x, y, by=[times, ["a"] * 8])):
        assert pickle.loads(pickle.dumps(model, protocol)).to_dict() == model.to_dict()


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
