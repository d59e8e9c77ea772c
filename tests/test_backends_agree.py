"""The core and the fallback are two statements of each fit, and must come to the same results.

That shows neither to be right: the tests of each fit do that, against independent references.
"""

import numpy as np
import pytest
from cases import assert_agree

from cgbthresh import choose_classes, fit, fit_mixture, threshold_minimum_error

RNG = np.random.default_rng(0)
Y = RNG.integers(0, 3, 70_000)
LONG = RNG.normal(6 * (Y > 1), 1 + (Y > 1) / 2)
TWO, THREE = LONG[:500], RNG.normal(6 * Y[:500])

MIXTURES = {
    "clean": (TWO, {}),
    "equal sigmas": (TWO, {"equal_sigma": True}),
    "floor": (TWO.clip(0), {}),
    "floor and ceiling": (TWO.clip(-0.5, 7), {}),
    "fill values": (np.r_[TWO, [-999] * 20, 9.969e36], {}),
    "inner point mass": (np.r_[TWO, [3] * 100], {}),
    "point mass as a class": (np.r_[np.zeros(200), TWO[Y[:500] < 2] + 20], {}),
    "counts": (np.exp(TWO / 2).round(), {"transform": "log"}),
    "limits": (np.exp(TWO), {"transform": "log", "limits": (0.5, 2000)}),
    "trimmed": (np.r_[TWO, 1e4], {"trim": True}),
    "weights": (TWO, {"weights_are": "counts", "weights": Y[500:1000] * 0.7}),
    "three classes": (THREE, {"n_classes": 3}),
    "three classes with a floor": (THREE.clip(-0.5), {"n_classes": 3}),
    # The backends pool these in different ways, each of which keeps about seven digits.
    "long": (LONG, {}),
    "long with a floor": (LONG.clip(0), {}),
}


def described(model):
    names = "mu", "sigma", "n", "log_likelihood", "converged", "separation", "separated"
    figures = {"interval": model.interval(), "shares": model.prior_interval()}
    figures |= {"confusion": model.confusion(), "posterior": model.posterior([-1e3, 3, 1e3])}
    return {name: getattr(model, name) for name in names} | figures


@pytest.fixture
def assert_backends_agree(core_and_fallback):
    def check(call, **options):
        *found, expected = core_and_fallback(call)
        for results in found:
            assert_agree(results, expected, **options)

    return check


@pytest.mark.parametrize(("x", "options"), MIXTURES.values(), ids=MIXTURES)
def test_fit_mixture(x, options, assert_backends_agree):
    assert_backends_agree(lambda: described(fit_mixture(x, **options)))


@pytest.mark.parametrize(
    "x", [THREE, np.r_[TWO.clip(0), [99] * 100]], ids=["clean", "point masses"]
)
def test_choose_classes(x, assert_backends_agree):
    assert_backends_agree(lambda: choose_classes(x, 3)._asdict())


@pytest.mark.parametrize("equal_sigma", [False, True])
def test_censored_fit(equal_sigma, assert_backends_agree):
    options = {"transform": "log", "limits": (1, np.exp(12.5)), "equal_sigma": equal_sigma}
    assert_backends_agree(lambda: described(fit(np.exp(THREE), Y[:500], **options)))


@pytest.mark.parametrize("dtype", ["uint8", "int64", "float32"])
def test_minimum_error(dtype, assert_backends_agree):
    tiles = (60 + 10 * LONG).astype(dtype).reshape(10, -1)
    assert_backends_agree(lambda: {"cut": threshold_minimum_error(tiles, axis=1)}, tolerance=0)
