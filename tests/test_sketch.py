"""Samples that come in pieces, or as a histogram."""

import pickle
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import mpmath
import numpy as np
import pytest
from processes import starts_threads

from cgbthresh import Sketch, choose_classes, find_threshold, fit, fit_mixture
from cgbthresh._batches import summary

pytestmark = pytest.mark.usefixtures("backend")


def parameters(model):
    return np.array([model.prior, model.mu, model.sigma])


@mpmath.workdps(30)
def exact_counts(edges, mu, sigma, size=1e6):
    below = [[mpmath.ncdf(edge, *own) for edge in edges] for own in np.broadcast(mu, sigma)]
    return size * np.diff(below).astype(float).sum(axis=0)


@pytest.mark.parametrize("order", ["mixed", "drifting", "sorted"])
@pytest.mark.parametrize("n_pieces", [4, 100])
def test_merged_sketches_give_the_fit_in_memory(order, n_pieces):
    r = np.random.default_rng(0)
    x = r.normal(10 + 4 * (r.random(200_000) < np.linspace(0, 0.6, 200_000)))
    x = {"mixed": r.permutation(x), "drifting": x, "sorted": np.sort(x)}[order]
    pieces, streamed = np.array_split(x, n_pieces), Sketch()
    for piece in pieces:
        streamed.add(piece)
    for sketch in streamed, sum(map(Sketch, pieces[::-1])):
        np.testing.assert_allclose(
            parameters(fit_mixture(sketch)), parameters(fit_mixture(x)), 1e-6
        )
        assert len(pickle.dumps(sketch)) < 200_000


@pytest.mark.parametrize("options", [{}, {"limits": (2.5, 60)}, {"transform": "log"}])
def test_a_small_sketch_loses_nothing(options):
    r = np.random.default_rng(0)
    x = r.poisson(r.choice([3, 40], (2, 600)))
    sketch = Sketch(x[:, :100], axis=1) + Sketch(x[:, 100:].T, axis=0)
    found, wanted = fit_mixture(sketch, **options), fit_mixture(x, axis=1, **options)
    np.testing.assert_array_equal(parameters(found), parameters(wanted))
    np.testing.assert_array_equal(choose_classes(sketch, 3).bic, choose_classes(x, 3, axis=1).bic)
    assert find_threshold(sketch).threshold.tolist() == find_threshold(x, axis=1).threshold.tolist()


@pytest.mark.parametrize("transform", ["log", "logit"])
def test_a_sketch_suits_any_scale(transform):
    r = np.random.default_rng(0)
    odds = np.exp(r.normal(12 * r.integers(2, size=100_000), 3))
    x = odds / (1 + odds) if transform == "logit" else odds
    found, wanted = (
        fit_mixture(s, transform=transform) for s in (sum(map(Sketch, x.reshape(10, -1))), x)
    )
    np.testing.assert_allclose(parameters(found), parameters(wanted), 1e-6, 1e-6)


def test_adding_changes_only_its_own_sketch():
    first, second = Sketch([1, 2]), Sketch([3], weights=[5])
    both = first + second + Sketch()
    assert both.add([4, np.nan]) is both
    assert list(map(repr, (first, second, both))) == [f"Sketch(weight={n})" for n in (2, 5, 8)]


@starts_threads
def test_threads_that_add_to_one_sketch_lose_no_sample():
    pieces, sketch = np.random.default_rng(0).normal(size=(60, 5000)), Sketch()
    with ThreadPoolExecutor(4) as pool:
        assert all(each is sketch for each in pool.map(sketch.add, pieces))
    assert repr(sketch) == "Sketch(weight=300000)"


def test_an_add_that_interrupts_another_loses_no_sample(monkeypatch):
    # As the handler of a signal would. A subclass need not be hashable.
    sketch = type("Own", (Sketch,), {"__hash__": None})([1])

    def interrupted(*arguments):
        monkeypatch.undo()
        sketch.add([2, 3])
        return summary.Summary.plus(*arguments)

    monkeypatch.setattr(summary.Summary, "plus", interrupted)
    assert repr(sketch.add([4, 5, 6, 7])) == "Sketch(weight=7)"


