"""What all element-wise functions share: layouts, dtypes, broadcasting, `out` and memory."""

import tracemalloc
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from samples import LAYOUTS, any_magnitude, assert_same_bits, hard_families, ordinary

import cgbthresh as cg
from cgbthresh import threshold

pytestmark = pytest.mark.usefixtures("backend")

# Each takes six arrays.
WITH_OUT = {
    "threshold": threshold,
    "costs": lambda *a, **k: threshold(*a[:4], cost1=a[4], cost2=a[5], **k),
    "log_odds": lambda *a, **k: cg.log_odds(a[5], *a, **k),
    "posterior": lambda *a, **k: cg.posterior(a[5], *a, **k),
    "overlap": lambda *a, **k: cg.overlap(*a[:4], **k),
}
FUNCTIONS = WITH_OUT | {
    "boundaries": cg.boundaries,
    "error_rates": cg.error_rates,
    "one cut": lambda *a, **k: cg.error_rates(*a, at=a[5], **k),
}


@pytest.fixture(params=FUNCTIONS)
def function(request):
    return FUNCTIONS[request.param]


def awkward(dtype):
    """Ordinary, extreme, missing and invalid problems, shuffled into shape (5, 9, 7)."""
    families = [a for a in hard_families(40, dtype).values() if len(a) == 6]
    table = np.random.default_rng(0).permutation(np.concatenate(families, axis=1), axis=1)[:, :315]
    table[0, ::17], table[3, ::19], table[4, ::23] = np.nan, -1, 0
    return [row.reshape(5, 9, 7).copy() for row in table]


def test_any_layout_gives_the_same_bits(function, dtype):
    arguments = awkward(dtype)
    expected = function(*arguments, invalid="nan")
    for layout in LAYOUTS.values():
        assert_same_bits(function(*map(layout, arguments), invalid="nan"), expected)
    mixed = [layout(a) for layout, a in zip(list(LAYOUTS.values())[1:], arguments, strict=False)]
    assert_same_bits(function(*mixed, invalid="nan"), expected)


def test_position_and_scalar_calls_give_the_same_bits(function, dtype):
    arguments = [a.ravel() for a in awkward(dtype)]
    expected = np.array(function(*arguments, invalid="nan"))
    for start in (1, 2, 3, 7, 312):
        part = function(*(a[start:] for a in arguments), invalid="nan")
        assert_same_bits(part, expected[..., start:])
    for i in range(60):
        scalars = [a[i].item() if dtype == "float64" else a[i] for a in arguments]
        assert_same_bits(function(*scalars, invalid="nan"), expected[..., i])


def test_a_rare_problem_and_its_ordinary_neighbours_do_not_affect_each_other(function, dtype):
    rare = np.array([a.ravel()[:120] for a in awkward(dtype)])
    plain = np.array(ordinary(rare.shape[1] * 300, dtype))
    plain[2] = plain[0] + 40  # so that all of them cross
    expected = np.array(function(*plain))
    expected[..., 150::300] = function(*rare, invalid="nan")
    plain[:, 150::300] = rare
    assert_same_bits(function(*plain, invalid="nan"), expected)


@pytest.mark.parametrize("scalars", [(), (1, 3, 4), (1, 3), (4,)])
@pytest.mark.parametrize("name", ["prior1", "prior2"])
def test_long_runs_give_the_same_bits_at_any_alignment(name, scalars, dtype):
    arrays = [*ordinary(3000, dtype)[:4], np.linspace(0, 1, 3000, dtype=dtype)]
    full = [np.full_like(a, a[700]) if i in scalars else a for i, a in enumerate(arrays)]
    for function in (threshold, cg.boundaries, cg.error_rates):
        expected = np.array(function(*full[:4], **{name: full[4]}, cost1=np.ones(3000, dtype)))
        for start in range(16):
            *classes, prior = (a[0] if i in scalars else a[start:] for i, a in enumerate(full))
            assert_same_bits(function(*classes, **{name: prior}), expected[..., start:])


