"""The fast ways through a call give what the general way gives."""

import itertools

import numpy as np
import pytest
from calls import CALLS, assert_exact, problems
from numpy.testing import assert_array_equal
from samples import assert_same_bits

from cgbthresh import Classes

pytestmark = pytest.mark.usefixtures("backend")
NESTED = (100.0, 60.0), (80.0, 5.0), (200.0, 9.0)  # means and sigmas; the first wins thrice


@pytest.mark.parametrize("name", CALLS)
def test_any_arguments_may_be_constant(name, dtype):
    arrays = problems(300, dtype)
    for are_constant in itertools.product((False, True), repeat=len(arrays)):
        if not all(are_constant):
            given = [a[0] if flag else a for a, flag in zip(arrays, are_constant, strict=True)]
            in_full = [np.full(300, a) for a in given]
            found, expected = CALLS[name](*given), CALLS[name](*in_full)
            assert_same_bits(*np.broadcast_arrays(np.array(found).T, np.array(expected).T))


@pytest.mark.parametrize("x_dtype", ["float64", "float32", "uint8"])
@pytest.mark.parametrize("shape", [(), (0,), (1,), (1003,), (7, 9)])
def test_the_posteriors_of_one_pair_are_those_of_a_batch(x_dtype, shape, seed):
    x = np.random.default_rng(seed).uniform(0, 9, shape).astype(x_dtype).T
    parameters = [3.0, 1.0], [2.0, 0.5], [2.0, 5.0]
    found = Classes(*parameters, cost=[1, 9]).posterior(x)
    batch = Classes(*(np.array([row, row]) for row in parameters))
    assert_same_bits(found, batch.posterior(x[..., None])[..., 0, :])
    if 0 < x.size < 100:
        assert_exact("posterior", [found[..., 1]], (x, 3, 2, 1, 0.5, 2, 5))


@pytest.mark.parametrize("x_dtype", ["uint8", "int8", "uint16", "int16"])
def test_short_integers_are_classified_by_the_cuts(x_dtype, seed):
    rng, limits = np.random.default_rng(seed), np.iinfo(x_dtype)
    x = np.resize(np.arange(limits.min, limits.max + 1), 70_001).astype(x_dtype)
    ends = np.add.outer([limits.min, limits.max], [-1, -0.5, 0, 0.5, 1]).ravel()
    places = np.r_[ends, -np.inf, np.inf, -1e300, 1e300, -0.5, 0, 5, 5.25, 5.5, 100]
    for n_cuts, out_dtype in itertools.product((1, 1, 2, 3, 32, 33), ("int8", "int16", "int64")):
        cuts, means = np.sort(rng.choice(places, n_cuts)), rng.permutation(n_cuts + 1)
        found = Classes(means, 1).classify(x, at=cuts, out=np.empty(x.shape, out_dtype))
        assert_array_equal(found, means.argsort()[cuts.searchsorted(x)])


def test_short_integers_meet_the_default_rule_and_a_missing_model():
    x = np.arange(256, dtype="uint8")
    log_densities = [-(((x - mu) / sigma) ** 2) / 2 - np.log(sigma) for mu, sigma in NESTED]
    model = Classes(*np.transpose(NESTED))
    for _ in range(2):  # the second time, the rule is a kept one
        assert_array_equal(model.classify(x), np.argmax(log_densities, axis=0))
        model.regions().edges[:] = 0
    assert (Classes([np.nan, 3], 1).classify(x) == -1).all()
