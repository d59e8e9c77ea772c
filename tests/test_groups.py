"""by=: each group gets the result of fitting it alone, and each sample the model of its group."""

import datetime
import decimal
import enum
import json
import pickle
import tracemalloc
import uuid
import warnings

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from cgbthresh import Classes, choose_classes, find_threshold, fit, fit_mixture

SIZES = {"c": 700, "a": 60, "d": 150, "b": 90}
PLATES = sorted(SIZES)


def long_table(columns=()):
    """Shuffled rows, in which each plate has its own gain."""
    rng = np.random.default_rng(0)
    plate = rng.permutation(np.repeat(list(SIZES), list(SIZES.values())))
    y = rng.random(len(plate)) < 0.4
    t = rng.normal(6 * y, 1, (*columns, len(y))) + 10
    return (t * (1 + np.searchsorted(PLATES, plate))).T, y, plate


def assert_same(one, two):
    for name in ("mu", "sigma", "n", "threshold", "bic", "separated"):
        assert_allclose(getattr(one, name), getattr(two, name), rtol=1e-7)
    assert_allclose(one.interval(), two.interval(), rtol=1e-6)


CALLS = {
    "fit": lambda x, y, **options: fit(x, y, axis=0, **options),
    "fit on a scale": lambda x, y, **options: fit(x, y, transform="log", limits=(9, 60), **options),
    "fit_mixture": lambda x, y, **options: fit_mixture(x, axis=0, **options),
    "find_threshold": lambda x, y, **options: find_threshold(x, axis=0, **options).model,
}


@pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)
@pytest.mark.parametrize("columns", [(), (2,)])
@pytest.mark.parametrize("weighted", [False, True])
def test_each_group_is_fitted_as_if_alone(call, columns, weighted):
    x, y, plate = long_table(columns)
    x[5], weights = np.nan, np.arange(len(y)) % 3 + 1
    model = call(x, y, by=plate, weights=weights if weighted else None)
    assert model.mu.shape == (4, *columns, 2)
    for position, key in enumerate(PLATES):
        own = plate == key
        assert_same(model[key], call(x[own], y[own], weights=weights[own] if weighted else None))
        assert_array_equal(model[key].mu, model.iloc[position].mu)


@pytest.mark.usefixtures("backend")
@pytest.mark.parametrize("columns", [(), (2,)])
def test_each_sample_meets_its_own_model(columns):
    x, y, plate = long_table(columns)
    model, keys = fit(x, y, by=plate, transform="sqrt"), plate.astype(object)
    keys[:2] = None, "unknown"
    classes, posterior = model.classify(x, by=keys), model.posterior(x, by=keys)
    assert (classes[:2] == -1).all()
    assert np.isnan(posterior[:2]).all()
    found = model.evaluate(x, y, by=keys)
    for position, key in enumerate(PLATES):
        own = keys == key
        assert_array_equal(classes[own], model[key].classify(x[own]))
        assert_allclose(posterior[own], model[key].posterior(x[own]))
        for whole, alone in zip(found, model[key].evaluate(x[own], y[own]), strict=True):
            assert_allclose(whole[position], alone)
    assert_array_equal(model.classify(x.T, by=keys, axis=-1), classes.T)
    cuts = model.threshold + 1
    above = x > cuts[np.searchsorted(PLATES, plate)]
    assert_array_equal(model.classify(x, by=plate, at=cuts), above)
    assert_array_equal(model[["d", "a"]].classify(x, by=keys)[keys == "a"], classes[keys == "a"])


def test_a_model_for_each_group_takes_any_number_of_columns():
    x, y, plate = long_table((4,))
    model = fit(x[:, 0], y, by=plate)
    found = model.evaluate(x, y, by=plate)
    for column in range(4):
        alone = model.evaluate(x[:, column], y, by=plate)
        assert_array_equal(found.counts[:, column], alone.counts)
        assert_array_equal(found.expected[:, column], alone.expected)


DAYS = np.array(["2024-01-05", "2024-01-06", "2024-02-01", "2025-01-01"], "M8[D]")


