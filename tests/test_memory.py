"""A fit of many problems and classes takes about the memory that its result needs."""

import pickle
import tracemalloc

import numpy as np
import pytest

from cgbthresh import Classes, fit_mixture

pytestmark = [pytest.mark.usefixtures("backend"), pytest.mark.filterwarnings("ignore:.*converge")]

K = 32
TABLE = 8 * K  # bytes of one model's means. Its whole information matrix would take 288 tables
BLOCK = 4_000_000  # the working memory of the problems that are fitted together
NAMES = 2000  # of the arrays and their types, which a pickle holds once


def with_peak(call):
    tracemalloc.start()
    try:
        return call(), tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def test_the_priors_of_many_classes(backend):
    count = 10 if backend == "numpy" else 1000
    x, classes = np.random.default_rng(0).normal(size=(count, 2)), Classes(np.arange(K), 1)
    classes.fit_prior(x[0])  # for the imports
    model, peak = with_peak(lambda: classes.fit_prior(x, axis=1))
    assert peak < BLOCK + 20 * TABLE * len(x)
    assert len(pickle.dumps(model)) < NAMES + 8 * TABLE * len(x)
    np.testing.assert_array_equal(model[7].interval(), classes.fit_prior(x[7]).interval())


def test_empty_groups_beside_one_that_is_fitted(backend):
    count, n_classes = 2000, 8 if backend == "numpy" else K
    own = np.random.default_rng(0).normal(10 * np.arange(n_classes).repeat(20))
    x, keys = np.r_[own, [np.nan] * count], np.r_[0 * own, 1 + np.arange(count)]
    alone = fit_mixture(own, n_classes)
    model, peak = with_peak(lambda: fit_mixture(x, n_classes, by=keys, invalid="nan"))
    assert peak < BLOCK + 20 * 8 * n_classes * count
    ends = np.array(model[:2].interval())
    np.testing.assert_array_equal(ends[:, 0], alone.interval())
    assert np.isnan(ends[:, 1]).all()