def test_a_sketch_pickles_with_its_format():
    sketch = Sketch.from_histogram([[5, 30, 9, 1, 8, 40, 7]] * 2, np.arange(8) * 2)
    stored = Path(__file__).with_name("format_1_sketch.pickle").read_bytes()
    for copy in map(pickle.loads, (pickle.dumps(sketch), stored)):
        assert fit_mixture(copy + sketch).mu.tolist() == fit_mixture(sketch + sketch).mu.tolist()
    assert repr(pickle.loads(pickle.dumps(Sketch()))) == "Sketch()"
    with pytest.raises(ValueError, match="stored in format 3 by a later cgbthresh"):
        Sketch().__setstate__(sketch.__getstate__() | {"version": 3})


@pytest.mark.parametrize(
    "edges",
    [np.arange(-72, 133, 12), [-np.inf, -9, 0, 5, 15, 30, 45, 50, 62, 70, np.inf]],
    ids=["even", "uneven and open"],
)
def test_wide_bins_do_not_inflate_the_sigmas(edges):
    sketch = Sketch.from_histogram(exact_counts(edges, [0, 60], 9), edges, weights_are="counts")
    for model in fit_mixture(sketch), find_threshold(sketch).model:
        np.testing.assert_allclose(parameters(model), [[0.5] * 2, [0, 60], [9] * 2], atol=1e-4)
        assert model.confusion()[0, 1] == pytest.approx(4.29e-4, 1e-2)
        assert model.separated
    assert choose_classes(sketch, 4).n_classes == 2


@pytest.mark.parametrize("first", [-np.inf, 0])
def test_bins_on_a_scale_with_limits(first):
    logs = np.r_[-np.inf, np.arange(-2, 9.1, 0.75), np.inf]
    sketch = Sketch.from_histogram(
        exact_counts(logs, [0, 6], 1), np.r_[first, np.exp(logs[1:])], weights_are="counts"
    )
    for limits in None, (0.4, 700), (0.5, 500):
        model = fit_mixture(sketch, transform="log", limits=limits)
        np.testing.assert_allclose([model.mu, model.sigma], [[0, 6], [1, 1]], atol=1e-5)


@pytest.mark.parametrize("n_levels", [8, 16])
def test_flash_levels_from_their_histogram(n_levels):
    mu, sigma = np.r_[-90, 65 + 62 * np.arange(n_levels - 1)], np.r_[48, [9] * (n_levels - 1)]
    edges = np.arange(-360, mu[-1] + 70, 12)
    counts = np.random.default_rng(0).poisson(exact_counts(edges, mu, sigma, 1e5))
    model = fit_mixture(Sketch.from_histogram(counts, edges), n_levels)
    np.testing.assert_allclose(model.mu, mu, atol=0.5)
    np.testing.assert_allclose(model.sigma, sigma, 0.015)
    assert model.separated


@pytest.mark.parametrize(
    ("draw", "edges"),
    [
        (lambda r, n: r.exponential(1, n), np.r_[0:1:0.05, 1:12]),
        (lambda r, n: r.gamma(2, 10, n), np.r_[0:30, 30:200:20]),
        (lambda r, n: r.lognormal(0, 1, n), np.r_[0:2:0.1, 2:50:2]),
        (lambda r, n: abs(r.normal(size=n)), np.r_[0:1:0.1, 1:6]),
        (lambda r, n: r.normal(size=n), np.r_[-10, -2:2:0.25, 2, 10]),
        (lambda r, n: r.normal(size=n), np.r_[-6, -2, -1:1:0.1, 1, 2, 6]),
    ],
)
@pytest.mark.parametrize("size", [2000, 100_000])
def test_bins_that_widen_are_no_valley(draw, edges, size):
    sketch = Sketch.from_histogram(*np.histogram(draw(np.random.default_rng(0), size), edges))
    with pytest.warns(UserWarning, match="not separated"):
        assert find_threshold(sketch).confidence < 0.5


def test_each_histogram_may_have_its_own_edges():
    edges = np.arange(-72, 133, 12) + np.array([[0], [5]])
    sketch = Sketch.from_histogram(
        [exact_counts(own, [0, 60], 9) for own in edges], edges, weights_are="counts"
    )
    np.testing.assert_allclose(fit_mixture(sketch + sketch).mu, [[0, 60]] * 2, atol=1e-5)


