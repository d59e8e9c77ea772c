"""The sketch that every unlabelled fit starts from, against numpy.unique."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from samples import any_magnitude

from cgbthresh import _backend
from cgbthresh._types import LONG_PROBLEM, POOLED_ROOM, SKETCH_SIZE, Operand, Pooling, Ragged

pytestmark = pytest.mark.usefixtures("backend")
LIMITS = np.finfo(float)


def signs(r, n):
    return r.choice([-1.0, 1.0], n)


AWKWARD = {
    "signed zeros": lambda r, n: r.choice([-0.0, 0.0, -5e-324, 5e-324, 1], n),
    "subnormal": lambda r, n: r.integers(-n, n, n) * LIMITS.smallest_subnormal,
    "any magnitude": lambda r, n: any_magnitude(r, n, "float64") * signs(r, n),
    "near the largest": lambda r, n: r.uniform(0.5, 1, n) * LIMITS.max * signs(r, n),
    "one ulp apart": lambda r, n: 1 + r.integers(-n, n, n) * LIMITS.epsneg,
    "one far outlier": lambda r, n: np.r_[1e300, r.normal(size=n - 1)],
    "clusters within clusters": lambda r, n: (r.integers(0, 3, (n, 5)) * 1e-3 ** np.arange(5)).sum(
        1
    ),
    "heavy ties": lambda r, n: np.where(r.random(n) < 0.9, 0.25, r.normal(size=n)),
    "constant": lambda r, n: np.full(n, -7.0),
    "falling": lambda r, n: -np.arange(n) / 3,
    "not finite": lambda r, n: r.choice([np.nan, np.inf, -np.inf, 1, 2], n),
    "large integers": lambda r, n: r.integers(-(2**53), 2**53, n),
    "float32": lambda r, n: any_magnitude(r, n, "float32"),
}


def sketch(x, weights=None, size=None):
    """Of one problem, which is pooled only if there is a size."""
    samples = Ragged(
        Operand(x),
        None if weights is None else Operand(weights),
        None,
        np.array([0, len(x)], np.intp),
    )
    pooling = Pooling.ALWAYS if size else Pooling.NEVER
    return _backend.active.sketch(samples, None, pooling, size or SKETCH_SIZE, 1)


def assert_is_exact(found, x, weights):
    counted = np.isfinite(x) & (weights > 0)
    values, places = np.unique(x[counted].astype(float), return_inverse=True)
    assert_array_equal(found.values, values)
    assert_array_equal(found.weights, np.bincount(places, weights[counted]))
    assert (found.lengths, found.is_pooled) == (len(values), False)
    with np.errstate(over="ignore"):
        assert found.step == np.diff(values).min(initial=np.inf)
    assert found.are_whole == (values == values.round()).all()


@pytest.mark.parametrize("name", AWKWARD)
def test_a_sketch_that_is_not_pooled_is_exact(name):
    r = np.random.default_rng(0)
    for n in (2, 24, 25, 700, 20_000):  # around where the sort changes its method
        x, weights = AWKWARD[name](r, n), r.integers(0, 8, n) / 4  # whose sums are exact
        assert_is_exact(sketch(x), x, np.ones(n))
        assert_is_exact(sketch(x, weights), x, weights)


@pytest.mark.parametrize("name", AWKWARD)
def test_a_long_sketch_keeps_the_weight_and_the_order(name):
    x = AWKWARD[name](np.random.default_rng(0), LONG_PROBLEM + 1)
    found, exact = sketch(x, size=SKETCH_SIZE), np.sort(x[np.isfinite(x)].astype(float))
    if len(np.unique(exact)) <= SKETCH_SIZE:
        assert_is_exact(found, x, np.ones(len(x)))
    assert len(found.values) == found.lengths <= POOLED_ROOM * SKETCH_SIZE
    assert (found.values[1:] > found.values[:-1]).all()
    assert (found.weights > 0).all()
    assert exact[0] <= found.values[0] <= found.values[-1] <= exact[-1]
    assert_allclose(found.weights.sum(), len(exact), rtol=1e-12)
    ranks = exact.searchsorted(found.values, "right")
    assert_allclose(found.weights.cumsum() / len(exact), ranks / len(exact), atol=0.01)


def test_pooling_begins_where_its_room_ends():
    """Python plans by POOLED_ROOM, of which the core has its own copy."""
    x = np.random.default_rng(0).normal(size=POOLED_ROOM * 500 + 1)
    assert_is_exact(sketch(x[1:], size=500), x[1:], np.ones(len(x) - 1))
    pooled = sketch(x, size=500)
    assert pooled.is_pooled
    assert pooled.lengths < len(x)
    moments = [[w @ v**power for power in range(4)] for v, w in (pooled[:2], (x, np.ones(len(x))))]
    assert_allclose(*moments, atol=1e-8)


@pytest.mark.parametrize("n", [LONG_PROBLEM, LONG_PROBLEM + 1])
def test_only_a_long_problem_is_pooled(n):
    """The core has its own copy of LONG_PROBLEM."""
    x = np.random.default_rng(0).normal(size=n)
    samples = Ragged(Operand(x), None, None, np.array([0, n], np.intp))
    found = _backend.active.sketch(samples, None, Pooling.IF_LONG, SKETCH_SIZE, 1)
    assert found.is_pooled == (n > LONG_PROBLEM)


LAYOUTS = {
    "plain": lambda x: x,
    "a channel": lambda x: np.stack([x, x + 1, x], -1)[..., 0],
    "a tile": lambda x: np.pad(x, 3)[3:-3, 3:-3],
    "swapped": lambda x: x.astype(x.dtype.newbyteorder()),
}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("kind", ["u1", "i1", "u2", "i2"])
def test_integers_are_counted_exactly(kind, layout):
    ends = np.iinfo(kind).min, np.iinfo(kind).max
    x = np.random.default_rng(0).integers(*ends, (263, 257), kind, endpoint=True)
    x.flat[:2] = ends
    samples = Ragged(Operand(LAYOUTS[layout](x)), None, None, np.array([0, x.size], np.intp))
    found = _backend.active.sketch(samples, None, Pooling.IF_LONG, SKETCH_SIZE, None)
    assert_is_exact(found, x.ravel().astype(float), np.ones(x.size))