def test_broadcast_operands_give_the_same_bits(function, dtype):
    rng = np.random.default_rng(0)
    for _ in range(12):
        shapes = [(3, 1, 300), (), (), (), (4, 1), (300,), (3, 4, 1)]
        arguments = [
            a[(0,) * (3 - len(shape)) + tuple(map(slice, shape))]
            for a in ordinary((3, 4, 300), dtype)
            for shape in [shapes[rng.integers(len(shapes))]]
        ]
        result = np.array(function(*arguments))
        expanded = np.array(function(*(a.copy() for a in np.broadcast_arrays(*arguments))))
        assert_same_bits(np.broadcast_to(result, expanded.shape), expanded)


def test_thread_count_changes_no_bit(function, dtype, on_three_threads):
    arguments = [a.T for a in ordinary((7, 100_003), dtype)]
    assert_same_bits(on_three_threads(function, *arguments), function(*arguments, threads=1))


def test_valid_input_never_gives_nan(function, dtype):
    rng, limits = np.random.default_rng(4), np.finfo(dtype)
    corners = np.array([limits.smallest_subnormal, limits.tiny, 1, 2, limits.max], dtype)
    sizes = [
        np.where(rng.random(4000) < 0.5, any_magnitude(rng, 4000, dtype), rng.choice(corners, 4000))
        for _ in range(6)
    ]
    for i in (0, 2):
        sizes[i] *= rng.choice([-1, 0, 1], 4000)
    sizes[4][::10] = 0
    assert not np.isnan(function(*sizes)).any()


@pytest.mark.parametrize("name", WITH_OUT)
def test_out_in_any_layout_and_overlap(name, dtype):
    function, arguments = WITH_OUT[name], awkward(dtype)
    expected = function(*arguments, invalid="nan")
    for layout in LAYOUTS.keys() - {"read-only"}:
        out = LAYOUTS[layout](np.zeros_like(expected))
        assert function(*arguments, out=out, invalid="nan") is out
        assert_same_bits(out, expected)
    for position in range(6):
        for view in (np.asarray, np.flip):
            copies = [a.copy() for a in arguments]
            assert_same_bits(function(*copies, out=view(copies[position]), invalid="nan"), expected)


def test_large_out_that_overlaps():
    mu = np.linspace(0, 1, 150_001)
    expected = threshold(mu[:-1], 1, 3, 2)
    for part in (slice(1, None), slice(-1)):
        storage = mu.copy()
        assert_same_bits(threshold(storage[:-1], 1, 3, 2, out=storage[part]), expected)


