"""How well a model fits, for its number of parameters."""

import math
from typing import Any

import numpy as np

from .._types import Array


def normal_log_likelihood(total: Array, deviation: Array) -> Array:
    """Of the one Gaussian that fits samples of this total weight and standard deviation."""
    return np.asarray(-total * (np.log(deviation) + (1 + math.log(2 * math.pi)) / 2))


def n_parameters(n_classes: int, equal_sigma: Any) -> Array:
    return np.where(equal_sigma, 2 * n_classes, 3 * n_classes - 1)


def bic(log_likelihood: Array, count: Any, total: Array) -> Array:
    return np.asarray(count * np.log(total) - 2 * log_likelihood)