@pytest.mark.parametrize(
    ("keys", "name"),
    [
        (np.array([-5, 3, 70_000, 2**40]), 3.0),
        (np.array([0.5, 1.5, 2.5, np.inf]), 1.5),
        (np.array([b"a", b"b", b"c", b"d"]), b"b"),
        (DAYS, datetime.date(2024, 1, 6)),
        (DAYS.astype("M8[ns]"), np.datetime64("2024-01-06", "ns")),
        (DAYS - DAYS[0], datetime.timedelta(1)),
    ],
)
def test_kinds_of_keys_and_keeping_them(keys, name):
    x, y, plate = long_table()
    by, expected = keys[np.searchsorted(PLATES, plate)], fit(x, y, by=plate)
    model = fit(x, y, by=by)
    text = json.dumps(model.to_dict(), allow_nan=False)
    for each in (model, pickle.loads(pickle.dumps(model)), Classes.from_dict(json.loads(text))):
        assert_same(each[name], expected["b"])
        assert_array_equal(each.classify(x, by=by), expected.classify(x, by=plate))


@pytest.mark.parametrize("kind", [int, float, np.uint8])
def test_an_integer_is_a_key_where_the_keys_are_numbers(kind):
    x, y, plate = long_table((2,))
    number = (np.searchsorted(PLATES, plate) + 1).astype(kind)
    model, expected = fit(x, y, by=number), fit(x, y, by=plate)
    for key in (3, 3.0, np.int64(3), np.array(3), (3,), (3, ...)):
        assert_same(model[key], expected["c"])
    for keys in ([3, 1], np.array([3, 1]), range(3, 0, -2)):
        assert_same(model[keys], expected[["c", "a"]])
    for one in (
        model[3, 1],
        model[None][0, 3, 1],
        model[:, 1][..., 3],
    ):
        assert_same(one, expected["c", 1])
    assert_same(model[1:3], expected[["b", "c"]])
    assert_same(model[[True, False, False, True]], expected[["a", "d"]])
    assert_array_equal([each.mu for each in model], expected.mu)
    for absent in (0, -1, [1, 0], (0, 1)):
        with pytest.raises(KeyError, match="lacks the group"):
            model[absent]


def test_integers_are_the_parts_of_a_key_and_so_is_a_boolean():
    x, y, plate = long_table((2,))
    row, column = np.divmod(np.searchsorted(PLATES, plate), 2)
    model, expected = fit(x, y, by=[row + 1, column]), fit(x, y, by=plate)
    assert_same(model[2, 0], expected["c"])
    assert_same(model[2, 0, 1], expected["c", 1])
    assert_same(model[[(2, 0), (1, 1)], 1], expected[["c", "b"], 1])
    with pytest.raises(KeyError, match=r"lacks the group \(2,\); .iloc goes by position"):
        model[2]
    assert_same(fit(x, y, by=plate == "b")[True], expected["b"])


@pytest.mark.parametrize(
    "keys",
    [
        [1, 2**63 + 1, 2**63 + 2, 2**63 + 3],
        [datetime.time(hour) for hour in range(4)],
        [decimal.Decimal(tenths) / 10 for tenths in range(4)],
        [uuid.UUID(int=number) for number in range(4)],
        list(enum.IntEnum("Plate", PLATES)),
        list(np.float32([0.1, 0.2, 0.3, 0.4])),
    ],
)
def test_any_key_finds_its_group(keys):
    x, y, plate = long_table()
    model = fit(x, y, by=[keys[i] for i in np.searchsorted(PLATES, plate)])
    assert keys[2] in model
    assert_same(model[keys[2]], fit(x[plate == "c"], y[plate == "c"]))


def test_a_batch_of_one_group_still_takes_keys():
    x, y, plate = long_table((2,))
    model = fit(x, y, by=plate)
    expected = np.where(plate == "c", model["c", 1].classify(x[:, 1]), -1)
    for one in (model[["c"]][:, 1], model[["c"], 1]):
        assert_array_equal(one.classify(x[:, 1], by=plate), expected)


def test_a_column_of_cuts_is_never_read_as_a_row():
    x, y, plate = long_table((4,))
    cuts = np.array([13.0, 26, 39, 52])
    expected = x > cuts[np.searchsorted(PLATES, plate), None]
    narrow, square = fit(x[:, :2], y, by=plate), fit(x, y, by=plate)
    assert_array_equal(narrow.classify(x[:, :2], by=plate, at=cuts[:, None, None]), expected[:, :2])
    assert_array_equal(square.classify(x, by=plate, at=cuts[:, None, None]), expected)
    with pytest.raises(ValueError, match="two ways"):
        square.classify(x, by=plate, at=cuts[:, None])


