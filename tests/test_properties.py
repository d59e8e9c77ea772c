"""What must not change a result, across the functions that take data and all their options.

Each test has its own seed, and so meets each function and scale with other options.
"""

import numpy as np
import pytest
from cases import FITS, N_COLUMNS, N_GROUPS, N_SAMPLES, assert_agree, case, crossing
from numpy.testing import assert_array_equal

from cgbthresh import _backend, _fallback, info, threshold_minimum_error

fits = pytest.mark.parametrize(("function", "transform"), crossing(), ids=str)
models = pytest.mark.parametrize(("function", "transform"), crossing(FITS[:3]), ids=str)
RANDOM_ORDER = np.random.default_rng(0).permutation(N_SAMPLES)


def part(results, index):
    return {name: np.asarray(value)[index] for name, value in results.items()}


def padded(given):
    """With each kind of sample that does not count, before and among those that do."""
    rows = np.r_[np.arange(40), np.arange(N_SAMPLES).repeat(2)]
    kind = np.r_[np.zeros(40, int), np.tile([-1, 1], N_SAMPLES) * (rows[40:] + 1)]
    kind = np.where(kind < 0, -1, kind % 4)
    x, y, weights, by = given.rows(rows)[:4]
    x = np.where(kind[:, None] < 0, x, x[::-1])
    hidden = [kind == 1, kind == 2, kind == 3]
    if weights is not None:
        weights = np.where(hidden.pop(), 0, weights)
    if by is not None:
        by = np.ma.array(by, mask=hidden.pop())
    x[kind == 0] = np.nan, np.nan if "limits" in given.options else np.inf  # which they censor
    x = np.ma.array(x, mask=np.any(hidden, axis=0)[:, None].repeat(N_COLUMNS, 1))
    return given._replace(x=x, y=y, weights=weights, by=by)


@fits
def test_weights_equal_repeats(function, transform, seed):
    given = case(function, transform, seed)._replace(weights=None)
    weights = RANDOM_ORDER % 4
    repeated = given.rows(np.arange(N_SAMPLES).repeat(weights))
    assert_agree(given._replace(weights=weights).fitted(), repeated.fitted())


@fits
def test_a_group_and_a_column_equal_their_own_fit(function, transform, seed):
    given = case(function, transform, seed)._replace(by=RANDOM_ORDER % 3 // 2)
    whole = given.fitted()
    for group, column in zip(range(N_GROUPS), [1, 0], strict=True):
        own = given.rows(given.by == group)
        assert_agree(
            part(whole, (group, column)), own._replace(x=own.x[:, column], by=None).fitted()
        )


@fits
def test_neither_order_nor_padding_matters(function, transform, seed):
    given = case(function, transform, seed)
    expected = given.fitted()
    assert_agree(given.rows(RANDOM_ORDER).fitted(), expected)
    assert_agree(padded(given).fitted(), expected)


@fits
@pytest.mark.usefixtures("compiled")
def test_the_fallback_agrees(function, transform, monkeypatch, seed):
    given = case(function, transform, seed)
    expected = given.fitted()
    monkeypatch.setattr(_backend, "active", _fallback)
    assert_agree(given.fitted(), expected)


@fits
def test_threads_change_no_bit(function, transform, seed, on_three_threads):
    given = case(function, transform, seed)
    copies = 4 if info()["openmp"] else 24  # our own workers need more work
    given = given._replace(x=np.tile(given.x, copies * (50 if function == "fit" else 1)))
    assert_agree(on_three_threads(given.fitted), given.fitted(threads=1), tolerance=0)


@models
def test_each_sample_gets_what_it_would_alone(function, transform, seed):
    given = case(function, transform, seed)._replace(by=RANDOM_ORDER % 3 // 2)
    model = given.model()
    whole, shuffled = given.applied(model), given.rows(RANDOM_ORDER).applied(model)
    for name, value in whole.items():
        assert_array_equal(shuffled[name], value if name == "counts" else value[RANDOM_ORDER])
    for group in range(N_GROUPS):
        rows = given.by == group
        own = {name: value[group if name == "counts" else rows] for name, value in whole.items()}
        assert_agree(given.rows(rows)._replace(by=None).applied(model[group]), own, 1e-12)
    gaps = padded(given._replace(weights=None))
    gaps.x[np.isinf(gaps.x.data)] = np.nan  # an infinite sample has a class
    assert_array_equal(gaps.applied(model)["counts"], whole["counts"])


@pytest.mark.parametrize("transform", [None, "sqrt"])
@pytest.mark.parametrize("is_integer", [False, True])
@pytest.mark.usefixtures("backend")
def test_an_image_is_its_pixels_in_any_order(transform, is_integer, seed):
    given = case("fit_mixture", transform, seed)._replace(weights=None, by=None)
    x = given.x.round().astype(int) if is_integer else given.x
    expected = [threshold_minimum_error(column, threads=1) for column in x.T]
    gaps = np.ma.array(x.repeat(2, 0)[::-1], mask=np.arange(2 * x.size).reshape(-1, 2) % 4 > 1)
    for image in (x, x[RANDOM_ORDER], gaps):
        assert_array_equal(threshold_minimum_error(image, axis=0), expected)
    if is_integer:
        levels, counts = np.unique(x[:, 0], return_counts=True)
        assert threshold_minimum_error(hist=(counts, levels)) == expected[0]
