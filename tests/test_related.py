"""find_threshold on specimens of one measurement."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import cgbthresh
from cgbthresh import Sketch, find_threshold
from cgbthresh._types import Controls, Sketches

pytestmark = pytest.mark.filterwarnings("ignore:.*not separated")
on_each_backend = pytest.mark.usefixtures("backend")

SHARES = np.array([0, 0, 0, 0.06, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.8, 1])
IS_MIXED = (SHARES > 0) & (SHARES < 1)


def plate(r, distance=8, drift=0, size=400):
    """The wells' samples, and which of them are of the upper class."""
    truth = r.random((len(SHARES), size)) < SHARES[:, None]
    return r.normal(distance * truth) + r.normal(0, drift, (len(SHARES), 1)), truth


def related(x, **options):
    return find_threshold(x, axis=-1, related=True, **options)


def errors(x, truth, split):
    return np.mean((x > split.threshold[:, None]) != truth)


@on_each_backend
@pytest.mark.parametrize("scale", [np.positive, np.exp, lambda x: (20 * x + 100).round()])
def test_a_well_of_one_class_gets_the_cut_of_the_others(scale):
    x, truth = plate(np.random.default_rng(0))
    split = related(x := scale(x))
    assert_array_equal(split.separated, IS_MIXED)
    assert errors(x, truth, split) < 0.001
    assert np.ptp(split.threshold[~IS_MIXED]) == 0
    assert scale(np.array(3.3)) < split.threshold[0] < scale(np.array(4.7))
    assert (split.confidence[~IS_MIXED] < 0.3).all()
    assert_array_equal(split.model.classify(x, axis=1), x > split.threshold[:, None])
    assert_array_equal(split.model.n[[0, -1]], [[400, 0], [0, 400]])


@pytest.mark.parametrize(("distance", "drift"), [(3, 0), (3, 0.5), (5, 1), (8, 2)])
def test_it_beats_cutting_each_alone_and_keeps_up_with_one_cut_for_all(distance, drift):
    r, found = np.random.default_rng(0), []
    for _ in range(10):
        x, truth = plate(r, distance, drift)
        pooled = np.mean((x > find_threshold(x).threshold) != truth)
        found.append([errors(x, truth, s) for s in (related(x), find_threshold(x, axis=1))])
        found[-1].append(pooled)
    together, alone, pooled = np.mean(found, axis=0)
    assert together < 0.7 * alone
    assert together < pooled + 0.003


def test_specimens_that_differ_a_lot_keep_their_own_cuts():
    r = np.random.default_rng(0)
    truth = r.random((20, 1000)) < r.uniform(0.2, 0.6, (20, 1))
    x = (r.normal(7 * truth) + r.uniform(3, 30, (20, 1))) * r.lognormal(0, 1, (20, 1))
    split = related(x)
    assert split.separated.all()
    assert errors(x, truth, split) < 0.001


def test_wells_that_are_each_of_one_class_are_cut_between_the_classes():
    truth = np.repeat([False, True] * 6, 200).reshape(12, 200)
    split = related(x := np.random.default_rng(0).normal(10 * truth))
    assert (errors(x, truth, split), split.separated.any()) == (0, False)


def test_the_others_say_which_valley_is_meant():
    r = np.random.default_rng(0)
    positives = [3000, 1000, 300, 100, 30, 0, 0]
    bands = [np.repeat([5200, 8500, 18_500], [80, 9920 - n, n]) for n in positives]
    split = related(x := r.normal(bands, 300))
    assert (x > split.threshold[:, None]).sum(axis=1).tolist() == positives


@on_each_backend
def test_it_combines_with_controls_and_a_range():
    r = np.random.default_rng(0)
    x = r.normal([0, 10, 20] * 100, size=(6, 300))
    for options, called in [
        ({"controls": (r.normal([0, 10] * 30), None)}, 100),
        ({"controls": (r.normal(size=60), None)}, 200),
        ({"within": (12, None)}, 100),
        ({"within": (None, 8)}, 200),
    ]:
        assert ((x > related(x, **options).threshold[:, None]).sum(axis=1) == called).all()
    cuts = related(plate(r)[0], within=(4.8, 5)).threshold
    assert ((cuts >= 4.8) & (cuts <= 5)).all()


@on_each_backend
def test_constant_and_invalid_wells_stop_no_other():
    x, _ = plate(np.random.default_rng(0))
    x[0], x[1], x[-1] = np.nan, 0, 9
    with pytest.raises(ValueError, match=r"x\[0, :\]: it has no samples"):
        related(x)
    cuts = related(x, invalid="nan").threshold
    assert np.isnan(cuts[0])
    assert ((cuts[1:] > 2.5) & (cuts[1:] < 5.5)).all()
    assert related(np.ones((3, 5))).threshold.tolist() == [1, 1, 1]
    assert related(np.ones((0, 5))).threshold.shape == (0,)