def test_several_keys():
    x, y, plate = long_table()
    half = np.ma.array(np.arange(len(x)) % 2, mask=np.arange(len(x)) < 10)
    rows = list(zip(plate.tolist(), half.tolist(), strict=True))
    for by in ([plate, half], (plate.tolist(), half.tolist()), rows):
        model = Classes.from_dict(json.loads(json.dumps(fit(x, y, by=by).to_dict())))
        own = (plate == "b") & (half == 1).filled(False)
        assert_same(model["b", 1], fit(x[own], y[own]))
        assert_same(model.iloc[3], model["b", 1])
        assert model.n.sum() == len(x) - 10
        assert_array_equal(model.classify(x, by=by) < 0, half.mask)
    with pytest.raises(ValueError, match="as many keys as each group has, 2, not 1"):
        model.classify(x, by=plate)


def test_the_regions_of_an_image():
    x, _, plate = long_table((3,))
    image, regions = x.reshape(25, 40, 3), plate.reshape(25, 40)
    model = fit_mixture(image, axis=(0, 1), by=regions)
    assert_same(model, fit_mixture(x, axis=0, by=plate))
    assert_same(fit_mixture(image[..., 0], by=regions), model[:, 0])
    assert_array_equal(
        model.classify(image, by=regions).reshape(-1, 3), model.classify(x, by=plate)
    )
    rows = np.arange(25)[:, None] // 13
    assert_same(fit_mixture(image[..., 0], by=rows)[1], fit_mixture(image[13:, :, 0]))


@pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)
@pytest.mark.parametrize(
    "fault", ["group 'b' of column 1 of x: .*no samples", "is -inf and must be"]
)
def test_a_bad_group_is_named_or_nan(call, fault):
    (x, y, plate), weights = long_table((2,)), np.ones((1000, 2))
    (x if "no samples" in fault else weights)[plate == "b", 1] = (
        np.nan if "no samples" in fault else -np.inf
    )
    with pytest.raises(ValueError, match=fault):
        call(x, y, by=plate, weights=weights)
    model = call(x, y, by=plate, weights=weights, invalid="nan")
    assert np.argwhere(np.isnan(model.threshold)).tolist() == [[1, 1]]
    assert_same(model["c"], call(x[plate == "c"], y[plate == "c"]))


def test_each_group_has_its_own_limit():
    x, y, plate = long_table()
    model = fit(x, y, by=plate, limits=([9, 19, 29, 39], None))
    assert_same(model["c"], fit(x[plate == "c"], y[plate == "c"], limits=(29, None)))


@pytest.mark.parametrize(
    ("by", "error", "message"),
    [
        ("plate", TypeError, "pass the column itself"),
        (["plate", "day"], ValueError, r"by has shape \(2,\), but needs one key for each sample"),
        ([np.zeros(1000), np.zeros(999)], ValueError, r"by\[1\] has shape \(999,\)"),
        (np.zeros((1000, 2)), ValueError, "needs one key for each sample"),
        ([None] * 1000, ValueError, "by has no groups"),
        (["a", 1] * 500, TypeError, "in by cannot be sorted"),
    ],
)
def test_bad_keys(by, error, message):
    x, y, _ = long_table((2,))
    with pytest.raises(error, match=message):
        fit(x, y, by=by)


def test_only_a_model_of_groups_takes_keys():
    x, y, plate = long_table((4,))
    model = fit(x, y, by=plate)
    with pytest.raises(ValueError, match="by= to give each sample to its own group"):
        model.classify(x)
    for other in (fit(x, y), model["a"], model[None], model.iloc[[0, 0]]):
        with pytest.raises(ValueError, match="by needs"):
            other.classify(x, by=plate)


def test_memory_follows_the_samples():
    rng = np.random.default_rng(0)
    by = np.r_[np.full(100_000, -1), np.arange(2000).repeat(20)]
    y = np.arange(len(by)) % 2
    x = rng.normal(8 * y)
    tracemalloc.start()
    with warnings.catch_warnings(action="ignore"):
        models = fit(x, y, by=by), fit_mixture(x, by=by)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 40 * x.nbytes  # a rectangle would take 1,400 times
    for model in models:
        assert_allclose(model.n.sum(axis=1) + model.n_outliers, np.bincount(by + 1))


def test_choose_classes():
    x, y, plate = long_table()
    x[(plate == "c") & y] -= 18  # so that this plate has one class
    found = choose_classes(x, 3, by=plate)
    assert found.n_classes.tolist() == [2, 2, 1, 2]
    assert_allclose(found.bic, [choose_classes(x[plate == key], 3).bic for key in PLATES])


def test_evaluate_refuses_where_by_was_forgotten():
    x, y, plate = long_table()
    model = fit(x, y, by=plate)
    with pytest.raises(ValueError, match="this is a fit of groups"):
        model.evaluate(x, y)
    found = model.evaluate(x, y, axis=0)
    assert_array_equal(found.counts[1], model["b"].evaluate(x, y).counts)