def histogram(edges=(0, 1, 2)):
    return Sketch.from_histogram([3, 4], edges)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: histogram([0, 2, 2]), ValueError, r"must rise, but edges\[1\] is 2 and edges\[2"),
        (lambda: histogram([0, np.nan, 2]), ValueError, "edges must rise"),
        (lambda: histogram([0, 1]), ValueError, "needs one more"),
        (lambda: histogram([-np.inf, 1, np.inf]), ValueError, "two that are finite"),
        (lambda: Sketch.from_histogram([3, -4], [0, 1, 2]), ValueError, r"counts\[1\] is -4"),
        (lambda: histogram() + histogram([0, 1, 3]), ValueError, "has other edges"),
        (lambda: histogram().add([1]), ValueError, "cannot share a sketch"),
        (lambda: Sketch([1]) + Sketch([[1], [2]], axis=1), ValueError, r"shape \(2,\), but the"),
        (lambda: Sketch([1]) + np.ones(2), TypeError, "Sketch"),
        (lambda: Sketch(axis=0), TypeError, "pass them to add"),
        (lambda: fit_mixture(histogram()), ValueError, "3 finite edges cannot determine 5"),
        (lambda: fit_mixture(iter([[1], [2]])), TypeError, "add each to a Sketch"),
        (lambda: fit_mixture(Sketch()), ValueError, "an empty Sketch"),
        (lambda: fit_mixture(Sketch([])), ValueError, "it has no samples"),
        (lambda: fit_mixture(histogram(), weights=[1, 2]), TypeError, "takes no weights"),
        (lambda: find_threshold(histogram(), by=[1, 2]), TypeError, "takes no by"),
        (lambda: find_threshold(histogram(), axis=0), TypeError, "takes no axis"),
        (lambda: fit(histogram(), [0, 1]), TypeError, "takes no y"),
    ],
)
def test_bad_input(call, error, message):
    with pytest.raises(error, match=message):
        call()


def test_a_refused_batch_leaves_the_sketch_as_it_was():
    sketch = Sketch([1, 2])
    with pytest.raises(ValueError, match="weights"):
        sketch.add([3, 4], weights=[1, -1])
    assert repr(sketch) == "Sketch(weight=2)"


def test_a_buffer_may_be_filled_again_once_it_is_added():
    x = np.random.default_rng(0).normal(6 * (np.arange(600) % 2)).reshape(6, 50, 2)
    sketch, buffer, weights = Sketch(), np.empty((50, 2)), np.empty(50)
    for i, piece in enumerate(x):
        buffer[:], weights[:] = piece, i + 1
        sketch.add(buffer, axis=0, weights=weights)
    whole = fit_mixture(x.reshape(-1, 2), axis=0, weights=np.arange(1, 7).repeat(50))
    np.testing.assert_allclose(parameters(fit_mixture(sketch)), parameters(whole), 1e-9)


def test_pieces_of_any_kind_wait_together():
    x = np.random.default_rng(0).normal(40 * (np.arange(400) % 2) + 50, 6).round().reshape(4, -1)
    hidden = np.arange(100) % 7 == 0
    sketch = Sketch(x[0].astype(np.uint8)).add(np.ma.array(x[1].astype(int), mask=hidden))
    sketch = sketch.add(x[2], weights=2).add(Sketch(x[3].astype(np.float32))).add([])
    whole = fit_mixture(np.r_[x[0], x[1][~hidden], x[2], x[2], x[3]])
    for own in sketch, pickle.loads(pickle.dumps(sketch)):
        np.testing.assert_allclose(parameters(fit_mixture(own)), parameters(whole), 1e-9)


def test_small_pieces_are_merged_seldom_and_take_bounded_room(monkeypatch):
    mergers, merge = [], summary.merged
    monkeypatch.setattr(summary, "merged", lambda *parts: mergers.append(0) or merge(*parts))
    sketch, rng = Sketch(), np.random.default_rng(0)
    for _ in range(1200):
        sketch.add(rng.normal(size=1000))
        assert len(sketch._summary.parts) < 300
    assert len(mergers) < 10
    assert repr(sketch) == "Sketch(weight=1.2e+06)"


def test_a_look_at_a_sketch_changes_no_later_result():
    rng = np.random.default_rng(0)
    seen, unseen = Sketch(), Sketch()
    for piece in rng.normal(4 * rng.integers(0, 2, (8, 5000))):
        fit_mixture(seen.add(piece))
        unseen.add(piece)
    assert pickle.dumps(seen) == pickle.dumps(unseen)