@pytest.mark.parametrize("layout", sorted(LAYOUTS.keys() - {"read-only", "masked"}))
@pytest.mark.parametrize("rows", [1, 32, 33, 15_000])
def test_a_refused_call_leaves_a_small_out_as_it_was(rows, layout, dtype):
    sigma = np.linspace(1, 2, rows * 8, dtype=dtype).reshape(rows, 8)
    sigma[rows // 2, 3] = -1
    out = LAYOUTS[layout](sigma * 7)
    for sigma2 in (2, 1e-60):  # the second makes float32 compute in float64
        with pytest.raises(ValueError, match="sigma1"):
            threshold(0, sigma, 3, sigma2, out=out)
        assert_same_bits(out, sigma * 7)


@pytest.mark.parametrize("size", [9, 5000, 150_000])
def test_a_refused_call_loses_no_input(size):
    sigma = np.linspace(1, 2, size)
    sigma[-1] = -1
    before = sigma.copy()
    with pytest.raises(ValueError, match="sigma1"):
        threshold(0, sigma, 3, 2, out=sigma)
    assert_same_bits(sigma, before)


def test_arguments_broadcast_to_out():
    assert_array_equal(threshold(0, 1, 3, 1, out=np.zeros((2, 3))), np.full((2, 3), 1.5))


@pytest.mark.parametrize("code", "?bBhHiIlLqQefdg")
def test_every_real_dtype(code):
    values = np.array([0, 1, 100, 127, 6e-7, -100 if code in "bhilqefdg" else 3]).astype(code)
    expected = threshold(values.astype(float), 1, 3, 2)
    for layout in LAYOUTS.values():
        assert_same_bits(threshold(layout(values), np.float64(1), 3, 2), expected)


def test_result_types():
    single = np.ones(2, np.float32)
    assert type(threshold(0, 1, 3.0, Fraction(2), Decimal("0.5"), cost1=True)) is float
    assert list(map(type, cg.boundaries(0, 1, 3, 2))) == [float, float, int]
    assert list(map(type, cg.boundaries(np.float64(0), 1, 3, 2))) == [np.float64] * 2 + [np.int8]
    assert type(threshold(np.float32(0), 1, 3, 2)) is np.float32
    assert type(threshold(np.array(0.0), 1, 3, 2)) is np.float64
    assert threshold(single, 1, 3.0, single, 0.3).dtype == np.float32
    for other in (np.float64(1), [1.0], np.ones(2), np.ones(2, np.int8), np.ones(2, np.float16)):
        assert threshold(single, other, 3, 2).dtype == np.float64
    assert threshold(0, 1, 10**30, 1) == 5e29


def test_python_numbers_beside_float32_are_taken_in_float64():
    for mu in (np.zeros(2, np.float32), np.zeros(4, np.float32)[::2]):
        assert_allclose(threshold(mu, 1, 3, 2, 1 - 1e-12), threshold(0, 1, 3, 2, 1 - 1e-12), 1e-6)
        assert_allclose(threshold(mu, 1, 3, 1, 1e-60, 1e60), threshold(0, 1, 3, 1, 1e-120), 1e-6)
        assert_array_equal(threshold(mu, 1e-50, 3, 1e-50), 1.5)
        assert_array_equal(threshold(mu, 1, 1e60, 1), np.inf)
        with pytest.raises(ValueError, match="prior1"):
            threshold(mu, 1, 3, 2, 1 + 1e-12)


def test_masked_elements_are_nan_whatever_they_hide():
    sigma = np.ma.array([1, -1, 1], mask=[False, True, False])
    assert_array_equal(threshold([[0], [1]], sigma, 3, 1), [[1.5, np.nan, 1.5], [2, np.nan, 2]])
    assert_array_equal(cg.boundaries(0, sigma, 3, 1).inside, [1, 0, 1])
    assert np.isnan(threshold(np.ma.masked, 1, 3, 1))


def test_memory_maps_lists_and_empty_arrays(tmp_path):
    np.save(tmp_path / "mu.npy", [0, 1])
    assert_array_equal(threshold(np.load(tmp_path / "mu.npy", mmap_mode="r"), 1, 3, 1), [1.5, 2])
    assert_array_equal(threshold([0, None], (1, 1), range(3, 5), 1), [1.5, np.nan])
    assert threshold(np.empty((0, 1)), 1, [1, 2, 3], 2).shape == (0, 3)
    assert cg.boundaries([], 1, 3, 2).inside.dtype == np.int8


def test_memory_beyond_the_result_is_bounded():
    column = np.ma.masked_less(np.arange(1000)[:, None], 3)
    row, table = np.linspace(1, 2, 1000).astype(">f4"), np.ones((1000, 1000, 2))
    for call in (
        lambda: threshold(column, 1, 3, row).nbytes,
        lambda: threshold(table[..., 0], 1, 3, row, out=table[..., 1]).size * 0,
        lambda: threshold(table, 1, 3, 2, out=table).size * 0,
    ):
        tracemalloc.start()
        result_bytes = call()
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert peak - result_bytes < 4e6
