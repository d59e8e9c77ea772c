"""How well a model fits, for its number of parameters, and how far apart its classes are."""

import math
from typing import Any

import numpy as np

from .._types import Array

LOG_ROOT_TAU = math.log(2 * math.pi) / 2
LEAST_SEPARATION = 2  # two like classes that are closer make a single peak
_LEAST_HALVED = 1e-323  # the least float whose half is not 0


def n_parameters(n_classes: int, equal_sigma: Any) -> Array:
    return np.where(equal_sigma, 2 * n_classes, 3 * n_classes - 1)


def separation(mu: Array, sigma: Array, step: Array) -> Array:
    """The smallest Ashman's D in rows of rising means, with sigmas of at least the row's step."""
    sigma = np.maximum(sigma, np.maximum(step[:, None], _LEAST_HALVED))
    gaps = np.diff(mu / 2, axis=1) / np.hypot(sigma[:, :-1] / 2, sigma[:, 1:] / 2)
    return np.asarray(math.sqrt(2) * gaps.min(axis=1))


def bic(log_likelihood: Array | float, count: Any, total: Array | float) -> Array:
    return np.asarray(count * np.log(total) - 2 * log_likelihood)
