"""One problem alone comes out as it does in a batch, down to the arrays that its model stores."""

import itertools
import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from cgbthresh import Classes, fit, fit_mixture

pytestmark = pytest.mark.usefixtures("backend")


def assert_same_model(alone, batch):
    ours, theirs = (model.__getstate__()["arrays"] for model in (alone, batch[0]))
    assert ours.keys() == theirs.keys()
    for name, array in ours.items():
        expected = theirs[name]
        assert (array.shape, array.dtype) == (expected.shape, expected.dtype)
        assert not array.flags.writeable
        if name == "information":
            array, expected = (np.frombuffer(each.item(), "<f8") for each in (array, expected))
        assert_allclose(array, expected, rtol=1e-12)
    assert_array_equal(alone.labels, batch.labels)
    assert repr(pickle.loads(pickle.dumps(alone))) == repr(batch[0])


@pytest.mark.parametrize("equal_sigma", [False, True])
@pytest.mark.parametrize(("n", "apart"), [(12, 9), (200, 0), (200, 2), (1000, 5)])
def test_a_fit_alone_is_that_in_a_batch(n, apart, equal_sigma):
    y = np.arange(n) % 3
    x = np.random.default_rng(0).normal(1e6 + apart * (y > 0))
    for samples in (x, x.round(), np.r_[np.nan, x[1:]], (x - 1e6).astype("f4")[::-1]):
        options = {"equal_sigma": equal_sigma, "invalid": "nan"}
        assert_same_model(
            fit_mixture(samples, **options), fit_mixture(samples[None], axis=1, **options)
        )
        for labels, ddof in (y > 0, 0), (y, 1), (y.astype(str), 3.5), (np.where(y, y, np.nan), 0):
            assert_same_model(
                fit(samples, labels, ddof=ddof, **options),
                fit(samples[:, None], labels, ddof=ddof, **options),
            )


def test_a_model_typed_out_in_numbers_is_that_in_a_batch():
    means, sigmas = [(0, 3), [3.5, -1], [2, 2], [np.nan, 1]], [1, [1, 2.5], (1e-300, 1e300)]
    for mu, sigma, prior in itertools.product(means, sigmas, [None, [9, 1], [0, 1], [1, 0]]):
        alone, batch = Classes(mu, sigma, prior), Classes([mu], sigma, prior)
        assert_same_model(alone, batch)
        assert type(alone.threshold) is np.float64
        assert_array_equal(alone.threshold, batch.threshold[0])
