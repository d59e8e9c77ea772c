"""Stored data that is damaged is refused, and the core trusts no length that it is given."""

import copy
import pickle
from functools import partial

import numpy as np
import pytest

from cgbthresh import Classes, Sketch, _backend, cutpoint, find_threshold, fit, fit_mixture
from cgbthresh._batches.sketches import as_samples
from cgbthresh._math.instrument import Instrument
from cgbthresh._math.transforms import Scale
from cgbthresh._types import Controls, Fitted, Knowledge, Models, Operand, Pooling, Regions

Y = np.arange(40) % 2
X = np.random.default_rng(0).lognormal(3 * Y, 0.3, (3, 40))
STORED = {
    "sketch": lambda: Sketch(X, axis=1),
    "histograms": lambda: Sketch.from_histogram([[5, 30, 9, 1, 8, 40, 7]] * 3, np.arange(8)),
    "classes": lambda: Classes([[0, 3]] * 3, 1, labels=[*"ab"], transform="log"),
    "labelled": lambda: fit(X.ravel(), np.tile(Y, 3), by=np.repeat([*"abc"], 40), limits=(1, None)),
    "mixture": lambda: fit_mixture(X, axis=1, transform="log"),
    "cutpoint": lambda: cutpoint(X, Y, axis=1),
    "split": lambda: find_threshold(X, axis=1).model,
}


def loaded(original, state):
    made = object.__new__(type(original))
    made.__setstate__(state)
    return made


def arrays_in(state, path=()):
    """The path to each."""
    for key, value in state.items() if isinstance(state, dict) else enumerate(state):
        if isinstance(value, np.ndarray):
            yield (*path, key)
        elif isinstance(value, dict | list):
            yield from arrays_in(value, (*path, key))


def changed(state, path, change):
    part = state = copy.deepcopy(state)
    for key in path[:-1]:
        part = part[key]
    part[path[-1]] = change(part[path[-1]])
    return state


