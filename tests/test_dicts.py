"""Models through strict JSON."""

import copy
import datetime
import decimal
import enum
import json
import uuid

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from cgbthresh import Classes, fit, fit_mixture


def through_json(model):
    return Classes.from_dict(json.loads(json.dumps(model.to_dict(), allow_nan=False)))


def mixture():
    rng = np.random.default_rng(0)
    x = np.r_[rng.lognormal(0, 0.5, 200), rng.lognormal(4, 1, 100)]
    return fit_mixture([x, x * np.nan], axis=1, transform="log", limits=(0.7, None), invalid="nan")


def test_a_fit_comes_back_whole():
    model = mixture()
    back = through_json(model)
    assert (type(back), repr(back)) == (type(model), repr(model))
    for member in ("interval", "prior_interval", "confusion"):
        assert_array_equal(getattr(back, member)(), getattr(model, member)())
    assert_array_equal(back.regions().edges, model.regions().edges)
    assert_array_equal([back.bic, back.separated], [model.bic, model.separated])


@pytest.mark.parametrize("shape", [(2,), (0, 2), (3, 1, 2)])
def test_classes_keep_their_shape_and_dtype(shape, dtype):
    model = Classes(np.arange(np.prod(shape), dtype=dtype).reshape(shape) / 3, 1)
    back = through_json(model)
    assert type(back) is Classes
    assert_array_equal(back.mu, model.mu, strict=True)


def check_labels(labels):
    back = through_json(Classes(range(len(labels)), 1, labels=labels)).labels.tolist()
    assert [(type(label), str(label)) for label in back] == [(type(x), str(x)) for x in labels]


def test_labels_of_python_and_numpy():
    noon = datetime.datetime(2024, 3, 1, 12, 0, 0, 5)
    times = [noon, noon.replace(tzinfo=datetime.UTC), noon.date(), noon.time()]
    times += [datetime.timedelta(-1, 3), np.datetime64(3, "ns"), np.timedelta64(3, "ns")]
    others = [None, True, 2.0, 2**70, "nan", np.nan, b"\xff", ("a", (1, 2.5))]
    for labels in (["a", "bc"], [b"a", b"b"], [1, 2**62 + 1], [0.5, np.inf], [False, True]):
        check_labels(labels)
    check_labels([*times, *others, decimal.Decimal("1.10"), uuid.UUID(int=5)])
    with pytest.raises(TypeError, match="is a State, which has no plain form"):
        Classes([0, 1], 1, labels=list(enum.Enum("State", "on off"))).to_dict()


def test_labels_and_names_of_pandas():
    pd = pytest.importorskip("pandas")
    day = pd.Timestamp("2024-03-01 01:02:03.000000004")
    times = [day, day.tz_localize("UTC"), pd.Timedelta(5), pd.Period("2024Q1"), pd.NaT]
    check_labels([*times, pd.Interval(0.5, 2.0), pd.Interval(1, 3, "left")])
    table = pd.DataFrame(np.arange(12).reshape(6, 2) ** 2, columns=[("a", day), ("b", day)])
    model = fit(table, list("xxxyyy"))[::-1]
    back = through_json(model)
    pd.testing.assert_frame_equal(back.to_frame(), model.to_frame())
    assert back["a", day].threshold == model.threshold[1]


def test_a_store_may_sort_the_keys_and_drop_the_decimal_points():
    text = json.dumps(mixture().to_dict(), sort_keys=True)
    data = json.loads(text, parse_float=lambda s: int(float(s)) if s.endswith(".0") else float(s))
    assert_array_equal(Classes.from_dict(data).interval(), mixture().interval())


def places(data, path=()):
    for key in data if isinstance(data, dict) else range(len(data))[:3]:
        yield (*path, key)
        if isinstance(data[key], dict | list):
            yield from places(data[key], (*path, key))


@pytest.mark.parametrize("change", ["drop", -7, {1}], ids=str)
def test_any_damage_is_refused(change):
    whole = mixture().to_dict()
    for *path, key in places(whole):
        part = data = copy.deepcopy(whole)
        for step in path:
            part = part[step]
        part[key] = change
        if change == "drop":
            del part[key]
        with pytest.raises(ValueError, match="damaged"):
            Classes.from_dict(data)


def test_what_is_not_ours_or_is_later():
    data = Classes([0, 1], 1).to_dict()
    with pytest.raises(ValueError, match="format 99 by a later cgbthresh"):
        Classes.from_dict(data | {"version": 99})
    with pytest.raises(ValueError, match="not from to_dict"):
        Classes.from_dict({"mu": [0, 1]})
    with pytest.raises(TypeError, match=r"json\.loads"):
        Classes.from_dict(json.dumps(data))


@pytest.mark.parametrize("keys", ["plate", "day", "band", ["plate", "day"]], ids=str)
def test_groups_come_back(keys):
    pd = pytest.importorskip("pandas")
    table = pd.DataFrame({"x": np.arange(24) ** 2, "y": [0, 1] * 12, "plate": list("aabb") * 6})
    table["day"] = pd.date_range("2024-01-01", periods=2).repeat(12)
    table["band"] = pd.cut(np.arange(24), 2)
    by = [table[key] for key in keys] if isinstance(keys, list) else table[keys]
    model = fit(table.x, table.y, by=by)
    back = through_json(model)
    pd.testing.assert_frame_equal(back.to_frame(), model.to_frame())
    assert_array_equal(back.posterior(table.x, by=by), model.posterior(table.x, by=by))
    assert back.evaluate(table.x, table.y, by=by).counts.sum() == 24
