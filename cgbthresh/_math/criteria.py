"""How well a model fits, for its number of parameters, and how far apart its classes are."""

import math
from typing import Any

import numpy as np

from .._types import Array

LEAST_SEPARATION = 2  # two like classes that are closer make a single peak
_LEAST_HALVED = 1e-323  # the least float whose half is not 0


def n_parameters(n_classes: int, equal_sigma: Any) -> Array:
    return np.where(equal_sigma, 2 * n_classes, 3 * n_classes - 1)


def separation(mu: Array, sigma: Array, step: Any) -> Array:
    """The smallest Ashman's D along the last axis, with sigmas of at least the step."""
    order = mu.argsort(kind="stable")
    halves = np.take_along_axis(np.maximum(sigma, np.maximum(step, _LEAST_HALVED)), order, -1) / 2
    gaps = np.diff(np.sort(mu) / 2) / np.hypot(halves[..., :-1], halves[..., 1:])
    return np.asarray(math.sqrt(2) * gaps.min(axis=-1))


def bic(log_likelihood: Array | float, count: Any, total: Array | float) -> Array:
    return np.asarray(count * np.log(total) - 2 * log_likelihood)
