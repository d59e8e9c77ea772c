"""However the samples of a problem arrive, it gets the result of the plain call on them alone."""

import warnings
from typing import Any, NamedTuple

import numpy as np
import pytest
from cases import FITS, assert_agree
from numpy.testing import assert_array_equal

import cgbthresh

N_PROBLEMS, N_SAMPLES = 2, 120

# From Gaussian classes at 0 and 6, to samples and the options that they need.
KINDS = {
    "float64": lambda t: (t, {}),
    "float32 with ties": lambda t: (t.round(1).astype("f4"), {}),
    "a floor": lambda t: (t.clip(0), {}),
    "limits": lambda t: (t.clip(0, 7), {"limits": (0, 7)}),
    "int16": lambda t: ((3 * t).round().astype("i2"), {}),
    "uint8 counts": lambda t: (np.exp(t / 2).round().astype("u1"), {"transform": "sqrt"}),
    "bool": lambda t: (t > 1, {}),
}


class Samples(NamedTuple):
    x: Any
    y: Any
    weights: Any  # may be None

    def map(self, function):
        return Samples(*(a if a is None else function(a) for a in self))


# A route takes samples with a row for each problem, and gives other samples and their options.


def rows(samples, _):
    return samples, {"axis": 1}


def columns(samples, _):
    return samples.map(np.transpose), {"axis": 0}


def outer_axes(samples, _):
    return samples.map(lambda a: a.reshape(N_PROBLEMS, 4, -1).swapaxes(0, 1)), {"axis": (0, 2)}


def histograms(samples, _):
    """On the levels of all the problems, of which each leaves some empty."""
    (levels, bins), weights = np.unique(samples.x, return_inverse=True), samples.weights
    counts = np.zeros((N_PROBLEMS, 2, len(levels)), int if weights is None else weights.dtype)
    places = np.arange(N_PROBLEMS)[:, None], samples.y, bins.reshape(samples.x.shape)
    np.add.at(counts, places, 1 if weights is None else weights)
    labels = np.repeat([0, 1], len(levels))
    return Samples(np.tile(levels, 2), labels, counts.reshape(N_PROBLEMS, -1)), {"axis": 1}


