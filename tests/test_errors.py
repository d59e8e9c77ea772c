"""Bad input gets an error that names the cause."""

import re
from collections import deque
from math import inf, nan

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import cgbthresh as cg
from cgbthresh import threshold

pytestmark = pytest.mark.usefixtures("backend")

VALID = {"mu1": 0, "sigma1": 1, "mu2": 3, "sigma2": 2}
INVALID = [
    ({"sigma1": 0}, "sigma1 is 0 and must be positive"),
    ({"sigma2": [1, -2.5]}, "sigma2[1] is -2.5 and must be positive"),
    ({"sigma2": inf}, "sigma2 is inf and must be finite"),
    ({"mu1": [[0, 0], [-inf, inf]]}, "mu1[1, 0] is -inf and must be finite"),
    ({"mu2": 10**400}, "mu2 is inf and must be finite"),
    ({"prior1": 1.5}, "prior1 is 1.5 and must be from 0 to 1"),
    ({"prior2": np.array([0.5, 1.5])}, "prior2[1] is 1.5 and must be from 0 to 1"),
    ({"prior1": 5, "prior2": -1}, "prior2 is -1 and must not be negative"),
    ({"prior1": -1, "prior2": 1, "cost1": -1}, "prior1 is -1 and must not be negative"),
    ({"prior1": 0, "prior2": 1, "cost1": inf}, "cost1 is inf and must be finite"),
    ({"prior1": [1, 0], "prior2": 0}, "prior1[1] is 0 and prior2 is 0, so both weights"),
    ({"prior1": 1, "cost1": [[1], [0]]}, "prior1 is 1 and cost1[1, 0] is 0, so both weights"),
    ({"mu1": nan, "sigma2": -1}, "sigma2 is -1 and must be positive"),
    ({"sigma1": nan, "sigma2": -1}, "sigma2 is -1 and must be positive"),
]


@pytest.mark.parametrize(("changes", "message"), INVALID)
@pytest.mark.parametrize(
    "function", [threshold, cg.boundaries, cg.error_rates, lambda **k: cg.error_rates(**k, at=1)]
)
def test_invalid_values(function, changes, message):
    with pytest.raises(ValueError, match=re.escape(message) + '.*invalid="nan"'):
        function(**VALID | changes)
    assert np.isnan(function(**VALID | changes, invalid="nan")).any()


def test_the_first_bad_index_is_in_the_arguments_own_shape(dtype):
    sigma = np.ones(200_000, dtype)
    sigma[[40_007, 150_000]] = -1.5, 0
    with pytest.raises(ValueError, match=re.escape("sigma1[40007] is -1.5 and must be positive")):
        threshold(np.zeros((3, 1), dtype), sigma, 3, 2)
    result = threshold(0, sigma, 3, 2, invalid="nan")
    assert_array_equal(np.flatnonzero(np.isnan(result)), [40_007, 150_000])


def test_bad_parameters_are_refused_beside_empty_data():
    with pytest.raises(ValueError, match="sigma1 is -1"):
        cg.posterior([], 0, -1, 3, 2)


@pytest.mark.parametrize(
    ("changes", "error", "message"),
    [
        ({"mu1": [0, 1], "sigma2": [1, 2, 3]}, ValueError, "mu1 (2,), sigma2 (3,)"),
        ({"mu1": [[0, 1], [2]]}, ValueError, "mu1 is not a rectangular array"),
        ({"mu1": 1j}, TypeError, "mu1 must hold real numbers, not complex"),
        ({"mu2": "3"}, TypeError, "mu2 must hold real numbers, not text"),
        ({"mu2": np.array([1, "3"], object)}, TypeError, "mu2 must hold real numbers, not str"),
        ({"mu2": np.timedelta64(3, "s")}, TypeError, "mu2 must hold real numbers"),
        ({"cost1": None}, TypeError, "cost1 must be a number"),
        ({"invalid": "skip"}, ValueError, "invalid is 'skip'"),
        ({"threads": 0}, ValueError, "threads is 0 and must be at least 1"),
        ({"threads": 1.5}, TypeError, "threads is 1.5 and must be an integer"),
        ({"out": [0.0]}, TypeError, "out must be a NumPy array"),
        ({"out": np.zeros(1, np.float32)}, TypeError, "never cast"),
        ({"out": np.broadcast_to(0.0, 2)}, ValueError, "out is read-only"),
        ({"out": np.broadcast_to(0, 2)}, TypeError, "is never cast"),
        ({"out": np.zeros(1), "mu1": np.zeros(2)}, ValueError, "out has shape (1,)"),
    ],
)
def test_bad_arguments(changes, error, message):
    with pytest.raises(error, match=re.escape(message)):
        threshold(**VALID | changes)


def test_numpys_error_state_is_not_disturbed():
    with np.errstate(all="raise"):
        result = threshold([0, 1e300, nan], [1, 1e-300, 1], 3, 1, [0, 0.5, 0.5])
        assert_array_equal(result + 1, [-inf, 1e300, nan])


NANOSECONDS = np.array([1, 900, 2], "m8[ns]")


@pytest.mark.parametrize(
    "x",
    [
        [np.timedelta64(1, "ns"), np.timedelta64(900, "ps"), None],
        [np.timedelta64(1, "ns"), 2.5, 900.0],
        np.array(list(NANOSECONDS), object),
        [NANOSECONDS, [None] * 3],
        [[NANOSECONDS], [np.ones(3)]],
        deque([NANOSECONDS, np.ones(3)]),
        [np.datetime64(0, "ns") + NANOSECONDS, np.ones(3)],
    ],
)
def test_times_never_pass_for_numbers(x):
    for call in cg.find_threshold, cg.Classes([0, 1], 1).classify, lambda x: threshold(x, 1, 3, 2):
        with pytest.raises(TypeError, match=r"must hold real numbers, not (timedelta|datetime)64"):
            call(x)


@pytest.mark.parametrize("name", ["ddof", "threads", "transform"])
def test_a_duration_is_no_option(name):
    two = np.timedelta64(2, "ns")
    options = {name: ("asinh", two) if name == "transform" else two}
    with pytest.raises((TypeError, ValueError), match=f"{name} is .* and must be"):
        cg.fit([1, 2, 3, 7, 8, 9], [0, 0, 0, 1, 1, 1], **options)