def test_one_specimen_is_cut_as_if_alone():
    x = plate(np.random.default_rng(0))[0][5:6]
    assert related(x).threshold == find_threshold(x, axis=1).threshold


def test_each_form_of_the_same_plate_gives_the_same_cuts(on_three_threads):
    r = np.random.default_rng(0)
    x, other = (plate(r, 4, 0.5)[0].round(1) * factor for factor in (1, 100))
    expected, order = related(x, threads=1).threshold, r.permutation(len(x))
    keys = np.arange(len(x)).repeat(x.shape[1])
    levels = np.unique(x)
    for cuts in (
        on_three_threads(related, x).threshold,
        related(x[order]).threshold[order.argsort()],
        find_threshold(x.ravel(), by=keys, related=True).threshold,
        related(np.stack([other, x], axis=1)).threshold[:, 1],
        find_threshold(np.c_[x.ravel(), other.ravel()], axis=0, by=keys, related=True)[0][:, 0],
        related(levels, weights=(x[:, None] == levels[:, None]).sum(axis=2)).threshold,
        find_threshold(Sketch().add(x, axis=1), related=True).threshold,
        related(x * 2.0**900).threshold / 2.0**900,
    ):
        assert_allclose(cuts, expected, rtol=1e-5)


@on_each_backend
def test_histograms_are_related_too():
    x, truth = plate(np.random.default_rng(0))
    edges = np.r_[-np.inf, np.linspace(-3, 11, 40), np.inf]
    sketch = Sketch.from_histogram([np.histogram(own, edges)[0] for own in x], edges)
    assert errors(x, truth, find_threshold(sketch, related=True)) < 0.001


def test_a_plate_of_several_blocks_is_one_plate():
    truth = np.zeros((3000, 200), bool)
    truth[-100:, :80] = True
    split = related(x := np.random.default_rng(0).normal(9 * truth))
    assert errors(x, truth, split) < 1e-4
    assert_array_equal(split.separated, truth[:, 0])


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"related": True}, ValueError, "x is one: pass by or axis"),
        ({"related": "well", "axis": 1}, TypeError, "must be True or False"),
    ],
)
def test_bad_calls(options, error, message):
    with pytest.raises(error, match=message):
        find_threshold(np.eye(6), **options)


def test_the_backends_agree(core_and_fallback):
    r = np.random.default_rng(0)
    for x in plate(r, 3, 1)[0], np.exp(plate(r, 5, 0.2, 2000)[0]), r.poisson(plate(r)[1] * 9 + 1):
        *found, expected = core_and_fallback(lambda x=x: related(x, controls=(x[0, :20], None)))
        for split in found:
            assert_allclose(split.threshold, expected.threshold, 1e-4)
            assert_allclose(split.confidence, expected.confidence, atol=1e-3)


def test_the_second_scorer_sees_the_same_on_each_backend(core_and_fallback):
    x, flags = np.sort(plate(np.random.default_rng(0), 4, 1)[0]), np.zeros(len(SHARES), bool)
    sketch = Sketches(x.ravel(), np.ones(x.size), np.full(len(x), 400), flags * 0.0, flags, flags)
    controls = Controls(np.arange(7.0), np.ones(7), np.tile([[0, 3], [3, 7]], (len(x), 1, 1)))
    *found, expected = core_and_fallback(
        lambda: cgbthresh._backend.active.context_features(sketch, controls)
    )
    for specimens in found:
        for own, other in zip(specimens, expected, strict=True):
            assert_array_equal(own[1], other[1])
            assert_allclose(own[0], other[0], atol=5e-3)


@pytest.mark.parametrize(
    "failed", [lambda x: 0 * x, lambda x: 3 * x, lambda x: x + 8, lambda x: x / 10]
)
@pytest.mark.parametrize("n_failed", [1, 8])
def test_failed_wells_spoil_no_others(failed, n_failed):
    r = np.random.default_rng(0)
    truth = r.random((96, 1000)) < 0.3
    x = r.normal(3 + 8 * truth)
    x[:n_failed] = failed(x[:n_failed])
    split = related(x)
    assert np.mean(((x > split.threshold[:, None]) != truth)[n_failed:]) < 0.001
    assert split.separated[n_failed:].mean() > 0.95


@pytest.mark.parametrize("chunks", [(5, 400), (12, 150)])
def test_a_lazy_plate(chunks):
    x = plate(np.random.default_rng(0))[0]
    lazy = pytest.importorskip("dask.array").from_array(x, chunks)
    assert_allclose(related(lazy).threshold, related(x).threshold)
    keys = np.arange(len(x)).repeat(x.shape[1])
    assert_allclose(find_threshold(lazy.ravel(), by=keys, related=True)[0], related(x).threshold)
    assert_allclose(find_threshold(Sketch().add(lazy, axis=1))[0], find_threshold(x, axis=1)[0])