def test_any_flipped_bit_in_the_lengths_of_a_pickled_sketch():
    sketch = Sketch(X, axis=1)
    stored, lengths = pickle.dumps(sketch), sketch.__getstate__()["sketches"]["lengths"].tobytes()
    assert stored.count(lengths) == 1
    for bit in range(8 * len(lengths)):
        damaged = bytearray(stored)
        damaged[stored.index(lengths) + bit // 8] ^= 1 << bit % 8
        with pytest.raises(ValueError, match="Sketch is damaged: its lengths do not add up"):
            pickle.loads(damaged)


@pytest.mark.parametrize("kind", STORED)
@pytest.mark.parametrize("change", [lambda a: a[..., :-1], lambda a: a[None], lambda a: None])
def test_a_stored_array_of_another_shape(kind, change):
    original = STORED[kind]()
    state = original.__getstate__()
    for path in arrays_in(state):
        damaged = changed(state, path, change)
        if path[-1] in ("edges", "labels") and np.ndim(change(np.ones((2, 2)))) != 3:
            continue  # a sketch of samples, fewer bins and nameless models are all valid
        with pytest.raises(ValueError, match="is damaged"):
            loaded(original, damaged)


@pytest.mark.parametrize(
    ("kind", "path", "change"),
    [
        ("sketch", ["shape"], lambda _: (4,)),
        ("sketch", ["shape"], lambda _: (-1, -3)),
        ("sketch", ["sketches", "lengths"], lambda a: np.add(a, [-50, 50, 0])),
        ("sketch", ["sketches", "lengths"], lambda a: a.astype(float)),
        ("sketch", ["sketches", "values"], lambda a: a * np.inf),
        ("sketch", ["sketches", "weights"], np.negative),
        ("sketch", ["sketches"], lambda _: {}),
        ("sketch", ["version"], lambda _: 0),
        ("histograms", ["edges"], np.negative),
        ("histograms", ["edges"], lambda a: a[:, :1]),
        ("histograms", ["edges"], lambda a: a.repeat(2, axis=0)),
        ("classes", ["arrays", "kind"], lambda a: a + 64),
        ("classes", ["labels"], lambda a: a[:1]),
        ("labelled", ["axes", 0, "labels"], lambda a: a[:2]),
        ("labelled", ["axes"], lambda a: a * 2),
        ("labelled", ["kind"], lambda _: "mixture"),
        ("mixture", ["arrays", "is_free"], np.logical_not),
    ],
)
def test_a_stored_value_that_cannot_be(kind, path, change):
    original = STORED[kind]()
    with pytest.raises(ValueError, match="is damaged"):
        loaded(original, changed(original.__getstate__(), path, change))


def test_a_flipped_bit_in_the_name_of_an_array():
    stored = pickle.dumps(STORED["split"]())
    with pytest.raises(ValueError, match="Fit is damaged: it lacks 'one_cut'"):
        pickle.loads(stored.replace(b"one_cut", b"one_cuu"))


@pytest.mark.parametrize("kind", STORED)
def test_what_another_processor_stored_is_no_damage(kind):
    def foreign(array):
        narrow = array.astype(np.int32) if array.dtype == np.int64 else array
        return narrow.astype(narrow.dtype.newbyteorder()) if array.dtype.kind in "if" else array

    original = STORED[kind]()
    state = original.__getstate__()
    for path in list(arrays_in(state)):
        state = changed(state, path, foreign)
    models = original, loaded(original, state)
    first, second = map(fit_mixture, models) if isinstance(original, Sketch) else models
    assert first.to_dict()["arrays"] == second.to_dict()["arrays"]
    np.testing.assert_array_equal(first.iloc[1].classify(X), second.iloc[1].classify(X))


def calls_of_the_core(core):
    """Each with one array that belies the others."""
    plan = Pooling.IF_LONG, 100, 1
    samples, ones, few = as_samples(X, np.ones_like(X)), np.ones(3), np.ones(2)
    sketch, each = core.sketch(samples, None, *plan), np.arange(3)
    tables, rule = (np.ones((3, 2)),) * 4, (np.zeros((3, 2)), np.zeros((3, 3), np.intp))

    def mixtures(sketch=sketch, instrument=None, controls=None, n_classes=2):
        return lambda: core.fit_mixtures(sketch, instrument, controls, n_classes, 0, 0, 0, 1)

    for offsets in [0, 40, 121], [-1, 40], [0, 80, 40], []:
        bad = samples._replace(offsets=np.array(offsets, np.intp))
        yield lambda bad=bad: core.sketch(bad, None, *plan)
        yield lambda bad=bad: core.extents(bad, 1)
        yield lambda bad=bad: core.class_moments(bad._replace(codes=Y), 2, None, 1)
    yield lambda: core.sketch(samples._replace(weights=Operand(X[:, :9])), None, *plan)
    yield lambda: core.sketch(samples._replace(x=Operand(X, X[:2] > 0)), None, *plan)
    yield lambda: core.sketch(samples, None, Pooling.ALWAYS, 5, 1)
    yield lambda: core.merge_sketches([sketch, sketch._replace(step=few)], None, 100, 1)
    yield lambda: core.even_bins(samples, few, 9, 1)
    yield lambda: core.with_zeros(samples, np.ones((2, 2, 1)))
    yield lambda: core.prevalence(np.ones((3, 2)), np.ones((2, 2, 3)), 2)
    for codes, offsets in ([0, 2], [0, 1, 2]), ([1, 1], [0, 1, 2]):
        yield partial(core.order_by_code, np.array(codes), np.array(offsets, np.intp))
    for rows, order, starts in ([3], [0], [0]), ([0], [40], [0]), ([0], [0], [1]):
        runs = (np.array(each, np.intp) for each in (rows, order, starts, [0, 1]))
        yield partial(core.take_runs, X, *runs, 1)
    for lengths in [40, 40, 41], [40, -1, 81]:
        yield mixtures(sketch._replace(lengths=np.array(lengths, np.intp)))
    yield mixtures(sketch._replace(weights=few))
    yield mixtures(instrument=Instrument(Scale(), few, few))
    yield mixtures(instrument=Instrument(Scale(), -ones, ones, np.ones((2, 5))))
    yield mixtures(n_classes=33)
    for run in [0, 3], [2, 1]:
        yield mixtures(controls=Controls(few, few, np.tile(np.array(run, np.intp), (3, 2, 1))))
    yield lambda: core.find_thresholds(sketch, None, None, np.ones((2, 2)), 1, True, 1)
    yield lambda: core.find_thresholds(sketch, None, None, None, 2, True, 1)
    models = Models(*tables, np.zeros(3, np.int8), ones, ones < 0)
    yield lambda: core.fit_priors(sketch, None, models.rows(slice(2)), None, 1)
    yield lambda: core.auc(models._replace(cofactor=few))
    yield lambda: core.cuts_at(models, few, True, None)
    yield lambda: core.rates(models, Regions(rule[0], rule[1] + 2), None, True)
    yield lambda: core.share_intervals(models._replace(limits=np.ones((2, 2))), ones, tables[0], 2)
    yield lambda: core.are_nested(models, few)
    yield lambda: core.auc(models._replace(rounding=np.ones((3, 4))))
    fitted = Fitted(*tables, np.zeros((3, 5)))
    yield lambda: core.tally_scores(samples._replace(codes=Y), None, fitted.rows(slice(2)), 1)
    yield lambda: core.check_figures(np.ones((3, 2, 9)), None, fitted, 1)
    yield lambda: core.sorted_facts(sketch, None, few)
    known = Knowledge(tables[0], ones < 0, ones < 0, None, np.ones((3, 6), bool), [bytes(8)] * 3)
    yield lambda: core.cut_intervals(models, known, tables[0], 2)
    yield lambda: core.regions((*tables[:3], np.ones((2, 2))))
    yield lambda: core.own_rules(Regions(*rule), None, few < 0)
    yield lambda: core.classify(*rule, Operand(ones), each + 1, np.empty(3, np.intp))
    yield lambda: core.posteriors(tables, Operand(ones), each - 1, np.empty((3, 2)))
    yield lambda: core.posteriors(tables, Operand(ones), each, np.empty((3, 1)))
    yield lambda: core.cuts_in_units(Scale(each[:2], few), np.ones((3, 1)))


@pytest.mark.usefixtures("compiled")
def test_the_core_checks_each_length_against_its_array():
    for call in calls_of_the_core(_backend.active):
        with pytest.raises(ValueError, match="core was given inconsistent arrays"):
            call()