def groups(samples, rng):
    order = rng.permutation(samples.x.size)
    return samples.map(lambda a: a.ravel()[order]), {"by": order // samples.x.shape[1]}


def sparse(samples, rng):
    """Its labels and weights are shared by all the problems."""
    matrix = pytest.importorskip("scipy.sparse").csr_array(samples.x.T)
    return samples.map(lambda a: a[0])._replace(x=matrix), {"axis": 0}


def chunks(samples, rng):
    da = pytest.importorskip("dask.array")
    n = samples.x.shape[1]
    return samples.map(lambda a: da.from_array(a, (1, rng.integers(n // 4, n // 2)))), {"axis": 1}


def groups_in_chunks(samples, rng):
    da, (samples, options) = pytest.importorskip("dask.array"), groups(samples, rng)
    return samples.map(lambda a: da.from_array(a, 100)), {"by": da.from_array(options["by"], 70)}


def masked(samples, rng):
    padded = samples.map(lambda a: a.repeat(2, axis=1))
    hidden = np.arange(2 * N_SAMPLES) % 2 == rng.integers(0, 2, (N_PROBLEMS, 1))
    x = np.ma.array(np.where(hidden, padded.x.max(), padded.x), mask=hidden)
    return padded._replace(x=x), {"axis": 1}


def nans(samples, rng):
    padded, options = masked(samples, rng)
    return padded._replace(x=padded.x.astype(float).filled(np.nan)), options


ROUTES = (
    rows,
    columns,
    outer_axes,
    histograms,
    groups,
    sparse,
    chunks,
    groups_in_chunks,
    masked,
    nans,
)


def results(function, samples, options):
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*(not separated|did not converge)")
        arguments = samples[: 1 + (function == "fit")]
        found = getattr(cgbthresh, function)(*arguments, weights=samples.weights, **options)
    if function == "choose_classes":
        return found._asdict()
    model = getattr(found, "model", found)
    names = "mu", "sigma", "n", "threshold", "bic", "converged", "separation", "separated"
    return {name: getattr(model, name) for name in names} | {
        "interval": np.stack(model.interval(), -1)
    }


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("function", FITS)
def test_every_route_equals_the_plain_call(function, kind, seed):
    place = FITS.index(function), list(KINDS).index(kind)
    rng = np.random.default_rng([seed, *place])
    y = np.tile(rng.integers(0, 2, N_SAMPLES), (N_PROBLEMS, 1))
    x, options = KINDS[kind](rng.normal(6 * y))
    if kind == "bool":  # or a class would be constant
        x ^= rng.random(x.shape) < 0.1
    whole = np.tile(rng.integers(0, 4, N_SAMPLES), (N_PROBLEMS, 1))
    samples = Samples(x, y, [None, whole, whole * 0.75][sum(place) % 3])
    options["weights_are"] = "counts" if sum(place) % 3 == 2 else None
    if function == "find_threshold":
        options.pop("transform", None)
    elif function == "choose_classes":
        options["most"] = 2

    plain = [
        results(function, samples.map(lambda a, i=i: a[i]), options) for i in range(N_PROBLEMS)
    ]
    expected = {name: [each[name] for each in plain] for name in plain[0]}
    is_slow = function != "fit" and cgbthresh.info()["backend"] == "numpy"
    for route in ROUTES[place[1] % 5 :: 5] if is_slow else ROUTES:  # then the kinds share them out
        if route is nans and kind == "bool":  # which have no NaN
            continue
        given, more = route(samples, rng)
        try:
            assert_agree(results(function, given, options | more), expected)
        except AssertionError as error:
            error.add_note(f"by the route {route.__name__}")
            raise


@pytest.mark.parametrize("route", [columns, groups, sparse, chunks], ids=lambda r: r.__name__)
@pytest.mark.parametrize("kind", ["float64", "a floor", "limits", "int16"])
def test_long_problems_are_pooled_alike_by_every_route(kind, route, seed):
    """Only these are sketched in parts, and merged."""
    rng = np.random.default_rng([seed, list(KINDS).index(kind)])
    x, options = KINDS[kind](rng.normal(6 * (rng.random((N_PROBLEMS, 80_000)) < 0.4)))
    plain = [results("fit_mixture", Samples(row, None, None), options) for row in x]
    given, more = route(Samples(x, None, None), rng)
    expected = {name: [each[name] for each in plain] for name in plain[0]}
    assert_agree(results("fit_mixture", given, options | more), expected)


@pytest.mark.parametrize("route", [rows, groups, chunks], ids=lambda r: r.__name__)
@pytest.mark.parametrize("n_heavy", [8, 100_000])
@pytest.mark.parametrize("function", ["fit_mixture", "find_threshold", "choose_classes"])
def test_a_long_problem_whose_weights_overflow_is_refused(function, n_heavy, route):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(N_PROBLEMS, 50_000)).repeat(2, axis=1)
    weights = np.where(np.arange(100_000) < n_heavy, [[1], [1e308]], 1)
    given, options = route(Samples(x, None, weights), rng)
    with pytest.raises(ValueError, match=r"1.*the sum of its weights is infinite"):
        results(function, given, options)


@pytest.mark.parametrize(
    "route", [rows, groups, sparse, groups_in_chunks], ids=lambda r: r.__name__
)
def test_booleans_are_two_classes_and_not_counts(route):
    rng = np.random.default_rng(0)
    x = rng.random((N_PROBLEMS, N_SAMPLES)) < 0.3
    given, options = route(Samples(x, None, None), rng)
    threshold, separated, _ = cgbthresh.find_threshold(given.x, **options)
    assert_array_equal(separated, True)
    assert_array_equal(x > threshold[:, None], x)
