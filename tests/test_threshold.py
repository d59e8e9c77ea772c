"""threshold and boundaries: accuracy, conventions and properties."""

import csv
from functools import cache
from math import inf, log, nan, sqrt
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from oracle import Pair
from samples import any_magnitude, hard_families, ordinary

from cgbthresh import boundaries, error_rates, overlap, posterior, threshold

pytestmark = pytest.mark.usefixtures("backend")

families = cache(lambda dtype: hard_families(100, dtype))


def test_the_main_job():
    assert threshold(0, 1, 3, 2) == 1.4183449881051271


def test_the_circulating_formula_with_half_k_is_wrong():
    k = log(1 / 2)
    wrong, right = ((-3 + 2 * sqrt(9 + factor * k * (1 - 4))) / 3 for factor in (0.5, 2))
    assert threshold(0, 1, 3, 2) == pytest.approx(right, rel=1e-15)
    assert 1 - posterior(np.array([wrong, right]), 0, 1, 3, 2) == pytest.approx([0.627, 0.5], 1e-3)


@pytest.mark.parametrize("family", hard_families(1, "float64"))
def test_error_is_within_the_conditioning(family, dtype):
    arguments = families(dtype)[family]
    computed = zip(threshold(*arguments), *boundaries(*arguments), strict=True)
    for row, (cut, lower, upper, inside) in zip(np.transpose(arguments), computed, strict=True):
        pair = Pair(*row)
        exact = pair.boundaries()
        assert inside == exact[2], row
        for value, root in zip((cut, lower, upper), (pair.threshold(), *exact[:2]), strict=True):
            assert pair.error_of(value, root, dtype) <= 1.5, row


def test_prior_times_cost_neither_overflows_nor_underflows(dtype):
    rng = np.random.default_rng(1)
    weights = [any_magnitude(rng, 100, dtype) for _ in range(4)]
    mu1, sigma, mu2 = ordinary(100, dtype)[:3]
    cuts = threshold(mu1, sigma, mu2, sigma, *weights[:2], cost1=weights[2], cost2=weights[3])
    for cut, *row in zip(cuts, mu1, sigma, mu2, sigma, *weights, strict=True):
        pair = Pair(*row)
        assert pair.error_of(cut, pair.threshold(), dtype) <= 1.5


def test_published_cases():
    with Path(__file__).with_name("two_class_cases.csv").open() as file:
        cases = list(csv.DictReader(file))
    assert len(cases) == 23
    for case in cases:
        *arguments, cost1, cost2 = map(float, list(case.values())[:8])
        roots, winners = list(map(float, case["roots"].split())), case["winners"].split()
        lower, upper, inside = boundaries(*arguments, cost1=cost1, cost2=cost2)
        assert [lower, upper] == pytest.approx([-inf, *roots][-2:], rel=1e-13)
        assert inside == int(winners[-2])
        total = error_rates(*arguments, cost1=cost1, cost2=cost2).total
        assert total == pytest.approx(float(case["error"]), rel=1e-12)
        assert overlap(*arguments[:4]) == pytest.approx(float(case["overlap"]), rel=1e-12)


CONVENTIONS = {
    "equal sigmas": ((-1, 3, 1, 3), 0, (-inf, 0, 1)),
    "equal sigmas, descending": ((5, 3, 1, 3), 3, (-inf, 3, 2)),
    "identical": ((3, 2, 3, 2, 0.3, 0.3), inf, (-inf, inf, 1)),
    "same shape, class 2 likelier": ((3, 2, 3, 2, 0.25), -inf, (-inf, inf, 2)),
    "touching": ((0, 1, 0, 2, 1, 2), -inf, (-inf, inf, 2)),
    "touching, class 1 wider": ((0, 2, 0, 1, 2, 1), inf, (-inf, inf, 1)),
    "smaller mean wins": ((1, 1, 0, 4, 0.01), inf, (-inf, inf, 2)),
    "larger mean wins": ((0, 1, 1, 4, 0.01), -inf, (-inf, inf, 2)),
    "wide class has prior 0": ((0, 1, 3, 2, 1), inf, (-inf, inf, 1)),
    "narrow class has prior 0": ((0, 1, 3, 2, 0), -inf, (-inf, inf, 2)),
    "prior of -0": ((0, 2, 3, 1, -0.0, 1), -inf, (-inf, inf, 2)),
    "missing": ((0, nan, 3, 2), nan, (nan, nan, 0)),
    "missing beside a prior of 0": ((nan, 1, 3, 2, 0), nan, (nan, nan, 0)),
}


@pytest.mark.parametrize(("arguments", "cut", "bounds"), CONVENTIONS.values(), ids=CONVENTIONS)
def test_conventions(arguments, cut, bounds, dtype):
    for given in (arguments, [np.array([a], dtype) for a in arguments]):
        assert_array_equal(threshold(*given), cut)
        assert_array_equal(np.ravel(boundaries(*given)), bounds)


def test_with_equal_means_class_1_counts_as_the_smaller():
    assert threshold(0, 1, 0, 2) > 0 > threshold(0, 2, 0, 1)


def test_a_crossing_beyond_the_range_is_infinite():
    assert threshold(0, 1e300, 1e-300, 1e300, 0.9) == inf
    assert boundaries(0, 1e300, 1e-300, 1e300, 0.1) == (-inf, -inf, 1)


def test_ways_to_give_weights():
    expected = float(Pair(0, 1, 3, 2, 3, 1).threshold())
    for weights in (
        {"prior1": 0.75},
        {"prior2": [0.25]},
        {"prior1": 30, "prior2": 10},
        {"cost1": 3},
        {"prior1": 0.25, "cost1": [4.5], "cost2": 0.5},
    ):
        assert_allclose(threshold(0, 1, 3, 2, **weights), expected, rtol=1e-15)


def test_posteriors_are_equal_at_the_roots():
    arguments = ordinary(200)
    for *row, lower, upper, _ in zip(*arguments, *boundaries(*arguments), strict=True):
        pair = Pair(*row)
        for root in filter(np.isfinite, (lower, upper)):
            assert abs(pair.log_odds(root)) < 1e-13 * (1 + pair.scores(root)[0] ** 2)


def test_swapping_the_classes():
    mu1, sigma1, mu2, sigma2, prior1, prior2 = arguments = ordinary(2000)
    swapped = mu2, sigma2, mu1, sigma1, prior2, prior1
    assert_allclose(threshold(*swapped), threshold(*arguments), rtol=1e-12, atol=1e-13)
    assert_array_equal(boundaries(*swapped).inside, 3 - boundaries(*arguments).inside)


@pytest.mark.parametrize(("scale", "shift"), [(1, 64), (-1, 0), (1e-200, 0), (1e200, -3e200)])
def test_shifting_and_scaling(scale, shift):
    mu1, sigma1, mu2, sigma2, *priors = arguments = ordinary(500)
    moved = mu1 * scale + shift, sigma1 * abs(scale), mu2 * scale + shift, sigma2 * abs(scale)
    restored = (threshold(*moved, *priors) - shift) / scale
    assert_allclose(restored, threshold(*arguments), rtol=1e-10, atol=1e-11)
